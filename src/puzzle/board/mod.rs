//! Boards and states in their plain, readable form.

mod cell;
mod geometry;
mod picture;

pub use cell::{Cell, Floor, Label};
pub use geometry::{Direction, Facing, Layout};
pub use picture::{Bare, Marks, Picture};
use smallvec::SmallVec;

/// The board plus the counters. Equality ignores which glyph an `alike` piece is drawn with.
#[derive(Clone, Debug, Eq)]
pub struct State {
    pub cells: Vec<Cell>,
    pub counters: Vec<i64>,
}

impl PartialEq for State {
    /// Without a branch for each cell, since replaying a long solution compares large boards many times.
    fn eq(&self, other: &State) -> bool {
        let mut stretches = self.cells.chunks(64).zip(other.cells.chunks(64));
        self.cells.len() == other.cells.len()
            && self.counters == other.counters
            && stretches.all(|(a, b)| Cell::all_equal(a, b))
    }
}

impl std::hash::Hash for State {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (&self.cells, &self.counters).hash(hasher);
    }
}

/// The cells of one piece, in reading order.
pub type Piece = SmallVec<[usize; 4]>;

impl State {
    /// What it holds on the heap.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.cells[..]) + size_of_val(&self.counters[..])
    }

    /// The piece that covers a cell. An empty cell is a piece of one cell here.
    pub fn piece_at(&self, layout: &Layout, cell: usize) -> Piece {
        layout.connected(cell, |cell, direction| self.cells[cell].is_linked(direction))
    }

    /// The pieces whose label is wanted, ordered by their first cells.
    pub fn pieces(&self, layout: &Layout, wanted: impl Fn(Label) -> bool) -> impl Iterator<Item = Piece> {
        self.pieces_among(0..self.cells.len(), layout, wanted)
    }

    /// Those of them whose first cell is one of the given ones.
    pub fn pieces_among(
        &self,
        cells: impl Iterator<Item = usize>,
        layout: &Layout,
        wanted: impl Fn(Label) -> bool,
    ) -> impl Iterator<Item = Piece> {
        let starts = cells.map(|at| (at, self.cells[at])).filter(move |(_, cell)| {
            let label = cell.label();
            label != Label::EDGE && wanted(label) && !cell.is_linked(Direction::Up) && !cell.is_linked(Direction::Left)
        });
        starts.filter_map(move |(start, _)| Some(self.piece_at(layout, start)).filter(|piece| piece[0] == start))
    }
}

/// Where a puzzle starts, and what stays the same while it is played.
#[derive(Clone, Debug)]
pub struct Setup {
    pub layout: Layout,
    pub start: State,
    pub target: Option<Picture>,
}

impl Setup {
    /// The cells in the order of the numbers that `cycle` and `links` give them.
    pub fn numbered_cells(&self) -> Vec<usize> {
        (0..self.start.cells.len()).filter(|&cell| !self.start.cells[cell].is_void()).collect()
    }
}
