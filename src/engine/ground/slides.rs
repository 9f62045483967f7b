//! Grounds the slides of one piece along a line.

use smallvec::smallvec;

use super::{Bound, Emit, Grounder, Refusal, values_of};
use crate::engine::core::{CONTENT, Expr, Program, Slide};
use crate::engine::model::*;
use crate::puzzle::Reach;
use crate::puzzle::board::Piece;
use crate::puzzle::rules::slides::{is_lengthwise, stepped};

/// A long slide with more pairs of start and end than this in one direction is not worth an op for each.
const MOST_ENDS: usize = 1 << 15;

/// Pieces that slide alike: those of one rigid shape, or of one cell.
pub enum Mover {
    Rigid(Shape),
    Single(Values),
}

impl Mover {
    pub fn by_label(self) -> Vec<Mover> {
        match self {
            Mover::Single(values) => values.iter().map(|value| Mover::Single(Values::of(value))).collect(),
            rigid => vec![rigid],
        }
    }

    /// Rows and columns from its first cell.
    pub fn offsets(&self) -> &[(isize, isize)] {
        match self {
            Mover::Rigid(shape) => &shape.offsets,
            Mover::Single(_) => &[(0, 0)],
        }
    }

    pub fn part(&self, nth: usize) -> Values {
        match self {
            Mover::Rigid(shape) => Values::of(shape.first + nth as Value),
            Mover::Single(values) => *values,
        }
    }

    /// The op that takes it from some cells to others, whatever lies between.
    pub fn leap(&self, from: &[usize], to: &[usize]) -> Op {
        let mut op = Op::default();
        op.tests.extend(from.iter().enumerate().map(|(nth, &cell)| (cell as Var, self.part(nth))));
        let entered = to.iter().filter(|cell| !from.contains(cell));
        op.tests.extend(entered.map(|&cell| (cell as Var, Values::of(EMPTY))));
        put_down(&mut op, self, from, to);
        op
    }
}

/// Whether a slide moves just the piece that it picks, and that along a line.
pub fn is_simple(slide: &Slide, program: &Program) -> bool {
    slide.reach != Reach::AnyPath && moves_one_piece(slide, program)
}

/// Whether it does so by one cell, and on no condition.
pub fn is_bare(slide: &Slide, program: &Program) -> bool {
    let is_free = slide.pick.tests.is_empty() && slide.arrival == Expr::TRUE;
    is_free && slide.reach == Reach::OneCell && moves_one_piece(slide, program)
}

pub fn moves_one_piece(slide: &Slide, program: &Program) -> bool {
    let picked = program.alphabet.whole_pieces(&slide.piece().classes[CONTENT]);
    slide.pushes.is_clear() && picked.is_disjoint(&program.joinable())
}

impl<'a> Grounder<'a> {
    pub(super) fn movers(&self, slide: &Slide) -> Vec<Mover> {
        let (values, vocabulary) = (values_of(&slide.piece().classes[CONTENT]), &self.model.vocabulary);
        let singles: Values = values.iter().filter(|&value| vocabulary.shape(value).is_none()).collect();
        let shapes = vocabulary.shapes.iter().filter(|shape| values.has(shape.first)).cloned().map(Mover::Rigid);
        shapes.chain((!singles.is_empty()).then_some(Mover::Single(singles))).collect()
    }

    /// The mover's cells with its first at the given one, if it can ever be there.
    pub(super) fn placed(&self, mover: &Mover, first: usize) -> Option<Piece> {
        let can_hold = |(nth, &cell): (usize, &usize)| !(self.model.domains[cell] & mover.part(nth)).is_empty();
        if !can_hold((0, &first)) {
            return None;
        }
        let cells = match mover {
            Mover::Rigid(shape) => shape.at(&self.program.layout, first)?,
            Mover::Single(_) => smallvec![first],
        };
        cells.iter().enumerate().all(can_hold).then_some(cells)
    }

    fn has_too_many_ends(&self, slide: &Slide, movers: usize) -> bool {
        let (layout, most) = (&self.program.layout, MOST_ENDS / movers.max(1));
        let is_open = |cell: &usize| self.model.domains[*cell].has(EMPTY);
        let step = |cell: &usize| layout.step(*cell, slide.ways[0]).filter(is_open);
        let line = |from| std::iter::successors(step(&from), step).take_while(move |&to| to != from);
        let mut ends = (0..layout.cells()).filter(is_open).flat_map(line);
        slide.reach != Reach::OneCell
            && layout.cells() * layout.rows.max(layout.columns) > most
            && ends.nth(most).is_some()
    }

    /// For one that [is simple](is_simple).
    pub(super) fn slide(&mut self, slide: &Slide, emit: &mut Emit<'_, 'a>) -> Result<(), Refusal> {
        let (layout, item, movers) = (&self.program.layout, slide.piece(), self.movers(slide));
        if self.has_too_many_ends(slide, movers.len()) {
            return Err(Refusal::TooManyMoves);
        }
        for mover in movers {
            for first in 0..layout.cells() {
                let Some(piece) = self.placed(&mover, first) else { continue };
                if slide.lengthwise && !is_lengthwise(layout, &piece, slide.ways[0]) {
                    break;
                }
                let mut op = Op::default();
                op.tests.reserve_exact(piece.len() + piece.len().div_ceil(2));
                let parts = piece.iter().enumerate();
                op.tests.extend(parts.map(|(nth, &cell)| (cell as Var, mover.part(nth) & self.model.domains[cell])));
                self.bind_item(item.place, item.symbols, Some(first));
                if let Some(symbol) = mover.part(0).only() {
                    self.bind(item.symbols[CONTENT], Bound::Known(symbol.into()));
                }
                if self.add_tests(&mut op, &slide.pick.tests)?.is_some() {
                    self.ends(slide, &mover, &piece, op, emit)?;
                }
            }
        }
        Ok(())
    }

    /// `op` finds the piece.
    fn ends(
        &mut self,
        slide: &Slide,
        mover: &Mover,
        piece: &Piece,
        mut op: Op,
        emit: &mut Emit<'_, 'a>,
    ) -> Result<(), Refusal> {
        let (layout, way, empty) = (&self.program.layout, slide.ways[0], Values::of(EMPTY));
        let (mut next, mut length) = (stepped(layout, piece, way), 0);
        while let Some(end) = next.take().filter(|end| end[0] != piece[0]) {
            let mut entered = end.iter().filter(|cell| !piece.contains(cell));
            if entered.any(|&cell| op.require(cell as Var, empty, &self.model.domains).is_none()) {
                break;
            }
            self.spend(1 + op.tests.len() / 8)?;
            length += 1;
            self.bind(slide.end, Bound::Known(end[0] as i64));
            self.bind(slide.length, Bound::Known(length));

            let mut arrived = if slide.reach == Reach::OneCell {
                std::mem::take(&mut op)
            } else {
                next = stepped(layout, &end, way);
                op.clone()
            };
            if self.add_tests(&mut arrived, [&slide.arrival])?.is_none() {
                continue;
            }
            put_down(&mut arrived, mover, piece, &end);
            let Some(beyond) = next.as_ref().filter(|_| slide.reach == Reach::UntilBlocked) else {
                emit(self, arrived)?;
                continue;
            };
            // One op for each cell that can be the first to be in the way.
            for &cell in beyond.iter().filter(|cell| !piece.contains(cell)) {
                let mut blocked = arrived.clone();
                if blocked.require(cell as Var, !empty, &self.model.domains).is_some() {
                    emit(self, blocked)?;
                }
                if arrived.require(cell as Var, empty, &self.model.domains).is_none() {
                    break;
                }
            }
        }
        Ok(())
    }
}

fn put_down(op: &mut Op, mover: &Mover, from: &[usize], to: &[usize]) {
    let left = || from.iter().filter(|cell| !to.contains(cell));
    op.writes.reserve_exact(left().count() + to.len());
    left().for_each(|&cell| op.writes.push((cell as Var, Source::Const(EMPTY))));
    for (nth, &cell) in to.iter().enumerate() {
        op.writes.push((cell as Var, mover.part(nth).only().map_or(Source::Copy(from[0] as Var), Source::Const)));
    }
}
