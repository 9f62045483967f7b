//! The steps of a longer move, on packed states.

use smallvec::SmallVec;

use super::Dense;
use super::shove::Shover;
use crate::engine::machine::program::{Matching, Processor, Working, unless_missed};
use crate::engine::model::{Halt, Model, Shove, TableId, Var};
use crate::host::Stop;

impl<'a> Processor for Dense<'a> {
    type Shover = Shover;

    fn model(&self) -> &Model {
        self.model
    }

    #[inline]
    fn get(&self, state: &[u64], var: Var) -> u64 {
        self.packing.get(state, var)
    }

    #[inline]
    fn set(&self, state: &mut Working, var: Var, value: u64) {
        self.packing.set(state, var, value);
    }

    fn matcher(&self, table: TableId) -> &impl Matching {
        &self.tables[table].matcher
    }

    #[inline]
    fn apply(&self, table: TableId, op: usize, state: &[u64]) -> Result<Working, Halt> {
        let (action, mut after) = (&self.tables[table].actions[op], Working::from_slice(state));
        action.patch(&mut after);
        action.complete(state, &mut after, &self.packing, &self.model.vocabulary).map(|()| after)
    }

    fn shove(&self, shover: &mut Shover, shove: &Shove, state: &mut Working) -> bool {
        shover.shove(self, shove, state)
    }

    #[inline]
    fn is_forbidden(&self, state: &[u64]) -> Result<bool, Halt> {
        self.never.as_ref().map_or(Ok(false), |never| never.holds(state, &|var| self.packing.get(state, var)))
    }

    fn store(&self, state: &[u64], into: &mut Vec<u64>) {
        into.extend_from_slice(state);
    }

    /// An op that did nothing need not be looked at again until something that it reads has changed.
    #[inline]
    fn cascade<'s>(
        &'s self,
        table: TableId,
        state: &[u64],
    ) -> Option<impl FnMut(&mut Working) -> Result<bool, Stop> + use<'s, 'a>> {
        let own = &self.tables[table];
        let cascade = own.cascade.as_ref()?;
        let mut due: SmallVec<[_; 2]> = own.matcher.sets(state).collect();
        let is_idle = due.as_flattened().iter().all(|&ops| ops == 0);
        let mut after = Working::from_slice(if is_idle { &[] } else { state });
        Some(move |state: &mut Working| {
            let (due, state, after) = (due.as_flattened_mut(), &mut state[..], &mut after[..]);
            while let Some(word) = due.iter().position(|&ops| ops != 0) {
                let op = word * 64 + due[word].trailing_zeros() as usize;
                due[word] &= due[word] - 1;
                if !cascade.tests_hold(op, state) {
                    continue;
                }
                let action = &own.actions[op];
                action.patch(after);
                let done = unless_missed(action.complete(state, after, &self.packing, &self.model.vocabulary))?;
                if done.is_none() || action.carry(after, state) == 0 {
                    action.carry(state, after);
                    continue;
                }
                cascade.wake(op, due);
                return Ok(true);
            }
            Ok(false)
        })
    }
}
