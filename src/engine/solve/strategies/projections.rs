//! A* on mutexes and on pattern databases that grow with the work: about half of it goes into them.

use super::{Pace, Started};
use crate::engine::heuristic::{self, Projections};
use crate::engine::reduce::Reduction;
use crate::engine::solve::task::Question;
use crate::engine::solve::{Note, Obstacle, Savings, Standing, Strategy, Task, Turn};
use crate::host::Stop;
use crate::search::{AStar, Heuristic, Maximum, Price};

/// The first cost partition may take as much as the mutexes did, and at least this. Each later one may take twice as
/// much as the last.
const LEAST_WORK: u64 = 1 << 18;

struct Growing<'t> {
    question: Question<'t>,
    level: &'t dyn Reduction,
    estimates: Estimates<'t>,
    /// Of making and storing one successor.
    step_work: u64,
    search: Option<AStar<'t>>,
    savings: Savings,
    /// What the next cost partition may take, while there is room for one.
    next_work: Option<u64>,
}

/// The greatest of both.
struct Estimates<'t> {
    projections: Projections<'t>,
    others: Maximum<'t>,
}

pub fn start<'t>(task: &'t Task) -> Started<'t> {
    let level = &task.reduced().or(task.whole()).ok_or(Obstacle::Moot)?.forward;
    let subject = task.subject(level)?;
    let spent = task.allowance.spent();
    let projections = Projections::new(subject, &level.generators()).ok_or(Obstacle::Moot)?;
    let setup_work = task.allowance.spent() - spent;
    let others = heuristic::select(heuristic::candidates(subject, task.library), subject);
    let others = Maximum(others.into_iter().map(|candidate| candidate.heuristic).collect());
    let (first_work, mut savings) = (task.tuning.patience(LEAST_WORK).max(setup_work), Savings::default());
    savings.add(first_work);
    Ok(Box::new(Growing {
        question: **task,
        level,
        estimates: Estimates { projections, others },
        step_work: Pace::of(level, task.budget).work,
        search: None,
        savings,
        next_work: Some(first_work),
    }))
}

impl Growing<'_> {
    /// Makes a cost partition for the state that the search has come to, if one is paid for.
    fn grow(&mut self, search: &mut AStar) -> Result<(), Stop> {
        let Some(work) = self.next_work.filter(|&work| self.savings.spend(work)) else { return Ok(()) };
        let Some(state) = search.next_state() else { return Ok(()) };
        let (is_kept, spent) = match self.estimates.projections.grow(state, work) {
            Err(Stop::Memory) if !self.question.budget.has_company() => {
                self.next_work = None;
                return Ok(());
            }
            grown => grown?,
        };
        self.savings.add(work.saturating_sub(spent));
        self.next_work = Some(work.saturating_mul(2));
        if is_kept {
            search.reassess(&self.estimates)?;
        }
        self.estimates.projections.kinds().for_each(|kind| self.question.note(Note::Estimate(kind)));
        Ok(())
    }
}

impl Strategy for Growing<'_> {
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let budget = self.question.budget;
        let mut search = self.search.take().map_or_else(|| AStar::new(&self.level.start(), budget), Ok)?;
        let saved = if self.next_work.is_some() { work / 2 } else { 0 };
        self.savings.add(saved);
        self.grow(&mut search)?;

        let (before, weight) = (search.generated(), self.step_work + self.estimates.work());
        search.ceiling = standing.best_price();
        let finding = search.run(self.level.space(), &self.estimates, (work - saved) / weight)?;
        let paused = Turn::Paused { work: saved + (search.generated() - before) * weight, bound: search.bound() };
        self.search = Some(search);
        Ok(standing.conclude(finding, self.level, budget)?.unwrap_or(paused))
    }
}

impl Heuristic for Estimates<'_> {
    fn work(&self) -> u64 {
        self.projections.work() + self.others.work()
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        self.projections.raise(states, estimates);
        self.others.raise(states, estimates);
    }
}
