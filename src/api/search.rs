//! A search that can be watched and cancelled.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{Answer, Counts, Error, Level, Limit, Solution};
use crate::engine::solve::{self, Aim, Solver};
use crate::host::threads::with_deep_stack;
use crate::host::{self, Limits, Resources};

/// The search for a solution of one level. It owns all that it needs, and its clones are handles on the same search.
///
/// It starts no thread for itself: [`Search::run`] works on the caller's. Another thread can watch it,
///
/// ```
/// let level = puz::Spec::bundled("sliding-tiles").unwrap().read_levels("8 6 7\n2 5 4\n3 . 1").remove(0)?;
/// let search = level.search(&puz::Limits::default());
/// let handle = search.clone();
/// let running = std::thread::spawn(move || search.run());
/// println!("{:?}", handle.progress());
/// handle.cancel();
/// let answer = running.join().unwrap()?;
/// # Ok::<(), puz::Error>(())
/// ```
///
/// and where there is none, [`Search::on_progress`] does the same.
#[derive(Clone)]
pub struct Search {
    level: Level,
    aim: Aim,
    resources: Arc<Resources>,
}

/// How far a search has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The states that it has met.
    pub states: u64,
    /// No solution costs less.
    pub lower_bound: u64,
    /// The cost of the best solution so far.
    pub upper_bound: Option<u64>,
    /// Since it began to run.
    pub elapsed: Duration,
}

impl Progress {
    fn of(progress: &host::Progress) -> Progress {
        Progress {
            states: progress.states(),
            lower_bound: progress.bound(),
            upper_bound: progress.best(),
            elapsed: progress.started.elapsed(),
        }
    }
}

impl Search {
    pub(super) fn new(level: Level, limits: &Limits) -> Search {
        Search { level, aim: Aim::Optimal, resources: Resources::new(limits.clone()) }
    }

    /// Has it stop at the first solution, which may be [`Answer::Feasible`]. That reaches far larger levels.
    ///
    /// ```
    /// use puz::{Answer, Limits, Spec};
    ///
    /// let level = Spec::bundled("sliding-tiles").unwrap().read_levels("8 6 7\n2 5 4\n3 . 1").remove(0)?;
    /// match level.search(&Limits::default()).for_any_solution().run()? {
    ///     Answer::Feasible { solution, lower_bound, .. } => assert!(lower_bound <= 31 && 31 <= solution.cost),
    ///     Answer::Solved { cost, .. } => assert_eq!(cost, 31),
    ///     _ => panic!("it has a solution"),
    /// }
    /// # Ok::<(), puz::Error>(())
    /// ```
    #[must_use]
    pub fn for_any_solution(self) -> Search {
        Search { aim: Aim::Any, ..self }
    }

    /// Has the search itself report about ten times a second. `Break` cancels it. Only the first call counts.
    #[must_use]
    pub fn on_progress(self, report: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Search {
        let interrupt = Arc::clone(&self.resources.interrupt);
        self.resources.observe(Box::new(move |progress| {
            interrupt.fetch_or(report(Progress::of(progress)).is_break(), Relaxed);
        }));
        self
    }

    /// `None` unless it is running.
    pub fn progress(&self) -> Option<Progress> {
        self.resources.watched().first().map(|progress| Progress::of(progress))
    }

    /// Ends the search soon with [`Answer::Unknown`], and any later run of it at once.
    pub fn cancel(&self) {
        self.resources.interrupt.store(true, Relaxed);
    }

    /// Searches until there is an answer, a limit is reached, or it is cancelled. It is an error if the spec has no goal.
    pub fn run(&self) -> Result<Answer, Error> {
        let (spec, setup) = (self.level.spec().checked(), self.level.setup());
        spec.require_goal()?;
        let (game, solver) = (spec.game(&setup), Solver::new(Arc::clone(&self.resources)));
        let worded = |found: solve::Solution| Solution {
            cost: found.cost,
            score: found.score,
            moves: found.texts(game),
            shortest: found.is_shortest,
        };
        Ok(match with_deep_stack(|| solver.seek(game, self.aim).result)? {
            solve::Answer::Solved(solution) => Answer::Solved {
                cost: solution.cost,
                score: solution.score,
                moves: solution.texts(game),
                shortest: solution.is_shortest,
            },
            solve::Answer::Unsolvable(proof) => Answer::Unsolvable { reason: proof.sentence(game) },
            solve::Answer::Feasible { solution, lower_bound } => {
                Answer::Feasible { solution: worded(solution), lower_bound }
            }
            solve::Answer::Unknown { lower_bound, best, stop } => {
                Answer::Unknown { lower_bound, best: best.map(worded), limit: Limit::of(stop) }
            }
        })
    }

    /// Counts the states instead, as [`Level::explore`] does.
    pub fn explore(&self) -> Result<Counts, Error> {
        let (solver, setup) = (Solver::new(Arc::clone(&self.resources)), self.level.setup());
        let census = with_deep_stack(|| solver.explore(self.level.spec().checked().game(&setup)).result)?;
        Ok(Counts {
            is_complete: census.stop.is_none(),
            states: census.states,
            layers: census.layers,
            goals: census.goals,
            limit: census.stop.map(Limit::of),
        })
    }
}
