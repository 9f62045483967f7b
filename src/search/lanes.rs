//! The shards of a breadth-first search as it works on them, and all of them together as the set that it has seen.

use super::seen::{GROUP, Scheme, Shard};
use super::{Expander, Seen, Width, with_width};

/// A shard, and what it found in this round.
pub struct Lane<'a> {
    pub shard: Shard,
    pub expander: Option<Box<dyn Expander + 'a>>,
    pub fresh: Vec<u64>,
    pub states: Vec<u64>,
    pub hits: Vec<usize>,
}

/// The set of a sweep's states.
#[derive(Clone, Copy)]
pub struct Visited<'s, 'a> {
    pub words: usize,
    pub scheme: Scheme<'a>,
    pub lanes: &'s [Lane<'a>],
    pub stored: &'s [u64],
}

impl Seen for Visited<'_, '_> {
    fn members(&self, states: &[u64], into: &mut Vec<usize>) {
        let (mut ranks, mut addresses) = (Vec::new(), Vec::with_capacity(states.len() / self.words));
        with_width!(self.words, |width| {
            let note = |index, shard: usize, place| addresses.push((index, &self.lanes[shard].shard, place));
            self.scheme.address(width, states, &mut ranks, note);
            for group in addresses.chunks(GROUP) {
                // Loads that depend on nothing overlap, so each of these fetches a group's worth for the price of one.
                std::hint::black_box(group.iter().fold(0, |sum, (_, shard, place)| sum ^ shard.peek(width, *place)));
                let further = group.iter().map(|(_, shard, place)| shard.peek_further(width, *place, self.stored));
                std::hint::black_box(further.fold(0, |sum, word| sum ^ word));
                for &(index, shard, place) in group {
                    if shard.contains(width, place, width.nth(states, index), self.stored) {
                        into.push(index);
                    }
                }
            }
        })
    }
}
