//! The core language: the few statements that every construct is lowered to, for one level.
//!
//! Directions are laid out, so nothing faces any way. What a slot of a cell holds is a [`Symbol`], and what a match
//! binds is kept in [`Register`]s. The interpreter runs a [`Program`], the grounder evaluates it partially, and the
//! [`Survey`] evaluates it abstractly. None of them knows a surface construct.

mod alphabet;
mod analysis;
mod change;
mod expression;
mod lower;
mod query;
mod survey;

pub use alphabet::*;
pub use analysis::interval;
pub use change::{Change, Route};
pub use expression::{Drawing, Expr, Halt, Source, Sum};
pub use lower::lower;
pub use query::{Item, Offset, Order, Origin, Pattern, Place, Query};
pub use survey::Survey;

use crate::puzzle::Reach;
use crate::puzzle::board::{Direction, Layout};
use crate::text::source::Span;

pub struct Program {
    pub layout: Layout,
    pub alphabet: Alphabet,
    /// For each cell. Every slot of a void cell holds [`VOID`].
    pub start: Vec<[Symbol; LAYERS]>,
    pub counters: Vec<Counter>,
    /// What each register can hold.
    pub registers: Vec<Domain>,
    pub actions: Vec<Action>,
    /// The forced statements that end a move. Actions share them.
    pub endings: Vec<Vec<Stmt>>,
    pub bonds: Vec<Bond>,
    pub goal: Expr,
    pub never: Expr,
    /// It has a value wherever the goal holds.
    pub score: Option<Expr>,
}

#[derive(Clone, Copy, Debug)]
pub struct Counter {
    pub low: i64,
    pub high: i64,
    pub start: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub usize);

#[derive(Clone, Debug)]
pub enum Domain {
    Place { may_be_edge: bool },
    Symbols(Class),
    Numbers(i64, i64),
}

/// A move, facing one way.
pub struct Action {
    /// The index of the move in the spec.
    pub origin: u32,
    pub steps: Vec<Stmt>,
    /// An index into [`Program::endings`].
    pub ending: usize,
    /// Sees the registers at the end of the move, and the state before it.
    pub cost: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    /// Any one of them.
    Fork(Vec<Stmt>),
    /// Any number from the first to the second.
    Choose(Register, Box<[Expr; 2]>),
    /// Any one match.
    Rewrite(Rewrite),
    Slide(Box<Slide>),
    Shove(Shove),
    /// The first match that changes the state.
    First(Vec<Rewrite>),
    /// Every match, but for those that would change a cell which an earlier one has changed.
    Each(Vec<Rewrite>),
    /// Rounds, until one changes nothing.
    Fix(Vec<Stmt>),
    /// One round or more.
    Star(Vec<Stmt>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rewrite {
    pub query: Query,
    /// Worked out in order, on the state before any of them. If one has no value, there is no match.
    pub effects: Vec<Effect>,
    /// What each slot may hold that is surely overwritten, unless that is [carried](Write::is_carried) elsewhere.
    pub spent: Vec<Class>,
    pub span: Option<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Require(Expr),
    Write(Write),
    /// There is no match if the number is outside the counter's range.
    Count(usize, Expr),
    /// The effects for each number in the register, from 0 up to but not including the given one.
    ForEach(Register, Expr, Vec<Effect>),
}

/// Off the board it does nothing. It has no match if it would write [`VOID`], or make, change or remove a rigid piece.
#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    pub layer: usize,
    pub place: Place,
    pub symbol: Expr,
    /// At least what the slot can hold before, and what a [`Source::Slot`] in `symbol` can.
    pub over: Class,
    /// Whether the symbol comes from a slot that is overwritten, and goes nowhere else.
    pub is_carried: bool,
}

/// Moves a piece, with its body and with all that this pushes.
#[derive(Clone, Debug, PartialEq)]
pub struct Slide {
    /// One pattern of one item: the first cell of the piece.
    pub pick: Query,
    /// One, unless it goes along any path.
    pub ways: Vec<Direction>,
    pub reach: Reach,
    pub lengthwise: bool,
    /// A body gives way if it has one of these.
    pub pushes: Class,
    /// Where the first cell ends, and how far it has come.
    pub end: Register,
    pub length: Register,
    /// Tested for each end, in the state before the slide.
    pub arrival: Expr,
}

/// Moves together all the bodies that have one of the movers, as far as each can go with the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Shove {
    pub guard: Expr,
    pub movers: Class,
    pub way: Direction,
    pub lengthwise: bool,
    pub until_blocked: bool,
    /// Then it is skipped where its guard fails, and is an error if it never stops. Otherwise both make it illegal.
    pub is_forced: bool,
    pub span: Span,
}

/// Joins the two pieces of each match into one body. It raises no error.
pub struct Bond {
    pub way: Direction,
    /// One pattern of two items.
    pub query: Query,
}

impl Stmt {
    /// Whether it leaves the player no choice, and never makes a move illegal.
    pub fn is_forced(&self) -> bool {
        match self {
            Stmt::First(_) | Stmt::Each(_) | Stmt::Fix(_) => true,
            Stmt::Shove(shove) => shove.is_forced,
            Stmt::Fork(_) | Stmt::Choose(..) | Stmt::Rewrite(_) | Stmt::Slide(_) | Stmt::Star(_) => false,
        }
    }

    /// Visits it and the statements inside it.
    pub fn walk<'s>(&'s self, visit: &mut dyn FnMut(&'s Stmt)) {
        visit(self);
        if let Stmt::Fork(inner) | Stmt::Fix(inner) | Stmt::Star(inner) = self {
            inner.iter().for_each(|stmt| stmt.walk(visit));
        }
    }

    /// Its own, without those of the statements inside it.
    pub fn rewrites(&self) -> &[Rewrite] {
        match self {
            Stmt::Rewrite(rewrite) => std::slice::from_ref(rewrite),
            Stmt::First(rewrites) | Stmt::Each(rewrites) => rewrites,
            Stmt::Fork(_) | Stmt::Choose(..) | Stmt::Slide(_) | Stmt::Shove(_) | Stmt::Fix(_) | Stmt::Star(_) => &[],
        }
    }

    /// Its own queries and expressions.
    pub fn parts(&self) -> (Vec<&Query>, Vec<&Expr>) {
        let mut queries: Vec<&Query> = self.rewrites().iter().map(|rewrite| &rewrite.query).collect();
        let mut expressions: Vec<&Expr> = self.effects().into_iter().map(Effect::expression).collect();
        match self {
            Stmt::Choose(_, range) => expressions.extend(&**range),
            Stmt::Slide(slide) => {
                queries.push(&slide.pick);
                expressions.push(&slide.arrival);
            }
            Stmt::Shove(shove) => expressions.push(&shove.guard),
            Stmt::Fork(_) | Stmt::Rewrite(_) | Stmt::First(_) | Stmt::Each(_) | Stmt::Fix(_) | Stmt::Star(_) => {}
        }
        expressions.extend(queries.iter().flat_map(|query| query.conditions()));
        (queries, expressions)
    }

    /// The registers that it binds for the statements after it.
    pub fn binds(&self) -> Vec<Register> {
        match self {
            Stmt::Choose(register, _) => vec![*register],
            Stmt::Rewrite(rewrite) => rewrite.query.registers().collect(),
            Stmt::Slide(slide) => slide.pick.registers().chain([slide.end, slide.length]).collect(),
            Stmt::Fork(_) | Stmt::Shove(_) | Stmt::First(_) | Stmt::Each(_) | Stmt::Fix(_) | Stmt::Star(_) => {
                Vec::new()
            }
        }
    }

    fn effects(&self) -> Vec<&Effect> {
        self.rewrites().iter().flat_map(Rewrite::all_effects).collect()
    }

    /// Visits each register that it or a statement inside it reads.
    pub fn reads(&self, visit: &mut dyn FnMut(Register)) {
        self.walk(&mut |stmt| {
            stmt.parts().1.into_iter().for_each(|expression| expression.reads(visit));
            for effect in stmt.effects() {
                if let Effect::Write(write) = effect {
                    write.place.registers().for_each(&mut *visit);
                }
            }
        });
    }
}

impl Rewrite {
    /// Those inside loops too.
    pub fn all_effects(&self) -> impl Iterator<Item = &Effect> {
        self.effects.iter().flat_map(|effect| {
            let inner = if let Effect::ForEach(_, _, inner) = effect { &inner[..] } else { &[] };
            [effect].into_iter().chain(inner)
        })
    }
}

impl Effect {
    pub fn expression(&self) -> &Expr {
        match self {
            Effect::Require(expression) | Effect::Count(_, expression) | Effect::ForEach(_, expression, _) => {
                expression
            }
            Effect::Write(write) => &write.symbol,
        }
    }
}

impl Program {
    /// Gives its index, which is that of an equal one if there is one.
    fn add_ending(&mut self, ending: Vec<Stmt>) -> usize {
        self.endings.iter().position(|known| *known == ending).unwrap_or_else(|| {
            self.endings.push(ending);
            self.endings.len() - 1
        })
    }

    /// All that a move can do, at any depth.
    pub fn statements(&self) -> Vec<&Stmt> {
        let mut all = Vec::new();
        for stmt in self.actions.iter().flat_map(|action| &action.steps).chain(self.endings.iter().flatten()) {
            stmt.walk(&mut |stmt| all.push(stmt));
        }
        all
    }

    /// The expressions that belong to no statement.
    pub fn free_expressions(&self) -> impl Iterator<Item = &Expr> {
        let bonds = self.bonds.iter().flat_map(|bond| bond.query.conditions());
        let costs = self.actions.iter().map(|action| &action.cost);
        [&self.goal, &self.never].into_iter().chain(&self.score).chain(costs).chain(bonds)
    }

    /// Whether some move is more than one choice.
    pub fn has_later_steps(&self) -> bool {
        let is_single = |action: &Action| matches!(&action.steps[..], [only] if !only.is_forced());
        !self.actions.iter().all(|action| is_single(action) && self.endings[action.ending].is_empty())
    }

    /// Whether a forced rewrite asks for the matches of another pattern.
    pub fn has_forced_scans(&self) -> bool {
        let is_search =
            |part: &Expr| matches!(part, Expr::Exists(_) | Expr::Sum(_) | Expr::Joined(_) | Expr::Bodies(_));
        let forced = self.statements().into_iter().filter(|stmt| stmt.is_forced());
        forced.flat_map(|stmt| stmt.parts().1).any(|expression| expression.has(&mut { is_search }))
    }

    /// The cost of every move, if they are all the same.
    pub fn uniform_cost(&self) -> Option<u64> {
        let mut costs = self.actions.iter().map(|action| u64::try_from(action.cost.constant()?).ok());
        let first = costs.next().unwrap_or(Some(1))?;
        costs.all(|cost| cost == Some(first)).then_some(first)
    }

    /// The pieces that a bond may join to another.
    pub fn joinable(&self) -> Class {
        let mut joinable = self.alphabet.none();
        for item in self.bonds.iter().flat_map(|bond| &bond.query.patterns[0].items) {
            joinable.union_with(&item.classes[CONTENT]);
        }
        joinable
    }

    /// The pieces that may move when some of these do.
    pub fn dragged_with(&self, movers: &Class) -> Class {
        let (mut dragged, joinable) = (self.alphabet.whole_pieces(movers), self.joinable());
        if !dragged.is_disjoint(&joinable) {
            dragged.union_with(&self.alphabet.whole_pieces(&joinable));
        }
        dragged
    }

    /// The cell so many rows and columns away. `None` off the board, in the void, or beyond a fence on the way.
    pub fn neighbour(&self, cell: usize, offset: Offset) -> Option<usize> {
        self.displaced(cell, offset).filter(|&cell| self.start[cell][CONTENT] != VOID)
    }

    /// The same, void or not. Where there are fences, the offset is along a row or column.
    pub fn displaced(&self, cell: usize, (down, right): Offset) -> Option<usize> {
        if !self.layout.has_fences() {
            return self.layout.offset(cell, (down, right));
        }
        let way = Direction::ORTHOGONAL.into_iter().find(|way| way.delta() == (down.signum(), right.signum()));
        (0..down.abs() + right.abs()).try_fold(cell, |cell, _| self.layout.step(cell, way?))
    }
}

impl Slide {
    pub fn piece(&self) -> &Item {
        &self.pick.patterns[0].items[0]
    }

    /// The pieces that it picks or pushes.
    pub fn movers(&self) -> Class {
        &self.piece().classes[CONTENT] | &self.pushes
    }
}
