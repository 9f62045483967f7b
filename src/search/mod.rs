//! Algorithms over packed states. It never knows pieces, grids or syntax.
//!
//! A state is a fixed number of `u64` words, and many states are one flat slice. Spaces work on whole batches, so a
//! dynamic call costs nothing per state, and the loops on both sides of it are monomorphic over the number of words.

mod allowance;
mod arena;
mod beam;
mod best_first;
mod breadth_first;
mod census;
mod coded;
mod deepening;
mod dijkstra;
mod greedy;
mod heuristic;
mod ida;
mod lanes;
pub mod layered;
mod meter;
mod scoring;
mod seen;
mod shorten;
mod store;
mod sweep;
mod tally;
mod width;

use std::ops::Add;

use crate::host::{Budget, Reservation, Stop};

pub use allowance::Allowance;
pub use beam::{Beam, Ceiling};
pub use best_first::AStar;
pub use breadth_first::BreadthFirst;
pub use census::{Census, census};
pub use coded::Coding;
pub use deepening::{Deepening, Iteration, Tree};
pub use dijkstra::Dijkstra;
pub use greedy::Greedy;
pub use heuristic::{Blind, Heuristic, Maximum};
pub use ida::ida_star;
pub use meter::Meter;
pub use scoring::{Gauge, Loss, Outlook, Rank, Scored, Scoring};
pub use shorten::shorten;
pub use store::Store;
pub use sweep::Sharding;
pub(crate) use width::with_width;
pub use width::{Fixed, Width};

/// States and the moves between them.
pub trait Space: Sync {
    fn words(&self) -> usize;

    /// A view with working memory of its own, for one thread.
    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a>;

    /// About the work of making and storing one successor, where a state has so many. One unit is a tenth of a
    /// microsecond.
    fn work(&self, _successors: u64) -> u64 {
        1 + self.words() as u64 / 4
    }

    /// A ranking, if there is one with at most so many ranks.
    fn ranking(&self, _most: u64) -> Option<&dyn Ranking> {
        None
    }

    /// A shorter form for its states, if there is one. Spaces on one packing that have one have the same.
    fn coding(&self) -> Option<&dyn Coding> {
        None
    }
}

pub trait Expander: Send + Sync {
    /// Appends the successors of the states, always in the same order. With prices, that is the order of their sources.
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop>;

    /// Likewise without prices, but it may leave out successors that come earlier in the batch, or that a search has
    /// seen. That search began at the space's start, and has had all its other states from this method.
    fn expand_unseen(&mut self, states: &[u64], _: &dyn Seen, into: &mut Successors) -> Result<Expansion, Stop> {
        self.expand(states, into).map(|()| Expansion::WHOLE)
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop>;

    /// In a level with a score, that of a goal state.
    fn score(&mut self, _state: &[u64]) -> Result<Option<i64>, Stop> {
        Ok(None)
    }

    /// Appends the indices of the goals among the states.
    fn goals(&mut self, states: &[u64], words: usize, into: &mut Vec<usize>) -> Result<(), Stop> {
        for (index, state) in states.chunks_exact(words).enumerate() {
            if self.is_goal(state)? {
                into.push(index);
            }
        }
        Ok(())
    }
}

/// The states that a search has met.
pub trait Seen {
    /// Appends the indices of those that are among some states.
    fn members(&self, states: &[u64], into: &mut Vec<usize>);
}

/// What is known of a batch of successors, beside the states.
#[derive(Clone, Copy)]
pub struct Expansion {
    pub left_out: usize,
    pub may_have_goals: bool,
}

impl Expansion {
    pub const WHOLE: Expansion = Expansion { left_out: 0, may_have_goals: true };
}

/// Gives each state a number of its own, below a size that is close to the number of states.
pub trait Ranking: Sync {
    fn size(&self) -> u64;

    /// Replaces the contents of `ranks`.
    fn rank(&self, states: &[u64], ranks: &mut Vec<u64>);
}

#[derive(Default)]
pub struct Successors {
    pub states: Vec<u64>,
    /// For each, the index of the state that it came from.
    pub sources: Vec<u32>,
    /// Filled only if it is there.
    pub prices: Option<Vec<Price>>,
    /// Likewise, and only beside prices: the space's own number for the move that made each.
    pub origins: Option<Vec<u32>>,
}

impl Successors {
    pub fn priced() -> Successors {
        Successors { prices: Some(Vec::new()), ..Successors::default() }
    }

    pub fn clear(&mut self) {
        self.states.clear();
        self.sources.clear();
        self.prices.iter_mut().for_each(Vec::clear);
        self.origins.iter_mut().for_each(Vec::clear);
    }

    /// Completes the successor whose words were just appended.
    #[inline]
    pub fn close(&mut self, source: usize, price: Price) {
        self.sources.push(source as u32);
        if let Some(prices) = &mut self.prices {
            prices.push(price);
        }
    }

    /// The same, for a space that can name its moves.
    #[inline]
    pub fn close_named(&mut self, source: usize, price: Price, origin: u32) {
        self.close(source, price);
        if let Some(origins) = &mut self.origins {
            origins.push(origin);
        }
    }

    pub fn with_prices(&self, words: usize) -> impl DoubleEndedIterator<Item = (&[u64], Price)> {
        self.states.chunks_exact(words).zip(self.prices.as_deref().unwrap_or_default().iter().copied())
    }
}

/// What is minimised: the cost and, among equal costs, the moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Price {
    /// Saturates, and then stands for any greater cost too.
    pub cost: u64,
    pub moves: u64,
}

impl Price {
    pub const ZERO: Price = Price { cost: 0, moves: 0 };

    pub fn of_move(cost: u64) -> Price {
        Price { cost, moves: 1 }
    }

    pub fn of_moves(moves: usize, each: u64) -> Price {
        Price { cost: each.saturating_mul(moves as u64), moves: moves as u64 }
    }
}

impl Add for Price {
    type Output = Price;

    fn add(self, other: Price) -> Price {
        Price { cost: self.cost.saturating_add(other.cost), moves: self.moves + other.moves }
    }
}

/// How far a search got with the work that it was allowed.
#[derive(Debug)]
pub enum Finding {
    /// From the start to a goal. Each search says whether its paths are optimal.
    Path(Vec<Vec<u64>>, Price),
    /// No goal can be reached; so many states showed it.
    Exhausted(u64),
    Unfinished,
}

/// Sets aside what a path of so many states takes. A short one fits in any case.
fn room_for_path(states: usize, words: usize, budget: &Budget) -> Result<Reservation, Stop> {
    const BYTES_BESIDE_STATE: usize = 64;
    budget.reserve((states * (words * 8 + BYTES_BESIDE_STATE)).saturating_sub(1 << 20))
}
