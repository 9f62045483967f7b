//! A state in JSON: its drawing, and all that the drawing hides. `language::state` reads it back.

use serde::{Serialize, Serializer};

use crate::engine::solve::Solution;
use crate::puzzle::Sort;
use crate::puzzle::board::{Cell, Floor, State};
use crate::puzzle::rules::Game;

/// Row and column, from 1.
pub(super) type Place = [usize; 2];

pub(super) fn place(game: Game, cell: usize) -> Place {
    let (row, column) = game.layout().place(cell);
    [row + 1, column + 1]
}

/// An object with each counter's value, in the order of the spec.
struct Counters<'a>(Vec<(&'a str, i64)>);

impl Serialize for Counters<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

/// A floor that the drawing does not show, since a piece stands on it.
#[derive(Serialize)]
struct HiddenFloor<'a> {
    at: Place,
    floor: Option<&'a str>,
    glyph: Option<&'a str>,
}

/// A piece that has no glyph where it stands.
#[derive(Serialize)]
struct HiddenPiece<'a> {
    at: Place,
    piece: &'a str,
}

/// A field that is not at its start.
#[derive(Serialize)]
struct FieldValue<'a> {
    at: Place,
    field: &'a str,
    value: serde_json::Value,
}

/// The cells of one rigid piece, which the drawing does not tell from a neighbour with the same glyph.
type Outline = Vec<Place>;

/// A whole state. The lists for floors, rigid pieces and fields are there if the spec has such things.
#[derive(Serialize)]
pub struct Position<'a> {
    board: Vec<String>,
    counters: Counters<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden_floors: Option<Vec<HiddenFloor<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outlines: Option<Vec<Outline>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<Vec<FieldValue<'a>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hidden_pieces: Vec<HiddenPiece<'a>>,
}

impl<'a> Position<'a> {
    pub fn new(game: Game<'a>, state: &State) -> Position<'a> {
        let puzzle = game.puzzle;
        let (mut hidden_floors, mut hidden_pieces, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &cell) in state.cells.iter().enumerate() {
            let (at, bare) = (place(game, index), puzzle.bare(cell));
            let shown = puzzle.glyphs.read(puzzle.glyphs.draw(cell)).map_or(Cell::EMPTY, |shown| puzzle.bare(shown));
            if bare.floor() != Floor::PLAIN && bare.floor() != shown.floor() {
                let floor = puzzle.floor_kind(bare.floor()).map(|kind| kind.name.as_str());
                hidden_floors.push(HiddenFloor {
                    at,
                    floor,
                    glyph: puzzle.glyphs.declared(Cell::EMPTY.on(bare.floor())),
                });
            }
            if let Some(kind) = puzzle.kind(bare.label()).filter(|_| bare.label() != shown.label()) {
                hidden_pieces.push(HiddenPiece { at, piece: &kind.name });
            }
            for (field, value) in puzzle.fields_of(cell).filter(|(field, value)| *value != field.start) {
                let value =
                    if field.sort == Sort::Number { value.into() } else { puzzle.value_text(field.sort, value).into() };
                fields.push(FieldValue { at, field: &field.name, value });
            }
        }

        let outlines = || {
            let pieces = state.pieces(game.layout(), |label| puzzle.is_rigid(label));
            pieces.map(|piece| piece.iter().map(|&cell| place(game, cell)).collect()).collect()
        };
        let names = puzzle.counters.iter().map(|counter| counter.name.as_str());
        Position {
            board: puzzle.draw(game.layout(), state),
            counters: Counters(names.zip(state.counters.iter().copied()).collect()),
            hidden_floors: puzzle.floors.iter().any(|floor| floor.kind.is_some()).then_some(hidden_floors),
            fields: (!puzzle.fields.is_empty()).then_some(fields),
            hidden_pieces,
            outlines: puzzle.kinds.iter().any(|kind| kind.rigid).then(outlines),
        }
    }
}

/// The states of a solution, as one list for each field of a [`Position`].
#[derive(Default, Serialize)]
pub(super) struct Positions<'a> {
    boards: Vec<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    counters: Vec<Counters<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hidden_floors: Vec<Vec<HiddenFloor<'a>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    outlines: Vec<Vec<Outline>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<Vec<FieldValue<'a>>>,
    #[serde(skip_serializing_if = "are_all_empty")]
    hidden_pieces: Vec<Vec<HiddenPiece<'a>>>,
}

fn are_all_empty<T>(lists: &[Vec<T>]) -> bool {
    lists.iter().all(Vec::is_empty)
}

impl<'a> Positions<'a> {
    pub fn new(game: Game<'a>, solution: &Solution) -> Positions<'a> {
        let mut all = Positions::default();
        for state in solution.states(game) {
            let Position { board, counters, hidden_floors, outlines, fields, hidden_pieces } =
                Position::new(game, &state);
            all.boards.push(board);
            if !counters.0.is_empty() {
                all.counters.push(counters);
            }
            all.hidden_floors.extend(hidden_floors);
            all.outlines.extend(outlines);
            all.fields.extend(fields);
            all.hidden_pieces.push(hidden_pieces);
        }
        all
    }
}
