//! Cuts a line of a drawing into the texts of its cells, and looks them up.

use std::sync::Arc;

use itertools::Either;

use crate::puzzle::board::{Cell, Marks};
use crate::puzzle::{Puzzle, graphemes};
use crate::text::source::Line;

/// The pieces of a line that are one cell wide. The last may be short, where trailing spaces were trimmed.
pub fn cut<'a>(puzzle: &Puzzle, line: Line<'a>) -> impl Iterator<Item = Line<'a>> + use<'a> {
    if puzzle.grid.words {
        return Either::Left(line.words());
    }
    let (width, mut rest, mut sizes) = (puzzle.glyphs.width, line.text, graphemes(line.text).map(str::len));
    Either::Right(line.parts(std::iter::from_fn(move || {
        let part;
        (part, rest) = rest.split_at(sizes.by_ref().take(width).sum());
        (!part.is_empty()).then_some(part)
    })))
}

/// Whether a space in a drawing has a place of its own, and is not mere layout.
pub fn has_spaces(puzzle: &Puzzle) -> bool {
    puzzle.grid.hex || !puzzle.grid.words && puzzle.glyphs.contain_space()
}

/// A line of a glyph, with any spaces that an editor trimmed or turned into tabs.
pub fn restored(puzzle: &Puzzle, text: &str) -> String {
    let missing = if puzzle.grid.words { 0 } else { puzzle.glyphs.width.saturating_sub(graphemes(text).count()) };
    text.replace(['\t', '\u{a0}'], " ") + &" ".repeat(missing)
}

pub fn other_case(text: &str) -> String {
    let swap =
        |c: char| if c.is_lowercase() { Either::Left(c.to_uppercase()) } else { Either::Right(c.to_lowercase()) };
    text.chars().flat_map(swap).collect()
}

/// The cell that a text stands for as it is written.
pub fn exact(puzzle: &Puzzle, text: &str) -> Option<Cell> {
    puzzle.glyphs.read(text).or_else(|| match text.parse::<u64>() {
        Ok(number) if puzzle.grid.words => puzzle.glyphs.read(&number.to_string()),
        _ => puzzle.glyphs.read(&restored(puzzle, text)),
    })
}

/// The fields that are named by the glyph that a text is read as.
pub fn marks<'a>(puzzle: &'a Puzzle, text: &str) -> Option<&'a Arc<Marks>> {
    if puzzle.fields.is_empty() {
        return None;
    }
    let number = text.parse::<u64>().ok().filter(|_| puzzle.grid.words).map(|number| number.to_string());
    let readings =
        [text.to_owned(), number.unwrap_or_else(|| restored(puzzle, text)), restored(puzzle, &other_case(text))];
    puzzle.glyphs.marks(readings.iter().find(|reading| puzzle.glyphs.read(reading).is_some())?)
}

/// `?`, which in a target stands for any cell.
pub fn is_wild(text: &str) -> bool {
    text.contains('?') && text.chars().all(|c| c == '?' || c.is_whitespace())
}
