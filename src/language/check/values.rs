//! The types of expressions, and where one stands for another.

use std::sync::Arc;

use super::Checker;
use crate::language::syntax::tree::Expr;
use crate::puzzle::{Condition, LabelFacts, Layer, Number, Table};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

#[derive(Clone)]
pub(super) enum Value {
    Number(Number),
    Condition(Condition),
    Label(LabelValue),
}

#[derive(Clone)]
pub(super) struct LabelValue {
    pub layer: Layer,
    pub index: Number,
    /// The name of the table that it comes from, if none of that table's results has a number.
    pub numberless: Option<Span>,
}

/// Between the indices of labels and their numbers.
pub(super) struct Numbering {
    of_pieces: Arc<Table>,
    of_floors: Arc<Table>,
    floors: Arc<Table>,
}

impl Value {
    pub fn noun(&self) -> &'static str {
        match self {
            Value::Number(_) => "a number",
            Value::Condition(_) => "a condition",
            Value::Label(label) => noun(label.layer),
        }
    }

    /// The same, worked out after some conditions that hold unless they come to no match or an error.
    pub fn after(self, mut first: Vec<Condition>) -> Value {
        let guarded =
            |first, number| Number::If(Box::new(Condition::And(first)), Box::new([number, Number::Literal(0)]));
        match self {
            _ if first.is_empty() => self,
            Value::Number(number) => Value::Number(guarded(first, number)),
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
            Value::Label(LabelValue { numberless: Some(table), layer, .. }) => self.fail(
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
            Value::Condition(condition) => return Some(condition),
            value @ Value::Number(_) => (value.noun(), "compare it with something, as in `… > 0`"),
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
            Value::Label(LabelValue { layer: Layer::Floor, index, .. }) => Some(index),
            value => {
                let number = self.as_number(value, &expr.span)?;
                Some(Number::lookup(&self.numbering().floors, vec![number]))
            }
        }
    }

    /// `(if … then … else …)`.
    pub(super) fn conditional(&mut self, test: &Expr, yes: &Expr, no: &Expr) -> Option<Value> {
        let (test, a, b) = (self.condition(test), self.value(yes), self.value(no));
        let choose = |a, b| Some(Number::If(Box::new(test.clone()?), Box::new([a, b])));
        match (a?, b?) {
            (Value::Condition(a), Value::Condition(b)) => {
                Some(Value::Condition(Condition::If(Box::new([test?, a, b]))))
            }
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
                    .help("make both numbers, both conditions, both pieces or both floors"),
            ),
        }
    }

    fn numbering(&mut self) -> &Numbering {
        fn pairs(labels: &[LabelFacts]) -> impl Iterator<Item = (i64, i64)> {
            (0..).zip(labels).filter_map(|(index, facts)| Some((index, facts.number?)))
        }
        self.numbering.get_or_insert_with(|| Numbering {
            of_pieces: Arc::new(Table::of_pairs(pairs(&self.puzzle.labels), None)),
            of_floors: Arc::new(Table::of_pairs(pairs(&self.puzzle.floors), None)),
            floors: Arc::new(Table::of_pairs(pairs(&self.puzzle.floors).map(|(index, number)| (number, index)), None)),
        })
    }
}
