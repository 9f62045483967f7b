//! Shortest ways in a graph that is listed.

use std::ops::Add;

use crate::engine::model::Lists;
use crate::search::Dijkstra;

pub struct Network<L> {
    nodes: usize,
    edges: Lists<(u32, L)>,
}

impl<L: Copy + Default + Ord + Add<Output = L>> Network<L> {
    /// Each edge is from, to and length.
    pub fn new(nodes: usize, edges: impl Iterator<Item = (u32, u32, L)>) -> Network<L> {
        Network { nodes, edges: Lists::new(nodes, edges.map(|(from, to, length)| (from as usize, (to, length)))) }
    }

    /// For each node, the length from the nearest of some sources.
    pub fn lengths_from(&self, sources: impl IntoIterator<Item = usize>) -> Vec<Option<L>> {
        let mut ways = Dijkstra::new(self.nodes);
        sources.into_iter().for_each(|source| ways.offer(source, L::default(), ()));
        while let Some((node, length)) = ways.settle() {
            self.edges.of(node).iter().for_each(|&(next, step)| ways.offer(next as usize, length + step, ()));
        }
        (0..self.nodes).map(|node| ways.length(node)).collect()
    }
}
