//! Writes files so that a failure leaves what was there.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use crate::language::levels::Edit;
use crate::language::syntax::STATEMENTS;
use crate::puzzle::Puzzle;
use crate::text::diagnostic::{Code, Diagnostic, reason};
use crate::text::source::{Encoding, Source};

/// Whether to wait until the new content is on the disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// For results that can be made again.
    Cached,
    /// For a user's own file.
    Synced,
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(Code::CannotWrite, format!("cannot write `{}`: {}", path.display(), reason(error)))
        .help("check that the folder exists, that you may write there, and that the disk has room")
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// The first bytes of a file that is there already and holds something.
fn beginning(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(Some(path).filter(|path| path.is_file())?).ok()?.take(1 << 16).read_to_end(&mut bytes).ok()?;
    Some(
        Encoding::of(&bytes)
            .decode("", &bytes)
            .map_or_else(|_| String::from_utf8_lossy(&bytes).into_owned(), Into::into),
    )
    .filter(|text| !text.trim().is_empty())
}

fn would_be_lost(path: &Path, what: &str) -> Diagnostic {
    Diagnostic::new(Code::CannotWrite, format!("`{}` is {what}, and would be lost", path.display()))
        .help("write to another file, or remove this one first")
}

/// A picture or a graph replaces only another.
pub fn check_drawing_target(path: &Path) -> Result<(), Diagnostic> {
    const EXTENSIONS: [&str; 7] = ["svg", "html", "htm", "dot", "gv", "graphml", "xml"];
    const OPENINGS: [&str; 4] = ["<svg", "<!doctype html", "<?xml", "digraph"];
    let is_named_so =
        path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)));
    match beginning(path).filter(|text| !is_named_so && !OPENINGS.iter().any(|opening| text.starts_with(opening))) {
        Some(_) => Err(would_be_lost(path, "not a picture or a graph")),
        None => Ok(()),
    }
}

/// A board does not replace a spec, unless the spec is drawn in its glyphs.
pub fn check_board_target(path: &Path, puzzle: &Puzzle) -> Result<(), Diagnostic> {
    let is_statement = |line: &str| {
        let keyword = line.split([' ', ':']).next().unwrap_or("");
        STATEMENTS.contains(&keyword) && !puzzle.glyphs.all().any(|(glyph, _)| glyph.contains(keyword))
    };
    let is_named_so = path.extension().is_some_and(|extension| extension == "puz");
    match beginning(path).filter(|text| is_named_so && text.lines().any(is_statement)) {
        Some(_) => Err(would_be_lost(path, "a spec")),
        None => Ok(()),
    }
}

/// Makes or replaces a file in one step, keeping its permissions and any link to it.
pub fn replace(
    path: &Path,
    durability: Durability,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    let fill_file = |file: &File| {
        let mut writer = BufWriter::with_capacity(1 << 20, file);
        fill(&mut writer).and_then(|()| writer.flush())
    };
    let write = || {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|facts| !facts.is_file()) {
            return fill_file(&File::options().write(true).open(path)?);
        }
        if existing.as_ref().is_some_and(|facts| facts.permissions().readonly()) {
            return Err(io::Error::other("the file is read-only"));
        }
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Created like any new file, so that the usual default permissions apply.
        let draft = tempfile::Builder::new()
            .prefix(".puz-")
            .make_in(folder, |path| File::create_new(path))
            .map_err(|error| io::Error::from(error.kind()))?;
        if let Some(facts) = existing {
            draft.as_file().set_permissions(facts.permissions())?;
        }
        fill_file(draft.as_file())?;
        if durability == Durability::Synced {
            draft.as_file().sync_all()?;
        }
        draft.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| cannot_write(path, &error))
}

/// A file's bytes with edits to its text. Its encoding, byte order mark and line ends stay.
pub fn edited(path: &Path, source: &Source, edits: &[Edit]) -> Result<Vec<u8>, Diagnostic> {
    let bytes = fs::read(path).map_err(|error| cannot_write(path, &error))?;
    let encoding = Encoding::of(&bytes);
    let saved = encoding.decode(&source.name, &bytes)?;
    if Source::new("", &saved).text != source.text {
        return Err(
            cannot_write(path, &io::Error::other("it has changed since it was read")).help("run the command again")
        );
    }
    let (mut result, mut copied) = (String::new(), 0);
    // Where the same place is in the source and in the saved text, which also has the mark and carriage returns.
    let (mut offset, mut saved_offset) = (0, saved.len() - saved.trim_start_matches('\u{feff}').len());
    let mut locate = |wanted: usize| {
        while offset < wanted {
            (offset, saved_offset) =
                (offset + 1, saved_offset + if saved.as_bytes()[saved_offset..].starts_with(b"\r\n") { 2 } else { 1 });
        }
        saved_offset
    };
    for (range, text) in edits {
        result.extend([&saved[copied..locate(range.start)], text]);
        copied = locate(range.end);
    }
    Ok(encoding.encode(&(result + &saved[copied..])))
}
