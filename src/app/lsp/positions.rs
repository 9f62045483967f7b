//! Byte offsets as the protocol's lines and UTF-16 columns, which count the editor's own text.

use std::sync::Arc;

use gen_lsp_types::{Position, Range};
use line_index::{LineIndex, WideEncoding::Utf16, WideLineCol};

use crate::text::source::{Source, Span};

pub struct Positions {
    source: Arc<Source>,
    index: LineIndex,
    /// The byte order marks that start the editor's text. A source has none.
    marks: u32,
}

impl Positions {
    /// `typed` is the text that the source was made from.
    pub fn new(source: &Arc<Source>, typed: &str) -> Positions {
        let marks = typed.chars().take_while(|&c| c == '\u{feff}').count() as u32;
        Positions { source: Arc::clone(source), index: LineIndex::new(&source.text), marks }
    }

    fn marks_on(&self, line: u32) -> u32 {
        if line == 0 { self.marks } else { 0 }
    }

    pub fn position(&self, offset: usize) -> Position {
        let place = self.index.line_col((self.source.text.floor_char_boundary(offset) as u32).into());
        let column = self.index.to_wide(Utf16, place).map_or(place.col, |wide| wide.col);
        Position { line: place.line, character: column + self.marks_on(place.line) }
    }

    pub fn range(&self, span: &Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }

    /// A position past the end of its line stands for that end.
    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let bytes = self.source.line_range(line as usize);
        let wide = WideLineCol { line, col: character.saturating_sub(self.marks_on(line)) };
        let column = self.index.to_utf8(Utf16, wide).map_or(usize::MAX, |place| place.col as usize);
        self.source.text.floor_char_boundary(bytes.start + column.min(bytes.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units_of_the_text_as_typed() {
        let typed = "\u{feff}first\r\n🐸é!";
        let positions = Positions::new(&Source::new("text", typed), typed);
        let offset = |line, character| positions.offset(Position { line, character });
        assert_eq!(positions.position(2), Position { line: 0, character: 3 });
        assert_eq!(positions.position(12), Position { line: 1, character: 3 });
        assert_eq!([0, 1, 2, 3, u32::MAX].map(|character| offset(1, character)), [6, 6, 10, 12, 13]);
        assert_eq!([offset(0, 0), offset(0, 3), offset(0, 99), offset(u32::MAX, 0)], [0, 2, 5, 13]);
    }
}
