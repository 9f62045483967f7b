//! Finite functions, over numbers and the indices of labels and directions.

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

pub type Entries = HashMap<SmallVec<[i64; 2]>, i64>;

#[derive(Debug, PartialEq, Eq)]
pub struct Table {
    pub entries: Entries,
    /// The result for a key that is missing. Without one, there is no match.
    pub otherwise: Option<i64>,
    /// The least and the greatest result.
    pub bounds: (i64, i64),
    /// The results for the least keys of one part, which are most of those that are asked for.
    near: Vec<Option<i64>>,
}

const NEAR_KEYS: i64 = 64;

impl Table {
    pub fn new(entries: Entries, otherwise: Option<i64>) -> Table {
        let bounds = entries.values().copied().chain(otherwise).minmax().into_option().unwrap_or_default();
        let near = (0..NEAR_KEYS).map(|key| entries.get(&[key][..]).copied().or(otherwise)).collect();
        Table { entries, otherwise, bounds, near }
    }

    /// A table whose keys have one part.
    pub fn of_pairs(pairs: impl IntoIterator<Item = (i64, i64)>, otherwise: Option<i64>) -> Table {
        Table::new(pairs.into_iter().map(|(key, result)| (smallvec![key], result)).collect(), otherwise)
    }

    #[inline]
    pub fn get(&self, key: &[i64]) -> Option<i64> {
        match *key {
            [key @ 0..NEAR_KEYS] => self.near[key as usize],
            _ => self.entries.get(key).copied().or(self.otherwise),
        }
    }

    /// In no order, and perhaps with repeats.
    pub fn results(&self) -> impl Iterator<Item = i64> {
        self.entries.values().copied().chain(self.otherwise)
    }
}
