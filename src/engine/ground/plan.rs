//! The ground steps of the moves, each op leading to what follows it, before they are fused.

use foldhash::HashMap;
use itertools::Itertools;

use super::{Bound, Effort, Emit, Grounder, Refusal, slides};
use crate::engine::core::{Action, Program, Register, Rewrite, Stmt};
use crate::engine::model::*;
use crate::text::sorting::Arranged;

pub type NodeId = usize;
/// An index into [`Plan::tables`].
pub type TableId = usize;

/// The node that only ends a move.
pub const FINISH: NodeId = 0;
/// The values of a choice that are tried.
const MOST_CHOICES: u64 = 1 << 12;

pub struct Plan {
    /// The first table holds the first steps of the moves.
    pub tables: Vec<Vec<Step>>,
    pub nodes: Vec<Node>,
}

pub struct Step {
    pub op: Op,
    pub next: NodeId,
}

/// What remains to be done of a move.
pub enum Node {
    /// With a cost that overrules that of the first step. It sees the state before the move.
    Finish(Option<Cost>),
    /// Each op that applies is a way to go on.
    Choose(TableId),
    Force(Vec<Forced>, NodeId),
}

/// Each table is in the order of forced matches.
#[derive(Clone)]
pub enum Forced {
    First(TableId),
    Each(TableId),
    Fix(Vec<Forced>),
}

/// Refuses at once a program that is sure to have no flat model.
pub fn check(program: &Program, effort: Effort) -> Result<(), Refusal> {
    let has_ops = |stmt: &&Stmt| match stmt {
        Stmt::Slide(slide) => slides::is_simple(slide, program),
        Stmt::Shove(_) | Stmt::Star(_) => false,
        Stmt::Choose(..) | Stmt::First(_) | Stmt::Each(_) | Stmt::Fix(_) => effort.most_fused.is_some(),
        Stmt::Fork(_) | Stmt::Rewrite(_) => true,
    };
    if program.statements().iter().all(has_ops) { Ok(()) } else { Err(Refusal::Steps) }
}

impl Plan {
    pub fn is_flat(&self) -> bool {
        self.tables[0].iter().all(|step| step.next == FINISH)
    }

    /// Its steps, in all tables.
    pub fn len(&self) -> usize {
        self.tables.iter().map(Vec::len).sum()
    }

    pub fn into_moves(mut self) -> Vec<Op> {
        self.tables.swap_remove(0).into_iter().map(|step| step.op).collect()
    }

    /// Narrows the model's domains, and drops or simplifies whatever that decides.
    pub fn prune(&mut self, model: &mut Model) {
        model.domains = model.reachable(&self.tables.iter().flatten().map(|step| (&step.op).into()).collect_vec());
        for table in &mut self.tables {
            table.retain_mut(|step| step.op.simplify(&model.domains, &model.vocabulary).is_some());
        }
    }

    pub fn split_terms(&mut self, model: &Model) {
        let mut memory = Vec::new();
        for table in &mut self.tables {
            let Some(room) = model.room_to_split_terms(table.iter().map(|step| &step.op)) else { continue };
            memory.push(room);
            for Step { op, next } in std::mem::take(table) {
                table.extend(model.split_on_terms(op).into_iter().map(|op| Step { op, next }));
            }
        }
    }

    /// Gives a forced op an op for each way to meet its guard, so that a move wakes only those near what it changes.
    pub fn split_forced_guards(&mut self, model: &Model) {
        for table in self.forced_tables() {
            for Step { op, next } in std::mem::take(&mut self.tables[table]) {
                // Where several ways are met it applies as often, which only a computed number would show.
                let is_idempotent = !op.writes.iter().any(|write| matches!(write.1, Source::Computed(_)));
                let ways = op.guard.as_ref().filter(|own| is_idempotent && !own.may_fault()).map(|own| own.disjuncts());
                let Some(ways) = ways.filter(|ways| ways.len() > 1) else {
                    self.tables[table].push(Step { op, next });
                    continue;
                };
                for way in ways {
                    let (tests, writes) = (op.tests.clone(), op.writes.clone());
                    let mut op = Op { tests, writes, ..Op::default() };
                    op.add_guard(way.clone());
                    if op.simplify(&model.domains, &model.vocabulary).is_some() {
                        self.tables[table].push(Step { op, next });
                    }
                }
            }
        }
    }

    /// At any depth.
    pub fn forced_tables(&self) -> Vec<TableId> {
        let outer =
            self.nodes.iter().filter_map(|node| if let Node::Force(steps, _) = node { Some(steps) } else { None });
        let (mut open, mut tables) = (outer.flatten().collect_vec(), Vec::new());
        while let Some(step) = open.pop() {
            match step {
                Forced::First(table) | Forced::Each(table) => tables.push(*table),
                Forced::Fix(inner) => open.extend(inner),
            }
        }
        tables.into_iter().arranged().dedup().collect()
    }
}

/// Plans one action after another.
struct Planner<'a> {
    plan: Plan,
    /// By the index of an ending.
    endings: HashMap<usize, Vec<Forced>>,
    action: &'a Action,
    /// For each step of the action, the registers that earlier steps bind and that it or a later one reads.
    carried: Vec<Vec<Register>>,
    /// The node for the steps from one on, by what those registers hold.
    continuations: HashMap<(usize, Vec<Bound>), NodeId>,
}

impl<'a> Grounder<'a> {
    pub(super) fn plan(&mut self) -> Result<Plan, Refusal> {
        let (mut plan, mut endings) =
            (Plan { tables: vec![Vec::new()], nodes: vec![Node::Finish(None)] }, HashMap::default());
        for action in &self.program.actions {
            let mut planner =
                Planner { plan, endings, action, carried: carried(action), continuations: HashMap::default() };
            let mut first = std::mem::take(&mut planner.plan.tables[0]);
            let begun = first.len();
            if action.steps.first().is_some_and(|stmt| !stmt.is_forced()) {
                planner.choices(self, 0, &mut first)?;
            } else {
                let op = Op { cost: planner.first_cost(self)?, ..Op::default() };
                first.push(Step { op, next: planner.continuation(self, 0)? });
            }
            first[begun..].iter_mut().for_each(|step| step.op.origin = action.origin);
            (plan, endings) = (planner.plan, planner.endings);
            plan.tables[0] = first;
        }
        Ok(plan)
    }

    /// The ways to do a statement that is not forced.
    pub(super) fn ways(&mut self, stmt: &Stmt, emit: &mut Emit<'_, 'a>) -> Result<(), Refusal> {
        match stmt {
            Stmt::Fork(ways) => ways.iter().try_for_each(|way| self.ways(way, emit)),
            Stmt::Rewrite(rewrite) => self.rewrite(rewrite, emit),
            Stmt::Slide(slide) => self.slide(slide, emit),
            Stmt::Choose(register, range) => {
                let bounds = self.program.bounds(&range[0]).zip(self.program.bounds(&range[1]));
                let ((least, _), (_, most)) = bounds.ok_or(Refusal::Steps)?;
                if most > least && most.abs_diff(least) >= MOST_CHOICES {
                    return Err(Refusal::TooManyMoves);
                }
                let [low, high] = [self.term(&range[0])?, self.term(&range[1])?];
                for number in least..=most {
                    self.spend(1)?;
                    let at_most = |pair| Term::compare(crate::puzzle::Comparison::AtMost, pair);
                    let mut op = Op::default();
                    op.add_guard(Term::all(
                        [[low.clone(), Term::Const(number)], [Term::Const(number), high.clone()]].map(at_most),
                    ));
                    self.bind(*register, Bound::Known(number));
                    emit(self, op)?;
                }
                Ok(())
            }
            _ => unreachable!("`check` has refused it"),
        }
    }

    /// One op for each way to fix the registers that hold whatever is in a variable now.
    fn fix(&mut self, registers: &[Register], op: Op, emit: &mut Emit<'_, 'a>) -> Result<(), Refusal> {
        let Some((&register, rest)) = registers.split_first() else { return emit(self, op) };
        let Bound::Live(var) = self.registers[register.0] else { return self.fix(rest, op, emit) };
        for value in op.allowed(var, &self.model.domains).iter() {
            self.spend(1)?;
            let mut case = op.clone();
            case.require(var, Values::of(value), &self.model.domains);
            self.bind(register, Bound::Known(value.into()));
            self.fix(rest, case, emit)?;
        }
        self.bind(register, Bound::Live(var));
        Ok(())
    }
}

/// Whether the cost may need what later steps bind, and so is taken at the move's end.
fn is_costed_late(action: &Action) -> bool {
    action.steps.len() > 1 && action.cost.constant().is_none()
}

fn carried(action: &Action) -> Vec<Vec<Register>> {
    let needed = |first: usize| {
        let (mut bound, mut read) = (Vec::new(), Vec::new());
        action.steps[..first].iter().for_each(|stmt| stmt.walk(&mut |stmt| bound.extend(stmt.binds())));
        action.steps[first..].iter().for_each(|stmt| stmt.reads(&mut |register| read.push(register)));
        if is_costed_late(action) {
            action.cost.reads(&mut |register| read.push(register));
        }
        read.into_iter().arranged().dedup().filter(|register| bound.contains(register)).collect()
    };
    (0..=action.steps.len()).map(needed).collect()
}

impl Planner<'_> {
    fn node(&mut self, node: Node) -> NodeId {
        self.plan.nodes.push(node);
        self.plan.nodes.len() - 1
    }

    fn table(&mut self, steps: Vec<Step>) -> TableId {
        self.plan.tables.push(steps);
        self.plan.tables.len() - 1
    }

    fn first_cost(&self, grounder: &mut Grounder) -> Result<Cost, Refusal> {
        if is_costed_late(self.action) { Ok(Cost::Fixed(1)) } else { Ok(grounder.term(&self.action.cost)?.into()) }
    }

    /// Appends the ops of one step, each leading on to the steps after it.
    fn choices(&mut self, grounder: &mut Grounder, nth: usize, into: &mut Vec<Step>) -> Result<(), Refusal> {
        let (carried, mut usual_next) = (self.carried[nth + 1].clone(), None);
        grounder.ways(&self.action.steps[nth], &mut |grounder, mut op| {
            if nth == 0 {
                op.cost = grounder.knowing(&op, |grounder| self.first_cost(grounder))?;
            }
            grounder.fix(&carried, op, &mut |grounder, op| {
                let next = usual_next.map_or_else(|| self.continuation(grounder, nth + 1), Ok)?;
                usual_next = carried.is_empty().then_some(next);
                into.push(Step { op, next });
                Ok(())
            })
        })
    }

    /// The node for the steps from one on.
    fn continuation(&mut self, grounder: &mut Grounder, nth: usize) -> Result<NodeId, Refusal> {
        let key = (nth, self.carried[nth].iter().map(|register| grounder.registers[register.0]).collect());
        if let Some(&known) = self.continuations.get(&key) {
            return Ok(known);
        }
        grounder.spend(1)?;
        let node = match self.action.steps.get(nth) {
            None => self.ending(grounder)?,
            Some(stmt) if stmt.is_forced() => {
                let force = Node::Force(
                    self.forced(grounder, std::slice::from_ref(stmt))?,
                    self.continuation(grounder, nth + 1)?,
                );
                self.node(force)
            }
            Some(_) => {
                let mut steps = Vec::new();
                self.choices(grounder, nth, &mut steps)?;
                let table = self.table(steps);
                self.node(Node::Choose(table))
            }
        };
        self.continuations.insert(key, node);
        Ok(node)
    }

    fn ending(&mut self, grounder: &mut Grounder) -> Result<NodeId, Refusal> {
        let (action, mut finish) = (self.action, FINISH);
        if is_costed_late(action) {
            finish = self.node(Node::Finish(Some(grounder.term(&action.cost)?.into())));
        }
        let ending = &grounder.program.endings[action.ending];
        if ending.is_empty() {
            return Ok(finish);
        }
        if !self.endings.contains_key(&action.ending) {
            let forced = self.forced(grounder, ending)?;
            self.endings.insert(action.ending, forced);
        }
        Ok(self.node(Node::Force(self.endings[&action.ending].clone(), finish)))
    }

    fn forced(&mut self, grounder: &mut Grounder, statements: &[Stmt]) -> Result<Vec<Forced>, Refusal> {
        let ground = |stmt: &Stmt| match stmt {
            Stmt::First(rewrites) => self.rewrites(grounder, rewrites).map(Forced::First),
            Stmt::Each(rewrites) => self.rewrites(grounder, rewrites).map(Forced::Each),
            Stmt::Fix(inner) => self.forced(grounder, inner).map(Forced::Fix),
            _ => unreachable!("`check` has refused it"),
        };
        statements.iter().map(ground).collect()
    }

    fn rewrites(&mut self, grounder: &mut Grounder, rewrites: &[Rewrite]) -> Result<TableId, Refusal> {
        let mut steps = Vec::new();
        for rewrite in rewrites {
            grounder.rewrite(rewrite, &mut |_, op| {
                steps.push(Step { op, next: FINISH });
                Ok(())
            })?;
        }
        Ok(self.table(steps))
    }
}
