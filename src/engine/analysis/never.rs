//! `never`, for a state that differs in a few variables from one that it allows. Only the cases that read one of those
//! can have come to hold.

use crate::engine::model::{Halt, Lists, Model, Term, Value, Values, Var};

pub struct Never<'a> {
    whole: &'a Term,
    cases: Vec<&'a Term>,
    /// By variable, the cases that read it, with the values that they need it to have if they need any. `None` where
    /// the whole must be evaluated.
    readers: Option<Lists<(u32, Option<Values>)>>,
}

impl<'a> Never<'a> {
    pub fn new(model: &'a Model) -> Never<'a> {
        let (whole, cases) = (&model.never, model.never.disjuncts());
        // The start is the one state that can be forbidden and still have moves.
        let is_start_allowed = whole.holds(&|var| model.start[var as usize]) == Ok(false);
        if cases.len() < 2 || !is_start_allowed || whole.may_fault() || whole.may_miss() {
            return Never { whole, cases: Vec::new(), readers: None };
        }

        let mut readers = Vec::new();
        for (case, number) in cases.iter().zip(0..) {
            let mut vars = Vec::new();
            case.every_read(&mut |var, _| {
                vars.push(var);
                true
            });
            vars.sort_unstable();
            vars.dedup();
            readers.extend(vars.into_iter().map(|var| (var as usize, (number, needed(case, var)))));
        }
        Never { whole, cases, readers: Some(Lists::new(model.start.len(), readers.into_iter())) }
    }

    /// Whether it holds of a state that came from a reachable one by writes to these variables.
    #[inline]
    pub fn holds(&self, mut written: impl Iterator<Item = Var>, read: &impl Fn(Var) -> u64) -> Result<bool, Halt> {
        let Some(readers) = &self.readers else { return self.whole.holds(read) };
        Ok(written.any(|var| {
            readers.of(var as usize).iter().any(|&(case, needed)| {
                needed.is_none_or(|values| values.has(read(var) as Value))
                    && self.cases[case as usize].holds(read) == Ok(true)
            })
        }))
    }
}

/// A test of a variable that passes wherever a condition holds.
fn needed(term: &Term, var: Var) -> Option<Values> {
    match term {
        &Term::In(own, values) if own == var => Some(values),
        Term::Matched(inner) => needed(inner, var),
        Term::All(terms) => terms.iter().find_map(|term| needed(term, var)),
        _ => None,
    }
}
