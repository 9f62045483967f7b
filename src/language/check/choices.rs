//! `choose` and `cycle`.

use std::rc::Rc;

use itertools::Itertools;

use super::definitions::Argument;
use super::steps::Context;
use super::values::Value;
use super::variables::{Bound, Held};
use super::{Checker, SymbolKind};
use crate::language::syntax::tree::{self, Options, Word};
use crate::puzzle::{Choose, Cycle, Layer, Number, Sort, Values, too_many_choices};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::limits;
use crate::text::source::Span;

impl Checker<'_> {
    pub(super) fn choose(&mut self, written: &tree::Choose, context: Context) -> Option<Choose> {
        let variable = self.fresh_variable();
        let ((options, guard), facing) = self.headed(context.inherited.to_vec(), |checker| {
            let options = checker.options(&written.options);
            if let Some((Sort::Label(layer), Values::Listed(labels))) = &options {
                let labels = checker.with_combinations(*layer, labels.iter().map(|&label| label as usize).collect());
                checker.scope.labels.insert(variable, labels);
            }
            let value = options.as_ref().map(|(sort, _)| Value::of(*sort, Number::Chosen(variable)));
            let is_new = checker.bind_choice(written, value);
            (options.filter(|_| is_new), checker.maybe(&written.guard, Self::guard))
        });
        self.scope.faces_the_move |= facing.is_some();
        let ((sort, values), name) = (options?, written.name.text.as_str().into());
        Some(Choose { span: written.span.clone(), name, variable, sort, values, facing, guard: guard? })
    }

    fn options(&mut self, written: &Options) -> Option<(Sort, Values)> {
        match written {
            Options::Directions(words) => Some((Sort::Direction, Values::Listed(self.direction_values(words)?))),
            Options::Class(class) => {
                let (layer, labels) = self.labels_in(class)?;
                Some((Sort::Label(layer), Values::Listed(labels.ones().map(|label| label as i64).collect())))
            }
            Options::Range(first, last) => match [self.number(first), self.number(last)] {
                [Some(Number::Literal(low)), Some(Number::Literal(high))]
                    if low <= high && high.abs_diff(low) >= limits::CHOICES =>
                {
                    self.fail(too_many_choices(&first.span.to(&last.span)))
                }
                [low, high] => Some((Sort::Number, Values::Range(Box::new([low?, high?])))),
            },
        }
    }

    /// Brings the name into scope, unless it is there already. Without a value, its uses draw no further errors.
    fn bind_choice(&mut self, tree::Choose { name, span, .. }: &tree::Choose, value: Option<Value>) -> bool {
        if let Some(first) = self.bound(&name.text).map(|bound| &self.names.symbols[bound.symbol].span) {
            let mistake = Diagnostic::new(Code::BadChoice, format!("`{}` is bound already", name.text));
            self.report(
                mistake.at(&name.span, "chosen here").at(first, "first here").help("give the choice a new name"),
            );
            return false;
        }
        let argument = |value| Argument { value, span: name.span.clone(), size: 0, depth: 0, is_chosen: true };
        let holds = value.map_or(Held::Unknown, |value| Held::Value(Rc::new(argument(value))));
        let symbol = self.local_symbol(name, SymbolKind::Choice, span);
        self.scope.visible.push(Bound { symbol, holds });
        true
    }

    /// The index of the label in a name on the right side, if that is a choice of this layer.
    pub(super) fn chosen_label(&mut self, name: &Word, layer: Layer) -> Option<Number> {
        let Held::Value(argument) = &self.bound(&name.text)?.holds else { return None };
        let Value::Label(label) = argument.value.clone() else { return None };
        self.held(name);
        (label.layer == layer).then_some(label.index)
    }

    pub(super) fn cycle(&mut self, written: &tree::Cycle) -> Option<Cycle> {
        self.scope.faces_the_move = true;
        let mistake = |message: String, span: &Span, label, help| {
            Diagnostic::new(Code::BadCycle, message).at(span, label).help(help)
        };
        let cells = || written.rings.iter().flatten();
        let mistake = if let [first, ..] = &written.directions[..] {
            let help = "put them after the name of the move, as in `move turn left:`";
            mistake("a `cycle` has no directions of its own".to_owned(), &first.span, "not here", help)
        } else if let Some(cell) = cells().find(|cell| cell.value == 0) {
            let help = "cells are numbered from 1, in reading order, leaving out the void";
            mistake("no cell has the number 0".to_owned(), &cell.span, "too small", help)
        } else if let Some(ring) = written.rings.iter().find(|ring| ring.len() == 1) {
            let help = "leave it out: a cell that is not listed stays as it is";
            mistake("a cycle has at least two cells".to_owned(), &ring[0].span, "only one", help)
        } else if let Some(cell) = cells().duplicates_by(|cell| cell.value).next() {
            let help = "list each cell once; to do one cycle after another, write `then cycle` between them";
            mistake(format!("cell {} comes twice in this step", cell.value), &cell.span, "again here", help)
        } else {
            let index = |cell: &tree::Integer| usize::try_from(cell.value - 1).unwrap_or(usize::MAX - 1);
            let cycles = written.rings.iter().map(|ring| ring.iter().map(index).collect()).collect();
            return Some(Cycle { span: written.span.clone(), cycles });
        };
        self.fail(mistake)
    }

    /// The directions of a move that has a `cycle`.
    pub(super) fn cycle_directions(&mut self, written: &tree::Move, cycle: &Span) -> Vec<Word> {
        let is_allowed = |word: &&Word| ["right", "left", "horizontal", "fixed"].contains(&word.text.as_str());
        if let Some(word) = written.directions.iter().find(|word| !is_allowed(word)) {
            self.report(
                Diagnostic::new(Code::BadCycle, format!("a move with a `cycle` cannot be `{}`", word.text))
                    .at(&word.span, "no way to turn")
                    .at(cycle, "this turns as written, or backward when the move faces left")
                    .help("write `right`, `left`, `horizontal` or `fixed`; its other steps can have directions of their own"),
            );
        }
        if written.directions.is_empty() {
            return vec![Word { text: "horizontal".to_owned(), span: cycle.clone() }];
        }
        written.directions.clone()
    }
}

/// A choice stands where a variable of a pattern is needed.
pub(super) fn misused_choice(name: &Word, choice: &Argument) -> Diagnostic {
    let (why, help) = match &choice.value {
        Value::Label(label) if label.layer == Layer::Floor => {
            ("a floor", "it has no place, and in brackets it stands after `on`".to_owned())
        }
        Value::Label(_) => (
            "a piece",
            "it has no place, no length and no fields: match a cell, as in `[x]`, and compare the two".to_owned(),
        ),
        Value::Direction(_) => {
            ("a direction", "it has no place, and stands in no pattern: compare it with `facing`".to_owned())
        }
        _ => (
            "a number",
            format!(
                "it has no place; `({0})` writes the piece with that number, and `[x] … if x == {0}` finds it",
                name.text
            ),
        ),
    };
    Diagnostic::new(Code::BadChoice, format!("`{}` is chosen, and cannot stand here", name.text))
        .at(&name.span, "something that was matched is needed")
        .at(&choice.span, format!("this is just {why}"))
        .help(help)
}
