//! Grounds rewrites.

use super::{Bound, Emit, Grounder, Refusal};
use crate::engine::core::{CONTENT, Effect, Expr, Rewrite, Write};
use crate::engine::model::*;

/// `None` where the op can never apply.
type Possible = Result<Option<()>, Refusal>;

impl<'a> Grounder<'a> {
    pub(super) fn rewrite(&mut self, rewrite: &Rewrite, emit: &mut Emit<'_, 'a>) -> Result<(), Refusal> {
        self.matches(&rewrite.query, &|_| true, &mut |grounder, mut op, _| {
            if grounder.add_tests(&mut op, &rewrite.query.guard)?.is_none() {
                return Ok(());
            }
            let done =
                grounder.each_effect(&rewrite.effects, &mut |grounder, effect| grounder.effect(&mut op, effect))?;
            if done.is_none() {
                return Ok(());
            }
            // Each term is simplified and tried for a split several times over.
            grounder.spend(op.terms().count() * 2)?;
            emit(grounder, op)
        })
    }

    /// Visits the effects with their loops unrolled, until `visit` gives `None`.
    pub(super) fn each_effect<'e>(
        &mut self,
        effects: &'e [Effect],
        visit: &mut dyn FnMut(&mut Self, &'e Effect) -> Possible,
    ) -> Possible {
        for effect in effects {
            let Effect::ForEach(index, times, inner) = effect else {
                if visit(self, effect)?.is_none() {
                    return Ok(None);
                }
                continue;
            };
            for nth in 0..self.term(times)?.constant().expect("the lengths of runs are known") {
                self.bind(*index, Bound::Known(nth));
                if self.each_effect(inner, visit)?.is_none() {
                    return Ok(None);
                }
            }
        }
        Ok(Some(()))
    }

    /// Adds an effect that is no loop. `None` if there is then no match.
    pub(super) fn effect(&mut self, op: &mut Op, effect: &Effect) -> Result<Option<()>, Refusal> {
        match effect {
            Effect::Require(condition) => self.add_tests(op, [condition]),
            Effect::Count(counter, number) => {
                let number = self.knowing(op, |grounder| grounder.term(number))?;
                op.writes.push((self.model.vocabulary.counter_var(*counter), Source::Computed(Box::new(number))));
                Ok(Some(()))
            }
            Effect::Write(write) => match self.locate(&write.place) {
                Some(cell) => self.write(op, self.var(write.layer, cell), write),
                None => Ok(Some(())),
            },
            Effect::ForEach(..) => unreachable!("loops are unrolled"),
        }
    }

    fn write(&mut self, op: &mut Op, var: Var, write: &Write) -> Result<Option<()>, Refusal> {
        let source = match &write.symbol {
            Expr::Const(symbol) => Source::Const(*symbol as Value),
            Expr::Symbol(source) => match self.read(source) {
                Bound::Live(from) => Source::Copy(from),
                Bound::Known(symbol) => Source::Const(symbol as Value),
                Bound::Edge => Source::Const(VOID),
            },
            computed => match self.knowing(op, |grounder| grounder.term(computed))? {
                Term::Const(symbol) => Source::Const(symbol as Value),
                Term::Halt(Halt::NoMatch) => Source::Const(VOID),
                term => Source::Computed(Box::new(term)),
            },
        };
        // An error that comes first must still be met where this write has no match.
        let follows_error = || op.terms().any(Term::may_fault);
        match source {
            Source::Copy(from) if from == var => {}
            Source::Const(VOID) if !follows_error() => return Ok(None),
            Source::Const(VOID) => op.writes.push((var, Source::Computed(Box::new(Term::Halt(Halt::NoMatch))))),
            source if write.layer == CONTENT && !self.model.vocabulary.shapes.is_empty() => {
                return self.write_among_rigid(op, var, source);
            }
            source => op.writes.push((var, source)),
        }
        Ok(Some(()))
    }

    fn write_among_rigid(&self, op: &mut Op, var: Var, source: Source) -> Result<Option<()>, Refusal> {
        let Model { vocabulary, domains, .. } = &self.model;
        let rigid = !Values::below(vocabulary.shapes[0].first) & Values::below(vocabulary.contents.len() as Value);
        let (new, may_fault) = match &source {
            Source::Const(value) => (Values::of(*value), false),
            Source::Copy(from) => (op.allowed(*from, domains), false),
            Source::Computed(term) => (term.outcomes(&|var| domains[var as usize]), term.may_fault()),
        };
        let (is_over_rigid, makes_rigid) = (!(op.allowed(var, domains) & rigid).is_empty(), !(new & rigid).is_empty());
        if (is_over_rigid || makes_rigid) && (may_fault || op.terms().any(Term::may_fault)) {
            return Err(Refusal::WritesRigid);
        }
        match source {
            Source::Const(value) if makes_rigid => {
                let label = vocabulary.label(value);
                return Ok(op.require(var, vocabulary.contents_where(|other| other == label), domains));
            }
            Source::Copy(_) if makes_rigid && is_over_rigid => return Err(Refusal::WritesRigid),
            Source::Computed(_) if makes_rigid => return Err(Refusal::WritesRigid),
            Source::Copy(from) if op.require(from, !rigid, domains).is_none() => return Ok(None),
            source => op.writes.push((var, source)),
        }
        Ok(op.require(var, !rigid, domains))
    }
}
