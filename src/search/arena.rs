//! A set of wide states. The search keeps them in the order of their arrival, and this table of their numbers finds them.
//!
//! A state that comes again was mostly met a layer or two ago, so it is compared with memory that is still in a cache.

use super::Width;
use crate::host::{Reservation, Stop};

const FIRST_SLOTS: usize = 64;
/// Marks the number of a candidate that is new in this round, and so is not among the search's states yet.
const PENDING: u32 = 1 << 31;

pub struct Arena {
    /// The upper half of a slot is that of a state's hash, and the lower its number from 1. A free slot is 0.
    slots: Vec<u64>,
    count: usize,
    memory: Reservation,
}

fn filled(hash: u64, number: u32) -> u64 {
    hash >> 32 << 32 | u64::from(number)
}

impl Arena {
    pub fn new(memory: Reservation) -> Arena {
        Arena { slots: vec![0; FIRST_SLOTS], count: 0, memory }
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> (u64::BITS - self.slots.len().trailing_zeros())) as usize
    }

    /// The first slot with the hash whose number is the wanted one, or else the free slot where that belongs.
    #[inline(always)]
    fn seek(&self, hash: u64, is_wanted: impl Fn(u32) -> bool) -> Result<usize, usize> {
        let mut slot = self.home(hash);
        loop {
            match self.slots[slot] {
                0 => return Err(slot),
                held if (held ^ hash) >> 32 == 0 && is_wanted(held as u32) => return Ok(slot),
                _ => slot = (slot + 1) & (self.slots.len() - 1),
            }
        }
    }

    /// Only the upper half of the hash counts.
    #[inline(always)]
    pub fn contains(&self, hash: u64, state: &[u64], stored: &[u64]) -> bool {
        let words = state.len();
        self.seek(hash, |number| number < PENDING && words.equal(words.nth(stored, number as usize - 1), state)).is_ok()
    }

    /// The slot that is looked at first.
    #[inline(always)]
    pub fn peek(&self, hash: u64) -> u64 {
        self.slots[self.home(hash)]
    }

    /// Both ends of the state that is compared first, if that is in the first slot or the next.
    #[inline(always)]
    pub fn peek_state(&self, hash: u64, words: usize, stored: &[u64]) -> u64 {
        let home = self.home(hash);
        let number = |slot: u64| if (slot ^ hash) >> 32 == 0 { slot as u32 } else { 0 };
        let number = number(self.slots[home]).max(number(self.slots[(home + 1) & (self.slots.len() - 1)]));
        let first = if number < PENDING { number.saturating_sub(1) as usize * words } else { 0 };
        stored.get(first..first + words).map_or(0, |state| state[0] ^ state[words - 1])
    }

    /// Adds the candidates, each a word whose upper half is its hash and then a state. Appends the new ones to `fresh`,
    /// where they must stay until they are [numbered](Arena::number).
    pub fn admit(
        &mut self,
        words: usize,
        candidates: &[u64],
        stored: &[u64],
        fresh: &mut Vec<u64>,
    ) -> Result<(), Stop> {
        let mut pending = (fresh.len() / (words + 1)) as u32;
        for group in candidates.chunks(super::seen::GROUP * (words + 1)) {
            self.make_room(super::seen::GROUP)?;
            // Loads that depend on nothing overlap, so each of these fetches a group's worth for the price of one.
            let group = group.chunks_exact(words + 1);
            std::hint::black_box(group.clone().fold(0, |sum, own| sum ^ self.peek(own[0])));
            std::hint::black_box(group.clone().fold(0, |sum, own| sum ^ self.peek_state(own[0], words, stored)));

            for candidate in group {
                let held = |number: u32| match number.checked_sub(PENDING) {
                    Some(nth) => &(words + 1).nth(fresh, nth as usize)[1..],
                    None => words.nth(stored, number as usize - 1),
                };
                if let Err(slot) = self.seek(candidate[0], |number| words.equal(held(number), &candidate[1..])) {
                    self.slots[slot] = filled(candidate[0], PENDING + pending);
                    (self.count, pending) = (self.count + 1, pending + 1);
                    fresh.extend_from_slice(candidate);
                }
            }
        }
        Ok(())
    }

    /// The fresh candidates have become the search's states with these indices.
    pub fn number(&mut self, words: usize, fresh: &[u64], indices: impl Iterator<Item = usize>) -> Result<(), Stop> {
        for ((candidate, index), nth) in fresh.chunks_exact(words + 1).zip(indices).zip(0..) {
            let number = u32::try_from(index + 1).ok().filter(|&number| number < PENDING).ok_or(Stop::Memory)?;
            let slot = self.seek(candidate[0], |number| number == PENDING + nth).expect("it was admitted");
            self.slots[slot] = filled(candidate[0], number);
        }
        Ok(())
    }

    /// Adds the search's state with this index, which is not in the set.
    pub fn insert(&mut self, hash: u64, index: usize) -> Result<(), Stop> {
        self.make_room(1)?;
        self.count += 1;
        self.place(filled(hash, index as u32 + 1));
        Ok(())
    }

    fn place(&mut self, entry: u64) {
        let (Ok(free) | Err(free)) = self.seek(entry, |_| false);
        self.slots[free] = entry;
    }

    #[inline]
    fn make_room(&mut self, more: usize) -> Result<(), Stop> {
        while (self.count + more) * 2 > self.slots.len() {
            self.memory.set(self.slots.len() * 3 * size_of::<u64>())?;
            let larger = vec![0; self.slots.len() * 2];
            let old = std::mem::replace(&mut self.slots, larger);
            old.into_iter().filter(|&entry| entry != 0).for_each(|entry| self.place(entry));
            self.memory.set(self.slots.len() * size_of::<u64>())?;
        }
        Ok(())
    }
}
