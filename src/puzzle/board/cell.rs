//! What one cell holds.

use std::hash::{Hash, Hasher};

use super::Direction;

/// Pieces with the same label are interchangeable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u16);

impl Label {
    pub const EMPTY: Label = Label(0);
    /// A void cell, and what a pattern sees off the board.
    pub const EDGE: Label = Label(1);

    pub fn is_piece(self) -> bool {
        self > Label::EDGE
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Floor(pub u16);

impl Floor {
    pub const PLAIN: Floor = Floor(0);
}

impl From<Label> for usize {
    fn from(label: Label) -> usize {
        label.0.into()
    }
}

impl From<Floor> for usize {
    fn from(floor: Floor) -> usize {
        floor.0.into()
    }
}

/// A label, its links to the neighbours in the same rigid piece, a floor and a *look*: which glyph of an `alike` kind
/// is shown. Cells that differ only in look are equal. One word, so that boards copy and compare quickly.
#[derive(Clone, Copy, Debug)]
pub struct Cell(u64);

impl Cell {
    pub const EMPTY: Cell = Cell::of(Label::EMPTY);
    pub const VOID: Cell = Cell::of(Label::EDGE);

    /// Stands for `?` while a target is read or drawn. No spec has this many labels.
    pub const ANY: Cell = Cell::of(Label(u16::MAX));

    const LINKS: u32 = 16;
    const FLOOR: u32 = 32;
    const LOOK: u32 = 48;

    pub const fn of(label: Label) -> Cell {
        Cell(label.0 as u64)
    }

    fn field(self, shift: u32) -> u16 {
        (self.0 >> shift) as u16
    }

    fn with(self, shift: u32, value: u16) -> Cell {
        Cell(self.0 & !(0xffff << shift) | u64::from(value) << shift)
    }

    pub(super) fn all_equal(a: &[Cell], b: &[Cell]) -> bool {
        Cell(a.iter().zip(b).fold(0, |difference, (a, b)| difference | a.0 ^ b.0)) == Cell::EMPTY
    }

    pub fn label(self) -> Label {
        Label(self.field(0))
    }

    pub fn floor(self) -> Floor {
        Floor(self.field(Cell::FLOOR))
    }

    pub fn look(self) -> u16 {
        self.field(Cell::LOOK)
    }

    pub fn is_void(self) -> bool {
        self.label() == Label::EDGE
    }

    pub fn is_linked(self, direction: Direction) -> bool {
        self.field(Cell::LINKS) & direction.bit() != 0
    }

    pub fn labelled(self, label: Label) -> Cell {
        self.with(0, label.0)
    }

    pub fn on(self, floor: Floor) -> Cell {
        self.with(Cell::FLOOR, floor.0)
    }

    pub fn looking(self, look: u16) -> Cell {
        self.with(Cell::LOOK, look)
    }

    pub fn linked(self, direction: Direction) -> Cell {
        self.with(Cell::LINKS, self.field(Cell::LINKS) | direction.bit())
    }

    pub fn unlinked(self) -> Cell {
        self.with(Cell::LINKS, 0)
    }

    /// This cell's floor under what `other` holds.
    pub fn holding(self, other: Cell) -> Cell {
        other.on(self.floor())
    }

    /// The label and links alone: what stands on the floor, as far as the rules can tell.
    pub fn content(self) -> Cell {
        self.on(Floor::PLAIN).looking(0)
    }
}

impl PartialEq for Cell {
    fn eq(&self, other: &Cell) -> bool {
        self.looking(0).0 == other.looking(0).0
    }
}

impl Eq for Cell {}

impl Hash for Cell {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.looking(0).0);
    }
}
