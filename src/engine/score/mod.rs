//! What a level's program says of its score: which counters can only help, and how much can still be gained.

mod bounds;
mod dominance;

use std::sync::Arc;

use dominance::Preference;

use crate::engine::core::Program;
use crate::engine::machine::Interpreter;
use crate::host::{Budget, Stop};
use crate::puzzle::Sense;
use crate::search::{Gauge, Loss, Outlook};

pub fn loss(sense: Sense, score: i64) -> Loss {
    // Unlike the negative, the complement always exists.
    if sense == Sense::Maximize { !score } else { score }
}

/// A level in which each counter that can only help stops at the end of its range, where the real move is illegal.
///
/// More of such a counter is then never worse. Every real solution is one here, so the best here is the best of all if
/// it is real.
pub struct Saturated {
    pub interpreter: Interpreter,
    program: Arc<Program>,
    sense: Sense,
    preferences: Vec<Preference>,
    gauges: Vec<Gauge>,
}

impl Saturated {
    /// The `exact` counters are left as they are.
    pub fn new(mut program: Program, sense: Sense, exact: &[usize], budget: &Budget) -> Result<Saturated, Stop> {
        let preferences = dominance::preferences(&program, sense, exact);
        dominance::saturate(&mut program, &preferences);
        let program = Arc::new(program);
        let interpreter = Interpreter::new(Arc::clone(&program), budget)?;

        let gauge = |(counter, &preference): (usize, &Preference)| {
            let (word, mask) = interpreter.counter_bits(counter);
            (preference != Preference::Exact && mask != 0).then_some(Gauge {
                word,
                mask,
                is_more_better: preference == Preference::More,
            })
        };
        let gauges = preferences.iter().enumerate().filter_map(gauge).collect();
        Ok(Saturated { interpreter, program, sense, preferences, gauges })
    }

    pub fn helpful_counters(&self) -> Vec<usize> {
        (0..self.preferences.len()).filter(|&counter| self.preferences[counter] != Preference::Exact).collect()
    }

    /// The counters that may have been stopped on a path.
    pub fn stopped_on(&self, path: &[Vec<u64>]) -> Vec<usize> {
        let is_stopped = |&counter: &usize| {
            let range = self.program.counters[counter];
            let end = if self.preferences[counter] == Preference::More { range.high } else { range.low };
            path.iter().any(|state| self.value(counter, state) == end)
        };
        self.helpful_counters().into_iter().filter(is_stopped).collect()
    }

    fn value(&self, counter: usize, state: &[u64]) -> i64 {
        let (word, mask) = self.interpreter.counter_bits(counter);
        self.program.counters[counter]
            .low
            .wrapping_add_unsigned((state[word] & mask).unbounded_shr(mask.trailing_zeros()))
    }
}

impl Outlook for Saturated {
    fn loss(&self, score: i64) -> Loss {
        loss(self.sense, score)
    }

    fn gauges(&self) -> &[Gauge] {
        &self.gauges
    }

    fn least_loss(&self, state: &[u64]) -> Option<Loss> {
        let counters = (0..self.preferences.len()).map(|counter| self.value(counter, state));
        let (low, high) = bounds::later_scores(&self.program, counters)?;
        Some(self.loss(low).min(self.loss(high)))
    }
}
