//! Random specs with a level, drawing on every construct of the language. Most are valid.

mod definitions;
mod expressions;
mod games;
mod levels;
mod mixed;
mod moves;
mod patterns;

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
        lines.push(self.goal_and_level());
        lines.join("\n")
    }
}
