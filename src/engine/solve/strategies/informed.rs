//! A*, on the estimates that are best for the level.

use super::{Pace, Started};
use crate::engine::heuristic::{self, Candidate, NearestPlaces, stacks};
use crate::engine::reduce::Reduction;
use crate::engine::solve::{Method, Note, Obstacle, Standing, Strategy, Task, Turn};
use crate::host::{Budget, Stop};
use crate::search::{AStar, Blind, Heuristic, Maximum};

struct Informed<'t> {
    level: &'t dyn Reduction,
    heuristic: Box<dyn Heuristic + 't>,
    budget: &'t Budget,
    /// Of making, storing and judging one successor.
    work: u64,
    /// Beyond this bound, the estimate is too small a part of it to beat a breadth-first search.
    futile_bound: u64,
    search: Option<AStar<'t>>,
}

/// Where moves differ in cost, the search that every level starts with: on the distances that are known already.
pub fn cheapest<'t>(task: &'t Task) -> Started<'t> {
    if task.move_cost().is_some() {
        return Err(Obstacle::Moot);
    }
    let known = task.whole().and_then(|ends| NearestPlaces::new(task.subject(&ends.forward).ok()?));
    let heuristic: Box<dyn Heuristic> = if let Some(known) = known { Box::new(known) } else { Box::new(Blind) };
    let level = task.level();
    let work = heuristic.work() + task.whole().map_or(level.space().work(1), |_| Pace::of(level, task.budget).work);
    Ok(Box::new(Informed { level, heuristic, budget: task.budget, work, futile_bound: u64::MAX, search: None }))
}

pub fn start<'t>(task: &'t Task) -> Started<'t> {
    let (level, subject) = task.informed()?;
    let chosen = heuristic::select(heuristic::candidates(subject, task.library), subject);
    if chosen.is_empty() && (task.move_cost().is_some() || task.reduced().is_none()) {
        return Err(Obstacle::NoEstimate);
    }
    Ok(on(task, level, chosen))
}

/// The same with tables for whole rows or columns, which take longer to make.
pub fn stacks<'t>(task: &'t Task) -> Started<'t> {
    let (level, subject) = task.informed()?;
    let mut candidates = stacks::candidates(subject);
    if candidates.is_empty() {
        return Err(Obstacle::Moot);
    }
    let own: Vec<_> = candidates.iter().map(|candidate| candidate.kind).collect();
    candidates.splice(0..0, heuristic::candidates(subject, task.library));
    let chosen = heuristic::select(candidates, subject);
    if chosen.iter().any(|one| own.contains(&one.kind)) { Ok(on(task, level, chosen)) } else { Err(Obstacle::Moot) }
}

fn on<'t>(task: &'t Task, level: &'t dyn Reduction, chosen: Vec<Candidate<'t>>) -> Box<dyn Strategy + 't> {
    chosen.iter().for_each(|candidate| task.note(Note::Estimate(candidate.kind)));
    let heuristic = Box::new(Maximum(chosen.into_iter().map(|candidate| candidate.heuristic).collect()));
    let (work, mut estimates) = (Pace::of(level, task.budget).work + heuristic.work(), Vec::new());
    heuristic.estimate(&level.start(), level.space().words(), &mut estimates);
    let has_rival = task.move_cost().is_some() && task.tuning.tries(Method::Layers);
    let futile_bound = estimates[0].filter(|_| has_rival).map_or(u64::MAX, |own| own.moves.saturating_mul(3) + 2);
    Box::new(Informed { level, heuristic, budget: task.budget, work, futile_bound, search: None })
}

impl Strategy for Informed<'_> {
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let mut search = self.search.take().map_or_else(|| AStar::new(&self.level.start(), self.budget), Ok)?;
        let (space, before) = (self.level.space(), search.generated());
        if search.bound().moves > self.futile_bound {
            return Ok(Turn::Retired);
        }
        search.ceiling = standing.best_price();
        let finding = search.run(space, &*self.heuristic, work / self.work)?;
        let paused = Turn::Paused { work: (search.generated() - before) * self.work, bound: search.bound() };
        self.search = Some(search);
        Ok(standing.conclude(finding, self.level, self.budget)?.unwrap_or(paused))
    }
}
