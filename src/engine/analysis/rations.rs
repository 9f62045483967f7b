//! Moves that a counter allows only a few times, such as the one hop of a tile.
//!
//! A projection that forgot the counter would make such a move at every turn. So estimates keep one number of it: how
//! many rationed moves can still be made.

use std::collections::BTreeSet;

use crate::engine::model::{Model, Op, Source, Value, Values, Var};

/// Each ration takes a table of its own. With more, the counter is forgotten.
pub const MOST_RATIONS: usize = 3;

#[derive(Clone, Default)]
pub struct Rations {
    /// Some counters, and for each value of one, the most rationed moves that it has room for.
    counters: Vec<(Var, [u8; Values::LIMIT])>,
    /// By op.
    is_spent: Vec<bool>,
    /// At the start.
    pub most: usize,
}

impl Rations {
    pub fn of(model: &Model, ops: &[Op]) -> Rations {
        let mut rations = Rations { is_spent: vec![false; ops.len()], ..Rations::default() };
        let is_small_counter = |&var: &Var| model.vocabulary.is_counter(var) && model.vocabulary.wide(var).is_none();
        for var in model.live_vars().filter(is_small_counter) {
            rations.consider(model, ops, var);
        }
        rations
    }

    /// An op is rationed by a counter that can never come back to a value from which the op takes it.
    fn consider(&mut self, model: &Model, ops: &[Op], var: Var) {
        let steps: Vec<Vec<(Value, Values)>> = ops.iter().map(|op| steps(model, op, var)).collect();
        let mut later: [Values; Values::LIMIT] = std::array::from_fn(|value| Values::of(value as Value));
        for &(old, new) in steps.iter().flatten() {
            later[usize::from(old)] = later[usize::from(old)] | new;
        }
        for via in model.domains[var as usize].iter() {
            let beyond = later[usize::from(via)];
            later.iter_mut().filter(|own| own.has(via)).for_each(|own| *own = *own | beyond);
        }
        let is_for_good = |&(old, new): &(Value, Values)| new.iter().all(|new| !later[usize::from(new)].has(old));
        let is_spent: Vec<bool> = steps.iter().map(|own| !own.is_empty() && own.iter().all(is_for_good)).collect();

        let mut edges = BTreeSet::new();
        for (own, &is_spent) in steps.iter().zip(&is_spent) {
            edges.extend(own.iter().flat_map(|&(old, new)| new.iter().map(move |new| (old, new, u8::from(is_spent)))));
        }
        let mut room = [0_u8; Values::LIMIT];
        loop {
            let before = room;
            for &(old, new, spent) in &edges {
                room[usize::from(old)] = room[usize::from(old)].max(room[usize::from(new)] + spent);
            }
            if room == before {
                break;
            }
        }

        let own = usize::from(room[model.start[var as usize] as usize]);
        if self.most + own <= MOST_RATIONS && is_spent.contains(&true) {
            self.most += own;
            self.counters.push((var, room));
            self.is_spent.iter_mut().zip(is_spent).for_each(|(known, own)| *known |= own);
        }
    }

    pub fn is_spent_by(&self, op: usize) -> bool {
        self.is_spent.get(op).is_some_and(|&is_spent| is_spent)
    }

    /// No play from a reachable state makes more rationed moves.
    #[inline]
    pub fn left(&self, values: &[u64]) -> usize {
        let rooms = self.counters.iter().map(|(var, room)| usize::from(room[values[*var as usize] as usize]));
        rooms.sum::<usize>().min(self.most)
    }
}

/// For each value from which an op may set a counter, at least the values that it sets it to.
fn steps(model: &Model, op: &Op, var: Var) -> Vec<(Value, Values)> {
    let Some(source) = op.write_to(var) else { return Vec::new() };
    let after = |old: Value| match source {
        Source::Const(new) => Values::of(*new),
        Source::Computed(term) if term.every_read(&mut |read, _| read == var) => {
            let new = term.evaluate(&|_| old.into()).ok().and_then(|number| model.vocabulary.value_for(var, number));
            new.map_or(Values::NONE, |new| Values::of(new as Value))
        }
        _ => model.domains[var as usize],
    };
    op.allowed(var, &model.domains).iter().map(|old| (old, after(old))).collect()
}
