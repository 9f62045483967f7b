//! The protocol's places: lines and UTF-16 columns, in files that are named by URIs.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::text::source::{Source, Span};

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

impl Position {
    pub fn of(source: &Source, offset: usize) -> Position {
        let line = source.line_of(offset);
        Position { line, character: source.text[source.line_range(line).start..offset].encode_utf16().count() }
    }

    /// A position past the end of its line stands for that end, and one inside a character for its start.
    pub fn offset(self, source: &Source) -> usize {
        let line = source.line_range(self.line.min(source.text.len() + 1));
        let mut units = 0;
        let reached = source.text[line.clone()].char_indices().find(|(_, character)| {
            units += character.len_utf16();
            units > self.character
        });
        reached.map_or(line.end, |(at, _)| line.start + at)
    }
}

impl Range {
    pub fn of(span: &Span) -> Range {
        Range { start: Position::of(&span.source, span.start), end: Position::of(&span.source, span.end) }
    }

    pub fn shares_a_line_with(self, other: Range) -> bool {
        self.start.line <= other.end.line && other.start.line <= self.end.line
    }
}

/// `None` for a text that is in no local file.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let rest = rest.strip_prefix("//localhost").or_else(|| rest.strip_prefix("//")).unwrap_or(rest);
    let path = percent_decode_str(rest).decode_utf8().ok()?;
    let after_root = path.strip_prefix('/')?;
    Some(PathBuf::from(if cfg!(windows) { after_root } else { &path }))
}

pub fn uri_of(path: &Path) -> Option<String> {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    // Editors would take `a/../b.puz` and `b.puz` for two files.
    let path = path.canonicalize().ok()?;
    let path = path.to_str()?.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/");
    Some(format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units() {
        let source = Source::new("text", "first\r\n🐸é!");
        let offset = |line, character| Position { line, character }.offset(&source);
        assert_eq!(Position::of(&source, 12), Position { line: 1, character: 3 });
        assert_eq!([0, 1, 2, 3, 99].map(|character| offset(1, character)), [6, 6, 10, 12, 13]);
        assert_eq!((offset(0, 99), offset(usize::MAX, 0)), (5, 13));
    }
}
