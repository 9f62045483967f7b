//! From one level to its answer. It never knows syntax or English, and no puzzle by its name.

pub mod analysis;
pub mod core;
pub mod ground;
pub mod heuristic;
pub mod machine;
pub mod model;
pub mod reduce;
pub mod sat;
pub mod score;
pub mod solve;
mod thresholds;
