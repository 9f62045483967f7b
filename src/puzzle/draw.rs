//! Boards as text.

use std::ops::Range;

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::Puzzle;
use crate::puzzle::board::{Cell, Direction, Layout, Picture, State};

impl Puzzle {
    /// The lines of a board, as a level file would have them.
    pub fn draw(&self, layout: &Layout, state: &State) -> Vec<String> {
        self.draw_cells(layout, &state.cells, &|at| self.glyphs.draw(state.cells[at]))
    }

    /// The lines of a target. Each of its glyphs names the same fields as it did.
    pub fn draw_picture(&self, layout: &Layout, picture: &Picture) -> Vec<String> {
        let cells = picture.cells.iter().map(|cell| cell.unwrap_or(Cell::ANY)).collect_vec();
        self.draw_cells(layout, &cells, &|at| match picture.marks.get(&at) {
            Some(marks) => &marks.glyph,
            None => self.glyphs.declared(cells[at]).unwrap_or_else(|| self.glyphs.draw(cells[at])),
        })
    }

    fn draw_cells<'a>(&self, layout: &Layout, cells: &[Cell], glyph: &dyn Fn(usize) -> &'a str) -> Vec<String> {
        let columns = layout.columns.max(1);
        let mut widths = vec![0; columns];
        if self.grid.words || self.grid.fenced {
            (0..cells.len()).for_each(|at| widths[at % columns] = glyph(at).width().max(widths[at % columns]));
        }
        let padded = |at: usize| " ".repeat(widths[at % columns] - glyph(at).width()) + glyph(at);
        if self.grid.fenced {
            return fenced(layout, &widths[..layout.columns], padded);
        }

        let parity = self.grid.hex.then(|| layout.parity(cells.iter().position(|cell| !cell.is_void()).unwrap_or(0)));
        let is_between = |at: usize| parity.is_some_and(|own| layout.parity(at) != own);
        // Void at the ends of rows is left out, unless the board would then read back with fewer columns.
        let is_trimmed = self.grid.ragged
            && (self.glyphs.draw(Cell::VOID).trim().is_empty()
                || cells.chunks(columns).any(|row| row.last().is_some_and(|cell| !cell.is_void())));
        let rows = (0..cells.len()).step_by(columns).map(|first| {
            let last = (first..first + columns).rfind(|&at| !(is_between(at) || is_trimmed && cells[at].is_void()));
            first..last.unwrap_or(first + usize::from(is_between(first) && columns > 1)) + 1
        });
        if self.grid.words {
            return rows.map(|row| row.map(padded).join(" ")).collect();
        }
        let part = |at: usize, nth: usize| if is_between(at) { Some(" ") } else { glyph(at).split('\n').nth(nth) };
        let line = |row: Range<usize>, nth| row.filter_map(|at| part(at, nth)).collect();
        rows.flat_map(|row| (0..self.glyphs.height).map(move |nth| line(row.clone(), nth))).collect()
    }

    /// `fuel = 3, keys = 0`.
    pub fn draw_counters(&self, state: &State) -> String {
        self.counters
            .iter()
            .zip(&state.counters)
            .map(|(counter, value)| format!("{} = {value}", counter.name))
            .join(", ")
    }

    /// The board and then the counters, for people to read.
    pub fn draw_state(&self, layout: &Layout, state: &State) -> Vec<String> {
        let mut lines = self.draw(layout, state);
        lines.extend((!self.counters.is_empty()).then(|| self.draw_counters(state)));
        lines
    }

    /// A state as part of a message. A large board is left out.
    pub fn sketch(&self, layout: &Layout, state: &State) -> String {
        if layout.rows.max(layout.columns) > 64 {
            return format!("  (a board of {}×{}) {}", layout.rows, layout.columns, self.draw_counters(state));
        }
        self.draw_state(layout, state).iter().map(|line| format!("  {line}")).join("\n")
    }
}

fn fenced(layout: &Layout, widths: &[usize], glyph: impl Fn(usize) -> String) -> Vec<String> {
    let between = |is_fence: &dyn Fn(usize) -> bool| {
        let parts =
            widths.iter().enumerate().map(|(column, &width)| if is_fence(column) { "-" } else { " " }.repeat(width));
        format!("+{}+", parts.collect::<Vec<_>>().join("+"))
    };
    let mut lines = vec![between(&|_| true)];
    for first in (0..layout.cells()).step_by(layout.columns.max(1)) {
        let side = |cell| if layout.step(cell, Direction::Right).is_none() { "|" } else { " " };
        lines.push(format!("|{}", (first..first + layout.columns).map(|cell| glyph(cell) + side(cell)).join("")));
        lines.push(between(&|column| layout.step(first + column, Direction::Down).is_none()));
    }
    lines
}
