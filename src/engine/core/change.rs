//! What a move changes, in the terms of the plain rules.

use std::collections::BTreeMap;

use crate::puzzle::board::{Cell, Floor, State};
use crate::puzzle::rules::Rewrite;

/// One difference between two states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Content(usize, Cell),
    Floor(usize, Floor),
    Counter(usize, i64),
}

/// What each move of a solution changes.
pub type Route = Vec<Vec<Change>>;

impl Change {
    pub fn apply(self, state: &mut State) {
        match self {
            Change::Content(cell, content) => state.cells[cell] = state.cells[cell].holding(content),
            Change::Floor(cell, floor) => state.cells[cell] = state.cells[cell].on(floor),
            Change::Counter(counter, value) => state.counters[counter] = value,
        }
    }

    pub fn cell(self) -> Option<usize> {
        match self {
            Change::Content(cell, _) | Change::Floor(cell, _) => Some(cell),
            Change::Counter(..) => None,
        }
    }

    /// All that the changes make of a state, as [`Rewrite::reduced`] gives it.
    pub fn rewrite(changes: &[Change], state: &State) -> Rewrite {
        let (mut cells, mut rewrite) = (BTreeMap::new(), Rewrite::default());
        for &change in changes {
            let now = |cell: usize| cells.get(&cell).copied().unwrap_or(state.cells[cell]);
            match change {
                Change::Content(cell, content) => drop(cells.insert(cell, now(cell).holding(content))),
                Change::Floor(cell, floor) => drop(cells.insert(cell, now(cell).on(floor))),
                Change::Counter(counter, value) => rewrite.counters.push((counter, value)),
            }
        }
        rewrite.cells.extend(cells);
        rewrite.reduced(state)
    }
}
