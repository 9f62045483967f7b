//! Boards that only fill, as satisfiability.
//!
//! Where a move leaves a value for good, it can be made only once. A solution is then a set of moves with an order, and
//! the set is what is sought. The clauses are a relaxation: every solution has a model, so having no model is a proof.
//! A model counts once it has been put in order. Where it cannot be, the cause is forbidden and the search goes on.

mod actions;
mod cases;
mod circuit;
mod conflicts;
mod cover;
mod encoding;
mod exclusions;
mod expression;
mod flow;
mod formula;
mod ladder;
mod order;
mod plan;
mod prices;
mod search;
mod tightness;
mod translate;

pub use cases::preparation_work;
pub use prices::Limit;
pub use search::{Progress, Search};

use crate::host::Stop;

/// Why a level is not encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfit {
    SeveralSteps,
    /// Too much can come back to where it was.
    Reversible,
    TooLarge,
    Stopped(Stop),
}

impl From<Stop> for Unfit {
    fn from(stop: Stop) -> Unfit {
        Unfit::Stopped(stop)
    }
}
