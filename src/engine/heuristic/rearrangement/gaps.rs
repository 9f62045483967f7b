//! Counts the neighbours that are neighbours in no goal, and divides by the most that one move can part.
//! For pancakes that is the gap heuristic (Helmert, 2010); for reversals, the count of breakpoints.

use std::ops::Range;

use itertools::Itertools;

use super::databases::{Places, both_ways};
use super::{MOST_CELLS, Piece, Rearrangement};
use crate::engine::analysis::MOST_RATIONS;

/// A cell beyond the board, which holds a piece of the same number.
const BORDER: u8 = MOST_CELLS as u8;

type Pair = (u8, u8);

pub struct Gaps {
    pairs: Vec<Pair>,
    /// By the pieces of a pair: 1 for a gap.
    is_gap: Box<[Places; MOST_CELLS + 1]>,
    /// For each move, so many times a pair of cells whose pieces it parts beside one whose pieces it brings together.
    changes: Vec<(Pair, Pair)>,
    changes_per_move: usize,
    /// By the number of gaps, and then by the rations that are left.
    lengths: Vec<[u32; MOST_RATIONS + 1]>,
}

impl Gaps {
    /// Of the ways to count, the one that says most about the start; `None` if none says much.
    pub fn new(puzzle: &Rearrangement, start: &[Piece]) -> Option<Gaps> {
        if puzzle.is_sliding() {
            return None;
        }
        let (cells, beside) = (0..puzzle.cells(), &puzzle.beside);
        let inner = cells
            .clone()
            .flat_map(|cell| beside[cell].into_iter().flatten().map(move |other| (cell as u8, other as u8)));
        let first = |axis: usize| {
            cells
                .clone()
                .filter(|&cell| beside.iter().all(|own| own[axis] != Some(cell)))
                .map(|cell| (BORDER, cell as u8))
                .collect_vec()
        };
        let last = |axis: usize| {
            cells.clone().filter(|&cell| beside[cell][axis].is_none()).map(|cell| (cell as u8, BORDER)).collect_vec()
        };
        let borders =
            (0..2).flat_map(|axis| [[first(axis), last(axis)].concat(), first(axis), last(axis)]).chain([Vec::new()]);
        let ways = borders.cartesian_product([false, true]).filter_map(|(border, is_ordered)| {
            Gaps::counting(puzzle, inner.clone().chain(border).collect(), is_ordered)
        });
        let (pieces, _) = both_ways(start);
        ways.max_by_key(|gaps| (gaps.estimate(start, puzzle.rations), gaps.count(&pieces)))
            .filter(|gaps| gaps.estimate(start, puzzle.rations) > puzzle.least_length())
    }

    fn counting(puzzle: &Rearrangement, pairs: Vec<Pair>, is_ordered: bool) -> Option<Gaps> {
        let mut is_gap = Box::new([[1; MOST_CELLS + 1]; MOST_CELLS + 1]);
        for (goal, _) in puzzle.goals.iter().map(|goal| both_ways(goal)) {
            for (a, b) in
                pairs.iter().map(|&(a, b)| (usize::from(goal[usize::from(a)]), usize::from(goal[usize::from(b)])))
            {
                is_gap[a][b] = 0;
                is_gap[b][a] &= u8::from(is_ordered);
            }
        }
        let usual = |(a, b): Pair| if is_ordered { (a, b) } else { (a.min(b), a.max(b)) };
        let changes = puzzle.moves.iter().map(|one| {
            let mut origins: Places = std::array::from_fn(|cell| cell as u8);
            one.steps.iter().for_each(|&(from, to)| origins[to] = from as u8);
            let origin = |(a, b): Pair| (origins[usize::from(a)], origins[usize::from(b)]);
            let moved = pairs.iter().copied().filter(|&pair| origin(pair) != pair);
            let (mut before, mut after): (Vec<_>, Vec<_>) =
                moved.map(|pair| (usual(pair), usual(origin(pair)))).unzip();
            before.sort_unstable();
            after.sort_unstable();
            let both = before.into_iter().merge_join_by(after, Pair::cmp).filter(|pair| !pair.is_both());
            let (parted, joined): (Vec<_>, Vec<_>) = both.partition(|pair| pair.is_left());
            parted
                .into_iter()
                .map(|pair| pair.into_left())
                .zip(joined.into_iter().map(|pair| pair.into_right()))
                .collect_vec()
        });
        let changes = changes.collect_vec();
        let most = |is_rationed: bool| {
            let own = changes.iter().zip(&puzzle.moves).filter(|pair| pair.1.is_rationed == is_rationed);
            own.map(|pair| pair.0.len()).max().unwrap_or(0)
        };
        let (usually, rationed) = (Some(most(false)).filter(|&most| most > 0)?, most(true));
        let moves = |gaps: usize, rations: usize| {
            let spending = |spent: usize| spent + gaps.saturating_sub(spent * rationed).div_ceil(usually);
            (0..=rations).map(spending).min().unwrap_or(0) as u32
        };
        let lengths = |gaps| std::array::from_fn(|rations| moves(gaps, rations) * puzzle.least_length());
        let lengths = (0..=pairs.len()).map(lengths).collect();
        let changes_per_move = usually.max(rationed);
        let padded =
            |own: Vec<_>| own.into_iter().pad_using(changes_per_move, |_| ((BORDER, BORDER), (BORDER, BORDER)));
        let changes = changes.into_iter().flat_map(padded).collect();
        Some(Gaps { pairs, is_gap, changes, changes_per_move, lengths })
    }

    #[inline(always)]
    fn at(&self, pieces: &Places, (a, b): Pair) -> usize {
        let piece = |cell: u8| usize::from(pieces[usize::from(cell) & MOST_CELLS]) & MOST_CELLS;
        self.is_gap[piece(a)][piece(b)].into()
    }

    pub(super) fn count(&self, pieces: &Places) -> usize {
        self.pairs.iter().map(|&pair| self.at(pieces, pair)).sum()
    }

    /// The gaps after a move, given those before.
    #[inline(always)]
    pub(super) fn count_after(&self, index: usize, pieces: &Places, gaps: usize) -> usize {
        let after = |gaps, &(parted, joined): &(Pair, Pair)| gaps + self.at(pieces, joined) - self.at(pieces, parted);
        if self.changes_per_move == 1 {
            return after(gaps, &self.changes[index]);
        }
        self.changes[index * self.changes_per_move..][..self.changes_per_move].iter().fold(gaps, after)
    }

    /// Of up to 64 moves, a bit for each that may leave so few gaps, by the pairs that it brings together.
    #[inline(always)]
    pub(super) fn sift(&self, moves: Range<usize>, pieces: &Places, gaps: usize, most: usize) -> u64 {
        let per_move = self.changes_per_move;
        let Some(allowed) = (most + per_move).checked_sub(gaps) else { return 0 };
        let changes = &self.changes[moves.start * per_move..moves.end * per_move];
        let add = |bits: u64, made: usize| bits << 1 | u64::from(made <= allowed);
        if per_move == 1 {
            return changes.iter().rev().fold(0, |bits, change| add(bits, self.at(pieces, change.1)));
        }
        let made = |own: &[(Pair, Pair)]| own.iter().map(|change| self.at(pieces, change.1)).sum();
        changes.rchunks_exact(per_move).map(made).fold(0, add)
    }

    /// The most gaps that one move can make of so many, and that can then be closed within a length.
    #[inline(always)]
    pub(super) fn most_within(&self, gaps: usize, rations: usize, within: u32) -> usize {
        let mut possible = 0..self.lengths.len().min(gaps + self.changes_per_move + 1);
        possible.rfind(|&most| self.length(most, rations) <= within).unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn length(&self, gaps: usize, rations: usize) -> u32 {
        self.lengths[gaps][rations]
    }

    /// The same for more than so many gaps.
    #[inline(always)]
    pub(super) fn length_beyond(&self, gaps: usize, rations: usize) -> Option<u32> {
        self.lengths.get(gaps + 1).map(|own| own[rations])
    }

    pub fn estimate(&self, on_cells: &[Piece], rations: usize) -> u32 {
        self.length(self.count(&both_ways(on_cells).0), rations)
    }
}
