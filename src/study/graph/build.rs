//! Numbers every reachable state, and records the edges between them.

use fixedbitset::FixedBitSet;

use super::Node;
use super::adjacency::Adjacency;
use crate::engine::solve::LevelSpace;
use crate::host::{Budget, Reservation, Stop};
use crate::search::{Census, Store, Successors};

/// How much of the graph to build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Horizon {
    Whole,
    /// Every path from the start of at most so many moves.
    Moves(usize),
}

/// What becomes of several moves between the same two states.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parallels {
    /// The state graph proper, whose states count against `--max-states`.
    Cheapest,
    /// One edge for each cost. This is a second pass over states that were counted before.
    EachCost,
}

pub struct Numbered {
    pub store: Store,
    pub edges: Adjacency,
    pub costs: Costs,
    pub goals: FixedBitSet,
    /// For each distance from the start, the first state that lies further.
    pub layer_ends: Vec<Node>,
}

impl Numbered {
    /// The census says how far it got.
    pub fn build(
        level: &LevelSpace,
        horizon: Horizon,
        parallels: Parallels,
        budget: &Budget,
        census: &mut Census,
    ) -> Result<Numbered, Stop> {
        let mut graph = Numbered {
            store: Store::new(level.space().words(), 1, budget),
            edges: Adjacency::new(budget),
            costs: Costs { values: CostValues::Same(0), len: 0, memory: budget.resources.reservation() },
            goals: FixedBitSet::new(),
            layer_ends: Vec::new(),
        };
        let filled = graph.fill(level, horizon, parallels, budget);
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

    fn fill(
        &mut self,
        level: &LevelSpace,
        horizon: Horizon,
        parallels: Parallels,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let (words, mut expander) = (level.space().words(), level.space().expander(budget));
        let batch_size = budget.stride((1024 / words).max(1));
        let (mut successors, mut numbers, mut goals) = (Successors::priced(), Vec::new(), Vec::new());
        let (mut judged, mut layer_memory) = (0, budget.resources.reservation());
        self.store.number_all(&level.start, &mut numbers)?;
        loop {
            let known = self.store.len();
            goals.clear();
            expander.goals(self.store.range(judged..known), words, &mut goals)?;
            self.goals.grow(known);
            self.goals.extend(goals.iter().map(|nth| judged + nth));
            let found = known - std::mem::replace(&mut judged, known);
            if parallels == Parallels::Cheapest { budget.count(found) } else { budget.check() }?;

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
            self.add_rows(batch, &successors, &numbers, parallels)?;
        }
    }

    fn add_rows(
        &mut self,
        batch: std::ops::Range<usize>,
        successors: &Successors,
        numbers: &[Node],
        parallels: Parallels,
    ) -> Result<(), Stop> {
        let costs = successors.prices.iter().flatten().map(|price| price.cost);
        let mut moves = itertools::izip!(&successors.sources, numbers, costs).peekable();
        let mut row: Vec<(Node, u64)> = Vec::new();
        for (nth, source) in batch.enumerate() {
            row.clear();
            while let Some((_, &target, cost)) = moves.next_if(|(own, ..)| **own as usize == nth) {
                row.extend((target as usize != source).then_some((target, cost)));
            }
            row.sort_unstable();
            match parallels {
                Parallels::Cheapest => row.dedup_by_key(|edge| edge.0),
                Parallels::EachCost => row.dedup(),
            }
            self.edges.push_row(row.iter().map(|edge| edge.0))?;
            row.iter().try_for_each(|edge| self.costs.push(edge.1))?;
        }
        Ok(())
    }
}

/// The cost of each edge, in as little room as the costs allow.
pub struct Costs {
    values: CostValues,
    len: usize,
    memory: Reservation,
}

enum CostValues {
    Same(u64),
    Small(Vec<u8>),
    Large(Vec<u64>),
}

impl Costs {
    pub fn get(&self, edge: usize) -> u64 {
        match &self.values {
            CostValues::Same(cost) => *cost,
            CostValues::Small(costs) => costs[edge].into(),
            CostValues::Large(costs) => costs[edge],
        }
    }

    pub fn uniform(&self) -> Option<u64> {
        if let CostValues::Same(cost) = self.values { Some(cost) } else { None }
    }

    fn push(&mut self, cost: u64) -> Result<(), Stop> {
        let is_small = |cost: u64| u8::try_from(cost).is_ok();
        match &mut self.values {
            CostValues::Same(usual) if self.len == 0 || *usual == cost => *usual = cost,
            CostValues::Same(usual) if is_small(*usual) && is_small(cost) => {
                self.memory.cover(self.len)?;
                self.values =
                    CostValues::Small(std::iter::repeat_n(*usual as u8, self.len).chain([cost as u8]).collect());
            }
            CostValues::Small(costs) if is_small(cost) => {
                self.memory.cover(self.len)?;
                costs.push(cost as u8);
            }
            CostValues::Large(costs) => {
                self.memory.cover(self.len * size_of::<u64>())?;
                costs.push(cost);
            }
            _ => {
                self.memory.cover(self.len * (1 + size_of::<u64>()))?;
                self.values = CostValues::Large((0..self.len).map(|edge| self.get(edge)).chain([cost]).collect());
            }
        }
        self.len += 1;
        Ok(())
    }
}
