//! Direction words, and whether a step can face the ways that it is given.

use std::sync::Arc;

use itertools::Itertools;

use super::Checker;
use super::expressions::as_name;
use super::values::Value;
use super::variables::{Bound, Held};
use crate::language::syntax::tree::{Expr, Word};
use crate::puzzle::board::{Direction, Facing};
use crate::puzzle::{Bracket, Number, OwnFacings, Table, Variable};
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

/// The directions that a word stands for among squares: none for `fixed` and `mirrored`.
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
    /// The directions that a word stands for on this grid.
    pub(super) fn directions(&mut self, word: &Word) -> Vec<Direction> {
        if ["up", "down", "vertical", "mirrored"].contains(&word.text.as_str()) {
            let help = "its directions are `right`, `down-right`, `down-left`, `left`, `up-left` and `up-right`";
            self.refuse_on_hex(&format!("`{}`", word.text), &word.span, help);
        }
        if word.text == "orthogonal" { self.puzzle.grid.sides().into() } else { named(word) }
    }

    /// The indices of the directions that some words list, each once.
    pub(super) fn direction_values(&mut self, words: &[Word]) -> Option<Vec<i64>> {
        if let Some(word) = words.iter().find(|word| named(word).is_empty()) {
            return self.fail(
                Diagnostic::new(Code::BadDirection, format!("nothing faces `{}`", word.text))
                    .at(&word.span, "not a direction")
                    .help("write one such as `up`, `horizontal` or `diagonal`"),
            );
        }
        Some(words.iter().flat_map(|word| self.directions(word)).unique().map(|direction| direction as i64).collect())
    }

    /// The index of the one direction that a word stands for.
    pub(super) fn direction_value(&mut self, word: &Word) -> Option<i64> {
        let [direction] = self.direction_values(std::slice::from_ref(word))?[..] else {
            return self.fail(
                Diagnostic::new(Code::TypeMismatch, format!("`{}` is several directions, and so no value", word.text))
                    .at(&word.span, "which one?")
                    .help(format!("name one; or test for them all, as in `facing is {}`", word.text)),
            );
        };
        Some(direction)
    }

    /// `opposite(d)` or `clockwise(d)`.
    pub(super) fn turned(&mut self, function: &Word, argument: &Expr) -> Option<Value> {
        let direction = match self.value(argument)? {
            Value::Direction(direction) => direction,
            value => {
                return self.fail(
                    Diagnostic::new(Code::TypeMismatch, format!("`{}` takes a direction", function.text))
                        .at(&argument.span, value.noun())
                        .help(format!("write it like `{}(facing)`", function.text)),
                );
            }
        };
        let rings: &[&[Direction]] =
            if self.puzzle.grid.hex { &[&Direction::HEX] } else { &[&Direction::ORTHOGONAL, &Direction::DIAGONAL] };
        let pairs = rings.iter().flat_map(|ring| ring.iter().circular_tuple_windows()).map(|(&from, &next)| {
            (from as i64, if function.text == "opposite" { from.opposite() } else { next } as i64)
        });
        Some(Value::Direction(Number::lookup(&Arc::new(Table::of_pairs(pairs, None)), vec![direction])))
    }

    /// A value in a place that wants a direction. There `facing` is that of the rule, whatever else has the name.
    pub(super) fn value_or_facing(&mut self, expr: &Expr) -> Option<Value> {
        let is_chosen = matches!(self.bound("facing"), Some(Bound { holds: Held::Value(own), .. }) if matches!(own.value, Value::Direction(_)));
        if is_chosen || as_name(expr).is_none_or(|name| name.text != "facing") {
            return self.value(expr);
        }
        Some(Value::Direction(Number::Facing(self.facing(&expr.span)?)))
    }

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

    /// The facings that direction words stand for: the orthogonal ones if they name none.
    pub(super) fn facings(&mut self, words: &[Word]) -> Vec<Facing> {
        let mut directions: Vec<Option<Direction>> = Vec::new();
        for word in words {
            let named = self.directions(word);
            if word.text == "mirrored" {
                continue;
            }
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
            directions.extend(self.puzzle.grid.sides().iter().copied().map(Some));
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
        self.refuse_on_hex("patterns of several rows", &rows, "write a row for each direction, or several brackets")?;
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
