//! Runs exact ops on boards where little differs from the background, in time that grows with the pieces alone.

mod packing;

use smallvec::SmallVec;

use super::{Direction, Machine, score};
use crate::engine::analysis::Counts;
use crate::engine::model::{Halt, Lists, Model, Op, Term, Value, Values, Var};
use crate::host::{Budget, Stop};
use crate::search::{Expander, Meter, Price, Space, Successors};
pub use packing::Packing;
use packing::{Patch, Storage};

pub struct Sparse<'a> {
    model: &'a Model,
    direction: Direction,
    pub packing: Packing,
    pub actions: Vec<Action>,
    /// The ops to try for each stored piece, by its slot; last those that need none.
    anchored: Lists<u32>,
    /// The group of the tokens that are left off the board, under walk compression.
    token_group: Option<usize>,
}

/// A group of positions, and from where to where some of them go.
type Relocation = (usize, SmallVec<[(u32, u32); 1]>);

/// A group, and an index in it.
type Place = (usize, usize);
type Places = SmallVec<[Place; 8]>;

#[derive(Default)]
pub struct Action {
    /// The likeliest to fail first.
    tests: SmallVec<[(Var, Values); 2]>,
    /// Only kept to evaluate `never`.
    changes: Vec<(Var, Value, Value)>,
    patches: SmallVec<[Patch; 1]>,
    relocations: Vec<Relocation>,
    pub cost: u64,
    origin: u32,
}

impl Action {
    fn patch(&mut self, (word, keep, set): Patch) {
        match self.patches.iter_mut().find(|patch| patch.0 == word) {
            Some(patch) => *patch = (word, patch.1 & keep, patch.2 & keep | set),
            None => self.patches.push((word, keep, set)),
        }
    }
}

impl<'a> Sparse<'a> {
    /// The ops must be exact. With a token, each must test the place of every token, and they are read as background.
    pub fn new<'o>(
        model: &'a Model,
        (ops, direction): (impl Iterator<Item = &'o Op>, Direction),
        counts: &Counts,
        (background, token): (Value, Option<Value>),
    ) -> Option<Sparse<'a>> {
        let packing = Packing::new(model, counts, background, token)?;
        let token_group = token.and_then(|token| packing.groups.iter().position(|group| group.value == token));
        let anchored = Lists::new(0, std::iter::empty());
        let mut sparse =
            Sparse { model, direction, packing, actions: Vec::with_capacity(ops.size_hint().0), anchored, token_group };
        let mut anchors = Vec::new();
        for (op, index) in ops.zip(0..) {
            let (action, slot) = sparse.action(op, counts)?;
            sparse.actions.push(action);
            anchors.push((slot, index));
        }
        sparse.anchored = Lists::new(sparse.packing.slots + 1, anchors.into_iter());
        Some(sparse)
    }

    /// An op compiled, and the slot of the piece through which it is found.
    fn action(&self, op: &Op, counts: &Counts) -> Option<(Action, usize)> {
        let (packing, groups) = (&self.packing, &self.packing.groups);
        let is_token = |place: &Place| Some(place.0) == self.token_group;
        let hidden = |var: Var, value: Value| match self.token_group {
            Some(group) if groups[group].value == value && !self.model.vocabulary.is_counter(var) => {
                packing.background[var as usize]
            }
            _ => value,
        };
        let (mut pinned, mut removed, mut added): (Places, Places, Places) = Default::default();
        op.tests.iter().filter_map(|&(var, values)| packing.find(var, values.only()?)).for_each(|own| pinned.push(own));
        let anchor = pinned.iter().filter(|place| !is_token(place)).min_by_key(|&&(group, index)| {
            (op.write_to(groups[group].vars[index]).is_none(), counts.of(groups[group].value))
        });
        let mut action = Action { cost: op.cost.fixed()?, origin: op.origin, ..Action::default() };
        for &(var, values) in &op.tests {
            let mut known = anchor.into_iter().flat_map(|&(group, index)| groups[group].cells(index));
            if !known.any(|(own, value)| own == var as usize && values.has(value)) {
                action.tests.push((var, values.only().map_or(values, |value| Values::of(hidden(var, value)))));
            }
        }
        action.tests.sort_unstable_by_key(|&(var, values)| values.has(packing.background[var as usize]));
        for change in op.changes(&self.model.domains) {
            let (var, old, new) = change?;
            packing.find(var, old).into_iter().for_each(|place| removed.push(place));
            packing.find(var, new).into_iter().for_each(|place| added.push(place));
            if !matches!(self.model.never, Term::Const(0)) {
                action.changes.push((var, hidden(var, old), hidden(var, new)));
            }
        }
        // Tokens have walked since the state was stored, so the places of all of them are written.
        pinned.iter().filter(|place| is_token(place) && !removed.contains(place)).for_each(|&place| added.push(place));
        added.sort_unstable();
        for &(group, index) in removed.iter().filter(|place| matches!(groups[place.0].storage, Storage::Bits(_))) {
            groups[group].patches([index].into_iter(), |(word, _, bit)| action.patch((word, !bit, 0)));
        }
        for own in added.chunk_by(|a, b| a.0 == b.0) {
            let (nth, indices) = (own[0].0, own.iter().map(|place| place.1));
            match &groups[nth].storage {
                Storage::Positions(fields, _) if fields.len() > own.len() => {
                    let from = removed.iter().filter(|place| place.0 == nth).map(|place| place.1 as u32);
                    action.relocations.push((nth, from.zip(indices.map(|index| index as u32)).collect()));
                }
                _ => groups[nth].patches(indices, |patch| action.patch(patch)),
            }
        }
        Some((action, anchor.map_or(packing.slots, |&(group, index)| groups[group].first_slot + index)))
    }

    pub fn board(&self) -> Board<'_> {
        Board { sparse: self, values: self.packing.background.clone(), placed: Vec::new(), tokens: SmallVec::new() }
    }
}

/// One state, spread out to a value for each variable.
pub struct Board<'a> {
    sparse: &'a Sparse<'a>,
    pub values: Vec<Value>,
    /// The group and index of everything stored.
    pub placed: Vec<Place>,
    pub tokens: SmallVec<[Var; 4]>,
}

impl Board<'_> {
    pub fn load(&mut self, state: &[u64]) {
        let packing = &self.sparse.packing;
        for (group, index) in self.placed.drain(..) {
            packing.groups[group].cells(index).for_each(|(var, _)| self.values[var] = packing.background[var]);
        }
        self.tokens.clear();
        for (nth, group) in packing.groups.iter().enumerate() {
            if Some(nth) == self.sparse.token_group {
                group.each(state, |index| self.tokens.push(group.vars[index]));
                continue;
            }
            group.each(state, |index| {
                group.cells(index).for_each(|(var, value)| self.values[var] = value);
                self.placed.push((nth, index));
            });
        }
    }

    /// The variables that differ from the background.
    pub fn occupied(&self) -> impl Iterator<Item = usize> {
        self.placed.iter().flat_map(|&(group, index)| self.sparse.packing.groups[group].cells(index)).map(|cell| cell.0)
    }

    /// Replaces `ops` by those whose tests hold.
    pub fn applicable(&self, ops: &mut Vec<u32>) {
        let Sparse { packing, actions, anchored, .. } = self.sparse;
        ops.clear();
        let holds =
            |op: &u32| actions[*op as usize].tests.iter().all(|&(var, values)| values.has(self.values[var as usize]));
        for slot in
            self.placed.iter().map(|&(group, index)| packing.groups[group].first_slot + index).chain([packing.slots])
        {
            ops.extend(anchored.of(slot).iter().copied().filter(holds));
        }
    }

    fn holds(&self, term: &Term) -> Result<bool, Halt> {
        term.holds(&|var| self.values[var as usize].into())
    }

    pub fn is_goal(&self) -> Result<bool, Stop> {
        self.holds(&self.sparse.model.goal).map_err(|_| Stop::Fault)
    }

    /// Appends the state that an applicable op leads to, unless `never` forbids it.
    pub fn apply(&mut self, op: u32, state: &[u64], into: &mut Vec<u64>) -> Result<bool, Stop> {
        let (sparse, action) = (self.sparse, &self.sparse.actions[op as usize]);
        if !matches!(sparse.model.never, Term::Const(0)) {
            action.changes.iter().for_each(|&(var, _, new)| self.values[var as usize] = new);
            let is_forbidden = self.holds(&sparse.model.never);
            action.changes.iter().for_each(|&(var, old, _)| self.values[var as usize] = old);
            if is_forbidden.or_else(|halt| sparse.direction.excuse(halt).map(|()| true))? {
                return Ok(false);
            }
        }
        let start = into.len();
        into.extend(state.iter().copied());
        let after = &mut into[start..];
        action.patches.iter().for_each(|&(word, keep, set)| after[word] = after[word] & keep | set);
        action.relocations.iter().for_each(|(group, moves)| sparse.packing.groups[*group].relocate(after, moves));
        Ok(true)
    }
}

impl Space for Sparse<'_> {
    fn words(&self) -> usize {
        self.packing.words
    }

    fn work(&self, _: u64) -> u64 {
        1 + self.packing.words as u64
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(Thread { board: self.board(), ops: Vec::new(), meter: Meter::new(budget) })
    }
}

impl Machine for Sparse<'_> {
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

struct Thread<'a> {
    board: Board<'a>,
    /// Those that apply on the board.
    ops: Vec<u32>,
    meter: Meter<'a>,
}

impl Expander for Thread<'_> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let Thread { board, ops, meter } = self;
        meter.begin(into);
        for (source, state) in states.chunks_exact(board.sparse.packing.words).enumerate() {
            board.load(state);
            board.applicable(ops);
            for &op in ops.iter() {
                if board.apply(op, state, &mut into.states)? {
                    let action = &board.sparse.actions[op as usize];
                    into.close_named(source, Price::of_move(action.cost), action.origin);
                    meter.note(into)?;
                }
            }
        }
        Ok(())
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        self.board.load(state);
        self.board.is_goal()
    }

    fn score(&mut self, state: &[u64]) -> Result<Option<i64>, Stop> {
        score(self.board.sparse.model, self.is_goal(state)?, &|var| self.board.values[var as usize].into())
    }
}
