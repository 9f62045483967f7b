//! What a level becomes without one `after` rule, or one kind of floor.

use std::sync::Arc;

use itertools::Itertools;

use super::{Setback, StateGraph};
use crate::engine::solve::{Answer, Solver};
use crate::host::{Limits, Resources, Stop};
use crate::puzzle::board::{Cell, Floor};
use crate::puzzle::rules::Game;
use crate::puzzle::{Puzzle, Step};
use crate::text::diagnostic::Code;
use crate::text::source::Span;

/// Without a rule, a level may have no end of states. So each search gets the states of the graph this many times over,
/// and no fewer than the least.
const TIMES_THE_GRAPH: u64 = 2;
const LEAST_STATES: u64 = 200_000;

pub struct Omission {
    pub omitted: Omitted,
    pub remainder: Remainder,
}

pub enum Omitted {
    Rule(Span),
    /// By the name of its kind. Wherever the start has it, there is plain floor.
    Floor(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remainder {
    Costs(u64),
    /// The best score, and its cost.
    Scores(i64, u64),
    Unsolvable,
    /// The search was too long.
    Unknown,
    /// The start then breaks a `never`, or the rules raise an error.
    NoLevel,
}

impl StateGraph<'_> {
    pub(super) fn omissions(&self) -> Result<Vec<Omission>, Setback> {
        let (game, mut omissions) = (self.game, Vec::new());
        for (span, puzzle) in without_each_rule(game.puzzle) {
            let remainder = self.remainder(Game { puzzle: &puzzle, ..game })?;
            omissions.push(Omission { omitted: Omitted::Rule(span), remainder });
        }

        let kind_of = |cell: &Cell| game.puzzle.floors[usize::from(cell.floor())].kind;
        for kind in game.setup.start.cells.iter().filter_map(kind_of).unique().sorted() {
            let mut setup = game.setup.clone();
            for cell in setup.start.cells.iter_mut().filter(|cell| kind_of(cell) == Some(kind)) {
                *cell = cell.on(Floor::PLAIN);
            }
            let remainder = self.remainder(Game { setup: &setup, ..game })?;
            omissions.push(Omission { omitted: Omitted::Floor(game.puzzle.kinds[kind].name.clone()), remainder });
        }
        Ok(omissions)
    }

    /// Searches within what the graph has left of the level's time and memory.
    fn remainder(&self, game: Game) -> Result<Remainder, Setback> {
        self.budget.check()?;
        if !matches!(game.first_with(true, &game.puzzle.nevers, &game.setup.start), Ok(None)) {
            return Ok(Remainder::NoLevel);
        }

        let resources = &self.budget.resources;
        let limits = Limits {
            timeout: resources.limits.timeout.map(|all| all.saturating_sub(self.budget.progress.started.elapsed())),
            max_states: Some(LEAST_STATES.max(self.states() as u64 * TIMES_THE_GRAPH)),
            max_memory: Some(resources.memory_limit().saturating_sub(resources.memory_used())),
            threads: Some(1),
        };
        let solver = Solver::new(Resources::interruptible(limits, Arc::clone(&resources.interrupt)));
        match solver.solve(game).result {
            Ok(Answer::Solved(solution)) => Ok(solution
                .score
                .map_or(Remainder::Costs(solution.cost), |score| Remainder::Scores(score, solution.cost))),
            Ok(Answer::Unsolvable(_)) => Ok(Remainder::Unsolvable),
            Ok(Answer::Unknown { stop: Stop::Interrupted, .. }) => Err(Stop::Interrupted.into()),
            Ok(_) => Ok(Remainder::Unknown),
            Err(fault) if fault.code == Code::Internal => Err(fault.into()),
            Err(_) => Ok(Remainder::NoLevel),
        }
    }
}

/// The puzzle without each step of `after` in turn; or, where a step has several rules, without each of those.
fn without_each_rule(puzzle: &Puzzle) -> impl Iterator<Item = (Span, Puzzle)> {
    let places = puzzle.after.iter().enumerate().flat_map(|(index, step)| match step {
        Step::Forced(_, rules, _) if rules.len() > 1 => {
            rules.iter().enumerate().map(|(nth, rule)| (index, Some(nth), &rule.span)).collect()
        }
        Step::Forced(_, rules, _) => rules.iter().map(|rule| (index, None, &rule.span)).collect(),
        Step::SettleSteps(_, span) => vec![(index, None, span)],
        Step::SlideAll(slide) => vec![(index, None, &slide.span)],
        // These leave the player a choice, and so are never in `after`.
        _ => Vec::new(),
    });
    places.map(|(index, rule, span)| {
        let mut fewer = puzzle.without(&[""; 0]);
        match (&mut fewer.after[index], rule) {
            (Step::Forced(_, rules, _), Some(nth)) => drop(rules.remove(nth)),
            _ => drop(fewer.after.remove(index)),
        }
        (span.clone(), fewer)
    })
}
