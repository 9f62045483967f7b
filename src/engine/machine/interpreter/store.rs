//! The state that a program works on. Every write is logged, so that it can be undone, and keeps the indexes true.

use smallvec::SmallVec;

use super::room::{Array, INDICES, PLANE_WORDS, Room, SLOTS, SYMBOLS};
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
    /// For a symbol: the number of slots that hold it, plus the sum of those slots times 2³². It may wrap.
    tally: u64,
}

pub type Symbols<R> = <R as Room>::Array<Symbol, SLOTS>;
pub type Planes<R> = <R as Room>::Array<u64, PLANE_WORDS>;

#[derive(Clone)]
pub struct Store<R: Room> {
    pub symbols: Symbols<R>,
    slots: usize,
    /// One *plane* after another: a bit for each index, set where a slot holds a member of the plane's class.
    pub planes: Planes<R>,
    /// The planes for which `occupied` is kept, so that a large board is scanned in time that grows with its pieces.
    listed_planes: u64,
    /// For each of those, its words that are not zero, ascending.
    pub occupied: Vec<Vec<u32>>,
    /// By symbol.
    traits: R::Array<Traits, SYMBOLS>,
    pub counters: Vec<i64>,
    counter_watches: Vec<u64>,
    /// The old value of each write since the *root*, the state whose moves are being made.
    pub trail: Vec<Entry>,
    /// The watches that those writes bear on, and the watches that any write has since they were last asked.
    touched: u64,
    stale: u64,
    /// Yet to be added to both, which spares a write one of them.
    unread: u64,
    /// For each watch, how often it has been found changed: at a root, and within a move.
    generations: [[u64; MOST]; 2],
    /// For each slot, the last compaction that met it.
    met: Vec<u16>,
    compactions: u16,
}

/// What a slot adds to the tally of its symbol.
#[inline(always)]
fn share(slot: Slot) -> u64 {
    (slot as u64) << 32 | 1
}

/// The words of one plane, where there are so many slots.
#[inline(always)]
pub fn plane_words<R: Room>(slots: usize) -> usize {
    if R::IS_SMALL { INDICES / 64 } else { slots / LAYERS / 64 }
}

pub fn bytes(slots: usize, planes: usize) -> usize {
    slots * (size_of::<Symbol>() + size_of::<u16>()) + planes * slots / LAYERS / 8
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

impl<R: Room> Store<R> {
    /// `symbols` has a multiple of 64 indices.
    pub fn new(
        symbols: Vec<Symbol>,
        counters: Vec<i64>,
        mut traits: Vec<Traits>,
        planes: usize,
        listed_planes: u64,
    ) -> Store<R> {
        let (plane_words, slots) = (plane_words::<R>(symbols.len()), symbols.len());
        let counter_watches = traits.drain(traits.len() - counters.len()..).map(|counter| counter.watches).collect();
        let mut bits = vec![0; planes * plane_words];
        for (slot, &symbol) in symbols.iter().enumerate() {
            traits[symbol as usize].tally = traits[symbol as usize].tally.wrapping_add(share(slot));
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
            symbols: Array::of(symbols),
            slots,
            planes: Array::of(bits),
            listed_planes,
            occupied,
            traits: Array::of(traits),
            met: vec![0; slots + counters.len()],
            compactions: 0,
            counters,
            counter_watches,
            trail: Vec::new(),
            touched: 0,
            stale: 0,
            unread: 0,
            generations: [[1; MOST]; 2],
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> i64 {
        if slot < self.slots { self.symbols[slot].into() } else { self.counters[slot - self.slots] }
    }

    /// How many slots hold a symbol.
    #[inline(always)]
    pub fn count(&self, symbol: usize) -> u32 {
        self.traits[symbol].tally as u32
    }

    /// The index that holds a symbol, if there is just one.
    #[inline(always)]
    pub fn sole_index(&self, symbol: usize) -> Option<usize> {
        (self.count(symbol) == 1).then(|| (self.traits[symbol].tally >> 32) as usize / LAYERS)
    }

    /// Writes without logging, and gives the old value.
    #[inline(always)]
    pub fn put(&mut self, Entry { slot, value }: Entry) -> i64 {
        if slot >= self.slots {
            self.unread |= self.counter_watches[slot - self.slots];
            return std::mem::replace(&mut self.counters[slot - self.slots], value);
        }
        let old = std::mem::replace(&mut self.symbols[slot], value as Symbol);
        self.traits[old as usize].tally = self.traits[old as usize].tally.wrapping_sub(share(slot));
        self.traits[value as usize].tally = self.traits[value as usize].tally.wrapping_add(share(slot));
        let (before, after) = (&self.traits[old as usize], &self.traits[value as usize]);
        let flipped = before.planes ^ after.planes;
        self.unread |= before.watches | after.watches;

        let (word, bit) = (slot / LAYERS / 64, 1 << (slot / LAYERS % 64));
        for plane in ones(flipped) {
            self.planes[plane * plane_words::<R>(self.slots) + word] ^= bit;
        }
        if !R::IS_SMALL && flipped & self.listed_planes != 0 {
            self.relist(flipped, word, bit);
        }
        old.into()
    }

    #[inline(always)]
    fn read_watches(&mut self) {
        let unread = std::mem::take(&mut self.unread);
        self.touched |= unread;
        self.stale |= unread;
    }

    fn relist(&mut self, flipped: u64, word: usize, bit: u64) {
        for plane in ones(flipped & self.listed_planes) {
            let (bits, occupied) =
                (self.planes[plane * plane_words::<R>(self.slots) + word], &mut self.occupied[plane]);
            if bits & !bit == 0 {
                match occupied.binary_search(&(word as u32)) {
                    Ok(at) => drop(occupied.remove(at)),
                    Err(at) => occupied.insert(at, word as u32),
                }
            }
        }
    }

    #[inline(never)]
    pub fn write(&mut self, entries: &[Entry]) {
        entries.iter().for_each(|&entry| self.write_one(entry));
    }

    #[inline(always)]
    pub fn write_one(&mut self, entry: Entry) {
        let value = self.put(entry);
        self.trail.push(Entry { value, ..entry });
    }

    #[inline(always)]
    pub fn mark(&self) -> Mark {
        Mark { writes: self.trail.len(), touched: self.touched | self.unread }
    }

    #[inline(always)]
    pub fn undo(&mut self, mark: Mark) {
        if self.trail.len() > mark.writes {
            self.take_back(mark.writes);
        }
        self.read_watches();
        self.touched = mark.touched;
    }

    #[inline(never)]
    fn take_back(&mut self, kept: usize) {
        while self.trail.len() > kept
            && let Some(old) = self.trail.pop()
        {
            self.put(old);
        }
    }

    /// Makes the present state the root.
    #[inline]
    pub fn settle_root(&mut self) {
        debug_assert!(self.trail.is_empty());
        self.read_watches();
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
        self.read_watches();
        if self.touched & bit == 0 {
            return Version { tier: 0, generation: self.generations[0][watch] };
        }
        self.generations[1][watch] += u64::from(self.stale & bit != 0);
        self.stale &= !bit;
        Version { tier: 1, generation: self.generations[1][watch] }
    }

    /// Keeps of the writes since a mark just one for each slot that differs. Later marks are then of no use.
    pub fn compact(&mut self, mark: Mark) {
        if self.compactions == u16::MAX {
            self.met.fill(0);
            self.compactions = 0;
        }
        self.compactions += 1;
        let mut kept = mark.writes;
        for nth in mark.writes..self.trail.len() {
            let entry = self.trail[nth];
            let is_first = std::mem::replace(&mut self.met[entry.slot], self.compactions) != self.compactions;
            if is_first && self.get(entry.slot) != entry.value {
                self.trail[kept] = entry;
                kept += 1;
            }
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
