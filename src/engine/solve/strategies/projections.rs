//! A* on mutexes and on pattern databases that grow with the work.

use super::{Pace, Started};
use crate::engine::heuristic::Projections;
use crate::engine::reduce::Reduction;
use crate::engine::solve::task::Question;
use crate::engine::solve::{Note, Obstacle, Savings, Standing, Strategy, Task, Turn};
use crate::host::Stop;
use crate::search::{AStar, Heuristic};

/// The first cost partition is small, since it is made before the estimate has shown its worth. Each later one may take
/// twice as much as the last, and no less than the mutexes did.
const FIRST_WORK: u64 = 1 << 18;
/// The part of the work that is put by for the next partition: after one that was kept, and after one that was not.
const HOPEFUL_SHARE: u64 = 2;
const DOUBTFUL_SHARE: u64 = 4;

struct Growing<'t> {
    question: Question<'t>,
    level: &'t dyn Reduction,
    projections: Projections<'t>,
    /// Of making and storing one successor.
    step_work: u64,
    /// Of the translation and the mutexes.
    setup_work: u64,
    search: Option<AStar<'t>>,
    savings: Savings,
    share: u64,
    /// What the next cost partition may take, while there is room for one.
    next_work: Option<u64>,
}

pub fn start<'t>(task: &'t Task) -> Started<'t> {
    let level = &task.reduced().or(task.whole()).ok_or(Obstacle::Moot)?.forward;
    let spent = task.allowance.spent();
    let projections = Projections::new(task.subject(level)?, &level.generators()).ok_or(Obstacle::Moot)?;
    let (first_work, mut savings) = (task.tuning.patience(FIRST_WORK), Savings::default());
    savings.add(first_work);
    Ok(Box::new(Growing {
        question: **task,
        level,
        projections,
        step_work: Pace::of(level, task.budget).work,
        setup_work: task.allowance.spent() - spent,
        search: None,
        savings,
        share: HOPEFUL_SHARE,
        next_work: Some(first_work),
    }))
}

impl Growing<'_> {
    /// Makes a cost partition for the state that the search has come to, if one is paid for.
    fn grow(&mut self, search: &mut AStar) -> Result<(), Stop> {
        let Some(work) = self.next_work.filter(|&work| self.savings.spend(work)) else { return Ok(()) };
        let Some(state) = search.next_state() else { return Ok(()) };
        let (is_kept, spent) = match self.projections.grow(state, work) {
            Err(Stop::Memory) if !self.question.budget.has_company() => {
                self.next_work = None;
                return Ok(());
            }
            grown => grown?,
        };
        self.savings.add(work.saturating_sub(spent));
        self.next_work = Some(work.saturating_mul(2).max(self.setup_work));
        self.share = if is_kept { HOPEFUL_SHARE } else { DOUBTFUL_SHARE };
        if is_kept {
            search.reassess(&self.projections)?;
        }
        self.projections.kinds().for_each(|kind| self.question.note(Note::Estimate(kind)));
        Ok(())
    }
}

impl Strategy for Growing<'_> {
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let budget = self.question.budget;
        let mut search = self.search.take().map_or_else(|| AStar::new(&self.level.start(), budget), Ok)?;
        let saved = if self.next_work.is_some() { work / self.share } else { 0 };
        self.savings.add(saved);
        self.grow(&mut search)?;

        let (before, weight) = (search.generated(), self.step_work + self.projections.work());
        search.ceiling = standing.best_price();
        let finding = search.run(self.level.space(), &self.projections, (work - saved) / weight)?;
        let paused = Turn::Paused { work: saved + (search.generated() - before) * weight, bound: search.bound() };
        self.search = Some(search);
        Ok(standing.conclude(finding, self.level, budget)?.unwrap_or(paused))
    }
}
