//! Boards as SVG. Each different piece, floor and counter value is drawn once, and a board is a list of where they lie.

use std::fmt::Write;

use foldhash::HashMap;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::{text_line, text_width};
use crate::puzzle::LabelFacts;
use crate::puzzle::board::{Cell, Direction, Floor, Label, State};
use crate::puzzle::rules::{Destination, Game};
use crate::render::markup::xml;
use crate::render::palette::{self, Color, Palette};

/// The side of a cell.
pub const CELL: usize = 40;
/// The frame round the board.
pub const RIM: usize = 6;
const GAUGE_HEIGHT: usize = 32;
const FRAME: &str = "#2f3747";
const WHITE: Color = [0xff; 3];

/// Which pieces show their glyph.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lettering {
    EveryPiece,
    /// For boards that do not follow from one another, where the glyphs of `alike` pieces would jump about.
    LabelsOnly,
}

/// From the bottom up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Layer {
    Ground,
    Scenery,
    Bond,
    Piece,
}

/// A sprite at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    pub layer: Layer,
    pub sprite: usize,
    pub y: usize,
    pub x: usize,
}

impl Spot {
    pub fn markup(&self) -> String {
        format!("<use href=\"#s{}\" x=\"{}\" y=\"{}\"/>", self.sprite, self.x, self.y)
    }
}

/// A row and a column within a piece.
type Offset = (usize, usize);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Motif {
    Floor(Floor),
    Piece { label: Label, look: u16, cells: Vec<Offset> },
    // From the middle of a cell to that of the neighbour to which its piece is joined.
    Bond { label: Label, toward: (isize, isize) },
    Gauge { counter: usize, value: i64 },
}

pub struct Sprites<'a> {
    game: Game<'a>,
    palette: Palette,
    lettering: Lettering,
    known: HashMap<Motif, (Layer, usize)>,
    /// For each sprite, the cells that it takes up.
    footprints: Vec<Vec<Offset>>,
    drawings: Vec<String>,
}

impl<'a> Sprites<'a> {
    pub fn new(game: Game<'a>, lettering: Lettering) -> Sprites<'a> {
        Sprites {
            game,
            palette: Palette::new(game.puzzle),
            lettering,
            known: HashMap::default(),
            footprints: Vec::new(),
            drawings: Vec::new(),
        }
    }

    /// The width and height of a board with its counters.
    pub fn size(&self) -> (usize, usize) {
        let (width, height) = self.grid_size();
        let counters = &self.game.puzzle.counters[..self.game.setup.start.counters.len()];
        let gauges = counters.iter().map(|counter| (text_width(&counter.name, 13) + 70).clamp(130, 260));
        (gauges.fold(width.max(1), usize::max), (height + counters.len() * GAUGE_HEIGHT).max(1))
    }

    fn grid_size(&self) -> (usize, usize) {
        let layout = self.game.layout();
        if layout.cells() == 0 { (0, 0) } else { (layout.columns * CELL + 2 * RIM, layout.rows * CELL + 2 * RIM) }
    }

    /// All that lies on the board in a state, in the order in which to draw it.
    pub fn spots(&mut self, state: &State) -> Vec<Spot> {
        let layout = self.game.layout();
        let at = |(row, column): Offset| (RIM + column * CELL, RIM + row * CELL);
        let floors = state.cells.iter().enumerate().filter(|(_, cell)| cell.floor() != Floor::PLAIN);
        let floors = floors.map(|(index, cell)| (Motif::Floor(cell.floor()), at(layout.place(index))));
        let lettering = self.lettering;
        let pieces = state.pieces(layout, Label::is_piece).map(|piece| {
            let (first, (top, left)) = (state.cells[piece[0]], layout.corner(&piece));
            let cells = piece.iter().map(|&cell| layout.place(cell)).map(|(row, column)| (row - top, column - left));
            let look = if lettering == Lettering::EveryPiece { first.look() } else { 0 };
            (Motif::Piece { label: first.label(), look, cells: cells.collect() }, at((top, left)))
        });
        // A drawing that is no state has no counters for a `joined` to read.
        let is_state = state.counters.len() == self.game.puzzle.counters.len();
        let bonds = if is_state { self.game.bonds(state).unwrap_or_default() } else { Vec::new() };
        let bonds = bonds.into_iter().map(|(first, second)| {
            let (from, to) = (layout.place(first), layout.place(second));
            let toward = (to.0 as isize - from.0 as isize, to.1 as isize - from.1 as isize);
            (Motif::Bond { label: state.cells[first].label(), toward }, at(from))
        });
        let below = self.grid_size().1;
        let gauges = (0..state.counters.len()).map(|counter| {
            (Motif::Gauge { counter, value: state.counters[counter] }, (0, below + counter * GAUGE_HEIGHT))
        });
        let spots = floors.chain(pieces).chain(bonds).chain(gauges).map(|(motif, (x, y))| {
            let (layer, sprite) = self.sprite(motif);
            Spot { layer, sprite, y, x }
        });
        spots.sorted().collect()
    }

    /// Whether a piece lies on the cell with this top left corner.
    pub fn covers(&self, spot: &Spot, x: usize, y: usize) -> bool {
        self.footprints[spot.sprite].iter().any(|(row, column)| (spot.x + column * CELL, spot.y + row * CELL) == (x, y))
    }

    /// The backdrop, and every sprite so far.
    pub fn definitions(&self) -> String {
        let sprites =
            self.drawings.iter().enumerate().map(|(sprite, drawing)| format!("<g id=\"s{sprite}\">{drawing}</g>\n"));
        self.backdrop() + &sprites.collect::<String>()
    }

    /// The empty board as `#board`, and as `#goal` what goes on top of the pieces.
    pub fn backdrop(&self) -> String {
        format!("<g id=\"board\">{}</g>\n<g id=\"goal\">{}</g>\n", self.empty_board(), self.goal_marks())
    }

    /// By the sprites' numbers.
    pub fn into_drawings(self) -> Vec<String> {
        self.drawings
    }

    /// One state as an `svg` element that refers to nothing else.
    pub fn still(mut self, state: &State) -> String {
        let (spots, (width, height)) = (self.spots(state), self.size());
        let placed = |spot: &Spot| {
            format!("<g transform=\"translate({} {})\">{}</g>", spot.x, spot.y, self.drawings[spot.sprite])
        };
        format!(
            "<svg viewBox=\"0 0 {width} {height}\">{}{}</svg>",
            self.empty_board(),
            spots.iter().map(placed).join("")
        )
    }

    fn sprite(&mut self, motif: Motif) -> (Layer, usize) {
        if let Some(&known) = self.known.get(&motif) {
            return known;
        }
        let (layer, drawing) = match &motif {
            Motif::Floor(floor) => (Layer::Ground, self.floor(*floor)),
            Motif::Gauge { counter, value } => (Layer::Ground, self.gauge(*counter, *value)),
            Motif::Bond { label, toward } => (Layer::Bond, self.bond(*label, *toward)),
            Motif::Piece { label, look, cells } => self.piece(Cell::of(*label).looking(*look), cells),
        };
        let sprite = self.known.len();
        self.drawings.push(drawing);
        self.footprints.push(if let Motif::Piece { cells, .. } = &motif { cells.clone() } else { Vec::new() });
        self.known.insert(motif, (layer, sprite));
        (layer, sprite)
    }

    fn empty_board(&self) -> String {
        let (layout, cells) = (self.game.layout(), &self.game.setup.start.cells);
        let (mut squares, mut fences) = (String::new(), String::new());
        for cell in (0..cells.len()).filter(|&cell| !cells[cell].is_void()) {
            let (row, column) = layout.place(cell);
            let (x, y) = (RIM + column * CELL, RIM + row * CELL);
            let _ = write!(squares, "M{x} {y}h{CELL}v{CELL}h-{CELL}z");
            if layout.is_fenced(cell, Direction::Right) {
                let _ = write!(fences, "M{} {y}v{CELL}", x + CELL);
            }
            if layout.is_fenced(cell, Direction::Down) {
                let _ = write!(fences, "M{x} {}h{CELL}", y + CELL);
            }
        }
        // A board that wraps has no wall round it.
        let (rim, frame) = if layout.wrap { ("seam", "#c9ced8") } else { ("rim", FRAME) };
        format!(
            "<path class=\"{rim}\" d=\"{squares}\" stroke=\"{frame}\" stroke-width=\"{}\" stroke-linejoin=\"round\"/>\
             <path class=\"squares\" d=\"{squares}\" fill=\"#f7f8fa\" stroke=\"#e0e4ea\"/>\
             <path class=\"fences\" d=\"{fences}\" stroke=\"{FRAME}\" stroke-width=\"5\" stroke-linecap=\"round\"/>",
            2 * RIM
        )
    }

    /// A dashed line round each place where the goal wants a piece, in that piece's colour.
    fn goal_marks(&self) -> String {
        let layout = self.game.layout();
        let marks = self.game.destinations().into_iter().map(|Destination { label, cells }| {
            let places = cells.iter().map(|&cell| layout.place(cell)).collect_vec();
            let (border, color) = (border(&places), hex(self.palette.piece(label)));
            format!(
                "<g transform=\"translate({RIM} {RIM})\" fill=\"none\" stroke-linecap=\"round\">\
                 <path d=\"{border}\" stroke=\"#fff\" stroke-width=\"5.5\"/>\
                 <path d=\"{border}\" stroke=\"{color}\" stroke-width=\"3.5\" stroke-dasharray=\"4 8\"/></g>"
            )
        });
        marks.collect()
    }

    fn floor(&self, floor: Floor) -> String {
        let (puzzle, color) = (self.game.puzzle, self.palette.floor(floor));
        let glyph = puzzle.glyphs.exact(Cell::EMPTY.on(floor)).filter(|_| has_siblings(&puzzle.floors, floor.into()));
        let mark = match glyph {
            Some(glyph) => self.letters(glyph, (CELL / 2, CELL / 2), mix(color, [0; 3], 40)),
            None => format!("<circle cx=\"20\" cy=\"20\" r=\"4.5\" fill=\"{}\"/>", hex(color)),
        };
        format!(
            "<rect x=\"1.5\" y=\"1.5\" width=\"37\" height=\"37\" rx=\"6\" fill=\"{}\" stroke=\"{}\" stroke-width=\"3\"/>{mark}",
            hex(mix(color, WHITE, 72)),
            hex(color)
        )
    }

    fn bond(&self, label: Label, (down, right): (isize, isize)) -> String {
        let (color, reach) = (hex(mix(self.palette.piece(label), [0; 3], 28)), CELL as isize);
        let width = if down == 0 || right == 0 { 18 } else { 8 };
        format!(
            "<path d=\"M{0} {0}l{1} {2}\" stroke=\"{color}\" stroke-width=\"{width}\"/>",
            CELL / 2,
            right * reach,
            down * reach
        )
    }

    fn piece(&self, piece: Cell, cells: &[Offset]) -> (Layer, String) {
        let (puzzle, label) = (self.game.puzzle, piece.label());
        if piece == Cell::ANY {
            return (Layer::Ground, self.letters("?", middle(cells), [0x94, 0x9c, 0xad]));
        }
        let color = self.palette.piece(label);
        if puzzle.is_scenery(label) && !has_siblings(&puzzle.labels, label.into()) {
            let blocks =
                cells.iter().map(|(row, column)| format!("M{} {}h{CELL}v{CELL}h-{CELL}z", column * CELL, row * CELL));
            let (blocks, mortar) = (blocks.collect::<String>(), hex(mix(color, [0; 3], 18)));
            return (Layer::Scenery, format!("<path d=\"{blocks}\" fill=\"{}\" stroke=\"{mortar}\"/>", hex(color)));
        }
        let is_hidden = self.lettering == Lettering::LabelsOnly && puzzle.kind(label).is_some_and(|kind| kind.alike);
        let glyph = puzzle.glyphs.exact(piece).filter(|_| !is_hidden);
        let letters = glyph.map_or(String::new(), |glyph| self.letters(glyph, middle(cells), palette::ink(color)));
        let (shape, shadow) = (outline(cells), hex(mix(color, [0; 3], 28)));
        let drawing = format!(
            "<path d=\"{shape}\" fill=\"{shadow}\" stroke=\"{shadow}\" stroke-width=\"1.5\" transform=\"translate(0 1)\"/>\
             <path d=\"{shape}\" fill=\"none\" stroke=\"{shadow}\" stroke-width=\"1.5\" transform=\"translate(0 -1)\"/>\
             <path d=\"{shape}\" fill=\"{}\" transform=\"translate(0 -1)\"/>{letters}",
            hex(color)
        );
        (Layer::Piece, drawing)
    }

    /// Nothing for a glyph of several lines, which is itself a picture of a cell.
    fn letters(&self, glyph: &str, (x, y): (usize, usize), ink: Color) -> String {
        if self.game.puzzle.glyphs.height > 1 {
            return String::new();
        }
        // By a custom as old as Rogue, this is the player.
        if glyph == "@" {
            return format!(
                "<path transform=\"translate({x} {y})\" d=\"M-6-7v4M6-7v4M-7 4q7 7 14 0\" fill=\"none\" stroke=\"{}\" \
                 stroke-width=\"3\" stroke-linecap=\"round\"/>",
                hex(ink)
            );
        }
        let size = (44 / glyph.trim().width().max(1)).clamp(4, 18);
        format!(
            "<text x=\"{x}\" y=\"{}\" font-size=\"{size}\" font-weight=\"600\" text-anchor=\"middle\" fill=\"{}\">{}</text>",
            y + size / 3 - 1,
            hex(ink),
            xml(glyph.trim())
        )
    }

    fn gauge(&self, counter: usize, value: i64) -> String {
        let (counter, width) = (&self.game.puzzle.counters[counter], self.size().0);
        let share = value.abs_diff(counter.low) as f64 / counter.high.abs_diff(counter.low).max(1) as f64;
        format!(
            "<rect y=\"6\" width=\"{width}\" height=\"24\" rx=\"6\" fill=\"#e4e8ee\"/>\
             <rect y=\"6\" width=\"{:.1}\" height=\"24\" rx=\"6\" fill=\"#9ad1f1\"/>\
             <text x=\"8\" y=\"23\" font-size=\"13\" fill=\"#1d2433\">{} = {value}</text>",
            share * width as f64,
            text_line(&counter.name, 13, width - 60)
        )
    }
}

/// Whether a label's kind has others. The labels of a kind are numbered in a row.
fn has_siblings(labels: &[LabelFacts], own: usize) -> bool {
    [own - 1, own + 1].into_iter().any(|near| labels.get(near).is_some_and(|facts| facts.kind == labels[own].kind))
}

/// One path for a piece: a rounded square on each cell, and blocks that fill the gaps between them.
fn outline(cells: &[Offset]) -> String {
    const INSET: usize = 3;
    const RADIUS: usize = 7;
    const SIDE: usize = CELL - 2 * INSET;
    const STRAIGHT: usize = SIDE - 2 * RADIUS;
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
        path.extend(right.then(|| block(x + CELL / 2, y + INSET, CELL, SIDE)));
        path.extend(below.then(|| block(x + INSET, y + CELL / 2, SIDE, CELL)));
        path.extend(
            (right && below && has(row + 1, column + 1)).then(|| block(x + CELL / 2, y + CELL / 2, CELL, CELL)),
        );
    }
    path
}

/// One path along the sides of cells that face away from the others.
fn border(cells: &[Offset]) -> String {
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
fn middle(cells: &[Offset]) -> (usize, usize) {
    let (rows, columns) = cells.iter().fold((0, 0), |(rows, columns), cell| (cell.0.max(rows), cell.1.max(columns)));
    if cells.len() == (rows + 1) * (columns + 1) {
        ((columns + 1) * CELL / 2, (rows + 1) * CELL / 2)
    } else {
        (cells[0].1 * CELL + CELL / 2, CELL / 2)
    }
}

fn mix(color: Color, other: Color, percent: u16) -> Color {
    [0, 1, 2].map(|nth| ((u16::from(color[nth]) * (100 - percent) + u16::from(other[nth]) * percent) / 100) as u8)
}

fn hex([red, green, blue]: Color) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
