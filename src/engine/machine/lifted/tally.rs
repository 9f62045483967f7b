//! Counts the places at which each pattern is tried: the measure of this machine's work, and of what slows it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::host::{Cause, Slowness};
use crate::puzzle::Bracket;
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
    brackets: usize,
    tries: AtomicU64,
}

/// What one thread has done since it last added to the [`Tally`].
pub struct Slip {
    /// By account.
    pub tries: Vec<u64>,
    pub states: u64,
    pub successors: u64,
}

impl Tally {
    /// The number of a pattern's account. One without cells is never tried anywhere.
    pub fn account(&mut self, brackets: &[Bracket]) -> usize {
        let mut items = brackets.iter().flat_map(|bracket| &bracket.items).map(|item| &item.span);
        let Some(span) = items.next().map(|first| first.to(items.next_back().unwrap_or(first))) else { return 0 };
        self.accounts.iter().rposition(|known| known.span == span).unwrap_or_else(|| {
            self.accounts.push(Account { span, brackets: brackets.len(), tries: AtomicU64::new(0) });
            self.accounts.len() - 1
        })
    }

    pub fn slip(&self) -> Slip {
        Slip { tries: vec![0; self.accounts.len()], states: 0, successors: 0 }
    }

    /// Empties the slip.
    pub fn add(&self, slip: &mut Slip) {
        for (account, tries) in self.accounts.iter().zip(&mut slip.tries).filter(|pair| *pair.1 > 0) {
            account.tries.fetch_add(std::mem::take(tries), Relaxed);
        }
        self.states.fetch_add(std::mem::take(&mut slip.states), Relaxed);
        self.successors.fetch_add(std::mem::take(&mut slip.successors), Relaxed);
    }

    /// In tries, of which making a successor takes about as long as a few.
    pub fn work(&self) -> u64 {
        const SUCCESSOR: u64 = 4;
        self.accounts.iter().map(|account| account.tries.load(Relaxed)).sum::<u64>()
            + self.successors.load(Relaxed) * SUCCESSOR
    }

    /// The pattern that is tried the most, if it takes many times as long as making the successors does.
    pub fn slowness(&self) -> Option<Slowness> {
        const TRIES_PER_SUCCESSOR: u64 = 64;
        let costliest = self.accounts.iter().max_by_key(|account| account.tries.load(Relaxed))?;
        let (tries, states) = (costliest.tries.load(Relaxed), self.states.load(Relaxed).max(1));
        let cause = match costliest.brackets {
            1 => Cause::Scan { places: tries / states },
            _ => Cause::Join { combinations: tries / states },
        };
        (tries > self.successors.load(Relaxed).max(states) * TRIES_PER_SUCCESSOR)
            .then(|| Slowness { span: costliest.span.clone(), cause })
    }
}
