//! A planning task on finite-domain variables, and what is derived from it alone: mutexes, landmarks, projections and
//! their cost partitioning. It never knows boards or pieces.

mod arrivals;
mod bits;
mod evaluator;
mod landmarks;
mod mutexes;
mod partitioning;
mod patterns;
mod projection;

use std::ops::Range;

use foldhash::HashMap;
use smallvec::SmallVec;

pub use evaluator::{Evaluator, Partitions};
pub use landmarks::landmarks;
pub use mutexes::Mutexes;
pub use partitioning::Refiner;
pub use patterns::Features;

/// A variable with one of its values. Those of one variable are consecutive.
pub type Fact = u32;
/// An index into [`Task::conditions`].
pub type ConditionId = u32;

/// A state is a fact for each variable.
#[derive(Default)]
pub struct Task {
    variables: Vec<Range<Fact>>,
    /// By fact.
    owners: Vec<u32>,
    conditions: Vec<Condition>,
    known_conditions: HashMap<Condition, ConditionId>,
    pub operators: Vec<Operator>,
    pub start: Vec<Fact>,
    /// No goal state has one of these facts, or both facts of one of these pairs.
    pub unwanted: Vec<Fact>,
    pub unwanted_pairs: Vec<(Fact, Fact)>,
    /// Sets of facts of which no state has two, such as the places of one piece.
    pub groups: Vec<Vec<Fact>>,
    /// Maps of the facts that keep the operators and the goal. What is derived also holds from the start's images.
    pub symmetries: Vec<Vec<Fact>>,
}

/// Some facts of one variable, ascending. It holds where one of them does.
type Condition = SmallVec<[Fact; 4]>;

#[derive(Clone, Debug)]
pub struct Operator {
    /// On the variables that it leaves alone.
    pub prevails: SmallVec<[ConditionId; 4]>,
    pub changes: SmallVec<[Change; 2]>,
    pub cost: u32,
}

/// What an operator does to one variable. There is one fact afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Change {
    pub before: ConditionId,
    pub after: ConditionId,
}

impl Operator {
    fn preconditions(&self) -> impl Iterator<Item = ConditionId> + Clone {
        self.prevails.iter().copied().chain(self.changes.iter().map(|change| change.before))
    }
}

impl Task {
    /// Gives the first of its facts.
    pub fn add_variable(&mut self, values: usize) -> Fact {
        let first = self.facts() as Fact;
        self.owners.resize(self.facts() + values, self.variables.len() as u32);
        self.variables.push(first..self.facts() as Fact);
        first
    }

    /// The facts ascend, and there is at least one.
    pub fn condition(&mut self, facts: impl Iterator<Item = Fact>) -> ConditionId {
        *self.known_conditions.entry(facts.collect()).or_insert_with_key(|condition| {
            self.conditions.push(condition.clone());
            self.conditions.len() as ConditionId - 1
        })
    }

    pub fn facts(&self) -> usize {
        self.owners.len()
    }

    fn variable_of(&self, fact: Fact) -> usize {
        self.owners[fact as usize] as usize
    }

    fn facts_of(&self, condition: ConditionId) -> &[Fact] {
        &self.conditions[condition as usize]
    }

    /// The variable that a condition is on.
    fn subject(&self, condition: ConditionId) -> usize {
        self.variable_of(self.facts_of(condition)[0])
    }

    fn holds(&self, condition: ConditionId, state: &[Fact]) -> bool {
        self.facts_of(condition).contains(&state[self.subject(condition)])
    }

    fn apply(&self, operator: &Operator, state: &mut [Fact]) {
        for change in &operator.changes {
            state[self.subject(change.after)] = self.facts_of(change.after)[0];
        }
    }
}
