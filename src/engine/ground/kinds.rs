//! A finer [relaxation](super::relax), which knows which later steps can follow which first ones.

use itertools::Itertools;

use super::relaxation::split_first_step;
use super::{Bound, Effort, Grounder, Refusal};
use crate::engine::core::{Action, CONTENT, Effect, Program, Register, Stmt, Survey, members};
use crate::engine::model::*;
use crate::host::{Budget, Reservation};

pub const MOST_KINDS: usize = 63;

/// Every real move is, for some kind, one of its first ops and then some sequence of its later ones.
pub struct Kind {
    pub first: Vec<Op>,
    pub later: Vec<Op>,
}

/// Moves are of one kind if their later steps are the same. The model is a relaxation of the program.
pub fn kinds(
    program: &Program,
    model: &Model,
    effort: Effort,
    budget: &Budget,
) -> Result<(Vec<Kind>, Reservation), Refusal> {
    let survey = Survey::of(program);
    let mut grounder = Grounder::new(program, &survey, effort, budget)?;
    let mut kinds: Vec<Kind> = Vec::new();
    for action in &program.actions {
        for (first, bound) in cases(action, program) {
            let mut kind = grounder.kind(action, first.as_deref(), bound, &model.domains)?;
            match kinds.iter_mut().find(|known| known.later == kind.later) {
                Some(known) => known.first.append(&mut kind.first),
                None => kinds.push(kind),
            }
            if kinds.len() > MOST_KINDS {
                return Err(Refusal::TooManyMoves);
            }
        }
    }
    Ok((kinds, grounder.memory))
}

/// The ways to do a move's first step, and the symbol that they all leave in a register.
type Case = (Option<Vec<Stmt>>, Option<(Register, i64)>);

/// One for each symbol that the first step can hand on to the later ones, in a register or through a counter.
fn cases(action: &Action, program: &Program) -> Vec<Case> {
    let (first, rest) = split_first_step(action, program);
    let whole = || vec![(first.map(<[Stmt]>::to_vec), None)];
    let Some([Stmt::Rewrite(rewrite)]) = first else { return whole() };
    let mut handed_on = Vec::new();
    rest.iter().for_each(|stmt| stmt.reads(&mut |register| handed_on.push(register)));
    for effect in rewrite.effects.iter().filter(|effect| matches!(effect, Effect::Count(..))) {
        effect.expression().reads(&mut |register| handed_on.push(register));
    }
    let Some((nth, item)) =
        rewrite.query.items().find_position(|item| item.is_solid() && handed_on.contains(&item.symbols[CONTENT]))
    else {
        return whole();
    };
    let case = |symbol| {
        let mut narrowed = rewrite.clone();
        let items = narrowed.query.patterns.iter_mut().flat_map(|pattern| &mut pattern.items);
        items.skip(nth).take(1).for_each(|own| own.classes[CONTENT] = program.alphabet.class([symbol]));
        (Some(vec![Stmt::Rewrite(narrowed)]), Some((item.symbols[CONTENT], symbol.into())))
    };
    members(&item.classes[CONTENT]).map(case).collect()
}

impl Grounder<'_> {
    fn kind(
        &mut self,
        action: &Action,
        first: Option<&[Stmt]>,
        bound: Option<(Register, i64)>,
        domains: &[Values],
    ) -> Result<Kind, Refusal> {
        let (program, mut kind) = (self.program, Kind { first: Vec::new(), later: Vec::new() });
        self.relax_first(action, first, &mut kind.first)?;
        // These go by addresses, and the next case may come to lie where this one did.
        self.laid.clear();
        self.stages.clear();
        bound.into_iter().for_each(|(register, symbol)| self.bind(register, Bound::Known(symbol)));
        let rest = split_first_step(action, program).1.iter().chain(&program.endings[action.ending]);
        self.relax_later(rest, bound.map(|own| own.0), &mut kind.later)?;

        // Only now are the domains narrowed: a slide passes through cells where its piece can never be.
        let vocabulary = &self.model.vocabulary;
        kind.first.retain_mut(|op| op.simplify(domains, vocabulary).is_some());
        // A counter that the first step sets, and no later one, has that value throughout.
        let mut known = domains.to_vec();
        for var in (0..domains.len() as Var).filter(|&var| vocabulary.is_counter(var) && vocabulary.wide(var).is_none())
        {
            if let Ok(Some(&Source::Const(value))) = kind.first.iter().map(|op| op.write_to(var)).all_equal_value()
                && kind.later.iter().all(|op| op.write_to(var).is_none())
            {
                known[var as usize] = Values::of(value);
            }
        }
        kind.later.retain_mut(|op| op.simplify(&known, vocabulary).is_some());
        Ok(kind)
    }
}
