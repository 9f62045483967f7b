//! Grounds slides.

use std::sync::Arc;

use smallvec::smallvec;

use super::{Bound, Emit, Grounder, Refusal, Scope, faced};
use crate::engine::model::*;
use crate::puzzle::board::{Direction, Facing, Piece};
use crate::puzzle::rules::slides::{may_go, stepped};
use crate::puzzle::{Capture, Reach, Slide};

/// Pieces that slide alike: those of one rigid shape, or of one cell.
#[derive(Clone)]
pub enum Mover {
    Rigid(Shape),
    Single(Values),
}

impl Mover {
    pub fn part(&self, nth: usize) -> Values {
        match self {
            Mover::Rigid(shape) => Values::of(shape.first + nth as Value),
            Mover::Single(values) => *values,
        }
    }
}

impl<'a> Grounder<'a> {
    pub(super) fn movers(&self, slide: &Slide) -> Vec<Mover> {
        let values = self.vocabulary.contents_where(|label| label.is_piece() && slide.class.contains(label));
        let singles: Values = values.iter().filter(|&value| self.vocabulary.shape(value).is_none()).collect();
        let shapes = self.vocabulary.shapes.iter().filter(|shape| values.has(shape.first)).cloned().map(Mover::Rigid);
        shapes.chain((!singles.is_empty()).then_some(Mover::Single(singles))).collect()
    }

    pub(super) fn movers_of_one_label(&self, slide: &Slide) -> Vec<Mover> {
        let each = self.movers(slide).into_iter().flat_map(|mover| match mover {
            Mover::Single(values) => values.iter().map(|value| Mover::Single(Values::of(value))).collect(),
            rigid => vec![rigid],
        });
        each.collect()
    }

    /// The mover's cells with its first at the given one, if it can ever be there.
    pub(super) fn placed(&self, mover: &Mover, first: usize) -> Option<Piece> {
        if (self.domains[first] & mover.part(0)).is_empty() {
            return None;
        }
        let cells = match mover {
            Mover::Rigid(shape) => shape.at(&self.vocabulary.layout, first)?,
            Mover::Single(_) => smallvec![first],
        };
        cells.iter().enumerate().all(|(nth, &cell)| !(self.domains[cell] & mover.part(nth)).is_empty()).then_some(cells)
    }

    /// Makes an op test for the piece, and binds the slide's variable.
    pub(super) fn pick_up(&self, op: &mut Op, slide: &Slide, mover: &Mover, piece: &Piece, scope: &mut Scope) {
        op.tests.reserve_exact(piece.len() + piece.len().div_ceil(2));
        op.tests
            .extend(piece.iter().enumerate().map(|(nth, &cell)| (cell as Var, mover.part(nth) & self.domains[cell])));
        match slide.capture {
            Some(Capture::Bind(variable)) => scope[variable.0] = Bound::Live(piece[0] as Var),
            Some(Capture::Same(variable)) => op.add_guard(self.same(scope[variable.0], Bound::Live(piece[0] as Var))),
            None => {}
        }
    }

    fn slide_guard(&mut self, op: &Op, slide: &Slide, scope: &Scope) -> Result<Term, Refusal> {
        self.knowing(op, |grounder| grounder.guard(&slide.guard, scope))
    }

    /// Whether a long slide has more pairs of start and end than are worth an op each.
    fn has_too_many_ends(&self, slide: &Slide, direction: Direction) -> bool {
        let (layout, movers) = (self.game.layout(), self.movers(slide).len());
        let most = self.effort.most_slide_ends / movers.max(1);
        let step = |cell: &usize| layout.step(*cell, direction).filter(|&to| self.domains[to].has(EMPTY));
        let line = |from| std::iter::successors(step(&from), step).take_while(move |&to| to != from);
        let starts = (0..layout.cells()).filter(|&cell| self.domains[cell].has(EMPTY));
        layout.cells() * layout.rows.max(layout.columns) > most && starts.flat_map(line).nth(most).is_some()
    }

    pub(super) fn slides(
        &mut self,
        slide: &Slide,
        direction: Direction,
        scope: &Scope,
        emit: &mut Emit<'_, 'a>,
    ) -> Result<(), Refusal> {
        if slide.reach != Reach::OneCell && slide.end.is_none() && self.has_too_many_ends(slide, direction) {
            return self.roams(slide, &[direction], scope, emit);
        }
        let (layout, empty) = (self.game.layout(), Values::of(EMPTY));
        let mut scope = faced(scope, slide.facing, Facing::toward(direction)).into_owned();
        let pushed = slide.pushing.as_ref().map(|class| self.values_of(class) & self.pieces());
        for mover in if slide.end.is_some() { self.movers_of_one_label(slide) } else { self.movers(slide) } {
            for first in 0..layout.cells() {
                let Some(piece) = self.placed(&mover, first) else { continue };
                if !may_go(layout, slide, &piece, direction) {
                    break;
                }
                let mut op = Op::default();
                self.pick_up(&mut op, slide, &mover, &piece, &mut scope);
                if slide.end.is_none() {
                    let guard = self.slide_guard(&op, slide, &scope)?;
                    op.add_guard(guard);
                }
                let (mut next, mut length) = (stepped(layout, &piece, direction), 0);
                while let Some(end) = next.filter(|end| end[0] != piece[0]) {
                    length += 1;
                    let mut end_guard = Term::TRUE;
                    if let Some((variable, value)) = slide.end.zip(mover.part(0).only()) {
                        scope[variable.0] = self.arrival(value, end[0], length);
                        end_guard = self.slide_guard(&op, slide, &scope)?;
                    }
                    if let Some(pushed) = pushed {
                        op.add_guard(end_guard);
                        self.trains(op, (first, direction), pushed, &scope, emit)?;
                        break;
                    }
                    let mut entered = end.iter().filter(|cell| !piece.contains(cell));
                    if entered.any(|&cell| op.require(cell as Var, empty, &self.domains).is_none()) {
                        break;
                    }
                    self.spend(1 + op.tests.len() / 8)?;
                    if slide.reach == Reach::OneCell {
                        op.add_guard(end_guard);
                        put_down(&mut op, &mover, &piece, &end);
                        emit(self, op, &scope, None)?;
                        break;
                    }
                    let mut arrived = op.clone();
                    arrived.add_guard(end_guard);
                    put_down(&mut arrived, &mover, &piece, &end);
                    next = stepped(layout, &end, direction);
                    let Some(beyond) = next.as_ref().filter(|_| slide.reach == Reach::UntilBlocked) else {
                        emit(self, arrived, &scope, None)?;
                        continue;
                    };
                    // One op for each cell that can be the first to be in the way.
                    for &cell in beyond.iter().filter(|cell| !piece.contains(cell)) {
                        let mut blocked = arrived.clone();
                        if blocked.require(cell as Var, !empty, &self.domains).is_some() {
                            emit(self, blocked, &scope, None)?;
                        }
                        if arrived.require(cell as Var, empty, &self.domains).is_none() {
                            break;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// The steps between the places that a piece can have, if it has any.
    pub(super) fn roam_map(
        &mut self,
        slide: &Slide,
        mover: &Mover,
        ways: &[Direction],
    ) -> Result<Option<Arc<RoamMap>>, Refusal> {
        let layout = self.game.layout();
        self.spend(layout.cells() * 2)?;
        let pieces: Vec<Piece> = (0..layout.cells()).filter_map(|first| self.placed(mover, first)).collect();
        let Some(some) = pieces.first() else { return Ok(None) };
        let steps = pieces.iter().flat_map(|piece| {
            let ways = ways.iter().filter(|&&way| may_go(layout, slide, piece, way));
            ways.filter_map(|&way| Some((piece[0], stepped(layout, piece, way)?[0] as u32)))
        });
        let steps = steps.filter(|&(_, to)| self.placed(mover, to as usize).is_some());
        let map = RoamMap {
            count: layout.cells(),
            offsets: some.iter().map(|cell| cell - some[0]).collect(),
            neighbours: Lists::new(layout.cells(), steps),
        };
        Ok(Some(Arc::new(map)))
    }

    /// An op that lifts each piece, with the map on which it then roams.
    pub(super) fn roams(
        &mut self,
        slide: &Slide,
        ways: &[Direction],
        scope: &Scope,
        emit: &mut Emit<'_, 'a>,
    ) -> Result<(), Refusal> {
        let mut scope = faced(scope, slide.facing, Facing::toward(ways[0])).into_owned();
        for mover in self.movers_of_one_label(slide) {
            let Some(map) = self.roam_map(slide, &mover, ways)? else { continue };
            for first in (0..map.count).filter(|&first| map.beside(first).next().is_some()) {
                let piece: &Piece = &map.cells(first).collect();
                let mut op = Op::default();
                self.pick_up(&mut op, slide, &mover, piece, &mut scope);
                let guard = self.slide_guard(&op, slide, &scope)?;
                op.writes.extend(piece.iter().map(|&cell| (cell as Var, Source::Const(EMPTY))));
                let (from, parts) = (piece[0], (0..piece.len()).filter_map(|nth| mover.part(nth).only()).collect());
                emit(self, op, &scope, Some(Roam { guard, parts, from, reach: slide.reach, map: Arc::clone(&map) }))?;
            }
        }
        Ok(())
    }

    pub(super) fn shove(&mut self, slide: &Slide, direction: Direction, scope: &Scope) -> Result<Shove, Refusal> {
        let layout = self.game.layout();
        self.spend(layout.cells())?;
        let willing = self.movers(slide).into_iter().map(|mover| match &mover {
            Mover::Single(values) => *values,
            Mover::Rigid(shape) => match (0..layout.cells()).find_map(|first| shape.at(layout, first)) {
                Some(piece) if may_go(layout, slide, &piece, direction) => {
                    (shape.first..shape.first + piece.len() as Value).collect()
                }
                _ => Values::NONE,
            },
        });
        let movers = willing.fold(Values::NONE, |all, values| all | values);
        Ok(Shove {
            guard: self.guard(&slide.guard, &faced(scope, slide.facing, Facing::toward(direction)))?,
            direction,
            movers,
            until_blocked: slide.reach == Reach::UntilBlocked,
        })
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
