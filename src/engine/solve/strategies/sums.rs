//! Seeks weights whose total no move changes, modulo one prime after another.

use super::Started;
use crate::engine::analysis::{Invariant, Tallies};
use crate::engine::solve::{Method, Moves, Obstacle, Proof, Savings, Shortcut, Standing, Strategy, Task, Turn};
use crate::host::Stop;
use crate::search::Price;

/// Modulo a large prime, it finds the totals that stay exactly the same.
const MODULI: [u16; 4] = [2, Invariant::EXACT, 3, 5];

struct Sums<'t, 'a> {
    task: &'t Task<'a>,
    tallies: Option<Tallies<'a>>,
    /// For listing what the moves change, and again for each prime.
    work: u64,
    moduli: &'static [u16],
    savings: Savings,
    moves: Moves,
}

pub fn start<'t>(task: &'t Task) -> Started<'t> {
    Ok(Box::new(sums(task)?))
}

fn sums<'t, 'a>(task: &'t Task<'a>) -> Result<Sums<'t, 'a>, Obstacle> {
    let (model, facts) = task.compiled()?;
    let work = Tallies::work(model).filter(|_| task.tuning.allows(Shortcut::Invariants)).ok_or(Obstacle::Moot)?;
    Ok(Sums { task, tallies: None, work, moduli: &MODULI, savings: Savings::default(), moves: facts.moves })
}

/// An invariant for a level that a search has shown to be unsolvable, if one comes cheaply.
pub fn explain(task: &Task) -> Option<Proof> {
    const MOST_WORK: u64 = 1 << 15;
    if !task.tuning.tries(Method::Sums) || task.has_started(Method::Walks) {
        return None;
    }
    match sums(task).ok()?.advance(MOST_WORK, &mut Standing::default()) {
        Ok(Turn::Unsolvable(proof)) => Some(proof),
        _ => None,
    }
}

impl Strategy for Sums<'_, '_> {
    fn advance(&mut self, work: u64, _: &mut Standing) -> Result<Turn, Stop> {
        let Ok((model, facts)) = self.task.compiled() else { return Ok(Turn::Retired) };
        self.savings.add(work);
        while self.savings.spend(self.work) {
            self.tallies = self.tallies.take().or_else(|| Tallies::new(model));
            let (Some(tallies), Some(&modulus)) = (&self.tallies, self.moduli.split_off_first()) else {
                return Ok(Turn::Retired);
            };
            let goals = facts.goal_states.as_deref().filter(|goals| !goals.is_empty());
            if let Some(invariant) = tallies.refute(&facts.goal, goals, modulus, self.task.budget)? {
                return Ok(Turn::Unsolvable(Proof::Invariant(invariant, self.moves)));
            }
        }
        Ok(Turn::Paused { work, bound: Price::ZERO })
    }
}
