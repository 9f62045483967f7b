//! Numbers and conditions. The two never mix, so they are two types.
//!
//! A label or a direction is worked out as a number too: its index. The checker has kept indices and true numbers
//! apart, and has put a table between them wherever one stands for the other.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::{Bracket, Class, FloorClass, Table};
use crate::puzzle::board::{Cell, Facing};
use crate::text::source::Span;

/// A variable, numbered within its statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub usize);

#[derive(Clone, Debug)]
pub enum Number {
    Literal(i64),
    Counter(usize),
    /// The number of the piece that a variable matched.
    Of(Variable),
    Size(Axis),
    Count(Things),
    Corner(Axis, Variable),
    FirstCorner(Axis, Class),
    /// The cells in a run, or those that a slide has travelled.
    Length(Variable),
    /// Worked out from left to right. `-x` is `0 - x`, and `abs(x)` is the distance from 0.
    Arithmetic(Box<Number>, Vec<Operation>),
    /// The index of the label that a variable matched.
    Label(Layer, Variable),
    /// The index of the direction that a rule, slide or pattern has put into the variable.
    Facing(Variable),
    Lookup(Arc<Table>, Vec<Number>),
    /// The first if the condition holds. The other is not worked out.
    If(Box<Condition>, Box<[Number; 2]>),
    Bodies(Class),
    /// What `choose` has put into the variable.
    Chosen(Variable),
    /// The weight of the link from the first cell of one variable to that of the other.
    Link(Variable, Variable),
    Sum(Box<Sum>),
}

/// Of the matches on the same cells, the first in the order of forced matches that has a value gives the number.
#[derive(Clone, Debug)]
pub struct Sum {
    pub span: Span,
    pub search: Search,
    pub number: Number,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub operator: Operator,
    pub operand: Number,
    pub span: Span,
}

impl Number {
    /// Folds constants, but leaves an overflow to the moment that it is reached, since that may never come.
    pub fn then(self, operator: Operator, operand: Number, span: &Span) -> Number {
        if let (Number::Literal(a), Number::Literal(b)) = (&self, &operand)
            && let Some(folded) = operator.apply(*a, *b)
        {
            return Number::Literal(folded);
        }
        let (first, mut operations) = match self {
            Number::Arithmetic(first, operations) => (first, operations),
            first => (Box::new(first), Vec::new()),
        };
        operations.push(Operation { operator, operand, span: span.clone() });
        Number::Arithmetic(first, operations)
    }

    /// For the index of a label: all that it can be, besides the label of a variable.
    pub fn constants(&self) -> Box<dyn Iterator<Item = i64> + '_> {
        match self {
            Number::Literal(index) => Box::new(std::iter::once(*index)),
            Number::Lookup(table, _) => Box::new(table.results()),
            Number::If(_, pair) => Box::new(pair.iter().flat_map(Number::constants)),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// For the index of a label: whether it can be the label of a variable.
    pub fn copies_a_label(&self) -> bool {
        match self {
            Number::If(_, pair) => pair.iter().any(Number::copies_a_label),
            _ => matches!(self, Number::Label(..)),
        }
    }

    /// Folds constant keys.
    pub fn lookup(table: &Arc<Table>, keys: Vec<Number>) -> Number {
        let constants = keys.iter().map(|key| if let Number::Literal(key) = key { Some(*key) } else { None });
        let folded = constants.collect::<Option<Vec<i64>>>().and_then(|key| table.get(&key));
        folded.map_or_else(|| Number::Lookup(Arc::clone(table), keys), Number::Literal)
    }
}

/// Which of a cell's two labels is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    Piece,
    Floor,
}

impl Layer {
    /// The index that a floor variable has where it matched `edge`.
    pub const NO_FLOOR: i64 = -1;

    pub fn index(self, cell: Cell) -> i64 {
        match self {
            Layer::Piece => cell.label().0.into(),
            Layer::Floor if cell.is_void() => Layer::NO_FLOOR,
            Layer::Floor => cell.floor().0.into(),
        }
    }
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
    #[inline]
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        let rounds_up = || a.wrapping_rem(b) != 0 && (a < 0) != (b < 0);
        match self {
            Operator::Add => a.checked_add(b),
            Operator::Subtract => a.checked_sub(b),
            Operator::Multiply => a.checked_mul(b),
            Operator::Divide => a.checked_div(b).map(|quotient| quotient - i64::from(rounds_up())),
            // The short kind of division takes a fraction of the time.
            Operator::Remainder if let (Ok(a), Ok(b @ 1..)) = (i32::try_from(a), i32::try_from(b)) => {
                Some(a.rem_euclid(b).into())
            }
            Operator::Remainder => (b != 0).then(|| a.wrapping_rem(b) + if rounds_up() { b } else { 0 }),
            Operator::Min => Some(a.min(b)),
            Operator::Max => Some(a.max(b)),
            Operator::Distance => a.checked_sub(b)?.checked_abs(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Condition {
    Not(Box<Condition>),
    And(Vec<Condition>),
    Or(Vec<Condition>),
    /// A condition, and the one that counts if it holds, and the one that counts if not.
    If(Box<[Condition; 3]>),
    Compare(Comparison, Box<[Number; 2]>),
    Same(Variable, Variable),
    Is(Variable, Class),
    Exists(Things),
    AllOn(Selection),
    At(Selection, Box<[Number; 2]>),
    Shows(Drawing, Span),
    Sorted,
    /// The index of a label or direction is in the set.
    Among(Box<Number>, FixedBitSet),
    Joined(Variable, Variable),
    Linked(Variable, Variable),
    /// True, unless working the number out comes to no match or an error. A `let` does that to its arguments first.
    HasValue(Box<Number>),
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

    /// The one that holds where this does not.
    pub fn negated(self) -> Comparison {
        use Comparison::*;
        [AtLeast, Greater, Unequal, Equal, Less, AtMost][self as usize]
    }

    /// The same, with its sides exchanged.
    pub fn reversed(self) -> Comparison {
        use Comparison::*;
        [Greater, AtLeast, Equal, Unequal, AtMost, Less][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drawing {
    Target,
    /// An index into [`super::Puzzle::pictures`].
    Written(usize),
}

/// What `count`, `some` and `no` look for.
#[derive(Clone, Debug)]
pub enum Things {
    Pieces(Selection),
    Matches(Box<Search>),
}

#[derive(Clone, Debug)]
pub struct Selection {
    pub span: Span,
    pub class: Class,
    pub floors: Option<FloorClass>,
}

#[derive(Clone, Debug)]
pub struct Search {
    pub facings: Vec<Facing>,
    /// For `facing […]`: the variable that holds the only one of `facings` to be tried.
    pub only: Option<Variable>,
    /// The variable that holds the way it faces, if its guard asks.
    pub facing: Option<Variable>,
    pub brackets: Vec<Bracket>,
    pub guard: Option<Condition>,
}

impl Search {
    /// Those of its facings that can find anything new. Single cells match alike whichever way they face.
    pub fn distinct_facings(&self) -> &[Facing] {
        let is_one_cell = |bracket: &Bracket| matches!(&bracket.items[..], [item] if item.run.is_none());
        let are_alike = self.only.is_none() && self.facing.is_none() && self.brackets.iter().all(is_one_cell);
        if are_alike { &self.facings[..self.facings.len().min(1)] } else { &self.facings }
    }
}
