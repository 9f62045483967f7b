//! The state that a program works on. Every write is logged, so that it can be undone, and keeps the indexes true.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::engine::core::{LAYERS, Symbol};

/// Of planes, and of watches: one bit of a word for each.
pub const MOST: usize = 64;

/// A layer of a cell, [`LAYERS`] to each index of the frame; and after those, a counter.
pub type Slot = usize;

#[inline(always)]
pub fn slot(index: usize, layer: usize) -> Slot {
    index * LAYERS + layer
}

/// A slot, and a symbol or a counter's number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry {
    pub slot: Slot,
    pub value: i64,
}

/// The slots that differ from an earlier state, ascending, with what they hold.
pub type Delta = SmallVec<[Entry; 6]>;

/// What follows from a symbol or counter being written.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    /// The planes whose class has it.
    pub planes: u64,
    /// The watches that it bears on.
    pub watches: u64,
}

#[derive(Clone)]
pub struct Store {
    pub symbols: Vec<Symbol>,
    pub counters: Vec<i64>,
    /// One *plane* after another: a bit for each index, set where a slot holds a member of the plane's class.
    pub planes: Vec<u64>,
    plane_words: usize,
    /// The planes for which `occupied` is kept, so that a large board is scanned in time that grows with its pieces.
    listed_planes: u64,
    /// For each of those, its words that are not zero, ascending.
    pub occupied: Vec<Vec<u32>>,
    /// How many slots hold each symbol.
    pub counts: Vec<u32>,
    /// By symbol, and then by counter.
    traits: Arc<[Traits]>,
    /// The old value of each write since the *root*, the state whose moves are being made.
    pub trail: Vec<Entry>,
    /// The watches that those writes bear on, and the watches that any write has since they were last asked.
    touched: u64,
    stale: u64,
    /// For each watch, how often it has been found changed: at a root, and within a move.
    generations: [[u64; MOST]; 2],
    is_seen: Vec<bool>,
}

#[derive(Clone, Copy)]
pub struct Mark {
    pub writes: usize,
    touched: u64,
}

/// Stays the same for as long as nothing is written that a watch bears on.
#[derive(Clone, Copy)]
pub struct Version {
    /// 0 while that is as at the root. What is known of the root then outlasts the moves that are tried on it.
    pub tier: usize,
    pub generation: u64,
}

impl Store {
    /// `symbols` has a multiple of 64 indices.
    pub fn new(
        symbols: Vec<Symbol>,
        counters: Vec<i64>,
        traits: Vec<Traits>,
        planes: usize,
        listed_planes: u64,
    ) -> Store {
        let (plane_words, slots) = (symbols.len() / LAYERS / 64, symbols.len() + counters.len());
        let (mut bits, mut counts) = (vec![0; planes * plane_words], vec![0; traits.len() - counters.len()]);
        for (slot, &symbol) in symbols.iter().enumerate() {
            counts[symbol as usize] += 1;
            for plane in ones(traits[symbol as usize].planes) {
                bits[plane * plane_words + slot / LAYERS / 64] |= 1 << (slot / LAYERS % 64);
            }
        }
        let mut occupied = vec![Vec::new(); planes];
        for plane in ones(listed_planes) {
            occupied[plane]
                .extend((0..plane_words as u32).filter(|&word| bits[plane * plane_words + word as usize] != 0));
        }
        Store {
            symbols,
            counters,
            planes: bits,
            plane_words,
            listed_planes,
            occupied,
            counts,
            traits: traits.into(),
            trail: Vec::new(),
            touched: 0,
            stale: 0,
            generations: [[1; MOST]; 2],
            is_seen: vec![false; slots],
        }
    }

    pub fn bytes(slots: usize, planes: usize) -> usize {
        slots * (size_of::<Symbol>() + size_of::<bool>()) + planes * slots / LAYERS / 8
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> i64 {
        self.symbols.get(slot).map_or_else(|| self.counters[slot - self.symbols.len()], |&symbol| symbol.into())
    }

    /// Writes without logging, and gives the old value.
    #[inline(always)]
    pub fn put(&mut self, Entry { slot, value }: Entry) -> i64 {
        let Some(held) = self.symbols.get_mut(slot) else { return self.put_counter(slot - self.symbols.len(), value) };
        let (old, new) = (std::mem::replace(held, value as Symbol) as usize, value as usize);
        let (before, after) = (self.traits[old], self.traits[new]);
        self.counts[old] -= 1;
        self.counts[new] += 1;
        self.touched |= before.watches | after.watches;
        self.stale |= before.watches | after.watches;

        let (word, bit, flipped) = (slot / LAYERS / 64, 1 << (slot / LAYERS % 64), before.planes ^ after.planes);
        for plane in ones(flipped) {
            self.planes[plane * self.plane_words + word] ^= bit;
        }
        if flipped & self.listed_planes != 0 {
            self.relist(flipped, word, bit);
        }
        old as i64
    }

    fn put_counter(&mut self, counter: usize, value: i64) -> i64 {
        let watches = self.traits[self.counts.len() + counter].watches;
        (self.touched, self.stale) = (self.touched | watches, self.stale | watches);
        std::mem::replace(&mut self.counters[counter], value)
    }

    fn relist(&mut self, flipped: u64, word: usize, bit: u64) {
        for plane in ones(flipped & self.listed_planes) {
            let (bits, occupied) = (self.planes[plane * self.plane_words + word], &mut self.occupied[plane]);
            if bits & !bit == 0 {
                match occupied.binary_search(&(word as u32)) {
                    Ok(at) => drop(occupied.remove(at)),
                    Err(at) => occupied.insert(at, word as u32),
                }
            }
        }
    }

    #[inline(always)]
    pub fn write(&mut self, entry: Entry) {
        let value = self.put(entry);
        self.trail.push(Entry { value, ..entry });
    }

    #[inline(always)]
    pub fn mark(&self) -> Mark {
        Mark { writes: self.trail.len(), touched: self.touched }
    }

    #[inline]
    pub fn undo(&mut self, mark: Mark) {
        while self.trail.len() > mark.writes
            && let Some(old) = self.trail.pop()
        {
            self.put(old);
        }
        self.touched = mark.touched;
    }

    /// Makes the present state the root.
    #[inline]
    pub fn settle_root(&mut self) {
        debug_assert!(self.trail.is_empty());
        ones(std::mem::take(&mut self.touched)).for_each(|watch| self.generations[0][watch] += 1);
    }

    /// Exchanges the present state with the root, or back.
    pub fn exchange(&mut self, is_backward: bool) {
        let count = self.trail.len();
        for nth in (0..count).map(|nth| if is_backward { count - 1 - nth } else { nth }) {
            self.trail[nth].value = self.put(self.trail[nth]);
        }
    }

    #[inline]
    pub fn version(&mut self, watch: usize) -> Version {
        let (watch, bit) = (watch % MOST, 1 << (watch % MOST));
        if self.touched & bit == 0 {
            return Version { tier: 0, generation: self.generations[0][watch] };
        }
        self.generations[1][watch] += u64::from(self.stale & bit != 0);
        self.stale &= !bit;
        Version { tier: 1, generation: self.generations[1][watch] }
    }

    /// Keeps of the writes since a mark just one for each slot that differs. Later marks are then of no use.
    pub fn compact(&mut self, mark: Mark) {
        let mut kept = mark.writes;
        for nth in mark.writes..self.trail.len() {
            let entry = self.trail[nth];
            self.trail[kept] = entry;
            kept += usize::from(!std::mem::replace(&mut self.is_seen[entry.slot], true));
        }
        let firsts = std::mem::replace(&mut kept, mark.writes);
        for nth in mark.writes..firsts {
            let entry = self.trail[nth];
            self.is_seen[entry.slot] = false;
            self.trail[kept] = entry;
            kept += usize::from(self.get(entry.slot) != entry.value);
        }
        self.trail.truncate(kept);
    }

    /// Whether the state differs from that at a mark. It may [compact](Store::compact) the writes since.
    #[inline]
    pub fn differs(&mut self, mark: Mark) -> bool {
        let Some(&first) = self.trail.get(mark.writes) else { return false };
        if self.get(first.slot) == first.value {
            self.compact(mark);
        }
        self.trail.len() > mark.writes
    }

    pub fn delta(&self, mark: Mark) -> Delta {
        let mut delta = Delta::from_slice(&self.trail[mark.writes..]);
        delta.sort_by_key(|entry| entry.slot);
        delta.dedup_by_key(|entry| entry.slot);
        delta.retain(|entry| std::mem::replace(&mut entry.value, self.get(entry.slot)) != entry.value);
        delta
    }
}

/// The places of the bits that are set.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
