//! The guard of an op. One that only asks what cells hold becomes a row of tests that jump to each other.

use crate::engine::model::{Halt, Term, Value, Values, Var};

/// Where the tests end.
const HOLDS: u32 = u32::MAX;
const FAILS: u32 = u32::MAX - 1;

pub enum Guard {
    Branches { tests: Box<[Test]>, first: u32 },
    Term(Term),
}

pub struct Test {
    var: Var,
    values: Values,
    yes: u32,
    no: u32,
}

impl Guard {
    pub fn new(term: &Term) -> Guard {
        let mut tests = Vec::new();
        match lay_out(term, HOLDS, FAILS, &mut tests) {
            Some(first) => Guard::Branches { tests: tests.into(), first },
            None => Guard::Term(term.clone()),
        }
    }

    #[inline]
    pub fn holds(&self, read: &impl Fn(Var) -> u64) -> Result<bool, Halt> {
        let (tests, mut next) = match self {
            Guard::Term(term) => return term.holds(read),
            Guard::Branches { tests, first } => (tests, *first),
        };
        while let Some(test) = tests.get(next as usize) {
            next = if test.values.has(read(test.var) as Value) { test.yes } else { test.no };
        }
        Ok(next == HOLDS)
    }
}

/// Adds tests that lead on to `yes` or `no`, and gives the first. `None` if the term is more than such tests.
fn lay_out(term: &Term, yes: u32, no: u32, tests: &mut Vec<Test>) -> Option<u32> {
    match term {
        Term::Const(value) => Some(if *value != 0 { yes } else { no }),
        &Term::In(var, values) => {
            let (yes, no) = (past_known(yes, var, values, tests), past_known(no, var, !values, tests));
            tests.push(Test { var, values, yes, no });
            Some(tests.len() as u32 - 1)
        }
        Term::Not(inner) => lay_out(inner, no, yes, tests),
        Term::Matched(inner) => lay_out(inner, yes, no, tests),
        Term::All(parts) => parts.iter().try_rfold(yes, |rest, part| lay_out(part, rest, no, tests)),
        Term::Any(parts) => parts.iter().try_rfold(no, |rest, part| lay_out(part, yes, rest, tests)),
        Term::If(three) => {
            let (then, otherwise) = (lay_out(&three[1], yes, no, tests)?, lay_out(&three[2], yes, no, tests)?);
            lay_out(&three[0], then, otherwise, tests)
        }
        _ => None,
    }
}

/// Skips the tests that are decided where a variable is known to have one of some values.
fn past_known(mut next: u32, var: Var, known: Values, tests: &[Test]) -> u32 {
    while let Some(test) = tests.get(next as usize).filter(|test| test.var == var) {
        if known.is_within(test.values) {
            next = test.yes;
        } else if (known & test.values).is_empty() {
            next = test.no;
        } else {
            break;
        }
    }
    next
}
