//! The analyses that every compiled level gets, because they are cheap.

use std::sync::OnceLock;

use super::{Moves, Note, Proof, Shortcut, Tuning};
use crate::engine::analysis::{self, Counts, Distances, Goal, Invariant};
use crate::engine::model::{Model, Op, Source, Value, Values};
use crate::engine::reduce::gates;

/// What is known of a model.
pub struct Facts {
    pub counts: Counts,
    pub goal: Goal,
    pub distances: Option<Distances>,
    /// If they are quick to list.
    pub goal_states: Option<Vec<Vec<u64>>>,
    constrained_goals: OnceLock<Option<Vec<Vec<u64>>>>,
    /// Those that are left in the model.
    pub moves: Moves,
}

impl Facts {
    /// Tries the cheap proofs, and drops from the model its gates and the moves that lead only to dead states.
    pub fn derive(model: &mut Model, tuning: &Tuning, notes: &mut Vec<Note>) -> Result<Facts, Proof> {
        let (mut dropped_ops, mut moves) = (0, Moves::All);
        loop {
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
                    moves = moves.max(Moves::NotFatal);
                    model.prune();
                    continue;
                }
            }
            if tuning.allows(Shortcut::Gates)
                && let count @ 1.. = gates::remove(model, &counts)
            {
                notes.push(Note::Gates(count));
                moves = Moves::WithoutGates;
                continue;
            }
            notes.push(Note::DeadCells { dropped_ops });
            let goal_states = goal.states(model, &counts);
            match goal_states.as_deref() {
                Some([]) => refute(&|| Some(Invariant::NoArrangement))?,
                Some(goals) => refute(&|| analysis::by_parity(model, &counts, goals))?,
                None => {}
            }
            notes.push(Note::NoPlainInvariant);
            return Ok(Facts { counts, goal, distances, goal_states, constrained_goals: OnceLock::new(), moves });
        }
    }

    /// With no move dropped and no proof tried.
    #[cfg(test)]
    pub fn of(model: &Model) -> Facts {
        let counts = Counts::new(model);
        let goal = Goal::new(model, &counts);
        let (distances, goal_states) = (Distances::new(model, &counts, &goal), goal.states(model, &counts));
        Facts { counts, goal, distances, goal_states, constrained_goals: OnceLock::new(), moves: Moves::All }
    }

    /// The goal states, even if listing them takes some milliseconds.
    pub fn goals(&self, model: &Model) -> Option<&[Vec<u64>]> {
        let list = || self.goal.constrained_states(model, &self.counts, None);
        self.goal_states.as_deref().or_else(|| self.constrained_goals.get_or_init(list).as_deref())
    }

    /// Whether nine moves in ten may use up something of which the goal wants less, as on thin ice. Solutions then
    /// differ little in length.
    pub fn is_nearly_countdown(&self, model: &Model) -> bool {
        let is_surplus = |&value: &Value| self.goal.bounds(value).1 < self.counts.of(value);
        let surplus: Values = (self.counts.may_fall & !self.counts.may_rise).iter().filter(is_surplus).collect();
        let spends = |op: &&Op| {
            let replaced = op.writes.iter().filter(|write| matches!(write.1, Source::Const(_)));
            let mut on_board = replaced.filter(|write| !model.vocabulary.is_counter(write.0));
            on_board.any(|write| !(op.allowed(write.0, &model.domains) & surplus).is_empty())
        };
        !surplus.is_empty() && model.flat().is_some_and(|ops| ops.iter().filter(spends).count() * 10 > ops.len() * 9)
    }

    /// What follows from a count that every move changes by the same amount, and that the goal has bounds for.
    pub fn countdown(&self) -> Option<Countdown> {
        let of = |&(value, change): &(Value, i64)| {
            let ((least, most), now, step) = (self.goal.bounds(value), self.counts.of(value), change.unsigned_abs());
            let [nearest, furthest] = match change > 0 {
                true => [least, most].map(|count| count.saturating_sub(now) as u64),
                false => [most, least].map(|count| now.saturating_sub(count) as u64),
            };
            Countdown { moves: nearest.div_ceil(step), is_exact: nearest.div_ceil(step) == furthest / step }
        };
        self.counts.steady.iter().map(of).max_by_key(|own| (own.moves, own.is_exact))
    }
}

pub struct Countdown {
    /// No solution has fewer.
    pub moves: u64,
    /// Nor more.
    pub is_exact: bool,
}
