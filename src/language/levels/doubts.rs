//! The warnings for lines of a level file that could be read in two ways.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::lines::{Entry, Kind};
use super::plain::File;
use super::sizes::Size;
use super::{cells, prose};
use crate::puzzle::{Puzzle, graphemes};
use crate::text::diagnostic::{Code, Diagnostic, listing, quote};
use crate::text::source::{Line, Source};

fn guessed(file: &File, at: usize, message: impl Into<String>, label: &str) -> Diagnostic {
    Diagnostic::new(Code::Guessed, message).at(&file.source.span(file.entries[at].whole.trim().range()), label)
}

pub fn size_or_row(file: &File, at: usize, is_size: bool) -> Diagnostic {
    let (taken, other) = if is_size { ("the board's size", "a row") } else { ("a row", "the board's size") };
    guessed(file, at, format!("this line was read as {taken}, though it could be {other}"), "a size or a row")
        .help("if it is the size, remove it; if it is a row, put the whole board's size above it")
}

pub fn comment_or_title(file: &File, at: usize, is_title: bool) -> Diagnostic {
    let message = match is_title {
        true => "this comment was taken to part two levels, though it could stand inside one",
        false => "this comment was taken to stand inside one level, though it could part two",
    };
    guessed(file, at, message, "between rows").help("put a blank line between levels, and a comment above its level")
}

pub fn empty_row(file: &File, at: usize) -> Diagnostic {
    guessed(file, at, "this row of the spreadsheet was read as empty cells, though it could part two levels", "empty")
        .help("write a glyph in the empty cells of a board, and a title between levels")
}

/// What may have been lost around the drawings of a file, each with its line.
pub fn all(file: &File, drawings: &[Range<usize>]) -> Vec<(usize, Diagnostic)> {
    const MOST: usize = 100;
    let shape = |rows| unfolded(file, rows).or_else(|| stray_row(file, rows)).or_else(|| stacked_rows(file, rows));
    let near = drawings.iter().flat_map(|rows| [lost_row(file, rows), title_as_row(file, rows), shape(rows)]);
    near.flatten().chain(foreign_drawings(file, drawings).take(MOST)).collect()
}

/// Text that touches a drawing may be a row: one that was mistyped, or that has something else on its line.
fn lost_row(file: &File, rows: &Range<usize>) -> Option<(usize, Diagnostic)> {
    (rows.start.saturating_sub(1)..file.entries.len().min(rows.end + 1)).find_map(|at| {
        let (Entry { kind, cells, line, .. }, row) = (file.entries[at], at.clamp(rows.start, rows.end - 1));
        let row = if file.entries[row].kind == Kind::Row { row } else { rows.start };
        let is_as_wide = cells.width == file.entries[row].cells.width && !cells.is_spaced;
        let is_size = || Size::parse(line.text).is_some();
        let warning = match kind {
            Kind::Text if lacks_spaces(file, at, row) => {
                guessed(file, at, "this line was read as a title, though it could be a row without its spaces", "one word")
                    .help("if it is a row, put a space between its cells; if it is a title, start it with `;`")
            }
            Kind::Text if is_as_wide && !cells.is_titular && !is_size() => {
                guessed(file, at, "this line was read as a title, though it is as wide as the drawing", "none of it is a glyph")
                    .help("if it is a row, correct its glyphs; if it is a title, start it with `;`")
            }
            Kind::Text if cells.is_row() && cells.width > 1 && line.text.trim().chars().all(char::is_alphabetic) => {
                guessed(file, at, "this line was read as a title, though it is made of glyphs", "a title or a row")
                    .help("if it is a row, write it in the first glyphs of its pieces; if it is a title, start it with `;`")
            }
            Kind::Comment if is_as_wide && cells.is_mostly_glyphs() && !line.text.trim().contains(' ') => {
                guessed(file, at, "this line was read as a comment, though it is as wide as the drawing", "a comment or a row")
                    .help("if it is a row, correct its first glyph; if it is a comment, put a space after the mark")
            }
            Kind::Text | Kind::Field if hides_row(file, at, row) => {
                guessed(file, at, "this line was read as text, though it holds a row", "more than a row")
                    .help("if it is a row, remove the rest, or put ` ;` before that; if it is a title, start it with `;`")
            }
            _ => return None,
        };
        Some((at, warning))
    })
}

/// Under `grid words`, a word of glyphs with as many as the row beside it has cells, or characters.
fn lacks_spaces(file: &File, at: usize, row: usize) -> bool {
    let (word, beside) = (file.entries[at].line.text.trim(), file.entries[row]);
    file.puzzle.grid.words
        && word.len() > 2
        && [beside.cells.width, beside.line.text.trim().len()].contains(&word.len())
        && graphemes(word).all(|sign| cells::exact(file.puzzle, sign).is_some())
}

/// Whether a line of text starts much as the row beside it does, or has as many glyphs on end anywhere.
fn hides_row(file: &File, at: usize, row: usize) -> bool {
    // Prose has shorter stretches by chance.
    const LEAST_CELLS: usize = 3;
    let (Entry { line, cells, .. }, beside) = (file.entries[at], file.entries[row]);
    let width = match file.classifier.sheet {
        Some(_) => beside.cells.glyphs,
        None => file.classifier.tally(beside.line.trim()).width,
    };
    let is_named = prose::key_and_value(line.text.trim()).is_some_and(|(key, _)| prose::is_common_key(key));
    let is_title = cells.is_titular && line.words().count() <= 2;
    let starts_as_row = width > 1
        && !cells.is_titular
        && Size::parse(line.text).is_none()
        && file.classifier.starts_as_row(line, width);
    !is_named && !is_title && (starts_as_row || width >= LEAST_CELLS && file.classifier.holds_row(line, width))
}

/// Where letters are glyphs and rows may be short, a title is a row. The other rows show that it is an odd one.
fn title_as_row(file: &File, rows: &Range<usize>) -> Option<(usize, Diagnostic)> {
    let Entry { line, cells, .. } = file.entries[rows.start];
    let mut letters = line.text.chars();
    let is_capitalised =
        letters.next().is_some_and(char::is_uppercase) && letters.next().is_some_and(char::is_lowercase);
    let is_odd = || {
        let widths = file.rows(rows).skip(1).map(|at| file.entries[at].cells.width);
        rows.len() > 2 && widths.dedup().exactly_one().is_ok_and(|width| width != cells.width)
    };
    let is_words = is_capitalised && letters.all(|c| c.is_alphanumeric() || c == ' ');
    let is_number = !file.puzzle.grid.ragged && Size::parse(line.text).is_some();
    ((is_words || is_number) && cells.is_row() && is_odd()).then(|| {
        let other = if is_words { "a title" } else { "a title, or a size that does not fit" };
        let warning = guessed(
            file,
            rows.start,
            format!("this line was read as a row, though it looks like {other}"),
            "all glyphs",
        );
        (rows.start, warning.help("if it is a title, write `Title:` before it"))
    })
}

/// One row, for a puzzle whose own levels have several: a single cell, or a blank line away from more rows.
fn stray_row(file: &File, rows: &Range<usize>) -> Option<(usize, Diagnostic)> {
    let (at, puzzle) = (rows.start, file.puzzle);
    let is_parted = |step: isize| {
        let kinds = [step, 2 * step].map(|offset| file.kind(at.wrapping_add_signed(offset)));
        kinds == [Some(Kind::Blank), Some(Kind::Row)]
    };
    let is_stray = rows.len() == 1
        && (file.entries[at].cells.width == 1 || !puzzle.uses_target() && (is_parted(-1) || is_parted(1)))
        && !puzzle.grid.ragged;
    (is_stray && file.has_tall_levels() && file.is_one_row(rows)).then(|| {
        let message = "this row was read as a whole level, though it could be a title or part of a larger one";
        (
            at,
            guessed(file, at, message, "one row")
                .help("leave no blank line inside a board, and start a title with `;`"),
        )
    })
}

/// Several rows, for a puzzle that is played along one.
fn stacked_rows(file: &File, rows: &Range<usize>) -> Option<(usize, Diagnostic)> {
    let puzzle = file.puzzle;
    let mut own = puzzle.levels.iter().filter_map(|level| level.drawing.as_ref());
    let is_linear = own.all(|drawing| drawing.rows.len() == 1) && puzzle.stays_in_its_row();
    let second = file.rows(rows).nth(1).filter(|_| is_linear)?;
    let warning =
        guessed(file, second, "these rows were read as one board, though each could be a level", "a second row");
    Some((second, warning.help("put a blank line between levels")))
}

/// One row with the cells of a square, for a puzzle whose own levels all have several rows and whose moves can leave one.
fn unfolded(file: &File, rows: &Range<usize>) -> Option<(usize, Diagnostic)> {
    let (puzzle, width) = (file.puzzle, file.entries[rows.start].cells.width);
    let side = width.isqrt();
    let is_square = rows.len() == 1 && side * side == width && side >= if puzzle.grid.words { 2 } else { 3 };
    (is_square && file.has_tall_levels() && !puzzle.stays_in_its_row() && !puzzle.grid.ragged && file.is_one_row(rows))
        .then(|| {
            let message = format!("this board was read as one row, though it could be {side} rows of {side}");
            let help =
                format!("if it is a square, give each row a line, or add `input board({side}, {side})` to the spec");
            (rows.start, guessed(file, rows.start, message, "one row").help(help))
        })
}

/// Lines of text that have the shape of a drawing are likelier a level in other glyphs than prose.
fn foreign_drawings(file: &File, drawings: &[Range<usize>]) -> impl Iterator<Item = (usize, Diagnostic)> {
    let width = |at: usize| file.entries[at].cells.width;
    let shapes: foldhash::HashSet<_> = drawings.iter().map(|rows| (rows.len(), width(rows.start))).collect();
    let is_plain = |at: usize| file.entries[at].kind == Kind::Text && !file.entries[at].cells.is_titular;
    let stretches = (0..file.entries.len()).filter(move |&at| is_plain(at)).map(|at| at..at + 1);
    let paragraphs = stretches.coalesce(move |a, b| {
        if a.end == b.start && width(a.start) == width(b.start) { Ok(a.start..b.end) } else { Err((a, b)) }
    });
    let is_suspect = move |lines: &Range<usize>| {
        let texts = || lines.clone().map(|at| file.entries[at].line.text.trim());
        let is_apart = |at: usize| file.kind(at).is_none_or(|kind| kind == Kind::Blank);
        let has_their_shape = shapes.contains(&(lines.len(), width(lines.start)));
        let are_words = !texts().any(|text| text.contains(char::is_whitespace));
        let is_drawn = match lines.len() {
            1 => has_their_shape && are_words && is_apart(lines.start.wrapping_sub(1)) && is_apart(lines.end),
            2 => has_their_shape || are_words,
            _ => has_their_shape || texts().map(|text| text.chars().count()).all_equal(),
        };
        is_drawn && !texts().any(super::names::spells_directions)
    };
    paragraphs.filter(is_suspect).map(|lines| {
        let message = "these lines were passed over, though they look like a level";
        let warning = guessed(file, lines.start, message, "not in this puzzle's glyphs");
        (lines.start, warning.help("if they are a level, correct their glyphs; if not, start each with `;`"))
    })
}

/// The error for a file in which no level was found.
pub fn no_level(puzzle: &Puzzle, source: &Arc<Source>) -> Diagnostic {
    const SHOWN: usize = 12;
    let mut mistake = Diagnostic::new(Code::NoLevel, format!("there is no level in `{}`", source.name));
    if let Some(first) = source.lines().find(|line| !line.is_blank()).map(|line| line.trim()) {
        mistake = mistake.at(&source.span(first.range()), "read as a title");
        let is_foreign = |cell: &Line| !cell.is_blank() && cells::exact(puzzle, cell.text).is_none();
        if let Some(cell) = cells::cut(puzzle, first).find(is_foreign).filter(|_| puzzle.glyphs.height == 1) {
            mistake = mistake.note(format!("{} is not a glyph of this puzzle", quote(cell.text)));
        }
    }
    if let Some(input) = &puzzle.input {
        return mistake.at(&input.span, "levels have this form").help("write them in that form, or as plain drawings");
    }
    let glyphs = puzzle.glyphs.all().take(SHOWN).map(|(glyph, _)| quote(glyph)).collect_vec();
    let between = if puzzle.grid.words { ", and only spaces between them" } else { "" };
    mistake.help(format!("draw a level with the glyphs {}{between}", listing(&glyphs, "and")))
}
