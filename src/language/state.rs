//! Reads a state as `--json` printed it: the drawing, and all that the drawing hides.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;

use super::levels;
use crate::puzzle::board::{Cell, Floor, Label, Layout, State};
use crate::puzzle::rules::Game;
use crate::puzzle::{Glyphs, Kind, Puzzle};
use crate::text::diagnostic::{Code, Diagnostic, quote};
use crate::text::source::{Quoting, Source, Text};

/// What is left out is as the drawing reads, or for a counter as the level starts it.
#[derive(Deserialize)]
struct Printed {
    board: Vec<String>,
    #[serde(default)]
    counters: BTreeMap<String, i64>,
    #[serde(default)]
    hidden_floors: Vec<HiddenFloor>,
    #[serde(default)]
    hidden_pieces: Vec<HiddenPiece>,
    outlines: Option<Vec<Vec<Place>>>,
    fields: Option<Vec<FieldValue>>,
}

/// Row and column, from 1.
#[derive(Clone, Copy, Deserialize)]
struct Place(usize, usize);

#[derive(Deserialize)]
struct HiddenFloor {
    at: Place,
    floor: Option<String>,
    glyph: Option<String>,
}

#[derive(Deserialize)]
struct HiddenPiece {
    at: Place,
    piece: String,
}

#[derive(Deserialize)]
struct FieldValue {
    at: Place,
    field: String,
    value: serde_json::Value,
}

/// A state of the game's level. It need not be one that play can reach, but `never` must allow it.
pub fn read(game: Game, source: &Arc<Source>) -> Result<State, Diagnostic> {
    let printed: Printed = serde_json::from_str(&source.text).map_err(|fault| not_a_state(source, &fault))?;
    let reader = Reader { puzzle: game.puzzle, layout: game.layout(), source };
    let mut state = State { cells: reader.cells(&printed)?, counters: game.setup.start.counters.clone() };
    if let Some(cell) = state.cells.iter().zip(&game.setup.start.cells).position(|(a, b)| a.is_void() != b.is_void()) {
        return Err(reader.other_level(&format!("at {} only one of them has a cell", reader.name(cell))));
    }

    for (name, &value) in &printed.counters {
        let counters = &game.puzzle.counters;
        let index = counters.iter().position(|own| own.name == Glyphs::normal(name));
        let index = index.ok_or_else(|| reader.mistake(&format!("there is no counter called {}", quote(name))))?;
        counters[index].check_start(value, &source.span(0..source.text.trim_end().len()))?;
        state.counters[index] = value;
    }
    match game.first_with(true, &game.puzzle.nevers, &state)? {
        Some(test) => {
            Err(Diagnostic::new(Code::ForbiddenStart, format!("`{}` is a state that `never` forbids", source.name))
                .at(&test.span, "this is true in it")
                .help("give a state that `moves --json` or `apply --json` has printed"))
        }
        None => Ok(state),
    }
}

fn not_a_state(source: &Arc<Source>, fault: &serde_json::Error) -> Diagnostic {
    let line = source.line_range(fault.line().saturating_sub(1));
    let at = source.text.floor_char_boundary((line.start + fault.column().saturating_sub(1)).min(line.end));
    let why = fault.to_string();
    Diagnostic::new(Code::Usage, format!("`{}` is not a state in JSON", source.name))
        .at(&source.span(at..at), why.split(" at line ").next().unwrap_or_default())
        .help("give one object as `moves --json` or `apply --json` prints it, in single quotes")
}

struct Reader<'a> {
    puzzle: &'a Puzzle,
    layout: &'a Layout,
    source: &'a Arc<Source>,
}

impl Reader<'_> {
    fn mistake(&self, why: &str) -> Diagnostic {
        Diagnostic::new(Code::Usage, format!("`{}` is no state of this puzzle: {why}", self.source.name))
            .help("give a state that was printed for the same spec")
    }

    fn other_level(&self, why: &str) -> Diagnostic {
        Diagnostic::new(Code::Usage, format!("`{}` does not fit this level: {why}", self.source.name))
            .help("choose the level that it was printed for, with `--level`")
    }

    fn name(&self, cell: usize) -> String {
        let (row, column) = self.layout.place(cell);
        format!("{},{}", row + 1, column + 1)
    }

    fn index(&self, Place(row, column): Place, cells: &[Cell]) -> Result<usize, Diagnostic> {
        let is_inside = (1..=self.layout.rows).contains(&row) && (1..=self.layout.columns).contains(&column);
        let index = is_inside.then(|| (row - 1) * self.layout.columns + column - 1);
        index
            .filter(|&index| !cells[index].is_void())
            .ok_or_else(|| self.mistake(&format!("there is no cell {row},{column}")))
    }

    fn cells(&self, printed: &Printed) -> Result<Vec<Cell>, Diagnostic> {
        let (puzzle, drawn) = (self.puzzle, self.drawn(&printed.board)?);
        let mut cells = drawn.iter().map(|cell| cell.unwrap_or(Cell::EMPTY)).collect_vec();
        let mut unread = drawn.iter().positions(Option::is_none).collect_vec();
        for HiddenPiece { at, piece } in &printed.hidden_pieces {
            let (index, mut labels) = (self.index(*at, &cells)?, (0..puzzle.labels.len()).map(|own| Label(own as u16)));
            let label = labels.find(|&label| is_called(puzzle.kind(label), piece));
            cells[index] = Cell::of(label.ok_or_else(|| self.mistake(&format!("there is no piece {}", quote(piece))))?);
            unread.retain(|&cell| cell != index);
        }
        if let Some(&cell) = unread.first().filter(|_| puzzle.glyphs.exact(Cell::EMPTY).is_some()) {
            return Err(self.mistake(&format!("it does not say what is at {}", self.name(cell))));
        }

        for hidden in &printed.hidden_floors {
            let index = self.index(hidden.at, &cells)?;
            cells[index] = cells[index].on(self.floor(hidden)?);
        }
        if let Some(fields) = &printed.fields {
            cells.iter_mut().for_each(|cell| *cell = puzzle.bare(*cell));
            fields.iter().try_for_each(|value| self.set_field(value, &mut cells))?;
        }
        let outlines = match &printed.outlines {
            Some(outlines) => {
                let outline = |places: &Vec<Place>| places.iter().map(|&place| self.index(place, &cells)).collect();
                outlines.iter().map(outline).collect::<Result<_, _>>()?
            }
            None => self.touching(&cells),
        };
        self.join(outlines, &mut cells)?;
        Ok(cells)
    }

    /// It is read as a target is: rigid pieces are not yet joined, and what has no glyph is `None`.
    fn drawn(&self, board: &[String]) -> Result<Vec<Option<Cell>>, Diagnostic> {
        let Layout { rows, columns, .. } = *self.layout;
        if board.is_empty() && rows == 0 {
            return Ok(Vec::new());
        }
        let source = Source::new(format!("the board of {}", self.source.name), &board.join("\n"));
        let lines = source.lines().map(|line| (line.text.to_owned(), line.start)).collect();
        let text = Text { span: source.span(0..source.text.len()), quoting: Quoting::Typed, rows: lines };
        let mut mistakes = Vec::new();
        let Some(picture) = levels::read_picture(self.puzzle, &text.into(), &mut mistakes) else {
            return Err(mistakes.into_iter().find(Diagnostic::is_error).expect("a failure has its error"));
        };

        // Void at the ends of all rows may have been left out.
        if picture.rows != rows || picture.columns > columns {
            let sizes = format!("it is {}×{}, and the level {rows}×{columns}", picture.rows, picture.columns);
            return Err(self.other_level(&sizes));
        }
        let padded = |row: &[Option<Cell>]| row.iter().copied().pad_using(columns, |_| Some(Cell::VOID)).collect_vec();
        Ok(picture.cells.chunks(picture.columns.max(1)).flat_map(padded).collect())
    }

    fn floor(&self, hidden: &HiddenFloor) -> Result<Floor, Diagnostic> {
        let (puzzle, name) = (self.puzzle, hidden.floor.as_deref().unwrap_or_default());
        let floor = match &hidden.glyph {
            Some(glyph) => puzzle.glyphs.read(glyph).map(Cell::floor).filter(|&floor| floor != Floor::PLAIN),
            None => (0..puzzle.floors.len())
                .map(|own| Floor(own as u16))
                .find(|&own| is_called(puzzle.floor_kind(own), name)),
        };
        floor.ok_or_else(|| {
            self.mistake(&format!("there is no floor {}", quote(hidden.glyph.as_deref().unwrap_or(name))))
        })
    }

    fn set_field(&self, given: &FieldValue, cells: &mut [Cell]) -> Result<(), Diagnostic> {
        let (puzzle, index) = (self.puzzle, self.index(given.at, cells)?);
        let written = given.value.as_str().map_or_else(|| given.value.to_string(), str::to_owned);
        let set = puzzle.fields.iter().find(|field| field.name == Glyphs::normal(&given.field)).and_then(|field| {
            field.set(
                cells[index],
                *field.values.iter().find(|&&value| puzzle.value_text(field.sort, value) == written)?,
            )
        });
        cells[index] = set.ok_or_else(|| {
            self.mistake(&format!("{} cannot be {written} at {}", quote(&given.field), self.name(index)))
        })?;
        Ok(())
    }

    /// The rigid pieces as a drawing alone gives them.
    fn touching(&self, cells: &[Cell]) -> Vec<Vec<usize>> {
        let (mut outlines, mut is_done) = (Vec::new(), vec![false; cells.len()]);
        for start in cells.iter().positions(|cell| self.puzzle.is_rigid(cell.label())) {
            if !is_done[start] {
                let piece = self.part_of(start, |cell| is_same_glyph(cells[cell], cells[start]));
                piece.iter().for_each(|&cell| is_done[cell] = true);
                outlines.push(piece);
            }
        }
        outlines
    }

    /// The cells that are reached from one over those that belong, in reading order.
    fn part_of(&self, start: usize, belongs: impl Fn(usize) -> bool) -> Vec<usize> {
        self.layout.connected(start, |cell, side| self.layout.step(cell, side).is_some_and(&belongs)).to_vec()
    }

    fn join(&self, outlines: Vec<Vec<usize>>, cells: &mut [Cell]) -> Result<(), Diagnostic> {
        let (layout, mut is_joined) = (self.layout, vec![false; cells.len()]);
        for mut piece in outlines.into_iter().filter(|piece| !piece.is_empty()) {
            piece.sort_unstable();
            let (first, has) = (cells[piece[0]], |cell: usize| piece.binary_search(&cell).is_ok());
            let has_size = |size: (usize, usize)| layout.extent(&piece) == size && piece.len() == size.0 * size.1;
            let is_piece =
                self.puzzle.kind(first.label()).is_some_and(|kind| kind.rigid && kind.size.is_none_or(has_size))
                    && piece.iter().all(|&cell| !is_joined[cell] && is_same_glyph(cells[cell], first))
                    && self.part_of(piece[0], has) == piece;
            if !is_piece {
                return Err(
                    self.mistake(&format!("the outline at {} is not that of a rigid piece", self.name(piece[0])))
                );
            }

            for (&cell, &side) in piece.iter().cartesian_product(layout.sides()) {
                is_joined[cell] = true;
                if layout.offset(cell, layout.delta(side)).is_some_and(has) {
                    cells[cell] = cells[cell].linked(side);
                }
            }
        }
        match (0..cells.len()).find(|&cell| self.puzzle.is_rigid(cells[cell].label()) && !is_joined[cell]) {
            Some(cell) => Err(self.mistake(&format!("the rigid piece at {} has no outline", self.name(cell)))),
            None => Ok(()),
        }
    }
}

fn is_called(kind: Option<&Kind>, name: &str) -> bool {
    kind.is_some_and(|kind| kind.name == Glyphs::normal(name))
}

fn is_same_glyph(a: Cell, b: Cell) -> bool {
    (a.label(), a.look()) == (b.label(), b.look())
}
