//! Exact ops, compiled for a sparse packing.

use super::packing::{Packing, Patch, Storage};
use crate::engine::analysis::Counts;
use crate::engine::model::{Lists, Model, Placed, Term, Value, Values, Var};

/// A group, and an index in it.
pub type Place = (usize, usize);

/// In a group of positions, one goes from an index to another.
pub struct Relocation {
    pub group: u32,
    pub from: u32,
    pub to: u32,
}

/// An op, with the test that is likeliest to fail.
#[derive(Clone, Copy, Default)]
pub struct Candidate {
    pub op: u32,
    pub var: Var,
    pub values: Values,
}

/// All but `anchored` are by the index of an op.
pub struct Actions {
    /// The ops to try for each stored piece, by its slot; last those that need none.
    pub anchored: Lists<Candidate>,
    /// Those that are left after its candidate's.
    pub tests: Lists<(Var, Values)>,
    /// Each variable with its old and its new value. Empty unless `never` must be evaluated.
    pub changes: Lists<(Var, Value, Value)>,
    pub patches: Lists<Patch>,
    pub relocations: Lists<Relocation>,
    pub costs: Vec<u64>,
    pub origins: Vec<u32>,
}

impl Actions {
    /// `None` unless the ops are exact.
    pub fn new<'o>(
        model: &Model,
        counts: &Counts,
        packing: &Packing,
        ops: impl Iterator<Item = Placed<'o>>,
    ) -> Option<Actions> {
        let count = ops.size_hint().0;
        let actions = Actions {
            anchored: Lists::with_capacity(0, 0),
            tests: Lists::with_capacity(count, 2),
            changes: Lists::with_capacity(count, 0),
            patches: Lists::with_capacity(count, 1),
            relocations: Lists::with_capacity(count, 0),
            costs: Vec::with_capacity(count),
            origins: Vec::with_capacity(count),
        };
        let (pinned, removed, added) = Default::default();
        let mut compiler = Compiler { model, counts, packing, actions, pinned, removed, added };
        let mut anchors = Vec::with_capacity(count);
        for (op, index) in ops.zip(0..) {
            anchors.push(compiler.add(op, index)?);
        }
        Some(Actions { anchored: Lists::new(packing.slots + 1, anchors.into_iter()), ..compiler.actions })
    }
}

struct Compiler<'c> {
    model: &'c Model,
    counts: &'c Counts,
    packing: &'c Packing,
    actions: Actions,
    /// What the op in hand finds, takes away and puts down.
    pinned: Vec<Place>,
    removed: Vec<Place>,
    added: Vec<Place>,
}

impl Compiler<'_> {
    /// Compiles an op, and gives the slot of the piece through which it is found.
    fn add(&mut self, placed: Placed, op: u32) -> Option<(usize, Candidate)> {
        self.actions.costs.push(placed.op.cost.fixed()?);
        self.actions.origins.push(placed.op.origin);
        self.find_places(placed)?;
        let anchor = self.anchor();
        let (var, values) = self.add_tests(placed, anchor);
        self.add_writes();
        let slot = anchor.map_or(self.packing.slots, |(group, index)| self.packing.groups[group].first_slot + index);
        Some((slot, Candidate { op, var, values }))
    }

    fn is_token(&self, place: Place) -> bool {
        Some(place.0) == self.packing.token_group
    }

    /// What a value is read as: tokens are left off the board.
    fn seen(&self, var: Var, value: Value) -> Value {
        let is_token = self.packing.token_group.is_some_and(|group| self.packing.groups[group].value == value);
        if is_token && !self.model.vocabulary.is_counter(var) { self.packing.background[var as usize] } else { value }
    }

    fn find_places(&mut self, op: Placed) -> Option<()> {
        self.pinned.clear();
        self.removed.clear();
        self.added.clear();
        for (var, values) in op.tests() {
            if let Some(place) = values.only().and_then(|value| self.packing.find(var, value)) {
                self.pinned.push(place);
            }
        }

        let has_never = !matches!(self.model.never, Term::Const(0));
        for change in op.changes(&self.model.domains) {
            let (var, old, new) = change?;
            if let Some(place) = self.packing.find(var, old) {
                self.removed.push(place);
            }
            if let Some(place) = self.packing.find(var, new) {
                self.added.push(place);
            }
            if has_never {
                self.actions.changes.push((var, self.seen(var, old), self.seen(var, new)));
            }
        }
        self.actions.changes.close();

        // Tokens have walked since the state was stored, so the places of all of them are written.
        for &place in &self.pinned {
            if self.is_token(place) && !self.removed.contains(&place) {
                self.added.push(place);
            }
        }
        self.added.sort_unstable();
        Some(())
    }

    /// The rarest piece that the op moves, or else that it finds.
    fn anchor(&self) -> Option<Place> {
        let pieces = self.pinned.iter().copied().filter(|&place| !self.is_token(place));
        pieces.min_by_key(|place| (!self.removed.contains(place), self.counts.of(self.packing.groups[place.0].value)))
    }

    /// Leaves out those that the anchor answers, and the one that is likeliest to fail, which it gives.
    fn add_tests(&mut self, op: Placed, anchor: Option<Place>) -> (Var, Values) {
        let packing = self.packing;
        for (var, values) in op.tests() {
            let known = anchor.and_then(|(group, index)| packing.groups[group].part_at(index, var));
            if !known.is_some_and(|value| values.has(value)) {
                self.actions.tests.push((var, values.only().map_or(values, |value| Values::of(self.seen(var, value)))));
            }
        }
        self.actions.tests.open().sort_unstable_by_key(|&(var, values)| !values.has(packing.background[var as usize]));
        let likeliest = self.actions.tests.pop().unwrap_or((0, Values::ALL));
        self.actions.tests.open().reverse();
        self.actions.tests.close();
        likeliest
    }

    fn add_writes(&mut self) {
        let (groups, Actions { patches, relocations, .. }) = (&self.packing.groups, &mut self.actions);
        let mut patch = |(word, keep, set): Patch| match patches.open().iter_mut().find(|patch| patch.0 == word) {
            Some(patch) => *patch = (word, patch.1 & keep, patch.2 & keep | set),
            None => patches.push((word, keep, set)),
        };
        for &(group, index) in self.removed.iter().filter(|place| matches!(groups[place.0].storage, Storage::Bits(_))) {
            groups[group].patches([index].into_iter(), |(word, _, bit)| patch((word, !bit, 0)));
        }
        for own in self.added.chunk_by(|a, b| a.0 == b.0) {
            let (nth, indices) = (own[0].0, own.iter().map(|place| place.1));
            match &groups[nth].storage {
                Storage::Positions(fields, _) if fields.len() > own.len() => {
                    let from = self.removed.iter().filter(|place| place.0 == nth).map(|place| place.1 as u32);
                    let group = nth as u32;
                    from.zip(indices)
                        .for_each(|(from, to)| relocations.push(Relocation { group, from, to: to as u32 }));
                }
                _ => groups[nth].patches(indices, &mut patch),
            }
        }
        patches.close();
        relocations.close();
    }
}
