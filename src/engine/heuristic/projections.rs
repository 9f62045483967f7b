//! The estimate that needs nothing of a level but its task: mutexes, and the greatest of several cost partitions over
//! pattern databases. It grows, with a partition for each state that it is asked to suit.

use std::sync::Arc;

use foldhash::HashMap;

use super::landmarks::Landmarks;
use super::{Estimate, Pricing, Subject};
use crate::engine::analysis::Translation;
use crate::engine::model::{Value, Var};
use crate::host::{Reservation, Stop};
use crate::search::{Heuristic, Price};
use crate::task::{Evaluator, Fact, Features, Mutexes, Partitions, Refiner, landmarks};

/// Each is looked up in every state, so a new one takes the place of the oldest.
const MOST_PARTITIONS: usize = 8;
/// About what an operator takes, with its entries in the features.
const OPERATOR_BYTES: usize = 128;

/// What a new cost partition adds. It is kept unless that is nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Worth {
    Nothing,
    /// It says more of the state that it was made for, but seldom of others.
    Little,
    Much,
    /// The estimates of other kinds are no longer worth their time.
    MoreThanAllElse,
}

pub struct Projections<'a> {
    subject: Subject<'a>,
    pricing: Pricing,
    translation: Translation,
    features: Features,
    partitions: Partitions,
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
            partitions: Partitions::new(Vec::new(), &features),
            features,
            attempts: 0,
            _memory: memory,
        })
    }

    /// Spends about so much work on one more partition, to suit the first of some states. Each comes with what other
    /// estimates know of it. Also gives the work that it took.
    pub fn grow(&mut self, samples: &[(&[u64], Price)], work: u64) -> Result<(Worth, u64), Stop> {
        let Some(sample) = samples.first().map(|first| self.facts(first.0)) else { return Ok((Worth::Nothing, 0)) };
        self.attempts += 1;
        let refiner = Refiner::new(&self.features, &sample, self.attempts, self.subject.budget);
        let (partition, work) = refiner.partition(work, self.attempts % 3 != 2)?;

        let new = Partitions::new(vec![Arc::new(partition)], &self.features);
        let worth = self.worth(&new, samples);
        if worth != Worth::Nothing {
            let kept = &self.partitions.members[(self.partitions.members.len() + 1).saturating_sub(MOST_PARTITIONS)..];
            self.partitions = Partitions::new([kept, &new.members].concat(), &self.features);
        }
        Ok((worth, work))
    }

    fn worth(&self, new: &Partitions, samples: &[(&[u64], Price)]) -> Worth {
        const DEAD: i64 = 1 << 32;
        let length = |partitions: &Partitions, state: &[u64]| {
            Evaluator::new(&self.features, partitions, self.facts(state)).estimate().map_or(DEAD, |own| own as i64)
        };
        let lead = |&(state, known): &(&[u64], Price)| {
            let known = if self.pricing.is_even() { known.moves } else { known.cost };
            length(new, state) - known.min(DEAD as u64) as i64
        };
        let leads: Vec<i64> = samples.iter().map(lead).collect();
        // Every state pays for being read once there is a partition, so the first must add a step to a usual state.
        let is_clear = leads.iter().map(|&lead| lead.max(0)).sum::<i64>() >= leads.len() as i64;
        let is_better = match self.partitions.members[..] {
            [] => is_clear,
            _ => leads[0] > 0 && length(new, samples[0].0) > length(&self.partitions, samples[0].0),
        };
        if !is_better {
            Worth::Nothing
        } else if !is_clear {
            Worth::Little
        } else if leads.iter().any(|&lead| lead < 0) {
            Worth::Much
        } else {
            Worth::MoreThanAllElse
        }
    }

    /// Those of its task, if it has any.
    pub fn landmarks(&self) -> Option<Landmarks<'a>> {
        let found = landmarks(&self.features, self.subject.allowance).filter(|found| !found.is_empty())?;
        let model = self.subject.model;
        let all = model.live_vars().flat_map(|var| model.domains[var as usize].iter().map(move |value| (var, value)));
        let is_found = |&(var, value): &(Var, Value)| {
            self.translation.fact(var, value.into()).is_some_and(|fact| found.binary_search(&fact).is_ok())
        };
        Some(Landmarks { subject: self.subject, facts: all.filter(is_found).collect() })
    }

    /// What it has come to.
    pub fn kinds(&self) -> impl Iterator<Item = Estimate> {
        let mutexes = self.features.mutexes.finds_dead_ends().then_some(Estimate::Mutexes);
        mutexes.into_iter().chain(self.partitions.members.first().map(|_| Estimate::Projections))
    }

    /// Whether a state has no mutex.
    #[cfg(test)]
    pub fn admits(&self, state: &[u64]) -> bool {
        self.features.mutexes.admits(&self.facts(state))
    }

    /// The partition that was kept last, for states that the others have judged.
    pub fn newest(&self) -> impl Heuristic {
        Newest(self, Partitions::new(self.partitions.members.last().cloned().into_iter().collect(), &self.features))
    }

    fn raise_by(&self, partitions: &Partitions, states: &[u64], estimates: &mut [Option<Price>]) {
        let mut evaluator = None;
        self.subject.raise_by_changes(states, estimates, |values, changed| {
            let first = || Evaluator::new(&self.features, partitions, self.translation.state(values));
            let evaluator = evaluator.get_or_insert_with(first);
            let facts = changed.iter().filter_map(|&var| self.translation.fact(var, values[var as usize]));
            facts.for_each(|fact| evaluator.set(fact));
            Some(self.pricing.price(evaluator.estimate()?))
        });
    }

    fn facts(&self, state: &[u64]) -> Vec<Fact> {
        self.translation.state(&self.subject.machine.unpack(state))
    }
}

impl Heuristic for Projections<'_> {
    fn work(&self) -> u64 {
        self.kinds().next().map_or(0, |_| self.subject.reading_work() + self.partitions.databases() as u64 / 48)
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        if self.kinds().next().is_some() {
            self.raise_by(&self.partitions, states, estimates);
        }
    }
}

struct Newest<'p, 'a>(&'p Projections<'a>, Partitions);

impl Heuristic for Newest<'_, '_> {
    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        self.0.raise_by(&self.1, states, estimates);
    }
}
