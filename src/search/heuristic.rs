//! What an informed search knows of the way that is left.

use super::Price;

/// Estimates of the price from a state to a goal. `None` is a proof that no goal can be reached.
///
/// A* and IDA* need estimates that are never too high. Greedy and beam search take any, as guides.
pub trait Heuristic: Sync {
    /// Raises the estimate beside each state to its own, where that is greater.
    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]);

    /// About the work of judging one state, as [`Space::work`](super::Space::work) counts it.
    fn work(&self) -> u64 {
        0
    }

    /// Replaces `estimates` by those of the states.
    fn estimate(&self, states: &[u64], words: usize, estimates: &mut Vec<Option<Price>>) {
        estimates.clear();
        estimates.resize(states.len() / words, Some(Price::ZERO));
        self.raise(states, estimates);
    }

    /// The words of a *history*: what it keeps of the way to a state, if that bears on it. The start's are zero.
    fn history_words(&self) -> usize {
        0
    }

    /// Raises the estimates of some successors of one state by their histories. Each of those is a copy of that state's
    /// at first.
    fn raise_on_the_way(&self, _states: &[u64], _histories: &mut [u64], _estimates: &mut [Option<Price>]) {}
}

/// Knows nothing, which makes A* Dijkstra's search.
pub struct Blind;

impl Heuristic for Blind {
    fn raise(&self, _: &[u64], _: &mut [Option<Price>]) {}
}

/// The greatest of several.
#[derive(Default)]
pub struct Maximum<'a>(pub Vec<Box<dyn Heuristic + 'a>>);

impl Heuristic for Maximum<'_> {
    fn work(&self) -> u64 {
        self.0.iter().map(|part| part.work()).sum()
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        self.0.iter().for_each(|part| part.raise(states, estimates));
    }
}
