//! Bodies: pieces that `joined` holds together. They are no part of a state, but are found anew from its board.

use std::ops::ControlFlow;
use std::rc::Rc;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::matching::Scan;
use super::slides::stepped;
use super::{Game, Turn};
use crate::puzzle::board::{Direction, Layout, Piece, State};
use crate::puzzle::{Part, Slide, Step};
use crate::text::diagnostic::Diagnostic;
use crate::text::sorting::Arranged;

#[derive(Clone)]
pub struct Bodies {
    /// The cells of each, in reading order.
    cells: Vec<Piece>,
    /// For each cell, an index into `cells`.
    owners: Vec<Option<u32>>,
}

impl Bodies {
    /// `links` are pairs of cells that are in one body, if both hold a piece.
    pub fn new(
        cells: usize,
        has_piece: impl Fn(usize) -> bool,
        links: impl IntoIterator<Item = (usize, usize)>,
    ) -> Bodies {
        let mut sets = UnionFind::<usize>::new(cells);
        for (a, b) in links.into_iter().filter(|&(a, b)| has_piece(a) && has_piece(b)) {
            sets.union(a, b);
        }
        let mut bodies = Bodies { cells: Vec::new(), owners: vec![None; cells] };
        for cell in (0..cells).filter(|&cell| has_piece(cell)) {
            let owner = *bodies.owners[sets.find_mut(cell)].get_or_insert_with(|| {
                bodies.cells.push(Piece::new());
                bodies.cells.len() as u32 - 1
            });
            bodies.owners[cell] = Some(owner);
            bodies.cells[owner as usize].push(cell);
        }
        bodies
    }

    pub fn all(&self) -> &[Piece] {
        &self.cells
    }

    pub fn owner(&self, cell: usize) -> Option<usize> {
        self.owners[cell].map(|owner| owner as usize)
    }

    /// The body of the piece on a cell.
    pub fn at(&self, cell: usize) -> Option<&Piece> {
        Some(&self.cells[self.owner(cell)?])
    }

    /// Moves a body one cell, with all that it pushes, and tells which bodies moved. If one is stopped, none moves.
    pub fn push(
        &mut self,
        layout: &Layout,
        (body, direction): (usize, Direction),
        is_void: impl Fn(usize) -> bool,
        gives_way: impl Fn(usize) -> bool,
    ) -> Option<Vec<usize>> {
        let (mut moving, mut places) = (vec![body], Vec::new());
        while let Some(&next) = moving.get(places.len()) {
            let place = stepped(layout, &self.cells[next], direction)?;
            for &cell in &place {
                match self.owner(cell) {
                    None if !is_void(cell) => {}
                    Some(other) if moving.contains(&other) => {}
                    Some(other) if gives_way(other) => moving.push(other),
                    _ => return None,
                }
            }
            places.push(place);
        }
        moving.iter().flat_map(|&body| &self.cells[body]).for_each(|&cell| self.owners[cell] = None);
        for (&body, place) in moving.iter().zip(places) {
            place.iter().for_each(|&cell| self.owners[cell] = Some(body as u32));
            self.cells[body] = place;
        }
        Some(moving)
    }
}

impl Game<'_> {
    /// The pairs of cells whose pieces `joined` holds together, each pair once and in reading order.
    pub fn bonds(&self, state: &State) -> Result<Vec<(usize, usize)>, Diagnostic> {
        let pairs = Turn::new(*self).joined_cells(state)?.into_iter().map(|(a, b)| (a.min(b), a.max(b)));
        let has_piece = |cell: usize| state.cells[cell].label().is_piece();
        Ok(pairs.filter(|&(a, b)| has_piece(a) && has_piece(b)).arranged().dedup().collect())
    }

    /// The bodies, if some slide moves them.
    pub fn sliding_bodies(&self, state: &State) -> Result<Option<Rc<Bodies>>, Diagnostic> {
        let slides_one = |part| {
            let Part::Step(Step::Slide(slide) | Step::SlideAll(slide)) = part else { return false };
            let mut moved = slide.class.iter().chain(slide.pushing.iter().flat_map(|class| class.iter()));
            moved.any(|label| self.puzzle.may_join(label))
        };
        let is_asked = !self.puzzle.joints.is_empty() && self.puzzle.move_parts().any(slides_one);
        is_asked.then(|| Turn::new(*self).bodies(state)).transpose()
    }
}

impl Turn<'_> {
    fn joined_cells(&self, state: &State) -> Result<Vec<(usize, usize)>, Diagnostic> {
        let mut pairs = Vec::new();
        for joint in &self.puzzle.joints {
            self.search(joint, Scan::Reading(None), state, &mut self.no_variables(), |places, _| {
                pairs.extend(places[0].on_board().collect_tuple::<(_, _)>());
                Ok(ControlFlow::Continue(()))
            })?;
        }
        Ok(pairs)
    }

    pub(super) fn bodies(&self, state: &State) -> Result<Rc<Bodies>, Diagnostic> {
        if let Some((_, bodies)) = self.bodies.borrow().as_ref().filter(|(known, _)| known == state) {
            return Ok(Rc::clone(bodies));
        }
        self.effort.pass_over(state.cells.len())?;
        let sides = (0..state.cells.len())
            .cartesian_product(self.layout.sides()[..self.layout.sides().len() / 2].iter().copied());
        let rigid = sides.filter(|&(cell, side)| state.cells[cell].is_linked(side));
        let rigid = rigid.filter_map(|(cell, side)| Some((cell, self.layout.offset(cell, self.layout.delta(side))?)));
        let links = rigid.chain(self.joined_cells(state)?);
        let bodies = Rc::new(Bodies::new(state.cells.len(), |cell| state.cells[cell].label().is_piece(), links));
        self.bodies.replace(Some((state.clone(), Rc::clone(&bodies))));
        Ok(bodies)
    }

    /// The bodies, unless the slide only ever moves the pieces that it picks.
    pub(super) fn bodies_for(&self, slide: &Slide, state: &State) -> Result<Option<Rc<Bodies>>, Diagnostic> {
        let is_alone = self.puzzle.joints.is_empty() && slide.pushing.is_none();
        if is_alone { Ok(None) } else { self.bodies(state).map(Some) }
    }
}
