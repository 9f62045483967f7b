//! The matching and the frozen pieces of a pushing level, as an estimate for a level that it is the projection of.

use itertools::Itertools;

use super::Pushing;
use super::board::Board;
use super::distances::{Distances, FAR};
use super::level::{Level, Position, Push};
use super::matching::Matching;
use crate::search::Price;

pub struct RationedBound<'a> {
    pushing: Pushing<'a>,
    /// The level once no ration is left, where far more is frozen.
    spent: Level,
    /// With a layer for each number of rations.
    distances: Distances,
}

/// One thread's working memory.
pub struct Judge<'b> {
    bound: &'b RationedBound<'b>,
    board: Board<'b>,
    spent_board: Board<'b>,
    /// With no ration spent, and with some.
    plain: Matching,
    trial: Matching,
    rows: Vec<usize>,
}

impl<'a> RationedBound<'a> {
    /// `is_rationed` is asked of the origins of the ops.
    pub fn new(pushing: Pushing<'a>, rations: usize, is_rationed: &dyn Fn(u32) -> bool) -> RationedBound<'a> {
        let (level, is_rationed) = (&pushing.level, |push: &Push| is_rationed(push.origin));
        let spent = level.without(&is_rationed);
        let distances = Distances::rationed(level, rations, &is_rationed);
        RationedBound { pushing, spent, distances }
    }

    /// Of judging one state.
    pub fn work(&self) -> u64 {
        let level = &self.pushing.level;
        (2 + level.cells / 32 + level.start.pieces.len()) as u64
    }

    pub fn judge(&self) -> Judge<'_> {
        let (plain, trial, rows) = Default::default();
        Judge {
            bound: self,
            board: Board::new(&self.pushing.level),
            spent_board: Board::new(&self.spent),
            plain,
            trial,
            rows,
        }
    }
}

impl Judge<'_> {
    /// For a state that is given as a value for each variable, with so many rations left. `None` if it is dead.
    pub fn estimate(&mut self, values: &[u64], rations: usize) -> Option<Price> {
        let Pushing { names, level, .. } = &self.bound.pushing;
        // Where walks are compressed, a state that is sampled may be one that no play reaches.
        let Some(position) = names.position(values).filter(|own| own.pieces.len() == level.start.pieces.len()) else {
            return Some(Price::ZERO);
        };
        let board = if rations == 0 { &mut self.spent_board } else { &mut self.board };
        board.set(&position.pieces, position.walker);
        if board.frozen().iter().any(|&place| !level.homes.allowed[place]) {
            return None;
        }

        let cost = self.matched(&position, rations);
        (cost < i64::from(FAR)).then(|| level.price_of_pushes(cost as u64))
    }

    /// The cheapest matching in which no more pieces take a rationed push than there are rations, or a bound on it.
    fn matched(&mut self, position: &Position, rations: usize) -> i64 {
        let (level, distances) = (&self.bound.pushing.level, &self.bound.distances);
        self.rows.clear();
        self.rows.extend(position.pieces.iter().map(|&place| distances.row(level, place, position.walker)));
        let plain = self.plain.total(distances, self.rows.iter().copied());
        if rations == 0 {
            return plain;
        }

        let eased = |row: usize| row + rations * distances.layer_rows();
        let reduced = |row: usize| i64::from(self.plain.reduced(distances.of(row)));
        let savings = self.rows.iter().map(|&row| (reduced(row) - reduced(eased(row)), row)).sorted().rev();
        if rations > 1 {
            let saved: i64 = savings.take(rations).map(|saving| saving.0).sum();
            return (plain - saved).max(self.trial.total(distances, self.rows.iter().map(|&row| eased(row))));
        }
        let mut least = plain;
        for (saving, lucky) in savings {
            if plain - saving >= least {
                break;
            }
            let others = self.rows.iter().copied().filter(|&row| row != lucky);
            least = least.min(self.trial.total(distances, others.chain([eased(lucky)])));
        }
        least
    }
}
