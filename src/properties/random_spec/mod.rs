//! Random specs with a level, drawing on every construct of the language. Most are valid.

mod definitions;
mod games;
mod mixed;

use fastrand::Rng;
pub use games::random_game;
use itertools::Itertools;
pub use mixed::{random_mixed_spec, random_scored_spec};

use super::{chance, pick};

pub fn random_spec(random: &mut Rng) -> String {
    written(random, Cast::Free)
}

pub fn random_walker_spec(random: &mut Rng) -> String {
    written(random, Cast::Walker)
}

pub fn random_defining_spec(random: &mut Rng) -> String {
    written(random, Cast::Defining)
}

pub fn random_target_spec(random: &mut Rng) -> String {
    written(random, Cast::Target)
}

/// A shortcut needs so much of a spec that free ones seldom bring it together with the other constructs.
#[derive(Clone, Copy, PartialEq)]
enum Cast {
    Free,
    /// One piece walks, and every other move is a rule that it takes part in.
    Walker,
    /// Single steps at one cost lead to a target, as backward search, parity and pattern databases need.
    Target,
    /// Free, and full of tables, definitions, bodies and slides that push.
    Defining,
}

fn written(random: &mut Rng, cast: Cast) -> String {
    let grid = pick(random, &["", "", "", "", "wrap", "fenced", "ragged", "words"]);
    let has_rigid = grid != "wrap" && chance(random, 35);
    let (has_floors, has_counter) = (chance(random, 40), chance(random, 35));
    let variety = if cast == Cast::Defining { 40 } else { 4 };
    Writer {
        random,
        cast,
        variety,
        is_faced: false,
        is_in_joint: false,
        is_walker_due: false,
        grid,
        has_rigid,
        has_floors,
        has_counter,
        variables: Vec::new(),
        names: 0,
    }
    .spec()
}

struct Writer<'a> {
    random: &'a mut Rng,
    cast: Cast,
    /// How often, in percent, a part is one of those in `definitions`.
    variety: u32,
    /// Whether `facing` has a direction here.
    is_faced: bool,
    is_in_joint: bool,
    /// The next bracket must hold the walker.
    is_walker_due: bool,
    grid: &'static str,
    has_rigid: bool,
    has_floors: bool,
    has_counter: bool,
    /// Those in scope. The first letter tells the sort: `x` a piece, `r` a run, `f` a floor, `q` an end.
    variables: Vec<String>,
    names: usize,
}

impl Writer<'_> {
    fn chance(&mut self, percent: u32) -> bool {
        chance(self.random, percent)
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        pick(self.random, choices)
    }

    fn sometimes(&mut self, percent: u32, text: impl FnOnce(&mut Self) -> String) -> String {
        if self.chance(percent) { text(self) } else { String::new() }
    }

    fn several(&mut self, most: usize, separator: &str, mut text: impl FnMut(&mut Self) -> String) -> String {
        let count = self.random.usize(1..=most).min(self.random.usize(1..=most));
        (0..count).map(|_| text(self)).join(separator)
    }

    fn scoped(&mut self, text: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.variables.len();
        let text = text(self);
        self.variables.truncate(outer);
        text
    }

    fn fresh(&mut self, sort: char) -> String {
        self.names += 1;
        self.variables.push(format!("{sort}{}", self.names));
        format!("{sort}{}", self.names)
    }

    fn known(&mut self, sort: char) -> Option<String> {
        self.random.choice(self.variables.iter().filter(|name| name.starts_with(sort)).collect_vec()).cloned()
    }

    fn spec(&mut self) -> String {
        let mut lines = vec![
            "piece A \"a\"\npiece B \"b\" \"c\"\npiece N 1..3\npiece L \"l\" \"m\" alike\npiece W \"w\"\nvoid \"#\"\ngroup G = A | N".to_owned(),
        ];
        lines.extend((!self.grid.is_empty()).then(|| format!("grid {}", self.grid)));
        lines.extend(self.has_rigid.then(|| "piece R \"R\" rigid\npiece S \"S\" \"T\" rigid alike".to_owned()));
        lines.extend(
            self.has_floors
                .then(|| "floor F \"f\"\nfloor P \"p\" \"q\"\nfloor H 4..6\nglyph \"A\" = A on F".to_owned()),
        );
        lines.extend(
            self.has_counter.then(|| format!("counter n {} = 1", self.pick(&["0..3", "-1..2", "0..2", "0..300"]))),
        );
        lines.extend(self.definitions());
        let one_move = match self.cast {
            Cast::Free | Cast::Defining => Self::one_move,
            Cast::Walker => Self::errand,
            Cast::Target => Self::single_step,
        };
        lines.push(self.several(4, "\n", |writer| writer.scoped(one_move)));
        self.is_faced = false;
        lines.push(match self.cast {
            Cast::Free | Cast::Defining => self.sometimes(20, |writer| {
                format!("after {}", writer.several(2, " then ", |writer| writer.forced(true, 1)))
            }),
            Cast::Walker => {
                format!("move walk {}: slide W cost {}", self.sometimes(20, Self::directions), self.random.usize(..3))
            }
            Cast::Target => self.sometimes(50, |writer| format!("move slip: slide {}", writer.pieces())),
        });
        lines.push(self.sometimes(12, |writer| format!("never {}", writer.condition(1))));
        let (rows, columns) = (self.random.usize(1..=3), self.random.usize(2..=4));
        let mut cells: Vec<&str> = Vec::new();
        for cell in 0..rows * columns {
            let beside = [cell.checked_sub(1), cell.checked_sub(columns)].into_iter().flatten().map(|near| cells[near]);
            let glyph = match beside.into_iter().find(|glyph| "RST".contains(glyph)) {
                Some(rigid) if self.chance(45) => rigid,
                _ if self.has_rigid && self.chance(20) => self.pick(&["R", "S", "T"]),
                _ if self.has_floors && self.chance(25) => self.pick(&["f", "f", "p", "q", "A", "4", "5"]),
                _ => self.pick(&[
                    ".", ".", ".", ".", ".", ".", ".", "a", "a", "a", "b", "c", "1", "2", "3", "l", "m", "w", "#",
                ]),
            };
            cells.push(glyph);
        }
        if self.cast == Cast::Walker {
            cells.iter_mut().filter(|cell| **cell == "w").for_each(|cell| *cell = ".");
            cells[self.random.usize(..rows * columns)] = "w";
        }
        let mut target = cells.clone();
        for _ in 0..self.random.usize(1..3) {
            let (a, b) = (self.random.usize(..target.len()), self.random.usize(..target.len()));
            target.swap(a, b);
        }
        let (wild, to_target) = match self.cast {
            Cast::Free | Cast::Defining => (12, 35),
            Cast::Walker => (12, 0),
            Cast::Target => (3, 100),
        };
        target.iter_mut().filter(|_| chance(self.random, wild)).for_each(|glyph| *glyph = "?");
        lines.push(if self.chance(to_target) {
            "goal board == target".to_owned()
        } else {
            format!("goal {}", self.condition(2))
        });
        lines.push(format!(
            "level: \"{}\" target \"{}\"",
            self.drawing(&cells, columns),
            self.drawing(&target, columns)
        ));
        lines.join("\n")
    }

    fn drawing(&mut self, cells: &[&str], columns: usize) -> String {
        let rows = cells.chunks(columns);
        match self.grid {
            "words" => rows.map(|row| row.join(" ")).join("\\n"),
            "ragged" => rows
                .map(|row| row[..columns - usize::from(row[columns - 1] == "#" && cells.len() > columns)].concat())
                .join("\\n"),
            "fenced" => {
                let rim = format!("{}+", "+-".repeat(columns));
                let mut fence = |sign| if chance(self.random, 20) { sign } else { " " };
                let lines = rows.map(|row| {
                    let cells: String = row.iter().map(|glyph| format!("{glyph}{}", fence("|"))).collect();
                    format!("|{cells}\\n+{}", (0..columns).map(|_| format!("{}+", fence("-"))).join(""))
                });
                format!("{rim}\\n{}", lines.collect_vec().join("\\n"))
            }
            _ => rows.map(<[&str]>::concat).join("\\n"),
        }
    }

    fn direction(&mut self) -> &'static str {
        if self.grid != "fenced" && self.chance(12) {
            self.pick(&["down-right", "up-right"])
        } else {
            self.pick(&["right", "down", "left", "up"])
        }
    }

    fn directions(&mut self) -> String {
        let named = self.pick(&[
            "horizontal",
            "vertical",
            "orthogonal",
            "orthogonal mirrored",
            "right down",
            "orthogonal diagonal",
        ]);
        (if self.chance(30) || named.ends_with(" diagonal") && self.grid == "fenced" {
            self.direction()
        } else {
            named
        })
        .to_owned()
    }

    fn one_move(&mut self) -> String {
        let directions = if self.chance(8) {
            self.pick(&["fixed", "fixed mirrored"]).to_owned()
        } else {
            self.sometimes(40, Self::directions)
        };
        let is_directed = !directions.contains("fixed");
        self.is_faced = is_directed;
        let steps = if self.chance(65) {
            self.step(is_directed, 1)
        } else {
            self.several(3, " then ", |writer| writer.step(is_directed, 1))
        };
        let cost = self.sometimes(25, |writer| {
            format!(" cost {}", if writer.chance(60) { writer.random.usize(..4).to_string() } else { writer.number(1) })
        });
        format!("move {} {directions}: {steps}{cost}", self.pick(&["go", "go", "hop", "two-part"]))
    }

    fn single_step(&mut self) -> String {
        format!("move go: {}", self.rule(true))
    }

    fn errand(&mut self) -> String {
        self.is_walker_due = true;
        format!("move errand: {} cost {}", self.rule(true), self.random.usize(..3))
    }

    fn step(&mut self, is_directed: bool, depth: usize) -> String {
        let own = if is_directed { self.sometimes(15, Self::directions) } else { self.directions() };
        if is_directed && self.chance(self.variety / 4) {
            return self.pick(&["nudge", "sink"]).to_owned();
        }
        match self.random.usize(..20) {
            0..6 => {
                let name = match self.known('x') {
                    Some(name) if self.chance(40) => name + ":",
                    _ => self.sometimes(30, |writer| writer.fresh('x') + ":"),
                };
                let reach = self.pick(&["", "", "", "any distance", "any path", "until blocked"]);
                self.is_faced &= reach != "any path";
                format!(
                    "{own} slide {name}{} {} {reach}{}{}",
                    self.pieces(),
                    self.pick(&["", "", "", "lengthwise"]),
                    self.slide_clauses(reach),
                    self.guard()
                )
            }
            6..8 => format!("{own} {}", self.shove()),
            8..10 => self.forced(is_directed, depth),
            10 if depth > 0 => self.scoped(|writer| {
                format!("repeat ({})", writer.several(2, " then ", |writer| writer.step(is_directed, 0)))
            }),
            _ => self.rule(true),
        }
    }

    fn shove(&mut self) -> String {
        format!(
            "slide all {} {} {}{}",
            self.pieces(),
            self.pick(&["", "", "", "lengthwise"]),
            self.pick(&["", "until blocked"]),
            self.guard()
        )
    }

    fn forced(&mut self, is_directed: bool, depth: usize) -> String {
        match self.pick(&["once", "once", "settle", "each", "each", "shove", "block"]) {
            "block" if depth > 0 => {
                format!("settle ({})", self.several(2, " then ", |writer| writer.forced(is_directed, 0)))
            }
            "shove" | "block" => {
                format!("{} {}", if is_directed && self.chance(30) { "" } else { self.direction() }, self.shove())
            }
            word => format!(
                "{word} {}",
                self.several(2, " else ", |writer| writer.scoped(|writer| writer.rule(word != "each")))
            ),
        }
    }

    fn guard(&mut self) -> String {
        self.sometimes(20, |writer| format!(" if {}", writer.condition(1)))
    }

    fn pieces(&mut self) -> String {
        let usual = self.pick(&["A", "A", "G", "B", "N", "L", "A | B | L", "not W", "not W", "any", "\"b\" | 1"]);
        if self.has_rigid && self.chance(60) {
            format!("R | S | {}", usual.trim_start_matches("not "))
        } else {
            usual.to_owned()
        }
    }

    fn class(&mut self) -> String {
        if self.chance(45) { self.pick(&[".", ".", ".", ".|A", "any"]).to_owned() } else { self.pieces() }
    }

    fn floors(&mut self) -> &'static str {
        self.pick(&["F", "plain", "not F", "P", "F | \"p\"", "H", "not 4"])
    }

    /// One side of a bracket as its cells, what each could write to stay or move, and its columns.
    fn bracket(&mut self) -> (Vec<String>, Vec<String>, usize) {
        let (rows, columns) = (if self.grid != "fenced" && self.chance(10) { 2 } else { 1 }, self.random.usize(1..=3));
        let anchor = self.random.usize(..rows * columns);
        let has_walker = std::mem::take(&mut self.is_walker_due);
        let cells = (0..rows * columns).map(|index| {
            let (mut cell, echo) = match self.random.usize(..14) {
                _ if has_walker && index == anchor => ("W".to_owned(), "W".to_owned()),
                0 if index != anchor => return ("_".to_owned(), "_".to_owned()),
                1 if index != anchor => return (self.pick(&["edge", ".|edge"]).to_owned(), "_".to_owned()),
                2 | 3 if rows == 1 => {
                    let run = format!("{}{}", self.class(), if index == anchor { "+" } else { self.pick(&["*", "+"]) });
                    if self.chance(30) {
                        return (run, self.pick(&["_*", ".*", "A*"]).to_owned());
                    }
                    let name = self.fresh('r');
                    if self.chance(self.variety / 2) {
                        return (format!("{name}:{run}"), self.pick(&["_*", ".*", "A*"]).to_owned());
                    }
                    return (format!("{name}:{run}"), if self.chance(40) { format!("reverse({name})") } else { name });
                }
                4 if let Some(name) = self.known('x') => (name.clone(), name),
                5..9 => {
                    let (name, class) = (self.fresh('x'), self.sometimes(50, |writer| format!(":{}", writer.class())));
                    (format!("{name}{class}"), name)
                }
                _ => {
                    let label = self.pick(&[".", ".", ".", "A", "A", "\"b\"", "1", "L"]);
                    (if self.has_rigid && self.chance(8) { "R" } else { label }.to_owned(), label.to_owned())
                }
            };
            if self.has_floors && self.chance(25) {
                cell += &match self.known('f') {
                    Some(name) if self.chance(40) => format!(" on {name}"),
                    _ => format!(" on {}{}", self.sometimes(40, |writer| writer.fresh('f') + ":"), self.floors()),
                };
            }
            (cell + if index != anchor && self.chance(10) { "?" } else { "" }, echo)
        });
        let (left, right) = cells.unzip();
        (left, right, columns)
    }

    fn rule(&mut self, may_set: bool) -> String {
        let may_set = may_set && self.has_counter;
        if may_set && !self.is_walker_due && self.chance(15) {
            return format!("set n = {}{}", self.setting(), self.guard());
        }
        let directions = self.sometimes(20, Self::directions);
        let brackets: Vec<_> = (0..if self.chance(15) { 2 } else { 1 }).map(|_| self.bracket()).collect();
        let left = brackets.iter().map(|(left, _, columns)| drawn(left, *columns)).join(" ");
        let right = brackets.into_iter().map(|(_, mut right, columns)| {
            self.random.shuffle(&mut right);
            for cell in right.iter_mut().filter(|cell| !cell.starts_with('r') && !cell.ends_with('*')) {
                match self.random.usize(..16) {
                    _ if self.chance(self.variety / 4) => *cell = self.computed_cell(cell),
                    0 => *cell = self.pick(&[".", "A", "\"c\"", "2", "_"]).to_owned(),
                    1 => *cell = format!("({})", self.number(1)),
                    2 if let Some(name) = self.known('x') => *cell = name,
                    3 | 4 if self.has_floors => {
                        *cell += &format!(" on {}", self.known('f').unwrap_or(self.pick(&["F", "plain"]).to_owned()))
                    }
                    _ => {}
                }
            }
            drawn(&right, columns)
        });
        let right = right.collect_vec().join(" ");
        format!(
            "{directions} {left} -> {right}{}{}",
            self.sometimes(if may_set { 40 } else { 0 }, |writer| format!(" set n = {}", writer.setting())),
            self.guard()
        )
    }

    fn setting(&mut self) -> String {
        if self.chance(60) {
            self.pick(&["(n + 1) % 4", "n - 1", "1 - n", "min(2, n + 1)"]).to_owned()
        } else {
            format!("({}) % 5", self.number(1))
        }
    }

    fn things(&mut self, depth: usize) -> String {
        if self.chance(55) {
            return format!(
                "{}{}",
                self.class(),
                self.sometimes(if self.has_floors { 50 } else { 0 }, |writer| format!(" on {}", writer.floors()))
            );
        }
        self.scoped(|writer| {
            let pattern = writer.several(2, " ", |writer| {
                let (cells, _, columns) = writer.bracket();
                drawn(&cells, columns)
            });
            let is_led = writer.is_faced && writer.chance(writer.variety);
            let directions = if is_led { "facing" } else { writer.pick(&["", "fixed", "right", "vertical"]) };
            let outer = std::mem::replace(&mut writer.is_faced, directions != "fixed");
            let guard =
                writer.sometimes(if depth > 0 { 40 } else { 0 }, |writer| format!(" if {}", writer.condition(0)));
            writer.is_faced = outer;
            format!("{directions} {pattern}{guard}")
        })
    }

    fn number(&mut self, depth: usize) -> String {
        if self.chance(self.variety) {
            return self.defined_number(depth);
        }
        match self.random.usize(..14) {
            0..3 if depth > 0 => format!(
                "({} {} {})",
                self.number(depth - 1),
                self.pick(&["+", "+", "-", "*", "/", "%"]),
                self.number(depth - 1)
            ),
            3 if depth > 0 => {
                format!("{}({}, abs(-{}))", self.pick(&["min", "max"]), self.number(depth - 1), self.number(depth - 1))
            }
            4..7 if let Some(name) = self.known('x') => {
                self.pick(&["{}", "{}", "row({})", "column({})"]).replace("{}", &name)
            }
            7 if let Some(name) = self.known('r') => format!("length({name})"),
            8 | 9 if self.has_counter => "n".to_owned(),
            10 if depth > 0 => format!("count({})", self.things(depth - 1)),
            11 => format!("{}({})", self.pick(&["row", "column"]), self.class()),
            _ => self.pick(&["0", "1", "1", "2", "2", "3", "rows", "columns"]).to_owned(),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        if self.chance(self.variety) {
            return self.defined_condition(depth);
        }
        match self.random.usize(..14) {
            0 | 1 if depth > 0 => {
                format!("({} {} {})", self.condition(depth - 1), self.pick(&["and", "or"]), self.condition(depth - 1))
            }
            2 if depth > 0 => format!("not {}", self.condition(depth - 1)),
            3 | 4 if let Some(name) = self.known('x') => match self.known('x').filter(|other| *other != name) {
                Some(other) => format!("{name} {} {other}", self.pick(&["==", "!=", "<"])),
                None => format!("{name} is {}", if self.chance(15) { "edge".to_owned() } else { self.class() }),
            },
            5 | 6 if depth > 0 => format!("{}({})", self.pick(&["some", "no"]), self.things(depth - 1)),
            7 if self.has_floors => format!("all({} on {})", self.pieces(), self.floors()),
            8 => "sorted".to_owned(),
            9 | 10 => {
                format!("{} at ({}, {})", self.class().trim_start_matches("not "), self.number(0), self.number(0))
            }
            _ => format!(
                "{} {} {}",
                self.number(depth),
                self.pick(&["==", "==", "!=", "<", "<=", ">", ">="]),
                self.number(0)
            ),
        }
    }
}

fn drawn(cells: &[String], columns: usize) -> String {
    format!("[{}]", cells.chunks(columns).map(|row| row.join(" ")).join(" / "))
}
