//! Names, types and warnings: a tree becomes a [`Puzzle`]. It never knows boards or search.

mod accidents;
mod choices;
mod classes;
mod colors;
mod declarations;
mod definitions;
mod directions;
mod expressions;
mod fields;
mod functions;
mod glyphs;
pub mod imports;
mod inputs;
mod misreadings;
mod names;
mod patterns;
mod repeats;
mod slides;
mod steps;
mod tables;
mod values;
mod variables;
mod warnings;

use std::sync::Arc;

pub use colors::NAMED_COLORS;
use itertools::Itertools;
pub use names::{Symbol, SymbolKind};

use crate::host::Files;
use crate::language::syntax::tree::{Body, Expr, Statement};
use crate::puzzle::{Bracket, Puzzle, Score, Test};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::{Source, Span};
use names::Names;
use variables::Scope;

/// What checking found. Statements with errors are left out of the puzzle.
pub struct Checked {
    pub puzzle: Puzzle,
    pub diagnostics: Vec<Diagnostic>,
    pub symbols: Vec<Symbol>,
    /// Whether the glyphs and grid are all known, so that drawings can be read without echoing an error.
    pub can_read_drawings: bool,
}

/// Checks a spec and those that it uses. `goal` replaces the spec's goals.
pub fn check(source: &Arc<Source>, goal: Option<&Arc<Source>>, files: &dyn Files) -> Checked {
    let mut diagnostics = Vec::new();
    let mut statements = imports::expand(source, files, &mut diagnostics);
    if let Some(goal) = goal {
        statements.retain(|statement| !matches!(statement.body, Body::Goal(_)));
        match crate::language::syntax::parse_expression(goal) {
            Ok(condition) => statements.push(Statement { span: condition.span.clone(), body: Body::Goal(condition) }),
            Err(mistake) => diagnostics.push(mistake),
        }
    }
    let mut checker = Checker {
        main: Arc::clone(source),
        puzzle: Puzzle::default(),
        diagnostics,
        names: Names::default(),
        scope: Scope::default(),
        expansion: definitions::Expansion::default(),
        hex: None,
        numbering: None,
        labelling: fields::Labelling::default(),
        can_read_drawings: true,
    };
    checker.declarations(&statements);
    checker.definitions(&statements);
    checker.joints(&statements);
    checker.moves(&statements);
    checker.tests(&statements);
    checker.score(&statements);
    checker.inputs(&statements);
    if !checker.diagnostics.iter().any(Diagnostic::is_error) {
        checker.warn_of_rules();
        if goal.is_none() {
            checker.warn_of_unused_names();
        }
    }
    let Checker { puzzle, diagnostics, mut names, can_read_drawings, .. } = checker;
    // A definition is checked anew wherever it is used, but what is said of it is said once.
    let diagnostics =
        diagnostics.into_iter().unique_by(|one| (one.code, one.message.clone(), one.span().map(Span::place))).collect();
    for symbol in &mut names.symbols {
        symbol.uses = symbol.uses.drain(..).unique_by(Span::place).collect();
    }
    Checked { puzzle, diagnostics, symbols: names.symbols, can_read_drawings }
}

/// Its methods return `None` for a part with a mistake, which they have reported or found to be an echo.
struct Checker<'a> {
    main: Arc<Source>,
    puzzle: Puzzle,
    diagnostics: Vec<Diagnostic>,
    names: Names<'a>,
    scope: Scope,
    expansion: definitions::Expansion,
    /// The word `hex` of a `grid` statement.
    hex: Option<Span>,
    /// Made when it is first needed.
    numbering: Option<values::Numbering>,
    labelling: fields::Labelling,
    can_read_drawings: bool,
}

impl Checker<'_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(self.expansion.blame(diagnostic));
    }

    fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }

    /// Checks every item, even after one has failed.
    fn each<T, U>(&mut self, items: &[T], mut check: impl FnMut(&mut Self, &T) -> Option<U>) -> Option<Vec<U>> {
        let results: Vec<Option<U>> = items.iter().map(|item| check(self, item)).collect();
        results.into_iter().collect()
    }

    /// Checks a part that may be absent.
    fn maybe<T, U>(&mut self, part: &Option<T>, check: impl FnOnce(&mut Self, &T) -> Option<U>) -> Option<Option<U>> {
        part.as_ref().map_or(Some(None), |part| check(self, part).map(Some))
    }

    fn is_own(&self, span: &Span) -> bool {
        Arc::ptr_eq(&span.source, &self.main)
    }

    fn tests(&mut self, statements: &[Statement]) {
        for statement in statements {
            match &statement.body {
                Body::Goal(condition) => self.test(condition, None, |puzzle| &mut puzzle.goals),
                Body::Never(condition) => self.test(condition, None, |puzzle| &mut puzzle.nevers),
                Body::Require(condition, message) => {
                    self.test(condition, message.as_ref().map(|text| text.value()), |puzzle| &mut puzzle.requirements)
                }
                _ => {}
            }
        }
    }

    fn score(&mut self, statements: &[Statement]) {
        let mut first = None;
        for Statement { span, body } in statements {
            let Body::Score(sense, written) = body else { continue };
            if let Some(first) = first.replace(span) {
                self.report(imports::two_scores(span, first));
            }
            self.scope = Scope::default();
            self.puzzle.score =
                self.number(written).map(|number| Score { span: written.span.clone(), sense: *sense, number });
        }
    }

    fn joints(&mut self, statements: &[Statement]) {
        for statement in statements {
            let Body::Joined(written) = &statement.body else { continue };
            self.scope = Scope { joint: Some(statement.span.clone()), ..Scope::default() };
            let Some(joint) = self.search(written) else { continue };
            let is_pair = |bracket: &Bracket| {
                (bracket.items.len(), bracket.columns) == (2, 2) && bracket.items.iter().all(|item| item.run.is_none())
            };
            if matches!(&joint.brackets[..], [bracket] if is_pair(bracket)) {
                self.puzzle.joints.push(joint);
                continue;
            }
            self.report(
                Diagnostic::new(Code::BadJoint, "`joined` takes one bracket of two cells")
                    .at(
                        &written.brackets[0].span.to(&written.brackets[written.brackets.len() - 1].span),
                        "not two cells side by side",
                    )
                    .help(
                        "write it like `joined [Jelly Jelly]`; pieces that are joined through others are one body too",
                    ),
            );
        }
    }

    fn test(&mut self, written: &Expr, message: Option<String>, list: fn(&mut Puzzle) -> &mut Vec<Test>) {
        self.scope = Scope::default();
        if let Some(condition) = self.condition(written) {
            list(&mut self.puzzle).push(Test { span: written.span.clone(), condition, message });
        }
    }
}

fn duplicate(what: &str, again: &Span, first: &Span, help: &str) -> Diagnostic {
    Diagnostic::new(Code::Duplicate, what).at(again, "again here").at(first, "first here").help(help)
}
