//! Finds the values that each variable can reach, supposing that a variable keeps every value it ever had.

use std::collections::VecDeque;

use super::{EMPTY, Model, Node, Op, Source, Value, Values, Var};

/// Lists by key, in one allocation.
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    pub fn new(keys: usize, pairs: impl Iterator<Item = (usize, T)>) -> Lists<T> {
        let pairs: Vec<(usize, T)> = pairs.collect();
        let mut starts = vec![0; keys + 2];
        pairs.iter().for_each(|&(key, _)| starts[key + 2] += 1);
        (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut items = vec![T::default(); pairs.len()];
        for (key, item) in pairs {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        }
        Lists { starts, items }
    }

    #[inline]
    pub fn of(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

impl Model {
    /// Narrows the domains, and drops or simplifies whatever that decides.
    pub fn prune(&mut self) {
        self.domains = self.reachable();
        for table in &mut self.tables {
            table.retain_mut(|op| op.simplify(&self.domains, &self.vocabulary).is_some());
        }
        let allowed = |var: Var| self.domains[var as usize];
        (self.goal, self.never) = (self.goal.simplified(&allowed), self.never.simplified(&allowed));
    }

    fn reachable(&self) -> Vec<Values> {
        let stand_ins = self.stand_ins();
        let ops: Vec<&Op> = self.ops().chain(&stand_ins).collect();
        let reads = ops.iter().zip(0..).flat_map(|(op, index)| {
            let copied =
                op.writes.iter().filter_map(|write| if let Source::Copy(from) = write.1 { Some(from) } else { None });
            op.tests.iter().map(|test| test.0).chain(copied).map(move |var| (var as usize, index))
        });
        let readers: Lists<u32> = Lists::new(self.domains.len(), reads);
        let first = |(var, &value): (Var, &u64)| {
            if self.vocabulary.wide(var).is_some() { Values::ALL } else { Values::of(value as Value) }
        };
        let mut reached: Vec<Values> = (0..).zip(&self.start).map(first).collect();
        let numbered: Values = self.vocabulary.numbered.values().copied().collect();
        let (mut is_spent, mut is_queued) = (vec![false; ops.len()], vec![false; reached.len()]);
        let mut queue = VecDeque::new();
        let all: Vec<u32> = (0..ops.len() as u32).collect();
        let mut due = &all[..];
        loop {
            for index in due.iter().map(|&index| index as usize) {
                let op = ops[index];
                if is_spent[index] || op.tests.iter().any(|&(var, values)| (values & reached[var as usize]).is_empty())
                {
                    continue;
                }
                is_spent[index] = true;
                for &(var, ref source) in &op.writes {
                    let values = match source {
                        Source::Const(value) => Values::of(*value),
                        Source::Copy(from) => {
                            is_spent[index] = false;
                            op.allowed(*from, &reached)
                        }
                        Source::Computed(_) if self.vocabulary.is_counter(var) => self.domains[var as usize],
                        Source::Computed(_) => numbered,
                    };
                    if !values.is_within(reached[var as usize]) {
                        reached[var as usize] = reached[var as usize] | values;
                        queue.extend((!std::mem::replace(&mut is_queued[var as usize], true)).then_some(var as usize));
                    }
                }
            }
            let Some(var) = queue.pop_front() else { return reached };
            is_queued[var] = false;
            due = readers.of(var);
        }
    }

    /// Ops that spread at least the values that shoves and roaming pieces do.
    fn stand_ins(&self) -> Vec<Op> {
        let layout = &self.vocabulary.layout;
        let mut ops = Vec::new();
        let mut shoves: Vec<_> = self.shoves().into_iter().map(|shove| (shove.direction, shove.movers)).collect();
        shoves.sort_by_key(|shove| shove.0);
        shoves.dedup();
        for (direction, movers) in shoves {
            for (from, to) in
                (0..layout.cells()).filter_map(|from| Some((from as Var, layout.step(from, direction)? as Var)))
            {
                let tests = [(from, movers), (to, movers | Values::of(EMPTY))].into();
                ops.push(Op {
                    tests,
                    writes: [(from, Source::Const(EMPTY)), (to, Source::Copy(from))].into(),
                    ..Op::default()
                });
            }
        }
        let roams = self.nodes.iter().filter_map(|node| if let Node::Roam(roam, _) = node { Some(roam) } else { None });
        for roam in roams {
            let from = &roam.map[roam.from];
            for to in from.neighbours.iter().map(|&to| &roam.map[to]) {
                let held = from.cells.iter().zip(&roam.parts).map(|(&cell, &part)| (cell as Var, Values::of(part)));
                let free = to
                    .cells
                    .iter()
                    .filter(|cell| !from.cells.contains(cell))
                    .map(|&cell| (cell as Var, Values::of(EMPTY)));
                let put = to.cells.iter().zip(&roam.parts).map(|(&cell, &part)| (cell as Var, Source::Const(part)));
                ops.push(Op { tests: held.chain(free).collect(), writes: put.collect(), ..Op::default() });
            }
        }
        ops
    }
}
