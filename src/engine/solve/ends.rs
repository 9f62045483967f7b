//! The solved states that optimal solutions end in, where they can be listed without the state graph.

use std::ops::ControlFlow;

use foldhash::HashSet;

use super::planner::Failure;
use super::{LevelSpace, Method, Note, Report, Shortcut, Solution, Solver, replay, space};
use crate::engine::analysis::{Counts, Goal};
use crate::engine::ground::{Effort, Refusal};
use crate::engine::model::Model;
use crate::engine::sat::{self, Limit, Progress, Search, Unfit};
use crate::engine::thresholds::compiling::MOST_FUSED;
use crate::engine::thresholds::ends::{MOST_RIVALLED_TURNS, STATES_PER_TURN, TURN};
use crate::host::{Budget, Stop};
use crate::puzzle::rules::Game;
use crate::search::{Rank, census};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// Every end is known, or no more were wanted.
    Done,
    /// There may be more, which only the state graph can tell.
    Open,
    Stopped(Stop),
}

type Visit<'v> = &'v dyn Fn(Solution) -> ControlFlow<()>;

impl Solver {
    /// Hands over a replayed solution for each end; a level that is done again for want of memory repeats them. Given
    /// an optimal solution, its end may be left out.
    pub fn list_ends(&self, game: Game, optimal: Option<&Solution>, visit: Visit) -> Report<Listing> {
        let stop = |listing: &Listing| if let Listing::Stopped(stop) = listing { Some(*stop) } else { None };
        self.run(stop, |budget, notes| match self.list_within(game.within(budget), optimal, budget, notes, visit) {
            Ok(listing) => Ok(listing),
            Err(Failure::Stopped(stop)) => Ok(Listing::Stopped(stop)),
            Err(Failure::Error(error)) if budget.cause(&error) == Stop::Fault => Err(error),
            Err(Failure::Error(error)) => Ok(Listing::Stopped(budget.cause(&error))),
        })
    }

    fn list_within(
        &self,
        game: Game,
        optimal: Option<&Solution>,
        budget: &Budget,
        notes: &mut Vec<Note>,
        visit: Visit,
    ) -> Result<Listing, Failure> {
        if !self.tuning.allows(Shortcut::Compiling) {
            return Ok(Listing::Open);
        }
        let effort = Effort { most_fused: Some(MOST_FUSED), ..self.tuning.effort() };
        let lowered = space::lower(game, &self.tuning, budget);
        let (model, _memory) = match space::ground(&lowered, effort, budget, notes) {
            Ok(ground) => ground,
            Err(Refusal::Stopped(stop)) => return Err(stop.into()),
            Err(_) => return Ok(Listing::Open),
        };
        if optimal.is_some() && has_one_goal_state(&model) {
            return Ok(Listing::Done);
        }

        let rank = optimal.filter(|own| own.is_shortest).map(|own| own.rank(game.puzzle.sense()));
        let has_at_most = |states: usize| {
            let (level, aside) = (LevelSpace::of(game, &lowered, budget), budget.aside(states as u64).budget());
            census(level.space(), &level.start, self.tuning.sharding(), &aside).stop.is_none()
        };
        let mut turns = 0_usize;
        let mut is_overtaken = || {
            turns += 1;
            let is_due = turns.is_power_of_two() && turns <= MOST_RIVALLED_TURNS;
            is_due && has_at_most(turns * STATES_PER_TURN)
        };
        match list_fills(game, &model, rank, budget, visit, &mut is_overtaken) {
            Ok(Ok(listing)) => {
                notes.extend(Some(Note::Decided(Method::Filling)).filter(|_| listing == Listing::Done));
                Ok(listing)
            }
            Ok(Err(failure)) => Err(failure),
            Err(Unfit::Stopped(stop)) => Err(stop.into()),
            Err(_) => Ok(Listing::Open),
        }
    }
}

fn has_one_goal_state(model: &Model) -> bool {
    let counts = Counts::new(model);
    Goal::new(model, &counts).states(model, &counts).is_some_and(|states| states.len() == 1)
}

/// `is_overtaken` is asked after each turn that finds no new end.
fn list_fills(
    game: Game,
    model: &Model,
    mut rank: Option<Rank>,
    budget: &Budget,
    visit: Visit,
    is_overtaken: &mut dyn FnMut() -> bool,
) -> Result<Result<Listing, Failure>, Unfit> {
    sat::preparation_work(model)?;
    let mut search = Search::new(model, game.puzzle.sense(), budget)?;
    // A loose move may lead to several ends from one choice.
    if !search.is_plain() {
        return Ok(Ok(Listing::Open));
    }
    if rank.is_none() {
        loop {
            match search.run(TURN)? {
                Progress::Found(fill) => search.tighten(Limit::Below(*rank.insert(fill.rank)))?,
                Progress::Exhausted { doubt: None } => break,
                Progress::Exhausted { doubt: Some(_) } => return Ok(Ok(Listing::Open)),
                Progress::Paused if is_overtaken() => return Ok(Ok(Listing::Open)),
                Progress::Paused => {}
            }
        }
        search = Search::new(model, game.puzzle.sense(), budget)?;
    }
    let Some(rank) = rank else { return Ok(Ok(Listing::Done)) };

    search.tighten(Limit::AtMost(rank))?;
    let (mut seen, mut memory) = (HashSet::default(), budget.resources.reservation());
    loop {
        match search.run(TURN)? {
            Progress::Found(fill) if !seen.contains(&fill.end) => {
                let solution = match replay::prove(game, &fill.route(model), rank.price) {
                    Ok(solution) => Solution { is_shortest: true, ..solution },
                    Err(error) => return Ok(Err(Failure::Error(error))),
                };
                if visit(solution).is_break() {
                    return Ok(Ok(Listing::Done));
                }
                memory.cover((seen.len() + 1) * (size_of_val(&fill.end[..]) + 2 * size_of::<Vec<u64>>()))?;
                seen.insert(fill.end);
            }
            Progress::Found(_) | Progress::Paused if is_overtaken() => return Ok(Ok(Listing::Open)),
            Progress::Found(_) | Progress::Paused => {}
            Progress::Exhausted { doubt: None } => return Ok(Ok(Listing::Done)),
            Progress::Exhausted { doubt: Some(_) } => return Ok(Ok(Listing::Open)),
        }
    }
}
