//! What the later wings ask about the form of a spec's moves. They need not know the kinds of step.

use itertools::Itertools;

use super::{Class, Move, Number, Part, PieceWrite, Puzzle, Slide, Step, Write};
use crate::puzzle::board::Label;
use crate::text::source::Span;

impl Move {
    pub fn begins_with_slide(&self) -> bool {
        matches!(self.steps[0], Step::Slide(_))
    }

    /// Whether its first step acts on the whole board, and so picks no piece.
    pub fn begins_everywhere(&self) -> bool {
        matches!(self.steps[0], Step::SlideAll(_) | Step::Forced(..) | Step::SettleSteps(..))
    }

    /// Whether its first step is a rule that writes a piece by its number.
    pub fn begins_by_numbering(&self) -> bool {
        let Step::Rule(rule) = &self.steps[0] else { return false };
        rule.right.iter().flatten().any(|write| matches!(write.piece, PieceWrite::Numbered(_)))
    }

    pub fn is_one_slide(&self) -> bool {
        matches!(self.steps[..], [Step::Slide(_)])
    }

    /// The `slide all` that is all of it, if that has no condition and a fixed cost.
    pub fn bare_shove(&self) -> Option<&Slide> {
        match (&self.steps[..], &self.cost) {
            ([Step::SlideAll(slide @ Slide { guard: None, .. })], None | Some((Number::Literal(_), _))) => Some(slide),
            _ => None,
        }
    }
}

impl Puzzle {
    pub fn has_repeat(&self) -> bool {
        self.move_parts().any(|part| matches!(part, Part::Step(Step::Repeat(_))))
    }

    /// Whether some move slides, or has a pattern of several cells side by side.
    pub fn follows_the_grid(&self) -> bool {
        self.move_parts().any(|part| match part {
            Part::Step(Step::Slide(_) | Step::SlideAll(_)) => true,
            Part::Rule(rule) => rule.left.iter().any(|bracket| bracket.items.len() > 1),
            _ => false,
        })
    }

    /// The names of the moves that do nothing but take a piece to another cell.
    pub fn walks_of(&self, walker: Label) -> Vec<&str> {
        let is_own = |label: Label| label == walker || label == Label::EMPTY;
        let is_own_class = |class: &Class| class.iter().all(is_own);
        let is_own_write =
            |write: &Write| write.floor.is_none() && !matches!(write.piece, PieceWrite::Label(label) if !is_own(label));
        let is_walk = |step: &Step| match step {
            Step::Slide(slide) => is_own_class(&slide.class) && slide.pushing.is_none(),
            Step::Rule(rule) => {
                rule.left.iter().flat_map(|bracket| &bracket.items).all(|item| is_own_class(&item.class))
                    && rule.right.iter().flatten().all(is_own_write)
            }
            _ => false,
        };
        let is_walking =
            |name: &&str| self.moves.iter().filter(|one| one.name == *name).flat_map(|one| &one.steps).all(is_walk);
        self.moves.iter().map(|one| one.name.as_str()).unique().filter(is_walking).collect()
    }

    /// The puzzle without each step of `after` in turn; or, where a step has several rules, without each of those.
    pub fn without_each_after_rule(&self) -> impl Iterator<Item = (Span, Puzzle)> {
        let places = self.after.iter().enumerate().flat_map(|(index, step)| match step {
            Step::Forced(_, rules, _) if rules.len() > 1 => {
                rules.iter().enumerate().map(|(nth, rule)| (index, Some(nth), &rule.span)).collect()
            }
            Step::Forced(_, rules, _) => rules.iter().map(|rule| (index, None, &rule.span)).collect(),
            Step::SettleSteps(_, span) => vec![(index, None, span)],
            Step::SlideAll(slide) => vec![(index, None, &slide.span)],
            // These leave the player a choice, and so are never in `after`.
            _ => Vec::new(),
        });
        places.map(|(index, rule, span)| {
            let mut fewer = self.without(&[""; 0]);
            match (&mut fewer.after[index], rule) {
                (Step::Forced(_, rules, _), Some(nth)) => drop(rules.remove(nth)),
                _ => drop(fewer.after.remove(index)),
            }
            (span.clone(), fewer)
        })
    }
}
