//! Lets an output replace only what puz would itself have written there.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use clap::Args;
use itertools::Itertools;

use super::output;
use crate::language::levels::{self, Draft};
use crate::puzzle::{Puzzle, graphemes};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::{Decoded, Source, Text};

/// So much of a file is read as a board. The rest need only be more rows.
const READ_BYTES: u64 = 1 << 20;
/// A picture, page or graph is known by so much of each of its ends.
const END_BYTES: u64 = 1 << 12;

/// How a kind of document that puz makes begins, what follows soon, and how it ends.
struct Signature {
    opening: &'static str,
    mark: &'static str,
    closing: &'static str,
}

const DRAWINGS: [Signature; 4] = [
    Signature {
        opening: "<svg xmlns=\"http://www.w3.org/2000/svg\" width=",
        mark: "'Segoe UI', Helvetica, Arial, sans-serif\" role=\"img\">\n<title>",
        closing: "</g>\n</svg>\n",
    },
    Signature {
        opening: "<!doctype html>\n<html lang=\"en\">\n",
        mark: "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>",
        closing: "</html>\n",
    },
    Signature { opening: "digraph states {\n  label=", mark: "\"; labelloc=t; rankdir=LR;\n", closing: "];\n}\n" },
    Signature {
        opening: "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml ",
        mark: "<key id=\"cost_to_goal\" for=\"node\" attr.name=\"cost_to_goal\" attr.type=\"long\"/>\n",
        closing: "</graph>\n</graphml>\n",
    },
];

#[derive(Args, Clone, Copy)]
pub struct Overwrite {
    /// Replace a file that puz would not have written
    #[arg(long)]
    pub force: bool,
}

impl Overwrite {
    pub fn check_drawing(self, path: &Path) -> Result<(), Diagnostic> {
        self.check(path, "a picture, page or graph that puz made", is_drawing)
    }

    pub fn check_board(self, path: &Path, puzzle: &Puzzle) -> Result<(), Diagnostic> {
        self.check(path, "one board of this puzzle", |file| is_board(file, puzzle))
    }

    fn check(self, path: &Path, what: &str, is_ours: impl Fn(File) -> io::Result<bool>) -> Result<(), Diagnostic> {
        let holds_something = path.metadata().is_ok_and(|facts| facts.is_file() && facts.len() > 0);
        if self.force || !holds_something || output::is_standard_stream(path) {
            return Ok(());
        }
        if File::open(path).and_then(is_ours).map_err(|error| output::cannot_write(path, &error))? {
            return Ok(());
        }
        Err(Diagnostic::new(Code::CannotWrite, format!("`{}` is not {what}, and would be lost", path.display()))
            .help("write to another file, or replace this one with `--force`"))
    }
}

fn is_drawing(mut file: File) -> io::Result<bool> {
    let length = file.metadata()?.len();
    let mut read_from = |start: u64| {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        (&file).take(END_BYTES).read_to_end(&mut bytes)?;
        io::Result::Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))
    };
    let (head, tail) = (read_from(0)?, read_from(length.saturating_sub(END_BYTES))?);
    Ok(DRAWINGS
        .iter()
        .any(|own| head.starts_with(own.opening) && head.contains(own.mark) && tail.ends_with(own.closing)))
}

fn is_board(file: File, puzzle: &Puzzle) -> io::Result<bool> {
    let (mut reader, mut bytes) = (BufReader::new(file), Vec::new());
    // Whole rows, and in a fenced drawing the line below the last.
    let (mut lines, rows_at_once) = (0, if puzzle.grid.fenced { 2 } else { puzzle.glyphs.height.max(1) });
    while (bytes.len() as u64) < READ_BYTES || (lines + usize::from(puzzle.grid.fenced)) % rows_at_once != 0 {
        if reader.read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        lines += 1;
    }
    // A blank line at the end of that part ends the drawing too.
    let last = bytes.split_inclusive(|&byte| byte == b'\n').next_back().filter(|line| is_blank(line, puzzle));
    Ok(is_drawn(&Decoded::new(&bytes).text, puzzle) && has_only_rows(last.unwrap_or_default().chain(reader), puzzle)?)
}

/// Whether a text is one board, and says nothing that would not be drawn again.
fn is_drawn(text: &str, puzzle: &Puzzle) -> bool {
    let source = Source::new("", text);
    if source.text.trim().is_empty() {
        return true;
    }
    let found = levels::find(puzzle, &source);
    if let [only] = &found[..]
        && !only.links.is_empty()
    {
        let setup = only.read(puzzle, &mut Vec::new());
        return setup.is_some_and(|setup| source.text.trim_end().lines().eq(levels::position(puzzle, &setup)));
    }
    if found.len() > 1 || found.iter().any(|draft| draft.target.is_some()) {
        return false;
    }
    let Some(setup) = Draft::of(Text::typed("", &source.text).into()).read(puzzle, &mut Vec::new()) else {
        return false;
    };

    // A cell may have several glyphs, and spaces may be layout.
    let usual = |glyph: &str| puzzle.glyphs.read(glyph).map_or(glyph, |cell| puzzle.glyphs.draw(cell)).to_owned();
    let plain = |line: &str| match puzzle.grid.words {
        true => line.split_whitespace().map(usual).join(" "),
        false => graphemes(line).map(usual).join("").trim().to_owned(),
    };
    let redrawn = puzzle.draw(&setup.layout, &setup.start);
    source.text.trim_matches('\n').lines().map(plain).eq(redrawn.iter().map(|line| plain(line)))
}

fn is_blank(line: &[u8], puzzle: &Puzzle) -> bool {
    line.iter().all(|&byte| b"\r\n".contains(&byte) || byte == b' ' && puzzle.glyphs.read(" ").is_none())
}

/// Whether the rest of a large file is more of its drawing: glyphs alone, with no blank line among them.
fn has_only_rows(mut reader: impl BufRead, puzzle: &Puzzle) -> io::Result<bool> {
    let layout = if puzzle.grid.fenced { " \r\n+-|" } else { " \r\n" };
    let is_drawn = |byte: &u8| {
        puzzle.glyphs.all().map(|(glyph, _)| glyph).chain([layout]).any(|own| own.as_bytes().contains(byte))
    };

    let (mut line, mut met, mut has_ended) = (Vec::new(), Vec::new(), false);
    while reader.read_until(b'\n', &mut line)? > 0 {
        // Counting each of a few bytes is many times quicker than looking at every one.
        if met.iter().map(|&byte| memchr::memchr_iter(byte, &line).count()).sum::<usize>() < line.len() {
            met = met.iter().chain(&line).copied().unique().collect();
            if !met.iter().all(is_drawn) {
                return Ok(false);
            }
        }
        if std::mem::replace(&mut has_ended, is_blank(&line, puzzle)) && !has_ended {
            return Ok(false);
        }
        line.clear();
    }
    Ok(true)
}
