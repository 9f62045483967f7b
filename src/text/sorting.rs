//! Stable sorts for code that no search waits for. The library's are compiled anew for each closure, at some seven
//! kilobytes each; these all share one.

use std::cmp::Ordering;

pub trait Arrange<T> {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn arrange_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.arrange_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> Arrange<T> for [T] {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        for (a, b) in swaps(self.len(), &|a, b| compare(&self[a], &self[b])) {
            self.swap(a, b);
        }
    }
}

pub trait Arranged: Iterator + Sized {
    fn arranged_by_key<K: Ord>(self, key: impl Fn(&Self::Item) -> K) -> std::vec::IntoIter<Self::Item> {
        let mut items: Vec<Self::Item> = self.collect();
        items.arrange_by_key(key);
        items.into_iter()
    }

    fn arranged(self) -> std::vec::IntoIter<Self::Item>
    where
        Self::Item: Ord,
    {
        let mut items: Vec<Self::Item> = self.collect();
        items.arrange_by(Ord::cmp);
        items.into_iter()
    }
}

impl<I: Iterator> Arranged for I {}

/// The exchanges that sort so many items, which are compared by their indices.
#[inline(never)]
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut sources: Vec<usize> = (0..count).collect();
    sources.sort_by(|&a, &b| compare(a, b));

    let mut swaps = Vec::new();
    for first in 0..count {
        // The item that was first travels round its cycle, and leaves each place with the one that belongs there.
        let mut place = first;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == first {
                break;
            }
            swaps.push((place, source));
            place = source;
        }
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::Arrange;

    #[test]
    fn it_agrees_with_the_stable_sort_of_the_library() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 0..60 {
            let mut items: Vec<(u8, usize)> = (0..count).map(|nth| (random.u8(..8), nth)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            items.arrange_by_key(|item| item.0);
            assert_eq!(items, expected);
        }
    }
}
