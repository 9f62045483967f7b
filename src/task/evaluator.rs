//! Judges one state after another. A search's states come as siblings, so only what differs is looked at again.

use std::sync::Arc;

use super::bits;
use super::partitioning::CostPartition;
use super::patterns::{Digit, FeatureId};
use super::{Fact, Features};

/// Cost partitions that are looked up together. Their databases are numbered through.
pub struct Partitions {
    pub members: Vec<Arc<CostPartition>>,
    /// By feature: each database that has it, and what its digit is multiplied by there.
    strides: Vec<Vec<(u32, u32)>>,
    firsts: Vec<u32>,
}

impl Partitions {
    pub fn new(members: Vec<Arc<CostPartition>>, features: &Features) -> Partitions {
        let (mut strides, mut firsts) = (vec![Vec::new(); features.all.len()], Vec::new());
        for (database, number) in members.iter().flat_map(|own| &own.databases).zip(0..) {
            database.strides.iter().for_each(|&(feature, stride)| strides[feature as usize].push((number, stride)));
            firsts.push(database.first);
        }
        Partitions { members, strides, firsts }
    }

    pub fn databases(&self) -> usize {
        self.firsts.len()
    }

    /// Adds to one digit of the state whose entries are given, wrapping.
    #[inline]
    fn shift(&self, indices: &mut [u32], feature: usize, by: u32) {
        for &(database, stride) in &self.strides[feature] {
            indices[database as usize] = indices[database as usize].wrapping_add(by.wrapping_mul(stride));
        }
    }
}

pub struct Evaluator<'a> {
    features: &'a Features,
    partitions: &'a Partitions,
    state: Vec<Fact>,
    /// The same facts, as bits.
    set: Vec<u64>,
    /// Any pair that makes the state a dead end has one of these.
    suspects: Vec<Fact>,
    digits: Vec<Digit>,
    /// The entry of each database; and the digits that those are for.
    indices: Vec<u32>,
    indexed: Vec<Digit>,
    changed: Vec<FeatureId>,
}

impl<'a> Evaluator<'a> {
    pub fn new(features: &'a Features, partitions: &'a Partitions, state: Vec<Fact>) -> Evaluator<'a> {
        let (mut set, digits) = (vec![0; features.task.facts().div_ceil(64)], features.digits(&state));
        state.iter().for_each(|&fact| bits::insert(&mut set, fact));
        let mut indices = partitions.firsts.clone();
        digits.iter().enumerate().for_each(|(feature, &digit)| partitions.shift(&mut indices, feature, digit.into()));
        Evaluator {
            features,
            partitions,
            set,
            suspects: state.clone(),
            state,
            indices,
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
            if old != new {
                self.partitions.shift(&mut self.indices, feature as usize, u32::from(new).wrapping_sub(old.into()));
            }
        }
        let (mut greatest, mut indices) = (0, &self.indices[..]);
        for partition in &self.partitions.members {
            let own;
            (own, indices) = indices.split_at(partition.databases.len());
            greatest = partition.sum(own)?.max(greatest);
        }
        Some(greatest)
    }
}
