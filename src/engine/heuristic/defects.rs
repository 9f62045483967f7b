//! Counts the small parts of the goal that are unmet, and divides by the most that one move can mend.

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Candidate, Estimate, Pricing, Subject};
use crate::engine::model::{Lists, Meaning, Op, Source, Term, Values, Var};
use crate::search::{Heuristic, Price};

const MOST_VARS: usize = 4096;
/// A part that reads more is mended by nearly any move.
const MOST_READS: usize = 4;

struct Defects<'a> {
    subject: Subject<'a>,
    pricing: Pricing,
    parts: Vec<Term>,
    /// By variable, the parts that read it.
    readers: Lists<usize>,
    /// No move has less length for each part that it mends than the first over the second.
    rate: (u64, u64),
}

pub fn candidates(subject: Subject) -> Vec<Candidate> {
    let Subject { model, facts, .. } = subject;
    if model.start.len() > MOST_VARS {
        return Vec::new();
    }
    let narrowed = model.live_vars().filter(|&var| facts.goal.allowed[var as usize] != model.domains[var as usize]);
    let single = narrowed.map(|var| Term::In(var, facts.goal.allowed[var as usize]));
    let others = facts.goal.parts.iter().filter(|term| !term.may_fault() && reads(term).is_some());
    let all = single.chain(others.cloned()).collect_vec();
    // A step that paints one floor also takes the walker off a cell, which would count as a second mend.
    let is_floor = |var: &Var| matches!(model.vocabulary.meaning(*var), Meaning::Floor(_));
    let floors = all.iter().filter(|part| reads(part).iter().flatten().any(is_floor)).cloned().collect_vec();
    let floors = (1..all.len()).contains(&floors.len()).then_some((Estimate::FloorDefects, floors));
    let candidate = |(kind, parts)| Some(Candidate { kind, heuristic: Box::new(counting(subject, parts)?) });
    floors.into_iter().chain([(Estimate::Defects, all)]).filter_map(candidate).collect()
}

fn reads(term: &Term) -> Option<SmallVec<[Var; 8]>> {
    let mut vars = SmallVec::new();
    term.reads(&mut vars, MOST_READS).then_some(vars)
}

fn counting(subject: Subject, parts: Vec<Term>) -> Option<Defects> {
    let model = subject.model;
    let (ops, pricing) = (model.flat()?, Pricing::of(model));
    let readers = parts
        .iter()
        .enumerate()
        .flat_map(|(nth, part)| reads(part).into_iter().flatten().map(move |var| (var as usize, nth)));
    let readers = Lists::new(model.start.len(), readers);
    let vars = parts.iter().map(|part| reads(part).unwrap_or_default()).collect_vec();
    let mut may_fail = HashMap::default();
    let mut may_mend = |op: &Op, (var, source): &(Var, Source), nth: usize| match (&parts[nth], source) {
        (&Term::In(_, values), _) if op.allowed(*var, &model.domains).is_within(values) => false,
        (&Term::In(_, values), Source::Const(value)) => values.has(*value),
        (&Term::In(_, values), Source::Copy(from)) => op.allowed(*from, &model.domains) & values != Values::NONE,
        (Term::In(..), Source::Computed(_)) => true,
        (part, _) => {
            let allowed: SmallVec<[_; MOST_READS]> =
                vars[nth].iter().map(|&var| op.allowed(var, &model.domains)).collect();
            *may_fail
                .entry((nth, allowed))
                .or_insert_with(|| part.simplified(&|var| op.allowed(var, &model.domains)) != Term::TRUE)
        }
    };
    let mut mended = |op: &Op| {
        let read = op.writes.iter().flat_map(|write| readers.of(write.0 as usize).iter().map(move |&nth| (write, nth)));
        let mut own: SmallVec<[usize; 16]> = read.filter(|own| may_mend(op, own.0, own.1)).map(|own| own.1).collect();
        own.sort_unstable();
        own.iter().dedup().count() as u64
    };
    let rates = ops.iter().map(|op| (pricing.length(op).min(u32::MAX.into()), mended(op))).filter(|rate| rate.1 > 0);
    let rate = rates.min_by(|a, b| (a.0 * b.1).cmp(&(b.0 * a.1)))?;
    Some(Defects { subject, pricing, parts, readers, rate })
}

impl Heuristic for Defects<'_> {
    fn work(&self) -> u64 {
        self.subject.reading_work() + self.parts.len() as u64 / 12
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let (mut are_unmet, mut unmet) = (Vec::new(), 0);
        self.subject.raise_by_changes(states, estimates, |values, changed| {
            let is_unmet = |part: &Term| part.holds(&|var| values[var as usize]) == Ok(false);
            if are_unmet.is_empty() {
                are_unmet.extend(self.parts.iter().map(is_unmet));
                unmet = are_unmet.iter().filter(|own| **own).count();
            }
            for &part in changed.iter().flat_map(|&var| self.readers.of(var as usize)) {
                let now = is_unmet(&self.parts[part]);
                unmet = unmet + usize::from(now) - usize::from(std::mem::replace(&mut are_unmet[part], now));
            }
            Some(self.pricing.price((unmet as u64 * self.rate.0).div_ceil(self.rate.1)))
        });
    }
}
