//! The classes, brackets and rules of a random spec.

use itertools::Itertools;

use super::Writer;

impl Writer<'_> {
    pub(super) fn pieces(&mut self) -> String {
        let usual = self.pick(&["A", "A", "G", "B", "N", "L", "A | B | L", "not W", "not W", "any", "\"b\" | 1"]);
        if self.has_rigid && self.chance(60) {
            format!("R | S | {}", usual.trim_start_matches("not "))
        } else {
            usual.to_owned()
        }
    }

    pub(super) fn class(&mut self) -> String {
        if self.chance(45) { self.pick(&[".", ".", ".", ".|A", "any"]).to_owned() } else { self.pieces() }
    }

    pub(super) fn floors(&mut self) -> &'static str {
        self.pick(&["F", "plain", "not F", "P", "F | \"p\"", "H", "not 4"])
    }

    /// One side of a bracket as its cells, what each could write to stay or move, and its columns.
    pub(super) fn bracket(&mut self) -> (Vec<String>, Vec<String>, usize) {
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

    pub(super) fn rule(&mut self, may_set: bool) -> String {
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
}

pub fn drawn(cells: &[String], columns: usize) -> String {
    format!("[{}]", cells.chunks(columns).map(|row| row.join(" ")).join(" / "))
}
