//! Dijkstra's search on nodes that are numbered. Its caller settles nodes and offers their edges, so it suits any graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The shortest way that is known to each node: its length `L`, and `V`, by what it arrives.
pub struct Dijkstra<L, V = ()> {
    /// An entry counts if its mark is the present round, so a new search need not clear them.
    marks: Vec<u32>,
    round: u32,
    lengths: Vec<L>,
    arrivals: Vec<V>,
    open: BinaryHeap<Reverse<(L, u32)>>,
}

impl<L: Copy + Default + Ord, V: Copy + Default> Dijkstra<L, V> {
    pub fn new(nodes: usize) -> Dijkstra<L, V> {
        let (lengths, arrivals) = (vec![L::default(); nodes], vec![V::default(); nodes]);
        Dijkstra { marks: vec![0; nodes], round: 1, lengths, arrivals, open: BinaryHeap::new() }
    }

    /// Forgets all ways.
    #[inline]
    pub fn restart(&mut self) {
        if self.round == u32::MAX {
            self.marks.fill(0);
            self.round = 0;
        }
        self.round += 1;
        self.open.clear();
    }

    #[inline]
    pub fn length(&self, node: usize) -> Option<L> {
        (self.marks[node] == self.round).then(|| self.lengths[node])
    }

    /// Of a node that has been offered.
    pub fn arrival(&self, node: usize) -> V {
        self.arrivals[node]
    }

    /// Takes a length that was found by other means.
    #[inline]
    pub fn note(&mut self, node: usize, length: L) {
        (self.marks[node], self.lengths[node]) = (self.round, length);
    }

    /// Keeps a way if it is the shortest so far.
    #[inline]
    pub fn offer(&mut self, node: usize, length: L, arrival: V) {
        if self.length(node).is_none_or(|known| length < known) {
            self.note(node, length);
            self.arrivals[node] = arrival;
            self.open.push(Reverse((length, node as u32)));
        }
    }

    /// The nearest node that has not been given yet, with its length.
    #[inline]
    pub fn settle(&mut self) -> Option<(usize, L)> {
        let mut nodes = std::iter::from_fn(|| self.open.pop()).map(|Reverse((length, node))| (node as usize, length));
        nodes.find(|&(node, length)| self.lengths[node] == length)
    }
}
