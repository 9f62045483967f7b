//! Slides of one piece, and of all.

use std::sync::Arc;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::Compiler;
use super::board::{Board, Context, Finder};
use super::bodies::Joints;
use super::expressions::{Check, face};
use super::steps::Then;
use crate::engine::machine::program::Working;
use crate::host::Stop;
use crate::puzzle::board::{Cell, Direction, Facing, Piece};
use crate::puzzle::rules::Binding;
use crate::puzzle::rules::slides::{comes_to_rest, may_go, step_together, stepped};
use crate::puzzle::{Capture, Reach, Slide};

pub struct Slider<'a> {
    slide: &'a Slide,
    pub ways: Vec<Direction>,
    finder: Arc<Finder<'a>>,
    guard: Check<'a>,
    joints: Joints<'a>,
}

/// One way for the slide of a body to end.
#[derive(Clone)]
pub struct End {
    pub place: Piece,
    /// The cells that it travelled.
    pub length: usize,
    /// Other bodies, from where to where.
    pub pushed: Vec<(Piece, Piece)>,
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn slider(&mut self, slide: &'a Slide, of_move: Facing) -> Result<Slider<'a>, Stop> {
        let ways = slide.facings.or(&of_move).iter().map(|facing| facing.forward()).collect();
        Ok(Slider {
            slide,
            ways,
            finder: self.pieces(&slide.class)?,
            guard: self.guard(&slide.guard)?,
            joints: self.joints()?,
        })
    }
}

fn relocate<'p>(context: &Context, state: &mut Working, pairs: impl Iterator<Item = (&'p usize, &'p usize)>) {
    let mut lifted: SmallVec<[(usize, Cell); 8]> = SmallVec::new();
    for (&from, &to) in pairs {
        lifted.push((to, context.packing.get(state, from)));
        context.put(state, from, Cell::EMPTY);
    }
    lifted.iter().for_each(|&(to, content)| context.put(state, to, content));
}

impl Slider<'_> {
    pub fn choose(&self, board: Board, variables: &mut [Binding], then: &mut Then) -> Result<(), Stop> {
        let (slide, bodies) = (self.slide, self.joints.bodies(board)?);
        for ways in self.ways.chunks(if slide.reach == Reach::AnyPath { self.ways.len() } else { 1 }) {
            for piece in self.finder.real_pieces(board) {
                let (body, content) = (bodies.of(&piece), board.get(piece[0]));
                let ends = match &slide.pushing {
                    None => self.ends(board, &body, ways),
                    Some(_) if !may_go(board.context.layout, slide, &body, ways[0]) => continue,
                    Some(class) => bodies.pushes(&body, ways[0], slide.reach, class),
                };
                board.context.tick()?;
                match slide.capture {
                    _ if ends.is_empty() => continue,
                    Some(Capture::Bind(variable)) => variables[variable.0] = board.binding(piece[0], content),
                    Some(Capture::Same(variable)) if variables[variable.0].cell.label() != content.label() => continue,
                    Some(Capture::Same(_)) | None => {}
                }
                face(variables, slide.facing, Some(ways[0]));
                if slide.end.is_none() && !self.guard.passes(board, variables)? {
                    continue;
                }
                for End { place, length, pushed } in &ends {
                    if let Some(variable) = slide.end {
                        let own = body.iter().zip(place).filter(|(from, _)| piece.contains(from));
                        let end: Piece = own.map(|(_, &to)| to).collect();
                        let (row, column) = board.context.layout.corner(&end);
                        let (cell, corner) = (content.unlinked(), (row + 1, column + 1));
                        variables[variable.0] = Binding { cell, at: end[0], corner, length: *length, ..Binding::EDGE };
                        if !self.guard.passes(board, variables)? {
                            continue;
                        }
                    }
                    let mut after = Working::from_slice(board.state);
                    let others = pushed.iter().flat_map(|(from, to)| from.iter().zip(to));
                    relocate(board.context, &mut after, body.iter().zip(place).chain(others));
                    then(after, variables)?;
                }
            }
        }
        Ok(())
    }

    /// For a body that pushes nothing.
    fn ends(&self, board: Board, body: &Piece, ways: &[Direction]) -> SmallVec<[End; 2]> {
        let layout = board.context.layout;
        let is_free = |cell: &usize| board.get(*cell).content() == Cell::EMPTY || body.contains(cell);
        let step = |from: &Piece, length: usize, way: Direction| {
            let place = stepped(layout, from, way)
                .filter(|moved| moved.iter().all(is_free) && may_go(layout, self.slide, body, way))?;
            Some(End { place, length: length + 1, pushed: Vec::new() })
        };
        let (first, further) = (|way| step(body, 0, way), |from: &End| step(&from.place, from.length, ways[0]));
        let line = || std::iter::successors(first(ways[0]), further).take_while(|end| end.place != *body);
        let mut ends = SmallVec::<[End; 2]>::new();
        match self.slide.reach {
            Reach::OneCell => {
                first(ways[0]).filter(|end| end.place[0] != body[0]).into_iter().for_each(|end| ends.push(end))
            }
            Reach::AnyDistance => ends.extend(line()),
            Reach::UntilBlocked => ends.extend(line().last().filter(|last| further(last).is_none())),
            Reach::AnyPath => {
                let (mut from, mut done, mut seen) = (Some((body.clone(), 0)), 0, HashSet::from_iter([body[0]]));
                while let Some((place, length)) = from {
                    ends.extend(
                        ways.iter()
                            .filter_map(|&way| step(&place, length, way))
                            .filter(|end| seen.insert(end.place[0])),
                    );
                    (from, done) = (ends.get(done).map(|end| (end.place.clone(), end.length)), done + 1);
                }
            }
        }
        ends
    }

    /// `slide all`. `None` if the guard is false, and otherwise whether the pieces come to rest.
    pub fn shove(
        &self,
        context: &Context,
        way: Direction,
        state: &mut Working,
        variables: &mut [Binding],
    ) -> Result<Option<bool>, Stop> {
        face(variables, self.slide.facing, Some(way));
        if !self.guard.passes(context.board(state), variables)? {
            return Ok(None);
        }
        let (layout, is_long) = (context.layout, self.slide.reach == Reach::UntilBlocked);
        let board = context.board(state);
        let mut pieces = self.joints.bodies(board)?.of_all(self.finder.real_pieces(board));
        pieces.retain(|piece| may_go(layout, self.slide, piece, way));
        if layout.wrap || pieces.iter().any(|piece| piece.len() > 1) {
            let mut stop = Ok(());
            let rests = comes_to_rest(state, layout.cells(), |state| {
                stop = context.tick();
                step_all(context, way, state, &mut pieces) && is_long && stop.is_ok()
            });
            return stop.map(|()| Some(rests));
        }
        // Single cells go one by one, the foremost first.
        let (down, right) = way.delta();
        pieces.sort_unstable_by_key(|piece| {
            -(layout.place(piece[0]).0 as isize * down + layout.place(piece[0]).1 as isize * right)
        });
        for piece in &pieces {
            let step = |cell: &usize| {
                layout.step(*cell, way).filter(|&next| context.packing.get(state, next).content() == Cell::EMPTY)
            };
            if let Some(end) =
                std::iter::successors(step(&piece[0]), step).take(if is_long { usize::MAX } else { 1 }).last()
            {
                relocate(context, state, std::iter::once((&piece[0], &end)));
            }
        }
        Ok(Some(true))
    }
}

/// Moves the largest set of bodies that can take one step together, and keeps only those. False if that set is empty.
fn step_all(context: &Context, way: Direction, state: &mut Working, movers: &mut SmallVec<[Piece; 8]>) -> bool {
    let is_empty = |cell| context.packing.get(state, cell).content() == Cell::EMPTY;
    let moves = step_together(context.layout, movers.drain(..), way, is_empty);
    relocate(context, state, moves.iter().flat_map(|(from, to)| from.iter().zip(to)));
    movers.extend(moves.into_iter().map(|(_, to)| to));
    !movers.is_empty()
}
