//! Breadth-first layers that are only counted, on one bit for each rank.
//!
//! No path is kept, so it does not matter which thread finds a state first, and all threads share one array of bits.
//! A layer is kept in groups of neighbouring ranks. Most moves stay within a group, and so within the cache.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::sweep::Sweep;
use super::{Expander, Ranking, Space, Successors, Width, with_width};
use crate::host::{Budget, Reservation, Stop};

const BLOCK_WORDS: usize = 1 << 10;
const MOST_GROUPS: usize = 1 << 8;

/// States of one group, after the group's number.
type Block = (usize, Vec<u64>);

pub struct Tally<'a> {
    shared: Shared<'a>,
    layer: Vec<Block>,
    workers: Vec<Worker<'a>>,
    memory: Reservation,
}

struct Shared<'a> {
    space: &'a dyn Space,
    ranking: &'a dyn Ranking,
    budget: &'a Budget,
    seen: Vec<AtomicU64>,
}

struct Worker<'a> {
    expander: Box<dyn Expander + 'a>,
    successors: Successors,
    ranks: Vec<u64>,
    /// For each group, the block that is being filled.
    open: Vec<Vec<u64>>,
    full: Vec<Block>,
    full_bytes: usize,
    goals: Vec<usize>,
    memory: Reservation,
}

impl<'a> Tally<'a> {
    /// Takes over from a sweep that has come to rank its states, if there is the memory.
    pub fn after(sweep: &Sweep<'a>, space: &'a dyn Space, budget: &'a Budget) -> Option<Tally<'a>> {
        let ((ranking, bits), frontier) = (sweep.ranks()?, sweep.frontier().1);
        let memory = budget.reserve(ranking.size() as usize / 8 + size_of_val(frontier)).ok()?;
        let shared = Shared { space, ranking, budget, seen: bits.map(AtomicU64::new).collect() };
        let layer = frontier.chunks(BLOCK_WORDS * space.words()).map(|states| (0, states.to_vec())).collect();
        Some(Tally { shared, layer, workers: Vec::new(), memory })
    }

    /// Makes the next layer, and returns how many states and goals it has.
    pub fn advance(&mut self) -> Result<(u64, u64), Stop> {
        let Shared { space, ranking, budget, .. } = self.shared;
        let blocks = self.layer.iter().map(|block| block.1.len()).sum::<usize>().div_ceil(BLOCK_WORDS);
        let groups = (blocks / 4).next_power_of_two().min(MOST_GROUPS);
        let shift = ranking.size().next_power_of_two().ilog2().saturating_sub(groups.ilog2());
        let hands = budget.resources.threads.min(blocks.div_ceil(2));
        self.workers.resize_with(self.workers.len().max(hands), || Worker::new(space, budget));

        let waiting = Mutex::new(std::mem::take(&mut self.layer).into_iter());
        // Long stretches keep the threads out of each other's groups; they shrink so that all finish together.
        let stretch = || {
            let mut waiting = waiting.lock().unwrap_or_else(PoisonError::into_inner);
            let length = waiting.len().div_ceil(4 * hands);
            Some(waiting.by_ref().take(length).collect::<Vec<_>>()).filter(|_| length > 0)
        };
        let shared = &self.shared;
        budget.for_each(&mut self.workers[..hands], &|_, worker| {
            worker.open.resize(groups, Vec::new());
            std::iter::from_fn(stretch).flatten().try_for_each(|block| worker.expand(shared, &block.1, shift))?;
            (0..groups).try_for_each(|group| worker.seal(shared, group))
        })?;

        let (mut goals, mut bytes) = (0, size_of_val(&shared.seen[..]));
        for worker in &mut self.workers {
            self.layer.append(&mut worker.full);
            goals += std::mem::take(&mut worker.goals).len() as u64;
            bytes += std::mem::take(&mut worker.full_bytes);
            worker.memory.set(0)?;
        }
        self.memory.set(bytes)?;
        self.layer.sort_by_key(|block| block.0);
        Ok((self.layer.iter().map(|block| (block.1.len() / space.words()) as u64).sum(), goals))
    }
}

impl<'a> Worker<'a> {
    fn new(space: &'a dyn Space, budget: &'a Budget) -> Worker<'a> {
        let (successors, ranks, open, full, full_bytes, goals) = Default::default();
        let memory = budget.resources.reservation();
        Worker { expander: space.expander(budget), successors, ranks, open, full, full_bytes, goals, memory }
    }

    fn expand(&mut self, shared: &Shared, states: &[u64], shift: u32) -> Result<(), Stop> {
        const BATCH: usize = 512;
        let words = shared.space.words();
        for states in states.chunks(BATCH * words) {
            self.successors.clear();
            self.expander.expand(states, &mut self.successors)?;
            shared.ranking.rank(&self.successors.states, &mut self.ranks);
            with_width!(words, |width| self.admit(shared, width, shift))?;
        }
        shared.budget.check()
    }

    fn admit(&mut self, shared: &Shared, width: impl Width, shift: u32) -> Result<(), Stop> {
        let word = |rank: u64| &shared.seen[(rank / 64) as usize];
        let is_alone = shared.budget.resources.threads == 1;
        for first in (0..self.ranks.len()).step_by(64) {
            // Plain loads overlap and need no branch, so they weed out what they can before any atomic write.
            let group = self.ranks[first..].iter().take(64).rev();
            let mut unseen =
                group.fold(0_u64, |unseen, &rank| unseen << 1 | !word(rank).load(Relaxed) >> (rank % 64) & 1);
            while unseen != 0 {
                let index = first + unseen.trailing_zeros() as usize;
                unseen &= unseen - 1;
                let rank = self.ranks[index];
                let (bit, group) = (1 << (rank % 64), (rank >> shift) as usize);
                if mark(word(rank), bit, is_alone) & bit == 0 {
                    self.open[group].extend_from_slice(width.nth(&self.successors.states, index));
                    if self.open[group].len() + width.words() > BLOCK_WORDS {
                        self.seal(shared, group)?;
                        self.open[group].reserve_exact(BLOCK_WORDS);
                    }
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn seal(&mut self, shared: &Shared, group: usize) -> Result<(), Stop> {
        let (states, words) = (std::mem::take(&mut self.open[group]), shared.space.words());
        if states.is_empty() {
            return Ok(());
        }
        self.full_bytes += states.capacity() * 8;
        self.memory.cover(self.full_bytes + (self.open.len() * BLOCK_WORDS + self.goals.len()) * 8)?;
        self.expander.goals(&states, words, &mut self.goals)?;
        shared.budget.count(states.len() / words)?;
        self.full.push((group, states));
        Ok(())
    }
}

/// Sets a bit, and returns the word as it was. A lone thread is spared the locked instruction.
#[inline(always)]
fn mark(word: &AtomicU64, bit: u64, is_alone: bool) -> u64 {
    if !is_alone {
        return word.fetch_or(bit, Relaxed);
    }
    let before = word.load(Relaxed);
    word.store(before | bit, Relaxed);
    before
}
