//! The parts of a pattern's condition that can be put to use before all of its brackets are laid.

use itertools::Itertools;

use crate::puzzle::{Bracket, Capture, Condition, Item, Number, Operator, Part, Puzzle, Things, Variable, parts};

/// Conditions that the guard needs, and that can be tested out of turn, since none before them raises an error.
pub fn needed<'a>(guard: &'a Condition, puzzle: &Puzzle) -> Vec<&'a Condition> {
    fn flatten<'a>(condition: &'a Condition, into: &mut Vec<&'a Condition>) {
        match condition {
            Condition::And(sides) => sides.iter().for_each(|side| flatten(side, into)),
            _ => into.push(condition),
        }
    }
    let mut all = Vec::new();
    flatten(guard, &mut all);
    all.into_iter().take_while_inclusive(|condition| !may_fault(condition, puzzle)).collect()
}

/// Sums of small numbers cannot overflow, however long a statement is.
fn may_fault(condition: &Condition, puzzle: &Puzzle) -> bool {
    let is_large = |number: i64| i32::try_from(number).is_err();
    parts([Part::Condition(condition)]).any(|part| match part {
        Part::Number(Number::Literal(number)) => is_large(*number),
        Part::Number(Number::Counter(counter)) => {
            is_large(puzzle.counters[*counter].low) || is_large(puzzle.counters[*counter].high)
        }
        Part::Number(Number::Of(_)) => puzzle.numbered.iter().any(|own| is_large(own.0)),
        Part::Number(Number::Lookup(table, _)) => table.results().any(is_large),
        Part::Number(Number::Arithmetic(_, operations)) => operations.iter().any(|one| match one.operator {
            Operator::Multiply => true,
            Operator::Divide | Operator::Remainder => !matches!(one.operand, Number::Literal(1..)),
            Operator::Add | Operator::Subtract | Operator::Min | Operator::Max | Operator::Distance => false,
        }),
        Part::Number(Number::Bodies(_)) | Part::Condition(Condition::Joined(..)) => true,
        _ => false,
    })
}

fn captures(item: &Item) -> impl Iterator<Item = Capture> {
    [item.capture, item.floor_capture].into_iter().flatten()
}

pub fn bound_by(item: &Item) -> impl Iterator<Item = Variable> {
    let bound = captures(item).filter(|capture| matches!(capture, Capture::Bind(_))).map(Capture::variable);
    bound.chain(item.run.and_then(|run| run.name))
}

/// Whether it uses a variable that one of the brackets binds.
pub fn waits_for(root: Part, brackets: &[Bracket]) -> bool {
    let is_open =
        |variable: &Variable| brackets.iter().flat_map(|bracket| &bracket.items).flat_map(bound_by).contains(variable);
    let is_sought = |things: &Things| match things {
        Things::Pieces(_) => false,
        Things::Matches(search) => search
            .brackets
            .iter()
            .flat_map(|bracket| &bracket.items)
            .flat_map(captures)
            .any(|own| is_open(&own.variable())),
    };
    parts([root]).any(|part| match part {
        Part::Number(number) => match number {
            Number::Of(own) | Number::Corner(_, own) | Number::Length(own) | Number::Label(_, own) => is_open(own),
            Number::Count(things) => is_sought(things),
            Number::Literal(_)
            | Number::Counter(_)
            | Number::Size(_)
            | Number::FirstCorner(..)
            | Number::Arithmetic(..)
            | Number::Facing(_)
            | Number::Lookup(..)
            | Number::If(..)
            | Number::Chosen(_)
            | Number::Link(..)
            | Number::Sum(_)
            | Number::Bodies(_) => false,
        },
        Part::Condition(condition) => match condition {
            Condition::Same(a, b) | Condition::Joined(a, b) | Condition::Linked(a, b) => is_open(a) || is_open(b),
            Condition::Is(own, _) => is_open(own),
            Condition::Exists(things) => is_sought(things),
            Condition::Not(_)
            | Condition::And(_)
            | Condition::Or(_)
            | Condition::If(_)
            | Condition::Compare(..)
            | Condition::AllOn(_)
            | Condition::At(..)
            | Condition::Shows(..)
            | Condition::Sorted
            | Condition::Among(..)
            | Condition::HasValue(_) => false,
        },
        Part::Step(_) | Part::Rule(_) => true,
    })
}
