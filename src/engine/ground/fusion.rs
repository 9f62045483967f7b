//! Turns moves of several steps into single ops, where that takes few enough: most shortcuts need them so.
//!
//! A move is run on a *case*: an op whose tests say what is known of the state before the move, and whose writes say
//! what has become of it. Where a forced step needs to know more, the case is split in two and each half is run anew.
//!
//! Most forced rules are *quiet*: they match nowhere between moves. Then only those that can see what a move has changed
//! can fire, so a walk far from them stays a walk. That is proved by induction: of the start, and of each case's end.
//! So is that a *fleeting* value, such as a mark that one step sets and the next clears, is never there between moves.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::Refusal;
use super::plan::{FINISH, Forced, Node, NodeId, Plan, Step, TableId};
use crate::engine::model::{BYTES_PER_OP, Lists, Model, Op, Source, Term, Value, Values, Var};
use crate::host::Budget;

/// Ops looked at, for each op of the model.
const WORK_PER_OP: usize = 512;
/// Cases of one forced step, and rounds of one `settle`.
const MOST_CASES: usize = 64;
/// These stand in a term for variables that were written, until what is known of them has been folded in.
const COMPUTED: Var = Var::MAX - 1;
const CONSTANT: Var = Var::MAX;

enum Doubt {
    /// It matters whether a variable had one of these values before the move.
    Whether(Var, Values),
    /// Single ops cannot say it, or too many would be needed.
    Unfit,
    /// A table that was taken to be quiet may not be.
    Stirred(TableId),
    /// Values that were taken to be fleeting may stay.
    Lasting(Values),
}

/// An op of a table, for one variable that it reads or writes.
#[derive(Clone, Copy, Default)]
struct Reader {
    op: usize,
    /// Values that it cannot tell apart there.
    alike: Values,
}

struct Fusion<'a> {
    plan: &'a Plan,
    model: &'a Model,
    /// The values that no two cells ever hold at once.
    unique: Values,
    /// The tables that are taken to be quiet, each with the ops that touch each variable.
    quiet: Vec<(TableId, Lists<Reader>)>,
    fleeting: Values,
    fused: Vec<Op>,
    most_ops: usize,
    work_left: usize,
    budget: &'a Budget,
}

/// An op for each way that a whole move can go. Of each of the `unique` values, there is never more than one.
pub fn fuse(plan: &Plan, model: &Model, unique: Values, most_ops: usize, budget: &Budget) -> Result<Vec<Op>, Refusal> {
    let ops = plan.len();
    let (most_ops, work_left) = ((ops * 4).max(most_ops), (ops * WORK_PER_OP).min(1 << 23).max(most_ops * 64));
    let most_ops = budget.affordable(most_ops, BYTES_PER_OP);
    let quiet = plan.forced_tables().into_iter().filter(|&table| is_quiet_at_start(&plan.tables[table], model));
    let quiet = quiet.map(|table| (table, touching(&plan.tables[table], model))).collect();
    let on_board = &model.start[..model.vocabulary.counter_var(0) as usize];
    let fleeting = !on_board.iter().map(|&value| value as Value).collect::<Values>();
    let mut fusion = Fusion { plan, model, unique, quiet, fleeting, fused: Vec::new(), most_ops, work_left, budget };
    while let Err(doubt) = plan.tables[0].iter().try_for_each(|step| fusion.begin(step)) {
        match doubt {
            Doubt::Stirred(table) => fusion.quiet.retain(|quiet| quiet.0 != table),
            Doubt::Lasting(values) => fusion.fleeting = fusion.fleeting & !values,
            Doubt::Whether(..) | Doubt::Unfit => {
                return Err(budget.check().map_or_else(Refusal::from, |()| Refusal::Steps));
            }
        }
        fusion.fused.clear();
    }
    Ok(fusion.fused)
}

fn is_quiet_at_start(table: &[Step], model: &Model) -> bool {
    let read = |var: Var| model.start[var as usize];
    !table.iter().any(|Step { op, .. }| {
        op.tests.iter().all(|&(var, values)| values.has(read(var) as Value))
            && op.guard.as_ref().is_none_or(|guard| guard.value(&read) != Ok(0))
    })
}

/// For each variable, the ops of a table that read or write it.
fn touching(table: &[Step], model: &Model) -> Lists<Reader> {
    let mut pairs = Vec::new();
    for (index, Step { op, .. }) in table.iter().enumerate() {
        let mut touch = |var: Var, alike| pairs.push((var as usize, Reader { op: index, alike }));
        // Like the first value, which for a cell is empty.
        let alike = |var: Var, sees: &dyn Fn(Value) -> Option<i64>| {
            let values = model.domains[var as usize].iter().filter(|_| !model.vocabulary.is_counter(var));
            let first = values.clone().next().map(sees);
            values.filter(|&value| Some(sees(value)) == first).collect()
        };
        op.tests.iter().for_each(|&(var, values)| touch(var, alike(var, &|value| Some(values.has(value).into()))));
        for (var, source) in &op.writes {
            touch(*var, Values::NONE);
            if let Source::Copy(from) = source {
                touch(*from, Values::NONE);
            }
        }
        for term in op.terms() {
            term.every_read(&mut |var, sees| {
                touch(var, alike(var, sees));
                true
            });
        }
    }
    Lists::new(model.domains.len(), pairs.into_iter())
}

impl<'a> Fusion<'a> {
    /// The ops of a forced table that may fire now, in their order.
    fn awake(&mut self, table: TableId, case: &Op) -> Result<Vec<&'a Op>, Doubt> {
        let ops = &self.plan.tables[table];
        let awake: Vec<&Op> = match self.quiet.iter().find(|quiet| quiet.0 == table) {
            Some((_, touching)) => {
                let mut touched = FixedBitSet::with_capacity(ops.len());
                for (var, source) in &case.writes {
                    let met = self.before(case, *var)
                        | match source {
                            Source::Const(value) => Values::of(*value),
                            Source::Copy(from) => self.before(case, *from),
                            Source::Computed(_) => Values::ALL,
                        };
                    let readers = touching.of(*var as usize).iter();
                    touched.extend(readers.filter(|own| !met.is_within(own.alike)).map(|own| own.op));
                }
                touched.ones().map(|index| &ops[index].op).collect()
            }
            None => ops.iter().map(|step| &step.op).collect(),
        };
        self.spend(awake.len() + 1).map(|()| awake)
    }

    fn check_fleeting(&self, case: &Op) -> Result<(), Doubt> {
        let written = case.writes.iter().filter(|write| !self.model.vocabulary.is_counter(write.0));
        let lasting = written.fold(Values::NONE, |all, (var, source)| match source {
            Source::Const(value) => all | Values::of(*value),
            Source::Copy(_) => all,
            Source::Computed(_) => all | self.model.domains[*var as usize],
        });
        if (lasting & self.fleeting).is_empty() { Ok(()) } else { Err(Doubt::Lasting(lasting)) }
    }

    fn check_quiet(&mut self, case: &Op) -> Result<(), Doubt> {
        for nth in 0..self.quiet.len() {
            let table = self.quiet[nth].0;
            if !self.awake(table, case)?.iter().all(|op| self.changes(case, op).is_ok_and(|own| own.is_empty())) {
                return Err(Doubt::Stirred(table));
            }
        }
        Ok(())
    }

    fn spend(&mut self, work: usize) -> Result<(), Doubt> {
        let left = self.work_left.checked_sub(work).ok_or(Doubt::Unfit)?;
        let is_due = std::mem::replace(&mut self.work_left, left) >> 14 != left >> 14;
        if is_due { self.budget.check().map_err(|_| Doubt::Unfit) } else { Ok(()) }
    }

    fn begin(&mut self, Step { op: first, next }: &Step) -> Result<(), Doubt> {
        let is_idle = first.tests.iter().any(|test| self.before(first, test.0).is_empty());
        if is_idle { Ok(()) } else { self.run(first.clone(), *next) }
    }

    fn run(&mut self, mut case: Op, node: NodeId) -> Result<(), Doubt> {
        let plan = self.plan;
        // An error must still be met where a later step fails, so it cannot wait for that step's tests.
        if node != FINISH && case.terms().any(Term::may_fault) || self.fused.len() > self.most_ops {
            return Err(Doubt::Unfit);
        }
        match &plan.nodes[node] {
            Node::Finish(cost) => {
                self.check_fleeting(&case)?;
                self.check_quiet(&case)?;
                case.cost = cost.clone().unwrap_or(case.cost);
                self.fused.push(case);
                Ok(())
            }
            Node::Choose(table) => {
                self.spend(plan.tables[*table].len())?;
                for Step { op, next } in &plan.tables[*table] {
                    if let Some(longer) = self.followed_by(&case, op)? {
                        self.run(longer, *next)?;
                    }
                }
                Ok(())
            }
            Node::Force(steps, next) => {
                self.ends_of(steps, case)?.into_iter().rev().try_for_each(|end| self.run(end, *next))
            }
        }
    }

    /// What forced steps make of each part of a case. Where a doubt is settled, the half in which less is found goes
    /// first, since that shows soonest if the parts are too many.
    fn ends_of(&mut self, steps: &[Forced], case: Op) -> Result<Vec<Op>, Doubt> {
        let (mut open, mut ends, mut parts) = (vec![case], Vec::new(), 1);
        while let Some(case) = open.pop() {
            let mut forced = case.clone();
            match self.force(steps, &mut forced) {
                Ok(_) => ends.push(forced),
                Err(Doubt::Whether(var, values)) => {
                    for half in [values, !values] {
                        let mut case = case.clone();
                        if case.require(var, half & self.before(&case, var), &self.model.domains).is_some() {
                            open.push(case);
                            parts += 1;
                        }
                    }
                }
                Err(Doubt::Unfit | Doubt::Stirred(_) | Doubt::Lasting(_)) => return Err(Doubt::Unfit),
            }
            if parts >= 2 * MOST_CASES {
                return Err(Doubt::Unfit);
            }
        }
        Ok(ends)
    }

    /// The values that a variable can have had before the move.
    fn before(&self, case: &Op, var: Var) -> Values {
        let is_cell =
            |var: Var| var < self.model.vocabulary.floor_var(0) && self.model.domains[var as usize].only().is_none();
        let elsewhere = case.tests.iter().filter(|test| is_cell(var) && is_cell(test.0) && test.0 != var);
        let taken: Values = elsewhere.filter_map(|test| test.1.only()).collect();
        let fleeting = if self.model.vocabulary.is_counter(var) { Values::NONE } else { self.fleeting };
        case.allowed(var, &self.model.domains) & !(taken & self.unique | fleeting)
    }

    /// What a variable holds now, in terms of the state before the move.
    fn source(&self, case: &Op, var: Var) -> Source {
        match case.write_to(var).cloned().unwrap_or(Source::Copy(var)) {
            Source::Copy(from) if let Some(value) = self.before(case, from).only() => Source::Const(value),
            source => source,
        }
    }

    fn may_pass(&self, case: &Op, op: &Op) -> bool {
        op.tests.iter().all(|&(var, values)| match case.write_to(var).unwrap_or(&Source::Copy(var)) {
            Source::Const(value) => values.has(*value),
            Source::Copy(from) => !(self.before(case, *from) & values).is_empty(),
            Source::Computed(_) => true,
        })
    }

    /// A term on the present state, as one on the state before the move.
    fn regressed(&self, case: &Op, term: &Term) -> Result<Term, Doubt> {
        let term = term.rewritten(&|var| match case.write_to(var) {
            None => (var, self.before(case, var)),
            Some(Source::Copy(from)) => (*from, self.before(case, *from)),
            Some(Source::Const(value)) => (CONSTANT, Values::of(*value)),
            Some(Source::Computed(_)) => (COMPUTED, self.model.domains[var as usize]),
        });
        if term.every_read(&mut |var, _| var < COMPUTED) && !term.may_fault() { Ok(term) } else { Err(Doubt::Unfit) }
    }

    /// An op's writes, in terms of the state before the move.
    fn writes(&self, case: &Op, op: &Op) -> Result<SmallVec<[(Var, Source); 4]>, Doubt> {
        let regressed = |(var, source): &(Var, Source)| {
            let source = match source {
                Source::Const(_) => source.clone(),
                Source::Copy(from) => self.source(case, *from),
                Source::Computed(term) => Source::Computed(Box::new(self.regressed(case, term)?)),
            };
            Ok((*var, source))
        };
        op.writes.iter().map(regressed).collect()
    }

    /// `None` if the op cannot follow.
    fn followed_by(&self, case: &Op, op: &Op) -> Result<Option<Op>, Doubt> {
        if !self.may_pass(case, op) {
            return Ok(None);
        }
        let (domains, mut longer) = (&self.model.domains, case.clone());
        for &(var, values) in &op.tests {
            let from = match self.source(case, var) {
                Source::Const(_) => continue,
                Source::Copy(from) => from,
                Source::Computed(_) => return Err(Doubt::Unfit),
            };
            if longer.require(from, values, domains).is_none() {
                return Ok(None);
            }
        }
        if longer.tests.iter().any(|test| self.before(&longer, test.0).is_empty()) {
            return Ok(None);
        }
        if let Some(guard) = &op.guard {
            longer.add_guard(self.regressed(&longer, guard)?);
        }
        for (var, source) in self.writes(&longer, op)? {
            overwrite(&mut longer, var, source)?;
        }
        Ok(longer.simplify(domains, &self.model.vocabulary).map(|()| longer))
    }

    /// The one value that a variable had before the move.
    fn known(&self, case: &Op, var: Var) -> Result<Value, Doubt> {
        let values = self.before(case, var);
        match (values.only(), values.iter().next()) {
            (Some(value), _) => Ok(value),
            (None, Some(first)) if self.model.vocabulary.wide(var).is_none() => {
                Err(Doubt::Whether(var, Values::of(first)))
            }
            _ => Err(Doubt::Unfit),
        }
    }

    fn is_within(&self, case: &Op, var: Var, values: Values) -> Result<bool, Doubt> {
        match self.source(case, var) {
            Source::Const(value) => Ok(values.has(value)),
            Source::Copy(from) if self.before(case, from).is_within(values) => Ok(true),
            Source::Copy(from) if (self.before(case, from) & values).is_empty() => Ok(false),
            Source::Copy(from) => Err(Doubt::Whether(from, values)),
            Source::Computed(_) => Err(Doubt::Unfit),
        }
    }

    /// The number that a regressed term comes to, or `None` for no match.
    fn decided(&self, case: &Op, term: &Term) -> Result<Option<i64>, Doubt> {
        if let Some(&Term::In(var, values)) = term.conjuncts().first() {
            return Err(Doubt::Whether(var, values));
        }
        // What has moved is asked about first: once that is known, the rest may not matter.
        let moved =
            case.writes.iter().filter_map(|write| if let Source::Copy(from) = write.1 { Some(from) } else { None });
        let mut read = moved.filter(|&from| !term.every_read(&mut |var, _| var != from));
        let mut doubt = read.find_map(|var| self.known(case, var).err());
        term.every_read(&mut |var, _| {
            doubt = doubt.take().or_else(|| self.known(case, var).err());
            doubt.is_none()
        });
        doubt.map_or_else(|| Ok(term.value(&|var| self.known(case, var).map_or(0, u64::from)).ok()), Err)
    }

    /// The values that a forced op changes; none if it does not apply.
    fn changes(&self, case: &Op, op: &Op) -> Result<SmallVec<[(Var, Value); 4]>, Doubt> {
        let mut changes = SmallVec::new();
        let is_there =
            |(var, source): &(Var, Source)| matches!(source, Source::Const(_)) && self.source(case, *var) == *source;
        if !self.may_pass(case, op) || op.writes.iter().all(is_there) && !op.terms().any(Term::may_fault) {
            return Ok(changes);
        }
        for &(var, values) in &op.tests {
            if !self.is_within(case, var, values)? {
                return Ok(changes);
            }
        }
        if let Some(guard) = &op.guard
            && self.decided(case, &self.regressed(case, guard)?)?.unwrap_or(0) == 0
        {
            return Ok(changes);
        }
        for (var, source) in self.writes(case, op)? {
            let value = match source {
                _ if self.model.vocabulary.wide(var).is_some() => return Err(Doubt::Unfit),
                Source::Const(value) => value,
                Source::Copy(from) => self.known(case, from)?,
                Source::Computed(term) => {
                    match self.decided(case, &term)?.and_then(|number| self.model.vocabulary.value_for(var, number)) {
                        Some(value) => value as Value,
                        None => return Ok(SmallVec::new()),
                    }
                }
            };
            if !self.is_within(case, var, Values::of(value))? {
                changes.push((var, value));
            }
        }
        Ok(changes)
    }

    /// Whether any op fired.
    fn force(&mut self, steps: &[Forced], case: &mut Op) -> Result<bool, Doubt> {
        let mut has_fired = false;
        for step in steps {
            has_fired |= match step {
                Forced::First(table) => self.once(*table, case)?,
                Forced::Each(table) => self.each(*table, case)?,
                Forced::Fix(steps) => settle(|| self.force(steps, case))?,
            };
        }
        Ok(has_fired)
    }

    fn once(&mut self, table: TableId, case: &mut Op) -> Result<bool, Doubt> {
        for op in self.awake(table, case)? {
            let changes = self.changes(case, op)?;
            if !changes.is_empty() {
                return changes
                    .into_iter()
                    .try_for_each(|(var, new)| overwrite(case, var, Source::Const(new)))
                    .map(|()| true);
            }
        }
        Ok(false)
    }

    fn each(&mut self, table: TableId, case: &mut Op) -> Result<bool, Doubt> {
        let ops = self.awake(table, case)?;
        let cell = |var: Var| self.model.vocabulary.cell(var);
        let mut all: Vec<(Var, Value)> = Vec::new();
        for op in ops {
            let changes = self.changes(case, op)?;
            if !changes.iter().any(|own| all.iter().any(|other| cell(own.0) == cell(other.0))) {
                all.extend(changes);
            }
        }
        all.iter().try_for_each(|&(var, new)| overwrite(case, var, Source::Const(new))).map(|()| !all.is_empty())
    }
}

fn settle(mut round: impl FnMut() -> Result<bool, Doubt>) -> Result<bool, Doubt> {
    for rounds in 0..MOST_CASES {
        if !round()? {
            return Ok(rounds > 0);
        }
    }
    Err(Doubt::Unfit)
}

fn overwrite(case: &mut Op, var: Var, source: Source) -> Result<(), Doubt> {
    match case.writes.iter_mut().find(|write| write.0 == var) {
        // It may have no match, which would be lost.
        Some((_, Source::Computed(_))) => return Err(Doubt::Unfit),
        Some(write) => write.1 = source,
        None => case.writes.push((var, source)),
    }
    Ok(())
}
