//! The tree for any rearranging moves. It skips a move that undoes an earlier one, and takes moves that commute in
//! one order only. No states are stored, so that cannot clash with the removal of duplicates (Burch and Holte, 2012).

use std::ops::Range;

use super::databases::{Places, both_ways};
use super::groups::members;
use super::referee::{Referee, each_move};
use super::{Gaps, MOST_CELLS, PatternDatabases, Piece, Rearrangement, Shuffle};
use crate::engine::model::Values;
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
    least_length: u32,
}

/// For one move: where it takes each cell, and two sets of other moves.
#[derive(Clone, Debug, PartialEq)]
pub struct Pruning {
    images: Places,
    commuting: u128,
    undoing: u128,
}

#[derive(Clone)]
pub struct Position<'a, R> {
    shuffling: &'a Shuffling<'a>,
    referee: R,
    pieces: Places,
    /// Right only for the pieces that differ from all others, and only where tables or a token ask for it.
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
            least_length: puzzle.least_length(),
        }
    }

    pub fn root<R: Referee>(&'a self, start: &[Piece], referee: R) -> Position<'a, R> {
        let ((pieces, cells), rations) = (both_ways(start), referee.rations());
        let by_tables = self.databases.map_or(Some(0), |own| own.estimate(start, rations)).unwrap_or(u32::MAX);
        let estimate = self.gaps.map_or(0, |gaps| gaps.estimate(start, rations)).max(by_tables);
        let gaps = self.gaps.map_or(0, |gaps| gaps.count(&pieces));
        Position { shuffling: self, referee, pieces, cells, gaps, estimate, skipped: 0, least_excess: u32::MAX }
    }
}

impl<R: Referee> Position<'_, R> {
    /// Notes by how much a child is too far, if it is.
    #[inline(always)]
    fn is_beyond(&mut self, length: u32, within: u32) -> bool {
        if length > within {
            self.least_excess = self.least_excess.min(length - within);
        }
        length > within
    }

    /// Of up to 64 moves, a bit for each that so many gaps do not rule out at first sight.
    #[inline(always)]
    fn sift(&mut self, moves: Range<usize>, count: usize, rations: usize, within: u32) -> u64 {
        let (all, least) = (u64::MAX >> (64 - moves.len()), self.shuffling.least_length);
        let Some(gaps) = self.shuffling.gaps else { return all };
        let most = gaps.most_within(count, rations, within.saturating_sub(least));
        let left = gaps.sift(moves, &self.pieces, count, most);
        if left != all
            && let Some(rest) = gaps.length_beyond(most, rations)
        {
            self.is_beyond(least + rest, within);
        }
        left
    }
}

impl<R: Referee> Tree for Position<'_, R> {
    fn estimate(&self) -> u32 {
        self.estimate
    }

    fn is_goal(&self) -> bool {
        self.shuffling.puzzle.goals.iter().any(|goal| self.pieces.starts_with(goal)) && self.referee.is_goal()
    }

    fn least_excess(&self) -> u32 {
        self.least_excess
    }

    #[inline(always)]
    fn each_child(&mut self, within: u32, mut visit: impl FnMut(&mut Self, u32, u32)) {
        let Position { shuffling, pieces: before, cells, gaps, estimate, skipped, .. } = *self;
        let (Shuffling { puzzle, databases, .. }, rations) = (shuffling, self.referee.rations());
        let options = &shuffling.options[usize::from(puzzle.token.map_or(0, |token| cells[usize::from(token)]))];
        for first in options.clone().step_by(64) {
            for index in
                members(self.sift(first..options.end.min(first + 64), gaps, rations, within)).map(|nth| first + nth)
            {
                let (one, bit) = (&puzzle.moves[index], if index < PRUNED { 1 << index } else { 0 });
                let passes = |&(cell, allowed): &(usize, Values)| allowed.has(before[cell & MOST_CELLS]);
                let may_be_made = match R::IS_EXACT {
                    true => skipped & bit == 0 && one.tests.iter().all(passes),
                    false => !self.referee.moves(index).is_empty(),
                };
                let Some(left) = rations.checked_sub(one.is_rationed.into()).filter(|_| may_be_made) else { continue };
                let count = shuffling.gaps.map_or(0, |own| own.count_after(index, &before, gaps));
                let by_gaps = shuffling.gaps.map_or(0, |own| own.length(count, left));
                if self.is_beyond(one.length + by_gaps, within) {
                    continue;
                }
                if let Some(databases) = databases.filter(|_| one.steps.len() >= MANY_STEPS && left == 0) {
                    let ahead = databases.look_ahead(&cells, &puzzle.pruning[index].images, within - one.length);
                    if self.is_beyond(one.length + ahead, within) {
                        continue;
                    }
                }

                let moved = one.steps.iter().map(|&(from, to)| (to & MOST_CELLS, before[from & MOST_CELLS]));
                moved.clone().for_each(|(to, piece)| self.pieces[to] = piece);
                if databases.is_some() || puzzle.token.is_some() {
                    moved.for_each(|(to, piece)| self.cells[usize::from(piece) & MOST_CELLS] = to as u8);
                }
                let look_up =
                    |own: &PatternDatabases| own.look_up(&self.pieces, &self.cells, left, within - one.length);
                if let Some(rest) = databases.map_or(Some(0), look_up)
                    && !self.is_beyond(one.length + rest, within)
                {
                    let Pruning { commuting, undoing, .. } = puzzle.pruning[index];
                    self.skipped = (skipped | bit.wrapping_sub(1)) & commuting | undoing;
                    (self.gaps, self.estimate) = (count, rest.max(by_gaps));
                    each_move(self, |own| &mut own.referee, (index, one.length), &mut visit);
                }
                (self.pieces, self.cells) = (before, cells);
            }
        }
        (self.gaps, self.estimate, self.skipped) = (gaps, estimate, skipped);
        if !R::IS_EXACT {
            each_move(self, |own| &mut own.referee, (puzzle.moves.len(), 1), &mut visit);
        }
    }
}
