//! The analyses that every compiled level gets, because they are cheap, and those that are made when first asked for.

use std::sync::OnceLock;

use super::{Counts, Distances, Goal, Moves, Neighbours, Projection};
use crate::engine::model::Model;

/// What is known of a model.
pub struct Facts {
    pub counts: Counts,
    pub goal: Goal,
    pub distances: Option<Distances>,
    /// If they are quick to list.
    pub goal_states: Option<Vec<Vec<u64>>>,
    constrained_goals: OnceLock<Option<Vec<Vec<u64>>>>,
    projection: OnceLock<Option<Box<Projection>>>,
    spelled_out: OnceLock<Option<Model>>,
    /// Those that are left in the model.
    pub moves: Moves,
}

impl Facts {
    /// With no move dropped and no proof tried.
    pub fn of(model: &Model) -> Facts {
        let counts = Counts::new(model);
        let goal = Goal::new(model, &counts);
        let distances = Distances::new(model, &counts, &goal);
        Facts::new(model, counts, goal, distances, Moves::All)
    }

    pub fn new(model: &Model, counts: Counts, goal: Goal, distances: Option<Distances>, moves: Moves) -> Facts {
        let (goal_states, (constrained_goals, projection, spelled_out)) =
            (goal.states(model, &counts), Default::default());
        Facts { counts, goal, distances, goal_states, constrained_goals, projection, spelled_out, moves }
    }

    /// The level without its counters, changing floors, conditions and `never`, if it has any.
    pub fn projection(&self, model: &Model) -> Option<&Projection> {
        self.projection.get_or_init(|| Projection::of(model).map(Box::new)).as_deref()
    }

    /// Keeps what [`Neighbours::spelled_out`] makes of the level.
    pub fn spelled_out(&self, model: &Model, neighbours: &Neighbours) -> Option<&Model> {
        self.spelled_out.get_or_init(|| neighbours.spelled_out(model)).as_ref()
    }

    /// The goal states, even if listing them takes some milliseconds.
    pub fn goals(&self, model: &Model) -> Option<&[Vec<u64>]> {
        let list = || self.goal.constrained_states(model, &self.counts, None);
        self.goal_states.as_deref().or_else(|| self.constrained_goals.get_or_init(list).as_deref())
    }
}
