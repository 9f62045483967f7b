//! Shortens a path by the best way through the states around it (Nakhost and Müller, 2010).

use petgraph::algo::astar;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Price, Space, Store, Successors};
use crate::host::{Budget, Stop};

/// A path that is no worse, and its price. It looks at the path's own moves, and at about so many more.
pub fn shorten(
    space: &dyn Space,
    path: &[Vec<u64>],
    moves: usize,
    budget: &Budget,
) -> Result<(Vec<Vec<u64>>, Price), Stop> {
    const BATCH: usize = 32;
    let (words, mut expander) = (space.words(), space.expander(budget));
    let (mut store, mut numbers, mut next) = (Store::new(words, 16, budget), Vec::new(), Successors::priced());
    store.number_all(&path.concat(), &mut numbers)?;
    let (own, mut done, mut memory) = (store.len(), 0, budget.resources.reservation());
    let (mut graph, mut most_edges) = (DiGraph::<(), Price>::new(), usize::MAX);
    while done < store.len() && graph.edge_count() < most_edges {
        let end = store.len().min(done + BATCH);
        next.clear();
        expander.expand(store.range(done..end), &mut next)?;
        store.number_all(&next.states, &mut numbers)?;
        budget.check()?;
        memory.cover((graph.edge_count() + numbers.len()) * 64)?;
        let steps = next.with_prices(words).zip(&next.sources).zip(&numbers);
        graph.extend_with_edges(steps.map(|(((_, price), &source), &to)| (done as u32 + source, to, price)));
        done = end;
        if done >= own {
            most_edges = most_edges.min(graph.edge_count() + moves);
        }
    }
    let mut goals = Vec::new();
    expander.goals(store.range(0..store.len()), words, &mut goals)?;
    let is_goal = |node: NodeIndex| goals.binary_search(&node.index()).is_ok();
    let (price, nodes) = astar(&graph, NodeIndex::new(0), is_goal, |edge| *edge.weight(), |_| Price::ZERO)
        .expect("the path itself leads to a goal");
    Ok((nodes.iter().map(|node| store.get(node.index()).to_vec()).collect(), price))
}
