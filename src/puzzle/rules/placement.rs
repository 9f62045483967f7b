//! The ways to lay one bracket of a pattern on the board.

use smallvec::{SmallVec, smallvec};

use crate::puzzle::board::{Facing, Layout, State};
use crate::puzzle::{Bracket, Write};

#[derive(Clone, Debug)]
pub struct Placement {
    /// The cell under the bracket's anchor.
    pub anchor: usize,
    /// Row and column of the bracket's first cell, which may be off the board.
    origin: (isize, isize),
    /// Every cell covered, in the order written; `None` is off the board, void, or beyond a fence.
    pub cells: SmallVec<[Option<usize>; 6]>,
    /// How many cells each item covers.
    pub lengths: SmallVec<[usize; 6]>,
}

impl Placement {
    /// What it takes in a list that grows by doubling.
    pub fn bytes(&self) -> usize {
        2 * size_of::<Placement>() + if self.cells.spilled() { size_of_val(&self.cells[..]) } else { 0 }
    }

    /// The cells under each item in turn.
    pub fn by_item(&self) -> impl Iterator<Item = &[Option<usize>]> {
        self.lengths.iter().scan(&self.cells[..], |rest, &length| rest.split_off(..length))
    }

    /// Each cell on the board with what the right side writes there, and the cell that a run would bring to it.
    pub fn by_write<'a>(&self, writes: &'a [Write]) -> impl Iterator<Item = (usize, &'a Write, Option<usize>)> {
        let spread = writes.iter().flat_map(|write| {
            let run = write.run.and_then(|item| self.by_item().nth(item));
            let is_reversed = matches!(write.piece, crate::puzzle::PieceWrite::RunReversed);
            (0..run.map_or(1, <[_]>::len))
                .map(move |nth| (write, run.and_then(|run| run[if is_reversed { run.len() - 1 - nth } else { nth }])))
        });
        self.cells.iter().zip(spread).filter_map(|(cell, (write, source))| Some(((*cell)?, write, source)))
    }

    pub fn on_board(&self) -> impl Iterator<Item = usize> {
        self.cells.iter().flatten().copied()
    }

    pub fn overlaps(&self, other: &Placement) -> bool {
        self.on_board().any(|cell| other.cells.contains(&Some(cell)))
    }

    /// The order of forced matches: furthest in the direction faced, then upper, then left, then shorter runs.
    pub fn order(&self, layout: &Layout, facing: Facing) -> impl Ord + use<> {
        let progress = facing.direction.map_or(0, |direction| layout.progress(direction, self.origin));
        (-progress, self.origin, self.lengths.clone())
    }
}

/// Lays brackets on one board, facing one way.
pub struct Placer<'a> {
    pub layout: &'a Layout,
    /// Any state of the level: it only tells which cells are void.
    pub state: &'a State,
    pub facing: Facing,
}

impl Placer<'_> {
    /// Finds the placements that have their anchor on a cell and whose every cell is admitted by its item's index.
    pub fn place(
        &self,
        bracket: &Bracket,
        anchor: usize,
        admits: &mut impl FnMut(usize, Option<usize>) -> bool,
        found: &mut dyn FnMut(Placement),
    ) {
        if self.state.cells[anchor].is_void() || !admits(bracket.anchor, Some(anchor)) {
            return;
        }
        if !bracket.has_several_rows() {
            let mut row = Row { placer: self, bracket, anchor, lengths: smallvec![1; bracket.items.len()], found };
            return row.extend(0, 0, 0, admits);
        }
        let (top, left) = ((bracket.anchor / bracket.columns) as isize, (bracket.anchor % bracket.columns) as isize);
        let rows = bracket.items.len() / bracket.columns;
        if bracket.columns > self.lap(0, 1) || rows > self.lap(1, 0) {
            return;
        }
        let mut cells = SmallVec::new();
        for index in 0..bracket.items.len() {
            let cell =
                self.spot(anchor, (index / bracket.columns) as isize - top, (index % bracket.columns) as isize - left);
            if !admits(index, cell) {
                return;
            }
            cells.push(cell);
        }
        found(Placement {
            anchor,
            origin: self.origin(anchor, -top, -left),
            cells,
            lengths: smallvec![1; bracket.items.len()],
        });
    }

    /// The cell that is written `down` and `along` from the anchor.
    fn spot(&self, anchor: usize, down: isize, along: isize) -> Option<usize> {
        let cell = if self.layout.has_fences() {
            let way = if along < 0 { self.facing.forward().opposite() } else { self.facing.forward() };
            (0..along.abs()).try_fold(anchor, |cell, _| self.layout.step(cell, way))
        } else {
            self.layout.offset(anchor, self.layout.turn(self.facing, down, along))
        };
        cell.filter(|&cell| !self.state.cells[cell].is_void())
    }

    fn origin(&self, anchor: usize, down: isize, along: isize) -> (isize, isize) {
        let change = self.layout.turn(self.facing, down, along);
        let wrapped = self.layout.offset(anchor, change).map(|cell| (self.layout.place(cell), (0, 0)));
        let ((row, column), (down, right)) = wrapped.unwrap_or((self.layout.place(anchor), change));
        (row as isize + down, column as isize + right)
    }

    /// The most cells that a pattern can cover along one of its axes before it comes round to the first.
    fn lap(&self, down: isize, along: isize) -> usize {
        let Layout { rows, columns, wrap, .. } = *self.layout;
        match self.layout.turn(self.facing, down, along) {
            _ if !wrap => usize::MAX,
            (0, _) => columns,
            (_, 0) => rows,
            _ => (1..=columns).map(|laps| laps * rows).find(|steps| steps % columns == 0).unwrap_or(0),
        }
    }
}

/// A bracket of one row, laid outward from its anchor: first ahead, then behind.
struct Row<'a> {
    placer: &'a Placer<'a>,
    bracket: &'a Bracket,
    anchor: usize,
    lengths: SmallVec<[usize; 6]>,
    found: &'a mut dyn FnMut(Placement),
}

impl Row<'_> {
    fn extend(
        &mut self,
        laid: usize,
        ahead: usize,
        behind: usize,
        admits: &mut impl FnMut(usize, Option<usize>) -> bool,
    ) {
        let (placer, items) = (self.placer, &self.bracket.items);
        if laid == items.len() {
            let cells = (-(behind as isize)..ahead as isize).map(|along| placer.spot(self.anchor, 0, along)).collect();
            let origin = placer.origin(self.anchor, 0, -(behind as isize));
            return (self.found)(Placement { anchor: self.anchor, origin, cells, lengths: self.lengths.clone() });
        }
        let is_ahead = self.bracket.anchor + laid < items.len();
        let index = if is_ahead { self.bracket.anchor + laid } else { items.len() - 1 - laid };
        let (least, most) = items[index].run.map_or((1, 1), |run| (run.least, usize::MAX));
        for length in 0..=most.min(placer.lap(0, 1) - ahead - behind) {
            let (ahead, behind) = if is_ahead { (ahead + length, behind) } else { (ahead, behind + length) };
            let last = if is_ahead { ahead as isize - 1 } else { -(behind as isize) };
            if length > 0 && !admits(index, placer.spot(self.anchor, 0, last)) {
                return;
            }
            if length >= least {
                self.lengths[index] = length;
                self.extend(laid + 1, ahead, behind, admits);
            }
        }
    }
}
