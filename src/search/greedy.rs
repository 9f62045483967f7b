//! Greedy best-first search, with several queues that take turns so that no one guide can lead it astray for long.
//!
//! Each guide has a queue of all states, and one of the novel states (Lipovetzky and Geffner, 2017). A last queue picks
//! at random among kinds of state (Xie and others, 2014).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::{Finding, Heuristic, Price, Space, Store, Successors};
use crate::host::{Budget, Reservation, Stop};

/// Its entry in a table that is being doubled, and its list.
const BYTES_PER_KIND: usize = 160;

/// The least estimate first, and then the oldest state.
type Queue = BinaryHeap<Reverse<(Price, u32)>>;

/// A search that can be paused. It is complete, but its path need not be optimal.
pub struct Greedy<'a> {
    budget: &'a Budget,
    store: Store,
    /// For each state, its parent and its price.
    links: Vec<(u32, Price)>,
    expanded: FixedBitSet,
    lanes: Vec<Lane>,
    kinds: Kinds,
    turn: usize,
    generated: u64,
    lanes_memory: Reservation,
}

/// What belongs to one guide.
#[derive(Default)]
struct Lane {
    all: Queue,
    novel: Queue,
    /// For each estimate, the values that each byte has had in the states with it.
    met: HashMap<u64, FixedBitSet>,
    estimates: Vec<Option<Price>>,
    /// For each state.
    histories: Vec<u64>,
}

/// States by their depth and first estimate.
struct Kinds {
    numbers: HashMap<(u64, u64), usize>,
    members: Vec<Vec<u32>>,
    random: fastrand::Rng,
}

impl<'a> Greedy<'a> {
    /// The start must not be a goal.
    pub fn new(start: &[u64], guides: usize, budget: &'a Budget) -> Result<Greedy<'a>, Stop> {
        let beside = size_of::<(u32, Price)>() + 8 + 2 * guides * size_of::<(Price, u32)>();
        let mut store = Store::new(start.len(), beside, budget);
        store.number_all(start, &mut Vec::new())?;
        let mut lanes: Vec<Lane> = (0..guides).map(|_| Lane::default()).collect();
        lanes[0].all.push(Reverse((Price::ZERO, 0)));
        Ok(Greedy {
            budget,
            store,
            links: vec![(0, Price::ZERO)],
            expanded: FixedBitSet::with_capacity(1),
            lanes,
            kinds: Kinds { numbers: HashMap::default(), members: Vec::new(), random: fastrand::Rng::with_seed(0) },
            turn: 0,
            generated: 0,
            lanes_memory: budget.resources.reservation(),
        })
    }

    /// The successors made so far.
    pub fn generated(&self) -> u64 {
        self.generated
    }

    /// Goes on until it has an answer, or has made so many more successors.
    pub fn run(&mut self, space: &dyn Space, guides: &[&dyn Heuristic], successors: u64) -> Result<Finding, Stop> {
        let (words, mut expander) = (space.words(), space.expander(self.budget));
        let (mut next, mut numbers, mut fresh, mut goals) = (Successors::priced(), Vec::new(), Vec::new(), Vec::new());
        let pause = self.generated.saturating_add(successors.max(1));
        while self.generated < pause {
            // Every state that is not dead is in the first queue.
            if self.lanes[0].all.is_empty() {
                return Ok(Finding::Exhausted(self.store.len() as u64));
            }
            let Some(parent) = self.pick() else { continue };
            next.clear();
            expander.expand(self.store.get(parent as usize), &mut next)?;
            self.store.number_all(&next.states, &mut numbers)?;
            self.generated += numbers.len() as u64 + 1;
            self.budget.tally(1, numbers.len());
            let first = self.links.len();
            fresh.clear();
            for ((state, step), &number) in next.with_prices(words).zip(&numbers) {
                if number as usize == self.links.len() {
                    self.links.push((parent, self.links[parent as usize].1 + step));
                    fresh.extend_from_slice(state);
                }
            }
            self.budget.count(self.links.len() - first)?;
            expander.goals(&fresh, words, &mut goals)?;
            if let Some(goal) = goals.first().map(|nth| first + nth) {
                let path = self.store.path_to(goal as u32, |at| self.links[at as usize].0, self.budget)?;
                return Ok(Finding::Path(path, self.links[goal].1));
            }
            for (lane, guide) in self.lanes.iter_mut().zip(guides) {
                let each = guide.history_words();
                lane.histories.resize(first * each, 0);
                (first..self.links.len()).for_each(|_| {
                    lane.histories.extend_from_within(parent as usize * each..(parent as usize + 1) * each)
                });
                guide.estimate(&fresh, words, &mut lane.estimates);
                guide.raise_on_the_way(&fresh, &mut lane.histories[first * each..], &mut lane.estimates);
            }
            self.expanded.grow(self.links.len());
            for (nth, state) in fresh.chunks_exact(words).enumerate() {
                if self.lanes.iter().all(|lane| lane.estimates[nth].is_some()) {
                    self.open((first + nth) as u32, nth, state);
                }
            }
            let bytes = |lane: &Lane| lane.met.len() * words * 256 + lane.histories.capacity() * 8;
            self.lanes_memory
                .cover(self.lanes.iter().map(bytes).sum::<usize>() + self.kinds.members.len() * BYTES_PER_KIND)?;
        }
        Ok(Finding::Unfinished)
    }

    /// The next state of the queue whose turn it is.
    fn pick(&mut self) -> Option<u32> {
        self.turn = (self.turn + 1) % (2 * self.lanes.len() + 1);
        let expanded = &mut self.expanded;
        let mut is_open = |number: &u32| !expanded.put(*number as usize);
        let Some(lane) = self.lanes.get_mut(self.turn / 2) else { return self.kinds.pick().filter(is_open) };
        let queue = if self.turn.is_multiple_of(2) { &mut lane.all } else { &mut lane.novel };
        std::iter::from_fn(|| queue.pop()).map(|Reverse((_, number))| number).find(&mut is_open)
    }

    fn open(&mut self, number: u32, nth: usize, state: &[u64]) {
        for lane in &mut self.lanes {
            let estimate = lane.estimates[nth].unwrap_or_default();
            lane.all.push(Reverse((estimate, number)));
            let met =
                lane.met.entry(estimate.cost).or_insert_with(|| FixedBitSet::with_capacity(state.len() * 8 * 256));
            let bytes = state.iter().flat_map(|word| word.to_le_bytes()).enumerate();
            if bytes.filter(|&(place, byte)| !met.put(place * 256 + usize::from(byte))).count() > 0 {
                lane.novel.push(Reverse((estimate, number)));
            }
        }
        let kind = (self.links[number as usize].1.moves, self.lanes[0].estimates[nth].unwrap_or_default().cost);
        self.kinds.add(kind, number);
    }
}

impl Kinds {
    fn add(&mut self, kind: (u64, u64), number: u32) {
        let index = *self.numbers.entry(kind).or_insert(self.members.len());
        self.members.resize_with(self.members.len().max(index + 1), Vec::new);
        self.members[index].push(number);
    }

    /// Draws 32-bit numbers, which are the same on every platform.
    fn pick(&mut self) -> Option<u32> {
        let mut below = |count: usize| (count > 0).then(|| self.random.u32(..count as u32) as usize);
        let kind = below(self.members.len())?;
        let members = &mut self.members[kind];
        Some(members.swap_remove(below(members.len())?))
    }
}
