//! Names on the left side that stand for a label already. Unless the very same index will do, the cell gets a variable
//! of its own, and the condition compares the two.

use super::Checker;
use crate::puzzle::board::{Cell, Label};
use crate::puzzle::{Bracket, Capture, Comparison, Condition, Guard, Item, Layer, Number, Set, Variable};
use crate::text::source::Span;

pub(super) struct Repeat {
    variable: Variable,
    layer: Layer,
    /// The label that its cell must hold.
    index: Number,
}

impl Checker<'_> {
    pub(super) fn repeat(&mut self, layer: Layer, index: Number) -> Capture {
        let variable = self.fresh_variable();
        if let Number::Label(_, first) | Number::Chosen(first) = &index
            && let Some(mut labels) = self.scope.labels.get(first).cloned()
        {
            // The first may have matched the edge by its `?`.
            if layer == Layer::Piece {
                labels.grow_and_insert(Label::EDGE.into());
            }
            self.scope.labels.insert(variable, labels);
        }
        self.scope.repeats.push(Repeat { variable, layer, index });
        Capture::Bind(variable)
    }

    /// Whether a variable may hold a label with fields, which a cell that repeats it need not share.
    pub(super) fn may_have_fields(&self, layer: Layer, variable: Variable) -> bool {
        let all = if layer == Layer::Piece { self.puzzle.labels.len() } else { self.puzzle.floors.len() };
        let end = self.scope.labels.get(&variable).map_or(all, |labels| labels.maximum().map_or(0, |last| last + 1));
        end > self.labelling.declared[layer as usize]
    }

    /// Notes what a new variable can hold, and narrows the class of a cell that repeats one to that.
    pub(super) fn narrowed<T: Into<usize> + Clone>(&mut self, mut class: Set<T>, capture: Option<Capture>) -> Set<T> {
        let Some(Capture::Bind(variable)) = capture else { return class };
        match self.scope.labels.get(&variable) {
            Some(labels) => class.narrow(labels),
            None => _ = self.scope.labels.insert(variable, class.clone().into_bits()),
        }
        class
    }

    /// A condition that first compares the repeats.
    pub(super) fn with_repeats(
        &self,
        repeats: Vec<Repeat>,
        brackets: &[Bracket],
        condition: Option<Condition>,
    ) -> Option<Condition> {
        let mut tests: Vec<_> =
            repeats.into_iter().map(|repeat| self.comparison(repeat, brackets)).chain(condition).collect();
        if tests.len() > 1 { Some(Condition::And(tests)) } else { tests.pop() }
    }

    /// The same for the guard of a step.
    pub(super) fn guard_with(
        &self,
        repeats: Vec<Repeat>,
        brackets: &[Bracket],
        guard: Option<Guard>,
        step: &Span,
    ) -> Option<Guard> {
        let span = guard.as_ref().map_or(step, |guard| &guard.span).clone();
        let condition = self.with_repeats(repeats, brackets, guard.map(|guard| guard.condition))?;
        Some(Guard { span, condition })
    }

    /// That the cell holds the label, or lies off the board where its `?` lets it.
    fn comparison(&self, Repeat { variable, layer, index }: Repeat, brackets: &[Bracket]) -> Condition {
        let is = |index| {
            let sides = [Number::Label(layer, variable), index].map(|index| self.bare_index(layer, index));
            Condition::Compare(Comparison::Equal, Box::new(sides))
        };
        let binds = |item: &Item| [item.capture, item.floor_capture].contains(&Some(Capture::Bind(variable)));
        match brackets.iter().flat_map(|bracket| &bracket.items).any(|item| item.optional && binds(item)) {
            true => Condition::Or(vec![is(Number::Literal(layer.index(Cell::VOID))), is(index)]),
            false => is(index),
        }
    }
}
