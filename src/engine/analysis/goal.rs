//! What every goal state has in common.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Counts;
use crate::engine::core::Mapping;
use crate::engine::model::{Model, Term, Value, Values, Var};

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

/// What a conjunct of the goal says of its own parts: a count that must be none or all decides each of its terms.
fn parts(term: &Term) -> Vec<Term> {
    let Some((terms, fitting)) = counted(term) else { return vec![term.clone()] };
    let open = terms.iter().filter(|term| term.constant().is_none()).cloned();
    match fitting[..] {
        [0] => Term::all(open.map(Term::negated)).conjuncts().to_vec(),
        [all] if all == open.clone().count() => Term::all(open).conjuncts().to_vec(),
        _ => vec![term.clone()],
    }
}

/// For a count that is compared with a number: its terms, and how many of those that are not constant may hold.
fn counted(term: &Term) -> Option<(&[Term], Vec<usize>)> {
    let Term::Compare(comparison, pair) = (if let Term::Matched(inner) = term { &**inner } else { term }) else {
        return None;
    };
    let (terms, number, is_first) = match &**pair {
        [Term::Count(terms), Term::Const(number)] => (terms, *number, true),
        [Term::Const(number), Term::Count(terms)] => (terms, *number, false),
        _ => return None,
    };
    let always = terms.iter().filter(|term| term.constant().is_some_and(|value| value != 0)).count();
    let fits = |count: &usize| {
        let count = (count + always) as i64;
        if is_first { comparison.holds(count, number) } else { comparison.holds(number, count) }
    };
    Some((terms, (0..=terms.iter().filter(|term| term.constant().is_none()).count()).filter(fits).collect()))
}

pub struct Goal {
    /// Conditions that hold in every goal state, beyond those on single variables.
    pub parts: Vec<Term>,
    /// For each variable, at least the values that it has in reachable goal states.
    pub allowed: Vec<Values>,
    /// For each value, the fewest and most of it in a goal state, among the variables that can change.
    bounds: Vec<(usize, usize)>,
}

impl Goal {
    pub fn new(model: &Model, counts: &Counts) -> Goal {
        let bounds = vec![(0, usize::MAX); Values::LIMIT];
        let mut goal = Goal { parts: Vec::new(), allowed: model.domains.clone(), bounds };
        for term in model.goal.conjuncts().iter().flat_map(parts) {
            match if let Term::Matched(inner) = &term { &**inner } else { &term } {
                Term::In(var, values) => {
                    goal.allowed[*var as usize] = goal.allowed[*var as usize] & *values;
                    continue;
                }
                Term::Ascending(vars, ranks) => goal.note_order(model, counts, vars, ranks),
                term => drop(goal.note_count(model, term)),
            }
            goal.parts.push(term);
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
        self.parts.iter().fold(vec![common], |all, term| both(all, cases(term)))
    }

    /// `count(X) == 1` and the like, for one value counted wherever it can be.
    fn note_count(&mut self, model: &Model, term: &Term) -> Option<()> {
        let (terms, fitting) = counted(term)?;
        let tests: Vec<(Var, Value)> = terms
            .iter()
            .filter(|term| term.constant().is_none())
            .map(|term| if let Term::In(var, values) = term { Some((*var, values.only()?)) } else { None })
            .collect::<Option<_>>()?;
        let value = tests.iter().map(|test| test.1).all_equal_value().ok()?;
        let everywhere = model
            .live_vars()
            .filter(|&var| !model.vocabulary.is_counter(var) && model.domains[var as usize].has(value));
        let (&least, &most) = fitting.first().zip(fitting.last())?;
        let bounds = &mut self.bounds[usize::from(value)];
        everywhere.eq(tests.iter().map(|test| test.0)).then(|| *bounds = (bounds.0.max(least), bounds.1.min(most)))
    }

    /// `sorted` has one solution where every piece that moves is ranked, and none is made or lost.
    fn note_order(&mut self, model: &Model, counts: &Counts, vars: &[Var], ranks: &Mapping) {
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

    /// The same for a state that has as many of each conserved value as the start.
    pub(super) fn reachable_bounds(&self, counts: &Counts) -> Vec<(usize, usize)> {
        let narrowed = |(value, &(least, most)): (Value, _)| match counts.conserved.has(value) {
            true => (counts.of(value).max(least), counts.of(value).min(most)),
            false if !counts.may_rise.has(value) => (least, counts.of(value).min(most)),
            false => (least, most),
        };
        (0..=Value::MAX).zip(&self.bounds).map(narrowed).collect()
    }
}
