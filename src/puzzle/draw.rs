//! Boards as text.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::Puzzle;
use crate::puzzle::board::{Cell, Direction, Layout, State};

impl Puzzle {
    /// The lines of a board, as a level file would have them.
    pub fn draw(&self, layout: &Layout, state: &State) -> Vec<String> {
        let rows = state.cells.chunks(layout.columns.max(1));
        let mut widths = vec![0; layout.columns];
        if self.grid.words || self.grid.fenced {
            for (column, &cell) in rows.clone().flat_map(|row| row.iter().enumerate()) {
                widths[column] = self.glyphs.draw(cell).width().max(widths[column]);
            }
        }
        let padded = |(column, &cell): (usize, &Cell)| {
            let glyph = self.glyphs.draw(cell);
            " ".repeat(widths[column] - glyph.width()) + glyph
        };
        if self.grid.fenced {
            return fenced(layout, &widths, |cell| padded((cell % layout.columns, &state.cells[cell])));
        }
        if self.grid.hex {
            return self.draw_hexagons(layout, state);
        }
        // Void at the ends of rows is left out, unless the board would then read back with fewer columns.
        let is_trimmed = self.grid.ragged
            && (self.glyphs.draw(Cell::VOID).trim().is_empty()
                || rows.clone().any(|row| row.last().is_some_and(|cell| !cell.is_void())));
        let rows = rows.map(|row| {
            let last = row.iter().rposition(|cell| !(is_trimmed && cell.is_void()));
            &row[..last.map_or(1, |last| last + 1)]
        });
        if self.grid.words {
            return rows.map(|row| row.iter().enumerate().map(padded).join(" ")).collect();
        }
        let line =
            |row: &[Cell], nth| row.iter().filter_map(|&cell| self.glyphs.draw(cell).split('\n').nth(nth)).collect();
        rows.flat_map(|row| (0..self.glyphs.height).map(move |nth| line(row, nth))).collect()
    }

    /// Void is a space, unless that is a glyph for something else.
    fn draw_hexagons(&self, layout: &Layout, state: &State) -> Vec<String> {
        let parity = |cell: usize| (layout.place(cell).0 + layout.place(cell).1) % 2;
        let own = state.cells.iter().position(|cell| !cell.is_void()).map_or(0, parity);
        let line = |first: usize| {
            let glyph = |cell| if parity(cell) == own { self.glyphs.draw(state.cells[cell]) } else { " " };
            (first..first + layout.columns).map(glyph).join("").trim_end().to_owned()
        };
        (0..layout.cells()).step_by(layout.columns.max(1)).map(line).collect()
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
