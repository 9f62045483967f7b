//! What every goal state has in common, and all of them where they are few.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Counts, Neighbours};
use crate::engine::model::{Meaning, Model, Table, Term, Value, Values, Var};
use crate::puzzle::Comparison;

const MOST_CASES: usize = 1024;

/// The values that some variables must have.
pub type Case = BTreeMap<Var, Values>;

/// Where a term holds, so does one of its cases.
fn cases(term: &Term) -> Vec<Case> {
    let either = |terms: &[Term]| Some(terms.iter().flat_map(cases).take(MOST_CASES + 1).collect_vec());
    let found = match term {
        Term::Const(0) => Some(Vec::new()),
        &Term::In(var, values) => Some(vec![Case::from([(var, values)])]),
        Term::Matched(inner) => Some(cases(inner)),
        Term::All(terms) => Some(terms.iter().fold(vec![Case::new()], |all, term| both(all, cases(term)))),
        Term::Any(terms) => either(terms),
        Term::Compare(comparison, pair) => match &**pair {
            [Term::Count(terms), Term::Const(number)] if !comparison.holds(0, *number) => either(terms),
            _ => None,
        },
        _ => None,
    };
    let is_telling = |found: &Vec<Case>| found.len() <= MOST_CASES && !found.iter().any(Case::is_empty);
    found.filter(is_telling).unwrap_or_else(|| vec![Case::new()])
}

/// Each case of one with each of the other; or just the first, if that makes too many.
fn both(first: Vec<Case>, second: Vec<Case>) -> Vec<Case> {
    let size = first.first().map_or(0, Case::len).max(64);
    if second.len() > 1 && first.len() * second.len() * size > MOST_CASES * 64 {
        return first;
    }
    let joined = |mut case: Case, other: &Case| {
        let narrow = |(&var, &values): (&Var, &Values)| {
            let own = case.entry(var).or_insert(values);
            *own = *own & values;
            !own.is_empty()
        };
        other.iter().all(narrow).then_some(case)
    };
    match &second[..] {
        [only] => first.into_iter().filter_map(|case| joined(case, only)).collect(),
        _ => first.iter().cartesian_product(&second).filter_map(|(case, other)| joined(case.clone(), other)).collect(),
    }
}

pub struct Goal {
    /// For each variable, at least the values that it has in reachable goal states.
    pub allowed: Vec<Values>,
    /// For each value, the fewest and most of it in a goal state, among the variables that can change.
    bounds: Vec<(usize, usize)>,
}

impl Goal {
    pub fn new(model: &Model, counts: &Counts) -> Goal {
        let mut goal = Goal { allowed: model.domains.clone(), bounds: vec![(0, usize::MAX); Values::LIMIT] };
        for term in model.goal.conjuncts() {
            match if let Term::Matched(inner) = term { &**inner } else { term } {
                Term::In(var, values) => goal.allowed[*var as usize] = goal.allowed[*var as usize] & *values,
                Term::Compare(comparison, pair) => drop(goal.note_count(model, *comparison, pair)),
                Term::Ascending(vars, ranks) => goal.note_order(model, counts, vars, ranks),
                _ => {}
            }
        }
        let vars: Vec<usize> =
            model.live_vars().filter(|&var| !model.vocabulary.is_counter(var)).map(|var| var as usize).collect();
        let (mut pinned, mut possible) = ([0; Values::LIMIT], [0; Values::LIMIT]);
        for allowed in vars.iter().map(|&var| goal.allowed[var]) {
            allowed.only().into_iter().for_each(|value| pinned[usize::from(value)] += 1);
            allowed.iter().for_each(|value| possible[usize::from(value)] += 1);
        }
        for (value, bounds) in goal.bounds.iter_mut().enumerate() {
            *bounds = (bounds.0.max(pinned[value]), bounds.1.min(possible[value]));
        }
        let all_placed: Values =
            counts.conserved.iter().filter(|&value| pinned[usize::from(value)] == counts.of(value)).collect();
        for &var in &vars {
            if goal.allowed[var].only().is_none() {
                goal.allowed[var] = goal.allowed[var] & !all_placed;
            }
        }
        goal
    }

    pub fn bounds(&self, value: Value) -> (usize, usize) {
        self.bounds[usize::from(value)]
    }

    /// Ways to meet the goal: every reachable goal state passes all the tests of one of them.
    pub fn cases(&self, model: &Model) -> Vec<Case> {
        let narrowed = model.live_vars().filter(|&var| self.allowed[var as usize] != model.domains[var as usize]);
        let common: Case = narrowed.map(|var| (var, self.allowed[var as usize])).collect();
        let choices = model.goal.conjuncts().iter().filter(|term| !matches!(term, Term::In(..)));
        choices.fold(vec![common], |all, term| both(all, cases(term)))
    }

    /// `count(X) == 1` and the like, for one value counted wherever it can be.
    fn note_count(&mut self, model: &Model, comparison: Comparison, pair: &[Term; 2]) -> Option<()> {
        let [Term::Count(terms), Term::Const(number)] = pair else { return None };
        let (always, tests): (Vec<&Term>, Vec<&Term>) = terms.iter().partition(|term| **term == Term::TRUE);
        let tests: Vec<(Var, Value)> = tests
            .iter()
            .map(|term| if let Term::In(var, values) = term { Some((*var, values.only()?)) } else { None })
            .collect::<Option<_>>()?;
        let value = tests.iter().map(|test| test.1).all_equal_value().ok()?;
        let everywhere = model
            .live_vars()
            .filter(|&var| !model.vocabulary.is_counter(var) && model.domains[var as usize].has(value));
        let fitting = (0..=tests.len()).filter(|count| comparison.holds((count + always.len()) as i64, *number));
        let (least, most) = fitting.minmax().into_option()?;
        let bounds = &mut self.bounds[usize::from(value)];
        everywhere.eq(tests.iter().map(|test| test.0)).then(|| *bounds = (bounds.0.max(least), bounds.1.min(most)))
    }

    /// `sorted` has one solution where every piece that moves is ranked, and none is made or lost.
    fn note_order(&mut self, model: &Model, counts: &Counts, vars: &[Var], ranks: &Table) {
        let vars: Vec<usize> =
            vars.iter().map(|&var| var as usize).filter(|&var| model.domains[var].only().is_none()).collect();
        let values = vars.iter().fold(Values::NONE, |all, &var| all | model.domains[var]);
        let order: Vec<Value> = values.iter().sorted_by_key(|&value| ranks[usize::from(value)]).collect();
        let are_distinct =
            order.iter().map(|&value| ranks[usize::from(value)]).tuple_windows().all(|(a, b)| a.is_some() && a < b);
        if are_distinct
            && values.is_within(counts.conserved)
            && order.iter().map(|&value| counts.of(value)).sum::<usize>() == vars.len()
        {
            let sorted = order.iter().flat_map(|&value| std::iter::repeat_n(value, counts.of(value)));
            vars.iter().zip(sorted).for_each(|(&var, value)| self.allowed[var] = self.allowed[var] & Values::of(value));
        }
    }

    /// Every goal state with the start's pieces that `never` allows, as a value for each variable; if they are few.
    /// Given which pieces can be neighbours, it leaves out the rest, and looks for much longer.
    pub fn states(&self, model: &Model, counts: &Counts, neighbours: Option<&Neighbours>) -> Option<Vec<Vec<u64>>> {
        let vars: Vec<Var> = model.live_vars().collect();
        let mut room = [0_usize; Values::LIMIT];
        for &var in vars.iter().filter(|&&var| !model.vocabulary.is_counter(var)) {
            self.allowed[var as usize].iter().for_each(|value| room[usize::from(value)] += 1);
        }
        let commonest = counts.conserved.iter().max_by_key(|&value| counts.of(value));
        let placed =
            counts.conserved.iter().filter(|&value| Some(value) != commonest && !model.vocabulary.is_later_part(value));
        let choices = |value: Value| {
            (0..counts.of(value)).map(move |nth| room[usize::from(value)].saturating_sub(nth) as f64 / (nth + 1) as f64)
        };
        if neighbours.is_none() && placed.flat_map(choices).product::<f64>() > 1e5
            || vars.len() > 4096
            || vars.iter().any(|&var| model.vocabulary.wide(var).is_some())
        {
            return None;
        }
        let bounds = (0..Values::LIMIT).map(|value| match self.bounds[value] {
            (least, most) if counts.conserved.has(value as Value) => {
                (least.max(counts.of(value as Value)), most.min(counts.of(value as Value)))
            }
            bounds => bounds,
        });
        let mut listing = Listing {
            model,
            allowed: &self.allowed,
            bounds: bounds.collect(),
            room,
            used: [0; Values::LIMIT],
            state: model.start.clone(),
            found: Vec::new(),
            neighbours,
            steps_left: if neighbours.is_some() { 1 << 18 } else { 4096 } + 4 * vars.len(),
        };
        listing.assign(&vars).map(|()| listing.found)
    }
}

struct Listing<'a> {
    model: &'a Model,
    allowed: &'a [Values],
    bounds: Vec<(usize, usize)>,
    /// For each value, how many of the variables still to be assigned allow it.
    room: [usize; Values::LIMIT],
    used: [usize; Values::LIMIT],
    state: Vec<u64>,
    found: Vec<Vec<u64>>,
    neighbours: Option<&'a Neighbours>,
    steps_left: usize,
}

impl Listing<'_> {
    fn assign(&mut self, vars: &[Var]) -> Option<()> {
        const MOST_STATES: usize = 256;
        self.steps_left = self.steps_left.checked_sub(1)?;
        let Some((&var, later)) = vars.split_first() else {
            let read = |var: Var| self.state[var as usize];
            let has_all = (0..Values::LIMIT).all(|value| self.used[value] >= self.bounds[value].0);
            if has_all && self.model.goal.holds(&read) == Ok(true) && self.model.never.holds(&read) == Ok(false) {
                self.found.push(self.state.clone());
            }
            return (self.found.len() <= MOST_STATES).then_some(());
        };
        let allowed = self.allowed[var as usize];
        let counted = if self.model.vocabulary.is_counter(var) { Values::NONE } else { allowed };
        counted.iter().for_each(|value| self.room[usize::from(value)] -= 1);
        let is_due = |value: &Value| {
            self.used[usize::from(*value)] + self.room[usize::from(*value)] < self.bounds[usize::from(*value)].0
        };
        let due: Values = counted.iter().filter(is_due).collect();
        for value in allowed.iter().filter(|&value| due.is_within(Values::of(value))) {
            let (index, weight) = (usize::from(value), usize::from(counted.has(value)));
            if self.neighbours.is_some_and(|known| !known.may_follow(var, value, &self.state)) {
                continue;
            }
            if weight == 0 || self.used[index] < self.bounds[index].1 && self.continues_piece(var, value) {
                self.state[var as usize] = value.into();
                self.used[index] += weight;
                self.assign(later)?;
                self.used[index] -= weight;
            }
        }
        counted.iter().for_each(|value| self.room[usize::from(value)] += 1);
        Some(())
    }

    /// A later cell of a rigid piece needs the cell before it in its place.
    fn continues_piece(&self, var: Var, value: Value) -> bool {
        let vocabulary = &self.model.vocabulary;
        let (Meaning::Content(cell), Some(shape)) = (vocabulary.meaning(var), vocabulary.shape(value)) else {
            return true;
        };
        let [.., before, own] = shape.offsets[..=usize::from(value - shape.first)] else { return true };
        vocabulary
            .layout
            .offset(cell, (before.0 - own.0, before.1 - own.1))
            .is_some_and(|cell| self.state[cell] == u64::from(value - 1))
    }
}
