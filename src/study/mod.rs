//! Questions beyond one solution: what a level expects, its state graph, and new levels. It never knows output.

pub mod ends;
pub mod expectations;
pub mod generate;
pub mod graph;
