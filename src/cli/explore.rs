//! `puz explore`.

use clap::Args;

use super::batch::{Batch, Entry, Format};
use super::console::Console;
use super::options::{Bounds, Inputs};
use super::{Outcome, Status};
use crate::diagnostic::Diagnostic;
use crate::graph::{self, Findings, Horizon, Prospects, Removal, Study};
use crate::render::findings::Account;
use crate::render::{answers, statement};
use crate::rules::Game;
use crate::search::{Census, Stop};
use crate::solve::{Answer, Report, Solver};
use crate::source::Source;
use crate::spec::{Level, Purpose, Spec};

/// Count the states that each level can reach, or analyse and draw their graph
#[derive(Args)]
#[command(after_help = "Examples:
  puz explore tilt
  puz explore mine.puz --graph --removals
  puz explore klotski --html klotski.html
  puz explore jugs --dot | dot -Tsvg > jugs.svg")]
pub struct Explore {
    /// Analyse the graph: solutions, dead states, the hardest state, bottlenecks, unused moves and pieces
    #[arg(long)]
    graph: bool,

    /// Also solve the level with each piece taken off the board; implies --graph
    #[arg(long)]
    removals: bool,

    /// One JSON object a level
    #[arg(long)]
    json: bool,

    /// Say how each level was compiled
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    bounds: Bounds,
}

impl Explore {
    pub fn run(self, console: &mut Console) -> Outcome {
        let loaded = self.inputs.load(Purpose::Search, console)?;
        if self.removals {
            loaded.require_goal()?;
        }
        let solver = self.bounds.solver();
        let batch = Batch { loaded: &loaded, resources: &solver.resources, format: self.format(), bound: "depth" };
        batch.run(console, |level, game| {
            if self.graph || self.removals {
                self.analyse(&solver, &loaded.spec, level, game)
            } else {
                self.entry(solver.explore(game), level, |census| Ok(self.counts(level, game, &census)))
            }
        })
    }

    fn format(&self) -> Format {
        if self.json { Format::Json } else { Format::Text }
    }

    fn entry<T>(&self, report: Report<T>, level: &Level, show: impl FnOnce(T) -> Result<Entry, Diagnostic>) -> Entry {
        Entry::from_report(report, level, self.format(), self.verbose, |found| {
            show(found).unwrap_or_else(|mistake| Entry::failed(level, self.format(), vec![mistake]))
        })
    }

    fn counts(&self, level: &Level, game: Game, census: &Census) -> Entry {
        let output = if self.json {
            format!("{}\n", answers::census_json(level, census))
        } else {
            answers::census_text(game, level, census) + &answers::layers_text(census)
        };
        Entry::of(output, if census.stop.is_some() { Status::HitLimit } else { Status::Answered })
    }

    fn analyse(&self, solver: &Solver, spec: &Spec, level: &Level, game: Game) -> Entry {
        let goal = self.inputs.choice.goal.as_ref().map(|goal| Source::new("--goal", goal));
        let copy = || Spec::load(&spec.source, goal.as_ref()).puzzle;
        let report = graph::study(solver, game, Horizon::Whole, |graph| {
            let prospects = Prospects::new(graph)?;
            Findings::new(&prospects, &copy)
        });
        self.entry(report, level, |Study { census, result }| {
            let findings = match result {
                Ok(found) => found,
                Err(stop) => return self.counts_only(solver, level, game, census, stop),
            };
            let hardest_level = findings.solvable.as_ref().and_then(|solvable| {
                statement::level(spec, game, "hardest", &solvable.hardest.board, solvable.hardest.price.cost)
            });
            let removals = self.removals.then(|| graph::removals(solver, game)).transpose()?;
            let account = Account { game, census: &census, findings: &findings, hardest_level, removals };
            Ok(self.findings(level, &account))
        })
    }

    fn findings(&self, level: &Level, account: &Account) -> Entry {
        let output = if self.json {
            let mut record = answers::census_json(level, account.census);
            answers::extend(&mut record, account.json());
            format!("{record}\n")
        } else {
            answers::census_text(account.game, level, account.census) + &account.text()
        };
        let mut removals = account.removals.iter().flatten();
        let is_open = removals.any(|(_, removal)| matches!(removal, Removal::Answered(Answer::Unknown { .. })));
        Entry::of(output, if is_open { Status::HitLimit } else { Status::Answered })
    }

    /// Counting takes far less memory than the graph, so it may succeed where that did not.
    fn counts_only(
        &self,
        solver: &Solver,
        level: &Level,
        game: Game,
        so_far: Census,
        stop: Stop,
    ) -> Result<Entry, Diagnostic> {
        let census = if so_far.stop == Some(Stop::Memory) { solver.explore(game).result? } else { so_far };
        let mut output = self.counts(level, game, &census).output;
        if self.json {
            let mut record = answers::census_json(level, &census);
            let limit = answers::stop_name(census.stop.unwrap_or(stop));
            let counted = census.stop.is_none();
            answers::extend(
                &mut record,
                serde_json::json!({ "status": "unknown", "limit": limit, "counted": counted }),
            );
            output = format!("{record}\n");
        } else if census.stop.is_none() {
            output +=
                &format!("  These counts are complete, but the analysis is not: {}\n", answers::stop_reason(stop));
        }
        Ok(Entry::of(output, Status::HitLimit))
    }
}
