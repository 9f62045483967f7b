//! A model of a level whose moves are programs: ops that can do whatever its steps can, in any order.
//!
//! It forgets which step follows which, what one step binds for the next, that a forced step is forced, the
//! conditions of slides, and every condition that scans the board or may raise an error.

use itertools::Itertools;

use super::{Effort, Grounder, Refusal, slides, values_of};
use crate::engine::core::{self, Action, Class, Effect, Expr, Program, Query, Register, Rewrite, Slide, Stmt, Survey};
use crate::engine::model::*;
use crate::host::{Budget, Reservation};
use crate::puzzle::Reach;
use crate::puzzle::board::Direction;

/// The ops that one match may become, where what it writes is forgotten.
const MOST_OUTCOMES: usize = 1 << 10;
/// On a board with more pairs of cells in line, a long slide is taken as single steps.
const MOST_ENDS: usize = 1 << 14;

pub fn relax(program: &Program, effort: Effort, budget: &Budget) -> Result<(Model, Reservation), Refusal> {
    let survey = Survey::of(program);
    let mut grounder = Grounder::new(program, &survey, effort, budget)?;
    let (mut moves, mut rest) = (Vec::new(), Vec::new());
    for action in &program.actions {
        let ((first, later), begun) = (split_first_step(action, program), moves.len());
        grounder.relax_first(action, first, &mut moves)?;
        moves[begun..].iter_mut().for_each(|op| op.origin = action.origin);
        rest.extend(later);
    }

    let mut ops = Vec::new();
    grounder.relax_later(rest.into_iter().chain(program.endings.iter().flatten()), None, &mut ops)?;
    ops.iter_mut().for_each(|op| op.cost = Cost::Fixed(0));

    grounder.model.moves = moves.into();
    grounder.model.later = Some(Later { ops, uniform_cost: program.uniform_cost() });
    grounder.model.prune();
    grounder.add_conditions()?;
    grounder.finish()
}

/// The ways to do a move's first step, if an op can stand for each; and the steps that are left.
pub(super) fn split_first_step<'p>(action: &'p Action, program: &Program) -> (Option<&'p [Stmt]>, &'p [Stmt]) {
    let ways = |stmt: &'p Stmt| if let Stmt::Fork(ways) = stmt { &ways[..] } else { std::slice::from_ref(stmt) };
    let has_ops = |ways: &&[Stmt]| leap(action, program).is_some() || ways.iter().all(|way| has_own_ops(way, program));
    let first = action.steps.first().map(ways).filter(has_ops);
    (first, &action.steps[usize::from(first.is_some())..])
}

/// A move that is one piece's slide along any path.
fn leap<'p>(action: &'p Action, program: &Program) -> Option<&'p Slide> {
    let [Stmt::Slide(slide)] = &action.steps[..] else { return None };
    (slide.reach == Reach::AnyPath && slides::moves_one_piece(slide, program)).then_some(slide)
}

/// Whether one op stands for each way to do it.
fn has_own_ops(stmt: &Stmt, program: &Program) -> bool {
    match stmt {
        Stmt::Rewrite(_) => true,
        Stmt::Slide(slide) => {
            let ends = program.layout.cells() * (program.layout.rows + program.layout.columns);
            slides::is_simple(slide, program) && (slide.reach == Reach::OneCell || ends <= MOST_ENDS)
        }
        _ => false,
    }
}

impl Grounder<'_> {
    /// The ops cost no more than the move.
    pub(super) fn relax_first(
        &mut self,
        action: &Action,
        ways: Option<&[Stmt]>,
        into: &mut Vec<Op>,
    ) -> Result<(), Refusal> {
        if let Some(slide) = leap(action, self.program) {
            return self.leaps(slide, &action.cost, into);
        }
        let (begun, least) =
            (into.len(), self.program.bounds(&action.cost).map_or(0, |(least, _)| least.max(0) as u64));
        into.extend(ways.is_none().then(Op::default));
        ways.into_iter().flatten().try_for_each(|way| self.relax(way, None, into))?;
        into[begun..].iter_mut().for_each(|op| op.cost = Cost::Fixed(least));
        Ok(())
    }

    /// Of what earlier steps have bound, only the `known` register is heeded.
    pub(super) fn relax_later<'s>(
        &mut self,
        steps: impl Iterator<Item = &'s Stmt>,
        known: Option<Register>,
        into: &mut Vec<Op>,
    ) -> Result<(), Refusal> {
        let mut statements = Vec::new();
        for stmt in steps {
            stmt.walk(&mut |stmt| {
                if !statements.contains(&stmt) {
                    statements.push(stmt);
                }
            });
        }
        statements.into_iter().try_for_each(|stmt| self.relax(stmt, known, into))
    }

    /// Appends ops for a statement, without those inside it.
    fn relax(&mut self, stmt: &Stmt, known: Option<Register>, into: &mut Vec<Op>) -> Result<(), Refusal> {
        match stmt {
            Stmt::Slide(slide) if has_own_ops(stmt, self.program) => {
                let pick = Query { patterns: slide.pick.patterns.clone(), ..Query::default() };
                self.slide(&Slide { pick, arrival: Expr::TRUE, ..(**slide).clone() }, &mut |_, op| {
                    into.push(op);
                    Ok(())
                })
            }
            Stmt::Slide(slide) => slide.ways.iter().try_for_each(|&way| self.carries(&slide.movers(), way, into)),
            // A full ring of pieces turns, though none of them has room.
            Stmt::Shove(_) if self.program.layout.wrap => Err(Refusal::Steps),
            Stmt::Shove(shove) => self.carries(&shove.movers, shove.way, into),
            Stmt::Each(rewrites) => {
                let mut together = Vec::new();
                rewrites.iter().try_for_each(|rewrite| self.relax_rewrite(rewrite, known, &mut together))?;
                together.into_iter().try_for_each(|op| self.in_sequence(op, into))
            }
            _ => stmt.rewrites().iter().try_for_each(|rewrite| self.relax_rewrite(rewrite, known, into)),
        }
    }

    /// Whatever slides can be moved one cell at a time, from the front.
    fn carries(&mut self, movers: &Class, way: Direction, into: &mut Vec<Op>) -> Result<(), Refusal> {
        let (layout, movers) = (&self.program.layout, values_of(&self.program.dragged_with(movers)));
        self.spend(layout.cells())?;
        for (from, to) in (0..layout.cells()).filter_map(|from| Some((from as Var, layout.step(from, way)? as Var))) {
            if from != to {
                let (tests, writes) = (
                    [(from, movers), (to, Values::of(EMPTY))],
                    [(from, Source::Const(EMPTY)), (to, Source::Copy(from))],
                );
                into.push(Op { tests: tests.into(), writes: writes.into(), ..Op::default() });
            }
        }
        Ok(())
    }

    fn relax_rewrite(&mut self, rewrite: &Rewrite, known: Option<Register>, into: &mut Vec<Op>) -> Result<(), Refusal> {
        let program = self.program;
        let loops = rewrite
            .effects
            .iter()
            .filter_map(|effect| if let Effect::ForEach(index, ..) = effect { Some(*index) } else { None });
        let own: Vec<Register> = rewrite.query.registers().chain(loops).chain(known).collect();
        let is_local = |expression: &Expr| {
            let is_bound = expression.free_registers().iter().all(|register| own.contains(register));
            is_bound && !expression.has_scan() && !program.may_fault(expression)
        };
        let expressions = rewrite.all_effects().map(Effect::expression).chain(&rewrite.query.tests);
        let local = expressions.filter(|expression| is_local(expression)).map(std::ptr::from_ref).collect_vec();
        let is_local = |expression: &Expr| local.contains(&std::ptr::from_ref(expression));

        let mut written = foldhash::HashMap::default();
        self.matches(&rewrite.query, &is_local, &mut |grounder, mut op, _| {
            let mut forgotten: Vec<(Var, Values)> = Vec::new();
            let matches = grounder.each_effect(&rewrite.effects, &mut |grounder, effect| {
                match effect {
                    _ if is_local(effect.expression()) => return grounder.effect(&mut op, effect),
                    Effect::Write(write) if let Some(cell) = grounder.locate(&write.place) => {
                        let values = written
                            .entry(std::ptr::from_ref(write))
                            .or_insert_with(|| values_of(&grounder.survey.written(write)) & !Values::of(VOID));
                        // Over a rigid piece, the write can only keep it.
                        if write.layer == core::CONTENT && !write.over.is_disjoint(&program.alphabet.rigid()) {
                            return Err(Refusal::WritesRigid);
                        }
                        forgotten.push((grounder.var(write.layer, cell), *values));
                    }
                    Effect::Count(counter, _) => {
                        let var = grounder.model.vocabulary.counter_var(*counter);
                        grounder.model.vocabulary.wide(var).map_or(Ok(()), |_| Err(Refusal::Steps))?;
                        forgotten.push((var, grounder.model.domains[var as usize]));
                    }
                    Effect::Write(_) | Effect::Require(_) | Effect::ForEach(..) => {}
                }
                Ok(Some(()))
            })?;
            if matches.is_some() { grounder.with_outcomes(op, &forgotten, into) } else { Ok(()) }
        })
    }

    /// Appends an op for each way to write one of its values to each of some variables.
    fn with_outcomes(&mut self, op: Op, forgotten: &[(Var, Values)], into: &mut Vec<Op>) -> Result<(), Refusal> {
        let count = forgotten.iter().fold(1_usize, |count, own| count.saturating_mul(own.1.len()));
        if count > MOST_OUTCOMES {
            return Err(Refusal::TooManyMoves);
        }
        self.spend(count)?;
        let each = forgotten.iter().map(|&(var, values)| values.iter().map(move |value| (var, Source::Const(value))));
        for writes in each.multi_cartesian_product() {
            let mut case = op.clone();
            case.writes.extend(writes);
            into.push(case);
        }
        Ok(())
    }

    /// The matches of `each` are all found before any is applied. Of what one reads, only the cells that it changes
    /// are sure to be the same when its turn comes.
    fn in_sequence(&mut self, op: Op, into: &mut Vec<Op>) -> Result<(), Refusal> {
        let Model { domains, vocabulary, .. } = &self.model;
        let new = |source: &Source| match source {
            Source::Const(value) => Values::of(*value),
            Source::Copy(from) => op.allowed(*from, domains),
            Source::Computed(term) => term.outcomes(&|var| domains[var as usize]),
        };
        let is_sure = |(var, source): &(Var, Source)| {
            let is_own = matches!(source, Source::Const(_))
                || matches!(source, Source::Copy(from) if op.write_to(*from).is_some());
            is_own && (op.allowed(*var, domains) & new(source)).is_empty()
        };
        let tests_at = |cells: &[Option<usize>]| {
            op.tests.iter().copied().filter(|test| cells.contains(&vocabulary.cell(test.0))).collect()
        };
        if op.writes.iter().all(is_sure) {
            let cells = op.writes.iter().map(|write| vocabulary.cell(write.0)).collect_vec();
            into.push(Op { tests: tests_at(&cells), writes: op.writes.clone(), ..Op::default() });
            return Ok(());
        }
        let before = into.len();
        for (var, source) in &op.writes {
            // The other layer of the cell may be written first.
            let tests = || op.tests.iter().copied().filter(|test| test.0 == *var).collect();
            into.extend(new(source).iter().map(|value| Op {
                tests: tests(),
                writes: [(*var, Source::Const(value))].into_iter().collect(),
                ..Op::default()
            }));
        }
        self.spend(into.len() - before)
    }
}
