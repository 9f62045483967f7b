//! What stays the same while a level is played: its cells, fences and links, and the marks of its goal.

use std::fmt::Write;

use itertools::Itertools;

use super::geometry::{CELL, Geometry, Vector};
use super::shapes;
use crate::puzzle::board::Direction;
use crate::puzzle::rules::{Destination, Game};
use crate::render::palette::{Color, Palette, hex};

const FRAME: &str = "#2f3747";
const LINK: &str = "#7c879c";
/// With more cells than this, nobody can follow a link, so none bends round the cells in its way.
const MOST_AVOIDED: usize = 400;
/// Where cells are too small to see, a goal has a ring round it too, of which so many fit across the board.
const RINGS_ACROSS: usize = 12;

pub fn empty_board(game: Game, geometry: &Geometry) -> String {
    let (layout, cells) = (game.layout(), &game.setup.start.cells);
    let (mut tiles, mut fences) = (String::new(), String::new());
    for cell in (0..cells.len()).filter(|&cell| !cells[cell].is_void()) {
        let (x, y) = geometry.corner(layout.place(cell));
        tiles += &shapes::tile(geometry, (x, y));
        if layout.is_fenced(cell, Direction::Right) {
            let _ = write!(fences, "M{} {y}v{CELL}", x + CELL);
        }
        if layout.is_fenced(cell, Direction::Down) {
            let _ = write!(fences, "M{x} {}h{CELL}", y + CELL);
        }
    }

    let holes = holes(game, geometry).map(|cell| shapes::tile(geometry, geometry.corner(layout.place(cell)))).join("");

    // A board that wraps has no wall round it.
    let (rim, frame) = if layout.wrap { ("seam", "#c9ced8") } else { ("rim", FRAME) };
    let (beneath, width) =
        if geometry.is_graph() { (links(game, geometry) + &numbers(game, geometry), 6) } else { (String::new(), 12) };
    format!(
        "{beneath}<path class=\"{rim}\" d=\"{tiles}\" stroke=\"{frame}\" stroke-width=\"{width}\" stroke-linejoin=\"round\"/>\
         <path class=\"holes\" d=\"{holes}\" fill=\"{frame}\"/>\
         <path class=\"squares\" d=\"{tiles}\" fill=\"#f7f8fa\" stroke=\"#e0e4ea\"/>\
         <path class=\"fences\" d=\"{fences}\" stroke=\"{FRAME}\" stroke-width=\"5\" stroke-linecap=\"round\"/>"
    )
}

/// The void that the board closes round. Left blank, it would look like a cell with a frame.
fn holes(game: Game, geometry: &Geometry) -> impl Iterator<Item = usize> {
    let (layout, cells) = (game.layout(), &game.setup.start.cells);
    let is_void = |cell: usize| cells[cell].is_void() && geometry.is_cell(cell) && !geometry.is_graph();
    let neighbours = |cell| layout.sides().iter().map(move |&side| layout.offset(cell, layout.delta(side)));
    let mut is_hole = (0..cells.len()).map(is_void).collect_vec();
    let mut outside = (0..cells.len()).filter(|&cell| is_hole[cell] && neighbours(cell).contains(&None)).collect_vec();
    while let Some(cell) = outside.pop() {
        if std::mem::take(&mut is_hole[cell]) {
            outside.extend(neighbours(cell).flatten());
        }
    }
    is_hole.into_iter().positions(|is_hole| is_hole)
}

/// What goes on top of the pieces: a dashed line round each place where the goal wants one, and links that cells
/// which touch would hide.
pub fn overlay(game: Game, geometry: &Geometry, palette: &Palette) -> String {
    let marks = game.destinations().into_iter().map(|Destination { label, cells }| {
        let places = cells.iter().map(|&cell| game.layout().place(cell)).collect_vec();
        let mut path = shapes::border(geometry, &places);
        let radius = geometry.size().0.max(geometry.size().1) / RINGS_ACROSS / 2;
        if let Some(&first) = cells.first().filter(|_| radius > CELL) {
            let (start, arc) =
                (geometry.centre(first) - Vector(radius as f64, 0.0), format!("a{radius} {radius} 0 1 0"));
            let _ = write!(path, "M{}{arc} {across} 0{arc} -{across} 0", shapes::point(start), across = 2 * radius);
        }
        goal_mark(&path, palette.piece(label))
    });
    marks.chain((!geometry.is_graph()).then(|| links(game, geometry))).collect()
}

/// Its line is as wide on a large board as on a small one.
pub fn goal_mark(path: &str, color: Color) -> String {
    format!(
        "<g fill=\"none\" stroke-linecap=\"round\">\
         <path d=\"{path}\" stroke=\"#fff\" stroke-width=\"4\" vector-effect=\"non-scaling-stroke\"/>\
         <path d=\"{path}\" stroke=\"{}\" stroke-width=\"3\" stroke-dasharray=\"6 6\" vector-effect=\"non-scaling-stroke\"/></g>",
        hex(color)
    )
}

/// Each cell's number, as `links` gives it.
fn numbers(game: Game, geometry: &Geometry) -> String {
    let number = |(cell, number): (usize, usize)| {
        let (x, y) = geometry.corner(game.layout().place(cell));
        format!(
            "<text x=\"{}\" y=\"{}\" font-size=\"10\" text-anchor=\"end\" fill=\"{LINK}\">{number}</text>",
            x - 3,
            y - 3
        )
    };
    game.setup.numbered_cells().into_iter().zip(1..).map(number).collect()
}

/// A link that goes both ways at one weight is one line. Any other has an arrowhead.
fn links(game: Game, geometry: &Geometry) -> String {
    let layout = game.layout();
    let has_weights = layout.links().any(|(.., weight)| weight != 1);
    let mut drawing = String::new();
    for (from, to, weight) in layout.links() {
        let back = layout.link(to, from);
        if back == Some(weight) && to < from {
            continue;
        }

        let (start, end) = (geometry.centre(from), geometry.centre(to));
        let along = (end - start).times(1.0 / (end - start).length().max(1.0));
        let aside = Vector(along.1, -along.0);
        let is_in_the_way = |cell: usize| {
            let offset = geometry.centre(cell) - start;
            let is_between = (1.0..(end - start).length() - 1.0).contains(&offset.dot(along));
            is_between && offset.dot(aside).abs() < 0.6 * CELL as f64 && !game.setup.start.cells[cell].is_void()
        };
        let bend = match back {
            _ if layout.cells() <= MOST_AVOIDED && (0..layout.cells()).any(is_in_the_way) => CELL as f64 * 0.95,
            Some(other) if other != weight => CELL as f64 * 0.3,
            _ => 0.0,
        };
        let middle = start.plus(end).times(0.5).plus(aside.times(bend));
        let control = middle.plus(aside.times(bend));
        let _ = write!(
            drawing,
            "<path class=\"link\" d=\"M{}Q{} {}\" fill=\"none\" stroke=\"{LINK}\" stroke-width=\"2.5\"/>",
            shapes::point(start),
            shapes::point(control),
            shapes::point(end)
        );

        if back != Some(weight) {
            let tip = middle.plus(along.times(if has_weights { 17.0 } else { 5.0 }));
            let barb = |side: f64| shapes::point((tip - along.times(9.0)).plus(aside.times(side)));
            let _ =
                write!(drawing, "<path d=\"M{}L{}L{}z\" fill=\"{LINK}\"/>", shapes::point(tip), barb(5.5), barb(-5.5));
        }
        if has_weights {
            let _ = write!(
                drawing,
                "<g transform=\"translate({})\">{}</g>",
                shapes::point(middle),
                shapes::pill(&weight.to_string(), 10)
            );
        }
    }
    drawing
}
