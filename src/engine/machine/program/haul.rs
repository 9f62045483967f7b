//! Runs the slides that move whole bodies.

use smallvec::SmallVec;

use super::{Ongoing, Processor, Runner, Working, unless_missed};
use crate::engine::model::{BodyShove, EMPTY, Haul, Shift, Var};
use crate::host::Stop;

impl<P: Processor> Runner<'_, P> {
    pub(super) fn haul(&mut self, haul: &Haul, state: &[u64], ongoing: &mut Ongoing) -> Result<(), Stop> {
        let processor = self.processor;
        haul.ends(&processor.model().vocabulary.layout, &|var| processor.get(state, var), |landing, shifts| {
            if unless_missed(processor.holds(&landing.guard, state))? != Some(true) {
                return Ok(());
            }
            let mut after = Working::from_slice(state);
            self.shift(shifts, &mut after);
            self.run(landing.next, after, ongoing)
        })
    }

    pub(super) fn shove_bodies(&self, shove: &BodyShove, state: &mut Working) -> Result<(), Stop> {
        let processor = self.processor;
        if unless_missed(processor.holds(&shove.guard, state))? == Some(true) {
            let shifts = shove.shifts(&processor.model().vocabulary.layout, &|var| processor.get(state, var));
            self.shift(&shifts, state);
        }
        Ok(())
    }

    fn shift(&self, shifts: &[Shift], state: &mut Working) {
        let pairs = || shifts.iter().flat_map(|shift| shift.from.iter().zip(&shift.to));
        let lifted: SmallVec<[u64; 16]> = pairs().map(|(&from, _)| self.processor.get(state, from as Var)).collect();
        pairs().for_each(|(&from, _)| self.processor.set(state, from as Var, EMPTY.into()));
        pairs().zip(lifted).for_each(|((_, &to), value)| self.processor.set(state, to as Var, value));
    }
}
