//! Puts a choice of actions in an order in which each is legal, depth first, with loose actions where they are needed.

use fixedbitset::FixedBitSet;
use foldhash::HashSet;
use smallvec::SmallVec;

use super::actions::{Action, ActionId, Role};
use super::expression::Expressions;
use super::plan::{Place, Plan};
use crate::engine::core::Change;
use crate::engine::model::{Model, Value, Var};
use crate::host::{Budget, Stop};
use crate::search::{Price, Rank};

/// An order that is not found with so few steps back is seldom found at all.
const MOST_RETREATS: usize = 1 << 11;

/// The variables that a move changes, with their values.
type Writes = SmallVec<[(Var, u64); 4]>;

/// A solution.
pub struct Fill {
    moves: Vec<Writes>,
    pub rank: Rank,
    pub end: Vec<u64>,
}

impl Fill {
    pub fn route(&self, model: &Model) -> Vec<Vec<Change>> {
        self.moves.iter().map(|writes| writes.iter().map(|&(var, value)| model.change(var, value)).collect()).collect()
    }
}

pub enum Ordered {
    Found(Fill),
    Impossible,
    GaveUp,
}

/// A move that has been made.
struct Made {
    /// An index into [`Orderer::candidates`].
    candidate: usize,
    cost: u64,
    old: Writes,
    new: Writes,
}

struct Orderer<'p> {
    plan: &'p Plan<'p>,
    expressions: &'p Expressions,
    /// The plan's actions with their places, in the order in which they are tried, and then the loose ones.
    candidates: Vec<(ActionId, Option<Place>)>,
    free: Vec<Var>,
    state: Vec<u64>,
    done: FixedBitSet,
    made: Vec<Made>,
    /// What is done and the values of the free variables, which together tell the state.
    visited: HashSet<(FixedBitSet, Vec<u64>)>,
}

/// Also says how many moves it tried.
pub fn find(
    plan: &Plan,
    preferred: &[Place],
    expressions: &Expressions,
    budget: &Budget,
) -> Result<(Ordered, usize), Stop> {
    let filling = plan.filling;
    let loose = (0..filling.actions.len()).filter(|&id| filling.actions[id].is_loose()).map(|id| (id, None));
    let mut orderer = Orderer {
        plan,
        expressions,
        candidates: preferred.iter().map(|&place| (plan.actions[place], Some(place))).chain(loose).collect(),
        free: (0..).zip(&filling.roles).filter(|own| *own.1 == Role::Free).map(|own| own.0).collect(),
        state: filling.model.start.clone(),
        done: FixedBitSet::with_capacity(plan.actions.len()),
        made: Vec::new(),
        visited: HashSet::default(),
    };
    orderer.visit();

    let (mut next, mut retreats) = (0, 0);
    let ordered = loop {
        budget.check()?;
        // Without a score, there is no reason to play on from a solved state.
        if (filling.loss.is_none() || orderer.done.is_full()) && expressions.holds(filling.goal, &orderer.state) {
            break Ordered::Found(orderer.fill());
        }
        if (next..orderer.candidates.len()).any(|candidate| orderer.advance(candidate)) {
            next = 0;
            continue;
        }
        match orderer.retreat() {
            None => break Ordered::Impossible,
            Some(_) if retreats == MOST_RETREATS => break Ordered::GaveUp,
            Some(candidate) => (next, retreats) = (candidate + 1, retreats + 1),
        }
    };
    Ok((ordered, orderer.visited.len()))
}

impl Orderer<'_> {
    fn visit(&mut self) -> bool {
        self.visited.insert((self.done.clone(), self.free.iter().map(|&var| self.state[var as usize]).collect()))
    }

    fn allows(&self, action: &Action) -> bool {
        action.tests.iter().all(|&(var, values)| values.has(self.state[var as usize] as Value))
            && self.expressions.holds(action.guard, &self.state)
    }

    fn writes(&self, action: &Action) -> Writes {
        let mut writes = Writes::new();
        for step in &action.effect.steps {
            let flow = &self.plan.filling.flows[step.flow];
            writes.extend(flow.vars.iter().map(|&var| (var, flow.value(step.to, var).into())));
        }
        writes.extend(
            action.effect.shifts.iter().map(|&(var, shift)| (var, self.state[var as usize].wrapping_add_signed(shift))),
        );
        writes.extend(action.effect.switches.iter().map(|&(var, _, new)| (var, new.into())));
        writes.retain(|write| self.state[write.0 as usize] != write.1);
        writes.sort_unstable();
        writes
    }

    /// Makes a move, if it is legal and leads to a new state.
    fn advance(&mut self, candidate: usize) -> bool {
        let ((id, place), filling) = (self.candidates[candidate], self.plan.filling);
        let is_due =
            |place: Place| !self.done[place] && self.plan.predecessors[place].iter().all(|edge| self.done[edge.other]);
        let action = &filling.actions[id];
        if !place.is_none_or(is_due) || !self.allows(action) {
            return false;
        }

        let twins = action.cheaper.iter().map(|&twin| &filling.actions[twin]).filter(|twin| self.allows(twin));
        let (cost, new) = (twins.fold(action.cost, |cost, twin| cost.min(twin.cost)), self.writes(action));
        let old =
            new.iter().map(|&(var, value)| (var, std::mem::replace(&mut self.state[var as usize], value))).collect();
        self.made.push(Made { candidate, cost, old, new });
        self.done.extend(place);
        let is_progress = self.visit() && !self.expressions.holds(filling.never, &self.state);
        if !is_progress {
            self.retreat();
        }
        is_progress
    }

    /// Takes the last move back, and says which it was.
    fn retreat(&mut self) -> Option<usize> {
        let Made { candidate, old, .. } = self.made.pop()?;
        old.into_iter().for_each(|(var, value)| self.state[var as usize] = value);
        if let Some(place) = self.candidates[candidate].1 {
            self.done.remove(place);
        }
        Some(candidate)
    }

    fn fill(&self) -> Fill {
        let price = self.made.iter().fold(Price::ZERO, |price, made| price + Price::of_move(made.cost));
        let loss =
            self.plan.filling.loss.map_or(0, |loss| self.expressions.value(loss, &|var| self.state[var as usize]));
        Fill {
            moves: self.made.iter().map(|made| made.new.clone()).collect(),
            rank: Rank { loss, price },
            end: self.state.clone(),
        }
    }
}
