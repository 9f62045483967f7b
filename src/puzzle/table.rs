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
}

impl Table {
    pub fn new(entries: Entries, otherwise: Option<i64>) -> Table {
        let bounds = entries.values().copied().chain(otherwise).minmax().into_option().unwrap_or_default();
        Table { entries, otherwise, bounds }
    }

    /// A table whose keys have one part.
    pub fn of_pairs(pairs: impl IntoIterator<Item = (i64, i64)>, otherwise: Option<i64>) -> Table {
        Table::new(pairs.into_iter().map(|(key, result)| (smallvec![key], result)).collect(), otherwise)
    }

    pub fn get(&self, key: &[i64]) -> Option<i64> {
        self.entries.get(key).copied().or(self.otherwise)
    }

    /// In no order, and perhaps with repeats.
    pub fn results(&self) -> impl Iterator<Item = i64> {
        self.entries.values().copied().chain(self.otherwise)
    }
}
