//! Smaller spaces with the same best solutions.

pub mod gates;
pub mod labels;
pub mod symmetry;
pub mod walks;

use foldhash::HashMap;

use crate::engine::core::Change;
pub use crate::engine::core::Route;
use crate::engine::model::Var;
use crate::host::{Budget, Stop};
use crate::search::Space;

/// A space that stands for a level.
pub trait Reduction {
    fn space(&self) -> &dyn Space;

    fn start(&self) -> Vec<u64>;

    /// If a state may stand for its twins, the maps of the variables that lead to them.
    fn generators(&self) -> Vec<HashMap<Var, Var>> {
        Vec::new()
    }

    /// The moves of the level that a path from the start stands for. They have the same price.
    fn lift(&self, path: &[Vec<u64>], budget: &Budget) -> Result<Route, Stop>;

    /// What makes one of its states of the level's start, where each stands for a state of the level.
    fn changes_to(&self, _state: &[u64]) -> Option<Vec<Change>> {
        None
    }
}
