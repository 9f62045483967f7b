//! A guide that counts the landmarks which the way to a state has yet to pass (Richter and Westphal, 2010).

use super::Subject;
use super::guides::shortfall;
use crate::engine::model::{Value, Var};
use crate::search::{Heuristic, Price};

/// A history has a bit for each that has been passed.
pub struct Landmarks<'a> {
    pub(super) subject: Subject<'a>,
    pub facts: Vec<(Var, Value)>,
}

impl Heuristic for Landmarks<'_> {
    fn work(&self) -> u64 {
        self.subject.reading_work() + (self.subject.model.goal.conjuncts().len() + self.facts.len()) as u64 / 12
    }

    /// It says nothing of a state without its history.
    fn raise(&self, _: &[u64], _: &mut [Option<Price>]) {}

    fn history_words(&self) -> usize {
        self.facts.len().div_ceil(64)
    }

    fn raise_on_the_way(&self, states: &[u64], histories: &mut [u64], estimates: &mut [Option<Price>]) {
        let (machine, mut values) = (self.subject.machine, self.subject.model.start.clone());
        let ways = states.chunks_exact(machine.words()).zip(histories.chunks_exact_mut(self.history_words()));
        for ((state, history), estimate) in ways.zip(estimates) {
            machine.read(state, &mut values);
            for (nth, &(var, value)) in self.facts.iter().enumerate() {
                history[nth / 64] |= u64::from(values[var as usize] == u64::from(value)) << (nth % 64);
            }
            let passed: u32 = history.iter().map(|word| word.count_ones()).sum();
            // A part of the goal that has been undone is needed again.
            let cost = self.facts.len() as u64 - u64::from(passed) + shortfall(&self.subject.model.goal, &values);
            *estimate = estimate.map(|known| known.max(Price { cost, moves: 0 }));
        }
    }
}
