//! `puz apply`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use itertools::Itertools;

use super::console::Console;
use super::load::{self, Loaded};
use super::options::{Bounds, Inputs};
use super::output::{self, Original, Replacing, Revision, is_same_file};
use super::overwrite::Overwrite;
use super::{Failure, Outcome, Status};
use crate::app::shove::{self, LargeGrid, Plan};
use crate::host::Resources;
use crate::language::levels::{self, Draft};
use crate::language::spec::{Level, Purpose, Spec};
use crate::puzzle::board::{Setup, State};
use crate::puzzle::rules::{self, Digits, Event, Game, Position, Request};
use crate::render::{answers, json};
use crate::text::diagnostic::{Code, Diagnostic, plural};
use crate::text::source::{Source, Text};

/// Play moves and print the board, or save it
#[derive(Args)]
#[command(after_help = "Examples:
  puz apply sokoban --moves uurD
  puz apply king --moves 'slide left at 1,2; slide up at 2,2' --trace
  echo 2 | puz apply tilt grid.txt --write")]
pub struct Apply {
    /// The moves, joined by ; or line breaks [default: read from standard input]
    #[arg(long, value_name = "MOVES")]
    moves: Option<String>,

    /// A number before a letter or a parenthesis is a count, as in r3R and 2(ud)
    #[arg(long)]
    run_length: bool,

    /// Rewrite the level's drawing where it stands
    #[arg(long, conflicts_with_all = ["output", "board", "state"])]
    write: bool,

    /// Save the board in a file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    overwrite: Overwrite,

    /// Show each step and forced rule as it fires, on standard error
    #[arg(long)]
    trace: bool,

    /// Print the result as a JSON object
    #[arg(long, conflicts_with_all = ["output", "write"])]
    json: bool,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    bounds: Bounds,
}

impl Apply {
    pub fn run(mut self, console: &mut Console) -> Outcome {
        let mut read = self.inputs.levels.iter().chain([&self.inputs.spec]);
        if self.moves.is_none() && read.clone().any(|path| load::is_standard_input(path)) {
            return Err(usage(
                "the level and the moves cannot both come from standard input",
                "give the moves with `--moves`",
            ));
        }
        // Saving over the file that was read must not lose what else is in it.
        if let Some(output) = self.output.as_ref().filter(|output| read.any(|path| is_same_file(path, output))) {
            if self.inputs.choice.board.is_some()
                || self.inputs.choice.state.is_some()
                || !is_same_file(output, self.inputs.levels.first().unwrap_or(&self.inputs.spec))
            {
                return Err(usage("`--output` would overwrite a file that this command reads", "choose another name"));
            }
            (self.output, self.write) = (None, true);
        }
        let watch = || load::watch(self.bounds.limits(), None, load::say);
        let spec = {
            let _watchdog = watch();
            self.inputs.runnable_spec(self.bounds.limits())?
        };
        self.output.iter().try_for_each(|output| self.overwrite.check_board(output, &spec.puzzle))?;
        if let Some(missing) = self.inputs.levels.iter().find(|path| !path.exists() && !load::is_standard_input(path))
            && self.moves.is_none()
            && missing.extension().is_none()
        {
            let name = missing.display();
            return Err(Diagnostic::new(Code::File, format!("there is no level file `{name}`"))
                .help(format!("if these are moves, write `--moves '{name}'`"))
                .into());
        }
        let mut requests = None;
        if let Some(path) = self.large_file() {
            let original = self.write.then(|| Original::open(path)).transpose()?;
            let asked = requests.insert(self.requests(&spec, None, console)?);
            if let Some(plan) = Plan::new(&spec.puzzle, asked)
                && let Some(grid) = LargeGrid::read(&plan, path, &Resources::new(self.bounds.limits()))?
            {
                console.report_all(&spec.diagnostics);
                return self.shove(grid, path, original, console);
            }
        }
        let loaded = self.inputs.load_levels(spec, Purpose::Moves, watch(), console)?;
        if self.write && loaded.levels.len() > 1 {
            return Err(usage("there are several levels, and `--write` rewrites one", "say which with `--level`"));
        }
        let (level, setup) = loaded.first(console)?;
        let game = loaded.spec.game(setup);
        let requests = requests.map_or_else(|| self.requests(&loaded.spec, Some(game), console), Ok)?;
        let budget = loaded.spec.resources.budget();
        let game = game.within(&budget);
        if self.trace
            && !game.puzzle.start.is_empty()
            && self.inputs.choice.state.is_none()
            && let Some(drawn) = level.drawn(game.puzzle)
        {
            console.say(&format!("As drawn:\n{}", answers::indented(game, &drawn.start, 6)));
            trace(game, &game.trace_start(&drawn.start)?, console);
        }
        let (state, cost) = play(game, &requests, Some(&mut *console).filter(|_| self.trace))?;
        let is_goal = (setup.target.is_some() || !game.puzzle.uses_target()) && game.is_goal(&state)?;
        let rows = levels::position(game.puzzle, &Setup { start: state.clone(), ..game.setup.clone() });
        if self.write {
            rewrite(&loaded, level, &state, &self.inputs)?;
        } else if let Some(path) = &self.output {
            save(game, &rows, &state, path, console)?;
        } else if self.json {
            let reached = json::Reached { cost, position: json::Position::new(game, &state), goal: is_goal };
            console.print(&json::line(&json::Record::new(level, json::Status::Applied, reached)))?;
        } else {
            let rows = if rows.is_empty() { game.puzzle.draw_state(game.layout(), &state) } else { rows };
            rows.iter().try_for_each(|row| console.print(row).and_then(|()| console.print("\n")))?;
        }
        if console.is_watched() && !self.json {
            let counters =
                (!state.cells.is_empty() && !state.counters.is_empty()).then(|| game.puzzle.draw_counters(&state));
            let goal = is_goal.then(|| format!("This is a goal, after {}.", plural(requests.len(), "move")));
            counters.into_iter().chain(goal).for_each(|line| console.say(&(line + "\n")));
        }
        Ok(Status::Answered)
    }

    /// The level file, if it is worth reading as bit planes.
    fn large_file(&self) -> Option<&Path> {
        let [path] = &self.inputs.levels[..] else { return None };
        let choice = &self.inputs.choice;
        let is_plain_call = !self.trace
            && !self.json
            && choice.state.is_none()
            && choice.without.is_empty()
            && choice.level.as_deref().is_none_or(|level| level == "1");
        (is_plain_call && shove::is_large(path)).then_some(path)
    }

    fn shove(&self, mut grid: LargeGrid, path: &Path, original: Option<Original>, console: &mut Console) -> Outcome {
        grid.shove();
        console.flush()?;
        match (original, self.output.as_deref().unwrap_or(Path::new("-"))) {
            (Some(original), _) => output::write(path, Replacing::Original(original), |file| grid.rewrite(path, file))?,
            (None, output) => output::write(output, Replacing::Anything, |file| grid.draw(file))?,
        }
        Ok(Status::Answered)
    }

    /// On a terminal it shows the board, if given, and asks for one line.
    fn requests(&self, spec: &Spec, game: Option<Game>, console: &mut Console) -> Outcome<Vec<Request>> {
        let source = match &self.moves {
            Some(moves) => Source::new("--moves", moves),
            None if io::stdin().is_terminal() => {
                let board =
                    game.map_or(String::new(), |game| game.puzzle.sketch(game.layout(), &game.setup.start) + "\n");
                console.say(&format!("{board}Move (1 up, 2 down, 3 left, 4 right, or by name): "));
                let line = io::stdin().lines().next().and_then(Result::ok);
                Source::new("<stdin>", &line.unwrap_or_default())
            }
            None => Source::read("<stdin>", io::stdin().lock(), None)?,
        };
        read_moves(spec, &source, self.run_length, &self.inputs, console)
    }
}

/// A list of moves, whose warnings are shown.
pub fn read_moves(
    spec: &Spec,
    source: &Arc<Source>,
    is_run_length: bool,
    inputs: &Inputs,
    console: &mut Console,
) -> Outcome<Vec<Request>> {
    let (digits, mut diagnostics) = (if is_run_length { Digits::Counts } else { Digits::Directions }, Vec::new());
    let requests = rules::read_moves(&spec.puzzle, source, digits, &mut diagnostics);
    if diagnostics.iter().any(|mistake| mistake.is_error() || inputs.choice.deny_warnings) {
        return Err(Failure::Mistakes(diagnostics));
    }
    console.report_all(&diagnostics);
    Ok(requests)
}

fn usage(message: &str, help: &str) -> Failure {
    Diagnostic::new(Code::Usage, message).help(help).into()
}

/// The state after the moves, and their cost.
pub fn play(game: Game, requests: &[Request], mut tracer: Option<&mut Console>) -> Result<(State, u64), Diagnostic> {
    let (mut position, mut cost) = (Position::new(game), 0_u64);
    if let Some(console) = &mut tracer {
        console.say(&format!("Start:\n{}", answers::indented(game, position.state(), 6)));
    }
    for (request, number) in requests.iter().zip(1..) {
        let edit = position.resolve(request, number).map_err(|mistake| match mistake.code {
            Code::IllegalMove => mistake,
            _ => {
                let board = game.puzzle.sketch(game.layout(), position.state());
                mistake.note(format!("this happens at move {number}, from:\n{board}"))
            }
        })?;
        if let Some(console) = &mut tracer {
            console.say(&format!("Move {number}: {}\n", game.text(&edit.play)));
            trace(game, &game.trace(position.state(), &edit.play)?, console);
        }
        position.make(&edit);
        cost = cost.saturating_add(edit.cost);
    }
    Ok((position.state().clone(), cost))
}

fn trace(game: Game, events: &[Event], console: &mut Console) {
    for Event { span, state } in events {
        let (step, line) = (span.text().split_whitespace().join(" "), span.position().0);
        console.say(&format!("  {}:{line}: {step}\n{}", span.source.name, answers::indented(game, state, 6)));
    }
}

/// What keeps a level that was read again from being the state that was written, and what to do about it.
fn loss(game: Game, read: Option<Setup>, state: &State) -> Option<(String, String)> {
    const KEEP_MOVES: &str = "keep the moves instead: `apply` plays them again from the start";
    let (puzzle, because) = (game.puzzle, |why: &str| Some((why.to_owned(), KEEP_MOVES.to_owned())));
    if read
        .as_ref()
        .is_some_and(|read| Game { setup: read, ..game }.started(&read.start).is_ok_and(|start| start == *state))
    {
        return None;
    }
    let read = read.map(|setup| setup.start);
    if let Some(index) = state.cells.iter().position(|&cell| !cell.is_void() && puzzle.glyphs.exact(cell).is_none()) {
        let (cell, (row, column)) = (state.cells[index], game.layout().place(index));
        if let Some((field, _)) = puzzle.hidden_fields(cell).next() {
            let why = format!("no glyph shows the field `{}` at {},{}", field.name, row + 1, column + 1);
            return Some((why, format!("add a `glyph` that names it; or {KEEP_MOVES}")));
        }
        let piece = puzzle.kind(cell.label()).map(|kind| &kind.name[..]);
        let what =
            [piece, puzzle.floor_kind(cell.floor()).map(|kind| &kind.name[..])].into_iter().flatten().join(" on ");
        let why = format!("`{what}`, at {},{}, has no glyph", row + 1, column + 1);
        return Some((why, format!("give it one, as in `glyph \"…\" = {what}`; or {KEEP_MOVES}")));
    }
    let Some(read) = read.filter(|read| read.cells.len() == state.cells.len()) else {
        return because("the drawing would not read as a board of this size");
    };
    because(match () {
        _ if read == *state => "`start` would run on it again, and change it",
        _ if read.cells == state.cells => "a counter has changed, and a drawing does not hold counters",
        _ if read.cells.iter().zip(&state.cells).all(|(a, b)| a.unlinked() == b.unlinked()) => {
            "rigid pieces with the same glyph touch, and would be read as one"
        }
        _ => "the drawing would read as another board",
    })
}

fn save(game: Game, rows: &[String], state: &State, path: &Path, console: &mut Console) -> Result<(), Diagnostic> {
    let text = rows.iter().map(|row| format!("{row}\n")).join("");
    let read = levels::find(game.puzzle, &Source::new("", &text))
        .first()
        .and_then(|draft| draft.read(game.puzzle, &mut Vec::new()));
    // A target is no part of a state, so a form that wants one is not held against the board.
    let read = read.or_else(|| Draft::of(Text::typed("", &text).into()).read(game.puzzle, &mut Vec::new()));
    if let Some((why, help)) = loss(game, read, state) {
        let warning =
            Diagnostic::new(Code::Guessed, format!("`{}` will not read back as the same state", path.display()));
        console.report_all(&[warning.note(why).help(help)]);
    }
    output::write(path, Replacing::Anything, |file| file.write_all(text.as_bytes()))
}

fn rewrite(loaded: &Loaded, level: &Level, state: &State, inputs: &Inputs) -> Result<(), Diagnostic> {
    let (spec, source) = (&loaded.spec, &level.draft.span.source);
    let refusal = |why: &str| {
        Diagnostic::new(Code::CannotWrite, format!("`{}` was left as it is", source.name))
            .at(&level.draft.span, "this level")
            .note(why)
    };
    let Some(sketch) = &level.draft.board else {
        return Err(refusal("only a drawing can be rewritten, and this level has none")
            .help("keep the moves instead, and give them again with `--moves`"));
    };
    let (Some(path), Some(setup)) = (&source.path, &level.setup) else {
        return Err(refusal("only a drawing in a file of your own can be rewritten")
            .help("save the board with `--output FILE`, or copy a bundled spec with `puz new NAME --from SPEC`"));
    };
    let revision = Revision::new(path, source, &levels::edits(&spec.puzzle, sketch, state))?;
    let rewritten = Source::read(&source.name, &revision.bytes[..], Some(path.clone()))?;
    let drafts = |source: &Arc<Source>| {
        if inputs.has_own_levels() { Spec::load(source, None).drafts() } else { levels::find(&spec.puzzle, source) }
    };
    let (before, after) = (drafts(source), drafts(&rewritten));
    let same = before
        .iter()
        .position(|draft| draft.span.start == level.draft.span.start)
        .filter(|_| before.len() == after.len());
    let read = same.and_then(|index| after[index].read(&spec.puzzle, &mut Vec::new()));
    if let Some((why, help)) = loss(spec.game(setup), read, state) {
        return Err(refusal(&format!("it would not read back as the same state: {why}")).help(help));
    }
    revision.save()
}
