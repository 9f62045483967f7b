//! What follows for the length of a solution from a count that the goal has bounds for.

use itertools::Itertools;

use super::{Facts, Rations, counts};
use crate::engine::model::{Model, Op, Source, Value, Values};

pub struct Countdown {
    /// No solution has fewer.
    pub moves: u64,
    /// Nor more.
    pub is_exact: bool,
}

/// A count that has to come down, and that no move lowers by more than a step.
#[derive(Clone, Copy)]
pub struct Fall {
    pub value: Value,
    step: u64,
    at_start: usize,
    most_in_goal: usize,
}

impl Fall {
    /// No solution from a state with this count has fewer.
    pub fn moves_from(self, count: usize) -> u64 {
        (count.saturating_sub(self.most_in_goal) as u64).div_ceil(self.step)
    }

    /// No solution that uses the op has fewer moves.
    pub fn moves_with(self, model: &Model, op: &Op) -> u64 {
        1 + self.moves_from(self.at_start.saturating_add_signed(counts::least_change(model, op, self.value) as isize))
    }
}

impl Facts {
    /// What the goal wants less of, and no move makes.
    pub fn surplus(&self) -> Values {
        let is_surplus = |&value: &Value| self.goal.bounds(value).1 < self.counts.of(value);
        (self.counts.may_fall & !self.counts.may_rise).iter().filter(is_surplus).collect()
    }

    /// Whether, rations aside, nine moves in ten may use up something of which the goal wants less, as on thin ice.
    /// Solutions then differ little in length.
    pub fn is_nearly_countdown(&self, model: &Model) -> bool {
        let surplus = self.surplus();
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

    /// By a count that every move changes by the same amount, or else by the [`Facts::fall`].
    pub fn countdown(&self) -> Option<Countdown> {
        let of = |&(value, change): &(Value, i64)| {
            let ((least, most), now, step) = (self.goal.bounds(value), self.counts.of(value), change.unsigned_abs());
            let [nearest, furthest] = match change > 0 {
                true => [least, most].map(|count| count.saturating_sub(now) as u64),
                false => [most, least].map(|count| now.saturating_sub(count) as u64),
            };
            Countdown { moves: nearest.div_ceil(step), is_exact: nearest.div_ceil(step) == furthest / step }
        };
        let at_least = self.fall().map(|fall| Countdown { moves: fall.moves_from(fall.at_start), is_exact: false });
        self.counts.steady.iter().map(of).chain(at_least).max_by_key(|own| (own.moves, own.is_exact))
    }

    /// The one that takes the most moves, unless all moves bring it down alike.
    pub fn fall(&self) -> Option<Fall> {
        let uneven = self.counts.fastest_falls.iter().filter(|fall| !self.counts.steady.iter().contains(fall));
        let falls = uneven.map(|&(value, change)| Fall {
            value,
            step: change.unsigned_abs(),
            at_start: self.counts.of(value),
            most_in_goal: self.goal.bounds(value).1,
        });
        falls.filter(|fall| fall.at_start > fall.most_in_goal).max_by_key(|fall| fall.moves_from(fall.at_start))
    }
}
