//! The goal and `never` of a level whose homes do not say everything.

use super::level::Place;
use crate::engine::model::{Model, Term, Value, Var};
use crate::host::Stop;

pub struct Terms {
    goal: Term,
    never: Term,
    /// By variable, its value if it is no cell that a piece is on. The walker is shown where it must end; `never`
    /// cannot see it.
    blanks: Vec<Value>,
    /// By cell.
    vars: Vec<Var>,
    /// By place.
    values: Vec<Value>,
}

impl Terms {
    pub fn new(model: &Model, blank: impl Fn(Var) -> Value, vars: &[Var], values: &[Value]) -> Option<Terms> {
        let is_about_a_cell = |term: &Term| matches!(term, Term::In(var, _) if vars.binary_search(var).is_ok());
        (model.never != Term::FALSE || !model.goal.conjuncts().iter().all(is_about_a_cell)).then(|| Terms {
            goal: model.goal.clone(),
            never: model.never.clone(),
            blanks: (0..model.start.len() as Var).map(blank).collect(),
            vars: vars.to_vec(),
            values: values.to_vec(),
        })
    }

    pub fn has_never(&self) -> bool {
        self.never != Term::FALSE
    }

    pub fn is_goal(&self, occupants: &[Option<Place>]) -> Result<bool, Stop> {
        self.holds(&self.goal, occupants)
    }

    pub fn forbids(&self, occupants: &[Option<Place>]) -> Result<bool, Stop> {
        self.holds(&self.never, occupants)
    }

    fn holds(&self, term: &Term, occupants: &[Option<Place>]) -> Result<bool, Stop> {
        let read = |var: Var| {
            let piece = self.vars.binary_search(&var).ok().and_then(|cell| occupants[cell]);
            piece.map_or(self.blanks[var as usize], |place| self.values[place]).into()
        };
        term.holds(&read).map_err(|_| Stop::Fault)
    }
}
