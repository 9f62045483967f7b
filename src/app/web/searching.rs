//! The requests that take long. Each gets a worker of its own, which the page ends to stop it.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::playing::{self, Way, report};
use super::{Reply, Reporter, writing};
use crate::app::editing::Analysis;
use crate::app::game::{Pack, Prospect, Table, search_by_stages};
use crate::engine::solve::{Aim, Answer, Solution, Solver};
use crate::host::{Limits, Resources};
use crate::puzzle::rules::Game;
use crate::render::answers::summary;
use crate::render::findings::Account;
use crate::render::page::Atlas;
use crate::render::statement;
use crate::study::expectations;
use crate::study::graph::{self, Findings, Horizon, Prospects};
use crate::text::diagnostic::{Diagnostic, grouped};

/// The largest graph that is built while someone waits.
const MOST_EXPLORED: u64 = 500_000;

#[derive(Deserialize)]
pub struct Task {
    level: usize,
    /// Made before a hint is sought.
    moves: Vec<String>,
    seconds: Option<f64>,
    mebibytes: u64,
}

impl Way {
    fn of(game: Game, solution: &Solution) -> Way {
        let end = solution.states(game).last().unwrap_or_else(|| game.setup.start.clone());
        Way::ending_in(game, &end, solution.cost, solution.texts(game))
    }
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "camelCase")]
pub enum Outcome {
    Solved {
        best: Way,
        text: String,
    },
    Unsolvable {
        text: String,
    },
    /// The text tells what ended the search, if anything has.
    Unknown {
        lower: u64,
        best: Option<Way>,
        text: String,
    },
    /// The rules fail in some state.
    Failed {
        text: String,
    },
}

impl Outcome {
    fn of(game: Game, result: Result<Answer, Diagnostic>) -> Outcome {
        match result {
            Ok(Answer::Solved(solution)) => {
                Outcome::Solved { best: Way::of(game, &solution), text: summary(game, &solution) }
            }
            Ok(Answer::Feasible { solution, lower_bound }) => {
                Outcome::Unknown { lower: lower_bound, best: Some(Way::of(game, &solution)), text: String::new() }
            }
            Ok(Answer::Unsolvable(proof)) => Outcome::Unsolvable { text: proof.sentence(game) },
            Ok(Answer::Unknown { stop, lower_bound, best }) => Outcome::Unknown {
                lower: lower_bound,
                best: best.map(|best| Way::of(game, &best)),
                text: Diagnostic::from(stop).message.clone(),
            },
            Err(fault) => Outcome::Failed { text: report(&[fault]) },
        }
    }
}

/// Has a search report its states and its lower bound.
fn watch(solver: &Solver, reporter: Reporter) {
    solver.resources.observe(Box::new(move |progress| {
        reporter(json!({ "states": progress.states(), "lower": progress.bound() }));
    }));
}

impl Task {
    fn solver(&self, max_states: Option<u64>) -> Solver {
        let timeout = self.seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let limits = Limits { timeout, max_states, max_memory: Some(self.mebibytes << 20), ..Limits::default() };
        Solver::new(Resources::new(limits))
    }

    fn prepare(&self, pack: &Arc<Pack>, max_states: Option<u64>) -> Reply<(Table, Solver)> {
        Ok((playing::open(pack, self.level, &self.moves)?, self.solver(max_states)))
    }

    /// Reports each `expect` of the spec's own levels that is wrong, or that the time for a level does not settle.
    pub fn test(&self, analysis: &Analysis, pack: &Pack, reporter: Reporter) {
        let (spec, solver) = (&pack.spec, self.solver(None));
        for level in spec.own_levels().iter().filter(|level| !level.draft.expectations.is_empty()) {
            let Some(setup) = &level.setup else { continue };
            let (mut wrong, mut unsettled) = (Vec::new(), 0);
            match expectations::compare(&solver, spec, level, spec.game(setup)) {
                Ok(comparisons) => {
                    wrong.extend(comparisons.iter().filter_map(|one| one.difference(level)));
                    unsettled = comparisons.iter().filter(|one| one.found.is_err()).count();
                }
                Err(mistake) => wrong.push(mistake),
            }
            let met = level.draft.expectations.len() - unsettled - wrong.len();
            reporter(json!({ "problems": writing::problems(analysis, &wrong), "met": met, "unsettled": unsettled }));
        }
    }

    /// Reports what can soon be said of a level: whether it has a solution, and then the optimal one.
    pub fn glance(&self, pack: &Arc<Pack>, reporter: Reporter) -> Reply<()> {
        let (table, solver) = self.prepare(pack, None)?;
        search_by_stages(&solver, table.game(), |result| reporter(json!(Outcome::of(table.game(), result))));
        Ok(())
    }

    /// Each better solution is reported whole, since a worker that is stopped has no last word.
    pub fn solve(&self, pack: &Arc<Pack>, reporter: Reporter) -> Reply<Outcome> {
        pack.spec.require_goal().map_err(|_| "This puzzle has no goal, so there is nothing to solve.")?;
        let (table, solver) = self.prepare(pack, None)?;
        watch(&solver, reporter);
        let game = table.game();
        let on_solution = |solution: &Solution| reporter(json!({ "best": Way::of(game, solution) }));
        Ok(Outcome::of(game, solver.seek_telling(game, Aim::Optimal, &on_solution).result))
    }

    pub fn hint(&self, pack: &Arc<Pack>, reporter: Reporter) -> Reply<()> {
        let (table, solver) = self.prepare(pack, None)?;
        Prospect::search(&solver, pack.spec.game(&table.position()), |prospect| reporter(json!(prospect)));
        Ok(())
    }

    /// The page that `explore --html` writes.
    pub fn explore(&self, pack: &Arc<Pack>, reporter: Reporter) -> Reply<String> {
        let (table, solver) = self.prepare(pack, Some(MOST_EXPLORED))?;
        watch(&solver, reporter);
        let (spec, game) = (&pack.spec, table.game());
        let study = graph::study(&solver, game, Horizon::Whole, |graph| {
            let prospects = Prospects::new(graph)?;
            let findings = Findings::new(&prospects)?;
            Ok((Atlas::new(&prospects, &findings)?, findings))
        });
        let study = study.result.map_err(|fault| report(&[fault]))?;
        let (atlas, findings) = study.result.map_err(|stop| {
            format!(
                "This level is too large to draw here: {}. The playground draws up to {} states; `puz explore` goes further.",
                Diagnostic::from(stop).message,
                grouped(MOST_EXPLORED)
            )
        })?;
        let hardest_level = findings.solvable.as_ref().and_then(|solvable| {
            statement::level(spec, game, "hardest", &solvable.hardest.board, solvable.hardest.price.cost)
        });
        let account = Account { game, census: &study.census, findings: &findings, hardest_level, removals: None };
        Ok(atlas.page(table.level(), &account))
    }
}
