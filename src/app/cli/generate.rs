//! `puz generate`.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use clap::Args;

use super::console::Console;
use super::load::Loaded;
use super::options::{Bounds, Inputs};
use super::{Failure, Outcome, Status};
use crate::host::Resources;
use crate::language::levels;
use crate::language::spec::Purpose;
use crate::puzzle::board::Setup;
use crate::render::answers;
use crate::study::generate::{Candidate, Generator, Round, Wishes};
use crate::text::diagnostic::{Code, Diagnostic, grouped, plural};

/// Make new levels, modelled on the given ones
#[derive(Args)]
#[command(after_help = "Here --timeout is for the whole run.

Examples:
  puz generate rush-hour --count 3 --min-cost 25
  puz generate sokoban pack.txt --level 4 --walls --min-cost 60 --unique --seed 7
  puz generate king --level 4 --count 10 --min-cost 300 > frames.txt")]
pub struct Generate {
    /// How many levels to make
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: usize,

    /// The least optimal cost that a level must have
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_cost: u64,

    /// Only levels with exactly one optimal solution
    #[arg(long)]
    unique: bool,

    /// Rearrange walls, floors and fences too
    #[arg(long)]
    walls: bool,

    /// Repeat the run that had this seed [default: a new one, which is reported]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    bounds: Bounds,
}

impl Generate {
    pub fn run(self, console: &mut Console) -> Outcome {
        let loaded = self.inputs.load(Purpose::Search, self.bounds.limits(), console)?;
        loaded.require_goal()?;
        let diagnostics: Vec<Diagnostic> = loaded.levels.iter().flat_map(|level| level.diagnostics.clone()).collect();
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Failure::Mistakes(diagnostics));
        }
        console.report_all(&diagnostics);
        if loaded.levels.iter().all(|level| level.draft.board.is_none()) {
            let mistake = Diagnostic::new(Code::NoLevel, "there is no board to rearrange")
                .at(&loaded.levels[0].draft.span, "this level has no drawing");
            return Err(mistake.help("try other starts for its counters with `--with`").into());
        }
        let resources = self.bounds.solver().resources;
        let (_running, ended) = mpsc::channel::<()>();
        if let Some(timeout) = self.bounds.limits().timeout {
            let interrupt = resources.interrupt.clone();
            std::thread::spawn(move || {
                interrupt.store(ended.recv_timeout(timeout) == Err(mpsc::RecvTimeoutError::Timeout), Relaxed)
            });
        }
        self.generate(&loaded, &resources, console)
    }

    /// A level file holds only the counters that `input` names, so the others must start as `solve` will start them.
    fn models(&self, loaded: &Loaded, console: &mut Console) -> Outcome<Vec<Setup>> {
        let (puzzle, given) = (&loaded.spec.puzzle, self.inputs.choice.starts(&loaded.spec)?);
        let drawn = loaded.levels.iter().filter(|level| level.draft.board.is_some());
        let mut models: Vec<Setup> = drawn.filter_map(|level| level.drawn(puzzle)).collect();
        for (index, counter) in
            puzzle.counters.iter().enumerate().filter(|(index, _)| !levels::holds_counter(puzzle, *index))
        {
            let (name, start) = (
                &counter.name,
                given.iter().rfind(|start| start.counter == index).map_or(counter.start, |start| start.value),
            );
            if start != counter.start {
                console.say(&format!("These levels do not hold `{name}`: solve them with `--with {name}={start}`.\n"));
            } else if models.iter().any(|model| model.start.counters[index] != start) {
                console.say(&format!(
                    "A level file does not hold `{name}`, so it starts at {start}; `--with` changes that.\n"
                ));
            }
            models.iter_mut().for_each(|model| model.start.counters[index] = start);
        }
        Ok(models)
    }

    fn generate(&self, loaded: &Loaded, resources: &std::sync::Arc<Resources>, console: &mut Console) -> Outcome {
        let (spec, started) = (&loaded.spec, Instant::now());
        let seed = self.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
        let models = self.models(loaded, console)?;
        let wishes = Wishes { min_cost: self.min_cost, unique: self.unique, scenery: self.walls };
        let mut generator = Generator::new(spec, &models.iter().collect::<Vec<_>>(), wishes, seed, resources);
        let text = |found: &Candidate, title: String| {
            let comment =
                if spec.puzzle.input.is_none() { levels::comment(&spec.puzzle, &title) } else { String::new() };
            comment + &levels::write(&spec.puzzle, &found.setup, found.cost)
        };
        // A count must come first, so such a file cannot be printed as it grows.
        let is_counted = spec.puzzle.input.as_ref().is_some_and(|input| input.counted);
        let (mut held, mut costs, mut shown) = (String::new(), Vec::new(), Instant::now());
        let mut has_ended = false;
        while costs.len() < self.count && !has_ended {
            let round = if resources.is_interrupted() { Round::GaveUp } else { generator.round(resources) };
            let found = match round {
                Round::Found(found) => Some(*found),
                Round::Nothing => None,
                Round::GaveUp => {
                    has_ended = true;
                    generator.best.take_if(|_| generator.is_best_wanted)
                }
            };
            if let Some(found) = found {
                costs.push(found.cost);
                let amount = answers::amount(spec.game(&found.setup), found.cost);
                held += &text(&found, format!("{} ({amount})", costs.len()));
                if !is_counted {
                    console.print(&std::mem::take(&mut held)).and_then(|()| console.flush())?;
                }
            }
            if shown.elapsed() > Duration::from_millis(200) {
                shown = Instant::now();
                let best = generator.best.as_ref().map_or(0, |best| best.cost);
                console.progress(&format!(
                    "{}/{} levels · cost {}, best {best} · {} tried",
                    costs.len(),
                    self.count,
                    generator.cost(),
                    grouped(generator.tried)
                ));
            }
        }
        console.print(&levels::framed(&spec.puzzle, &held, costs.len()))?;
        let of_costs =
            if costs.is_empty() { String::new() } else { format!(" costing {}", itertools::join(&costs, ", ")) };
        console.say(&format!(
            "Made {}{of_costs} from {} (--seed {seed}).\n",
            plural(costs.len(), "level"),
            plural(generator.tried, "arrangement")
        ));
        if costs.len() == self.count {
            return Ok(Status::Answered);
        }
        let why = match self.bounds.limits().timeout {
            Some(timeout) if started.elapsed() + Duration::from_millis(50) >= timeout => "Time ran out",
            _ if resources.is_interrupted() => "Interrupted",
            _ if self.walls => "No more were in sight (try a lower `--min-cost` or a larger model)",
            _ => "No more were in sight (try `--walls`, a lower `--min-cost` or a larger model)",
        };
        console.say(&format!("{why}, with {} still to find.\n", plural(self.count - costs.len(), "level")));
        if let Some(best) = &generator.best {
            let amount = answers::amount(spec.game(&best.setup), best.cost);
            console.say(&format!(
                "The best so far, with {amount}, is not among the results:\n{}",
                levels::write(&spec.puzzle, &best.setup, best.cost)
            ));
        }
        Ok(Status::HitLimit)
    }
}
