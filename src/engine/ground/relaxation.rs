//! A model of a level whose moves are programs: ops that can do whatever its steps can, in any order.
//!
//! It forgets which step follows which, what one step binds for the next, that a forced step is forced, and every
//! condition that scans the board or may raise an error.

use itertools::Itertools;

use super::{Effort, Grounder, Refusal, slides, values_of};
use crate::engine::core::{self, Class, Effect, Expr, Program, Register, Rewrite, Stmt, Survey};
use crate::engine::model::*;
use crate::host::{Budget, Reservation};
use crate::puzzle::Reach;
use crate::puzzle::board::Direction;

/// The ops that one match may become, where what it writes is forgotten.
const MOST_OUTCOMES: usize = 1 << 10;

pub fn relax(program: &Program, effort: Effort, budget: &Budget) -> Result<(Model, Reservation), Refusal> {
    let survey = Survey::of(program);
    let mut grounder = Grounder::new(program, &survey, effort, budget)?;
    let (mut moves, mut rest) = (Vec::new(), Vec::new());
    for action in &program.actions {
        if let [Stmt::Slide(slide)] = &action.steps[..]
            && slide.reach == Reach::AnyPath
            && slides::moves_one_piece(slide, program)
        {
            let begun = moves.len();
            grounder.leaps(slide, &action.cost, &mut moves)?;
            moves[begun..].iter_mut().for_each(|op| op.origin = action.origin);
            continue;
        }
        let first = action
            .steps
            .first()
            .map(|stmt| if let Stmt::Fork(ways) = stmt { &ways[..] } else { std::slice::from_ref(stmt) });
        let first = first.filter(|ways| ways.iter().all(|way| has_own_ops(way, program)));
        let begun = moves.len();
        match first {
            Some(ways) => ways.iter().try_for_each(|way| grounder.relax(way, &mut moves))?,
            None => moves.push(Op::default()),
        }
        let least = program.bounds(&action.cost).map_or(0, |(least, _)| least.max(0) as u64);
        moves[begun..].iter_mut().for_each(|op| (op.cost, op.origin) = (Cost::Fixed(least), action.origin));
        rest.extend(&action.steps[usize::from(first.is_some())..]);
    }

    let (mut statements, mut ops) = (Vec::new(), Vec::new());
    for stmt in rest.into_iter().chain(program.endings.iter().flatten()) {
        stmt.walk(&mut |stmt| {
            if !statements.contains(&stmt) {
                statements.push(stmt);
            }
        });
    }
    statements.into_iter().try_for_each(|stmt| grounder.relax(stmt, &mut ops))?;
    ops.iter_mut().for_each(|op| op.cost = Cost::Fixed(0));

    grounder.model.moves = moves.into();
    grounder.model.later = Some(Later { ops, uniform_cost: program.uniform_cost() });
    grounder.model.prune();
    grounder.add_conditions()?;
    grounder.finish()
}

/// Whether one op stands for each way to do it.
fn has_own_ops(stmt: &Stmt, program: &Program) -> bool {
    match stmt {
        Stmt::Rewrite(_) => true,
        Stmt::Slide(slide) => slides::is_bare(slide, program),
        _ => false,
    }
}

impl Grounder<'_> {
    /// Appends ops for a statement, without those inside it.
    fn relax(&mut self, stmt: &Stmt, into: &mut Vec<Op>) -> Result<(), Refusal> {
        match stmt {
            Stmt::Slide(slide) if has_own_ops(stmt, self.program) => self.slide(slide, &mut |_, op| {
                into.push(op);
                Ok(())
            }),
            Stmt::Slide(slide) => slide.ways.iter().try_for_each(|&way| self.carries(&slide.movers(), way, into)),
            // A full ring of pieces turns, though none of them has room.
            Stmt::Shove(_) if self.program.layout.wrap => Err(Refusal::Steps),
            Stmt::Shove(shove) => self.carries(&shove.movers, shove.way, into),
            Stmt::Each(rewrites) => {
                let mut together = Vec::new();
                rewrites.iter().try_for_each(|rewrite| self.relax_rewrite(rewrite, &mut together))?;
                together.into_iter().try_for_each(|op| self.in_sequence(op, into))
            }
            _ => stmt.rewrites().iter().try_for_each(|rewrite| self.relax_rewrite(rewrite, into)),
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

    fn relax_rewrite(&mut self, rewrite: &Rewrite, into: &mut Vec<Op>) -> Result<(), Refusal> {
        let program = self.program;
        let loops = rewrite
            .effects
            .iter()
            .filter_map(|effect| if let Effect::ForEach(index, ..) = effect { Some(*index) } else { None });
        let own: Vec<Register> = rewrite.query.registers().chain(loops).collect();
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
