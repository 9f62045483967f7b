//! IDA* (Korf, 1985) on any space. It keeps only the path that it is on, and never goes round a cycle.

use foldhash::HashSet;

use super::{Expander, Finding, Heuristic, Price, Space, Successors};
use crate::host::{Budget, Reservation, Stop};

/// Its path is optimal. On a level with no solution it ends only once it has tried every path.
pub fn ida_star(space: &dyn Space, start: &[u64], heuristic: &dyn Heuristic, budget: &Budget) -> Result<Finding, Stop> {
    let (expander, memory) = (space.expander(budget), budget.resources.reservation());
    let mut search = Descent { expander, heuristic, budget, memory, visits: 0 };
    let mut estimates = Vec::new();
    heuristic.estimate(start, start.len(), &mut estimates);

    let mut bound = estimates[0];
    while let Some(within) = bound {
        budget.prove(within.cost);
        match search.iterate(start, within)? {
            Ok(found) => return Ok(found),
            Err(least_beyond) => bound = least_beyond,
        }
    }
    Ok(Finding::Exhausted(search.visits))
}

struct Descent<'a> {
    expander: Box<dyn Expander + 'a>,
    heuristic: &'a dyn Heuristic,
    budget: &'a Budget,
    memory: Reservation,
    visits: u64,
}

/// A state on the path.
struct Frame {
    state: Vec<u64>,
    /// The successors within the bound that are yet to be tried, the next one last.
    waiting: Vec<(Vec<u64>, Price)>,
    /// Of this frame and all before it.
    bytes: usize,
}

impl Descent<'_> {
    /// A solution within the bound; or else the least price that was beyond it, if any was.
    fn iterate(&mut self, start: &[u64], bound: Price) -> Result<Result<Finding, Option<Price>>, Stop> {
        /// What a list or a set spends on one state, beside its words.
        const BYTES_BESIDE_STATE: usize = 64;
        let (words, mut least_beyond) = (start.len(), None::<Price>);
        let (mut path, mut on_path) = (Vec::<Frame>::new(), HashSet::<Vec<u64>>::default());
        let (mut successors, mut estimates) = (Successors::priced(), Vec::new());

        let mut next = Some((start.to_vec(), Price::ZERO));
        while let Some((state, price)) = next {
            self.budget.count(1)?;
            self.visits += 1;
            if self.expander.is_goal(&state)? {
                return Ok(Ok(Finding::Path(
                    path.into_iter().map(|frame| frame.state).chain([state]).collect(),
                    price,
                )));
            }

            successors.clear();
            self.expander.expand(&state, &mut successors)?;
            self.heuristic.estimate(&successors.states, words, &mut estimates);
            on_path.insert(state.clone());
            let mut waiting = Vec::new();
            for ((successor, step), estimate) in successors.with_prices(words).zip(&estimates) {
                let Some(rest) = estimate.filter(|_| !on_path.contains(successor)) else { continue };
                let whole = price + step + rest;
                if whole <= bound {
                    waiting.push((successor.to_vec(), price + step));
                } else {
                    least_beyond = Some(least_beyond.map_or(whole, |least| least.min(whole)));
                }
            }
            waiting.reverse();
            let bytes =
                path.last().map_or(0, |last| last.bytes) + (waiting.len() + 2) * (words * 8 + BYTES_BESIDE_STATE);
            self.memory.cover(bytes)?;
            path.push(Frame { state, waiting, bytes });

            while let Some(done) = path.pop_if(|last| last.waiting.is_empty()) {
                on_path.remove(&done.state);
            }
            next = path.last_mut().and_then(|last| last.waiting.pop());
        }
        Ok(Err(least_beyond))
    }
}
