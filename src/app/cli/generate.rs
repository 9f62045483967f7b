//! `puz generate`.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use clap::Args;
use itertools::Itertools;

use super::console::Console;
use super::load::{self, Loaded};
use super::options::{Bounds, Inputs};
use super::{Failure, Outcome, Status};
use crate::host::Resources;
use crate::language::levels;
use crate::language::spec::{Purpose, Spec};
use crate::puzzle::board::Setup;
use crate::puzzle::{Condition, Glyphs, Part, Things, parts};
use crate::render::{answers, findings, json};
use crate::study::generate::{Candidate, Caveat, Costs, Generator, Kept, Round, Wishes};
use crate::text::diagnostic::{Code, Diagnostic, grouped, plural, quote};
use crate::text::sorting::Arrange;
use crate::text::source::Source;

/// Make new levels, modelled on the given ones
#[derive(Args)]
#[command(mut_arg("state", |state| state.hide(true)))]
#[command(after_help = "Here --timeout is for the whole run.

Examples:
  puz generate rush-hour --count 3 --min-cost 25
  puz generate sokoban pack.txt --level 4 --walls --min-cost 60 --unique --seed 7
  puz generate pentominoes --level 3 --unique-end
  puz generate sliding-tiles --min-cost 10 --max-cost 14 --json
  puz generate mine.puz --count 8 --min-cost 4 --max-cost 18 --ramp --needs hop --keep Door
  puz generate king --level 4 --count 10 --min-cost 300 > frames.txt")]
pub struct Generate {
    /// How many levels to make
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: usize,

    /// The least optimal cost that a level must have
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_cost: u64,

    /// The greatest optimal cost that a level may have
    #[arg(long, value_name = "N")]
    max_cost: Option<u64>,

    /// The costs rise evenly from --min-cost to --max-cost, and the levels are printed in that order
    #[arg(long)]
    ramp: bool,

    /// Only levels that have no solution without this move
    #[arg(long, value_name = "MOVE")]
    needs: Vec<String>,

    /// These pieces or floors stay where the model has them
    #[arg(long, value_name = "CLASS")]
    keep: Vec<String>,

    /// Only levels with exactly one optimal solution
    #[arg(long)]
    unique: bool,

    /// Only levels whose optimal solutions all end in one board; where moves only fill it, the clues are set anew
    #[arg(long)]
    unique_end: bool,

    /// Rearrange walls, floors and fences too
    #[arg(long)]
    walls: bool,

    /// Repeat the run that had this seed [default: a new one, which is reported]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// One JSON object a level
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    bounds: Bounds,
}

impl Generate {
    pub fn run(self, console: &mut Console) -> Outcome {
        if self.max_cost.is_some_and(|most| most < self.min_cost) {
            let mistake =
                Diagnostic::new(Code::Usage, format!("`--max-cost` is below the least cost, {}", self.min_cost));
            return Err(mistake.help("raise it, or lower `--min-cost`").into());
        }
        if self.inputs.choice.state.is_some() {
            let mistake =
                Diagnostic::new(Code::Usage, "`generate` needs a drawing for its model, and takes no `--state`");
            return Err(mistake.help("give the drawing with `--board`").into());
        }

        let (resources, started) = (self.bounds.solver().resources, Instant::now());
        let (_running, ended) = mpsc::channel::<()>();
        if let Some(timeout) = self.bounds.limits().timeout {
            let interrupt = resources.interrupt.clone();
            std::thread::spawn(move || {
                interrupt.fetch_or(ended.recv_timeout(timeout) == Err(mpsc::RecvTimeoutError::Timeout), Relaxed)
            });
        }

        let clock = resources.limits.timeout.map(|time| load::watch(self.bounds.limits(), Some(time), load::say));
        let loaded = self.inputs.load(Purpose::Search, self.bounds.limits(), console)?;
        drop(clock);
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
        self.generate(&loaded, &resources, started, console)
    }

    /// The levels as they are drawn. A level file holds only the counters that `input` names, so the others must start
    /// as `solve` will start them.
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

    fn wishes(&self, spec: &Spec, models: &[Setup]) -> Result<Wishes, Diagnostic> {
        self.needs.iter().try_for_each(|name| spec.puzzle.check_move_name(name))?;
        let kept = self.keep.iter().map(|class| {
            let kept = kept(spec, class)?;
            if models.iter().flat_map(|model| &model.start.cells).any(|&cell| kept.is_in(cell)) {
                return Ok(kept);
            }
            Err(Diagnostic::new(Code::Usage, format!("there is no {} in the model to keep", quote(class)))
                .help("draw one in it, or choose another model with `--level`"))
        });
        Ok(Wishes {
            count: self.count,
            costs: Costs { least: self.min_cost, most: self.max_cost.unwrap_or(u64::MAX) },
            ramp: self.ramp,
            unique: self.unique,
            unique_end: self.unique_end,
            scenery: self.walls,
            needs: self.needs.iter().map(|name| Glyphs::normal(name).into_owned()).collect(),
            kept: kept.collect::<Result<_, _>>()?,
        })
    }

    fn generate(&self, loaded: &Loaded, resources: &Resources, started: Instant, console: &mut Console) -> Outcome {
        let (spec, models) = (&loaded.spec, self.models(loaded, console)?);
        let seed = self.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
        let wishes = self.wishes(spec, &models)?;
        let mut generator = Generator::new(spec, &models, &wishes, seed, resources).map_err(Diagnostic::from)?;
        generator.caveats.iter().for_each(|&caveat| console.say(&format!("{}\n", self.words_for(caveat))));
        let mut pack = Pack { spec, is_json: self.json, seed, costs: Vec::new(), held: String::new() };
        // A ramp is made from the top, and so cannot be printed as it grows.
        let (mut shown, mut steps) = (Instant::now(), Vec::new());
        while pack.costs.len() + steps.len() < self.count {
            match generator.round() {
                Round::Found(found) if self.ramp => steps.push(*found),
                Round::Found(found) => pack.add(&found, console)?,
                Round::Nothing => {}
                Round::GaveUp => break,
            }
            if shown.elapsed() > Duration::from_millis(200) {
                shown = Instant::now();
                let (made, cost, tried) = (pack.costs.len() + steps.len(), generator.cost(), grouped(generator.tried));
                let best = generator.nearest.as_ref().map_or(String::new(), |best| format!(", best {}", best.cost));
                console.progress(&format!("{made}/{} levels · cost {cost}{best} · {tried} tried", self.count));
            }
        }
        steps.extend(generator.spares.iter().take(self.count - pack.costs.len() - steps.len()).cloned());
        if self.ramp {
            steps.arrange_by_key(|level| level.cost);
        }
        steps.iter().try_for_each(|level| pack.add(level, console))?;
        let costs = pack.close(console)?;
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
        let walls = if self.walls { "" } else { "`--walls`, " };
        let why = match self.bounds.limits().timeout {
            Some(timeout) if resources.is_interrupted() && started.elapsed() + Duration::from_millis(50) >= timeout => {
                "Time ran out".to_owned()
            }
            _ if resources.is_interrupted() => "Interrupted".to_owned(),
            _ if generator.tried == 0 => return Ok(Status::HitLimit),
            _ => format!("No more were in sight (try {walls}a wider range of costs or a larger model)"),
        };
        console.say(&format!("{why}, with {} still to find.\n", plural(self.count - costs.len(), "level")));
        if let Some(best) = &generator.nearest {
            let amount = answers::amount(spec.game(&best.drawn), best.cost);
            let flaw = if best.slack > 0 { " and a way round a move that it should need" } else { "" };
            console.say(&format!(
                "The best so far, with {amount}{flaw}, is not among the results:\n{}",
                levels::write(&spec.puzzle, &best.drawn, best.cost)
            ));
        }
        Ok(Status::HitLimit)
    }

    fn words_for(&self, caveat: Caveat) -> String {
        let advice = if self.walls { "draw a model with more in it" } else { "try `--walls`, or another model" };
        match caveat {
            Caveat::NoScenery => "The model has no inner wall, floor or fence for `--walls` to move.".to_owned(),
            Caveat::VoidHasNoGlyph => {
                "`--walls` leaves the ends of short rows alone, since the spec has no `void` glyph to draw them with."
                    .to_owned()
            }
            Caveat::OnlyTheWalkerMoves => {
                format!("Only the walker can be moved, so the levels differ only in where it starts; {advice}.")
            }
            Caveat::NothingMoves => {
                "The model's pieces have no other arrangement, so puz looks among the states that play reaches."
                    .to_owned()
            }
            Caveat::GraphsAreTooLarge => {
                "`--unique` needs the whole state graph, and the model's is too large; raise `--max-states`.".to_owned()
            }
        }
    }
}

/// A class of pieces or of floors. The checker reads it, as the one cell of a pattern in a goal.
fn kept(spec: &Spec, class: &str) -> Result<Kept, Diagnostic> {
    let written = Source::new("--keep", class);
    let cell = |opening: &str| {
        let goal = Source::new("--keep", &format!("{opening}{class}])"));
        let checked = Spec::load(&spec.source, Some(&goal));
        if let Some(mistake) = checked.diagnostics.iter().find(|mistake| mistake.is_error()) {
            let mut mistake = mistake.clone();
            let inside = |offset: usize| offset.saturating_sub(opening.len()).min(written.text.len());
            for label in mistake.labels.iter_mut().filter(|label| Arc::ptr_eq(&label.span.source, &goal)) {
                label.span = written.span(inside(label.span.start)..inside(label.span.end));
            }
            return Err(mistake);
        }

        let mut parts = parts(checked.puzzle.goals.iter().map(|goal| Part::Condition(&goal.condition)));
        let item = parts.find_map(|part| match part {
            Part::Condition(Condition::Exists(Things::Matches(search))) => {
                search.brackets.iter().flat_map(|bracket| &bracket.items).exactly_one().ok().cloned()
            }
            _ => None,
        });
        item.ok_or_else(|| {
            Diagnostic::new(Code::Usage, format!("{} is not a class", quote(class)))
                .help("name a kind, a group or a glyph in quotes; or several, joined by `|`")
        })
    };
    match cell("some([") {
        Ok(item) => Ok(item.floors.map_or(Kept::Pieces(item.class), Kept::Floors)),
        Err(mistake) => cell("some([_ on ").ok().and_then(|item| item.floors).map(Kept::Floors).ok_or(mistake),
    }
}

/// The levels that have been made, on their way to standard output.
struct Pack<'a> {
    spec: &'a Spec,
    is_json: bool,
    seed: u64,
    costs: Vec<u64>,
    /// A file whose count comes first cannot be printed as it grows.
    held: String,
}

impl Pack<'_> {
    fn add(&mut self, found: &Candidate, console: &mut Console) -> Outcome<()> {
        let (puzzle, game) = (&self.spec.puzzle, self.spec.game(&found.drawn));
        self.costs.push(found.cost);
        let (number, level) = (self.costs.len(), levels::write(puzzle, &found.drawn, found.cost));
        let text = match &puzzle.input {
            _ if self.is_json => json::line(&json::Generated::new(game, number, found.cost, &found.shares, self.seed)),
            Some(input) if input.counted => {
                self.held += &level;
                return Ok(());
            }
            Some(_) => level,
            None => {
                let shares =
                    findings::shares(game, &found.shares).map_or(String::new(), |shares| format!(": {shares}"));
                levels::comment(puzzle, &format!("{number} ({}{shares})", answers::amount(game, found.cost))) + &level
            }
        };
        console.print(&text).and_then(|()| console.flush())
    }

    /// Returns the costs.
    fn close(self, console: &mut Console) -> Outcome<Vec<u64>> {
        if !self.is_json {
            console.print(&levels::framed(&self.spec.puzzle, &self.held, self.costs.len()))?;
        }
        Ok(self.costs)
    }
}
