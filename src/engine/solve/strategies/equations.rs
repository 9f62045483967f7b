//! Where every move adds a fixed vector modulo some number: solves the equations, and takes the cheapest solution.

use super::{Role, Started, WHOLE};
use crate::engine::analysis::{Equations, Rations, Solutions};
use crate::engine::model::Model;
use crate::engine::solve::task::Question;
use crate::engine::solve::{Moves, Note, Obstacle, Proof, Savings, Standing, Strategy, Task, Turn};
use crate::host::Stop;
use crate::search::Price;

struct Algebra<'t> {
    question: Question<'t>,
    model: &'t Model,
    moves: Moves,
    /// One system for each way to meet the goal.
    unsolved: Vec<Equations>,
    open: Vec<(Equations, Solutions)>,
    /// The price of the cheapest solution of any system that is done.
    least: Option<Price>,
    refutation: Option<Proof>,
    /// Until the systems are split by the ways to spend them.
    rations: Option<Rations>,
    savings: Savings,
}

pub fn start<'t>(task: &'t Task) -> Started<'t> {
    let (model, facts) = task.compiled()?;
    let unsolved = Equations::of(model, facts, &task.allowance).ok_or(Obstacle::NotLinear)?;
    let (open, savings) = Default::default();
    let (question, moves) = (**task, facts.moves);
    let rations = Some(Rations::of(model, &model.moves));
    Ok(Box::new(Algebra { question, model, moves, unsolved, open, least: None, refutation: None, rations, savings }))
}

fn bound_of((equations, solutions): &(Equations, Solutions)) -> Option<Price> {
    Some(solutions.bound()? + equations.spent_price())
}

impl Algebra<'_> {
    fn refute(&mut self, equations: &Equations, weights: &[u16]) {
        // With rations spent, the weights say nothing of the moves that were left out.
        if self.rations.is_none() {
            return self.refutation = Some(Proof::DeadEnds);
        }
        let invariant = equations.invariant(self.model, weights, self.refutation.is_none());
        self.refutation = Some(Proof::Invariant(invariant, self.moves));
    }

    /// Begins again with each way to spend the rations apart, once a solution could not be played.
    fn split_by_rations(&mut self) -> Option<()> {
        let rations = self.rations.take()?;
        let systems = self.open.drain(..).map(|(equations, _)| equations.by_rations(&rations));
        self.unsolved = systems.collect::<Option<Vec<_>>>()?.concat();
        self.question.note(Note::RationsApart { ways: self.unsolved.len() });
        Some(())
    }

    fn bound(&self) -> Price {
        let bounds = self.open.iter().filter_map(bound_of).chain(self.least);
        if self.unsolved.is_empty() { bounds.min().unwrap_or_default() } else { Price::ZERO }
    }
}

impl Strategy for Algebra<'_> {
    /// With rations it has no bound to show until each way to spend them is solved.
    fn role(&self) -> Option<Role> {
        self.rations.as_ref().filter(|rations| rations.most > 0).map(|_| Role::Helper { share: WHOLE })
    }

    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let budget = self.question.budget;
        self.savings.add(work);
        while let Some(equations) = self.unsolved.pop_if(|equations| self.savings.spend(equations.work())) {
            match equations.solve(budget)? {
                Ok(solutions) => self.open.push((equations, solutions)),
                Err(weights) => self.refute(&equations, &weights),
            }
        }
        while self.unsolved.is_empty() {
            let Some(index) = (0..self.open.len()).min_by_key(|&index| bound_of(&self.open[index])) else {
                standing.prove(self.bound());
                let refutation = self.refutation.take().filter(|_| self.least.is_none());
                return Ok(refutation.map_or(Turn::Retired, Turn::Unsolvable));
            };
            let choosing_work = self.open.len() as u64 / 16;
            let (equations, solutions) = &mut self.open[index];
            if !self.savings.spend(solutions.work() + choosing_work) {
                break;
            }
            let is_better =
                |price: Price| standing.best_price().is_none_or(|best| price + equations.spent_price() <= best);
            if solutions.widen(budget)?.is_some_and(is_better) {
                // The equations know nothing of when a move is legal. Where that matters, they are of no use.
                let Some((route, price)) = equations.play(self.model, solutions.best()) else {
                    let paused = Turn::Paused { work, bound: Price::ZERO };
                    return Ok(self.split_by_rations().map_or(Turn::Retired, |()| paused));
                };
                let (modulus, presses, free) = (equations.modulus, equations.presses(), solutions.freedom());
                self.question.note(Note::Equations { modulus, presses, free });
                standing.offer(route, price);
            }
            if solutions.is_done() {
                let done = self.open.swap_remove(index);
                match bound_of(&done) {
                    Some(price) => self.least = Some(self.least.map_or(price, |least| least.min(price))),
                    None => self.refute(&done.0, &[]),
                }
            }
        }
        Ok(Turn::Paused { work, bound: self.bound() })
    }
}
