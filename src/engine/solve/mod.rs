//! Answers questions about a level: picks the searches, and proves what they find on the plain rules.

mod ends;
mod facts;
mod fault;
mod merged;
mod note;
mod planner;
mod proof;
mod replay;
mod schedule;
mod scored;
mod space;
mod stored;
mod strategies;
mod strategy;
mod task;
mod textbook;
mod tuning;

use std::cell::RefCell;
use std::sync::{Arc, PoisonError, RwLock};

pub use crate::engine::analysis::{Facts, Moves};
pub use ends::Listing;
pub use note::{Note, Obstacle};
use planner::{Failure, Planner};
pub use proof::Proof;
pub use replay::Solution;
use scored::Maximizer;
pub use space::{LevelSpace, lower, with_space};
use stored::Stored;
pub use stored::level_fingerprint;
#[cfg(test)]
pub use stored::recurrence;
pub use strategies::Method;
#[cfg(test)]
pub use strategies::{ROWS, Role};
pub use strategy::{Savings, Standing, Strategy, Turn};
use task::Question;
pub use task::Task;
pub use textbook::Textbook;
pub use tuning::{Shortcut, Tuning};

use crate::engine::heuristic::rearrangement::Library;
use crate::engine::machine::Lowered;
use crate::engine::reduce::labels::Merger;
use crate::host::{Budget, Resources, Slowness, Stop, Tally};
use crate::puzzle::rules::Game;
use crate::search::layered;
use crate::search::{self, Census};
use crate::text::diagnostic::{Code, Diagnostic};

/// Solves and explores levels, from any number of threads. They share its limits and its tables.
pub struct Solver {
    pub resources: Arc<Resources>,
    pub tuning: Tuning,
    library: Library,
    /// Held for writing by a level that needs all the memory.
    memory: RwLock<()>,
}

/// Which solution is wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aim {
    #[default]
    Optimal,
    /// The first that is found.
    Any,
}

#[derive(Debug)]
pub enum Answer {
    /// No solution costs less.
    Solved(Solution),
    /// Only for [`Aim::Any`]: no solution costs less than the bound, but some may cost less than this one.
    Feasible {
        solution: Solution,
        lower_bound: u64,
    },
    Unsolvable(Proof),
    /// No solution costs less than the bound. The best one that was found costs more.
    Unknown {
        stop: Stop,
        lower_bound: u64,
        best: Option<Solution>,
    },
}

/// A result, or the error that the rules raise in some reachable state; and how it was found.
#[derive(Debug)]
pub struct Report<T> {
    pub result: Result<T, Diagnostic>,
    /// Which shortcuts applied, and what ruled out the others.
    pub notes: Vec<Note>,
    pub slowness: Option<Slowness>,
    pub states: u64,
    pub tally: Tally,
    pub time: std::time::Duration,
}

impl<T> Report<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Report<U> {
        let Report { result, notes, slowness, states, tally, time } = self;
        Report { result: result.map(change), notes, slowness, states, tally, time }
    }
}

impl Solver {
    pub fn new(resources: Arc<Resources>) -> Solver {
        Solver { resources, tuning: Tuning::default(), library: Library::default(), memory: RwLock::new(()) }
    }

    pub fn solve(&self, game: Game) -> Report<Answer> {
        self.seek(game, Aim::Optimal)
    }

    pub fn seek(&self, game: Game, aim: Aim) -> Report<Answer> {
        self.seek_telling(game, aim, &|_| {})
    }

    /// Also hands over each solution that is better than the last, once it has been replayed.
    pub fn seek_telling(&self, game: Game, aim: Aim, on_solution: &dyn Fn(&Solution)) -> Report<Answer> {
        let stop = |answer: &Answer| if let Answer::Unknown { stop, .. } = answer { Some(*stop) } else { None };
        self.run_level(game, stop, |budget, notes| {
            let game = game.within(budget);
            let lowered = lower(game, &self.tuning, budget);
            // What is stored must be the same whenever it is begun, also by another release.
            let may_merge = self.tuning.allows(Shortcut::Merging) && self.resources.site.get().is_none();
            let Some(merger) = lowered.program().filter(|_| may_merge).and_then(Merger::of) else {
                return self.answer([game; 2], &lowered, aim, on_solution, budget, notes);
            };
            drop(lowered);
            let (setup, (labels, kept)) = (&merger.apply(game.setup), merger.counts());
            notes.push(Note::Merged { labels, kept });
            let (sought, lowered) = (Game { setup, ..game }, &lower(Game { setup, ..game }, &self.tuning, budget));
            let tell = |solution: &Solution| merged::confirm(solution, game).map_or((), |()| on_solution(solution));
            merged::restore(self.answer([game, sought], lowered, aim, &tell, budget, notes)?, game, &merger)
        })
    }

    /// Searches the second game, which is `lowered`. An error in the rules is shown in the first.
    fn answer(
        &self,
        [shown, game]: [Game; 2],
        lowered: &Lowered,
        aim: Aim,
        on_solution: &dyn Fn(&Solution),
        budget: &Budget,
        all_notes: &mut Vec<Note>,
    ) -> Result<Answer, Diagnostic> {
        let (tuning, library, notes) = (&self.tuning, &self.library, RefCell::default());
        let question = Question { game, lowered, aim, budget, tuning, library, notes: &notes };
        let (result, give_up): (_, Box<dyn FnOnce(Stop) -> Answer>) = match game.puzzle.sense() {
            Some(sense) => {
                let mut maximizer = Maximizer::new(question, sense, on_solution);
                (maximizer.solve(), Box::new(|stop| maximizer.give_up(stop)))
            }
            None => {
                let mut planner = Planner::new(question, on_solution);
                (planner.solve(), Box::new(|stop| planner.give_up(stop)))
            }
        };
        all_notes.extend(notes.take());
        let stop = match result {
            Ok(answer) => return Ok(answer),
            Err(Failure::Error(error)) if budget.cause(&error) == Stop::Fault => return Err(error),
            Err(Failure::Error(error)) => budget.cause(&error),
            Err(Failure::Stopped(Stop::Fault)) => self.fault(shown, budget).map_or_else(Ok, Err)?,
            Err(Failure::Stopped(stop)) => stop,
        };
        Ok(give_up(stop))
    }

    pub fn explore(&self, game: Game) -> Report<Census> {
        self.run_level(
            game,
            |census: &Census| census.stop,
            |budget, notes| {
                let count = |level: &LevelSpace| self.count(game, level, budget);
                let mut census = with_space(game, &self.tuning, budget, notes, count);
                if census.stop == Some(Stop::Fault) {
                    census.stop = Some(self.fault(game, budget).map_or_else(Ok, Err)?);
                }
                Ok(census)
            },
        )
    }

    fn count(&self, game: Game, level: &LevelSpace, budget: &Budget) -> Census {
        let Some(site) = self.resources.site.get() else {
            return search::census(level.space(), &level.start, self.tuning.sharding(), budget);
        };
        let stored = Stored { game, level, model: level.model(), site, budget };
        let mut search = match stored.begin(layered::Question::Count) {
            Ok(search) => search,
            Err(stop) => return Census { stop: Some(stop), ..Census::default() },
        };
        let census = search.count();
        stored.keep_fault(&search);
        census
    }

    /// As [`Solver::run`], for work that may go beyond memory.
    fn run_level<T>(
        &self,
        game: Game,
        stop: impl Fn(&T) -> Option<Stop>,
        work: impl Fn(&Budget, &mut Vec<Note>) -> Result<T, Diagnostic>,
    ) -> Report<T> {
        let report = self.run(&stop, work);
        if let Some(site) = self.resources.site.get() {
            stored::end(game.setup, report.result.as_ref().map_or(Some(Stop::Fault), stop), site);
        }
        report
    }

    /// The error behind a [`Stop::Fault`], with the moves that lead to it.
    pub fn fault(&self, game: Game, budget: &Budget) -> Result<Diagnostic, Stop> {
        let error = fault::locate(game.within(budget), &self.tuning, budget);
        let error = error.or_else(|stop| budget.progress.fault.get().cloned().ok_or_else(|| self.elsewhere(stop)))?;
        match budget.cause(&error) {
            Stop::Fault => Ok(error),
            stop => Err(stop),
        }
    }

    /// Why a search ends when its error cannot be shown here.
    fn elsewhere(&self, stop: Stop) -> Stop {
        let Some(site) = self.resources.site.get().filter(|site| site.hosts() > 1) else { return stop };
        let trouble = Diagnostic::new(Code::Stopped, "another host has met an error in the rules");
        site.fail(Stop::Host, trouble.help("its own output shows it"))
    }

    /// Does one level's work. If memory runs out while other levels hold some, it is done again once they are over,
    /// so that the answer does not depend on the number of threads.
    pub fn run<T>(
        &self,
        stop: impl Fn(&T) -> Option<Stop>,
        work: impl Fn(&Budget, &mut Vec<Note>) -> Result<T, Diagnostic>,
    ) -> Report<T> {
        let attempt = || {
            let (budget, mut notes) = (self.resources.budget(), Vec::new());
            let had_company = budget.has_company();
            let result = work(&budget, &mut notes);
            let is_crowded = (had_company || budget.has_company())
                && result.as_ref().is_ok_and(|result| stop(result) == Some(Stop::Memory));
            (
                Report {
                    result,
                    notes,
                    slowness: budget.progress.slowness(),
                    states: budget.progress.states(),
                    tally: budget.progress.tally(),
                    time: budget.progress.started.elapsed(),
                },
                is_crowded,
            )
        };
        let shared = self.memory.read().unwrap_or_else(PoisonError::into_inner);
        let (report, is_crowded) = attempt();
        drop(shared);
        if !is_crowded {
            return report;
        }
        let _alone = self.memory.write().unwrap_or_else(PoisonError::into_inner);
        attempt().0
    }
}
