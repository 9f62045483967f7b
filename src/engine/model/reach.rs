//! Finds the values that each variable can reach, supposing that a variable keeps every value it ever had.

use foldhash::HashMap;

use super::{Model, Op, Placed, Source, Term, Value, Values, Var};

impl Model {
    /// Narrows the domains, and drops or simplifies whatever that decides.
    pub fn prune(&mut self) {
        let mut ops = Vec::with_capacity(self.op_count());
        self.stamps().for_each(|stamp| ops.extend(stamp.placed()));
        self.domains = self.reachable(&ops);
        self.moves.simplify(&self.domains, &self.vocabulary);
        if let Some(later) = &mut self.later {
            later.ops.retain_mut(|op| op.simplify(&self.domains, &self.vocabulary).is_some());
        }
        let allowed = |var: Var| self.domains[var as usize];
        for term in [&mut self.goal, &mut self.never].into_iter().chain(&mut self.score) {
            *term = term.simplified(&allowed);
        }
    }

    /// The domains that some ops lead to from the start.
    pub fn reachable(&self, ops: &[Placed]) -> Vec<Values> {
        const END: u32 = u32::MAX;
        let first = |(var, &value): (Var, &u64)| {
            if self.vocabulary.wide(var).is_some() { Values::ALL } else { Values::of(value as Value) }
        };
        let mut reached: Vec<Values> = (0..).zip(&self.start).map(first).collect();
        // An op waits on one test that fails, in a list linked from that test's variable. One that applies and
        // copies is looked at again whenever a source grows.
        let (mut first_waiting, mut next_waiting) = (vec![END; reached.len()], vec![(END, Values::NONE); ops.len()]);
        let (mut copiers, mut has_fired) = (vec![Vec::new(); reached.len()], vec![false; ops.len()]);
        let (mut due, mut grown): (Vec<u32>, _) = ((0..ops.len() as u32).collect(), Vec::new());
        let mut is_queued = vec![false; reached.len()];
        loop {
            for index in due.drain(..) {
                let placed @ Placed { op, shift } = ops[index as usize];
                if let Some((var, values)) =
                    placed.tests().find(|&(var, values)| (values & reached[var as usize]).is_empty())
                {
                    next_waiting[index as usize] = (std::mem::replace(&mut first_waiting[var as usize], index), values);
                    continue;
                }
                let is_first_time = !std::mem::replace(&mut has_fired[index as usize], true);
                for (var, source) in &op.writes {
                    let var = var + shift;
                    let values = match source {
                        Source::Const(value) => Values::of(*value),
                        Source::Copy(from) => {
                            copiers[*from as usize].extend(is_first_time.then_some(index));
                            op.allowed(*from, &reached)
                        }
                        Source::Computed(_) if self.vocabulary.is_counter(var) => self.domains[var as usize],
                        Source::Computed(term) => term.outcomes(&|var| self.domains[var as usize]),
                    };
                    if !values.is_within(reached[var as usize]) {
                        reached[var as usize] = reached[var as usize] | values;
                        grown.extend((!std::mem::replace(&mut is_queued[var as usize], true)).then_some(var as usize));
                    }
                }
            }
            if grown.is_empty() {
                return reached;
            }
            for var in grown.drain(..) {
                is_queued[var] = false;
                due.extend_from_slice(&copiers[var]);
                let mut index = std::mem::replace(&mut first_waiting[var], END);
                while let Some((next, wanted)) = next_waiting.get_mut(index as usize) {
                    let following = *next;
                    if (*wanted & reached[var]).is_empty() {
                        *next = std::mem::replace(&mut first_waiting[var], index);
                    } else {
                        due.push(index);
                    }
                    index = following;
                }
            }
            // Loads that depend on nothing overlap, so this fetches the ops for the price of one.
            let touch = |op: &Op| {
                let (tests, writes) = ([op.tests.first(), op.tests.last()], [op.writes.first(), op.writes.last()]);
                tests.iter().flatten().fold(0, |sum, test| sum ^ test.0)
                    ^ writes.iter().flatten().fold(0, |sum, write| sum ^ write.0)
            };
            std::hint::black_box(due.iter().fold(0, |sum, &index| sum ^ touch(ops[index as usize].op)));
        }
    }

    /// Drops from a flat model what puts a value where `never` forbids it outright.
    pub fn heed_never(&mut self) {
        let mut forbidden: HashMap<Var, Values> = HashMap::default();
        for term in self.never.disjuncts() {
            if let &Term::In(var, values) = term {
                let known = forbidden.entry(var).or_default();
                *known = *known | values;
            }
        }
        if forbidden.is_empty() || !self.is_flat() || self.never.may_fault() {
            return;
        }
        self.moves.retain_mut(|op| {
            let (may_fault, writes) = (op.terms().any(Term::may_fault), op.writes.clone());
            let is_legal = |(var, source): &(Var, Source)| match (source, forbidden.get(var)) {
                (Source::Const(value), Some(values)) => !values.has(*value),
                (&Source::Copy(from), Some(&values)) => op.require(from, !values, &self.domains).is_some(),
                _ => true,
            };
            may_fault || writes.iter().all(is_legal)
        });
        self.prune();
    }
}
