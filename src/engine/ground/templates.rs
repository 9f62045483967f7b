//! Grounds the plainest slides once, in the top left corner, and only notes where else they fit.

use super::slides::{self, Mover};
use super::{Grounder, Refusal};
use crate::engine::core::{Action, Slide, Stmt};
use crate::engine::model::{Cost, Op, Ops, Placed, Template, Var};
use crate::puzzle::board::Piece;
use crate::puzzle::rules::slides::is_lengthwise;

impl<'a> Grounder<'a> {
    /// All the moves, if each takes a piece of a known label one cell on, and no place is unlike another.
    pub(super) fn templates(&mut self) -> Result<Option<Ops>, Refusal> {
        let program = self.program;
        if program.layout.wrap || program.layout.has_fences() || program.has_later_steps() {
            return Ok(None);
        }
        let Some(slides) = program.actions.iter().map(|action| self.plain_slide(action)).collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };

        let mut templates = Vec::new();
        for (action, (slide, cost)) in program.actions.iter().zip(slides) {
            for mover in self.movers(slide) {
                let Some(Template { op, shifts }) = self.template(slide, &mover) else { continue };
                self.spend(shifts.len() * (1 + op.tests.len() / 8))?;
                templates.push(Template { op: Op { cost: Cost::Fixed(cost), origin: action.origin, ..op }, shifts });
            }
        }
        Ok(Some(Ops::stamped(templates)))
    }

    /// The slide that is all of an action, and its cost.
    fn plain_slide(&self, action: &'a Action) -> Option<(&'a Slide, u64)> {
        let [Stmt::Slide(slide)] = &action.steps[..] else { return None };
        let has_one_label = |mover: &Mover| mover.part(0).only().is_some();
        let is_plain = slides::is_bare(slide, self.program) && self.movers(slide).iter().all(has_one_label);
        let cost = u64::try_from(action.cost.constant()?).ok()?;
        is_plain.then_some((slide, cost))
    }

    /// `None` if the piece can go that way nowhere.
    fn template(&self, slide: &Slide, mover: &Mover) -> Option<Template> {
        let (layout, way) = (&self.program.layout, slide.ways[0]);
        let (down, right) = layout.delta(way);
        let swept = mover.offsets().iter().flat_map(|&(row, column)| [(row, column), (row + down, column + right)]);
        let (top, left, bottom, last) = swept.fold((0, 0, 0, 0), |(top, left, bottom, last), (row, column)| {
            (row.min(top), column.min(left), row.max(bottom), column.max(last))
        });
        let rows = layout.rows.checked_sub(bottom.abs_diff(top)).filter(|&rows| rows > 0)?;
        let columns = layout.columns.checked_sub(last.abs_diff(left)).filter(|&columns| columns > 0)?;

        let cell = |row: isize, column: isize| (row - top) as usize * layout.columns + (column - left) as usize;
        let piece: Piece = mover.offsets().iter().map(|&(row, column)| cell(row, column)).collect();
        let end: Piece = mover.offsets().iter().map(|&(row, column)| cell(row + down, column + right)).collect();
        if slide.lengthwise && !is_lengthwise(layout, &piece, way) {
            return None;
        }

        let (op, mut shifts) = (mover.leap(&piece, &end), Vec::new());
        for row in 0..rows {
            let in_row = (0..columns).map(|column| (row * layout.columns + column) as Var);
            shifts.extend(in_row.filter(|&shift| Placed { op: &op, shift }.may_apply(&self.model.domains)));
        }
        Some(Template { op, shifts })
    }
}
