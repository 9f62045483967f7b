//! A*. Its paths are optimal, and the same on any number of threads.

use std::collections::BTreeMap;

use super::{Expander, Finding, Heuristic, Price, Space, Store, Successors};
use crate::host::{Budget, Stop};

/// States of one bound may be expanded in any order. A few at once let their lookups overlap.
const SMALL_BATCH: usize = 8;
/// A long search takes many parts at once, for the cores to share. The sizes do not depend on the cores.
const PART: usize = 32;
const MOST_PARTS: usize = 32;
const STATES_PER_PART: usize = 1 << 15;

#[derive(Clone, Copy)]
struct Node {
    cost: u64,
    moves: u32,
    /// The parent's number, and [`DONE`].
    link: u32,
}

/// The node is expanded at its present price, or is dead.
const DONE: u32 = 1 << 31;

impl Node {
    const DEAD: Node = Node { cost: 0, moves: 0, link: DONE };

    fn price(self) -> Price {
        Price { cost: self.cost, moves: self.moves.into() }
    }
}

/// A search that can be paused.
pub struct AStar<'a> {
    budget: &'a Budget,
    store: Store,
    nodes: Vec<Node>,
    /// By the least price of a solution through them.
    open: BTreeMap<Price, Vec<u32>>,
    /// The price of a known solution. No state is opened that can only lead to a dearer one.
    pub ceiling: Option<Price>,
    bound: Price,
    generated: u64,
}

/// One core's share of a batch.
struct Part<'a> {
    expander: Box<dyn Expander + 'a>,
    parents: Vec<(u32, Price)>,
    /// The parents' states; and then those of the arrivals.
    states: Vec<u64>,
    successors: Successors,
    /// The successors that are new, or cheaper than before.
    arrivals: Vec<(u32, Price)>,
    estimates: Vec<Option<Price>>,
}

impl<'a> AStar<'a> {
    pub fn new(start: &[u64], budget: &'a Budget) -> Result<AStar<'a>, Stop> {
        let mut store = Store::new(start.len(), size_of::<Node>() + 8, budget);
        store.number_all(start, &mut Vec::new())?;
        let (nodes, open) = (vec![Node { cost: 0, moves: 0, link: 0 }], BTreeMap::from([(Price::ZERO, vec![0])]));
        Ok(AStar { budget, store, nodes, open, ceiling: None, bound: Price::ZERO, generated: 0 })
    }

    /// No solution has a lower price.
    pub fn bound(&self) -> Price {
        self.bound
    }

    /// The successors made so far.
    pub fn generated(&self) -> u64 {
        self.generated
    }

    /// The state that is to be expanded next, and others from all over those that follow it: at most so many.
    pub fn open_states(&self, most: usize) -> Vec<&[u64]> {
        const AMONG: usize = 1 << 14;
        let open = self.open.values().flat_map(|numbers| numbers.iter().rev());
        let open: Vec<_> = open.filter(|&&number| self.nodes[number as usize].link & DONE == 0).take(AMONG).collect();
        open.iter().step_by(open.len().div_ceil(most).max(1)).map(|&&number| self.store.get(number as usize)).collect()
    }

    /// Judges the open states anew, by a heuristic that has grown.
    pub fn reassess(&mut self, heuristic: &dyn Heuristic) -> Result<(), Stop> {
        const AT_ONCE: usize = 1 << 10;
        let (words, mut states, mut estimates) = (self.store.get(0).len(), Vec::new(), Vec::new());
        for (known, mut numbers) in std::mem::take(&mut self.open) {
            numbers.retain(|&number| self.nodes[number as usize].link & DONE == 0);
            for numbers in numbers.chunks(AT_ONCE) {
                self.budget.check()?;
                states.clear();
                numbers.iter().for_each(|&number| states.extend_from_slice(self.store.get(number as usize)));
                heuristic.estimate(&states, words, &mut estimates);
                for (&number, &rest) in numbers.iter().zip(&estimates) {
                    let node = &mut self.nodes[number as usize];
                    match rest {
                        Some(rest) => self.open.entry(known.max(node.price() + rest)).or_default().push(number),
                        None => *node = Node::DEAD,
                    }
                }
            }
        }
        Ok(())
    }

    /// Goes on until it has an answer, or has made so many more successors. From one call to the next the heuristic
    /// may change, and the space may lose moves into dead states. It cannot go on after an error.
    pub fn run(&mut self, space: &dyn Space, heuristic: &dyn Heuristic, successors: u64) -> Result<Finding, Stop> {
        let mut counted = self.store.len();
        let finding = self.search(space, heuristic, self.generated.saturating_add(successors), &mut counted);
        self.budget.note(self.store.len() - counted);
        self.budget.prove(self.bound.cost);
        finding
    }

    fn search(
        &mut self,
        space: &dyn Space,
        heuristic: &dyn Heuristic,
        pause: u64,
        counted: &mut usize,
    ) -> Result<Finding, Stop> {
        let (budget, words) = (self.budget, space.words());
        let (mut parts, mut numbers) = (Vec::new(), Vec::new());
        for batch in 0_usize.. {
            let Some((&least, waiting)) = self.open.first_key_value() else { break };
            self.bound = self.bound.max(least);
            if batch.is_multiple_of(64) || self.store.len() - *counted >= budget.stride(1024) {
                budget.prove(self.bound.cost);
                budget.count(self.store.len() - std::mem::replace(counted, self.store.len()))?;
            }
            if batch > 0 && self.generated >= pause {
                return Ok(Finding::Unfinished);
            }
            let count = (self.store.len() / STATES_PER_PART).min(waiting.len() / PART).clamp(1, MOST_PARTS);
            parts.resize_with(count.max(parts.len()), || Part::new(space, budget));
            let parts = &mut parts[..count];
            if let Some(goal) = self.deal(parts)? {
                return self.path_to(goal);
            }
            budget.for_each(parts, &|_, part| {
                part.successors.clear();
                part.expander.expand(&part.states, &mut part.successors)?;
                budget.tally(part.parents.len(), part.successors.sources.len());
                Ok(())
            })?;
            parts.iter_mut().try_for_each(|part| self.admit(part, words, &mut numbers))?;
            budget.for_each(parts, &|_, part| {
                heuristic.estimate(&part.states, words, &mut part.estimates);
                Ok(())
            })?;
            for (&(number, price), &estimate) in parts.iter().flat_map(|part| part.arrivals.iter().zip(&part.estimates))
            {
                match estimate {
                    Some(rest) if self.ceiling.is_some_and(|ceiling| price + rest > ceiling) => {}
                    Some(rest) => self.open.entry(price + rest).or_default().push(number),
                    None => self.nodes[number as usize] = Node::DEAD,
                }
            }
        }
        Ok(Finding::Exhausted(self.store.len() as u64))
    }

    /// Hands out states of the least bound, newest first, unless one of them is a goal.
    fn deal(&mut self, parts: &mut [Part]) -> Result<Option<u32>, Stop> {
        let mut least = self.open.first_entry().expect("some state is open");
        let (bound, size) = (*least.key(), if parts.len() == 1 { SMALL_BATCH } else { PART });
        for part in parts {
            part.parents.clear();
            part.states.clear();
            while part.parents.len() < size
                && let Some(number) = least.get_mut().pop()
            {
                let (node, state) = (&mut self.nodes[number as usize], self.store.get(number as usize));
                if node.link & DONE != 0 {
                    continue;
                }
                node.link |= DONE;
                // A goal's estimate is zero, which spares most states the test.
                if node.price() == bound && part.expander.is_goal(state)? {
                    return Ok(Some(number));
                }
                part.parents.push((number, node.price()));
                part.states.extend_from_slice(state);
            }
        }
        if least.get().is_empty() {
            least.remove();
        }
        Ok(None)
    }

    /// Stores a part's successors, and keeps as its arrivals those that must be opened.
    fn admit(&mut self, part: &mut Part, words: usize, numbers: &mut Vec<u32>) -> Result<(), Stop> {
        let (nodes, successors) = (&mut self.nodes, &part.successors);
        self.store.number_all(&successors.states, numbers)?;
        self.generated += numbers.len() as u64;
        // Loads that depend on nothing overlap, so this fetches the known nodes for the price of one.
        let known = numbers.iter().map(|&number| nodes[(number as usize).min(nodes.len() - 1)].link);
        std::hint::black_box(known.fold(0, |sum, link| sum ^ link));
        part.states.clear();
        part.arrivals.clear();
        for (((state, step), &number), &source) in successors.with_prices(words).zip(&*numbers).zip(&successors.sources)
        {
            let (link, before) = part.parents[source as usize];
            let price = before + step;
            let node = Node { cost: price.cost, moves: u32::try_from(price.moves).map_err(|_| Stop::Memory)?, link };
            match nodes.get_mut(number as usize) {
                Some(known) if known.price() <= price => continue,
                Some(known) => *known = node,
                None => nodes.push(node),
            }
            part.states.extend_from_slice(state);
            part.arrivals.push((number, price));
        }
        Ok(())
    }

    fn path_to(&self, goal: u32) -> Result<Finding, Stop> {
        let path = self.store.path_to(goal, |at| self.nodes[at as usize].link & !DONE, self.budget)?;
        Ok(Finding::Path(path, self.nodes[goal as usize].price()))
    }
}

impl<'a> Part<'a> {
    fn new(space: &'a dyn Space, budget: &'a Budget) -> Part<'a> {
        let (parents, states, arrivals, estimates) = Default::default();
        Part {
            expander: space.expander(budget),
            parents,
            states,
            successors: Successors::priced(),
            arrivals,
            estimates,
        }
    }
}
