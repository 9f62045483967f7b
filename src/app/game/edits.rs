//! Moves, told by what they change. A large board has too many to keep a board for each.

use std::cell::Cell;

use itertools::Itertools;

use crate::puzzle::board::State;
use crate::puzzle::rules::{self, Edit, Game, Play, Position, Rewrite};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Source;

/// The rules try a `repeat` on copies of the board. About so many cells of those are held at a time.
const MOST_COPIED_CELLS: usize = 1 << 20;
/// And so many are copied for one position, at most: about a second's work.
const MOST_CELLS_IN_ALL: usize = 1 << 27;

pub fn all(game: Game, state: &State) -> Result<Vec<Edit>, Diagnostic> {
    let mut position = Position::at(game, state.clone());
    let batch_size = (MOST_COPIED_CELLS / state.cells.len().max(1)).max(1);
    if !game.puzzle.has_repeat() || state.cells.len() <= batch_size {
        return position.moves(&|_| true);
    }

    let mut edits = position.moves(&|play| play.first_cells().is_none())?;
    let copies = Cell::new(0);
    for batch in (0..state.cells.len()).collect_vec().chunks(batch_size) {
        let is_in_batch = |play: &Play| {
            let Some(cells) = play.first_cells() else { return true };
            let is_in = batch.binary_search(&cells[0]).is_ok();
            copies.set(copies.get() + usize::from(is_in));
            is_in
        };
        let found = position.moves_near(batch, &is_in_batch)?;
        edits.extend(found.into_iter().filter(|edit| edit.play.first_cells().is_some()));

        // The rules' own limit holds for only one batch.
        if copies.get().saturating_mul(state.cells.len()) > MOST_CELLS_IN_ALL {
            let mistake = Diagnostic::new(Code::Limit, "this board has too many ways through a `repeat` to be played");
            return Err(mistake.help("use a smaller board"));
        }
    }
    Ok(edits)
}

/// The moves that name just this cell first.
pub fn from_cell(game: Game, state: &State, cell: usize) -> Result<Vec<Edit>, Diagnostic> {
    let is_wanted = |play: &Play| play.first_cells().is_none_or(|cells| cells == [cell]);
    let mut edits = Position::at(game, state.clone()).moves_near(&[cell], &is_wanted)?;
    edits.retain(|edit| edit.play.first_cells().is_some());
    Ok(edits)
}

/// The legal move that a text stands for, read as `puz apply` reads it.
pub fn written(game: Game, state: &State, text: &str) -> Option<Edit> {
    let requests = rules::requests(game.puzzle, &Source::new("moves", text));
    let [request] = &requests[..] else { return None };
    let outcome = game.resolve(state, request, 1).ok()?;
    Some(Edit { play: outcome.play, cost: outcome.cost, rewrite: Rewrite::between(state, &outcome.state) })
}
