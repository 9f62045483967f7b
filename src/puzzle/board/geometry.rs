//! Directions, and the shape of a board.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::Piece;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    Right,
    Down,
    Left,
    Up,
    DownRight,
    DownLeft,
    UpLeft,
    UpRight,
}

use Direction::*;

impl Direction {
    pub const ORTHOGONAL: [Direction; 4] = [Right, Down, Left, Up];
    pub const DIAGONAL: [Direction; 4] = [DownRight, DownLeft, UpLeft, UpRight];
    pub const HEX: [Direction; 6] = [Right, DownRight, DownLeft, Left, UpLeft, UpRight];
    /// In the order of their indices.
    pub const ALL: [Direction; 8] = [Right, Down, Left, Up, DownRight, DownLeft, UpLeft, UpRight];

    /// Those in which a hexagon or a square has neighbours, going round clockwise.
    pub fn sides(hex: bool) -> &'static [Direction] {
        if hex { &Direction::HEX } else { &Direction::ORTHOGONAL }
    }

    pub fn named(name: &str) -> Option<Direction> {
        Direction::ALL.into_iter().find(|direction| direction.name() == name)
    }

    pub fn name(self) -> &'static str {
        ["right", "down", "left", "up", "down-right", "down-left", "up-left", "up-right"][self as usize]
    }

    /// The change in row and in column, among squares.
    pub fn delta(self) -> (isize, isize) {
        [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)][self as usize]
    }

    pub fn opposite(self) -> Direction {
        [Left, Up, Right, Down, UpLeft, UpRight, DownRight, DownLeft][self as usize]
    }

    pub fn is_diagonal(self) -> bool {
        self > Up
    }

    pub(super) fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// How a pattern is laid on the board. Without a direction it is read as written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Facing {
    pub direction: Option<Direction>,
    pub mirrored: bool,
}

impl Facing {
    pub const AS_WRITTEN: Facing = Facing { direction: None, mirrored: false };

    pub fn toward(direction: Direction) -> Facing {
        Facing { direction: Some(direction), mirrored: false }
    }

    pub fn forward(self) -> Direction {
        self.direction.unwrap_or(Right)
    }

    /// The change in row and column from one cell of a pattern to another that is written `down` and `along` from it.
    pub fn turn(self, down: isize, along: isize) -> (isize, isize) {
        let (rows, columns) = self.forward().delta();
        let down = if self.mirrored { -down } else { down };
        (along * rows + down * columns, along * columns - down * rows)
    }
}

/// The size of a board, its fences and its links. Cells are numbered in reading order, from 0.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Layout {
    pub rows: usize,
    pub columns: usize,
    pub wrap: bool,
    /// Every second cell of a row is a hexagon, and those between them are void.
    pub hex: bool,
    /// The weight of the link from one cell to another.
    links: Arc<BTreeMap<(usize, usize), i64>>,
    /// For each cell, a bit for each side that has a fence. Empty while there are none.
    fences: Vec<u16>,
    /// 2⁶³ over the columns, rounded up. Multiplying by it divides the number of any cell, and much sooner.
    reciprocal: u64,
}

/// Work folders know their level by this text, so what a level lacks adds nothing to it.
impl fmt::Debug for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut text = formatter.debug_struct("Layout");
        text.field("rows", &self.rows).field("columns", &self.columns).field("wrap", &self.wrap);
        text.field("fences", &self.fences).field("reciprocal", &self.reciprocal);
        if !self.links.is_empty() {
            text.field("links", &self.links);
        }
        text.finish()
    }
}

impl Layout {
    pub fn new(rows: usize, columns: usize, wrap: bool) -> Layout {
        let reciprocal = (1_u64 << 63).div_ceil(columns.max(1) as u64);
        Layout { rows, columns, wrap, hex: false, links: Arc::default(), fences: Vec::new(), reciprocal }
    }

    /// The directions in which a cell has neighbours.
    pub fn sides(&self) -> &'static [Direction] {
        Direction::sides(self.hex)
    }

    /// The change in row and in column from a cell to the next.
    #[inline]
    pub fn delta(&self, direction: Direction) -> (isize, isize) {
        match direction.delta() {
            (0, right) if self.hex => (0, 2 * right),
            delta => delta,
        }
    }

    /// As [`Facing::turn`], on this grid. Among hexagons, a pattern has one row.
    #[inline]
    pub fn turn(&self, facing: Facing, down: isize, along: isize) -> (isize, isize) {
        if !self.hex {
            return facing.turn(down, along);
        }
        let (rows, columns) = self.delta(facing.forward());
        (along * rows, along * columns)
    }

    /// How far a row and column lie in a direction, as the eye sees it.
    pub fn progress(&self, direction: Direction, (row, column): (isize, isize)) -> isize {
        // Rows of hexagons lie √3 columns apart, which counts once for the place and once for the direction.
        let row_weight = if self.hex { 3 } else { 1 };
        let (down, right) = direction.delta();
        row_weight * row * down + column * right
    }

    /// Of a cell's row and column together. All hexagons of a board have the same.
    pub fn parity(&self, cell: usize) -> usize {
        let (row, column) = self.place(cell);
        (row + column) % 2
    }

    pub fn link(&self, from: usize, to: usize) -> Option<i64> {
        self.links.get(&(from, to)).copied()
    }

    /// From which cell to which, and the weight, in ascending order.
    pub fn links(&self) -> impl Iterator<Item = (usize, usize, i64)> {
        self.links.iter().map(|(&(from, to), &weight)| (from, to, weight))
    }

    pub fn add_link(&mut self, from: usize, to: usize, weight: i64) {
        Arc::make_mut(&mut self.links).insert((from, to), weight);
    }

    pub fn cells(&self) -> usize {
        self.rows * self.columns
    }

    /// Row and column, from 0.
    #[inline]
    pub fn place(&self, cell: usize) -> (usize, usize) {
        let row = ((cell as u128 * u128::from(self.reciprocal)) >> 63) as usize;
        (row, cell - row * self.columns)
    }

    /// Row and column, from 0, of the top left of a piece's bounding box.
    pub fn corner(&self, piece: &[usize]) -> (usize, usize) {
        (self.place(piece[0]).0, piece.iter().map(|&cell| self.place(cell).1).min().unwrap_or(0))
    }

    /// Rows and columns of a piece's bounding box.
    pub fn extent(&self, piece: &[usize]) -> (usize, usize) {
        let (top, left) = self.corner(piece);
        let right = piece.iter().map(|&cell| self.place(cell).1).max().unwrap_or(0);
        (self.place(piece[piece.len() - 1]).0 + 1 - top, right + 1 - left)
    }

    /// The cell that lies so many rows and columns away, whatever fences are between.
    #[inline]
    pub fn offset(&self, cell: usize, (down, right): (isize, isize)) -> Option<usize> {
        let (row, column) = self.place(cell);
        let along = |start: usize, change: isize, size: usize| match start as isize + change {
            moved if self.wrap => Some(moved.rem_euclid(size as isize) as usize),
            moved => usize::try_from(moved).ok().filter(|&moved| moved < size),
        };
        Some(along(row, down, self.rows)? * self.columns + along(column, right, self.columns)?)
    }

    /// The next cell, unless the rim or a fence is in the way.
    #[inline]
    pub fn step(&self, cell: usize, direction: Direction) -> Option<usize> {
        if self.is_fenced(cell, direction) { None } else { self.offset(cell, self.delta(direction)) }
    }

    pub fn has_fences(&self) -> bool {
        !self.fences.is_empty()
    }

    pub fn is_fenced(&self, cell: usize, side: Direction) -> bool {
        self.fences.get(cell).is_some_and(|sides| sides & side.bit() != 0)
    }

    pub fn add_fence(&mut self, cell: usize, side: Direction) {
        if let Some(beyond) = self.offset(cell, side.delta()) {
            self.fences.resize(self.cells(), 0);
            self.fences[cell] |= side.bit();
            self.fences[beyond] |= side.opposite().bit();
        }
    }

    /// Takes away the fence with a number, counted round and round, and puts one on a side of a cell that has none.
    pub fn move_fence(&mut self, number: usize, cell: usize, side: Direction) -> Option<()> {
        self.step(cell, side)?;
        let sides = (0..self.cells()).flat_map(|cell| [(cell, Right), (cell, Down)]);
        let fenced: Vec<_> = sides.filter(|&(cell, side)| self.is_fenced(cell, side)).collect();
        let (old, old_side) = fenced[number.checked_rem(fenced.len())?];
        let beyond = self.offset(old, old_side.delta())?;
        self.fences[old] &= !old_side.bit();
        self.fences[beyond] &= !old_side.opposite().bit();
        self.add_fence(cell, side);
        Some(())
    }

    /// The cells that chains of joined neighbours reach from `start`, in reading order.
    pub fn connected(&self, start: usize, is_joined: impl Fn(usize, Direction) -> bool) -> Piece {
        const SEARCHED_IN_PLACE: usize = 16;
        let mut cells = Piece::from_slice(&[start]);
        let mut further = std::collections::BTreeSet::new();
        let mut visited = 0;
        while let Some(&cell) = cells.get(visited) {
            visited += 1;
            let sides = self.sides().iter().filter(|&&side| is_joined(cell, side));
            for next in sides.filter_map(|&side| self.offset(cell, self.delta(side))) {
                let is_early = cells.iter().take(SEARCHED_IN_PLACE).any(|&known| known == next);
                if !is_early && (cells.len() < SEARCHED_IN_PLACE || further.insert(next)) {
                    cells.push(next);
                }
            }
        }
        cells.sort_unstable();
        cells
    }
}
