//! `puz test`.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use clap::Args;
use itertools::Itertools;

use super::batch::{Batch, Entry, Format};
use super::console::Console;
use super::load::Loaded;
use super::options::{Bounds, Choice, Inputs};
use super::{Failure, Outcome, Status};
use crate::engine::solve::{Answer, Solution, Solver, Tuning};
use crate::language::spec::{Level, Purpose};
use crate::puzzle::Expectation;
use crate::puzzle::rules::Game;
use crate::render::{answers, json};
use crate::study::graph::{self, Horizon, Prospects, Setback};
use crate::text::diagnostic::{Code, Diagnostic, plural};
use crate::text::source::Span;

/// Solve each spec's own levels, and compare with what they expect
#[derive(Args)]
#[command(after_help = "Examples:
  puz test mine.puz
  puz test *.puz --timeout 10s --deny-warnings")]
pub struct Test {
    /// .puz files, or names of bundled specs
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,

    /// Only this level: a number from 1, a range such as 3..7, or a name
    #[arg(long, value_name = "N|NAME")]
    level: Option<String>,

    /// One JSON object a level
    #[arg(long)]
    json: bool,

    /// No shortcuts: exhaustive search on the literal rules, as a second opinion
    #[arg(long)]
    plain: bool,

    /// Treat warnings as errors
    #[arg(long)]
    deny_warnings: bool,

    #[command(flatten)]
    bounds: Bounds,
}

/// One `expect`, and the one that is true; or the limit that was hit on the way to it.
struct Comparison<'a> {
    expected: &'a Expectation,
    span: &'a Span,
    found: Result<Expectation, crate::host::Stop>,
}

#[derive(Default)]
struct Tally {
    met: AtomicUsize,
    all: AtomicUsize,
}

impl Test {
    pub fn run(self, console: &mut Console) -> Outcome {
        console.outlast_reader();
        let (mut solver, tally, mut status) = (self.bounds.solver(), Tally::default(), Status::Answered);
        if self.plain {
            solver.tuning = Tuning::plain();
        }
        for path in &self.specs {
            status = status.max(match self.test_spec(path, &solver, &tally, console) {
                Err(Failure::Mistakes(mistakes)) => self.refuse(path, &mistakes, console)?,
                outcome => outcome?,
            });
        }
        if !self.json {
            let errors = if status == Status::BadInput { "; errors kept others from being tested" } else { "" };
            let all = plural(tally.all.into_inner(), "expectation");
            console.print(&format!("{} of {all} met{errors}\n", tally.met.into_inner()))?;
        }
        Ok(status)
    }

    fn test_spec(&self, path: &Path, solver: &Solver, tally: &Tally, console: &mut Console) -> Outcome {
        let choice = Choice { level: self.level.clone(), deny_warnings: self.deny_warnings, ..Choice::default() };
        let loaded = Inputs { spec: path.to_owned(), levels: Vec::new(), choice }.load(
            Purpose::Search,
            self.bounds.limits(),
            console,
        )?;
        if !self.json && self.specs.len() > 1 {
            console.print(&format!("{}\n", path.display()))?;
        }
        let format = if self.json { Format::Json } else { Format::Text };
        let batch = Batch { loaded: &loaded, resources: &solver.resources, format, bound: "at least" };
        let failed = |level: &Level, mistakes| Entry::failed_in(Some(&path.to_string_lossy()), level, format, mistakes);
        let work = |level: &Level, game: Game| match compare(solver, &loaded, level, game) {
            Ok(comparisons) => {
                tally.all.fetch_add(comparisons.len(), Relaxed);
                tally.met.fetch_add(comparisons.iter().filter(|one| one.status() == Status::Answered).count(), Relaxed);
                self.entry(path, level, &comparisons)
            }
            Err(mistake) => failed(level, vec![mistake]),
        };
        batch.run_with(console, work, failed)
    }

    /// A bad spec does not stop the others.
    fn refuse(&self, path: &Path, mistakes: &[Diagnostic], console: &mut Console) -> Outcome {
        console.report_all(mistakes);
        if self.json {
            let error = mistakes.iter().find(|mistake| mistake.is_error()).or(mistakes.first());
            let (spec, error) = (&path.to_string_lossy(), error.map(json::Report::new));
            console.print(&json::line(&json::BadSpec { spec, status: json::Status::Error, error }))?;
        }
        Ok(Status::BadInput)
    }

    fn entry(&self, path: &Path, level: &Level, comparisons: &[Comparison]) -> Entry {
        let status = comparisons.iter().map(Comparison::status).max();
        let (verdict, json_status) = match status {
            None => ("untested", json::Status::Untested),
            Some(Status::Answered) => ("passed", json::Status::Passed),
            Some(Status::HitLimit) => ("unknown", json::Status::Unknown),
            Some(_) => ("failed", json::Status::Failed),
        };
        let output = if self.json {
            let (spec, expectations) = (&path.to_string_lossy(), comparisons.iter().map(Comparison::json).collect());
            json::line(&json::Record::new(level, json_status, json::Tested { spec, expectations }))
        } else {
            let details = if status.is_none() {
                "it has no `expect`".to_owned()
            } else {
                comparisons.iter().map(Comparison::text).join("; ")
            };
            let indent = if self.specs.len() > 1 { "  " } else { "" };
            format!("{indent}{}: {verdict} ({details})\n", answers::heading(level))
        };
        let diagnostics = comparisons.iter().filter_map(|one| one.difference(level)).collect();
        Entry { diagnostics, ..Entry::of(output, status.unwrap_or_default()) }
    }
}

fn compare<'a>(
    solver: &Solver,
    loaded: &Loaded,
    level: &'a Level,
    game: Game,
) -> Result<Vec<Comparison<'a>>, Diagnostic> {
    let expectations = &level.draft.expectations;
    let answer = match expectations.iter().find(|(expected, _)| !matches!(expected, Expectation::States(_))) {
        Some((_, span)) => {
            loaded.require_goal().map_err(|mistake| mistake.at(span, "this needs one").help("add a `goal`"))?;
            Some(solver.solve(game).result?)
        }
        None => None,
    };
    let truth = |expected: &Expectation| match (expected, &answer) {
        (Expectation::States(_), _) | (_, None) => {
            let census = solver.explore(game).result?;
            census.stop.map_or(Ok(Expectation::States(census.states)), |stop| Err(Setback::Limit(stop)))
        }
        (_, Some(Answer::Unknown { stop, .. })) => Err(Setback::Limit(*stop)),
        (Expectation::Solutions(_), Some(Answer::Solved(solution))) => count_solutions(solver, game, solution),
        (Expectation::Solutions(_), Some(Answer::Unsolvable(_))) => Ok(Expectation::Solutions(0_u8.into())),
        (_, Some(Answer::Solved(solution) | Answer::Feasible { solution, .. })) => Ok(Expectation::Cost(solution.cost)),
        (_, Some(Answer::Unsolvable(_))) => Ok(Expectation::Unsolvable),
    };
    let comparisons = expectations.iter().map(|(expected, span)| match truth(expected) {
        Ok(found) => Ok(Comparison { expected, span, found: Ok(found) }),
        Err(Setback::Limit(stop)) => Ok(Comparison { expected, span, found: Err(stop) }),
        Err(Setback::Mistake(mistake)) => Err(mistake),
    });
    comparisons.collect()
}

fn count_solutions(solver: &Solver, game: Game, optimal: &Solution) -> Result<Expectation, Setback> {
    let horizon = Horizon::Moves(optimal.moves.len());
    let study = graph::study(solver, game, horizon, |graph| Ok(Prospects::new(graph)?.count_solutions()?)).result?;
    Ok(Expectation::Solutions(study.result?))
}

/// As it is written after `expect`.
fn written(expectation: &Expectation) -> String {
    match expectation {
        Expectation::Cost(cost) => cost.to_string(),
        Expectation::Unsolvable => "unsolvable".to_owned(),
        Expectation::States(states) => format!("states {states}"),
        Expectation::Solutions(solutions) => format!("solutions {solutions}"),
        Expectation::Score(score) => format!("score {score}"),
        Expectation::Needs(name) => format!("needs {name}"),
        Expectation::Without(name) => format!("without {name}"),
    }
}

fn in_words(expectation: &Expectation) -> String {
    if let Expectation::Cost(cost) = expectation { format!("cost {cost}") } else { written(expectation) }
}

impl Comparison<'_> {
    fn status(&self) -> Status {
        match &self.found {
            Ok(found) if found == self.expected => Status::Answered,
            Ok(_) => Status::Differs,
            Err(_) => Status::HitLimit,
        }
    }

    fn text(&self) -> String {
        match &self.found {
            Ok(found) if found == self.expected => in_words(found),
            Ok(found) => format!("expected {}, found {}", in_words(self.expected), in_words(found)),
            Err(stop) => format!("expected {}, but {}", in_words(self.expected), answers::stop_reason(*stop)),
        }
    }

    fn json(&self) -> json::Expectation {
        let (line, column) = self.span.position();
        json::Expectation {
            expected: written(self.expected),
            found: self.found.as_ref().ok().map(written),
            line,
            column,
            limit: self.found.as_ref().err().copied().map(answers::stop_name),
        }
    }

    fn difference(&self, level: &Level) -> Option<Diagnostic> {
        let found = self.found.as_ref().ok().filter(|found| *found != self.expected)?;
        let mistake = Diagnostic::new(Code::Expectation, format!("{} is not as expected", level.title()))
            .at(self.span, format!("found {}", in_words(found)))
            .help(format!("if the level and the rules are right, write `expect {}`", written(found)));
        Some(mistake)
    }
}
