//! The analyses that every compiled level gets, because they are cheap, and those that are made when first asked for.

use std::sync::OnceLock;

use super::{Counts, Distances, Goal, Moves, Neighbours, Projection, Rations};
use crate::engine::model::{Model, Op, Source, Value, Values};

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

    /// Whether, rations aside, nine moves in ten may use up something of which the goal wants less, as on thin ice.
    /// Solutions then differ little in length.
    pub fn is_nearly_countdown(&self, model: &Model) -> bool {
        let is_surplus = |&value: &Value| self.goal.bounds(value).1 < self.counts.of(value);
        let surplus: Values = (self.counts.may_fall & !self.counts.may_rise).iter().filter(is_surplus).collect();
        let spends = |op: &&Op| {
            let replaced = op.writes.iter().filter(|write| matches!(write.1, Source::Const(_)));
            let mut on_board = replaced.filter(|write| !model.vocabulary.is_counter(write.0));
            on_board.any(|write| !(op.allowed(write.0, &model.domains) & surplus).is_empty())
        };
        let is_mostly_spending = |ops: &[Op]| {
            let rations = Rations::of(model, ops);
            let usual = ops.iter().enumerate().filter(|own| !rations.is_spent_by(own.0)).map(|own| own.1);
            usual.clone().filter(spends).count() * 10 > usual.count() * 9
        };
        !surplus.is_empty() && model.flat().is_some_and(is_mostly_spending)
    }

    /// What follows from a count that the goal has bounds for, and that every move changes by the same amount. Or else
    /// from the most that one move lowers it.
    pub fn countdown(&self) -> Option<Countdown> {
        let of = |&(value, change): &(Value, i64)| {
            let ((least, most), now, step) = (self.goal.bounds(value), self.counts.of(value), change.unsigned_abs());
            let [nearest, furthest] = match change > 0 {
                true => [least, most].map(|count| count.saturating_sub(now) as u64),
                false => [most, least].map(|count| now.saturating_sub(count) as u64),
            };
            Countdown { moves: nearest.div_ceil(step), is_exact: nearest.div_ceil(step) == furthest / step }
        };
        let at_least = self.counts.fastest_falls.iter().map(|fall| Countdown { is_exact: false, ..of(fall) });
        self.counts.steady.iter().map(of).chain(at_least).max_by_key(|own| (own.moves, own.is_exact))
    }
}

pub struct Countdown {
    /// No solution has fewer.
    pub moves: u64,
    /// Nor more.
    pub is_exact: bool,
}
