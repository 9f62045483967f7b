//! Dead states, found by forgetting all but a few of the like pieces that one walker moves about.
//!
//! Where the other pieces are only ever in the way, taking them off the board loses no solution. So if a few of them
//! cannot reach the goal's cells even alone, the state is dead.

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::Walks;
use crate::compile::analysis::{Counts, Goal, shift};
use crate::compile::model::{Lists, Var};
use crate::search::{Meter, Reservation, Stop};

pub struct Subsets {
    size: usize,
    /// Words in a set of the walker's cells.
    stride: usize,
    /// `binomials[k][n]` is n choose k + 1.
    binomials: Vec<Vec<usize>>,
    /// Rows, each the walker's cells from which one subset can be solved.
    alive: Vec<u64>,
    /// The row of each rank that has one; the others share the first, which is empty. Without it, a rank is its row.
    rows: Option<HashMap<usize, usize>>,
    pushes: Vec<Push>,
    /// The floods that it took to make.
    pub work: u64,
    memory: Reservation,
}

/// A move, with pieces and walker given by their indices in their groups.
#[derive(Clone, Default)]
struct Push {
    piece: (usize, usize),
    walker: (usize, usize),
    /// The cells that must hold no other piece.
    clear: SmallVec<[usize; 2]>,
}

impl Walks<'_> {
    /// How many cells the one kind of moved piece has, and how many such pieces there are, if the method applies.
    pub fn subset_source(&self, counts: &Counts) -> Option<(usize, usize)> {
        let pushes = self.pushes()?;
        let group = self.sparse.packing.groups.iter().find(|group| group.value != self.division.token)?;
        (!pushes.is_empty() && counts.conserved.has(group.value) && counts.of(group.value) > 1)
            .then(|| (group.vars.len(), counts.of(group.value)))
    }

    fn pushes(&self) -> Option<Vec<Push>> {
        let (packing, division) = (&self.sparse.packing, &self.division);
        let piece = packing
            .groups
            .iter()
            .map(|group| group.value)
            .filter(|&value| value != division.token)
            .exactly_one()
            .ok()?;
        let is_simple = |var: Var| {
            var < self.model.vocabulary.floor_var(0) && packing.background[var as usize] == division.background
        };
        if !self.model.live_vars().all(is_simple) || self.model.vocabulary.shape(piece).is_some() {
            return None;
        }
        let index = |var, value| packing.find(var, value).map(|(_, index)| index);
        let pushes = division.others().zip(&division.pins).map(|(op, pins)| {
            let (&[pin], (from, to)) = (&pins[..], shift(self.model, op, piece)??) else { return None };
            let end = shift(self.model, op, division.token)?.map_or(pin, |(_, end)| end);
            let others = || op.tests.iter().filter(|test| test.0 != from && test.0 != pin);
            let clear = others().filter(|test| !test.1.has(piece)).map(|test| test.0).chain([pin]);
            others().all(|test| test.1.has(division.background)).then_some(Push {
                piece: (index(from, piece)?, index(to, piece)?),
                walker: (index(pin, division.token)?, index(end, division.token)?),
                clear: clear.filter_map(|var| index(var, piece)).collect(),
            })
        });
        pushes.collect()
    }

    /// Works out which subsets of a size are alive, by searching backward from all that the goal allows.
    /// `None` if that takes more work than allowed, or there are too many subsets to number.
    pub fn subsets(&self, size: usize, goal: &Goal, most_work: u64, meter: &Meter) -> Result<Option<Subsets>, Stop> {
        let pushes = self.pushes().expect("there is a source of subsets");
        let groups = &self.sparse.packing.groups;
        let (walker, piece) =
            if groups[0].value == self.division.token { (&groups[0], &groups[1]) } else { (&groups[1], &groups[0]) };
        let Some(binomials) = binomials(piece.vars.len(), size) else { return Ok(None) };
        let (ranks, stride) = (binomials[size - 1][piece.vars.len()], walker.vars.len().div_ceil(64));
        // Part of the pieces take many lookups a move, which must be quick. All of them take one, among far more ranks.
        let pieces = piece.vars.iter().filter(|&&var| self.model.start[var as usize] == u64::from(piece.value)).count();
        let rows = (size == pieces && ranks as u64 > most_work).then(HashMap::default);
        if rows.is_none() && ranks as u64 / 64 > most_work {
            return Ok(None);
        }
        let words = if rows.is_some() { stride } else { ranks * stride };
        let memory = meter.reserve(words * 8)?;
        let mut subsets =
            Subsets { size, stride, binomials, alive: vec![0; words], rows, pushes: Vec::new(), work: 0, memory };

        let in_walker = |var: &Var| walker.vars.binary_search(var).ok();
        let steps = self.division.walks.iter().filter_map(|(from, to, _)| in_walker(to).zip(in_walker(from)));
        let (steps_back, covered) =
            (Lists::new(walker.vars.len(), steps), piece.vars.iter().map(in_walker).collect_vec());
        let arrivals =
            Lists::new(piece.vars.len(), pushes.iter().enumerate().map(|(index, push)| (push.piece.1, index)));
        let homes =
            piece.vars.iter().positions(|&var| goal.allowed[var as usize].has(piece.value)).map(|home| home as u32);
        let mut solved = homes
            .combinations(size)
            .flat_map(|subset| (0..walker.vars.len()).map(move |cell| (Subset::from_slice(&subset), cell)));
        let mut open = std::collections::VecDeque::new();
        let (mut stack, mut fresh, mut closed) = (Vec::new(), vec![0_u64; stride], vec![0_u64; stride]);
        while let Some((subset, start)) = solved.next().or_else(|| open.pop_front()) {
            let alive = subsets.row_mut(subsets.rank(&subset));
            closed.copy_from_slice(alive);
            subset.iter().filter_map(|&own| covered[own as usize]).for_each(|cell| add(&mut closed, cell));
            if has(&closed, start) {
                continue;
            }
            fresh.fill(0);
            add(&mut closed, start);
            stack.push(start);
            while let Some(cell) = stack.pop() {
                add(&mut fresh, cell);
                for &before in steps_back.of(cell) {
                    if !has(&closed, before) {
                        add(&mut closed, before);
                        stack.push(before);
                    }
                }
            }
            alive.iter_mut().zip(&fresh).for_each(|(alive, fresh)| *alive |= fresh);
            subsets.work += 1;
            if subsets.work > most_work {
                return Ok(None);
            }
            if subsets.work.is_multiple_of(1 << 8) {
                meter.check()?;
                subsets.cover(open.capacity() * (size_of::<Subset>() + size * 4))?;
            }
            let last_pushes = subset.iter().flat_map(|&own| arrivals.of(own as usize)).map(|&index| &pushes[index]);
            for push in last_pushes.filter(|push| has(&fresh, push.walker.1)) {
                let (from, to) = (push.piece.0 as u32, push.piece.1 as u32);
                let mut before: Subset = subset.iter().copied().filter(|&own| own != to).collect();
                if before.iter().all(|&own| own != from && !push.clear.contains(&(own as usize))) {
                    before.insert(before.partition_point(|&own| own < from), from);
                    if !subsets.is_alive(subsets.rank(&before), push.walker.0) {
                        open.push_back((before, push.walker.0));
                    }
                }
            }
        }
        Ok(Some(Subsets { pushes, ..subsets }))
    }
}

type Subset = SmallVec<[u32; 12]>;

fn has(set: &[u64], member: usize) -> bool {
    set[member / 64] >> (member % 64) & 1 == 1
}

fn add(set: &mut [u64], member: usize) {
    set[member / 64] |= 1 << (member % 64);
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
    fn rank(&self, subset: &[u32]) -> usize {
        subset.iter().zip(&self.binomials).map(|(&member, binomials)| binomials[member as usize]).sum()
    }

    #[inline(always)]
    fn is_alive(&self, rank: usize, walker: usize) -> bool {
        let row = self.rows.as_ref().map_or(rank, |rows| rows.get(&rank).copied().unwrap_or(0));
        has(&self.alive[row * self.stride..], walker)
    }

    fn row_mut(&mut self, rank: usize) -> &mut [u64] {
        let next = self.alive.len() / self.stride;
        let row = self.rows.as_mut().map_or(rank, |rows| *rows.entry(rank).or_insert(next));
        self.alive.resize(self.alive.len().max((row + 1) * self.stride), 0);
        &mut self.alive[row * self.stride..][..self.stride]
    }

    /// Reserves what it holds and so many bytes more, with room for the map to double.
    fn cover(&mut self, more: usize) -> Result<(), Stop> {
        let rows = self.rows.as_ref().map_or(0, HashMap::capacity);
        self.memory.cover(self.alive.len() * 8 + rows * 20 * 3 + more)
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
