//! Dead states, found by forgetting all but a few of the like pieces that one walker moves about.
//!
//! Where the other pieces are only ever in the way, taking them off the board loses no solution. So if a few of them
//! cannot reach the goal's cells even alone, the state is dead.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Walks;
use crate::compile::analysis::{Counts, Goal, shift};
use crate::compile::model::{Lists, Var};
use crate::search::{Meter, Reservation, Stop};

pub struct Subsets {
    size: usize,
    /// Words in the set of the walker's cells.
    stride: usize,
    /// `binomials[k][n]` is n choose k + 1.
    binomials: Vec<Vec<usize>>,
    /// For each subset, by rank: the walker's cells from which it can be solved.
    alive: Vec<u64>,
    pushes: Vec<Push>,
    _memory: Reservation,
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
        (!pushes.is_empty() && counts.conserved.has(group.value)).then(|| (group.vars.len(), counts.of(group.value)))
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
    pub fn subsets(&self, size: usize, goal: &Goal, meter: &Meter) -> Result<Subsets, Stop> {
        let pushes = self.pushes().expect("there is a source of subsets");
        let groups = &self.sparse.packing.groups;
        let (walker, piece) =
            if groups[0].value == self.division.token { (&groups[0], &groups[1]) } else { (&groups[1], &groups[0]) };
        let mut binomials = vec![(0..=piece.vars.len()).collect::<Vec<_>>()];
        for _ in 1..size {
            let sums =
                binomials[binomials.len() - 1].iter().scan(0, |sum, below| Some(std::mem::replace(sum, *sum + below)));
            binomials.push(sums.collect());
        }
        let stride = walker.vars.len().div_ceil(64);
        let words = binomials[size - 1][piece.vars.len()] * stride;
        let memory = meter.reserve(words * 8 * 2)?;
        let mut subsets =
            Subsets { size, stride, binomials, alive: vec![0; words], pushes: Vec::new(), _memory: memory };

        let in_walker = |var: &Var| walker.vars.binary_search(var).ok();
        let steps = self.division.walks.iter().filter_map(|(from, to, _)| in_walker(to).zip(in_walker(from)));
        let (steps_back, covered) =
            (Lists::new(walker.vars.len(), steps), piece.vars.iter().map(in_walker).collect_vec());
        let arrivals =
            Lists::new(piece.vars.len(), pushes.iter().enumerate().map(|(index, push)| (push.piece.1, index)));
        let homes = piece.vars.iter().positions(|&var| goal.allowed[var as usize].has(piece.value));
        let mut solved = homes
            .combinations(size)
            .flat_map(|subset| (0..walker.vars.len()).map(move |cell| (Subset::from_slice(&subset), cell)));
        let mut open = std::collections::VecDeque::new();
        let (mut stack, mut fresh, mut rounds) = (Vec::new(), vec![0_u64; stride], 0_usize);
        while let Some((subset, start)) = solved.next().or_else(|| open.pop_front()) {
            rounds += 1;
            if rounds.is_multiple_of(1 << 12) {
                meter.check()?;
            }
            let first = subsets.rank(&subset) * stride;
            let alive = &mut subsets.alive[first..first + stride];
            fresh.fill(0);
            stack.push(start);
            while let Some(cell) = stack.pop() {
                if !has(alive, cell) && subset.iter().all(|&own| covered[own] != Some(cell)) {
                    alive[cell / 64] |= 1 << (cell % 64);
                    fresh[cell / 64] |= 1 << (cell % 64);
                    stack.extend(steps_back.of(cell).iter().filter(|&&before| !has(alive, before)));
                }
            }
            for push in subset
                .iter()
                .flat_map(|&own| arrivals.of(own))
                .map(|&index| &pushes[index])
                .filter(|push| has(&fresh, push.walker.1))
            {
                let mut before: Subset = subset.iter().copied().filter(|&own| own != push.piece.1).collect();
                if before.iter().all(|own| *own != push.piece.0 && !push.clear.contains(own)) {
                    before.insert(before.partition_point(|&own| own < push.piece.0), push.piece.0);
                    if !has(&subsets.alive[subsets.rank(&before) * stride..], push.walker.0) {
                        open.push_back((before, push.walker.0));
                    }
                }
            }
        }
        Ok(Subsets { pushes, ..subsets })
    }
}

type Subset = SmallVec<[usize; 4]>;

fn has(set: &[u64], member: usize) -> bool {
    set[member / 64] >> (member % 64) & 1 == 1
}

impl Subsets {
    fn rank(&self, subset: &[usize]) -> usize {
        subset.iter().zip(&self.binomials).map(|(&member, binomials)| binomials[member]).sum()
    }

    /// Whether an op leaves the piece that it moves in a dead subset. `placed` are the pieces before it, ascending.
    pub fn is_dead(&self, op: u32, placed: &[(usize, usize)]) -> bool {
        let push = &self.pushes[op as usize];
        let mut others: SmallVec<[usize; 32]> =
            placed.iter().map(|piece| piece.1).filter(|&index| index != push.piece.0).collect();
        let moved = others.partition_point(|&other| other < push.piece.1);
        others.insert(moved, push.piece.1);
        self.has_dead(&others, Some(moved), 0, 0, push.walker.1)
    }

    /// Tries every way to add members from `pieces` to the `chosen` ones; the one at `needed` must be among them.
    fn has_dead(&self, pieces: &[usize], needed: Option<usize>, chosen: usize, rank: usize, walker: usize) -> bool {
        let ranks = &self.binomials[chosen];
        if chosen + 1 == self.size {
            let last = needed.map_or(pieces, |needed| &pieces[needed..=needed]);
            return last.iter().any(|&piece| !has(&self.alive[(rank + ranks[piece]) * self.stride..], walker));
        }
        (0..needed.map_or(pieces.len(), |needed| needed + 1)).any(|nth| {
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
