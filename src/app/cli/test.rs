//! `puz test`.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use clap::Args;
use itertools::Itertools;

use super::batch::{Batch, Entry, Format};
use super::console::Console;
use super::options::{Bounds, Choice, Inputs};
use super::output::Revision;
use super::{Failure, Outcome, Status};
use crate::engine::solve::{Solver, Tuning};
use crate::language::spec::{Level, Purpose};
use crate::puzzle::rules::Game;
use crate::render::{answers, json};
use crate::study::expectations::{Comparison, compare};
use crate::text::diagnostic::{Code, Diagnostic, Edit, plural};
use crate::text::sorting::Arrange;

/// Solve each spec's own levels, and compare with what they expect
#[derive(Args)]
#[command(after_help = "Examples:
  puz test mine.puz
  puz test mine.puz --update
  puz test *.puz --timeout 10s --deny-warnings")]
pub struct Test {
    /// .puz files, or names of bundled specs
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,

    /// Only this level: a number from 1, a range such as 3..7, or a name
    #[arg(long, value_name = "N|NAME")]
    level: Option<String>,

    /// Rewrite the costs, scores, states and solutions that are expected, where they differ
    #[arg(long)]
    update: bool,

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

#[derive(Default)]
struct Tally {
    met: AtomicUsize,
    updated: AtomicUsize,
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
            let updated = match tally.updated.into_inner() {
                0 => String::new(),
                count => format!(", and {count} updated"),
            };
            console.print(&format!("{} of {all} met{updated}{errors}\n", tally.met.into_inner()))?;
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
        let edits = Mutex::new(Vec::new());
        let work = |level: &Level, game: Game| match compare(solver, &loaded.spec, level, game) {
            Ok(comparisons) => {
                tally.all.fetch_add(comparisons.len(), Relaxed);
                tally.met.fetch_add(comparisons.iter().filter(|one| one.is_met()).count(), Relaxed);
                let updates = comparisons.iter().filter_map(|one| self.update_of(one));
                edits.lock().unwrap_or_else(PoisonError::into_inner).extend(updates);
                self.entry(path, level, &comparisons)
            }
            Err(mistake) => failed(level, vec![mistake]),
        };
        let status = batch.run_with(console, work, failed)?;

        let mut edits = edits.into_inner().unwrap_or_else(PoisonError::into_inner);
        edits.arrange_by(|a, b| (&a.span.source.name, a.span.start).cmp(&(&b.span.source.name, b.span.start)));
        for edits in edits.chunk_by(|a, b| Arc::ptr_eq(&a.span.source, &b.span.source)) {
            self.save(edits, console)?;
            tally.updated.fetch_add(edits.len(), Relaxed);
        }
        Ok(status)
    }

    fn update_of(&self, comparison: &Comparison) -> Option<Edit> {
        comparison.update().filter(|_| self.update)
    }

    /// The edits are all to one file, and in its order.
    fn save(&self, edits: &[Edit], console: &mut Console) -> Outcome<()> {
        let source = &edits[0].span.source;
        let Some(path) = &source.path else {
            let mistake = Diagnostic::new(Code::CannotWrite, format!("`{}` is no file of your own", source.name));
            return Err(mistake.help("copy it with `puz new NAME --from SPEC`, and update the copy").into());
        };
        let ranges = edits.iter().map(|edit| (edit.span.start..edit.span.end, edit.replacement.clone()));
        Revision::new(path, source, &ranges.collect_vec())?.save()?;

        for Edit { span, replacement } in edits.iter().filter(|_| !self.json) {
            let (line, old, new) = (span.position().0, span.text(), replacement.trim());
            console.print(&format!("{}:{line}: changed {old} to {new}\n", source.name))?;
        }
        Ok(())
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
        let differing = comparisons.iter().filter(|one| self.update_of(one).is_none());
        let diagnostics: Vec<Diagnostic> = differing.filter_map(|one| one.difference(level)).collect();
        let (verdict, json_status, status) = if comparisons.is_empty() {
            ("untested", json::Status::Untested, Status::Answered)
        } else if !diagnostics.is_empty() {
            ("failed", json::Status::Failed, Status::Differs)
        } else if comparisons.iter().any(|one| one.found.is_err()) {
            ("unknown", json::Status::Unknown, Status::HitLimit)
        } else if comparisons.iter().all(Comparison::is_met) {
            ("passed", json::Status::Passed, Status::Answered)
        } else {
            ("to update", json::Status::Updated, Status::Answered)
        };

        let output = if self.json {
            let (spec, expectations) = (&path.to_string_lossy(), comparisons.iter().map(Comparison::json).collect());
            json::line(&json::Record::new(level, json_status, json::Tested { spec, expectations }))
        } else {
            let details = if comparisons.is_empty() {
                "it has no `expect`".to_owned()
            } else {
                comparisons.iter().map(Comparison::text).join("; ")
            };
            let indent = if self.specs.len() > 1 { "  " } else { "" };
            format!("{indent}{}: {verdict} ({details})\n", answers::heading(level))
        };
        Entry { diagnostics, ..Entry::of(output, status) }
    }
}
