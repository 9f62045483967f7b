//! Exact ops, compiled for a sparse packing.

use itertools::Itertools;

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

/// Ops are tested in blocks, with a bit for each.
pub type Block = u32;

/// What some ops of a block ask of a variable, and others the opposite.
#[derive(Clone, Copy)]
pub struct Test {
    pub var: Var,
    pub values: Values,
    /// The ops that fail where the variable has none of the values, and where it has one.
    pub failing: [Block; 2],
    pub block: u32,
}

/// All but `anchored` and `tests` are by the index of an op.
pub struct Actions {
    /// The ops to try for each stored piece, by its slot; last those that need none.
    pub anchored: Lists<u32>,
    /// Theirs, block by block.
    pub tests: Lists<Test>,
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
            tests: Lists::with_capacity(packing.slots + 1, count / (packing.slots + 1)),
            changes: Lists::with_capacity(count, 0),
            patches: Lists::with_capacity(count, 1),
            relocations: Lists::with_capacity(count, 0),
            costs: Vec::with_capacity(count),
            origins: Vec::with_capacity(count),
        };
        let (pinned, removed, added) = Default::default();
        let mut compiler = Compiler { model, counts, packing, actions, pinned, removed, added };
        let ops = ops.collect_vec();
        let slots = ops.iter().zip(0..).map(|(&op, index)| Some((compiler.add(op)?, index)));
        let anchored = Lists::new(packing.slots + 1, slots.collect::<Option<Vec<_>>>()?.into_iter());

        let groups = packing.groups.iter().enumerate();
        let anchors = groups.flat_map(|(nth, group)| (0..group.vars.len()).map(move |index| Some((nth, index))));
        for (slot, anchor) in anchors.chain([None]).enumerate() {
            for (own, block) in anchored.of(slot).chunks(Block::BITS as usize).zip(0..) {
                compiler.add_tests(own.iter().map(|&op| ops[op as usize]), block, anchor);
            }
            compiler.actions.tests.close();
        }
        Some(Actions { anchored, ..compiler.actions })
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
    fn add(&mut self, placed: Placed) -> Option<usize> {
        self.actions.costs.push(placed.op.cost.fixed()?);
        self.actions.origins.push(placed.op.origin);
        self.find_places(placed)?;
        self.add_writes();
        Some(self.anchor().map_or(self.packing.slots, |(group, index)| self.packing.groups[group].first_slot + index))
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

    /// Leaves out those that the anchor answers.
    fn add_tests<'o>(&mut self, ops: impl Iterator<Item = Placed<'o>>, block: u32, anchor: Option<Place>) {
        let first = self.actions.tests.open().len();
        for (nth, op) in ops.enumerate() {
            for (var, values) in op.tests() {
                let known = anchor.and_then(|(group, index)| self.packing.groups[group].part_at(index, var));
                if known.is_some_and(|value| values.has(value)) {
                    continue;
                }
                let values = values.only().map_or(values, |value| Values::of(self.seen(var, value)));
                let domain = self.model.domains[var as usize];
                let is_alike = |test: &&mut Test| test.var == var && [values, domain & !values].contains(&test.values);
                match self.actions.tests.open()[first..].iter_mut().find(is_alike) {
                    Some(test) => test.failing[usize::from(test.values != values)] |= 1 << nth,
                    None => self.actions.tests.push(Test { var, values, failing: [1 << nth, 0], block }),
                }
            }
        }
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
