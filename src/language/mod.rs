//! From text to checked puzzles and their levels. It never knows search.

pub mod bundled;
pub mod check;
mod hints;
pub mod impossible;
pub mod levels;
pub mod spec;
pub mod state;
pub mod syntax;
