//! The paths of pieces, in a board's own units.

use std::fmt::Write;

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::geometry::{CELL, Geometry, Vector};
use crate::render::markup::xml;
use crate::render::palette::{Color, hex};

/// Between a piece and the side of its cell.
const INSET: usize = 3;
const RADIUS: usize = 7;
const SIDE: usize = CELL - 2 * INSET;
const STRAIGHT: usize = SIDE - 2 * RADIUS;

/// A row and a column within a piece.
pub type Offset = (usize, usize);

/// Its x and y, as a path has them.
pub fn point(Vector(x, y): Vector) -> String {
    // Adding 0 makes a plain zero of a negative one.
    let rounded = |along: f64| (along * 10.0).round() / 10.0 + 0.0;
    format!("{} {}", rounded(x), rounded(y))
}

fn polygon(corners: impl IntoIterator<Item = Vector>) -> String {
    format!("M{}z", corners.into_iter().map(point).join("L"))
}

/// Of the square with this top left corner.
fn centre((x, y): (usize, usize)) -> Vector {
    Vector((x + CELL / 2) as f64, (y + CELL / 2) as f64)
}

/// The corners of a hexagon that stands on its tip, clockwise from the top of its right side.
fn hexagon(centre: Vector, inset: f64) -> [Vector; 6] {
    let half = (CELL / 2) as f64;
    let corners = [(half, -11.7), (half, 11.7), (0.0, 23.3), (-half, 11.7), (-half, -11.7), (0.0, -23.3)];
    corners.map(|(x, y)| centre.plus(Vector(x, y).times(1.0 - inset / half)))
}

/// The cells next to a hexagon, in the order of its sides.
fn hex_neighbours((row, column): Offset) -> [Offset; 6] {
    let steps = [(0, 2), (1, 1), (1, -1), (0, -2), (-1, -1), (-1, 1)];
    steps.map(|(down, right)| (row.wrapping_add_signed(down), column.wrapping_add_signed(right)))
}

/// The path round a whole cell.
pub fn tile(geometry: &Geometry, (x, y): (usize, usize)) -> String {
    if geometry.is_hex() { polygon(hexagon(centre((x, y)), 0.0)) } else { format!("M{x} {y}h{CELL}v{CELL}h-{CELL}z") }
}

/// The start of an element for a floor, which its attributes follow.
pub fn mat(geometry: &Geometry) -> String {
    if geometry.is_hex() {
        format!("<path d=\"{}\" stroke-linejoin=\"round\"", polygon(hexagon(centre((0, 0)), 1.5)))
    } else {
        "<rect x=\"1.5\" y=\"1.5\" width=\"37\" height=\"37\" rx=\"6\"".to_owned()
    }
}

/// A short text on a label of its own, round the origin.
pub fn pill(text: &str, font_size: usize) -> String {
    let (width, height) = (text.width() * font_size * 58 / 100 + 6, font_size + 3);
    format!(
        "<rect x=\"-{}\" y=\"-{}\" width=\"{width}\" height=\"{height}\" rx=\"4\" fill=\"#fff\" stroke=\"#7c879c\" stroke-width=\".6\"/>\
         <text y=\"{}\" font-size=\"{font_size}\" text-anchor=\"middle\" fill=\"#1d2433\">{}</text>",
        width as f64 / 2.0,
        height as f64 / 2.0,
        font_size as f64 * 35.0 / 100.0,
        xml(text)
    )
}

/// One path for a piece: a shape on each cell, and blocks that fill the gaps between them.
pub fn outline(geometry: &Geometry, cells: &[Offset]) -> String {
    if geometry.is_hex() { outline_of_hexagons(geometry, cells) } else { outline_of_squares(cells) }
}

fn outline_of_hexagons(geometry: &Geometry, cells: &[Offset]) -> String {
    let corners = |cell| hexagon(centre(geometry.spread(cell)), INSET as f64 + 0.5);
    let mut path = String::new();
    for &cell in cells {
        let own = corners(cell);
        path += &polygon(own);
        for (side, next) in hex_neighbours(cell).into_iter().enumerate().take(3) {
            if cells.binary_search(&next).is_ok() {
                let other = corners(next);
                path += &polygon([own[side], other[(side + 4) % 6], other[side + 3], own[side + 1]]);
                // The corner where three meet.
                let third = hex_neighbours(cell)[side + 1];
                if cells.binary_search(&third).is_ok() {
                    path += &polygon([cell, next, third].map(|own| centre(geometry.spread(own))));
                }
            }
        }
    }
    path
}

fn outline_of_squares(cells: &[Offset]) -> String {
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
pub fn border(geometry: &Geometry, cells: &[Offset]) -> String {
    let has = |row: usize, column: usize| !geometry.is_graph() && cells.binary_search(&(row, column)).is_ok();
    let mut path = String::new();
    for &(row, column) in cells {
        let (x, y) = geometry.corner((row, column));
        if geometry.is_hex() {
            let corners = hexagon(centre((x, y)), 0.0);
            for side in hex_neighbours((row, column)).iter().positions(|&(row, column)| !has(row, column)) {
                let _ = write!(path, "M{}L{}", point(corners[side]), point(corners[(side + 1) % 6]));
            }
            continue;
        }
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
pub fn middle(geometry: &Geometry, cells: &[Offset]) -> (usize, usize) {
    let (rows, columns) = cells.iter().fold((0, 0), |(rows, columns), cell| (cell.0.max(rows), cell.1.max(columns)));
    if !geometry.is_hex() && cells.len() == (rows + 1) * (columns + 1) {
        ((columns + 1) * CELL / 2, (rows + 1) * CELL / 2)
    } else {
        (geometry.spread(cells[0]).0 + CELL / 2, CELL / 2)
    }
}

/// A band from a piece to its neighbour, over the gap and both their rims, with each half in its piece's colour.
pub fn band(step: Vector, [near, far]: [Color; 2]) -> String {
    let meets_at_a_corner = step.length() > 1.2;
    let (reach, width) = if meets_at_a_corner { (8, 11) } else { (6, STRAIGHT) };
    let half = (CELL / 2) as f64;
    // The near half runs on under the far one, so that no seam shows. A piece's face is raised by 1.
    let stretch = |from: i32, to: i32, color| {
        let start = Vector(half, half - 1.0).plus(step.times(half + f64::from(from)));
        let path = format!("M{}l{}", point(start), point(step.times(f64::from(to - from))));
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
