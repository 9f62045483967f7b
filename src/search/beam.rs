//! Beam search: of each layer only the most promising states go on. Each pass is wider than the last.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Finding, Heuristic, Price, Space, Store, Successors};
use crate::host::{Budget, Stop};

/// A pass that has come no nearer to a goal for so many layers, or for as many as it took to get there, is lost.
const PATIENCE: usize = 64;

/// A search that can be paused. Its paths need not be optimal.
pub struct Beam<'a> {
    budget: &'a Budget,
    start: Vec<u64>,
    width: usize,
    pass: Option<Pass>,
    generated: u64,
    is_spent: bool,
}

struct Pass {
    store: Store,
    /// For each state, its parent and its price.
    links: Vec<(u32, Price)>,
    /// The number of the first state of the last layer.
    layer: usize,
    depth: usize,
    /// The least estimate so far, and the depth at which it was met.
    nearest: Option<(Price, usize)>,
    /// No state was left out for want of room.
    is_whole: bool,
}

/// What a path must be cheaper than, with estimates that are never too high, to tell early on that it will not be.
#[derive(Clone, Copy)]
pub struct Ceiling<'h> {
    pub price: Price,
    pub estimates: &'h dyn Heuristic,
}

/// A successor that may get a place in the next layer. The least is the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    promise: Price,
    index: usize,
    estimate: Price,
    link: (u32, Price),
}

impl<'a> Beam<'a> {
    /// The start must not be a goal.
    pub fn new(start: Vec<u64>, budget: &'a Budget) -> Beam<'a> {
        Beam { budget, start, width: 1, pass: None, generated: 0, is_spent: false }
    }

    /// The successors made so far.
    pub fn generated(&self) -> u64 {
        self.generated
    }

    /// Whether a wider pass would be no different.
    pub fn is_spent(&self) -> bool {
        self.is_spent
    }

    /// Goes on until it has a path below the ceiling, or has made so many more successors. After a path it can go on.
    pub fn run(
        &mut self,
        space: &dyn Space,
        guide: &dyn Heuristic,
        ceiling: Option<Ceiling>,
        successors: u64,
    ) -> Result<Finding, Stop> {
        let pause = self.generated.saturating_add(successors.max(1));
        while self.generated < pause {
            let mut pass = self.pass.take().map_or_else(|| Pass::new(&self.start, self.budget), Ok)?;
            let found = self.advance(&mut pass, space, guide, ceiling)?;
            // Where nothing was left out, a wider pass would come the same way.
            let is_lost =
                !pass.is_whole && pass.nearest.is_some_and(|(_, depth)| pass.depth > depth + depth.max(PATIENCE));
            let is_over = pass.layer == pass.store.len();
            match found {
                None if is_over && pass.is_whole => {
                    self.is_spent = true;
                    let states = pass.store.len() as u64;
                    return Ok(if ceiling.is_none() { Finding::Exhausted(states) } else { Finding::Unfinished });
                }
                None if !is_over && !is_lost => self.pass = Some(pass),
                _ => self.width = self.width.saturating_mul(3),
            }
            if let Some(path) = found {
                return Ok(path);
            }
        }
        Ok(Finding::Unfinished)
    }

    /// Makes the next layer, or finds a path to a goal in it.
    fn advance(
        &mut self,
        pass: &mut Pass,
        space: &dyn Space,
        guide: &dyn Heuristic,
        ceiling: Option<Ceiling>,
    ) -> Result<Option<Finding>, Stop> {
        const BATCH: usize = 64;
        let (words, mut expander) = (space.words(), space.expander(self.budget));
        let (mut next, mut estimates, mut goals) = (Successors::priced(), Vec::new(), Vec::new());
        let (mut states, mut candidates, mut least_left) = (Vec::new(), Vec::new(), Vec::new());
        let mut memory = self.budget.resources.reservation();
        for first in (pass.layer..pass.store.len()).step_by(BATCH) {
            next.clear();
            expander.expand(pass.store.range(first..pass.store.len().min(first + BATCH)), &mut next)?;
            self.generated += next.sources.len() as u64 + 1;
            self.budget.tally((pass.store.len() - first).min(BATCH), next.sources.len());
            self.budget.count(next.sources.len())?;
            memory.cover(2 * (candidates.len() + next.sources.len()) * (words * 8 + size_of::<Candidate>()))?;
            goals.clear();
            expander.goals(&next.states, words, &mut goals)?;
            guide.estimate(&next.states, words, &mut estimates);
            if let Some(ceiling) = ceiling {
                ceiling.estimates.estimate(&next.states, words, &mut least_left);
            }
            for (nth, (state, step)) in next.with_prices(words).enumerate() {
                let parent = first + next.sources[nth] as usize;
                let price = pass.links[parent].1 + step;
                if ceiling.is_some_and(|ceiling| least_left[nth].is_none_or(|left| price + left >= ceiling.price)) {
                    continue;
                }
                if goals.contains(&nth) {
                    let mut path = pass.store.path_to(parent as u32, |at| pass.links[at as usize].0, self.budget)?;
                    path.push(state.to_vec());
                    return Ok(Some(Finding::Path(path, price)));
                }
                if let Some(estimate) = estimates[nth] {
                    let (index, link) = (candidates.len(), (parent as u32, price));
                    candidates.push(Candidate { promise: price + estimate, index, estimate, link });
                    states.extend_from_slice(state);
                }
            }
        }
        // Few of them get a place, so they are not all sorted.
        let mut candidates: BinaryHeap<_> = candidates.into_iter().map(Reverse).collect();
        (pass.layer, pass.depth) = (pass.store.len(), pass.depth + 1);
        let mut numbers = Vec::new();
        while let Some(Reverse(candidate)) = candidates.pop() {
            if pass.store.len() - pass.layer == self.width {
                pass.is_whole = false;
                break;
            }
            pass.store.number_all(&states[candidate.index * words..][..words], &mut numbers)?;
            if numbers[0] as usize == pass.links.len() {
                pass.links.push(candidate.link);
                if pass.nearest.is_none_or(|(least, _)| candidate.estimate < least) {
                    pass.nearest = Some((candidate.estimate, pass.depth));
                }
            }
        }
        Ok(None)
    }
}

impl Pass {
    fn new(start: &[u64], budget: &Budget) -> Result<Pass, Stop> {
        let mut store = Store::new(start.len(), size_of::<(u32, Price)>(), budget);
        store.number_all(start, &mut Vec::new())?;
        Ok(Pass { store, links: vec![(0, Price::ZERO)], layer: 0, depth: 0, nearest: None, is_whole: true })
    }
}
