//! The states in which optimal solutions end.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::{Node, Prospects, START, Setback};
use crate::engine::solve::Solution;

impl Prospects<'_> {
    /// For each state, the end of its optimal solutions, if they have just one.
    pub fn sole_ends(&self) -> Vec<Option<Node>> {
        let mut ends = vec![None; self.graph.states()];
        let live = self.graph.nodes().filter_map(|node| Some((self.price(node)?.moves, node)));
        for (moves, node) in live.sorted_unstable() {
            let onward = self.best_successors(node).map(|next| ends[next as usize]).all_equal_value();
            ends[node as usize] = if moves == 0 { Some(node) } else { onward.ok().flatten() };
        }
        ends
    }

    /// One optimal solution for each end, played through the plain rules.
    pub fn solutions_by_end(&self) -> impl Iterator<Item = Result<Solution, Setback>> {
        let mut is_seen = FixedBitSet::with_capacity(self.graph.states());
        let mut open: Vec<(Node, usize)> = self.price(START).map(|_| (START, 0)).into_iter().collect();
        let mut path = Vec::new();
        std::iter::from_fn(move || {
            while let Some((node, depth)) = open.pop() {
                if is_seen.put(node as usize) {
                    continue;
                }
                path.truncate(depth);
                path.push(node);
                let before = open.len();
                open.extend(self.best_successors(node).map(|next| (next, depth + 1)));
                if open.len() == before {
                    return Some(self.graph.solution(&path));
                }
                open[before..].reverse();
            }
            None
        })
    }
}
