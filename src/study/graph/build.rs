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

/// Which moves make an edge.
#[derive(Clone, Copy)]
pub struct Makers {
    /// The number of the name of a cheapest one.
    pub name: usize,
    pub rivals: Rivals,
}

/// The moves of other names that make the same edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rivals {
    None,
    Dearer,
    AsCheap,
}

impl Makers {
    const RIVALS: [Rivals; 3] = [Rivals::None, Rivals::Dearer, Rivals::AsCheap];

    fn number(self) -> u64 {
        (self.name * Makers::RIVALS.len() + self.rivals as usize) as u64
    }

    fn from_number(number: u64) -> Makers {
        let kinds = Makers::RIVALS.len();
        Makers { name: number as usize / kinds, rivals: Makers::RIVALS[number as usize % kinds] }
    }

    /// Whether the edge goes if the moves of a name do.
    pub fn are_only(self, name: usize) -> bool {
        self.name == name && self.rivals == Rivals::None
    }
}

/// The edges of a batch of states, before they join the graph.
#[derive(Default)]
struct Rows {
    /// For the moves of one state: the target above the move's index, so that they sort as numbers.
    keys: Vec<u64>,
    targets: Vec<Node>,
    costs: Vec<u64>,
    makers: Vec<u64>,
}

pub struct Numbered {
    pub store: Store,
    pub edges: Adjacency,
    pub costs: Column,
    makers: Column,
    /// The numbers of the names of the moves that make some edge.
    pub used_names: FixedBitSet,
    pub goals: FixedBitSet,
    /// For each distance from the start, the first state that lies further.
    pub layer_ends: Vec<Node>,
}

impl Numbered {
    /// `names` numbers the name of each move of the spec. The census says how far it got.
    pub fn build(
        level: &LevelSpace,
        names: &[usize],
        horizon: Horizon,
        budget: &Budget,
        census: &mut Census,
    ) -> Result<Numbered, Stop> {
        let mut graph = Numbered {
            store: Store::new(level.space().words(), 1, budget),
            edges: Adjacency::new(budget),
            costs: Column::new(budget),
            makers: Column::new(budget),
            used_names: FixedBitSet::with_capacity(names.len()),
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

    pub fn makers(&self, edge: usize) -> Makers {
        Makers::from_number(self.makers.get(edge))
    }

    fn fill(&mut self, level: &LevelSpace, names: &[usize], horizon: Horizon, budget: &Budget) -> Result<(), Stop> {
        let (words, mut expander) = (level.space().words(), level.space().expander(budget));
        let batch_size = budget.stride((1024 / words).max(1));
        let (mut successors, mut numbers, mut goals) =
            (Successors { origins: Some(Vec::new()), ..Successors::priced() }, Vec::new(), Vec::new());
        let (mut judged, mut rows, mut layer_memory) = (0, Rows::default(), budget.resources.reservation());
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
            self.add_rows(batch, &successors, &numbers, names, &mut rows)?;
        }
    }

    fn add_rows(
        &mut self,
        batch: std::ops::Range<usize>,
        successors: &Successors,
        numbers: &[Node],
        names: &[usize],
        rows: &mut Rows,
    ) -> Result<(), Stop> {
        let prices = successors.prices.as_deref().unwrap_or_default();
        let origins = successors.origins.as_deref().unwrap_or_default();
        let Rows { keys, targets, costs, makers } = rows;
        let mut first = 0;
        for (nth, source) in batch.enumerate() {
            let count = successors.sources[first..].iter().take_while(|&&own| own as usize == nth).count();
            keys.clear();
            keys.extend((first..first + count).map(|index| u64::from(numbers[index]) << 32 | index as u64));
            sort_distinct(keys);
            first += count;

            targets.clear();
            for parallel in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
                let target = (parallel[0] >> 32) as Node;
                if target as usize == source {
                    continue;
                }
                let moves = || parallel.iter().map(|&key| key as u32 as usize);
                let moves = || moves().map(|index| (prices[index].cost, names[origins[index] as usize]));
                let (cost, name) = moves().min().expect("some move makes the edge");
                let mut rivals = Rivals::None;
                for (own_cost, own_name) in moves() {
                    self.used_names.insert(own_name);
                    if own_name != name {
                        rivals = rivals.max(if own_cost == cost { Rivals::AsCheap } else { Rivals::Dearer });
                    }
                }
                targets.push(target);
                costs.push(cost);
                makers.push(Makers { name, rivals }.number());
            }
            self.edges.push_row(targets)?;
        }
        self.costs.append(costs)?;
        self.makers.append(makers)
    }
}

/// Most rows are short, and in no order that a branch could foresee. Counting the smaller keys needs none.
fn sort_distinct(keys: &mut [u64]) {
    const SHORT: usize = 16;
    if keys.len() > SHORT {
        return keys.sort_unstable();
    }
    let mut sorted = [0; SHORT];
    for &key in &*keys {
        sorted[keys.iter().filter(|&&other| other < key).count()] = key;
    }
    keys.copy_from_slice(&sorted[..keys.len()]);
}
