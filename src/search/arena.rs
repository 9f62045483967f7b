//! A set of wide states. They lie in the order of their arrival, and a small table of their numbers finds them.
//!
//! A state that comes again was mostly met a layer or two ago, so it is compared with memory that is still in a cache.

use super::Width;
use crate::host::{Reservation, Stop};

const FIRST_SLOTS: usize = 64;
/// Candidates whose slots are fetched together.
const GROUP: usize = 32;

pub struct Arena {
    /// The upper half of a slot is that of a state's hash, and the lower its number from 1. A free slot is 0.
    slots: Vec<u64>,
    states: Vec<u64>,
    count: usize,
    memory: Reservation,
}

impl Arena {
    pub fn new(memory: Reservation) -> Arena {
        Arena { slots: vec![0; FIRST_SLOTS], states: Vec::new(), count: 0, memory }
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> (u64::BITS - self.slots.len().trailing_zeros())) as usize
    }

    /// The first slot from one on that is free or has the hash.
    #[inline(always)]
    fn seek(&self, mut slot: usize, hash: u64) -> usize {
        loop {
            slot &= self.slots.len() - 1;
            if self.slots[slot] == 0 || (self.slots[slot] ^ hash) >> 32 == 0 {
                return slot;
            }
            slot += 1;
        }
    }

    /// The free slot where a state belongs, unless it is in the set. Only the upper half of the hash counts.
    #[inline(always)]
    pub fn vacancy(&self, hash: u64, state: &[u64]) -> Option<usize> {
        let (words, mut slot) = (state.len(), self.seek(self.home(hash), hash));
        while let Some(number) = (self.slots[slot] as u32).checked_sub(1) {
            if words.equal(words.nth(&self.states, number as usize), state) {
                return None;
            }
            slot = self.seek(slot + 1, hash);
        }
        Some(slot)
    }

    /// Adds the candidates, each a word whose upper half is its hash and then a state. Appends the new ones to `fresh`.
    pub fn admit(&mut self, words: usize, candidates: &[u64], fresh: &mut Vec<u64>) -> Result<(), Stop> {
        for group in candidates.chunks(GROUP * (words + 1)) {
            self.make_room(group.len() / (words + 1), words)?;
            // Loads that depend on nothing overlap, so each of these fetches a group's worth for the price of one.
            let homes = || group.chunks_exact(words + 1).map(|candidate| self.slots[self.home(candidate[0])]);
            std::hint::black_box(homes().fold(0, |sum, slot| sum ^ slot));
            let held = homes().map(|slot| self.states.get((slot as u32).saturating_sub(1) as usize * words));
            std::hint::black_box(held.flatten().fold(0, |sum, word| sum ^ word));

            for candidate in group.chunks_exact(words + 1) {
                if let Some(slot) = self.vacancy(candidate[0], &candidate[1..]) {
                    self.count += 1;
                    self.slots[slot] = candidate[0] >> 32 << 32 | self.count as u64;
                    self.states.extend_from_slice(&candidate[1..]);
                    fresh.extend_from_slice(candidate);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn make_room(&mut self, more: usize, words: usize) -> Result<(), Stop> {
        let (count, must_grow) = (self.count + more, (self.count + more) * 2 > self.slots.len());
        u32::try_from(count * 4).map_err(|_| Stop::Memory)?;
        self.memory.cover((count * words + self.slots.len() * if must_grow { 3 } else { 1 }) * size_of::<u64>())?;
        self.states.try_reserve(more * words).map_err(|_| Stop::Memory)?;
        if must_grow {
            let larger = vec![0; self.slots.len() * 2];
            for slot in std::mem::replace(&mut self.slots, larger).into_iter().filter(|&slot| slot != 0) {
                let later = (self.home(slot)..).map(|at| at & (self.slots.len() - 1));
                let free = later.into_iter().find(|&at| self.slots[at] == 0).expect("half of the slots are free");
                self.slots[free] = slot;
            }
        }
        Ok(())
    }

    pub fn into_states(self) -> Vec<u64> {
        self.states
    }
}
