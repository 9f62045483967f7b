//! Finite functions, over numbers and the indices of labels and directions.

use foldhash::HashMap;
use smallvec::SmallVec;

#[derive(Debug, Default, PartialEq)]
pub struct Table {
    pub entries: HashMap<SmallVec<[i64; 2]>, i64>,
    /// The result for a key that is missing. Without one, there is no match.
    pub otherwise: Option<i64>,
}

impl Table {
    pub fn get(&self, key: &[i64]) -> Option<i64> {
        self.entries.get(key).copied().or(self.otherwise)
    }

    /// In no order, and perhaps with repeats.
    pub fn results(&self) -> impl Iterator<Item = i64> {
        self.entries.values().copied().chain(self.otherwise)
    }
}

impl FromIterator<(i64, i64)> for Table {
    fn from_iter<I: IntoIterator<Item = (i64, i64)>>(pairs: I) -> Table {
        let entries = pairs.into_iter().map(|(key, result)| (smallvec::smallvec![key], result));
        Table { entries: entries.collect(), otherwise: None }
    }
}
