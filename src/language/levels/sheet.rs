//! Grids that were saved or pasted from a spreadsheet.

use itertools::Itertools;

use super::cells;
use crate::puzzle::Puzzle;
use crate::puzzle::board::Cell;
use crate::text::source::Line;

#[derive(Clone, Copy, Debug)]
pub struct Sheet {
    pub separator: char,
}

/// The cells of a drawing, without the empty columns on either side of it.
pub struct Grid<'a> {
    pub rows: Vec<Vec<Line<'a>>>,
    /// A cell of such a column, if the column could as well be part of the board.
    pub doubtful: Option<Line<'a>>,
}

impl Sheet {
    /// The form of a file in which some line is glyphs with a separator between them.
    pub fn detect<'a>(puzzle: &Puzzle, lines: impl Iterator<Item = Line<'a>> + Clone) -> Option<Sheet> {
        let is_possible = |&separator: &char| {
            !puzzle.grid.fenced
                && !puzzle.grid.hex
                && puzzle.glyphs.height == 1
                && puzzle.glyphs.all().all(|(glyph, _)| !glyph.contains(separator))
        };
        let is_shown = |sheet: &Sheet| {
            let is_row = |&line: &Line| {
                line.text.contains(sheet.separator)
                    && !line.text.trim_start().starts_with("; ")
                    && sheet.holds_glyphs(puzzle, line)
            };
            // One glyph and an empty cell may be no more than a stray sign, or a comment.
            let mut rows = lines.clone().filter(is_row);
            rows.any(|line| sheet.fields(line).filter(|field| !field.text.is_empty()).nth(1).is_some())
        };
        [',', '\t', ';'].into_iter().filter(is_possible).map(|separator| Sheet { separator }).find(is_shown)
    }

    /// The texts of a line's cells, without the spaces and quotes around them.
    pub fn fields<'a>(self, line: Line<'a>) -> impl Iterator<Item = Line<'a>> {
        line.split(self.separator).map(|field| {
            let field = field.trim();
            let is_quoted = field.text.len() > 1 && field.text.starts_with('"') && field.text.ends_with('"');
            if is_quoted { field.slice(1..field.text.len() - 1).trim() } else { field }
        })
    }

    fn holds_glyphs(self, puzzle: &Puzzle, line: Line) -> bool {
        let is_glyph =
            |text: &str| cells::exact(puzzle, text).or_else(|| cells::exact(puzzle, &cells::other_case(text)));
        self.fields(line).all(|Line { text, .. }| text.is_empty() || cells::is_wild(text) || is_glyph(text).is_some())
    }

    /// Whether a `;` at the start of a line is a separator, and so no comment mark.
    pub fn starts_with_empty_cell(self, puzzle: &Puzzle, line: Line) -> bool {
        let is_sign = |field: Line| field.text.chars().count() == 1;
        line.text.starts_with(self.separator)
            && line.text.matches(self.separator).nth(1).is_some()
            && (self.holds_glyphs(puzzle, line) || self.fields(line).filter(|&field| is_sign(field)).nth(1).is_some())
    }

    /// A line of text without the empty cells and the quotes that a spreadsheet puts around it.
    pub fn unpadded(self, text: &str) -> &str {
        let text = text.trim_matches(|c: char| c == self.separator || c.is_whitespace());
        text.strip_prefix('"')
            .and_then(|text| text.strip_suffix('"'))
            .filter(|text| !text.contains('"'))
            .unwrap_or(text)
    }

    /// Whether a drawing has this form. One with a stray comma has not, nor words that tabs merely line up.
    pub fn fits(self, puzzle: &Puzzle, lines: &[Line]) -> bool {
        let are_words = || puzzle.grid.ragged || lines.iter().map(|line| line.words().count()).all_equal();
        let has_gaps = || lines.iter().any(|&line| self.fields(line).any(|field| field.text.is_empty()));
        let spells_empty_cells = || lines.iter().flat_map(|line| line.words()).any(|word| is_empty_cell(puzzle, word));
        lines.iter().all(|line| line.text.contains(self.separator))
            && !(puzzle.grid.words && self.separator == '\t' && (!has_gaps() || are_words() && spells_empty_cells()))
    }

    pub fn grid<'a>(self, puzzle: &Puzzle, lines: &[Line<'a>]) -> Grid<'a> {
        let mut rows: Vec<Vec<Line>> = lines.iter().map(|&line| self.fields(line).collect()).collect();
        let is_filled = |field: &Line| !field.text.is_empty();
        let first = rows.iter().filter_map(|row| row.iter().position(is_filled)).min().unwrap_or(0);
        let end = rows.iter().filter_map(|row| row.iter().rposition(is_filled)).max().map_or(0, |last| last + 1);
        let is_plain = puzzle.grid.ragged || rows.iter().flatten().any(|&field| is_empty_cell(puzzle, field));
        let doubtful = rows[0].get(if first > 0 { 0 } else { end }).copied().filter(|_| !is_plain);
        for row in &mut rows {
            let own_end = row.iter().rposition(is_filled).map_or(0, |last| last + 1);
            row.truncate(if puzzle.grid.ragged { own_end } else { end });
            row.drain(..first.min(row.len()));
        }
        Grid { rows, doubtful }
    }
}

/// Whether a text is a visible glyph for an empty cell.
pub fn is_empty_cell(puzzle: &Puzzle, field: Line) -> bool {
    !field.text.is_empty() && cells::exact(puzzle, field.text) == Some(Cell::EMPTY)
}
