//! One level's rules, ground: every pattern is laid at every place where it can ever match.

mod bodies;
mod lists;
mod op;
mod ops;
mod reach;
mod term;
mod values;

use std::borrow::Cow;

pub use bodies::{BodyTerm, Joints, Link, Question};
pub use lists::Lists;
pub use op::{Cost, Op, Source};
pub use ops::{Ops, Placed, Stamp, Template};
pub use term::Term;
pub use values::*;

use crate::engine::core::Change;
pub use crate::engine::core::Halt;

/// An op is split on the variables that its terms read if that makes no more cases than this.
const MOST_CASES_OF_AN_OP: usize = 256;
/// And so are all of a table, if that makes no more than this, or a few for each.
const MOST_CASES: usize = 1 << 14;
const CASES_PER_OP: usize = 8;

#[derive(Debug)]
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

    /// Replaces terms by tests, where that takes few enough ops: a table lookup is far cheaper than a term.
    pub fn split_terms(&mut self) {
        if self.is_worth_splitting(self.moves.iter()) {
            let ops = std::mem::take(&mut *self.moves);
            *self.moves = ops.into_iter().flat_map(|op| self.split_on_terms(op)).collect();
        }
    }

    fn vars_to_split(&self, op: &Op) -> smallvec::SmallVec<[Var; 8]> {
        op.term_vars(&self.vocabulary)
            .filter(|vars| op.cases(vars, &self.domains) <= MOST_CASES_OF_AN_OP)
            .unwrap_or_default()
    }

    pub fn is_worth_splitting<'o>(&self, ops: impl ExactSizeIterator<Item = &'o Op> + Clone) -> bool {
        if !ops.clone().any(Op::has_terms) {
            return false;
        }
        let cases: usize = ops.clone().map(|op| op.cases(&self.vars_to_split(op), &self.domains)).sum();
        cases > ops.len() && cases <= MOST_CASES.max(ops.len() * CASES_PER_OP)
    }

    pub fn split_on_terms(&self, op: Op) -> Vec<Op> {
        let (vars, mut cases) = (self.vars_to_split(&op), Vec::new());
        op.split(&vars, &self.domains, &self.vocabulary, &mut cases);
        cases
    }

    /// Replaces copies by constants, while all the moves still take one lookup for each chunk.
    pub fn split_copies(&mut self) {
        let is_constant = |op: &Op| op.writes.iter().all(|write| matches!(write.1, Source::Const(_)));
        if !self.moves.stamps().all(|stamp| is_constant(stamp.op))
            && let Some(split) = self.split_moves(MOST_CASES_OF_AN_OP, is_constant)
        {
            self.moves = split.into();
        }
    }

    /// The moves as ops that are all [exact](Op::is_exact), if there are at most so many.
    pub fn exact_moves(&self, most: usize) -> Option<Cow<'_, Ops>> {
        if self.is_flat() && self.moves.stamps().all(|stamp| stamp.op.is_exact(&self.domains)) {
            return Some(Cow::Borrowed(&self.moves));
        }
        self.split_moves(most, |op| op.is_exact(&self.domains)).map(|ops| Cow::Owned(ops.into()))
    }

    /// The moves, those that are not yet fine split on all that they read and overwrite.
    pub fn split_moves(&self, most: usize, is_fine: impl Fn(&Op) -> bool) -> Option<Vec<Op>> {
        let mut plan = Vec::new();
        for op in self.flat()? {
            let mut vars = smallvec::SmallVec::new();
            if !is_fine(op) {
                vars = op.term_vars(&self.vocabulary)?;
                for (var, source) in &op.writes {
                    let from = if let Source::Copy(from) = source { Some(*from) } else { None };
                    for var in from.into_iter().chain([*var]) {
                        vars.extend((!vars.contains(&var)).then_some(var));
                    }
                }
            }
            plan.push((op, vars));
        }
        let cases = plan.iter().fold(0_usize, |sum, (op, vars)| sum.saturating_add(op.cases(vars, &self.domains)));
        if cases > most || plan.iter().flat_map(|(_, vars)| vars).any(|&var| self.vocabulary.wide(var).is_some()) {
            return None;
        }
        let mut split = Vec::new();
        plan.into_iter().for_each(|(op, vars)| op.clone().split(&vars, &self.domains, &self.vocabulary, &mut split));
        split.iter().all(is_fine).then_some(split)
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
