//! A checked spec: names are resolved and types agree, so later parts can trust it.

pub mod board;
mod class;
mod draw;
mod expression;
mod glyphs;
pub mod rules;
mod scenery;
mod steps;
mod table;
mod visit;

pub use class::{Class, FloorClass, Set};
pub use expression::*;
pub use glyphs::{Glyphs, graphemes};
pub use steps::*;
pub use table::{Entries, Table};
pub use visit::{Part, parts};

use crate::puzzle::board::{Cell, Floor, Label, Picture};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::{Span, Text};

#[derive(Debug, Default)]
pub struct Puzzle {
    pub title: Option<String>,
    pub grid: Grid,
    pub kinds: Vec<Kind>,
    /// Indexed by [`Label`]; the first two are empty and edge.
    pub labels: Vec<LabelFacts>,
    /// Indexed by [`Floor`]; the first is plain.
    pub floors: Vec<LabelFacts>,
    /// The numbered labels, in order of their numbers.
    pub numbered: Vec<(i64, Label)>,
    pub glyphs: Glyphs,
    pub counters: Vec<Counter>,
    pub moves: Vec<Move>,
    pub after: Vec<Step>,
    /// What runs once on each level.
    pub start: Vec<Step>,
    /// The patterns of two cells that `joined` makes one body.
    pub joints: Vec<Search>,
    pub goals: Vec<Test>,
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
}

/// A kind of piece or of floor.
#[derive(Debug)]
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

#[derive(Debug)]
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
#[derive(Debug)]
pub struct Test {
    pub span: Span,
    pub condition: Condition,
    pub message: Option<String>,
}

#[derive(Debug)]
pub struct Input {
    pub span: Span,
    pub counted: bool,
    pub items: Vec<InputItem>,
    pub until: Option<String>,
}

#[derive(Debug)]
pub enum InputItem {
    Integer { name: String, counter: Option<usize> },
    Skip,
    Drawing { role: Role, rows: Extent, columns: Option<Extent> },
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
#[derive(Debug)]
pub struct WrittenLevel {
    pub span: Span,
    pub name: Option<String>,
    pub drawing: Option<Text>,
    pub target: Option<Text>,
    pub starts: Vec<Start>,
    pub expectations: Vec<(Expectation, Span)>,
}

/// What `expect` claims about a level.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    Cost(u64),
    Unsolvable,
    States(u64),
    Solutions(num_bigint::BigUint),
}

/// A counter's start, where it differs from the declared one.
#[derive(Clone, Debug)]
pub struct Start {
    pub counter: usize,
    pub value: i64,
    pub span: Span,
}

impl Puzzle {
    pub fn kind(&self, label: Label) -> Option<&Kind> {
        self.labels[usize::from(label)].kind.map(|kind| &self.kinds[kind])
    }

    pub fn floor_kind(&self, floor: Floor) -> Option<&Kind> {
        self.floors[usize::from(floor)].kind.map(|kind| &self.kinds[kind])
    }

    /// The declared colour of what stands in a cell.
    pub fn color(&self, cell: Cell) -> Option<[u8; 3]> {
        let kind = self.kind(cell.label())?;
        kind.colors.get(usize::from(cell.label()) - kind.first + usize::from(cell.look())).copied()
    }

    pub fn floor_color(&self, floor: Floor) -> Option<[u8; 3]> {
        let kind = self.floor_kind(floor)?;
        kind.colors.get(usize::from(floor) - kind.first).copied()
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
        let label = cell.label();
        let Some(kind) = self.kind(label) else { return "empty cell".to_owned() };
        let own = self.labels[usize::from(label)].kind;
        let mut neighbours =
            [label.0 - 1, label.0 + 1].into_iter().filter_map(|near| self.labels.get(usize::from(near)));
        if self.glyphs.height == 1 && (kind.alike || neighbours.any(|facts| facts.kind == own)) {
            format!("{} {}", kind.name, self.glyphs.draw(cell.on(Floor::PLAIN)))
        } else {
            kind.name.clone()
        }
    }
}
