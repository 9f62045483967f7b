//! From text to checked puzzles and their levels. It never knows search.

pub mod bundled;
pub mod check;
pub mod levels;
pub mod spec;
pub mod syntax;
