//! The cells of a drawing that make up rigid pieces.

use itertools::Itertools;

use super::Sketch;
use super::drawing::locate;
use crate::puzzle::Puzzle;
use crate::puzzle::board::{Cell, Layout};
use crate::text::diagnostic::{Code, Diagnostic};

/// Links the cells of each rigid piece. Fails with a piece that is not of its declared size.
pub fn join(puzzle: &Puzzle, layout: &Layout, cells: &mut [Cell]) -> Result<(), Vec<usize>> {
    let mut is_done = vec![false; cells.len()];
    for start in 0..cells.len() {
        let Some(kind) = puzzle.kind(cells[start].label()).filter(|kind| kind.rigid && !is_done[start]) else {
            continue;
        };
        let glyph = |cell: usize| (cells[cell].label(), cells[cell].look());
        let piece = layout
            .connected(start, |cell, side| layout.step(cell, side).is_some_and(|next| glyph(next) == glyph(start)));
        if kind.size.is_some_and(|size| layout.extent(&piece) != size || piece.len() != size.0 * size.1) {
            return Err(piece.to_vec());
        }
        for (&cell, &side) in piece.iter().cartesian_product(layout.sides()) {
            is_done[cell] = true;
            if layout.offset(cell, layout.delta(side)).is_some_and(|next| piece.binary_search(&next).is_ok()) {
                cells[cell] = cells[cell].linked(side);
            }
        }
    }
    Ok(())
}

pub fn wrong_shape(puzzle: &Puzzle, sketch: &Sketch, layout: &Layout, cell: Cell, piece: &[usize]) -> Diagnostic {
    let kind = puzzle.kind(cell.label()).expect("a rigid piece has a kind");
    let ((rows, columns), (height, width), (row, column)) =
        (kind.size.unwrap_or_default(), layout.extent(piece), layout.place(piece[0]));
    let place = locate(puzzle, sketch).map(|drawing| drawing.places[row][column * puzzle.glyphs.height].clone());
    let found =
        if piece.len() == height * width { format!("is {height}x{width}") } else { "is no rectangle".to_owned() };
    Diagnostic::new(Code::RigidShape, format!("a `{}` must be {rows}x{columns}", kind.name))
        .at(
            &place.map_or(sketch.head(), |place| sketch.text.span.source.span(place)),
            format!("the piece that starts here {found}"),
        )
        .at(&kind.span, "its size is declared here")
        .help(
            "cells side by side with the same glyph are one piece: redraw it, or give touching pieces different glyphs",
        )
}
