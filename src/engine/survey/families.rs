//! Bounds on the number of pieces, where rules turn them into one another.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::Survey;
use crate::puzzle::board::Label;

/// The labels that each piece may have which a rule surely takes off the board, and each that it may put on it.
pub(super) struct Exchange {
    pub used: Vec<FixedBitSet>,
    pub made: Vec<FixedBitSet>,
    /// The labels of which it may make any number.
    pub made_in_runs: FixedBitSet,
}

/// A label of a family whose total weight no step raises.
#[derive(Clone, Copy)]
pub struct Member {
    pub family: usize,
    /// The most pieces that one can come to be: 2 for an upright block that falls over two cells.
    pub weight: usize,
}

impl Survey<'_> {
    /// For each label, its family if the cells that hold members of that have a bound.
    pub fn bounded_families(&self) -> Vec<Option<Member>> {
        let labels = 0..self.puzzle.labels.len();
        let member = |label| Member { family: self.families.find(label), weight: 1 };
        let mut members = labels.map(|label| Label(label as u16).is_piece().then(|| member(label))).collect_vec();
        for family in self.created.ones().map(|label| self.families.find(label)).unique() {
            let own: FixedBitSet =
                members.iter().positions(|own| own.is_some_and(|own| own.family == family)).collect();
            let weights = self.weights(&own);
            own.ones()
                .for_each(|label| members[label] = weights.as_ref().map(|all| Member { family, weight: all[label] }));
        }
        members
    }

    /// Makes what a rule uses heavier, until no rule makes more weight than it uses.
    fn weights(&self, family: &FixedBitSet) -> Option<Vec<usize>> {
        const MOST_ROUNDS: usize = 16;
        if self.exchanges.iter().any(|exchange| !exchange.made_in_runs.is_disjoint(family)) {
            return None;
        }
        let mut weights = (0..self.puzzle.labels.len()).map(|label| usize::from(family.contains(label))).collect_vec();
        for _ in 0..MOST_ROUNDS {
            let weight = |label: usize| weights[label];
            let gains = |exchange: &&Exchange| {
                let made: usize = exchange.made.iter().filter_map(|labels| labels.ones().map(weight).max()).sum();
                made > exchange.used.iter().filter_map(|labels| labels.ones().map(weight).min()).sum()
            };
            let Some(Exchange { used, made, .. }) = self.exchanges.iter().find(gains) else { return Some(weights) };
            let spent = used.iter().find(|old| old.is_subset(family) && made.iter().all(|new| new.is_disjoint(old)))?;
            spent.ones().for_each(|label| weights[label] += 1);
        }
        None
    }
}
