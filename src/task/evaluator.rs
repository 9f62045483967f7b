//! Judges one state after another. A search's states come as siblings, so only what differs is looked at again.

use super::bits;
use super::patterns::{Digit, FeatureId};
use super::{CostPartition, Fact, Features};

pub struct Evaluator<'a> {
    features: &'a Features,
    partitions: &'a [CostPartition],
    state: Vec<Fact>,
    /// The same facts, as bits.
    set: Vec<u64>,
    /// Any pair that makes the state a dead end has one of these.
    suspects: Vec<Fact>,
    digits: Vec<Digit>,
    /// For each partition, the index into each of its databases; and the digits that those are for.
    indices: Vec<Vec<u32>>,
    indexed: Vec<Digit>,
    changed: Vec<FeatureId>,
}

impl<'a> Evaluator<'a> {
    pub fn new(features: &'a Features, partitions: &'a [CostPartition], state: Vec<Fact>) -> Evaluator<'a> {
        let (mut set, digits) = (vec![0; features.task.facts().div_ceil(64)], features.digits(&state));
        state.iter().for_each(|&fact| bits::insert(&mut set, fact));
        Evaluator {
            features,
            partitions,
            set,
            suspects: state.clone(),
            state,
            indices: partitions.iter().map(|partition| partition.indices(&digits)).collect(),
            indexed: digits.clone(),
            digits,
            changed: Vec::new(),
        }
    }

    /// Makes a fact hold, in place of its variable's last.
    #[inline]
    pub fn set(&mut self, fact: Fact) {
        let (features, variable) = (self.features, self.features.task.variable_of(fact));
        let old = std::mem::replace(&mut self.state[variable], fact);
        if old == fact {
            return;
        }
        bits::remove(&mut self.set, old..old + 1);
        bits::insert(&mut self.set, fact);
        self.suspects.push(fact);

        self.set_digit(variable as FeatureId, (fact - features.task.variables[variable].start) as Digit);
        // The group may have been given its new fact already.
        if let Some((group, digit)) = features.groups[old as usize]
            && self.digits[group as usize] == digit
        {
            self.set_digit(group, features.blank[group as usize]);
        }
        if let Some((group, digit)) = features.groups[fact as usize] {
            self.set_digit(group, digit);
        }
    }

    #[inline]
    fn set_digit(&mut self, feature: FeatureId, digit: Digit) {
        self.digits[feature as usize] = digit;
        self.changed.push(feature);
    }

    /// The greatest of the partitions' estimates. `None` if no goal can be reached.
    pub fn estimate(&mut self) -> Option<u64> {
        let (set, mutexes) = (&self.set[..], &self.features.mutexes);
        self.suspects.retain(|&fact| bits::has(set, fact) && mutexes.is_fatal_among(fact, set));
        if !self.suspects.is_empty() {
            return None;
        }

        for feature in self.changed.drain(..) {
            let new = self.digits[feature as usize];
            let old = std::mem::replace(&mut self.indexed[feature as usize], new);
            if old == new {
                continue;
            }
            for (partition, indices) in self.partitions.iter().zip(&mut self.indices) {
                partition.shift(indices, feature, u32::from(new).wrapping_sub(old.into()));
            }
        }
        let mut greatest = 0;
        for (partition, indices) in self.partitions.iter().zip(&self.indices) {
            greatest = partition.sum(indices)?.max(greatest);
        }
        Some(greatest)
    }
}
