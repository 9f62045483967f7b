//! What the user is working on, and what the page shows of it as a whole.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::writing::{self, Markup};
use crate::app::editing::Analysis;
use crate::app::game::Pack;
use crate::language::spec::{Level, Purpose, Spec};
use crate::language::{bundled, levels};
use crate::puzzle::board::Setup;
use crate::puzzle::{Expectation, Puzzle, Sense};
use crate::render::answers::counts_moves;
use crate::render::picture::{self, Lettering, Sprites};
use crate::text::sorting::Arranged;
use crate::text::source::Source;

#[derive(Clone, Serialize, Deserialize)]
pub struct Work {
    pub spec: String,
    /// The text of a level file, whose levels then stand in for the spec's own.
    pub levels: Option<String>,
}

impl Work {
    pub fn read(&self) -> Pack {
        let spec = Spec::load(&Source::new("rules", &self.spec), None);
        let drafts = match &self.levels {
            _ if spec.has_errors() => Vec::new(),
            Some(text) => levels::find(&spec.puzzle, &Source::new("levels", text)),
            None => spec.drafts(),
        };
        let levels = drafts.into_iter().zip(1..).map(|(draft, number)| spec.level(draft, number, Purpose::Search));
        Pack { levels: levels.collect(), spec }
    }

    /// The bundled specs that read most of the level file, if the work's own rules do not. The best come first.
    pub fn better_readers(&self) -> Vec<Reader> {
        /// The levels that are tried under each spec.
        const SAMPLE: usize = 12;
        const MOST_OFFERED: usize = 3;
        let file = Source::new("levels", self.levels.as_deref().unwrap_or_default());
        // The cells of the levels that read, so that a spec which finds a scrap of a board in each comes last.
        let yield_of = |spec: &Spec| {
            let drafts = if spec.has_errors() { Vec::new() } else { levels::find(&spec.puzzle, &file) };
            let tried = drafts.len().min(SAMPLE);
            let read = drafts.into_iter().take(SAMPLE).filter_map(|draft| spec.level(draft, 1, Purpose::Search).setup);
            let sizes = read.map(|setup| setup.layout.cells()).collect_vec();
            (2 * sizes.len() > tried).then(|| sizes.iter().sum::<usize>())
        };
        if yield_of(&Spec::load(&Source::new("rules", &self.spec), None)).is_some() {
            return Vec::new();
        }

        let readers = bundled::names().filter_map(|name| {
            let spec = Spec::load(&bundled::source(name)?, None);
            let title = spec.puzzle.title.clone().unwrap_or(name.to_owned());
            Some((yield_of(&spec)?, Reader { name, title, spec: spec.source.text.clone() }))
        });
        let best = readers.max_set_by_key(|(cells, _)| *cells).into_iter().map(|(_, reader)| reader);
        best.arranged_by_key(|reader| reader.name.len()).take(MOST_OFFERED).collect()
    }
}

#[derive(Serialize)]
pub struct Reader {
    name: &'static str,
    title: String,
    spec: String,
}

#[derive(Serialize)]
pub struct Outline {
    spec: Markup,
    levels: Markup,
    /// `None` while the rules have errors.
    game: Option<Cover>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Cover {
    title: Option<String>,
    story: String,
    goal: String,
    /// Whether a cost is just the number of moves.
    counts_moves: bool,
    /// 1 if a higher score is better, -1 if a lower one is, and 0 if there is none.
    sense: i8,
    levels: Vec<Entry>,
    /// The level to start on.
    opening: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: Option<String>,
    is_playable: bool,
    /// The same for the same level, wherever it stands and whatever it is called. Browsers keep progress under it, so
    /// it must not change from release to release.
    key: String,
}

impl Entry {
    fn new(puzzle: &Puzzle, level: &Level) -> Entry {
        let drawn = level.draft.read(puzzle, &mut Vec::new());
        let text = drawn.map_or_else(|| level.draft.span.text().to_owned(), |setup| essence(puzzle, &setup));
        let key = hmac_sha256::Hash::hash(text.as_bytes())[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        Entry { name: level.draft.name.clone(), is_playable: level.setup.is_some(), key }
    }
}

/// A level's drawings, counters and links, and the names of the pieces on it.
fn essence(puzzle: &Puzzle, setup: &Setup) -> String {
    let labels = setup.start.cells.iter().map(|cell| cell.label()).unique();
    let mut lines = labels.filter_map(|label| Some(puzzle.kind(label)?.name.clone())).unique().collect_vec();
    lines.extend(puzzle.draw_state(&setup.layout, &setup.start));
    if let Some(target) = &setup.target {
        lines.extend(puzzle.draw(&setup.layout, &picture::as_setup(setup, target).start));
    }
    lines.extend(setup.layout.links().map(|(from, to, weight)| format!("{from} {to} {weight}")));
    lines.join("\n")
}

/// Whether there is something to play for: it is not solved already, nor said to be unsolvable.
fn is_inviting(spec: &Spec, level: &Level) -> bool {
    let is_solved =
        |setup: &Setup| spec.puzzle.score.is_none() && spec.game(setup).is_goal(&setup.start).unwrap_or(true);
    level.setup.as_ref().is_some_and(|setup| !is_solved(setup))
        && level.draft.expectations.iter().all(|(expected, _)| *expected != Expectation::Unsolvable)
}

pub fn outline(work: &Work, analysis: &Analysis, pack: &Pack) -> Outline {
    let first_setup = pack.levels.iter().find_map(|level| level.setup.as_ref());
    let cover = || Cover {
        title: pack.spec.puzzle.title.clone(),
        story: story(&pack.spec.source.text),
        goal: picture::goal(&pack.spec.puzzle),
        counts_moves: first_setup.is_none_or(|setup| counts_moves(pack.spec.game(setup))),
        sense: pack.spec.puzzle.score.as_ref().map_or(0, |score| if score.sense == Sense::Maximize { 1 } else { -1 }),
        levels: pack.levels.iter().map(|level| Entry::new(&pack.spec.puzzle, level)).collect(),
        opening: pack.levels.iter().position(|level| is_inviting(&pack.spec, level)).unwrap_or(0),
    };
    Outline {
        spec: writing::spec_markup(analysis),
        levels: work.levels.as_ref().map(|text| writing::level_markup(text, &pack.levels)).unwrap_or_default(),
        game: (!pack.spec.has_errors()).then(cover),
    }
}

/// The comment that a spec opens with, which tells a player what to do.
fn story(text: &str) -> String {
    let is_heading = |line: &&str| line.is_empty() || line.starts_with("puzzle") || line.starts_with("use");
    let lines = text.lines().map(str::trim).skip_while(is_heading);
    lines.map_while(|line| line.strip_prefix("//")).map(str::trim).join(" ")
}

#[derive(Serialize)]
pub struct Example {
    name: &'static str,
    title: Option<String>,
    summary: &'static str,
    spec: String,
    /// Of the level that it opens on, as SVG.
    picture: Option<String>,
}

pub fn examples() -> Vec<Example> {
    let example = |name| {
        let spec = Spec::load(&bundled::source(name)?, None);
        let mut levels = spec.drafts().into_iter().map(|draft| spec.level(draft, 1, Purpose::Moves));
        let first = levels.find(|level| is_inviting(&spec, level)).and_then(|level| level.setup);
        let picture = first.map(|setup| Sprites::new(spec.game(&setup), Lettering::EveryPiece).still(&setup.start));
        let (title, summary) = (spec.puzzle.title.clone(), bundled::summary(name));
        Some(Example { name, title, summary, spec: spec.source.text.clone(), picture })
    };
    bundled::names().filter_map(example).collect()
}
