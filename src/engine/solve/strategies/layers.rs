//! Breadth-first search, from both ends where it can be.

use super::{Pace, Started};
use crate::engine::reduce::Reduction;
use crate::engine::solve::task::Ends;
use crate::engine::solve::{Note, Obstacle, Savings, Standing, Strategy, Task, Turn};
use crate::engine::thresholds::layers::REDUCING_WAIT;
use crate::host::Stop;
use crate::search::{BreadthFirst, Space};

struct Layers<'t, 'a> {
    task: &'t Task<'a>,
    level: &'t dyn Reduction,
    ends: Option<&'t Ends<'a>>,
    move_cost: u64,
    pace: Pace,
    search: Option<BreadthFirst<'t>>,
    savings: Savings,
    /// How many times larger the last layer was than the one that it was made from.
    growth: f64,
    may_reduce: bool,
}

pub fn start<'t>(task: &'t Task) -> Started<'t> {
    let move_cost = task.move_cost().ok_or(Obstacle::Moot)?;
    Ok(Box::new(Layers { may_reduce: task.whole().is_some(), ..Layers::new(task, task.whole(), move_cost) }))
}

impl<'t, 'a> Layers<'t, 'a> {
    fn new(task: &'t Task<'a>, ends: Option<&'t Ends<'a>>, move_cost: u64) -> Layers<'t, 'a> {
        let level = ends.map_or_else(|| task.level(), |ends| &ends.forward);
        // Where nothing is compiled one state can take long, and no rival is there to be compared with.
        let pace = match ends {
            Some(_) => Pace::of(level, task.budget),
            None => Pace { successors: 0, work: level.space().work(1) },
        };
        let (search, savings, may_reduce) = Default::default();
        Layers { task, level, ends, move_cost, pace, search, savings, growth: 1.0, may_reduce }
    }

    fn begin(&self) -> Result<BreadthFirst<'t>, Stop> {
        let backward = self.ends.and_then(|ends| ends.backward.as_ref());
        let reversed = backward.map(|(space, goals)| (space as &dyn Space, &goals[..]));
        let forward = (self.level.space(), &self.level.start()[..]);
        BreadthFirst::new(forward, reversed, self.move_cost, self.task.tuning.sharding(), self.task.budget)
    }
}

impl Strategy for Layers<'_, '_> {
    fn next_upgrade(&self) -> Option<u64> {
        self.may_reduce.then_some(REDUCING_WAIT)
    }

    fn upgrade(&mut self) -> bool {
        let reduced = self.task.reduced();
        if let Some(ends) = reduced {
            *self = Layers::new(self.task, Some(ends), self.move_cost);
        } else if !self.task.allowance.is_overdrawn() {
            self.may_reduce = false;
        }
        reduced.is_some()
    }

    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let (mut search, budget) = (self.search.take().map_or_else(|| self.begin(), Ok)?, self.task.budget);
        self.savings.add(work);
        while self.savings.spend(self.pace.layer_work(search.frontier_len(), self.growth)) {
            let (frontier, seen) = (search.frontier_len(), search.seen());
            let finding = match search.run(seen + 1) {
                Err(Stop::Memory) if !budget.has_company() && budget.resources.site.get().is_none() => {
                    self.task.note(Note::Overshooting);
                    return standing.conclude(search.overshoot()?, self.level, budget)?.ok_or(Stop::Memory);
                }
                finding => finding?,
            };
            if let Some(end) = standing.conclude(finding, self.level, budget)? {
                return Ok(end);
            }
            self.growth = (search.seen() - seen) as f64 / frontier.max(1) as f64;
        }
        Ok(Turn::Paused { work, bound: self.search.insert(search).bound() })
    }
}
