//! What each thing on a board is called, made from the spec.

use itertools::Itertools;
use serde::Serialize;

use super::backdrop::goal_mark;
use super::{Lettering, Sprites};
use crate::puzzle::board::{Cell, Floor, Layout, Setup, State};
use crate::puzzle::rules::Game;
use crate::puzzle::{FloorWrite, Part, PieceWrite, Puzzle};
use crate::render::palette::Palette;
use crate::text::sorting::Arranged;

/// Of one kind: enough to show that it has several labels.
const MOST_SAMPLES: usize = 3;

#[derive(Serialize)]
pub struct Entry {
    pub name: String,
    /// As SVG.
    pub pictures: Vec<String>,
}

/// One cell by itself, as SVG.
pub fn sample(puzzle: &Puzzle, cell: Cell, lettering: Lettering) -> String {
    let mut layout = Layout::new(1, 1, true);
    layout.hex = puzzle.grid.hex;
    let setup = Setup { layout, start: State { cells: vec![cell], counters: Vec::new() }, target: None };
    Sprites::new(Game { puzzle, setup: &setup, budget: None }, lettering).still(&setup.start)
}

/// The pieces and floors that rules make out of others.
fn products(puzzle: &Puzzle) -> Vec<Cell> {
    let mut made = Vec::new();
    for part in puzzle.move_parts() {
        let Part::Rule(rule) = part else { continue };
        let is_moved =
            |label| rule.left.iter().flat_map(|bracket| &bracket.items).any(|item| item.class.only() == Some(label));
        for write in rule.right.iter().flatten() {
            if let PieceWrite::Label(label) = write.piece
                && !is_moved(label)
            {
                made.push(Cell::of(label));
            }
            if let Some(FloorWrite::Floor(floor)) = write.floor {
                made.push(Cell::EMPTY.on(floor));
            }
        }
    }
    made
}

/// The kinds of piece and of floor that a level has or may come to have, the places that the goal marks, and the
/// fields that are abbreviated.
pub fn legend(game: Game) -> Vec<Entry> {
    let (puzzle, products) = (game.puzzle, products(game.puzzle));
    let cells = || game.setup.start.cells.iter().chain(&products).map(|&cell| puzzle.bare(cell));
    let pieces = cells().map(|cell| (cell.label(), Floor::PLAIN, cell.look()));
    let floors = cells().map(|cell| (Cell::EMPTY.label(), cell.floor(), 0));
    let things = pieces.chain(floors).unique().arranged_by_key(|&(label, floor, look)| (floor, label, look));
    let named = things.filter_map(|(label, floor, look)| {
        let kind = puzzle.kind(label).or(puzzle.floor_kind(floor))?;
        Some((&kind.name, Cell::of(label).on(floor).looking(look)))
    });

    let mut entries = Vec::new();
    for (name, own) in &named.chunk_by(|(name, _)| *name) {
        let pictures = own.take(MOST_SAMPLES).map(|(_, cell)| sample(puzzle, cell, Lettering::EveryPiece));
        entries.push(Entry { name: name.clone(), pictures: pictures.collect() });
    }

    for label in game.destinations().into_iter().map(|destination| destination.label).unique() {
        let mark = goal_mark("M6 6h40v40h-40z", Palette::new(puzzle).piece(label));
        let name = format!("Goal of {}", puzzle.describe(Cell::of(label)));
        entries.push(Entry { name, pictures: vec![format!("<svg viewBox=\"0 0 52 52\">{mark}</svg>")] });
    }

    if puzzle.fields.len() > 1 {
        let names =
            puzzle.fields.iter().map(|field| format!("{} = {}", super::fields::initials(puzzle, field), field.name));
        entries.push(Entry { name: names.format(", ").to_string(), pictures: Vec::new() });
    }
    entries
}
