//! Shortest ways in a small graph.

use petgraph::algo::dijkstra;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::search::Price;

pub struct Network(DiGraph<(), Price>);

impl Network {
    /// Each edge is from, to and price.
    pub fn new(nodes: usize, edges: impl Iterator<Item = (u32, u32, Price)>) -> Network {
        let mut graph = DiGraph::with_capacity(nodes + 1, edges.size_hint().0);
        (0..nodes).for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(edges);
        Network(graph)
    }

    /// For each node, the price from the nearest of some sources.
    pub fn prices_from(&mut self, sources: impl Iterator<Item = usize>) -> Vec<Option<Price>> {
        let (mut prices, origin) = (vec![None; self.0.node_count()], self.0.add_node(()));
        sources.for_each(|source| _ = self.0.add_edge(origin, NodeIndex::new(source), Price::ZERO));
        for (node, price) in dijkstra(&self.0, origin, None, |edge| *edge.weight()) {
            if node != origin {
                prices[node.index()] = Some(price);
            }
        }
        self.0.remove_node(origin);
        prices
    }
}
