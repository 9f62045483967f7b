//! Every way in which an op can apply. An abstraction that maps each of them leaves no real move without its image.

use smallvec::SmallVec;

use crate::engine::model::{Halt, Model, Op, Source, Value, Var, Vars};
use crate::search::Allowance;

/// The variables that decide what an op does, in all their combinations. Those that it merely tests are not among them.
pub struct Instances<'a> {
    model: &'a Model,
    op: &'a Op,
    /// First those that it writes, in the order of its writes.
    pub vars: Vars,
}

impl<'a> Instances<'a> {
    /// `None` if it reads too much.
    pub fn of(model: &'a Model, op: &'a Op) -> Option<Instances<'a>> {
        let mut vars: SmallVec<[Var; 8]> = op.writes.iter().map(|write| write.0).collect();
        let copied =
            op.writes.iter().filter_map(|write| if let Source::Copy(from) = write.1 { Some(from) } else { None });
        for var in op.term_vars(&model.vocabulary)?.into_iter().chain(copied) {
            if !vars.contains(&var) {
                vars.push(var);
            }
        }
        vars.iter().all(|&var| model.vocabulary.wide(var).is_none()).then_some(Instances { model, op, vars })
    }

    /// Those of all moves, if each is one op and there are at most so many combinations.
    pub fn of_moves(model: &'a Model, most: usize) -> Option<Vec<Instances<'a>>> {
        Instances::of_each(model, model.flat()?, most)
    }

    pub fn of_each(model: &'a Model, ops: impl IntoIterator<Item = &'a Op>, most: usize) -> Option<Vec<Instances<'a>>> {
        let mut left = most;
        let counted = |op| {
            let instances = Instances::of(model, op)?;
            left = left.checked_sub(instances.combinations())?;
            Some(instances)
        };
        ops.into_iter().map(counted).collect()
    }

    /// For visiting them all.
    pub fn pay(&self, allowance: &Allowance) -> Option<()> {
        allowance.spend((self.combinations() * self.vars.len().div_ceil(4)) as u64)
    }

    /// Adds to a list those of the op's variables that it lacks.
    pub fn mention(&self, vars: &mut Vars) {
        for var in self.vars.iter().copied().chain(self.op.tests.iter().map(|test| test.0)) {
            if !vars.contains(&var) {
                vars.push(var);
            }
        }
    }

    pub fn op(&self) -> &'a Op {
        self.op
    }

    pub fn combinations(&self) -> usize {
        self.op.cases(&self.vars, &self.model.domains)
    }

    /// Visits the values of [`Instances::vars`] before, and those that are written. False if some combination raises
    /// an error, which a shortcut must not hide.
    #[must_use]
    pub fn each(&self, mut visit: impl FnMut(&[Value], &[Value])) -> bool {
        let choices: SmallVec<[SmallVec<[Value; 16]>; 8]> =
            self.vars.iter().map(|&var| self.op.allowed(var, &self.model.domains).iter().collect()).collect();
        let mut before: SmallVec<[Value; 8]> = SmallVec::from_elem(0, self.vars.len());
        for mut number in 0..self.combinations() {
            for (value, choices) in before.iter_mut().zip(&choices) {
                (*value, number) = (choices[number % choices.len()], number / choices.len());
            }
            let read = |var| self.vars.iter().position(|&own| own == var).map_or(0, |nth| before[nth].into());
            match self.op.outcome_past_tests(&self.model.vocabulary, &read) {
                Ok(outcome) => {
                    let after: SmallVec<[Value; 8]> = outcome.written.iter().map(|&value| value as Value).collect();
                    visit(&before, &after);
                }
                Err(Halt::NoMatch) => {}
                Err(Halt::Fault) => return false,
            }
        }
        true
    }
}
