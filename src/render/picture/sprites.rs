//! Boards as SVG. Each different piece, floor and counter value is drawn once, and a board is a list of where they lie.

use std::fmt::Write;

use foldhash::HashMap;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::shapes::{CELL, Offset, band, border, middle, outline, strokes};
use super::{text_line, text_width};
use crate::puzzle::LabelFacts;
use crate::puzzle::board::{Cell, Direction, Floor, Label, State};
use crate::puzzle::rules::{Destination, Game};
use crate::render::markup::xml;
use crate::render::palette::{self, Color, Palette, hex, mix};
use crate::render::ties;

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
    Piece,
    /// What joins the pieces of a body.
    Tie,
    /// The labels of floors that pieces cover.
    Badge,
}

impl Layer {
    /// Whether what is gone from one place and new in another has moved there.
    pub fn glides(self) -> bool {
        matches!(self, Layer::Piece | Layer::Tie)
    }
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

#[derive(Clone, PartialEq, Eq, Hash)]
enum Motif {
    Floor(Floor),
    Piece { label: Label, look: u16, cells: Vec<Offset> },
    Tie { way: Direction, colors: [Color; 2] },
    Badge(Floor),
    Gauge { counter: usize, value: i64 },
}

pub struct Sprites<'a> {
    game: Game<'a>,
    palette: Palette<'a>,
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
        let is_covered = |cell: &Cell| cell.label().is_piece() && self.floor_label(cell.floor()).is_some();
        let badges = state.cells.iter().positions(is_covered);
        let badges = badges.map(|index| (Motif::Badge(state.cells[index].floor()), at(layout.place(index))));
        let look = |cell: Cell| if self.lettering == Lettering::EveryPiece { cell.look() } else { 0 };
        let color = |cell: Cell| self.palette.looking(cell.looking(look(cell)));
        let ties = ties::of(self.game, state).into_iter().filter_map(|(from, way)| {
            let colors = [from, layout.offset(from, way.delta())?].map(|end| color(state.cells[end]));
            Some((Motif::Tie { way, colors }, at(layout.place(from))))
        });
        let pieces = state.pieces(layout, Label::is_piece).map(|piece| {
            let (first, (top, left)) = (state.cells[piece[0]], layout.corner(&piece));
            let cells = piece.iter().map(|&cell| layout.place(cell)).map(|(row, column)| (row - top, column - left));
            (Motif::Piece { label: first.label(), look: look(first), cells: cells.collect() }, at((top, left)))
        });
        let below = self.grid_size().1;
        let gauges = (0..state.counters.len()).map(|counter| {
            (Motif::Gauge { counter, value: state.counters[counter] }, (0, below + counter * GAUGE_HEIGHT))
        });
        let motifs = floors.chain(pieces).chain(ties).chain(badges).chain(gauges).collect_vec();
        let spots = motifs.into_iter().map(|(motif, (x, y))| {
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
            Motif::Tie { way, colors } => (Layer::Tie, band(*way, *colors)),
            Motif::Badge(floor) => (Layer::Badge, self.badge(*floor)),
            Motif::Gauge { counter, value } => (Layer::Ground, self.gauge(*counter, *value)),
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
                 <path d=\"{border}\" stroke=\"#fff\" stroke-width=\"3.5\"/>\
                 <path d=\"{border}\" stroke=\"{color}\" stroke-width=\"2.5\" stroke-dasharray=\"5 5\"/></g>"
            )
        });
        marks.collect()
    }

    /// The glyph of a floor, where its kind has others.
    fn floor_label(&self, floor: Floor) -> Option<&'a str> {
        let puzzle = self.game.puzzle;
        let is_labelled = floor != Floor::PLAIN && has_siblings(&puzzle.floors, floor.into());
        puzzle.glyphs.exact(Cell::EMPTY.on(floor)).filter(|_| is_labelled)
    }

    /// A floor in small, in the top right corner of its cell.
    fn badge(&self, floor: Floor) -> String {
        format!("<g transform=\"translate(23 -1) scale(.45)\">{}</g>", self.floor(floor))
    }

    fn floor(&self, floor: Floor) -> String {
        let color = self.palette.floor(floor);
        let mark = match self.floor_label(floor) {
            Some(glyph) => self.letters(glyph, (CELL / 2, CELL / 2), mix(color, [0; 3], 40)),
            None => format!("<circle cx=\"20\" cy=\"20\" r=\"4.5\" fill=\"{}\"/>", hex(color)),
        };
        format!(
            "<rect x=\"1.5\" y=\"1.5\" width=\"37\" height=\"37\" rx=\"6\" fill=\"{}\" stroke=\"{}\" stroke-width=\"3\"/>{mark}",
            hex(mix(color, WHITE, 72)),
            hex(color)
        )
    }

    fn piece(&self, piece: Cell, cells: &[Offset]) -> (Layer, String) {
        let (puzzle, label) = (self.game.puzzle, piece.label());
        if piece == Cell::ANY {
            return (Layer::Ground, self.letters("?", middle(cells), [0x94, 0x9c, 0xad]));
        }
        let color = self.palette.looking(piece);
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
        if let Some(strokes) = strokes(glyph) {
            return format!(
                "<path transform=\"translate({x} {y})\" d=\"{strokes}\" fill=\"none\" stroke=\"{}\" \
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
