//! A* on the moves that are no mere walks.

use super::Started;
use super::pushes::TIE_WORK;
use crate::engine::heuristic::{self, Subject};
use crate::engine::reduce::Reduction;
use crate::engine::reduce::walks::Walks;
use crate::engine::solve::task::Question;
use crate::engine::solve::{Aim, Note, Standing, Strategy, Task, Turn};
use crate::engine::thresholds::walks::{CORRIDOR_GAIN, CORRIDOR_WAIT, ESTIMATE_WAIT, WEIGHT};
use crate::host::{Budget, Stop};
use crate::search::{AStar, Expander, Finding, Heuristic, Maximum, Price, Space, Successors};

struct Compressed<'t> {
    question: Question<'t>,
    walks: &'t Walks<'t>,
    subject: Subject<'t>,
    estimates: Option<Maximum<'t>>,
    search: Option<AStar<'t>>,
    quest: Quest<'t>,
    work: u64,
}

enum Quest<'t> {
    /// The least cost and, at that cost, the fewest moves.
    Price,
    /// Where walks are free, a search that counts no moves decides the cost in far fewer states.
    Cost(Box<AStar<'t>>),
    /// Then the fewest moves, until so much work is done in all.
    Ties { until: u64 },
}

pub fn start<'t>(task: &'t Task) -> Started<'t> {
    let (walks, subject) = task.walks()?;
    task.note(Note::Walks { walker: walks.token() });
    let (question, quest) = (**task, Quest::Price);
    Ok(Box::new(Compressed { question, walks, subject, estimates: None, search: None, quest, work: 0 }))
}

impl Compressed<'_> {
    /// Makes what only a long search repays.
    fn prepare(&mut self) -> Result<(), Stop> {
        let Question { budget, tuning, library, .. } = self.question;
        if self.work >= CORRIDOR_WAIT && self.walks.contract(CORRIDOR_GAIN) {
            self.question.note(Note::Corridors);
        }
        if self.estimates.is_some() || self.work < tuning.patience(ESTIMATE_WAIT) {
            return Ok(());
        }

        let chosen = heuristic::select(heuristic::candidates(self.subject, library), self.subject);
        chosen.iter().for_each(|candidate| self.question.note(Note::Estimate(candidate.kind)));
        self.estimates = Some(Maximum(chosen.into_iter().map(|candidate| candidate.heuristic).collect()));
        if self.walks.are_alone_free() {
            self.question.note(Note::CostFirst);
            self.quest = Quest::Cost(Box::new(AStar::new(&self.walks.start(), budget)?));
        }
        Ok(())
    }
}

impl Strategy for Compressed<'_> {
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        self.prepare()?;
        let (Question { budget, aim, .. }, walks) = (self.question, self.walks);
        let heuristic: &dyn Heuristic = match &self.estimates {
            Some(estimates) if !estimates.0.is_empty() => estimates,
            _ => walks,
        };
        let work =
            if let Quest::Ties { until } = self.quest { work.min(until.saturating_sub(self.work)) } else { work };
        let successors = work / (WEIGHT + heuristic.work());
        self.work += work;

        if let Quest::Cost(search) = &mut self.quest {
            let finding = search.run(&Uncounted(walks), heuristic, successors)?;
            let bound = Price { moves: 0, ..search.bound() };
            let Finding::Path(path, _) = finding else {
                return Ok(standing.conclude(finding, walks, budget)?.unwrap_or(Turn::Paused { work, bound }));
            };
            standing.offer(walks.lift(&path, budget)?, price_of(walks, &path, budget)?);
            self.quest = Quest::Ties { until: self.work + TIE_WORK };
            return Ok(Turn::Paused { work, bound });
        }

        let mut search = self.search.take().map_or_else(|| AStar::new(&walks.start(), budget), Ok)?;
        let finding = search.run(walks, heuristic, successors)?;
        let bound = self.search.insert(search).bound();
        if let Some(end) = standing.conclude(finding, walks, budget)? {
            return Ok(end);
        }
        if matches!(self.quest, Quest::Ties { until } if self.work >= until || aim == Aim::Any) {
            self.question.note(Note::TiesLeftOpen);
            return Ok(Turn::CostSettled);
        }
        Ok(Turn::Paused { work, bound })
    }
}

/// That of the cheapest moves along a path.
fn price_of(space: &dyn Space, path: &[Vec<u64>], budget: &Budget) -> Result<Price, Stop> {
    let (mut expander, mut next, mut total) = (space.expander(budget), Successors::priced(), Price::ZERO);
    for pair in path.windows(2) {
        next.clear();
        expander.expand(&pair[0], &mut next)?;
        let prices = next.with_prices(space.words()).filter(|own| own.0 == pair[1]).map(|own| own.1);
        total = total + prices.min().expect("the search made this move");
    }
    Ok(total)
}

/// A space whose moves have their costs, but are not counted. An estimate's own count of moves then puts first, among
/// equal costs, the states that are nearest to the goal.
struct Uncounted<T>(T);

impl Space for Uncounted<&Walks<'_>> {
    fn words(&self) -> usize {
        self.0.words()
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(Uncounted(self.0.expander(budget)))
    }
}

impl Expander for Uncounted<Box<dyn Expander + '_>> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        self.0.expand(states, into)?;
        into.prices.iter_mut().flatten().for_each(|price| price.moves = 0);
        Ok(())
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        self.0.is_goal(state)
    }
}
