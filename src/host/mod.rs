//! The one door to the system: clock, threads, memory and files. It never knows puzzles.

mod allocator;
mod budget;

pub use budget::{Budget, Limits, Reservation, Resources};

/// Why a search ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The rules raised an error in a reachable state.
    Fault,
    Time,
    Memory,
    States,
    Interrupted,
}
