//! A search for someone who is waiting: any solution first, and the optimal one when it comes.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::solve::{Aim, Answer, Solver};
use crate::host::{Limits, Resources};
use crate::puzzle::rules::Game;
use crate::text::diagnostic::Diagnostic;

/// So long a solution is held back for an optimal one, so that an easy level gets only one answer.
const PATIENCE: Duration = Duration::from_millis(400);

/// Tells one answer; or one that is only feasible, and later one that is at least as good. The solver's limits hold
/// for each of the two.
pub fn search_by_stages(solver: &Solver, game: Game, mut tell: impl FnMut(Result<Answer, Diagnostic>)) {
    // The first solved state says nothing of the best score.
    if game.puzzle.score.is_some() {
        return tell(solver.solve(game).result);
    }

    let first = solver.seek(game, Aim::Any);
    let Ok(Answer::Feasible { solution, lower_bound: first_bound }) = first.result else { return tell(first.result) };
    let limits = Limits { timeout: Some(PATIENCE.saturating_sub(first.time)), ..solver.resources.limits.clone() };
    let hurried = Solver::new(Resources::interruptible(limits, Arc::clone(&solver.resources.interrupt)));
    let known_bound = match hurried.solve(game).result {
        Ok(Answer::Unknown { lower_bound, .. }) => lower_bound.max(first_bound),
        decided => return tell(decided),
    };
    drop(hurried);
    if solution.cost <= known_bound {
        return tell(Ok(Answer::Solved(solution)));
    }
    tell(Ok(Answer::Feasible { solution: solution.clone(), lower_bound: known_bound }));
    tell(solver.solve(game).result.map(|answer| match answer {
        Answer::Unknown { stop, lower_bound, best } => Answer::Unknown {
            stop,
            lower_bound: lower_bound.max(known_bound),
            best: best.filter(|best| best.cost < solution.cost).or(Some(solution)),
        },
        decided => decided,
    }));
}
