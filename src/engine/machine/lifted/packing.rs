//! A state as what differs from the scenery: a list of the pieces that roam, and a few bits for each other cell that
//! can change. Any number of labels fits, and any counter.

use foldhash::HashMap;
use itertools::Itertools;

use crate::engine::machine::Change;
use crate::engine::machine::program::Working;
use crate::engine::survey::{Member, Survey};
use crate::puzzle::Puzzle;
use crate::puzzle::board::{Cell, Floor, Label, State};
use crate::puzzle::rules::{Game, Rewrite};

/// The cells that start alike, and so can come to hold the same.
pub struct Sort {
    pub count: usize,
    /// In the order of their labels. The cell reads as empty under a listed piece.
    pub contents: Vec<Cell>,
    pub floors: Vec<Floor>,
    /// Whether a listed piece can stand there.
    pub is_open: bool,
    /// What it always reads as, unless it has bits.
    pub scenery: Cell,
    content_bits: u32,
    bits: u32,
}

#[derive(Clone, Copy)]
struct Site {
    sort: u32,
    first_bit: u32,
}

/// Bits of a state that lie within one word.
#[derive(Clone, Copy)]
struct Field {
    first_bit: usize,
    bits: u32,
}

/// While a move runs, a state is its fields and then a word for each listed piece, ascending. A search stores the
/// list in as few bits as will do.
pub struct Packing {
    pub words: usize,
    pub sorts: Vec<Sort>,
    sites: Vec<Site>,
    /// The cells that have bits.
    pub changing: Vec<u32>,
    /// Each with its least value.
    counters: Vec<(Field, i64)>,
    /// What listed pieces can be, in the order of their labels.
    pub listed: Vec<Cell>,
    /// For each label, where its contents begin in `listed`.
    first_listed: Vec<Option<u32>>,
    pub capacity: usize,
    field_bits: usize,
    pub field_words: usize,
    kind_bits: u32,
    entry_bits: u32,
}

fn bits_for(values: usize) -> u32 {
    values.next_power_of_two().trailing_zeros()
}

fn mask(bits: u32) -> u64 {
    ((1_u128 << bits) - 1) as u64
}

impl Field {
    fn next(used: &mut usize, bits: u32) -> Field {
        let first_bit = if *used % 64 + bits as usize > 64 { used.next_multiple_of(64) } else { *used };
        *used = first_bit + bits as usize;
        Field { first_bit, bits }
    }

    #[inline]
    fn get(self, state: &[u64]) -> u64 {
        state[self.first_bit / 64] >> (self.first_bit % 64) & mask(self.bits)
    }

    #[inline]
    fn set(self, state: &mut [u64], value: u64) {
        let (word, shift) = (&mut state[self.first_bit / 64], self.first_bit % 64);
        *word = *word & !(mask(self.bits) << shift) | value << shift;
    }
}

/// The cell of a listed piece, and its index in [`Packing::listed`].
#[inline]
fn parts(entry: u64) -> (usize, usize) {
    ((entry >> 32) as usize, entry as u32 as usize)
}

#[inline]
fn position(contents: &[Cell], content: Cell) -> usize {
    let first = contents.partition_point(|other| other.label() < content.label());
    first + contents[first..].iter().position(|&other| other == content).expect("the survey foresees every content")
}

impl Packing {
    pub const BYTES_PER_CELL: usize = size_of::<Site>() + size_of::<u32>();

    pub fn new(game: Game) -> Packing {
        let (puzzle, survey) = (game.puzzle, Survey::of(game.puzzle));
        let (mut numbers, mut drawn): (HashMap<Cell, u32>, Vec<(Cell, usize)>) = Default::default();
        let site = |cell: &Cell| {
            let sort = *numbers.entry(*cell).or_insert_with(|| {
                drawn.push((cell.looking(0), 0));
                drawn.len() as u32 - 1
            });
            drawn[sort as usize].1 += 1;
            Site { sort, first_bit: 0 }
        };
        let mut sites: Vec<Site> = game.setup.start.cells.iter().map(site).collect();

        let written = survey.written().map(Cell::of);
        let all = drawn.iter().map(|sort| sort.0.content()).chain(written).chain([Cell::EMPTY]).unique();
        let all: Vec<Cell> = all.sorted_by_key(|content| content.label()).collect();
        let later = |&(cell, _): &(Cell, usize)| {
            let labels: Vec<Label> = survey.labels_after(cell.label()).collect();
            let later = all.iter().copied().filter(|content| labels.binary_search(&content.label()).is_ok());
            if labels.len() == 1 { vec![cell.content()] } else { later.collect() }
        };
        let later: Vec<Vec<Cell>> = drawn.iter().map(later).collect();
        let members = listed_labels(&survey, &drawn, &later);
        let is_listed = |cell: &Cell| members[usize::from(cell.label())].is_some();

        let sort = |(&(cell, count), mut contents): (&(Cell, usize), Vec<Cell>)| {
            let is_open = contents.iter().any(is_listed);
            contents.retain(|content| !is_listed(content));
            if is_open && !contents.contains(&Cell::EMPTY) {
                contents.insert(0, Cell::EMPTY);
            }
            let floors: Vec<Floor> =
                if cell.is_void() { vec![cell.floor()] } else { survey.floors_after(cell.floor()).collect() };
            let (content_bits, scenery) = (bits_for(contents.len()), contents[0].on(floors[0]));
            Sort {
                count,
                is_open,
                scenery,
                content_bits,
                bits: content_bits + bits_for(floors.len()),
                contents,
                floors,
            }
        };
        let sorts: Vec<Sort> = drawn.iter().zip(later).map(sort).collect();

        let (mut used, mut changing) = (0, Vec::new());
        let counters = puzzle.counters.iter().map(|counter| {
            let bits = u64::BITS - counter.high.abs_diff(counter.low).leading_zeros();
            (Field::next(&mut used, bits.max(1)), counter.low)
        });
        let counters = counters.collect();
        for (site, cell) in sites.iter_mut().zip(0..).filter(|(site, _)| sorts[site.sort as usize].bits > 0) {
            site.first_bit = Field::next(&mut used, sorts[site.sort as usize].bits).first_bit as u32;
            changing.push(cell);
        }

        let listed: Vec<Cell> = all.into_iter().filter(is_listed).collect();
        let mut first_listed = vec![None; puzzle.labels.len()];
        for (index, content) in listed.iter().enumerate().rev() {
            first_listed[usize::from(content.label())] = Some(index as u32);
        }
        let capacity: usize =
            drawn.iter().filter_map(|&(cell, count)| Some(count * members[usize::from(cell.label())]?.weight)).sum();
        let kind_bits = bits_for(listed.len());
        let entry_bits = kind_bits + bits_for(sites.len() + 1);
        Packing {
            words: (used + capacity * entry_bits as usize).div_ceil(64).max(1),
            sorts,
            sites,
            changing,
            counters,
            listed,
            first_listed,
            capacity,
            field_bits: used,
            field_words: used.div_ceil(64),
            kind_bits,
            entry_bits,
        }
    }

    pub fn most_states(&self, puzzle: &Puzzle) -> f64 {
        let open: usize = self.sorts.iter().filter(|sort| sort.is_open).map(|sort| sort.count).sum();
        let pieces = (1..=self.capacity).map(|nth| (open * self.listed.len() + nth) as f64 / nth as f64);
        let cells =
            self.sorts.iter().map(|sort| ((sort.contents.len() * sort.floors.len()) as f64).powf(sort.count as f64));
        let counters = puzzle.counters.iter().map(|counter| counter.high.abs_diff(counter.low) as f64 + 1.0);
        pieces.chain(cells).chain(counters).product()
    }

    #[inline]
    pub fn sort(&self, cell: usize) -> usize {
        self.sites[cell].sort as usize
    }

    /// Each listed piece's cell and index in `listed`, in reading order.
    #[inline]
    pub fn pieces(&self, state: &[u64]) -> impl Iterator<Item = (usize, usize)> {
        state[self.field_words..].iter().map(|&entry| parts(entry))
    }

    /// Where a cell's entry is in a state, or else where it would go.
    #[inline]
    fn seek(&self, state: &[u64], cell: usize) -> Result<usize, usize> {
        let found = state[self.field_words..].binary_search_by_key(&cell, |&entry| parts(entry).0);
        found.map(|at| at + self.field_words).map_err(|at| at + self.field_words)
    }

    #[inline]
    pub fn get(&self, state: &[u64], cell: usize) -> Cell {
        let site = self.sites[cell];
        let sort = &self.sorts[site.sort as usize];
        let mut under = sort.scenery;
        if sort.bits > 0 {
            let code = Field { first_bit: site.first_bit as usize, bits: sort.bits }.get(state);
            under = sort.contents[(code & mask(sort.content_bits)) as usize]
                .on(sort.floors[(code >> sort.content_bits) as usize]);
        }
        self.seek(state, cell).map_or(under, |at| under.holding(self.listed[parts(state[at]).1]))
    }

    #[inline]
    pub fn set(&self, state: &mut Working, cell: usize, new: Cell) {
        let (site, mut content) = (self.sites[cell], new.content());
        let entry = self.first_listed[usize::from(new.label())].map(|first| {
            let own = std::mem::replace(&mut content, Cell::EMPTY);
            let nth = self.listed[first as usize..].iter().take_while(|&&other| other != own).count();
            (cell as u64) << 32 | (u64::from(first) + nth as u64)
        });
        match (self.seek(state, cell), entry) {
            (Ok(at), Some(entry)) => state[at] = entry,
            (Ok(at), None) => drop(state.remove(at)),
            (Err(at), Some(entry)) => state.insert(at, entry),
            (Err(_), None) => {}
        }
        let sort = &self.sorts[site.sort as usize];
        if sort.bits > 0 {
            let floor = sort.floors.binary_search(&new.floor()).expect("the survey foresees every floor");
            let code = floor << sort.content_bits | position(&sort.contents, content);
            Field { first_bit: site.first_bit as usize, bits: sort.bits }.set(state, code as u64);
        }
    }

    #[inline]
    pub fn counter(&self, state: &[u64], counter: usize) -> i64 {
        let (field, low) = self.counters[counter];
        low.wrapping_add_unsigned(field.get(state))
    }

    #[inline]
    fn set_counter(&self, state: &mut [u64], counter: usize, value: i64) {
        let (field, low) = self.counters[counter];
        field.set(state, value.abs_diff(low));
    }

    #[inline]
    pub fn rewrite(&self, rewrite: &Rewrite, state: &mut Working) {
        rewrite.cells.iter().for_each(|&(cell, new)| self.set(state, cell, new));
        rewrite.counters.iter().for_each(|&(counter, new)| self.set_counter(state, counter, new));
    }

    pub fn pack(&self, plain: &State) -> Vec<u64> {
        let (mut state, mut stored) = (smallvec::smallvec![0; self.field_words], Vec::new());
        plain.cells.iter().enumerate().for_each(|(cell, &content)| self.set(&mut state, cell, content));
        plain.counters.iter().enumerate().for_each(|(counter, &value)| self.set_counter(&mut state, counter, value));
        self.store(&state, &mut stored);
        stored
    }

    /// Appends the state as a search stores it. An entry of 0 is no piece.
    #[inline]
    pub fn store(&self, state: &[u64], into: &mut Vec<u64>) {
        assert!(state.len() <= self.field_words + self.capacity, "the survey foresees every new piece");
        let start = into.len();
        into.extend((0..self.words).map(|word| if word < self.field_words { state[word] } else { 0 }));
        for (nth, (cell, kind)) in self.pieces(state).enumerate() {
            let bit = self.field_bits + nth * self.entry_bits as usize;
            let code = (((cell + 1) << self.kind_bits | kind) as u128) << (bit % 64);
            into[start + bit / 64] |= code as u64;
            if code >> 64 != 0 {
                into[start + bit / 64 + 1] |= (code >> 64) as u64;
            }
        }
    }

    #[inline]
    pub fn load(&self, stored: &[u64]) -> Working {
        let mut state = Working::from_slice(&stored[..self.field_words]);
        if !self.field_bits.is_multiple_of(64) {
            state[self.field_words - 1] &= mask(self.field_bits as u32 % 64);
        }
        let codes = (0..self.capacity).map(|nth| {
            let bit = self.field_bits + nth * self.entry_bits as usize;
            let pair = u128::from(stored.get(bit / 64 + 1).copied().unwrap_or(0)) << 64 | u128::from(stored[bit / 64]);
            (pair >> (bit % 64)) as u64 & mask(self.entry_bits)
        });
        for code in codes.take_while(|&code| code != 0) {
            state.push(((code >> self.kind_bits) - 1) << 32 | code & mask(self.kind_bits));
        }
        state
    }

    pub fn difference(&self, before: &[u64], after: &[u64]) -> Vec<Change> {
        let (before, after, mut changes) = (self.load(before), self.load(after), Vec::new());
        let listed = self.pieces(&before).chain(self.pieces(&after)).map(|piece| piece.0);
        for cell in listed.chain(self.changing.iter().map(|&cell| cell as usize)).sorted().dedup() {
            let (old, new) = (self.get(&before, cell), self.get(&after, cell));
            if old.content() != new.content() {
                changes.push(Change::Content(cell, new.content()));
            }
            if old.floor() != new.floor() {
                changes.push(Change::Floor(cell, new.floor()));
            }
        }
        let changed =
            (0..self.counters.len()).filter(|&counter| self.counter(&before, counter) != self.counter(&after, counter));
        changes.extend(changed.map(|counter| Change::Counter(counter, self.counter(&after, counter))));
        changes
    }
}

/// By label, the pieces that are listed: those whose number has a bound, and that have room to roam.
fn listed_labels(survey: &Survey, drawn: &[(Cell, usize)], later: &[Vec<Cell>]) -> Vec<Option<Member>> {
    /// Cells for each piece, from which on a list is the smaller.
    const ROOM: usize = 4;
    let families = survey.bounded_families();
    let member = |cell: &Cell| families[usize::from(cell.label())];
    let (mut pieces, mut room) = (vec![0; families.len()], vec![0; families.len()]);
    for ((cell, count), later) in drawn.iter().zip(later) {
        member(cell).into_iter().for_each(|own| pieces[own.family] += count * own.weight);
        later.iter().filter_map(member).map(|own| own.family).unique().for_each(|family| room[family] += count);
    }
    let roams = |family: usize| pieces[family] * ROOM <= room[family];
    let listed: usize = (0..families.len()).filter(|&family| roams(family)).map(|family| pieces[family]).sum();
    let has_room = room.iter().any(|&room| listed * ROOM <= room);
    families.iter().map(|member| member.filter(|own| has_room && roams(own.family))).collect()
}
