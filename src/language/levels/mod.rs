//! Level files to boards, and back. It never knows moves.

pub mod cells;
mod doubts;
mod drawing;
mod fenced;
mod formatted;
mod hexagons;
mod lines;
mod names;
mod plain;
mod prose;
mod rewrite;
mod rigid;
mod run_length;
mod sheet;
mod sizes;
mod slc;
mod statements;
#[cfg(test)]
mod tests;
mod write;

use std::sync::Arc;

use lines::{Entry, Kind};
use sheet::Sheet;

pub use doubts::no_level;
pub use drawing::read_picture;
pub use lines::Classifier;
pub use rewrite::edits;
pub use write::{clauses, comment, drawing as draw, framed, holds_counter, literal, position, quoted, write};

use crate::puzzle::board::{Layout, Setup, State};
use crate::puzzle::{Expectation, InputItem, Link, Puzzle, Role, Start, WrittenLevel};
use crate::text::diagnostic::{Code, Diagnostic, plural};
use crate::text::sorting::Arrange;
use crate::text::source::{Line, Quoting, Source, Span, Text};

/// A level that has been found in its file, but not yet read.
#[derive(Clone, Debug)]
pub struct Draft {
    pub name: Option<String>,
    /// Where to point at the level as a whole.
    pub span: Span,
    pub board: Option<Sketch>,
    pub target: Option<Sketch>,
    pub starts: Vec<Start>,
    pub links: Vec<Link>,
    pub expectations: Vec<(Expectation, Span)>,
    /// What went wrong, or had to be guessed, while finding it.
    pub diagnostics: Vec<Diagnostic>,
}

/// The text of one drawing.
#[derive(Clone, Debug)]
pub struct Sketch {
    pub text: Text,
    /// The columns that `input` asks for, and where that number stands.
    columns: Option<(usize, Span)>,
    /// The number of rows, if they are all on one line.
    folded: Option<usize>,
    /// Its form, if it comes from a spreadsheet.
    sheet: Option<Sheet>,
}

impl From<Text> for Sketch {
    fn from(text: Text) -> Sketch {
        Sketch { text, columns: None, folded: None, sheet: None }
    }
}

impl Sketch {
    fn of_lines(source: &Arc<Source>, lines: &[Line]) -> Sketch {
        let span = source.span(lines[0].start..lines[lines.len() - 1].range().end);
        let rows = lines.iter().map(|line| (line.text.to_owned(), line.start)).collect();
        Text { span, quoting: Quoting::Raw, rows }.into()
    }

    /// Its first line, which stands for it in a message.
    pub fn head(&self) -> Span {
        let first = self.text.lines().first().map(|line| line.trim().range()).filter(|range| !range.is_empty());
        first.map_or(self.text.span.clone(), |range| self.text.span.source.span(range))
    }
}

impl From<&WrittenLevel> for Draft {
    fn from(level: &WrittenLevel) -> Draft {
        Draft {
            name: level.name.clone(),
            board: level.drawing.clone().map(Sketch::from),
            target: level.target.clone().map(Sketch::from),
            starts: level.starts.clone(),
            links: level.links.clone(),
            expectations: level.expectations.clone(),
            ..Draft::at(level.span.clone())
        }
    }
}

impl Draft {
    fn at(span: Span) -> Draft {
        Draft {
            name: None,
            span,
            board: None,
            target: None,
            starts: Vec::new(),
            links: Vec::new(),
            expectations: Vec::new(),
            diagnostics: Vec::new(),
        }
    }

    /// A level that keeps its number, though nothing of it can be read.
    fn spoilt(span: Span, mistake: Diagnostic) -> Draft {
        Draft { diagnostics: vec![mistake], ..Draft::at(span) }
    }

    pub fn of(board: Sketch) -> Draft {
        Draft { board: Some(board.clone()), ..Draft::at(board.head()) }
    }

    /// Reads the drawings and counters. `None` if an error was added to the diagnostics.
    pub fn read(&self, puzzle: &Puzzle, diagnostics: &mut Vec<Diagnostic>) -> Option<Setup> {
        let known = diagnostics.len();
        diagnostics.extend(self.diagnostics.iter().cloned());
        if self.diagnostics.iter().any(Diagnostic::is_error) {
            return None;
        }
        let board = match &self.board {
            Some(sketch) => drawing::read_board(puzzle, sketch, diagnostics),
            None => Some((Layout::new(0, 0, false), Vec::new())),
        };
        let target = self.target.as_ref().and_then(|sketch| read_picture(puzzle, sketch, diagnostics));
        let mut counters: Vec<i64> = puzzle.counters.iter().map(|counter| counter.start).collect();
        for start in &self.starts {
            counters[start.counter] = start.value;
            diagnostics.extend(puzzle.counters[start.counter].check_start(start.value, &start.span).err());
        }
        let (layout, cells) = board?;
        for picture in target.iter().chain(&puzzle.pictures) {
            if (picture.rows, picture.columns) != (layout.rows, layout.columns) {
                let size = |rows, columns| match (picture.rows, layout.rows) {
                    (1, 1) => plural(columns, "cell"),
                    _ => format!("{} of {columns}", plural(rows, "row")),
                };
                diagnostics.push(
                    Diagnostic::new(Code::BadTarget, "the board and its target differ in size")
                        .at(&picture.span, size(picture.rows, picture.columns))
                        .at(
                            &self.board.as_ref().map_or(self.span.clone(), Sketch::head),
                            size(layout.rows, layout.columns),
                        )
                        .help("draw both at the same size; in a target, `?` stands for any cell"),
                );
            } else if layout.hex {
                diagnostics.extend(hexagons::check_target(picture, &layout, &cells, &self.span).err());
            }
        }
        let mut setup = Setup { layout, start: State { cells, counters }, target };
        diagnostics.extend(puzzle.link(&mut setup, &self.links, &self.span).err());
        (!diagnostics[known..].iter().any(Diagnostic::is_error)).then_some(setup)
    }

    fn reads(&self, puzzle: &Puzzle) -> bool {
        self.read(puzzle, &mut Vec::new()).is_some()
    }

    fn sketch_mut(&mut self, role: Role) -> &mut Option<Sketch> {
        match role {
            Role::Board => &mut self.board,
            Role::Target => &mut self.target,
        }
    }
}

/// Reads the drawings that a spec compares the board with, and tells whether all could be read.
pub fn read_pictures(puzzle: &mut Puzzle, diagnostics: &mut Vec<Diagnostic>) -> bool {
    let read = |text: &Text| read_picture(puzzle, &text.clone().into(), diagnostics);
    puzzle.pictures = puzzle.picture_texts.iter().filter_map(read).collect();
    puzzle.pictures.len() == puzzle.picture_texts.len()
}

/// Finds the levels in a file, in whichever form it has them.
pub fn find(puzzle: &Puzzle, source: &Arc<Source>) -> Vec<Draft> {
    let mut drafts = if slc::is_pack(&source.text) { slc::find(source) } else { find_in_lines(puzzle, source) };
    // In a drawing, such a byte draws an error of its own.
    let is_drawn = |byte: &Span| {
        let mut sketches = drafts.iter().flat_map(|draft| draft.board.iter().chain(&draft.target));
        sketches.any(|sketch| sketch.text.lines().iter().any(|row| row.range().contains(&byte.start)))
    };
    let warning = source.warning().filter(|warning| !warning.span().is_some_and(is_drawn));
    if let Some((first, warning)) = drafts.first_mut().zip(warning) {
        first.diagnostics.push(warning);
    }
    drafts
}

fn find_in_lines(puzzle: &Puzzle, source: &Arc<Source>) -> Vec<Draft> {
    // Files that were joined each bring their byte order mark.
    let unmarked = |line: Line<'_>| line.text.len() - line.text.trim_start_matches('\u{feff}').len();
    let lines: Vec<Line> = source.lines().map(|line| line.slice(unmarked(line)..line.text.len())).collect();
    let classifier = Classifier::new(puzzle, &lines);
    let (mut entries, mut drafts) = (classifier.entries(&lines), Vec::new());
    for (lines, draft) in statements::find(puzzle, source, &lines) {
        if entries[lines.start].kind != Kind::Markup {
            entries[lines].iter_mut().for_each(|entry| entry.kind = Kind::Markup);
            drafts.push(draft);
        }
    }
    let has_statements = !drafts.is_empty();
    drafts.extend(find_drawings(puzzle, source, &classifier, &entries));
    if has_statements {
        drafts.arrange_by_key(|draft| draft.span.start);
    }
    drafts
}

/// In the spec's `input` form if the file begins so, and otherwise as plain drawings if they do better.
fn find_drawings(puzzle: &Puzzle, source: &Arc<Source>, classifier: &Classifier, entries: &[Entry]) -> Vec<Draft> {
    let Some(input) = &puzzle.input else { return plain::find(puzzle, source, classifier, entries) };
    let (drafts, begins_as_told) = formatted::find(puzzle, input, source, classifier, entries);
    if !begins_as_told {
        let drawings = plain::find(puzzle, source, classifier, entries);
        let reads = |draft: &Draft| draft.reads(puzzle);
        let none_read = !drafts.iter().any(reads);
        // Without any of the numbers that `input` wants, it is a drawing with a mistake.
        let lacks_numbers = input.items.iter().any(|item| matches!(item, InputItem::Integer { .. }))
            && !drawings.is_empty()
            && !source.text.contains(|c: char| c.is_ascii_digit());
        let is_likelier = drafts.is_empty() || lacks_numbers || drawings.iter().any(reads);
        if drawings.first().is_some_and(reads) || none_read && is_likelier {
            return drawings;
        }
    }
    drafts
}

/// The level in an argument, which may hold whatever a file could. Where it is just a drawing, its spaces and blank
/// lines count as typed, and so do all its rows if the target is typed beside it.
pub fn typed(puzzle: &Puzzle, option: &str, argument: &str, has_target: bool) -> Vec<Draft> {
    let text = Text::typed(option, argument);
    // A statement has escapes of its own.
    let source =
        if statements::begins(argument, "") { Source::new(option, argument) } else { text.span.source.clone() };
    let (drawing, mut found) = (Draft::of(text.into()), find(puzzle, &source));
    let rows = |draft: &Draft| {
        let sketch = draft.board.as_ref().filter(|board| board.folded.is_none() && board.sheet.is_none())?;
        Some(sketch.text.rows.iter().filter(|(row, _)| !row.trim().is_empty()).count())
    };
    let is_drawing = match &found[..] {
        [] => return vec![drawing],
        [only] if only.reads(puzzle) => rows(only) == rows(&drawing) || has_target && only.target.is_some(),
        _ => true,
    };
    if is_drawing && drawing.reads(puzzle) {
        let is_same = |only: &&Draft| found.len() == 1 && only.reads(puzzle);
        let diagnostics = found.first().filter(is_same).map_or(Vec::new(), |only| only.diagnostics.clone());
        return vec![Draft { diagnostics, ..drawing }];
    }
    for board in
        found.iter_mut().filter_map(|draft| draft.board.as_mut()).filter(|board| board.text.quoting == Quoting::Raw)
    {
        board.text.quoting = Quoting::Typed;
    }
    found
}

/// A target in an argument: a drawing, or else the one board that a file with that text would hold.
pub fn typed_target(puzzle: &Puzzle, option: &str, argument: &str) -> Sketch {
    let text = Text::typed(option, argument);
    let (mut found, drawing) = (find(puzzle, &text.span.source), Sketch::from(text));
    let reads = |sketch: &Sketch| read_picture(puzzle, sketch, &mut Vec::new()).is_some();
    let only = found.pop().filter(|only| found.is_empty() && only.target.is_none() && only.diagnostics.is_empty());
    let has_form = |sketch: &Sketch| sketch.sheet.is_some() || sketch.folded.is_some();
    only.and_then(|only| only.board)
        .filter(|board| reads(board) && (has_form(board) || !reads(&drawing)))
        .unwrap_or(drawing)
}
