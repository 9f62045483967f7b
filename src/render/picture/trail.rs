//! Floors that `after` lays and takes up again, as it does to send a beam across the board. No state holds them.

use itertools::Itertools;

use crate::puzzle::Part;
use crate::puzzle::board::{Cell, Facing, Floor, State};
use crate::puzzle::rules::Game;

/// Tracing copies the board for every step.
const MOST_CELLS: usize = 1 << 10;

/// A floor was laid on one cell, and next on its neighbour.
pub struct Stretch {
    pub from: usize,
    pub to: usize,
    pub floor: Floor,
}

/// Empty unless `after`, done once more, would end in the same state.
pub fn trail(game: Game, state: &State) -> Vec<Stretch> {
    let (puzzle, layout) = (game.puzzle, game.layout());
    let lays_floor =
        |part| matches!(part, Part::Rule(rule) if rule.right.iter().flatten().any(|write| write.floor.is_some()));
    if state.cells.len() > MOST_CELLS || !puzzle.after_parts().any(lays_floor) {
        return Vec::new();
    }
    let is_only_a_drawing = state.counters.len() != puzzle.counters.len() || state.cells.contains(&Cell::ANY);
    if is_only_a_drawing {
        return Vec::new();
    }
    let events = game.trace_after(state, Facing::AS_WRITTEN).unwrap_or_default();
    if events.last().is_none_or(|last| last.state != *state) {
        return Vec::new();
    }

    let states = [state].into_iter().chain(events.iter().map(|event| &event.state));
    let laid = states.tuple_windows().filter_map(|(before, after): (&State, &State)| {
        let is_laid = |&cell: &usize| ![Floor::PLAIN, before.cells[cell].floor()].contains(&after.cells[cell].floor());
        let cell = (0..after.cells.len()).filter(is_laid).exactly_one().ok()?;
        Some((cell, after.cells[cell].floor()))
    });
    let stretches = laid.tuple_windows().map(|((from, floor), (to, _))| Stretch { from, to, floor });
    stretches.filter(|own| layout.sides().iter().any(|&side| layout.step(own.from, side) == Some(own.to))).collect()
}
