//! Level files to boards, and back. It never knows moves.

pub mod cells;
mod drawing;
mod fenced;
mod formatted;
mod lines;
mod plain;
mod rewrite;
mod run_length;
mod write;

use std::sync::Arc;

pub use drawing::read_picture;
pub use lines::is_heading;
pub use rewrite::{Edit, edits};
pub use write::{comment, framed, holds_counter, write};

use crate::puzzle::board::{Layout, Setup, State};
use crate::puzzle::{Expectation, InputItem, Puzzle, Role, Start, WrittenLevel};
use crate::text::diagnostic::{Code, Diagnostic, plural};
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
}

impl From<Text> for Sketch {
    fn from(text: Text) -> Sketch {
        Sketch { text, columns: None, folded: None }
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
            expectations: Vec::new(),
            diagnostics: Vec::new(),
        }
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
            }
        }
        let setup = Setup { layout, start: State { cells, counters }, target };
        (!diagnostics[known..].iter().any(Diagnostic::is_error)).then_some(setup)
    }

    fn sketch_mut(&mut self, role: Role) -> &mut Option<Sketch> {
        match role {
            Role::Board => &mut self.board,
            Role::Target => &mut self.target,
        }
    }
}

/// Finds the levels in a file, in the spec's `input` form or as plain drawings.
pub fn find(puzzle: &Puzzle, source: &Arc<Source>) -> Vec<Draft> {
    let Some(input) = &puzzle.input else { return plain::find(puzzle, source) };
    let (drafts, begins_as_told) = formatted::find(puzzle, input, source);
    if !begins_as_told {
        let drawings = plain::find(puzzle, source);
        let reads = |draft: &Draft| draft.read(puzzle, &mut Vec::new()).is_some();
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
