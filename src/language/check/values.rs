//! The types of expressions, and where one stands for another.

use std::sync::Arc;

use super::Checker;
use crate::language::syntax::tree::{self, Expr, Form};
use crate::puzzle::{Condition, LabelFacts, Layer, Number, Puzzle, Sort, Table};
use crate::text::diagnostic::{Code, Diagnostic, quote};
use crate::text::source::Span;

#[derive(Clone)]
pub(super) enum Value {
    Number(Number),
    Condition(Condition),
    Label(LabelValue),
    /// Its index.
    Direction(Number),
}

#[derive(Clone)]
pub(super) struct LabelValue {
    pub layer: Layer,
    /// That of a variable has its fields, until [`Checker::bare_index`] takes them off.
    pub index: Number,
    pub numberless: Option<Numberless>,
}

/// Why a label is sure to have no number.
#[derive(Clone)]
pub(super) enum Numberless {
    /// No result of the table with this name has one.
    Table(Span),
    Written,
}

/// Between the indices of labels and their numbers.
pub(super) struct Numbering {
    of_pieces: Arc<Table>,
    of_floors: Arc<Table>,
    pieces: Arc<Table>,
    floors: Arc<Table>,
}

impl Value {
    pub fn of(sort: Sort, number: Number) -> Value {
        match sort {
            Sort::Number => Value::Number(number),
            Sort::Label(layer) => Value::Label(LabelValue { layer, index: number, numberless: None }),
            Sort::Direction => Value::Direction(number),
        }
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Value::Number(_) => "a number",
            Value::Condition(_) => "a condition",
            Value::Label(label) => noun(label.layer),
            Value::Direction(_) => "a direction",
        }
    }

    /// The same, worked out after some conditions that hold unless they come to no match or an error.
    pub fn after(self, mut first: Vec<Condition>) -> Value {
        let guarded =
            |first, number| Number::If(Box::new(Condition::And(first)), Box::new([number, Number::Literal(0)]));
        match self {
            _ if first.is_empty() => self,
            Value::Number(number) => Value::Number(guarded(first, number)),
            Value::Direction(index) => Value::Direction(guarded(first, index)),
            Value::Label(label) => Value::Label(LabelValue { index: guarded(first, label.index), ..label }),
            Value::Condition(condition) => {
                first.push(condition);
                Value::Condition(Condition::And(first))
            }
        }
    }
}

pub(super) fn noun(layer: Layer) -> &'static str {
    match layer {
        Layer::Piece => "a piece",
        Layer::Floor => "a floor",
    }
}

impl Checker<'_> {
    pub(super) fn number(&mut self, expr: &Expr) -> Option<Number> {
        let value = self.value(expr)?;
        self.as_number(value, &expr.span)
    }

    pub(super) fn as_number(&mut self, value: Value, span: &Span) -> Option<Number> {
        match value {
            Value::Number(number) => Some(number),
            Value::Direction(_) => self.fail(
                Diagnostic::new(Code::TypeMismatch, "a number is needed here, but this is a direction")
                    .at(span, "it has no number")
                    .help("compare it with a direction, or look its number up in a table"),
            ),
            Value::Label(LabelValue { numberless: Some(Numberless::Written), layer, .. }) => self.fail(
                Diagnostic::new(Code::TypeMismatch, format!("a number is needed here, but this is {}", noun(layer)))
                    .at(span, "it has no number")
                    .help("`count(…)` tells how many there are; a `table` can give each label a number"),
            ),
            Value::Label(LabelValue { numberless: Some(Numberless::Table(table)), layer, .. }) => self.fail(
                Diagnostic::new(Code::TypeMismatch, format!("a number is needed here, but this is {}", noun(layer)))
                    .at(span, "it has no number")
                    .at(&table, "nor has any result of this table")
                    .help("test it with `is`, or look its number up in another table"),
            ),
            Value::Label(LabelValue { index: Number::Label(Layer::Piece, variable), .. }) => Some(Number::Of(variable)),
            Value::Label(LabelValue { layer, index, .. }) => {
                let Numbering { of_pieces, of_floors, .. } = self.numbering();
                Some(Number::lookup(if layer == Layer::Piece { of_pieces } else { of_floors }, vec![index]))
            }
            Value::Condition(_) => self.fail(
                Diagnostic::new(Code::TypeMismatch, "a number is needed here, but this is a condition")
                    .at(span, "true or false")
                    .help("`count(…)` gives a number, and so does `(if … then 1 else 0)`"),
            ),
        }
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Option<Condition> {
        let (noun, help) = match self.value(expr)? {
            Value::Label(LabelValue { layer: Layer::Piece, .. })
                if let Form::Subject(class) = &*expr.form
                    && self.is_written_label(class) =>
            {
                return self.fail(just_a_class(class));
            }
            Value::Condition(condition) => return Some(condition),
            value @ Value::Number(_) => (value.noun(), "compare it with something, as in `… > 0`"),
            value @ Value::Direction(_) => {
                (value.noun(), "test it with `is`; several go at once, as in `facing is not up down`")
            }
            value @ Value::Label(_) => (value.noun(), "test it with `is`, or compare it with something, as in `… > 0`"),
        };
        self.fail(
            Diagnostic::new(Code::TypeMismatch, format!("a condition is needed here, but this is {noun}"))
                .at(&expr.span, noun)
                .help(help),
        )
    }

    /// The index of the floor that `on (…)` writes.
    pub(super) fn floor_index(&mut self, expr: &Expr) -> Option<Number> {
        match self.value(expr)? {
            Value::Label(LabelValue { layer: Layer::Floor, index, .. }) => Some(self.bare_index(Layer::Floor, index)),
            value => {
                let number = self.as_number(value, &expr.span)?;
                Some(Number::lookup(&self.numbering().floors, vec![number]))
            }
        }
    }

    /// The index of the piece that has a number.
    pub(super) fn numbered_piece(&mut self, number: Number) -> Number {
        Number::lookup(&self.numbering().pieces, vec![number])
    }

    /// `(if … then … else …)`.
    pub(super) fn conditional(&mut self, test: &Expr, yes: &Expr, no: &Expr) -> Option<Value> {
        let (test, a, b) = (self.condition(test), self.value(yes), self.value(no));
        let choose = |a, b| Some(Number::If(Box::new(test.clone()?), Box::new([a, b])));
        match (a?, b?) {
            (Value::Condition(a), Value::Condition(b)) => {
                Some(Value::Condition(Condition::If(Box::new([test?, a, b]))))
            }
            (Value::Direction(a), Value::Direction(b)) => choose(a, b).map(Value::Direction),
            (Value::Label(a), Value::Label(b)) if a.layer == b.layer => {
                let numberless = a.numberless.filter(|_| b.numberless.is_some());
                Some(Value::Label(LabelValue { layer: a.layer, index: choose(a.index, b.index)?, numberless }))
            }
            (a @ (Value::Number(_) | Value::Label(_)), b @ Value::Number(_))
            | (a @ Value::Number(_), b @ Value::Label(_)) => {
                let (a, b) = (self.as_number(a, &yes.span), self.as_number(b, &no.span));
                choose(a?, b?).map(Value::Number)
            }
            (a, b) => self.fail(
                Diagnostic::new(Code::TypeMismatch, "the two branches of this `if` differ in type")
                    .at(&no.span, b.noun())
                    .at(&yes.span, a.noun())
                    .help("make both numbers, both conditions, both directions, both pieces or both floors"),
            ),
        }
    }

    fn numbering(&mut self) -> &Numbering {
        fn pairs(labels: &[LabelFacts]) -> impl Iterator<Item = (i64, i64)> {
            (0..).zip(labels).filter_map(|(index, facts)| Some((index, facts.number?)))
        }
        let inverse = |labels| Arc::new(Table::of_pairs(pairs(labels).map(|(index, number)| (number, index)), None));
        let (Puzzle { labels, floors, .. }, declared) = (&self.puzzle, self.labelling.declared);
        self.numbering.get_or_insert_with(|| Numbering {
            of_pieces: Arc::new(Table::of_pairs(pairs(labels), None)),
            of_floors: Arc::new(Table::of_pairs(pairs(floors), None)),
            pieces: inverse(&labels[..declared[0]]),
            floors: inverse(&floors[..declared[1]]),
        })
    }
}

/// A condition as a number: 1 where it holds, and else 0.
pub(super) fn truth(condition: Condition) -> Number {
    Number::If(Box::new(condition), Box::new([Number::Literal(1), Number::Literal(0)]))
}

pub(super) fn just_a_class(class: &tree::Class) -> Diagnostic {
    let text = class.span.text();
    Diagnostic::new(Code::TypeMismatch, format!("{} is a piece, not a number or a condition", quote(text)))
        .at(&class.span, "what about it?")
        .help(format!("write `some({text})`, `count({text})` or `{text} at (1, 1)`"))
}
