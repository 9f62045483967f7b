//! Splits ops into cases on the values of some variables. The cases can be many times the ops, so none are made
//! that the memory limit has no room for.

use smallvec::SmallVec;

use super::{Model, Op, Ops, Source, Var};
use crate::host::Reservation;

/// With what the machines make of it.
pub const BYTES_PER_OP: usize = 400;
/// An op is split on the variables that its terms read if that makes no more cases than this.
const MOST_CASES_OF_AN_OP: usize = 256;
/// And so are all of a table, if that makes no more than this, or a few for each.
const MOST_CASES: usize = 1 << 14;
const CASES_PER_OP: usize = 8;

pub type Vars = SmallVec<[Var; 8]>;

impl Model {
    /// Memory for so many more ops, if there is that much.
    pub fn room_for(&self, ops: usize) -> Option<Reservation> {
        let mut memory = self.resources.reservation();
        memory.set(ops.saturating_mul(BYTES_PER_OP)).ok()?;
        Some(memory)
    }

    /// Each op, split on its variables, if that makes at most so many. The list holds the memory that it takes.
    pub fn split(&self, plan: &[(&Op, Vars)], most: usize) -> Option<Ops> {
        let count = plan.iter().fold(0_usize, |sum, (op, vars)| sum.saturating_add(op.cases(vars, &self.domains)));
        if count > most || plan.iter().flat_map(|(_, vars)| vars).any(|&var| self.vocabulary.wide(var).is_some()) {
            return None;
        }
        let (memory, mut cases) = (self.room_for(count)?, Vec::with_capacity(count));
        for &(op, ref vars) in plan {
            op.clone().split(vars, &self.domains, &self.vocabulary, &mut cases);
        }
        Some(Ops::held(cases, memory))
    }

    /// Replaces terms by tests, where that takes few enough ops: a table lookup is far cheaper than a term.
    pub fn split_terms(&mut self) {
        if let Some(_memory) = self.room_to_split_terms(self.moves.iter()) {
            let ops = std::mem::take(&mut *self.moves);
            *self.moves = ops.into_iter().flat_map(|op| self.split_on_terms(op)).collect();
        }
    }

    fn vars_to_split(&self, op: &Op) -> Vars {
        op.term_vars(&self.vocabulary)
            .filter(|vars| op.cases(vars, &self.domains) <= MOST_CASES_OF_AN_OP)
            .unwrap_or_default()
    }

    /// `None` unless it is worth doing, and can be done.
    pub fn room_to_split_terms<'o>(&self, ops: impl ExactSizeIterator<Item = &'o Op> + Clone) -> Option<Reservation> {
        if !ops.clone().any(Op::has_terms) {
            return None;
        }
        let cases: usize = ops.clone().map(|op| op.cases(&self.vars_to_split(op), &self.domains)).sum();
        let is_worthwhile = cases > ops.len() && cases <= MOST_CASES.max(ops.len() * CASES_PER_OP);
        if is_worthwhile { self.room_for(cases) } else { None }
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
            self.moves = split;
        }
    }

    /// The moves as ops that are all [exact](Op::is_exact), if there are at most so many.
    pub fn exact_moves(&self, most: usize) -> Option<&Ops> {
        if self.is_flat() && self.moves.stamps().all(|stamp| stamp.op.is_exact(&self.domains)) {
            return Some(&self.moves);
        }
        if self.moves.exact.get().is_none() {
            let split = self.split_moves(most, |op| op.is_exact(&self.domains))?;
            self.moves.exact.get_or_init(|| Box::new(split));
        }
        self.moves.exact.get().map(|ops| &**ops).filter(|ops| ops.len() <= most)
    }

    /// The moves, those that are not yet fine split on all that they read and overwrite.
    pub fn split_moves(&self, most: usize, is_fine: impl Fn(&Op) -> bool) -> Option<Ops> {
        let mut plan = Vec::new();
        for op in self.flat()? {
            plan.push((op, if is_fine(op) { Vars::new() } else { self.touched_by(op)? }));
        }
        self.split(&plan, most).filter(|cases| cases.iter().all(is_fine))
    }

    /// The variables that an op's terms read, that it copies, and that it overwrites.
    fn touched_by(&self, op: &Op) -> Option<Vars> {
        let mut vars = op.term_vars(&self.vocabulary)?;
        for (var, source) in &op.writes {
            let from = if let Source::Copy(from) = source { Some(*from) } else { None };
            for var in from.into_iter().chain([*var]) {
                if !vars.contains(&var) {
                    vars.push(var);
                }
            }
        }
        Some(vars)
    }
}
