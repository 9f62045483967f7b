//! A*, on estimates that get better as the level takes longer: the distances that are known already, then the best of
//! those that are quick to derive, and then mutexes and pattern databases that grow with the work.

use super::{Pace, Role, Started, WHOLE, rival};
use crate::engine::heuristic::{self, Candidate, Projections, Worth, stacks};
use crate::engine::reduce::Reduction;
use crate::engine::solve::{Method, Note, Obstacle, Savings, Standing, Strategy, Task, Turn};
use crate::engine::thresholds::informed::{
    DOUBTFUL_SHARE, FIRST_WORK, FUTILE_SUCCESSORS, FUTILE_TIMES, HOPEFUL_SHARE, PROJECTIONS_WAIT, SAMPLES,
    WAIT_FOR_SPECIALISTS,
};
use crate::host::Stop;
use crate::search::{AStar, Heuristic, Price};

const ESTIMATES_WAIT: u64 = 1 << 15;

#[derive(Clone, Copy)]
enum Upgrade {
    Estimates,
    Stacks,
    Projections,
}

struct Informed<'t, 'a> {
    task: &'t Task<'a>,
    /// `None` while it is idle: without an estimate it is no match for a breadth-first search.
    level: Option<&'t dyn Reduction>,
    /// Of making and storing one successor.
    step_work: u64,
    estimates: Estimates<'t>,
    next_upgrade: Option<Upgrade>,
    search: Option<AStar<'t>>,
}

#[derive(Default)]
struct Estimates<'t> {
    fixed: Vec<Candidate<'t>>,
    growing: Option<Growing<'t>>,
}

struct Growing<'t> {
    projections: Projections<'t>,
    /// Of the translation and the mutexes.
    setup_work: u64,
    savings: Savings,
    share: u64,
    /// What the next cost partition may take, while there is room for one.
    next_work: Option<u64>,
}

pub fn start<'t>(task: &'t Task) -> Started<'t> {
    let (estimates, next_upgrade) = (Estimates::default(), task.compiled().ok().map(|_| Upgrade::Estimates));
    let mut informed = Informed { task, level: None, step_work: 0, estimates, next_upgrade, search: None };
    if task.move_cost().is_some() {
        next_upgrade.ok_or(Obstacle::Moot)?;
    } else if let Some(whole) = task.whole() {
        informed.estimates.fixed.extend(heuristic::nearest_places(task.subject(whole.forward.machine())?));
        informed.begin_on(&whole.forward);
    } else {
        (informed.level, informed.step_work) = (Some(task.level()), task.level().space().work(1));
    }
    Ok(Box::new(informed))
}

impl Heuristic for Estimates<'_> {
    fn work(&self) -> u64 {
        self.fixed.iter().map(|own| own.heuristic.work()).sum::<u64>()
            + self.growing.as_ref().map_or(0, |own| own.projections.work())
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        self.fixed.iter().for_each(|own| own.heuristic.raise(states, estimates));
        if let Some(growing) = &self.growing {
            growing.projections.raise(states, estimates);
        }
    }
}

impl<'t> Informed<'t, '_> {
    /// Begins again, on the smallest level that there is, unless nothing is new.
    fn choose_estimates(&mut self) -> Option<()> {
        let task = self.task;
        let (level, subject) = task.informed().ok()?;
        let candidates = heuristic::candidates(subject, task.library);
        if task.allowance.is_overdrawn() {
            return None;
        }
        let chosen = heuristic::select(candidates, subject);
        if chosen.is_empty() && self.estimates.fixed.is_empty() && self.level.is_some() {
            task.note(Note::NoEstimate);
        }
        let is_known = |new: &Candidate| self.estimates.fixed.iter().any(|old| old.kind == new.kind);
        if chosen.iter().all(is_known) && (self.level.is_none() || level.symmetry().is_none()) {
            return None;
        }
        self.estimates.fixed = chosen;
        self.begin_on(level);
        Some(())
    }

    fn add_stacks(&mut self) -> Option<()> {
        let (level, subject) = self.task.informed().ok()?;
        let stacks = stacks::candidates(subject);
        if stacks.is_empty() || self.task.allowance.is_overdrawn() {
            return None;
        }
        self.estimates.fixed = heuristic::select(self.estimates.fixed.drain(..).chain(stacks).collect(), subject);
        self.begin_on(level);
        Some(())
    }

    /// Whether it has come to store nearly all that a breadth-first search does, which takes far less for each state.
    fn is_futile(&self, level: &dyn Reduction, search: &AStar) -> bool {
        let has_rival = self.task.move_cost().is_some() && self.task.tuning.tries(Method::Layers);
        let has_projections = self.estimates.growing.as_ref().is_some_and(|own| own.projections.kinds().count() > 0);
        if !has_rival || search.generated() < self.task.tuning.patience(FUTILE_SUCCESSORS) || has_projections {
            return false;
        }
        let mut at_start = Vec::new();
        self.estimates.estimate(&level.start(), level.space().words(), &mut at_start);
        at_start[0].is_some_and(|own| search.bound().moves > own.moves.saturating_mul(FUTILE_TIMES))
    }

    fn begin_on(&mut self, level: &'t dyn Reduction) {
        self.estimates.fixed.iter().for_each(|candidate| self.task.note(Note::Estimate(candidate.kind)));
        (self.level, self.step_work, self.search) = (Some(level), Pace::of(level, self.task.budget).work, None);
    }

    /// A search that has begun goes on.
    fn add_projections(&mut self) -> Option<()> {
        let task = self.task;
        let (level, subject) = task.informed().ok()?;
        let projections = Projections::new(subject, &level.generators())?;
        let (first_work, mut savings) = (task.tuning.patience(FIRST_WORK), Savings::default());
        savings.add(first_work);
        let (setup_work, next_work) = (task.allowance.spent(), Some(first_work));
        self.estimates.growing = Some(Growing { projections, setup_work, savings, share: HOPEFUL_SHARE, next_work });
        self.level.is_none().then(|| self.begin_on(level))
    }

    /// Puts a part of a turn's work by, and says how much. Once that pays for a cost partition, makes one for the
    /// state that the search has come to.
    fn grow(&mut self, work: u64, search: &mut AStar) -> Result<u64, Stop> {
        let Estimates { fixed, growing: Some(growing) } = &mut self.estimates else { return Ok(0) };
        let Some(due) = growing.next_work else { return Ok(0) };
        let saved = work / growing.share;
        growing.savings.add(saved);
        if !growing.savings.spend(due) {
            return Ok(saved);
        }

        let samples = search.open_states(SAMPLES);
        let (states, mut known) = (samples.concat(), vec![Some(Price::ZERO); samples.len()]);
        fixed.iter().for_each(|own| own.heuristic.raise(&states, &mut known));
        let samples: Vec<_> = samples.into_iter().zip(known.into_iter().map(Option::unwrap_or_default)).collect();
        let (worth, spent) = match growing.projections.grow(&samples, due) {
            Err(Stop::Memory) if !self.task.budget.has_company() => {
                growing.next_work = None;
                return Ok(saved);
            }
            grown => grown?,
        };
        growing.savings.add(due.saturating_sub(spent));
        growing.next_work = Some(due.saturating_mul(2).max(growing.setup_work));
        growing.projections.kinds().for_each(|kind| self.task.note(Note::Estimate(kind)));
        growing.share = match worth {
            Worth::Nothing | Worth::Little => (growing.share * 2).min(DOUBTFUL_SHARE),
            Worth::Much | Worth::MoreThanAllElse => HOPEFUL_SHARE,
        };
        if worth == Worth::MoreThanAllElse {
            fixed.clear();
        }
        if worth != Worth::Nothing {
            search.reassess(&growing.projections.newest())?;
        }
        Ok(saved)
    }
}

impl Strategy for Informed<'_, '_> {
    /// Estimates from a relaxation are seldom strong, so while it is behind with them it gets the least share.
    fn role(&self) -> Option<Role> {
        self.task.compiled().is_ok_and(|(model, _)| !model.is_flat()).then_some(rival(WHOLE))
    }

    fn next_upgrade(&self) -> Option<u64> {
        self.next_upgrade.map(|upgrade| match upgrade {
            Upgrade::Estimates
                if self.task.has_started(Method::Deepening) || self.task.has_started(Method::Equations) =>
            {
                WAIT_FOR_SPECIALISTS
            }
            Upgrade::Estimates | Upgrade::Stacks => ESTIMATES_WAIT,
            Upgrade::Projections => PROJECTIONS_WAIT,
        })
    }

    fn upgrade(&mut self) -> bool {
        let (upgraded, next) = match self.next_upgrade {
            Some(Upgrade::Estimates) => (self.choose_estimates(), Some(Upgrade::Stacks)),
            Some(Upgrade::Stacks) => (self.add_stacks(), Some(Upgrade::Projections)),
            Some(Upgrade::Projections) => (self.add_projections(), None),
            None => (None, None),
        };
        if !self.task.allowance.is_overdrawn() {
            self.next_upgrade = next;
        }
        upgraded.is_some()
    }

    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let Some(level) = self.level else {
            if self.next_upgrade.is_some() {
                return Ok(Turn::Paused { work, bound: Price::ZERO });
            }
            self.task.note(Note::Declined(Method::Informed, Obstacle::NoEstimate));
            return Ok(Turn::Retired);
        };

        let budget = self.task.budget;
        let mut search = self.search.take().map_or_else(|| AStar::new(&level.start(), budget), Ok)?;
        let saved = self.grow(work, &mut search)?;
        let (before, weight) = (search.generated(), self.step_work + self.estimates.work());
        search.ceiling = standing.best_price();
        let finding = search.run(level.space(), &self.estimates, (work - saved) / weight)?;
        let paused = Turn::Paused { work: saved + (search.generated() - before) * weight, bound: search.bound() };
        if let Some(end) = standing.conclude(finding, level, budget)? {
            return Ok(end);
        }
        if !self.is_futile(level, &search) {
            self.search = Some(search);
        } else if self.next_upgrade.is_some() {
            self.level = None;
        } else {
            self.task.note(Note::Declined(Method::Informed, Obstacle::WeakEstimate));
            return Ok(Turn::Retired);
        }
        Ok(paused)
    }
}
