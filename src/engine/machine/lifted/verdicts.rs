//! Remembers what `never` said of recent states, since a search comes to most states from several others.

use crate::search::Width;

const MOST_WORDS: usize = 1 << 14;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Unknown,
    Allowed,
    Forbidden,
}

/// A slot holds the last state that hashed to it.
#[derive(Default)]
pub struct Verdicts {
    states: Vec<u64>,
    verdicts: Vec<Verdict>,
}

impl Verdicts {
    pub fn is_forbidden<E>(&mut self, state: &[u64], judge: impl FnOnce() -> Result<bool, E>) -> Result<bool, E> {
        let words = state.len();
        if self.verdicts.is_empty() {
            self.verdicts = vec![Verdict::Unknown; MOST_WORDS.div_ceil(words)];
            self.states = vec![0; self.verdicts.len() * words];
        }
        let slot = (((words.hash(state) >> 32) * self.verdicts.len() as u64) >> 32) as usize;
        let (held, verdict) = (&mut self.states[slot * words..][..words], &mut self.verdicts[slot]);
        if *verdict == Verdict::Unknown || !words.equal(held, state) {
            *verdict = if judge()? { Verdict::Forbidden } else { Verdict::Allowed };
            held.copy_from_slice(state);
        }
        Ok(*verdict == Verdict::Forbidden)
    }
}
