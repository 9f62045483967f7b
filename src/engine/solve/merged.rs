//! Takes what was found with some labels [merged](Merger) back to the real level.

use super::replay::mismatch;
use super::{Answer, Proof, Solution};
use crate::engine::analysis::Invariant;
use crate::engine::core::Change;
use crate::engine::reduce::labels::Merger;
use crate::puzzle::rules::{Game, Play, Position};
use crate::text::diagnostic::Diagnostic;

pub fn restore(mut answer: Answer, game: Game, merger: &Merger) -> Result<Answer, Diagnostic> {
    match &mut answer {
        Answer::Solved(solution) | Answer::Feasible { solution, .. } | Answer::Unknown { best: Some(solution), .. } => {
            // A limit that has ended the search must not end this.
            confirm(solution, Game { budget: None, ..game })?
        }
        Answer::Unsolvable(Proof::Invariant(invariant, _)) => {
            let is_merged =
                |fact: &Change| matches!(fact, Change::Content(_, cell) if merger.stands_for_others(cell.label()));
            match invariant {
                Invariant::Stranded { piece, cell } => *piece = game.setup.start.cells[*cell].content(),
                // These would speak of one label, and mean several.
                Invariant::Count { of, .. } if is_merged(of) => *invariant = Invariant::OutOfReach,
                Invariant::Sum { weights, .. } if weights.iter().any(|own| is_merged(&own.0)) => {
                    *invariant = Invariant::OutOfReach
                }
                _ => {}
            }
        }
        Answer::Unsolvable(_) | Answer::Unknown { best: None, .. } => {}
    }
    Ok(answer)
}

/// Checks that the plays are legal in the real level too, at the same costs, and end in a goal of the same score.
pub fn confirm(solution: &Solution, game: Game) -> Result<(), Diagnostic> {
    let mut position = Position::new(game);
    for (play, cost) in &solution.moves {
        let is_wanted = |begun: &Play| {
            (begun.index, begun.facing) == (play.index, play.facing) && play.picks.starts_with(&begun.picks)
        };
        let edits = match play.first_cells() {
            Some(cells) => position.moves_near(cells, &is_wanted)?,
            None => position.moves(&is_wanted)?,
        };
        let edit = edits.into_iter().find(|edit| (&edit.play.picks, edit.cost) == (&play.picks, *cost));
        position.make(&edit.ok_or_else(|| mismatch("a move that it found is not legal"))?);
    }
    if game.is_goal(position.state())? && game.score(position.state())? == solution.score {
        return Ok(());
    }
    Err(mismatch("its solution does not end in the goal that it claims"))
}
