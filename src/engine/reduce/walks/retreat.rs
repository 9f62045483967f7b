//! Makes a table of [`Subsets`], by searching backward from all that the goal allows.

use std::collections::VecDeque;

use itertools::Itertools;
use smallvec::SmallVec;

use super::Walks;
use super::subsets::{Push, Subsets, has};
use crate::engine::analysis::{Counts, Goal, shift};
use crate::engine::model::{Lists, Var};
use crate::host::{Budget, Stop};

/// Pieces by the indices of their cells, ascending.
type Subset = SmallVec<[u32; 12]>;

/// A table in the making. It can be paused, so that it need not be known beforehand how long it takes.
pub struct Retreat {
    table: Subsets,
    /// Subsets, each with a cell of the walker from which it is known to be solvable.
    solved: Box<dyn Iterator<Item = (Subset, usize)>>,
    open: VecDeque<(Subset, usize)>,
    /// For each cell of the walker, those that it can come from: a word of the set, and its bits.
    steps_back: Lists<(usize, u64)>,
    /// For each cell of a piece, the same as a cell of the walker.
    covered: Vec<Option<usize>>,
    /// For each cell of a piece, the pushes that end there.
    arrivals: Lists<usize>,
}

impl Walks<'_> {
    /// How many pieces the one kind of moved piece has, if the method applies.
    pub fn subset_pieces(&self, counts: &Counts) -> Option<usize> {
        let pushes = self.pushes()?;
        let group = self.sparse.packing.groups.iter().find(|group| group.value != self.division.token)?;
        Some(counts.of(group.value))
            .filter(|&pieces| pieces > 1 && !pushes.is_empty() && counts.conserved.has(group.value))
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
        let pushes = division.others().zip(0..).map(|(op, nth)| {
            let (&[pin], (from, to)) = (division.pins(nth), shift(self.model, op, piece)??) else { return None };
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

    /// Begins the table for subsets of a size, if there are few enough. Up to `most_words`, it has a row for each.
    pub fn retreat(&self, size: usize, goal: &Goal, most_words: usize, budget: &Budget) -> Option<Retreat> {
        let (pushes, groups) = (self.pushes()?, &self.sparse.packing.groups);
        let (walker, piece) =
            if groups[0].value == self.division.token { (&groups[0], &groups[1]) } else { (&groups[1], &groups[0]) };
        let in_walker = |var: &Var| walker.vars.binary_search(var).ok();
        let walks = self.division.walks.iter().filter_map(|(from, to, _)| in_walker(to).zip(in_walker(from)));
        // The push of a forgotten piece still takes the walker along, perhaps to where no walk leads.
        let forgets =
            size < piece.vars.iter().filter(|&&var| self.model.start[var as usize] == u64::from(piece.value)).count();
        let steps = walks.chain(pushes.iter().filter(|_| forgets).map(|push| (push.walker.1, push.walker.0)));
        let words = steps.map(|(to, from)| (to, (from / 64, 1 << (from % 64)))).sorted().coalesce(|a, b| {
            if (a.0, a.1.0) == (b.0, b.1.0) { Ok((a.0, (a.1.0, a.1.1 | b.1.1))) } else { Err((a, b)) }
        });
        let homes = piece.vars.iter().positions(|&var| goal.allowed[var as usize].has(piece.value));
        let (homes, cells) = (homes.map(|home| home as u32).collect_vec(), walker.vars.len());
        let with_walker = move |subset: Vec<u32>| (0..cells).map(move |cell| (Subset::from_slice(&subset), cell));
        Some(Retreat {
            solved: Box::new(homes.into_iter().combinations(size).flat_map(with_walker)),
            open: VecDeque::new(),
            steps_back: Lists::new(cells, words),
            covered: piece.vars.iter().map(in_walker).collect(),
            arrivals: Lists::new(piece.vars.len(), pushes.iter().map(|push| push.piece.1).zip(0..)),
            table: Subsets::empty(size, (piece.vars.len(), cells), pushes, most_words, budget)?,
        })
    }
}

impl Retreat {
    /// Goes on until it has used up the work, and returns whether the table is complete.
    pub fn advance(&mut self, work: &mut u64, budget: &Budget) -> Result<bool, Stop> {
        let stride = self.table.stride;
        let (mut stack, mut before_flood, mut closed) = (Vec::new(), vec![0_u64; stride], vec![0_u64; stride]);
        let (work_each, mut floods) = (self.table.work_per_flood(), 0_usize);
        while *work > 0 {
            let Some((subset, start)) = self.solved.next().or_else(|| self.open.pop_front()) else {
                self.open = VecDeque::new();
                return self.table.reserve(0).map(|()| true);
            };
            let alive = self.table.row_mut(self.table.rank(&subset));
            if has(alive, start) || subset.iter().any(|&own| self.covered[own as usize] == Some(start)) {
                continue;
            }
            closed.copy_from_slice(alive);
            for cell in subset.iter().filter_map(|&own| self.covered[own as usize]) {
                closed[cell / 64] |= 1 << (cell % 64);
            }
            before_flood.copy_from_slice(&closed);
            closed[start / 64] |= 1 << (start % 64);
            stack.push((start / 64, 1_u64 << (start % 64)));
            while let Some((word, mut waiting)) = stack.pop() {
                while waiting != 0 {
                    let cell = word * 64 + waiting.trailing_zeros() as usize;
                    waiting &= waiting - 1;
                    for &(other, bits) in self.steps_back.of(cell) {
                        let new = bits & !closed[other];
                        closed[other] |= new;
                        if other == word {
                            waiting |= new;
                        } else if new != 0 {
                            stack.push((other, new));
                        }
                    }
                }
            }
            let fresh = &mut closed;
            fresh.iter_mut().zip(&before_flood).for_each(|(fresh, before)| *fresh ^= before);
            alive.iter_mut().zip(&*fresh).for_each(|(alive, fresh)| *alive |= fresh);
            self.undo_pushes(&subset, fresh);
            (*work, floods) = (work.saturating_sub(work_each), floods + 1);
            if floods.is_multiple_of(1 << 8) {
                budget.check()?;
                let spilled = if subset.spilled() { size_of_val(&subset[..]) * 2 } else { 0 };
                self.table.reserve(self.open.capacity() * (size_of::<(Subset, usize)>() + spilled))?;
            }
        }
        Ok(false)
    }

    fn undo_pushes(&mut self, subset: &[u32], walker: &[u64]) {
        let last = subset.iter().flat_map(|&own| self.arrivals.of(own as usize)).map(|&push| &self.table.pushes[push]);
        for push in last.filter(|push| has(walker, push.walker.1)) {
            let (from, to) = (push.piece.0 as u32, push.piece.1 as u32);
            let others = || subset.iter().copied().filter(|&own| own != to);
            if others().all(|own| own != from && !push.clear.contains(&(own as usize))) {
                let before: Subset = others().merge([from]).collect();
                if !self.table.is_alive(self.table.rank(&before), push.walker.0) {
                    self.open.push_back((before, push.walker.0));
                }
            }
        }
    }

    pub fn into_table(self) -> Subsets {
        self.table
    }
}
