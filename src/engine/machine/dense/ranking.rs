//! Numbers exactly the states that have the start's count of every conserved value.
//!
//! Reading a state chunk by chunk, only the pieces used so far matter for what may follow. So a table, indexed by
//! those and by the chunk, gives the number of states that come before and the place to go on.

use foldhash::HashMap;

use super::packing::{CHUNK_BITS, Chunk, Packing};
use crate::engine::analysis::Counts;
use crate::engine::model::{Model, Value, Values};
use crate::search::{Ranking, Width, with_width};

/// An entry holds a part of the rank above the index of the next table.
const INDEX_BITS: u32 = 22;
/// A chunk is made wider, for fewer lookups, while its tables together have no more entries.
const ROOMY_ENTRIES: usize = 1 << 15;
/// Four times as many repay their making where states are so many, and so short that they have few chunks.
const MANY_STATES: f64 = 5e7;

pub struct Ranks {
    words: usize,
    /// Word, shift and mask.
    chunks: Vec<(usize, u32, u64)>,
    entries: Vec<u64>,
    size: u64,
}

/// How many of each counted value are still to be placed, as the digits of a number.
type Left = u64;

impl Ranks {
    pub fn new(model: &Model, packing: &Packing, counts: &Counts) -> Option<Ranks> {
        if model.live_vars().any(|var| model.vocabulary.wide(var).is_some()) {
            return None;
        }
        let mut digits = [None; Values::LIMIT];
        let (mut all, mut unit): (Left, Left) = (0, 1);
        for value in counts.conserved.iter().filter(|&value| counts.of(value) > 0) {
            let base = counts.of(value) as u64 + 1;
            digits[usize::from(value)] = Some((unit, base));
            (all, unit) = (all + unit * (base - 1), unit.checked_mul(base)?);
        }
        let take = |left: Left, value: Value| match digits[usize::from(value)] {
            Some((unit, base)) => (!(left / unit).is_multiple_of(base)).then(|| left - unit),
            None => Some(left),
        };

        let is_large = packing.words == 1 && counts.arrangements(model) >= MANY_STATES;
        let roomy_entries = if is_large { 4 * ROOMY_ENTRIES } else { ROOMY_ENTRIES };

        // Forward: for each chunk, the table that each entry leads to among those of the next chunk.
        let (mut lefts, mut links, mut total) = (vec![all], Vec::new(), 0);
        let (mut chunks, mut vars) = (Vec::new(), packing.chunks.iter().flat_map(|chunk| &chunk.vars).peekable());
        while let Some(&first) = vars.next() {
            let mut chunk = Chunk::of(first, packing.fields[first as usize]);
            let most_bits = (roomy_entries / lefts.len().max(1)).checked_ilog2().unwrap_or(0).max(CHUNK_BITS);
            while vars.next_if(|&&var| chunk.add(var, packing.fields[var as usize], most_bits)).is_some() {}
            total += lefts.len() << chunk.bits;
            if total >= 1 << INDEX_BITS {
                return None;
            }
            let mut ways: Vec<(usize, Vec<Value>)> = vec![(0, Vec::new())];
            for &var in &chunk.vars {
                let shift = packing.fields[var as usize].shift - chunk.shift;
                let values =
                    packing.values(var).iter().enumerate().filter(|&(_, value)| model.domains[var as usize].has(value));
                let counted = |value| {
                    Some(value)
                        .filter(|_| !model.vocabulary.is_counter(var) && model.domains[var as usize].only().is_none())
                };
                let longer = ways.iter().flat_map(|(bits, taken)| {
                    values.clone().map(move |(code, value)| {
                        (bits | code << shift, taken.iter().copied().chain(counted(value)).collect())
                    })
                });
                ways = longer.collect();
            }
            let (mut numbers, mut next): (HashMap<Left, u32>, Vec<Left>) = Default::default();
            let mut link = vec![None; lefts.len() << chunk.bits];
            for (table, &left) in lefts.iter().enumerate() {
                for (bits, taken) in &ways {
                    let Some(left) = taken.iter().try_fold(left, |left, &value| take(left, value)) else { continue };
                    link[table << chunk.bits | bits] = Some(*numbers.entry(left).or_insert_with(|| {
                        next.push(left);
                        next.len() as u32 - 1
                    }));
                }
            }
            links.push(link);
            chunks.push(chunk);
            lefts = next;
        }

        // Backward: how many states each table stands for.
        let mut sizes: Vec<u64> = lefts.iter().map(|&left| u64::from(left == 0)).collect();
        let (mut entries, mut next_bits) = (vec![0; total], 0);
        for (chunk, link) in chunks.iter().zip(links).rev() {
            let (next_start, start) = (total, total - link.len());
            let tables = link.chunks(1 << chunk.bits).zip(entries[start..].chunks_mut(1 << chunk.bits)).map(
                |(link, entries)| {
                    link.iter().zip(entries).try_fold(0, |before, (next, entry)| {
                        let Some(next) = next.map(|next| next as usize) else { return Some(before) };
                        *entry =
                            (before << INDEX_BITS) | ((next_start + (next << next_bits)) as u64 % (1 << INDEX_BITS));
                        Some(before + sizes[next]).filter(|&size| size < 1 << (u64::BITS - INDEX_BITS))
                    })
                },
            );
            (sizes, total, next_bits) = (tables.collect::<Option<_>>()?, start, chunk.bits);
        }
        let chunks = chunks.iter().map(|chunk| (chunk.word as usize, chunk.shift, (1 << chunk.bits) - 1)).collect();
        Some(Ranks { words: packing.words, chunks, entries, size: sizes[0] })
    }
}

impl Ranking for Ranks {
    fn size(&self) -> u64 {
        self.size
    }

    fn rank(&self, states: &[u64], ranks: &mut Vec<u64>) {
        ranks.resize(states.len() / self.words, 0);
        let (groups, rest) = ranks.as_chunks_mut::<6>();
        with_width!(self.words, |width| {
            let mut states = states.chunks_exact(6 * width.words());
            for (ranks, states) in groups.iter_mut().zip(states.by_ref()) {
                *ranks = self.rank_side_by_side(width, states);
            }
            for (rank, state) in rest.iter_mut().zip(states.remainder().chunks_exact(width.words())) {
                [*rank] = self.rank_side_by_side(width, state);
            }
        })
    }
}

impl Ranks {
    /// Several at once, so that there is work to do while a lookup waits for the one before it.
    #[inline(always)]
    fn rank_side_by_side<const STATES: usize>(&self, width: impl Width, states: &[u64]) -> [u64; STATES] {
        const INDEX: u64 = (1 << INDEX_BITS) - 1;
        let (entries, mut ranks) = (&self.entries[..], [0; STATES]);
        for &(word, shift, mask) in &self.chunks {
            for (nth, rank) in ranks.iter_mut().enumerate() {
                let chunk = width.nth(states, nth)[if width.words() == 1 { 0 } else { word }] >> shift & mask;
                *rank = (*rank & !INDEX) + entries[((*rank & INDEX) + chunk) as usize];
            }
        }
        ranks.map(|rank| rank >> INDEX_BITS)
    }
}
