//! A level as actions: one for each effect and cost that its ops can have, with all the conditions that allow it.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use itertools::Itertools;
use smallvec::SmallVec;

use super::Unfit;
use super::cases::{self, BYTES_PER_CASE, BYTES_PER_TEST, Cases, MOST_CASES, outcome};
use super::expression::{Expr, Expressions, FALSE, Node, TRUE};
use super::flow::{Flow, START, Stage};
use crate::engine::model::{Model, Op, Source, Value, Values, Var};
use crate::host::{Budget, Reservation};
use crate::puzzle::Sense;
use crate::text::sorting::{Arrange, Arranged};

/// An index into [`Filling::actions`].
pub type ActionId = usize;

/// How the clauses follow a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Fixed,
    /// Value by value, as part of the flow with this index.
    Flow(usize),
    /// Only by the sum of its changes.
    Tally,
    /// Only by the values that it has had, since loose actions change it.
    Free,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Step {
    pub flow: usize,
    pub from: Stage,
    pub to: Stage,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Effect {
    /// Without any, the action is *loose*: it can be done many times.
    pub steps: SmallVec<[Step; 2]>,
    /// What it adds to each tally.
    pub shifts: Vec<(Var, i64)>,
    /// Each free variable that it changes, from what and to what.
    pub switches: Vec<(Var, Value, Value)>,
}

pub struct Action {
    pub effect: Effect,
    pub cost: u64,
    /// With the guard, what it asks beyond the stages that it leaves.
    pub tests: Vec<(Var, Values)>,
    pub guard: Expr,
    /// The same for actions that step on the same flows, and from the start on the same ones, as those do that
    /// differ only in colour.
    pub shape: usize,
    /// The others with its effect, at lower costs.
    pub cheaper: Vec<ActionId>,
}

pub struct Filling<'a> {
    pub model: &'a Model,
    pub roles: Vec<Role>,
    pub flows: Vec<Flow>,
    pub actions: Vec<Action>,
    pub goal: Expr,
    pub never: Expr,
    /// The score as a [loss](crate::search::Loss), if it is to count.
    pub loss: Option<Expr>,
    /// What holds in a solved state.
    pub ending: Expr,
    /// For each flow, the stages that tests on it alone allow it to end at.
    pub endings: Vec<Values>,
    /// The actions at each stage of each flow.
    pub leaving: Vec<Vec<Vec<ActionId>>>,
    pub entering: Vec<Vec<Vec<ActionId>>>,
    memory: Reservation,
}

/// One way to come by an effect.
#[derive(Clone)]
struct Way {
    tests: Vec<(Var, Values)>,
    guard: Expr,
}

impl Action {
    pub fn is_loose(&self) -> bool {
        self.effect.steps.is_empty()
    }

    pub fn step_on(&self, flow: usize) -> Option<Step> {
        self.effect.steps.iter().copied().find(|step| step.flow == flow)
    }
}

impl<'a> Filling<'a> {
    pub fn new(model: &'a Model, sense: Option<Sense>, budget: &Budget) -> Result<(Filling<'a>, Expressions), Unfit> {
        let cases = Cases::of(model, budget)?;
        let (roles, flows) = cast(model, &cases, budget)?;
        let mut expressions = Expressions::new(cases.domains.clone());
        let (goal, never) = (expressions.condition(&model.goal), expressions.condition(&model.never));
        let is_legal = expressions.not(never);
        let ending = expressions.all([goal, is_legal]);
        let loss = sense.zip(model.score.as_ref()).map(|(sense, score)| {
            let score = expressions.number(score).value;
            if sense == Sense::Maximize { expressions.sum([(score, -1)], -1) } else { score }
        });

        let mut endings: Vec<Values> = flows.iter().map(|flow| flow.stages().collect()).collect();
        for &conjunct in expressions.conjuncts(&ending) {
            if let Node::In(var, values) = *expressions.node(conjunct)
                && let Role::Flow(flow) = roles[var as usize]
            {
                endings[flow] = endings[flow] & flows[flow].stages_with(var, values);
            }
        }

        let leaving = flows.iter().map(|flow| vec![Vec::new(); flow.stages().len()]).collect_vec();
        let (actions, entering, memory) = (Vec::new(), leaving.clone(), budget.resources.reservation());
        let mut filling =
            Filling { model, roles, flows, actions, goal, never, loss, ending, endings, leaving, entering, memory };
        filling.add_actions(&cases.ops, &mut expressions, budget)?;
        if expressions.has_overflowed { Err(Unfit::TooLarge) } else { Ok((filling, expressions)) }
    }

    pub fn flow_of(&self, var: Var) -> Option<usize> {
        if let Role::Flow(flow) = self.roles[var as usize] { Some(flow) } else { None }
    }

    /// The value that a variable has just before an effect, if the effect fixes that.
    pub fn before(&self, effect: &Effect, var: Var) -> Option<Value> {
        let flow = self.flow_of(var)?;
        let step = effect.steps.iter().find(|step| step.flow == flow)?;
        Some(self.flows[step.flow].value(step.from, var))
    }

    pub fn is_plain(&self) -> bool {
        !self.actions.iter().any(Action::is_loose)
    }

    /// Sets of actions of which every solution has exactly one: those that leave a start at which the goal does not
    /// hold, and those that come to where it holds for good.
    pub fn needs(&self) -> Vec<Vec<ActionId>> {
        let mut needs = Vec::new();
        for (index, flow) in self.flows.iter().enumerate().filter(|(index, _)| !self.endings[*index].has(START)) {
            let (endings, leaving) = (self.endings[index], &self.leaving[index][usize::from(START)]);
            let beyond = endings.iter().fold(Values::NONE, |all, stage| all | flow.later[usize::from(stage)]);
            let entering = beyond.iter().flat_map(|stage| &self.entering[index][usize::from(stage)]).copied();
            let is_from_outside =
                |&id: &ActionId| self.actions[id].step_on(index).is_some_and(|step| !beyond.has(step.from));
            let arriving = entering.filter(is_from_outside).sorted_unstable().collect_vec();
            if arriving != *leaving {
                needs.push(arriving);
            }
            needs.push(leaving.clone());
        }
        needs
    }

    fn add_actions(&mut self, ops: &[Op], expressions: &mut Expressions, budget: &Budget) -> Result<(), Unfit> {
        let (mut numbers, mut found) = (HashMap::default(), Vec::<(Effect, u64, Vec<Way>)>::new());
        let (mut count, mut bytes) = (0, 0);
        for op in ops {
            let cost = op.cost.fixed().expect("a case has a fixed cost");
            for (effect, way) in self.variants(op, expressions)? {
                (count, bytes) = (count + 1, bytes + BYTES_PER_CASE + way.tests.len() * BYTES_PER_TEST);
                let number = *numbers.entry((effect.clone(), cost)).or_insert(found.len());
                if number == found.len() {
                    found.push((effect, cost, Vec::new()));
                }
                found[number].2.push(way);
            }
            if count > MOST_CASES {
                return Err(Unfit::TooLarge);
            }
            self.memory.cover(bytes + expressions.bytes())?;
            budget.check()?;
        }

        let (mut shapes, mut by_effect) = (HashMap::default(), HashMap::<Effect, Vec<ActionId>>::default());
        for (id, (effect, cost, ways)) in found.into_iter().enumerate() {
            for step in &effect.steps {
                self.leaving[step.flow][usize::from(step.from)].push(id);
                self.entering[step.flow][usize::from(step.to)].push(id);
            }
            let (outline, next) = (effect.steps.iter().map(|step| (step.flow, step.from == START)), shapes.len());
            let shape = *shapes.entry(outline.collect_vec()).or_insert(next);
            let Way { tests, guard } = Way::either(ways, expressions);
            by_effect.entry(effect.clone()).or_default().push(id);
            self.actions.push(Action { effect, cost, tests, guard, shape, cheaper: Vec::new() });
            self.memory.cover(bytes + expressions.bytes())?;
            budget.check()?;
        }
        for twins in by_effect.values().filter(|twins| twins.len() > 1) {
            for &id in twins {
                let cheaper = twins.iter().filter(|&&twin| self.actions[twin].cost < self.actions[id].cost);
                self.actions[id].cheaper = cheaper.copied().collect();
            }
        }
        Ok(())
    }

    /// The effects that an op can have, but for those that change nothing or leave the goal out of reach.
    fn variants(&self, op: &Op, expressions: &mut Expressions) -> Result<Vec<(Effect, Way)>, Unfit> {
        let flows = op.writes.iter().filter_map(|write| self.flow_of(write.0)).sorted_unstable().dedup().collect_vec();
        let is_written =
            |var: Var| op.write_to(var).is_some() || self.flow_of(var).is_some_and(|own| flows.contains(&own));
        let asks =
            |&(var, values): &(Var, Values)| !is_written(var) && !expressions.domains[var as usize].is_within(values);
        let tests = op.tests.iter().copied().filter(asks).collect();
        let guard = op.guard.as_ref().map_or(TRUE, |guard| expressions.condition(guard));

        let mut variants = if guard == FALSE { Vec::new() } else { vec![(Effect::default(), Way { tests, guard })] };
        for &index in &flows {
            let flow = &self.flows[index];
            let mut passages = flow.passages(op, self.model);
            passages.retain(|passage| flow.may_reach(passage.1, self.endings[index]));
            variants = branch(variants, &passages, |effect, way, &(from, to)| match from == to {
                true => way.tests.extend(flow.vars.iter().map(|&var| (var, Values::of(flow.value(from, var))))),
                false => effect.steps.push(Step { flow: index, from, to }),
            })?;
        }
        for write in op.writes.iter().filter(|write| self.flow_of(write.0).is_none()).arranged_by_key(|write| write.0) {
            let var = write.0;
            if self.model.vocabulary.wide(var).is_some() {
                let (shift, is_possible) = self.wide_shift(write, expressions)?;
                for (effect, way) in &mut variants {
                    effect.shifts.extend(Some((var, shift)).filter(|_| shift != 0));
                    way.guard = expressions.all([way.guard, is_possible]);
                }
                continue;
            }

            let mut changes = changes(op, write, self.model, &expressions.domains).collect_vec();
            if self.roles[var as usize] == Role::Free {
                variants = branch(variants, &changes, |effect, way, &(old, new)| {
                    effect.switches.extend(Some((var, old, new)).filter(|_| old != new));
                    way.tests.push((var, Values::of(old)));
                })?;
                continue;
            }
            changes.arrange_by_key(|&change| shift(change));
            let alike = changes.chunk_by(|&a, &b| shift(a) == shift(b)).collect_vec();
            variants = branch(variants, &alike, |effect, way, changes| {
                effect.shifts.extend(Some((var, shift(changes[0]))).filter(|own| own.1 != 0));
                way.tests.push((var, changes.iter().map(|change| change.0).collect()));
            })?;
        }
        if variants.len() > 1 {
            variants.iter_mut().for_each(|(effect, way)| way.guard = self.knowing(effect, way.guard, expressions));
        }
        variants.retain(|(effect, way)| *effect != Effect::default() && way.guard != FALSE);
        Ok(variants)
    }

    /// The same guard, worked out as far as it can be for the values that an effect or its own tests leave no doubt of.
    fn knowing(&self, effect: &Effect, guard: Expr, expressions: &mut Expressions) -> Expr {
        let guard = expressions.given(guard, |var| self.before(effect, var));
        let pin = |&conjunct: &Expr| match *expressions.node(conjunct) {
            Node::In(var, values) => Some((conjunct, var, values.only()?)),
            _ => None,
        };
        let pins = expressions.conjuncts(&guard).iter().filter_map(pin).collect_vec();
        if pins.is_empty() {
            return guard;
        }
        let rest = expressions.given(guard, |var| pins.iter().find(|pin| pin.1 == var).map(|pin| pin.2));
        expressions.all(pins.iter().map(|pin| pin.0).chain([rest]))
    }

    /// What a write adds to a wide counter, and that the result is in its range.
    fn wide_shift(&self, (var, source): &(Var, Source), expressions: &mut Expressions) -> Result<(i64, Expr), Unfit> {
        let (Source::Computed(term), vocabulary) = (source, &self.model.vocabulary) else {
            return Err(Unfit::TooLarge);
        };
        let (low, high) = vocabulary.counters[(var - vocabulary.counter_var(0)) as usize];
        let (old, new) = (expressions.wide(*var, high.abs_diff(low)), expressions.number(term));
        let change = expressions.sum([(new.value, 1), (old, -1)], low.saturating_neg());
        let shift = expressions.as_constant(change).ok_or(Unfit::TooLarge)?;
        let [is_enough, is_too_great] = [low, high.saturating_add(1)].map(|end| expressions.at_least(new.value, end));
        let fits = expressions.not(is_too_great);
        Ok((shift, expressions.all([new.has_value, is_enough, fits])))
    }
}

/// Each variant with each option.
fn branch<T>(
    variants: Vec<(Effect, Way)>,
    options: &[T],
    take: impl Fn(&mut Effect, &mut Way, &T),
) -> Result<Vec<(Effect, Way)>, Unfit> {
    /// For one op. Beyond that, its writes are too blind to what they overwrite.
    const MOST_VARIANTS: usize = 1 << 12;
    if variants.len() * options.len() > MOST_VARIANTS {
        return Err(Unfit::TooLarge);
    }
    let mut branches = Vec::new();
    for variant in variants {
        for ((mut effect, mut way), option) in std::iter::repeat_n(variant, options.len()).zip(options) {
            take(&mut effect, &mut way, option);
            branches.push((effect, way));
        }
    }
    Ok(branches)
}

impl Way {
    /// Its tests are what all the ways ask, and its guard tells them apart.
    fn either(mut ways: Vec<Way>, expressions: &mut Expressions) -> Way {
        if ways.len() == 1 {
            return ways.remove(0);
        }
        let mut asked: BTreeMap<Var, (usize, Values)> = BTreeMap::new();
        for &(var, values) in ways.iter().flat_map(|way| &way.tests) {
            let (count, all) = asked.entry(var).or_default();
            (*count, *all) = (*count + 1, *all | values);
        }
        asked.retain(|_, own| own.0 == ways.len());

        let mut guards = Vec::new();
        for way in ways {
            let further = way.tests.iter().filter(|test| asked.get(&test.0).is_none_or(|own| own.1 != test.1));
            let further = further.map(|&(var, values)| expressions.within(var, values)).collect_vec();
            guards.push(expressions.all(further.into_iter().chain([way.guard])));
        }
        Way { tests: asked.into_iter().map(|(var, own)| (var, own.1)).collect(), guard: expressions.any(guards) }
    }
}

fn changes(op: &Op, write: &(Var, Source), model: &Model, domains: &[Values]) -> impl Iterator<Item = (Value, Value)> {
    op.allowed(write.0, domains).iter().filter_map(move |old| Some((old, outcome(model, write, old)?)))
}

fn shift((old, new): (Value, Value)) -> i64 {
    i64::from(new) - i64::from(old)
}

/// Gives each variable its role.
fn cast(model: &Model, cases: &Cases, budget: &Budget) -> Result<(Vec<Role>, Vec<Flow>), Unfit> {
    let (vocabulary, mut writers) = (&model.vocabulary, vec![Vec::new(); model.domains.len()]);
    for op in &cases.ops {
        op.writes.iter().for_each(|write| writers[write.0 as usize].push(op));
    }
    let mut roles = writers.iter().map(|ops| if ops.is_empty() { Role::Fixed } else { Role::Tally }).collect_vec();
    let written = (0..roles.len() as Var).filter(|&var| roles[var as usize] != Role::Fixed);

    let mut alone = BTreeMap::new();
    for var in written.filter(|&var| vocabulary.wide(var).is_none()) {
        budget.check()?;
        alone.insert(var, Flow::new(&[var], &writers[var as usize], model));
    }
    let mut flows = Vec::new();
    for cell in 0..vocabulary.layout.cells() {
        let vars = [cell as Var, vocabulary.floor_var(cell)];
        if let [Some(None), Some(_)] | [Some(_), Some(None)] = vars.map(|var| alone.get(&var))
            && let Some(flow) = Flow::new(&vars, &vars.map(|var| &writers[var as usize][..]).concat(), model)
        {
            flows.push(flow);
            vars.iter().for_each(|var| drop(alone.remove(var)));
        }
    }

    // A flow that only counts would make the clauses choose an order where any will do.
    let is_firm = |flow: &Flow| !only_counts(flow.vars[0], &writers[flow.vars[0] as usize], model, &cases.domains);
    let (firm, counting): (Vec<Flow>, Vec<Flow>) = alone.into_values().flatten().partition(is_firm);
    flows.extend(firm);
    let appoint = |flows: &[Flow], roles: &mut [Role]| {
        for (index, flow) in flows.iter().enumerate() {
            flow.vars.iter().for_each(|&var| roles[var as usize] = Role::Flow(index));
        }
    };
    appoint(&flows, &mut roles);
    let is_needed = |flow: &Flow| writers[flow.vars[0] as usize].iter().any(|op| may_idle(op, &roles, &flows, model));
    let needed = counting.into_iter().filter(is_needed).collect_vec();
    flows.extend(needed);
    appoint(&flows, &mut roles);

    let loose = cases.ops.iter().filter(|op| may_idle(op, &roles, &flows, model)).flat_map(|op| &op.writes);
    let free = loose.map(|write| write.0).filter(|&var| roles[var as usize] == Role::Tally).collect_vec();
    cases::check_freedom(free.iter().copied(), model, &cases.domains)?;
    free.into_iter().for_each(|var| roles[var as usize] = Role::Free);
    if flows.is_empty() { Err(Unfit::Reversible) } else { Ok((roles, flows)) }
}

/// Whether an op may leave every flow as it is.
fn may_idle(op: &Op, roles: &[Role], flows: &[Flow], model: &Model) -> bool {
    op.writes.iter().all(|write| match roles[write.0 as usize] {
        Role::Flow(flow) => flows[flow].passages(op, model).iter().any(|passage| passage.0 == passage.1),
        Role::Fixed | Role::Tally | Role::Free => true,
    })
}

/// Whether ops that do the same elsewhere add the same to a variable, from different values. Either answer is safe, so
/// it may go by hashes.
fn only_counts(var: Var, writers: &[&Op], model: &Model, domains: &[Values]) -> bool {
    let mut first_value = HashMap::default();
    writers.iter().any(|op| {
        let (own, others): (Vec<_>, Vec<_>) = op.writes.iter().partition(|write| write.0 == var);
        let others = others.into_iter().filter(|write| model.vocabulary.wide(write.0).is_none());
        let others = others.map(|write| (write.0, changes(op, write, model, domains).next())).collect_vec();
        let elsewhere = FixedState::default().hash_one(others);
        let mut own = changes(op, own[0], model, domains).filter(|change| change.0 != change.1);
        own.any(|change| *first_value.entry((elsewhere, shift(change))).or_insert(change.0) != change.0)
    })
}
