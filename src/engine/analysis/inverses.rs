//! Whether the ops undo each other.

use itertools::Itertools;

use crate::engine::model::{Model, Op};

/// Whether every move can be undone by a move, in any state. It may miss that they can, but never errs otherwise.
pub fn has_inverses(model: &Model) -> bool {
    let (Some(ops), domains) = (model.flat(), &model.domains) else { return false };
    let written = |op: &Op| op.writes.iter().map(|write| write.0).sorted().collect_vec();
    let by_written = ops.iter().into_group_map_by(|op| written(op));
    let covers = |other: &Op, reversed: &Op| {
        other.writes.iter().all(|write| reversed.writes.contains(write))
            && other.tests.iter().all(|&(var, values)| reversed.allowed(var, domains).is_within(values))
            && (other.guard.is_none() || other.guard == reversed.guard)
    };
    ops.iter().all(|op| {
        op.reversed(domains)
            .is_some_and(|reversed| by_written[&written(op)].iter().any(|other| covers(other, &reversed)))
    })
}
