//! Bytes to text and back, in the encodings that editors save.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use itertools::Either;
use quick_xml::Reader;
use quick_xml::events::Event;

/// The text of a file as it was saved, with its carriage returns.
pub struct Decoded<'a> {
    bytes: &'a [u8],
    encoding: &'static Encoding,
    pub text: std::borrow::Cow<'a, str>,
    /// Some bytes could not be read, and stand in the text as U+FFFD.
    pub is_damaged: bool,
}

impl<'a> Decoded<'a> {
    pub fn new(bytes: &'a [u8]) -> Decoded<'a> {
        let (text, encoding, is_damaged) = declared(bytes).unwrap_or(UTF_8).decode(bytes);
        Decoded { bytes, encoding, text, is_damaged }
    }

    /// The file with edits to the text of its `Source`, in their order. Every byte outside them stays.
    pub fn edited(&self, edits: &[(Range<usize>, String)]) -> Vec<u8> {
        let mark = Encoding::for_bom(self.bytes).map_or(0, |(_, length)| length);
        let mut characters = self.text.char_indices().zip(self.lengths(&self.bytes[mark..])).peekable();
        // The same place in the source, which has no marks at its start and no `\r` before `\n`, and in the file.
        let (mut offset, mut saved) = (0, mark);
        let mut locate = |wanted: usize| {
            while let Some(((at, character), length)) =
                characters.next_if(|&((_, c), _)| offset < wanted || offset == 0 && c == '\u{feff}')
            {
                let is_dropped = offset == 0 && character == '\u{feff}'
                    || super::LINE_ENDS.iter().any(|end| self.text[at..].starts_with(end));
                offset += if is_dropped { 0 } else { character.len_utf8() };
                saved += length;
            }
            saved
        };
        let (mut result, mut copied) = (Vec::new(), 0);
        for (range, text) in edits {
            result.extend(&self.bytes[copied..locate(range.start)]);
            match self.encoding {
                encoding if encoding == UTF_16LE => result.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
                encoding if encoding == UTF_16BE => result.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
                encoding => result.extend(encoding.encode(text).0.iter()),
            }
            copied = locate(range.end);
        }
        result.extend(&self.bytes[copied..]);
        result
    }

    /// The bytes that each character of the text was read from.
    fn lengths(&self, bytes: &[u8]) -> impl Iterator<Item = usize> {
        if self.encoding != UTF_8 {
            return Either::Left(self.text.chars().map(|character| match self.encoding {
                encoding if encoding == UTF_16LE || encoding == UTF_16BE => 2 * character.len_utf16(),
                encoding if encoding.is_single_byte() => 1,
                encoding => encoding.encode(character.encode_utf8(&mut [0; 4])).0.len(),
            }));
        }
        Either::Right(bytes.utf8_chunks().flat_map(|chunk| {
            chunk.valid().chars().map(char::len_utf8).chain(Some(chunk.invalid().len()).filter(|&length| length > 0))
        }))
    }
}

/// The encoding that an XML declaration names. A byte order mark overrules it.
fn declared(bytes: &[u8]) -> Option<&'static Encoding> {
    let mut reader = Reader::from_reader(Some(bytes).filter(|bytes| bytes.starts_with(b"<?xml"))?);
    let Event::Decl(declaration) = reader.read_event().ok()? else { return None };
    Encoding::for_label(declaration.encoding()?.ok()?.as_bytes()).map(Encoding::output_encoding)
}
