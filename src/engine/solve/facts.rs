//! What is done with every compiled level before any search: the cheap proofs, and dropping what they show to be useless.

use super::{Facts, Moves, Note, Proof, Shortcut, Tuning};
use crate::engine::analysis::{self, Counts, Distances, Goal, Invariant};
use crate::engine::model::Model;
use crate::engine::reduce::gates;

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
            if tuning.allows(Shortcut::Invariants) && analysis::spell_out_uniqueness(model, &counts) {
                continue;
            }
            let goal = Goal::new(model, &counts);
            refute(&|| {
                let found = analysis::by_counts(model, &counts, &goal)?;
                Some(if moves == Moves::All { found } else { Invariant::OutOfReach })
            })?;
            let distances =
                if tuning.allows(Shortcut::DeadStates) { Distances::new(model, &counts, &goal) } else { None };
            if let Some(distances) = &distances {
                refute(&|| distances.stranded(model))?;
                let before = model.moves.len();
                model.moves.retain_placed(|op| !distances.is_fatal(op));
                if model.moves.len() < before {
                    dropped_ops += before - model.moves.len();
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
            let facts = Facts::new(model, counts, goal, distances, moves);
            match facts.goal_states.as_deref() {
                Some([]) => refute(&|| Some(Invariant::NoArrangement))?,
                Some(goals) => refute(&|| analysis::by_parity(model, &facts.counts, goals))?,
                None => {}
            }
            notes.push(Note::NoPlainInvariant);
            return Ok(facts);
        }
    }
}
