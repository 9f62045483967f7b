//! Counts all reachable states, layer by layer.

use super::sweep::{Aim, Sweep};
use super::tally::Tally;
use super::{Sharding, Space};
use crate::host::{Budget, Stop};

/// The count, as far as it got.
#[derive(Debug, Default)]
pub struct Census {
    pub states: u64,
    /// The complete layers.
    pub layers: Vec<u64>,
    pub goals: u64,
    pub stop: Option<Stop>,
}

pub fn census(space: &dyn Space, start: &[u64], sharding: Sharding, budget: &Budget) -> Census {
    let mut census = Census::default();
    let stop = census.count(space, start, sharding, budget).err();
    Census { stop, ..census }
}

impl Census {
    fn count(&mut self, space: &dyn Space, start: &[u64], sharding: Sharding, budget: &Budget) -> Result<(), Stop> {
        self.goals = u64::from(space.expander(budget).is_goal(start)?);
        let mut sweep = Sweep::new(space, start, false, sharding, budget)?;
        let (mut result, mut tally) = (budget.count(1), None);
        while result.is_ok() && tally.is_none() && !sweep.frontier().1.is_empty() {
            budget.prove(sweep.depth() as u64);
            result = sweep.advance(Aim::Goals, &mut |_| {
                self.goals += 1;
                false
            });
            tally = result.ok().and_then(|()| Tally::after(&sweep, space, budget));
        }
        (self.states, self.layers) = (sweep.seen(), sweep.layer_sizes().filter(|&size| size > 0).collect());
        drop(sweep);
        let Some(mut tally) = tally else { return result };
        // Only whole layers count from here on: how much of one is found before a limit depends on the threads.
        loop {
            budget.prove(self.layers.len() as u64 - 1);
            let (states, goals) = tally.advance()?;
            if states == 0 {
                return Ok(());
            }
            self.layers.push(states);
            (self.states, self.goals) = (self.states + states, self.goals + goals);
        }
    }
}
