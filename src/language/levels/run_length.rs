//! Run-length rows, such as `6#|#@$-.#|6#`.

use itertools::Itertools;

use super::cells;
use crate::puzzle::{Puzzle, graphemes};
use crate::text::limits;
use crate::text::source::Line;

/// Whether digits and `|` can mean nothing else in this puzzle.
pub fn is_possible(puzzle: &Puzzle) -> bool {
    let is_simple = !puzzle.grid.words
        && !puzzle.grid.fenced
        && !puzzle.grid.hex
        && (puzzle.glyphs.height, puzzle.glyphs.width) == (1, 1);
    is_simple && "0123456789|".split_inclusive(|_| true).all(|sign| puzzle.glyphs.read(sign).is_none())
}

/// Whether a line is in this form, though perhaps with a mistake. A date or `1-2` is not: its last number repeats nothing.
pub fn is_meant(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    text.contains('|') || text.contains(is_digit) && !text.trim_end().trim_end_matches(')').ends_with(is_digit)
}

pub fn is_sign(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0'..=b'9' | b'|' | b'(' | b')'])
}

/// Whether a line holds several rows.
pub fn has_bars(text: &str) -> bool {
    text.trim().trim_matches('|').contains('|')
}

enum Token<'a> {
    Part(Part<'a>),
    Open(usize),
    Close,
}

#[derive(Clone, Copy)]
pub enum Part<'a> {
    /// The text of a cell, which need not be a glyph, and how often it comes.
    Run(Line<'a>, usize),
    RowEnd,
}

pub enum Mistake<'a> {
    TooLarge,
    /// A sign, and what is wrong with it.
    At(Line<'a>, &'static str),
}

/// The rows of one line. They are spelt out only as they are read, since a short line can hold millions of cells.
pub struct Rows<'a> {
    tokens: Vec<Token<'a>>,
    count: usize,
    pub first_width: usize,
}

impl<'a> Rows<'a> {
    /// `None` if the line is not in this form.
    pub fn of(puzzle: &Puzzle, line: Line<'a>) -> Option<Result<Rows<'a>, Mistake<'a>>> {
        (is_meant(line.text) && is_possible(puzzle)).then(|| Rows::parse(puzzle, line))
    }

    pub fn parse(puzzle: &Puzzle, line: Line<'a>) -> Result<Rows<'a>, Mistake<'a>> {
        let mut rows = Rows { tokens: tokens(puzzle, line)?, count: 0, first_width: 0 };
        let (mut count, mut first_width, mut width, mut widest) = (0_usize, None, 0_usize, 1);
        for part in rows.parts() {
            match part {
                Part::Run(_, times) => width = width.saturating_add(times),
                Part::RowEnd => (count, first_width, width) = (count + 1, first_width.or(Some(width)), 0),
            }
            widest = widest.max(width);
            if widest.saturating_mul(count + usize::from(width > 0)) > limits::BOARD_CELLS {
                return Err(Mistake::TooLarge);
            }
        }
        (rows.count, rows.first_width) = (count + usize::from(width > 0), first_width.unwrap_or(width));
        Ok(rows)
    }

    /// The last row may have no [`Part::RowEnd`].
    pub fn parts(&self) -> impl Iterator<Item = Part<'a>> {
        // For each open group, its first token and the rounds still to come.
        let (mut next, mut groups) = (0, Vec::<(usize, usize)>::new());
        std::iter::from_fn(move || {
            loop {
                next += 1;
                match *self.tokens.get(next - 1)? {
                    Token::Part(part) => return Some(part),
                    Token::Open(times) => groups.push((next, times - 1)),
                    Token::Close => {
                        if let (start, rounds @ 1..) = groups.pop()? {
                            groups.push((start, rounds - 1));
                            next = start;
                        }
                    }
                }
            }
        })
    }
}

fn tokens<'a>(puzzle: &Puzzle, line: Line<'a>) -> Result<Vec<Token<'a>>, Mistake<'a>> {
    const REPEATS_NOTHING: &str = "this number repeats nothing";
    let line = line
        .trim_start()
        .text
        .strip_prefix('|')
        .map_or(line, |rest| line.slice(line.text.len() - rest.len()..line.text.len()));
    let mut tokens = Vec::new();
    // The count so far, with its last digit.
    let mut count: Option<(usize, Line)> = None;
    // Each open parenthesis, with whether it repeats anything.
    let mut open: Vec<(Line, bool)> = Vec::new();
    for sign in line.parts(graphemes(line.text)) {
        if let &[digit @ b'0'..=b'9'] = sign.text.as_bytes() {
            let tens = count.map_or(0, |(count, _)| count).saturating_mul(10);
            count = Some((tens.saturating_add(usize::from(digit - b'0')), sign));
            continue;
        }
        let is_sign = is_sign(sign.text) && cells::exact(puzzle, sign.text).is_none();
        let times = match count.take() {
            Some((0, digit)) => return Err(Mistake::At(digit, "a count is at least 1")),
            Some((_, digit)) if is_sign && sign.text != "(" => return Err(Mistake::At(digit, REPEATS_NOTHING)),
            count => count.map_or(1, |(times, _)| times),
        };
        match sign.text {
            "|" => tokens.push(Token::Part(Part::RowEnd)),
            "(" if is_sign => {
                open.push((sign, times > 1));
                if times > 1 {
                    tokens.push(Token::Open(times));
                }
            }
            ")" if is_sign => match open.pop() {
                None => return Err(Mistake::At(sign, "this closes no group")),
                Some(_) if matches!(tokens.last(), Some(Token::Open(_))) => {
                    return Err(Mistake::At(sign, "this group is empty"));
                }
                Some((_, true)) => tokens.push(Token::Close),
                Some((_, false)) => {}
            },
            _ => tokens.push(Token::Part(Part::Run(sign, times))),
        }
    }
    match (count, open.pop()) {
        (Some((_, digit)), _) => Err(Mistake::At(digit, REPEATS_NOTHING)),
        (_, Some((opening, _))) => Err(Mistake::At(opening, "this group is never closed")),
        _ => Ok(tokens),
    }
}

/// How many rows a line holds, in this form or not.
pub fn row_count(puzzle: &Puzzle, line: Line) -> usize {
    match Rows::of(puzzle, line) {
        Some(Ok(rows)) => rows.count,
        Some(Err(_)) => line.text.split('|').filter(|row| !row.is_empty()).count(),
        None => 1,
    }
}

pub fn encode<'a>(glyphs: impl Iterator<Item = &'a str>) -> String {
    glyphs
        .dedup_with_count()
        .map(|(count, glyph)| if count > 2 { format!("{count}{glyph}") } else { glyph.repeat(count) })
        .collect()
}
