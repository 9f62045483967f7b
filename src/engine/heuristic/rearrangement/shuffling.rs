//! The tree for any rearranging moves. It skips a move that undoes an earlier one, and takes moves that commute in
//! one order only. No states are stored, so that cannot clash with the removal of duplicates (Burch and Holte, 2012).

use std::ops::Range;

use super::databases::{Places, both_ways};
use super::{Gaps, MOST_CELLS, PatternDatabases, Piece, Rearrangement, Shuffle};
use crate::search::Tree;

/// Of the moves, only so many can be skipped.
const PRUNED: usize = u128::BITS as usize;

/// A move of so many pieces takes longer to make and take back than to look up.
const MANY_STEPS: usize = 8;

/// The moves laid out for the search, with the estimates to use.
pub struct Shuffling<'a> {
    puzzle: &'a Rearrangement,
    gaps: Option<&'a Gaps>,
    databases: Option<&'a PatternDatabases>,
    /// By the token's cell.
    options: Vec<Range<usize>>,
}

/// For one move: where it takes each cell, and two sets of other moves.
#[derive(Clone, Debug, PartialEq)]
pub struct Pruning {
    images: Places,
    commuting: u128,
    undoing: u128,
}

#[derive(Clone)]
pub struct Position<'a> {
    shuffling: &'a Shuffling<'a>,
    pieces: Places,
    /// Right only for the pieces that differ from all others.
    cells: Places,
    gaps: usize,
    estimate: u32,
    /// The moves that need not come next.
    skipped: u128,
    least_excess: u32,
}

impl Rearrangement {
    /// Whether it is known that two moves do the same in either order.
    pub(super) fn commutes(&self, earlier: usize, later: usize) -> bool {
        later < PRUNED && self.pruning.get(earlier).is_some_and(|own| own.commuting >> later & 1 == 1)
    }

    pub(super) fn pruning(&self) -> Vec<Pruning> {
        let is_free = |one: &Shuffle| self.token.is_none() && one.tests.is_empty();
        let touched = |one: &Shuffle| {
            let cells = one.steps.iter().map(|step| step.0).chain(one.tests.iter().map(|test| test.0));
            cells.fold(0_u128, |all, cell| all | 1 << cell)
        };
        let map = |one: &Shuffle| {
            let mut map: Vec<usize> = (0..self.cells()).collect();
            one.steps.iter().for_each(|&(from, to)| map[from] = to);
            map
        };
        let maps: Vec<Vec<usize>> = self.moves.iter().map(map).collect();
        let set = |test: &dyn Fn(usize) -> bool| {
            (0..maps.len().min(PRUNED)).filter(|&nth| test(nth)).map(|nth| 1 << nth).sum()
        };
        let pruning = |(one, a): (&Shuffle, &Vec<usize>)| Pruning {
            images: std::array::from_fn(|cell| a.get(cell).map_or(0, |&to| to as u8)),
            commuting: set(&|nth| {
                let b = &maps[nth];
                let commute = || a.iter().zip(b).all(|(&by_a, &by_b)| b[by_a] == a[by_b]);
                let are_apart = self.token.is_none() && touched(one) & touched(&self.moves[nth]) == 0;
                are_apart || is_free(one) && is_free(&self.moves[nth]) && commute()
            }),
            undoing: set(&|nth| a.iter().enumerate().all(|(cell, &to)| maps[nth][to] == cell)),
        };
        self.moves.iter().zip(&maps).map(pruning).collect()
    }
}

impl<'a> Shuffling<'a> {
    pub fn new(
        puzzle: &'a Rearrangement,
        gaps: Option<&'a Gaps>,
        databases: Option<&'a PatternDatabases>,
    ) -> Shuffling<'a> {
        let first = |cell: usize| puzzle.moves.partition_point(|one| one.at < cell);
        Shuffling {
            puzzle,
            gaps,
            databases,
            options: (0..puzzle.cells()).map(|cell| first(cell)..first(cell + 1)).collect(),
        }
    }

    pub fn root(&'a self, start: &[Piece]) -> Position<'a> {
        let (pieces, cells) = both_ways(start);
        let by_tables = self.databases.map_or(Some(0), |databases| databases.estimate(start, 0)).unwrap_or(u32::MAX);
        let estimate = self.gaps.map_or(0, |gaps| gaps.estimate(start, 0)).max(by_tables);
        let gaps = self.gaps.map_or(0, |gaps| gaps.count(&pieces));
        Position { shuffling: self, pieces, cells, gaps, estimate, skipped: 0, least_excess: u32::MAX }
    }
}

impl Position<'_> {
    #[inline(always)]
    fn put(&mut self, cell: usize, piece: Piece) {
        (self.pieces[cell & MOST_CELLS], self.cells[usize::from(piece) & MOST_CELLS]) = (piece, cell as u8);
    }
}

impl Tree for Position<'_> {
    fn estimate(&self) -> u32 {
        self.estimate
    }

    fn is_goal(&self) -> bool {
        self.shuffling.puzzle.goals.iter().any(|goal| self.pieces.starts_with(goal))
    }

    fn least_excess(&self) -> u32 {
        self.least_excess
    }

    #[inline(always)]
    fn each_child(&mut self, within: u32, mut visit: impl FnMut(&mut Self, u32, u32)) {
        let Position { shuffling, pieces: before, gaps, estimate, skipped, .. } = *self;
        let puzzle = shuffling.puzzle;
        let at = puzzle.token.map_or(0, |token| self.cells[usize::from(token)]);
        for index in shuffling.options[usize::from(at)].clone() {
            let one = &puzzle.moves[index];
            let bit = if index < PRUNED { 1 << index } else { 0 };
            if skipped & bit != 0 || !one.tests.iter().all(|&(cell, allowed)| allowed.has(before[cell & MOST_CELLS])) {
                continue;
            }
            let count = shuffling.gaps.map_or(0, |own| own.count_after(index, &before, gaps));
            let by_gaps = shuffling.gaps.map_or(0, |own| own.length(count, 0));
            if one.length + by_gaps > within {
                self.least_excess = self.least_excess.min(one.length + by_gaps - within);
                continue;
            }
            if let Some(databases) = shuffling.databases.filter(|_| one.steps.len() >= MANY_STEPS) {
                let ahead =
                    one.length + databases.look_ahead(&self.cells, &puzzle.pruning[index].images, within - one.length);
                if ahead > within {
                    self.least_excess = self.least_excess.min(ahead - within);
                    continue;
                }
            }
            one.steps.iter().for_each(|&(from, to)| self.put(to, before[from & MOST_CELLS]));
            let look_up = |own: &PatternDatabases| own.look_up(&self.pieces, &self.cells, 0, within - one.length);
            match shuffling.databases.map_or(Some(0), look_up) {
                None => {}
                Some(rest) if one.length + rest > within => {
                    self.least_excess = self.least_excess.min(one.length + rest - within)
                }
                Some(rest) => {
                    let Pruning { commuting, undoing, .. } = puzzle.pruning[index];
                    self.skipped = (skipped | bit.wrapping_sub(1)) & commuting | undoing;
                    (self.gaps, self.estimate) = (count, rest.max(by_gaps));
                    visit(self, index as u32, one.length);
                }
            }
            one.steps.iter().for_each(|&(from, _)| self.put(from, before[from & MOST_CELLS]));
        }
        (self.gaps, self.estimate, self.skipped) = (gaps, estimate, skipped);
    }
}
