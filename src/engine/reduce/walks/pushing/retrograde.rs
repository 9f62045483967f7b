//! Retrograde analysis: makes a [`DeadlockTable`] by searching backward from all that the goal allows.

use std::collections::VecDeque;

use itertools::Itertools;
use smallvec::SmallVec;

use super::deadlock_table::DeadlockTable;
use super::graph::{Flood, Graph};
use super::level::{Cell, Level, Place, shift};
use crate::host::{Budget, Stop};

/// Ascending.
type Subset = SmallVec<[Place; 8]>;

/// A table in the making. It can be paused, so that it need not be known beforehand how long it takes.
pub struct Retrograde<'a> {
    level: &'a Level,
    table: DeadlockTable,
    /// The subsets that are at home.
    solved: itertools::Combinations<std::vec::IntoIter<Place>>,
    /// Subsets, each with a cell of the walker from which it is known to be solvable.
    open: VecDeque<(Subset, Cell)>,
    steps_back: Graph,
    flood: Flood,
}

impl<'a> Retrograde<'a> {
    /// Begins the table for subsets of a size, if there are few enough. Up to `most_words`, it has a row for each.
    pub fn new(level: &'a Level, size: usize, most_words: usize, budget: &Budget) -> Option<Retrograde<'a>> {
        // The push of a forgotten piece still takes the walker along, perhaps to where no walk leads.
        let forgotten = level.pushes.iter().filter(|_| size < level.start.pieces.len());
        let steps = level.walks.iter().map(|walk| (walk.to, walk.from));
        Some(Retrograde {
            level,
            table: DeadlockTable::empty(level, size, most_words, budget)?,
            solved: level.home_places().into_iter().combinations(size),
            open: VecDeque::new(),
            steps_back: Graph::new(level.cells, steps.chain(forgotten.map(|push| (push.end, push.stand)))),
            flood: Flood::new(level.cells),
        })
    }

    /// Goes on until it has used up the work, and returns whether the table is complete.
    pub fn advance(&mut self, work: &mut u64, budget: &Budget) -> Result<bool, Stop> {
        for round in 1_usize.. {
            let spent = if let Some((subset, walker)) = self.open.pop_front() {
                self.spread(&subset, walker)
            } else if let Some(subset) = self.solved.next() {
                (0..self.level.cells).map(|walker| self.spread(&subset, walker)).sum()
            } else {
                self.open = VecDeque::new();
                return self.table.reserve(0).map(|()| true);
            };
            *work = work.saturating_sub(1 + spent);
            if *work == 0 || round.is_multiple_of(1 << 8) {
                budget.check()?;
                self.table.reserve(self.open.capacity() * (size_of::<(Subset, Cell)>() + self.table.size * 8))?;
            }
            if *work == 0 {
                break;
            }
        }
        Ok(false)
    }

    /// Marks the cells from which the walker can come to one that is alive, and undoes the pushes that end there.
    /// Returns the work that it took.
    fn spread(&mut self, subset: &[Place], walker: Cell) -> u64 {
        let (level, rank) = (self.level, self.table.rank(subset));
        if self.table.is_alive(rank, walker) || level.cells_of(subset).any(|cell| cell == walker) {
            return 0;
        }
        self.flood.fill(&self.steps_back, walker, level.cells_of(subset));
        self.table.revive(rank, self.flood.cells());
        let last = subset.iter().flat_map(|&place| level.arriving(place)).map(|&push| &level.pushes[push]);
        for push in last.filter(|push| self.flood.has(push.end)) {
            let others = || subset.iter().copied().filter(|&place| place != push.to);
            let is_in_the_way = |cell: Cell| cell == level.cell_of[push.from] || push.clear.contains(&cell);
            if !others().any(|place| is_in_the_way(level.cell_of[place])) {
                let mut before = Subset::from_slice(subset);
                shift(&mut before, push.to, push.from);
                if !self.table.is_alive(self.table.rank(&before), push.stand) {
                    self.open.push_back((before, push.stand));
                }
            }
        }
        (self.flood.cells().len() / 12 + 2 * subset.len()) as u64
    }

    pub fn into_table(self) -> DeadlockTable {
        self.table
    }
}
