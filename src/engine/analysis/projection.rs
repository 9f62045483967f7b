//! A level projected onto its pieces: its counters, changing floors, conditions and `never` are forgotten, and with
//! them the later steps of a move that change nothing else. Every move has its image,
//! so what holds of the projection's distances is a lower bound for the level's.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;

use super::{Facts, Rations};
use crate::engine::model::{Cost, Model, Op, Ops, Source, Term, Values, Var, Vars};

/// An op whose writes or cost read what is forgotten is split into at most so many cases.
const MOST_CASES: usize = 128;

pub struct Projection {
    /// It has the level's variables, but those that are forgotten never change.
    pub model: Model,
    pub facts: Facts,
    /// The level's own ops. The `origin` of an op of the projection is an index into these. Those that change no piece
    /// have no image.
    pub sources: Ops,
    /// For the sources.
    pub rations: Rations,
}

impl Projection {
    /// `None` if there is nothing to forget, a piece that is written depends on too much of it, the later steps of a
    /// move change pieces too, or there is no memory for it.
    pub fn of(model: &Model) -> Option<Projection> {
        let is_kept = |var: Var| var < model.vocabulary.floor_var(0);
        let mut later = model.later.iter().flat_map(|later| &later.ops);
        if later.any(|op| op.writes.iter().any(|write| is_kept(write.0))) {
            return None;
        }
        let is_plain =
            model.never == Term::FALSE && model.flat().is_some_and(|ops| ops.iter().all(|op| op.guard.is_none()));
        if is_plain && model.live_vars().all(is_kept) {
            return None;
        }

        let cases_of = |op: &Op| {
            let forgotten = forgotten_reads(model, op, &is_kept);
            let is_narrow = forgotten.iter().all(|&var| model.vocabulary.wide(var).is_none());
            if is_narrow && op.cases(&forgotten, &model.domains) <= MOST_CASES { forgotten } else { Vars::new() }
        };
        let sources = model.split(&Vec::from_iter(model.ops().map(|op| (op, cases_of(op)))), usize::MAX)?;
        let (memory, mut images) = (model.room_for(sources.len())?, Vec::new());
        for (source, origin) in sources.iter().zip(0..) {
            let image = image(source, &is_kept)?;
            if !image.writes.is_empty() {
                images.push(Op { origin, ..image });
            }
        }

        let mut projected = model.with_moves(Ops::held(images, memory));
        for var in model.live_vars().filter(|&var| !is_kept(var)) {
            if model.vocabulary.is_counter(var) {
                projected.start[var as usize] = 0;
            }
            projected.domains[var as usize] = Values::of(projected.start[var as usize] as u8);
        }
        (projected.goal, projected.never) = (weakened(&model.goal, &is_kept), Term::FALSE);
        let rations = Rations::of(model, &sources);
        Some(Projection { facts: Facts::of(&projected), model: projected, sources, rations })
    }

    /// Whether an op of the projection spends a ration.
    pub fn is_rationed(&self, origin: u32) -> bool {
        self.rations.is_spent_by(origin as usize)
    }
}

/// The forgotten variables on which an op's cost, or what it writes to the others, depends.
fn forgotten_reads(model: &Model, op: &Op, is_kept: &dyn Fn(Var) -> bool) -> Vars {
    let mut vars = Vars::new();
    for (_, source) in op.writes.iter().filter(|write| is_kept(write.0)) {
        if let Source::Computed(term) = source {
            term.reads(&mut vars, model.domains.len());
        }
    }
    if let Cost::Computed(term) = &op.cost {
        term.reads(&mut vars, model.domains.len());
    }
    vars.retain(|var| !is_kept(*var));
    vars
}

fn reads_only(term: &Term, is_kept: &dyn Fn(Var) -> bool) -> bool {
    term.every_read(&mut |var, _| is_kept(var))
}

fn image(op: &Op, is_kept: &dyn Fn(Var) -> bool) -> Option<Op> {
    let mut image = op.clone();
    image.guard = None;
    image.tests.retain(|test| is_kept(test.0));
    image.writes.retain(|write| is_kept(write.0));
    if let Cost::Computed(term) = &op.cost
        && !reads_only(term, is_kept)
    {
        image.cost = Cost::Fixed(op.cost.least());
    }
    let is_known = image.terms().all(|term| reads_only(term, is_kept));
    is_known.then_some(image)
}

/// Ops that can do to the board whatever some others can, at no greater cost, and neither test nor set a counter.
/// What they write may still be worked out from one.
pub fn without_counters<'o>(model: &Model, ops: &'o [Op]) -> Cow<'o, [Op]> {
    if model.vocabulary.counters.is_empty() {
        return ops.into();
    }
    let is_kept = |var: Var| !model.vocabulary.is_counter(var);
    let image = |op: &Op| {
        let mut image = Op { cost: Cost::Fixed(op.cost.least()), ..op.clone() };
        image.tests.retain(|test| is_kept(test.0));
        image.writes.retain(|write| is_kept(write.0));
        if let Some(guard) = image.guard.take_if(|guard| !reads_only(guard, &is_kept)) {
            image.add_guard(weakened(&guard, &is_kept));
        }
        image
    };
    ops.iter().map(image).dedup().collect()
}

/// A condition on the kept variables that holds wherever the given one does.
fn weakened(term: &Term, is_kept: &dyn Fn(Var) -> bool) -> Term {
    match term {
        _ if reads_only(term, is_kept) && !term.may_fault() => term.clone().matched(),
        Term::All(terms) => Term::all(terms.iter().map(|term| weakened(term, is_kept))),
        Term::Any(terms) => Term::any(terms.iter().map(|term| weakened(term, is_kept))),
        Term::Matched(inner) => weakened(inner, is_kept),
        _ => Term::TRUE,
    }
}

impl Model {
    /// The same level with other moves, each a single op.
    pub fn with_moves(&self, moves: Ops) -> Model {
        Model {
            vocabulary: self.vocabulary.clone(),
            start: self.start.clone(),
            domains: self.domains.clone(),
            moves,
            later: None,
            score: None,
            goal: self.goal.clone(),
            never: self.never.clone(),
            resources: Arc::clone(&self.resources),
        }
    }
}
