//! What can be proved about a model's moves and goal. `docs/shortcuts.md` gives the conditions in words.

mod constraints;
mod countdown;
mod counts;
mod distances;
mod equations;
mod facts;
mod goal;
mod instances;
mod invariants;
mod inverses;
mod listing;
mod neighbours;
mod network;
mod never;
mod projection;
mod rations;
mod scenes;
mod sums;
mod translation;

pub use countdown::Fall;
pub use counts::{Counts, permutation, spell_out_uniqueness};
pub use distances::Distances;
pub use equations::{Equations, LinearBound, Solutions};
pub use facts::Facts;
pub use goal::{Case, Goal};
pub use instances::Instances;
pub use invariants::{Invariant, Moves, by_counts, by_parity};
pub use inverses::has_inverses;
pub use neighbours::Neighbours;
pub use network::Network;
pub use never::Never;
pub use projection::{Projection, without_counters};
pub use rations::{MOST_RATIONS, Rations};
pub use scenes::Scenes;
pub use sums::Tallies;
pub use translation::Translation;
