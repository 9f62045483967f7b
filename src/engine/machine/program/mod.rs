//! Runs moves of several steps, forced ones included, on any machine that can run single ops.

mod condition;
mod haul;
mod loops;

use smallvec::SmallVec;

use crate::engine::model::{
    Cost, EMPTY, Forced, Halt, Meaning, Model, Node, NodeId, Op, Roam, Shove, TableId, Term, Var,
};
use crate::host::{Budget, Stop};
use crate::puzzle::Forcing;
use crate::search::{Price, Successors, Width};
use crate::text::limits;
pub use condition::{Condition, Matching};
pub use loops::{rounds, settle};

/// A state in the middle of a move, in whatever form its [`Processor`] gives it. Equal states have equal words.
pub type Working = SmallVec<[u64; 10]>;

pub trait Processor {
    /// Working memory for shoves.
    type Shover: Default;

    fn model(&self) -> &Model;

    fn get(&self, state: &[u64], var: Var) -> u64;

    fn set(&self, state: &mut Working, var: Var, value: u64);

    fn matcher(&self, table: TableId) -> &impl Matching;

    /// What an op whose tests hold makes of a state.
    fn apply(&self, table: TableId, op: usize, state: &[u64]) -> Result<Working, Halt>;

    /// False if the pieces never come to rest.
    fn shove(&self, shover: &mut Self::Shover, shove: &Shove, state: &mut Working) -> bool;

    fn is_forbidden(&self, state: &[u64]) -> Result<bool, Halt>;

    /// Appends the state as a search stores it.
    fn store(&self, state: &[u64], into: &mut Vec<u64>);

    /// Does a whole `settle` at once. False if it cannot.
    fn settle_at_once(&self, _table: TableId, _state: &mut Working) -> bool {
        false
    }

    /// A quicker way to take the rounds of `settle` from this state on. Each tells whether it changed anything.
    fn cascade<'s>(
        &'s self,
        _table: TableId,
        _state: &[u64],
    ) -> Option<impl FnMut(&mut Working) -> Result<bool, Stop> + use<'s, Self>> {
        None::<fn(&mut Working) -> _>
    }

    #[inline]
    fn holds(&self, term: &Term, state: &[u64]) -> Result<bool, Halt> {
        term.holds(&|var| self.get(state, var))
    }

    /// The cost of a move that has come so far, if it is legal.
    #[inline]
    fn conclude(&self, cost: &Cost, before: &[u64], after: &[u64]) -> Result<u64, Halt> {
        if self.is_forbidden(after)? {
            return Err(Halt::NoMatch);
        }
        match cost {
            Cost::Fixed(cost) => Ok(*cost),
            Cost::Computed(term) => {
                u64::try_from(term.evaluate(&|var| self.get(before, var))?).map_err(|_| Halt::Fault)
            }
        }
    }
}

pub struct Runner<'a, P: Processor> {
    pub processor: &'a P,
    budget: &'a Budget,
    shover: P::Shover,
    /// Steps since the last look at the clock.
    steps: usize,
}

/// The move being made.
struct Ongoing<'m> {
    before: &'m [u64],
    source: usize,
    first: &'m Op,
    into: &'m mut Successors,
    first_successor: usize,
    /// The states in which rounds of the innermost `repeat` have ended.
    round_ends: Vec<Working>,
}

pub fn unless_missed<T>(result: Result<T, Halt>) -> Result<Option<T>, Stop> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Halt::NoMatch) => Ok(None),
        Err(Halt::Fault) => Err(Stop::Fault),
    }
}

#[inline]
fn same(a: &[u64], b: &[u64]) -> bool {
    a.len() == b.len() && a.len().equal(a, b)
}

impl<'a, P: Processor> Runner<'a, P> {
    pub fn new(processor: &'a P, budget: &'a Budget) -> Self {
        Runner { processor, budget, shover: P::Shover::default(), steps: 0 }
    }

    fn tick(&mut self) -> Result<(), Stop> {
        self.steps += 1;
        if self.steps.is_multiple_of(1 << 12) { self.budget.check() } else { Ok(()) }
    }

    pub fn moves(&mut self, state: &[u64], source: usize, into: &mut Successors) -> Result<(), Stop> {
        let (processor, first_successor) = (self.processor, into.sources.len());
        processor.matcher(0).each(state, |op| {
            let Some(after) = self.applied(0, op, state)? else { return Ok(()) };
            let action = &processor.model().tables[0][op];
            self.run(
                action.next,
                after,
                &mut Ongoing { before: state, source, first: action, into, first_successor, round_ends: Vec::new() },
            )
        })
    }

    #[inline]
    fn applied(&self, table: TableId, op: usize, state: &[u64]) -> Result<Option<Working>, Stop> {
        unless_missed(self.processor.apply(table, op, state))
    }

    fn run(&mut self, node: NodeId, mut state: Working, ongoing: &mut Ongoing) -> Result<(), Stop> {
        let (processor, model) = (self.processor, self.processor.model());
        self.tick()?;
        match &model.nodes[node] {
            Node::Finish(cost) => {
                if ongoing.into.sources.len() - ongoing.first_successor > limits::MATCHES {
                    return Err(Stop::Fault);
                }
                if let Some(cost) = unless_missed(processor.conclude(
                    cost.as_ref().unwrap_or(&ongoing.first.cost),
                    ongoing.before,
                    &state,
                ))? {
                    processor.store(&state, &mut ongoing.into.states);
                    ongoing.into.close_named(ongoing.source, Price::of_move(cost), ongoing.first.origin);
                }
                Ok(())
            }
            Node::Choose(table) => {
                processor.matcher(*table).each(&state, |op| match self.applied(*table, op, &state)? {
                    Some(after) => self.run(model.tables[*table][op].next, after, ongoing),
                    None => Ok(()),
                })
            }
            Node::Fork(ways) => ways.iter().try_for_each(|&way| self.run(way, state.clone(), ongoing)),
            Node::Force(steps, next) => {
                self.force(steps, &mut state)?;
                self.run(*next, state, ongoing)
            }
            Node::Shove(shove, next) => match self.shove(shove, &mut state)? {
                Some(true) => self.run(*next, state, ongoing),
                _ => Ok(()),
            },
            Node::Roam(roam, next) => self
                .roam(roam, &state)?
                .into_iter()
                .try_for_each(|first| self.run(*next, self.put(roam, first, &state), ongoing)),
            Node::Haul(haul) => self.haul(haul, &state, ongoing),
            Node::Repeat { body, next } => {
                self.rounds(*body, state, ongoing)?.into_iter().try_for_each(|end| self.run(*next, end, ongoing))
            }
            Node::RoundEnd => {
                ongoing.round_ends.push(state);
                Ok(())
            }
        }
    }

    fn rounds(&mut self, body: NodeId, start: Working, ongoing: &mut Ongoing) -> Result<Vec<Working>, Stop> {
        rounds(start, |from, ends| {
            std::mem::swap(ends, &mut ongoing.round_ends);
            self.run(body, from, ongoing)?;
            std::mem::swap(ends, &mut ongoing.round_ends);
            Ok(())
        })
    }

    fn put(&self, roam: &Roam, first: usize, lifted: &[u64]) -> Working {
        let mut state = Working::from_slice(lifted);
        let parts = roam.map.cells(first).zip(&roam.parts);
        parts.for_each(|(cell, &part)| self.processor.set(&mut state, cell as Var, part.into()));
        state
    }

    /// The other places where a lifted piece can end.
    fn roam(&mut self, roam: &Roam, lifted: &[u64]) -> Result<SmallVec<[usize; 16]>, Stop> {
        let mut places = roam.ends(|cell| self.processor.get(lifted, cell as Var) == u64::from(EMPTY));
        if !places.is_empty()
            && roam.guard.constant() != Some(1)
            && unless_missed(self.processor.holds(&roam.guard, &self.put(roam, roam.from, lifted)))? != Some(true)
        {
            places.clear();
        }
        Ok(places)
    }

    /// `None` if the guard is false, and otherwise whether the pieces come to rest.
    fn shove(&mut self, shove: &Shove, state: &mut Working) -> Result<Option<bool>, Stop> {
        let is_allowed = unless_missed(self.processor.holds(&shove.guard, state))? == Some(true);
        Ok(is_allowed.then(|| self.processor.shove(&mut self.shover, shove, state)))
    }

    fn force(&mut self, steps: &[Forced], state: &mut Working) -> Result<(), Stop> {
        for step in steps {
            match step {
                Forced::Rules(Forcing::Once, table) => drop(self.once(*table, state)?),
                Forced::Rules(Forcing::Settle, table) => self.settle_rules(*table, state)?,
                Forced::Rules(Forcing::Each, table) => self.each(*table, state)?,
                Forced::Shove(shove) if self.shove(shove, state)? == Some(false) => return Err(Stop::Fault),
                Forced::Shove(_) => {}
                Forced::ShoveBodies(shove) => self.shove_bodies(shove, state)?,
                Forced::Settle(steps) => settle(state, self.budget, |state| {
                    let before = state.clone();
                    self.tick()?;
                    self.force(steps, state)?;
                    Ok(!same(&before, state))
                })?,
            }
        }
        Ok(())
    }

    fn once(&self, table: TableId, state: &mut Working) -> Result<bool, Stop> {
        let first = self.processor.matcher(table).each(state, |op| match self.applied(table, op, state) {
            Ok(Some(after)) if !same(&after, state) => Err(Ok(after)),
            Ok(_) => Ok(()),
            Err(stop) => Err(Err(stop)),
        });
        Ok(first.err().transpose()?.map(|after| *state = after).is_some())
    }

    fn settle_rules(&mut self, table: TableId, state: &mut Working) -> Result<(), Stop> {
        let processor = self.processor;
        if processor.settle_at_once(table, state) {
            return Ok(());
        }
        match processor.cascade(table, state) {
            Some(round) => settle(state, self.budget, round),
            None => settle(state, self.budget, |state| self.once(table, state)),
        }
    }

    fn each(&self, table: TableId, state: &mut Working) -> Result<(), Stop> {
        let (processor, before) = (self.processor, state.clone());
        let Model { vocabulary, tables, .. } = processor.model();
        let is_changed = |var: Var, now: &[u64]| processor.get(now, var) != processor.get(&before, var);
        self.processor.matcher(table).each(&before, |op| {
            let Some(after) = self.applied(table, op, &before)? else { return Ok(()) };
            let changes =
                || tables[table][op].writes.iter().map(|write| write.0).filter(|&var| is_changed(var, &after));
            let clashes = changes().any(|var| match vocabulary.meaning(var) {
                Meaning::Content(cell) | Meaning::Floor(cell) => {
                    is_changed(cell as Var, state) || is_changed(vocabulary.floor_var(cell), state)
                }
                Meaning::Counter(_) => false,
            });
            if !clashes {
                changes().for_each(|var| processor.set(state, var, processor.get(&after, var)));
            }
            Ok(())
        })
    }
}
