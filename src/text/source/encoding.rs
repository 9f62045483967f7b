//! Bytes to text and back, in the encodings that editors save.

use super::Source;
use crate::text::diagnostic::{Code, Diagnostic};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16Little,
    Utf16Big,
}

impl Encoding {
    /// Goes by the byte order mark or, without one, by where the zero bytes of ASCII text fall.
    pub fn of(bytes: &[u8]) -> Encoding {
        let head = &bytes[..bytes.len().min(256)];
        let zeros = |parity| head.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
        match head {
            [0xff, 0xfe, ..] => Encoding::Utf16Little,
            [0xfe, 0xff, ..] => Encoding::Utf16Big,
            _ if zeros(0) == 0 && zeros(1) * 4 > head.len() => Encoding::Utf16Little,
            _ if zeros(1) == 0 && zeros(0) * 4 > head.len() => Encoding::Utf16Big,
            _ => Encoding::Utf8,
        }
    }

    /// The text as saved: a byte order mark and carriage returns are still in it.
    pub fn decode(self, name: &str, bytes: &[u8]) -> Result<String, Diagnostic> {
        if memchr::memmem::find(&bytes[..bytes.len().min(1024)], b"ACROSS&DOWN\0").is_some() {
            return Err(Diagnostic::new(Code::Crossword, format!("`{name}` is an Across Lite crossword"))
                .help("those share the .puz extension with move puzzles; open it in a crossword program"));
        }
        let text = match self {
            Encoding::Utf8 => decode_utf8(name, bytes)?,
            Encoding::Utf16Little => decode_utf16(name, bytes, u16::from_le_bytes)?,
            Encoding::Utf16Big => decode_utf16(name, bytes, u16::from_be_bytes)?,
        };
        if text.contains('\0') {
            return Err(not_text(format!("`{name}` is not a text file")));
        }
        Ok(text)
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Encoding::Utf8 => text.as_bytes().to_vec(),
            Encoding::Utf16Little => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Big => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

fn decode_utf8(name: &str, bytes: &[u8]) -> Result<String, Diagnostic> {
    String::from_utf8(bytes.to_vec()).map_err(|error| {
        if bytes.contains(&0) {
            return not_text(format!("`{name}` is not a text file"));
        }
        let valid = String::from_utf8_lossy(&bytes[..error.utf8_error().valid_up_to()]);
        let start = Source::new(name, &valid).text.len();
        let source = Source::new(name, &String::from_utf8_lossy(bytes));
        not_text(format!("`{name}` is not saved as UTF-8 or UTF-16"))
            .at(&source.span(start..start + char::REPLACEMENT_CHARACTER.len_utf8()), "this character cannot be read")
    })
}

fn decode_utf16(name: &str, bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Diagnostic> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let text = char::decode_utf16(pairs.iter().map(|&pair| unit(pair))).collect::<Result<String, _>>();
    text.ok().filter(|_| odd.is_empty()).ok_or_else(|| not_text(format!("`{name}` starts as UTF-16 but is damaged")))
}

fn not_text(message: String) -> Diagnostic {
    Diagnostic::new(Code::Encoding, message).help("save it as plain text in UTF-8")
}
