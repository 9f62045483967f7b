//! Variables that never come back to a value: their domain transition graphs have no cycle.

use itertools::Itertools;
use smallvec::SmallVec;

use super::cases::outcome;
use crate::engine::model::{Model, Op, Value, Values, Var};

/// An index into [`Flow::stages`]. A set of them is a [`Values`].
pub type Stage = u8;
pub const START: Stage = 0;

/// One variable; or a cell's content and floor, where only the two together never come back.
pub struct Flow {
    pub vars: SmallVec<[Var; 2]>,
    /// The values that the variables can have together.
    stages: Vec<[Value; 2]>,
    /// For each stage, those that can follow it, and itself.
    pub later: Vec<Values>,
}

impl Flow {
    /// `None` if the ops, which are all that write the variables, can lead in a circle.
    pub fn new(vars: &[Var], ops: &[&Op], model: &Model) -> Option<Flow> {
        let mut start = [0; 2];
        vars.iter().zip(&mut start).for_each(|(&var, value)| *value = model.start[var as usize] as Value);
        let mut flow = Flow { vars: vars.into(), stages: vec![start], later: Vec::new() };
        let mut next: Vec<Values> = Vec::new();
        while let Some(&old) = flow.stages.get(next.len()) {
            let mut successors = Values::NONE;
            for op in ops {
                let Some(new) = flow.after(op, old, model).filter(|&new| new != old) else { continue };
                if flow.stage_of(new).is_none() {
                    flow.stages.push(new);
                }
                if flow.stages.len() >= Values::LIMIT {
                    return None;
                }
                successors = successors | Values::of(flow.stage_of(new)?);
            }
            next.push(successors);
        }

        for via in 0..next.len() {
            let onward = next[via];
            next.iter_mut().filter(|own| own.has(via as Stage)).for_each(|own| *own = *own | onward);
        }
        for (stage, beyond) in (0..).zip(next) {
            if beyond.has(stage) {
                return None;
            }
            flow.later.push(beyond | Values::of(stage));
        }
        Some(flow)
    }

    fn stage_of(&self, values: [Value; 2]) -> Option<Stage> {
        self.stages.iter().position(|&own| own == values).map(|stage| stage as Stage)
    }

    fn after(&self, op: &Op, mut values: [Value; 2], model: &Model) -> Option<[Value; 2]> {
        for (&var, value) in self.vars.iter().zip(&mut values) {
            if !op.allowed(var, &model.domains).has(*value) {
                return None;
            }
            if let Some(write) = op.writes.iter().find(|write| write.0 == var) {
                *value = outcome(model, write, *value)?;
            }
        }
        Some(values)
    }

    /// Each stage at which an op may apply, with the stage that it leads to. They can be the same.
    pub fn passages(&self, op: &Op, model: &Model) -> Vec<(Stage, Stage)> {
        let passage = |(stage, &values)| Some((stage, self.stage_of(self.after(op, values, model)?)?));
        (0..).zip(&self.stages).filter_map(passage).collect_vec()
    }

    pub fn stages(&self) -> std::ops::Range<Stage> {
        0..self.stages.len() as Stage
    }

    pub fn value(&self, stage: Stage, var: Var) -> Value {
        self.stages[usize::from(stage)][usize::from(var != self.vars[0])]
    }

    pub fn stages_with(&self, var: Var, values: Values) -> Values {
        self.stages().filter(|&stage| values.has(self.value(stage, var))).collect()
    }

    pub fn is_last(&self, stage: Stage) -> bool {
        self.later[usize::from(stage)].only().is_some()
    }

    /// Whether one of some stages can still come, from a stage on.
    pub fn may_reach(&self, stage: Stage, wanted: Values) -> bool {
        !(self.later[usize::from(stage)] & wanted).is_empty()
    }
}
