//! Tells the rows of drawings from the titles, comments and prose among them.

use foldhash::HashSet;

use super::{cells, fenced, run_length};
use crate::puzzle::{Glyphs, Puzzle, graphemes};
use crate::text::source::Line;

/// How much one line looks like a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Likeness {
    /// Cells, spaces included where they are glyphs.
    pub width: usize,
    /// Visible cells, and those of them that are glyphs as written or in the other letter case.
    visible: usize,
    exact: usize,
    recased: usize,
    /// It has spaces where a row could not.
    pub is_spaced: bool,
    /// It starts like a comment, a heading or a `Key: value`.
    pub is_marked: bool,
}

impl Likeness {
    pub fn is_row(&self) -> bool {
        self.exact == self.visible && self.visible > 0 && !self.is_spaced
    }

    pub fn is_row_in_some_case(&self) -> bool {
        self.exact + self.recased == self.visible && self.visible > 0 && !self.is_spaced
    }

    pub fn has_glyphs(&self) -> bool {
        self.exact > 0
    }

    pub fn has_recased_glyphs(&self) -> bool {
        self.recased > 0
    }

    /// At least half of it is glyphs.
    pub fn is_mostly_glyphs(&self) -> bool {
        self.exact * 2 >= self.visible.max(1)
    }

    /// Even with no row beside it, it is likelier a mistyped row than a title.
    pub fn is_nearly_row(&self) -> bool {
        self.exact >= 2
            && self.exact * 5 >= self.visible * 3
            && !self.is_marked
            && (!self.is_spaced || self.exact == self.visible)
    }
}

pub struct Judge<'a> {
    puzzle: &'a Puzzle,
    has_spaces: bool,
    /// The single lines of glyphs that have several.
    glyph_lines: HashSet<String>,
}

impl<'a> Judge<'a> {
    pub fn new(puzzle: &'a Puzzle) -> Judge<'a> {
        let blocks = puzzle.glyphs.all().filter(|_| puzzle.glyphs.height > 1);
        let glyph_lines =
            blocks.flat_map(|(glyph, _)| glyph.split('\n')).map(|line| Glyphs::normal(line).into_owned()).collect();
        Judge { puzzle, has_spaces: cells::has_spaces(puzzle), glyph_lines }
    }

    fn is_glyph(&self, text: &str) -> bool {
        if self.puzzle.glyphs.height > 1 {
            return self.glyph_lines.contains(Glyphs::normal(&cells::restored(self.puzzle, text)).as_ref());
        }
        cells::exact(self.puzzle, text).is_some()
    }

    pub fn likeness(&self, line: Line) -> Likeness {
        let puzzle = self.puzzle;
        let line = if self.has_spaces && puzzle.glyphs.can_start_with_space() { line.trim_end() } else { line.trim() };
        let mut likeness = Likeness::default();
        let is_ordinal = line.text.trim().strip_suffix('.').is_some_and(|number| number.parse::<u64>().is_ok());
        if let Some(rows) = run_length::decode(puzzle, line).filter(|_| !is_ordinal) {
            let width = rows[0].len();
            return Likeness { width, visible: width, exact: width, ..likeness };
        }
        let mut count = |text: &str, is_sign: bool| {
            likeness.width += 1;
            if text.trim().is_empty() {
                likeness.is_spaced |= !self.has_spaces && !puzzle.grid.fenced;
                return;
            }
            likeness.visible += 1;
            if is_sign || self.is_glyph(text) || cells::is_wild(text) {
                likeness.exact += 1;
            } else if self.is_glyph(&cells::other_case(text)) {
                likeness.recased += 1;
            }
        };
        if puzzle.grid.fenced {
            let is_in_glyph = |text: &str| puzzle.glyphs.all().any(|(glyph, _)| glyph.contains(text));
            graphemes(line.text).for_each(|text| count(text, fenced::is_sign(text) || is_in_glyph(text)));
        } else {
            cells::cut(puzzle, line).for_each(|text| count(text.text, false));
        }
        likeness.is_marked = !likeness.is_row() && self.is_marked(line.text.trim());
        likeness
    }

    fn is_marked(&self, text: &str) -> bool {
        let is_comment = [";", "//", "#", "%", "'", "--"].iter().any(|mark| {
            text.starts_with(mark)
                && !self.puzzle.glyphs.all().take(256).any(|(glyph, _)| glyph.starts_with(&mark[..1]))
        });
        let word = &text[..text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len())];
        let is_foreign = graphemes(word).filter(|letter| !self.is_glyph(letter)).count() >= 2;
        let rest = text[word.len()..].trim_start_matches([' ', '#', '-']);
        is_comment || is_foreign && (key_and_value(text).is_some() || rest.starts_with(|c: char| c.is_ascii_digit()))
    }
}

/// Whether a line is plainly no part of a drawing.
pub fn is_heading(puzzle: &Puzzle, line: Line) -> bool {
    let likeness = Judge::new(puzzle).likeness(line);
    likeness.visible == 0 || likeness.is_marked && !likeness.is_mostly_glyphs()
}

pub fn key_and_value(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once(':')?;
    key.chars().all(|c| c.is_alphabetic() || c == ' ' || c == '-').then_some((key.trim(), value.trim()))
}

/// A line without its comment marks.
pub fn uncommented(text: &str) -> &str {
    text.trim().trim_start_matches([';', '/', '#', '%']).trim()
}

/// The name that the lines beside a level give it: that after `Title:`, or else the first that says anything.
pub fn title<'a>(lines: impl Iterator<Item = &'a str> + Clone) -> Option<String> {
    let mut texts = lines.map(uncommented).filter(|text| text.contains(char::is_alphanumeric));
    let is_title = |key: &str| key.eq_ignore_ascii_case("title") || key.eq_ignore_ascii_case("name");
    let named = texts.clone().filter_map(key_and_value).find(|(key, _)| is_title(key)).map(|(_, value)| value);
    let is_short = |text: &&str| text.chars().count() <= 60;
    named
        .or_else(|| texts.find(|text| key_and_value(text).is_none_or(|(_, value)| value.is_empty())).filter(is_short))
        .map(str::to_owned)
}
