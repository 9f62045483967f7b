//! The cheapest way to give each piece a home of its own: the Hungarian method, by shortest augmenting paths.
//!
//! It keeps the last matching, so a position that differs by one piece costs one path. The distances must stay the same.

use super::distances::{Distances, FAR};
use super::level::{Level, Position};
use crate::search::{Heuristic, Price};

/// The estimate that the pushes cost at least the cheapest matching. Where a space counts no moves, its own count of
/// them puts first, among equal costs, the positions that are nearest to the goal.
pub struct MatchingBound<'a> {
    level: &'a Level,
    distances: Distances,
}

impl<'a> MatchingBound<'a> {
    pub fn new(level: &'a Level) -> MatchingBound<'a> {
        MatchingBound { level, distances: Distances::to_each_home(level, &[], |push| push.cost) }
    }
}

impl Heuristic for MatchingBound<'_> {
    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let (mut matching, mut position) = (Matching::default(), Position::default());
        for (state, estimate) in states.chunks_exact(self.level.words()).zip(estimates) {
            self.level.unpack(state, &mut position);
            let own =
                matching.cost(self.level, &self.distances, &position).map(|cost| self.level.price_of_pushes(cost));
            *estimate = estimate.zip(own).map(|(other, own)| other.max(own));
        }
    }
}

#[derive(Default)]
pub struct Matching {
    /// The pieces' rows, ascending.
    rows: Vec<usize>,
    earlier_rows: Vec<usize>,
    /// By column, its row.
    holders: Vec<Option<usize>>,
    /// By column. With these taken off, each row's own column is its cheapest.
    potentials: Vec<i32>,
    paths: Vec<Path>,
}

/// The cheapest alternating path to a column.
#[derive(Clone, Copy)]
struct Path {
    column: usize,
    length: i32,
    /// The index of the path that it extends.
    before: Option<usize>,
}

impl Matching {
    /// The least sum of distances; `None` if the pieces cannot all get home.
    pub fn cost(&mut self, level: &Level, distances: &Distances, position: &Position) -> Option<u64> {
        let total =
            self.total(distances, position.pieces.iter().map(|&place| distances.row(level, place, position.walker)));
        (total < i64::from(FAR)).then_some(total as u64)
    }

    /// The same for rows that ascend, with [`FAR`] as a distance like any other.
    pub fn total(&mut self, distances: &Distances, rows: impl Iterator<Item = usize>) -> i64 {
        self.holders.resize(distances.columns, None);
        self.potentials.resize(distances.columns, 0);
        std::mem::swap(&mut self.rows, &mut self.earlier_rows);
        self.rows.clear();
        self.rows.extend(rows);
        for holder in &mut self.holders {
            holder.take_if(|row| self.rows.binary_search(row).is_err());
        }
        for nth in 0..self.rows.len() {
            if self.earlier_rows.binary_search(&self.rows[nth]).is_err() {
                self.augment(distances, self.rows[nth]);
            }
        }
        // Potentials only fall, and only their differences matter.
        let highest = self.potentials.iter().copied().max().unwrap_or(0);
        self.potentials.iter_mut().for_each(|potential| *potential -= highest);
        let distance = |(column, row): (usize, &Option<usize>)| row.map_or(FAR, |row| distances.of(row)[column]);
        self.holders.iter().enumerate().map(distance).map(i64::from).sum()
    }

    /// A row's distance to the column that suits it best, given what the other rows want. The change in it is a lower
    /// bound on the change in the cost.
    pub fn reduced(&self, row: &[i32]) -> i32 {
        let reduced = row.iter().zip(&self.potentials).map(|(distance, potential)| distance - potential);
        reduced.min().unwrap_or(0)
    }

    fn augment(&mut self, distances: &Distances, row: usize) {
        let Matching { holders, potentials, paths, .. } = self;
        paths.clear();
        let direct = distances.of(row).iter().zip(&*potentials).map(|(distance, potential)| distance - potential);
        paths.extend(direct.enumerate().map(|(column, length)| Path { column, length, before: None }));
        // The paths that are settled come first.
        let mut last = 0;
        loop {
            let key = |&nth: &usize| i64::from(paths[nth].length) * 2 + i64::from(holders[paths[nth].column].is_some());
            let nearest = (last..paths.len()).min_by_key(key).expect("there are as many columns as rows");
            paths.swap(last, nearest);
            let Path { column, length, .. } = paths[last];
            let Some(holder) = holders[column] else { break };
            let own = distances.of(holder);
            let base = length - (own[column] - potentials[column]);
            for path in &mut paths[last + 1..] {
                let length = base + own[path.column] - potentials[path.column];
                if length < path.length {
                    (path.length, path.before) = (length, Some(last));
                }
            }
            last += 1;
        }
        paths[..last].iter().for_each(|path| potentials[path.column] += path.length - paths[last].length);
        while let Some(before) = paths[last].before {
            holders[paths[last].column] = holders[paths[before].column];
            last = before;
        }
        holders[paths[last].column] = Some(row);
    }
}
