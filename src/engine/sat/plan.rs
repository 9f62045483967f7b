//! A choice of actions: the path that it takes through each flow, and which action must come before which.

use super::actions::{Action, ActionId, Filling};
use super::flow::{START, Stage};
use crate::engine::model::{Value, Var};

/// An index into [`Plan::actions`].
pub type Place = usize;

pub struct Plan<'f> {
    pub filling: &'f Filling<'f>,
    /// None is loose.
    pub actions: Vec<ActionId>,
    pub histories: Vec<History>,
    /// For each action, those that must come after it, and those that must come before.
    pub successors: Vec<Vec<Precedence>>,
    pub predecessors: Vec<Vec<Precedence>>,
}

pub struct History {
    /// From the start on. There is one more than there are actions.
    pub stages: Vec<Stage>,
    pub places: Vec<Place>,
}

#[derive(Clone, Copy)]
pub struct Precedence {
    pub other: Place,
    /// The flow whose history is the reason.
    pub flow: usize,
}

impl<'f> Plan<'f> {
    /// The actions make one path from the start in each flow.
    pub fn new(filling: &'f Filling<'f>, chosen: &[ActionId]) -> Plan<'f> {
        let actions: Vec<ActionId> = chosen.iter().copied().filter(|&id| !filling.actions[id].is_loose()).collect();
        let mut steps = vec![Vec::new(); filling.flows.len()];
        for (place, &id) in actions.iter().enumerate() {
            filling.actions[id].effect.steps.iter().for_each(|step| steps[step.flow].push((place, *step)));
        }
        let histories = steps.iter().map(|steps| {
            let mut history = History { stages: vec![START], places: Vec::new() };
            while let Some((place, step)) = steps.iter().find(|own| Some(&own.1.from) == history.stages.last()) {
                history.places.push(*place);
                history.stages.push(step.to);
            }
            history
        });

        let edges = vec![Vec::new(); actions.len()];
        let mut plan =
            Plan { filling, actions, histories: histories.collect(), successors: edges.clone(), predecessors: edges };
        plan.add_precedences();
        plan
    }

    fn add_precedences(&mut self) {
        let mut edges = Vec::new();
        for (flow, history) in self.histories.iter().enumerate() {
            edges.extend(history.places.windows(2).map(|pair| (pair[0], pair[1], flow)));
        }
        for place in 0..self.actions.len() {
            for &(var, values) in &self.action(place).tests {
                let Some(flow) = self.filling.flow_of(var) else { continue };
                let History { stages, places } = &self.histories[flow];
                let passes = |&stage: &Stage| values.has(self.filling.flows[flow].value(stage, var));
                if let Some(first @ 1..) = stages.iter().position(passes) {
                    edges.push((places[first - 1], place, flow));
                }
                if let Some(&spoiler) = stages.iter().rposition(passes).and_then(|last| places.get(last)) {
                    edges.push((place, spoiler, flow));
                }
            }
        }
        for (earlier, later, flow) in edges {
            self.successors[earlier].push(Precedence { other: later, flow });
            self.predecessors[later].push(Precedence { other: earlier, flow });
        }
    }

    pub fn action(&self, place: Place) -> &'f Action {
        &self.filling.actions[self.actions[place]]
    }

    pub fn last_stage(&self, flow: usize) -> Stage {
        self.histories[flow].stages.last().copied().unwrap_or(START)
    }

    pub fn last_value(&self, var: Var) -> Option<Value> {
        let flow = self.filling.flow_of(var)?;
        Some(self.filling.flows[flow].value(self.last_stage(flow), var))
    }
}
