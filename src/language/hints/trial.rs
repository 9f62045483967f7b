//! Checks a spec with another text for one of its statements.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::lies_in;
use crate::host::Files;
use crate::language::check::{self, Checked, SymbolKind};
use crate::language::levels::{self, Draft};
use crate::language::syntax;
use crate::puzzle::Puzzle;
use crate::puzzle::rules::Game;
use crate::text::diagnostic::{Code, Diagnostic, edited};
use crate::text::source::{Source, Span};

/// Bytes that are read again, for all statements together.
pub const MOST_BYTES: usize = 1 << 20;
/// Levels that are run, likewise.
const MOST_REHEARSALS: usize = 100;

/// How a text fares. The better comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Sound,
    /// It draws a warning, or names a piece that is not declared: perhaps a second mistake.
    Doubtful,
    Wrong {
        errors: usize,
    },
    Unparsed {
        bytes_left: usize,
    },
}

#[derive(Clone)]
pub struct Trial {
    pub verdict: Verdict,
    /// What is wrong with the whole spec, if the text parses.
    pub remaining: Vec<Diagnostic>,
    /// If it parses, the bytes of the errors that may come of a habit.
    faults: Vec<Range<usize>>,
    /// The text after the fixes of its own errors, if that is another.
    pub fixed: Option<String>,
}

impl Trial {
    /// In a text that parses, a change elsewhere could only hide the fault, by making the text say something else.
    pub fn is_at_fault(&self, bytes: &Range<usize>) -> bool {
        let touches = |fault: &Range<usize>| fault.start <= bytes.end + 1 && bytes.start <= fault.end + 1;
        matches!(self.verdict, Verdict::Unparsed { .. }) || self.faults.iter().any(touches)
    }
}

fn faults<'a>(place: &Span, mistakes: impl Iterator<Item = &'a Diagnostic>) -> Vec<Range<usize>> {
    use Code::*;
    let is_of_wording = |code| {
        matches!(
            code,
            Syntax
                | UnknownName
                | UnknownGlyph
                | BadName
                | BadClass
                | BadStep
                | BadPattern
                | BadRun
                | BadField
                | TypeMismatch
        )
    };
    let spans = mistakes.filter(|mistake| is_of_wording(mistake.code)).filter_map(Diagnostic::span);
    spans.map(|span| span.start - place.start..span.end - place.start).collect()
}

pub struct Trials<'a> {
    main: &'a Arc<Source>,
    goal: Option<&'a Arc<Source>>,
    files: &'a dyn Files,
    bytes_left: usize,
    rehearsals_left: usize,
}

fn fixed<'a>(place: &Span, mistakes: impl IntoIterator<Item = &'a Diagnostic>) -> Option<String> {
    let errors = mistakes.into_iter().filter(|mistake| mistake.is_error());
    Some(edited(place, errors.flat_map(|mistake| &mistake.fix))).filter(|text| text != place.text())
}

impl<'a> Trials<'a> {
    pub fn new(main: &'a Arc<Source>, goal: Option<&'a Arc<Source>>, files: &'a dyn Files) -> Trials<'a> {
        Trials { main, goal, files, bytes_left: MOST_BYTES, rehearsals_left: MOST_REHEARSALS }
    }

    /// Most texts fail here, which is cheap.
    fn unparsed(&self, statement: &Span, text: &str) -> Option<Trial> {
        let (alone, mut mistakes) = (Source::new("", text), Vec::new());
        if self.goal.is_some_and(|goal| Arc::ptr_eq(goal, &statement.source)) {
            mistakes.extend(syntax::parse_expression(&alone).err());
        } else {
            syntax::parse(&alone, &mut mistakes);
        }
        let place = mistakes.first()?.span().map_or(0, |span| span.start);
        let verdict = Verdict::Unparsed { bytes_left: text.len().saturating_sub(place) };
        Some(Trial {
            verdict,
            remaining: Vec::new(),
            faults: Vec::new(),
            fixed: fixed(&alone.span(0..alone.text.len()), &mistakes),
        })
    }

    /// Of the statement as it is written.
    pub fn as_written(&self, statement: &Span, errors: &[&Diagnostic]) -> Trial {
        let verdict = self
            .unparsed(statement, statement.text())
            .map_or(Verdict::Wrong { errors: errors.len() }, |trial| trial.verdict);
        let errors = errors.iter().copied();
        Trial {
            verdict,
            remaining: Vec::new(),
            faults: faults(statement, errors.clone()),
            fixed: fixed(statement, errors),
        }
    }

    /// `None` once too much has been checked.
    pub fn judge(&mut self, statement: &Span, text: &str) -> Option<Trial> {
        self.bytes_left = self.bytes_left.checked_sub(text.len())?;
        if let Some(trial) = self.unparsed(statement, text) {
            return Some(trial);
        }
        let old = &statement.source;
        self.bytes_left = self.bytes_left.checked_sub(self.main.text.len() + old.text.len())?;
        let whole = [&old.text[..statement.start], text, &old.text[statement.end..]].concat();
        let new = Source::at(&old.name, &whole, old.path.clone());
        let pick = |source| if Arc::ptr_eq(source, old) { &new } else { source };
        let files = Swapped { files: self.files, source: &new };
        let Checked { diagnostics: remaining, symbols, puzzle, .. } =
            check::check(pick(self.main), self.goal.map(pick), &files);

        let place = new.span(statement.start..statement.start + text.len());
        let own = remaining.iter().filter(|mistake| mistake.code != Code::Unused && lies_in(mistake, &place));
        let is_another_mistake = |mistake: &&Diagnostic| match mistake.code {
            Code::UnknownName => {
                mistake.fix.is_empty() && mistake.span().is_some_and(|name| name.text().starts_with(char::is_uppercase))
            }
            Code::VariableCase | Code::NoChange | Code::NeverMatches | Code::NeverHolds | Code::AlwaysHolds => false,
            _ => !mistake.is_error(),
        };
        // Any stray word can be made to check as a variable that nothing uses.
        let mut variables =
            symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Variable && place.contains(&symbol.span));
        let has_stray_word = variables.any(|symbol| {
            let was_bound = [format!("{}:", symbol.name), format!(":{}", symbol.name)]
                .iter()
                .any(|binder| statement.text().contains(binder));
            let is_prose = ["for", "in", "of", "to", "the", "with"].contains(&symbol.name.as_str());
            symbol.uses.is_empty() && (is_prose || symbol.declaration.text().contains(':') && !was_bound)
        });
        let verdict = match (own.clone().count(), own.clone().filter(is_another_mistake).count()) {
            (errors, _) if has_stray_word => Verdict::Wrong { errors: errors + 1 },
            _ if text.contains("settle") && !remaining.iter().any(Diagnostic::is_error) && self.is_endless(puzzle) => {
                Verdict::Wrong { errors: usize::MAX }
            }
            (0, _) => Verdict::Sound,
            (all, others) if all == others && self.unparsed(statement, statement.text()).is_some() => Verdict::Doubtful,
            (errors, _) => Verdict::Wrong { errors },
        };
        Some(Trial { verdict, faults: faults(&place, own.clone()), fixed: fixed(&place, own), remaining })
    }

    /// Whether a spec without errors would go round for ever in `start`, or in the first move, on one of its levels.
    fn is_endless(&mut self, mut puzzle: Puzzle) -> bool {
        if !levels::read_pictures(&mut puzzle, &mut Vec::new()) {
            return false;
        }
        let setups = puzzle.levels.iter().filter_map(|level| Draft::from(level).read(&puzzle, &mut Vec::new()));
        let mut affordable = setups.take_while(|_| {
            self.rehearsals_left = self.rehearsals_left.saturating_sub(1);
            self.rehearsals_left > 0
        });
        affordable.any(|setup| {
            Game { puzzle: &puzzle, setup: &setup, budget: None }
                .rehearse()
                .is_err_and(|fault| fault.code == Code::Endless)
        })
    }
}

/// The files, with a new text for one of them.
struct Swapped<'a> {
    files: &'a dyn Files,
    source: &'a Arc<Source>,
}

impl Files for Swapped<'_> {
    fn open(&self, path: &Path) -> Result<Arc<Source>, Diagnostic> {
        if self.source.path.as_deref() == Some(path) { Ok(Arc::clone(self.source)) } else { self.files.open(path) }
    }

    fn exists(&self, path: &Path) -> bool {
        self.files.exists(path)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.files.identity(path)
    }
}
