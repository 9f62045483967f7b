//! Drawings of hexagons, whose cells stand at every second column.

use super::cells;
use crate::puzzle::Puzzle;
use crate::puzzle::board::{Cell, Layout, Picture};
use crate::text::diagnostic::{Code, Diagnostic, quote};
use crate::text::source::{Line, Quoting, Span, Text};

/// What a character of the drawing is.
pub enum Spot<'a> {
    Glyph(Line<'a>),
    /// A space between two cells, or in a cell where it is no glyph.
    Void(Line<'a>),
}

/// Each row with its spots, up to its last glyph.
pub fn cut<'a>(puzzle: &Puzzle, text: &'a Text) -> Result<Vec<(Line<'a>, Vec<Spot<'a>>)>, Diagnostic> {
    let is_space = |part: &Line| part.is_blank() && part.text != "\t";
    let has_space_glyph = puzzle.glyphs.read(" ").is_some();
    let lines = tidy(text, has_space_glyph);
    let first = lines.iter().enumerate().find_map(|(row, &line)| {
        cells::cut(puzzle, line)
            .enumerate()
            .find(|(_, part)| !is_space(part))
            .map(|(column, part)| (row + column, part))
    });

    let mut rows = Vec::new();
    for (row, &line) in lines.iter().enumerate() {
        let mut spots = Vec::new();
        for (column, part) in cells::cut(puzzle, line).enumerate() {
            let is_cell = (row + column) % 2 == first.map_or(0, |(sum, _)| sum % 2);
            if let Some((_, first)) = first.filter(|_| !is_cell && !is_space(&part)) {
                return Err(Diagnostic::new(Code::BadHex, format!("{} stands between two cells", quote(part.text)))
                    .at(&text.span.source.span(part.range()), "only a space can stand here")
                    .at(&text.span.source.span(first.range()), "counting from this cell")
                    .help("put a space between the cells of a row, and shift each row by one against the next"));
            }
            spots.push(if is_cell && (has_space_glyph || !is_space(&part)) {
                Spot::Glyph(part)
            } else {
                Spot::Void(part)
            });
        }
        while spots.pop_if(|spot| matches!(spot, Spot::Void(_))).is_some() {}
        rows.push((line, spots));
    }
    Ok(rows)
}

/// The lines without the spaces that mean nothing.
fn tidy(text: &Text, has_space_glyph: bool) -> Vec<Line<'_>> {
    let mut lines = text.lines();
    if !has_space_glyph || text.quoting == Quoting::Raw {
        lines.iter_mut().for_each(|line| *line = line.trim_end());
    }
    while lines.pop_if(|line| line.text.is_empty()).is_some() {}
    if has_space_glyph {
        return lines;
    }
    let indent = |line: &Line| line.text.bytes().take_while(u8::is_ascii_whitespace).count();
    let margin = lines.iter().filter(|line| !line.is_blank()).map(indent).min().unwrap_or(0);
    let drawn = lines.into_iter().skip_while(Line::is_blank);
    drawn.map(|line| line.slice(margin.min(line.text.len())..line.text.len())).collect()
}

/// Refuses a drawing of the board's size whose cells lie between those of the board.
pub fn check_target(picture: &Picture, layout: &Layout, cells: &[Cell], level: &Span) -> Result<(), Diagnostic> {
    let firsts = [
        cells.iter().position(|cell| !cell.is_void()),
        picture.cells.iter().position(|cell| *cell != Some(Cell::VOID)),
    ];
    match firsts {
        [Some(own), Some(other)] if layout.parity(own) != layout.parity(other) => {
            Err(Diagnostic::new(Code::BadHex, "the cells of the target lie between those of the board")
                .at(&picture.span, "shifted by one")
                .at(level, "against this level")
                .help("indent the rows of both alike"))
        }
        _ => Ok(()),
    }
}
