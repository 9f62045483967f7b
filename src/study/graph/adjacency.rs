//! Edges as compressed rows, which petgraph can walk.
//!
//! An edge takes 4 bytes here and 16 or more in `petgraph::Graph`; and petgraph's own `Csr` cannot be filled row by row.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use petgraph::visit::{Dfs, DfsPostOrder, GraphBase, IntoNeighbors, Visitable};

use super::{Node, Pace, START};
use crate::host::{Budget, Reservation, Stop, make_room};

pub struct Adjacency {
    /// Where each node's row starts in `targets`, and where the last one ends.
    starts: Vec<u32>,
    targets: Vec<Node>,
    memory: Reservation,
}

impl Adjacency {
    pub fn new(budget: &Budget) -> Adjacency {
        Adjacency { starts: vec![0], targets: Vec::new(), memory: budget.resources.reservation() }
    }

    /// Adds the next node.
    pub fn push_row(&mut self, targets: &[Node]) -> Result<(), Stop> {
        let end = u32::try_from(self.edges() + targets.len()).map_err(|_| Stop::Memory)?;
        self.memory.cover((end as usize + self.starts.len()) * size_of::<Node>())?;
        make_room(&mut self.targets, targets.len());
        make_room(&mut self.starts, 1);
        self.targets.extend_from_slice(targets);
        self.starts.push(end);
        Ok(())
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn edges(&self) -> usize {
        self.targets.len()
    }

    /// The numbers of a node's edges.
    pub fn range(&self, node: Node) -> Range<usize> {
        self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize
    }

    pub fn of(&self, node: Node) -> &[Node] {
        &self.targets[self.range(node)]
    }

    /// Every edge turned round. The rows come out sorted.
    pub fn reversed(&self, budget: &Budget) -> Result<Adjacency, Stop> {
        let memory = budget.reserve((self.edges() + self.starts.len()) * size_of::<Node>())?;
        let mut starts = vec![0; self.starts.len()];
        for &target in &self.targets {
            starts[target as usize] += 1;
        }
        for node in 1..starts.len() {
            starts[node] += starts[node - 1];
        }
        // Each row is filled from its end, which leaves its start behind.
        let (mut targets, mut pace) = (vec![START; self.edges()], Pace::new(budget));
        for source in (0..self.nodes() as Node).rev() {
            pace.tick()?;
            for &target in self.of(source) {
                starts[target as usize] -= 1;
                targets[starts[target as usize] as usize] = source;
            }
        }
        Ok(Adjacency { starts, targets, memory })
    }

    /// The size of each strongly connected component, by Kosaraju's method. The start must reach every node.
    pub fn component_sizes(&self, reversed: &Adjacency, budget: &Budget) -> Result<Vec<u32>, Stop> {
        // petgraph's stacks hold a node once for each edge that led to it.
        let _memory = budget.reserve((self.edges() + 2 * self.nodes()) * size_of::<Node>())?;
        let (mut finished, mut pace) = (Vec::with_capacity(self.nodes()), Pace::new(budget));
        let mut forward = DfsPostOrder::new(self, START);
        while let Some(node) = forward.next(self) {
            pace.tick()?;
            finished.push(node);
        }
        drop(forward);
        let (mut backward, mut sizes) = (Dfs::empty(reversed), Vec::new());
        for root in finished.into_iter().rev() {
            backward.move_to(root);
            let mut size = 0;
            while backward.next(reversed).is_some() {
                pace.tick()?;
                size += 1;
            }
            sizes.extend((size > 0).then_some(size));
        }
        Ok(sizes)
    }
}

impl GraphBase for Adjacency {
    type NodeId = Node;
    type EdgeId = usize;
}

impl<'a> IntoNeighbors for &'a Adjacency {
    type Neighbors = std::iter::Copied<std::slice::Iter<'a, Node>>;

    fn neighbors(self, node: Node) -> Self::Neighbors {
        self.of(node).iter().copied()
    }
}

impl Visitable for Adjacency {
    type Map = <petgraph::Graph<(), ()> as Visitable>::Map;

    fn visit_map(&self) -> Self::Map {
        FixedBitSet::with_capacity(self.nodes())
    }

    fn reset_map(&self, map: &mut Self::Map) {
        *map = self.visit_map();
    }
}
