//! Tells walls from pieces in play, by what the steps do with them.

use super::board::Facing;
use super::*;

impl Puzzle {
    /// Whether no step of play mentions a piece.
    pub fn is_scenery(&self, label: Label) -> bool {
        self.is_left_alone(label, self.move_parts(), |_, _, _| false)
    }

    /// Whether steps, those of `start` too, at most test for a piece, and never move, make or remove it.
    pub fn is_fixed(&self, label: Label) -> bool {
        self.is_left_alone(label, self.move_parts().chain(self.start_parts()), |rule, item, write| match write.piece {
            PieceWrite::Keep => item.capture.is_none_or(|capture| copies(rule, capture) == 0),
            PieceWrite::Label(own) => item.class.only() == Some(own) && item.capture.is_none(),
            PieceWrite::Variable(own) => {
                item.capture.is_some_and(|capture| capture.variable() == own && copies(rule, capture) == 1)
            }
            _ => false,
        })
    }

    /// Whether no rule lays a floor, or replaces it.
    pub fn is_fixed_floor(&self, floor: Floor) -> bool {
        let changes = |(bracket, writes): (&Bracket, &Vec<Write>)| {
            let is_laid = |write: &Write| matches!(write.floor, Some(FloorWrite::Floor(own)) if own == floor);
            let is_asked_for = |item: &Item| item.floors.as_ref().is_some_and(|floors| floors.contains(floor));
            writes.iter().any(is_laid)
                || writes.iter().any(|write| write.floor.is_some()) && bracket.items.iter().any(is_asked_for)
        };
        !self.rules().flat_map(|rule| rule.left.iter().zip(&rule.right)).any(changes)
    }

    /// Whether every move that picks anything on the board picks this piece, and no other would do in its place.
    pub fn is_steered(&self, label: Label) -> bool {
        let picks = |one: &Move| {
            let classes = parts(one.steps.iter().map(Part::Step)).flat_map(|part| match part {
                Part::Step(Step::Slide(slide)) => vec![&slide.class],
                Part::Step(Step::Rule(rule)) => {
                    rule.left.iter().flat_map(|bracket| &bracket.items).map(|item| &item.class).collect()
                }
                _ => Vec::new(),
            });
            classes.map(|class| self.only_label(class) == Some(self.glyphs.bare.label(label))).max()
        };
        self.moves.iter().filter_map(picks).min() == Some(true)
    }

    /// Whether play has steps, and none of them has to do with more than one row.
    pub fn stays_in_its_row(&self) -> bool {
        let are_level =
            |facings: &[Facing]| facings.iter().all(|one| one.direction.is_some_and(|way| way.delta().0 == 0));
        let is_level = |part| match part {
            Part::Step(Step::Slide(slide) | Step::SlideAll(slide)) => are_level(&slide.facings.0),
            Part::Rule(rule) => {
                are_level(&rule.facings.0) && matches!(&rule.left[..], [only] if !only.has_several_rows())
            }
            Part::Step(Step::Cycle(_)) => false,
            _ => true,
        };
        !self.moves.is_empty()
            && self.moves.iter().all(|one| are_level(&one.facings))
            && self.move_parts().chain(self.start_parts()).all(is_level)
    }

    /// Whether a slide may move a piece that it did not pick: by pushing it, or as part of a body.
    pub fn may_drag(&self, slide: &Slide, label: Label) -> bool {
        let mut leaders = slide.class.iter().chain(slide.pushing.iter().flat_map(Class::iter));
        self.may_join(label) && leaders.any(|leader| self.may_join(leader))
            || label.is_piece() && slide.pushing.as_ref().is_some_and(|class| class.contains(label))
    }

    pub fn may_join(&self, label: Label) -> bool {
        // A repeat of the first cell's variable admits any piece, but matches only what that cell does.
        let admits = |item: &Item| item.class.contains(label) && !matches!(item.capture, Some(Capture::Same(_)));
        label.is_piece() && self.joints.iter().flat_map(|joint| &joint.brackets[0].items).any(admits)
    }

    /// `is_excused` says of a cell's two sides whether to pass over them.
    fn is_left_alone<'p>(
        &self,
        label: Label,
        mut parts: impl Iterator<Item = Part<'p>>,
        is_excused: impl Fn(&Rule, &Item, &Write) -> bool,
    ) -> bool {
        let is_touched = |rule: &Rule, bracket: &Bracket, writes: &[Write]| {
            let (mut items, mut written): (Vec<_>, Vec<_>) =
                (bracket.items.iter().map(Some).collect(), writes.iter().map(Some).collect());
            for at in opposite_cells(&bracket.items, writes) {
                if is_excused(rule, &bracket.items[at], &writes[at]) {
                    (items[at], written[at]) = (None, None);
                }
            }
            items.into_iter().flatten().any(|item| self.asks_for(item, label))
                || written
                    .into_iter()
                    .flatten()
                    .any(|write| matches!(write.piece, PieceWrite::Label(own) if own == label))
        };
        !parts.any(|part| match part {
            Part::Step(Step::Slide(slide) | Step::SlideAll(slide)) => {
                slide.class.contains(label) && self.may_equal(slide.capture, label) || self.may_drag(slide, label)
            }
            Part::Rule(rule) => rule.left.iter().zip(&rule.right).any(|(left, right)| is_touched(rule, left, right)),
            Part::Step(Step::Cycle(_)) => !self.is_rigid(label),
            _ => false,
        })
    }

    /// A class that takes even the edge asks for nothing in particular.
    fn asks_for(&self, item: &Item, label: Label) -> bool {
        item.class.contains(label) && !item.class.contains(Label::EDGE) && self.may_equal(item.capture, label)
    }

    /// A variable's second use admits any piece, but matches only what its first did.
    fn may_equal(&self, capture: Option<Capture>, label: Label) -> bool {
        let Some(Capture::Same(variable)) = capture else { return true };
        let binds = |capture, class: &Class| capture == Some(Capture::Bind(variable)) && class.contains(label);
        self.move_parts().chain(self.start_parts()).any(|part| match part {
            Part::Step(Step::Slide(slide)) => binds(slide.capture, &slide.class),
            Part::Rule(rule) => {
                rule.left.iter().flat_map(|bracket| &bracket.items).any(|item| binds(item.capture, &item.class))
            }
            _ => false,
        })
    }
}

/// How many cells a rule fills with what a variable holds.
fn copies(rule: &Rule, capture: Capture) -> usize {
    let writes = rule.right.iter().flatten();
    writes.filter(|write| matches!(write.piece, PieceWrite::Variable(own) if own == capture.variable())).count()
}

/// The indices that are one cell on both sides however long the runs are: before the first, and after the last.
fn opposite_cells(items: &[Item], writes: &[Write]) -> impl Iterator<Item = usize> {
    let is_single = |&at: &usize| items[at].run.is_none() && writes[at].run.is_none();
    (0..items.len()).take_while(is_single).chain((0..items.len()).rev().take_while(is_single))
}
