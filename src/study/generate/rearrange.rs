//! Small random changes to a level that keep its pieces and floors.

use fastrand::Rng;
use itertools::Itertools;

use super::Wishes;
use super::likeness::{Grain, Inventory};
use crate::host::Resources;
use crate::puzzle::Puzzle;
use crate::puzzle::board::{Cell, Direction, Floor, Label, Layout, Piece, Setup, State};
use crate::puzzle::rules::Game;
use crate::puzzle::rules::bodies::Bodies;

pub struct Rearranger<'a> {
    puzzle: &'a Puzzle,
    wishes: &'a Wishes,
    resources: &'a Resources,
    /// The labels of the model's walls.
    walls: Vec<Label>,
    /// The floors of the model that may be moved.
    floors: Vec<Floor>,
    /// The cells that may change.
    inside: Vec<usize>,
    /// Some wall, floor or fence may be moved.
    pub has_scenery: bool,
    /// The cells of play border on void that can only be the end of a short row.
    pub is_stuck_with_void: bool,
}

/// A board in which things are picked up whole.
struct Table<'a> {
    layout: &'a Layout,
    state: &'a State,
    bodies: Option<&'a Bodies>,
}

impl Table<'_> {
    fn piece_at(&self, cell: usize) -> Piece {
        let body = self.bodies.and_then(|bodies| bodies.at(cell).cloned());
        body.unwrap_or_else(|| self.state.piece_at(self.layout, cell))
    }
}

impl<'a> Rearranger<'a> {
    pub fn new(puzzle: &'a Puzzle, model: &Setup, wishes: &'a Wishes, resources: &'a Resources) -> Rearranger<'a> {
        let (layout, cells, moves_scenery) = (&model.layout, &model.start.cells, wishes.scenery);
        let labels = cells.iter().map(|cell| cell.label()).unique();
        let walls = labels.filter(|&label| label.is_piece() && puzzle.is_fixed(label)).collect_vec();
        let floors = cells.iter().map(|cell| cell.floor()).unique().filter(|&floor| floor != Floor::PLAIN);
        let floors = floors.filter(|&floor| moves_scenery || !puzzle.is_fixed_floor(floor)).collect_vec();
        let is_wall = |cell: usize| cells[cell].is_void() || walls.contains(&cells[cell].label());
        // Void that moved would give the ends of links other numbers.
        let is_pinned = |cell: usize| cells[cell].is_void() && layout.links().next().is_some();
        let is_drawn_wall =
            |cell: usize| is_wall(cell) && !is_pinned(cell) && puzzle.glyphs.exact(cells[cell]).is_some();
        let beside = |cell: usize| layout.sides().iter().map(move |&side| layout.offset(cell, layout.delta(side)));
        // What lies beyond the walls that enclose the pieces and floors is no part of the level.
        let mut is_open = vec![false; cells.len()];
        let mut stack = cells.iter().positions(|&cell| cell != Cell::EMPTY).collect_vec();
        // Where it is `start` that brings the pieces, there may be none to enclose.
        if stack.iter().all(|&cell| is_wall(cell)) {
            stack = (0..cells.len()).collect();
        }
        while let Some(cell) = stack.pop() {
            if !is_wall(cell) && !std::mem::replace(&mut is_open[cell], true) {
                stack.extend(beside(cell).flatten());
            }
        }
        let around = || is_open.iter().positions(|&is_open| is_open).flat_map(beside);
        let is_enclosed = around().all(|near| near.is_some());
        let is_inner = |near: Option<usize>| near.is_some_and(|near| is_open[near] || is_drawn_wall(near));
        let is_inner_wall =
            |cell: usize| moves_scenery && is_drawn_wall(cell) && (!is_enclosed || beside(cell).all(is_inner));
        let inside = (0..cells.len()).filter(|&cell| is_open[cell] || is_inner_wall(cell)).collect_vec();
        Rearranger {
            has_scenery: inside.iter().any(|&cell| is_wall(cell)) || !floors.is_empty() || layout.has_fences(),
            is_stuck_with_void: around().flatten().any(|near| cells[near].is_void() && !is_drawn_wall(near)),
            puzzle,
            wishes,
            resources,
            walls,
            floors,
            inside,
        }
    }

    pub fn rearranged(&self, setup: &Setup, random: &mut Rng) -> Setup {
        const TRIES: usize = 200;
        let mut setup = setup.clone();
        for _ in 0..1 + random.usize(..4) / 3 {
            let game = Game { puzzle: self.puzzle, setup: &setup, budget: None };
            let bodies = game.sliding_bodies(&setup.start).ok().flatten();
            let inventory = Inventory::of(game, &setup.start, Grain::Label);
            let is_whole = |changed: &Setup| {
                let mut pairs = changed.start.cells.iter().zip(&setup.start.cells);
                pairs.all(|(&new, &old)| new == old || self.is_drawable(new))
                    && self.wishes.keeps(&setup.start, &changed.start)
                    && Inventory::of(game, &changed.start, Grain::Label) == inventory
            };
            let tries = (0..TRIES).take_while(|_| !self.resources.is_interrupted());
            let changed = tries.filter_map(|_| self.changed(&setup, bodies.as_deref(), random)).find(is_whole);
            setup = changed.unwrap_or(setup);
        }
        setup
    }

    /// Tries one change.
    fn changed(&self, setup: &Setup, bodies: Option<&Bodies>, random: &mut Rng) -> Option<Setup> {
        let (a, b) = (*random.choice(&self.inside)?, *random.choice(&self.inside)?);
        let (table, cells) = (Table { layout: &setup.layout, state: &setup.start, bodies }, &setup.start.cells);
        let mut changed = setup.clone();
        let among =
            |is_fit: &dyn Fn(Cell) -> bool| self.inside.iter().copied().filter(|&at| is_fit(cells[at])).collect_vec();
        match (random.usize(..8), &mut changed.target) {
            (0 | 1, Some(target)) if self.puzzle.uses_target() => {
                let is_loose = |cell: usize| {
                    target.cells[cell].is_none_or(|drawn| self.is_loose(drawn) && !self.puzzle.is_rigid(drawn.label()))
                };
                (is_loose(a) && is_loose(b) && target.cells[a] != target.cells[b]).then(|| target.swap(a, b))?
            }
            (2 | 3, _) if !self.floors.is_empty() => {
                let a = random.choice(among(&|cell| self.floors.contains(&cell.floor())))?;
                if cells[a].floor() == cells[b].floor() || cells[b].is_void() || !self.has_loose_floor(cells[b]) {
                    return None;
                }
                changed.start.cells[a] = cells[a].on(cells[b].floor());
                changed.start.cells[b] = cells[b].on(cells[a].floor());
            }
            (4, _) if self.wishes.scenery && self.puzzle.grid.fenced => {
                changed.layout.move_fence(random.usize(..), b, Direction::ORTHOGONAL[random.usize(..2)])?
            }
            (5..=7, _) if table.piece_at(a).len() > 1 || self.puzzle.is_rigid(cells[a].label()) => {
                changed.start = self.repacked(&table, [a, b], random)?
            }
            _ => {
                // A kind is drawn first, so that the one king is moved as often as all the pawns together.
                let labels = self.inside.iter().map(|&cell| cells[cell].label()).unique().collect_vec();
                let label = if random.bool() { random.choice(labels)? } else { cells[a].label() };
                changed.start = self.moved(&table, random.choice(among(&|cell| cell.label() == label))?, b)?
            }
        }
        Some(changed)
    }

    /// Whether something may be taken from its cell.
    fn is_loose(&self, cell: Cell) -> bool {
        self.wishes.scenery || !cell.is_void() && !self.walls.contains(&cell.label())
    }

    fn has_loose_floor(&self, cell: Cell) -> bool {
        cell.floor() == Floor::PLAIN || self.floors.contains(&cell.floor())
    }

    fn is_drawable(&self, cell: Cell) -> bool {
        self.puzzle.glyphs.exact(cell).is_some()
    }

    /// Lifts two pieces and puts them down wherever they fit, perhaps turned. On a crowded board, few can move alone.
    fn repacked(&self, table: &Table, cells: [usize; 2], random: &mut Rng) -> Option<State> {
        let Table { layout, state, .. } = *table;
        let is_movable = |&cell: &usize| state.cells[cell].label().is_piece() && self.is_loose(state.cells[cell]);
        let pieces = cells.into_iter().filter(is_movable).map(|cell| table.piece_at(cell)).dedup().collect_vec();
        let mut changed = state.clone();
        pieces.iter().flatten().for_each(|&cell| changed.cells[cell] = changed.cells[cell].holding(Cell::EMPTY));
        for piece in &pieces {
            let (first, is_turned) = (layout.place(piece[0]), random.usize(..3) == 0 && !layout.hex);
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
            for (&cell, part) in place.iter().zip(&parts) {
                changed.cells[cell] = changed.cells[cell].holding(part.1);
            }
        }
        Some(changed).filter(|changed| changed != state)
    }

    /// Takes the piece on one cell to another. Single cells that are in its way go where it was.
    fn moved(&self, table: &Table, from: usize, to: usize) -> Option<State> {
        let Table { layout, state, .. } = *table;
        let (piece, old, new) = (table.piece_at(from), layout.place(from), layout.place(to));
        let shift = (new.0 as isize - old.0 as isize, new.1 as isize - old.1 as isize);
        let moved: Piece = piece
            .iter()
            .map(|&cell| layout.offset(cell, shift).filter(|to| self.inside.binary_search(to).is_ok()))
            .collect::<Option<_>>()?;
        let (entered, left) =
            (moved.iter().filter(|cell| !piece.contains(cell)), piece.iter().filter(|cell| !moved.contains(cell)));
        let gives_way = |&cell: &usize| table.piece_at(cell).len() == 1 && self.is_loose(state.cells[cell]);
        if !self.is_loose(state.cells[from]) || !entered.clone().all(gives_way) {
            return None;
        }
        let shifts = piece.iter().zip(&moved).chain(entered.zip(left)).map(|(&from, &to)| (state.cells[from], to));
        // Void has no floor, and many a piece has no glyph on one, so then the floors go along.
        let takes_floors = shifts.clone().any(|(content, to)| !self.is_drawable(state.cells[to].holding(content)));
        let mut changed = state.clone();
        for (content, to) in shifts {
            if takes_floors && !self.has_loose_floor(content) {
                return None;
            }
            changed.cells[to] = if takes_floors { content } else { state.cells[to].holding(content) };
        }
        Some(changed).filter(|changed| changed != state)
    }
}

/// A cell of a rigid piece, with its links mirrored in the main diagonal.
fn transposed(cell: Cell) -> Cell {
    use Direction::{Down, Left, Right, Up};
    let links =
        [(Right, Down), (Down, Right), (Left, Up), (Up, Left)].into_iter().filter(|link| cell.is_linked(link.0));
    links.fold(cell.unlinked(), |cell, link| cell.linked(link.1))
}
