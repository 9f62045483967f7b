//! Streams a file that holds one large drawing into bit planes, and out again.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::planes::Planes;
use super::{Plan, relay};
use crate::host::Resources;
use crate::language::levels::{Classifier, cells};
use crate::render::bytes;
use crate::text::diagnostic::{Code, Diagnostic, plural, reason};
use crate::text::limits;
use crate::text::sorting::Arranged;
use crate::text::source::{Line, Quoting, Source};

pub struct LargeGrid<'a> {
    plan: &'a Plan<'a>,
    alphabet: Alphabet,
    planes: Planes,
    resources: Arc<Resources>,
    /// The lines of the file before the drawing.
    skipped: usize,
}

const UNKNOWN: u8 = u8::MAX;

/// Glyphs and their codes.
struct Alphabet {
    /// By code, the lines of its glyph.
    texts: Vec<Vec<String>>,
    /// The lines of each glyph that is read, with its code; the longest first.
    spellings: Vec<(Vec<String>, u8)>,
    /// If every glyph is one byte: each that is read, with its code, and each that is written.
    bytes: Option<[Vec<(u8, u8)>; 2]>,
}

impl Alphabet {
    fn new(plan: &Plan) -> Alphabet {
        let glyphs = &plan.puzzle.glyphs;
        let lines = |code| {
            plan.cell(code).map_or(Vec::new(), |cell| glyphs.draw(cell).split('\n').map(str::to_owned).collect())
        };
        let texts: Vec<Vec<String>> = (0..1 << plan.planes()).map(lines).collect();
        let read = glyphs
            .all()
            .map(|(text, cell)| Some((*text.as_bytes().first().filter(|_| text.len() == 1)?, plan.code(cell)?)));
        let written =
            texts.iter().zip(0..).filter_map(|(lines, code)| Some((code, lines.first()?.as_bytes()[0]))).collect();
        let longest_first = glyphs.all().arranged_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        let spelling =
            |(text, cell): (&str, _)| Some((text.split('\n').map(str::to_owned).collect(), plan.code(cell)?));
        Alphabet {
            spellings: longest_first.filter_map(spelling).collect(),
            bytes: read.collect::<Option<_>>().map(|read| [read, written]),
            texts,
        }
    }
}

/// Maps bytes by pairs of from and to, and others to [`UNKNOWN`]. Few pairs become vector compares; many, a table.
fn translate(from: &[u8], pairs: &[(u8, u8)], to: &mut [u8]) {
    fn by_comparing<const PAIRS: usize>(from: &[u8], pairs: &[(u8, u8)], to: &mut [u8]) {
        let pairs: [(u8, u8); PAIRS] = std::array::from_fn(|nth| pairs[nth.min(pairs.len() - 1)]);
        for (to, &byte) in to.iter_mut().zip(from) {
            *to =
                pairs.iter().fold(UNKNOWN, |found, &(from, to)| found & (to | u8::from(byte == from).wrapping_sub(1)));
        }
    }
    match pairs.len() {
        ..=2 => by_comparing::<2>(from, pairs, to),
        3..=4 => by_comparing::<4>(from, pairs, to),
        5..=8 => by_comparing::<8>(from, pairs, to),
        _ => {
            let mut table = [UNKNOWN; 256];
            pairs.iter().for_each(|&(from, to)| table[usize::from(from)] = to);
            to.iter_mut().zip(from).for_each(|(to, &byte)| *to = table[usize::from(byte)]);
        }
    }
}

/// A file's lines, so many at a time as a glyph is high.
pub(super) struct Lines {
    reader: Box<dyn BufRead>,
    /// Each with its line end.
    pub held: Vec<Vec<u8>>,
    /// The number of lines read so far.
    count: usize,
}

impl Lines {
    pub fn open(path: &Path, resources: &Resources) -> io::Result<Lines> {
        let file = File::open(path)?;
        let reader: Box<dyn BufRead> = match resources.threads {
            1 => Box::new(BufReader::with_capacity(1 << 18, file)),
            _ => Box::new(relay::read_ahead(file)),
        };
        Ok(Lines { reader, held: Vec::new(), count: 0 })
    }

    /// Reads a line into a place among those held. False at the end of the file.
    pub fn read(&mut self, place: usize) -> io::Result<bool> {
        self.held.resize_with(self.held.len().max(place + 1), Vec::new);
        let line = &mut self.held[place];
        line.clear();
        self.count += 1;
        // `read_until` looks for the line's end several times more slowly than this does.
        while line.last() != Some(&b'\n') && line.len() as u64 <= limits::FILE_BYTES {
            let buffer = self.reader.fill_buf()?;
            let length = memchr::memchr(b'\n', buffer).map_or(buffer.len(), |end| end + 1);
            if length == 0 {
                break;
            }
            line.extend_from_slice(&buffer[..length]);
            self.reader.consume(length);
        }
        Ok(!line.is_empty())
    }
}

/// The part of a line that draws cells: not a byte order mark, the line end, or spaces that mean nothing.
fn drawn(line: &[u8], has_spaces: bool) -> Range<usize> {
    let is_layout = |byte: &&u8| if has_spaces { b"\r\n".contains(byte) } else { byte.is_ascii_whitespace() };
    let mark = if line.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let start = mark + line[mark..].iter().take_while(is_layout).count();
    start..start.max(line.len() - line.iter().rev().take_while(is_layout).count())
}

fn as_line(text: &str) -> Line<'_> {
    Line { text, start: 0, quoting: Quoting::Raw }
}

/// Why a file cannot be streamed.
enum Obstacle {
    Io(io::Error),
    Memory,
    /// With the line, from 1, its text and the bytes at fault.
    Irregular(Code, String, usize, String, Range<usize>),
}

impl From<io::Error> for Obstacle {
    fn from(error: io::Error) -> Obstacle {
        Obstacle::Io(error)
    }
}

impl<'a> LargeGrid<'a> {
    /// `None` if the file is more than one regular drawing, but small enough for the ordinary reader to judge.
    pub fn read(plan: &'a Plan, path: &Path, resources: &Arc<Resources>) -> Result<Option<LargeGrid<'a>>, Diagnostic> {
        let name = path.display().to_string();
        let mut grid = LargeGrid {
            plan,
            alphabet: Alphabet::new(plan),
            planes: Planes::new(plan.planes(), 0),
            resources: Arc::clone(resources),
            skipped: 0,
        };
        let is_small = path.metadata().is_ok_and(|facts| facts.len() <= 4 * limits::BOARD_CELLS as u64);
        match grid.fill(path, resources) {
            Ok(()) => Ok(Some(grid).filter(|grid| grid.planes.rows > 0)),
            Err(Obstacle::Io(error)) => {
                Err(Diagnostic::new(Code::File, format!("cannot read `{name}`: {}", reason(&error)))
                    .help("check the file"))
            }
            Err(Obstacle::Memory) => Err(Diagnostic::new(
                Code::Limit,
                format!("this grid needs more than {} of memory", bytes(resources.memory_limit())),
            )
            .help("allow more with `--max-memory`")),
            Err(Obstacle::Irregular(..))
                if is_small && grid.planes.rows * grid.planes.columns <= limits::BOARD_CELLS =>
            {
                Ok(None)
            }
            Err(Obstacle::Irregular(code, message, line, text, range)) => {
                let source = Source::new(name, &("\n".repeat(line - 1) + &text));
                let place = |offset: usize| source.text.floor_char_boundary(line - 1 + offset);
                let help = "a file this large holds one drawing in UTF-8, with rows of one length and every glyph as the spec declares it";
                Err(Diagnostic::new(code, message)
                    .at(&source.span(place(range.start)..place(range.end)), "here")
                    .help(help))
            }
        }
    }

    fn fill(&mut self, path: &Path, resources: &Arc<Resources>) -> Result<(), Obstacle> {
        let (puzzle, mut lines) = (self.plan.puzzle, Lines::open(path, resources)?);
        let (has_spaces, height) = (cells::has_spaces(puzzle), puzzle.glyphs.height);
        let classifier = Classifier::new(puzzle, &[]);
        let (mut codes, mut memory, mut has_ended) = (Vec::new(), resources.reservation(), false);
        while lines.read(0)? {
            let first = &lines.held[0][drawn(&lines.held[0], has_spaces)];
            let text = || String::from_utf8_lossy(first).into_owned();
            let is_full_row = first.len() >= self.planes.columns.max(256) && !has_ended;
            if !is_full_row
                && (first.is_empty() || !has_spaces || !first.trim_ascii().is_empty())
                && classifier.is_heading(as_line(&text()))
            {
                (has_ended, self.skipped) = (self.planes.rows > 0, self.skipped + usize::from(self.planes.rows == 0));
                continue;
            }
            if has_ended {
                return Err(Obstacle::Irregular(
                    Code::Limit,
                    "a second drawing starts here".to_owned(),
                    lines.count,
                    text(),
                    0..1,
                ));
            }
            (1..height).try_for_each(|place| lines.read(place).map(drop))?;
            let rows: Vec<&[u8]> = lines.held[..height].iter().map(|line| &line[drawn(line, has_spaces)]).collect();
            let irregular = |(code, message, range)| {
                Obstacle::Irregular(
                    code,
                    message,
                    lines.count + 1 - height,
                    String::from_utf8_lossy(rows[0]).into_owned(),
                    range,
                )
            };
            let width = self.decode(&rows, &mut codes).map_err(irregular)?;
            if self.planes.rows == 0 {
                self.planes = Planes::new(self.plan.planes(), width);
            } else if width != self.planes.columns {
                let message =
                    format!("this row has {}, but the first has {}", plural(width, "cell"), self.planes.columns);
                return Err(irregular((Code::UnevenRows, message, rows[0].len().saturating_sub(1)..rows[0].len())));
            }
            memory.cover((self.planes.rows / 64 + 1) * self.planes.band_bytes()).map_err(|_| Obstacle::Memory)?;
            codes.resize(width.next_multiple_of(64), 0);
            self.planes.push_row(&codes);
        }
        Ok(())
    }

    /// Replaces `codes` by those of a row, and returns their number.
    fn decode(&self, lines: &[&[u8]], codes: &mut Vec<u8>) -> Result<usize, (Code, String, Range<usize>)> {
        let unknown = |range| (Code::UnknownGlyph, "this is not a glyph of this puzzle".to_owned(), range);
        if let Some([read, _]) = &self.alphabet.bytes {
            codes.resize(lines[0].len(), 0);
            translate(lines[0], read, codes);
            return memchr::memchr(UNKNOWN, codes).map_or(Ok(codes.len()), |at| Err(unknown(at..at + 1)));
        }
        codes.clear();
        let mut rests = lines.to_vec();
        while rests.iter().any(|rest| !rest.is_empty()) {
            let fitting = |starts: fn(&str, &[u8]) -> bool| {
                let mut spellings = self.alphabet.spellings.iter();
                spellings.find(|(glyph, _)| glyph.iter().zip(&rests).all(|(line, rest)| starts(line, rest)))
            };
            // A glyph's trailing spaces may be missing at the end of a line.
            let trimmed = || {
                fitting(|line, rest| {
                    rest.starts_with(line.as_bytes()) || line.trim_end().as_bytes() == rest.trim_ascii_end()
                })
            };
            let at = lines[0].len() - rests[0].len();
            let whole = fitting(|line, rest| rest.starts_with(line.as_bytes()));
            let (glyph, code) = whole.or_else(trimmed).ok_or_else(|| unknown(at..at + 1))?;
            rests.iter_mut().zip(glyph).for_each(|(rest, line)| *rest = &rest[line.len().min(rest.len())..]);
            codes.push(*code);
        }
        Ok(codes.len())
    }

    pub fn shove(&mut self) {
        for shove in &self.plan.shoves {
            self.planes.shove(shove, self.plan.content_planes(), self.resources.pool());
        }
    }

    /// Appends one line of a row whose codes are given.
    fn encode(&self, codes: &[u8], nth: usize, line: &mut Vec<u8>) {
        let codes = &codes[..self.planes.columns];
        match &self.alphabet.bytes {
            Some([_, written]) => {
                line.resize(codes.len(), 0);
                translate(codes, written, line);
            }
            None => {
                line.clear();
                codes
                    .iter()
                    .for_each(|&code| line.extend_from_slice(self.alphabet.texts[usize::from(code)][nth].as_bytes()));
            }
        }
    }

    fn write(&self, out: &mut dyn Write, fill: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send) -> io::Result<()> {
        if self.resources.threads > 1 { relay::write_behind(out, fill) } else { fill(out) }
    }

    pub fn draw(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write(out, |out| self.draw_rows(out))
    }

    fn draw_rows(&self, out: &mut dyn Write) -> io::Result<()> {
        let (mut codes, mut line) = (self.planes.row_buffer(), Vec::new());
        for row in 0..self.planes.rows {
            self.planes.row(row, &mut codes);
            for nth in 0..self.plan.puzzle.glyphs.height {
                self.encode(&codes, nth, &mut line);
                out.write_all(&line).and_then(|()| out.write_all(b"\n"))?;
            }
        }
        Ok(())
    }

    /// Copies the file that was read, with the new grid in the place of the old.
    pub fn rewrite(&self, original: &Path, out: &mut dyn Write) -> io::Result<()> {
        self.write(out, |out| self.rewrite_rows(original, out))
    }

    fn rewrite_rows(&self, original: &Path, out: &mut dyn Write) -> io::Result<()> {
        let (puzzle, mut lines) = (self.plan.puzzle, Lines::open(original, &self.resources)?);
        let (has_spaces, height) = (cells::has_spaces(puzzle), puzzle.glyphs.height);
        let is_undrawable = |&code: &u8| self.plan.cell(code).is_some_and(|cell| puzzle.glyphs.exact(cell).is_none());
        let undrawable: Vec<u8> = (0..1 << self.plan.planes()).filter(is_undrawable).collect();
        let (mut codes, mut new) = (self.planes.row_buffer(), Vec::new());
        while lines.read(0)? {
            let old = &lines.held[0];
            let Some(nth) = (lines.count - 1).checked_sub(self.skipped).filter(|nth| nth / height < self.planes.rows)
            else {
                out.write_all(old)?;
                continue;
            };
            self.planes.row(nth / height, &mut codes);
            if undrawable.iter().any(|&code| memchr::memchr(code, &codes[..self.planes.columns]).is_some()) {
                return Err(io::Error::other("a piece would stand on a floor that no `glyph` statement draws it on"));
            }
            self.encode(&codes, nth % height, &mut new);
            let cells = drawn(old, has_spaces);
            [&old[..cells.start], &new, &old[cells.end..]].into_iter().try_for_each(|part| out.write_all(part))?;
        }
        Ok(())
    }
}
