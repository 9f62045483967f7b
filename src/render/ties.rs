//! Where a view ties pieces into bodies.

use std::collections::BTreeSet;

use crate::puzzle::board::{Cell, Direction, State};
use crate::puzzle::rules::Game;

/// Each cell with the way to a later one that it is joined to. A diagonal that only cuts a corner is left out, and
/// rules that fail on the state join nothing.
pub fn of(game: Game, state: &State) -> Vec<(usize, Direction)> {
    const WAYS: [Direction; 4] = [Direction::Right, Direction::Down, Direction::DownRight, Direction::DownLeft];
    if game.puzzle.joints.is_empty() {
        return Vec::new();
    }
    // A drawing may have no counters, and cells that stand for anything.
    let cells = state.cells.iter().map(|&cell| if cell == Cell::ANY { Cell::EMPTY } else { cell }).collect();
    let usual = game.puzzle.counters.iter().skip(state.counters.len()).map(|counter| counter.start);
    let state = State { cells, counters: state.counters.iter().copied().chain(usual).collect() };
    let (layout, bonds) = (game.layout(), BTreeSet::from_iter(game.bonds(&state).unwrap_or_default()));
    let tie = |&(from, to): &(usize, usize)| {
        let way = WAYS.into_iter().find(|way| layout.offset(from, layout.delta(*way)) == Some(to))?;
        let (down, right) = way.delta();
        let is_joined = |a: usize, b: usize| bonds.contains(&(a.min(b), a.max(b)));
        let mut corners = [(down, 0), (0, right)].into_iter().filter_map(|side| layout.offset(from, side));
        let cuts_corner = corners.any(|corner| is_joined(from, corner) && is_joined(corner, to));
        (!cuts_corner && !state.cells[from].is_linked(way)).then_some((from, way))
    };
    bonds.iter().filter_map(tie).collect()
}
