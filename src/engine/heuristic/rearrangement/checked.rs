//! The tree for a level that is only a rearrangement once something is forgotten. The estimates are those of the
//! rearrangement, and each move that they let through is then made on the level's own variables, by its own op.

use std::ops::Range;

use super::databases::{Places, both_ways};
use super::{Gaps, MOST_CELLS, MOST_LENGTH, PatternDatabases, Piece, Rearrangement};
use crate::engine::analysis::{Never, Rations};
use crate::engine::heuristic::Pricing;
use crate::engine::model::{Cost, Model, Op, Term};
use crate::engine::reduce::Route;
use crate::search::Tree;

/// A level's own ops, by what they do to the pieces.
pub struct RealMoves<'a> {
    model: &'a Model,
    pricing: Pricing,
    /// An op's place here is its number in the tree.
    ops: Vec<&'a Op>,
    /// In the order of their shuffles.
    bundles: Vec<Bundle>,
    /// The bundles by the token's cell, and those that move no piece.
    options: Vec<Range<usize>>,
    idle: Range<usize>,
    never: Never<'a>,
}

/// The ops that move the pieces alike.
struct Bundle {
    shuffle: Option<usize>,
    ops: Range<usize>,
    least_length: u32,
}

/// The moves with the estimates to use.
#[derive(Clone, Copy)]
pub struct Checked<'a> {
    pub puzzle: &'a Rearrangement,
    pub real: &'a RealMoves<'a>,
    pub rations: &'a Rations,
    pub gaps: Option<&'a Gaps>,
    pub databases: Option<&'a PatternDatabases>,
}

#[derive(Clone)]
pub struct Position<'a> {
    checked: Checked<'a>,
    pieces: Places,
    cells: Places,
    gaps: usize,
    estimate: u32,
    /// The level's variables in each state of the path, with room for three more states.
    states: Vec<u64>,
    depth: usize,
    /// The bundle and the length of the last move.
    last: Option<(usize, u32)>,
    least_excess: u32,
}

impl<'a> RealMoves<'a> {
    /// Each op comes with the first shuffle that moves the pieces as it does. `None` if the rules may raise an error,
    /// which a tree cannot report, or a move may be free or very dear.
    pub(super) fn new(
        model: &'a Model,
        puzzle: &Rearrangement,
        mut ops: Vec<(Option<usize>, &'a Op)>,
    ) -> Option<RealMoves<'a>> {
        let pricing = Pricing::of(model);
        let is_cheap = |op: &Op| match &op.cost {
            Cost::Fixed(_) => pricing.length(op) <= MOST_LENGTH,
            Cost::Computed(term) => term.bounds().is_some_and(|(_, most)| most <= MOST_LENGTH as i64),
        };
        let is_fit = |&(shuffle, op): &(Option<usize>, &Op)| {
            is_cheap(op) && !op.terms().any(Term::may_fault) && (shuffle.is_some() || pricing.length(op) > 0)
        };
        if model.goal.may_fault() || model.never.may_fault() || model.never.may_miss() || !ops.iter().all(is_fit) {
            return None;
        }

        ops.sort_by_key(|own| own.0.unwrap_or(usize::MAX));
        let mut bundles: Vec<Bundle> = Vec::new();
        for own in ops.chunk_by(|a, b| a.0 == b.0) {
            let first = bundles.last().map_or(0, |last| last.ops.end);
            let least_length = own.iter().map(|one| pricing.length(one.1) as u32).min().unwrap_or(1).max(1);
            bundles.push(Bundle { shuffle: own[0].0, ops: first..first + own.len(), least_length });
        }
        let first = |cell: usize| {
            bundles.partition_point(|bundle| bundle.shuffle.is_some_and(|shuffle| puzzle.moves[shuffle].at < cell))
        };
        let options = (0..puzzle.cells()).map(|cell| first(cell)..first(cell + 1)).collect();
        let idle = first(usize::MAX)..bundles.len();
        Some(RealMoves {
            model,
            pricing,
            ops: ops.into_iter().map(|own| own.1).collect(),
            bundles,
            options,
            idle,
            never: Never::new(model),
        })
    }

    /// Makes a move if it is legal, and gives its length.
    #[inline]
    fn make(&self, op: usize, before: &[u64], after: &mut [u64]) -> Option<u32> {
        let op = self.ops[op];
        let outcome = op.outcome(&self.model.vocabulary, &|var| before[var as usize]).ok()?;
        after.copy_from_slice(before);
        op.writes.iter().zip(outcome.written).for_each(|(write, value)| after[write.0 as usize] = value);
        let is_forbidden = self.never.holds(op.writes.iter().map(|write| write.0), &|var| after[var as usize]);
        (is_forbidden != Ok(true)).then_some(if self.pricing.is_even() { 1 } else { outcome.cost as u32 })
    }

    /// What a path of the tree changes, from the start.
    pub(super) fn route(&self, path: &[u32]) -> Route {
        let (mut before, mut after) = (self.model.start.clone(), self.model.start.clone());
        let step = |&op: &u32| {
            self.make(op as usize, &before, &mut after);
            std::mem::swap(&mut before, &mut after);
            self.model.difference(&after, &before)
        };
        path.iter().map(step).collect()
    }
}

impl<'a> Checked<'a> {
    pub fn root(self, start: &[Piece]) -> Position<'a> {
        let ((pieces, cells), rations) = (both_ways(start), self.puzzle.rations);
        let by_tables = self.databases.map_or(Some(0), |own| own.estimate(start, rations)).unwrap_or(u32::MAX);
        Position {
            checked: self,
            pieces,
            cells,
            gaps: self.gaps.map_or(0, |gaps| gaps.count(&pieces)),
            estimate: self.gaps.map_or(0, |gaps| gaps.estimate(start, rations)).max(by_tables),
            states: self.real.model.start.clone(),
            depth: 0,
            last: None,
            least_excess: u32::MAX,
        }
    }
}

impl Position<'_> {
    fn width(&self) -> usize {
        self.checked.real.model.start.len()
    }

    fn state(&self, depth: usize) -> &[u64] {
        &self.states[depth * self.width()..][..self.width()]
    }

    /// Makes a move from the state at one depth into that at a greater.
    #[inline]
    fn make(&mut self, op: usize, from: usize, to: usize) -> Option<u32> {
        let width = self.width();
        let (earlier, later) = self.states.split_at_mut(to * width);
        self.checked.real.make(op, &earlier[from * width..][..width], &mut later[..width])
    }

    #[inline(always)]
    fn put(&mut self, cell: usize, piece: Piece) {
        (self.pieces[cell & MOST_CELLS], self.cells[usize::from(piece) & MOST_CELLS]) = (piece, cell as u8);
    }

    /// Whether the move that has just been tried leads back, or to a state that two moves in the other order reach
    /// at no greater length. That is found by making them, so it holds whatever was forgotten.
    fn is_redundant(&mut self, bundle: usize, length: u32) -> bool {
        let (Checked { puzzle, real, .. }, depth) = (self.checked, self.depth);
        let Some((last, last_length)) = self.last else { return false };
        if self.state(depth + 1) == self.state(depth - 1) {
            return true;
        }
        let (this, that) = (&real.bundles[bundle], &real.bundles[last]);
        let may_commute = this.shuffle.zip(that.shuffle).is_none_or(|(this, that)| puzzle.commutes(that, this));
        if bundle >= last || !may_commute {
            return false;
        }

        for first in this.ops.clone() {
            let Some(first_length) = self.make(first, depth - 1, depth + 2) else { continue };
            for second in that.ops.clone() {
                if self.make(second, depth + 2, depth + 3).is_some_and(|own| first_length + own <= length + last_length)
                    && self.state(depth + 3) == self.state(depth + 1)
                {
                    return true;
                }
            }
        }
        false
    }

    /// Notes by how much a child is too far, if it is.
    #[inline(always)]
    fn is_beyond(&mut self, length: u32, within: u32) -> bool {
        if length > within {
            self.least_excess = self.least_excess.min(length - within);
        }
        length > within
    }
}

impl Tree for Position<'_> {
    fn estimate(&self) -> u32 {
        self.estimate
    }

    fn is_goal(&self) -> bool {
        let state = self.state(self.depth);
        self.checked.real.model.goal.holds(&|var| state[var as usize]) == Ok(true)
    }

    fn least_excess(&self) -> u32 {
        self.least_excess
    }

    fn each_child(&mut self, within: u32, mut visit: impl FnMut(&mut Self, u32, u32)) {
        let Position { checked, pieces: before, gaps, estimate, depth, last, .. } = *self;
        let Checked { puzzle, real, .. } = checked;
        self.states.resize(self.states.len().max((depth + 4) * self.width()), 0);
        let rations = checked.rations.left(self.state(depth)).min(puzzle.rations);
        let at = puzzle.token.map_or(0, |token| self.cells[usize::from(token)]);

        for number in real.options[usize::from(at)].clone().chain(real.idle.clone()) {
            let bundle = &real.bundles[number];
            let shuffle = bundle.shuffle.map(|index| &puzzle.moves[index]);
            let Some(left) = rations.checked_sub(shuffle.is_some_and(|own| own.is_rationed).into()) else { continue };
            let count = checked.gaps.zip(bundle.shuffle).map_or(gaps, |(own, nth)| own.count_after(nth, &before, gaps));
            let by_gaps = checked.gaps.map_or(0, |own| own.length(count, left));
            if self.is_beyond(bundle.least_length + by_gaps, within) {
                continue;
            }

            let steps = shuffle.map_or(&[][..], |own| &own.steps);
            steps.iter().for_each(|&(from, to)| self.put(to, before[from & MOST_CELLS]));
            let look_up =
                |own: &PatternDatabases| own.look_up(&self.pieces, &self.cells, left, within - bundle.least_length);
            if let Some(rest) = checked.databases.map_or(Some(0), look_up).map(|own| own.max(by_gaps))
                && !self.is_beyond(bundle.least_length + rest, within)
            {
                for op in bundle.ops.clone() {
                    let Some(length) = self.make(op, depth, depth + 1) else { continue };
                    if self.is_beyond(length + rest, within) || self.is_redundant(number, length) {
                        continue;
                    }
                    (self.gaps, self.estimate, self.depth, self.last) =
                        (count, rest, depth + 1, Some((number, length)));
                    visit(self, op as u32, length);
                    (self.gaps, self.estimate, self.depth, self.last) = (gaps, estimate, depth, last);
                }
            }
            steps.iter().for_each(|&(from, _)| self.put(from, before[from & MOST_CELLS]));
        }
    }
}
