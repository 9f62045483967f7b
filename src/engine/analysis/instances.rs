//! Every way in which an op can apply. An abstraction that maps each of them leaves no real move without its image.

use smallvec::SmallVec;

use crate::engine::model::{Halt, Model, Op, Source, Value, Var};

/// The variables that decide what an op does, in all their combinations. Those that it merely tests are not among them.
pub struct Instances<'a> {
    model: &'a Model,
    op: &'a Op,
    /// First those that it writes, in the order of its writes.
    pub vars: SmallVec<[Var; 8]>,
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
        let mut left = most;
        let counted = |op| {
            let instances = Instances::of(model, op)?;
            left = left.checked_sub(instances.combinations())?;
            Some(instances)
        };
        model.flat()?.iter().map(counted).collect()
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
            match written(self.model, self.op, &read) {
                Ok(after) => {
                    visit(&before, &after.iter().map(|&value| value as Value).collect::<SmallVec<[Value; 8]>>())
                }
                Err(Halt::NoMatch) => {}
                Err(Halt::Fault) => return false,
            }
        }
        true
    }
}

/// The values that an op writes, in a state that passes its tests.
pub fn written(model: &Model, op: &Op, read: &impl Fn(Var) -> u64) -> Result<SmallVec<[u64; 8]>, Halt> {
    if let Some(guard) = &op.guard
        && !guard.holds(read)?
    {
        return Err(Halt::NoMatch);
    }
    let value = |(var, source): &(Var, Source)| match source {
        Source::Const(value) => Ok(u64::from(*value)),
        Source::Copy(from) => Ok(read(*from)),
        Source::Computed(term) => model.vocabulary.value_for(*var, term.evaluate(read)?).ok_or(Halt::NoMatch),
    };
    op.writes.iter().map(value).collect()
}
