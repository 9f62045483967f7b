//! Dead positions, found by forgetting all but a few of the pieces.
//!
//! If some of the pieces cannot get home even with the others off the board, the position is dead.
//!
//! The push of a forgotten piece still moves the walker.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::level::{Cell, Level, Place, Position, Push};
use crate::host::{Budget, Reservation, Stop};

pub struct DeadlockTable {
    /// How many pieces it remembers.
    pub size: usize,
    /// Words in a set of the walker's cells.
    stride: usize,
    /// `binomials[k][n]` is n choose k + 1.
    binomials: Vec<Vec<usize>>,
    alive: Rows,
    memory: Reservation,
}

/// For each rank in turn, the words of the walker's cells from which that subset can be solved.
enum Rows {
    Dense(Vec<u64>),
    /// The words that are not zero, by their index.
    Sparse(HashMap<usize, u64>),
}

fn binomials(places: usize, size: usize) -> Option<Vec<Vec<usize>>> {
    let mut binomials = vec![(0..=places).collect::<Vec<_>>()];
    for _ in 1..size {
        let mut sum = Some(0_usize);
        let sums = binomials[binomials.len() - 1].iter().map(|&below| {
            let own = sum;
            sum = sum.and_then(|sum| sum.checked_add(below));
            own
        });
        binomials.push(sums.collect::<Option<_>>()?);
    }
    Some(binomials)
}

impl DeadlockTable {
    /// `None` if the subsets are too many to number. Up to `most_words`, it has a row for each.
    pub(super) fn empty(level: &Level, size: usize, most_words: usize, budget: &Budget) -> Option<DeadlockTable> {
        let (binomials, stride) = (binomials(level.places(), size)?, level.cells.div_ceil(64));
        let (words, mut memory) =
            (binomials[size - 1][level.places()].checked_mul(stride)?, budget.resources.reservation());
        let fits = words <= most_words && memory.set(words * 8).is_ok();
        let alive = if fits { Rows::Dense(vec![0; words]) } else { Rows::Sparse(HashMap::default()) };
        Some(DeadlockTable { size, stride, binomials, alive, memory })
    }

    pub(super) fn rank(&self, subset: &[Place]) -> usize {
        subset.iter().zip(&self.binomials).map(|(&member, binomials)| binomials[member]).sum()
    }

    #[inline(always)]
    pub(super) fn is_alive(&self, rank: usize, walker: Cell) -> bool {
        let index = rank * self.stride + walker / 64;
        let word = match &self.alive {
            Rows::Dense(words) => words[index],
            Rows::Sparse(words) => words.get(&index).copied().unwrap_or(0),
        };
        word >> (walker % 64) & 1 == 1
    }

    pub(super) fn revive(&mut self, rank: usize, walkers: impl Iterator<Item = Cell>) {
        let mut row = SmallVec::<[u64; 8]>::from_elem(0, self.stride);
        walkers.for_each(|walker| row[walker / 64] |= 1 << (walker % 64));
        for (index, word) in (rank * self.stride..).zip(row).filter(|&(_, word)| word != 0) {
            match &mut self.alive {
                Rows::Dense(words) => words[index] |= word,
                Rows::Sparse(words) => *words.entry(index).or_default() |= word,
            }
        }
    }

    /// Reserves what it holds and so many bytes more, with room for the map to double.
    pub(super) fn reserve(&mut self, more: usize) -> Result<(), Stop> {
        let held = match &self.alive {
            Rows::Dense(words) => words.len() * 8,
            Rows::Sparse(words) => words.capacity() * 20 * 3,
        };
        self.memory.set(held + more)
    }

    /// Drops the pushes that leave their piece in a dead subset.
    pub fn drop_dead(&self, level: &Level, position: &mut Position, pushes: &mut Vec<usize>) {
        let of = |&push: &usize| &level.pushes[push];
        if self.size < position.pieces.len() {
            return pushes.retain(|push| {
                let Push { from, to, end, .. } = *of(push);
                position.shift(from, to);
                let is_dead = self.has_dead(&position.pieces, position.pieces.binary_search(&to).ok(), 0, 0, end);
                position.shift(to, from);
                !is_dead
            });
        }
        // The ranks come first, so that the lookups, which mostly miss the cache, follow each other and overlap.
        let entries: SmallVec<[_; 32]> =
            pushes.iter().map(of).map(|push| (self.rank_after(push, &position.pieces), push.end)).collect();
        let are_alive: SmallVec<[bool; 32]> =
            entries.iter().map(|&(rank, walker)| self.is_alive(rank, walker)).collect();
        let mut are_alive = are_alive.into_iter();
        pushes.retain(|_| are_alive.next() == Some(true));
    }

    /// The rank of all the pieces after a push, without a branch.
    fn rank_after(&self, &Push { from, to, .. }: &Push, pieces: &[Place]) -> usize {
        let (mut rank, mut before) = (0, 0);
        for (nth, &piece) in pieces.iter().enumerate() {
            let (stays, index) =
                (usize::from(piece != from), nth + usize::from(piece > to) - usize::from(piece > from));
            rank += stays * self.binomials[index.min(self.size - 1)][piece];
            before += stays * usize::from(piece < to);
        }
        rank + self.binomials[before][to]
    }

    /// Tries every way to add members from `pieces` to the `chosen` ones; the one at `needed` must be among them.
    fn has_dead(&self, pieces: &[Place], needed: Option<usize>, chosen: usize, rank: usize, walker: Cell) -> bool {
        let ranks = &self.binomials[chosen];
        if chosen + 1 == self.size {
            let last = needed.map_or(pieces, |needed| &pieces[needed..=needed]);
            return last.iter().any(|&piece| !self.is_alive(rank + ranks[piece], walker));
        }
        let choices = (pieces.len() + chosen + 1).saturating_sub(self.size);
        (0..needed.map_or(choices, |needed| choices.min(needed + 1))).any(|nth| {
            self.has_dead(
                &pieces[nth + 1..],
                needed.and_then(|needed| needed.checked_sub(nth + 1)),
                chosen + 1,
                rank + ranks[pieces[nth]],
                walker,
            )
        })
    }
}
