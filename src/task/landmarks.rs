//! Facts that hold at some time on every way from the start to a goal, found by passing sets of them along the operators
//! of the delete relaxation (Zhu and Givan, 2003).

use itertools::Itertools;

use super::bits::{self, Matrix};
use super::{Fact, Features, Task};
use crate::search::Allowance;

/// Words of facts that are joined for one unit of work.
const WORDS_PER_WORK: usize = 128;

/// For each fact or condition, the facts that hold on every way to it; all, while none is known.
struct Labels {
    sets: Matrix,
    is_reached: Vec<bool>,
}

impl Labels {
    fn new(rows: usize, task: &Task) -> Labels {
        let mut sets = Matrix::empty(rows, task.facts());
        (0..rows as u32).for_each(|row| sets.row_mut(row).fill(u64::MAX));
        Labels { sets, is_reached: vec![false; rows] }
    }

    /// Takes in one more way. False if that tells nothing new.
    fn meet(&mut self, row: u32, way: &[u64]) -> bool {
        let is_new = self.sets.row(row).iter().zip(way).any(|(known, own)| known & !own != 0);
        bits::intersect(self.sets.row_mut(row), way);
        !std::mem::replace(&mut self.is_reached[row as usize], true) || is_new
    }
}

/// Those that do not hold at the start, ascending.
pub fn landmarks(Features { task, .. }: &Features, allowance: &Allowance) -> Option<Vec<Fact>> {
    let (mut facts, mut conditions) = (Labels::new(task.facts(), task), Labels::new(task.conditions.len(), task));
    let mut way = vec![0; facts.sets.words];
    task.start.iter().for_each(|&fact| _ = facts.meet(fact, &way));

    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        let mut has_narrowed = vec![false; task.conditions.len()];
        for (own, condition) in task.conditions.iter().zip(0..) {
            for &fact in own.iter().filter(|&&fact| facts.is_reached[fact as usize]) {
                has_narrowed[condition as usize] |= conditions.meet(condition, facts.sets.row(fact));
            }
        }
        let mut rows = task.conditions.len() * 2 + task.operators.len() / 4;
        for operator in &task.operators {
            let needs = operator.preconditions();
            let is_due = needs.clone().any(|need| has_narrowed[need as usize]);
            if !is_due || !needs.clone().all(|need| conditions.is_reached[need as usize]) {
                continue;
            }
            way.fill(0);
            needs.for_each(|need| (bits::unite(&mut way, conditions.sets.row(need)), rows += 2).0);
            let results = operator.changes.iter().map(|change| task.facts_of(change.after)[0]);
            results.clone().for_each(|fact| bits::insert(&mut way, fact));
            results.for_each(|fact| has_changed |= facts.meet(fact, &way));
        }
        allowance.spend((rows * way.len() / WORDS_PER_WORK) as u64)?;
    }

    let mut ends = Labels::new(task.variables.len(), task);
    let mut is_wanted = facts.is_reached;
    task.unwanted.iter().for_each(|&fact| is_wanted[fact as usize] = false);
    for fact in is_wanted.into_iter().positions(|is_wanted| is_wanted) {
        ends.meet(task.owners[fact], facts.sets.row(fact as Fact));
    }
    way.fill(0);
    ends.is_reached
        .iter()
        .positions(|own| *own)
        .for_each(|variable| bits::unite(&mut way, ends.sets.row(variable as u32)));
    Some(bits::members(&way).filter(|fact| !task.start.contains(fact)).collect())
}
