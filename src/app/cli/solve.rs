//! `puz solve`.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args};

use super::batch::{Batch, Entry, Format};
use super::console::Console;
use super::ends::Ends;
use super::load::Loaded;
use super::options::{Bounds, Inputs};
use super::output::{self, Replacing, is_same_file, is_standard_output};
use super::overwrite::Overwrite;
use super::site::SiteOptions;
use super::{Outcome, Status};
use crate::engine::solve::{Aim, Answer, Solution, Solver, Textbook, Tuning};
use crate::host::{Resources, Stop};
use crate::language::spec::{Level, Purpose};
use crate::puzzle::rules::Game;
use crate::render::answers::{self, Style};
use crate::render::json;
use crate::render::picture::{self, Form};
use crate::render::statistics::{Measured, Statistics, TEXTBOOK};
use crate::study::graph::{self, Horizon, Prospects, Setback, StateGraph};
use crate::text::diagnostic::{Code, Diagnostic, grouped};

/// Find an optimal solution for each level, or prove that there is none
#[derive(Args)]
#[command(group = ArgGroup::new("site").args(["work_dir", "hosts"]).multiple(true).conflicts_with_all(["all", "ends"]))]
#[command(group = ArgGroup::new("list").args(["all", "ends"]))]
#[command(after_help = "Examples:
  puz solve king frames.txt --brief
  puz solve string-swap --board aba_a --target _baaa --boards
  puz solve sokoban pack.txt --level 3..7 --timeout 10s --short
  puz solve sokoban pack.txt --any --timeout 5s
  puz solve sliding-tiles --method astar --statistics
  puz solve klotski --all --limit 5
  puz solve pentominoes --level 1 --ends
  puz solve klotski --svg klotski.svg --animate")]
pub struct Solve {
    /// One line a level: the cost, -1 if unsolvable, ? if unknown; with a score: that, none or ?
    #[arg(long, conflicts_with = "json")]
    brief: bool,

    /// One JSON object a level; with --all or --ends, one a solution
    #[arg(long)]
    json: bool,

    /// Show the board after each move
    #[arg(long)]
    boards: bool,

    /// Print moves as letters, such as uurdl, where directions suffice
    #[arg(long)]
    short: bool,

    /// Print every optimal solution, one a line
    #[arg(long, conflicts_with_all = ["brief", "svg"])]
    all: bool,

    /// Print each solved board that an optimal solution ends in, with one way to it
    #[arg(long, conflicts_with_all = ["brief", "svg", "any"])]
    ends: bool,

    /// Stop at the first solution, optimal or not
    #[arg(long, conflicts_with = "all")]
    any: bool,

    /// No shortcuts: exhaustive search on the literal rules, as a second opinion
    #[arg(long)]
    plain: bool,

    /// One textbook search, and no other shortcut; greedy implies --any
    #[arg(long, value_name = "NAME", value_parser = method(), conflicts_with_all = ["list", "plain", "site"])]
    method: Option<Textbook>,

    /// Tell the method that answered, the states that it expanded and generated, the estimate and the time
    #[arg(long, conflicts_with = "list")]
    statistics: bool,

    /// With --all or --ends: at most so many for each level
    #[arg(long, value_name = "N", requires = "list", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,

    /// Draw the solution of one level as a strip of boards
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// With --svg: draw one board that moves
    #[arg(long, requires = "svg")]
    animate: bool,

    #[command(flatten)]
    overwrite: Overwrite,

    /// Say which shortcuts applied, and what ruled out the others
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    bounds: Bounds,

    #[command(flatten)]
    site: SiteOptions,
}

fn method() -> impl TypedValueParser<Value = Textbook> {
    let named = |name: String| TEXTBOOK.into_iter().find(|(own, _)| *own == name).expect("it is a possible value").1;
    PossibleValuesParser::new(TEXTBOOK.map(|(name, _)| name)).map(named)
}

/// Narrows the work to the one level that is drawn, and refuses to draw over an input.
pub(super) fn prepare_drawing(
    inputs: &Inputs,
    outputs: &[&Path],
    overwrite: Overwrite,
    loaded: &mut Loaded,
    console: &mut Console,
) -> Outcome<()> {
    for output in outputs {
        if inputs.levels.iter().chain([&inputs.spec]).any(|input| is_same_file(input, output)) {
            let mistake = Diagnostic::new(Code::Usage, format!("`{}` is also an input", output.display()));
            return Err(mistake.help("write to another file").into());
        }
        overwrite.check_drawing(output)?;
    }
    loaded.keep_first(console);
    Ok(())
}

impl Solve {
    pub fn run(self, console: &mut Console) -> Outcome {
        let mut loaded = self.inputs.load(Purpose::Search, self.bounds.limits(), console)?;
        loaded.require_goal()?;
        if let Some(score) = loaded.spec.puzzle.score.as_ref().filter(|_| self.method.is_some()) {
            let mistake =
                Diagnostic::new(Code::Usage, "the searches of `--method` know only costs, and this puzzle has a score");
            return Err(mistake.at(&score.span, "the score").help("leave `--method` out").into());
        }
        if let Some(path) = &self.svg {
            prepare_drawing(&self.inputs, &[path], self.overwrite, &mut loaded, console)?;
        }
        let (mut solver, format) = (self.bounds.solver(), self.format());
        if self.plain {
            solver.tuning = Tuning::plain();
        }
        if self.all || self.ends {
            console.status = loaded.status();
            let list = |status: Status, level| Ok(status.max(self.list_level(&solver, &loaded, level, console)?));
            return loaded.levels.iter().try_fold(Status::Answered, list);
        }
        let command = format!("solve, any: {}, plain: {}", self.any, self.plain);
        self.site.attach(&solver.resources, &self.inputs, &loaded, &command, console)?;
        let batch = Batch { loaded: &loaded, resources: &solver.resources, format, bound: "cost at least" };
        batch.run(console, |level, game| {
            let report = match self.method {
                Some(method) => solver.solve_by(game, method),
                None => solver.seek(game, self.style().aim),
            };
            let statistics = self.statistics.then(|| {
                let has_estimate = self.method.is_none_or(Textbook::is_informed) && !self.plain;
                Statistics::new(&report, self.method, has_estimate.then(|| solver.estimate(game)).flatten())
            });
            Entry::from_report(report, level, game, format, self.verbose, |answer| {
                self.entry(level, game, &answer, statistics.as_ref(), &solver.resources)
            })
        })
    }

    fn format(&self) -> Format {
        if self.json {
            Format::Json
        } else if self.brief {
            Format::Brief
        } else {
            Format::Text
        }
    }

    fn style(&self) -> Style {
        let is_any = self.any || self.method == Some(Textbook::Greedy);
        Style { boards: self.boards, short: self.short, aim: if is_any { Aim::Any } else { Aim::Optimal } }
    }

    fn entry(
        &self,
        level: &Level,
        game: Game,
        answer: &Answer,
        statistics: Option<&Statistics>,
        resources: &Resources,
    ) -> Entry {
        let measures = statistics.map_or(String::new(), |statistics| statistics.text(game));
        let output = match (self.format(), answer) {
            (Format::Text, _) => answers::answer_text(game, level, answer, self.style()) + &measures,
            (Format::Json, _) => {
                json::line(&Measured { record: json::answer(game, level, answer, self.style()), statistics })
            }
            (Format::Brief, Answer::Solved(solution) | Answer::Feasible { solution, .. }) => {
                solution.score.map_or(format!("{}\n", solution.cost), |score| format!("{score}\n"))
            }
            (Format::Brief, Answer::Unsolvable(_)) if game.puzzle.score.is_some() => "none\n".to_owned(),
            (Format::Brief, Answer::Unsolvable(_)) => "-1\n".to_owned(),
            (Format::Brief, Answer::Unknown { .. }) => "?\n".to_owned(),
        };
        let entry =
            Entry::of(output, if let Answer::Unknown { .. } = answer { Status::HitLimit } else { Status::Answered });
        let stop = if let Answer::Unknown { stop, .. } = answer { Some(*stop) } else { None };
        let mut entry = Entry {
            aside: self.site.advice(stop.filter(|_| !self.all && !self.ends && self.method.is_none()), resources),
            ..entry
        };
        if self.brief {
            entry.aside += &measures;
        }
        // The first host has the results.
        let picture = self.svg.as_ref().filter(|_| resources.site.get().is_none_or(|site| site.own() == 0));
        match picture {
            Some(path) => self.with_picture(entry, path, level, game, answer),
            None => entry,
        }
    }

    fn with_picture(&self, entry: Entry, path: &Path, level: &Level, game: Game, answer: &Answer) -> Entry {
        let written =
            match picture::solution(game, level, answer, if self.animate { Form::Animation } else { Form::Strip }) {
                None => {
                    let aside = format!("There is no solution to draw, so `{}` is not written.\n", path.display());
                    return Entry { aside, ..entry };
                }
                Some(Ok(svg)) if is_standard_output(path) => {
                    return Entry { aside: entry.output, output: svg, ..entry };
                }
                // A file may have been put there during the search.
                Some(Ok(svg)) => self
                    .overwrite
                    .check_drawing(path)
                    .and_then(|()| output::write(path, Replacing::Anything, |file| file.write_all(svg.as_bytes()))),
                Some(Err(mistake)) => Err(mistake),
            };
        match written {
            Ok(()) => entry,
            Err(mistake) => Entry { diagnostics: vec![mistake], status: Status::BadInput, ..entry },
        }
    }

    /// Solutions are printed as they are found, so levels take their turns.
    fn list_level(&self, solver: &Solver, loaded: &Loaded, level: &Level, console: &mut Console) -> Outcome {
        let Some(setup) = &level.setup else {
            return Entry::failed(level, self.format(), level.diagnostics.clone()).print(console);
        };
        console.report_all(&level.diagnostics);
        let (game, mut optimal) = (loaded.spec.game(setup), None);
        let entry =
            Entry::from_report(solver.solve(game), level, game, self.format(), self.verbose, |answer| match answer {
                Answer::Solved(solution) => {
                    optimal = Some(solution);
                    Entry::default()
                }
                _ => self.entry(level, game, &answer, None, &solver.resources),
            });
        let status = entry.print(console)?;
        let Some(optimal) = optimal else { return Ok(status) };
        if self.ends {
            let ends = Ends { game, level, format: self.format(), style: self.style(), limit: self.limit };
            return ends.list(solver, &optimal, console);
        }
        let (shared, failure) = (RefCell::new(console), RefCell::new(None));
        let print = |text: &str| {
            let printed = shared.borrow_mut().print(text);
            printed.map_err(|error| failure.replace(Some(error))).map_err(|_| Setback::Limit(Stop::Interrupted))
        };
        let report =
            graph::study(solver, game, Horizon::Moves(optimal.moves.len()), |graph| self.list(graph, level, &print));
        if let Some(failure) = failure.into_inner() {
            return Err(failure);
        }
        let entry = Entry::from_report(report, level, game, self.format(), false, |study| {
            study.result.map_or_else(|stop| self.unfinished_list(level, game, &optimal, stop), |()| Entry::default())
        });
        let console = shared.into_inner();
        entry.print(console).and_then(|status| console.flush().map(|()| status))
    }

    fn list(
        &self,
        graph: &StateGraph,
        level: &Level,
        print: &dyn Fn(&str) -> Result<(), Setback>,
    ) -> Result<(), Setback> {
        let (game, prospects) = (graph.game, Prospects::new(graph)?);
        let count = prospects.count_solutions()?;
        for (number, solution) in (1..=self.limit.unwrap_or(u64::MAX)).zip(prospects.solutions()) {
            let solution = solution?;
            if self.json {
                let solved = json::Solved::new(game, &solution, self.style());
                let fields = json::OneOfAll {
                    solved,
                    optimal: true,
                    shortest: true,
                    solution: number,
                    solutions: count.to_string(),
                };
                print(&json::line(&json::Record::new(level, json::Status::Solved, fields)))?;
                continue;
            }
            if number == 1 {
                let noun = if count == 1_u8.into() { "solution" } else { "solutions" };
                let shown = self.limit.filter(|&limit| count > limit.into());
                let shown = shown.map_or(String::new(), |limit| format!("; showing {}", grouped(limit)));
                let (heading, cost) = (answers::heading(level), answers::worth(game, solution.score, solution.cost));
                print(&format!("{heading}: {} optimal {noun} ({cost}){shown}\n", grouped(&count)))?;
            }
            print(&match self.style() {
                style @ Style { boards: true, .. } => {
                    format!("Solution {number}:\n{}", answers::listing(game, &solution, style))
                }
                Style { short: true, .. } => format!("  {}\n", answers::short(game, &solution)),
                _ => format!("  {}\n", solution.texts(game).join("; ")),
            })?;
        }
        Ok(())
    }

    fn unfinished_list(&self, level: &Level, game: Game, optimal: &Solution, stop: Stop) -> Entry {
        let output = if self.json {
            let unknown = Answer::Unknown { stop, lower_bound: optimal.cost, best: None };
            json::line(&json::answer(game, level, &unknown, self.style()))
        } else {
            let (heading, summary) = (answers::heading(level), answers::summary(game, optimal));
            format!("{heading}: {summary}, but not every solution is listed: {}\n", answers::stop_reason(stop))
        };
        Entry::of(output, Status::HitLimit)
    }
}
