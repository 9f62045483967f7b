//! Hints in grades. Whoever shows the game runs the search, beside it, and hands in what that found.

use serde::{Deserialize, Serialize};

use super::search_by_stages;
use crate::engine::solve::{Answer, Solution, Solver};
use crate::puzzle::rules::Game;
use crate::render::answers::{amount, between, counts_moves};
use crate::text::diagnostic::{Diagnostic, plural};

/// What a search found out about a position. It is plain data, so that it can come from another worker.
#[derive(Serialize, Deserialize)]
pub enum Prospect {
    Win(Plan),
    Lost,
    /// With the reason.
    Unknown(String),
}

/// A way to win.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// As they are written, each with its cost.
    moves: Vec<(String, u64)>,
    /// No way costs less.
    lower_bound: u64,
    /// What it ends with, in a puzzle with a score.
    score: Option<Prize>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Prize {
    Best(i64),
    BestFound(i64),
}

impl Prospect {
    /// Tells what it finds, and perhaps later something better.
    pub fn search(solver: &Solver, game: Game, mut tell: impl FnMut(Prospect)) {
        search_by_stages(solver, game, |result| tell(Prospect::of(game, result)));
    }

    fn of(game: Game, result: Result<Answer, Diagnostic>) -> Prospect {
        let prize = if matches!(result, Ok(Answer::Solved(_))) { Prize::Best } else { Prize::BestFound };
        let win = |solution: &Solution, lower_bound| {
            let moves = solution.moves.iter().map(|(play, cost)| (game.text(play), *cost)).collect();
            let score = game.puzzle.score.as_ref().and_then(|_| game.score(&solution.states(game).last()?).ok()?);
            Prospect::Win(Plan { moves, lower_bound, score: score.map(prize) })
        };
        match result {
            Ok(Answer::Solved(solution)) => win(&solution, solution.cost),
            Ok(
                Answer::Feasible { solution, lower_bound } | Answer::Unknown { best: Some(solution), lower_bound, .. },
            ) => win(&solution, lower_bound),
            Ok(Answer::Unsolvable(_)) => Prospect::Lost,
            Ok(Answer::Unknown { stop, lower_bound, best: None }) => Prospect::Unknown(format!(
                "{}. A win, if there is one, takes at least {}",
                Diagnostic::from(stop).message,
                amount(game, lower_bound)
            )),
            Err(fault) => Prospect::Unknown(format!("the rules fail further on ({})", fault.message)),
        }
    }
}

impl Plan {
    fn cost(&self) -> u64 {
        self.moves.iter().map(|(_, cost)| cost).sum()
    }

    fn is_optimal(&self) -> bool {
        self.cost() <= self.lower_bound
    }

    fn hint(&self, game: Game, grade: Grade) -> Hint {
        let count = plural(self.moves.len(), "move");
        if let Some(prize) = self.score {
            let reach = match prize {
                Prize::Best(score) => format!("The best score from here is {score}"),
                Prize::BestFound(score) => format!("The best score found from here is {score}"),
            };
            return match (grade, self.moves.first()) {
                (_, None) => Hint::Final(format!("{reach}, which you have.")),
                (Grade::Winnable, _) => Hint::Winnable(format!("{reach}.")),
                (Grade::Distance, _) => Hint::Distance(format!("{reach}, in {count}.")),
                (Grade::NextMove, Some((next, _))) => Hint::NextMove(format!("Next: {next} ({count} to go).")),
            };
        }

        let (left, best) = match counts_moves(game) {
            true => (count, "shortest"),
            false => (format!("{} in {count}", amount(game, self.cost())), "cheapest"),
        };
        match (grade, self.moves.first(), self.is_optimal()) {
            (Grade::Winnable, ..) => Hint::Winnable("It can still be won.".to_owned()),
            (Grade::NextMove, Some((next, _)), true) => Hint::NextMove(format!("Next: {next} ({left} to go).")),
            (Grade::NextMove, Some((next, _)), false) => {
                Hint::NextMove(format!("Next: {next} ({left} to go; may not be the {best} way)."))
            }
            (.., true) => Hint::Distance(format!("At best, {left} to go.")),
            (.., false) => {
                Hint::Distance(format!("The {best} way takes {}.", between(game, self.lower_bound, self.cost())))
            }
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

    /// Whether a search of the present position is wanted. Any move ends that, and so does naming the next move, which
    /// must not change while the player reaches for it.
    pub fn wants_search(&self) -> bool {
        match (&self.prospect, self.grade) {
            (_, None) => false,
            (None, Some(_)) => true,
            (Some(Prospect::Win(plan)), Some(grade)) => {
                plan.score.is_none() && !plan.is_optimal() && grade != Grade::NextMove
            }
            (Some(Prospect::Lost | Prospect::Unknown(_)), Some(_)) => false,
        }
    }

    /// A plan gives way only to a cheaper one, so that following hints never leads in a circle.
    pub fn learn(&mut self, news: Prospect) {
        if !self.wants_search() {
            return;
        }
        match (&mut self.prospect, news) {
            (Some(Prospect::Win(old)), Prospect::Win(new)) => {
                old.lower_bound = old.lower_bound.max(new.lower_bound);
                if new.cost() < old.cost() {
                    old.moves = new.moves;
                }
            }
            (Some(_), _) => {}
            (None, news) => self.prospect = Some(news),
        }
    }

    /// The move that the plan begins with.
    pub fn planned(&self) -> Option<&str> {
        let Some(Prospect::Win(plan)) = &self.prospect else { return None };
        plan.moves.first().map(|(text, _)| text.as_str())
    }

    /// Has the plan begin with another move to the same result, so that the hint names the one that is listed.
    pub fn reword(&mut self, text: String) {
        if let Some(Prospect::Win(plan)) = &mut self.prospect
            && let Some((first, _)) = plan.moves.first_mut()
        {
            *first = text;
        }
    }

    /// Takes the planned move as made. The rest of a plan is a plan too, so the next hint comes at once.
    pub fn advance(&mut self) {
        if let Some(Prospect::Win(plan)) = &mut self.prospect {
            plan.lower_bound = plan.lower_bound.saturating_sub(plan.moves.remove(0).1);
        }
        self.grade = None;
    }

    /// Whether the player has asked for the next move.
    pub fn name_the_move(&self) -> bool {
        self.grade == Some(Grade::NextMove)
    }

    pub fn hint(&self, game: Game) -> Option<Hint> {
        let grade = self.grade?;
        Some(match &self.prospect {
            None => Hint::Searching,
            Some(Prospect::Win(plan)) => plan.hint(game, grade),
            Some(Prospect::Lost) => Hint::Final("It cannot be won from here.".to_owned()),
            Some(Prospect::Unknown(reason)) => Hint::Final(format!("Unknown: {reason}.")),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::spec::{Purpose, Spec};
    use crate::text::source::Source;

    fn plan(moves: &str, lower_bound: u64) -> Prospect {
        Prospect::Win(Plan {
            moves: moves.chars().map(|name| (name.to_string(), 1)).collect(),
            lower_bound,
            score: None,
        })
    }

    fn said(hints: &Hints) -> String {
        let spec = Spec::load(&Source::new("a", "piece P \"@\"\nmove go: slide P\nlevel: \"@.\""), None);
        let setup = spec.level(spec.drafts().remove(0), 1, Purpose::Moves).setup.unwrap();
        serde_json::to_value(hints.hint(spec.game(&setup))).unwrap()["text"].as_str().unwrap().to_owned()
    }

    #[test]
    fn a_plan_admits_its_doubt_and_only_gets_better() {
        let mut hints = Hints::default();
        hints.ask();
        hints.ask();
        hints.learn(plan("abcde", 2));
        hints.learn(plan("uvwxyz", 3));
        hints.learn(Prospect::Unknown("time ran out".to_owned()));
        assert_eq!(said(&hints), "The shortest way takes between 3 and 5 moves.");
        hints.ask();
        hints.learn(plan("xyz", 3));
        assert_eq!(said(&hints), "Next: a (5 moves to go; may not be the shortest way).");

        hints.advance();
        hints.ask();
        hints.ask();
        assert_eq!(said(&hints), "The shortest way takes between 2 and 4 moves.");
        hints.learn(plan("xyz", 3));
        assert_eq!((said(&hints), hints.wants_search()), ("At best, 3 moves to go.".to_owned(), false));
    }
}
