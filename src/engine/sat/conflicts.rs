//! Finds why a choice of actions has no order, and forbids that cause in every later choice.
//!
//! Actions are peeled off one end of the plan for as long as one may stand there. Those that are left wait for each
//! other. Of any set of actions, one is the first and one the last, and that makes a clause of a whole kind of mistake:
//! as a loop formula does for an answer set (Lin and Zhao, 2004).
//!
//! | Clause | Sound because |
//! |---|---|
//! | Not all of the actions that wait for each other | None of them can be first, or none last. |
//! | For a loose loop: its cells are entered from outside | The first action on some cells finds them as they start. |
//! | For too many `bodies`: not the smallest of them, with the cells around them | Nothing else can join those to the rest. |
//! | For a count that is overrun: some action's condition holds in the end | The last action that bears on a condition sees it as it stays. |

use std::collections::{BTreeSet, VecDeque};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::Unfit;
use super::actions::{ActionId, Filling};
use super::encoding::Encoding;
use super::expression::{Expr, Expressions};
use super::flow::{START, Stage};
use super::plan::{Place, Plan, Precedence};
use crate::engine::model::{Value, Values, Var};
use crate::text::sorting::Arranged;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    First,
    Last,
}

/// No solution has these actions, with these flows ending at these stages.
pub struct Conflict {
    /// At which none of them can stand.
    end: End,
    actions: BTreeSet<ActionId>,
    endings: Vec<(usize, Stage)>,
    /// The actions that wait for each other, and the conditions of theirs that fail.
    waiting: Vec<ActionId>,
    failures: Vec<Expr>,
}

/// Why an action cannot be peeled off.
#[derive(Default)]
struct Reason {
    blockers: Vec<Place>,
    flows: Vec<usize>,
    failure: Option<Expr>,
}

/// An order that may work, or conflicts.
pub fn examine(plan: &Plan, expressions: &Expressions) -> Result<Vec<Place>, Vec<Conflict>> {
    let cycles = cycles(plan);
    if !cycles.is_empty() {
        return Err(cycles);
    }
    let [first, last] = [End::First, End::Last].map(|end| Peeling::new(plan, expressions, end).run());
    match (first, last) {
        (Ok(_), Ok(order)) => Ok(order.into_iter().rev().collect()),
        (first, last) => Err([first, last].into_iter().filter_map(Result::err).flatten().collect()),
    }
}

fn components(nodes: usize, edges: impl Iterator<Item = (Place, Place)>) -> Vec<Vec<Place>> {
    let mut graph = DiGraph::<(), (), usize>::with_capacity(nodes, 0);
    graph.extend_with_edges(edges);
    kosaraju_scc(&graph).into_iter().map(|component| component.iter().map(|node| node.index()).collect()).collect()
}

/// Shortest cycles of precedences, so that each action that is on a cycle is on one of them.
fn cycles(plan: &Plan) -> Vec<Conflict> {
    let edges =
        plan.successors.iter().enumerate().flat_map(|(place, all)| all.iter().map(move |one| (place, one.other)));
    let (mut conflicts, mut is_used) = (Vec::new(), vec![false; plan.actions.len()]);
    for root in components(plan.actions.len(), edges).into_iter().filter(|component| component.len() > 1).flatten() {
        if is_used[root] {
            continue;
        }
        let (mut parents, mut queue) = (HashMap::<Place, Precedence>::default(), VecDeque::from([root]));
        while let Some(place) = queue.pop_front().filter(|_| !parents.contains_key(&root)) {
            for edge in &plan.successors[place] {
                parents.entry(edge.other).or_insert_with(|| {
                    queue.push_back(edge.other);
                    Precedence { other: place, flow: edge.flow }
                });
            }
        }

        let back = |edge: &Precedence| (edge.other != root).then(|| parents[&edge.other]);
        let cycle = std::iter::successors(Some(parents[&root]), back).collect_vec();
        cycle.iter().for_each(|edge| is_used[edge.other] = true);
        let places = cycle.iter().map(|edge| edge.other).collect_vec();
        conflicts.push(Conflict::new(plan, End::First, &places, cycle.iter().map(|edge| edge.flow), Vec::new()));
    }
    conflicts
}

struct Peeling<'p> {
    plan: &'p Plan<'p>,
    expressions: &'p Expressions,
    end: End,
    is_peeled: Vec<bool>,
    /// The values that each variable has within the peeled part.
    seen: Vec<Values>,
}

impl<'p> Peeling<'p> {
    fn new(plan: &'p Plan<'p>, expressions: &'p Expressions, end: End) -> Peeling<'p> {
        let mut seen = expressions.domains.clone();
        for (index, flow) in plan.filling.flows.iter().enumerate() {
            let stage = if end == End::First { START } else { plan.last_stage(index) };
            flow.vars.iter().for_each(|&var| seen[var as usize] = Values::of(flow.value(stage, var)));
        }
        Peeling { plan, expressions, end, is_peeled: vec![false; plan.actions.len()], seen }
    }

    /// The actions that must be peeled before one, and those that wait for it.
    fn edges(&self, place: Place) -> [&'p [Precedence]; 2] {
        let (before, after) = (&self.plan.predecessors[place][..], &self.plan.successors[place][..]);
        if self.end == End::First { [before, after] } else { [after, before] }
    }

    /// Whether a condition of an action may hold within the peeled part, going only by the variables that are heeded.
    fn may_hold(&self, place: Place, condition: Expr, is_heeded: impl Fn(Var) -> bool) -> bool {
        self.expressions.may_hold(
            condition,
            &|var| match self.plan.filling.before(&self.plan.action(place).effect, var) {
                Some(value) => Values::of(value),
                None if is_heeded(var) => self.seen[var as usize],
                None => self.expressions.domains[var as usize],
            },
        )
    }

    fn run(mut self) -> Result<Vec<Place>, Vec<Conflict>> {
        let mut blockers = (0..self.is_peeled.len()).map(|place| self.edges(place)[0].len()).collect_vec();
        let mut ready = (0..blockers.len()).filter(|&place| blockers[place] == 0).collect::<VecDeque<_>>();
        if self.end == End::Last {
            ready.make_contiguous().reverse();
        }
        let (mut order, mut refusals) = (Vec::new(), 0);
        while refusals < ready.len()
            && let Some(place) = ready.pop_front()
        {
            if !self.may_hold(place, self.plan.action(place).guard, |_| true) {
                ready.push_back(place);
                refusals += 1;
                continue;
            }

            (self.is_peeled[place], refusals) = (true, 0);
            order.push(place);
            for step in &self.plan.action(place).effect.steps {
                let (flow, stage) =
                    (&self.plan.filling.flows[step.flow], if self.end == End::First { step.to } else { step.from });
                flow.vars.iter().for_each(|&var| {
                    self.seen[var as usize] = self.seen[var as usize] | Values::of(flow.value(stage, var))
                });
            }
            for edge in self.edges(place)[1] {
                blockers[edge.other] -= 1;
                // What an action frees comes next, so that a path is drawn in one go.
                if blockers[edge.other] == 0 {
                    ready.push_front(edge.other);
                }
            }
        }
        if ready.is_empty() { Ok(order) } else { Err(self.conflicts(ready.into())) }
    }

    /// Gives each stuck action a reason, among those at hand where it can. A group that blames no other is a conflict.
    fn conflicts(&self, seeds: Vec<Place>) -> Vec<Conflict> {
        let mut reasons: HashMap<Place, Reason> = HashMap::default();
        for seed in seeds {
            let (mut group, mut open) = (HashSet::from_iter([seed]), vec![seed]);
            while let Some(place) = open.pop() {
                let reason = reasons.entry(place).or_insert_with(|| self.reason(place, &group));
                let blockers = reason.blockers.clone();
                open.extend(blockers.into_iter().filter(|&other| group.insert(other) && !reasons.contains_key(&other)));
            }
        }

        let stuck = reasons.keys().copied().sorted_unstable().collect_vec();
        let edges = stuck.iter().flat_map(|&place| reasons[&place].blockers.iter().map(move |&other| (place, other)));
        let loops = stuck.iter().map(|&place| (place, place));
        let mut conflicts = Vec::new();
        for group in
            components(self.is_peeled.len(), edges.chain(loops)).into_iter().filter(|own| reasons.contains_key(&own[0]))
        {
            let own = || group.iter().map(|place| &reasons[place]);
            if own().flat_map(|reason| &reason.blockers).all(|other| group.contains(other)) {
                let (flows, failures) =
                    (own().flat_map(|reason| &reason.flows), own().filter_map(|reason| reason.failure));
                conflicts.push(Conflict::new(self.plan, self.end, &group, flows.copied(), failures.collect()));
            }
        }
        conflicts
    }

    /// The next action to be peeled of a flow.
    fn blocker(&self, flow: usize) -> Option<Place> {
        let mut left = self.plan.histories[flow].places.iter().copied().filter(|&place| !self.is_peeled[place]);
        if self.end == End::First { left.next() } else { left.next_back() }
    }

    fn reason(&self, place: Place, group: &HashSet<Place>) -> Reason {
        let edges = self.edges(place)[0].iter().filter(|edge| !self.is_peeled[edge.other]);
        if let Some(edge) = edges.min_by_key(|edge| !group.contains(&edge.other)) {
            return Reason { blockers: vec![edge.other], flows: vec![edge.flow], failure: None };
        }
        let conjuncts = self.expressions.conjuncts(&self.plan.action(place).guard).iter();
        let reasons =
            conjuncts.filter(|&&one| !self.may_hold(place, one, |_| true)).map(|&one| self.failure(place, one, group));
        let size = |reason: &Reason| {
            (reason.blockers.iter().filter(|other| !group.contains(other)).count(), reason.flows.len())
        };
        reasons.min_by_key(size).unwrap_or_default()
    }

    /// As few flows as make a condition fail.
    fn failure(&self, place: Place, condition: Expr, group: &HashSet<Place>) -> Reason {
        let filling = self.plan.filling;
        let flows = self.expressions.reads(condition).into_iter().filter_map(|var| filling.flow_of(var)).unique();
        let doubtful = flows
            .arranged_by_key(|&flow| self.blocker(flow).map_or(1, |other| 2 * usize::from(group.contains(&other))));
        let (doubtful, mut dropped) = (doubtful.collect_vec(), HashSet::default());
        for &flow in &doubtful {
            dropped.insert(flow);
            if self.may_hold(place, condition, |var| filling.flow_of(var).is_some_and(|own| !dropped.contains(&own))) {
                dropped.remove(&flow);
            }
        }
        let flows = doubtful.into_iter().filter(|flow| !dropped.contains(flow)).collect_vec();
        Reason {
            blockers: flows.iter().filter_map(|&flow| self.blocker(flow)).collect(),
            flows,
            failure: Some(condition),
        }
    }
}

impl Conflict {
    fn new(
        plan: &Plan,
        end: End,
        places: &[Place],
        flows: impl Iterator<Item = usize>,
        failures: Vec<Expr>,
    ) -> Conflict {
        let endings = flows.unique().map(|flow| (flow, plan.last_stage(flow))).collect_vec();
        let on_flows = endings.iter().flat_map(|&(flow, _)| &plan.histories[flow].places);
        let actions = places.iter().chain(on_flows).map(|&place| plan.actions[place]).collect();
        Conflict { end, actions, endings, waiting: places.iter().map(|&place| plan.actions[place]).collect(), failures }
    }
}

/// The sets of actions whose last one the clauses already speak of.
#[derive(Default)]
pub struct Lessons(HashSet<Vec<ActionId>>);

impl Lessons {
    pub fn learn(&mut self, conflict: &Conflict, encoding: &mut Encoding) -> Result<(), Unfit> {
        if conflict.end == End::First && require_first(conflict, encoding) {
            return Ok(());
        }
        let is_open = |&&(flow, stage): &&(usize, Stage)| !encoding.filling.flows[flow].is_last(stage);
        let endings =
            conflict.endings.iter().filter(is_open).map(|&(flow, stage)| encoding.ends[flow][usize::from(stage)]);
        let all = conflict.actions.iter().map(|&id| encoding.done[id]).chain(endings);
        encoding.circuit.formula.add(all.map(|literal| !literal));
        if conflict.end == End::Last { self.require_last(conflict, encoding) } else { Ok(()) }
    }

    /// The last of the actions that bear on the failed conditions sees them as they are in the end.
    fn require_last(&mut self, conflict: &Conflict, encoding: &mut Encoding) -> Result<(), Unfit> {
        /// Each gets a circuit of its own.
        const MOST_ACTIONS: usize = 512;
        let (filling, circuit) = (&encoding.filling, &mut encoding.circuit);
        let mut among = BTreeSet::from_iter(conflict.waiting.iter().copied());
        for &failure in &conflict.failures {
            let expressions = &circuit.expressions;
            expressions.each_leaf(failure, &mut |leaf, var| {
                among.extend(changers(filling, expressions, leaf, var).into_iter().flatten())
            });
        }
        let among = Vec::from_iter(among);
        if among.len() <= conflict.actions.len() || among.len() > MOST_ACTIONS || !self.0.insert(among.clone()) {
            return Ok(());
        }

        let (mut is_settled, mut may_be_last) = (HashMap::default(), Vec::new());
        for &id in &among {
            let action = &filling.actions[id];
            let [_, may_hold] = circuit.expressions.bracket(action.guard, &mut |expressions, leaf, var| {
                if let Some(value) = filling.before(&action.effect, var) {
                    return Some([expressions.constant(expressions.at(leaf, value)); 2]);
                }
                let is_settled = is_settled.entry(leaf).or_insert_with(|| {
                    changers(filling, expressions, leaf, var)
                        .is_some_and(|all| all.iter().all(|id| among.binary_search(id).is_ok()))
                });
                is_settled.then_some([leaf; 2])
            });
            let may_hold = circuit.literal(may_hold)?;
            may_be_last.push(circuit.formula.all([encoding.done[id], may_hold]));
        }
        let has_last = circuit.formula.any(may_be_last);
        among.iter().for_each(|&id| circuit.formula.add([!encoding.done[id], has_last]));
        Ok(())
    }
}

/// The actions that change a leaf, if it is a function of a flow.
fn changers(filling: &Filling, expressions: &Expressions, leaf: Expr, var: Var) -> Option<Vec<ActionId>> {
    let index = filling.flow_of(expressions.sole_var(leaf)?)?;
    let at = |stage: Stage| expressions.at(leaf, filling.flows[index].value(stage, var));
    let changes = |&id: &ActionId| filling.actions[id].step_on(index).is_some_and(|step| at(step.from) != at(step.to));
    Some(filling.leaving[index].iter().flatten().copied().filter(changes).collect())
}

/// The first action to change any of some flows finds them all as they start. False if that does not rule the conflict
/// out.
fn require_first(conflict: &Conflict, encoding: &mut Encoding) -> bool {
    let (filling, expressions) = (&encoding.filling, &encoding.circuit.expressions);
    let flows: BTreeSet<usize> = conflict.endings.iter().map(|ending| ending.0).collect();
    let possible = |var: Var| match filling.flow_of(var).is_some_and(|flow| flows.contains(&flow)) {
        true => Values::of(filling.model.start[var as usize] as Value),
        false => expressions.domains[var as usize],
    };
    let may_be_first = |&id: &ActionId| {
        let action = &filling.actions[id];
        action.effect.steps.iter().all(|step| step.from == START || !flows.contains(&step.flow))
            && action.tests.iter().all(|&(var, values)| !(values & possible(var)).is_empty())
            && expressions.may_hold(action.guard, &possible)
    };
    let openers = flows.iter().flat_map(|&flow| &filling.leaving[flow][usize::from(START)]).copied();
    let openers = openers.sorted_unstable().dedup().filter(may_be_first).collect_vec();
    if conflict.endings.iter().all(|ending| ending.1 == START) || openers.iter().any(|id| conflict.actions.contains(id))
    {
        return false;
    }

    let is_opened = encoding.any_of(&openers);
    for flow in flows {
        encoding.circuit.formula.add([encoding.ends[flow][usize::from(START)], is_opened]);
    }
    true
}
