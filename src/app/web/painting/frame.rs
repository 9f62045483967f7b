//! Changes to a board's size and fences.

use itertools::Itertools;
use serde::Deserialize;

use crate::app::web::Reply;
use crate::puzzle::Puzzle;
use crate::puzzle::board::{Cell, Direction, Layout, Setup};

const SIDES: [Direction; 2] = [Direction::Right, Direction::Down];

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Resize {
    Taller,
    Shorter,
    Wider,
    Narrower,
}

/// One row or column of the new board.
#[derive(Clone, Copy)]
struct Line {
    /// The old one that it is a copy of.
    origin: usize,
    /// A new line takes only the walls of its origin.
    is_new: bool,
}

pub struct Plan {
    rows: Vec<Line>,
    columns: Vec<Line>,
}

fn is_wall(puzzle: &Puzzle, cell: Cell) -> bool {
    cell.is_void() || cell != Cell::ANY && cell.label().is_piece() && puzzle.is_fixed(cell.label())
}

impl Resize {
    /// The last row or column comes or goes; or the one before it, if the last is all wall.
    pub fn plan(self, puzzle: &Puzzle, Setup { layout, start, .. }: &Setup) -> Reply<Plan> {
        let all = |count| (0..count).map(|origin| Line { origin, is_new: false }).collect_vec();
        let mut plan = Plan { rows: all(layout.rows), columns: all(layout.columns) };
        let (lines, last) = match self {
            Resize::Taller | Resize::Shorter => {
                (&mut plan.rows, (layout.cells() - layout.columns..layout.cells()).step_by(1))
            }
            Resize::Wider | Resize::Narrower => {
                (&mut plan.columns, (layout.columns - 1..layout.cells()).step_by(layout.columns))
            }
        };
        if layout.hex {
            // Two at a time, so that the hexagons keep their places.
            let count = lines.len();
            match self {
                _ if count < 2 => return Err("Add to so small a board in its text.".to_owned()),
                Resize::Taller | Resize::Wider => {
                    lines.extend((count - 2..count).map(|origin| Line { origin, is_new: true }))
                }
                _ => lines.truncate(count - 1),
            }
            return Ok(plan);
        }

        let is_walled = lines.len() > 1 && last.into_iter().all(|cell| is_wall(puzzle, start.cells[cell]));
        let origin = lines.len() - 1 - usize::from(is_walled);
        match self {
            Resize::Taller | Resize::Wider => lines.insert(origin + 1, Line { origin, is_new: true }),
            _ if lines.len() == 1 => return Err("A board needs at least one cell.".to_owned()),
            _ => drop(lines.remove(origin)),
        }
        Ok(plan)
    }
}

impl Plan {
    pub fn apply(&self, puzzle: &Puzzle, Setup { layout: old, start, .. }: &mut Setup) {
        let (mut layout, mut cells) = (Layout::new(self.rows.len(), self.columns.len(), old.wrap), Vec::new());
        layout.hex = old.hex;
        for (row, column) in self.rows.iter().cartesian_product(&self.columns) {
            let (origin, is_new) = (row.origin * old.columns + column.origin, row.is_new || column.is_new);
            for side in SIDES.into_iter().filter(|&side| !is_new && old.is_fenced(origin, side)) {
                layout.add_fence(cells.len(), side);
            }
            let cell = start.cells[origin];
            cells.push(if is_new && !is_wall(puzzle, cell) { Cell::EMPTY } else { cell });
        }
        (*old, start.cells) = (layout, cells);
    }
}

pub fn toggle_fence(layout: &mut Layout, cell: usize, side: Direction) {
    let beyond = Some(cell).filter(|&cell| cell < layout.cells()).and_then(|cell| layout.offset(cell, side.delta()));
    let Some(beyond) = beyond else { return };
    let mut changed = Layout::new(layout.rows, layout.columns, layout.wrap);
    for fence in (0..layout.cells()).cartesian_product(SIDES) {
        if layout.is_fenced(fence.0, fence.1) != [(cell, side), (beyond, side.opposite())].contains(&fence) {
            changed.add_fence(fence.0, fence.1);
        }
    }
    *layout = changed;
}
