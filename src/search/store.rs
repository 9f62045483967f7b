//! States stored once and named by number, in the order of their arrival.

use super::{Width, room_for_path, with_width};
use crate::host::{Budget, Reservation, Stop, make_room};

pub struct Store {
    words: usize,
    states: Vec<u64>,
    /// The upper half of a state's hash above its number plus one; 0 is a free slot.
    slots: Vec<u64>,
    /// What the owner keeps beside each state.
    extra_bytes: usize,
    memory: Reservation,
}

impl Store {
    pub fn new(words: usize, extra_bytes: usize, budget: &Budget) -> Store {
        Store { words, states: Vec::new(), slots: vec![0; 256], extra_bytes, memory: budget.resources.reservation() }
    }

    pub fn len(&self) -> usize {
        self.states.len() / self.words
    }

    pub fn get(&self, number: usize) -> &[u64] {
        self.words.nth(&self.states, number)
    }

    pub fn range(&self, numbers: std::ops::Range<usize>) -> &[u64] {
        &self.states[numbers.start * self.words..numbers.end * self.words]
    }

    /// The states from the first to the given one, by the parent of each.
    pub fn path_to(&self, last: u32, parent: impl Fn(u32) -> u32, budget: &Budget) -> Result<Vec<Vec<u64>>, Stop> {
        let back = || std::iter::successors(Some(last), |&at| (at != 0).then(|| parent(at)));
        let _room = room_for_path(back().count(), self.words, budget)?;
        let mut path: Vec<_> = back().map(|at| self.get(at as usize).to_vec()).collect();
        path.reverse();
        Ok(path)
    }

    fn home(&self, hash: u64) -> usize {
        (hash >> (64 - self.slots.len().trailing_zeros())) as usize
    }

    /// Replaces `numbers` by those of the states. A new state gets the next number that is free.
    pub fn number_all(&mut self, states: &[u64], numbers: &mut Vec<u32>) -> Result<(), Stop> {
        let most = self.len() + states.len() / self.words;
        if most >= (u32::MAX / 2) as usize {
            return Err(Stop::Memory);
        }
        let held = most * (self.words * 8 + self.extra_bytes);
        while most * 3 > self.slots.len() * 2 {
            self.memory.cover(held + self.slots.len() * 8 * 3)?;
            self.grow();
            self.memory.set(held + self.slots.len() * 8)?;
        }
        self.memory.cover(held + self.slots.len() * 8)?;
        make_room(&mut self.states, states.len());
        numbers.clear();
        with_width!(self.words, |width| {
            // Loads that depend on nothing overlap, so this fetches all the slots for the price of one.
            std::hint::black_box(
                states.chunks_exact(width.words()).fold(0, |sum, state| sum ^ self.slots[self.home(width.hash(state))]),
            );
            numbers.extend(states.chunks_exact(width.words()).map(|state| self.number(width, state)));
        });
        Ok(())
    }

    #[inline(always)]
    fn number(&mut self, width: impl Width, state: &[u64]) -> u32 {
        let hash = width.hash(state);
        let mut slot = self.home(hash);
        while self.slots[slot] != 0 {
            let number = self.slots[slot] as u32 - 1;
            if self.slots[slot] >> 32 == hash >> 32 && width.equal(width.nth(&self.states, number as usize), state) {
                return number;
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        let number = (self.states.len() / width.words()) as u32;
        self.slots[slot] = hash >> 32 << 32 | u64::from(number + 1);
        self.states.extend_from_slice(&state[..width.words()]);
        number
    }

    fn grow(&mut self) {
        let larger = vec![0; self.slots.len() * 2];
        for entry in std::mem::replace(&mut self.slots, larger).into_iter().filter(|&entry| entry != 0) {
            let mut slot = self.home(entry);
            while self.slots[slot] != 0 {
                slot = (slot + 1) & (self.slots.len() - 1);
            }
            self.slots[slot] = entry;
        }
    }
}
