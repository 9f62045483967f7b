//! Queries: patterns of cells, and the conditions on what they bind.

use smallvec::SmallVec;

use super::{Class, Expr, LAYERS, Register, VOID};
use crate::puzzle::board::{Direction, Layout};
use crate::text::source::Span;

/// Rows and columns.
pub type Offset = (isize, isize);

/// A match lays each pattern somewhere, with no cell of the board under two of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub patterns: Vec<Pattern>,
    /// They raise no error, so they can be tested in any order, and as soon as their registers are bound.
    /// One that has no value fails.
    pub tests: Vec<Expr>,
    /// What may raise an error. It is tested last.
    pub guard: Option<Expr>,
    pub order: Order,
}

/// In which order the placements of each pattern are taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// It makes no difference.
    #[default]
    Any,
    /// By the anchor's cell, and then by the lengths of the runs, outward from the anchor and ahead first.
    Reading,
    /// By the first cell: furthest in the direction, then higher, then further left. Then by the lengths of the runs.
    Forced(Option<Direction>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// Row by row. Only a pattern of one row has runs.
    pub items: Vec<Item>,
    pub columns: usize,
    /// The first item that must be on the board.
    pub anchor: usize,
    /// From one column to the next, and from one row to the next.
    pub way: Offset,
    pub across: Offset,
    /// The most cells that a row can cover before it comes round to its first.
    pub lap: usize,
    pub span: Span,
}

/// One cell, or a run of none or more.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    /// What each slot may hold.
    pub classes: [Class; LAYERS],
    pub place: Register,
    pub symbols: [Register; LAYERS],
    /// For a run, which binds nothing else, its length.
    pub run: Option<Register>,
}

/// A cell: `offset`, and so many times `way` as the registers add up to, away from the origin.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub origin: Origin,
    pub offset: Offset,
    pub way: Offset,
    /// Each with its factor, ascending.
    pub runs: SmallVec<[(Register, isize); 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Cell(usize),
    /// What lies beyond a fence is off the board.
    Match(Register),
    /// The first cell of a rigid piece. Fences are not in the way.
    Piece(Register),
}

impl Query {
    pub fn conditions(&self) -> impl Iterator<Item = &Expr> {
        self.tests.iter().chain(&self.guard)
    }

    pub fn registers(&self) -> impl Iterator<Item = Register> {
        self.patterns.iter().flat_map(Pattern::registers)
    }

    /// How many of the patterns must be laid before a test can be worked out.
    pub fn stage(&self, test: &Expr) -> usize {
        let needed = test.free_registers();
        let binds = |pattern: &Pattern| pattern.registers().any(|own| needed.contains(&own));
        self.patterns.iter().rposition(binds).map_or(0, |last| last + 1)
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.patterns.iter().flat_map(|pattern| &pattern.items)
    }
}

impl Item {
    pub fn admits_edge(&self) -> bool {
        self.classes.iter().all(|class| class.contains(VOID as usize))
    }

    /// Whether it is one cell, and on the board.
    pub fn is_solid(&self) -> bool {
        self.run.is_none() && !self.admits_edge()
    }
}

impl Pattern {
    pub fn registers(&self) -> impl Iterator<Item = Register> {
        self.items.iter().flat_map(|item| item.symbols.into_iter().chain([item.place]).chain(item.run))
    }

    pub fn runs(&self) -> impl DoubleEndedIterator<Item = Register> {
        self.items.iter().filter_map(|item| item.run)
    }

    pub fn has_runs(&self) -> bool {
        self.runs().next().is_some()
    }

    /// The most cells that its runs can have between them.
    pub fn room(&self) -> usize {
        self.lap - (self.columns - self.runs().count())
    }

    /// From the first item to each, where the runs are empty. A run is then where the item after it is.
    pub fn offsets(&self) -> Vec<Offset> {
        let mut runs = 0;
        let offset = |(nth, item): (usize, &Item)| {
            let (down, along) = ((nth / self.columns) as isize, (nth % self.columns) as isize - runs);
            runs += isize::from(item.run.is_some());
            (down * self.across.0 + along * self.way.0, down * self.across.1 + along * self.way.1)
        };
        self.items.iter().enumerate().map(offset).collect()
    }

    /// From one item to another, likewise.
    pub fn offset(&self, from: usize, to: usize) -> Offset {
        let offsets = self.offsets();
        (offsets[to].0 - offsets[from].0, offsets[to].1 - offsets[from].1)
    }

    /// Where an item begins.
    pub fn place(&self, index: usize) -> Place {
        let origin = Origin::Match(self.items[self.anchor].place);
        let mut place = Place { offset: self.offset(self.anchor, index), way: self.way, ..Place::at(origin) };
        let (between, sign) = if index < self.anchor { (index..self.anchor, -1) } else { (self.anchor..index, 1) };
        for run in self.items[between].iter().filter_map(|item| item.run) {
            place = place.past(run, sign);
        }
        place
    }
}

impl Order {
    /// What a placement is sorted by before its runs, given its anchor's row and column and the way to its first cell.
    #[inline]
    pub fn key(self, layout: &Layout, anchor: Offset, to_first: Offset) -> (isize, Offset) {
        let Order::Forced(direction) = self else { return (0, anchor) };
        let mut first = (anchor.0 + to_first.0, anchor.1 + to_first.1);
        if layout.wrap {
            first = (first.0.rem_euclid(layout.rows as isize), first.1.rem_euclid(layout.columns as isize));
        }
        (direction.map_or(0, |direction| -layout.progress(direction, first)), first)
    }

    /// The runs of a pattern, in the order in which their lengths break ties.
    pub fn runs(self, pattern: &Pattern) -> Vec<Register> {
        let (behind, ahead) = pattern.items.split_at(if self == Order::Reading { pattern.anchor } else { 0 });
        ahead.iter().chain(behind.iter().rev()).filter_map(|item| item.run).collect()
    }
}

impl Place {
    pub fn at(origin: Origin) -> Place {
        Place { origin, offset: (0, 0), way: (0, 0), runs: SmallVec::new() }
    }

    pub fn ahead(&self, cells: isize) -> Place {
        Place { offset: (self.offset.0 + cells * self.way.0, self.offset.1 + cells * self.way.1), ..self.clone() }
    }

    /// Further on by a multiple of a register.
    pub fn past(mut self, run: Register, factor: isize) -> Place {
        match self.runs.binary_search_by_key(&run, |own| own.0) {
            Ok(at) => self.runs[at].1 += factor,
            Err(at) => self.runs.insert(at, (run, factor)),
        }
        self.runs.retain(|own| own.1 != 0);
        self
    }

    pub fn registers(&self) -> impl Iterator<Item = Register> {
        let origin = match self.origin {
            Origin::Cell(_) => None,
            Origin::Match(register) | Origin::Piece(register) => Some(register),
        };
        origin.into_iter().chain(self.runs.iter().map(|own| own.0))
    }

    /// From the origin, given the lengths of the runs.
    #[inline]
    pub fn displacement(&self, length: impl Fn(Register) -> i64) -> Offset {
        let steps: isize = self.runs.iter().map(|&(run, factor)| factor * length(run) as isize).sum();
        (self.offset.0 + steps * self.way.0, self.offset.1 + steps * self.way.1)
    }
}
