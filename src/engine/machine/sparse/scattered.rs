//! Runs moves of any kind on a list of what differs from an empty board, in time that grows with the pieces alone.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Packing;
use super::anchors::{Anchors, entry, parts, seek};
use super::rails::Rails;
use crate::engine::analysis::Counts;
use crate::engine::machine::Machine;
use crate::engine::machine::program::{Condition, Matching, Processor, Runner, Working};
use crate::engine::model::{EMPTY, Forced, Halt, Model, Op, Shove, Source, TableId, Tracks, Value, Values, Var};
use crate::host::{Budget, Stop};
use crate::puzzle::Forcing;
use crate::search::{Expander, Space, Successors};

pub struct Scattered<'a> {
    model: &'a Model,
    packing: Packing,
    tables: Vec<Anchors>,
    /// For one shove of each kind that runs on tracks.
    shoves: Vec<(&'a Shove, Rails)>,
    /// By table.
    settles: Vec<Option<Rails>>,
    goal: Condition<Anchors>,
    never: Condition<Anchors>,
}

impl<'a> Scattered<'a> {
    /// `None` unless there are so many changing cells for each piece, and so many ops for each that needs no piece.
    pub fn new(model: &'a Model, counts: &Counts, cells_per_piece: usize) -> Option<Scattered<'a>> {
        /// Steps cost more for each piece than single ops do, so leaving out the empty cells pays only with more room.
        const ROOM_FOR_STEPS: usize = 16;
        let pieces: usize = (1..model.vocabulary.contents.len() as Value).map(|value| counts.of(value)).sum();
        let lacks = |room: usize| room > 0 && (counts.may_fall.has(EMPTY) || counts.of(EMPTY) < (pieces + 2) * room);
        if lacks(cells_per_piece) {
            return None;
        }
        let rails = |tracks: Option<Tracks>| Some(Rails::new(&tracks?, model.vocabulary.layout.cells()));
        let kinds = model.shoves().into_iter().unique_by(|shove| shove.kind());
        let shoves: Vec<_> = kinds.filter_map(|shove| Some((shove, rails(Tracks::of_shove(shove, model))?))).collect();
        let mut settles: Vec<Option<Rails>> = model.tables.iter().map(|_| None).collect();
        for step in model.forced_steps() {
            if let &Forced::Rules(Forcing::Settle, table) = step {
                settles[table] = rails(Tracks::of_rules(&model.tables[table], model));
            }
        }
        let has_rails = !shoves.is_empty() || settles.iter().any(Option::is_some);
        let room = cells_per_piece * if has_rails { 1 } else { ROOM_FOR_STEPS };
        if lacks(room) {
            return None;
        }
        let packing = Packing::for_lists(model, counts)?;
        let anchors = |ops: &[Op]| Anchors::new(ops, &packing.background, model.vocabulary.layout.cells(), counts);
        let tables: Vec<Anchors> = model.tables.iter().map(|ops| anchors(ops)).collect();
        let loose: usize = tables.iter().map(|table| table.loose.len()).sum();
        if loose * room > model.ops().count().max(counts.of(EMPTY) * 8) {
            return None;
        }
        let [goal, never] =
            [&model.goal, &model.never].map(|term| Condition::new(term, model, &mut |ops| Some(anchors(ops))));
        Some(Scattered { model, packing, tables, shoves, settles, goal, never })
    }

    fn load(&self, stored: &[u64]) -> Working {
        let mut state = Working::new();
        for group in &self.packing.groups {
            group
                .each(stored, |index| group.cells(index).for_each(|(var, value)| state.push(entry(var as Var, value))));
        }
        state.sort_unstable();
        state
    }

    /// Moves the largest set that can take one step together. False if it is empty.
    fn step(&self, shove: &Shove, state: &mut Working) -> bool {
        let (vocabulary, layout) = (&self.model.vocabulary, &self.model.vocabulary.layout);
        let pieces = state.iter().map(|&entry| parts(entry)).map(|(var, value)| (var as usize, value));
        let mut going: SmallVec<[_; 8]> = pieces
            .filter(|&(cell, value)| cell < layout.cells() && shove.movers.has(value))
            .map(|(cell, value)| (cell, value, layout.step(cell, shove.direction)))
            .collect();
        loop {
            let is_empty = |cell| self.get(state, cell as Var) == u64::from(EMPTY);
            let goes = |cell| going.binary_search_by_key(&cell, |own: &(usize, _, _)| own.0).is_ok();
            let still: SmallVec<_> =
                going.iter().copied().filter(|&own| !Shove::is_held(vocabulary, own, is_empty, goes)).collect();
            if std::mem::replace(&mut going, still).len() == going.len() {
                break;
            }
        }
        going.iter().for_each(|&(cell, ..)| self.set(state, cell as Var, EMPTY.into()));
        let arrivals = going.iter().filter_map(|&(_, value, next)| Some((next?, value)));
        arrivals.for_each(|(cell, value)| self.set(state, cell as Var, value.into()));
        !going.is_empty()
    }
}

impl Processor for Scattered<'_> {
    type Shover = ();

    fn model(&self) -> &Model {
        self.model
    }

    #[inline]
    fn get(&self, state: &[u64], var: Var) -> u64 {
        seek(state, var).map_or_else(|_| self.packing.background[var as usize], |at| parts(state[at]).1).into()
    }

    fn set(&self, state: &mut Working, var: Var, value: u64) {
        match (seek(state, var), value as Value == self.packing.background[var as usize]) {
            (Ok(at), true) => drop(state.remove(at)),
            (Ok(at), false) => state[at] = entry(var, value as Value),
            (Err(_), true) => {}
            (Err(at), false) => state.insert(at, entry(var, value as Value)),
        }
    }

    fn matcher(&self, table: TableId) -> &impl Matching {
        &self.tables[table]
    }

    fn apply(&self, table: TableId, op: usize, state: &[u64]) -> Result<Working, Halt> {
        let (op, read) = (&self.model.tables[table][op], |var| self.get(state, var));
        if let Some(guard) = &op.guard
            && !guard.holds(&read)?
        {
            return Err(Halt::NoMatch);
        }
        let mut after = Working::from_slice(state);
        for (var, source) in &op.writes {
            let value = match source {
                Source::Const(value) => u64::from(*value),
                Source::Copy(from) => read(*from),
                Source::Computed(term) => {
                    self.model.vocabulary.value_for(*var, term.evaluate(&read)?).ok_or(Halt::NoMatch)?
                }
            };
            self.set(&mut after, *var, value);
        }
        Ok(after)
    }

    fn shove(&self, (): &mut (), shove: &Shove, state: &mut Working) -> bool {
        match self.shoves.iter().find(|own| own.0.kind() == shove.kind()) {
            Some((_, rails)) => rails.run(state),
            None => return shove.run(state, self.model.vocabulary.layout.cells(), |state| self.step(shove, state)),
        }
        true
    }

    fn settle_at_once(&self, table: TableId, state: &mut Working) -> bool {
        self.settles[table].as_ref().map(|rails| rails.run(state)).is_some()
    }

    fn is_forbidden(&self, state: &[u64]) -> Result<bool, Halt> {
        self.never.holds(state, &|var| self.get(state, var))
    }

    fn store(&self, state: &[u64], into: &mut Vec<u64>) {
        let start = into.len();
        into.resize(start + self.packing.words, 0);
        let stored = &mut into[start..];
        for group in &self.packing.groups {
            let own = state.iter().map(|&entry| parts(entry)).filter(|own| own.1 == group.value);
            group.patches(own.filter_map(|(var, _)| group.index(var)), |(word, _, set)| stored[word] |= set);
        }
    }
}

impl Space for Scattered<'_> {
    fn words(&self) -> usize {
        self.packing.words
    }

    fn work(&self, _: u64) -> u64 {
        1 + self.packing.words as u64
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(Runner::new(self, budget))
    }
}

impl Machine for Scattered<'_> {
    fn pack(&self, values: &[u64]) -> Vec<u64> {
        self.packing.pack(values)
    }

    fn unpack(&self, state: &[u64]) -> Vec<u64> {
        self.packing.unpack(state)
    }

    fn find(&self, state: &[u64], wanted: Values, into: &mut Vec<(Var, Value)>) {
        self.packing.locate(self.model, state, wanted, into);
    }
}

impl Expander for Runner<'_, Scattered<'_>> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let mut each = states.chunks_exact(self.processor.words()).enumerate();
        each.try_for_each(|(source, stored)| self.moves(&self.processor.load(stored), source, into))
    }

    fn is_goal(&mut self, stored: &[u64]) -> Result<bool, Stop> {
        let (scattered, state) = (self.processor, self.processor.load(stored));
        scattered.goal.holds(&state, &|var| scattered.get(&state, var)).map_err(|_| Stop::Fault)
    }
}
