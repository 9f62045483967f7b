//! Why a level has no solution.

use crate::engine::analysis::Invariant;

#[derive(Clone, Debug)]
pub enum Proof {
    Invariant(Invariant, Moves),
    /// A search ran out of states to try.
    Exhausted(u64),
    /// So did one that stores no states, and so cannot count them.
    DeadEnds,
}

/// The moves that an invariant speaks of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Moves {
    All,
    /// All but those that put a piece where it can never reach the goal from.
    NotFatal,
    /// Those of the level without its gates, of which the author has never heard.
    WithoutGates,
}
