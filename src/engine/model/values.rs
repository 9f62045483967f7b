//! A level as variables with small sets of values.

use std::ops::{BitAnd, BitOr, Not};

use smallvec::SmallVec;

use crate::engine::core::Content;
use crate::puzzle::board::{Floor, Label, Layout};

/// What a cell holds, its floor, or a counter: numbered in that order, see [`Vocabulary`].
pub type Var = u32;

/// Contents and floors share one numbering. A counter's value is its distance from its low end.
pub type Value = u8;

pub const EMPTY: Value = 0;
pub const VOID: Value = 1;

/// Not aligned, which makes a test a third smaller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(Rust, packed(4))]
pub struct Values(u128);

impl Values {
    pub const LIMIT: usize = 128;
    pub const NONE: Values = Values(0);
    pub const ALL: Values = Values(u128::MAX);

    pub fn of(value: Value) -> Values {
        Values(1 << value)
    }

    /// All that are less than a value.
    pub fn below(value: Value) -> Values {
        Values((1 << value) - 1)
    }

    #[inline]
    pub fn has(self, value: Value) -> bool {
        self.0 >> (value & 127) & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_within(self, other: Values) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn only(self) -> Option<Value> {
        (self.0 != 0 && self.0 & (self.0 - 1) == 0).then(|| self.0.trailing_zeros() as Value)
    }

    pub fn iter(self) -> impl Iterator<Item = Value> + Clone {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as Value)
    }
}

impl FromIterator<Value> for Values {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Values {
        values.into_iter().fold(Values::NONE, |all, value| all | Values::of(value))
    }
}

impl BitAnd for Values {
    type Output = Values;

    fn bitand(self, other: Values) -> Values {
        Values(self.0 & other.0)
    }
}

impl BitOr for Values {
    type Output = Values;

    fn bitor(self, other: Values) -> Values {
        Values(self.0 | other.0)
    }
}

impl Not for Values {
    type Output = Values;

    fn not(self) -> Values {
        Values(!self.0)
    }
}

/// A label with an outline. Its cells, in reading order, are consecutive values.
#[derive(Clone, Debug)]
pub struct Shape {
    pub first: Value,
    /// Rows and columns from the first cell.
    pub offsets: Vec<(isize, isize)>,
}

impl Shape {
    /// Its cells when its first is the given one, if all are on the grid.
    pub fn at(&self, layout: &Layout, first: usize) -> Option<SmallVec<[usize; 4]>> {
        let mut cells = SmallVec::new();
        for &offset in &self.offsets {
            cells.push(layout.offset(first, offset)?);
        }
        Some(cells)
    }
}

/// The variables and values of one level.
#[derive(Clone, Debug)]
pub struct Vocabulary {
    pub layout: Layout,
    pub contents: Vec<Content>,
    pub shapes: Vec<Shape>,
    /// Their values follow those of the contents.
    pub floors: Vec<Floor>,
    /// The range of each counter.
    pub counters: Vec<(i64, i64)>,
}

/// What a variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Content(usize),
    Floor(usize),
    Counter(usize),
}

impl Vocabulary {
    pub fn floor_var(&self, cell: usize) -> Var {
        (self.layout.cells() + cell) as Var
    }

    pub fn counter_var(&self, counter: usize) -> Var {
        (2 * self.layout.cells() + counter) as Var
    }

    #[inline]
    pub fn meaning(&self, var: Var) -> Meaning {
        match (var as usize, self.layout.cells()) {
            (var, cells) if var < cells => Meaning::Content(var),
            (var, cells) if var < 2 * cells => Meaning::Floor(var - cells),
            (var, cells) => Meaning::Counter(var - 2 * cells),
        }
    }

    /// The cell whose content or floor a variable is.
    pub fn cell(&self, var: Var) -> Option<usize> {
        match self.meaning(var) {
            Meaning::Content(cell) | Meaning::Floor(cell) => Some(cell),
            Meaning::Counter(_) => None,
        }
    }

    pub fn is_counter(&self, var: Var) -> bool {
        var >= self.counter_var(0)
    }

    /// For a counter with more values than a set holds, the greatest. Such a counter is never tested or split on.
    pub fn wide(&self, var: Var) -> Option<u64> {
        let Meaning::Counter(counter) = self.meaning(var) else { return None };
        let (low, high) = self.counters[counter];
        Some(high.abs_diff(low)).filter(|&greatest| greatest >= Values::LIMIT as u64)
    }

    pub fn label(&self, value: Value) -> Label {
        self.contents[usize::from(value)].cell.label()
    }

    pub fn shape(&self, value: Value) -> Option<&Shape> {
        Some(&self.shapes[self.contents.get(usize::from(value))?.shape?])
    }

    /// Whether a value is a cell of a rigid piece other than its first.
    pub fn is_later_part(&self, value: Value) -> bool {
        self.shape(value).is_some_and(|shape| shape.first != value)
    }

    pub fn floor(&self, value: Value) -> Floor {
        self.floors[usize::from(value) - self.contents.len()]
    }

    pub fn contents_where(&self, wanted: impl Fn(Label) -> bool) -> Values {
        (0..self.contents.len() as Value).filter(|&value| wanted(self.label(value))).collect()
    }
}
