//! A*, which is Dijkstra's search where the space gives no estimate, and depth-first search.

use std::collections::BTreeMap;

use super::{Finding, Meter, Price, Space, Stop, Store, Successors};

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

/// Searches until it has an answer, or has stored so many states.
pub fn best_first(
    space: &dyn Space,
    start: &[u64],
    order: Order,
    most_states: u64,
    meter: &Meter,
) -> Result<Finding, Stop> {
    // States of one bound may be expanded in any order, so several are taken at once and their lookups overlap.
    let batch_size = if order == Order::Cheapest { 8 } else { 1 };
    let (words, mut expander) = (space.words(), space.expander(meter));
    let mut store = Store::new(words, size_of::<Node>() + 8, meter);
    let (mut numbers, mut successors) = (Vec::new(), Successors::priced());
    let (mut batch, mut states) = (Vec::new(), Vec::new());
    store.number_all(start, &mut numbers)?;
    let mut nodes = vec![Node { cost: 0, moves: 0, link: 0 }];
    let mut open: BTreeMap<Price, Vec<u32>> =
        expander.estimate(start).map(|bound| (bound, vec![0])).into_iter().collect();
    let mut shuffle = if let Order::Newest(seed @ 1..) = order { Some(fastrand::Rng::with_seed(seed)) } else { None };
    let (mut counted, mut batches) = (0, 0_usize);

    while let Some(mut cheapest) = open.first_entry() {
        let bound = *cheapest.key();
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
                let back =
                    std::iter::successors(Some(number), |&at| (at != 0).then(|| nodes[at as usize].link & !DONE));
                let mut path: Vec<_> = back.map(|at| store.get(at as usize).to_vec()).collect();
                path.reverse();
                return Ok(Finding::Path(path, nodes[number as usize].price()));
            }
            batch.push((number, node.price()));
            states.extend_from_slice(store.get(number as usize));
        }
        if cheapest.get().is_empty() {
            cheapest.remove();
        }
        batches += 1;
        if batches.is_multiple_of(64) || store.len() - counted >= meter.stride(1024) {
            meter.prove(bound.cost);
            meter.count(store.len() - std::mem::replace(&mut counted, store.len()))?;
        }
        if store.len() as u64 > most_states {
            return Ok(Finding::Unfinished);
        }

        successors.clear();
        expander.expand(&states, &mut successors)?;
        store.number_all(&successors.states, &mut numbers)?;
        // Loads that depend on nothing overlap, so this fetches the known nodes for the price of one.
        std::hint::black_box(
            numbers.iter().fold(0, |sum, &number| sum ^ nodes[(number as usize).min(nodes.len() - 1)].link),
        );
        let waiting = open.get(&Price::ZERO).map_or(0, Vec::len);
        for (((state, step), &number), &source) in successors.with_prices(words).zip(&numbers).zip(&successors.sources)
        {
            let (parent, price) = (batch[source as usize].0, batch[source as usize].1 + step);
            let node =
                Node { cost: price.cost, moves: u32::try_from(price.moves).map_err(|_| Stop::Memory)?, link: parent };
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
    Ok(Finding::Exhausted(store.len() as u64))
}
