//! Sets of visited states, cut into shards so that threads need no locks. Whole states are kept, never hashes alone.

use super::arena::Arena;
use super::{Ranking, Width, with_width};
use crate::host::{Budget, Reservation, Stop};

/// A candidate is one word, then its state. The word holds the candidate's place in its shard, above its source.
pub const SOURCE_BITS: u32 = 20;
pub const SHARDS: usize = 16;
/// Candidates whose slots are fetched together.
pub const GROUP: usize = 32;
/// Neighbouring ranks stay in one shard for a cache line's worth of bits.
const LINE_BITS: u32 = 9;

/// How states are told their shard and their place in it.
#[derive(Clone, Copy)]
pub enum Scheme<'a> {
    Hashed { shards: usize },
    Ranked(&'a dyn Ranking),
}

impl Scheme<'_> {
    pub fn shards(self) -> usize {
        match self {
            Scheme::Hashed { shards } => shards,
            Scheme::Ranked(_) => SHARDS,
        }
    }

    /// Calls back with the index, shard and place of each state.
    #[inline(always)]
    pub fn address(
        self,
        width: impl Width,
        states: &[u64],
        ranks: &mut Vec<u64>,
        mut found: impl FnMut(usize, usize, u64),
    ) {
        match self {
            Scheme::Hashed { shards } => {
                for (index, state) in states.chunks_exact(width.words()).enumerate() {
                    let hash = width.hash(state);
                    found(index, (hash >> SOURCE_BITS) as usize & (shards - 1), hash >> SOURCE_BITS);
                }
            }
            Scheme::Ranked(ranking) => {
                ranking.rank(states, ranks);
                for (index, &rank) in ranks.iter().enumerate() {
                    let line = rank >> LINE_BITS;
                    found(
                        index,
                        line as usize % SHARDS,
                        (line / SHARDS as u64) << LINE_BITS | rank & ((1 << LINE_BITS) - 1),
                    );
                }
            }
        }
    }

    pub fn empty_shard(self, words: usize, budget: &Budget) -> Result<Shard, Stop> {
        let (slots, length) = match self {
            Scheme::Hashed { .. } if words >= WIDE => return Ok(Shard::Wide(Arena::new(budget.reserve(0)?))),
            Scheme::Hashed { .. } => (FIRST_SLOTS, FIRST_SLOTS * words),
            Scheme::Ranked(ranking) => (0, (((ranking.size() >> LINE_BITS) as usize / SHARDS + 1) << LINE_BITS) / 64),
        };
        let memory = budget.reserve(length * 8)?;
        Ok(Shard::Narrow(Table { words: vec![0; length], slots, filled: 0, has_zero: false, memory }))
    }
}

/// The bits of all ranks in order, from the shards of [`Scheme::Ranked`].
pub fn joined(shards: Vec<&Shard>) -> impl Iterator<Item = u64> {
    const LINE_WORDS: usize = (1 << LINE_BITS) / 64;
    let shards = Vec::from_iter(shards.into_iter().map(|shard| match shard {
        Shard::Narrow(table) => table,
        Shard::Wide(_) => unreachable!("ranks are bits"),
    }));
    (0..shards[0].words.len() * SHARDS).map(move |word| {
        let line = word / LINE_WORDS;
        shards[line % SHARDS].words[line / SHARDS * LINE_WORDS + word % LINE_WORDS]
    })
}

const FIRST_SLOTS: usize = 64;
/// From so many words on, a state is too large to stand in a slot of a table that is partly empty.
const WIDE: usize = 4;

pub enum Shard {
    Narrow(Table),
    Wide(Arena),
}

impl Shard {
    /// `stored` is the search's states, in the order of their arrival. Only a wide shard reads them.
    #[inline(always)]
    pub fn contains(&self, width: impl Width, place: u64, state: &[u64], stored: &[u64]) -> bool {
        match self {
            Shard::Narrow(table) => table.contains(width, place, state),
            Shard::Wide(arena) => arena.contains(place << SOURCE_BITS, state, stored),
        }
    }

    /// The word that [`Shard::contains`] reads first.
    #[inline(always)]
    pub fn peek(&self, width: impl Width, place: u64) -> u64 {
        match self {
            Shard::Narrow(table) if table.slots == 0 => table.words[(place / 64) as usize],
            Shard::Narrow(table) => table.words[table.home(place) * width.words()],
            Shard::Wide(arena) => arena.peek(place << SOURCE_BITS),
        }
    }

    /// And the word that it reads next, if that lies elsewhere.
    #[inline(always)]
    pub fn peek_further(&self, width: impl Width, place: u64, stored: &[u64]) -> u64 {
        if let Shard::Wide(arena) = self { arena.peek_state(place << SOURCE_BITS, width.words(), stored) } else { 0 }
    }

    /// Adds the candidates, and appends those that are new to `fresh`.
    pub fn admit(
        &mut self,
        words: usize,
        candidates: &[u64],
        stored: &[u64],
        fresh: &mut Vec<u64>,
    ) -> Result<(), Stop> {
        match self {
            Shard::Narrow(table) => table.admit(words, candidates, fresh),
            Shard::Wide(arena) => arena.admit(words, candidates, stored, fresh),
        }
    }
}

/// One bit for each rank if `slots` is 0, and otherwise a hash table in which all zeros mark a free slot.
pub struct Table {
    words: Vec<u64>,
    slots: usize,
    filled: usize,
    has_zero: bool,
    memory: Reservation,
}

impl Table {
    #[inline(always)]
    fn home(&self, place: u64) -> usize {
        (place >> (64 - SOURCE_BITS - self.slots.trailing_zeros())) as usize
    }

    /// The slot that holds a state, or else the free one where it belongs.
    #[inline(always)]
    fn probe(&self, width: impl Width, place: u64, state: &[u64]) -> Result<usize, usize> {
        let mut slot = self.home(place);
        loop {
            let held = width.nth(&self.words, slot);
            if width.equal(held, state) {
                return Ok(slot);
            }
            if is_zero(held) {
                return Err(slot);
            }
            slot = (slot + 1) & (self.slots - 1);
        }
    }

    #[inline(always)]
    fn contains(&self, width: impl Width, place: u64, state: &[u64]) -> bool {
        match self.slots {
            0 => self.words[(place / 64) as usize] >> (place % 64) & 1 == 1,
            _ if is_zero(state) => self.has_zero,
            _ => self.probe(width, place, state).is_ok(),
        }
    }

    fn admit(&mut self, words: usize, candidates: &[u64], fresh: &mut Vec<u64>) -> Result<(), Stop> {
        if self.slots > 0 {
            return with_width!(words, |width| self.admit_hashed(width, candidates, fresh));
        }
        with_width!(words, |width| self.admit_ranked(width, candidates, fresh));
        Ok(())
    }

    /// Without a branch on whether a state is new, which no processor could predict.
    fn admit_ranked(&mut self, width: impl Width, candidates: &[u64], fresh: &mut Vec<u64>) {
        let (size, bits) = (width.words() + 1, &mut self.words[..]);
        for group in candidates.chunks(64 * size) {
            let places = group.chunks_exact(size).map(|candidate| candidate[0] >> SOURCE_BITS);
            // Loads that depend on nothing overlap, so this fetches the group's words for the price of one.
            std::hint::black_box(places.clone().fold(0, |sum, place| sum ^ bits[(place / 64) as usize]));
            let mut are_new = places.enumerate().fold(0_u64, |are_new, (nth, place)| {
                let word = &mut bits[(place / 64) as usize];
                let old = std::mem::replace(word, *word | 1 << (place % 64));
                are_new | (!old >> (place % 64) & 1) << nth
            });
            while are_new != 0 {
                fresh.extend_from_slice(&group[are_new.trailing_zeros() as usize * size..][..size]);
                are_new &= are_new - 1;
            }
        }
    }

    fn admit_hashed(&mut self, width: impl Width, candidates: &[u64], fresh: &mut Vec<u64>) -> Result<(), Stop> {
        const CACHED_WORDS: usize = 1 << 14;
        const HUGE_WORDS: usize = 1 << 19;
        let size = width.words() + 1;
        for group in candidates.chunks(GROUP * size) {
            // A small table stays emptier, since there the time goes into probing and not into fetching. A huge one
            // of single words gets fuller, since many of its probes are in one line of the cache.
            let sixths = match self.words.len() {
                ..=CACHED_WORDS => 2,
                HUGE_WORDS.. if width.words() == 1 => 5,
                _ => 4,
            };
            while (self.filled + GROUP) * 6 > self.slots * sixths {
                self.grow(width)?;
            }
            // Most candidates are in their home slots already. Without a branch, the loads that tell so overlap.
            let mut doubtful = group.chunks_exact(size).enumerate().fold(0_u32, |doubtful, (nth, candidate)| {
                let held = width.nth(&self.words, self.home(candidate[0] >> SOURCE_BITS));
                doubtful | u32::from(!width.equal(held, &candidate[1..]) | is_zero(held)) << nth
            });
            while doubtful != 0 {
                let candidate = &group[doubtful.trailing_zeros() as usize * size..][..size];
                doubtful &= doubtful - 1;
                let state = &candidate[1..size];
                if is_zero(state) {
                    if !std::mem::replace(&mut self.has_zero, true) {
                        fresh.extend_from_slice(candidate);
                    }
                } else if let Err(slot) = self.probe(width, candidate[0] >> SOURCE_BITS, state) {
                    self.words[slot * width.words()..][..width.words()].copy_from_slice(state);
                    self.filled += 1;
                    fresh.extend_from_slice(&candidate[..size]);
                }
            }
        }
        Ok(())
    }

    fn grow(&mut self, width: impl Width) -> Result<(), Stop> {
        let factor = if self.words.len() < 1 << 13 { 4 } else { 2 };
        self.memory.set(self.words.len() * (factor + 1) * 8)?;
        let larger = vec![0; self.words.len() * factor];
        let old = std::mem::replace(&mut self.words, larger);
        self.slots *= factor;
        for state in old.chunks_exact(width.words()).filter(|state| !is_zero(state)) {
            let (Ok(slot) | Err(slot)) = self.probe(width, width.hash(state) >> SOURCE_BITS, state);
            self.words[slot * width.words()..][..width.words()].copy_from_slice(state);
        }
        drop(old);
        self.memory.set(self.words.len() * 8)
    }

    pub fn into_states(self, words: usize) -> Vec<u64> {
        let mut states = self.words;
        let mut end = 0;
        for slot in 0..self.slots {
            if !is_zero(&states[slot * words..][..words]) {
                states.copy_within(slot * words..(slot + 1) * words, end);
                end += words;
            }
        }
        states.truncate(end);
        states.extend(std::iter::repeat_n(0, if self.has_zero { words } else { 0 }));
        states
    }
}

#[inline(always)]
fn is_zero(state: &[u64]) -> bool {
    state.iter().fold(0, |all, word| all | word) == 0
}
