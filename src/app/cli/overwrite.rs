//! Refuses an output whose file holds something of another kind, which would be lost.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use itertools::Itertools;

use super::output;
use crate::language::levels;
use crate::language::syntax::STATEMENTS;
use crate::puzzle::Puzzle;
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::{Decoded, Source};

/// The start of a file that would be replaced, if it holds anything.
fn beginning(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    let path = Some(path).filter(|path| path.is_file() && !output::is_standard_output(path))?;
    File::open(path).ok()?.take(1 << 18).read_to_end(&mut bytes).ok()?;
    Some(Decoded::new(&bytes).text.into_owned()).filter(|text| !text.trim().is_empty())
}

fn would_be_lost(path: &Path, what: &str) -> Diagnostic {
    Diagnostic::new(Code::CannotWrite, format!("`{}` {what}, and would be lost", path.display()))
        .help("write to another file, or remove this one first")
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|own| known.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// A picture or a graph replaces only another.
pub fn check_drawing_target(path: &Path) -> Result<(), Diagnostic> {
    let Some(text) = beginning(path) else { return Ok(()) };
    let is_drawing = match levels::root_element(&text) {
        Some(root) => {
            ["svg", "html", "graphml"].contains(&root.to_lowercase().as_str()) || has_extension(path, &["html", "htm"])
        }
        None => text.starts_with("digraph") || has_extension(path, &["svg", "html", "htm", "dot", "gv", "graphml"]),
    };
    if is_drawing || text.starts_with("<!doctype html") {
        Ok(())
    } else {
        Err(would_be_lost(path, "is not a picture or a graph"))
    }
}

/// A board replaces neither several, of this puzzle or another, nor a spec that is not drawn in its glyphs.
pub fn check_board_target(path: &Path, puzzle: &Puzzle) -> Result<(), Diagnostic> {
    let Some(text) = beginning(path) else { return Ok(()) };
    let source = Source::new("", &text);
    let is_statement = |line: &str| {
        let keyword = line.split([' ', ':']).next().unwrap_or("");
        STATEMENTS.contains(&keyword) && !puzzle.glyphs.all().any(|(glyph, _)| glyph.contains(keyword))
    };
    if has_extension(path, &["puz"]) && text.lines().any(is_statement) {
        return Err(would_be_lost(path, "is a spec"));
    }
    let drafts = levels::find(puzzle, &source);
    let paragraphs = source.lines().map(|line| line.text.is_empty()).dedup_with_count();
    let tall_paragraphs = paragraphs.filter(|&(lines, is_gap)| lines > 1 && !is_gap).count();
    let is_one_board = matches!(&drafts[..], [only] if only.read(puzzle, &mut Vec::new()).is_some());
    if drafts.len() > 1
        || tall_paragraphs > 1 && !is_one_board
        || levels::root_element(&text).is_some() && !is_one_board
    {
        return Err(would_be_lost(path, "holds more than one board"));
    }
    Ok(())
}
