//! What a level becomes without one `after` rule, or one kind of floor.

use itertools::Itertools;

use super::{Setback, StateGraph};
use crate::engine::solve::{Answer, Solver};
use crate::host::Stop;
use crate::puzzle::board::{Cell, Floor};
use crate::puzzle::rules::Game;
use crate::text::diagnostic::Code;
use crate::text::sorting::Arranged;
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
        for (span, puzzle) in game.puzzle.without_each_after_rule() {
            let remainder = self.remainder(Game { puzzle: &puzzle, ..game })?;
            omissions.push(Omission { omitted: Omitted::Rule(span), remainder });
        }

        let kind_of = |cell: &Cell| game.puzzle.floors[usize::from(cell.floor())].kind;
        for kind in game.setup.start.cells.iter().filter_map(kind_of).unique().arranged() {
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

        let solver = Solver::new(self.budget.aside(LEAST_STATES.max(self.states() as u64 * TIMES_THE_GRAPH)));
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
