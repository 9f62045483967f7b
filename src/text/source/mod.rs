//! Texts that users wrote, and places in them.

mod encoding;

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub use encoding::Decoded;

/// Python's `csv` module writes the first on Windows.
const LINE_ENDS: [&str; 2] = ["\r\r\n", "\r\n"];

/// A decoded text whose lines all end in `\n`, however it was saved.
pub struct Source {
    pub name: String,
    pub text: String,
    /// The file it came from, if any.
    pub path: Option<PathBuf>,
    /// Some of the file's bytes could not be read, and stand in the text as U+FFFD.
    pub(super) is_damaged: bool,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: &str) -> Arc<Source> {
        Source::at(name, text, None)
    }

    pub fn at(name: impl Into<String>, text: &str, path: Option<PathBuf>) -> Arc<Source> {
        Arc::new(Source::tidied(name.into(), text, path))
    }

    pub(super) fn tidied(name: String, text: &str, path: Option<PathBuf>) -> Source {
        let text = text.trim_start_matches('\u{feff}');
        let text = if text.contains('\r') {
            LINE_ENDS.iter().fold(text.to_owned(), |text, end| text.replace(end, "\n")).replace('\r', "\n")
        } else {
            text.to_owned()
        };
        Source { name, text, path, is_damaged: false, line_starts: OnceLock::new() }
    }

    pub fn span(self: &Arc<Source>, range: Range<usize>) -> Span {
        Span { source: Arc::clone(self), start: range.start, end: range.end }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        })
    }

    /// The line, from 0, that holds a byte offset.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset) - 1
    }

    /// The bytes of a line, without its line break.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let starts = self.line_starts();
        let start = starts.get(line).copied().unwrap_or(self.text.len());
        start..starts.get(line + 1).map_or(self.text.len(), |next| next - 1)
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        Line { text: &self.text, start: 0, quoting: Quoting::Raw }.split('\n')
    }
}

/// A range of bytes in a source.
#[derive(Clone)]
pub struct Span {
    pub source: Arc<Source>,
    pub start: usize,
    pub end: usize,
}

/// What tells spans apart.
pub type Place = (*const Source, usize, usize);

impl Span {
    pub fn place(&self) -> Place {
        (Arc::as_ptr(&self.source), self.start, self.end)
    }

    pub fn contains(&self, other: &Span) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.start <= other.start && other.end <= self.end
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.start..self.end]
    }

    /// From the start of this span to the end of a later one.
    pub fn to(&self, last: &Span) -> Span {
        self.source.span(self.start..last.end)
    }

    /// Line and column of the start, both from 1, the column in characters.
    pub fn position(&self) -> (usize, usize) {
        let line = self.source.line_of(self.start);
        (line + 1, self.source.text[self.source.line_range(line).start..self.start].chars().count() + 1)
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Span) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && (self.start, self.end) == (other.start, other.end)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (line, column) = self.position();
        write!(f, "{}:{line}:{column}", self.source.name)
    }
}

/// How a line of text stands in its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// As it is, on a line of its own, where editors add and remove trailing spaces.
    Raw,
    /// As it is, in a command-line argument.
    Typed,
    /// Between quotes, with `"` and `\` escaped.
    Escaped,
}

/// A line of text, or part of one, that knows where it stands.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    pub start: usize,
    pub quoting: Quoting,
}

impl<'a> Line<'a> {
    fn offset(&self, index: usize) -> usize {
        let escapes = match self.quoting {
            Quoting::Escaped => memchr::memchr2_iter(b'"', b'\\', &self.text.as_bytes()[..index]).count(),
            Quoting::Raw | Quoting::Typed => 0,
        };
        self.start + index + escapes
    }

    /// The bytes of the source that it covers.
    pub fn range(&self) -> Range<usize> {
        self.start..self.offset(self.text.len())
    }

    pub fn slice(&self, range: Range<usize>) -> Line<'a> {
        Line { start: self.offset(range.start), text: &self.text[range], quoting: self.quoting }
    }

    pub fn trim_start(&self) -> Line<'a> {
        self.slice(self.text.len() - self.text.trim_start().len()..self.text.len())
    }

    pub fn trim_end(&self) -> Line<'a> {
        Line { text: self.text.trim_end(), ..*self }
    }

    pub fn trim(&self) -> Line<'a> {
        self.trim_start().trim_end()
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim_start().is_empty()
    }

    /// Wraps consecutive substrings of this line, in time linear in its length.
    pub fn parts<I: Iterator<Item = &'a str>>(self, parts: I) -> impl Iterator<Item = Line<'a>> + use<'a, I> {
        parts.scan(self, |rest, part| {
            let skipped = part.as_ptr() as usize - rest.text.as_ptr() as usize;
            *rest = rest.slice(skipped..rest.text.len());
            Some(Line { text: part, ..*rest })
        })
    }

    pub fn split(self, separator: char) -> impl Iterator<Item = Line<'a>> {
        self.parts(self.text.split(separator))
    }

    pub fn words(self) -> impl Iterator<Item = Line<'a>> {
        self.parts(self.text.split_whitespace())
    }
}

/// A string from a spec or the command line, cut into lines.
#[derive(Clone, Debug)]
pub struct Text {
    pub span: Span,
    pub quoting: Quoting,
    /// Each line, and the offset at which it starts in the source.
    pub rows: Vec<(String, usize)>,
}

impl Text {
    /// An argument in which a line break or `\n` separates rows.
    pub fn typed(option: &str, argument: &str) -> Text {
        let source = Source::new(option, argument.replace("\\n", "\n").trim_matches(['\n', '\r']));
        let rows = source.lines().map(|line| (line.text.to_owned(), line.start)).collect();
        Text { span: source.span(0..source.text.len()), quoting: Quoting::Typed, rows }
    }

    pub fn lines(&self) -> Vec<Line<'_>> {
        self.rows.iter().map(|(text, start)| Line { text, start: *start, quoting: self.quoting }).collect()
    }

    pub fn value(&self) -> String {
        self.rows.iter().map(|(text, _)| text.as_str()).collect::<Vec<_>>().join("\n")
    }
}
