//! Ops compiled to masks and shifts on packed states.

use smallvec::SmallVec;

use super::anchors::Anchors;
use super::condition::{Compiler, Condition};
use super::digest::Digest;
use super::matcher::{BLOCK_OPS, Matcher, Pending};
use super::packing::Packing;
use crate::engine::model::{Cost, Halt, Op, Source, Term, Var, Vocabulary};
use crate::search::Width;

/// Up to this many words, every op has a mask for each, which spares the loop over its patches.
const MASKED_WORDS: usize = 3;

pub struct Table {
    pub matcher: Matcher,
    /// With one, the matcher looks at that. There is none unless the ops have terms.
    pub digest: Option<Digest>,
    pub actions: Vec<Action>,
    /// Apart from the actions, since many an op gets no further.
    pub guards: Vec<Condition>,
    /// For each op and word: the bits to keep and those to set.
    masks: Vec<[u64; 2]>,
    pub has_terms: bool,
    has_copies: bool,
}

pub struct Action {
    patches: SmallVec<[(usize, [u64; 2]); 1]>,
    copies: SmallVec<[Shift; 1]>,
    computed: Vec<(Var, Term)>,
    pub cost: Cost,
    pub origin: u32,
}

/// Copies all the fields that go from one word to another by the same distance.
struct Shift {
    from: u32,
    to: u32,
    rotation: u32,
    mask: u64,
}

impl Table {
    pub fn new(ops: &[Op], packing: &Packing, conditions: &mut Compiler, room: &mut usize) -> Option<Table> {
        let actions: Vec<Action> = ops.iter().map(|op| Action::new(op, packing)).collect();
        let mut masks = Vec::new();
        if packing.words <= MASKED_WORDS {
            masks = vec![[u64::MAX, 0]; actions.len() * packing.words];
            for (action, masks) in actions.iter().zip(masks.chunks_mut(packing.words)) {
                action.patches.iter().for_each(|&(word, patch)| masks[word] = patch);
            }
        }
        let has_terms = ops.iter().any(Op::has_terms);
        let has_copies = actions.iter().any(|action| !action.copies.is_empty());
        // A matcher for each op would take too much room.
        let guard = |op: &Op| op.guard.as_ref().map_or(Condition::TRUE, |guard| conditions.add(guard, &mut 0));
        let guards = ops.iter().map(guard).collect();
        let digest = if has_terms { Digest::new(ops, packing) } else { None };
        *room = room.checked_sub(digest.as_ref().map_or(0, Digest::bytes))?;
        let matched = digest.as_ref().map_or(packing, |digest| &digest.packing);
        let matcher = Matcher::new(ops, Anchors::new(ops, BLOCK_OPS, conditions.model, matched, *room), matched, room)?;
        Some(Table { matcher, digest, actions, guards, masks, has_terms, has_copies })
    }

    /// Writes what some ops without terms make of their states. Apart from its caller, it keeps the tables in registers.
    #[inline(never)]
    pub fn apply(&self, pass: &[Pending], width: impl Width, states: &[u64], into: &mut [u64]) {
        for (one, after) in pass.iter().zip(into.chunks_exact_mut(width.words())) {
            let before = width.nth(states, one.source as usize);
            self.begin(one.op(), width, before, after);
            if self.has_copies {
                self.actions[one.op()].copy(before, after);
            }
        }
    }

    /// Writes the state with the op's constant writes made, and the fields of its other writes cleared.
    #[inline(always)]
    pub fn begin(&self, op: usize, width: impl Width, before: &[u64], after: &mut [u64]) {
        if width.words() <= MASKED_WORDS {
            let masks = &self.masks[op * width.words()..][..width.words()];
            return (0..width.words()).for_each(|word| after[word] = before[word] & masks[word][0] | masks[word][1]);
        }
        after.copy_from_slice(before);
        self.actions[op].patch(after);
    }
}

impl Action {
    fn new(op: &Op, packing: &Packing) -> Action {
        let (patches, copies, computed) = Default::default();
        let mut action = Action { patches, copies, computed, cost: op.cost.clone(), origin: op.origin };
        for (var, source) in &op.writes {
            let (word, mask, bits) =
                packing.bits(*var, if let Source::Const(value) = source { (*value).into() } else { 0 });
            let bits = if let Source::Const(_) = source { bits } else { 0 };
            match action.patches.iter_mut().find(|patch| patch.0 == word) {
                Some((_, [keep, set])) => (*keep, *set) = (*keep & !mask, *set | bits),
                None => action.patches.push((word, [!mask, bits])),
            }
            match source {
                Source::Const(_) => {}
                Source::Computed(term) => action.computed.push((*var, (**term).clone())),
                Source::Copy(from) => {
                    let (from, to) = (packing.fields[*from as usize], packing.fields[*var as usize]);
                    let key = (from.word, to.word, to.shift.wrapping_sub(from.shift) % u64::BITS);
                    match action.copies.iter_mut().find(|shift| (shift.from, shift.to, shift.rotation) == key) {
                        Some(shift) => shift.mask |= mask,
                        None => action.copies.push(Shift { from: key.0, to: key.1, rotation: key.2, mask }),
                    }
                }
            }
        }
        action
    }

    #[inline]
    fn patch(&self, state: &mut [u64]) {
        self.patches.iter().for_each(|&(word, [keep, set])| state[word] = state[word] & keep | set);
    }

    #[inline(always)]
    pub fn copy(&self, before: &[u64], after: &mut [u64]) {
        for shift in &self.copies {
            after[shift.to as usize] |= before[shift.from as usize].rotate_left(shift.rotation) & shift.mask;
        }
    }

    /// Does what the masks could not.
    #[inline(always)]
    pub fn complete(
        &self,
        before: &[u64],
        after: &mut [u64],
        packing: &Packing,
        vocabulary: &Vocabulary,
    ) -> Result<(), Halt> {
        self.copy(before, after);
        if self.computed.is_empty() { Ok(()) } else { self.evaluate(before, after, packing, vocabulary) }
    }

    fn evaluate(
        &self,
        before: &[u64],
        after: &mut [u64],
        packing: &Packing,
        vocabulary: &Vocabulary,
    ) -> Result<(), Halt> {
        let read = |var| packing.get(before, var);
        for (var, term) in &self.computed {
            packing.set(after, *var, vocabulary.value_for(*var, term.evaluate(&read)?).ok_or(Halt::NoMatch)?);
        }
        Ok(())
    }
}
