//! Boards as SVG. Each different piece, floor and counter value is drawn once, and a board is a list of where they lie.

use foldhash::HashMap;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::geometry::{CELL, Geometry, Vector};
use super::shapes::{Offset, band, mat, middle, outline, pill, point, strokes, tile};
use super::{backdrop, fields, text_line, text_width, trail};
use crate::puzzle::board::{Cell, Direction, Floor, Label, State};
use crate::puzzle::rules::Game;
use crate::puzzle::{Condition, Part, Things, parts};
use crate::render::markup::xml;
use crate::render::palette::{self, Color, Palette, hex, mix};
use crate::render::ties;
use crate::text::sorting::Arranged;

const GAUGE_HEIGHT: usize = 32;
const FAINT_INK: Color = [0x7c, 0x87, 0x9c];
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
    /// What joins the pieces of a body, and their fields.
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
    Trail { floor: Floor, by: (isize, isize) },
    Fields(String),
    Gauge { counter: usize, value: i64 },
}

pub struct Sprites<'a> {
    game: Game<'a>,
    geometry: Geometry,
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
            geometry: Geometry::new(game),
            palette: Palette::new(game.puzzle),
            lettering,
            known: HashMap::default(),
            footprints: Vec::new(),
            drawings: Vec::new(),
        }
    }

    /// The width and height of a board with its counters.
    pub fn size(&self) -> (usize, usize) {
        let (width, height) = self.geometry.size();
        let counters = &self.game.puzzle.counters[..self.game.setup.start.counters.len()];
        let gauges = counters.iter().map(|counter| (text_width(&counter.name, 13) + 70).clamp(130, 260));
        (gauges.fold(width.max(1), usize::max), (height + counters.len() * GAUGE_HEIGHT).max(1))
    }

    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// All that lies on the board in a state, in the order in which to draw it.
    pub fn spots(&mut self, state: &State) -> Vec<Spot> {
        let layout = self.game.layout();
        let at = |place: Offset| self.geometry.corner(place);
        let floors = state.cells.iter().enumerate().filter(|(_, cell)| cell.floor() != Floor::PLAIN);
        let floors = floors.map(|(index, cell)| (Motif::Floor(cell.floor()), at(layout.place(index))));
        let is_covered = |cell: &Cell| cell.label().is_piece() && self.floor_label(cell.floor()).is_some();
        let badges = state.cells.iter().positions(is_covered);
        let badges = badges.map(|index| (Motif::Badge(state.cells[index].floor()), at(layout.place(index))));
        let look = |cell: Cell| if self.lettering == Lettering::EveryPiece { cell.look() } else { 0 };
        let color = |cell: Cell| self.palette.looking(cell.looking(look(cell)));
        let ties = ties::of(self.game, state).into_iter().filter_map(|(from, way)| {
            let colors = [from, layout.offset(from, layout.delta(way))?].map(|end| color(state.cells[end]));
            Some((Motif::Tie { way, colors }, at(layout.place(from))))
        });
        let pieces = state.pieces(layout, Label::is_piece).map(|piece| {
            let (first, (top, left)) = (state.cells[piece[0]], layout.corner(&piece));
            let cells = piece.iter().map(|&cell| layout.place(cell)).map(|(row, column)| (row - top, column - left));
            (Motif::Piece { label: first.label(), look: look(first), cells: cells.collect() }, at((top, left)))
        });
        let trail = trail(self.game, state).into_iter().map(|stretch| {
            let by = self.geometry.centre(stretch.to) - self.geometry.centre(stretch.from);
            (Motif::Trail { floor: stretch.floor, by: (by.0 as isize, by.1 as isize) }, at(layout.place(stretch.from)))
        });
        let captions = state.cells.iter().map(|&cell| fields::caption(self.game.puzzle, cell)).enumerate();
        let captions = captions.filter(|(_, caption)| !caption.is_empty());
        let captions = captions.map(|(index, caption)| (Motif::Fields(caption), at(layout.place(index))));
        let below = self.geometry.size().1;
        let gauges = (0..state.counters.len()).map(|counter| {
            (Motif::Gauge { counter, value: state.counters[counter] }, (0, below + counter * GAUGE_HEIGHT))
        });
        let motifs =
            floors.chain(trail).chain(pieces).chain(ties).chain(captions).chain(badges).chain(gauges).collect_vec();
        let spots = motifs.into_iter().map(|(motif, (x, y))| {
            let (layer, sprite) = self.sprite(motif);
            Spot { layer, sprite, y, x }
        });
        spots.arranged().collect()
    }

    /// Whether a piece lies on the cell with this top left corner.
    pub fn covers(&self, spot: &Spot, x: usize, y: usize) -> bool {
        let mut offsets = self.footprints[spot.sprite].iter().map(|&cell| self.geometry.spread(cell));
        offsets.any(|(right, down)| (spot.x + right, spot.y + down) == (x, y))
    }

    /// The backdrop, and every sprite so far.
    pub fn definitions(&self) -> String {
        let sprites =
            self.drawings.iter().enumerate().map(|(sprite, drawing)| format!("<g id=\"s{sprite}\">{drawing}</g>\n"));
        self.backdrop() + &sprites.collect::<String>()
    }

    /// The empty board as `#board`, and as `#goal` what goes on top of the pieces.
    pub fn backdrop(&self) -> String {
        let overlay = backdrop::overlay(self.game, &self.geometry, &self.palette);
        format!("<g id=\"board\">{}</g>\n<g id=\"goal\">{overlay}</g>\n", self.empty_board())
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
            Motif::Tie { way, colors } => (Layer::Tie, band(self.geometry.unit(*way), *colors)),
            Motif::Trail { floor, by } => {
                let (to, color) = (point(Vector(by.0 as f64, by.1 as f64)), hex(self.palette.floor(*floor)));
                let line = format!(
                    "<path class=\"trail\" d=\"M20 20l{to}\" stroke=\"{color}\" stroke-width=\"4\" stroke-linecap=\"round\"/>"
                );
                (Layer::Scenery, line)
            }
            Motif::Fields(caption) => {
                let size = (64 / caption.width().max(1)).clamp(4, 8);
                (Layer::Tie, format!("<g transform=\"translate(20 33)\">{}</g>", pill(caption, size)))
            }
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
        backdrop::empty_board(self.game, &self.geometry)
    }

    /// The glyph of a floor, where its kind has others.
    fn floor_label(&self, floor: Floor) -> Option<&'a str> {
        let puzzle = self.game.puzzle;
        let bare = |floor: usize| usize::from(puzzle.glyphs.bare.floor(Floor(floor as u16)));
        let is_labelled = puzzle.floor_kind(floor).is_some_and(|kind| {
            let second = kind.first + 1;
            puzzle.floors.get(second).is_some_and(|facts| facts.kind == puzzle.floors[kind.first].kind)
                && second == bare(second)
        });
        self.glyph(Cell::EMPTY.on(floor)).filter(|_| is_labelled)
    }

    /// Whether a piece's kind has other labels.
    fn has_siblings(&self, label: Label) -> bool {
        let puzzle = self.game.puzzle;
        puzzle.kind(label).is_some_and(|kind| {
            let second = Label(kind.first as u16 + 1);
            let is_of_kind = puzzle
                .labels
                .get(usize::from(second))
                .is_some_and(|facts| facts.kind == puzzle.labels[kind.first].kind);
            is_of_kind && puzzle.glyphs.bare.label(second) == second
        })
    }

    /// Whether a goal speaks of a piece, which then is no mere wall, though it never moves.
    fn is_wanted(&self, label: Label) -> bool {
        let goals = self.game.puzzle.goals.iter().map(|goal| Part::Condition(&goal.condition));
        parts(goals).any(|part| {
            let Part::Condition(Condition::Exists(Things::Matches(search))) = part else { return false };
            search.brackets.iter().flat_map(|bracket| &bracket.items).any(|item| item.class.only() == Some(label))
        })
    }

    /// What a lone piece or floor is printed as, if it has a glyph.
    fn glyph(&self, cell: Cell) -> Option<&'a str> {
        let puzzle = self.game.puzzle;
        puzzle.glyphs.exact(cell).or_else(|| puzzle.glyphs.exact(puzzle.bare(cell)).map(|_| puzzle.glyphs.draw(cell)))
    }

    /// A floor in small, in the top right corner of its cell.
    fn badge(&self, floor: Floor) -> String {
        format!("<g transform=\"translate(23 -1) scale(.45)\">{}</g>", self.floor(floor))
    }

    /// Each shows its glyph, so that none is told from another by colour alone.
    fn floor(&self, floor: Floor) -> String {
        let (puzzle, middle) = (self.game.puzzle, (CELL / 2, CELL / 2));
        let glyph = self.glyph(Cell::EMPTY.on(floor)).filter(|glyph| !["", "."].contains(&glyph.trim()));
        if puzzle.floor_kind(floor).is_none() {
            // It is plain but for its fields.
            let own = glyph.filter(|&glyph| glyph != puzzle.glyphs.draw(Cell::EMPTY));
            return own.map_or(String::new(), |glyph| self.letters(glyph, middle, FAINT_INK));
        }

        let color = self.palette.floor(floor);
        let mark = match glyph.filter(|_| puzzle.glyphs.height == 1) {
            Some(glyph) => self.letters(glyph, middle, mix(color, [0; 3], 40)),
            None => format!("<circle cx=\"20\" cy=\"20\" r=\"4.5\" fill=\"{}\"/>", hex(color)),
        };
        let (pale, full) = (hex(mix(color, WHITE, 72)), hex(color));
        format!("{} fill=\"{pale}\" stroke=\"{full}\" stroke-width=\"3\"/>{mark}", mat(&self.geometry))
    }

    fn piece(&self, piece: Cell, cells: &[Offset]) -> (Layer, String) {
        let (puzzle, label) = (self.game.puzzle, piece.label());
        if piece == Cell::ANY {
            return (Layer::Ground, self.letters("?", middle(&self.geometry, cells), FAINT_INK));
        }
        let color = self.palette.looking(piece);
        if puzzle.is_scenery(label) && !self.has_siblings(label) && !self.is_wanted(label) {
            let blocks = cells.iter().map(|&cell| tile(&self.geometry, self.geometry.spread(cell)));
            let (blocks, mortar) = (blocks.collect::<String>(), hex(mix(color, [0; 3], 18)));
            return (Layer::Scenery, format!("<path d=\"{blocks}\" fill=\"{}\" stroke=\"{mortar}\"/>", hex(color)));
        }
        let is_hidden = self.lettering == Lettering::LabelsOnly && puzzle.kind(label).is_some_and(|kind| kind.alike);
        let glyph = self.glyph(piece).filter(|_| !is_hidden);
        let letters = glyph
            .map_or(String::new(), |glyph| self.letters(glyph, middle(&self.geometry, cells), palette::ink(color)));
        let (shape, shadow) = (outline(&self.geometry, cells), hex(mix(color, [0; 3], 28)));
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
