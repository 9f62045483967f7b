//! Walks over everything that a puzzle's statements contain.

use super::*;

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Step(&'a Step),
    Rule(&'a Rule),
    Condition(&'a Condition),
    Number(&'a Number),
}

/// The given parts and all that is inside them, each before its own parts.
pub fn parts<'a>(roots: impl IntoIterator<Item = Part<'a>>) -> impl Iterator<Item = Part<'a>> {
    let mut stack: Vec<Part> = roots.into_iter().collect();
    stack.reverse();
    std::iter::from_fn(move || {
        let part = stack.pop()?;
        stack.extend(part.children().into_iter().rev());
        Some(part)
    })
}

impl<'a> Part<'a> {
    fn children(self) -> Vec<Part<'a>> {
        let guard = |guard: &'a Option<Guard>| guard.iter().map(|guard| Part::Condition(&guard.condition));
        match self {
            Part::Step(Step::Slide(slide) | Step::SlideAll(slide)) => guard(&slide.guard).collect(),
            Part::Step(Step::Rule(rule)) => vec![Part::Rule(rule)],
            Part::Step(Step::Forced(_, rules, _)) => rules.iter().map(Part::Rule).collect(),
            Part::Step(Step::Repeat(steps) | Step::SettleSteps(steps, _)) => steps.iter().map(Part::Step).collect(),
            Part::Step(Step::Choose(choose)) => {
                let ends = if let Values::Range(ends) = &choose.values { &ends[..] } else { &[] };
                ends.iter().map(Part::Number).chain(guard(&choose.guard)).collect()
            }
            Part::Step(Step::Cycle(_)) => Vec::new(),
            Part::Rule(rule) => {
                let computed = rule.right.iter().flatten().flat_map(Write::numbers);
                let numbers = rule.sets.iter().map(|(_, number)| number).chain(computed);
                guard(&rule.guard).chain(numbers.map(Part::Number)).collect()
            }
            Part::Condition(condition) => condition.children(),
            Part::Number(number) => number.children(),
        }
    }
}

impl Condition {
    fn children(&self) -> Vec<Part<'_>> {
        match self {
            Condition::Not(inner) => vec![Part::Condition(inner)],
            Condition::And(sides) | Condition::Or(sides) => sides.iter().map(Part::Condition).collect(),
            Condition::If(three) => three.iter().map(Part::Condition).collect(),
            Condition::Compare(_, pair) | Condition::At(_, pair) => pair.iter().map(Part::Number).collect(),
            Condition::Exists(things) => things.children(),
            Condition::Among(number, _) | Condition::HasValue(number) => vec![Part::Number(number)],
            Condition::Same(..)
            | Condition::Is(..)
            | Condition::AllOn(_)
            | Condition::Shows(..)
            | Condition::Sorted
            | Condition::Joined(..)
            | Condition::Linked(..) => Vec::new(),
        }
    }
}

impl Number {
    fn children(&self) -> Vec<Part<'_>> {
        match self {
            Number::Count(things) => things.children(),
            Number::Arithmetic(first, operations) => {
                let operands = operations.iter().map(|operation| &operation.operand);
                [&**first].into_iter().chain(operands).map(Part::Number).collect()
            }
            Number::Lookup(_, keys) => keys.iter().map(Part::Number).collect(),
            Number::If(condition, pair) => {
                vec![Part::Condition(condition), Part::Number(&pair[0]), Part::Number(&pair[1])]
            }
            Number::Sum(sum) => {
                sum.search.guard.iter().map(Part::Condition).chain([Part::Number(&sum.number)]).collect()
            }
            Number::Literal(_)
            | Number::Chosen(_)
            | Number::Link(..)
            | Number::Counter(_)
            | Number::Of(_)
            | Number::Size(_)
            | Number::Corner(..)
            | Number::FirstCorner(..)
            | Number::Length(_)
            | Number::Label(..)
            | Number::Facing(_)
            | Number::Bodies(_) => Vec::new(),
        }
    }
}

impl Things {
    fn children(&self) -> Vec<Part<'_>> {
        match self {
            Things::Pieces(_) => Vec::new(),
            Things::Matches(search) => search.guard.iter().map(Part::Condition).collect(),
        }
    }
}

impl Move {
    /// Everything in its steps.
    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        parts(self.steps.iter().map(Part::Step))
    }
}

impl Puzzle {
    /// Everything in the moves, `after`, `joined` and `never`: what playing needs.
    pub fn move_parts(&self) -> impl Iterator<Item = Part<'_>> {
        let steps = self.moves.iter().flat_map(|one| &one.steps).chain(&self.after).map(Part::Step);
        let costs = self.moves.iter().filter_map(|one| one.cost.as_ref()).map(|(cost, _)| Part::Number(cost));
        let joints = self.joints.iter().flat_map(|joint| &joint.guard);
        let conditions = joints.chain(self.nevers.iter().map(|test| &test.condition));
        parts(steps.chain(costs).chain(conditions.map(Part::Condition)))
    }

    pub fn start_parts(&self) -> impl Iterator<Item = Part<'_>> {
        parts(self.start.iter().map(Part::Step))
    }

    pub fn after_parts(&self) -> impl Iterator<Item = Part<'_>> {
        parts(self.after.iter().map(Part::Step))
    }

    pub fn all_parts(&self) -> impl Iterator<Item = Part<'_>> {
        let tests = self.goals.iter().chain(&self.requirements).map(|test| Part::Condition(&test.condition));
        let score = self.score.iter().map(|score| Part::Number(&score.number));
        self.move_parts().chain(self.start_parts()).chain(parts(tests.chain(score)))
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.move_parts().filter_map(|part| match part {
            Part::Rule(rule) => Some(rule),
            _ => None,
        })
    }

    /// Every comparison of the board with a drawing.
    pub fn comparisons(&self) -> impl Iterator<Item = (Drawing, &Span)> {
        self.all_parts().filter_map(|part| match part {
            Part::Condition(Condition::Shows(drawing, span)) => Some((*drawing, span)),
            _ => None,
        })
    }

    pub fn uses_target(&self) -> bool {
        self.comparisons().any(|(drawing, _)| drawing == Drawing::Target)
    }
}
