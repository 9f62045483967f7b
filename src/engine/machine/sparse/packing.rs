//! Only what differs from the background: a rare value as positions, a common one as bits.

use std::iter::repeat;
use std::num::NonZeroU32;
use std::ops::Range;

use itertools::Itertools;

use crate::engine::analysis::Counts;
use crate::engine::model::{Model, Value, Values, Var};

/// One value, and the variables that can have it.
pub struct Group {
    pub value: Value,
    pub vars: Vec<Var>,
    /// For each variable from the first on: its index, plus one.
    indices: Vec<Option<NonZeroU32>>,
    /// The number of its first variable among those of all groups.
    pub first_slot: usize,
    /// For the first cell of a rigid piece, the distance to each of its other cells, which are not stored.
    pub later_parts: Vec<usize>,
    pub storage: Storage,
}

pub enum Storage {
    /// A bit for each variable, from this bit of the state on.
    Bits(usize),
    /// The indices of the variables that have it, ascending; each at a word and shift, under the mask. Where pieces
    /// can be lost, the last fields may hold the mask itself, for none.
    Positions(Vec<(usize, u32)>, u64),
}

pub struct Packing {
    pub words: usize,
    /// For each variable, the value that is not stored.
    pub background: Vec<Value>,
    /// Those of them that stand in cells or floors that can change.
    unstored: Values,
    pub groups: Vec<Group>,
    pub slots: usize,
    /// The group of the tokens that are left off the board, under walk compression.
    pub token_group: Option<usize>,
}

/// Bits to keep and bits to set in one word.
pub type Patch = (usize, u64, u64);

impl Packing {
    /// `token`, if given, is always stored as positions. `None` if a variable is too wide.
    pub fn new(model: &Model, counts: &Counts, background: Value, token: Option<Value>) -> Option<Packing> {
        let vocabulary = &model.vocabulary;
        let cells = vocabulary.layout.cells() as Var;
        let background: Vec<Value> =
            (0..model.start.len() as Var).map(|var| model.background(var, background)).collect();
        // The variables of each value, among the contents, the floors, and each counter.
        let (mut members, mut as_background) = (Vec::<(Var, Vec<Vec<Var>>)>::new(), Values::NONE);
        for var in model.live_vars() {
            if vocabulary.wide(var).is_some() {
                return None;
            }
            let own = Values::of(background[var as usize]);
            as_background = as_background | if vocabulary.is_counter(var) { Values::NONE } else { own };
            let sort = if vocabulary.is_counter(var) { var } else { var / cells * cells };
            if members.last().is_none_or(|last| last.0 != sort) {
                members.push((sort, vec![Vec::new(); Values::LIMIT]));
            }
            let (_, by_value) = members.last_mut()?;
            for value in (model.domains[var as usize] & !own).iter() {
                by_value[usize::from(value)].push(var);
            }
        }
        if token.is_some_and(|token| as_background.has(token)) {
            return None;
        }

        let mut packing =
            Packing { words: 1, background, unstored: as_background, groups: Vec::new(), slots: 0, token_group: None };
        let mut used = 0;
        let members = members.into_iter().flat_map(|(sort, by_value)| repeat(sort).zip(0..=Value::MAX).zip(by_value));
        for ((sort, value), vars) in members.filter(|(_, vars)| !vars.is_empty()) {
            // A counter's value may have the same number as a piece.
            let is_content = sort == 0 && cells > 0;
            let (shape, is_token) =
                (vocabulary.shape(value).filter(|_| is_content), is_content && token == Some(value));
            let whole = shape
                .filter(|shape| (0..shape.offsets.len()).all(|nth| !as_background.has(shape.first + nth as Value)));
            if whole.is_some_and(|shape| shape.first != value) && !is_token {
                continue;
            }
            let codes = vars.len() + usize::from(!counts.conserved.has(value));
            let (bits, count) = (codes.next_power_of_two().trailing_zeros().max(1) as usize, counts.of(value));
            let is_countable = !vocabulary.is_counter(sort) && counts.conserved.has(value) && !as_background.has(value);
            let storage = if is_token || is_countable && (count == 1 || count * bits * 2 < vars.len()) {
                let fields = (0..count).map(|_| {
                    used = if used % 64 + bits > 64 { usize::next_multiple_of(used, 64) } else { used } + bits;
                    ((used - bits) / 64, ((used - bits) % 64) as u32)
                });
                Storage::Positions(fields.collect(), (1 << bits) - 1)
            } else {
                used += vars.len();
                Storage::Bits(used - vars.len())
            };
            let distance =
                |&(down, right): &(isize, isize)| (down * vocabulary.layout.columns as isize + right) as usize;
            let later_parts = whole.iter().flat_map(|shape| &shape.offsets[1..]).map(distance).collect();
            let first_slot = packing.slots;
            packing.slots += vars.len();
            let mut indices = vec![None; (vars[vars.len() - 1] - vars[0]) as usize + 1];
            vars.iter().zip(1..).for_each(|(var, index)| indices[(var - vars[0]) as usize] = NonZeroU32::new(index));
            packing.groups.push(Group { value, vars, indices, first_slot, later_parts, storage });
        }
        packing.words = used.div_ceil(64).max(1);
        packing.token_group = packing.groups.iter().position(|group| Some(group.value) == token);
        Some(packing)
    }

    /// The group and index at which it is stored that a variable has a value, unless that goes without saying.
    #[inline]
    pub fn find(&self, var: Var, value: Value) -> Option<(usize, usize)> {
        for (nth, group) in self.groups.iter().enumerate() {
            if group.value == value
                && let Some(index) = group.index(var)
            {
                return Some((nth, index));
            }
        }
        None
    }

    pub fn pack(&self, values: &[u64]) -> Vec<u64> {
        let mut state = vec![0; self.words];
        for group in &self.groups {
            let held = group.vars.iter().positions(|&var| values[var as usize] == u64::from(group.value));
            group.patches(held, |(word, _, set)| state[word] |= set);
        }
        state
    }

    /// Appends each cell or floor that can change and has one of the values. Of a rigid piece, ask for the first cell.
    pub fn locate(&self, model: &Model, state: &[u64], wanted: Values, into: &mut Vec<(Var, Value)>) {
        let is_on_board = |var: Var| !model.vocabulary.is_counter(var);
        if !(wanted & self.unstored).is_empty() {
            let values = self.unpack(state);
            let all = model.live_vars().filter(|&var| is_on_board(var)).map(|var| (var, values[var as usize] as Value));
            return into.extend(all.filter(|own| wanted.has(own.1)));
        }
        for group in self.groups.iter().filter(|group| wanted.has(group.value) && is_on_board(group.vars[0])) {
            group.each(state, |index| into.push((group.vars[index], group.value)));
        }
    }

    pub fn unpack(&self, state: &[u64]) -> Vec<u64> {
        let mut values: Vec<u64> = self.background.iter().map(|&value| value.into()).collect();
        self.each_stored(state, |var, value| values[var] = value.into());
        values
    }

    /// Takes the values of one state to those of another, and appends the variables that differ.
    pub fn read_changes(&self, old: &[u64], state: &[u64], values: &mut [u64], changed: &mut Vec<Var>) {
        /// Marks what was stored in the old state, until it is found in the new one.
        const LEFT: u64 = 1 << Value::BITS;
        self.each_stored(old, |var, _| values[var] |= LEFT);
        self.each_stored(state, |var, value| {
            if std::mem::replace(&mut values[var], value.into()) & !LEFT != u64::from(value) {
                changed.push(var as Var);
            }
        });
        self.each_stored(old, |var, _| {
            if values[var] & LEFT != 0 {
                values[var] = self.background[var].into();
                changed.push(var as Var);
            }
        });
    }

    #[inline(always)]
    fn each_stored(&self, state: &[u64], mut visit: impl FnMut(usize, Value)) {
        for group in &self.groups {
            group.each(state, |index| group.cells(index).for_each(|(var, value)| visit(var, value)));
        }
    }
}

impl Group {
    #[inline]
    pub fn index(&self, var: Var) -> Option<usize> {
        Some((*self.indices.get(var.checked_sub(self.vars[0])? as usize)?)?.get() as usize - 1)
    }

    /// Visits the index of each variable that has the value, ascending.
    #[inline(always)]
    pub fn each(&self, state: &[u64], mut visit: impl FnMut(usize)) {
        match &self.storage {
            Storage::Positions(fields, mask) => {
                let indices = fields.iter().map(|&(word, shift)| (state[word] >> shift & mask) as usize);
                indices.take_while(|&index| index < self.vars.len()).for_each(visit)
            }
            &Storage::Bits(first) => {
                let own: Range<usize> = first..first + self.vars.len();
                for (word, &bits) in state.iter().enumerate().take(own.end.div_ceil(64)).skip(first / 64) {
                    let mut bits = bits
                        & u64::MAX << first.saturating_sub(word * 64)
                        & u64::MAX >> ((word + 1) * 64).saturating_sub(own.end);
                    while bits != 0 {
                        visit(word * 64 + bits.trailing_zeros() as usize - first);
                        bits &= bits - 1;
                    }
                }
            }
        }
    }

    /// The variables and values that one stored index stands for.
    #[inline(always)]
    pub fn cells(&self, index: usize) -> impl Iterator<Item = (usize, Value)> {
        let first = self.vars[index] as usize;
        let later = self
            .later_parts
            .iter()
            .zip(self.value + 1..)
            .map(move |(distance, value)| (first.wrapping_add(*distance), value));
        std::iter::once((first, self.value)).chain(later)
    }

    /// The value that one stored index gives a variable, if any.
    pub fn part_at(&self, index: usize, var: Var) -> Option<Value> {
        match (var as usize).wrapping_sub(self.vars[index] as usize) {
            0 => Some(self.value),
            distance => Some(self.value + 1 + self.later_parts.iter().position(|&own| own == distance)? as Value),
        }
    }

    /// Hands over what sets the given indices; for positions they must be all of them, ascending.
    pub fn patches(&self, indices: impl Iterator<Item = usize>, take: impl FnMut(Patch)) {
        match &self.storage {
            Storage::Bits(first) => {
                indices.map(|index| ((first + index) / 64, u64::MAX, 1 << ((first + index) % 64))).for_each(take)
            }
            Storage::Positions(fields, mask) => fields
                .iter()
                .zip(indices.chain(repeat(*mask as usize)))
                .map(|(&(word, shift), index)| (word, !(mask << shift), (index as u64) << shift))
                .for_each(take),
        }
    }

    /// Replaces one of the positions by another. No branch depends on them, since no processor could predict their order.
    #[inline]
    pub fn relocate(&self, state: &mut [u64], from: u64, to: u64) {
        let Storage::Positions(fields, mask) = &self.storage else { return };
        let read = |state: &[u64], field: Option<&(usize, u32)>| {
            field.map_or(u64::MAX, |&(word, shift)| state[word] >> shift & mask)
        };
        let (mut old, mut last_kept) = (read(state, fields.first()), 0);
        for (nth, &(word, shift)) in fields.iter().enumerate() {
            let next = read(state, fields.get(nth + 1));
            let kept = std::hint::select_unpredictable(old < from, old, next);
            state[word] ^= (old ^ to.min(kept).max(last_kept)) << shift;
            (old, last_kept) = (next, kept);
        }
    }
}
