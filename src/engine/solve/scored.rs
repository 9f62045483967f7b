//! Takes a level with a score from any solution to the best: the best score, then the cheapest, then the shortest.
//!
//! Beams find good solutions, which let the whole search leave out more. Where the board only fills, clauses take turns
//! with both.
//!
//! A full counter makes a move illegal, so more is not always better. The search therefore lets counters that can only help
//! stop at the end of their range. That loses no real solution; and if its best is no real one, the counters that stopped
//! on the way are compared exactly and the search starts again.

use super::planner::{Failure, Planner};
use super::task::Question;
use super::{Aim, Answer, Method, Note, Shortcut, Solution, replay, space};
use crate::engine::core::lower;
use crate::engine::ground::Effort;
use crate::engine::machine::Change;
use crate::engine::model::Model;
use crate::engine::sat::{self, Limit, Progress, Search, Unfit};
use crate::engine::score::{self, Saturated};
use crate::engine::thresholds::scores::{
    CLAUSE_SHARE, GROUNDING_ALLOWANCE, HEAD_START, LEAST_CLAUSE_TURN, WIDENING, WORK_PER_BEAM_WORK,
};
use crate::host::Stop;
use crate::puzzle::Sense;
use crate::search::{Gauge, Loss, Outlook, Price, Rank, Scored, Scoring, Space};

pub struct Maximizer<'a> {
    question: Question<'a>,
    sense: Sense,
    /// It has no score until there is one.
    best: Solution,
    on_solution: &'a dyn Fn(&Solution),
}

/// How a search of one space ends.
enum Outcome {
    Proved(Method),
    /// Its best solution is no real one, for these counters.
    Unreal(Vec<usize>),
}

type Difference<'s> = &'s dyn Fn(&[u64], &[u64]) -> Vec<Change>;

/// A space whose best solution is at least as good as the level's.
struct Arena<'s> {
    space: &'s dyn Space,
    start: Vec<u64>,
    outlook: &'s dyn Outlook,
    difference: Difference<'s>,
    stopped_on: &'s dyn Fn(&[Vec<u64>]) -> Vec<usize>,
}

/// A search, with the best that it has found if that is no real solution.
struct Pass<'s> {
    search: Scoring<'s>,
    unreal: Option<(Rank, Vec<usize>)>,
}

/// Knows nothing.
struct Blind(Sense);

impl Outlook for Blind {
    fn loss(&self, score: i64) -> Loss {
        score::loss(self.0, score)
    }

    fn gauges(&self) -> &[Gauge] {
        &[]
    }

    fn least_loss(&self, _: &[u64]) -> Option<Loss> {
        Some(Loss::MIN)
    }
}

impl Solution {
    /// Without a score, all solutions have the same loss.
    pub(super) fn rank(&self, sense: Option<Sense>) -> Rank {
        let loss = sense.zip(self.score).map_or(0, |(sense, own)| score::loss(sense, own));
        Rank { loss, price: Price { cost: self.cost, moves: self.moves.len() as u64 } }
    }
}

impl<'a> Maximizer<'a> {
    pub fn new(question: Question<'a>, sense: Sense, on_solution: &'a dyn Fn(&Solution)) -> Maximizer<'a> {
        Maximizer { question, sense, best: Solution::default(), on_solution }
    }

    pub fn solve(&mut self) -> Result<Answer, Failure> {
        let Question { game, aim, .. } = self.question;
        // If the start is solved, that is the first solution.
        let first = match Planner::new(Question { aim: Aim::Any, ..self.question }, &|_| {}).solve()? {
            Answer::Solved(solution) | Answer::Feasible { solution, .. } => solution,
            answer => return Ok(answer),
        };
        self.best =
            Solution { score: game.score(&first.end(game)).map_err(Failure::Error)?, is_shortest: false, ..first };
        (self.on_solution)(&self.best);
        if aim == Aim::Any {
            return Ok(Answer::Feasible { solution: self.best.clone(), lower_bound: 0 });
        }
        self.prove()?;
        Ok(Answer::Solved(self.best.clone()))
    }

    pub fn give_up(self, stop: Stop) -> Answer {
        Answer::Unknown { stop, lower_bound: 0, best: Some(self.best).filter(|best| best.score.is_some()) }
    }

    fn rank(&self) -> Rank {
        self.best.rank(Some(self.sense))
    }

    /// Goes on until the best solution is proved to be so.
    fn prove(&mut self) -> Result<(), Failure> {
        let Question { game, lowered, tuning, budget, .. } = self.question;
        let effort = Effort { allowance: GROUNDING_ALLOWANCE, ..tuning.effort() };
        let may_fill = tuning.allows(Shortcut::Compiling) && tuning.tries(Method::Filling) && game.layout().cells() > 0;
        let ground = may_fill.then(|| space::ground(lowered, effort, budget, &mut Vec::new()).ok()).flatten();
        let mut clauses = ground.as_ref().map(|(model, _)| self.clauses(model)).transpose()?.flatten();

        let mut exact = Vec::new();
        let method = loop {
            let program = tuning.allows(Shortcut::Dominance).then(|| lower(game)).flatten();
            let Some(level) = program.map(|program| Saturated::new(program, self.sense, &exact, budget)).transpose()?
            else {
                break self.search_blindly(&mut clauses)?;
            };
            let (interpreter, helpful) = (&level.interpreter, level.helpful_counters());
            let arena = Arena {
                space: interpreter,
                start: interpreter.start(),
                outlook: &level,
                difference: &|before, after| interpreter.difference(before, after),
                stopped_on: &|path| level.stopped_on(path),
            };
            self.question.notes.borrow_mut().retain(|note| !matches!(note, Note::Dominance(_)));
            self.question.note(Note::Dominance(helpful.clone()));
            match self.search(&arena, &mut clauses) {
                Ok(Outcome::Proved(method)) => break method,
                Ok(Outcome::Unreal(counters)) => exact.extend(counters),
                // No real play need reach the error.
                Err(Failure::Stopped(Stop::Fault)) if !helpful.is_empty() => exact.extend(helpful),
                Err(failure) => return Err(failure),
            }
        };
        self.question.note(Note::Decided(method));
        self.best.is_shortest = true;
        Ok(())
    }

    fn clauses<'m>(&self, model: &'m Model) -> Result<Option<(&'m Model, Search<'m>)>, Stop>
    where
        'a: 'm,
    {
        match sat::preparation_work(model).and_then(|_| Search::new(model, Some(self.sense), self.question.budget)) {
            Ok(search) => Ok(search.is_plain().then_some((model, search))),
            Err(Unfit::Stopped(stop)) if stop != Stop::Memory => Err(stop),
            Err(_) => Ok(None),
        }
    }

    fn search_blindly(&mut self, clauses: &mut Option<(&Model, Search)>) -> Result<Method, Failure> {
        let Question { game, lowered, budget, .. } = self.question;
        let level = space::LevelSpace::of(game, lowered, budget);
        let arena = Arena {
            space: level.space(),
            start: level.start.clone(),
            outlook: &Blind(self.sense),
            difference: &|before, after| level.difference(before, after),
            stopped_on: &|_| Vec::new(),
        };
        match self.search(&arena, clauses)? {
            Outcome::Proved(method) => Ok(method),
            Outcome::Unreal(_) => unreachable!("no counter is stopped"),
        }
    }

    fn search(&mut self, arena: &Arena, clauses: &mut Option<(&Model, Search)>) -> Result<Outcome, Failure> {
        let (budget, tuning) = (self.question.budget, self.question.tuning);
        let begin = |width| {
            Scoring::new(arena.space, &arena.start, arena.outlook, width, budget)
                .map(|search| Pass { search, unreal: None })
        };
        let (mut whole, mut beam, mut width) = (begin(usize::MAX)?, begin(1)?, 1_usize);
        let (mut beams_work, mut was_unreal) = (0, false);
        let first_clause_work = clauses.as_ref().map_or(0, |own| own.1.work());
        loop {
            let beam_work = beams_work + beam.search.work();
            let owed = (beam_work + whole.search.work()) * CLAUSE_SHARE;
            if self.run_clauses(clauses, owed + first_clause_work)? {
                return Ok(Outcome::Proved(Method::Filling));
            }

            let is_beams_turn = beam_work < tuning.patience(HEAD_START) + whole.search.work() / WORK_PER_BEAM_WORK;
            let pass = if is_beams_turn { &mut beam } else { &mut whole };
            self.advance(pass, arena)?;
            if !pass.search.is_over() {
                continue;
            }

            // One unreal solution of a narrow beam may be chance.
            match pass.unreal.take().filter(|unreal| unreal.0 < self.rank()) {
                None if pass.search.is_whole() => return Ok(Outcome::Proved(Method::Scoring)),
                Some((_, counters)) if pass.search.is_whole() || was_unreal => return Ok(Outcome::Unreal(counters)),
                unreal => was_unreal = unreal.is_some(),
            }
            (beams_work, width) = (beams_work + beam.search.work(), width.saturating_mul(WIDENING));
            beam = begin(width)?;
        }
    }

    fn advance(&mut self, pass: &mut Pass, arena: &Arena) -> Result<(), Failure> {
        let to_beat = pass.unreal.as_ref().map_or(self.rank(), |unreal| unreal.0.min(self.rank()));
        let Some(Scored { path, rank }) = pass.search.advance(Some(to_beat))? else { return Ok(()) };
        let route: Vec<_> = path.windows(2).map(|pair| (arena.difference)(&pair[0], &pair[1])).collect();
        match (self.offer(&route, rank), (arena.stopped_on)(&path)) {
            (Ok(()), _) => {}
            (Err(failure), stopped) if stopped.is_empty() => return Err(failure),
            (Err(_), stopped) => pass.unreal = Some((rank, stopped)),
        }
        Ok(())
    }

    /// Until they have done so much work in all. True if nothing is better than the best.
    fn run_clauses(&mut self, clauses: &mut Option<(&Model, Search)>, until: u64) -> Result<bool, Failure> {
        while let Some((model, search)) = clauses.as_mut().filter(|own| own.1.work() < until) {
            let turn = (until - search.work()).max(LEAST_CLAUSE_TURN);
            match search.tighten(Limit::Below(self.rank())).and_then(|()| search.run(turn)) {
                Ok(Progress::Found(fill)) => self.offer(&fill.route(model), fill.rank)?,
                Ok(Progress::Paused) => {}
                Ok(Progress::Exhausted { doubt: None }) => return Ok(true),
                Err(Unfit::Stopped(stop)) if stop != Stop::Memory => return Err(stop.into()),
                Ok(Progress::Exhausted { doubt: Some(_) }) | Err(_) => *clauses = None,
            }
        }
        Ok(false)
    }

    /// Keeps a better solution, once the plain rules agree with all that is claimed of it.
    fn offer(&mut self, route: &[Vec<Change>], rank: Rank) -> Result<(), Failure> {
        let solution = replay::prove(self.question.game, route, rank.price).map_err(Failure::Error)?;
        if solution.rank(Some(self.sense)) != rank {
            return Err(Failure::Error(replay::mismatch("its solution does not have the score that it claims")));
        }
        self.best = solution;
        (self.on_solution)(&self.best);
        Ok(())
    }
}
