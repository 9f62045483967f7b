//! Hints in grades. Whoever shows the game runs the search, beside it, and hands in what that found.

use serde::{Deserialize, Serialize};

use crate::engine::solve::{Answer, Solver};
use crate::puzzle::rules::Game;
use crate::render::answers::{amount, counts_moves};
use crate::text::diagnostic::{Diagnostic, plural};

/// What a search found out about a position. It is plain data, so that it can come from another worker.
#[derive(Serialize, Deserialize)]
pub enum Prospect {
    /// The moves as they are written, each with its cost.
    Win(Vec<(String, u64)>),
    Lost,
    /// With the reason.
    Unknown(String),
}

impl Prospect {
    pub fn search(solver: &Solver, game: Game) -> Prospect {
        match solver.solve(game).result {
            Ok(Answer::Solved(solution) | Answer::Feasible { solution, .. }) => {
                Prospect::Win(solution.moves.iter().map(|(play, cost)| (game.text(play), *cost)).collect())
            }
            Ok(Answer::Unsolvable(_)) => Prospect::Lost,
            Ok(Answer::Unknown { stop, lower_bound, .. }) => Prospect::Unknown(format!(
                "{}. A win, if there is one, takes at least {}",
                Diagnostic::from(stop).message,
                amount(game, lower_bound)
            )),
            Err(fault) => Prospect::Unknown(format!("the rules fail further on ({})", fault.message)),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grade {
    Winnable,
    Distance,
    NextMove,
}

/// What to tell the player.
#[derive(Serialize)]
#[serde(tag = "kind", content = "text", rename_all = "camelCase")]
pub enum Hint {
    Searching,
    Winnable(String),
    Distance(String),
    NextMove(String),
    /// Asking again tells no more.
    Final(String),
}

/// What is known of the present position, and how much of that the player has asked for.
#[derive(Default)]
pub struct Hints {
    prospect: Option<Prospect>,
    grade: Option<Grade>,
}

impl Hints {
    /// Asks for one grade more.
    pub fn ask(&mut self) {
        self.grade = Some(match self.grade {
            None => Grade::Winnable,
            Some(Grade::Winnable) => Grade::Distance,
            Some(Grade::Distance | Grade::NextMove) => Grade::NextMove,
        });
    }

    /// Whether a search of the present position is wanted. Any move ends the wait.
    pub fn is_waiting(&self) -> bool {
        self.grade.is_some() && self.prospect.is_none()
    }

    pub fn learn(&mut self, prospect: Prospect) {
        self.prospect = Some(prospect);
    }

    /// The rest of an optimal solution is optimal too, so following a hint needs no new search.
    pub fn follow(&mut self, played: &str) {
        match &mut self.prospect {
            Some(Prospect::Win(moves)) if moves.first().is_some_and(|(next, _)| next == played) => {
                moves.remove(0);
                self.grade = None;
            }
            _ => *self = Hints::default(),
        }
    }

    /// The next move, once the player has asked for that much.
    pub fn next_move(&self) -> Option<&str> {
        match (&self.prospect, self.grade) {
            (Some(Prospect::Win(moves)), Some(Grade::NextMove)) => moves.first().map(|(text, _)| text.as_str()),
            _ => None,
        }
    }

    pub fn hint(&self, game: Game) -> Option<Hint> {
        let grade = self.grade?;
        Some(match &self.prospect {
            None => Hint::Searching,
            Some(Prospect::Win(moves)) => {
                let (count, cost) = (plural(moves.len(), "move"), moves.iter().map(|(_, cost)| cost).sum());
                let left = if counts_moves(game) { count } else { format!("{} in {count}", amount(game, cost)) };
                match (grade, self.next_move()) {
                    (Grade::Winnable, _) => Hint::Winnable("It can still be won.".to_owned()),
                    (_, Some(next)) => Hint::NextMove(format!("Next: {next} ({left} to go).")),
                    (_, None) => Hint::Distance(format!("At best, {left} to go.")),
                }
            }
            Some(Prospect::Lost) => Hint::Final("It cannot be won from here.".to_owned()),
            Some(Prospect::Unknown(reason)) => Hint::Final(format!("Unknown: {reason}.")),
        })
    }
}
