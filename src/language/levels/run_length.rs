//! Run-length rows, such as `6#|#@$-.#|6#`.

use itertools::Itertools;

use super::cells;
use crate::puzzle::{Puzzle, graphemes};
use crate::text::limits;
use crate::text::source::Line;

/// Whether digits and `|` can mean nothing else in this puzzle.
pub fn is_possible(puzzle: &Puzzle) -> bool {
    let is_simple = !puzzle.grid.words && !puzzle.grid.fenced && (puzzle.glyphs.height, puzzle.glyphs.width) == (1, 1);
    is_simple && "0123456789|".split_inclusive(|_| true).all(|sign| puzzle.glyphs.read(sign).is_none())
}

/// The rows of a line, as the text of each cell; `None` unless it is in this form and of a size to hold.
pub fn decode<'a>(puzzle: &Puzzle, line: Line<'a>) -> Option<Vec<Vec<Line<'a>>>> {
    if !line.text.bytes().any(|byte| byte.is_ascii_digit() || byte == b'|') || !is_possible(puzzle) {
        return None;
    }
    let (mut rows, mut row, mut total) = (Vec::new(), Vec::new(), 0);
    let mut count: Option<usize> = None;
    let mut groups: Vec<(usize, usize)> = Vec::new();
    for sign in line.parts(graphemes(line.text)) {
        let is_glyph =
            cells::exact(puzzle, sign.text).or_else(|| cells::exact(puzzle, &cells::other_case(sign.text))).is_some();
        let (start, times) = match sign.text {
            "|" if count.is_none() && groups.is_empty() => {
                rows.push(std::mem::take(&mut row));
                continue;
            }
            "(" if !is_glyph => {
                groups.push((row.len(), count.take().unwrap_or(1)));
                continue;
            }
            ")" if !is_glyph => groups.pop()?,
            _ if is_glyph => {
                row.push(sign);
                (row.len() - 1, count.take().unwrap_or(1))
            }
            digit => {
                count = Some(count.unwrap_or(0).checked_mul(10)?.checked_add(digit.parse().ok()?)?);
                continue;
            }
        };
        let repeated = start..row.len();
        total +=
            repeated.len().max(1).checked_mul(times).filter(|&cells| (1..=limits::BOARD_CELLS).contains(&cells))?;
        if total > limits::BOARD_CELLS {
            return None;
        }
        (1..times).for_each(|_| row.extend_from_within(repeated.clone()));
    }
    rows.extend((!row.is_empty()).then_some(row));
    (count.is_none() && groups.is_empty() && !rows.is_empty() && rows.iter().all(|row| !row.is_empty())).then_some(rows)
}

pub fn encode<'a>(glyphs: impl Iterator<Item = &'a str>) -> String {
    glyphs
        .dedup_with_count()
        .map(|(count, glyph)| if count > 2 { format!("{count}{glyph}") } else { glyph.repeat(count) })
        .collect()
}
