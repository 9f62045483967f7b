//! Bytes to text and back, in the encodings that editors save.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use itertools::Either;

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
        let (text, encoding, is_damaged) = without_mark(bytes).decode(bytes);
        Decoded { bytes, encoding, text, is_damaged }
    }

    /// The file with edits to the text of its `Source`, in their order. Every byte outside them stays.
    pub fn edited(&self, edits: &[(Range<usize>, String)]) -> Vec<u8> {
        let mark = Encoding::for_bom(self.bytes).map_or(0, |(_, length)| length);
        let mut characters = self.text.chars().zip(self.lengths(&self.bytes[mark..])).peekable();
        // The same place in the source, which has no marks at its start and no `\r` before `\n`, and in the file.
        let (mut offset, mut saved) = (0, mark);
        let mut locate = |wanted: usize| {
            while let Some((character, length)) =
                characters.next_if(|&(c, _)| offset < wanted || offset == 0 && c == '\u{feff}')
            {
                let is_dropped = offset == 0 && character == '\u{feff}'
                    || character == '\r' && characters.peek().is_some_and(|next| next.0 == '\n');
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
                _ => result.extend(text.as_bytes()),
            }
            copied = locate(range.end);
        }
        result.extend(&self.bytes[copied..]);
        result
    }

    /// The bytes that each character of the text was read from.
    fn lengths(&self, bytes: &[u8]) -> impl Iterator<Item = usize> {
        if self.encoding != UTF_8 {
            return Either::Left(self.text.chars().map(|character| 2 * character.len_utf16()));
        }
        Either::Right(bytes.utf8_chunks().flat_map(|chunk| {
            chunk.valid().chars().map(char::len_utf8).chain(Some(chunk.invalid().len()).filter(|&length| length > 0))
        }))
    }
}

/// The encoding of a file that has no byte order mark: UTF-16 shows by where the zero bytes of ASCII text fall.
fn without_mark(bytes: &[u8]) -> &'static Encoding {
    let head = &bytes[..bytes.len().min(256)];
    let zeros = |parity| head.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    match (zeros(0), zeros(1)) {
        (0, odd) if odd * 4 > head.len() => UTF_16LE,
        (even, 0) if even * 4 > head.len() => UTF_16BE,
        _ => UTF_8,
    }
}
