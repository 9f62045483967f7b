//! From a file's bytes to a source, and what can go wrong on the way.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use super::diagnostic::{Code, Diagnostic};
use super::limits;
use super::source::{Decoded, Source, Span};

const SAVE_AS_UTF8: &str = "save it as plain text in UTF-8";

impl Source {
    pub fn read(name: &str, reader: impl Read, path: Option<PathBuf>) -> Result<Arc<Source>, Diagnostic> {
        let mut bytes = Vec::new();
        reader.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
        if bytes.len() as u64 > limits::FILE_BYTES {
            return Err(too_long(name));
        }
        if memchr::memmem::find(&bytes[..bytes.len().min(1024)], b"ACROSS&DOWN\0").is_some() {
            return Err(Diagnostic::new(Code::Crossword, format!("`{name}` is an Across Lite crossword"))
                .help("those share the .puz extension with move puzzles; open it in a crossword program"));
        }
        let Decoded { text, is_damaged, .. } = Decoded::new(&bytes);
        if text.contains('\0') {
            return Err(Diagnostic::new(Code::Encoding, format!("`{name}` has zero bytes, and is not read as text"))
                .note("UTF-16 is read only if it starts with a byte order mark")
                .help(SAVE_AS_UTF8));
        }
        let mut source = Source::tidied(name.to_owned(), &text, path);
        source.is_damaged = is_damaged;
        Ok(Arc::new(source))
    }

    /// The warning for a file with bytes that could not be read.
    pub fn warning(self: &Arc<Source>) -> Option<Diagnostic> {
        let first = self.span(0..self.text.len()).first_damage()?;
        let warning = Diagnostic::new(Code::UnreadableByte, format!("`{}` has bytes that are not UTF-8", self.name));
        Some(warning.at(&first, "this character cannot be read").help(SAVE_AS_UTF8))
    }
}

impl Span {
    fn first_damage(&self) -> Option<Span> {
        let text = Some(self.text()).filter(|_| self.source.is_damaged)?;
        let start = self.start + text.find(char::REPLACEMENT_CHARACTER)?;
        Some(self.source.span(start..start + char::REPLACEMENT_CHARACTER.len_utf8()))
    }

    /// The error for a glyph or a cell with a byte that could not be read.
    pub fn damage(&self) -> Option<Diagnostic> {
        let first = self.first_damage()?;
        let mistake =
            Diagnostic::new(Code::Encoding, format!("`{}` is not saved as UTF-8 or UTF-16", self.source.name));
        Some(mistake.at(&first, "this glyph cannot be read").help(SAVE_AS_UTF8))
    }
}

pub fn unreadable(name: &str, error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(Code::File, format!("cannot read `{name}`: {}", crate::text::diagnostic::reason(error)))
        .help("check the path, and that it is a file that you may read")
}

pub fn too_long(name: &str) -> Diagnostic {
    Diagnostic::new(Code::Limit, format!("`{name}` is larger than {} MiB", limits::FILE_BYTES >> 20))
        .help("split it into several files")
}
