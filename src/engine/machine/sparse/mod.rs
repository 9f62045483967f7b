//! Runs exact ops on boards where little differs from the background, in time that grows with the pieces alone.

mod actions;
mod packing;

use smallvec::SmallVec;

use super::{Direction, Machine, score};
use crate::engine::analysis::{Counts, Never};
use crate::engine::model::{Halt, Model, Placed, Term, Value, Var};
use crate::host::{Budget, Stop};
use crate::search::{Expander, Meter, Price, Space, Successors};
use actions::{Actions, Block, Place, Relocation};
pub use packing::Packing;

pub struct Sparse<'a> {
    model: &'a Model,
    never: Never<'a>,
    direction: Direction,
    pub packing: Packing,
    actions: Actions,
}

impl<'a> Sparse<'a> {
    /// The ops must be exact. With a token, each must test the place of every token, and they are read as background.
    pub fn new<'o>(
        model: &'a Model,
        (ops, direction): (impl Iterator<Item = Placed<'o>>, Direction),
        counts: &Counts,
        (background, token): (Value, Option<Value>),
    ) -> Option<Sparse<'a>> {
        let packing = Packing::new(model, counts, background, token)?;
        let actions = Actions::new(model, counts, &packing, ops)?;
        Some(Sparse { model, never: Never::new(model), direction, packing, actions })
    }

    pub fn cost(&self, op: u32) -> u64 {
        self.actions.costs[op as usize]
    }

    pub fn board(&self) -> Board<'_> {
        Board { sparse: self, values: self.packing.background.clone(), placed: Vec::new(), tokens: SmallVec::new() }
    }
}

/// One state, spread out to a value for each variable.
pub struct Board<'a> {
    sparse: &'a Sparse<'a>,
    pub values: Vec<Value>,
    /// The group and index of everything stored.
    pub placed: Vec<Place>,
    pub tokens: SmallVec<[Var; 4]>,
}

impl Board<'_> {
    pub fn load(&mut self, state: &[u64]) {
        let packing = &self.sparse.packing;
        for (group, index) in self.placed.drain(..) {
            packing.groups[group].cells(index).for_each(|(var, _)| self.values[var] = packing.background[var]);
        }
        self.tokens.clear();
        for (nth, group) in packing.groups.iter().enumerate() {
            if Some(nth) == packing.token_group {
                group.each(state, |index| self.tokens.push(group.vars[index]));
                continue;
            }
            group.each(state, |index| {
                group.cells(index).for_each(|(var, value)| self.values[var] = value);
                self.placed.push((nth, index));
            });
        }
    }

    /// The variables that differ from the background.
    pub fn occupied(&self) -> impl Iterator<Item = usize> {
        self.placed.iter().flat_map(|&(group, index)| self.sparse.packing.groups[group].cells(index)).map(|cell| cell.0)
    }

    /// Replaces `ops` by those whose tests hold.
    pub fn applicable(&self, ops: &mut Vec<u32>) {
        let Sparse { packing, actions, .. } = self.sparse;
        ops.clear();
        let mut sift = |slot: usize| {
            let mut tests = actions.tests.of(slot);
            for (own, block) in actions.anchored.of(slot).chunks(Block::BITS as usize).zip(0..) {
                // Without a branch on a test, which no processor could predict.
                let mut passing = Block::MAX >> (Block::BITS as usize - own.len());
                while let [test, rest @ ..] = tests
                    && test.block == block
                {
                    passing &= !test.failing[usize::from(test.values.has(self.values[test.var as usize]))];
                    tests = rest;
                }
                while passing != 0 {
                    ops.push(own[passing.trailing_zeros() as usize]);
                    passing &= passing - 1;
                }
            }
        };
        self.placed.iter().for_each(|&(group, index)| sift(packing.groups[group].first_slot + index));
        sift(packing.slots);
    }

    fn holds(&self, term: &Term) -> Result<bool, Halt> {
        term.holds(&|var| self.values[var as usize].into())
    }

    pub fn is_goal(&self) -> Result<bool, Stop> {
        self.holds(&self.sparse.model.goal).map_err(|_| Stop::Fault)
    }

    /// Appends the state that an applicable op leads to, unless `never` forbids it.
    pub fn apply(&mut self, op: u32, state: &[u64], into: &mut Vec<u64>) -> Result<bool, Stop> {
        let (sparse, actions, op) = (self.sparse, &self.sparse.actions, op as usize);
        if !matches!(sparse.model.never, Term::Const(0)) {
            actions.changes.of(op).iter().for_each(|&(var, _, new)| self.values[var as usize] = new);
            let written = actions.changes.of(op).iter().map(|change| change.0);
            let is_forbidden = sparse.never.holds(written, &|var| self.values[var as usize].into());
            actions.changes.of(op).iter().for_each(|&(var, old, _)| self.values[var as usize] = old);
            if is_forbidden.or_else(|halt| sparse.direction.excuse(halt).map(|()| true))? {
                return Ok(false);
            }
        }
        let start = into.len();
        into.extend(state.iter().copied());
        let after = &mut into[start..];
        for &(word, keep, set) in actions.patches.of(op) {
            after[word] = after[word] & keep | set;
        }
        for &Relocation { group, from, to } in actions.relocations.of(op) {
            sparse.packing.groups[group as usize].relocate(after, from.into(), to.into());
        }
        Ok(true)
    }
}

impl Space for Sparse<'_> {
    fn words(&self) -> usize {
        self.packing.words
    }

    fn work(&self, _: u64) -> u64 {
        1 + self.packing.words as u64
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(Thread { board: self.board(), ops: Vec::new(), meter: Meter::new(budget) })
    }
}

impl Machine for Sparse<'_> {
    fn pack(&self, values: &[u64]) -> Vec<u64> {
        self.packing.pack(values)
    }

    fn unpack(&self, state: &[u64]) -> Vec<u64> {
        self.packing.unpack(state)
    }

    fn read_changes(&self, old: &[u64], state: &[u64], values: &mut [u64], changed: &mut Vec<Var>) {
        self.packing.read_changes(old, state, values, changed);
    }

    fn listing(&self) -> Option<&Packing> {
        Some(&self.packing)
    }
}

struct Thread<'a> {
    board: Board<'a>,
    /// Those that apply on the board.
    ops: Vec<u32>,
    meter: Meter<'a>,
}

impl Expander for Thread<'_> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let Thread { board, ops, meter } = self;
        meter.begin(into);
        for (source, state) in states.chunks_exact(board.sparse.packing.words).enumerate() {
            board.load(state);
            board.applicable(ops);
            for &op in ops.iter() {
                if board.apply(op, state, &mut into.states)? {
                    let origin = board.sparse.actions.origins[op as usize];
                    into.close_named(source, Price::of_move(board.sparse.cost(op)), origin);
                    meter.note(into)?;
                }
            }
        }
        Ok(())
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        self.board.load(state);
        self.board.is_goal()
    }

    fn score(&mut self, state: &[u64]) -> Result<Option<i64>, Stop> {
        let is_scored = self.board.sparse.model.score.is_some() && self.is_goal(state)?;
        score(self.board.sparse.model, is_scored, &|var| self.board.values[var as usize].into())
    }
}
