//! The analyses that every compiled level gets, because they are cheap.

use super::{Moves, Note, Proof, Shortcut, Tuning};
use crate::engine::analysis::{self, Counts, Distances, Goal, Invariant};
use crate::engine::model::{Model, Value};
use crate::search::Price;

/// What is known of a model.
pub struct Facts {
    pub counts: Counts,
    pub goal: Goal,
    pub distances: Option<Distances>,
    pub goal_states: Option<Vec<Vec<u64>>>,
    /// Those that are left in the model.
    pub moves: Moves,
}

impl Facts {
    /// Tries the cheap proofs, and drops from the model the moves that lead only to dead states.
    pub fn derive(model: &mut Model, tuning: &Tuning, notes: &mut Vec<Note>) -> Result<Facts, Proof> {
        let mut dropped_ops = 0;
        loop {
            let moves = if dropped_ops == 0 { Moves::All } else { Moves::NotFatal };
            let refute = |find: &dyn Fn() -> Option<Invariant>| {
                let found = if tuning.allows(Shortcut::Invariants) { find() } else { None };
                found.map_or(Ok(()), |invariant| Err(Proof::Invariant(invariant, moves)))
            };
            let counts = Counts::new(model);
            let goal = Goal::new(model, &counts);
            refute(&|| {
                let found = analysis::by_counts(model, &counts, &goal)?;
                Some(if moves == Moves::All { found } else { Invariant::OutOfReach })
            })?;
            let distances =
                if tuning.allows(Shortcut::DeadStates) { Distances::new(model, &counts, &goal) } else { None };
            if let Some(distances) = &distances {
                refute(&|| distances.stranded(model))?;
                let before = model.tables[0].len();
                model.tables[0].retain(|op| !distances.is_fatal(op));
                if model.tables[0].len() < before {
                    dropped_ops += before - model.tables[0].len();
                    model.prune();
                    continue;
                }
            }
            notes.push(Note::DeadCells { dropped_ops });
            let goal_states = goal.states(model, &counts, None);
            match goal_states.as_deref() {
                Some([]) => refute(&|| Some(Invariant::NoArrangement))?,
                Some(goals) => refute(&|| analysis::by_parity(model, &counts, goals))?,
                None => {}
            }
            notes.push(Note::NoPlainInvariant);
            return Ok(Facts { counts, goal, distances, goal_states, moves });
        }
    }

    /// The values whose count every move changes by the same amount and the goal fixes; and the moves that it takes.
    pub fn countdowns(&self) -> impl Iterator<Item = (Value, i64, u64)> {
        self.counts.steady.iter().filter_map(|&(value, change)| {
            let (least, most) = self.goal.bounds(value);
            let moves = u64::try_from((least as i64 - self.counts.of(value) as i64) / change).ok()?;
            (least == most).then_some((value, change, moves))
        })
    }

    /// The price of every solution, where all have the same.
    pub fn fixed_price(&self, model: &Model) -> Option<Price> {
        let (_, _, moves) = self.countdowns().next()?;
        Some(Price::of_moves(moves as usize, model.uniform_cost()?))
    }
}
