//! `never`, for a state that differs in a few variables from one that it allows. A case of it can have come to hold only
//! if one of its parts has, and that part reads one of those variables.

use crate::engine::model::{Halt, Lists, Model, Term, Value, Values, Var};

pub struct Never<'a> {
    whole: &'a Term,
    triggers: Vec<Trigger<'a>>,
    /// By variable, the triggers that read it, with the values that they need it to have if they need any. `None` where
    /// the whole must be evaluated.
    readers: Option<Lists<(u32, Option<Values>)>>,
    /// For each variable but the counters, the values with which none of those holds.
    harmless: Vec<Values>,
}

struct Trigger<'a> {
    part: &'a Term,
    /// Unless the part is the whole case.
    case: Option<&'a Term>,
}

fn triggers(case: &Term) -> Vec<Trigger<'_>> {
    let parts: Vec<&Term> = case.conjuncts().iter().flat_map(Term::disjuncts).collect();
    if parts.len() <= case.conjuncts().len() {
        return vec![Trigger { part: case, case: None }];
    }
    parts.into_iter().map(|part| Trigger { part, case: Some(case) }).collect()
}

impl<'a> Never<'a> {
    pub fn new(model: &'a Model) -> Never<'a> {
        let whole = &model.never;
        let triggers: Vec<Trigger> = whole.disjuncts().into_iter().flat_map(triggers).collect();
        // The start is the one state that can be forbidden and still have moves.
        let is_start_allowed = whole.holds(&|var| model.start[var as usize]) == Ok(false);
        if triggers.len() < 2 || !is_start_allowed || whole.may_fault() || whole.may_miss() {
            return Never { whole, triggers: Vec::new(), readers: None, harmless: Vec::new() };
        }

        let mut readers = Vec::new();
        for (Trigger { part, .. }, number) in triggers.iter().zip(0..) {
            let mut vars = Vec::new();
            part.every_read(&mut |var, _| {
                vars.push(var);
                true
            });
            vars.sort_unstable();
            vars.dedup();
            readers.extend(vars.into_iter().map(|var| (var as usize, (number, needed(part, var)))));
        }
        let mut harmless = vec![Values::ALL; model.vocabulary.counter_var(0) as usize];
        for &(var, (_, needed)) in &readers {
            harmless.get_mut(var).into_iter().for_each(|own| *own = *own & !needed.unwrap_or(Values::ALL));
        }
        Never { whole, triggers, readers: Some(Lists::new(model.start.len(), readers.into_iter())), harmless }
    }

    /// Whether it holds of a state that came from a reachable one by writes to these variables.
    #[inline]
    pub fn holds(&self, written: impl Iterator<Item = Var>, read: &impl Fn(Var) -> u64) -> Result<bool, Halt> {
        let Some(readers) = &self.readers else { return self.whole.holds(read) };
        let holds = |term: &Term| term.holds(read) == Ok(true);
        let is_harmless = |var: Var| self.harmless.get(var as usize).is_some_and(|own| own.has(read(var) as Value));
        Ok(written.filter(|&var| !is_harmless(var)).any(|var| {
            readers.of(var as usize).iter().any(|&(number, needed)| {
                let trigger = || &self.triggers[number as usize];
                needed.is_none_or(|values| values.has(read(var) as Value))
                    && holds(trigger().part)
                    && trigger().case.is_none_or(holds)
            })
        }))
    }

    #[cfg(test)]
    pub fn looks_inside_cases(&self) -> bool {
        self.triggers.iter().any(|trigger| trigger.case.is_some())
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
