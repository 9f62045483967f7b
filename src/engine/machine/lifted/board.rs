//! Reading a state, and finding the cells in it that hold something without looking at all of them.

use std::cell::Cell as Shared;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::packing::{Packing, Sort};
use crate::engine::machine::program::Working;
use crate::host::{Budget, Stop};
use crate::puzzle::board::{Cell, Direction, Label, Layout, Piece};
use crate::puzzle::rules::{Binding, Game};
use crate::puzzle::{Axis, Class, FloorClass};

/// What stays the same while one thread works on a level.
pub struct Context<'a> {
    pub game: Game<'a>,
    pub layout: &'a Layout,
    pub packing: &'a Packing,
    pub budget: &'a Budget,
    /// Tries since the last look at the clock.
    pub tries: Shared<u32>,
    /// Tries by the account of each pattern.
    pub accounts: &'a [Shared<u64>],
}

#[derive(Clone, Copy)]
pub struct Board<'a> {
    pub context: &'a Context<'a>,
    pub state: &'a [u64],
}

pub type Variables = SmallVec<[Binding; 4]>;

impl Context<'_> {
    #[inline]
    pub fn tick(&self) -> Result<(), Stop> {
        self.tries.set(self.tries.get().wrapping_add(1));
        if self.tries.get().is_multiple_of(1 << 12) { self.budget.check() } else { Ok(()) }
    }

    #[inline]
    pub fn charge(&self, account: usize) -> Result<(), Stop> {
        self.accounts[account].update(|tries| tries + 1);
        self.tick()
    }

    #[inline]
    pub fn board<'s>(&'s self, state: &'s [u64]) -> Board<'s> {
        Board { context: self, state }
    }

    #[inline]
    pub fn no_variables(&self) -> Variables {
        smallvec![Binding::EDGE; self.game.puzzle.variables]
    }

    /// Puts a content on a cell's floor.
    #[inline]
    pub fn put(&self, state: &mut Working, cell: usize, content: Cell) {
        self.packing.set(state, cell, self.packing.get(state, cell).holding(content));
    }
}

impl Board<'_> {
    #[inline]
    pub fn get(self, cell: usize) -> Cell {
        self.context.packing.get(self.state, cell)
    }

    /// The piece that covers a cell, given what that holds.
    #[inline]
    pub fn piece(self, cell: usize, content: Cell) -> Piece {
        if content == content.unlinked() {
            return smallvec![cell];
        }
        self.context.layout.connected(cell, |cell, side| self.get(cell).is_linked(side))
    }

    #[inline]
    pub fn binding(self, at: usize, cell: Cell) -> Binding {
        let layout = self.context.layout;
        let (row, column) =
            if cell == cell.unlinked() { layout.place(at) } else { layout.corner(&self.piece(at, cell)) };
        Binding { cell: cell.unlinked(), at, corner: (row + 1, column + 1), ..Binding::EDGE }
    }
}

/// What is looked for.
#[derive(Clone, Copy, PartialEq)]
pub struct Quarry<'a> {
    pub class: &'a Class,
    pub floors: Option<&'a FloorClass>,
}

impl Quarry<'_> {
    fn admits_floor(self, sort: &Sort) -> bool {
        self.floors.is_none_or(|floors| sort.floors.iter().any(|&floor| floors.contains(floor)))
    }

    /// Whether a cell of the sort may hold it, listed pieces apart.
    fn is_in(self, sort: &Sort) -> bool {
        self.admits_floor(sort)
            && sort.contents.iter().any(|content| !content.is_void() && self.class.contains(content.label()))
    }

    fn is_listed(self, packing: &Packing) -> bool {
        packing.listed.iter().any(|content| self.class.contains(content.label()))
    }

    /// For each sort, whether a cell of it may hold the quarry at all.
    pub fn haunts(self, packing: &Packing) -> Vec<bool> {
        let is_listed = self.is_listed(packing);
        packing
            .sorts
            .iter()
            .map(|sort| self.is_in(sort) || is_listed && sort.is_open && self.admits_floor(sort))
            .collect()
    }

    /// How many cells a [`Finder`] for it gives, at most.
    pub fn candidates(self, packing: &Packing) -> usize {
        let unlisted: usize = packing.sorts.iter().filter(|sort| self.is_in(sort)).map(|sort| sort.count).sum();
        unlisted + if self.is_listed(packing) { packing.capacity.min(1) } else { 0 }
    }
}

pub type Cells = SmallVec<[u32; 32]>;

/// Gives the cells that may hold a quarry.
pub struct Finder<'a> {
    pub quarry: Quarry<'a>,
    /// For each content that can be listed, whether it is sought.
    is_sought: Vec<bool>,
    seeks_listed: bool,
    /// The other cells, in reading order; and, where they are asked for by column, column by column.
    by_row: Vec<u32>,
    by_column: std::sync::OnceLock<Vec<u32>>,
}

impl<'a> Finder<'a> {
    pub fn new(quarry: Quarry<'a>, packing: &Packing, cells: usize) -> Arc<Finder<'a>> {
        let is_in: Vec<bool> = packing.sorts.iter().map(|sort| quarry.is_in(sort)).collect();
        let cells = if is_in.contains(&true) { cells as u32 } else { 0 };
        Arc::new(Finder {
            quarry,
            is_sought: packing.listed.iter().map(|content| quarry.class.contains(content.label())).collect(),
            seeks_listed: quarry.is_listed(packing),
            by_row: (0..cells).filter(|&cell| is_in[packing.sort(cell as usize)]).collect(),
            by_column: Default::default(),
        })
    }

    pub fn bytes(&self) -> usize {
        2 * size_of_val(&self.by_row[..])
    }

    pub fn has_only_listed(&self) -> bool {
        self.by_row.is_empty()
    }

    #[inline]
    pub fn listed<'s>(&'s self, board: Board<'s>) -> impl Iterator<Item = usize> {
        let state = if self.seeks_listed { board.state } else { &board.state[..board.context.packing.field_words] };
        board.context.packing.pieces(state).filter(|piece| self.is_sought[piece.1]).map(|piece| piece.0)
    }

    /// In reading order: all, or at least those in one row or column, from 1.
    #[inline]
    pub fn cells<'s>(&'s self, board: Board<'s>, line: Option<(Axis, i64)>) -> impl Iterator<Item = usize> {
        let layout = board.context.layout;
        let mut others = &self.by_row[..];
        if let Some((axis, number)) = line {
            let of = |cell: &u32| axis.of(layout.place(*cell as usize)) + 1;
            if axis == Axis::Column {
                others = self
                    .by_column
                    .get_or_init(|| itertools::Itertools::sorted_by_key(others.iter().copied(), of).collect());
            }
            others = &others[others.partition_point(|cell| of(cell) < number)..];
            others = &others[..others.partition_point(|cell| of(cell) == number)];
        }
        let mut listed = self.listed(board);
        let mut next_listed = listed.next();
        std::iter::from_fn(move || {
            let other = others.first().map(|&cell| cell as usize);
            let cell = other.into_iter().chain(next_listed).min()?;
            if other == Some(cell) {
                others = &others[1..];
            }
            if next_listed == Some(cell) {
                next_listed = listed.next();
            }
            Some(cell)
        })
    }

    /// [`Finder::pieces`] without the empty cells.
    #[inline]
    pub fn real_pieces<'s>(&'s self, board: Board<'s>) -> impl Iterator<Item = Piece> {
        let has_empty = self.quarry.class.contains(Label::EMPTY);
        self.pieces(board).filter(move |piece| !has_empty || board.get(piece[0]).label().is_piece())
    }

    /// The pieces of the quarry's class whose first cells may be on its floors, in reading order.
    #[inline]
    pub fn pieces<'s>(&'s self, board: Board<'s>) -> impl Iterator<Item = Piece> {
        self.cells(board, None).filter_map(move |cell| {
            let content = board.get(cell);
            let may_be_first = !content.is_linked(Direction::Up) && !content.is_linked(Direction::Left);
            (may_be_first && self.quarry.class.contains(content.label()))
                .then(|| board.piece(cell, content))
                .filter(|piece| piece[0] == cell)
        })
    }
}
