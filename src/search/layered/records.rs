//! Flat lists of records, sorted. A record is a state, and after it its cost where moves differ in cost.

use crate::search::{Width, with_width};

#[derive(Clone, Copy)]
pub struct Shape {
    pub state_words: usize,
    pub has_cost: bool,
}

/// Working memory for [`Shape::sort`].
#[derive(Default)]
pub struct Scratch {
    words: Vec<u64>,
    keys: Vec<(u64, u32)>,
}

impl Shape {
    pub fn words(self) -> usize {
        self.state_words + usize::from(self.has_cost)
    }

    /// The words of scratch that sorting takes for each word of records.
    pub fn scratch_factor(self) -> usize {
        if self.words() == 1 { 1 } else { 2 }
    }

    pub fn cost(self, record: &[u64]) -> u64 {
        if self.has_cost { record[self.state_words] } else { 0 }
    }

    /// Sorts word by word, and keeps the cheapest record of each state.
    pub fn sort(self, records: &mut Vec<u64>, scratch: &mut Scratch) {
        if self.words() == 1 {
            radix_sort(records, &mut scratch.words);
            return drop_repeats(records);
        }
        let (words, Scratch { words: sorted, keys }) = (self.words(), scratch);
        keys.clear();
        keys.extend((0..(records.len() / words) as u32).map(|index| (0, index)));
        sorted.clear();
        sorted.reserve_exact(records.len());
        // Stretches of the keys that agree before some word, the first on top.
        let mut stretches = vec![(0..keys.len(), 0)];
        while let Some((stretch, word)) = stretches.pop() {
            let (mut end, group) = (stretch.end, &mut keys[stretch]);
            if group.len() == 1 || word == self.state_words {
                let candidates = group.iter().map(|key| words.nth(records, key.1 as usize));
                sorted.extend_from_slice(candidates.min_by_key(|record| self.cost(record)).unwrap_or_default());
                continue;
            }
            group.iter_mut().for_each(|key| key.0 = records[key.1 as usize * words + word]);
            group.sort_unstable_by_key(|key| key.0);
            for equal in group.chunk_by(|a, b| a.0 == b.0).rev() {
                stretches.push((end - equal.len()..end, word + 1));
                end -= equal.len();
            }
        }
        records.clear();
        records.extend_from_slice(sorted);
    }

    /// How many words of sorted records hold states up to and with this one.
    pub fn through(self, records: &[u64], state: &[u64]) -> usize {
        let (mut low, mut high) = (0, records.len() / self.words());
        while low < high {
            let middle = low.midpoint(high);
            if records[middle * self.words()..][..self.state_words] <= *state {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low * self.words()
    }

    /// Moves the records from word `first` on to the front, but for those whose state is in `old` at no greater cost.
    /// Both are sorted. Returns how many words are kept.
    pub fn subtract(self, records: &mut [u64], first: usize, old: &[u64]) -> usize {
        let (words, mut kept, mut at) = (self.words(), 0, 0);
        with_width!(self.state_words, |width| for start in (first..records.len()).step_by(words) {
            let record = &records[start..start + words];
            while at < old.len() && old[at..][..width.words()] < record[..width.words()] {
                at += words;
            }
            if at == old.len() || !width.equal(&old[at..], record) || self.cost(&old[at..]) > self.cost(record) {
                records.copy_within(start..start + words, kept);
                kept += words;
            }
        });
        kept
    }
}

/// Least significant digit first, over only the bits in which the keys differ.
fn radix_sort(keys: &mut [u64], other: &mut Vec<u64>) {
    const MOST_DIGIT_BITS: u32 = 11;
    const FEWEST_KEYS: usize = 1 << 9;
    let (least, most) = keys.iter().fold((u64::MAX, 0), |(least, most), &key| (key.min(least), key.max(most)));
    let bits = u64::BITS - most.saturating_sub(least).leading_zeros();
    if keys.len() < FEWEST_KEYS || bits == 0 {
        return keys.sort_unstable();
    }
    let passes = bits.div_ceil(MOST_DIGIT_BITS);
    let digit_bits = bits.div_ceil(passes);
    other.reserve_exact(keys.len().saturating_sub(other.len()));
    other.resize(keys.len(), 0);
    let (mut from, mut to) = (&mut keys[..], &mut other[..]);
    for shift in (0..passes).map(|pass| pass * digit_bits) {
        let digit =
            |key: u64| ((key - least) >> shift) as usize & ((1 << digit_bits) - 1) & ((1 << MOST_DIGIT_BITS) - 1);
        let mut places = [0_u32; 1 << MOST_DIGIT_BITS];
        from.iter().for_each(|&key| places[digit(key)] += 1);
        places[..1 << digit_bits].iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
        for &key in &*from {
            let place = &mut places[digit(key)];
            to[*place as usize] = key;
            *place += 1;
        }
        std::mem::swap(&mut from, &mut to);
    }
    if passes % 2 == 1 {
        to.copy_from_slice(from);
    }
}

/// Without a branch on whether a key is new, which no processor could predict.
fn drop_repeats(keys: &mut Vec<u64>) {
    let Some(&(mut previous)) = keys.first() else { return };
    let mut kept = 1;
    for at in 1..keys.len() {
        let key = keys[at];
        keys[kept] = key;
        kept += usize::from(key != previous);
        previous = key;
    }
    keys.truncate(kept);
}
