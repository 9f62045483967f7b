//! A*, which is Dijkstra's search where the space gives no estimate, and depth-first search.

use std::collections::BTreeMap;

use super::{Finding, Price, Space, Store, Successors};
use crate::host::{Budget, Stop};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Cheapest,
    /// The newest state first. Optimal only where all solutions have the same price. The number varies the order
    /// among successors.
    Newest(u64),
}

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
    fn price(self) -> Price {
        Price { cost: self.cost, moves: self.moves.into() }
    }
}

/// A search that can be paused.
pub struct BestFirst<'a> {
    order: Order,
    budget: &'a Budget,
    store: Store,
    nodes: Vec<Node>,
    /// By the least price of a solution through them.
    open: BTreeMap<Price, Vec<u32>>,
    shuffle: Option<fastrand::Rng>,
}

impl<'a> BestFirst<'a> {
    pub fn new(space: &dyn Space, start: &[u64], order: Order, budget: &'a Budget) -> Result<BestFirst<'a>, Stop> {
        let mut store = Store::new(space.words(), size_of::<Node>() + 8, budget);
        store.number_all(start, &mut Vec::new())?;
        let open = space.expander(budget).estimate(start).map(|bound| (bound, vec![0])).into_iter().collect();
        let shuffle = if let Order::Newest(seed @ 1..) = order { Some(fastrand::Rng::with_seed(seed)) } else { None };
        Ok(BestFirst { order, budget, store, nodes: vec![Node { cost: 0, moves: 0, link: 0 }], open, shuffle })
    }

    /// Goes on until it has an answer, or has stored so many states. From one call to the next, the space may only
    /// lose moves into dead states. It cannot go on after an error.
    pub fn run(&mut self, space: &dyn Space, most_states: u64) -> Result<Finding, Stop> {
        let BestFirst { order, budget, ref mut store, ref mut nodes, ref mut open, ref mut shuffle } = *self;
        // States of one bound may be expanded in any order, so several are taken at once and their lookups overlap.
        let batch_size = if order == Order::Cheapest { 8 } else { 1 };
        let (words, mut expander) = (space.words(), space.expander(budget));
        let (mut numbers, mut successors) = (Vec::new(), Successors::priced());
        let (mut batch, mut states) = (Vec::new(), Vec::new());
        let (mut counted, mut batches) = (store.len(), 0_usize);

        while let Some(mut cheapest) = open.first_entry() {
            let (bound, is_paused) = (*cheapest.key(), store.len() as u64 > most_states);
            batches += 1;
            if is_paused || batches.is_multiple_of(64) || store.len() - counted >= budget.stride(1024) {
                budget.prove(bound.cost);
                budget.count(store.len() - std::mem::replace(&mut counted, store.len()))?;
            }
            if is_paused {
                return Ok(Finding::Unfinished);
            }
            batch.clear();
            states.clear();
            while batch.len() < batch_size
                && let Some(number) = cheapest.get_mut().pop()
            {
                let node = &mut nodes[number as usize];
                if node.link & DONE != 0 {
                    continue;
                }
                node.link |= DONE;
                // A goal's estimate is zero, which spares most states the test.
                let may_be_goal = order != Order::Cheapest || node.price() == bound;
                if may_be_goal && expander.is_goal(store.get(number as usize))? {
                    budget.note(store.len() - counted);
                    return Ok(self.path_to(number));
                }
                batch.push((number, node.price()));
                states.extend_from_slice(store.get(number as usize));
            }
            if cheapest.get().is_empty() {
                cheapest.remove();
            }

            successors.clear();
            expander.expand(&states, &mut successors)?;
            store.number_all(&successors.states, &mut numbers)?;
            // Loads that depend on nothing overlap, so this fetches the known nodes for the price of one.
            let known = numbers.iter().map(|&number| nodes[(number as usize).min(nodes.len() - 1)].link);
            std::hint::black_box(known.fold(0, |sum, link| sum ^ link));
            let waiting = open.get(&Price::ZERO).map_or(0, Vec::len);
            let arrivals = successors.with_prices(words).zip(&numbers).zip(&successors.sources);
            for (((state, step), &number), &source) in arrivals {
                let (link, price) = (batch[source as usize].0, batch[source as usize].1 + step);
                let node =
                    Node { cost: price.cost, moves: u32::try_from(price.moves).map_err(|_| Stop::Memory)?, link };
                match nodes.get_mut(number as usize) {
                    Some(known) if known.price() <= price => continue,
                    Some(known) => *known = node,
                    None => nodes.push(node),
                }
                match (order, expander.estimate(state)) {
                    (_, None) => nodes[number as usize] = Node { cost: 0, moves: 0, link: DONE },
                    (Order::Cheapest, Some(rest)) => open.entry(price + rest).or_default().push(number),
                    (Order::Newest(_), _) => open.entry(Price::ZERO).or_default().push(number),
                }
            }
            if let Some((random, stack)) = shuffle.as_mut().zip(open.get_mut(&Price::ZERO)) {
                random.shuffle(&mut stack[waiting..]);
            }
        }
        budget.note(store.len() - counted);
        Ok(Finding::Exhausted(store.len() as u64))
    }

    fn path_to(&self, goal: u32) -> Finding {
        let back = std::iter::successors(Some(goal), |&at| (at != 0).then(|| self.nodes[at as usize].link & !DONE));
        let mut path: Vec<_> = back.map(|at| self.store.get(at as usize).to_vec()).collect();
        path.reverse();
        Finding::Path(path, self.nodes[goal as usize].price())
    }
}

/// Searches until it has an answer, or has stored so many states.
pub fn best_first(
    space: &dyn Space,
    start: &[u64],
    order: Order,
    states: u64,
    budget: &Budget,
) -> Result<Finding, Stop> {
    BestFirst::new(space, start, order, budget)?.run(space, states)
}
