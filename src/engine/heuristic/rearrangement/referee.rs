//! Decides which moves of a tree are made. A level may be a rearrangement only once something is forgotten. The estimates
//! are then those of the rearrangement, and each move that they let through is made on the level's own variables too.

use std::ops::Range;

use super::{MOST_LENGTH, Rearrangement};
use crate::engine::analysis::{Never, Rations};
use crate::engine::heuristic::Pricing;
use crate::engine::model::{Cost, Model, Op, Term};
use crate::engine::reduce::Route;

/// Follows the path of a tree. A *bundle* is the real moves that take the pieces where a shuffle does, and has its number.
/// After those comes the bundle of the moves that leave them all in place.
pub trait Referee: Clone + Send + Sync {
    /// Whether the shuffles are just the real moves. Only then may a tree prune by what it knows of them.
    const IS_EXACT: bool;

    /// The numbers of a bundle's moves.
    fn moves(&self, bundle: usize) -> Range<usize>;

    /// Makes a move, unless it is illegal or needless, and gives its length. `least` is that of its shuffle.
    fn enter(&mut self, bundle: usize, number: usize, least: u32) -> Option<u32>;

    fn leave(&mut self);

    /// The rationed moves that can still be made.
    fn rations(&self) -> usize;

    /// Of a state whose pieces are as in a goal.
    fn is_goal(&self) -> bool;
}

/// For a level that is its rearrangement.
#[derive(Clone)]
pub struct Exact;

impl Referee for Exact {
    const IS_EXACT: bool = true;

    #[inline(always)]
    fn moves(&self, bundle: usize) -> Range<usize> {
        bundle..bundle + 1
    }

    #[inline(always)]
    fn enter(&mut self, _: usize, _: usize, least: u32) -> Option<u32> {
        Some(least)
    }

    #[inline(always)]
    fn leave(&mut self) {}

    #[inline(always)]
    fn rations(&self) -> usize {
        0
    }

    fn is_goal(&self) -> bool {
        true
    }
}

/// Visits each move of a bundle that the tree's referee allows, with its number and its length.
#[inline(always)]
pub fn each_move<T, R: Referee>(
    tree: &mut T,
    referee: impl Fn(&mut T) -> &mut R,
    (bundle, least): (usize, u32),
    visit: &mut impl FnMut(&mut T, u32, u32),
) {
    for number in referee(tree).moves(bundle) {
        if let Some(length) = referee(tree).enter(bundle, number, least) {
            visit(tree, number as u32, length);
            referee(tree).leave();
        }
    }
}

/// A level's own ops, by what they do to the pieces.
pub struct RealMoves<'a> {
    model: &'a Model,
    pricing: Pricing,
    /// An op's place here is its number in the tree.
    ops: Vec<&'a Op>,
    bundles: Vec<Range<usize>>,
    never: Never<'a>,
}

/// Makes each move by the level's own op.
#[derive(Clone)]
pub struct Checked<'a> {
    puzzle: &'a Rearrangement,
    real: &'a RealMoves<'a>,
    rations: &'a Rations,
    /// The level's variables in each state of the path, with room for three more states.
    states: Vec<u64>,
    /// The bundle and the length of each move.
    path: Vec<(usize, u32)>,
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

        let bundle = |own: &(Option<usize>, &Op)| own.0.unwrap_or(puzzle.moves.len());
        ops.sort_by_key(bundle);
        let first = |wanted: usize| ops.partition_point(|own| bundle(own) < wanted);
        let bundles = (0..=puzzle.moves.len()).map(|own| first(own)..first(own + 1)).collect();
        Some(RealMoves {
            model,
            pricing,
            ops: ops.into_iter().map(|own| own.1).collect(),
            bundles,
            never: Never::new(model),
        })
    }

    /// Makes a move if it is legal, and gives its length.
    #[inline]
    fn make(&self, op: usize, before: &[u64], after: &mut [u64]) -> Option<u32> {
        let (op, read) = (self.ops[op], |var| before[var as usize]);
        op.passes(&read).then(|| after.copy_from_slice(before))?;
        let cost = op.apply(&self.model.vocabulary, &read, |var, value| after[var as usize] = value).ok()?;
        let is_forbidden = self.never.holds(op.writes.iter().map(|write| write.0), &|var| after[var as usize]);
        (is_forbidden != Ok(true)).then_some(if self.pricing.is_even() { 1 } else { cost as u32 })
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
    pub fn new(puzzle: &'a Rearrangement, real: &'a RealMoves<'a>, rations: &'a Rations) -> Checked<'a> {
        Checked { puzzle, real, rations, states: real.model.start.clone(), path: Vec::new() }
    }

    fn width(&self) -> usize {
        self.real.model.start.len()
    }

    fn state(&self, depth: usize) -> &[u64] {
        &self.states[depth * self.width()..][..self.width()]
    }

    /// Makes a move from the state at one depth into that at a greater.
    fn make(&mut self, op: usize, from: usize, to: usize) -> Option<u32> {
        let width = self.width();
        let (earlier, later) = self.states.split_at_mut(to * width);
        self.real.make(op, &earlier[from * width..][..width], &mut later[..width])
    }

    /// Whether the move that has just been tried leads back, or to a state that two moves in the other order reach
    /// at no greater length. That is found by making them, so it holds whatever was forgotten.
    fn is_redundant(&mut self, bundle: usize, length: u32) -> bool {
        let (depth, idle) = (self.path.len(), self.puzzle.moves.len());
        let Some(&(last, last_length)) = self.path.last() else { return false };
        if self.state(depth + 1) == self.state(depth - 1) {
            return true;
        }
        if bundle >= last || last != idle && !self.puzzle.commutes(last, bundle) {
            return false;
        }

        for first in self.moves(bundle) {
            let Some(first_length) = self.make(first, depth - 1, depth + 2) else { continue };
            for second in self.moves(last) {
                if self.make(second, depth + 2, depth + 3).is_some_and(|own| first_length + own <= length + last_length)
                    && self.state(depth + 3) == self.state(depth + 1)
                {
                    return true;
                }
            }
        }
        false
    }
}

impl Referee for Checked<'_> {
    const IS_EXACT: bool = false;

    #[inline]
    fn moves(&self, bundle: usize) -> Range<usize> {
        self.real.bundles[bundle].clone()
    }

    fn enter(&mut self, bundle: usize, number: usize, _: u32) -> Option<u32> {
        let depth = self.path.len();
        self.states.resize(self.states.len().max((depth + 4) * self.width()), 0);
        let length = self.make(number, depth, depth + 1).filter(|&length| !self.is_redundant(bundle, length))?;
        self.path.push((bundle, length));
        Some(length)
    }

    #[inline]
    fn leave(&mut self) {
        self.path.pop();
    }

    #[inline]
    fn rations(&self) -> usize {
        self.rations.left(self.state(self.path.len())).min(self.puzzle.rations)
    }

    fn is_goal(&self) -> bool {
        let state = self.state(self.path.len());
        self.real.model.goal.holds(&|var| state[var as usize]) == Ok(true)
    }
}
