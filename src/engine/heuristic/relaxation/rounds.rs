//! A bound for moves whose later steps spread, as a flood does: h^max, with one round for a whole move.
//!
//! In a round each kind of move goes as far as its own steps can. A kind that alone can meet some part of the goal is a
//! landmark. Once it has no more to add it gets a round to itself, and all that it can ever do is taken as done.

use std::sync::Arc;

use super::{Fact, Relaxation};
use crate::engine::ground::{self, Effort, MOST_KINDS};
use crate::engine::heuristic::{Candidate, Estimate, Pricing, Subject};
use crate::engine::model::{Cost, Lists, Op, Value, Var};
use crate::engine::thresholds::compiling::{RELAXING_ALLOWANCE, WORK_PER_OP};
use crate::search::{Heuristic, Price};

/// A bit for each kind of move, and [`SETTLED`].
type Kinds = u64;
/// A fact from before this round, which is all that the first step of a move can see.
const SETTLED: Kinds = 1 << MOST_KINDS;

struct Rounds<'a> {
    relaxation: Arc<Relaxation<'a>>,
    pricing: Pricing,
    /// For each op: what its tests ask of a fact, and what it gives to those that it makes.
    marks: Vec<[Kinds; 2]>,
    /// For each kind, the facts that it can make.
    made: Lists<Fact>,
    /// Each variable that the goal narrows, with the kind that alone can mend it if there is one.
    narrowed: Vec<(Var, Kinds)>,
}

#[derive(Default)]
struct Scratch {
    /// By fact, the kinds that have it.
    holders: Vec<Kinds>,
    /// Facts with the kinds that have just come to have them.
    news: Vec<(Fact, Kinds)>,
    unsettled: Vec<Fact>,
    unmet_tests: Vec<u16>,
    is_passed: Vec<bool>,
    fired: Vec<u32>,
    unmet: Vec<(Var, Kinds)>,
}

/// Only where the goal wants less of something that never comes back: elsewhere the relaxation forgets too much.
pub fn rounds(subject: Subject<'_>) -> Option<Candidate<'_>> {
    let Subject { model, facts, program, budget, allowance, .. } = subject;
    if model.single_moves().is_some() || facts.surplus().is_empty() {
        return None;
    }
    allowance.spend(model.op_count() as u64 * WORK_PER_OP)?;
    let (kinds, _memory) =
        ground::kinds(program?, model, Effort { allowance: RELAXING_ALLOWANCE, most_fused: None }, budget).ok()?;
    // An op carries its kind as its origin, and costs something if it is a first step.
    let marked =
        |ops: Vec<Op>, origin, cost| ops.into_iter().map(move |op| Op { origin, cost: Cost::Fixed(cost), ..op });
    let ops =
        kinds.into_iter().zip(0..).flat_map(|(kind, nth)| marked(kind.first, nth, 1).chain(marked(kind.later, nth, 0)));
    let relaxation = Relaxation::of(subject, &model.with_moves(ops.collect::<Vec<_>>().into()))?;

    let mark = |op: &Op| [if op.cost == Cost::Fixed(0) { 1 << op.origin } else { SETTLED }, 1 << op.origin];
    let marks: Vec<[Kinds; 2]> = relaxation.ops.iter().map(mark).collect();
    let mut makers: Vec<Kinds> = vec![0; relaxation.is_consumable.len()];
    for (op, [_, kind]) in marks.iter().enumerate() {
        relaxation.effects.of(op).iter().for_each(|&fact| makers[fact as usize] |= kind);
    }
    let made = (0..MOST_KINDS)
        .flat_map(|kind| (0..).zip(&makers).filter(move |own| own.1 >> kind & 1 == 1).map(move |own| (kind, own.0)));
    let sole_maker = |var: Var| {
        let all = relaxation.goal_facts.of(var as usize).iter().fold(0, |all, &fact| all | makers[fact as usize]);
        (var, if all.is_power_of_two() { all } else { 0 })
    };
    let is_narrowed = |&var: &Var| facts.goal.allowed[var as usize] != model.domains[var as usize];
    let (made, narrowed) =
        (Lists::new(MOST_KINDS, made), model.live_vars().filter(is_narrowed).map(sole_maker).collect());
    let pricing = Pricing::Even(model.moves.iter().map(|op| op.cost.least()).min()?);
    Some(Candidate {
        kind: Estimate::Rounds,
        heuristic: Box::new(Rounds { relaxation, pricing, marks, made, narrowed }),
    })
}

impl Rounds<'_> {
    /// `None` if the goal is never met.
    fn count(&self, values: &[u64], scratch: &mut Scratch) -> Option<u64> {
        let relaxation = &*self.relaxation;
        self.begin(values, scratch);
        let mut rounds = 0;
        loop {
            let is_met = |var: Var| {
                relaxation.goal_facts.of(var as usize).iter().any(|&fact| scratch.holders[fact as usize] >= SETTLED)
            };
            scratch.unmet.retain(|own| !is_met(own.0));
            if scratch.unmet.is_empty() {
                return Some(rounds);
            }
            self.spread(scratch);

            let Scratch { holders, news, unsettled, unmet, .. } = scratch;
            let landmarks = unmet.iter().fold(0, |all, own| all | own.1);
            let is_done = |&kind: &usize| {
                landmarks >> kind & 1 == 1
                    && self.made.of(kind).iter().all(|&fact| holders[fact as usize] >> kind & 1 == 1)
            };
            let done: Kinds =
                (0..(Kinds::BITS - landmarks.leading_zeros()) as usize).filter(is_done).map(|kind| 1 << kind).sum();
            let played = if done == 0 { Kinds::MAX } else { done };
            news.extend(unsettled.extract_if(.., |fact| holders[*fact as usize] & played != 0).map(|fact| (fact, 0)));
            if news.is_empty() {
                return None;
            }
            news.iter_mut()
                .for_each(|(fact, kinds)| *kinds = !std::mem::replace(&mut holders[*fact as usize], Kinds::MAX));
            rounds += u64::from(done.count_ones().max(1));
        }
    }

    fn begin(&self, values: &[u64], scratch: &mut Scratch) {
        let (relaxation, Scratch { holders, news, unsettled, unmet_tests, is_passed, fired, unmet }) =
            (&*self.relaxation, scratch);
        holders.clear();
        holders.resize(relaxation.is_consumable.len(), 0);
        is_passed.clear();
        is_passed.resize(relaxation.shared_tests, false);
        unmet_tests.clone_from(&relaxation.tests);
        fired.clone_from(&relaxation.untested);
        unmet.clone_from(&self.narrowed);
        unsettled.clear();
        news.clear();
        news.extend(
            relaxation.live.iter().map(|&var| (relaxation.fact(var, values[var as usize] as Value), Kinds::MAX)),
        );
        news.iter().for_each(|&(fact, kinds)| holders[fact as usize] = kinds);
    }

    /// Lets each kind go as far as it can in this round.
    fn spread(&self, scratch: &mut Scratch) {
        let (relaxation, Scratch { holders, news, unsettled, unmet_tests, is_passed, fired, .. }) =
            (&*self.relaxation, scratch);
        while !news.is_empty() {
            for (fact, kinds) in news.drain(..) {
                relaxation.pass_tests(
                    fact,
                    |op| self.marks[op as usize][0] & kinds != 0,
                    unmet_tests,
                    is_passed,
                    fired,
                );
            }
            for op in fired.drain(..) {
                let kind = self.marks[op as usize][1];
                for &fact in relaxation.effects.of(op as usize) {
                    let own = &mut holders[fact as usize];
                    unsettled.extend((*own == 0).then_some(fact));
                    news.extend((*own & kind == 0).then_some((fact, kind)));
                    *own |= kind;
                }
            }
        }
    }
}

impl Heuristic for Rounds<'_> {
    fn work(&self) -> u64 {
        self.relaxation.work()
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let mut scratch = Scratch::default();
        let price = |values: &[u64]| Some(self.pricing.price(self.count(values, &mut scratch)?));
        self.relaxation.subject.raise_by_values(states, estimates, price);
    }
}
