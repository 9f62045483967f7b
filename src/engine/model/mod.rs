//! One level's rules, ground: every pattern is laid at every place where it can ever match.

mod bodies;
mod lists;
mod op;
mod ops;
mod reach;
mod splitting;
mod term;
mod values;

use std::sync::Arc;

pub use bodies::{BodyTerm, Joints, Link, Question};
pub use lists::Lists;
pub use op::{Cost, Op, Source};
pub use ops::{Ops, Placed, Stamp, Template};
pub use splitting::{BYTES_PER_OP, Vars};
pub use term::Term;
pub use values::*;

use crate::engine::core::Change;
pub use crate::engine::core::Halt;
use crate::host::Resources;

pub struct Model {
    pub vocabulary: Vocabulary,
    pub start: Vec<u64>,
    /// For each variable, at least the values that it can reach.
    pub domains: Vec<Values>,
    /// In a *flat* model, exactly the moves. Otherwise, how they may begin.
    pub moves: Ops,
    /// `None` in a flat model.
    pub later: Option<Later>,
    pub goal: Term,
    pub never: Term,
    /// It has a value wherever the goal holds.
    pub score: Option<Term>,
    /// Against whose limit the ops that are split off its own are reserved.
    pub resources: Arc<Resources>,
}

/// A relaxation of moves that run as programs. Every real move is one of [`Model::moves`], which costs no more than it
/// does, and then some sequence of these ops. Not every such sequence is a move.
#[derive(Debug)]
pub struct Later {
    pub ops: Vec<Op>,
    /// The cost of every real move, if they are all the same.
    pub uniform_cost: Option<u64>,
}

impl Model {
    pub fn is_flat(&self) -> bool {
        self.later.is_none()
    }

    /// Whether the ops may lead to a state in which a variable has a value.
    pub fn foresees(&self, var: Var, value: u64) -> bool {
        self.vocabulary.wide(var).is_some() || self.domains[var as usize].has(value as Value)
    }

    /// The moves, if each is a single op.
    pub fn flat(&self) -> Option<&[Op]> {
        self.is_flat().then(|| &self.moves[..])
    }

    /// Ops of which one stands for each move, at no greater cost. They may also do what no move can.
    pub fn single_moves(&self) -> Option<&Ops> {
        self.later.as_ref().is_none_or(|later| later.ops.is_empty()).then_some(&self.moves)
    }

    pub fn stamps(&self) -> impl Iterator<Item = Stamp<'_>> {
        self.moves.stamps().chain(self.later.iter().flat_map(|later| &later.ops).map(Stamp::from))
    }

    pub fn op_count(&self) -> usize {
        self.moves.len() + self.later.as_ref().map_or(0, |later| later.ops.len())
    }

    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.moves.iter().chain(self.later.iter().flat_map(|later| &later.ops))
    }

    /// What a variable is read as where a sparse state stores nothing: `usual` in a cell that can hold it, else its start.
    pub fn background(&self, var: Var, usual: Value) -> Value {
        let is_usual = var < self.vocabulary.floor_var(0) && self.domains[var as usize].has(usual);
        if is_usual { usual } else { self.start[var as usize] as Value }
    }

    /// The variables that can change.
    pub fn live_vars(&self) -> impl Iterator<Item = Var> {
        (0..self.domains.len() as Var).filter(|&var| self.domains[var as usize].only().is_none())
    }

    /// The cost of every move, if they are all the same.
    pub fn uniform_cost(&self) -> Option<u64> {
        if let Some(later) = &self.later {
            return later.uniform_cost;
        }
        let mut costs = self.moves.stamps().map(|stamp| stamp.op.cost.fixed());
        let first = costs.next().unwrap_or(Some(1))?;
        costs.all(|cost| cost == Some(first)).then_some(first)
    }

    pub fn change(&self, var: Var, value: u64) -> Change {
        match self.vocabulary.meaning(var) {
            Meaning::Content(cell) => Change::Content(cell, self.vocabulary.contents[value as usize].cell),
            Meaning::Floor(cell) => Change::Floor(cell, self.vocabulary.floor(value as Value)),
            Meaning::Counter(counter) => {
                Change::Counter(counter, self.vocabulary.counters[counter].0.wrapping_add_unsigned(value))
            }
        }
    }

    /// What differs between two states, given as a value for each variable.
    pub fn difference(&self, before: &[u64], after: &[u64]) -> Vec<Change> {
        let changed = (0..).zip(before.iter().zip(after)).filter(|(_, (old, new))| old != new);
        changed.map(|(var, (_, &new))| self.change(var, new)).collect()
    }
}
