//! Runs moves of several steps, forced ones included, on packed states.

use foldhash::HashSet;
use smallvec::SmallVec;

use super::Dense;
use super::shove::Shover;
use crate::compile::model::{Cost, EMPTY, Forced, Halt, Meaning, Node, NodeId, Roam, Shove, TableId, Var};
use crate::limits;
use crate::puzzle::Forcing;
use crate::search::{Meter, Price, Stop, Successors, Width};

type Packed = SmallVec<[u64; 4]>;

pub struct Runner<'a> {
    pub dense: &'a Dense<'a>,
    pub scratch: super::Scratch,
    meter: &'a Meter,
    shover: Shover,
    /// Steps since the last look at the clock.
    steps: usize,
}

/// The move being made.
struct Ongoing<'m> {
    before: &'m [u64],
    source: usize,
    cost: &'m Cost,
    into: &'m mut Successors,
    first_successor: usize,
    /// The states in which rounds of the innermost `repeat` have ended.
    round_ends: Vec<Packed>,
}

fn unless_missed<T>(result: Result<T, Halt>) -> Result<Option<T>, Stop> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Halt::NoMatch) => Ok(None),
        Err(Halt::Fault) => Err(Stop::Fault),
    }
}

impl<'a> Runner<'a> {
    pub fn new(dense: &'a Dense<'a>, meter: &'a Meter) -> Runner<'a> {
        Runner { dense, scratch: Default::default(), meter, shover: Shover::default(), steps: 0 }
    }

    fn tick(&mut self) -> Result<(), Stop> {
        self.steps += 1;
        if self.steps.is_multiple_of(1 << 12) { self.meter.check() } else { Ok(()) }
    }

    pub fn moves(&mut self, state: &[u64], source: usize, into: &mut Successors) -> Result<(), Stop> {
        let table = &self.dense.tables[0];
        let first_successor = into.sources.len();
        table.matcher.each(state, |op| {
            let Some(after) = self.applied(0, op, state)? else { return Ok(()) };
            let action = &table.actions[op];
            self.run(
                action.next,
                after,
                &mut Ongoing {
                    before: state,
                    source,
                    cost: &action.cost,
                    into,
                    first_successor,
                    round_ends: Vec::new(),
                },
            )
        })
    }

    #[inline]
    fn applied(&self, table: TableId, op: usize, state: &[u64]) -> Result<Option<Packed>, Stop> {
        let (dense, mut after) = (self.dense, Packed::from_slice(state));
        let action = &dense.tables[table].actions[op];
        action.patch(&mut after);
        Ok(unless_missed(action.complete(state, &mut after, &dense.packing, &dense.model.vocabulary))?.map(|()| after))
    }

    fn run(&mut self, node: NodeId, mut state: Packed, ongoing: &mut Ongoing) -> Result<(), Stop> {
        let dense = self.dense;
        self.tick()?;
        match &dense.model.nodes[node] {
            Node::Finish(cost) => {
                if ongoing.into.sources.len() - ongoing.first_successor > limits::MATCHES {
                    return Err(Stop::Fault);
                }
                if let Some(cost) =
                    unless_missed(dense.conclude(cost.as_ref().unwrap_or(ongoing.cost), ongoing.before, &state))?
                {
                    ongoing.into.states.extend_from_slice(&state);
                    ongoing.into.close(ongoing.source, Price::of_move(cost));
                }
                Ok(())
            }
            Node::Choose(table) => {
                dense.tables[*table].matcher.each(&state, |op| match self.applied(*table, op, &state)? {
                    Some(after) => self.run(dense.tables[*table].actions[op].next, after, ongoing),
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
            Node::Repeat { body, next } => {
                self.rounds(*body, state, ongoing)?.into_iter().try_for_each(|end| self.run(*next, end, ongoing))
            }
            Node::RoundEnd => {
                ongoing.round_ends.push(state);
                Ok(())
            }
        }
    }

    /// Each state that one or more rounds reach.
    fn rounds(&mut self, body: NodeId, start: Packed, ongoing: &mut Ongoing) -> Result<Vec<Packed>, Stop> {
        const SEARCHED_IN_PLACE: usize = 32;
        let outer = std::mem::take(&mut ongoing.round_ends);
        let (mut ends, mut further): (Vec<Packed>, HashSet<Packed>) = Default::default();
        let (mut from, mut done) = (Some(start), 0);
        while let Some(state) = from {
            self.run(body, state, ongoing)?;
            for end in ongoing.round_ends.drain(..) {
                let is_early = ends.iter().take(SEARCHED_IN_PLACE).any(|known| end.len().equal(known, &end));
                if !is_early && (ends.len() < SEARCHED_IN_PLACE || further.insert(end.clone())) {
                    ends.push(end);
                }
            }
            if ends.len() > limits::MATCHES {
                return Err(Stop::Fault);
            }
            (from, done) = (ends.get(done).cloned(), done + 1);
        }
        ongoing.round_ends = outer;
        Ok(ends)
    }

    fn put(&self, roam: &Roam, first: usize, lifted: &[u64]) -> Packed {
        let mut state = Packed::from_slice(lifted);
        roam.map[first]
            .cells
            .iter()
            .zip(&roam.parts)
            .for_each(|(&cell, &part)| self.dense.packing.set(&mut state, cell as Var, part.into()));
        state
    }

    /// The other places that a lifted piece can get to.
    fn roam(&mut self, roam: &Roam, lifted: &[u64]) -> Result<SmallVec<[usize; 16]>, Stop> {
        let is_free = |&cell: &usize| self.dense.packing.get(lifted, cell as Var) == u64::from(EMPTY);
        let mut is_seen: SmallVec<[u64; 4]> = smallvec::smallvec![0; roam.map.len().div_ceil(64)];
        let mut is_new = |place: usize| {
            let (word, bit) = (&mut is_seen[place / 64], 1 << (place % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        };
        is_new(roam.from);
        let (mut places, mut done, mut from) = (SmallVec::new(), 0, Some(roam.from));
        while let Some(place) = from {
            places.extend(
                roam.map[place]
                    .neighbours
                    .iter()
                    .copied()
                    .filter(|&to| is_new(to) && roam.map[to].cells.iter().all(is_free)),
            );
            (from, done) = (places.get(done).copied(), done + 1);
        }
        if !places.is_empty()
            && roam.guard.constant() != Some(1)
            && unless_missed(self.dense.holds(&roam.guard, &self.put(roam, roam.from, lifted)))? != Some(true)
        {
            places.clear();
        }
        Ok(places)
    }

    /// `None` if the guard is false, and otherwise whether the pieces come to rest.
    fn shove(&mut self, shove: &Shove, state: &mut [u64]) -> Result<Option<bool>, Stop> {
        let is_allowed = unless_missed(self.dense.holds(&shove.guard, state))? == Some(true);
        Ok(is_allowed.then(|| self.shover.shove(self.dense, shove, state)))
    }

    fn force(&mut self, steps: &[Forced], state: &mut Packed) -> Result<(), Stop> {
        for step in steps {
            match step {
                Forced::Rules(Forcing::Once, table) => drop(self.once(*table, state)?),
                Forced::Rules(Forcing::Settle, table) => self.settle_rules(*table, state)?,
                Forced::Rules(Forcing::Each, table) => self.each(*table, state)?,
                Forced::Shove(shove) if self.shove(shove, state)? == Some(false) => return Err(Stop::Fault),
                Forced::Shove(_) => {}
                Forced::Settle(steps) => self.settle(state, |runner, state| {
                    let before = state.clone();
                    runner.force(steps, state)?;
                    Ok(!before.len().equal(&before, state))
                })?,
            }
        }
        Ok(())
    }

    fn once(&self, table: TableId, state: &mut Packed) -> Result<bool, Stop> {
        let first = self.dense.tables[table].matcher.each(state, |op| match self.applied(table, op, state) {
            Ok(Some(after)) if !after.len().equal(&after, state) => Err(Ok(after)),
            Ok(_) => Ok(()),
            Err(stop) => Err(Err(stop)),
        });
        Ok(first.err().transpose()?.map(|after| *state = after).is_some())
    }

    /// An op that did nothing need not be looked at again until something that it reads has changed.
    fn settle_rules(&mut self, table: TableId, state: &mut Packed) -> Result<(), Stop> {
        let (dense, own) = (self.dense, &self.dense.tables[table]);
        let Some(cascade) = &own.cascade else { return self.settle(state, |runner, state| runner.once(table, state)) };
        let mut due: SmallVec<[_; 2]> = own.matcher.sets(state).collect();
        let due = due.as_flattened_mut();
        if due.iter().all(|&ops| ops == 0) {
            return Ok(());
        }
        let mut after = state.clone();
        let after = &mut after[..];
        self.settle(state, |_, state| {
            let state = &mut state[..];
            while let Some(word) = due.iter().position(|&ops| ops != 0) {
                let op = word * 64 + due[word].trailing_zeros() as usize;
                due[word] &= due[word] - 1;
                if !cascade.tests_hold(op, state) {
                    continue;
                }
                let action = &own.actions[op];
                action.patch(after);
                let done = unless_missed(action.complete(state, after, &dense.packing, &dense.model.vocabulary))?;
                if done.is_none() || action.carry(after, state) == 0 {
                    action.carry(state, after);
                    continue;
                }
                cascade.wake(op, due);
                return Ok(true);
            }
            Ok(false)
        })
    }

    fn each(&self, table: TableId, state: &mut Packed) -> Result<(), Stop> {
        let (packing, vocabulary, before) = (&self.dense.packing, &self.dense.model.vocabulary, state.clone());
        let is_changed = |var: Var, now: &[u64]| packing.get(now, var) != packing.get(&before, var);
        self.dense.tables[table].matcher.each(&before, |op| {
            let Some(after) = self.applied(table, op, &before)? else { return Ok(()) };
            let changes =
                || self.dense.tables[table].actions[op].written.iter().copied().filter(|&var| is_changed(var, &after));
            let clashes = changes().any(|var| match vocabulary.meaning(var) {
                Meaning::Content(cell) | Meaning::Floor(cell) => {
                    is_changed(cell as Var, state) || is_changed(vocabulary.floor_var(cell), state)
                }
                Meaning::Counter(_) => false,
            });
            if !clashes {
                changes().for_each(|var| packing.set(state, var, packing.get(&after, var)));
            }
            Ok(())
        })
    }

    fn settle(
        &mut self,
        state: &mut Packed,
        mut round: impl FnMut(&mut Self, &mut Packed) -> Result<bool, Stop>,
    ) -> Result<(), Stop> {
        // Brent's method finds a cycle, but most settling is over before it is worth starting.
        const UNWATCHED: usize = 64;
        let mut marked = None;
        for rounds in 1..=limits::SETTLE_ROUNDS {
            if !round(self, state)? {
                return Ok(());
            }
            if rounds >= UNWATCHED {
                self.tick()?;
                if marked.as_ref() == Some(state) {
                    break;
                }
                if rounds.is_power_of_two() {
                    marked = Some(state.clone());
                }
            }
        }
        Err(Stop::Fault)
    }
}
