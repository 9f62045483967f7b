//! Splits the ops until each write depends on its own variable alone, as far as the values can be reached.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Unfit;
use super::translate::reads;
use crate::engine::model::{Cost, Model, Op, Source, Value, Values, Var};
use crate::host::{Budget, Reservation};

/// Of the variables that moves change without using anything up. With more, the clauses say too little of a level.
const MOST_FREE_STATES: f64 = 4096.0;
pub const MOST_CASES: usize = 1 << 19;
pub const BYTES_PER_CASE: usize = 256;
pub const BYTES_PER_TEST: usize = size_of::<(Var, Values)>();

pub struct Cases {
    /// Each has a fixed cost.
    pub ops: Vec<Op>,
    /// The values that each variable can reach.
    pub domains: Vec<Values>,
    _memory: Reservation,
}

/// About the work of encoding a level, unless one look at each op shows that it does not fill.
pub fn preparation_work(model: &Model) -> Result<u64, Unfit> {
    const WORK_PER_OP: usize = 16;
    /// So many times more cases may be out of reach than within it.
    const UNREACHED_TIMES: usize = 2;
    let ops = model.flat().ok_or(Unfit::SeveralSteps)?;
    let is_narrow = |var: Var| model.vocabulary.wide(var).is_none();
    let mut changes: Vec<Vec<(Values, Values)>> = vec![Vec::new(); model.domains.len()];
    for op in ops {
        for (var, source) in op.writes.iter().filter(|write| is_narrow(write.0)) {
            let new = match source {
                Source::Const(value) => Values::of(*value),
                Source::Copy(from) => op.allowed(*from, &model.domains),
                Source::Computed(_) => continue,
            };
            let (known, change) = (&mut changes[*var as usize], (op.allowed(*var, &model.domains), new));
            match known.iter_mut().find(|known| known.0 == change.0) {
                Some(known) => known.1 = known.1 | new,
                None => known.push(change),
            }
        }
    }

    let may_last: Vec<bool> = (0..).zip(&changes).map(|(var, changes)| is_narrow(var) && !has_cycle(changes)).collect();
    let is_loose = |op: &&Op| op.writes.iter().all(|write| !may_last[write.0 as usize]);
    if ops.iter().all(|op| is_loose(&op)) {
        return Err(Unfit::Reversible);
    }
    check_freedom(ops.iter().filter(is_loose).flat_map(|op| &op.writes).map(|write| write.0), model, &model.domains)?;

    let cases = ops.iter().map(|op| op.cases(&Template::new(op).inputs, &model.domains)).fold(0, usize::saturating_add);
    if cases / UNREACHED_TIMES > MOST_CASES {
        return Err(Unfit::TooLarge);
    }
    Ok((cases * WORK_PER_OP + ops.iter().map(|op| op.tests.len() / 4).sum::<usize>()) as u64)
}

/// Whether a value can come back, where each change leads from any of some values to any of some others.
fn has_cycle(changes: &[(Values, Values)]) -> bool {
    let mut left = changes.iter().fold(Values::NONE, |all, change| all | change.0);
    loop {
        let entered = changes.iter().fold(Values::NONE, |all, &(old, new)| match (old & left).only() {
            Some(only) => all | new & !Values::of(only),
            None if (old & left).is_empty() => all,
            None => all | new,
        });
        if left.is_within(entered) {
            return !left.is_empty();
        }
        left = left & entered;
    }
}

pub fn check_freedom(free: impl Iterator<Item = Var>, model: &Model, domains: &[Values]) -> Result<(), Unfit> {
    let mut states = 1.0;
    for var in free.unique() {
        states *= domains[var as usize].len() as f64;
        if states > MOST_FREE_STATES || model.vocabulary.wide(var).is_some() {
            return Err(Unfit::Reversible);
        }
    }
    Ok(())
}

/// What a write that reads no other variable makes of a value, if it can be made.
pub fn outcome(model: &Model, (var, source): &(Var, Source), old: Value) -> Option<Value> {
    match source {
        Source::Const(new) => Some(*new),
        Source::Copy(_) => Some(old),
        Source::Computed(term) => Some(model.vocabulary.value_for(*var, term.value(&|_| old.into()).ok()?)? as Value),
    }
}

/// An op of the model, with the variables that it is split on.
struct Template<'a> {
    op: &'a Op,
    inputs: Vec<Var>,
    /// For each input, the values whose combinations have been made.
    done: Option<Vec<Values>>,
}

impl<'a> Template<'a> {
    fn new(op: &'a Op) -> Template<'a> {
        let mut inputs = if let Cost::Computed(term) = &op.cost { reads(term) } else { Vec::new() };
        for (var, source) in &op.writes {
            match source {
                Source::Const(_) => {}
                Source::Copy(from) => inputs.push(*from),
                Source::Computed(term) => inputs.extend(reads(term).into_iter().filter(|read| read != var)),
            }
        }
        Template { op, inputs: inputs.into_iter().unique().collect(), done: None }
    }

    /// The cases that the values reached since the last call allow.
    fn new_cases(&mut self, model: &Model, reached: &[Values]) -> Result<Vec<Op>, Unfit> {
        let possible = || self.inputs.iter().map(|&var| self.op.allowed(var, reached));
        if self.done.as_ref().is_some_and(|done| done.iter().copied().eq(possible())) || !may_pass(self.op, reached) {
            return Ok(Vec::new());
        }
        if self.op.cases(&self.inputs, reached) > MOST_CASES {
            return Err(Unfit::TooLarge);
        }

        let (possible, mut cases) = (possible().collect_vec(), Vec::new());
        for values in possible.iter().map(|values| values.iter()).multi_cartesian_product() {
            if self.done.as_ref().is_none_or(|done| done.iter().zip(&values).any(|(done, &value)| !done.has(value))) {
                cases.extend(self.case(model, &values));
            }
        }
        self.done = Some(possible);
        // What is left of a cost is an error, or has no value.
        cases.retain(|op| op.cost.fixed().is_some());
        Ok(cases)
    }

    fn case(&self, model: &Model, values: &[Value]) -> Option<Op> {
        let mut op = self.op.clone();
        for (&var, &value) in self.inputs.iter().zip(values) {
            op.require(var, Values::of(value), &model.domains)?;
        }
        if !values.is_empty() {
            op.simplify(&model.domains, &model.vocabulary)?;
        }
        Some(op)
    }
}

fn may_pass(op: &Op, reached: &[Values]) -> bool {
    op.tests.iter().all(|&(var, values)| !(values & reached[var as usize]).is_empty())
}

impl Cases {
    pub fn of(model: &Model, budget: &Budget) -> Result<Cases, Unfit> {
        let is_wide = |var: Var| model.vocabulary.wide(var).is_some();
        let mut templates = model.flat().ok_or(Unfit::SeveralSteps)?.iter().map(Template::new).collect_vec();
        if templates.iter().flat_map(|template| &template.inputs).any(|&var| is_wide(var)) {
            return Err(Unfit::TooLarge);
        }

        let first = |(var, &value): (Var, &u64)| if is_wide(var) { Values::ALL } else { Values::of(value as Value) };
        let mut domains: Vec<Values> = (0..).zip(&model.start).map(first).collect();
        let (mut ops, mut is_live) = (Vec::new(), Vec::new());
        let (mut memory, mut bytes) = (budget.resources.reservation(), 0);
        loop {
            let before = domains.clone();
            for template in &mut templates {
                for op in template.new_cases(model, &domains)? {
                    bytes += BYTES_PER_CASE + op.tests.len() * BYTES_PER_TEST;
                    memory.cover(bytes)?;
                    budget.check()?;
                    ops.push(op);
                }
                if ops.len() > MOST_CASES {
                    return Err(Unfit::TooLarge);
                }
            }

            budget.check()?;
            is_live.resize(ops.len(), false);
            for (op, is_live) in ops.iter().zip(&mut is_live) {
                *is_live = *is_live || may_pass(op, &domains);
                let results = |write: &(Var, Source)| match write.1 {
                    Source::Const(value) => Values::of(value),
                    _ => op.allowed(write.0, &domains).iter().filter_map(|old| outcome(model, write, old)).collect(),
                };
                let written = op.writes.iter().filter(|write| *is_live && !is_wide(write.0));
                let written: SmallVec<[(usize, Values); 8]> =
                    written.map(|write| (write.0 as usize, results(write))).collect();
                written.into_iter().for_each(|(var, values)| domains[var] = domains[var] | values);
            }
            if domains == before {
                ops.retain(|op| may_pass(op, &domains));
                return Ok(Cases { ops, domains, _memory: memory });
            }
        }
    }
}
