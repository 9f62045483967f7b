//! The estimate that needs nothing of a level but its task: mutexes, and the greatest of several cost partitions over
//! pattern databases. It grows, with a partition for each state that it is asked to suit.

use foldhash::HashMap;

use super::{Estimate, Pricing, Subject};
use crate::engine::analysis::Translation;
use crate::engine::model::Var;
use crate::host::{Reservation, Stop};
use crate::search::{Heuristic, Price};
use crate::task::{CostPartition, Fact, Features, Mutexes, Refiner};

/// Each is looked up in every state, so a new one takes the place of the oldest.
const MOST_PARTITIONS: usize = 12;
/// About what an operator takes, with its entries in the features.
const OPERATOR_BYTES: usize = 128;

pub struct Projections<'a> {
    subject: Subject<'a>,
    pricing: Pricing,
    translation: Translation,
    features: Features,
    partitions: Vec<CostPartition>,
    /// How many partitions have been made, kept or not.
    attempts: u64,
    _memory: Reservation,
}

impl<'a> Projections<'a> {
    /// It also holds for the twins of reachable states, under the given maps of the variables.
    pub fn new(subject: Subject<'a>, symmetries: &[HashMap<Var, Var>]) -> Option<Projections<'a>> {
        let (Subject { model, facts, budget, allowance, .. }, pricing) = (subject, Pricing::of(subject.model));
        let (translation, mut task) = Translation::new(model, facts, &|op| pricing.length(op), symmetries, allowance)?;
        let memory = budget.reserve(task.operators.len() * OPERATOR_BYTES + task.facts().pow(2)).ok()?;
        let mutexes = Mutexes::of(&mut task, allowance)?;
        let features = Features::new(task, mutexes);
        Some(Projections {
            subject,
            pricing,
            translation,
            features,
            partitions: Vec::new(),
            attempts: 0,
            _memory: memory,
        })
    }

    /// Spends about so much work on one more partition, and keeps it if it says more of a state than the others do.
    /// Says whether it was kept, and the work that it took.
    pub fn grow(&mut self, state: &[u64], work: u64) -> Result<(bool, u64), Stop> {
        let (sample, mut digits) = (self.facts(state), Vec::new());
        self.features.read(&sample, &mut digits);
        self.attempts += 1;
        let refiner = Refiner::new(&self.features, &sample, self.attempts, self.subject.budget);
        let (partition, work) = refiner.partition(work, self.attempts % 3 != 2)?;

        let is_kept =
            self.length(&digits).is_some_and(|known| partition.estimate(&digits).is_none_or(|own| own > known));
        if is_kept {
            if self.partitions.len() == MOST_PARTITIONS {
                self.partitions.remove(0);
            }
            self.partitions.push(partition);
        }
        Ok((is_kept, work))
    }

    /// What it has come to.
    pub fn kinds(&self) -> impl Iterator<Item = Estimate> {
        let largest = self.partitions.iter().map(CostPartition::largest_pattern).max();
        let mutexes = self.features.mutexes.finds_dead_ends().then_some(Estimate::Mutexes);
        mutexes.into_iter().chain(largest.map(|_| Estimate::Projections))
    }

    /// Whether a state has no mutex.
    #[cfg(test)]
    pub fn admits(&self, state: &[u64]) -> bool {
        self.features.mutexes.admits(&self.facts(state))
    }

    fn facts(&self, state: &[u64]) -> Vec<Fact> {
        let mut facts = Vec::new();
        self.translation.read(&self.subject.machine.unpack(state), &mut facts);
        facts
    }

    fn length(&self, digits: &[u8]) -> Option<u64> {
        self.partitions.iter().try_fold(0, |most, partition| Some(partition.estimate(digits)?.max(most)))
    }
}

impl Heuristic for Projections<'_> {
    fn work(&self) -> u64 {
        let lookups: usize = self.partitions.iter().map(CostPartition::lookups).sum();
        self.subject.reading_work() + (self.translation.variables() / 32 + lookups / 64) as u64
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let (mut state, mut digits) = (Vec::new(), Vec::new());
        self.subject.raise_by_values(states, estimates, |values| {
            self.translation.read(values, &mut state);
            if self.features.mutexes.is_dead_end(&state) {
                return None;
            }
            self.features.read(&state, &mut digits);
            Some(self.pricing.price(self.length(&digits)?))
        });
    }
}
