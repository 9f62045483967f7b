//! What can be proved about a model's moves and goal. `docs/architecture.md` gives the conditions in words.

mod counts;
mod distances;
mod goal;
mod invariants;

pub use counts::{Counts, permutation};
pub use distances::{Distances, shift};
pub use goal::Goal;
pub use invariants::{Invariant, by_counts, by_parity, by_sums};
