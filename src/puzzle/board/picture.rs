//! Drawings that boards are compared with.

use std::collections::BTreeMap;
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::{Cell, Floor, Label, State};
use crate::text::source::Span;

/// For each label and floor, the one that has every field at its start. A layer without fields is empty.
#[derive(Debug, Default)]
pub struct Bare {
    pub labels: Vec<u16>,
    pub floors: Vec<u16>,
}

impl Bare {
    pub fn label(&self, label: Label) -> Label {
        self.labels.get(usize::from(label)).map_or(label, |&bare| Label(bare))
    }

    pub fn floor(&self, floor: Floor) -> Floor {
        self.floors.get(usize::from(floor)).map_or(floor, |&bare| Floor(bare))
    }

    pub fn cell(&self, cell: Cell) -> Cell {
        cell.labelled(self.label(cell.label())).on(self.floor(cell.floor()))
    }
}

/// A glyph that names fields, with the labels and the floors that have those values.
#[derive(Debug)]
pub struct Marks {
    pub glyph: String,
    pub labels: FixedBitSet,
    pub floors: FixedBitSet,
}

impl Marks {
    pub fn fit(&self, cell: Cell) -> bool {
        self.labels.contains(cell.label().into()) && self.floors.contains(cell.floor().into())
    }
}

#[derive(Clone, Debug)]
pub struct Picture {
    pub span: Span,
    pub rows: usize,
    pub columns: usize,
    /// `None` stands for any cell.
    pub cells: Vec<Option<Cell>>,
    /// For the cells whose glyphs name fields. No other field is compared.
    pub marks: BTreeMap<usize, Arc<Marks>>,
    pub bare: Arc<Bare>,
}

impl Picture {
    pub fn admits_label(&self, at: usize, label: Label) -> bool {
        self.cells[at].is_none_or(|drawn| self.bare.label(drawn.label()) == self.bare.label(label))
            && self.marks.get(&at).is_none_or(|marks| marks.labels.contains(label.into()))
    }

    pub fn admits_floor(&self, at: usize, floor: Floor) -> bool {
        let drawn = self.cells[at].map_or(Floor::PLAIN, |drawn| self.bare.floor(drawn.floor()));
        (drawn == Floor::PLAIN || drawn == self.bare.floor(floor))
            && self.marks.get(&at).is_none_or(|marks| marks.floors.contains(floor.into()))
    }

    /// Exchanges the glyphs of two cells.
    pub fn swap(&mut self, a: usize, b: usize) {
        self.cells.swap(a, b);
        let moved = [(a, b), (b, a)].map(|(from, to)| Some((to, self.marks.remove(&from)?)));
        self.marks.extend(moved.into_iter().flatten());
    }

    pub fn shows(&self, state: &State) -> bool {
        let mut cells = state.cells.iter().take(self.cells.len()).enumerate();
        cells.all(|(at, cell)| self.admits_label(at, cell.label()) && self.admits_floor(at, cell.floor()))
    }
}
