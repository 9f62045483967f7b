//! The two loops that a move can hold: `repeat` and `settle`.

use foldhash::HashSet;

use super::{Working, same};
use crate::host::{Budget, Stop};
use crate::text::limits;

/// Each state that one or more rounds reach. `round` appends the ends of one.
pub fn rounds(
    start: Working,
    mut round: impl FnMut(Working, &mut Vec<Working>) -> Result<(), Stop>,
) -> Result<Vec<Working>, Stop> {
    const SEARCHED_IN_PLACE: usize = 32;
    let (mut ends, mut latest, mut further): (Vec<Working>, Vec<Working>, HashSet<Working>) = Default::default();
    let (mut from, mut done) = (Some(start), 0);
    while let Some(state) = from {
        round(state, &mut latest)?;
        for end in latest.drain(..) {
            let is_early = ends.iter().take(SEARCHED_IN_PLACE).any(|known| same(known, &end));
            if !is_early && (ends.len() < SEARCHED_IN_PLACE || further.insert(end.clone())) {
                ends.push(end);
            }
        }
        if ends.len() > limits::MATCHES {
            return Err(Stop::Fault);
        }
        (from, done) = (ends.get(done).cloned(), done + 1);
    }
    Ok(ends)
}

/// Takes rounds until one tells that it changed nothing.
#[inline]
pub fn settle(
    state: &mut Working,
    budget: &Budget,
    mut round: impl FnMut(&mut Working) -> Result<bool, Stop>,
) -> Result<(), Stop> {
    // Brent's method finds a cycle, but most settling is over before it is worth starting.
    const UNWATCHED: usize = 64;
    let mut marked = None;
    for rounds in 1..=limits::SETTLE_ROUNDS {
        if !round(state)? {
            return Ok(());
        }
        if rounds >= UNWATCHED {
            if rounds.is_multiple_of(UNWATCHED) {
                budget.check()?;
            }
            if marked.as_ref() == Some(state) {
                break;
            }
            if rounds.is_power_of_two() {
                marked = Some(state.clone());
            }
        }
    }
    Err(Stop::Fault)
}
