//! Sets of labels, and of floors.

use std::marker::PhantomData;

use fixedbitset::FixedBitSet;

use crate::puzzle::board::{Floor, Label};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Set<T> {
    bits: FixedBitSet,
    members: PhantomData<T>,
}

/// Cell contents: labels, empty and edge.
pub type Class = Set<Label>;
pub type FloorClass = Set<Floor>;

impl<T: Into<usize>> Set<T> {
    pub fn from_bits(bits: FixedBitSet) -> Set<T> {
        Set { bits, members: PhantomData }
    }

    pub fn into_bits(self) -> FixedBitSet {
        self.bits
    }

    pub fn contains(&self, member: T) -> bool {
        self.bits.contains(member.into())
    }

    pub fn is_empty(&self) -> bool {
        self.bits.is_clear()
    }

    pub fn is_disjoint(&self, other: &Set<T>) -> bool {
        self.bits.is_disjoint(&other.bits)
    }

    /// Keeps only the members with these indices.
    pub fn narrow(&mut self, indices: &FixedBitSet) {
        self.bits.intersect_with(indices);
    }

    fn indices(&self) -> impl Iterator<Item = u16> {
        self.bits.ones().map(|index| index as u16)
    }
}

impl Class {
    pub fn iter(&self) -> impl Iterator<Item = Label> {
        self.indices().map(Label)
    }

    pub fn only(&self) -> Option<Label> {
        itertools::Itertools::exactly_one(self.iter()).ok()
    }
}

impl FloorClass {
    pub fn iter(&self) -> impl Iterator<Item = Floor> {
        self.indices().map(Floor)
    }

    pub fn only(&self) -> Option<Floor> {
        itertools::Itertools::exactly_one(self.iter()).ok()
    }
}
