//! What the user is working on, and what the page shows of it as a whole.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::writing::{self, Markup};
use crate::app::editing::Analysis;
use crate::app::game::Pack;
use crate::language::spec::{Level, Purpose, Spec};
use crate::language::{bundled, levels};
use crate::render::answers::counts_moves;
use crate::render::picture::{self, Lettering, Sprites};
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
    levels: Vec<Entry>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: Option<String>,
    is_playable: bool,
}

pub fn outline(work: &Work, analysis: &Analysis, pack: &Pack) -> Outline {
    let entry = |level: &Level| Entry { name: level.draft.name.clone(), is_playable: level.setup.is_some() };
    let first_setup = pack.levels.iter().find_map(|level| level.setup.as_ref());
    let cover = || Cover {
        title: pack.spec.puzzle.title.clone(),
        story: story(&pack.spec.source.text),
        goal: picture::goal(&pack.spec.puzzle),
        counts_moves: first_setup.is_none_or(|setup| counts_moves(pack.spec.game(setup))),
        levels: pack.levels.iter().map(entry).collect(),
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
    /// Of its first level, as SVG.
    picture: Option<String>,
}

pub fn examples() -> Vec<Example> {
    let example = |name| {
        let spec = Spec::load(&bundled::source(name)?, None);
        let first = spec.drafts().into_iter().next().and_then(|draft| spec.level(draft, 1, Purpose::Moves).setup);
        let picture = first.map(|setup| Sprites::new(spec.game(&setup), Lettering::EveryPiece).still(&setup.start));
        let (title, summary) = (spec.puzzle.title.clone(), bundled::summary(name));
        Some(Example { name, title, summary, spec: spec.source.text.clone(), picture })
    };
    bundled::names().filter_map(example).collect()
}
