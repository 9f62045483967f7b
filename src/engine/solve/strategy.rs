//! What a strategy is, and what strategies share.

use super::Proof;
use super::strategies::Role;
use crate::engine::reduce::{Reduction, Route};
use crate::host::{Budget, Stop};
use crate::search::{Finding, Price};

/// A way to work on a level that can be paused.
///
/// Work is counted, never timed, so that the answer depends on neither the machine nor its cores. One unit is about a
/// tenth of a microsecond: what a blind search spends on storing one small state.
pub trait Strategy {
    /// Does about so much work.
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop>;

    /// If the level calls for another than that of its row.
    fn role(&self) -> Option<Role> {
        None
    }

    /// The work that must be spent on the level before the next [`Strategy::upgrade`], if there is one.
    fn next_upgrade(&self) -> Option<u64> {
        None
    }

    /// Makes the analyses that only a longer search repays, and says whether it begins again with them. If they
    /// overdraw the task's allowance it stays as it was, and is asked again.
    fn upgrade(&mut self) -> bool {
        false
    }
}

pub enum Turn {
    /// It did so much work, and has proved by itself that no solution has a lower price than the bound.
    Paused {
        work: u64,
        bound: Price,
    },
    /// It has nothing more to give.
    Retired,
    /// The best solution that has been offered is optimal.
    Settled,
    /// No solution costs less than the best that has been offered, but one may have fewer moves.
    CostSettled,
    Unsolvable(Proof),
}

/// What the strategies have found so far.
#[derive(Default)]
pub struct Standing {
    lower_bound: Price,
    best_price: Option<Price>,
    /// The best route, until the planner has replayed it.
    unchecked: Option<Route>,
}

impl Standing {
    pub fn lower_bound(&self) -> Price {
        self.lower_bound
    }

    pub fn best_price(&self) -> Option<Price> {
        self.best_price
    }

    pub fn prove(&mut self, bound: Price) {
        self.lower_bound = self.lower_bound.max(bound);
    }

    /// Keeps a solution unless there is a better one. Of two equal ones it keeps the later.
    pub fn offer(&mut self, route: Route, price: Price) {
        if self.best_price.is_none_or(|best| price <= best) {
            (self.unchecked, self.best_price) = (Some(route), Some(price));
        }
    }

    pub(super) fn take_unchecked(&mut self) -> Option<(Route, Price)> {
        self.unchecked.take().zip(self.best_price)
    }

    /// How a search whose paths are optimal ends, if it does.
    pub fn conclude(&mut self, finding: Finding, level: &dyn Reduction, budget: &Budget) -> Result<Option<Turn>, Stop> {
        Ok(match finding {
            Finding::Path(path, price) => {
                /// About what a move takes as changes and then as a play. A short path fits in any case.
                const MOVE_BYTES: usize = 320;
                let _room = budget.reserve((path.len() * MOVE_BYTES).saturating_sub(1 << 20))?;
                self.offer(level.lift(&path, budget)?, price);
                Some(Turn::Settled)
            }
            Finding::Exhausted(states) => Some(Turn::Unsolvable(Proof::Exhausted(states))),
            Finding::Unfinished => None,
        })
    }
}

/// Work that is put by for a step that cannot be paused, so that other strategies get their share first.
#[derive(Default)]
pub struct Savings(u64);

impl Savings {
    pub fn add(&mut self, work: u64) {
        self.0 = self.0.saturating_add(work);
    }

    /// Pays for a step, if there is enough.
    pub fn spend(&mut self, work: u64) -> bool {
        self.0.checked_sub(work).map(|left| self.0 = left).is_some()
    }
}
