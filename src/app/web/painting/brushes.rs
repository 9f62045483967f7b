//! The spec's own pieces and floors as brushes, and what a stroke of one does.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Side;
use crate::puzzle::Puzzle;
use crate::puzzle::board::{Cell, Floor, Label, Layout, Setup};
use crate::render::picture::{Lettering, sample};
use crate::text::sorting::Arranged;

const MOST_BRUSHES: usize = 150;

#[derive(Serialize)]
pub struct Brush {
    name: String,
    /// As SVG.
    picture: String,
}

/// One for each cell that has a glyph, with pieces first. The glyphs of an `alike` kind share one.
fn paints(puzzle: &Puzzle, side: Side) -> Vec<Cell> {
    let cells = puzzle.glyphs.all().map(|(_, cell)| cell).unique().take(MOST_BRUSHES);
    let cells = cells.chain((side == Side::Target).then_some(Cell::ANY));
    cells.arranged_by_key(|&cell| (cell == Cell::EMPTY || cell.is_void(), cell.floor() != Floor::PLAIN)).collect()
}

pub fn of(puzzle: &Puzzle, side: Side) -> Vec<Brush> {
    let brush = |cell: Cell| Brush { name: name(puzzle, cell), picture: sample(puzzle, cell, Lettering::LabelsOnly) };
    paints(puzzle, side).into_iter().map(brush).collect()
}

fn name(puzzle: &Puzzle, cell: Cell) -> String {
    let floor = puzzle.floor_kind(cell.floor()).map(|kind| kind.name.clone());
    let piece = match cell.label() {
        _ if cell == Cell::ANY => return "Anything".to_owned(),
        Label::EDGE => return "Void".to_owned(),
        Label::EMPTY if floor.is_none() && cell != Cell::EMPTY => return puzzle.glyphs.draw(cell).to_owned(),
        Label::EMPTY => return floor.unwrap_or("Empty".to_owned()),
        label => {
            puzzle.kind(label).filter(|kind| kind.alike).map_or_else(|| puzzle.describe(cell), |kind| kind.name.clone())
        }
    };
    std::iter::once(piece).chain(floor).join(" on ")
}

#[derive(Deserialize)]
pub struct Stroke {
    brush: usize,
    cells: Vec<usize>,
}

impl Stroke {
    /// Paints over the cells. A rigid piece that is touched goes as a whole.
    pub fn add(&self, puzzle: &Puzzle, side: Side, Setup { layout, start, .. }: &mut Setup) {
        let Some(&paint) = paints(puzzle, side).get(self.brush) else { return };
        let kind = Some(paint).filter(|&paint| paint != Cell::ANY).and_then(|paint| puzzle.kind(paint.label()));
        let mut cells = self.cells.iter().copied().filter(|&cell| cell < layout.cells()).collect_vec();
        if let Some((size, &last)) = kind.and_then(|kind| kind.size).zip(cells.last()) {
            cells = rectangle(layout, last, size);
        }
        let old = start.clone();
        for cell in cells.iter().flat_map(|&cell| old.piece_at(layout, cell)) {
            start.cells[cell] = Cell::EMPTY.on(old.cells[cell].floor());
        }
        // Another glyph keeps a new piece apart from its like.
        let is_free = |spelt: &Cell| {
            *spelt == paint
                && !start.cells.iter().any(|cell| (cell.label(), cell.look()) == (spelt.label(), spelt.look()))
        };
        let unused = puzzle.glyphs.all().map(|(_, cell)| cell).find(is_free);
        let paint = unused.filter(|_| kind.is_some_and(|kind| kind.rigid)).unwrap_or(paint);
        for cell in cells {
            start.cells[cell] = mixed(puzzle, paint, old.cells[cell]);
        }
    }

    /// Paints the last cell, in place of the only piece of its kind.
    pub fn relocate(&self, puzzle: &Puzzle, side: Side, sheet: &mut Setup) {
        let label = paints(puzzle, side).get(self.brush).map(|paint| paint.label()).filter(|label| label.is_piece());
        let others = sheet.start.pieces(&sheet.layout, |own| Some(own) == label).collect_vec();
        let [only] = &others[..] else { return self.add(puzzle, side, sheet) };
        for &cell in only {
            sheet.start.cells[cell] = Cell::EMPTY.on(sheet.start.cells[cell].floor());
        }
        Stroke { brush: self.brush, cells: self.cells.last().copied().into_iter().collect() }.add(puzzle, side, sheet);
    }
}

/// A piece goes onto a floor, and a floor under a piece, where a glyph can say so.
fn mixed(puzzle: &Puzzle, paint: Cell, old: Cell) -> Cell {
    let both = match (paint.label().is_piece(), paint.floor() == Floor::PLAIN) {
        (true, true) => paint.on(old.floor()),
        (false, false) => old.unlinked().on(paint.floor()),
        _ => paint,
    };
    if puzzle.glyphs.exact(both).is_some() { both } else { paint }
}

/// The cells of a piece of a fixed size, with its corner as near to a cell as the board allows.
fn rectangle(layout: &Layout, corner: usize, (rows, columns): (usize, usize)) -> Vec<usize> {
    let along = |start: usize, length: usize, room: usize| {
        let start = start.min(room.saturating_sub(length));
        start..room.min(start + length)
    };
    let (top, left) = layout.place(corner);
    let places = along(top, rows, layout.rows).cartesian_product(along(left, columns, layout.columns));
    places.map(|(row, column)| row * layout.columns + column).collect()
}
