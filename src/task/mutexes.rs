//! Pairs of facts that hold together on no way from the start to a goal: h², forward and backward in turns (Alcázar
//! and Torralba, 2015).

use foldhash::HashSet;
use itertools::Itertools;
use smallvec::SmallVec;

use super::bits::{self, Matrix};
use super::{Change, ConditionId, Fact, Operator, Task};
use crate::search::Allowance;

/// Later turns seldom find more.
const MOST_TURNS: usize = 2;

pub struct Mutexes {
    /// The pairs that are no mutex.
    #[cfg(test)]
    compatible: Matrix,
    /// Those of them that a goal state can have. A fact is paired with itself if it can hold at all.
    pub(super) in_goal: Matrix,
    /// By condition, the facts that can hold beside it.
    pub(super) beside: Matrix,
    /// By fact, those with which it can be reached, but is a dead end. Empty if there are none.
    fatal: Option<Matrix>,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

impl Mutexes {
    /// About the work of [`Mutexes::of`].
    pub fn work(operators: usize, facts: usize) -> u64 {
        (operators * (4 + facts / 128) + facts * facts / 16) as u64
    }

    /// Also drops the operators that no solution uses. The allowance is only asked whether to stop.
    pub fn of(task: &mut Task, allowance: &Allowance) -> Option<Mutexes> {
        let (start, facts) = (start_pairs(task), task.facts());
        let mut anything = Matrix::empty(facts, facts);
        (0..facts as Fact).for_each(|fact| anything.row_mut(fact).fill(u64::MAX));
        let reachable = explore(task, Direction::Forward, &start, &anything, allowance)?;

        let mut compatible = reachable.clone();
        for _ in 0..MOST_TURNS {
            if are_operators_undone(task) {
                break;
            }
            let alive = explore(task, Direction::Backward, &goal_pairs(task, &compatible), &compatible, allowance)?;
            if alive == compatible {
                break;
            }
            compatible = explore(task, Direction::Forward, &start, &alive, allowance)?;
        }

        let fatal = (compatible.count() < reachable.count()).then(|| {
            let mut fatal = reachable;
            for fact in 0..facts as Fact {
                fatal.row_mut(fact).iter_mut().zip(compatible.row(fact)).for_each(|(word, alive)| *word &= !alive);
            }
            fatal
        });
        Some(Mutexes {
            in_goal: goal_pairs(task, &compatible),
            beside: beside(task, &compatible),
            #[cfg(test)]
            compatible,
            fatal,
        })
    }

    /// Whether some pairs can be reached that lead to no goal.
    pub fn finds_dead_ends(&self) -> bool {
        self.fatal.is_some()
    }

    /// Whether a fact makes such a pair with one of a set.
    #[inline]
    pub(super) fn is_fatal_among(&self, fact: Fact, set: &[u64]) -> bool {
        self.fatal.as_ref().is_some_and(|fatal| !bits::are_disjoint(fatal.row(fact), set))
    }

    /// Whether a state has no mutex.
    #[cfg(test)]
    pub fn admits(&self, state: &[Fact]) -> bool {
        state.iter().all(|&a| state.iter().all(|&b| self.compatible.has(a, b)))
    }
}

/// Those of the start, and of its images.
fn start_pairs(task: &Task) -> Matrix {
    let mut pairs = Matrix::empty(task.facts(), task.facts());
    let mut open = task.start.iter().copied().cartesian_product(task.start.iter().copied()).collect_vec();
    while let Some((a, b)) = open.pop() {
        if pairs.add_pair(a, b) {
            let images = task.symmetries.iter().map(|map| (map[a as usize], map[b as usize]));
            open.extend(images.filter(|&(a, b)| !pairs.has(a, b)));
        }
    }
    pairs
}

/// Of some pairs, those that a goal state can have, by arc consistency.
fn goal_pairs(task: &Task, compatible: &Matrix) -> Matrix {
    let mut pairs = compatible.clone();
    task.unwanted_pairs.iter().for_each(|&(a, b)| pairs.remove_pair(a, b));
    let mut dropped = task.unwanted.clone();
    loop {
        for &fact in &dropped {
            bits::members(pairs.row(fact)).collect_vec().into_iter().for_each(|other| pairs.remove_pair(fact, other));
        }
        let is_unsupported = |&fact: &Fact| {
            pairs.has(fact, fact) && task.variables.iter().any(|own| own.clone().all(|other| !pairs.has(fact, other)))
        };
        dropped = (0..task.facts() as Fact).filter(is_unsupported).collect();
        if dropped.is_empty() {
            return pairs;
        }
    }
}

/// For each condition, the facts that are paired with one of its own.
fn beside(task: &Task, pairs: &Matrix) -> Matrix {
    let mut beside = Matrix::empty(task.conditions.len(), task.facts());
    for (facts, condition) in task.conditions.iter().zip(0..) {
        facts.iter().for_each(|&fact| bits::unite(beside.row_mut(condition), pairs.row(fact)));
    }
    beside
}

/// Whether each operator's changes are taken back by another. Then dead ends are too unlikely to look for.
fn are_operators_undone(task: &Task) -> bool {
    let changes = |operator: &Operator, turn: fn(&Change) -> Change| {
        let mut changes: SmallVec<[Change; 4]> = operator.changes.iter().map(turn).collect();
        changes.sort_unstable();
        changes
    };
    let undone = |change: &Change| Change { before: change.after, after: change.before };
    let all: HashSet<_> = task.operators.iter().map(|operator| changes(operator, |change| *change)).collect();
    task.operators.iter().all(|operator| all.contains(&changes(operator, undone)))
}

impl Direction {
    /// What a change needs, and what it brings about.
    fn ends(self, change: &Change) -> (ConditionId, ConditionId) {
        if self == Direction::Forward { (change.before, change.after) } else { (change.after, change.before) }
    }
}

/// The pairs that can be reached from some, through states that have only `possible` ones. Drops the operators that
/// never apply.
fn explore(
    task: &mut Task,
    direction: Direction,
    seeds: &Matrix,
    possible: &Matrix,
    allowance: &Allowance,
) -> Option<Matrix> {
    /// The pairs that are gained are entered after so many operators, so that later ones build on them.
    const BATCH: usize = 1 << 14;
    let mut exploration = Exploration::new(task, direction, seeds, possible);
    let mut is_used = vec![false; task.operators.len()];
    // For each batch, the time at which it was last tried.
    let mut tried = vec![0; task.operators.len().div_ceil(BATCH)];
    while tried.iter().any(|&time| time < exploration.time) {
        for ((operators, is_used), tried) in task.operators.chunks(BATCH).zip(is_used.chunks_mut(BATCH)).zip(&mut tried)
        {
            allowance.check()?;
            for (operator, is_used) in operators.iter().zip(is_used) {
                *is_used |= exploration.try_operator(operator, *tried);
            }
            *tried = exploration.time;
            exploration.enter_gains();
        }
    }
    let (reached, mut is_used) = (exploration.reached, is_used.into_iter());
    task.operators.retain(|_| is_used.next() == Some(true));
    Some(reached)
}

struct Exploration<'a> {
    task: &'a Task,
    direction: Direction,
    possible: &'a Matrix,
    reached: Matrix,
    /// By condition: the facts beside it that are possible, that are reached, and that operators have brought about.
    possible_beside: Matrix,
    reached_beside: Matrix,
    gained: Matrix,
    has_gained: Vec<bool>,
    /// By condition, the time at which more was last reached beside it.
    grown: Vec<u32>,
    time: u32,
    common: Vec<u64>,
}

impl<'a> Exploration<'a> {
    fn new(task: &'a Task, direction: Direction, seeds: &Matrix, possible: &'a Matrix) -> Exploration<'a> {
        let mut reached = seeds.clone();
        (0..task.facts() as Fact).for_each(|fact| bits::intersect(reached.row_mut(fact), possible.row(fact)));
        Exploration {
            task,
            direction,
            possible,
            possible_beside: beside(task, possible),
            reached_beside: beside(task, &reached),
            gained: Matrix::empty(task.conditions.len(), task.facts()),
            has_gained: vec![false; task.conditions.len()],
            grown: vec![1; task.conditions.len()],
            time: 1,
            common: vec![0; reached.words],
            reached,
        }
    }

    /// Notes the pairs that an operator brings about, unless nothing that it needs has grown since a time. True if it
    /// was found to apply.
    fn try_operator(&mut self, operator: &Operator, since: u32) -> bool {
        let Exploration { task, direction, ref mut common, .. } = *self;
        let needs = operator.prevails.iter().copied().chain(operator.changes.iter().map(|own| direction.ends(own).0));
        if needs.clone().all(|need| self.grown[need as usize] <= since) {
            return false;
        }
        common.fill(u64::MAX);
        needs.clone().for_each(|need| bits::intersect(common, self.reached_beside.row(need)));
        let can_hold = |condition, set: &[u64]| task.facts_of(condition).iter().any(|&fact| bits::has(set, fact));
        if !needs.clone().all(|need| can_hold(need, common)) {
            return false;
        }

        let results = operator.changes.iter().map(|own| direction.ends(own).1);
        for result in results.clone() {
            bits::remove(common, task.variables[task.subject(result)].clone());
            task.facts_of(result).iter().for_each(|&fact| bits::insert(common, fact));
        }
        results.clone().for_each(|result| bits::intersect(common, self.possible_beside.row(result)));
        if !results.clone().chain(operator.prevails.iter().copied()).all(|condition| can_hold(condition, common)) {
            return false;
        }
        for result in results {
            bits::unite(self.gained.row_mut(result), common);
            self.has_gained[result as usize] = true;
        }
        true
    }

    fn enter_gains(&mut self) {
        let Exploration { task, possible, ref mut reached, ref mut common, .. } = *self;
        let mut has_grown = vec![false; task.facts()];
        for (condition, facts) in task.conditions.iter().enumerate() {
            if !std::mem::take(&mut self.has_gained[condition]) {
                continue;
            }
            let gained = self.gained.row(condition as u32);
            for &fact in facts.iter().filter(|&&fact| bits::has(gained, fact)) {
                common.copy_from_slice(gained);
                bits::remove(common, task.variables[task.variable_of(fact)].clone());
                bits::insert(common, fact);
                bits::intersect(common, possible.row(fact));
                common.iter_mut().zip(reached.row(fact)).for_each(|(word, known)| *word &= !known);
                for other in bits::members(common) {
                    reached.add_pair(fact, other);
                    (has_grown[fact as usize], has_grown[other as usize]) = (true, true);
                }
            }
        }
        if !has_grown.contains(&true) {
            return;
        }

        self.time += 1;
        for (facts, condition) in task.conditions.iter().zip(0..) {
            for &fact in facts.iter().filter(|&&fact| has_grown[fact as usize]) {
                bits::unite(self.reached_beside.row_mut(condition), reached.row(fact));
                self.grown[condition as usize] = self.time;
            }
        }
    }
}
