//! The board inside a frame of void, so that a neighbour is a fixed distance away and no read needs a test of the rim.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::room::Room;
use super::store::{Slot, slot};
use crate::engine::core::{CONTENT, Item, LAYERS, Offset, Pattern, Program, Source, VOID};
use crate::puzzle::board::Layout;

/// The index that stands for all that lies beyond a fence or the rim, where neighbours come from a table.
pub const OUTSIDE: usize = 0;

/// Cells have an *index* in it.
pub struct Frame {
    /// The board with void to its right.
    padded: Layout,
    board: Layout,
    /// The index of the board's first cell.
    first: usize,
    /// A multiple of 64.
    pub len: usize,
    /// The words of a plane that have a bit for a cell which is not void.
    pub words: Range<usize>,
}

/// Leads from each index to that of a neighbour.
#[derive(Clone, Default)]
pub struct Stride {
    pub delta: isize,
    /// In its stead, where the board wraps or has fences.
    pub table: Option<Arc<[u32]>>,
}

impl Stride {
    pub fn by(delta: isize) -> Stride {
        Stride { delta, table: None }
    }

    #[inline(always)]
    pub fn from<R: Room>(&self, index: usize) -> usize {
        match &self.table {
            Some(table) if !R::IS_SMALL => table[index] as usize,
            _ => index.wrapping_add_signed(self.delta),
        }
    }
}

/// Leads from each index to one slot of a neighbour.
#[derive(Clone)]
pub struct Sight {
    /// In slots.
    delta: isize,
    table: Option<Arc<[u32]>>,
}

impl Sight {
    pub fn new(Stride { delta, table }: Stride, layer: usize) -> Sight {
        Sight { delta: delta * LAYERS as isize + layer as isize, table }
    }

    #[inline(always)]
    pub fn slot<R: Room>(&self, index: usize) -> Slot {
        let index = self.table.as_ref().filter(|_| !R::IS_SMALL).map_or(index, |table| table[index] as usize);
        slot(index, 0).wrapping_add_signed(self.delta)
    }
}

impl Frame {
    pub fn new(program: &Program) -> Frame {
        let layout = &program.layout;
        let (mut rows, mut columns, mut padding) = (1, 2, if layout.hex { 2 } else { 1 });
        let mut reach = |(down, right): Offset, overhang: isize| {
            (rows, columns) = (rows.max(down.unsigned_abs()), columns.max(right.unsigned_abs()));
            padding = padding.max(overhang.unsigned_abs());
        };
        let statements = program.statements();
        let (mut queries, mut expressions) = (Vec::new(), program.free_expressions().collect_vec());
        for (own, others) in statements.iter().map(|stmt| stmt.parts()) {
            queries.extend(own);
            expressions.extend(others);
        }
        for expression in expressions {
            expression.walk(&mut |part| {
                queries.extend(part.queries());
                if let Some(Source::Slot(_, place)) = part.source() {
                    reach(place.offset, place.offset.1);
                }
            });
        }
        for pattern in
            queries.into_iter().chain(program.bonds.iter().map(|bond| &bond.query)).flat_map(|own| &own.patterns)
        {
            let (extent, overhang) = extent(pattern);
            reach(extent, overhang);
        }

        let padded = Layout::new(layout.rows, layout.columns + padding, false);
        let mut frame =
            Frame { padded, board: Layout::new(layout.rows, layout.columns, false), first: 0, len: 0, words: 0..0 };
        let on_board = || program.start.iter().positions(|slots| slots[CONTENT] != VOID);
        let [begin, end] =
            [on_board().next(), on_board().next_back()].map(|cell| cell.map_or(0, |cell| frame.index(cell)));
        // A condition may read as far again from a cell of its pattern, and a plane is read two words at a time.
        let margin = 2 * ((rows + 1) * frame.padded.columns + columns) + 128;
        frame.first = (margin + begin).next_multiple_of(64) - begin;
        frame.len = (frame.first + frame.padded.cells() + margin).next_multiple_of(64);
        frame.words = (frame.first + begin) / 64..(frame.first + end) / 64 + 1;
        frame
    }

    #[inline]
    pub fn at(&self, row: usize, column: usize) -> usize {
        self.first + row * self.padded.columns + column
    }

    pub fn index(&self, cell: usize) -> usize {
        let (row, column) = self.board.place(cell);
        self.at(row, column)
    }

    /// The index of each cell in turn.
    pub fn indices(&self) -> impl Iterator<Item = usize> {
        (0..self.board.rows).flat_map(|row| self.at(row, 0)..self.at(row, self.board.columns))
    }

    /// Row and column, from 0, of an index on the board.
    #[inline]
    pub fn place(&self, index: usize) -> (usize, usize) {
        self.padded.place(index - self.first)
    }

    pub fn cell(&self, index: usize) -> usize {
        let (row, column) = self.place(index);
        row * self.board.columns + column
    }

    #[inline]
    pub fn delta(&self, (down, right): Offset) -> isize {
        down * self.padded.columns as isize + right
    }

    pub fn table(&self, program: &Program, offset: Offset) -> Arc<[u32]> {
        let mut table = vec![OUTSIDE as u32; self.len];
        for (cell, index) in self.indices().enumerate() {
            table[index] = program.displaced(cell, offset).map_or(OUTSIDE, |other| self.index(other)) as u32;
        }
        table.into()
    }
}

/// The rows and columns that a pattern spans where its runs are empty, and how many columns any of its cells can be
/// from the nearest that must be on the board.
fn extent(pattern: &Pattern) -> (Offset, isize) {
    let (mut solid, mut all) = (Vec::new(), Vec::new());
    for (offset, item) in pattern.offsets().into_iter().zip(&pattern.items) {
        all.push(offset);
        if Item::is_solid(item) {
            solid.push(offset.1);
        } else if item.run.is_some() {
            all.push((offset.0 - pattern.way.0, offset.1 - pattern.way.1));
        }
    }
    let span = |axis: fn(&Offset) -> isize| all.iter().map(axis).minmax().into_option().unwrap_or_default();
    let ((top, bottom), (left, right)) = (span(|offset| offset.0), span(|offset| offset.1));
    solid.extend([left, right]);
    solid.sort_unstable();
    ((bottom - top, right - left), solid.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0))
}
