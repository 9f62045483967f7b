//! Values that pieces and floors carry. Each combination of them is a label of its own, so a field is a few tables.

use std::sync::Arc;

use super::{Layer, Number, Puzzle, Table};
use crate::puzzle::board::{Cell, Direction, Floor, Label};
use crate::text::source::Span;

/// What an integer stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Number,
    Label(Layer),
    Direction,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub span: Span,
    pub layer: Layer,
    pub sort: Sort,
    pub values: Vec<i64>,
    pub start: i64,
    /// From each label that has the field to its value there.
    pub value_of: Arc<Table>,
    /// From each such label to the one that has this field at its start, and is otherwise the same.
    pub cleared: Arc<Table>,
    /// From a cleared label and a value to the label with that value.
    pub with_value: Arc<Table>,
}

impl Field {
    /// `None` if the cell's piece or floor lacks the field.
    pub fn get(&self, cell: Cell) -> Option<i64> {
        self.value_of.get(&[self.layer.index(cell)])
    }

    /// `None` as for `get`, and for a value that the field cannot take.
    pub fn set(&self, cell: Cell, value: i64) -> Option<Cell> {
        let index = self.with_value.get(&[self.cleared.get(&[self.layer.index(cell)])?, value])? as u16;
        Some(match self.layer {
            Layer::Piece => cell.labelled(Label(index)),
            Layer::Floor => cell.on(Floor(index)),
        })
    }

    /// What `set` does, for the index of a label.
    pub fn written(&self, index: Number, value: Number) -> Number {
        Number::lookup(&self.with_value, vec![Number::lookup(&self.cleared, vec![index]), value])
    }
}

impl Puzzle {
    /// The cell with every field at its start.
    pub fn bare(&self, cell: Cell) -> Cell {
        self.glyphs.bare.cell(cell)
    }

    /// The fields of a cell's piece and floor, with their values.
    pub fn fields_of(&self, cell: Cell) -> impl Iterator<Item = (&Field, i64)> {
        self.fields.iter().filter_map(move |field| Some((field, field.get(cell)?)))
    }

    /// Those of them that would be lost if the cell were printed and read again.
    pub fn hidden_fields(&self, cell: Cell) -> impl Iterator<Item = (&Field, i64)> {
        self.fields_of(cell).filter(move |&(field, value)| {
            let printed = self.glyphs.read(self.glyphs.draw(cell));
            value != printed.and_then(|printed| field.get(printed)).unwrap_or(field.start)
        })
    }

    /// A value as a spec would write it.
    pub fn value_text(&self, sort: Sort, value: i64) -> String {
        let (cell, kind) = match sort {
            Sort::Number => return value.to_string(),
            Sort::Direction => return Direction::ALL[value as usize].name().to_owned(),
            Sort::Label(Layer::Piece) => (Cell::of(Label(value as u16)), self.kind(Label(value as u16))),
            Sort::Label(Layer::Floor) => (Cell::EMPTY.on(Floor(value as u16)), self.floor_kind(Floor(value as u16))),
        };
        match (kind, self.glyphs.declared(cell)) {
            (None, _) => "plain".to_owned(),
            (Some(kind), Some(glyph)) if !kind.alike => {
                format!("\"{}\"", glyph.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
            }
            (Some(kind), _) => kind.name.clone(),
        }
    }
}
