//! Numbers every reachable state, and records the edges between them.

use fixedbitset::FixedBitSet;

use super::Node;
use super::adjacency::Adjacency;
use super::column::Column;
use crate::engine::solve::LevelSpace;
use crate::host::{Budget, Stop};
use crate::search::{Census, Store, Successors};

/// How much of the graph to build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Horizon {
    Whole,
    /// Every path from the start of at most so many moves.
    Moves(usize),
}

/// Moves of more than one name make the edge.
const SEVERAL_NAMES: u64 = 0;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    target: Node,
    cost: u64,
    name: u64,
}

pub struct Numbered {
    pub store: Store,
    pub edges: Adjacency,
    pub costs: Column,
    /// For each edge, the number of the name of the moves that make it, or [`SEVERAL_NAMES`].
    pub names: Column,
    /// The numbers of the names of the moves that make some edge.
    pub used_names: FixedBitSet,
    pub goals: FixedBitSet,
    /// For each distance from the start, the first state that lies further.
    pub layer_ends: Vec<Node>,
}

impl Numbered {
    /// `names` numbers the name of each move of the spec, from 1. The census says how far it got.
    pub fn build(
        level: &LevelSpace,
        names: &[u64],
        horizon: Horizon,
        budget: &Budget,
        census: &mut Census,
    ) -> Result<Numbered, Stop> {
        let mut graph = Numbered {
            store: Store::new(level.space().words(), 1, budget),
            edges: Adjacency::new(budget),
            costs: Column::new(budget),
            names: Column::new(budget),
            used_names: FixedBitSet::with_capacity(names.len() + 1),
            goals: FixedBitSet::new(),
            layer_ends: Vec::new(),
        };
        let filled = graph.fill(level, names, horizon, budget);
        let starts = [0].into_iter().chain(graph.layer_ends.iter().copied());
        *census = Census {
            states: graph.store.len() as u64,
            layers: graph.layer_ends.iter().zip(starts).map(|(end, start)| u64::from(end - start)).collect(),
            goals: graph.goals.count_ones(..) as u64,
            stop: filled.err(),
        };
        filled.map(|()| graph)
    }

    pub fn exits(&self, node: Node) -> impl Iterator<Item = (Node, u64)> {
        self.edges.of(node).iter().copied().zip(self.edges.range(node).map(|edge| self.costs.get(edge)))
    }

    fn fill(&mut self, level: &LevelSpace, names: &[u64], horizon: Horizon, budget: &Budget) -> Result<(), Stop> {
        let (words, mut expander) = (level.space().words(), level.space().expander(budget));
        let batch_size = budget.stride((1024 / words).max(1));
        let (mut successors, mut numbers, mut goals) =
            (Successors { origins: Some(Vec::new()), ..Successors::priced() }, Vec::new(), Vec::new());
        let (mut judged, mut layer_memory) = (0, budget.resources.reservation());
        self.store.number_all(&level.start, &mut numbers)?;
        loop {
            let known = self.store.len();
            goals.clear();
            expander.goals(self.store.range(judged..known), words, &mut goals)?;
            self.goals.grow(known);
            self.goals.extend(goals.iter().map(|nth| judged + nth));
            let found = known - std::mem::replace(&mut judged, known);
            budget.count(found)?;

            let first = self.edges.nodes();
            if first == known {
                return Ok(());
            }
            if self.layer_ends.last().is_none_or(|&end| end as usize == first) {
                budget.prove(self.layer_ends.len() as u64);
                self.layer_ends.push(known as Node);
                layer_memory.cover(self.layer_ends.len() * (size_of::<Node>() + size_of::<u64>()))?;
            }
            let depth = self.layer_ends.len() - 1;
            let batch = first..(first + batch_size).min(self.layer_ends[depth] as usize);
            successors.clear();
            if horizon != Horizon::Moves(depth) {
                expander.expand(self.store.range(batch.clone()), &mut successors)?;
            }
            self.store.number_all(&successors.states, &mut numbers)?;
            self.add_rows(batch, &successors, &numbers, names)?;
        }
    }

    fn add_rows(
        &mut self,
        batch: std::ops::Range<usize>,
        successors: &Successors,
        numbers: &[Node],
        names: &[u64],
    ) -> Result<(), Stop> {
        let costs = successors.prices.iter().flatten().map(|price| price.cost);
        let names = successors.origins.iter().flatten().map(|&origin| names[origin as usize]);
        let mut moves = itertools::izip!(&successors.sources, numbers, costs, names).peekable();
        let mut row: Vec<Edge> = Vec::new();
        for (nth, source) in batch.enumerate() {
            row.clear();
            while let Some((_, &target, cost, name)) = moves.next_if(|(own, ..)| **own as usize == nth) {
                if target as usize != source {
                    self.used_names.insert(name as usize);
                    row.push(Edge { target, cost, name });
                }
            }
            row.sort_unstable();
            row.dedup_by(|dearer, kept| {
                if dearer.target == kept.target && dearer.name != kept.name {
                    kept.name = SEVERAL_NAMES;
                }
                dearer.target == kept.target
            });
            self.edges.push_row(row.iter().map(|edge| edge.target))?;
            for edge in &row {
                self.costs.push(edge.cost)?;
                self.names.push(edge.name)?;
            }
        }
        Ok(())
    }
}
