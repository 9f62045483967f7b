//! Numbers and conditions. The two never mix, so they are two types.

use super::{Bracket, Class, FloorClass};
use crate::puzzle::board::Facing;
use crate::text::source::Span;

/// A variable, numbered within its statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub usize);

#[derive(Debug)]
pub enum Number {
    Literal(i64),
    Counter(usize),
    /// The number of the piece that a variable matched.
    Of(Variable),
    Size(Axis),
    Count(Things),
    Corner(Axis, Variable),
    FirstCorner(Axis, Class),
    Length(Variable),
    /// `-x` is `0 - x`, and `abs(x)` is the distance from 0.
    Arithmetic(Operator, Box<[Number; 2]>, Span),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Row,
    Column,
}

impl Axis {
    pub fn of(self, (row, column): (usize, usize)) -> i64 {
        (if self == Axis::Row { row } else { column }) as i64
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Min,
    Max,
    Distance,
}

impl Operator {
    /// `None` on overflow and division by zero.
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        let rounds_up = || a.wrapping_rem(b) != 0 && (a < 0) != (b < 0);
        match self {
            Operator::Add => a.checked_add(b),
            Operator::Subtract => a.checked_sub(b),
            Operator::Multiply => a.checked_mul(b),
            Operator::Divide => a.checked_div(b).map(|quotient| quotient - i64::from(rounds_up())),
            Operator::Remainder => (b != 0).then(|| a.wrapping_rem(b) + if rounds_up() { b } else { 0 }),
            Operator::Min => Some(a.min(b)),
            Operator::Max => Some(a.max(b)),
            Operator::Distance => a.checked_sub(b)?.checked_abs(),
        }
    }
}

#[derive(Debug)]
pub enum Condition {
    Not(Box<Condition>),
    And(Box<[Condition; 2]>),
    Or(Box<[Condition; 2]>),
    Compare(Comparison, Box<[Number; 2]>),
    Same(Variable, Variable),
    Is(Variable, Class),
    Exists(Things),
    AllOn(Selection),
    At(Selection, Box<[Number; 2]>),
    Shows(Drawing, Span),
    Sorted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

impl Comparison {
    pub fn holds(self, a: i64, b: i64) -> bool {
        match self {
            Comparison::Less => a < b,
            Comparison::AtMost => a <= b,
            Comparison::Equal => a == b,
            Comparison::Unequal => a != b,
            Comparison::AtLeast => a >= b,
            Comparison::Greater => a > b,
        }
    }

    /// The outcome, if it is the same for all values in two ranges.
    pub fn decide(self, a: (i64, i64), b: (i64, i64)) -> Option<bool> {
        let (one_end, other_end) = (self.holds(a.0, b.1), self.holds(a.1, b.0));
        let may_meet_between = matches!(self, Comparison::Equal | Comparison::Unequal) && a.0 < b.1 && b.0 < a.1;
        (one_end == other_end && !may_meet_between).then_some(one_end)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drawing {
    Target,
    /// An index into [`super::Puzzle::pictures`].
    Written(usize),
}

/// What `count`, `some` and `no` look for.
#[derive(Debug)]
pub enum Things {
    Pieces(Selection),
    Matches(Box<Search>),
}

#[derive(Debug)]
pub struct Selection {
    pub span: Span,
    pub class: Class,
    pub floors: Option<FloorClass>,
}

#[derive(Debug)]
pub struct Search {
    pub facings: Vec<Facing>,
    pub brackets: Vec<Bracket>,
    pub guard: Option<Condition>,
}
