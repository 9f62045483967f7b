//! The paths of pieces, in a board's own units.

use std::fmt::Write;

use crate::puzzle::board::Direction;
use crate::render::palette::{Color, hex};

/// The side of a cell.
pub const CELL: usize = 40;
/// Between a piece and the side of its cell.
const INSET: usize = 3;
const RADIUS: usize = 7;
const SIDE: usize = CELL - 2 * INSET;
const STRAIGHT: usize = SIDE - 2 * RADIUS;

/// A row and a column within a piece.
pub type Offset = (usize, usize);

/// One path for a piece: a rounded square on each cell, and blocks that fill the gaps between them.
pub fn outline(cells: &[Offset]) -> String {
    let has = |row, column| cells.binary_search(&(row, column)).is_ok();
    let block = |x: usize, y: usize, width: usize, height: usize| format!("M{x} {y}h{width}v{height}h-{width}z");
    let mut path = String::new();
    for &(row, column) in cells {
        let (x, y, arc) = (column * CELL, row * CELL, format!("a{RADIUS} {RADIUS} 0 0 1"));
        let _ = write!(
            path,
            "M{} {}h{STRAIGHT}{arc} {RADIUS} {RADIUS}v{STRAIGHT}{arc} -{RADIUS} {RADIUS}\
             h-{STRAIGHT}{arc} -{RADIUS} -{RADIUS}v-{STRAIGHT}{arc} {RADIUS} -{RADIUS}z",
            x + INSET + RADIUS,
            y + INSET
        );
        let (right, below) = (has(row, column + 1), has(row + 1, column));
        if right {
            path += &block(x + CELL / 2, y + INSET, CELL, SIDE);
        }
        if below {
            path += &block(x + INSET, y + CELL / 2, SIDE, CELL);
        }
        if right && below && has(row + 1, column + 1) {
            path += &block(x + CELL / 2, y + CELL / 2, CELL, CELL);
        }
    }
    path
}

/// One path along the sides of cells that face away from the others.
pub fn border(cells: &[Offset]) -> String {
    let has = |row: usize, column: usize| cells.binary_search(&(row, column)).is_ok();
    let mut path = String::new();
    for &(row, column) in cells {
        let (x, y) = (column * CELL, row * CELL);
        let sides = [
            (has(row.wrapping_sub(1), column), x, y, 'h'),
            (has(row + 1, column), x, y + CELL, 'h'),
            (has(row, column.wrapping_sub(1)), x, y, 'v'),
            (has(row, column + 1), x + CELL, y, 'v'),
        ];
        for (_, x, y, along) in sides.into_iter().filter(|&(is_inner, ..)| !is_inner) {
            let _ = write!(path, "M{x} {y}{along}{CELL}");
        }
    }
    path
}

/// The centre of a rectangle; of any other shape, that of its first cell.
pub fn middle(cells: &[Offset]) -> (usize, usize) {
    let (rows, columns) = cells.iter().fold((0, 0), |(rows, columns), cell| (cell.0.max(rows), cell.1.max(columns)));
    if cells.len() == (rows + 1) * (columns + 1) {
        ((columns + 1) * CELL / 2, (rows + 1) * CELL / 2)
    } else {
        (cells[0].1 * CELL + CELL / 2, CELL / 2)
    }
}

/// A band from a piece to its neighbour, over the gap and both their rims, with each half in its piece's colour.
pub fn band(way: Direction, [near, far]: [Color; 2]) -> String {
    let (down, right) = way.delta();
    let (reach, width) = if way.is_diagonal() { (8, 11) } else { (6, STRAIGHT) };
    let half = CELL as isize / 2;
    // The near half runs on under the far one, so that no seam shows. A piece's face is raised by 1.
    let stretch = |from: isize, to: isize, color| {
        let (x, y, length) = (half + right * (half + from), half - 1 + down * (half + from), to - from);
        let path = format!("M{x} {y}l{} {}", right * length, down * length);
        format!("<path d=\"{path}\" stroke=\"{}\" stroke-width=\"{width}\"/>", hex(color))
    };
    stretch(-reach, 1, near) + &stretch(0, reach, far)
}

/// What a glyph depicts, as strokes round the origin: a face for `@`, by a custom as old as Rogue, and pipes for the
/// characters that draw boxes, which in a font would not meet.
pub fn strokes(glyph: &str) -> Option<String> {
    const ARMS: [(&str, &str); 4] =
        [("╶─┌└├┬┴┼", "h14"), ("╷│┌┐├┤┬┼", "v14"), ("╴─┐┘┤┬┴┼", "h-14"), ("╵│└┘├┤┴┼", "v-14")];
    let symbol = glyph.parse::<char>().ok()?;
    if symbol == '@' {
        return Some("M-6-7v4M6-7v4M-7 4q7 7 14 0".to_owned());
    }
    let arms = ARMS.iter().filter(|(symbols, _)| symbols.contains(symbol));
    arms.map(|(_, arm)| format!("M0-1{arm}")).reduce(|path, arm| path + &arm)
}
