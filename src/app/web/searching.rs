//! The requests that take long. Each gets a worker of its own, which the page ends to stop it.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::playing::{self, report};
use super::{Reply, Reporter};
use crate::app::game::{Pack, Prospect, Table};
use crate::engine::solve::{Answer, Solver};
use crate::host::{Limits, Resources};
use crate::render::answers::{amount, summary};
use crate::render::findings::Account;
use crate::render::page::Atlas;
use crate::render::statement;
use crate::study::graph::{self, Findings, Horizon, Prospects};
use crate::text::diagnostic::{Diagnostic, grouped};

/// The largest graph that is built while someone waits.
const MOST_EXPLORED: u64 = 500_000;

#[derive(Deserialize)]
pub struct Task {
    level: usize,
    /// Made before the search starts.
    moves: Vec<String>,
    seconds: Option<f64>,
    mebibytes: u64,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "camelCase")]
pub enum Outcome {
    Solved { cost: u64, amount: String, text: String, moves: Vec<String> },
    Unsolvable { text: String },
    Unknown { amount: String, text: String },
}

impl Task {
    fn prepare(&self, pack: &Arc<Pack>, max_states: Option<u64>, reporter: Reporter) -> Reply<(Table, Solver)> {
        let timeout = self.seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let resources =
            Resources::new(Limits { timeout, max_states, max_memory: Some(self.mebibytes << 20), threads: Some(1) });
        resources.observe(Box::new(move |progress| {
            reporter(json!({ "states": progress.states(), "lower": progress.bound() }));
        }));
        Ok((playing::open(pack, self.level, &self.moves)?, Solver::new(resources)))
    }

    pub fn solve(&self, pack: &Arc<Pack>, reporter: Reporter) -> Reply<Outcome> {
        pack.spec.require_goal().map_err(|_| "This puzzle has no goal, so there is nothing to solve.")?;
        let (table, solver) = self.prepare(pack, None, reporter)?;
        let position = table.position();
        let game = pack.spec.game(&position);
        Ok(match solver.solve(game).result.map_err(|fault| report(&[fault]))? {
            Answer::Solved(solution) | Answer::Feasible { solution, .. } => Outcome::Solved {
                cost: solution.cost,
                amount: amount(game, solution.cost),
                text: summary(game, &solution),
                moves: solution.texts(game),
            },
            Answer::Unsolvable(proof) => Outcome::Unsolvable { text: proof.sentence(game) },
            Answer::Unknown { stop, lower_bound, .. } => Outcome::Unknown {
                amount: format!("at least {}", amount(game, lower_bound)),
                text: Diagnostic::from(stop).message.clone(),
            },
        })
    }

    pub fn hint(&self, pack: &Arc<Pack>, reporter: Reporter) -> Reply<Prospect> {
        let (table, solver) = self.prepare(pack, None, reporter)?;
        Ok(Prospect::search(&solver, pack.spec.game(&table.position())))
    }

    /// The page that `explore --html` writes.
    pub fn explore(&self, pack: &Arc<Pack>, reporter: Reporter) -> Reply<String> {
        let (table, solver) = self.prepare(pack, Some(MOST_EXPLORED), reporter)?;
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
