//! Sets of facts as rows of bits, all in one allocation.

use std::ops::Range;

use super::Fact;

#[derive(Clone, PartialEq)]
pub struct Matrix {
    pub words: usize,
    bits: Vec<u64>,
}

impl Matrix {
    pub fn empty(rows: usize, columns: usize) -> Matrix {
        let words = columns.div_ceil(64).max(1);
        Matrix { words, bits: vec![0; rows * words] }
    }

    #[inline]
    pub fn row(&self, row: u32) -> &[u64] {
        &self.bits[row as usize * self.words..][..self.words]
    }

    #[inline]
    pub fn row_mut(&mut self, row: u32) -> &mut [u64] {
        &mut self.bits[row as usize * self.words..][..self.words]
    }

    #[inline]
    pub fn has(&self, row: u32, column: Fact) -> bool {
        has(self.row(row), column)
    }

    /// Both ways round. False if it was there.
    #[inline]
    pub fn add_pair(&mut self, a: Fact, b: Fact) -> bool {
        let is_new = !self.has(a, b);
        insert(self.row_mut(a), b);
        insert(self.row_mut(b), a);
        is_new
    }

    pub fn remove_pair(&mut self, a: Fact, b: Fact) {
        remove(self.row_mut(a), b..b + 1);
        remove(self.row_mut(b), a..a + 1);
    }

    pub fn count(&self) -> usize {
        self.bits.iter().map(|word| word.count_ones() as usize).sum()
    }
}

#[inline]
pub fn has(set: &[u64], member: u32) -> bool {
    set[member as usize / 64] >> (member % 64) & 1 == 1
}

#[inline]
pub fn insert(set: &mut [u64], member: u32) {
    set[member as usize / 64] |= 1 << (member % 64);
}

#[inline]
pub fn remove(set: &mut [u64], members: Range<u32>) {
    let mut first = members.start;
    while first < members.end {
        let count = (members.end - first).min(64 - first % 64);
        set[first as usize / 64] &= !(u64::MAX >> (64 - count) << (first % 64));
        first += count;
    }
}

#[inline]
pub fn intersect(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word &= other);
}

#[inline]
pub fn unite(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
}

#[inline]
pub fn are_disjoint(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).fold(0, |common, (a, b)| common | a & b) == 0
}

pub fn members(set: &[u64]) -> impl Iterator<Item = u32> {
    members_of(set.iter().copied())
}

pub fn members_of(words: impl Iterator<Item = u64>) -> impl Iterator<Item = u32> {
    words.zip(0..).flat_map(|(word, nth)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| nth * 64 + rest.trailing_zeros())
    })
}
