//! A spec that is ready to run, and its levels.

mod floating;
mod warnings;

use std::sync::Arc;

use itertools::Itertools;

use crate::host::{Budget, Disk, Files, Limits, Resources};
use crate::language::check::{self, Symbol};
use crate::language::levels::{self, Draft};
use crate::puzzle::board::Setup;
use crate::puzzle::rules::Game;
use crate::puzzle::{Condition, Drawing, Part, Puzzle};
use crate::text::diagnostic::{Code, Diagnostic, plural};
use crate::text::sorting::Arrange;
use crate::text::source::{Source, Span};

pub struct Spec {
    pub source: Arc<Source>,
    pub puzzle: Puzzle,
    pub symbols: Vec<Symbol>,
    /// The errors and warnings of the spec itself, without those of its levels.
    pub diagnostics: Vec<Diagnostic>,
    /// What checking the start of a level may take.
    pub resources: Arc<Resources>,
    can_read_drawings: bool,
    is_goal_replaced: bool,
}

pub struct Level {
    /// From 1.
    pub number: usize,
    pub draft: Draft,
    /// `None` if the level has an error.
    pub setup: Option<Setup>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Level {
    /// Its setup as it is written, before `start` has run.
    pub fn drawn(&self, puzzle: &Puzzle) -> Option<Setup> {
        let started = self.setup.as_ref()?;
        if puzzle.start.is_empty() { Some(started.clone()) } else { self.draft.read(puzzle, &mut Vec::new()) }
    }

    /// `level 3` or `level 3, "name"`.
    pub fn title(&self) -> String {
        let name = self.draft.name.as_ref().filter(|name| **name != self.number.to_string());
        format!("level {}{}", self.number, name.map_or(String::new(), |name| format!(", \"{name}\"")))
    }
}

/// What a level is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Search,
    /// Making moves needs no target, unless they look at it.
    Moves,
}

impl Spec {
    /// `goal` replaces the spec's goals.
    pub fn load(source: &Arc<Source>, goal: Option<&Arc<Source>>) -> Spec {
        Spec::load_with(source, goal, &Disk)
    }

    /// The same, with the files that it uses taken from elsewhere than the disk.
    pub fn load_with(source: &Arc<Source>, goal: Option<&Arc<Source>>, files: &dyn Files) -> Spec {
        let check::Checked { mut puzzle, mut diagnostics, symbols, mut can_read_drawings } =
            super::hints::check(source, goal, files);
        can_read_drawings = can_read_drawings && levels::read_pictures(&mut puzzle, &mut diagnostics);
        diagnostics.retain(|diagnostic| !puzzle.allows(diagnostic));
        sort(&mut diagnostics);
        Spec {
            source: Arc::clone(source),
            puzzle,
            symbols,
            diagnostics,
            resources: Resources::new(Limits::default()),
            can_read_drawings,
            is_goal_replaced: goal.is_some(),
        }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn require_goal(&self) -> Result<(), Diagnostic> {
        if self.puzzle.has_goal() {
            return Ok(());
        }
        Err(Diagnostic::new(Code::NoGoal, format!("`{}` has no goal, so there is nothing to solve", self.source.name))
            .help("count its states with `puz explore`, or give a goal with `--goal CONDITION`"))
    }

    pub fn game<'a>(&'a self, setup: &'a Setup) -> Game<'a> {
        Game { puzzle: &self.puzzle, setup, budget: None }
    }

    /// The spec's own levels; none if mistakes in the glyphs would only echo in them.
    pub fn drafts(&self) -> Vec<Draft> {
        self.puzzle.levels.iter().filter(|_| self.can_read_drawings).map(Draft::from).collect()
    }

    pub fn own_levels(&self) -> Vec<Level> {
        self.levels(self.drafts().into_iter().zip(1..), Purpose::Search)
    }

    /// From drafts with their numbers. A warning that several draw is said once.
    pub fn levels(&self, drafts: impl Iterator<Item = (Draft, usize)>, purpose: Purpose) -> Vec<Level> {
        let mut levels = drafts.map(|(draft, number)| self.level(draft, number, purpose)).collect_vec();
        gather_warnings(&mut levels);
        levels
    }

    /// Everything that is wrong with the spec and its own levels, in the order of the text.
    pub fn all_diagnostics(&self, levels: &[Level]) -> Vec<Diagnostic> {
        let mut all = self.diagnostics.clone();
        all.extend(levels.iter().flat_map(|level| level.diagnostics.iter().cloned()));
        all.extend(self.warnings_beside(levels));
        sort(&mut all);
        all
    }

    pub fn level(&self, draft: Draft, number: usize, purpose: Purpose) -> Level {
        let mut diagnostics = Vec::new();
        let setup = draft.read(&self.puzzle, &mut diagnostics).and_then(|drawn| {
            let budget = self.resources.budget();
            let setup =
                self.started(&draft, drawn, purpose, &budget).map_err(|mistake| diagnostics.push(mistake)).ok()?;
            diagnostics.extend(self.unsettled_start(&draft, self.game(&setup).within(&budget)));
            Some(setup)
        });
        diagnostics.retain(|diagnostic| !self.puzzle.allows(diagnostic));
        Level { number, draft, setup, diagnostics }
    }

    /// A level once `start` has run. `require` sees it as it was drawn, and `never` as it then is.
    fn started(&self, draft: &Draft, mut setup: Setup, purpose: Purpose, budget: &Budget) -> Result<Setup, Diagnostic> {
        self.check_drawing(draft, self.game(&setup).within(budget), purpose)?;
        if !self.puzzle.start.is_empty() {
            // Steps with an error may hold what cannot be run.
            if self.has_errors() {
                return Ok(setup);
            }
            let started = self.game(&setup).within(budget).started(&setup.start);
            setup.start = started.map_err(|fault| fault.at(&draft.span, "when `start` runs on this level"))?;
        }
        match self.game(&setup).within(budget).first_with(true, &self.puzzle.nevers, &setup.start)? {
            Some(test) => {
                Err(Diagnostic::new(Code::ForbiddenStart, "this level starts in a state that `never` forbids")
                    .at(&draft.span, "this level")
                    .at(&test.span, "this is true at its start")
                    .note(self.start_note(&setup))
                    .help("change the level, or the condition"))
            }
            None => Ok(setup),
        }
    }

    fn start_note(&self, setup: &Setup) -> String {
        format!("the level starts as:\n{}", self.puzzle.sketch(&setup.layout, &setup.start))
    }

    fn check_drawing(&self, draft: &Draft, game: Game, purpose: Purpose) -> Result<(), Diagnostic> {
        let Game { puzzle, setup, .. } = game;
        if let Some(comparison) = self.needs_target(purpose).filter(|_| setup.target.is_none()) {
            let help = match draft.board.as_ref().map(|board| board.text.quoting) {
                Some(crate::text::source::Quoting::Typed) => "add `--target`",
                _ if Arc::ptr_eq(&draft.span.source, &self.source) => "add `target \"…\"` after the drawing",
                _ => "draw the target below the board, after a blank line",
            };
            return Err(Diagnostic::new(Code::BadTarget, "this level has no target")
                .at(&draft.span, "no target")
                .at(comparison, "but one is needed here")
                .help(help));
        }
        if let Some(test) = game.first_with(false, &puzzle.requirements, &setup.start)? {
            let message = test.message.clone().unwrap_or("this level does not meet a requirement".to_owned());
            return Err(Diagnostic::new(Code::Requirement, message)
                .at(&draft.span, "this level")
                .at(&test.span, "fails this")
                .note(self.start_note(setup))
                .help("change the level so that the requirement holds"));
        }
        Ok(())
    }

    fn needs_target(&self, purpose: Purpose) -> Option<&Span> {
        fn target(part: Part<'_>) -> Option<&Span> {
            match part {
                Part::Condition(Condition::Shows(Drawing::Target, span)) => Some(span),
                _ => None,
            }
        }
        match purpose {
            Purpose::Search => self.puzzle.all_parts().find_map(target),
            Purpose::Moves => self.puzzle.move_parts().chain(self.puzzle.start_parts()).find_map(target),
        }
    }
}

/// Leaves a warning that several levels draw with the first of them alone, and gives it their count.
fn gather_warnings(levels: &mut [Level]) {
    // Warnings that differ only in what they quote are one thing to know.
    let kind = |one: &Diagnostic| (one.code, one.message.split('`').step_by(2).collect::<String>());
    let warnings =
        |level: &Level| level.diagnostics.iter().filter(|one| !one.is_error()).map(kind).unique().collect_vec();
    let mut counts = levels.iter().flat_map(warnings).counts();
    for level in levels {
        level.diagnostics.retain_mut(|one| {
            let count = if one.is_error() { Some(1) } else { counts.remove(&kind(one)) };
            if let Some(count @ 2..) = count {
                one.message += &format!(" (the first of {})", plural(count, "level"));
            }
            count.is_some()
        });
    }
}

fn sort(diagnostics: &mut [Diagnostic]) {
    fn place(diagnostic: &Diagnostic) -> Option<(&str, usize)> {
        diagnostic.span().map(|span| (&span.source.name[..], span.start))
    }
    diagnostics.arrange_by(|a, b| place(a).cmp(&place(b)));
}
