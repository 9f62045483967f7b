//! Lists the goal states by plain backtracking, where a glance at the goal shows them to be few.

use super::{Counts, Goal};
use crate::engine::model::{Meaning, Model, Value, Values, Var};

pub(super) const MOST_STATES: usize = 256;

impl Goal {
    /// Every goal state with the start's pieces that `never` allows, as a value for each variable; if they are few.
    pub fn states(&self, model: &Model, counts: &Counts) -> Option<Vec<Vec<u64>>> {
        let vars: Vec<Var> = model.live_vars().collect();
        let mut room = [0_usize; Values::LIMIT];
        for &var in vars.iter().filter(|&&var| !model.vocabulary.is_counter(var)) {
            self.allowed[var as usize].iter().for_each(|value| room[usize::from(value)] += 1);
        }
        let commonest = counts.conserved.iter().max_by_key(|&value| counts.of(value));
        let placed =
            counts.conserved.iter().filter(|&value| Some(value) != commonest && !model.vocabulary.is_later_part(value));
        let choices = |value: Value| {
            (0..counts.of(value)).map(move |nth| room[usize::from(value)].saturating_sub(nth) as f64 / (nth + 1) as f64)
        };
        if placed.flat_map(choices).product::<f64>() > 1e5
            || vars.len() > 4096
            || vars.iter().any(|&var| model.vocabulary.wide(var).is_some())
        {
            return None;
        }
        let mut listing = Listing {
            model,
            allowed: &self.allowed,
            bounds: self.reachable_bounds(counts),
            room,
            used: [0; Values::LIMIT],
            state: model.start.clone(),
            found: Vec::new(),
            steps_left: 4096 + 4 * vars.len(),
        };
        listing.assign(&vars).map(|()| listing.found)
    }
}

struct Listing<'a> {
    model: &'a Model,
    allowed: &'a [Values],
    bounds: Vec<(usize, usize)>,
    /// For each value, how many of the variables still to be assigned allow it.
    room: [usize; Values::LIMIT],
    used: [usize; Values::LIMIT],
    state: Vec<u64>,
    found: Vec<Vec<u64>>,
    steps_left: usize,
}

impl Listing<'_> {
    fn assign(&mut self, vars: &[Var]) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let Some((&var, later)) = vars.split_first() else {
            let read = |var: Var| self.state[var as usize];
            let has_all = (0..Values::LIMIT).all(|value| self.used[value] >= self.bounds[value].0);
            if has_all && self.model.goal.holds(&read) == Ok(true) && self.model.never.holds(&read) == Ok(false) {
                self.found.push(self.state.clone());
            }
            return (self.found.len() <= MOST_STATES).then_some(());
        };
        let allowed = self.allowed[var as usize];
        let counted = if self.model.vocabulary.is_counter(var) { Values::NONE } else { allowed };
        counted.iter().for_each(|value| self.room[usize::from(value)] -= 1);
        let is_due = |value: &Value| {
            self.used[usize::from(*value)] + self.room[usize::from(*value)] < self.bounds[usize::from(*value)].0
        };
        let due: Values = counted.iter().filter(is_due).collect();
        for value in allowed.iter().filter(|&value| due.is_within(Values::of(value))) {
            let (index, weight) = (usize::from(value), usize::from(counted.has(value)));
            if weight == 0 || self.used[index] < self.bounds[index].1 && self.continues_piece(var, value) {
                self.state[var as usize] = value.into();
                self.used[index] += weight;
                self.assign(later)?;
                self.used[index] -= weight;
            }
        }
        counted.iter().for_each(|value| self.room[usize::from(value)] += 1);
        Some(())
    }

    /// A later cell of a rigid piece needs the cell before it in its place.
    fn continues_piece(&self, var: Var, value: Value) -> bool {
        let vocabulary = &self.model.vocabulary;
        let (Meaning::Content(cell), Some(shape)) = (vocabulary.meaning(var), vocabulary.shape(value)) else {
            return true;
        };
        let [.., before, own] = shape.offsets[..=usize::from(value - shape.first)] else { return true };
        vocabulary
            .layout
            .offset(cell, (before.0 - own.0, before.1 - own.1))
            .is_some_and(|cell| self.state[cell] == u64::from(value - 1))
    }
}
