//! Drawings with thin fences between their cells.

use super::cells;
use crate::puzzle::board::Direction;
use crate::puzzle::{Puzzle, graphemes};
use crate::text::diagnostic::{Code, Diagnostic, quote};
use crate::text::source::{Line, Span};

/// The texts of the cells, row by row, and each fence by the row, column and side of a cell.
pub type Fenced<'a> = (Vec<Vec<Line<'a>>>, Vec<(usize, usize, Direction)>);

pub fn is_sign(text: &str) -> bool {
    matches!(text, "+" | "-" | "|") || text.trim().is_empty()
}

/// Whether a line can be the top of a frame round the drawing, which may be left out.
pub fn is_rim(line: &Line) -> bool {
    line.text.contains(['+', '-']) && graphemes(line.text).all(is_sign)
}

pub fn cut<'a>(puzzle: &Puzzle, lines: &[Line<'a>], whole: &Span) -> Result<Fenced<'a>, Diagnostic> {
    let bad = |line: Line, message: String, label: &str| {
        Diagnostic::new(Code::BadFence, message).at(&whole.source.span(line.range()), label).help(
            "draw cells at every second row and column, with `|` or `-` between them for a fence, or a space for none",
        )
    };
    let rim = usize::from(is_rim(&lines[0]));
    if lines.len().is_multiple_of(2) || lines.len() == rim {
        let message = "rows of cells and rows of fences do not alternate here".to_owned();
        return Err(bad(lines[lines.len() - 1], message, "a line is missing above or below this"));
    }
    let (mut rows, mut fences) = (Vec::new(), Vec::new());
    for (row, pair) in lines[rim..].chunks(2).enumerate() {
        let signs: Vec<Line> = pair[0].parts(graphemes(pair[0].text)).collect();
        let spans = cell_spans(puzzle, &signs, rim);
        for (column, span) in spans.iter().enumerate() {
            let gap = &signs[span.end..spans.get(column + 1).map_or(signs.len(), |next| next.start)];
            if let Some(stray) = gap.iter().find(|sign| sign.text != "|" && !sign.is_blank()) {
                return Err(bad(
                    *stray,
                    format!("{} stands where a fence or a space belongs", quote(stray.text)),
                    "between two cells",
                ));
            }
            fences.extend(gap.iter().any(|sign| sign.text == "|").then_some((row, column, Direction::Right)));
        }
        if let Some(&below) = pair.get(1) {
            let under: Vec<Line> = below.parts(graphemes(below.text)).collect();
            if let Some(stray) = under.iter().find(|sign| !is_sign(sign.text)) {
                return Err(bad(
                    *stray,
                    format!("{} stands where a fence or a space belongs", quote(stray.text)),
                    "between two rows",
                ));
            }
            // Corners keep their meaning where wide glyphs have pushed the columns apart.
            let between: Vec<&str> = below.text.split('+').skip(rim).collect();
            let is_fence = |column: usize| match between.len() == spans.len() + rim {
                true => between[column].contains('-'),
                false => under.iter().take(spans[column].end).skip(spans[column].start).any(|sign| sign.text == "-"),
            };
            fences.extend(
                (0..spans.len()).filter(|&column| is_fence(column)).map(|column| (row, column, Direction::Down)),
            );
        }
        let offset = |sign: usize| {
            signs[..]
                .get(sign)
                .map_or(pair[0].text.len(), |s| s.text.as_ptr() as usize - pair[0].text.as_ptr() as usize)
        };
        rows.push(spans.iter().map(|span| pair[0].slice(offset(span.start)..offset(span.end))).collect());
    }
    Ok((rows, fences))
}

/// Which of a line's graphemes make up each cell.
fn cell_spans(puzzle: &Puzzle, signs: &[Line], rim: usize) -> Vec<std::ops::Range<usize>> {
    if !puzzle.grid.words {
        let width = puzzle.glyphs.width;
        let is_cell =
            |&start: &usize| start + 1 < signs.len() || signs[start].text != "|" || cells::exact(puzzle, "|").is_some();
        return (rim..signs.len())
            .step_by(width + 1)
            .filter(is_cell)
            .map(|start| start..signs.len().min(start + width))
            .collect();
    }
    let is_gap = |at: usize| signs.get(at).is_none_or(|sign| sign.text == "|" || sign.is_blank());
    let starts = (0..signs.len()).filter(|&at| !is_gap(at) && (at == 0 || is_gap(at - 1)));
    starts.map(|start| start..(start..).find(|&at| is_gap(at)).unwrap_or(start)).collect()
}
