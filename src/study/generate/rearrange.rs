//! Small random changes to a level that keep its pieces.

use fastrand::Rng;
use itertools::Itertools;

use crate::puzzle::Puzzle;
use crate::puzzle::board::{Cell, Direction, Floor, Label, Layout, Piece, Setup, State};
use crate::puzzle::rules::Game;

pub struct Rearranger<'a> {
    puzzle: &'a Puzzle,
    moves_scenery: bool,
    /// The labels of the model's walls.
    walls: Vec<Label>,
    /// The cells that may change.
    inside: Vec<usize>,
}

impl<'a> Rearranger<'a> {
    pub fn new(puzzle: &'a Puzzle, model: &Setup, moves_scenery: bool) -> Rearranger<'a> {
        let (layout, cells) = (&model.layout, &model.start.cells);
        let labels = cells.iter().map(|cell| cell.label()).unique();
        let walls = labels.filter(|&label| label.is_piece() && puzzle.is_fixed(label)).collect_vec();
        let is_wall = |cell: usize| cells[cell].is_void() || walls.contains(&cells[cell].label());
        let beside = |cell: usize| Direction::ORTHOGONAL.map(|side| layout.offset(cell, side.delta()));
        // What lies beyond the walls that enclose the pieces is no part of the level.
        let mut is_open = vec![false; cells.len()];
        let mut stack: Vec<usize> = (0..cells.len()).filter(|&cell| cells[cell].label().is_piece()).collect();
        // Where it is `start` that brings the pieces, there are none to enclose.
        if stack.iter().all(|&cell| is_wall(cell)) {
            stack = (0..cells.len()).collect();
        }
        while let Some(cell) = stack.pop() {
            if !is_wall(cell) && !std::mem::replace(&mut is_open[cell], true) {
                stack.extend(beside(cell).into_iter().flatten());
            }
        }
        let is_enclosed =
            (0..cells.len()).filter(|&cell| is_open[cell]).all(|cell| beside(cell).iter().all(Option::is_some));
        let is_inner =
            |near: Option<usize>| near.is_some_and(|near| is_open[near] || is_wall(near) && !cells[near].is_void());
        let is_inner_wall =
            |cell: usize| moves_scenery && is_wall(cell) && (!is_enclosed || beside(cell).into_iter().all(is_inner));
        let inside = (0..cells.len())
            .filter(|&cell| is_open[cell] || is_inner_wall(cell) && (!cells[cell].is_void() || !puzzle.grid.ragged));
        Rearranger { puzzle, moves_scenery, inside: inside.collect(), walls }
    }

    pub fn rearranged(&self, setup: &Setup, random: &mut Rng) -> Setup {
        const TRIES: usize = 200;
        let mut changed = setup.clone();
        for _ in 0..1 + random.usize(..4) / 3 {
            (0..TRIES).find_map(|_| self.change(&mut changed, random));
        }
        changed
    }

    /// Tries one change.
    fn change(&self, setup: &mut Setup, random: &mut Rng) -> Option<()> {
        let (a, b) = (*random.choice(&self.inside)?, *random.choice(&self.inside)?);
        let cells = &mut setup.start.cells;
        match (random.usize(..8), &mut setup.target) {
            (0 | 1, Some(target)) if self.puzzle.uses_target() => {
                let is_loose = |cell: usize| {
                    target.cells[cell].is_none_or(|drawn| self.is_loose(drawn) && !self.puzzle.is_rigid(drawn.label()))
                };
                (is_loose(a) && is_loose(b) && target.cells[a] != target.cells[b]).then(|| target.cells.swap(a, b))
            }
            (2 | 3, _) if self.moves_scenery && cells.iter().any(|cell| cell.floor() != Floor::PLAIN) => {
                let a = random.choice(
                    self.inside.iter().copied().filter(|&cell| cells[cell].floor() != Floor::PLAIN).collect_vec(),
                )?;
                (cells[a].floor() != cells[b].floor() && !cells[b].is_void())
                    .then(|| (cells[a], cells[b]) = (cells[a].on(cells[b].floor()), cells[b].on(cells[a].floor())))
            }
            (4, _) if self.moves_scenery && self.puzzle.grid.fenced => {
                setup.layout.move_fence(random.usize(..), b, Direction::ORTHOGONAL[random.usize(..2)])
            }
            (5..=7, _) if self.puzzle.is_rigid(cells[a].label()) => {
                self.repack(&setup.layout, &mut setup.start, [a, b], random)
            }
            _ => {
                // A kind is drawn first, so that the one king is moved as often as all the pawns together.
                let labels = self.inside.iter().map(|&cell| cells[cell].label()).unique().collect_vec();
                let label = if random.bool() { random.choice(labels)? } else { cells[a].label() };
                let a = random
                    .choice(self.inside.iter().copied().filter(|&cell| cells[cell].label() == label).collect_vec())?;
                self.move_piece(setup, a, b)
            }
        }
    }

    /// Whether something may be taken from its cell.
    fn is_loose(&self, cell: Cell) -> bool {
        self.moves_scenery || !cell.is_void() && !self.walls.contains(&cell.label())
    }

    /// Lifts two pieces and puts them down wherever they fit, perhaps turned. On a crowded board, few can move alone.
    fn repack(&self, layout: &Layout, state: &mut State, cells: [usize; 2], random: &mut Rng) -> Option<()> {
        let is_movable = |&cell: &usize| state.cells[cell].label().is_piece() && self.is_loose(state.cells[cell]);
        let pieces =
            cells.into_iter().filter(is_movable).map(|cell| state.piece_at(layout, cell)).dedup().collect_vec();
        let mut changed = state.clone();
        pieces.iter().flatten().for_each(|&cell| changed.cells[cell] = changed.cells[cell].holding(Cell::EMPTY));
        for piece in &pieces {
            let (first, is_turned) = (layout.place(piece[0]), random.usize(..3) == 0);
            let part = |&cell: &usize| {
                let ((row, column), content) = (layout.place(cell), state.cells[cell]);
                let (down, right) = (row as isize - first.0 as isize, column as isize - first.1 as isize);
                if is_turned { ((right, down), transposed(content)) } else { ((down, right), content) }
            };
            let parts = piece.iter().map(part).collect_vec();
            let is_free =
                |cell: &usize| changed.cells[*cell].label() == Label::EMPTY && self.inside.binary_search(cell).is_ok();
            let laid = |&first: &usize| {
                parts.iter().map(|part| layout.offset(first, part.0).filter(is_free)).collect::<Option<Piece>>()
            };
            let place = random.choice(self.inside.iter().filter_map(laid).collect_vec())?;
            place
                .iter()
                .zip(&parts)
                .for_each(|(&cell, part)| changed.cells[cell] = changed.cells[cell].holding(part.1));
        }
        (changed != *state).then(|| *state = changed)
    }

    /// Takes the piece on one cell to another, with all that slides with it. Single cells in its way go where it was.
    fn move_piece(&self, setup: &mut Setup, from: usize, to: usize) -> Option<()> {
        let bodies = Game { puzzle: self.puzzle, setup, budget: None }.sliding_bodies(&setup.start).ok()?;
        let Setup { layout, start: state, .. } = setup;
        let whole = |cell| {
            bodies.as_ref().and_then(|bodies| bodies.at(cell)).cloned().unwrap_or_else(|| state.piece_at(layout, cell))
        };
        let (piece, (old, new)) = (whole(from), (layout.place(from), layout.place(to)));
        let shift = (new.0 as isize - old.0 as isize, new.1 as isize - old.1 as isize);
        let moved: Piece = piece
            .iter()
            .map(|&cell| layout.offset(cell, shift).filter(|to| self.inside.binary_search(to).is_ok()))
            .collect::<Option<_>>()?;
        let (entered, left) =
            (moved.iter().filter(|cell| !piece.contains(cell)), piece.iter().filter(|cell| !moved.contains(cell)));
        let gives_way = |&cell: &usize| whole(cell).len() == 1 && self.is_loose(state.cells[cell]);
        if !self.is_loose(state.cells[from]) || !entered.clone().all(gives_way) {
            return None;
        }
        let before = state.clone();
        for (&from, &to) in piece.iter().zip(&moved).chain(entered.zip(left)) {
            state.cells[to] =
                if before.cells[from].is_void() { Cell::VOID } else { before.cells[to].holding(before.cells[from]) };
        }
        (*state != before).then_some(())
    }
}

/// A cell of a rigid piece, with its links mirrored in the main diagonal.
fn transposed(cell: Cell) -> Cell {
    use Direction::{Down, Left, Right, Up};
    let links =
        [(Right, Down), (Down, Right), (Left, Up), (Up, Left)].into_iter().filter(|link| cell.is_linked(link.0));
    links.fold(cell.unlinked(), |cell, link| cell.linked(link.1))
}
