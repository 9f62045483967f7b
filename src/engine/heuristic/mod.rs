//! Estimates of what is left to pay, derived from the ground moves. None knows a puzzle; each forgets part of a level.

mod counts;
mod defects;
pub mod guides;
mod landmarks;
mod obstruction;
mod placements;
mod projections;
pub mod rearrangement;
pub mod relaxation;
mod relaxed;
pub mod stacks;

use crate::engine::analysis::Facts;
use crate::engine::core::Program;
use crate::engine::machine::Machine;
use crate::engine::model::{Model, Op, Value, Values, Var};
use crate::host::Budget;
use crate::puzzle::Axis;
use crate::search::{Allowance, Heuristic, Price, Successors};
pub use counts::Surplus;
pub use obstruction::Obstruction;
pub use placements::nearest_places;
pub use projections::{Projections, Worth};

/// The kinds of estimate that are never too high.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Estimate {
    NearestPlaces,
    Placements { cases: usize },
    Defects,
    FloorDefects,
    Gaps,
    PatternDatabases { pieces: usize, are_added: bool, views: usize },
    Stacks(Axis),
    Equations,
    Mutexes,
    Projections,
    Rounds,
    Pushes { rations: usize },
}

pub struct Candidate<'a> {
    pub kind: Estimate,
    pub heuristic: Box<dyn Heuristic + 'a>,
}

/// A compiled level, and the machine whose states are to be judged.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub model: &'a Model,
    pub facts: &'a Facts,
    pub program: Option<&'a Program>,
    pub machine: &'a dyn Machine,
    pub budget: &'a Budget,
    /// For making estimates, not for using them.
    pub allowance: &'a Allowance<'a>,
}

/// Every estimate that is quick to make and applies, the cheapest to use first. The audit tries each of them.
pub fn candidates<'a>(subject: Subject<'a>, library: &rearrangement::Library) -> Vec<Candidate<'a>> {
    let flat = subject.flattened();
    let mut all: Vec<Candidate> = [nearest_places(flat), placements::candidate(flat)].into_iter().flatten().collect();
    all.extend(defects::candidates(flat));
    all.extend(rearrangement::candidates(subject, library));
    all.extend(relaxed::equations(flat));
    all.extend(relaxed::pushes(subject));
    all.extend(relaxation::rounds(subject));
    all
}

/// Those that add something to the others, as measured on a random walk from the start.
pub fn select<'a>(candidates: Vec<Candidate<'a>>, subject: Subject) -> Vec<Candidate<'a>> {
    const STEPS: usize = 64;
    let (machine, words) = (subject.machine, subject.machine.words());
    let (mut states, mut next) = (machine.pack(&subject.model.start), Successors::default());
    let (mut expander, mut random) = (machine.expander(subject.budget), fastrand::Rng::with_seed(0));
    for _ in 0..STEPS {
        next.clear();
        match expander.expand(&states[states.len() - words..], &mut next) {
            Ok(()) if !next.sources.is_empty() => {
                states.extend(&next.states[random.u32(..next.sources.len() as u32) as usize * words..][..words]);
            }
            _ => states.extend_from_within(..words),
        }
    }
    let measure = |candidate: Candidate<'a>| {
        let mut estimates = Vec::new();
        candidate.heuristic.estimate(&states, words, &mut estimates);
        let worth = |estimate: Option<Price>| {
            estimate.map_or(u64::from(u32::MAX), |price| price.cost.saturating_add(price.moves))
        };
        (estimates.into_iter().map(worth).collect::<Vec<u64>>(), candidate)
    };
    let mut measured: Vec<_> = candidates.into_iter().map(measure).collect();
    measured
        .sort_by_key(|(estimates, _)| std::cmp::Reverse(estimates.iter().map(|&own| u128::from(own)).sum::<u128>()));
    let mut greatest = vec![0; STEPS + 1];
    measured.retain(|(estimates, _)| {
        let is_useful = estimates.iter().zip(&greatest).filter(|(own, known)| own > known).count() > STEPS / 8;
        if is_useful {
            greatest.iter_mut().zip(estimates).for_each(|(known, &own)| *known = own.max(*known));
        }
        is_useful
    });
    measured.into_iter().map(|(_, candidate)| candidate).collect()
}

impl Subject<'_> {
    /// Where moves run as programs, their projection onto the pieces, if each is one op there. It is for the same machine.
    fn flattened(self) -> Self {
        let projection = if self.model.flat().is_none() { self.facts.projection(self.model) } else { None };
        projection.map_or(self, |own| Subject { model: &own.model, facts: &own.facts, ..self })
    }

    /// Of unpacking one state.
    fn reading_work(&self) -> u64 {
        // A short state of a large board is spread over all of its cells.
        self.machine.words().max(self.model.domains.len() / 256) as u64
    }

    /// Raises each estimate by a function of the state's values.
    fn raise_by_values(
        &self,
        states: &[u64],
        estimates: &mut [Option<Price>],
        mut of: impl FnMut(&[u64]) -> Option<Price>,
    ) {
        self.raise_by_changes(states, estimates, |values, _| of(values));
    }

    /// The same, for a function that is also told which variables have changed since it was last called.
    fn raise_by_changes(
        &self,
        states: &[u64],
        estimates: &mut [Option<Price>],
        mut of: impl FnMut(&[u64], &[Var]) -> Option<Price>,
    ) {
        let (mut values, mut changed, mut last) = (self.model.start.clone(), Vec::new(), None);
        self.raise(states, estimates, |state| {
            changed.clear();
            match last {
                Some(last) => self.machine.read_changes(last, state, &mut values, &mut changed),
                None => self.machine.read(state, &mut values),
            }
            // A program still makes the moves that were dropped from its relaxation, since they lose at once.
            let is_lost = |var: Var| !self.model.foresees(var, values[var as usize]);
            let is_dead = match last {
                _ if self.model.is_flat() => false,
                Some(_) => changed.iter().copied().any(is_lost),
                None => (0..values.len() as Var).any(is_lost),
            };
            if is_dead {
                last.into_iter().for_each(|last| self.machine.read_changes(state, last, &mut values, &mut changed));
                return None;
            }
            last = Some(state);
            of(&values, &changed)
        });
    }

    /// Raises each estimate by a function of where some values are.
    fn raise_by_places(
        &self,
        wanted: Values,
        states: &[u64],
        estimates: &mut [Option<Price>],
        mut of: impl FnMut(&[(Var, Value)]) -> Option<Price>,
    ) {
        let mut places = Vec::new();
        if let Some(listing) = self.machine.listing() {
            return self.raise(states, estimates, |state| {
                places.clear();
                listing.locate(self.model, state, wanted, &mut places);
                of(&places)
            });
        }
        let mut is_first = true;
        self.raise_by_changes(states, estimates, |values, changed| {
            let place = |var: Var| (var, values[var as usize] as Value);
            let is_wanted = |&(var, value): &(Var, Value)| wanted.has(value) && !self.model.vocabulary.is_counter(var);
            if std::mem::take(&mut is_first) {
                places.extend(self.model.live_vars().map(place).filter(is_wanted));
            } else {
                places.retain(|&(var, value)| values[var as usize] == u64::from(value));
                places.extend(changed.iter().copied().map(place).filter(is_wanted));
            }
            of(&places)
        });
    }

    fn raise<'s>(
        &self,
        states: &'s [u64],
        estimates: &mut [Option<Price>],
        mut of: impl FnMut(&'s [u64]) -> Option<Price>,
    ) {
        for (state, estimate) in states.chunks_exact(self.machine.words()).zip(estimates) {
            *estimate = estimate.and_then(|known| Some(known.max(of(state)?)));
        }
    }
}

/// Tables hold lengths: moves where all cost the same, and otherwise costs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pricing {
    Even(u64),
    /// No move costs more, if that is known.
    Uneven(Option<u64>),
}

impl Pricing {
    pub fn of(model: &Model) -> Pricing {
        let greatest = || model.flat()?.iter().try_fold(1, |greatest, op| Some(op.cost.fixed()?.max(greatest)));
        model.uniform_cost().map_or_else(|| Pricing::Uneven(greatest()), Pricing::Even)
    }

    pub fn is_even(self) -> bool {
        matches!(self, Pricing::Even(_))
    }

    /// No use of the op is shorter.
    fn length(self, op: &Op) -> u64 {
        if self.is_even() { 1 } else { op.cost.least() }
    }

    /// No way of that length or more has a lower price.
    pub fn price(self, length: u64) -> Price {
        match self {
            Pricing::Even(each) => Price { cost: each.saturating_mul(length), moves: length },
            Pricing::Uneven(greatest) => {
                Price { cost: length, moves: greatest.map_or(0, |cost| length.div_ceil(cost)) }
            }
        }
    }
}
