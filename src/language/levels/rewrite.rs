//! The smallest change to a drawing's text that makes it show another state.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;

use super::{Sketch, cells, drawing, run_length};
use crate::puzzle::board::{Cell, State};
use crate::puzzle::{Puzzle, graphemes};
use crate::text::sorting::Arrange;
use crate::text::source::Quoting;

/// New text for a range of the source.
pub type Edit = (Range<usize>, String);

/// The edits in the order of the text. Cells that did not change keep their spelling, and all around them stays.
pub fn edits(puzzle: &Puzzle, sketch: &Sketch, state: &State) -> Vec<Edit> {
    let Some(drawn) = drawing::locate(puzzle, sketch) else { return Vec::new() };
    let (text, height, columns) = (&sketch.text.span.source.text, puzzle.glyphs.height, drawn.layout.columns);
    let key = |cell: Cell| (cell.unlinked(), cell.look());
    let mut spellings: HashMap<(Cell, u16), &str> = HashMap::default();
    for (row, places) in drawn.places.iter().enumerate().filter(|_| height == 1) {
        for (place, &cell) in places.iter().zip(&drawn.cells[row * columns..]) {
            if puzzle.glyphs.read(&text[place.clone()]).is_some() || place.is_empty() && sketch.sheet.is_some() {
                spellings.entry(key(cell)).or_insert(&text[place.clone()]);
            }
        }
    }
    let glyph = |cell: Cell, is_last: bool| {
        let usual = spellings.get(&key(cell)).copied().unwrap_or(puzzle.glyphs.draw(cell));
        // A space at the end of a line would not be read as a cell again.
        let mut visible =
            puzzle.glyphs.all().filter(|(glyph, other)| key(*other) == key(cell) && !glyph.trim().is_empty());
        if is_last && usual.trim().is_empty() { visible.next().map_or(usual, |(glyph, _)| glyph) } else { usual }
    };
    let escaped = |glyph: &str| match sketch.text.quoting {
        Quoting::Escaped => glyph.replace('\\', "\\\\").replace('"', "\\\""),
        Quoting::Raw | Quoting::Typed => glyph.to_owned(),
    };
    let rows = drawn.places.iter().zip(drawn.cells.chunks(columns).zip(state.cells.chunks(columns)));
    if drawn.is_run_length {
        let mut rows = rows.map(|(places, (_, new))| {
            run_length::encode(
                new.iter().take(places.len()).enumerate().map(|(at, &cell)| glyph(cell, at + 1 == places.len())),
            )
        });
        let lines = sketch.text.lines().into_iter().filter(|line| !line.is_blank());
        let counted = lines.map(|line| (line, run_length::row_count(puzzle, line)));
        let kept = |line: crate::text::source::Line| {
            if cells::has_spaces(puzzle) { line.range() } else { line.trim().range() }
        };
        return counted.map(|(line, count)| (kept(line), escaped(&rows.by_ref().take(count).join("|")))).collect();
    }
    let mut edits = Vec::new();
    for (places, (old, new)) in rows.filter(|(_, (old, new))| old.iter().zip(*new).any(|(&a, &b)| key(a) != key(b))) {
        let drawn_cells = places.len() / height;
        let length = if puzzle.grid.ragged { drawn_cells } else { columns };
        for (column, nth) in (0..length).cartesian_product(0..height) {
            let line_end = || places.len().checked_sub(height).map(|last| places[last + nth].end).map(|end| end..end);
            let Some(place) = places.get(column * height + nth).cloned().or_else(line_end) else { continue };
            let is_trimmed = !puzzle.grid.words
                && sketch.sheet.is_none()
                && graphemes(&text[place.clone()]).count() < puzzle.glyphs.width;
            let line = glyph(new[column], column + 1 == length).split('\n').nth(nth).unwrap_or("");
            if key(old[column]) != key(new[column]) || is_trimmed && column + 1 < length {
                edits.push((place, escaped(line)));
            }
        }
    }
    edits.arrange_by_key(|(place, _)| place.start);
    edits
}
