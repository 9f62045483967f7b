//! States in a shorter form, for a search that has grown large.

use super::{Expander, Ranking, Space, Successors};
use crate::host::{Budget, Stop};

/// Writes each state that can be reached in fewer words, and no two alike.
pub trait Coding: Sync {
    fn words(&self) -> usize;

    /// Appends the codes of the states.
    fn encode(&self, states: &[u64], into: &mut Vec<u64>);

    /// Replaces the contents of `states`.
    fn decode(&self, codes: &[u64], states: &mut Vec<u64>);
}

/// A space as a search stores it: as it is, or by the codes of its states.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub space: &'a dyn Space,
    pub coding: Option<&'a dyn Coding>,
}

impl<'a> Stored<'a> {
    pub fn words(self) -> usize {
        self.coding.map_or(self.space.words(), Coding::words)
    }

    pub fn expander(self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        let (inner, words) = (self.space.expander(budget), self.space.words());
        let Some(coding) = self.coding else { return inner };
        Box::new(Decoder { inner, words, coding, states: Vec::new(), successors: Vec::new() })
    }

    pub fn ranking(self, most: u64) -> Option<&'a dyn Ranking> {
        if self.coding.is_some() { None } else { self.space.ranking(most) }
    }

    /// The space's own form of a stored state.
    pub fn decoded(self, mut stored: Vec<u64>) -> Vec<u64> {
        if let Some(coding) = self.coding {
            coding.decode(&stored.clone(), &mut stored);
        }
        stored
    }
}

struct Decoder<'a> {
    inner: Box<dyn Expander + 'a>,
    words: usize,
    coding: &'a dyn Coding,
    states: Vec<u64>,
    successors: Vec<u64>,
}

impl Expander for Decoder<'_> {
    fn expand(&mut self, codes: &[u64], into: &mut Successors) -> Result<(), Stop> {
        self.coding.decode(codes, &mut self.states);
        self.successors.clear();
        std::mem::swap(&mut self.successors, &mut into.states);
        let done = self.inner.expand(&self.states, into);
        std::mem::swap(&mut self.successors, &mut into.states);
        self.coding.encode(&self.successors, &mut into.states);
        done
    }

    fn is_goal(&mut self, code: &[u64]) -> Result<bool, Stop> {
        self.coding.decode(code, &mut self.states);
        self.inner.is_goal(&self.states)
    }

    fn goals(&mut self, codes: &[u64], _: usize, into: &mut Vec<usize>) -> Result<(), Stop> {
        self.coding.decode(codes, &mut self.states);
        self.inner.goals(&self.states, self.words, into)
    }
}
