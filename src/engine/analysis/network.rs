//! Shortest ways in a graph that is listed, by Dijkstra's search.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Add;

use crate::engine::model::Lists;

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
        let (mut lengths, mut open) = (vec![None; self.nodes], BinaryHeap::new());
        for source in sources {
            lengths[source] = Some(L::default());
            open.push(Reverse((L::default(), source as u32)));
        }
        while let Some(Reverse((length, node))) = open.pop() {
            if lengths[node as usize] != Some(length) {
                continue;
            }
            for &(next, step) in self.edges.of(node as usize) {
                if lengths[next as usize].is_none_or(|known| length + step < known) {
                    lengths[next as usize] = Some(length + step);
                    open.push(Reverse((length + step, next)));
                }
            }
        }
        lengths
    }
}
