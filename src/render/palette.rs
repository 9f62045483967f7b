//! The colours of pieces and floors, for pictures and for play.

use crate::puzzle::Puzzle;
use crate::puzzle::board::{Cell, Floor, Label};

/// Red, green and blue.
pub type Color = [u8; 3];

/// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
const DISTINCT: [Color; 7] = [
    [0xe6, 0x9f, 0x00],
    [0x56, 0xb4, 0xe9],
    [0x00, 0x9e, 0x73],
    [0xcc, 0x79, 0xa7],
    [0xf0, 0xe4, 0x42],
    [0x00, 0x72, 0xb2],
    [0xd5, 0x5e, 0x00],
];
const SCENERY: Color = [0x55, 0x5b, 0x66];

pub struct Palette<'a> {
    puzzle: &'a Puzzle,
    pieces: Vec<Color>,
    floors: Vec<Color>,
}

impl<'a> Palette<'a> {
    pub fn new(puzzle: &'a Puzzle) -> Palette<'a> {
        let mut unused = DISTINCT.into_iter().cycle();
        let mut pieces = vec![SCENERY; puzzle.labels.len()];
        let labels: Vec<Label> = (2..puzzle.labels.len())
            .map(|label| Label(label as u16))
            .filter(|&label| puzzle.glyphs.bare.label(label) == label)
            .collect();
        for kind in labels.chunk_by(|&a, &b| puzzle.labels[usize::from(a)].kind == puzzle.labels[usize::from(b)].kind) {
            let own = puzzle.color(Cell::of(kind[0])).or_else(|| puzzle.is_scenery(kind[0]).then_some(SCENERY));
            // A few labels get a colour each; many, such as numbered tiles, share one.
            let shared = own.or_else(|| if kind.len() > 5 { unused.next() } else { None });
            for &label in kind {
                pieces[usize::from(label)] =
                    puzzle.color(Cell::of(label)).or(shared).or_else(|| unused.next()).unwrap_or(SCENERY);
            }
        }
        // Floors show their labels, so those of one kind share a colour.
        let mut floors = vec![SCENERY];
        for kind in puzzle.floors[1..].chunk_by(|a, b| a.kind == b.kind) {
            for nth in 0..kind.len() {
                let own = puzzle.floor_color(Floor(floors.len() as u16));
                let shared = floors.last().copied().filter(|_| nth > 0);
                floors.push(own.or(shared).or_else(|| unused.next()).unwrap_or(SCENERY));
            }
        }
        Palette { puzzle, pieces, floors }
    }

    pub fn piece(&self, label: Label) -> Color {
        self.pieces[usize::from(self.puzzle.glyphs.bare.label(label))]
    }

    /// The glyphs of an `alike` kind have one label, but may each have a colour.
    pub fn looking(&self, piece: Cell) -> Color {
        self.puzzle.color(piece).unwrap_or(self.piece(piece.label()))
    }

    /// Whatever its fields are.
    pub fn is_plain(&self, floor: Floor) -> bool {
        self.puzzle.floor_kind(floor).is_none()
    }

    /// At full strength: a view that puts pieces on it should make it paler.
    pub fn floor(&self, floor: Floor) -> Color {
        self.floors[usize::from(self.puzzle.glyphs.bare.floor(floor))]
    }
}

/// Black or white, whichever reads better on a colour.
pub fn ink(on: Color) -> Color {
    let brightness = 299 * u32::from(on[0]) + 587 * u32::from(on[1]) + 114 * u32::from(on[2]);
    if brightness > 130_000 { [0x1a; 3] } else { [0xff; 3] }
}

/// A colour with so many percent of another.
pub fn mix(color: Color, other: Color, percent: u16) -> Color {
    [0, 1, 2].map(|nth| ((u16::from(color[nth]) * (100 - percent) + u16::from(other[nth]) * percent) / 100) as u8)
}

pub fn hex([red, green, blue]: Color) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
