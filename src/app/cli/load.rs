//! From the command line to a spec and its levels.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::console::Console;
use super::options::{Choice, Inputs};
use super::{Failure, Outcome, Status};
use crate::app::shove;
use crate::host::{Disk, Files, Limits, Resources, Watchdog};
use crate::language::levels::{self, Draft};
use crate::language::spec::{Level, Purpose, Spec};
use crate::language::{bundled, state};
use crate::puzzle::board::Setup;
use crate::puzzle::{Puzzle, Start};
use crate::text::diagnostic::{Code, Diagnostic, listing, nearest, plural, quote};
use crate::text::source::Source;

pub struct Loaded {
    pub spec: Spec,
    pub levels: Vec<Level>,
    /// The memory that they take, where that is enough to matter.
    pub bytes: u64,
}

/// What a command may take to read its input, however short its timeout is.
const LEAST_TIME: Duration = Duration::from_secs(1);

/// Ends the process with the error `stopped` if reading takes more memory than the limit, or more than the time. Nothing
/// has been written by then. `report` shows the error.
pub fn watch(limits: Limits, time: Option<Duration>, report: fn(&Diagnostic, &mut Console)) -> Watchdog {
    Watchdog::start(limits, time.map(|time| time.max(LEAST_TIME)), move |stop| {
        let mut console = Console::new();
        report(&Diagnostic::from(stop).note("the spec and its levels were still being read"), &mut console);
        let _ = console.flush();
        std::process::exit(Status::HitLimit.code().into());
    })
}

pub fn say(mistake: &Diagnostic, console: &mut Console) {
    console.report_all(std::slice::from_ref(mistake));
}

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

fn open(path: &Path) -> Result<Arc<Source>, Diagnostic> {
    if is_standard_input(path) { Source::read("<stdin>", std::io::stdin().lock(), None) } else { Disk.open(path) }
}

pub fn spec_source(path: &Path) -> Result<Arc<Source>, Diagnostic> {
    let name = path.to_string_lossy();
    if let Some(source) = bundled::source(&name).filter(|_| !path.is_file()) {
        return Ok(source);
    }
    if is_standard_input(path) || path.exists() {
        return open(path);
    }
    let mistake = Diagnostic::new(Code::UnknownSpec, format!("there is no file or bundled spec called `{name}`"));
    let (stem, commands) = (name.trim_end_matches(".puz"), super::command_names());
    let bundled = bundled::names().find(|known| *known == stem).or_else(|| nearest(stem, bundled::names()));
    Err(match (bundled, nearest(&name, commands.iter().map(String::as_str))) {
        _ if path.with_extension("puz").is_file() => {
            mistake.help(format!("did you mean `{}`?", path.with_extension("puz").display()))
        }
        _ if commands.contains(&name.to_string()) => {
            mistake.help(format!("the command comes before any option: `puz {name} …`"))
        }
        (Some(near), _) => mistake.help(format!("did you mean the bundled spec `{near}`?")),
        (_, Some(command)) => mistake.help(format!("did you mean the command `puz {command}`?")),
        _ => mistake.help("`puz list` shows the bundled specs, and `puz new NAME` starts one of your own"),
    })
}

impl Inputs {
    /// The spec, whatever errors it has.
    pub fn read_spec(&self, limits: Limits) -> Result<Spec, Diagnostic> {
        let goal = self.choice.goal.as_ref().map(|goal| Source::new("--goal", goal));
        let resources = Resources::new(limits);
        // A large spec beside a level file is most likely that file itself, whose drawing is its comments.
        let is_drawn = !self.levels.is_empty() && shove::is_large(&self.spec);
        let statements = is_drawn.then(|| shove::without_comments(&self.spec, &resources)).flatten();
        let mut spec = Spec::load(&statements.map_or_else(|| spec_source(&self.spec), Ok)?, goal.as_ref());
        spec.resources = resources;
        let is_spec = |path: &Path| {
            path.extension().is_some_and(|own| own == "puz")
                || !path.exists() && bundled::source(&path.to_string_lossy()).is_some()
        };
        match self.levels.iter().find(|path| spec.has_errors() && is_spec(path) && !is_spec(&self.spec)) {
            Some(meant) => {
                Err(Diagnostic::new(Code::Usage, format!("`{}` does not read as a spec", self.spec.display()))
                    .help(format!("the spec comes first: `{} {}`", meant.display(), self.spec.display())))
            }
            None => Ok(spec),
        }
    }

    pub fn has_own_levels(&self) -> bool {
        self.levels.is_empty() && self.choice.board.is_none()
    }

    pub fn read_levels(&self, spec: &Spec, purpose: Purpose) -> Result<Vec<Level>, Diagnostic> {
        let mut drafts = match &self.choice.board {
            Some(board) => levels::typed(&spec.puzzle, "--board", board, self.choice.target.is_some()),
            None if self.levels.is_empty() => spec.drafts(),
            None => self.levels.iter().map(|path| drafts_in(spec, &open(path)?)).flatten_ok().try_collect()?,
        };
        let starts = self.choice.starts(spec)?;
        let target = self.choice.target.as_ref().map(|text| levels::typed_target(&spec.puzzle, "--target", text));
        for draft in &mut drafts {
            draft.starts.retain(|own| starts.iter().all(|start| start.counter != own.counter));
            draft.starts.extend(starts.iter().cloned());
            draft.target = target.clone().or(draft.target.take());
        }
        let chosen = self.choice.select(&drafts)?;
        let numbered = drafts.into_iter().zip(1..).filter(|(_, number)| chosen.contains(number));
        let mut levels = spec.levels(numbered, purpose);
        if let Some(printed) = &self.choice.state
            && let Some(setup) = levels.first_mut().and_then(|level| level.setup.as_mut())
        {
            setup.start = state::read(spec.game(setup), &Source::new("--state", printed))?;
        }
        Ok(levels)
    }

    /// A spec that can run, and at least one level. The levels' own diagnostics are left to the caller.
    pub fn load(&self, purpose: Purpose, limits: Limits, console: &mut Console) -> Outcome<Loaded> {
        let watchdog = watch(limits.clone(), None, say);
        self.load_levels(self.runnable_spec(limits)?, purpose, watchdog, console)
    }

    pub fn runnable_spec(&self, limits: Limits) -> Outcome<Spec> {
        let spec = self.read_spec(limits)?;
        if spec.has_errors() { Err(Failure::Mistakes(spec.all_diagnostics(&spec.own_levels()))) } else { Ok(spec) }
    }

    /// The watchdog is released once they are read.
    pub fn load_levels(
        &self,
        mut spec: Spec,
        purpose: Purpose,
        watchdog: Watchdog,
        console: &mut Console,
    ) -> Outcome<Loaded> {
        let mut levels = self.read_levels(&spec, purpose)?;
        let bytes = watchdog.release();
        if levels.is_empty() {
            let mistake = Diagnostic::new(Code::NoLevel, format!("`{}` has no level", spec.source.name));
            return Err(mistake
                .help("add a `level`, name a file of levels after the spec, or type one with `--board`")
                .into());
        }
        let mut warnings = spec.diagnostics.clone();
        if self.choice.level.is_none() && purpose == Purpose::Search {
            warnings.extend(spec.warnings_beside(&levels));
        }
        if self.choice.deny_warnings {
            warnings.extend(
                levels.iter_mut().filter(|level| level.setup.is_some()).flat_map(|level| level.diagnostics.drain(..)),
            );
            if !warnings.is_empty() {
                return Err(Failure::Mistakes(warnings));
            }
        }
        console.report_all(&warnings);
        self.choice.leave_out(&mut spec)?;
        let mut loaded = Loaded { spec, levels, bytes };
        // A state is of one level.
        if self.choice.state.is_some() {
            loaded.keep_first(console);
        }
        Ok(loaded)
    }
}

impl Loaded {
    /// For commands that work on one level: the first, which must have no error.
    pub fn first(&self, console: &mut Console) -> Outcome<(&Level, &Setup)> {
        let level = &self.levels[0];
        let Some(setup) = &level.setup else { return Err(Failure::Mistakes(level.diagnostics.clone())) };
        console.report_all(&level.diagnostics);
        self.mention_others(console);
        Ok((level, setup))
    }

    pub fn keep_first(&mut self, console: &mut Console) {
        self.mention_others(console);
        self.levels.truncate(1);
    }

    fn mention_others(&self, console: &mut Console) {
        if let [first, _, ..] = &self.levels[..] {
            console.say(&format!("Using {} of {}; `--level` picks another.\n", first.title(), self.levels.len()));
        }
    }

    /// What the levels that cannot be read will make the exit status.
    pub fn status(&self) -> Status {
        let bad = self.levels.iter().filter(|level| level.setup.is_none());
        bad.map(|level| Status::of(&level.diagnostics)).max().unwrap_or_default()
    }

    pub fn require_goal(&self) -> Result<(), Diagnostic> {
        self.spec.require_goal()
    }
}

pub fn drafts_in(spec: &Spec, source: &Arc<Source>) -> Result<Vec<Draft>, Diagnostic> {
    let drafts = levels::find(&spec.puzzle, source);
    let is_just_the_end =
        spec.puzzle.input.as_ref().and_then(|input| input.until.as_ref()).is_some_and(|end| source.text.trim() == end);
    if !drafts.is_empty() && !is_just_the_end {
        return Ok(drafts);
    }
    Err(levels::no_level(&spec.puzzle, source))
}

impl Choice {
    /// Takes the moves of `--without` from a spec. That comes after its warnings, which are about the spec as written.
    pub fn leave_out(&self, spec: &mut Spec) -> Result<(), Diagnostic> {
        self.without.iter().try_for_each(|name| spec.puzzle.check_move_name(name))?;
        if !self.without.is_empty() {
            spec.puzzle =
                Puzzle { levels: std::mem::take(&mut spec.puzzle.levels), ..spec.puzzle.without(&self.without) };
        }
        Ok(())
    }

    pub fn starts(&self, spec: &Spec) -> Result<Vec<Start>, Diagnostic> {
        let counters = &spec.puzzle.counters;
        let start = |setting: &str| {
            let source = Source::new("--with", setting.trim());
            let span = source.span(0..source.text.len());
            let parts = source
                .text
                .split_once('=')
                .and_then(|(name, value)| Some((name.trim(), value.trim().parse::<i64>().ok()?)));
            let (name, value) = parts.ok_or_else(|| {
                Diagnostic::new(Code::Usage, "`--with` takes a counter and a number")
                    .at(&span, "not of that form")
                    .help("write it like `--with fuel=3`")
            })?;
            let names: Vec<&str> = counters.iter().map(|counter| counter.name.as_str()).collect();
            let counter =
                names.iter().position(|known| *known == crate::puzzle::Glyphs::normal(name)).ok_or_else(|| {
                    Diagnostic::new(Code::UnknownName, format!("there is no counter called {}", quote(name)))
                        .at(&source.span(0..name.len()), "not declared")
                        .help(if names.is_empty() {
                            "the spec has no counters".to_owned()
                        } else {
                            format!("the spec has {}", listing(&names, "and"))
                        })
                        .suggest(name, names.iter().copied())
                })?;
            counters[counter].check_start(value, &span).map(|()| Start { counter, value, span })
        };
        self.with.iter().flat_map(|settings| settings.split(',')).map(start).collect()
    }

    /// The numbers of the levels that `--level` picks.
    fn select(&self, drafts: &[Draft]) -> Result<std::ops::RangeInclusive<usize>, Diagnostic> {
        let Some(wish) = self.level.as_deref().map(str::trim) else { return Ok(1..=drafts.len()) };
        let (first, last) = wish.split_once("..").unwrap_or((wish, wish));
        let number =
            |text: &str, default| if text.is_empty() { Some(default) } else { text.trim().parse::<usize>().ok() };
        let range = number(first, 1).zip(number(last, drafts.len()));
        if let Some((first, last)) = range.filter(|&(first, last)| 1 <= first && first <= last && last <= drafts.len())
        {
            return Ok(first..=last);
        }
        let names = || drafts.iter().zip(1..).filter_map(|(draft, number)| Some((draft.name.as_deref()?, number)));
        let fold = |text: &str| crate::puzzle::Glyphs::normal(text).to_lowercase();
        let named =
            names().find(|(name, _)| *name == wish).or_else(|| names().find(|(name, _)| fold(name) == fold(wish)));
        let in_part =
            || names().filter(|(name, _)| range.is_none() && fold(name).contains(&fold(wish))).exactly_one().ok();
        if let Some((_, number)) = named.or_else(in_part) {
            return Ok(number..=number);
        }
        let mistake = Diagnostic::new(Code::NoLevel, format!("there is no level {}", quote(wish)));
        Err(match nearest(wish, names().map(|(name, _)| name)).filter(|_| range.is_none()) {
            _ if wish.split('-').map(|end| end.parse::<usize>().is_ok()).eq([true, true]) => {
                mistake.help(format!("a range is written `{}`", wish.replace('-', "..")))
            }
            Some(near) => mistake.help(format!("did you mean `{near}`?")),
            None => mistake.help(format!(
                "there {} {}, numbered from 1",
                if drafts.len() == 1 { "is" } else { "are" },
                plural(drafts.len(), "level")
            )),
        })
    }
}
