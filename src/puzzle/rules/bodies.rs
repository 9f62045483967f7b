//! Bodies: pieces that `joined` holds together. They are no part of a state, but are found anew from its board.

use std::ops::ControlFlow;
use std::rc::Rc;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::Turn;
use super::slides::stepped;
use crate::puzzle::Slide;
use crate::puzzle::board::{Direction, Layout, Piece, State};
use crate::text::diagnostic::Diagnostic;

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

impl Turn<'_> {
    pub(super) fn bodies(&self, state: &State) -> Result<Rc<Bodies>, Diagnostic> {
        if let Some((_, bodies)) = self.bodies.borrow().as_ref().filter(|(known, _)| known == state) {
            return Ok(Rc::clone(bodies));
        }
        self.effort.pass_over(state.cells.len())?;
        let sides = (0..state.cells.len()).cartesian_product([Direction::Right, Direction::Down]);
        let rigid = sides.filter(|&(cell, side)| state.cells[cell].is_linked(side));
        let mut links: Vec<_> =
            rigid.filter_map(|(cell, side)| Some((cell, self.layout.offset(cell, side.delta())?))).collect();
        for joint in &self.puzzle.joints {
            self.search(joint, state, &mut self.no_variables(), |places| {
                links.extend(places[0].on_board().collect_tuple::<(_, _)>());
                Ok(ControlFlow::Continue(()))
            })?;
        }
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
