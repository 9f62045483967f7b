//! Lower bounds on the price of reaching a goal.

pub mod permutation;
