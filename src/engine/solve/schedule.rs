//! Gives the strategies their turns. The rival that has proved the most for equal work gets the most, and
//! each other the less, the longer it took to come as far.

use super::strategies::{ROWS, Role, Row};
use super::{Aim, Method, Note, Obstacle, Proof, Standing, Strategy, Task, Turn};
use crate::engine::analysis::{Equations, MOST_RATIONS};
use crate::engine::thresholds::schedule::{
    EARLY_ALLOWANCE, EARLY_TIMES, FIFTHS_BEHIND, HASTE, HOPELESS_TIMES, LAST_EFFORT, LEAST_TURN, PATIENCE_AMONG_BOTH,
    RETRY_TIMES, STALLED_TIMES, TURN_PART,
};
use crate::host::Stop;
use crate::search::{Allowance, Price};

/// Shares of the work are parts of this.
pub const WHOLE: u64 = 64;

pub struct Schedule<'t, 'a> {
    task: &'t Task<'a>,
    emphasis: Emphasis,
    /// Then the equations go first, and may spare the level its tables of moves.
    is_likely_linear: bool,
    waiting: Vec<Waiting>,
    /// In the order of the table.
    running: Vec<Running<'t>>,
    work: u64,
}

/// What the work goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Emphasis {
    Proof,
    /// The first solution is likely to be optimal, but there may be none.
    Both,
    Solution,
}

impl From<Aim> for Emphasis {
    fn from(aim: Aim) -> Emphasis {
        if aim == Aim::Any { Emphasis::Solution } else { Emphasis::Proof }
    }
}

struct Waiting {
    row: &'static Row,
    /// The work before which its analyses cannot be afforded.
    retry: u64,
}

struct Running<'t> {
    row: &'static Row,
    role: Role,
    strategy: Box<dyn Strategy + 't>,
    /// The work before which its next upgrade cannot be afforded.
    retry: u64,
    work: u64,
    /// Each bound that it has proved, with the work at which the turn that did so ended.
    history: Vec<(u64, Price)>,
}

/// How a turn ends the search.
pub enum End {
    Settled,
    CostSettled,
    Unsolvable(Proof),
}

impl Running<'_> {
    fn bound_after(&self, work: u64) -> Price {
        let known = self.history.partition_point(|entry| entry.0 <= work);
        self.history[..known].last().map_or(Price::ZERO, |entry| entry.1)
    }

    fn is_ahead_of(&self, other: &Running) -> bool {
        let work = self.work.min(other.work);
        self.bound_after(work) > other.bound_after(work)
    }

    /// The share that it has earned beside another. That falls with the square of how much longer its bound took it.
    fn earned_beside(&self, other: &Running) -> u64 {
        let bound = self.bound_after(self.work);
        let theirs = other.history.iter().find(|entry| entry.1 >= bound).map_or(0, |entry| entry.0.min(self.work));
        (theirs.saturating_mul(WHOLE) / self.work.max(1)).pow(2) / WHOLE
    }

    fn is_far_behind(&self, other: &Running) -> bool {
        let work = self.work.min(other.work);
        self.bound_after(work).cost < other.bound_after(work).cost / 5 * FIFTHS_BEHIND
    }

    /// Whether it is nowhere near a bound that is known by other means.
    fn is_hopeless(&self, standing: &Standing) -> bool {
        let own = self.bound_after(self.work).moves;
        own > 0 && own * HOPELESS_TIMES < standing.lower_bound().moves
    }

    /// Whether its bound has stood for so long that it may well be the optimum.
    fn is_stalled(&self) -> bool {
        self.history.last().is_some_and(|&(work, _)| self.work / STALLED_TIMES > work.max(LEAST_TURN))
    }
}

impl<'t, 'a> Schedule<'t, 'a> {
    /// Of the strategies that work in this process's memory.
    pub fn new(task: &'t Task<'a>, emphasis: Emphasis) -> Schedule<'t, 'a> {
        Schedule::of(task, emphasis, |method| method != Method::Stored)
    }

    pub fn of(task: &'t Task<'a>, emphasis: Emphasis, takes: fn(Method) -> bool) -> Schedule<'t, 'a> {
        let rows = ROWS.iter().filter(|row| takes(row.method) && task.tuning.tries(row.method));
        let waiting = rows.map(|row| Waiting { row, retry: 0 }).collect();
        let is_likely_linear = task.compiled().is_ok_and(|(model, facts)| Equations::are_likely(model, facts));
        Schedule { task, emphasis, is_likely_linear, waiting, running: Vec::new(), work: 0 }
    }

    /// Whether a cost tells the number of moves, since all cost the same and something.
    pub fn does_cost_count_moves(&self) -> bool {
        self.task.move_cost().is_some_and(|cost| cost > 0)
    }

    pub fn work(&self) -> u64 {
        self.work
    }

    /// Whether a solution that meets the lower bound may be taken from whichever strategy finds it.
    pub fn is_repeatable(&self) -> bool {
        self.running.iter().all(|one| one.role != Role::Sole)
    }

    /// Gives one strategy a turn, and says which.
    pub fn turn(&mut self, standing: &mut Standing) -> Result<(Method, Option<End>), Stop> {
        match (self.emphasis, standing.best_price()) {
            (Emphasis::Both, Some(best)) if !self.is_just_short(best, standing) => self.emphasis = Emphasis::Proof,
            (Emphasis::Proof, None) if self.leader().is_some_and(Running::is_stalled) => self.emphasis = Emphasis::Both,
            _ => {}
        }
        self.start_due();
        self.upgrade_due(standing);
        // Rivals only ever give up for want of memory.
        let next = self.next(standing).ok_or(Stop::Memory)?;
        let (task, one) = (self.task, &mut self.running[next]);
        let method = one.row.method;
        let turn = one.strategy.advance((one.work / TURN_PART).max(task.tuning.patience(LEAST_TURN)).max(1), standing);
        match turn {
            Ok(Turn::Paused { work, bound }) => {
                (one.work, self.work) = (one.work.saturating_add(work.max(1)), self.work.saturating_add(work.max(1)));
                if bound > one.bound_after(one.work) {
                    one.history.push((one.work, bound));
                }
                standing.prove(bound);
            }
            Ok(Turn::Settled) => return Ok((method, Some(End::Settled))),
            Ok(Turn::CostSettled) => return Ok((method, Some(End::CostSettled))),
            Ok(Turn::Unsolvable(proof)) => return Ok((method, Some(End::Unsolvable(proof)))),
            Ok(Turn::Retired) => drop(self.running.remove(next)),
            // With other levels about, this one is done again alone.
            Err(Stop::Memory) if one.role != Role::Sole && !task.budget.has_company() => {
                task.note(Note::OutOfMemory(method));
                self.running.remove(next);
            }
            Err(stop) => return Err(stop),
        }
        Ok((method, None))
    }

    /// Whether a solution just misses a bound that no rival is near, so that only a better one is likely to settle it.
    fn is_just_short(&self, best: Price, standing: &Standing) -> bool {
        let (bound, by_rivals) = (standing.lower_bound(), self.leader().map(|own| own.bound_after(own.work)));
        best.moves <= bound.moves + MOST_RATIONS as u64
            && by_rivals.is_some_and(|own| own.cost < bound.cost / 5 * FIFTHS_BEHIND)
    }

    fn wait(&self, row: &Row) -> u64 {
        if row.method == Method::Equations && self.is_likely_linear {
            return 0;
        }
        let is_hasty = self.emphasis != Emphasis::Proof && matches!(row.role, Role::Finder { .. });
        self.task.tuning.patience(if is_hasty { row.wait / HASTE } else { row.wait })
    }

    fn is_proving(&self) -> bool {
        self.running.iter().any(|one| matches!(one.role, Role::Rival { .. } | Role::Sole))
    }

    /// For the analyses of one strategy.
    fn allowed(&self, method: Method) -> u64 {
        // What is stored must be the same whenever it is begun.
        if self.task.tuning.is_eager || !self.is_proving() || method == Method::Stored {
            return Allowance::UNLIMITED;
        }
        self.work.max(self.work.max(LEAST_TURN).saturating_mul(EARLY_TIMES).min(EARLY_ALLOWANCE))
    }

    fn start_due(&mut self) {
        loop {
            let is_free =
                |one: &Waiting| !self.running.iter().any(|own| one.row.method.yields_to(own.row.method, own.role));
            let is_due = |one: &Waiting| is_free(one) && self.wait(one.row).max(one.retry) <= self.work;
            let due = self.waiting.iter().position(is_due);
            let Some(index) = due.or_else(|| self.waiting.iter().position(is_free).filter(|_| !self.is_proving()))
            else {
                return;
            };
            let row = self.waiting.remove(index).row;
            let started = afford(&self.task.allowance, self.allowed(row.method), || (row.start)(self.task));
            match started {
                Err(retry) => self.waiting.push(Waiting { row, retry }),
                Ok(Ok(strategy)) => {
                    self.task.note(Note::Started(row.method));
                    let role = strategy.role().unwrap_or(row.role);
                    let replaced = self.running.extract_if(.., |one| one.row.method.yields_to(row.method, role));
                    self.waiting.extend(replaced.map(|one| Waiting { row: one.row, retry: 0 }));
                    self.running.push(Running { row, role, strategy, retry: 0, work: 0, history: Vec::new() });
                    self.running.sort_by_key(|one| one.row.method);
                }
                Ok(Err(Obstacle::Moot)) => {}
                Ok(Err(obstacle)) => self.task.note(Note::Declined(row.method, obstacle)),
            }
        }
    }

    fn upgrade_due(&mut self, standing: &Standing) {
        loop {
            let is_due = |one: &Running| {
                let wait = one.strategy.next_upgrade();
                let work = if one.is_hopeless(standing) {
                    one.work
                } else if self.emphasis == Emphasis::Both {
                    self.work / PATIENCE_AMONG_BOTH
                } else {
                    self.work
                };
                wait.is_some_and(|wait| self.task.tuning.patience(wait) <= work && one.retry <= self.work)
            };
            let Some(index) = self.running.iter().position(is_due) else { return };
            let allowed = self.allowed(self.running[index].row.method);
            let one = &mut self.running[index];
            let upgraded = afford(&self.task.allowance, allowed, || one.strategy.upgrade());
            match upgraded {
                Err(retry) => one.retry = retry,
                // It is judged by what it proves from now on.
                Ok(true) => (one.work, one.history) = (0, Vec::new()),
                Ok(false) => {}
            }
        }
    }

    fn leader(&self) -> Option<&Running<'t>> {
        let rivals = self.running.iter().filter(|one| matches!(one.role, Role::Rival { .. }));
        rivals.reduce(|leader, one| if one.is_ahead_of(leader) { one } else { leader })
    }

    /// The strategy that is furthest behind its share.
    fn next(&self, standing: &Standing) -> Option<usize> {
        let leader = self.leader();
        let share = |one: &Running| {
            let proving = match one.role {
                Role::Finder { .. } if self.emphasis == Emphasis::Solution => return WHOLE,
                Role::Finder { among_both } if self.emphasis == Emphasis::Both => return among_both,
                Role::Finder { .. } => return WHOLE / 32,
                Role::Rival { .. } if leader.is_some_and(|leader| std::ptr::eq(leader, one)) => WHOLE,
                Role::Rival { behind } if leader.is_some_and(|leader| one.is_far_behind(leader)) => behind.div_ceil(8),
                Role::Rival { behind } => leader.map_or(0, |leader| one.earned_beside(leader)).max(behind),
                Role::Helper { share } => share,
                Role::Sole => WHOLE,
            };
            match self.emphasis {
                Emphasis::Proof => proving,
                Emphasis::Both if matches!(one.role, Role::Rival { .. }) && one.is_hopeless(standing) => {
                    proving.div_ceil(8)
                }
                Emphasis::Both => proving.div_ceil(2),
                Emphasis::Solution => proving.div_ceil(4),
            }
        };
        let may_go = |one: &Running| self.is_proving() || self.emphasis != Emphasis::Proof || one.work < LAST_EFFORT;
        let able = self.running.iter().enumerate().filter(|(_, one)| may_go(one));
        able.min_by_key(|(_, one)| one.work.saturating_mul(WHOLE) / share(one)).map(|(index, _)| index)
    }
}

/// Runs analyses on so much work. If that is too little, gives the level's work at which to try again.
fn afford<T>(allowance: &Allowance, allowed: u64, analyses: impl FnOnce() -> T) -> Result<T, u64> {
    allowance.renew(allowed);
    let result = analyses();
    let wanted = allowance.is_overdrawn().then(|| allowance.spent());
    allowance.renew(Allowance::UNLIMITED);
    let Some(wanted) = wanted else { return Ok(result) };
    let ample = wanted.max(allowed.saturating_mul(RETRY_TIMES));
    Err(if wanted <= EARLY_ALLOWANCE { ample.min(EARLY_ALLOWANCE).div_ceil(EARLY_TIMES) } else { ample })
}
