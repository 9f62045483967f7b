//! Direction words, and whether a step can face the ways that it is given.

use itertools::Itertools;

use super::Checker;
use crate::language::syntax::tree::Word;
use crate::puzzle::board::{Direction, Facing};
use crate::puzzle::{Bracket, OwnFacings, Variable};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

/// A facing that a step may inherit, and the word or name that is the reason for it.
pub(super) type Inherited = (Facing, Span);

/// What `facing` stands for within a rule, slide, pattern or cost.
#[derive(Default)]
pub(super) struct Heading {
    pub ways: Vec<Inherited>,
    /// Made when `facing` is first used.
    variable: Option<Variable>,
}

/// The directions that a word stands for: none for `fixed` and `mirrored`.
pub(super) fn named(word: &Word) -> Vec<Direction> {
    match word.text.as_str() {
        "horizontal" => vec![Direction::Right, Direction::Left],
        "vertical" => vec![Direction::Down, Direction::Up],
        "orthogonal" => Direction::ORTHOGONAL.into(),
        "diagonal" => Direction::DIAGONAL.into(),
        name => Direction::named(name).into_iter().collect(),
    }
}

impl Checker<'_> {
    /// Checks a part that faces one of the given ways, and tells the variable that must hold which, if it asks.
    pub(super) fn headed<T>(
        &mut self,
        ways: Vec<Inherited>,
        check: impl FnOnce(&mut Self) -> T,
    ) -> (T, Option<Variable>) {
        let outer = self.scope.heading.replace(Heading { ways, variable: None });
        let checked = check(self);
        (checked, std::mem::replace(&mut self.scope.heading, outer).and_then(|own| own.variable))
    }

    /// The variable that the word `facing` stands for.
    pub(super) fn facing(&mut self, word: &Span) -> Option<Variable> {
        let mistake = Diagnostic::new(Code::BadDirection, "nothing faces a direction here").at(word, "which way?");
        let Some(heading) = &self.scope.heading else {
            return self.fail(mistake.help("name the direction, as in `some(right [Box edge])`; `facing` belongs inside a rule, slide, pattern or cost"));
        };
        if let Some((_, reason)) = heading.ways.iter().find(|(facing, _)| facing.direction.is_none()) {
            let help = "give the rule or slide directions of its own, as in `orthogonal [Box .]`";
            return self.fail(mistake.at(reason, "this has no direction").help(help));
        }
        let variable = heading.variable.unwrap_or_else(|| self.fresh_variable());
        self.scope.heading.as_mut()?.variable = Some(variable);
        Some(variable)
    }

    /// The facings that direction words stand for: all four orthogonal ones if they name none.
    pub(super) fn facings(&mut self, words: &[Word]) -> Vec<Facing> {
        let mut directions: Vec<Option<Direction>> = Vec::new();
        for word in words.iter().filter(|word| word.text != "mirrored") {
            let named = named(word);
            if self.puzzle.grid.fenced && named.iter().any(|direction| direction.is_diagonal()) {
                self.report(
                    Diagnostic::new(Code::GridConflict, "a fenced grid has no diagonals")
                        .at(&word.span, "diagonal")
                        .help("use orthogonal directions, or remove `grid fenced`"),
                );
            }
            directions.extend(named.iter().copied().map(Some).chain(named.is_empty().then_some(None)));
        }
        if directions.is_empty() {
            directions.extend(Direction::ORTHOGONAL.map(Some));
        }
        let sides: &[bool] = if words.iter().any(|word| word.text == "mirrored") { &[false, true] } else { &[false] };
        let pairs = directions.into_iter().unique().cartesian_product(sides);
        pairs.map(|(direction, &mirrored)| Facing { direction, mirrored }).collect()
    }

    pub(super) fn own_facings(&mut self, words: &[Word]) -> OwnFacings {
        if words.is_empty() {
            return OwnFacings::default();
        }
        if words.iter().all(|word| word.text == "mirrored") {
            self.report(
                Diagnostic::new(Code::BadDirection, "`mirrored` needs a direction beside it here")
                    .at(&words[0].span, "no direction to mirror")
                    .help("name the directions too, as in `right mirrored`, or put `mirrored` after the move's name"),
            );
        }
        OwnFacings(self.facings(words))
    }

    /// The facings that a step will have, each with its reason.
    pub(super) fn effective(own: &OwnFacings, words: &[Word], inherited: &[Inherited]) -> Vec<Inherited> {
        match words {
            [] => inherited.to_vec(),
            [first, ..] => own.0.iter().map(|&facing| (facing, first.span.to(&words[words.len() - 1].span))).collect(),
        }
    }

    pub(super) fn check_slide_facings(&mut self, slide: &Span, facings: &[Inherited]) -> Option<()> {
        let Some((_, reason)) = facings.iter().find(|(facing, _)| facing.direction.is_none()) else { return Some(()) };
        self.fail(
            Diagnostic::new(Code::BadDirection, "this slide has no direction to go in")
                .at(slide, "which way?")
                .at(reason, "this has no direction")
                .help("put one before the slide, as in `down slide`"),
        )
    }

    pub(super) fn check_pattern_facings(&mut self, brackets: &[Bracket], facings: &[Inherited]) -> Option<()> {
        let Some(tall) = brackets.iter().find(|bracket| bracket.has_several_rows()) else { return Some(()) };
        let rows = tall.items[0].span.to(&tall.items[tall.items.len() - 1].span);
        if self.puzzle.grid.fenced {
            return self.fail(
                Diagnostic::new(Code::GridConflict, "on a fenced grid, a pattern has one row")
                    .at(&rows, "several rows")
                    .help("use a bracket for each row, or remove `grid fenced`"),
            );
        }
        let Some((_, reason)) = facings.iter().find(|(facing, _)| facing.forward().is_diagonal()) else {
            return Some(());
        };
        self.fail(
            Diagnostic::new(Code::BadDirection, "a pattern of several rows cannot face diagonally")
                .at(&rows, "several rows")
                .at(reason, "diagonal here")
                .help("draw the diagonal inside the pattern, as in `[P _ / _ .]`, and use orthogonal directions"),
        )
    }
}
