//! The tree for moves that exchange the token with one piece: a move changes one entry of each sum.

use itertools::Itertools;

use super::databases::both_ways;
use super::groups::MOST_GROUPS;
use super::referee::{Referee, each_move};
use super::{PatternDatabases, Piece, Rearrangement};
use crate::search::Tree;

const CELLS: usize = 64;

/// The moves laid out for the search, with the tables to use.
pub struct Sliding<'a> {
    puzzle: &'a Rearrangement,
    databases: &'a PatternDatabases,
    /// By the token's cell.
    options: Vec<Vec<Slide>>,
    /// Rows of lengths, by piece. Most levels have one.
    weights: Vec<[u32; CELLS]>,
    /// The board as it is, and perhaps a mirror image.
    views: Vec<View<'a>>,
}

#[derive(Clone, Copy)]
struct Slide {
    number: u16,
    weights: u16,
    /// The token's next cell.
    from: u8,
    is_rationed: bool,
}

struct View<'a> {
    digits: [Digit<'a>; CELLS],
    map: [u32; CELLS],
}

/// A piece's part in an index. Pieces in no group count towards a last one, with a stride of 0.
#[derive(Clone, Copy)]
struct Digit<'a> {
    group: usize,
    stride: u32,
    table: &'a [u8],
}

#[derive(Clone)]
pub struct Position<'a, R> {
    sliding: &'a Sliding<'a>,
    referee: R,
    /// The token's own cell keeps a stale piece, which nothing reads.
    pieces: [Piece; CELLS],
    token_cell: u8,
    /// Where the token has just come from.
    last_cell: u8,
    /// For each view, the index of each group and the sum of their entries without rations.
    indices: [[u32; MOST_GROUPS]; 2],
    sums: [u32; 2],
    estimate: u32,
    least_excess: u32,
}

impl<'a> Sliding<'a> {
    pub fn new(puzzle: &'a Rearrangement, databases: &'a PatternDatabases) -> Sliding<'a> {
        let (mut options, rows) = (vec![Vec::new(); puzzle.cells()], puzzle.moves.iter().map(|one| &one.weights));
        let rows = rows.unique().collect_vec();
        for (one, number) in puzzle.moves.iter().zip(0..) {
            let weights = rows.iter().take_while(|&&row| *row != one.weights).count() as u16;
            options[one.at].push(Slide {
                number,
                weights,
                from: one.carries(one.at) as u8,
                is_rationed: one.is_rationed,
            });
        }
        let weights =
            rows.iter().map(|row| std::array::from_fn(|piece| row.get(piece).copied().unwrap_or(1))).collect();
        let views = databases.lookups.chunks(databases.tables.len()).map(|lookups| {
            let mut digits = [Digit { group: MOST_GROUPS - 1, stride: 0, table: &[0] }; CELLS];
            for lookup in lookups {
                let digit = |stride| Digit { group: lookup.table, stride, table: &databases.tables[lookup.table] };
                lookup.pieces.iter().for_each(|&(piece, stride)| digits[usize::from(piece)] = digit(stride));
            }
            View { digits, map: std::array::from_fn(|cell| lookups[0].map[cell].into()) }
        });
        Sliding { puzzle, databases, options, weights, views: views.collect() }
    }

    pub fn root<R: Referee>(&'a self, start: &[Piece], referee: R) -> Position<'a, R> {
        let ((pieces, cells), databases) = (both_ways(start), self.databases);
        let (mut indices, mut sums) = ([[0; MOST_GROUPS]; 2], [0; 2]);
        for (nth, lookup) in databases.lookups.iter().enumerate() {
            let (view, index) = (nth / databases.tables.len(), lookup.index(&pieces, &cells));
            indices[view][lookup.table] = index;
            sums[view] += u32::from(databases.tables[lookup.table][index as usize]);
        }
        Position {
            sliding: self,
            pieces: std::array::from_fn(|cell| pieces[cell]),
            token_cell: self.puzzle.token.map_or(0, |token| cells[usize::from(token)]),
            last_cell: u8::MAX,
            indices,
            sums,
            estimate: databases.estimate(start, referee.rations()).unwrap_or(u32::MAX),
            referee,
            least_excess: u32::MAX,
        }
    }
}

impl<R: Referee> Position<'_, R> {
    /// A view's group, index and sum after a piece has moved into the hole. A dead entry counts as a long way.
    #[inline(always)]
    fn after(&self, nth: usize, view: &View, piece: Piece, from: u8) -> (usize, u32, u32) {
        let Digit { group, stride, table } = view.digits[usize::from(piece) % CELLS];
        let step = view.map[usize::from(self.token_cell) % CELLS].wrapping_sub(view.map[usize::from(from) % CELLS]);
        let old = self.indices[nth][group % MOST_GROUPS];
        let new = old.wrapping_add(step.wrapping_mul(stride));
        (group % MOST_GROUPS, new, self.sums[nth] + u32::from(table[new as usize]) - u32::from(table[old as usize]))
    }

    /// The estimate while rations are left, or the first that is found to be beyond a length.
    fn with_rations(&self, rations: usize, within: u32) -> Option<u32> {
        let (databases, mut greatest) = (self.sliding.databases, 0);
        for (view, indices) in databases.lookups.chunks(databases.tables.len()).zip(&self.indices) {
            if greatest <= within {
                greatest =
                    greatest.max(databases.best_split(view, |own| indices[own.table], rations)? * databases.unit);
            }
        }
        Some(greatest)
    }
}

impl<R: Referee> Tree for Position<'_, R> {
    #[inline(always)]
    fn estimate(&self) -> u32 {
        self.estimate
    }

    fn is_goal(&self) -> bool {
        let Rearrangement { goals, token, .. } = self.sliding.puzzle;
        let actual = |cell: usize| token.filter(|_| cell == usize::from(self.token_cell)).unwrap_or(self.pieces[cell]);
        goals.iter().any(|goal| goal.iter().enumerate().all(|(cell, &piece)| actual(cell) == piece))
            && self.referee.is_goal()
    }

    fn least_excess(&self) -> u32 {
        self.least_excess
    }

    #[inline(always)]
    fn each_child(&mut self, within: u32, mut visit: impl FnMut(&mut Self, u32, u32)) {
        let Position { sliding, token_cell: hole, last_cell, sums, estimate, .. } = *self;
        let (unit, plain, mirror) = (sliding.databases.unit, &sliding.views[0], sliding.views.get(1));
        let rations = self.referee.rations();
        for options in sliding.options[usize::from(hole)].chunks(4) {
            // The lookups come before any branch on them, so that they wait for memory together.
            let mut children = [(0, 0, 0); 4];
            for (child, &Slide { from, .. }) in children.iter_mut().zip(options) {
                *child = self.after(0, plain, self.pieces[usize::from(from) % CELLS], from);
            }
            for (&(group, index, sum), &Slide { number, weights, from, is_rationed }) in children.iter().zip(options) {
                let left = if R::IS_EXACT { Some(0) } else { rations.checked_sub(is_rationed.into()) };
                let Some(left) = left.filter(|_| !R::IS_EXACT || from != last_cell) else { continue };
                let piece = self.pieces[usize::from(from) % CELLS];
                let weight = sliding.weights[usize::from(weights)][usize::from(piece) % CELLS];
                let mirror = mirror.filter(|_| left > 0 || weight + sum * unit <= within);
                let (other_group, other_index, other_sum) =
                    mirror.map_or((0, 0, 0), |view| self.after(1, view, piece, from));
                let rest = if left > 0 { 0 } else { sum.max(other_sum) * unit };
                if weight + rest > within {
                    self.least_excess = self.least_excess.min(weight + rest - within);
                    continue;
                }

                let old = std::mem::replace(&mut self.indices[0][group % MOST_GROUPS], index);
                let other_old = std::mem::replace(&mut self.indices[1][other_group], other_index);
                match if left > 0 { self.with_rations(left, within - weight) } else { Some(rest) } {
                    None => {}
                    Some(rest) if weight + rest > within => {
                        self.least_excess = self.least_excess.min(weight + rest - within)
                    }
                    Some(rest) => {
                        self.pieces[usize::from(hole) % CELLS] = piece;
                        (self.token_cell, self.last_cell, self.sums, self.estimate) =
                            (from, hole, [sum, other_sum], rest);
                        each_move(self, |own| &mut own.referee, (number.into(), weight), &mut visit);
                        self.pieces[usize::from(from) % CELLS] = piece;
                        (self.token_cell, self.last_cell, self.sums, self.estimate) = (hole, last_cell, sums, estimate);
                    }
                }
                (self.indices[0][group % MOST_GROUPS], self.indices[1][other_group]) = (old, other_old);
            }
        }
        if !R::IS_EXACT {
            each_move(self, |own| &mut own.referee, (sliding.puzzle.moves.len(), 1), &mut visit);
        }
    }
}
