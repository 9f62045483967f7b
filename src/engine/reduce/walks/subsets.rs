//! Dead states, found by forgetting all but a few of the like pieces that one walker moves about.
//!
//! Where the other pieces are only ever in the way, taking them off the board loses no solution. So if a few of them
//! cannot reach the goal's cells even alone, the state is dead.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::host::{Budget, Reservation, Stop};

pub struct Subsets {
    pub size: usize,
    /// Words in a set of the walker's cells.
    pub(super) stride: usize,
    /// `binomials[k][n]` is n choose k + 1.
    binomials: Vec<Vec<usize>>,
    /// Rows, each the walker's cells from which one subset can be solved.
    alive: Vec<u64>,
    /// The row of each rank that has one; the others share the first, which is empty. Without it, a rank is its row.
    rows: Option<HashMap<usize, usize>>,
    pub(super) pushes: Vec<Push>,
    memory: Reservation,
}

/// A move, with pieces and walker given by their indices in their groups.
pub(super) struct Push {
    pub piece: (usize, usize),
    pub walker: (usize, usize),
    /// The cells that must hold no other piece.
    pub clear: SmallVec<[usize; 2]>,
}

pub(super) fn has(set: &[u64], member: usize) -> bool {
    set[member / 64] >> (member % 64) & 1 == 1
}

fn binomials(cells: usize, size: usize) -> Option<Vec<Vec<usize>>> {
    let mut binomials = vec![(0..=cells).collect::<Vec<_>>()];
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

impl Subsets {
    /// `cells` are those of the pieces and of the walker.
    pub(super) fn empty(
        size: usize,
        cells: (usize, usize),
        pushes: Vec<Push>,
        most_words: usize,
        budget: &Budget,
    ) -> Option<Subsets> {
        let (binomials, stride) = (binomials(cells.0, size)?, cells.1.div_ceil(64));
        let (words, mut memory) = (binomials[size - 1][cells.0].saturating_mul(stride), budget.resources.reservation());
        let rows = (words > most_words || memory.set(words * 8).is_err()).then(HashMap::default);
        let alive = vec![0; if rows.is_some() { stride } else { words }];
        Some(Subsets { size, stride, binomials, alive, rows, pushes, memory })
    }

    pub(super) fn rank(&self, subset: &[u32]) -> usize {
        subset.iter().zip(&self.binomials).map(|(&member, binomials)| binomials[member as usize]).sum()
    }

    #[inline(always)]
    pub(super) fn is_alive(&self, rank: usize, walker: usize) -> bool {
        let row = self.rows.as_ref().map_or(rank, |rows| rows.get(&rank).copied().unwrap_or(0));
        has(&self.alive[row * self.stride..], walker)
    }

    /// Making a table takes about a lookup for each piece and flood, and those in the map are slower.
    pub(super) fn work_per_flood(&self) -> u64 {
        self.size as u64 * if self.rows.is_some() { 4 } else { 1 }
    }

    pub(super) fn row_mut(&mut self, rank: usize) -> &mut [u64] {
        let next = self.alive.len() / self.stride;
        let row = self.rows.as_mut().map_or(rank, |rows| *rows.entry(rank).or_insert(next));
        self.alive.resize(self.alive.len().max((row + 1) * self.stride), 0);
        &mut self.alive[row * self.stride..][..self.stride]
    }

    /// Reserves what it holds and so many bytes more, with room for the map to double.
    pub(super) fn reserve(&mut self, more: usize) -> Result<(), Stop> {
        let rows = self.rows.as_ref().map_or(0, HashMap::capacity);
        self.memory.set(self.alive.len() * 8 + rows * 20 * 3 + more)
    }

    /// Drops the moves that leave the piece that they move in a dead subset. `placed` are the pieces, ascending.
    pub fn drop_dead<T>(&self, moves: &mut Vec<(u32, T)>, placed: &[(usize, usize)]) {
        if self.size < placed.len() {
            let mut pieces: SmallVec<[usize; 32]> = SmallVec::new();
            return moves.retain(|one| {
                let Push { piece: (from, to), walker, .. } = self.pushes[one.0 as usize];
                pieces.clear();
                pieces.extend(placed.iter().map(|piece| piece.1).filter(|&piece| piece != from));
                let moved = pieces.partition_point(|&other| other < to);
                pieces.insert(moved, to);
                !self.has_dead(&pieces, Some(moved), 0, 0, walker.1)
            });
        }
        // The ranks come first, so that the lookups, which mostly miss the cache, follow each other and overlap.
        let mut kept = 0;
        for first in (0..moves.len()).step_by(16) {
            let (mut places, group) = ([(0, 0); 16], first..moves.len().min(first + 16));
            for (place, one) in places.iter_mut().zip(&moves[group.clone()]) {
                let push = &self.pushes[one.0 as usize];
                *place = (self.rank_after(push, placed), push.walker.1);
            }
            let places = places[..group.len()].iter().rev();
            let alive = places.fold(0, |alive, &(rank, walker)| alive << 1 | usize::from(self.is_alive(rank, walker)));
            for index in group {
                moves.swap(kept, index);
                kept += alive >> (index - first) & 1;
            }
        }
        moves.truncate(kept);
    }

    fn rank_after(&self, push: &Push, placed: &[(usize, usize)]) -> usize {
        let ((from, to), mut rank, mut before) = (push.piece, 0, 0);
        for (nth, &(_, piece)) in placed.iter().enumerate() {
            let (stays, place) =
                (usize::from(piece != from), nth + usize::from(piece > to) - usize::from(piece > from));
            rank += stays * self.binomials[place.min(self.size - 1)][piece];
            before += stays * usize::from(piece < to);
        }
        rank + self.binomials[before][to]
    }

    /// Tries every way to add members from `pieces` to the `chosen` ones; the one at `needed` must be among them.
    fn has_dead(&self, pieces: &[usize], needed: Option<usize>, chosen: usize, rank: usize, walker: usize) -> bool {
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
