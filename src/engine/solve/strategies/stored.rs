//! Breadth-first search in sorted runs, on disk or shared among hosts.

use super::Started;
use crate::engine::reduce::Reduction;
use crate::engine::solve::stored::Stored;
use crate::engine::solve::{Obstacle, Savings, Standing, Strategy, Task, Turn};
use crate::engine::thresholds::layers::LAYER_WORK;
use crate::host::{Reservation, Stop};
use crate::search::layered::{self, Layered, Question};

struct Runs<'t> {
    stored: Stored<'t>,
    move_cost: Option<u64>,
    search: Option<Layered<'t>>,
    /// Keeps its rivals from taking the memory that it needs for its next turn.
    room: Reservation,
    savings: Savings,
    /// How many times larger the last layer was than the one before. It starts at 0, so that a search that is taken up
    /// again makes its first layer at once.
    growth: f64,
}

pub fn start<'t>(task: &'t Task) -> Started<'t> {
    let (budget, model) = (task.budget, task.compiled().ok().map(|(model, _)| model));
    let site = budget.resources.site.get().ok_or(Obstacle::Moot)?;
    let level = task.reduced().map_or_else(|| task.level(), |ends| &ends.forward as &dyn Reduction);
    let stored = Stored { game: task.game, level, model, site, budget };
    let (move_cost, room) = (task.move_cost(), budget.resources.reservation());
    let mut runs = Runs { stored, move_cost, search: None, room, savings: Savings::default(), growth: 0.0 };
    runs.keep_room();
    Ok(Box::new(runs))
}

impl Runs<'_> {
    /// Whether the layers so far have a solution that is better than any known.
    fn offer_best(&self, search: &mut Layered, standing: &mut Standing) -> Result<bool, Stop> {
        let Some(path) = search.solution_below(standing.best_price())? else { return Ok(false) };
        standing.conclude(path, self.stored.level, self.stored.budget).map(|_| true)
    }

    fn keep_room(&mut self) {
        let resources = &self.stored.budget.resources;
        let free = resources.memory_limit().saturating_sub(resources.memory_used()) as usize;
        let wanted = layered::least_memory(resources).max((resources.memory_limit() / 2).min(1 << 28) as usize);
        let _ = self.room.set(wanted.min(free));
    }
}

impl Strategy for Runs<'_> {
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let Stored { level, budget, .. } = self.stored;
        self.room.set(0)?;
        // What an earlier run has proved counts as proved for no work, so that the search takes the lead again.
        let (mut search, work) = match self.search.take() {
            Some(search) => (search, work),
            None => (self.stored.begin(Question::Solve(self.move_cost))?, 0),
        };
        self.savings.add(work);
        let layer_work = |states: f64| (states as u64).saturating_mul(level.space().work(4)) + LAYER_WORK;
        // A better solution ends the turn, so that it is replayed and kept whatever stops the next.
        while !self.offer_best(&mut search, standing)?
            && self.savings.spend(layer_work(search.frontier_len() as f64 * self.growth))
        {
            let (frontier, finding) = (search.frontier_len(), search.step());
            self.stored.keep_fault(&search);
            if let Some(end) = standing.conclude(finding?, level, budget)? {
                return Ok(end);
            }
            budget.prove(search.bound().cost);
            self.growth = search.frontier_len() as f64 / frontier as f64;
        }
        self.keep_room();
        Ok(Turn::Paused { work, bound: self.search.insert(search).bound() })
    }
}
