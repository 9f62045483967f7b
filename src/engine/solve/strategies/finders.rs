//! Searches for any solution, on estimates that may be too high. What they find is shortened.

use super::{Method, Started, weight};
use crate::engine::heuristic::{self, Subject, guides};
use crate::engine::reduce::Reduction;
use crate::engine::solve::{Obstacle, Proof, Standing, Strategy, Task, Turn};
use crate::host::{Budget, Stop};
use crate::search::{Beam, Finding, Greedy, Heuristic, Maximum, Price, shorten};

type Guide<'t> = Box<dyn Heuristic + 't>;

/// A guide costs more than the successor that it judges.
const GUIDE_WEIGHT: u64 = 2;

/// What both kinds of finder do with their findings.
struct Finder<'t> {
    level: &'t dyn Reduction,
    budget: &'t Budget,
}

struct Beams<'t> {
    finder: Finder<'t>,
    beams: Vec<(Beam<'t>, Guide<'t>)>,
}

struct Queues<'t> {
    finder: Finder<'t>,
    guides: Vec<Guide<'t>>,
    search: Option<Greedy<'t>>,
}

/// The level to search. Where all solutions have one length few twins are met, so none are looked for.
fn level<'t>(task: &'t Task) -> Result<(Finder<'t>, Subject<'t>), Obstacle> {
    let (model, facts) = task.compiled()?;
    if task.tuning.tries(Method::Walks)
        && let Ok((level, subject)) = task.walks()
    {
        return Ok((Finder { level, budget: task.budget }, subject));
    }
    let whole = &task.whole().ok_or(Obstacle::Moot)?.forward;
    let (level, subject): (&dyn Reduction, _) =
        if facts.fixed_price(model).is_some() { (whole, task.subject(whole)?) } else { task.informed()? };
    Ok((Finder { level, budget: task.budget }, subject))
}

/// The best estimates, if there are any, and how much of the goal is unmet.
fn distance_guides<'t>(task: &'t Task, subject: Subject<'t>) -> Vec<Guide<'t>> {
    let chosen = heuristic::select(heuristic::candidates(subject, task.library), subject);
    let chosen = chosen.into_iter().filter(|one| one.kind != heuristic::Estimate::Defects);
    let estimates = Maximum(chosen.map(|one| one.heuristic).collect());
    let mut guides: Vec<Guide> = vec![Box::new(guides::Shortfall(subject))];
    if !estimates.0.is_empty() {
        guides.insert(0, Box::new(estimates));
    }
    guides
}

pub fn beams<'t>(task: &'t Task) -> Started<'t> {
    let (finder, subject) = level(task)?;
    let guides: Vec<Guide> = match guides::Spread::new(subject) {
        Some(spread) => vec![Box::new(spread.clone()), Box::new(guides::WaysOn { subject, ties: spread })],
        None => distance_guides(task, subject).into_iter().take(1).collect(),
    };
    let beams = guides.into_iter().map(|guide| (Beam::new(finder.level.start(), task.budget), guide)).collect();
    Ok(Box::new(Beams { finder, beams }))
}

pub fn greedy<'t>(task: &'t Task) -> Started<'t> {
    let (finder, subject) = level(task)?;
    Ok(Box::new(Queues { finder, guides: distance_guides(task, subject), search: None }))
}

impl Finder<'_> {
    fn weight(&self) -> u64 {
        GUIDE_WEIGHT * weight(self.level.space().words())
    }

    /// Offers a path, after a search around it of about so many moves.
    fn offer(&self, path: Vec<Vec<u64>>, price: Price, moves: u64, standing: &mut Standing) -> Result<(), Stop> {
        const MOST_MOVES: u64 = 1 << 17;
        let moves = (moves.min(MOST_MOVES) / weight(self.level.space().words())) as usize;
        let is_best = price <= standing.lower_bound();
        let (path, price) =
            if is_best { (path, price) } else { shorten(self.level.space(), &path, moves, self.budget)? };
        if standing.best_price().is_none_or(|best| price < best) {
            standing.offer(self.level.lift(&path, self.budget)?, price);
        }
        Ok(())
    }
}

impl Strategy for Beams<'_> {
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let finder = &self.finder;
        let (beam, guide) = self.beams.iter_mut().min_by_key(|(beam, _)| beam.generated()).expect("there is a guide");
        let before = beam.generated();
        match beam.run(finder.level.space(), &**guide, standing.best_price(), work / finder.weight())? {
            Finding::Path(path, price) => finder.offer(path, price, beam.generated() / 4, standing)?,
            Finding::Exhausted(states) => return Ok(Turn::Unsolvable(Proof::Exhausted(states))),
            // A wider beam finds nothing where this one left out only what could not be better.
            Finding::Unfinished if beam.is_spent() => return Ok(Turn::Retired),
            Finding::Unfinished => {}
        }
        Ok(Turn::Paused { work: (beam.generated() - before) * finder.weight(), bound: Price::ZERO })
    }
}

impl Strategy for Queues<'_> {
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let (finder, guides) = (&self.finder, self.guides.iter().map(|guide| &**guide).collect::<Vec<_>>());
        if standing.best_price().is_some() {
            return Ok(Turn::Retired);
        }
        let begin = || Greedy::new(&finder.level.start(), guides.len(), finder.budget);
        let mut search = self.search.take().map_or_else(begin, Ok)?;
        let (before, weight) = (search.generated(), finder.weight() * guides.len() as u64);
        match search.run(finder.level.space(), &guides, work / weight)? {
            Finding::Path(path, price) => {
                finder.offer(path, price, search.generated(), standing).map(|()| Turn::Retired)
            }
            Finding::Exhausted(states) => Ok(Turn::Unsolvable(Proof::Exhausted(states))),
            Finding::Unfinished => Ok(Turn::Paused {
                work: (self.search.insert(search).generated() - before) * weight,
                bound: Price::ZERO,
            }),
        }
    }
}
