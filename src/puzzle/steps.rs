//! Moves and their steps.

use std::sync::Arc;

use itertools::Itertools;

use super::{Class, Condition, FloorClass, Number, Sort, Variable};
use crate::puzzle::board::{Cell, Direction, Facing, Floor, Label};
use crate::text::diagnostic::{Code, Diagnostic, grouped};
use crate::text::limits;
use crate::text::source::Span;

#[derive(Clone, Debug)]
pub struct Move {
    pub name: String,
    pub span: Span,
    pub facings: Vec<Facing>,
    /// Whether another move has the same name.
    pub is_shared: bool,
    pub steps: Vec<Step>,
    pub cost: Option<(Number, Span)>,
    /// The variable that holds the way it faces, if its cost asks.
    pub facing: Option<Variable>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Slide(Slide),
    SlideAll(Slide),
    Rule(Rule),
    Repeat(Vec<Step>),
    Forced(Forcing, Vec<Rule>, Span),
    SettleSteps(Vec<Step>, Span),
    Choose(Choose),
    Cycle(Cycle),
}

#[derive(Clone, Debug)]
pub struct Choose {
    pub span: Span,
    pub name: Arc<str>,
    pub variable: Variable,
    pub sort: Sort,
    pub values: Values,
    /// The variable that holds the way of the move, if the range or the guard asks.
    pub facing: Option<Variable>,
    pub guard: Option<Guard>,
}

/// What there is to choose from, in order.
#[derive(Clone, Debug)]
pub enum Values {
    /// Empty if either end has no match.
    Range(Box<[Number; 2]>),
    /// The indices of labels or directions.
    Listed(Vec<i64>),
}

#[derive(Clone, Debug)]
pub struct Cycle {
    pub span: Span,
    /// The numbers of cells, from 0 and without the void.
    pub cycles: Vec<Vec<usize>>,
}

impl Cycle {
    /// The number of each cell, and of the one that it passes its content to.
    pub fn carries(&self, facing: Facing) -> impl Iterator<Item = (usize, usize)> {
        let is_backward = facing.direction == Some(Direction::Left);
        let pairs = self.cycles.iter().flat_map(|cycle| cycle.iter().copied().circular_tuple_windows());
        pairs.map(move |(cell, next)| if is_backward { (next, cell) } else { (cell, next) })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forcing {
    Once,
    Settle,
    Each,
}

/// The directions that a slide or rule names. If it names none, it faces the way of the move.
#[derive(Clone, Debug, Default)]
pub struct OwnFacings(pub Vec<Facing>);

impl OwnFacings {
    pub fn or<'a>(&'a self, of_move: &'a Facing) -> &'a [Facing] {
        if self.0.is_empty() { std::slice::from_ref(of_move) } else { &self.0 }
    }
}

#[derive(Clone, Debug)]
pub struct Guard {
    pub span: Span,
    pub condition: Condition,
}

#[derive(Clone, Debug)]
pub struct Slide {
    pub span: Span,
    pub facings: OwnFacings,
    pub class: Class,
    pub capture: Option<Capture>,
    pub lengthwise: bool,
    pub reach: Reach,
    pub pushing: Option<Class>,
    /// The variable after `to`.
    pub end: Option<Variable>,
    /// The variable that holds the way it goes, if its guard asks.
    pub facing: Option<Variable>,
    pub guard: Option<Guard>,
}

/// How far a slide goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    OneCell,
    AnyDistance,
    AnyPath,
    UntilBlocked,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub span: Span,
    pub facings: OwnFacings,
    pub left: Vec<Bracket>,
    /// The right side, bracket by bracket.
    pub right: Vec<Vec<Write>>,
    pub sets: Vec<(usize, Number)>,
    /// The variable that holds the way it faces, if an expression in it asks.
    pub facing: Option<Variable>,
    pub guard: Option<Guard>,
}

#[derive(Clone, Debug)]
pub struct Bracket {
    pub columns: usize,
    /// Row by row.
    pub items: Vec<Item>,
    /// The first item that must be on the board.
    pub anchor: usize,
}

impl Bracket {
    pub fn has_several_rows(&self) -> bool {
        self.items.len() > self.columns
    }
}

/// A cell, or a run of cells, on the left side.
#[derive(Clone, Debug)]
pub struct Item {
    pub span: Span,
    pub class: Class,
    pub floors: Option<FloorClass>,
    pub optional: bool,
    pub capture: Option<Capture>,
    pub floor_capture: Option<Capture>,
    pub run: Option<Run>,
}

impl Item {
    /// Whether a cell passes the tests that need no variable. Off the board is [`Cell::VOID`].
    pub fn admits(&self, cell: Cell) -> bool {
        if cell.is_void() {
            return self.admits_edge();
        }
        self.class.contains(cell.label()) && self.floors.as_ref().is_none_or(|floors| floors.contains(cell.floor()))
    }

    pub fn admits_edge(&self) -> bool {
        self.run.is_none() && (self.optional || self.class.contains(Label::EDGE) && self.floors.is_none())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    Bind(Variable),
    /// The variable is bound already, and the label must be the same.
    Same(Variable),
}

impl Capture {
    pub fn variable(self) -> Variable {
        let (Capture::Bind(variable) | Capture::Same(variable)) = self;
        variable
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub least: usize,
    pub name: Option<Variable>,
}

/// A cell, or a run of cells, on the right side.
#[derive(Clone, Debug)]
pub struct Write {
    pub piece: PieceWrite,
    pub floor: Option<FloorWrite>,
    /// The item on the left, a run, whose length this has.
    pub run: Option<usize>,
}

impl Write {
    /// What has to be worked out for it.
    pub fn numbers(&self) -> impl Iterator<Item = &Number> {
        let piece = match &self.piece {
            PieceWrite::Numbered(number) | PieceWrite::Computed(number) => Some(number),
            _ => None,
        };
        let floor = if let Some(FloorWrite::Computed(index)) = &self.floor { Some(index) } else { None };
        piece.into_iter().chain(floor)
    }
}

#[derive(Clone, Debug)]
pub enum PieceWrite {
    Keep,
    Label(Label),
    Variable(Variable),
    Numbered(Number),
    /// The label with this index.
    Computed(Number),
    RunForward,
    RunReversed,
}

#[derive(Clone, Debug)]
pub enum FloorWrite {
    Floor(Floor),
    Variable(Variable),
    /// The floor with this index.
    Computed(Number),
}

/// The same mistake, whether the checker finds it or a move does.
pub fn negative_cost(span: &Span, cost: i64) -> Diagnostic {
    Diagnostic::new(Code::NegativeCost, "a move cannot cost less than nothing")
        .at(span, format!("this is {cost}"))
        .help("costs are 0 or more; `max(0, …)` or `abs(…)` keeps them so")
}

/// Likewise.
pub fn too_many_choices(span: &Span) -> Diagnostic {
    Diagnostic::new(Code::Limit, format!("this range has more than {} values", grouped(limits::CHOICES)))
        .at(span, "too many to choose from")
        .help("narrow the range")
}
