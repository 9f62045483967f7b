//! A flat model that has no symmetry which a level lacks, where the level's moves are choices one after another.
//!
//! A *stage* is one of those choices, with all the ways that it faces. An exchange of cells that maps the ops of each stage
//! onto themselves maps every sequence of them onto another, and so the moves.

use super::{Effort, Grounder, Refusal, slides};
use crate::engine::core::{Action, Effect, Program, Query, Stmt, Survey};
use crate::engine::model::{Cost, Model, Op};
use crate::host::{Budget, Reservation};

/// Its ops are those of the stages, each at a cost that tells its stage. They are no moves of the level.
pub fn stages(program: &Program, effort: Effort, budget: &Budget) -> Result<(Model, Reservation), Refusal> {
    // What is forced goes by the reading order, which no exchange keeps.
    let is_choice = |stmt: &&Stmt| match stmt {
        Stmt::Slide(slide) => slides::is_simple(slide, program),
        Stmt::Fork(ways) => !ways.iter().any(|way| matches!(way, Stmt::Star(_))),
        _ => matches!(stmt, Stmt::Rewrite(_) | Stmt::Star(_)),
    };
    let is_plain = |action: &Action| action.cost.constant().is_some() && !action.steps.is_empty();
    if !program.statements().iter().all(is_choice) || !program.actions.iter().all(is_plain) {
        return Err(Refusal::Steps);
    }

    let survey = Survey::of(program);
    let (mut grounder, mut ops) = (Grounder::new(program, &survey, effort, budget)?, Vec::new());
    for (stage, statements) in (0..).zip(of_program(program)) {
        for stmt in statements {
            if reads_earlier_steps(stmt) {
                return Err(Refusal::Steps);
            }
            grounder.ways(stmt, &mut |_, op| {
                ops.push(Op { cost: Cost::Fixed(stage), ..op });
                Ok(())
            })?;
        }
    }
    grounder.model.moves = ops.into();
    grounder.model.prune();
    grounder.add_conditions()?;
    grounder.finish()
}

/// The statements of each stage. Actions that go on alike and cost the same share the stage of their first step.
fn of_program(program: &Program) -> Vec<Vec<&Stmt>> {
    let mut stages = Vec::new();
    for alike in program.actions.chunk_by(|a, b| a.steps[1..] == b.steps[1..] && a.cost == b.cost) {
        let (repeated, single): (Vec<&Stmt>, _) =
            alike.iter().map(|action| &action.steps[0]).partition(|stmt| matches!(stmt, Stmt::Star(_)));
        stages.push(single);
        let mut open: Vec<&Stmt> = repeated.into_iter().chain(&alike[0].steps[1..]).collect();
        while let Some(stmt) = open.pop() {
            if let Stmt::Star(round) = stmt { open.extend(round) } else { stages.push(vec![stmt]) }
        }
    }
    stages
}

fn reads_earlier_steps(stmt: &Stmt) -> bool {
    let (mut bound, mut is_free) = (Vec::new(), false);
    stmt.walk(&mut |own| {
        bound.extend(own.binds());
        for expression in own.parts().1 {
            expression.walk(&mut |part| bound.extend(part.queries().into_iter().flat_map(Query::registers)));
        }
        let effects = own.rewrites().iter().flat_map(|rewrite| &rewrite.effects);
        bound.extend(
            effects.filter_map(|effect| if let Effect::ForEach(index, ..) = effect { Some(*index) } else { None }),
        );
    });
    stmt.reads(&mut |register| is_free |= !bound.contains(&register));
    is_free
}
