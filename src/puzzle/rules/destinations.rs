//! The places that a goal names and no floor shows, so that a view can mark them.

use itertools::Itertools;

use super::{Game, Turn};
use crate::puzzle::board::{Cell, Direction, Label, Piece};
use crate::puzzle::{Class, Condition, Number, Part, Search, Step, Things, parts};

/// Where a goal wants a piece.
#[derive(Debug, PartialEq, Eq)]
pub struct Destination {
    pub label: Label,
    /// In reading order.
    pub cells: Vec<usize>,
}

impl Game<'_> {
    /// Those of `Piece at (row, column)`, and of `some(right [Piece edge])` and its like.
    pub fn destinations(&self) -> Vec<Destination> {
        let mut wanted = self.puzzle.goals.iter().map(|goal| &goal.condition).collect_vec();
        let mut destinations = Vec::new();
        while let Some(condition) = wanted.pop() {
            match condition {
                Condition::And(sides) | Condition::Or(sides) => wanted.extend(sides.iter()),
                Condition::At(selection, place) => destinations.extend(self.place(&selection.class, place)),
                Condition::Exists(Things::Matches(search)) => destinations.extend(self.side(search)),
                _ => {}
            }
        }
        destinations
    }

    /// The cells that a piece of the class would cover there; or only the corner, if they differ in shape.
    fn place(&self, class: &Class, [row, column]: &[Number; 2]) -> Option<Destination> {
        let layout = self.layout();
        let (top, left) = (self.fixed_index(row)?, self.fixed_index(column)?);
        let shape = |piece: Piece| {
            let corner = layout.corner(&piece);
            let places = piece.into_iter().map(|cell| layout.place(cell));
            places.map(|(row, column)| (row - corner.0, column - corner.1)).collect_vec()
        };
        let pieces = self.setup.start.pieces(layout, |label| class.contains(label));
        let shape = pieces.map(shape).all_equal_value().unwrap_or_else(|_| vec![(0, 0)]);
        let cell = |(down, right): (usize, usize)| {
            let (row, column) = (top.checked_add(down)?, left.checked_add(right)?);
            (row < layout.rows && column < layout.columns).then(|| row * layout.columns + column)
        };
        Some(Destination { label: class.iter().next()?, cells: shape.into_iter().map(cell).collect::<Option<_>>()? })
    }

    /// A row or column, from 0, that is the same in every state.
    fn fixed_index(&self, number: &Number) -> Option<usize> {
        let is_fixed =
            |part| matches!(part, Part::Number(Number::Literal(_) | Number::Size(_) | Number::Arithmetic(..)));
        if !parts([Part::Number(number)]).all(is_fixed) {
            return None;
        }
        let turn = Turn::new(*self);
        usize::try_from(turn.number(number, &self.setup.start, &mut turn.no_variables()).ok()?).ok()?.checked_sub(1)
    }

    /// The cells along the edge that a piece has to touch.
    fn side(&self, search: &Search) -> Option<Destination> {
        let ([facing], [bracket], None) = (&search.facings[..], &search.brackets[..], &search.guard) else {
            return None;
        };
        let [piece, beyond] = &bracket.items[..] else { return None };
        let label = self.puzzle.only_label(&piece.class).filter(|label| label.is_piece() && piece.floors.is_none())?;
        if bracket.has_several_rows() || beyond.class.only() != Some(Label::EDGE) {
            return None;
        }
        let (layout, cells, side) = (self.layout(), &self.setup.start.cells, facing.forward());
        let lane = |cell| {
            let (row, column) = layout.place(cell);
            if matches!(side, Direction::Left | Direction::Right) { row } else { column }
        };
        let keeps_lane = self.puzzle.move_parts().any(
            |part| matches!(part, Part::Step(Step::Slide(slide)) if slide.lengthwise && slide.class.contains(label)),
        );
        let lanes = cells.iter().positions(|cell| cell.label() == label).map(lane).collect_vec();
        let is_last = |cell| layout.step(cell, side).is_none_or(|next| cells[next] == Cell::VOID);
        let is_wanted =
            |&cell: &usize| !cells[cell].is_void() && is_last(cell) && (!keeps_lane || lanes.contains(&lane(cell)));
        Some(Destination { label, cells: (0..cells.len()).filter(is_wanted).collect() })
    }
}
