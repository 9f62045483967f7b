//! Searches for any solution, on estimates that may be too high. What they find is shortened.

use super::{Method, Pace, Started};
use crate::engine::heuristic::relaxation::{LocalScarcity, Relaxation, RelaxedPlan, Scarcity};
use crate::engine::heuristic::{self, Obstruction, Projections, Subject, Surplus, guides};
use crate::engine::model::Model;
use crate::engine::reduce::Reduction;
use crate::engine::solve::{Aim, Facts, Note, Obstacle, Proof, Standing, Strategy, Task, Turn};
use crate::engine::thresholds::finders::{MANY_OPS, PARTITION_WORK, RELAXING_WAIT, TASK_WAIT};
use crate::host::{Budget, Stop};
use crate::search::{Beam, Blind, Ceiling, Finding, Greedy, Heuristic, Maximum, Price, shorten};

type Guide<'t> = Box<dyn Heuristic + 't>;

/// What both kinds of finder do with their findings.
struct Finder<'t> {
    level: &'t dyn Reduction,
    budget: &'t Budget,
    pace: Pace,
}

struct Beams<'t> {
    finder: Finder<'t>,
    beams: Vec<(Beam<'t>, Guide<'t>)>,
    /// With it, a beam that has a solution to beat makes no move that it cannot afford.
    surplus: Option<Surplus<'t>>,
}

struct Queues<'t, 'a> {
    task: &'t Task<'a>,
    finder: Finder<'t>,
    /// While a search on its relaxed plans is still to come.
    relaxable: Option<Subject<'t>>,
    /// And one on what the level's task tells.
    translatable: Option<Subject<'t>>,
    searches: Vec<Guided<'t>>,
}

struct Guided<'t> {
    guides: Vec<Guide<'t>>,
    search: Option<Greedy<'t>>,
    work: u64,
}

/// The level to search. Where every move uses something up, few twins are met, so none are looked for.
fn level<'t>(task: &'t Task) -> Result<(Finder<'t>, Subject<'t>), Obstacle> {
    let (model, facts) = task.compiled()?;
    if task.tuning.tries(Method::Walks)
        && let Ok((level, subject)) = task.walks()
    {
        return Ok((Finder::new(level, task.budget), subject));
    }
    let whole = &task.whole().ok_or(Obstacle::Moot)?.forward;
    let (level, subject) =
        if is_countdown(model, facts) { (whole, task.subject(whole.machine())?) } else { task.informed()? };
    Ok((Finder::new(level, task.budget), subject))
}

fn is_countdown(model: &Model, facts: &Facts) -> bool {
    !facts.counts.steady.is_empty()
        || facts.countdown().is_some_and(|own| own.moves > 0) && facts.is_nearly_countdown(model)
}

/// The best estimates of distance, if there are any.
fn estimates<'t>(task: &'t Task, subject: Subject<'t>) -> Option<Guide<'t>> {
    let chosen = heuristic::select(heuristic::candidates(subject, task.library), subject);
    let chosen = chosen
        .into_iter()
        .filter(|one| !matches!(one.kind, heuristic::Estimate::Defects | heuristic::Estimate::FloorDefects));
    let estimates = Maximum(chosen.map(|one| one.heuristic).collect());
    (!estimates.0.is_empty()).then(|| Box::new(estimates) as Guide)
}

fn outermost_first<'t>(guide: impl Heuristic + 't, subject: Subject<'t>) -> Guide<'t> {
    match guides::Spread::new(subject) {
        Some(ties) => Box::new(guides::Ranked(guide, ties)),
        None => Box::new(guide),
    }
}

pub fn beams<'t>(task: &'t Task) -> Started<'t> {
    let (finder, subject) = level(task)?;
    let is_countdown = is_countdown(subject.model, subject.facts);
    let mut guides: Vec<Guide> = if is_countdown { Vec::new() } else { estimates(task, subject).into_iter().collect() };
    if let Some(relaxation) = Relaxation::new(subject).filter(|relaxation| relaxation.is_consuming()) {
        let local = LocalScarcity::new(relaxation.clone(), task.tuning.patience(MANY_OPS) as usize);
        guides.extend(local.map(|local| outermost_first(local, subject)));
        guides.push(outermost_first(Scarcity::new(relaxation), subject));
    } else if is_countdown && let Some(spread) = guides::Spread::new(subject) {
        guides.push(Box::new(spread));
    } else if guides.is_empty() {
        guides.push(Box::new(guides::Shortfall(subject)));
    }
    guides.extend(Obstruction::new(subject).map(|guide| Box::new(guide) as Guide));
    let beams = guides.into_iter().map(|guide| (Beam::new(finder.level.start(), task.budget), guide)).collect();
    Ok(Box::new(Beams { finder, beams, surplus: Surplus::new(subject) }))
}

pub fn greedy<'t>(task: &'t Task) -> Started<'t> {
    let (finder, subject) = level(task)?;
    let guides = estimates(task, subject).into_iter().chain([Box::new(guides::Shortfall(subject)) as Guide]).collect();
    let (relaxable, translatable) = (Some(subject), Some(subject).filter(|_| task.aim == Aim::Any));
    let searches = vec![Guided { guides, search: None, work: 0 }];
    Ok(Box::new(Queues { task, finder, relaxable, translatable, searches }))
}

impl<'t> Finder<'t> {
    fn new(level: &'t dyn Reduction, budget: &'t Budget) -> Finder<'t> {
        Finder { level, budget, pace: Pace::of(level, budget) }
    }

    /// Of making one successor, ranking it and judging it.
    fn work(&self, guides: &[Guide]) -> u64 {
        self.pace.work + guides.iter().map(|guide| 1 + guide.work()).sum::<u64>()
    }

    /// Offers a path, after a search around it of about so many moves.
    fn offer(&self, path: Vec<Vec<u64>>, price: Price, moves: u64, standing: &mut Standing) -> Result<(), Stop> {
        const MOST_MOVES: u64 = 1 << 17;
        let moves = (moves.min(MOST_MOVES) / self.pace.work) as usize;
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
        let weight = |guide: &Guide| finder.work(std::slice::from_ref(guide));
        let behind = self.beams.iter_mut().min_by_key(|(beam, guide)| beam.generated() * weight(guide));
        let (beam, guide) = behind.expect("there is a guide");
        let before = beam.generated();
        let estimates = self.surplus.as_ref().map_or(&Blind as &dyn Heuristic, |surplus| surplus);
        let ceiling = standing.best_price().map(|price| Ceiling { price, estimates });
        match beam.run(finder.level.space(), &**guide, ceiling, work / weight(guide))? {
            Finding::Path(path, price) => finder.offer(path, price, beam.generated() / 4, standing)?,
            Finding::Exhausted(states) => return Ok(Turn::Unsolvable(Proof::Exhausted(states))),
            // A wider beam finds nothing where this one left out only what could not be better.
            Finding::Unfinished if beam.is_spent() => return Ok(Turn::Retired),
            Finding::Unfinished => {}
        }
        Ok(Turn::Paused { work: (beam.generated() - before) * weight(guide), bound: Price::ZERO })
    }
}

impl<'t> Queues<'t, '_> {
    /// Mutexes with a cost partition, and landmarks; none that says nothing.
    fn guides_of_task(&self, subject: Subject<'t>) -> Option<Vec<Guide<'t>>> {
        let mut projections = Projections::new(subject, &self.finder.level.generators())?;
        let landmarks = projections.landmarks();
        subject.allowance.spend(PARTITION_WORK)?;
        projections
            .grow(&[(&self.finder.level.start(), Price::ZERO)], self.task.tuning.patience(PARTITION_WORK))
            .ok()?;
        projections.kinds().for_each(|kind| self.task.note(Note::Estimate(kind)));
        landmarks.iter().for_each(|own| self.task.note(Note::Landmarks(own.facts.len())));
        let landmarks = landmarks.map(|own| Box::new(own) as Guide);
        let has_projections = projections.kinds().next().is_some();
        Some(has_projections.then(|| Box::new(projections) as Guide).into_iter().chain(landmarks).collect())
    }
}

impl Strategy for Queues<'_, '_> {
    fn next_upgrade(&self) -> Option<u64> {
        self.translatable.map(|_| TASK_WAIT)
    }

    fn upgrade(&mut self) -> bool {
        let Some(subject) = self.translatable else { return false };
        let guides = self.guides_of_task(subject).filter(|guides| !guides.is_empty());
        if !self.task.allowance.is_overdrawn() {
            self.translatable = None;
            self.searches.extend(guides.map(|guides| Guided { guides, search: None, work: 0 }));
        }
        false
    }

    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        if standing.best_price().is_some() {
            return Ok(Turn::Retired);
        }
        let done = self.searches[0].work;
        let is_due = |_: &mut Subject| done >= self.task.tuning.patience(RELAXING_WAIT);
        if let Some(relaxation) = self.relaxable.take_if(is_due).and_then(Relaxation::new) {
            self.searches.push(Guided { guides: vec![Box::new(RelaxedPlan(relaxation))], search: None, work: done });
        }

        let (finder, behind) = (&self.finder, self.searches.iter_mut().min_by_key(|own| own.work));
        let own = behind.expect("there is a search");
        let guides = own.guides.iter().map(|guide| &**guide).collect::<Vec<_>>();
        let begin = || Greedy::new(&finder.level.start(), guides.len(), finder.budget);
        let mut search = own.search.take().map_or_else(begin, Ok)?;
        let (before, weight) = (search.generated(), finder.work(&own.guides));
        match search.run(finder.level.space(), &guides, work / weight)? {
            Finding::Path(path, price) => {
                finder.offer(path, price, search.generated(), standing).map(|()| Turn::Retired)
            }
            Finding::Exhausted(states) => Ok(Turn::Unsolvable(Proof::Exhausted(states))),
            Finding::Unfinished => {
                let work = (own.search.insert(search).generated() - before) * weight;
                own.work += work.max(1);
                Ok(Turn::Paused { work, bound: Price::ZERO })
            }
        }
    }
}
