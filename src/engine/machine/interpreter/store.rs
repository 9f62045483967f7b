//! The state that a program works on. Every write is logged, so that it can be undone, and keeps the indexes true.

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
    /// For a symbol, how many slots hold it.
    count: u32,
}

#[derive(Clone)]
pub struct Store {
    pub symbols: Vec<Symbol>,
    /// One *plane* after another: a bit for each index, set where a slot holds a member of the plane's class.
    pub planes: Vec<u64>,
    plane_words: usize,
    /// By symbol.
    traits: Vec<Traits>,
    pub counters: Counters,
    pub lists: Lists,
    /// The old value of each write since the *root*, the state whose moves are being made.
    pub trail: Vec<Entry>,
    /// The watches that those writes bear on, and the watches that any write has since they were last asked.
    touched: u64,
    stale: u64,
    /// For each watch, how often it has been found changed: at a root, and within a move.
    generations: [[u64; MOST]; 2],
    is_seen: Vec<bool>,
}

#[derive(Clone)]
pub struct Counters {
    pub values: Vec<i64>,
    watches: Vec<u64>,
}

/// The words of some planes that are not zero, so that a large board is scanned in time that grows with its pieces.
#[derive(Clone)]
pub struct Lists {
    planes: u64,
    /// By plane, ascending.
    pub occupied: Vec<Vec<u32>>,
}

/// Writes without logging. It holds what every write needs apart from the store, where that can stay in registers.
pub struct Pen<'a> {
    symbols: &'a mut [Symbol],
    planes: &'a mut [u64],
    plane_words: usize,
    traits: &'a mut [Traits],
    counters: &'a mut Counters,
    lists: &'a mut Lists,
    watches: u64,
}

impl Pen<'_> {
    /// Gives the old value.
    #[inline(always)]
    pub fn put(&mut self, Entry { slot, value }: Entry) -> i64 {
        let Some(held) = self.symbols.get_mut(slot) else {
            let counter = slot - self.symbols.len();
            self.watches |= self.counters.watches[counter];
            return std::mem::replace(&mut self.counters.values[counter], value);
        };
        let old = std::mem::replace(held, value as Symbol);
        let before = &mut self.traits[old as usize];
        before.count -= 1;
        let (planes, watches) = (before.planes, before.watches);
        let after = &mut self.traits[value as usize];
        after.count += 1;
        self.watches |= watches | after.watches;

        let (word, bit, flipped) = (slot / LAYERS / 64, 1 << (slot / LAYERS % 64), planes ^ after.planes);
        for plane in ones(flipped) {
            self.planes[plane * self.plane_words + word] ^= bit;
        }
        if flipped & self.lists.planes != 0 {
            self.lists.update(flipped, &self.planes[word..], self.plane_words, slot / LAYERS);
        }
        old.into()
    }
}

impl Lists {
    /// After the bit of an index has flipped in some planes, which are given from its word on.
    #[inline(never)]
    fn update(&mut self, flipped: u64, planes: &[u64], plane_words: usize, index: usize) {
        let (word, bit) = (index / 64, 1 << (index % 64));
        for plane in ones(flipped & self.planes).filter(|&plane| planes[plane * plane_words] & !bit == 0) {
            let occupied = &mut self.occupied[plane];
            match occupied.binary_search(&(word as u32)) {
                Ok(at) => drop(occupied.remove(at)),
                Err(at) => occupied.insert(at, word as u32),
            }
        }
    }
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
        mut traits: Vec<Traits>,
        planes: usize,
        listed_planes: u64,
    ) -> Store {
        let (plane_words, slots) = (symbols.len() / LAYERS / 64, symbols.len() + counters.len());
        let watches = traits.drain(traits.len() - counters.len()..).map(|counter| counter.watches).collect();
        let mut bits = vec![0; planes * plane_words];
        for (slot, &symbol) in symbols.iter().enumerate() {
            traits[symbol as usize].count += 1;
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
            planes: bits,
            plane_words,
            traits,
            counters: Counters { values: counters, watches },
            lists: Lists { planes: listed_planes, occupied },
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
        self.symbols.get(slot).map_or_else(|| self.counters.values[slot - self.symbols.len()], |&symbol| symbol.into())
    }

    /// How many slots hold a symbol.
    #[inline(always)]
    pub fn count(&self, symbol: usize) -> u32 {
        self.traits[symbol].count
    }

    /// Lends a pen, and the trail.
    #[inline(always)]
    pub fn with_pen(&mut self, write: impl FnOnce(&mut Pen, &mut Vec<Entry>)) {
        let mut pen = Pen {
            symbols: &mut self.symbols,
            planes: &mut self.planes,
            plane_words: self.plane_words,
            traits: &mut self.traits,
            counters: &mut self.counters,
            lists: &mut self.lists,
            watches: 0,
        };
        write(&mut pen, &mut self.trail);
        self.touched |= pen.watches;
        self.stale |= pen.watches;
    }

    #[inline(never)]
    pub fn write(&mut self, entries: &[Entry]) {
        self.with_pen(|pen, trail| {
            for &entry in entries {
                trail.push(Entry { value: pen.put(entry), ..entry });
            }
        });
    }

    #[inline(always)]
    pub fn mark(&self) -> Mark {
        Mark { writes: self.trail.len(), touched: self.touched }
    }

    #[inline(always)]
    pub fn undo(&mut self, mark: Mark) {
        if self.trail.len() > mark.writes {
            self.take_back(mark.writes);
        }
        self.touched = mark.touched;
    }

    #[inline(never)]
    fn take_back(&mut self, kept: usize) {
        self.with_pen(|pen, trail| {
            for &old in trail[kept..].iter().rev() {
                pen.put(old);
            }
            trail.truncate(kept);
        });
    }

    /// Makes the present state the root.
    #[inline]
    pub fn settle_root(&mut self) {
        debug_assert!(self.trail.is_empty());
        ones(std::mem::take(&mut self.touched)).for_each(|watch| self.generations[0][watch] += 1);
    }

    /// Exchanges the present state with the root, or back.
    pub fn exchange(&mut self, is_backward: bool) {
        self.with_pen(|pen, trail| {
            let count = trail.len();
            for nth in (0..count).map(|nth| if is_backward { count - 1 - nth } else { nth }) {
                trail[nth].value = pen.put(trail[nth]);
            }
        });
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
