//! The clauses that every solution meets: a literal for each action, the flow through each variable, and the goal.
//!
//! | A variable | The clauses know |
//! |---|---|
//! | that never comes back to a value; or a cell whose content and floor together never do | Its path from the start: each value is entered and left at most once. |
//! | that only such moves change, as a clue that counts down or a turn that alternates | The sum of its changes. |
//! | that *loose* moves change, which use nothing up | The values that it has had. |
//!
//! The last state meets the goal and no `never`. An action's condition holds at some time, so it is stated over the values
//! that variables have at any time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::Unfit;
use super::actions::{ActionId, Filling, Role};
use super::circuit::{Circuit, Presence, Reading};
use super::expression::{Expr, Expressions, Node};
use super::flow::{START, Stage};
use super::formula::{Formula, Lit};
use super::ladder::{Ladder, Total};
use crate::engine::model::{Value, Values, Var};
use crate::host::Budget;
use crate::text::sorting::{Arrange, Arranged};

pub struct Encoding<'a> {
    pub filling: Filling<'a>,
    pub circuit: Circuit<'a>,
    /// For each action, that it is done.
    pub done: Vec<Lit>,
    /// For each stage of each flow, that the flow ends there.
    pub ends: Vec<Vec<Lit>>,
    /// Pairs of actions that the goal or a `never` does not allow together.
    pub clashes: Vec<(ActionId, ActionId)>,
}

impl<'a> Encoding<'a> {
    pub fn new(filling: Filling<'a>, expressions: Expressions, budget: &'a Budget) -> Result<Encoding<'a>, Unfit> {
        let mut circuit = Circuit::new(Formula::new(budget), expressions);
        circuit.formula.make_room(filling.actions.len())?;
        let done = filling.actions.iter().map(|_| circuit.formula.fresh()).collect();
        let mut encoding = Encoding { filling, circuit, done, ends: Vec::new(), clashes: Vec::new() };

        (0..encoding.filling.flows.len()).try_for_each(|flow| encoding.add_flow(flow))?;
        encoding.add_tallies()?;
        encoding.add_free_variables();
        (0..encoding.done.len()).try_for_each(|action| encoding.add_support(action))?;
        let conjuncts = encoding.circuit.expressions.conjuncts(&encoding.filling.ending).to_vec();
        conjuncts.into_iter().try_for_each(|conjunct| encoding.require(conjunct))?;
        Ok(encoding)
    }

    /// The literals of some actions, those of one shape together, so that what is learnt of one colour holds for all.
    fn by_shape(&self, actions: &[ActionId]) -> Vec<Vec<Lit>> {
        let mut shapes: BTreeMap<usize, Vec<Lit>> = BTreeMap::new();
        actions.iter().for_each(|&id| shapes.entry(self.filling.actions[id].shape).or_default().push(self.done[id]));
        shapes.into_values().collect()
    }

    pub fn any_of(&mut self, actions: &[ActionId]) -> Lit {
        let shapes = self.by_shape(actions).into_iter().map(|shape| self.circuit.formula.any(shape)).collect_vec();
        self.circuit.formula.any(shapes)
    }

    /// Also lets at most one of them be done.
    pub fn one_of(&mut self, actions: &[ActionId]) -> Result<Lit, Unfit> {
        let (shapes, formula) = (self.by_shape(actions), &mut self.circuit.formula);
        formula.make_room(actions.len() * 8)?;
        let shapes = shapes.iter().map(|shape| formula.one_of(shape)).collect_vec();
        Ok(formula.one_of(&shapes))
    }

    fn add_flow(&mut self, index: usize) -> Result<(), Unfit> {
        let mut stages: Vec<(Stage, Lit, Lit)> = Vec::new();
        for stage in self.filling.flows[index].stages() {
            let [entering, leaving] =
                [&self.filling.entering, &self.filling.leaving].map(|all| all[index][usize::from(stage)].clone());
            let is_entered = if stage == START { self.circuit.formula.truth } else { self.one_of(&entering)? };
            let is_left = self.one_of(&leaving)?;

            let formula = &mut self.circuit.formula;
            formula.add([!is_left, is_entered]);
            if self.filling.endings[index].has(stage) {
                stages.push((stage, is_entered, formula.all([is_entered, !is_left])));
            } else {
                formula.add([!is_entered, is_left]);
                stages.push((stage, is_entered, !formula.truth));
            }
        }

        let (flow, formula) = (&self.filling.flows[index], &mut self.circuit.formula);
        let ends = stages.iter().map(|stage| stage.2).collect_vec();
        // With more than one step in a row, that it ends once follows only by a case for each path.
        if flow.stages().any(|stage| stage != START && !flow.is_last(stage)) {
            let has_ended = formula.one_of(&ends.iter().copied().filter(|&end| end != !formula.truth).collect_vec());
            formula.add([has_ended]);
        }
        for &var in &flow.vars {
            let all =
                stages.iter().map(|&(stage, ever, at_end)| Presence { value: flow.value(stage, var), at_end, ever });
            self.circuit.readings.insert(var, Reading::Listed(all.collect()));
        }
        self.ends.push(ends);
        Ok(())
    }

    fn add_tallies(&mut self) -> Result<(), Unfit> {
        let model = self.filling.model;
        let tallies = (0..)
            .zip(&self.filling.roles)
            .filter(|own| *own.1 == Role::Tally || model.vocabulary.wide(own.0).is_some());
        let mut shifts: BTreeMap<Var, Vec<(ActionId, i64)>> = tallies.map(|(var, _)| (var, Vec::new())).collect();
        for (id, action) in self.filling.actions.iter().enumerate() {
            action.effect.shifts.iter().for_each(|&(var, shift)| shifts.entry(var).or_default().push((id, shift)));
        }

        for (var, shifts) in shifts {
            let mut parts = self.weigh(&shifts)?;
            let (formula, domain) = (&mut self.circuit.formula, self.circuit.expressions.domains[var as usize]);
            parts.push(Ladder::constant(model.start[var as usize] as i64, formula));
            let mut total = Total::new(parts);
            let (low, high) = match model.vocabulary.wide(var) {
                Some(greatest) => (0, greatest as i64),
                None => domain.iter().map(i64::from).minmax().into_option().unwrap_or_default(),
            };
            let (is_enough, is_too_great) = (total.at_least(low, formula)?, total.at_least(high + 1, formula)?);
            formula.add([is_enough]);
            formula.add([!is_too_great]);
            self.circuit.readings.insert(var, Reading::Counted(total));
        }
        Ok(())
    }

    /// A free variable ends at a value that it has had, and has one only from the start or by an action.
    fn add_free_variables(&mut self) {
        for (var, _) in (0..).zip(&self.filling.roles).filter(|own| *own.1 == Role::Free) {
            let (formula, mut all) = (&mut self.circuit.formula, Vec::new());
            for value in self.circuit.expressions.domains[var as usize].iter() {
                let actions = self.filling.actions.iter().zip(&self.done);
                let setting =
                    actions.filter(|own| own.0.effect.switches.iter().any(|one| (one.0, one.2) == (var, value)));
                let is_start = formula.constant(self.filling.model.start[var as usize] == u64::from(value));
                let (ever, at_end) = (formula.any(setting.map(|own| *own.1).chain([is_start])), formula.fresh());
                formula.add([!at_end, ever]);
                all.push(Presence { value, at_end, ever });
            }
            let has_ended = formula.one_of(&all.iter().map(|one| one.at_end).collect_vec());
            formula.add([has_ended]);
            self.circuit.readings.insert(var, Reading::Listed(all));
        }
    }

    /// Numbers that add up to the weights of the actions that are done. Actions that leave the same stage exclude
    /// each other, so they share a number. Those stages go first that no other action leaves.
    pub fn weigh(&mut self, weights: &[(ActionId, i64)]) -> Result<Vec<Ladder>, Unfit> {
        let (filling, mut left) = (&self.filling, BTreeMap::from_iter(weights.iter().copied()));
        let steps = left.keys().flat_map(|&id| &filling.actions[id].effect.steps);
        let stages = steps.map(|step| (step.flow, usize::from(step.from))).sorted_unstable().dedup_with_count();
        let rank = |&(count, (flow, stage)): &(usize, (usize, usize))| {
            (count < filling.leaving[flow][stage].len(), Reverse(count))
        };

        let mut groups = Vec::new();
        for (_, (flow, stage)) in stages.arranged_by_key(rank) {
            groups.push(filling.leaving[flow][stage].iter().filter_map(|id| left.remove_entry(id)).collect_vec());
        }
        groups.extend(left.into_iter().map(|loose| vec![loose]));
        groups.retain(|group| !group.is_empty());
        groups.arrange_by_key(|group| filling.actions[group[0].0].effect.steps.first().copied());

        let mut parts = Vec::new();
        for group in groups {
            let mut by_weight: BTreeMap<i64, Vec<ActionId>> = BTreeMap::new();
            group.iter().for_each(|&(id, weight)| by_weight.entry(weight).or_default().push(id));
            let mut cases = Vec::new();
            for (weight, actions) in by_weight {
                cases.push((weight, self.one_of(&actions)?));
            }
            let formula = &mut self.circuit.formula;
            cases.push((0, !formula.any(cases.iter().map(|case| case.1))));
            parts.push(Ladder::of_cases(cases, formula));
        }
        Ok(parts)
    }

    /// What an action asks of other variables must be so at some time.
    fn add_support(&mut self, id: ActionId) -> Result<(), Unfit> {
        let (filling, circuit, action) = (&self.filling, &mut self.circuit, &self.filling.actions[id]);
        let is_start = |var: Var, values: Values| values.has(filling.model.start[var as usize] as Value);
        for &(var, values) in action.tests.iter().filter(|test| !is_start(test.0, test.1)) {
            let is_visited = circuit.visits(var, values);
            circuit.formula.add([!self.done[id], is_visited]);
        }
        if circuit.expressions.holds(action.guard, &filling.model.start) {
            return Ok(());
        }

        let [_, may_hold] = circuit.expressions.bracket(action.guard, &mut |expressions, leaf, var| {
            if let Some(value) = filling.before(&action.effect, var) {
                return Some([expressions.constant(expressions.at(leaf, value)); 2]);
            }
            let Node::In(_, values) = *expressions.node(leaf) else { return None };
            let [may_fail, may_hold] = [expressions.domains[var as usize] & !values, values].map(|values| {
                let is_sure = is_start(var, values) || filling.roles[var as usize] == Role::Tally;
                if is_sure { expressions.constant(1) } else { expressions.visits(var, values) }
            });
            Some([expressions.not(may_fail), may_hold])
        });
        let may_hold = circuit.literal(may_hold)?;
        circuit.formula.add([!self.done[id], may_hold]);
        Ok(())
    }

    fn require(&mut self, condition: Expr) -> Result<(), Unfit> {
        let mut is_opaque = false;
        let expressions = &self.circuit.expressions;
        expressions.each_leaf(condition, &mut |leaf, _| is_opaque |= expressions.sole_var(leaf).is_none());
        if let [a, b] = expressions.reads(condition)[..]
            && !is_opaque
        {
            return self.require_of_pair(condition, [a, b]);
        }
        let holds = self.circuit.literal(condition)?;
        self.circuit.formula.add([holds]);
        Ok(())
    }

    /// A condition on two variables needs no gates: each value of one rules out values of the other.
    fn require_of_pair(&mut self, condition: Expr, vars: [Var; 2]) -> Result<(), Unfit> {
        /// Beyond so many, one clause that lists what is left says more than a clause for each.
        const MOST_RULED_OUT: usize = 2;
        let domains = vars.map(|var| self.circuit.expressions.domains[var as usize]);
        self.circuit.formula.make_room(domains[0].len() * MOST_RULED_OUT)?;
        for own in domains[0].iter() {
            let fails = |&other: &Value| {
                self.circuit.expressions.value(condition, &|var| if var == vars[0] { own } else { other }.into()) == 0
            };
            let ruled_out: Values = domains[1].iter().filter(fails).collect();
            if ruled_out.is_empty() {
                continue;
            }

            let is_own = self.circuit.ends_at(vars[0], own.into())?;
            if ruled_out.len() > MOST_RULED_OUT {
                let left = (domains[1] & !ruled_out).iter().map(|other| self.circuit.ends_at(vars[1], other.into()));
                let left: Vec<Lit> = left.try_collect()?;
                self.circuit.formula.add(left.into_iter().chain([!is_own]));
                continue;
            }
            for other in ruled_out.iter() {
                let is_other = self.circuit.ends_at(vars[1], other.into())?;
                self.circuit.formula.add([!is_own, !is_other]);
                if let (Some(a), Some(b)) = (self.sole_cause(vars[0], own), self.sole_cause(vars[1], other)) {
                    self.clashes.push((a, b));
                }
            }
        }
        Ok(())
    }

    /// The action that gives a variable a value for good, if there is just one.
    fn sole_cause(&self, var: Var, value: Value) -> Option<ActionId> {
        let index = self.filling.flow_of(var)?;
        let flow = &self.filling.flows[index];
        let stage = flow.stages_with(var, Values::of(value)).only().filter(|&stage| flow.is_last(stage))?;
        self.filling.entering[index][usize::from(stage)].iter().copied().exactly_one().ok()
    }

    /// Forbids doing just these of some actions.
    pub fn forbid_choice(&mut self, among: impl Fn(ActionId) -> bool, chosen: &[ActionId]) {
        let differs = |id: ActionId| if chosen.binary_search(&id).is_ok() { !self.done[id] } else { self.done[id] };
        let clause = (0..self.done.len()).filter(|&id| among(id)).map(differs).collect_vec();
        self.circuit.formula.add(clause);
    }

    /// Forbids ending with the values that some variables have in a state.
    pub fn forbid_end(&mut self, vars: impl IntoIterator<Item = Var>, state: &[u64]) -> Result<(), Unfit> {
        let changing = vars.into_iter().filter(|&var| self.filling.roles[var as usize] != Role::Fixed);
        let same: Vec<Lit> = changing.map(|var| self.circuit.ends_at(var, state[var as usize])).try_collect()?;
        self.circuit.formula.add(same.into_iter().map(|same| !same));
        Ok(())
    }
}
