//! A checked spec: names are resolved and types agree, so later parts can trust it.

pub mod board;
mod class;
mod draw;
mod expression;
mod fields;
mod glyphs;
mod links;
mod questions;
pub mod rules;
mod scenery;
mod steps;
mod table;
mod visit;

pub use class::{Class, FloorClass, Set};
pub use expression::*;
pub use fields::{Field, Sort};
pub use glyphs::{Glyphs, graphemes};
pub use links::Link;
pub use steps::*;
pub use table::{Entries, Table};
pub use visit::{Part, parts};

use crate::puzzle::board::{Cell, Direction, Floor, Label, Picture};
use crate::text::diagnostic::{Code, Diagnostic, quote};
use crate::text::source::{Span, Text};

#[derive(Clone, Debug, Default)]
pub struct Puzzle {
    pub title: Option<String>,
    pub grid: Grid,
    pub kinds: Vec<Kind>,
    /// Indexed by [`Label`]; the first two are empty and edge. After the declared labels, which have their fields at
    /// their starts, comes one for each other combination of fields.
    pub labels: Vec<LabelFacts>,
    /// Indexed by [`Floor`]; the first is plain.
    pub floors: Vec<LabelFacts>,
    /// The numbered labels, in order of their numbers.
    pub numbered: Vec<(i64, Label)>,
    pub glyphs: Glyphs,
    pub counters: Vec<Counter>,
    pub fields: Vec<Field>,
    /// Those that every level has.
    pub links: Vec<Link>,
    pub moves: Vec<Move>,
    /// The greatest number, from 0, of a cell in a `cycle` of a move, and that step.
    pub last_cycled: Option<(usize, Span)>,
    pub after: Vec<Step>,
    /// What runs once on each level.
    pub start: Vec<Step>,
    /// The patterns of two cells that `joined` makes one body.
    pub joints: Vec<Search>,
    pub goals: Vec<Test>,
    pub score: Option<Score>,
    pub nevers: Vec<Test>,
    pub requirements: Vec<Test>,
    /// The drawings in `board == "…"`, as written and as read.
    pub picture_texts: Vec<Text>,
    pub pictures: Vec<Picture>,
    pub input: Option<Input>,
    pub levels: Vec<WrittenLevel>,
    /// The warnings that `allow` silences.
    pub allowed: Vec<Code>,
    /// The most variables that any statement has.
    pub variables: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Grid {
    pub ragged: bool,
    pub words: bool,
    pub fenced: bool,
    pub wrap: bool,
    pub hex: bool,
}

impl Grid {
    /// The directions in which a cell has neighbours.
    pub fn sides(self) -> &'static [Direction] {
        Direction::sides(self.hex)
    }
}

/// A kind of piece or of floor.
#[derive(Clone, Debug)]
pub struct Kind {
    pub name: String,
    pub span: Span,
    pub alike: bool,
    pub rigid: bool,
    /// Rows and columns that a rigid piece must fill.
    pub size: Option<(usize, usize)>,
    /// Red, green and blue for each glyph, or for a kind without one. Empty if no colour is given.
    pub colors: Vec<[u8; 3]>,
    /// The index of its first label.
    pub first: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LabelFacts {
    /// An index into [`Puzzle::kinds`].
    pub kind: Option<usize>,
    pub number: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct Counter {
    pub name: String,
    pub span: Span,
    pub low: i64,
    pub high: i64,
    pub start: i64,
}

impl Counter {
    pub fn admits(&self, value: i64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn check_start(&self, value: i64, written: &Span) -> Result<(), Diagnostic> {
        if self.admits(value) {
            return Ok(());
        }
        Err(Diagnostic::new(Code::CounterRange, format!("`{}` cannot start at {value}", self.name))
            .at(written, "outside the range")
            .at(&self.span, "the counter's range")
            .help(format!("choose a start from {} to {}, or widen the range", self.low, self.high)))
    }
}

/// A `goal`, `never` or `require`.
#[derive(Clone, Debug)]
pub struct Test {
    pub span: Span,
    pub condition: Condition,
    pub message: Option<String>,
}

/// What `maximize` or `minimize` asks for.
#[derive(Clone, Debug)]
pub struct Score {
    pub span: Span,
    pub sense: Sense,
    pub number: Number,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sense {
    Maximize,
    Minimize,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub span: Span,
    pub counted: bool,
    pub items: Vec<InputItem>,
    pub until: Option<String>,
}

#[derive(Clone, Debug)]
pub enum InputItem {
    Integer {
        name: String,
        counter: Option<usize>,
    },
    Skip,
    Drawing {
        role: Role,
        rows: Extent,
        columns: Option<Extent>,
    },
    /// So many lines.
    Links(Extent),
}

/// What a drawing is to its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Board,
    Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Fixed(usize),
    /// The integer that the item with this index read.
    Read(usize),
}

/// A `level` statement. Its drawings are not read yet.
#[derive(Clone, Debug)]
pub struct WrittenLevel {
    pub span: Span,
    pub name: Option<String>,
    pub drawing: Option<Text>,
    pub target: Option<Text>,
    pub starts: Vec<Start>,
    pub links: Vec<Link>,
    pub expectations: Vec<(Expectation, Span)>,
}

/// What `expect` claims about a level.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    Cost(u64),
    Unsolvable,
    States(u64),
    Solutions(num_bigint::BigUint),
    Score(i64),
    /// It has a solution, and none without the moves of this name.
    Needs(String),
    /// It has a solution without the moves of this name.
    Without(String),
}

/// A counter's start, where it differs from the declared one.
#[derive(Clone, Debug)]
pub struct Start {
    pub counter: usize,
    pub value: i64,
    pub span: Span,
}

impl Puzzle {
    /// Whether any state can be solved.
    pub fn has_goal(&self) -> bool {
        !self.goals.is_empty() || self.score.is_some()
    }

    pub fn sense(&self) -> Option<Sense> {
        self.score.as_ref().map(|score| score.sense)
    }

    /// The same puzzle, but for the moves of these names and the levels.
    pub fn without(&self, names: &[impl AsRef<str>]) -> Puzzle {
        let mut fewer = Puzzle { levels: Vec::new(), ..self.clone() };
        fewer.moves.retain(|one| names.iter().all(|name| Glyphs::normal(name.as_ref()) != one.name));
        fewer
    }

    /// The error has no place, as the name may come from outside the spec.
    pub fn check_move_name(&self, name: &str) -> Result<(), Diagnostic> {
        let names = || self.moves.iter().map(|one| one.name.as_str());
        if names().any(|known| known == Glyphs::normal(name)) {
            return Ok(());
        }
        Err(unknown_move(name).suggest(name, names()))
    }

    /// Whether the spec has what an `expect` speaks of.
    pub fn check_expectation(&self, expectation: &Expectation, span: &Span) -> Result<(), Diagnostic> {
        match expectation {
            Expectation::Needs(name) | Expectation::Without(name) if self.check_move_name(name).is_err() => {
                let start = span.end - span.text().rsplit(char::is_whitespace).next().map_or(0, str::len);
                let mistake = unknown_move(name).at(&span.source.span(start..span.end), "not declared");
                Err(mistake.suggest(name, self.moves.iter().map(|one| one.name.as_str())))
            }
            Expectation::Score(_) if self.score.is_none() => {
                Err(Diagnostic::new(Code::BadScore, "the spec has no score")
                    .at(span, "but one is expected here")
                    .help("give it one with `maximize` or `minimize`; a cost is expected like `expect 5`"))
            }
            _ => Ok(()),
        }
    }

    /// The one label that a class holds, whatever its fields.
    pub fn only_label(&self, class: &Class) -> Option<Label> {
        let mut bare = class.iter().filter(|&label| self.glyphs.bare.label(label) == label);
        bare.next().filter(|_| bare.next().is_none())
    }

    pub fn kind(&self, label: Label) -> Option<&Kind> {
        self.labels[usize::from(label)].kind.map(|kind| &self.kinds[kind])
    }

    pub fn floor_kind(&self, floor: Floor) -> Option<&Kind> {
        self.floors[usize::from(floor)].kind.map(|kind| &self.kinds[kind])
    }

    /// The declared colour of what stands in a cell.
    pub fn color(&self, cell: Cell) -> Option<[u8; 3]> {
        let kind = self.kind(cell.label())?;
        kind.colors.get(usize::from(self.bare(cell).label()) - kind.first + usize::from(cell.look())).copied()
    }

    pub fn floor_color(&self, floor: Floor) -> Option<[u8; 3]> {
        let kind = self.floor_kind(floor)?;
        kind.colors.get(usize::from(self.glyphs.bare.floor(floor)) - kind.first).copied()
    }

    /// The cost of every move, if they are all written alike.
    pub fn uniform_cost(&self) -> Option<u64> {
        let costs = self.moves.iter().map(|one| match one.cost {
            None => Some(1),
            Some((Number::Literal(cost), _)) => Some(cost.unsigned_abs()),
            _ => None,
        });
        itertools::Itertools::all_equal_value(&mut { costs }).ok().flatten()
    }

    /// Whether `allow` silences a warning.
    pub fn allows(&self, diagnostic: &Diagnostic) -> bool {
        self.allowed.contains(&diagnostic.code)
    }

    pub fn is_rigid(&self, label: Label) -> bool {
        self.kind(label).is_some_and(|kind| kind.rigid)
    }

    pub fn number(&self, label: Label) -> Option<i64> {
        self.labels[usize::from(label)].number
    }

    pub fn label_numbered(&self, number: i64) -> Option<Label> {
        self.numbered.binary_search_by_key(&number, |&(number, _)| number).ok().map(|index| self.numbered[index].1)
    }

    /// What to call a cell's content: its kind, and its glyph too where the kind has several.
    pub fn describe(&self, cell: Cell) -> String {
        let bare = self.bare(cell);
        let Some(kind) = self.kind(bare.label()) else { return "empty cell".to_owned() };
        let second = Label(kind.first as u16 + 1);
        let has_several = self.labels.get(usize::from(second)).is_some_and(|facts| {
            facts.kind == self.labels[kind.first].kind && self.glyphs.bare.label(second) == second
        });
        if self.glyphs.height == 1 && (kind.alike || has_several) {
            format!("{} {}", kind.name, self.glyphs.draw(cell.on(Floor::PLAIN)))
        } else {
            kind.name.clone()
        }
    }
}

pub fn unknown_move(name: &str) -> Diagnostic {
    Diagnostic::new(Code::UnknownName, format!("there is no move called {}", quote(name)))
        .help("write the name that follows `move` in the spec")
}
