//! Lists the goal states of a goal that speaks of pairs of cells, such as "none is above a smaller one", by
//! backtracking with arc consistency.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::listing::MOST_STATES;
use super::{Counts, Goal, Neighbours};
use crate::engine::model::{Lists, Model, Value, Values, Var};

const MOST_VARS: usize = 1024;
/// Of each: conditions evaluated, and values looked at.
const MOST_EVALUATIONS: usize = 1 << 19;
const MOST_STEPS: usize = 1 << 24;

/// For each value of one variable, the values that another can have with it.
type Supports = Vec<Values>;

struct Search<'a> {
    model: &'a Model,
    vars: Vec<Var>,
    /// For each variable's place in `vars`: the place of another, and an index into `supports`.
    arcs: Lists<(usize, usize)>,
    supports: Vec<Supports>,
    /// The fewest and most of each value, among the first so many variables; the others are counters.
    bounds: Vec<(usize, usize)>,
    on_board: usize,
    found: Vec<Vec<u64>>,
    steps_left: usize,
}

impl Goal {
    /// At least every reachable goal state, if they are few, and the goal or the neighbours tie pairs of cells.
    pub fn constrained_states(
        &self,
        model: &Model,
        counts: &Counts,
        neighbours: Option<&Neighbours>,
    ) -> Option<Vec<Vec<u64>>> {
        let (vars, vocabulary) = (model.live_vars().take(MOST_VARS + 1).collect::<Vec<_>>(), &model.vocabulary);
        let is_plain = |&var: &Var| {
            let is_single = |value| vocabulary.shape(value).is_none();
            vocabulary.wide(var).is_none()
                && (var >= vocabulary.floor_var(0) || model.domains[var as usize].iter().all(is_single))
        };
        if vars.len() > MOST_VARS || !vars.iter().all(is_plain) {
            return None;
        }
        let mut ties = self.ties(model);
        for (pair, supports) in neighbours.into_iter().flat_map(Neighbours::ties) {
            let own = ties.entry(pair).or_insert_with(|| supports.to_vec());
            own.iter_mut().zip(supports).for_each(|(own, &other)| *own = *own & other);
        }
        let place = |var: Var| vars.binary_search(&var).ok();
        let arcs = ties.keys().enumerate().filter_map(|(nth, &(from, to))| Some((place(from)?, (place(to)?, nth))));
        let arcs = Some(Lists::new(vars.len(), arcs)).filter(|_| !ties.is_empty())?;
        let domains = vars.iter().map(|&var| self.allowed[var as usize]).collect();
        let on_board = vars.partition_point(|&var| !vocabulary.is_counter(var));
        let (all, mut bounds, supports) =
            ((0..vars.len()).collect(), self.reachable_bounds(counts), ties.into_values());
        bounds.truncate(vocabulary.contents.len() + vocabulary.floors.len());
        let (supports, found) = (supports.collect(), Vec::new());
        let mut search = Search { model, vars, arcs, supports, bounds, on_board, found, steps_left: MOST_STEPS };
        search.branch(domains, all).map(|()| search.found)
    }

    /// What the parts that read two variables allow, each way round.
    pub(super) fn ties(&self, model: &Model) -> BTreeMap<(Var, Var), Supports> {
        let (mut ties, mut evaluations) = (BTreeMap::new(), 0);
        for part in &self.parts {
            let mut vars = SmallVec::new();
            let (true, &[a, b]) = (part.reads(&mut vars, 2), &vars[..]) else { continue };
            let [these, those] = [a, b].map(|var| model.domains[var as usize]);
            evaluations += these.len() * those.len();
            if evaluations > MOST_EVALUATIONS {
                break;
            }
            let mut forbid = |pair, one: Value, other: Value| {
                let supports: &mut Supports = ties.entry(pair).or_insert_with(|| vec![Values::ALL; Values::LIMIT]);
                supports[usize::from(one)] = supports[usize::from(one)] & !Values::of(other);
            };
            for (this, that) in itertools::iproduct!(these.iter(), those.iter()) {
                if part.holds(&|var| if var == a { this } else { that }.into()) == Ok(false) {
                    forbid((a, b), this, that);
                    forbid((b, a), that, this);
                }
            }
        }
        ties
    }
}

impl Search<'_> {
    /// `None` if there are too many states, or it takes too long.
    fn branch(&mut self, mut domains: Vec<Values>, narrowed: Vec<usize>) -> Option<()> {
        if !self.propagate(&mut domains, narrowed)? {
            return Some(());
        }
        let Some(open) = domains.iter().position(|values| values.only().is_none()) else {
            let mut state = self.model.start.clone();
            for (&var, values) in self.vars.iter().zip(&domains) {
                state[var as usize] = values.only()?.into();
            }
            let read = |var: Var| state[var as usize];
            if self.model.goal.holds(&read) == Ok(true) && self.model.never.holds(&read) == Ok(false) {
                self.found.push(state);
            }
            self.steps_left = self.steps_left.checked_sub(16 * self.vars.len())?;
            return (self.found.len() <= MOST_STATES).then_some(());
        };
        domains[open].iter().try_for_each(|value| {
            domains[open] = Values::of(value);
            self.branch(domains.clone(), vec![open])
        })
    }

    /// Drops the values that no state can have. False if a variable has none left.
    fn propagate(&mut self, domains: &mut [Values], mut narrowed: Vec<usize>) -> Option<bool> {
        while !narrowed.is_empty() {
            while let Some(from) = narrowed.pop() {
                for &(to, nth) in self.arcs.of(from) {
                    self.steps_left = self.steps_left.checked_sub(domains[from].len() + 1)?;
                    let supports = domains[from].iter().map(|value| self.supports[nth][usize::from(value)]);
                    let left = domains[to] & supports.fold(Values::NONE, |all, own| all | own);
                    if left.is_empty() {
                        return Some(false);
                    }
                    narrowed.extend((std::mem::replace(&mut domains[to], left) != left).then_some(to));
                }
            }
            let (mut pinned, mut possible) = ([0; Values::LIMIT], [0; Values::LIMIT]);
            for values in &domains[..self.on_board] {
                self.steps_left = self.steps_left.checked_sub(values.len() + 1)?;
                values.only().into_iter().for_each(|value| pinned[usize::from(value)] += 1);
                values.iter().for_each(|value| possible[usize::from(value)] += 1);
            }
            let those = |test: &dyn Fn(usize) -> bool| -> Values {
                (0..self.bounds.len()).filter(|&value| test(value)).map(|value| value as Value).collect()
            };
            let is_off = |value: usize| pinned[value] > self.bounds[value].1 || possible[value] < self.bounds[value].0;
            if !those(&is_off).is_empty() || domains.iter().any(|values| values.is_empty()) {
                return Some(false);
            }
            let used_up = those(&|value| pinned[value] == self.bounds[value].1);
            let due = those(&|value| possible[value] == self.bounds[value].0);
            for (place, values) in domains[..self.on_board].iter_mut().enumerate().filter(|own| own.1.len() > 1) {
                let left = if (*values & due).is_empty() { *values & !used_up } else { *values & due };
                narrowed.extend((std::mem::replace(values, left) != left).then_some(place));
            }
        }
        Some(true)
    }
}
