//! What a projection can keep of a state: a variable, or which fact of a group holds, such as the place of a piece.

use std::sync::OnceLock;

use itertools::Itertools;
use smallvec::SmallVec;

use super::bits::{self, Matrix};
use super::{ConditionId, Fact, Mutexes, Operator, Task};

/// A digit is a byte, and a group has one more for when none of its facts holds.
const MOST_DIGITS: usize = 255;

/// A feature's value.
pub type Digit = u8;
pub type FeatureId = u32;
/// The features that a projection keeps.
pub type Pattern = SmallVec<[FeatureId; 8]>;

pub struct Features {
    pub(super) task: Task,
    pub mutexes: Mutexes,
    /// The variables under their own numbers, and then the groups.
    pub(super) all: Vec<Feature>,
    /// By fact.
    pub(super) groups: Vec<Option<(FeatureId, Digit)>>,
    /// Those of a state with no fact at all.
    pub(super) blank: Vec<Digit>,
}

pub(super) struct Feature {
    /// By digit. `None` is the last digit of a group.
    pub facts: Vec<Option<Fact>>,
    /// The operators that set it, and to what.
    pub setters: Vec<(u32, Digit)>,
    /// By condition, the digits that can go with it.
    beside: OnceLock<Matrix>,
}

impl Feature {
    fn new(facts: impl Iterator<Item = Option<Fact>>) -> Feature {
        Feature { facts: facts.collect(), setters: Vec::new(), beside: OnceLock::new() }
    }
}

impl Features {
    pub fn new(task: Task, mutexes: Mutexes) -> Features {
        let mut all = task.variables.iter().map(|facts| Feature::new(facts.clone().map(Some))).collect_vec();
        let mut groups = vec![None; task.facts()];
        for group in task.groups.iter().filter(|group| group.len() <= MOST_DIGITS) {
            group
                .iter()
                .zip(0..)
                .for_each(|(&fact, digit)| groups[fact as usize] = Some((all.len() as FeatureId, digit)));
            all.push(Feature::new(group.iter().copied().map(Some).chain([None])));
        }
        let blank = all.iter().map(|feature| (feature.facts.len() - 1) as Digit).collect();
        let mut features = Features { task, mutexes, all, groups, blank };
        features.find_setters();
        features
    }

    /// A group is given up if an operator may take a fact of it away, or may not.
    fn find_setters(&mut self) {
        let (task, mut is_vague) = (&self.task, vec![false; self.all.len()]);
        for (operator, number) in task.operators.iter().zip(0..) {
            let mut set = SmallVec::<[(FeatureId, Digit); 8]>::new();
            for change in &operator.changes {
                let (variable, fact) = (task.subject(change.after), task.facts_of(change.after)[0]);
                set.push((variable as FeatureId, (fact - task.variables[variable].start) as Digit));
                set.extend(self.groups[fact as usize]);
            }
            for change in &operator.changes {
                let old = task.facts_of(change.before).iter().filter(|&&fact| self.may_precede(operator, fact));
                for (group, _) in old.clone().filter_map(|&fact| self.groups[fact as usize]) {
                    if set.iter().all(|own| own.0 != group) {
                        is_vague[group as usize] |= old.clone().count() > 1;
                        set.push((group, self.blank[group as usize]));
                    }
                }
            }
            set.into_iter().for_each(|(feature, digit)| self.all[feature as usize].setters.push((number, digit)));
        }
        self.groups.iter_mut().for_each(|own| _ = own.take_if(|(group, _)| is_vague[*group as usize]));
    }

    fn may_precede(&self, operator: &Operator, fact: Fact) -> bool {
        operator.preconditions().all(|condition| self.mutexes.beside.has(condition, fact))
    }

    /// Those of every feature in a state.
    pub(super) fn digits(&self, state: &[Fact]) -> Vec<Digit> {
        let mut digits = self.blank.clone();
        for ((&fact, facts), variable) in state.iter().zip(&self.task.variables).zip(0..) {
            digits[variable] = (fact - facts.start) as Digit;
            if let Some((group, digit)) = self.groups[fact as usize] {
                digits[group as usize] = digit;
            }
        }
        digits
    }

    pub(super) fn group_of(&self, fact: Fact) -> Option<FeatureId> {
        self.groups[fact as usize].map(|own| own.0)
    }

    pub(super) fn is_group(&self, feature: FeatureId) -> bool {
        feature as usize >= self.task.variables.len()
    }

    /// By condition, the digits of a feature that can go with it.
    pub(super) fn beside(&self, id: FeatureId) -> &Matrix {
        let feature = &self.all[id as usize];
        feature.beside.get_or_init(|| {
            let mut beside = Matrix::empty(self.task.conditions.len(), feature.facts.len());
            for (facts, condition) in self.task.conditions.iter().zip(0 as ConditionId..) {
                let is_pinned = facts.iter().all(|&fact| self.group_of(fact) == Some(id));
                for (fact, digit) in feature.facts.iter().zip(0..) {
                    if fact.map_or(!is_pinned, |fact| self.mutexes.beside.has(condition, fact)) {
                        bits::insert(beside.row_mut(condition), digit);
                    }
                }
            }
            beside
        })
    }

    /// The digits that a feature can have in a goal state.
    pub(super) fn goal_digits(&self, id: FeatureId) -> Vec<Digit> {
        let facts = &self.all[id as usize].facts;
        let may_hold = |fact: Fact| self.mutexes.in_goal.has(fact, fact);
        let is_pinned = facts.iter().flatten().any(|&fact| {
            self.task.variables[self.task.variable_of(fact)].clone().all(|other| other == fact || !may_hold(other))
        });
        facts.iter().positions(|fact| fact.map_or(!is_pinned, may_hold)).map(|digit| digit as Digit).collect()
    }

    pub(super) fn states(&self, pattern: &[FeatureId]) -> usize {
        pattern.iter().fold(1, |product, &feature| product.saturating_mul(self.all[feature as usize].facts.len()))
    }
}
