//! Smaller graphs with the same optimum.

pub mod walks;
