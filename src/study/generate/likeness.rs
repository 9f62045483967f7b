//! What a new level must share with its model, and what makes it new.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use itertools::{Itertools, iproduct};

use crate::puzzle::Puzzle;
use crate::puzzle::board::{Cell, Direction, Floor, Label, Setup, State};
use crate::puzzle::rules::Game;
use crate::text::sorting::Arranged;

/// The pieces, floors and counters of a board, wherever they are. A level that is half played has other ones.
#[derive(PartialEq, Eq)]
pub struct Inventory {
    pub grain: Grain,
    labels: Vec<Label>,
    floors: Vec<Floor>,
    /// The labels of each body, where bodies move as pieces do.
    bodies: Vec<Vec<Label>>,
    counters: Vec<i64>,
}

/// Which pieces count as the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    Label,
    Kind,
}

impl Inventory {
    pub fn of(game: Game, state: &State, grain: Grain) -> Inventory {
        let counted = |cell: &Cell| match (grain, game.puzzle.kind(cell.label())) {
            (Grain::Kind, Some(kind)) => Label(kind.first as u16),
            _ => cell.label(),
        };
        let labels =
            |cells: &[usize]| cells.iter().map(|&cell| counted(&state.cells[cell])).sorted_unstable().collect_vec();
        let bodies = game.sliding_bodies(state).ok().flatten();
        Inventory {
            grain,
            labels: state.cells.iter().map(counted).sorted_unstable().collect(),
            floors: state.cells.iter().map(|cell| cell.floor()).sorted_unstable().collect(),
            bodies: bodies.iter().flat_map(|bodies| bodies.all()).map(|body| labels(body)).arranged().collect(),
            counters: state.counters.clone(),
        }
    }
}

/// What tells levels apart once `start` has run: not a mirror or a turn, the glyphs of `alike` pieces, or where the walker stands.
/// It is a hash, and a clash only loses a level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity(u64);

impl Identity {
    pub fn of(setup: &Setup, walker: Option<Label>) -> Identity {
        // Hexagons have no quarter turn.
        let images = iproduct!([1, -1], [1, -1], [false, !setup.layout.hex]);
        let image = |(down, right, is_transposed)| Identity::seen(setup, walker, Mirror { down, right, is_transposed });
        images.map(image).min().expect("there are eight images")
    }

    fn seen(setup: &Setup, walker: Option<Label>, mirror: Mirror) -> Identity {
        let layout = &setup.layout;
        let sides = layout.sides().iter().map(|&side| mirror.side(side)).collect_vec();
        let by_side =
            |has: &dyn Fn(Direction) -> bool| sides.iter().fold(0_u8, |bits, &side| bits << 1 | u8::from(has(side)));
        let (rows, columns) =
            if mirror.is_transposed { (layout.columns, layout.rows) } else { (layout.rows, layout.columns) };
        let inside = |offset: isize, sign: isize, size: usize| (offset + (1 - sign) / 2 * (size as isize - 1)) as usize;

        let mut hasher = FixedState::default().build_hasher();
        columns.hash(&mut hasher);
        for place in iproduct!(0..rows as isize, 0..columns as isize) {
            let (row, column) = mirror.offset(place);
            let index =
                inside(row, mirror.down, layout.rows) * layout.columns + inside(column, mirror.right, layout.columns);
            let cell = setup.start.cells[index];
            let cell = if Some(cell.label()) == walker { cell.holding(Cell::EMPTY) } else { cell };
            cell.unlinked().hash(&mut hasher);
            if cell != cell.unlinked() || layout.has_fences() {
                (by_side(&|side| cell.is_linked(side)), by_side(&|side| layout.is_fenced(index, side)))
                    .hash(&mut hasher);
            }
            if let Some(target) = &setup.target {
                target.cells[index].hash(&mut hasher);
            }
        }
        Identity(hasher.finish())
    }
}

/// One of the eight ways to lay a rectangle down. It maps what is seen to what is there.
#[derive(Clone, Copy)]
struct Mirror {
    /// Each is -1 where that axis is reversed, and otherwise 1.
    down: isize,
    right: isize,
    is_transposed: bool,
}

impl Mirror {
    fn offset(self, (down, right): (isize, isize)) -> (isize, isize) {
        let (down, right) = if self.is_transposed { (right, down) } else { (down, right) };
        (down * self.down, right * self.right)
    }

    fn side(self, seen: Direction) -> Direction {
        let is_image = |side: &Direction| side.delta() == self.offset(seen.delta());
        Direction::ALL.into_iter().find(is_image).expect("a side maps to a side")
    }
}

/// The piece that the player steers, if each level has just one.
pub fn walker(puzzle: &Puzzle, models: &[Setup]) -> Option<Label> {
    let is_single = |label: Label, model: &Setup| model.start.pieces(&model.layout, |own| own == label).count() == 1;
    let labels = models.first()?.start.cells.iter().map(|cell| cell.label()).filter(|label| label.is_piece());
    labels.unique().find(|&label| puzzle.is_steered(label) && models.iter().all(|model| is_single(label, model)))
}
