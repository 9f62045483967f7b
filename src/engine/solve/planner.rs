//! Takes one level to its answer: compiles it, in turns with a search that needs no compiling, and runs the schedule.

use super::schedule::{Emphasis, End, Schedule};
use super::strategies::sums;
use super::task::Question;
use super::{Aim, Answer, Facts, Method, Note, Proof, Shortcut, Solution, Standing, Task, replay, space};
use crate::engine::analysis::Fall;
use crate::engine::core::Program;
use crate::engine::ground::{Effort, Refusal, relax};
use crate::engine::model::{BYTES_PER_OP, Model};
use crate::engine::thresholds::compiling::{
    ALLOWANCE_GROWTH, FIRST_ALLOWANCE, MOST_FUSED, PATIENCE_WITH_STEPS, RELAXING_ALLOWANCE, WORK_ALONE, WORK_PER_OP,
};
use crate::host::{Reservation, Stop};
use crate::search::Price;
use crate::text::diagnostic::Diagnostic;

pub struct Planner<'a> {
    question: Question<'a>,
    standing: Standing,
    /// Replayed through the plain rules.
    best: Option<Solution>,
    on_solution: &'a dyn Fn(&Solution),
    /// The model has only the moves that a solution better than the best can make, so it may have no solution.
    is_narrowed: bool,
}

/// Another try at a flat model.
#[derive(Clone, Copy)]
struct Retry {
    /// What the search does first.
    work: u64,
    effort: Effort,
}

/// Why there is no answer.
pub enum Failure {
    Stopped(Stop),
    Error(Diagnostic),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Failure {
        Failure::Stopped(stop)
    }
}

impl<'a> Planner<'a> {
    pub fn new(question: Question<'a>, on_solution: &'a dyn Fn(&Solution)) -> Planner<'a> {
        Planner { question, standing: Standing::default(), best: None, on_solution, is_narrowed: false }
    }

    pub fn solve(&mut self) -> Result<Answer, Failure> {
        let Question { game, lowered, budget, tuning, .. } = self.question;
        if game.is_goal(&game.setup.start).map_err(|error| budget.cause(&error))? {
            return Ok(Answer::Solved(Solution { is_shortest: true, ..Solution::default() }));
        }
        budget.check()?;
        if !tuning.allows(Shortcut::Compiling) {
            return self.solve_task(&Task::new(self.question, None), None);
        }
        if space::has_few_states(lowered, budget) {
            self.question.note(Note::NotCompiled(Refusal::Allowance));
            return self.solve_task(&Task::new(self.question, None), None);
        }

        // Fusion seldom succeeds where a forced rule asks about the whole board, and takes long to find that out.
        let is_doubtful = lowered.program().is_some_and(Program::has_forced_scans);
        let effort = Effort { allowance: FIRST_ALLOWANCE, ..tuning.effort() };
        let refusal =
            match self.ground(Effort { allowance: effort.allowance / if is_doubtful { 8 } else { 1 }, ..effort }) {
                Ok((model, _memory)) => return self.solve_ground(model, None),
                Err(refusal) => refusal,
            };
        let is_program = |program: &&Program| refusal == Refusal::Steps || program.has_later_steps();
        match lowered
            .program()
            .filter(is_program)
            .map(|program| relax(program, Effort { allowance: RELAXING_ALLOWANCE, ..effort }, budget))
        {
            Some(Ok((model, _memory))) => self.solve_ground(model, self.retry(effort, refusal)),
            _ => self.solve_task(&Task::new(self.question, None), self.retry(effort, refusal)),
        }
    }

    fn ground(&self, effort: Effort) -> Result<(Model, Reservation), Refusal> {
        space::ground(self.question.lowered, effort, self.question.budget, &mut self.question.notes.borrow_mut())
    }

    /// `None` if more effort would not help.
    fn retry(&self, last: Effort, refusal: Refusal) -> Option<Retry> {
        let program = self.question.lowered.program()?;
        let has_steps = program.has_later_steps();
        let most_fused = match refusal {
            Refusal::Allowance => last.most_fused,
            Refusal::Steps if has_steps && last.most_fused? < MOST_FUSED => Some(MOST_FUSED),
            _ => return None,
        };
        let is_doubtful = program.has_forced_scans() || has_steps && last.allowance > FIRST_ALLOWANCE;
        let patience = if is_doubtful && refusal == Refusal::Allowance { PATIENCE_WITH_STEPS } else { 1 };
        let work = last.allowance as u64 * WORK_PER_OP * patience;
        Some(Retry { work, effort: Effort { allowance: last.allowance.saturating_mul(ALLOWANCE_GROWTH), most_fused } })
    }

    fn run_to_end(&mut self, mut schedule: Schedule, task: &Task, emphasis: Emphasis) -> Result<Answer, Failure> {
        let Some(site) = task.budget.resources.site.get() else {
            return self.run(&mut schedule, &|_, _| true)?.ok_or(Stop::States.into());
        };
        drop(schedule);
        // On one host the stored search takes turns with the others. Several must work in step, so it runs alone.
        let first = match site.hosts() {
            1 => self.run(&mut Schedule::of(task, emphasis, |_| true), &|_, _| true),
            _ => self.run(&mut Schedule::new(task, emphasis), &|work, _| work < WORK_ALONE),
        };
        let answer = if let Err(Failure::Stopped(Stop::Memory)) = first { None } else { first? };
        let have_answers = site.gather(answer.is_some())?;
        if let Some(answer) = answer.filter(|_| !have_answers.contains(&false)) {
            return Ok(answer);
        }
        self.standing = Standing::default();
        let mut stored = Schedule::of(task, emphasis, |method| method == Method::Stored);
        self.run(&mut stored, &|_, _| true)?.ok_or(Stop::States.into())
    }

    /// What is known when a limit is reached.
    pub fn give_up(self, stop: Stop) -> Answer {
        let lower_bound = self.question.budget.progress.bound();
        match self.best {
            Some(best) if best.cost <= lower_bound => Answer::Solved(best),
            best => Answer::Unknown { stop, lower_bound, best },
        }
    }

    fn solve_ground(&mut self, mut model: Model, retry: Option<Retry>) -> Result<Answer, Failure> {
        let facts = Facts::derive(&mut model, self.question.tuning, &mut self.question.notes.borrow_mut());
        match facts {
            Ok(facts) => self.solve_task(&Task::new(self.question, Some((&model, &facts))), retry),
            Err(proof) => Ok(Answer::Unsolvable(proof)),
        }
    }

    /// Goes on without the ops that no solution shorter than the best can use, by the count that has to fall.
    fn solve_narrowed(&mut self, model: &Model, fall: Fall, moves: u64) -> Result<Answer, Failure> {
        let ops: Vec<_> = model.moves.iter().filter(|op| fall.moves_with(model, op) < moves).cloned().collect();
        *self.question.notes.borrow_mut() = vec![Note::Narrowed { moves, ops: ops.len() }];
        let _memory = self.question.budget.reserve(ops.len() * BYTES_PER_OP)?;
        let mut narrowed = model.with_moves(ops.into());
        narrowed.prune();
        self.is_narrowed = true;
        Ok(match (self.solve_ground(narrowed, None)?, &self.best) {
            (Answer::Unsolvable(_), Some(best)) => Answer::Solved(Solution { is_shortest: true, ..best.clone() }),
            (answer, _) => answer,
        })
    }

    fn solve_task(&mut self, task: &Task, mut retry: Option<Retry>) -> Result<Answer, Failure> {
        let mut is_first_likely_best = task.compiled().is_ok_and(|(model, facts)| facts.is_nearly_countdown(model));
        if let Ok((model, facts)) = task.compiled()
            && let Some(countdown) = facts.countdown()
            && countdown.moves > 0
        {
            let (is_even, least) =
                (task.move_cost().is_some(), || model.moves.stamps().map(|own| own.op.cost.least()).min());
            if !self.is_narrowed {
                let note = if countdown.is_exact && is_even { Note::FixedLength } else { Note::LeastLength };
                task.note(note(countdown.moves));
            }
            let cost = task.move_cost().or_else(least).unwrap_or(0);
            self.standing.prove(Price::of_moves(countdown.moves as usize, cost));
            is_first_likely_best |= is_even && !facts.counts.steady.is_empty();
        }
        let emphasis = if is_first_likely_best && task.aim == Aim::Optimal { Emphasis::Both } else { task.aim.into() };
        let (mut schedule, mut answer) = (Schedule::new(task, emphasis), None);
        while let Some(Retry { work, effort }) = retry {
            answer = self.run(&mut schedule, &|done, _| done < work)?;
            if answer.is_some() {
                break;
            }
            retry = match self.ground(effort) {
                Ok((model, _memory)) => {
                    drop(schedule);
                    task.budget.progress.blame(None);
                    return self.solve_ground(model, None);
                }
                Err(refusal) => self.retry(effort, refusal),
            };
        }
        if let (None, Ok((model, facts)), Some(1..)) = (&answer, task.compiled(), task.move_cost())
            // What is stored or shared must be one search from first to last.
            && let Some(fall) = facts.fall().filter(|_| task.budget.resources.site.get().is_none())
        {
            let longest = model.moves.stamps().map(|stamp| fall.moves_with(model, stamp.op)).max().unwrap_or(0);
            answer = self.run(&mut schedule, &|_, best| best.is_none_or(|best| best.moves > longest))?;
            if let (None, Some(best)) = (&answer, self.standing.best_price()) {
                drop(schedule);
                return self.solve_narrowed(model, fall, best.moves);
            }
        }
        let answer = answer.map_or_else(|| self.run_to_end(schedule, task, emphasis), Ok)?;
        // An invariant tells more than a count of states.
        let is_counted = matches!(answer, Answer::Unsolvable(Proof::Exhausted(_) | Proof::DeadEnds | Proof::NoFilling));
        let argument = if is_counted { sums::explain(task) } else { None };
        Ok(argument.map_or(answer, Answer::Unsolvable))
    }

    /// Goes on until there is an answer, while it may for the work that the schedule has done in all, and the best price.
    fn run(
        &mut self,
        schedule: &mut Schedule,
        may_go_on: &dyn Fn(u64, Option<Price>) -> bool,
    ) -> Result<Option<Answer>, Failure> {
        let Question { game, budget, aim, .. } = self.question;
        while may_go_on(schedule.work(), self.standing.best_price()) {
            budget.prove(self.standing.lower_bound().cost);
            budget.check()?;
            let (method, end) = schedule.turn(&mut self.standing)?;
            if let Some((route, price)) = self.standing.take_unchecked() {
                let solution = replay::prove(game, &route, price).map_err(Failure::Error)?;
                let is_shortest = schedule.does_cost_count_moves();
                (self.on_solution)(self.best.insert(Solution { is_shortest, ..solution }));
                budget.attain(price.cost);
            }
            let is_met = self.standing.best_price().is_some_and(|best| best <= self.standing.lower_bound());
            if let Some(best) = &mut self.best {
                best.is_shortest |= is_met || matches!(end, Some(End::Settled));
            }
            let lower_bound = budget.progress.bound().max(self.standing.lower_bound().cost);
            let answer = match (end, &self.best) {
                (Some(End::Unsolvable(proof)), None) => Answer::Unsolvable(proof),
                (Some(End::Unsolvable(proof)), Some(_)) if self.is_narrowed => Answer::Unsolvable(proof),
                (Some(End::Unsolvable(_)), Some(_)) | (Some(End::Settled | End::CostSettled), None) => {
                    return Err(Failure::Error(replay::mismatch("two searches gave different answers")));
                }
                (Some(End::Settled | End::CostSettled), Some(best)) => Answer::Solved(best.clone()),
                (None, Some(best)) if is_met && schedule.is_repeatable() => Answer::Solved(best.clone()),
                (None, Some(best)) if aim == Aim::Any && best.cost <= lower_bound => Answer::Solved(best.clone()),
                (None, Some(best)) if aim == Aim::Any => Answer::Feasible { solution: best.clone(), lower_bound },
                (None, _) => continue,
            };
            self.question.note(Note::Decided(method));
            return Ok(Some(answer));
        }
        Ok(None)
    }
}
