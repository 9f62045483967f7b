//! Questions beyond one solution: the state graph and new levels. It never knows output.

pub mod generate;
pub mod graph;
