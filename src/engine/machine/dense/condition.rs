//! Conditions on states. One that looks for something all over the board is matched as moves are.

use super::matcher::Matcher;
use crate::engine::model::{Halt, Model, Op, Term, Var};
use crate::puzzle::Comparison;

/// Fewer cases than this are quicker to evaluate one by one.
const LEAST_CASES: usize = 6;

/// Gives `None` if the matcher would be too large.
type MakeMatcher<'m> = dyn FnMut(&[Op]) -> Option<Matcher> + 'm;

pub enum Condition {
    Term(Term),
    /// True if any has the decisive value and that is true, or none has and it is false.
    Joined {
        parts: Vec<Condition>,
        decisive: bool,
    },
    /// Whether some case holds is as wanted.
    Exists {
        cases: Cases,
        wanted: bool,
    },
    Count(Cases, Comparison, i64),
}

pub struct Cases {
    matcher: Matcher,
    /// What each case needs beyond its tests.
    rests: Vec<Option<Condition>>,
}

impl Condition {
    pub fn new(term: &Term, model: &Model, make: &mut MakeMatcher) -> Self {
        let plain = || Condition::Term(term.clone());
        // Where an error or a missing number can end the evaluation, its order matters.
        if term.may_fault() || term.may_miss() {
            return plain();
        }
        let mut cases = |terms: Vec<Term>| Cases::new(terms, model, make);
        let found = match term {
            Term::Matched(inner) if !inner.may_miss() => return Condition::new(inner, model, make),
            Term::Not(inner)
                if let Term::Matched(inner) = &**inner
                    && !inner.may_miss() =>
            {
                return Condition::new(&inner.clone().negated(), model, make);
            }
            Term::Any(terms) | Term::All(terms) if terms.len() < LEAST_CASES => Some(Condition::Joined {
                parts: terms.iter().map(|part| Condition::new(part, model, make)).collect(),
                decisive: matches!(term, Term::Any(_)),
            }),
            Term::Any(terms) => cases(terms.clone()).map(|cases| Condition::Exists { cases, wanted: true }),
            Term::All(terms) => cases(terms.iter().cloned().map(Term::negated).collect())
                .map(|cases| Condition::Exists { cases, wanted: false }),
            Term::Compare(comparison, pair) => match &**pair {
                [Term::Count(terms), Term::Const(number)] if terms.len() >= LEAST_CASES => {
                    cases(terms.clone()).map(|cases| Condition::Count(cases, *comparison, *number))
                }
                _ => None,
            },
            _ => None,
        };
        found.unwrap_or_else(plain)
    }

    #[inline]
    pub fn holds(&self, state: &[u64], read: &impl Fn(Var) -> u64) -> Result<bool, Halt> {
        match self {
            Condition::Term(term) => term.holds(read),
            _ => Ok(self.is_true(state, read)),
        }
    }

    fn is_true(&self, state: &[u64], read: &impl Fn(Var) -> u64) -> bool {
        match self {
            Condition::Term(_) => self.holds(state, read) == Ok(true),
            Condition::Joined { parts, decisive } => {
                parts.iter().any(|part| part.is_true(state, read) == *decisive) == *decisive
            }
            Condition::Exists { cases, wanted } => cases.each(state, read, || Err(())).is_err() == *wanted,
            Condition::Count(cases, comparison, number) => {
                let mut count = 0;
                let _ = cases.each(state, read, || {
                    count += 1;
                    if count > *number { Err(()) } else { Ok(()) }
                });
                comparison.holds(count, *number)
            }
        }
    }
}

impl Cases {
    fn new(terms: Vec<Term>, model: &Model, make: &mut MakeMatcher) -> Option<Self> {
        let mut ops = Vec::new();
        for term in terms {
            let mut op = Op::default();
            for part in term.conjuncts() {
                match *part {
                    Term::In(var, values) if op.require(var, values, &model.domains).is_some() => {}
                    _ => {
                        op.guard =
                            Some(Box::new(Term::all(op.guard.map(|guard| *guard).into_iter().chain([part.clone()]))))
                    }
                }
            }
            ops.push(op);
        }
        let matcher = make(&ops)?;
        let rest = |op: &Op| op.guard.as_ref().map(|guard| Condition::new(guard, model, make));
        Some(Cases { matcher, rests: ops.iter().map(rest).collect() })
    }

    /// Calls back for each case that holds, until that fails.
    #[inline]
    fn each(
        &self,
        state: &[u64],
        read: &impl Fn(Var) -> u64,
        mut found: impl FnMut() -> Result<(), ()>,
    ) -> Result<(), ()> {
        self.matcher.each(state, |case| {
            if self.rests[case].as_ref().is_none_or(|rest| rest.is_true(state, read)) { found() } else { Ok(()) }
        })
    }
}
