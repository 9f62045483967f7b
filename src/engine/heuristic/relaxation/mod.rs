//! The delete relaxation: a cell keeps every value that it has ever had. What cannot be reached even so cannot be
//! reached at all, and the way to the rest makes guides.

mod rounds;
mod scarcity;

use std::sync::Arc;

use super::Subject;
use crate::engine::model::{Lists, Model, Op, Ops, Source, Term, Value, Values, Var};
use crate::puzzle::Comparison;
use crate::search::{Heuristic, Price};
pub use rounds::rounds;
pub use scarcity::{LocalScarcity, Scarcity};

const MOST_OPS: usize = 1 << 16;
const MOST_VARS: usize = 1 << 14;
/// The step of a fact that is not reached.
const NEVER: u32 = u32::MAX;

/// A variable with one of its values, as a number.
type Fact = u32;

pub struct Relaxation<'a> {
    subject: Subject<'a>,
    ops: Ops,
    live: Vec<Var>,
    /// For each variable, the fact of its least value.
    first_facts: Vec<Fact>,
    /// For each fact, the ops with a test that only it passes.
    watchers: Lists<u32>,
    /// The same for tests that other facts pass too, each with a number of its own.
    shared_watchers: Lists<(u32, u32)>,
    shared_tests: usize,
    tests: Vec<u16>,
    untested: Vec<u32>,
    effects: Lists<Fact>,
    /// For each op, the facts that it can end and that no op brings back.
    consumed: Lists<Fact>,
    is_consumable: Vec<bool>,
    /// For each variable that the goal narrows, the facts that it allows.
    goal_facts: Lists<Fact>,
}

/// What can be reached from one state.
#[derive(Default)]
struct Reach {
    /// For each fact: after how many rounds, and by which op.
    steps: Vec<u32>,
    achievers: Vec<u32>,
    unmet_tests: Vec<u16>,
    is_passed: Vec<bool>,
    queue: Vec<Fact>,
    fired: Vec<u32>,
}

impl<'a> Relaxation<'a> {
    pub fn new(subject: Subject<'a>) -> Option<Arc<Relaxation<'a>>> {
        match subject.model {
            model if model.is_flat() => Relaxation::of(subject, model),
            model => Relaxation::of(subject, &model.with_moves(model.ops().cloned().collect::<Vec<_>>().into())),
        }
    }

    /// The model is flat, and has the subject's variables.
    fn of(subject: Subject<'a>, model: &Model) -> Option<Arc<Relaxation<'a>>> {
        let is_fine = |op: &Op| op.guard.is_none() && op.writes.iter().all(|write| matches!(write.1, Source::Const(_)));
        let is_small = model.flat()?.len() <= MOST_OPS && model.domains.len() <= 2 * MOST_VARS;
        let is_narrow = model.live_vars().all(|var| model.vocabulary.wide(var).is_none());
        let ops = (is_small && is_narrow).then(|| model.split_moves(MOST_OPS, is_fine))??;
        let mut facts = 0;
        let first = |values: &Values| (facts, facts += values.len() as Fact).0;
        let first_facts: Vec<Fact> = model.domains.iter().map(first).collect();
        let of = |var: Var, values: Values| facts_of(&model.domains, &first_facts, var, values);
        let (mut own, mut shared, mut shared_tests, mut effects) = (Vec::new(), Vec::new(), 0, Vec::new());
        for (op, index) in ops.iter().zip(0..) {
            for &(var, values) in &op.tests {
                if (values & model.domains[var as usize]).len() == 1 {
                    own.extend(of(var, values).map(|fact| (fact as usize, index)));
                } else {
                    shared.extend(of(var, values).map(|fact| (fact as usize, (index, shared_tests))));
                    shared_tests += 1;
                }
            }
            for (var, source) in &op.writes {
                let &Source::Const(value) = source else { return None };
                effects.extend(of(*var, Values::of(value)).map(|fact| (index as usize, fact)));
            }
        }
        let mut is_made = vec![false; facts as usize];
        effects.iter().for_each(|&(_, fact)| is_made[fact as usize] = true);
        let ended = ops.iter().enumerate().flat_map(|(index, op)| {
            let facts = op.writes.iter().flat_map(move |write| of(write.0, op.allowed(write.0, &model.domains)));
            facts.map(move |fact| (index, fact))
        });
        let consumed: Vec<_> = ended.filter(|&(_, fact)| !is_made[fact as usize]).collect();
        let mut is_consumable = vec![false; facts as usize];
        consumed.iter().for_each(|&(_, fact)| is_consumable[fact as usize] = true);
        let allowed = &subject.facts.goal.allowed;
        let narrowed = model.live_vars().filter(|&var| allowed[var as usize] != model.domains[var as usize]);
        let goal_facts = narrowed.flat_map(|var| of(var, allowed[var as usize]).map(move |fact| (var as usize, fact)));
        let goal_facts = Lists::new(allowed.len(), goal_facts);
        Some(Arc::new(Relaxation {
            subject,
            live: model.live_vars().collect(),
            watchers: Lists::new(facts as usize, own.into_iter()),
            shared_watchers: Lists::new(facts as usize, shared.into_iter()),
            shared_tests: shared_tests as usize,
            tests: ops.iter().map(|op| op.tests.len() as u16).collect(),
            untested: ops.iter().zip(0..).filter(|(op, _)| op.tests.is_empty()).map(|(_, index)| index).collect(),
            effects: Lists::new(ops.len(), effects.into_iter()),
            consumed: Lists::new(ops.len(), consumed.into_iter()),
            is_consumable,
            goal_facts,
            first_facts,
            ops,
        }))
    }

    fn work(&self) -> u64 {
        1 + (self.ops.len() + self.live.len()) as u64 / 6
    }

    /// Whether most moves use up something that never comes back, as the moves of a tour use up cells.
    pub fn is_consuming(&self) -> bool {
        (0..self.ops.len()).filter(|&op| !self.consumed.of(op).is_empty()).count() * 2 > self.ops.len()
    }

    fn fact(&self, var: Var, value: Value) -> Fact {
        let below = Values::below(value) & self.subject.model.domains[var as usize];
        self.first_facts[var as usize] + below.len() as Fact
    }

    fn facts(&self, var: Var, values: Values) -> impl Iterator<Item = Fact> {
        facts_of(&self.subject.model.domains, &self.first_facts, var, values)
    }

    /// Tells those ops of a new fact that can see it, and lists those that have then passed all their tests.
    #[inline(always)]
    fn pass_tests(
        &self,
        fact: Fact,
        sees: impl Fn(u32) -> bool,
        unmet_tests: &mut [u16],
        is_passed: &mut [bool],
        fired: &mut Vec<u32>,
    ) {
        let mut pass = |op: u32| {
            unmet_tests[op as usize] -= 1;
            if unmet_tests[op as usize] == 0 {
                fired.push(op);
            }
        };
        self.watchers.of(fact as usize).iter().copied().filter(|&op| sees(op)).for_each(&mut pass);
        for &(op, test) in self.shared_watchers.of(fact as usize) {
            if sees(op) && !std::mem::replace(&mut is_passed[test as usize], true) {
                pass(op);
            }
        }
    }

    fn explore(&self, values: &[u64], reach: &mut Reach) {
        let Reach { steps, achievers, unmet_tests, is_passed, queue, fired } = reach;
        steps.clear();
        steps.resize(self.is_consumable.len(), NEVER);
        achievers.resize(steps.len(), 0);
        is_passed.clear();
        is_passed.resize(self.shared_tests, false);
        unmet_tests.clone_from(&self.tests);
        fired.clone_from(&self.untested);
        queue.clear();
        queue.extend(self.live.iter().map(|&var| self.fact(var, values[var as usize] as Value)));
        queue.iter().for_each(|&fact| steps[fact as usize] = 0);
        let (mut met, mut applied) = (0, 0);
        for step in 1.. {
            for &fact in &queue[std::mem::replace(&mut met, queue.len())..] {
                self.pass_tests(fact, |_| true, unmet_tests, is_passed, fired);
            }
            for &op in &fired[std::mem::replace(&mut applied, fired.len())..] {
                for &fact in self.effects.of(op as usize) {
                    if steps[fact as usize] == NEVER {
                        (steps[fact as usize], achievers[fact as usize]) = (step, op);
                        queue.push(fact);
                    }
                }
            }
            if met == queue.len() {
                return;
            }
        }
    }

    /// The fact that passes a test soonest, and its step.
    fn soonest(&self, var: Var, values: Values, reach: &Reach) -> Option<(u32, Fact)> {
        let is_fixed = self.subject.model.domains[var as usize].only().is_some();
        let step = |fact: Fact| if is_fixed { 0 } else { reach.steps[fact as usize] };
        self.facts(var, values).map(|fact| (step(fact), fact)).min().filter(|own| own.0 != NEVER)
    }

    /// Adds the facts that make a term hold soonest, and gives the sum of their steps. `None` if it can never hold.
    fn want(&self, term: &Term, reach: &Reach, wanted: &mut Vec<Fact>) -> Option<u64> {
        let mut cheapest = |terms: &[Term], count: usize| {
            let before = wanted.len();
            let steps = terms.iter().enumerate().filter_map(|(nth, term)| Some((self.want(term, reach, wanted)?, nth)));
            let mut steps: Vec<_> = steps.collect();
            wanted.truncate(before);
            steps.sort_unstable();
            steps.get(..count)?.iter().map(|&(_, nth)| self.want(&terms[nth], reach, wanted)).sum()
        };
        match term {
            Term::Const(0) => None,
            &Term::In(var, values) => {
                let (step, fact) = self.soonest(var, values, reach)?;
                wanted.extend((step > 0).then_some(fact));
                Some(step.into())
            }
            Term::Matched(inner) => self.want(inner, reach, wanted),
            Term::All(terms) => terms.iter().map(|term| self.want(term, reach, wanted)).sum(),
            Term::Any(terms) => cheapest(terms, 1),
            Term::Compare(Comparison::Equal | Comparison::AtLeast | Comparison::Greater, pair)
                if let [Term::Count(terms), Term::Const(least @ 0..)] = &**pair =>
            {
                cheapest(terms, *least as usize)
            }
            _ => Some(0),
        }
    }

    /// Raises each estimate by a function of what can be reached, and of the facts that the goal wants.
    fn raise(
        &self,
        states: &[u64],
        estimates: &mut [Option<Price>],
        mut of: impl FnMut(&Reach, &mut Vec<Fact>) -> u64,
    ) {
        let (mut reach, mut wanted, goal) = (Reach::default(), Vec::new(), &self.subject.facts.goal);
        self.subject.raise_by_values(states, estimates, |values| {
            self.explore(values, &mut reach);
            wanted.clear();
            for &var in &self.live {
                if !goal.allowed[var as usize].has(values[var as usize] as Value) {
                    let facts = self.goal_facts.of(var as usize).iter().map(|&fact| (reach.steps[fact as usize], fact));
                    wanted.push(facts.min().filter(|soonest| soonest.0 != NEVER)?.1);
                }
            }
            goal.parts.iter().try_for_each(|part| self.want(part, &reach, &mut wanted).map(drop))?;
            Some(Price { cost: of(&reach, &mut wanted), moves: 0 })
        });
    }
}

fn facts_of(domains: &[Values], first: &[Fact], var: Var, values: Values) -> impl Iterator<Item = Fact> + use<> {
    let (domain, first) = (domains[var as usize], first[var as usize]);
    (domain & values).iter().map(move |value| first + (Values::below(value) & domain).len() as Fact)
}

/// The moves of a plan for the relaxed level (Hoffmann and Nebel, 2001).
pub struct RelaxedPlan<'a>(pub Arc<Relaxation<'a>>);

impl Heuristic for RelaxedPlan<'_> {
    fn work(&self) -> u64 {
        self.0.work()
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let (relaxation, mut planned) = (&*self.0, foldhash::HashSet::default());
        relaxation.raise(states, estimates, |reach, wanted| {
            planned.clear();
            while let Some(fact) = wanted.pop() {
                let op = reach.achievers[fact as usize];
                if reach.steps[fact as usize] > 0 && planned.insert(op) {
                    let tests = relaxation.ops[op as usize].tests.iter();
                    let needs = tests.filter_map(|&(var, values)| relaxation.soonest(var, values, reach));
                    wanted.extend(needs.filter(|need| need.0 > 0).map(|need| need.1));
                }
            }
            planned.len() as u64
        });
    }
}
