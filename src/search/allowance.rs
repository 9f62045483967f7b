//! Counts the work of an analysis that cannot be paused, so that none starves the searches.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::host::Budget;

/// The limits of the run are looked at after so much work: under a millisecond.
const CHECK_EVERY: u64 = 1 << 12;

/// An analysis that overdraws it gives up, and is tried again once the searches have done more. Work is in the units of
/// [`Space::work`](super::Space::work).
pub struct Allowance<'a> {
    budget: &'a Budget,
    most: AtomicU64,
    spent: AtomicU64,
}

impl<'a> Allowance<'a> {
    pub const UNLIMITED: u64 = u64::MAX;

    pub fn new(most: u64, budget: &'a Budget) -> Allowance<'a> {
        Allowance { budget, most: most.into(), spent: 0.into() }
    }

    pub fn renew(&self, most: u64) {
        self.most.store(most, Relaxed);
        self.spent.store(0, Relaxed);
    }

    /// Pays for work, before it is done. `None` if that is too much, or the run has reached a limit.
    #[must_use]
    pub fn spend(&self, work: u64) -> Option<()> {
        let before = self.spent();
        self.spent.store(before.saturating_add(work), Relaxed);
        if before / CHECK_EVERY != self.spent() / CHECK_EVERY {
            self.check()?;
        }
        (!self.is_overdrawn()).then_some(())
    }

    /// `None` if the run has reached a limit.
    #[must_use]
    pub fn check(&self) -> Option<()> {
        self.budget.check().ok()
    }

    /// With what was asked for in vain.
    pub fn spent(&self) -> u64 {
        self.spent.load(Relaxed)
    }

    pub fn is_overdrawn(&self) -> bool {
        self.spent() > self.most.load(Relaxed)
    }
}
