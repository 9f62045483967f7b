//! Takes one level to its answer: compiles it, in turns with a search that needs no compiling, and runs the schedule.

use super::schedule::{Emphasis, End, Schedule};
use super::strategies::sums;
use super::task::Question;
use super::{Aim, Answer, Facts, Method, Note, Proof, Shortcut, Solution, Standing, Task, replay, space};
use crate::engine::ground::{Effort, Refusal};
use crate::engine::machine::Lifted;
use crate::engine::model::Model;
use crate::host::{Reservation, Stop};
use crate::search::Price;
use crate::text::diagnostic::Diagnostic;

/// In ground moves. Each later try at compiling gets a few times more.
const FIRST_ALLOWANCE: usize = 1 << 16;
/// The tries of a pattern that take as long as making one ground move, and as one unit of a strategy's work.
const TRIES_PER_OP: u64 = 16;
const TRIES_PER_WORK: u64 = 4;
/// After so much work on moves of several steps, up to so many ops may stand for them.
const WORK_BEFORE_FUSING: u64 = 1 << 17;
const MOST_FUSED: usize = 1 << 16;
/// What each of several hosts spends on a level before they share it.
const WORK_ALONE: u64 = 1 << 20;

pub struct Planner<'a> {
    question: Question<'a>,
    standing: Standing,
    /// Replayed through the plain rules.
    best: Option<Solution>,
    on_solution: &'a dyn Fn(&Solution),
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
        Planner { question, standing: Standing::default(), best: None, on_solution }
    }

    pub fn solve(&mut self) -> Result<Answer, Failure> {
        let Question { game, budget, tuning, notes, aim, .. } = self.question;
        if game.is_goal(&game.setup.start).map_err(|error| budget.cause(&error))? {
            return Ok(Answer::Solved(Solution { is_shortest: true, ..Solution::default() }));
        }
        budget.check()?;
        let task = Task::new(self.question, None);
        let mut uncompiled = Schedule::new(&task, aim.into());
        let mut allowance = FIRST_ALLOWANCE;
        let is_futile = game.layout().cells() >= space::LARGE_BOARD && task.uncompiled().has_few_states(game);
        if is_futile {
            task.note(Note::NotCompiled(Refusal::Allowance));
        }
        while tuning.allows(Shortcut::Compiling) && !is_futile {
            let ground = space::ground(game, Effort { allowance, ..tuning.effort() }, budget, &mut notes.borrow_mut());
            match ground {
                Ok((model, _memory)) => {
                    drop(uncompiled);
                    budget.progress.blame(None);
                    return self.solve_ground(model);
                }
                Err(Refusal::Allowance) => {
                    let tries = |work: u64| work * TRIES_PER_WORK + task.uncompiled().lifted().map_or(0, Lifted::work);
                    if let Some(answer) =
                        self.run(&mut uncompiled, &|work| tries(work) < allowance as u64 * TRIES_PER_OP)?
                    {
                        return Ok(answer);
                    }
                    allowance = allowance.saturating_mul(4);
                }
                Err(_) => break,
            }
        }
        self.run_to_end(uncompiled, &task, aim.into())
    }

    fn run_to_end(&mut self, mut schedule: Schedule, task: &Task, emphasis: Emphasis) -> Result<Answer, Failure> {
        let Some(site) = task.budget.resources.site.get() else {
            return self.run(&mut schedule, &|_| true)?.ok_or(Stop::States.into());
        };
        drop(schedule);
        // On one host the stored search takes turns with the others. Several must work in step, so it runs alone.
        let first = match site.hosts() {
            1 => self.run(&mut Schedule::of(task, emphasis, |_| true), &|_| true),
            _ => self.run(&mut Schedule::new(task, emphasis), &|work| work < WORK_ALONE),
        };
        let answer = if let Err(Failure::Stopped(Stop::Memory)) = first { None } else { first? };
        let have_answers = site.gather(answer.is_some())?;
        if let Some(answer) = answer.filter(|_| !have_answers.contains(&false)) {
            return Ok(answer);
        }
        self.standing = Standing::default();
        let mut stored = Schedule::of(task, emphasis, |method| method == Method::Stored);
        self.run(&mut stored, &|_| true)?.ok_or(Stop::States.into())
    }

    /// What is known when a limit is reached.
    pub fn give_up(self, stop: Stop) -> Answer {
        let lower_bound = self.question.budget.progress.bound();
        match self.best {
            Some(best) if best.cost <= lower_bound => Answer::Solved(best),
            best => Answer::Unknown { stop, lower_bound, best },
        }
    }

    fn solve_ground(&mut self, mut model: Model) -> Result<Answer, Failure> {
        let facts = Facts::derive(&mut model, self.question.tuning, &mut self.question.notes.borrow_mut());
        match facts {
            Ok(facts) => self.solve_compiled(&Task::new(self.question, Some((&model, &facts)))),
            Err(proof) => Ok(Answer::Unsolvable(proof)),
        }
    }

    /// The level with each move as single ops, though they be many: estimates and symmetries need them so.
    fn fused(&self) -> Option<(Model, Reservation)> {
        let (Question { game, tuning, budget, .. }, mut notes) = (self.question, Vec::new());
        let ground =
            space::ground(game, Effort { most_fused: Some(MOST_FUSED), ..tuning.effort() }, budget, &mut notes);
        let fused = ground.ok().filter(|(model, _)| model.flat().is_some())?;
        self.question.notes.replace(notes);
        Some(fused)
    }

    fn solve_compiled(&mut self, task: &Task) -> Result<Answer, Failure> {
        let mut is_first_likely_best = task.compiled().is_ok_and(|(model, facts)| facts.is_nearly_countdown(model));
        if let (Some(countdown), Some(cost)) =
            (task.compiled().ok().and_then(|own| own.1.countdown()), task.move_cost())
            && countdown.moves > 0
        {
            task.note(if countdown.is_exact { Note::FixedLength } else { Note::LeastLength }(countdown.moves));
            self.standing.prove(Price::of_moves(countdown.moves as usize, cost));
            is_first_likely_best = true;
        }
        let emphasis = if is_first_likely_best && task.aim == Aim::Optimal { Emphasis::Both } else { task.aim.into() };
        let (mut schedule, mut answer) = (Schedule::new(task, emphasis), None);
        let may_fuse = |model: &Model| model.flat().is_none() && model.ops().count() * 4 < MOST_FUSED;
        if task.tuning.allows(Shortcut::Fusing) && task.compiled().is_ok_and(|(model, _)| may_fuse(model)) {
            answer = self.run(&mut schedule, &|work| work < WORK_BEFORE_FUSING)?;
            if answer.is_none()
                && let Some((model, _memory)) = self.fused()
            {
                drop(schedule);
                return self.solve_ground(model);
            }
        }
        let answer = answer.map_or_else(|| self.run_to_end(schedule, task, emphasis), Ok)?;
        // An invariant tells more than a count of states.
        let is_counted = matches!(answer, Answer::Unsolvable(Proof::Exhausted(_) | Proof::DeadEnds | Proof::NoFilling));
        let argument = if is_counted { sums::explain(task) } else { None };
        Ok(argument.map_or(answer, Answer::Unsolvable))
    }

    /// Goes on until there is an answer, while it may for the work that the schedule has done in all.
    fn run(&mut self, schedule: &mut Schedule, may_go_on: &dyn Fn(u64) -> bool) -> Result<Option<Answer>, Failure> {
        let Question { game, budget, aim, .. } = self.question;
        while may_go_on(schedule.work()) {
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
