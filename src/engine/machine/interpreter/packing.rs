//! A state as a search stores it: a few bits for each slot that can change, and a list of the symbols that have much
//! room to roam. Any number of symbols fits, and any counter.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;

use super::frame::Frame;
use super::store::{Entry, Slot, slot};
use crate::engine::core::{Class, LAYERS, Program, Survey, Symbol, members};
use crate::engine::machine;
use crate::engine::model::Value;

/// Slots for each piece, from which on it may be listed.
const ROOM: usize = 4;
/// A list takes longer to keep, so it must save this share of the bits.
const LEAST_SAVING: f64 = 0.4;

/// Bits of a state that lie within one word.
#[derive(Clone, Copy, Default)]
struct Field {
    word: u32,
    shift: u8,
    bits: u8,
}

#[derive(Clone, Copy, Default)]
struct Site {
    /// Its bits of a word.
    mask: u64,
    word: u32,
    /// Where its codes and its symbols begin.
    table: u32,
}

pub struct Packing {
    pub words: usize,
    /// By slot.
    sites: Vec<Site>,
    /// Tables with an entry for each symbol, and their inverses. Under a listed symbol, a slot has the background's code.
    codes: Vec<u32>,
    symbols: Vec<Symbol>,
    /// For each word, the bits that belong to sites; and for each of those bits, its slot.
    site_bits: Vec<u64>,
    owners: Vec<u32>,
    /// Each with its least value.
    counters: Vec<(Field, i64)>,
    list: List,
    /// No level has more states.
    pub most_states: f64,
}

/// An *item* of it is a slot and a symbol in one number. They ascend, and 0 is none.
#[derive(Default)]
struct List {
    /// All of one size.
    fields: Vec<Field>,
    /// The first of those in each word, and the places of all that it has.
    rows: Vec<(Field, Range<usize>)>,
    /// The listed symbols of each layer, and each symbol's place among them.
    symbols: [Vec<Symbol>; LAYERS],
    ranks: Vec<Option<u32>>,
    rank_bits: u32,
    /// Slots are counted from here.
    before_first: Slot,
}

/// Stands for no item where the list is read out, since it comes after all others.
const NO_ITEM: u64 = u64::MAX;

/// A packed state with its list read out.
#[derive(Clone, Default)]
pub struct Opened {
    pub words: Vec<u64>,
    /// One for each field, and [`NO_ITEM`] after those.
    items: Vec<u64>,
}

/// A packed state that is being made of another.
pub struct Edit<'a> {
    packing: &'a Packing,
    before: &'a Opened,
    state: &'a mut [u64],
    items: &'a mut Vec<u64>,
}

impl Edit<'_> {
    #[inline(always)]
    pub fn set(&mut self, entry: Entry) {
        self.packing.set_field(self.state, entry);
        if self.packing.has_list() && entry.slot < self.packing.sites.len() {
            self.packing.list.set(self.items, entry);
        }
    }

    #[inline(always)]
    pub fn finish(self) {
        let fields = &self.packing.list.fields;
        if fields.is_empty() {
            return;
        }
        self.items.resize(fields.len() + 1, NO_ITEM);
        assert!(self.items[fields.len()] == NO_ITEM, "the survey foresees every new piece");
        for ((field, &new), &old) in fields.iter().zip(&*self.items).zip(&self.before.items) {
            if new != old {
                field.set(self.state, if new == NO_ITEM { 0 } else { new });
            }
        }
    }
}

fn bits_for(values: usize) -> u32 {
    values.next_power_of_two().trailing_zeros()
}

impl Field {
    fn next(used: &mut usize, bits: u32) -> Field {
        let first = if *used % 64 + bits as usize > 64 { used.next_multiple_of(64) } else { *used };
        *used = first + bits as usize;
        if bits == 0 {
            Field::default()
        } else {
            Field { word: (first / 64) as u32, shift: (first % 64) as u8, bits: bits as u8 }
        }
    }

    /// Not shifted, for fewer than 64 bits.
    #[inline(always)]
    fn mask(self) -> u64 {
        (1_u64 << (self.bits % 64)).wrapping_sub(1) | u64::from(self.bits / 64).wrapping_neg()
    }

    #[inline(always)]
    fn get(self, state: &[u64]) -> u64 {
        state[self.word as usize] >> self.shift & self.mask()
    }

    #[inline(always)]
    fn set(self, state: &mut [u64], value: u64) {
        let word = &mut state[self.word as usize];
        *word = *word & !(self.mask() << self.shift) | value << self.shift;
    }
}

/// The slots that start with one symbol.
struct Sort {
    first: Symbol,
    slots: usize,
    later: Class,
}

impl Sort {
    /// What its field must tell apart.
    fn unlisted(&self, listed: &Class, program: &Program) -> Class {
        let (alphabet, mut unlisted) = (&program.alphabet, self.later.clone());
        if !unlisted.is_disjoint(listed) {
            unlisted.difference_with(listed);
            unlisted.insert(alphabet.background()[alphabet.layer(self.first)] as usize);
        }
        unlisted
    }
}

impl Packing {
    pub const BYTES_PER_SLOT: usize = size_of::<Site>() + 2 * size_of::<u32>();

    pub fn has_list(&self) -> bool {
        !self.list.fields.is_empty()
    }

    pub fn counter_bits(&self, counter: usize) -> (usize, u64) {
        let field = self.counters[counter].0;
        (field.word as usize, field.mask() << field.shift)
    }

    /// Where a slot lies, unless it never changes or symbols are listed. They must be few enough to be values.
    pub fn field(&self, slot: Slot) -> Option<machine::Field> {
        let Site { mask, word, table } = Some(self.sites[slot]).filter(|site| site.mask != 0 && !self.has_list())?;
        let (symbols, bits) = (&self.symbols[table as usize..], mask.count_ones());
        let coded =
            (0..1 << bits).zip(symbols).filter(|&(code, &symbol)| self.codes[(table + symbol) as usize] == code);
        let values = coded.map(|own| *own.1 as Value).collect();
        Some(machine::Field { word: word as usize, shift: mask.trailing_zeros(), bits, values })
    }

    pub fn new(program: &Program, survey: &Survey, frame: &Frame) -> Packing {
        let alphabet = &program.alphabet;
        let drawn = alphabet.symbols().zip(&survey.drawn).filter(|own| *own.1 > 0);
        let sorts = drawn.map(|(first, &slots)| Sort { first, slots, later: survey.later(first) });
        let sorts = sorts.filter(|sort| sort.later.count_ones(..) > 1).collect_vec();
        let slot_bits = bits_for(frame.words.len() * 64 * LAYERS + 1);
        let (listed, capacity) = listed(program, survey, &sorts, slot_bits);

        let (mut codes, mut symbols) = (vec![0; alphabet.len()], vec![0; alphabet.len()]);
        let (mut tables, mut by_symbol, mut most_states) = (HashMap::default(), vec![(0, 0); alphabet.len()], 1.0);
        for sort in &sorts {
            let unlisted = sort.unlisted(&listed, program);
            let count = unlisted.count_ones(..);
            let table = *tables.entry(unlisted).or_insert_with_key(|unlisted| {
                let (table, background) = (codes.len(), alphabet.background()[alphabet.layer(sort.first)]);
                let code = |symbol| members(unlisted).position(|own| own == symbol).unwrap_or(0) as u32;
                codes.resize(table + alphabet.len(), code(background));
                members(unlisted).zip(0..).for_each(|(symbol, code)| codes[table + symbol as usize] = code);
                symbols.extend(members(unlisted).chain(std::iter::repeat(background)).take(alphabet.len()));
                table as u32
            });
            by_symbol[sort.first as usize] = (table, bits_for(count));
            most_states *= (count as f64).powf(sort.slots as f64);
        }

        let (mut used, mut sites) = (0, vec![Site::default(); frame.len * LAYERS]);
        let (mut site_bits, mut owners) = (Vec::new(), Vec::new());
        for (layer, (index, start)) in
            (0..LAYERS).flat_map(|layer| frame.indices().zip(&program.start).map(move |own| (layer, own)))
        {
            let (table, bits) = by_symbol[start[layer] as usize];
            let field = Field::next(&mut used, bits);
            sites[slot(index, layer)] = Site { mask: field.mask() << field.shift, word: field.word, table };
            if bits > 0 {
                site_bits.resize(field.word as usize + 1, 0);
                site_bits[field.word as usize] |= field.mask() << field.shift;
                owners.resize(used, slot(index, layer) as u32);
            }
        }
        let counters = program.counters.iter().map(|counter| {
            let greatest = counter.high.abs_diff(counter.low);
            most_states *= greatest as f64 + 1.0;
            (Field::next(&mut used, u64::BITS - greatest.leading_zeros()), counter.low)
        });
        let counters = counters.collect();

        let mut list = List {
            ranks: vec![None; alphabet.len()],
            before_first: slot(frame.words.start * 64, 0) - 1,
            ..List::default()
        };
        for symbol in members(&listed) {
            let own = &mut list.symbols[alphabet.layer(symbol)];
            list.ranks[symbol as usize] = Some(own.len() as u32);
            own.push(symbol);
        }
        list.rank_bits = bits_for(list.symbols.iter().map(Vec::len).max().unwrap_or(0));
        list.fields = (0..capacity).map(|_| Field::next(&mut used, slot_bits + list.rank_bits)).collect();
        for row in list.fields.chunk_by(|a, b| a.word == b.word) {
            let first = list.rows.last().map_or(0, |last| last.1.end);
            list.rows.push((row[0], first..first + row.len()));
        }
        let places: usize = sorts.iter().map(|sort| sort.slots * sort.later.intersection_count(&listed)).sum();
        most_states *= (1..=capacity).map(|nth| (places + nth) as f64 / nth as f64).product::<f64>();
        Packing {
            words: used.div_ceil(64).max(1),
            sites,
            codes,
            symbols,
            site_bits,
            owners,
            counters,
            list,
            most_states,
        }
    }

    /// The state in which the slots that can change hold what is given.
    pub fn pack(&self, entries: impl Iterator<Item = Entry>) -> Vec<u64> {
        let (mut state, mut items) = (vec![0; self.words], Vec::new());
        for entry in entries {
            self.set_field(&mut state, entry);
            if entry.slot < self.sites.len() {
                items.extend(self.list.item(entry));
            }
        }
        items.sort_unstable();
        self.list.fields.iter().zip(items).for_each(|(field, item)| field.set(&mut state, item));
        state
    }

    #[inline(always)]
    fn set_field(&self, state: &mut [u64], Entry { slot, value }: Entry) {
        match self.sites.get(slot) {
            Some(&Site { mask, word, table }) => {
                let (word, code) = (&mut state[word as usize], self.codes[table as usize + value as usize]);
                *word = *word & !mask | u64::from(code).wrapping_shl(mask.trailing_zeros());
            }
            None => {
                let (field, low) = self.counters[slot - self.sites.len()];
                field.set(state, value.abs_diff(low));
            }
        }
    }

    /// Appends a copy of a state. `items` is working memory.
    #[inline(always)]
    pub fn edit<'a>(&'a self, before: &'a Opened, items: &'a mut Vec<u64>, into: &'a mut Vec<u64>) -> Edit<'a> {
        let start = into.len();
        into.extend_from_slice(&before.words);
        if self.has_list() {
            items.clone_from(&before.items);
        }
        Edit { packing: self, before, state: &mut into[start..], items }
    }

    /// Only the words that differ from those which it held are read out again.
    #[inline]
    pub fn open(&self, state: &[u64], into: &mut Opened) {
        if into.words.is_empty() {
            (into.words, into.items) = (vec![0; self.words], vec![NO_ITEM; self.list.fields.len() + 1]);
        }
        for (first, places) in &self.list.rows {
            let mut word = state[first.word as usize];
            if word == into.words[first.word as usize] {
                continue;
            }
            word >>= first.shift;
            for item in &mut into.items[places.clone()] {
                *item = if word & first.mask() == 0 { NO_ITEM } else { word & first.mask() };
                word >>= first.bits;
            }
        }
        into.words.copy_from_slice(state);
    }

    #[inline(always)]
    fn symbol(&self, site: Site, word: u64) -> Symbol {
        self.symbols[site.table as usize + (word & site.mask).wrapping_shr(site.mask.trailing_zeros()) as usize]
    }

    /// Writes that make one state of another.
    #[inline(always)]
    pub fn changes(&self, old: &Opened, new: &Opened, mut write: impl FnMut(Entry)) {
        let in_field = |slot: Slot| {
            let site = self.sites[slot];
            Entry { slot, value: self.symbol(site, new.words[site.word as usize]).into() }
        };
        for (word, ((bits, old), new)) in self.site_bits.iter().zip(&old.words).zip(&new.words).enumerate() {
            let mut differing = (old ^ new) & bits;
            while differing != 0 {
                let slot = self.owners[word * 64 + differing.trailing_zeros() as usize] as Slot;
                let site = self.sites[slot];
                differing &= !site.mask;
                write(Entry { slot, value: self.symbol(site, *new).into() });
            }
        }
        for (&(field, low), slot) in self.counters.iter().zip(self.sites.len()..) {
            if field.get(&old.words) != field.get(&new.words) {
                write(Entry { slot, value: low.wrapping_add_unsigned(field.get(&new.words)) });
            }
        }

        let (list, mut nth_old, mut nth_new) = (&self.list, 0, 0);
        loop {
            let (gone, come) = (old.items[nth_old], new.items[nth_new]);
            if gone == come {
                if gone == NO_ITEM {
                    return;
                }
                (nth_old, nth_new) = (nth_old + 1, nth_new + 1);
                continue;
            }
            let (left, entered) = (gone >> list.rank_bits, come >> list.rank_bits);
            write(if left < entered { in_field(list.slot(gone)) } else { list.entry(come) });
            nth_old += usize::from(left <= entered);
            nth_new += usize::from(left >= entered);
        }
    }
}

impl List {
    #[inline]
    fn item(&self, Entry { slot, value }: Entry) -> Option<u64> {
        self.ranks[value as usize].map(|rank| ((slot - self.before_first) as u64) << self.rank_bits | u64::from(rank))
    }

    #[inline]
    fn slot(&self, item: u64) -> Slot {
        (item >> self.rank_bits) as Slot + self.before_first
    }

    #[inline]
    fn entry(&self, item: u64) -> Entry {
        let (slot, rank) = (self.slot(item), item & ((1 << self.rank_bits) - 1));
        Entry { slot, value: self.symbols[slot % LAYERS][rank as usize].into() }
    }

    #[inline]
    fn set(&self, items: &mut Vec<u64>, entry: Entry) {
        let place = entry.slot - self.before_first;
        let least = (place as u64) << self.rank_bits;
        let at = items.partition_point(|&item| item < least);
        match (items[at] >> self.rank_bits == place as u64, self.item(entry)) {
            (true, Some(item)) => items[at] = item,
            (true, None) => drop(items.remove(at)),
            (false, Some(item)) => items.insert(at, item),
            (false, None) => {}
        }
    }
}

/// The symbols that are better listed, and the most that there can be of them.
fn listed(program: &Program, survey: &Survey, sorts: &[Sort], slot_bits: u32) -> (Class, usize) {
    let (alphabet, arriving) = (&program.alphabet, survey.arriving());
    let slots: usize = sorts.iter().map(|sort| sort.slots).sum();
    let roaming = alphabet.class(members(&arriving).filter(|&symbol| survey.drawn[symbol as usize] * ROOM <= slots));
    let weights = survey.weights(&roaming);
    let listed = alphabet.class(members(&roaming).filter(|&symbol| weights[symbol as usize] > 0));
    let capacity = survey.most(&listed).filter(|_| !listed.is_clear());

    let field_bits = |listed: &Class| {
        let bits = |sort: &Sort| sort.slots * bits_for(sort.unlisted(listed, program).count_ones(..)) as usize;
        sorts.iter().map(bits).sum::<usize>()
    };
    let with_list = |capacity| field_bits(&listed) + capacity * (slot_bits + bits_for(listed.count_ones(..))) as usize;
    let without = field_bits(&alphabet.none());
    match capacity {
        Some(capacity) if without > 64 && with_list(capacity) as f64 <= without as f64 * (1.0 - LEAST_SAVING) => {
            (listed, capacity)
        }
        _ => (alphabet.none(), 0),
    }
}
