//! For one walker who shifts pieces about: A* on the pushes, and a search through feature space for any solution.

use super::Started;
use crate::engine::reduce::walks::pushing::{
    FeatureSearch, GrowingTables, MatchingBound, Outcome, Push, PushSpace, Pushing, Walking,
};
use crate::engine::solve::task::Question;
use crate::engine::solve::{Aim, Note, Proof, Standing, Strategy, Task, Turn};
use crate::engine::thresholds::walks::STEPS_PER_WORK;
use crate::host::Stop;
use crate::search::{AStar, Finding, Price};

/// Tables are begun after so much search, and given up after so much.
const TABLE_WORK: std::ops::Range<u64> = 1 << 14..1 << 25;
/// What the fewest moves are worth, once the least cost is known.
pub(super) const TIE_WORK: u64 = 1 << 20;
/// The pushes that are looked at round a solution to shorten it: at first, and at most.
const SHORTENING: std::ops::Range<usize> = 1 << 12..1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Quest {
    /// The least cost and, at that cost, the fewest moves.
    Price,
    /// Where walks are free, far fewer positions decide the cost alone.
    Cost,
    /// Then the fewest moves, until the search has done so much work in all.
    Ties { until: u64 },
}

struct Cheapest<'t> {
    question: Question<'t>,
    pushing: &'t Pushing<'t>,
    matching: MatchingBound<'t>,
    tables: Option<GrowingTables<'t>>,
    quest: Quest,
    search: Option<AStar<'t>>,
    /// The last solution that the search found.
    found: Option<Vec<Push>>,
    work: u64,
}

pub fn cheapest<'t>(task: &'t Task) -> Started<'t> {
    let pushing = task.pushing()?;
    let quest = if pushing.level.walk_cost() == Some(0) { Quest::Cost } else { Quest::Price };
    task.note(Note::Walks { walker: pushing.walker() });
    task.note(Note::Pushing);
    if quest == Quest::Cost {
        task.note(Note::CostFirst);
        if pushing.level.has_corrals() {
            task.note(Note::Corrals);
        }
    }
    let matching = MatchingBound::new(&pushing.level);
    Ok(Box::new(Cheapest {
        question: **task,
        pushing,
        matching,
        tables: None,
        quest,
        search: None,
        found: None,
        work: 0,
    }))
}

fn offer(pushing: &Pushing, pushes: &[Push], standing: &mut Standing) {
    let (route, price) = pushing.route(pushes);
    standing.offer(route, price);
}

impl Cheapest<'_> {
    /// Returns the work that it took.
    fn improve_tables(&mut self, work: u64) -> Result<u64, Stop> {
        let Question { budget, tuning, .. } = self.question;
        if self.work < tuning.patience(TABLE_WORK.start) || matches!(self.quest, Quest::Ties { .. }) {
            return Ok(0);
        }
        let tables = self.tables.get_or_insert_with(|| GrowingTables::new(&self.pushing.level, budget));
        if self.work >= TABLE_WORK.end {
            tables.stop_growing();
        }
        let spent = tables.improve(work.max(TABLE_WORK.start / 8))?;
        if let Some(table) = &tables.best {
            self.question.note(Note::DeadlockTable { pieces: table.size });
        }
        Ok(spent)
    }

    fn search(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let (Question { budget, aim, .. }, level) = (self.question, &self.pushing.level);
        let table_work = self.improve_tables(work)?;
        let walking = if self.quest == Quest::Cost { Walking::Ignored } else { Walking::Priced };
        let space = PushSpace { level, walking, table: self.tables.as_ref().and_then(|tables| tables.best.as_ref()) };
        let mut search = self.search.take().map_or_else(|| AStar::new(&space.start(), budget), Ok)?;
        let before = search.generated();
        let finding = search.run(&space, &self.matching, work / space.weight())?;
        let (work, mut bound) = ((search.generated() - before + 1) * space.weight(), search.bound());
        self.work += work;
        let is_found = match finding {
            Finding::Exhausted(states) => return Ok(Turn::Unsolvable(Proof::Exhausted(states))),
            Finding::Path(path, _) => {
                offer(self.pushing, self.found.insert(space.pushes(&path)?), standing);
                true
            }
            Finding::Unfinished => false,
        };
        self.search = Some(search);
        match self.quest {
            Quest::Cost => {
                bound.moves = 0;
                if standing.best_price().is_some_and(|best| best.cost <= bound.cost) {
                    (self.quest, self.search) = (Quest::Ties { until: self.work + TIE_WORK }, None);
                }
            }
            _ if is_found => return Ok(Turn::Settled),
            Quest::Ties { until } if self.work >= until || aim == Aim::Any => return self.leave_ties(standing),
            Quest::Price | Quest::Ties { .. } => {}
        }
        Ok(Turn::Paused { work: work + table_work, bound })
    }

    fn leave_ties(&self, standing: &mut Standing) -> Result<Turn, Stop> {
        if let Some(pushes) = &self.found {
            let shorter = PushSpace::shortened(&self.pushing.level, pushes, SHORTENING.start, self.question.budget)?;
            offer(self.pushing, &shorter, standing);
        }
        self.question.note(Note::TiesLeftOpen);
        Ok(Turn::CostSettled)
    }
}

impl Strategy for Cheapest<'_> {
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let work = if let Quest::Ties { until } = self.quest { work.min(until - self.work) } else { work };
        match self.search(work, standing) {
            // Any solution may still be found without it.
            Err(Stop::Memory) if self.question.aim == Aim::Any && !self.question.budget.has_company() => {
                Ok(Turn::Retired)
            }
            turn => turn,
        }
    }
}

struct Features<'t> {
    question: Question<'t>,
    pushing: &'t Pushing<'t>,
    stage: Stage<'t>,
}

enum Stage<'t> {
    Seeking(Box<FeatureSearch<'t>>),
    Shortening { pushes: Vec<Push>, effort: usize },
}

pub fn any<'t>(task: &'t Task) -> Started<'t> {
    let pushing = task.pushing()?;
    let search = FeatureSearch::new(&pushing.level, pushing.backward(), task.budget);
    if pushing.level.has_corrals() {
        task.note(Note::Corrals);
    }
    if let Some(stages) = search.stages {
        task.note(Note::PackingOrder { stages });
    }
    Ok(Box::new(Features { question: **task, pushing, stage: Stage::Seeking(Box::new(search)) }))
}

impl Strategy for Features<'_> {
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let level = &self.pushing.level;
        let (pushes, effort) = match &mut self.stage {
            Stage::Seeking(search) => {
                let before = search.work();
                match search.run(work.saturating_mul(STEPS_PER_WORK))? {
                    Outcome::Solved(pushes) => (pushes, SHORTENING.start),
                    Outcome::Exhausted(states) => return Ok(Turn::Unsolvable(Proof::Exhausted(states))),
                    Outcome::Unfinished => {
                        return Ok(Turn::Paused {
                            work: (search.work() - before) / STEPS_PER_WORK,
                            bound: Price::ZERO,
                        });
                    }
                }
            }
            Stage::Shortening { effort, .. } if *effort > SHORTENING.end => return Ok(Turn::Retired),
            Stage::Shortening { pushes, effort } => (std::mem::take(pushes), *effort),
        };
        let shorter = PushSpace::shortened(level, &pushes, effort, self.question.budget)?;
        offer(self.pushing, &shorter, standing);
        // While it gains, the same effort may gain again.
        let has_gained = self.pushing.route(&shorter).1 < self.pushing.route(&pushes).1;
        self.stage = Stage::Shortening { pushes: shorter, effort: if has_gained { effort } else { effort * 4 } };
        let work = (effort + 16 * pushes.len()) as u64 * PushSpace::new(level, Walking::Priced).weight();
        Ok(Turn::Paused { work, bound: Price::ZERO })
    }
}
