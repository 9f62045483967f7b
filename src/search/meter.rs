//! Holds the making of successors to the limits. Every machine asks it, so no search has to.

use super::Successors;
use crate::host::{Budget, Reservation, Stop};

/// An ordinary batch of successors, which the searches allow for. The limits are looked at after so many more words.
const USUAL_WORDS: usize = 1 << 17;
/// A search copies successors so many times as it sorts and stores them.
const COPIES: usize = 3;
/// What is noted beside each successor: its source, its price and its move.
const BYTES_BESIDE: usize = 24;

pub struct Meter<'a> {
    budget: &'a Budget,
    /// For the largest batch so far. On a large board one state can have gigabytes of successors.
    batch: Reservation,
    working: Reservation,
    /// The words in the batch at which the limits are looked at next.
    due: usize,
}

impl<'a> Meter<'a> {
    pub fn new(budget: &'a Budget) -> Meter<'a> {
        Meter { budget, batch: budget.resources.reservation(), working: budget.resources.reservation(), due: 0 }
    }

    /// Before a batch is made.
    #[inline]
    pub fn begin(&mut self, into: &Successors) {
        self.due = into.states.len() + USUAL_WORDS;
    }

    /// After one successor or a few.
    #[inline(always)]
    pub fn note(&mut self, into: &Successors) -> Result<(), Stop> {
        self.expect(into, 0)
    }

    /// Before so many words are appended at once.
    #[inline(always)]
    pub fn expect(&mut self, into: &Successors, words: usize) -> Result<(), Stop> {
        if into.states.len() + words < self.due { Ok(()) } else { self.check(into, words) }
    }

    #[cold]
    fn check(&mut self, into: &Successors, more: usize) -> Result<(), Stop> {
        let (words, count) = (into.states.len() + more, into.sources.len());
        self.due = words + USUAL_WORDS;
        // So many successors of one state might all be the same, but no search could tell that within the limit.
        let most = self.budget.resources.limits.max_states.map_or(usize::MAX, |most| most as usize);
        if words > USUAL_WORDS * 64 && count > most && into.sources[count - 1] == into.sources[count - 1 - most] {
            return Err(Stop::States);
        }
        self.batch.cover(words * COPIES * size_of::<u64>() + count * BYTES_BESIDE)?;
        self.budget.check()
    }

    /// For working memory that grows within one move.
    #[inline]
    pub fn hold(&mut self, bytes: usize) -> Result<(), Stop> {
        self.working.cover(bytes.saturating_sub(USUAL_WORDS))
    }
}
