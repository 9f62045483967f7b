//! One search as a textbook has it, on the whole level and from the start only, with no other shortcut.

use std::cell::RefCell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::task::Question;
use super::{Aim, Answer, Facts, Note, Proof, Report, Shortcut, Solution, Solver, Task, Tuning, replay, space};
use crate::engine::ground::Effort;
use crate::engine::heuristic;
use crate::engine::reduce::Reduction;
use crate::engine::thresholds::compiling::MOST_FUSED;
use crate::host::{Budget, Stop, Tally};
use crate::puzzle::rules::Game;
use crate::search::{
    AStar, Blind, BreadthFirst, Expander, Finding, Heuristic, Maximum, Price, Sharding, Space, Successors, ida_star,
};
use crate::text::diagnostic::{Code, Diagnostic};

/// Threads would change how much of the last layer is made.
const NO_SHARDING: Sharding = Sharding(u64::MAX >> 8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Textbook {
    BreadthFirst,
    Dijkstra,
    AStar,
    IterativeDeepening,
    Greedy,
}

impl Textbook {
    pub fn is_informed(self) -> bool {
        !matches!(self, Textbook::BreadthFirst | Textbook::Dijkstra)
    }
}

impl Solver {
    pub fn solve_by(&self, game: Game, method: Textbook) -> Report<Answer> {
        let stop = |answer: &Answer| if let Answer::Unknown { stop, .. } = answer { Some(*stop) } else { None };
        let (expanded, generated) = (AtomicU64::new(0), AtomicU64::new(0));
        let report = self.run(stop, |budget, notes| {
            [&expanded, &generated].iter().for_each(|count| count.store(0, Relaxed));
            let game = game.within(budget);
            let searched = self.with_estimate(game, method.is_informed(), budget, notes, |task, estimate| {
                let space = Counted { space: task.level().space(), method, expanded: &expanded, generated: &generated };
                search(task, &space, estimate.unwrap_or(&Blind))
            });
            let stop = match searched {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(error)) if budget.cause(&error) == Stop::Fault => return Err(error),
                Ok(Err(error)) => budget.cause(&error),
                Err(Stop::Fault) => self.fault(game, budget).map_or_else(Ok, Err)?,
                Err(stop) => stop,
            };
            // What a greedy search has for a bound is only its estimate, of some state.
            let lower_bound = if method == Textbook::Greedy { 0 } else { budget.progress.bound() };
            Ok(Answer::Unknown { stop, lower_bound, best: None })
        });
        Report { tally: Tally { expanded: expanded.into_inner(), generated: generated.into_inner() }, ..report }
    }

    /// The derived estimate of the cost from the start. `None` if there is none, or it finds the start dead.
    pub fn estimate(&self, game: Game) -> Option<u64> {
        let budget = self.resources.budget();
        self.with_estimate(game.within(&budget), true, &budget, &mut Vec::new(), |task, estimate| {
            Some(at_start(task.level(), estimate?)?.cost)
        })
    }

    fn with_estimate<T>(
        &self,
        game: Game,
        is_informed: bool,
        budget: &Budget,
        all_notes: &mut Vec<Note>,
        work: impl FnOnce(&Task, Option<&dyn Heuristic>) -> T,
    ) -> T {
        let mut disabled = vec![Shortcut::Invariants, Shortcut::Gates, Shortcut::Backward, Shortcut::Symmetry];
        // The distances that show a state to be dead are part of the estimate.
        if !is_informed {
            disabled.push(Shortcut::DeadStates);
        }
        let (tuning, mut notes) = (Tuning { disabled, ..Tuning::default() }, Vec::new());
        let effort = Effort { most_fused: Some(MOST_FUSED), ..tuning.effort() };
        let lowered = &space::lower(game, &tuning, budget);
        let mut ground = space::ground(lowered, effort, budget, &mut notes).ok();
        let facts = ground.as_mut().and_then(|(model, _)| Facts::derive(model, &tuning, &mut Vec::new()).ok());

        let notes = RefCell::new(notes);
        let question = Question {
            game,
            lowered,
            aim: Aim::Optimal,
            budget,
            tuning: &tuning,
            library: &self.library,
            notes: &notes,
        };
        let task = Task::new(question, ground.as_ref().map(|(model, _)| model).zip(facts.as_ref()));
        let subject = task.whole().and_then(|ends| task.subject(ends.forward.machine()).ok()).filter(|_| is_informed);
        let chosen = subject.map_or(Vec::new(), |own| heuristic::select(heuristic::candidates(own, task.library), own));
        chosen.iter().for_each(|candidate| task.note(Note::Estimate(candidate.kind)));
        let estimate = Maximum(chosen.into_iter().map(|candidate| candidate.heuristic).collect());

        let result = work(&task, Some(&estimate as &dyn Heuristic).filter(|_| !estimate.0.is_empty()));
        all_notes.extend(notes.take().into_iter().filter(|note| !matches!(note, Note::OneEnd(_))));
        result
    }
}

fn at_start(level: &dyn Reduction, estimate: &dyn Heuristic) -> Option<Price> {
    let mut estimates = Vec::new();
    estimate.estimate(&level.start(), level.space().words(), &mut estimates);
    estimates[0]
}

fn search(task: &Task, space: &Counted, estimate: &dyn Heuristic) -> Result<Result<Answer, Diagnostic>, Stop> {
    let (game, budget, level) = (task.game, task.budget, task.level());
    let start = level.start();
    let finding = match (space.method, task.move_cost()) {
        (Textbook::BreadthFirst, None) => return Ok(Err(unequal_costs(game))),
        _ if space.expander(budget).is_goal(&start)? => Finding::Path(vec![start], Price::ZERO),
        (Textbook::BreadthFirst, Some(cost)) => {
            BreadthFirst::new((space, &start), None, cost, NO_SHARDING, budget)?.run(u64::MAX)?
        }
        (Textbook::IterativeDeepening, _) => ida_star(space, &start, estimate, budget)?,
        _ => AStar::new(&start, budget)?.run(space, estimate, u64::MAX)?,
    };

    let (path, price) = match finding {
        Finding::Path(path, price) => (path, price),
        _ if space.method == Textbook::IterativeDeepening => return Ok(Ok(Answer::Unsolvable(Proof::DeadEnds))),
        Finding::Exhausted(states) => return Ok(Ok(Answer::Unsolvable(Proof::Exhausted(states)))),
        Finding::Unfinished => return Err(Stop::States),
    };
    let route = level.lift(&path, budget)?;
    if space.method != Textbook::Greedy {
        let proved = replay::prove(game, &route, price);
        return Ok(proved.map(|solution| Answer::Solved(Solution { is_shortest: true, ..solution })));
    }

    let lower_bound = at_start(level, estimate).map_or(0, |least| least.cost);
    let is_shortest = task.move_cost().is_some_and(|cost| cost > 0);
    let followed = replay::follow(game, &route).map(|(solution, end)| (Solution { is_shortest, ..solution }, end));
    Ok(followed.and_then(|(solution, end)| match game.is_goal(&end)? {
        true if solution.cost <= lower_bound => Ok(Answer::Solved(solution)),
        true => Ok(Answer::Feasible { solution, lower_bound }),
        false => Err(replay::mismatch("its solution does not end in a goal")),
    }))
}

fn unequal_costs(game: Game) -> Diagnostic {
    let mistake = Diagnostic::new(Code::Usage, "breadth-first search needs moves that all cost the same")
        .help("use `--method dijkstra`");
    let costs = game.puzzle.moves.iter().filter_map(|one| one.cost.as_ref()).take(1);
    costs.fold(mistake, |mistake, (_, span)| mistake.at(span, "not every move costs this much"))
}

/// A space that counts what is asked of it. For a greedy search its moves are free, which leaves A* only the estimate.
struct Counted<'a> {
    space: &'a dyn Space,
    method: Textbook,
    expanded: &'a AtomicU64,
    generated: &'a AtomicU64,
}

struct Counter<'a> {
    expander: Box<dyn Expander + 'a>,
    of: &'a Counted<'a>,
}

impl Space for Counted<'_> {
    fn words(&self) -> usize {
        self.space.words()
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(Counter { expander: self.space.expander(budget), of: self })
    }
}

impl Expander for Counter<'_> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let before = into.sources.len();
        self.expander.expand(states, into)?;
        self.of.expanded.fetch_add((states.len() / self.of.words()) as u64, Relaxed);
        self.of.generated.fetch_add((into.sources.len() - before) as u64, Relaxed);
        if let Some(prices) = into.prices.as_mut().filter(|_| self.of.method == Textbook::Greedy) {
            prices[before..].fill(Price::ZERO);
        }
        Ok(())
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        self.expander.is_goal(state)
    }

    fn goals(&mut self, states: &[u64], words: usize, into: &mut Vec<usize>) -> Result<(), Stop> {
        self.expander.goals(states, words, into)
    }
}
