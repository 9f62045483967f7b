//! Runs exact ops on boards where little differs from the background, in time that grows with the pieces alone.

mod packing;

use smallvec::SmallVec;

use super::analysis::{Counts, Distances};
use super::model::{Halt, Lists, Model, Op, Term, Value, Values, Var};
use super::{Direction, Machine};
use crate::search::{Expander, Meter, Price, Space, Stop, Successors};
pub use packing::Packing;
use packing::{Patch, Storage};

pub struct Sparse<'a> {
    model: &'a Model,
    direction: Direction,
    distances: Option<&'a Distances>,
    pub packing: Packing,
    pub actions: Vec<Action>,
    /// The ops to try for each stored piece, by its slot; last those that need none.
    anchored: Lists<u32>,
    /// The group of the tokens that are left off the board, under walk compression.
    token_group: Option<usize>,
}

pub struct Action {
    /// The likeliest to fail first.
    tests: SmallVec<[(Var, Values); 2]>,
    changes: SmallVec<[(Var, Value, Value); 4]>,
    patches: SmallVec<[Patch; 2]>,
    relocations: Vec<(usize, SmallVec<[(u32, u32); 1]>)>,
    pub cost: u64,
}

impl<'a> Sparse<'a> {
    /// The ops must be exact. With a token, each must test the place of every token, and they are read as background.
    pub fn new(
        model: &'a Model,
        (ops, direction): (&[Op], Direction),
        counts: &Counts,
        (background, token): (Value, Option<Value>),
        distances: Option<&'a Distances>,
    ) -> Option<Sparse<'a>> {
        let packing = Packing::new(model, counts, background, token)?;
        let cells = model.vocabulary.layout.cells() as Var;
        let token_group = token.and_then(|token| packing.groups.iter().position(|group| group.value == token));
        let hidden = |var: Var, value: Value| if var < cells && Some(value) == token { background } else { value };
        let (mut actions, mut anchors) = (Vec::new(), Vec::new());
        for (op, index) in ops.iter().zip(0..) {
            let pinned =
                || op.tests.iter().filter_map(|&(var, values)| Some((var, packing.find(var, values.only()?)?)));
            let anchor = pinned()
                .filter(|(_, (group, _))| Some(*group) != token_group)
                .min_by_key(|(var, (group, _))| (op.write_to(*var).is_none(), counts.of(packing.groups[*group].value)));
            anchors
                .push((anchor.map_or(packing.slots, |(_, (group, at))| packing.groups[group].first_slot + at), index));
            let tests = op.tests.iter().filter(|test| Some(test.0) != anchor.map(|anchor| anchor.0));
            let mut tests: SmallVec<_> = tests
                .map(|&(var, values)| (var, values.only().map_or(values, |value| Values::of(hidden(var, value)))))
                .collect();
            tests.sort_by_key(|&(var, values): &(Var, Values)| values.has(packing.background[var as usize]));
            let changes: SmallVec<[_; 4]> = op.changes(&model.domains).collect::<Option<_>>()?;
            let (mut patches, mut relocations) = (SmallVec::new(), Vec::new());
            let removed: SmallVec<[_; 4]> =
                changes.iter().filter_map(|&(var, old, _)| packing.find(var, old)).collect();
            let added: SmallVec<[_; 4]> = changes.iter().filter_map(|&(var, _, new)| packing.find(var, new)).collect();
            for (nth, group) in packing.groups.iter().enumerate() {
                let own = |ends: &[(usize, usize)]| {
                    ends.iter().filter(|end| end.0 == nth).map(|end| end.1).collect::<SmallVec<[_; 4]>>()
                };
                let (removed, mut added) = (own(&removed), own(&added));
                match &group.storage {
                    _ if Some(nth) == token_group => {
                        added.extend(
                            pinned()
                                .filter(|(_, (group, at))| *group == nth && !removed.contains(at))
                                .map(|(_, (_, at))| at),
                        );
                        added.sort_unstable();
                    }
                    Storage::Bits(_) => patches
                        .extend(group.patches(removed.into_iter()).into_iter().map(|(word, _, bit)| (word, !bit, 0))),
                    Storage::Positions(fields, _) if fields.len() > added.len() && !added.is_empty() => {
                        relocations.push((
                            nth,
                            removed.iter().zip(&added).map(|(&from, &to)| (from as u32, to as u32)).collect(),
                        ));
                        continue;
                    }
                    Storage::Positions(..) => added.sort_unstable(),
                }
                patches.extend(group.patches(added.into_iter()));
            }
            let changes =
                changes.into_iter().map(|(var, old, new)| (var, hidden(var, old), hidden(var, new))).collect();
            actions.push(Action { tests, changes, patches, relocations, cost: op.cost.fixed()? });
        }
        let anchored = Lists::new(packing.slots + 1, anchors.into_iter());
        Some(Sparse { model, direction, distances, packing, actions, anchored, token_group })
    }

    pub fn board(&self) -> Board<'_> {
        Board { sparse: self, values: self.packing.background.clone(), placed: Vec::new(), tokens: SmallVec::new() }
    }

    pub fn estimate(&self, state: &[u64]) -> Option<Price> {
        let Some(distances) = self.distances else { return Some(Price::ZERO) };
        let mut sum = Some(Price::ZERO);
        for (_, group) in self.packing.groups.iter().enumerate().filter(|(nth, _)| Some(*nth) != self.token_group) {
            group.each(state, |index| {
                sum = sum.zip(distances.estimate(std::iter::once((group.vars[index], group.value)))).map(|(a, b)| a + b)
            });
        }
        sum
    }
}

/// One state, spread out to a value for each variable.
pub struct Board<'a> {
    sparse: &'a Sparse<'a>,
    pub values: Vec<Value>,
    /// The group and index of everything stored.
    pub placed: Vec<(usize, usize)>,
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

    fn expander<'a>(&'a self, _: &'a Meter) -> Box<dyn Expander + 'a> {
        Box::new((self.board(), Vec::new()))
    }
}

impl Machine for Sparse<'_> {
    fn pack(&self, values: &[u64]) -> Vec<u64> {
        self.packing.pack(values)
    }

    fn unpack(&self, state: &[u64]) -> Vec<u64> {
        self.packing.unpack(state)
    }
}

/// A board, and room for the ops that apply on it.
impl Expander for (Board<'_>, Vec<u32>) {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let (board, ops) = self;
        for (source, state) in states.chunks_exact(board.sparse.packing.words).enumerate() {
            board.load(state);
            board.applicable(ops);
            for &op in ops.iter() {
                if board.apply(op, state, &mut into.states)? {
                    into.close(source, Price::of_move(board.sparse.actions[op as usize].cost));
                }
            }
        }
        Ok(())
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        self.0.load(state);
        self.0.is_goal()
    }

    fn estimate(&mut self, state: &[u64]) -> Option<Price> {
        self.0.sparse.estimate(state)
    }
}
