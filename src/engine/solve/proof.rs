//! Why a level has no solution.

use crate::engine::analysis::{Invariant, Moves};

#[derive(Clone, Debug)]
pub enum Proof {
    Invariant(Invariant, Moves),
    /// A search ran out of states to try.
    Exhausted(u64),
    /// So did one that stores no states, and so cannot count them.
    DeadEnds,
    /// Moves use things up, and no set of them meets the goal and their own conditions.
    NoFilling,
}
