//! What each line of a level file is, going by that line alone.

use foldhash::HashSet;
use itertools::Either;

use super::sheet::Sheet;
use super::{cells, fenced, prose, run_length};
use crate::puzzle::{Glyphs, Puzzle, graphemes};
use crate::text::source::Line;

const COMMENT_MARKS: [&str; 7] = [";", "//", "#", "%", "'", "--", "::"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Blank,
    Comment,
    /// `Key: value`.
    Field,
    /// A rule, a Markdown fence or a line of a comment block, which names nothing.
    Markup,
    Row,
    /// A title, prose, or a row with so many mistakes that only its neighbours can tell.
    Text,
}

/// A line of a file, and what it is.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub whole: Line<'a>,
    /// Without the comment at its end.
    pub line: Line<'a>,
    pub kind: Kind,
    pub cells: Tally,
}

/// What a line would hold if it were a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Cells, spaces included where they are glyphs.
    pub width: usize,
    /// Visible cells, and those of them that are glyphs as written or in the other letter case.
    visible: usize,
    pub glyphs: usize,
    pub recased: usize,
    /// It has spaces where a row could not.
    pub is_spaced: bool,
    /// It has the form of a title, such as `Level 3` or `## Porch`, whatever glyphs are in it.
    pub is_titular: bool,
}

impl Tally {
    pub fn is_row(&self) -> bool {
        self.glyphs == self.visible && self.visible > 0 && !self.is_spaced
    }

    pub fn is_row_in_some_case(&self) -> bool {
        self.glyphs + self.recased == self.visible && self.visible > 0 && !self.is_spaced
    }

    pub fn is_half_glyphs(&self) -> bool {
        self.glyphs * 2 >= self.visible.max(1)
    }

    pub fn is_mostly_glyphs(&self) -> bool {
        self.glyphs * 2 > self.visible
    }

    /// Even with no row beside it, it is a row, though perhaps a mistyped one.
    pub fn is_nearly_row(&self) -> bool {
        !self.is_titular && self.is_mostly_glyphs() && (!self.is_spaced || self.glyphs == self.visible)
    }
}

/// Tells the kinds of line apart, for one puzzle.
pub struct Classifier<'a> {
    puzzle: &'a Puzzle,
    has_spaces: bool,
    has_run_lengths: bool,
    /// The single lines of glyphs that have several.
    glyph_lines: HashSet<String>,
    /// The first character of each line of each glyph.
    initials: HashSet<char>,
    /// The comment marks that can follow a row, since they are no part of any glyph.
    trailing_marks: Vec<&'static str>,
    pub sheet: Option<Sheet>,
}

impl<'a> Classifier<'a> {
    /// For the lines of one file, which show whether it comes from a spreadsheet.
    pub fn new(puzzle: &'a Puzzle, lines: &[Line]) -> Classifier<'a> {
        let lines_of_glyphs = || puzzle.glyphs.all().flat_map(|(glyph, _)| glyph.split('\n'));
        let signs = if puzzle.grid.fenced { "+-|" } else { "" };
        let initials = lines_of_glyphs().filter_map(|line| line.trim_start().chars().next()).chain(signs.chars());
        let characters: HashSet<char> = lines_of_glyphs().flat_map(str::chars).chain(signs.chars()).collect();
        let blocks = lines_of_glyphs().filter(|_| puzzle.glyphs.height > 1);
        let mut classifier = Classifier {
            puzzle,
            has_spaces: cells::has_spaces(puzzle),
            has_run_lengths: run_length::is_possible(puzzle),
            glyph_lines: blocks.map(|line| Glyphs::normal(line).into_owned()).collect(),
            initials: initials.collect(),
            trailing_marks: COMMENT_MARKS
                .into_iter()
                .filter(|mark| !mark.starts_with(|c| characters.contains(&c)))
                .collect(),
            sheet: None,
        };
        let readings = lines.iter().flat_map(|&line| [line, classifier.without_comment(line)]);
        classifier.sheet = Sheet::detect(puzzle, readings);
        if let Some(sheet) = classifier.sheet {
            classifier.trailing_marks.retain(|mark| !mark.starts_with(sheet.separator));
        }
        classifier
    }

    pub fn entries<'l>(&self, lines: &[Line<'l>]) -> Vec<Entry<'l>> {
        let mut entries: Vec<Entry> = lines.iter().map(|&line| self.entry(line)).collect();
        for block in prose::comment_blocks(lines, |opening| !opening.starts_with(|c| self.initials.contains(&c))) {
            entries[block].iter_mut().for_each(|entry| entry.kind = Kind::Markup);
        }
        entries
    }

    pub fn entry<'l>(&self, whole: Line<'l>) -> Entry<'l> {
        let (text, line) = (whole.text.trim(), self.without_comment(whole));
        let cells = self.tally(line);
        let bare = self.sheet.map_or(text, |sheet| sheet.unpadded(text));
        let kind = if bare.is_empty() {
            Kind::Blank
        } else if self.is_comment(whole) {
            if text.starts_with("::") { Kind::Markup } else { Kind::Comment }
        } else if self.is_field(bare, cells) {
            Kind::Field
        } else if !cells.is_row() && (prose::is_rule(bare) || prose::is_fence(bare)) {
            Kind::Markup
        } else if cells.is_nearly_row() {
            Kind::Row
        } else {
            Kind::Text
        };
        Entry { whole, line, kind, cells }
    }

    /// Whether a line is plainly no part of a drawing.
    pub fn is_heading(&self, line: Line) -> bool {
        let Entry { kind, cells, .. } = self.entry(line);
        !matches!(kind, Kind::Row | Kind::Text) || (cells.is_titular || cells.is_spaced) && !cells.is_half_glyphs()
    }

    pub fn is_comment(&self, line: Line) -> bool {
        let text = line.text.trim_start();
        COMMENT_MARKS.iter().any(|mark| text.starts_with(mark))
            && !text.starts_with(|c| self.initials.contains(&c))
            && !self.sheet.is_some_and(|sheet| sheet.starts_with_empty_cell(self.puzzle, line))
    }

    /// A comment mark ends a row after a space, or between the row and a word. The `#` of `LEVEL #3` is none.
    fn without_comment<'l>(&self, line: Line<'l>) -> Line<'l> {
        let indent = line.text.len() - line.text.trim_start().len();
        let starts_comment = |&space: &usize| {
            let rest = &line.text[space + 1..];
            self.trailing_marks.iter().any(|mark| rest.starts_with(mark))
                && rest.strip_prefix('#').is_none_or(|number| number.trim_end().parse::<u64>().is_err())
        };
        let spaces = memchr::memchr2_iter(b' ', b'\t', line.text.as_bytes()).filter(|&space| space > indent);
        let end = spaces.into_iter().find(starts_comment);
        let line = end.map_or(line, |space| line.slice(0..space).trim_end());
        self.before_touching_comment(line).unwrap_or(line)
    }

    fn before_touching_comment<'l>(&self, line: Line<'l>) -> Option<Line<'l>> {
        let (row, rest) = line.text.split_at(memchr::memchr3(b';', b'/', b'#', line.text.as_bytes())?);
        let words = self.trailing_marks.iter().find_map(|mark| rest.strip_prefix(mark))?;
        let row = line.slice(0..row.len());
        let cells = self.starts_with_foreign_word(words.trim_start()).then(|| self.tally(row))?;
        (cells.is_row() && cells.width > 1).then_some(row)
    }

    /// Whether most of the first so many cells of a line are glyphs, and none is a space.
    pub fn starts_as_row(&self, line: Line, width: usize) -> bool {
        let first = cells::cut(self.puzzle, line.trim()).take(width).map(|cell| cell.text);
        let is_glyph: Vec<_> = first.map_while(|text| (!text.trim().is_empty()).then(|| self.is_glyph(text))).collect();
        is_glyph.len() == width && is_glyph.iter().filter(|&&is_glyph| is_glyph).count() * 2 > width
    }

    /// Whether so many cells in a row stand anywhere in a line, whatever is around them.
    pub fn holds_row(&self, line: Line, width: usize) -> bool {
        let longest = |cells: &mut dyn Iterator<Item = &str>| {
            let lengths = cells.scan(0, |length, text| {
                *length = if self.is_glyph(text) { *length + 1 } else { 0 };
                Some(*length)
            });
            lengths.max().unwrap_or(0)
        };
        if self.puzzle.grid.words || self.sheet.is_some() {
            let is_between = |c: char| !c.is_alphanumeric() && !self.initials.contains(&c);
            return longest(&mut line.text.split(is_between).filter(|word| !word.is_empty())) >= width;
        }
        longest(&mut cells::cut(self.puzzle, line.trim()).map(|cell| cell.text)) >= width
    }

    /// A row with a stray colon is no field: its key would be glyphs, and no space would follow.
    fn is_field(&self, text: &str, cells: Tally) -> bool {
        let Some((key, value)) = prose::key_and_value(text) else { return false };
        let is_spaced = !value.is_empty() && text[..text.len() - value.len()].ends_with(char::is_whitespace);
        prose::is_common_key(key) || !cells.is_row() && (is_spaced || self.starts_with_foreign_word(key))
    }

    fn starts_with_foreign_word(&self, text: &str) -> bool {
        let word = text.split(|c: char| !c.is_alphabetic()).next().unwrap_or("");
        graphemes(word).filter(|letter| !self.is_glyph(letter)).nth(1).is_some()
    }

    fn is_glyph(&self, text: &str) -> bool {
        if self.puzzle.glyphs.height > 1 {
            return self.glyph_lines.contains(Glyphs::normal(&cells::restored(self.puzzle, text)).as_ref());
        }
        cells::exact(self.puzzle, text).is_some()
    }

    /// A letter that is a second spelling of a piece, where rows have no fixed width to tell them from titles by.
    pub fn is_spare_letter(&self, text: &str) -> bool {
        let glyphs = &self.puzzle.glyphs;
        self.puzzle.grid.ragged
            && text.chars().all(char::is_alphabetic)
            && glyphs.read(text).is_some_and(|cell| cell.label().is_piece() && glyphs.exact(cell) != Some(text))
    }

    /// A word before a number; or words after `##`, after a number such as `3.` or `#3`, or with spare letters in them.
    fn is_titular(&self, text: &str) -> bool {
        let after_word = text.trim_start_matches(char::is_alphabetic).trim_start_matches([' ', '#', '-']);
        if self.starts_with_foreign_word(text) && after_word.starts_with(|c: char| c.is_ascii_digit()) {
            return true;
        }
        let words = prose::after_numbering(text).filter(|_| !text.contains(|c: char| self.is_digit_glyph(c)));
        let is_prose = |sign: &str| sign == " " || !self.is_glyph(sign) || self.is_spare_letter(sign);
        (words.is_some() || graphemes(text).any(|sign| self.is_spare_letter(sign)))
            && text.contains(char::is_alphanumeric)
            && graphemes(words.unwrap_or(text)).all(is_prose)
            && (self.puzzle.glyphs.height, self.puzzle.glyphs.width) == (1, 1)
    }

    fn is_digit_glyph(&self, c: char) -> bool {
        c.is_ascii_digit() && self.is_glyph(c.encode_utf8(&mut [0; 4]))
    }

    pub fn tally(&self, line: Line) -> Tally {
        let puzzle = self.puzzle;
        let mut tally = Tally { is_titular: self.is_titular(line.text.trim()), ..Tally::default() };
        let sheet = self.sheet.filter(|sheet| line.text.contains(sheet.separator));
        let line = match sheet {
            Some(_) => line,
            None if self.has_spaces && puzzle.glyphs.can_start_with_space() => line.trim_end(),
            None => line.trim(),
        };
        let is_run_length = self.has_run_lengths && sheet.is_none() && run_length::is_meant(line.text);
        let texts = match sheet {
            Some(sheet) => Either::Left(sheet.fields(line)),
            None if puzzle.grid.fenced => Either::Right(Either::Left(line.parts(graphemes(line.text)))),
            None => Either::Right(Either::Right(cells::cut(puzzle, line))),
        };
        let is_fenced = |text: &str| {
            puzzle.grid.fenced && (fenced::is_sign(text) || puzzle.glyphs.all().any(|(glyph, _)| glyph.contains(text)))
        };
        for Line { text, .. } in texts {
            tally.width += 1;
            if text.trim().is_empty() {
                tally.is_spaced |= !self.has_spaces && !puzzle.grid.fenced && sheet.is_none();
            } else if self.is_glyph(text) || cells::is_wild(text) || is_fenced(text) {
                (tally.visible, tally.glyphs) = (tally.visible + 1, tally.glyphs + 1);
            } else if !(is_run_length && run_length::is_sign(text)) {
                tally.visible += 1;
                tally.recased += usize::from(self.is_glyph(&cells::other_case(text)));
            }
        }
        if is_run_length && let Ok(rows) = run_length::Rows::parse(puzzle, line) {
            tally.width = rows.first_width;
        }
        // A spreadsheet pads a title to the width of its rows.
        if sheet.is_some() && (tally.visible, tally.glyphs + tally.recased) == (1, 0) {
            tally.width = 1;
        }
        tally
    }
}
