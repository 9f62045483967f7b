//! Counts the places at which each pattern is tried, to tell which one slows a search.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::engine::thresholds::interpreter::SLOW_TRIES_PER_SUCCESSOR;
use crate::host::{Cause, Slowness};
use crate::text::source::Span;

#[derive(Default)]
pub struct Tally {
    /// One for each pattern as it is written, whichever ways it faces.
    accounts: Vec<Account>,
    states: AtomicU64,
    successors: AtomicU64,
}

struct Account {
    span: Span,
    is_join: bool,
    tries: AtomicU64,
}

impl Tally {
    /// The account of work that no pattern is to blame for.
    pub const OTHER: usize = 0;

    /// `is_join` says whether the span has several brackets.
    pub fn account(&mut self, span: Span, is_join: bool) -> usize {
        const SEARCHED: usize = 256;
        let known = self.accounts.iter().enumerate().rev().take(SEARCHED).find(|known| known.1.span == span);
        1 + known.map(|known| known.0).unwrap_or_else(|| {
            self.accounts.push(Account { span, is_join, tries: AtomicU64::new(0) });
            self.accounts.len() - 1
        })
    }

    pub fn empty_tries(&self) -> Vec<u64> {
        vec![0; 1 + self.accounts.len()]
    }

    /// Takes in one thread's counts, and gives the pattern that is tried the most if that is far too often.
    pub fn add(&self, tries: &mut [u64], states: u64, successors: u64) -> Option<Slowness> {
        let states = (self.states.fetch_add(states, Relaxed) + states).max(1);
        let successors = self.successors.fetch_add(successors, Relaxed) + successors;
        let totals = self.accounts.iter().zip(&mut tries[1..]).filter(|own| *own.1 > 0).map(|(account, tries)| {
            let more = std::mem::take(tries);
            (account, account.tries.fetch_add(more, Relaxed) + more)
        });
        let (costliest, tries) = totals.max_by_key(|own| own.1)?;
        let cause = match costliest.is_join {
            true => Cause::Join { combinations: tries / states },
            false => Cause::Scan { places: tries / states },
        };
        let is_slow = tries > successors.max(states) * SLOW_TRIES_PER_SUCCESSOR;
        is_slow.then(|| Slowness { span: costliest.span.clone(), cause })
    }
}
