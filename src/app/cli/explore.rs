//! `puz explore`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{ArgGroup, Args};

use super::batch::{Batch, Entry, Format};
use super::console::Console;
use super::options::{Bounds, Inputs};
use super::output::{self, Replacing, is_same_file, is_standard_output};
use super::overwrite::Overwrite;
use super::site::SiteOptions;
use super::solve::prepare_drawing;
use super::{Failure, Outcome, Status};
use crate::engine::solve::{Answer, Report, Solver};
use crate::host::Stop;
use crate::language::spec::{Level, Purpose, Spec};
use crate::puzzle::rules::Game;
use crate::render::export::Notation;
use crate::render::findings::Account;
use crate::render::page::Atlas;
use crate::render::{answers, json, picture, statement};
use crate::search::Census;
use crate::study::graph::{self, Findings, Horizon, Prospects, Removal, Setback, Study};
use crate::text::diagnostic::{Code, Diagnostic, grouped};
use crate::text::source::Source;

/// Count the states that each level can reach, or analyse and draw their graph
#[derive(Args)]
#[command(group = ArgGroup::new("site").args(["work_dir", "hosts"]).multiple(true).conflicts_with_all(["count", "graph", "removals", "html", "dot", "graphml"]))]
#[command(after_help = "Examples:
  puz explore tilt
  puz explore sokoban --count 'some(Box on Store)'
  puz explore mine.puz --graph --removals
  puz explore klotski --html klotski.html
  puz explore jugs --dot | dot -Tsvg > jugs.svg")]
pub struct Explore {
    /// Also count the states that meet a condition
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    count: Option<String>,

    /// Analyse the graph: solutions, dead states, the hardest state, bottlenecks, unused moves and pieces
    #[arg(long)]
    graph: bool,

    /// Also solve the level with each piece taken off the board; implies --graph
    #[arg(long)]
    removals: bool,

    /// Write a page with one level's findings, a player and its graph; implies --graph
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Export one level's graph for Graphviz [default: to standard output, in place of the counts]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    dot: Option<PathBuf>,

    /// Export one level's graph as GraphML [default: to standard output, in place of the counts]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    graphml: Option<PathBuf>,

    #[command(flatten)]
    overwrite: Overwrite,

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

    #[command(flatten)]
    site: SiteOptions,
}

impl Explore {
    pub fn run(self, console: &mut Console) -> Outcome {
        let mut loaded = self.inputs.load(Purpose::Search, self.bounds.limits(), console)?;
        if self.removals {
            loaded.require_goal()?;
        }
        let outputs: Vec<&Path> = self.exports().map(|(_, path)| path).chain(self.html.as_deref()).collect();
        check_outputs(&outputs)?;
        if !outputs.is_empty() {
            prepare_drawing(&self.inputs, &outputs, self.overwrite, &mut loaded, console)?;
        }
        let counting =
            self.count.as_ref().map(|condition| self.counting(&loaded.spec, condition, console)).transpose()?;
        let solver = self.bounds.solver();
        self.site.attach(&solver.resources, &self.inputs, &loaded, "explore", console)?;
        let batch = Batch { loaded: &loaded, resources: &solver.resources, format: self.format(), bound: "depth" };
        batch.run(console, |level, game| {
            let counted = match counting.as_ref().map(|spec| count(&solver, spec, level, game)).transpose() {
                Ok(counted) => counted,
                Err(mistakes) => return Entry::failed(level, self.format(), mistakes),
            };
            let count = counted.as_ref().filter(|census| census.stop.is_none()).map(|census| census.goals);
            let mut entry = if self.wants_findings() || !outputs.is_empty() {
                self.analyse(&solver, &loaded.spec, level, game, count)
            } else {
                self.entry(solver.explore(game), level, game, |mut census| {
                    census.stop = census.stop.or(counted.and_then(|counted| counted.stop));
                    Ok(Entry {
                        aside: self.site.advice(census.stop, &solver.resources),
                        ..self.counts(level, game, &census, count)
                    })
                })
            };
            if outputs.iter().any(|path| is_standard_output(path)) {
                entry.aside += &std::mem::take(&mut entry.output);
            }
            if entry.status == Status::HitLimit && !outputs.is_empty() && !self.removals {
                entry.aside += "The graph is not drawn in full; no unfinished file is kept.\n";
            }
            entry
        })
    }

    /// The spec with a condition as its goal, so that any machine counts the states that meet it.
    fn counting(&self, spec: &Spec, condition: &str, console: &mut Console) -> Outcome<Spec> {
        let condition = Source::new("--count", condition);
        let mut counting = Spec::load(&spec.source, Some(&condition));
        if counting.has_errors() {
            return Err(Failure::Mistakes(counting.diagnostics.into_iter().filter(Diagnostic::is_error).collect()));
        }
        counting.diagnostics.retain(|warning| warning.span().is_some_and(|span| Arc::ptr_eq(&span.source, &condition)));
        console.report_all(&counting.diagnostics);
        counting.puzzle.score = None;
        self.inputs.choice.leave_out(&mut counting)?;
        Ok(counting)
    }

    fn wants_findings(&self) -> bool {
        self.graph || self.removals || self.html.is_some()
    }

    fn exports(&self) -> impl Iterator<Item = (Notation, &Path)> {
        let exports = [(Notation::Dot, &self.dot), (Notation::GraphMl, &self.graphml)];
        exports.into_iter().filter_map(|(notation, path)| Some((notation, path.as_deref()?)))
    }

    fn format(&self) -> Format {
        if self.json { Format::Json } else { Format::Text }
    }

    fn entry<T>(
        &self,
        report: Report<T>,
        level: &Level,
        game: Game,
        show: impl FnOnce(T) -> Result<Entry, Diagnostic>,
    ) -> Entry {
        Entry::from_report(report, level, game, self.format(), self.verbose, |found| {
            show(found).unwrap_or_else(|mistake| Entry::failed(level, self.format(), vec![mistake]))
        })
    }

    fn counts(&self, level: &Level, game: Game, census: &Census, count: Option<u64>) -> Entry {
        let output = if self.json {
            json_line(json::census(level, census), count)
        } else {
            answers::census_text(game, level, census) + &self.count_text(count) + &answers::layers_text(census)
        };
        Entry::of(output, if census.stop.is_some() { Status::HitLimit } else { Status::Answered })
    }

    fn count_text(&self, count: Option<u64>) -> String {
        let Some((count, condition)) = count.zip(self.count.as_ref()) else { return String::new() };
        format!("  {} {} `{}`\n", grouped(count), if count == 1 { "meets" } else { "meet" }, condition.trim())
    }

    fn analyse(&self, solver: &Solver, spec: &Spec, level: &Level, game: Game, count: Option<u64>) -> Entry {
        if let Some(Err(mistake)) = self.html.as_ref().map(|_| picture::check_size(game, 1)) {
            return Entry::failed(level, self.format(), vec![mistake]);
        }
        let report = graph::study(solver, game, Horizon::Whole, |graph| {
            let prospects = Prospects::new(graph)?;
            for (notation, path) in self.exports() {
                deliver(path, self.overwrite, |emit| notation.export(&prospects, &picture::title(game, level), emit))?;
            }
            let findings = self.wants_findings().then(|| Findings::new(&prospects)).transpose()?;
            let atlas = self.html.as_ref().and(findings.as_ref()).map(|findings| Atlas::new(&prospects, findings));
            Ok((atlas.transpose()?, findings))
        });
        self.entry(report, level, game, |Study { census, result }| {
            let (atlas, findings) = match result {
                Ok((atlas, Some(findings))) => (atlas, findings),
                Ok((_, None)) => return Ok(self.counts(level, game, &census, count)),
                Err(stop) => return self.counts_only(solver, level, game, census, stop, count),
            };
            let hardest_level = findings.solvable.as_ref().and_then(|solvable| {
                statement::level(spec, game, "hardest", &solvable.hardest.board, solvable.hardest.price.cost)
            });
            let drawn = match (self.removals, &self.inputs.choice.state) {
                (false, _) => None,
                (true, Some(_)) => Some(game.setup.clone()),
                (true, None) => level.drawn(game.puzzle),
            };
            let removals = drawn.map(|drawn| graph::removals(solver, game, &drawn.start)).transpose()?;
            let account = Account { game, census: &census, findings: &findings, hardest_level, removals };
            if let Some((atlas, path)) = atlas.zip(self.html.as_ref())
                && let Err(Setback::Mistake(mistake)) =
                    deliver(path, self.overwrite, |emit| emit(&atlas.page(level, &account)))
            {
                return Err(mistake);
            }
            Ok(self.findings(level, &account, count))
        })
    }

    fn findings(&self, level: &Level, account: &Account, count: Option<u64>) -> Entry {
        let output = if self.json {
            json_line(json::findings(level, account), count)
        } else {
            answers::census_text(account.game, level, account.census) + &self.count_text(count) + &account.text()
        };
        let mut removals = account.removals.iter().flatten();
        let is_open = removals.any(|(_, removal)| matches!(removal, Removal::Answered(Answer::Unknown { .. })));
        let is_uncounted = self.count.is_some() && count.is_none();
        Entry::of(output, if is_open || is_uncounted { Status::HitLimit } else { Status::Answered })
    }

    /// Counting takes far less memory than the graph, so it may succeed where that did not.
    fn counts_only(
        &self,
        solver: &Solver,
        level: &Level,
        game: Game,
        so_far: Census,
        stop: Stop,
        count: Option<u64>,
    ) -> Result<Entry, Diagnostic> {
        let census = if so_far.stop == Some(Stop::Memory) { solver.explore(game).result? } else { so_far };
        let mut output = self.counts(level, game, &census, count).output;
        if self.json {
            output = json_line(json::unanalysed(level, &census, stop), count);
        } else if census.stop.is_none() {
            output +=
                &format!("  These counts are complete, but the analysis is not: {}\n", answers::stop_reason(stop));
        }
        Ok(Entry::of(output, Status::HitLimit))
    }
}

/// The goals of this census are the states that meet `--count`.
fn count(solver: &Solver, counting: &Spec, level: &Level, game: Game) -> Result<Census, Vec<Diagnostic>> {
    // The condition may need a target, or a drawing of the board's size.
    let read = counting.level(level.draft.clone(), level.number, Purpose::Search);
    if read.setup.is_none() {
        return Err(read.diagnostics);
    }
    solver.explore(counting.game(game.setup)).result.map_err(|fault| vec![fault])
}

fn json_line(mut record: json::Record<json::Explored>, count: Option<u64>) -> String {
    record.fields.count = count;
    json::line(&record)
}

fn check_outputs(outputs: &[&Path]) -> Result<(), Diagnostic> {
    let collide = |a: &Path, b: &Path| a == b || is_same_file(a, b) || is_standard_output(a) && is_standard_output(b);
    if !outputs.iter().enumerate().any(|(nth, a)| outputs[..nth].iter().any(|b| collide(a, b))) {
        return Ok(());
    }
    Err(Diagnostic::new(Code::Usage, "two outputs would go to the same place").help("give each a file of its own"))
}

type Emit<'a> = &'a mut dyn FnMut(&str) -> Result<(), Setback>;

/// Streams a document to a file or to standard output. A setback leaves the file as it was.
fn deliver(
    path: &Path,
    overwrite: Overwrite,
    produce: impl FnOnce(Emit) -> Result<(), Setback>,
) -> Result<(), Setback> {
    // A file may have been put there during the search.
    overwrite.check_drawing(path)?;

    let mut setback = None;
    let fill = |writer: &mut dyn Write| {
        let mut failure = None;
        let produced = produce(&mut |text| {
            failure = writer.write_all(text.as_bytes()).err();
            if failure.is_some() { Err(Stop::Interrupted.into()) } else { Ok(()) }
        });
        setback = produced.err().filter(|_| failure.is_none());
        match failure {
            Some(error) => Err(error),
            None if setback.is_some() => Err(io::ErrorKind::Other.into()),
            None => writer.flush(),
        }
    };
    let written = output::write(path, Replacing::Anything, fill);
    setback.map_or(written.map_err(Setback::Mistake), Err)
}
