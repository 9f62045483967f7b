//! The search for the best score: every state, layer by layer, but for those that are dominated or cannot do better.

use foldhash::HashMap;
use itertools::Itertools;

use super::{Expander, Price, Space, Store, Successors};
use crate::host::{Budget, Reservation, Stop};

/// A score, turned so that less is better.
pub type Loss = i64;

/// What solutions are compared by. Less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub loss: Loss,
    pub price: Price,
}

/// Bits of a state in which more, or less, is never worse.
#[derive(Clone, Copy, Debug)]
pub struct Gauge {
    pub word: usize,
    pub mask: u64,
    pub is_more_better: bool,
}

/// What is known of a level's score.
pub trait Outlook {
    fn loss(&self, score: i64) -> Loss;

    /// A state dominates another that differs only in these, and is better in none.
    fn gauges(&self) -> &[Gauge];

    /// No solved state that lies a move or more further on has less. `None` if there is no such state.
    fn least_loss(&self, state: &[u64]) -> Option<Loss>;
}

const NONE: u32 = u32::MAX;
/// A state is compared with so many others at most, first with those that dominated last.
const MOST_COMPARED: usize = 512;
/// In each layer, bounds are worked out for so many states, and then for as long as they drop one in so many.
const TRIAL_BOUNDS: usize = 64;
const BOUNDS_PER_DROP: usize = 16;
/// In the units of the schedule.
const WORK_PER_BOUND: u64 = 32;

struct Node {
    parent: u32,
    /// The next node that differs only in its gauges.
    rival: u32,
    cost: u64,
}

pub struct Scoring<'a> {
    outlook: &'a dyn Outlook,
    expander: Box<dyn Expander + 'a>,
    budget: &'a Budget,
    words: usize,
    /// The most states that a layer keeps.
    width: usize,
    is_whole: bool,
    nodes: Vec<Node>,
    states: Vec<u64>,
    /// The states without their gauges, and for each the first of its nodes.
    keys: Store,
    firsts: Vec<u32>,
    /// The costs of the states that had too many rivals to be compared with all. It keeps the search finite.
    crowded: HashMap<Box<[u64]>, u64>,
    layer: Vec<u32>,
    depth: u64,
    work: u64,
    memory: Reservation,
}

/// A path from the start to a solved state.
pub struct Scored {
    pub path: Vec<Vec<u64>>,
    pub rank: Rank,
}

impl Gauge {
    fn merit(self, state: &[u64]) -> u64 {
        (if self.is_more_better { state[self.word] } else { !state[self.word] }) & self.mask
    }
}

impl<'a> Scoring<'a> {
    /// The start itself is not scored.
    pub fn new(
        space: &'a dyn Space,
        start: &[u64],
        outlook: &'a dyn Outlook,
        width: usize,
        budget: &'a Budget,
    ) -> Result<Scoring<'a>, Stop> {
        let mut search = Scoring {
            outlook,
            expander: space.expander(budget),
            budget,
            words: start.len(),
            width,
            is_whole: true,
            nodes: Vec::new(),
            states: Vec::new(),
            keys: Store::new(start.len(), size_of::<u32>(), budget),
            firsts: Vec::new(),
            crowded: HashMap::default(),
            layer: Vec::new(),
            depth: 0,
            work: 0,
            memory: budget.resources.reservation(),
        };
        let key = search.keys_of(start)?[0];
        search.layer = vec![search.add(start, key, NONE, 0)?];
        Ok(search)
    }

    pub fn is_over(&self) -> bool {
        self.layer.is_empty()
    }

    /// Whether it has left nothing out that might have been better.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub fn work(&self) -> u64 {
        self.work
    }

    /// Makes one more layer, and gives the best solution in it that is better than the one to beat.
    pub fn advance(&mut self, mut best: Option<Rank>) -> Result<Option<Scored>, Stop> {
        let (successors, costs, _memory) = self.expand()?;
        let (keys, gauges, words) = (self.keys_of(&successors.states)?, self.outlook.gauges(), self.words);
        let state = |nth: usize| &successors.states[nth * words..][..words];
        self.depth += 1;

        // A state then comes after all that dominate it.
        let merit = |nth: usize| {
            gauges.iter().map(|gauge| u128::from(gauge.merit(state(nth)) >> gauge.mask.trailing_zeros())).sum::<u128>()
        };
        let mut order = (0..costs.len()).collect_vec();
        if !gauges.is_empty() || !costs.iter().all_equal() {
            order.sort_by_cached_key(|&nth| (costs[nth], std::cmp::Reverse(merit(nth))));
        }

        let (mut layer, mut found, mut bounds, mut drops) = (Vec::new(), None, 0, 0);
        let is_crowded = order.len() > self.width;
        for batch in order.chunks(self.budget.stride(1 << 10)) {
            let before = self.nodes.len();
            for &nth in batch {
                if self.is_dominated(state(nth), keys[nth], costs[nth]) {
                    continue;
                }
                let node = self.add(state(nth), keys[nth], successors.sources[nth], costs[nth])?;
                let price = Price { cost: costs[nth], moves: self.depth };
                let loss = self.expander.score(state(nth))?.map(|score| self.outlook.loss(score));
                if let Some(rank) =
                    loss.map(|loss| Rank { loss, price }).filter(|&rank| best.is_none_or(|best| rank < best))
                {
                    (best, found) = (Some(rank), Some((node, rank)));
                }

                let mut least = Some(Loss::MIN);
                if is_crowded || bounds < TRIAL_BOUNDS + drops * BOUNDS_PER_DROP {
                    (least, bounds) = (self.outlook.least_loss(state(nth)), bounds + 1);
                }
                let may_win =
                    |&loss: &Loss| best.is_none_or(|best| Rank { loss, price: price + Price::of_move(0) } < best);
                match least.filter(may_win) {
                    Some(least) => layer.push(((least, loss.unwrap_or(Loss::MAX), price.cost), node)),
                    None => drops += 1,
                }
            }
            self.budget.count(self.nodes.len() - before)?;
        }

        self.work += bounds as u64 * WORK_PER_BOUND;
        if layer.len() > self.width {
            layer.sort_unstable();
            layer.truncate(self.width);
            self.is_whole = false;
        }
        self.layer = layer.into_iter().map(|own| own.1).collect();
        Ok(found.map(|(node, rank)| Scored { path: self.path_to(node), rank }))
    }

    /// The successors of the layer, with nodes for their sources, and the cost of the way to each.
    fn expand(&mut self) -> Result<(Successors, Vec<u64>, Reservation), Stop> {
        /// With its key, its cost, and its places in the order and the next layer.
        const BYTES_PER_SUCCESSOR: usize = 128;
        const WORK_PER_SUCCESSOR: u64 = 8;
        let (mut all, mut costs, mut memory) = (Successors::default(), Vec::new(), self.budget.resources.reservation());
        let mut next = Successors::priced();
        for batch in self.layer.chunks((256 / self.words).max(1)) {
            self.budget.check()?;
            next.clear();
            let states = batch.iter().flat_map(|&node| self.state(node)).copied().collect_vec();
            self.expander.expand(&states, &mut next)?;
            memory.cover(
                (costs.len() + next.sources.len()) * (BYTES_PER_SUCCESSOR + 3 * self.words * size_of::<u64>()),
            )?;
            for (&source, (state, price)) in next.sources.iter().zip(next.with_prices(self.words)) {
                let parent = batch[source as usize];
                all.states.extend_from_slice(state);
                all.sources.push(parent);
                costs.push(self.nodes[parent as usize].cost.saturating_add(price.cost));
            }
        }
        self.work += 1 + costs.len() as u64 * WORK_PER_SUCCESSOR;
        Ok((all, costs, memory))
    }

    fn state(&self, node: u32) -> &[u64] {
        &self.states[node as usize * self.words..][..self.words]
    }

    fn keys_of(&mut self, states: &[u64]) -> Result<Vec<u32>, Stop> {
        let (mut keys, mut numbers) = (Vec::new(), Vec::new());
        for batch in states.chunks(self.words << 10) {
            self.budget.check()?;
            let mut bare = batch.to_vec();
            for state in bare.chunks_exact_mut(self.words) {
                self.outlook.gauges().iter().for_each(|gauge| state[gauge.word] &= !gauge.mask);
            }
            self.keys.number_all(&bare, &mut numbers)?;
            keys.extend_from_slice(&numbers);
        }
        self.firsts.resize(self.keys.len(), NONE);
        Ok(keys)
    }

    /// By a state that is reached in no more moves, and at no greater cost.
    fn is_dominated(&mut self, state: &[u64], key: u32, cost: u64) -> bool {
        let (gauges, first) = (self.outlook.gauges(), self.firsts[key as usize]);
        let (mut previous, mut node) = (NONE, first);
        for _ in 0..MOST_COMPARED {
            let Some(&Node { rival, cost: own, .. }) = self.nodes.get(node as usize) else { return false };
            if own <= cost && gauges.iter().all(|gauge| gauge.merit(self.state(node)) >= gauge.merit(state)) {
                if node != first {
                    (self.nodes[previous as usize].rival, self.nodes[node as usize].rival) = (rival, first);
                    self.firsts[key as usize] = node;
                }
                return true;
            }
            (previous, node) = (node, rival);
        }

        self.work += MOST_COMPARED as u64 / 16;
        if self.crowded.get(state).is_some_and(|&known| known <= cost) {
            return true;
        }
        self.crowded.insert(state.into(), cost);
        false
    }

    fn add(&mut self, state: &[u64], key: u32, parent: u32, cost: u64) -> Result<u32, Stop> {
        /// Of an entry of `crowded`, beside its state.
        const BYTES_PER_ENTRY: usize = 80;
        let node = u32::try_from(self.nodes.len()).ok().filter(|&node| node != NONE).ok_or(Stop::Memory)?;
        // Vectors double as they grow.
        let bytes = 2 * (self.nodes.len() + 1) * (size_of::<Node>() + size_of_val(state));
        self.memory.cover(bytes + self.crowded.len() * (BYTES_PER_ENTRY + size_of_val(state)))?;
        self.nodes.push(Node { parent, rival: std::mem::replace(&mut self.firsts[key as usize], node), cost });
        self.states.extend_from_slice(state);
        Ok(node)
    }

    fn path_to(&self, last: u32) -> Vec<Vec<u64>> {
        let parent = |&node: &u32| Some(self.nodes[node as usize].parent).filter(|&parent| parent != NONE);
        let mut path = std::iter::successors(Some(last), parent).map(|node| self.state(node).to_vec()).collect_vec();
        path.reverse();
        path
    }
}
