//! The slides that are worked out while a move runs, since a list of their ends would be too long.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{EMPTY, Lists, Op, Source, Term, Value, Values, Var, Vocabulary};
use crate::puzzle::Reach;
use crate::puzzle::board::Direction;
use crate::puzzle::rules::slides::comes_to_rest;

/// `slide all`.
#[derive(Debug)]
pub struct Shove {
    pub guard: Term,
    pub direction: Direction,
    pub movers: Values,
    pub until_blocked: bool,
}

impl Shove {
    /// The same for shoves that do the same where their guards hold.
    pub fn kind(&self) -> (Direction, Values, bool) {
        (self.direction, self.movers, self.until_blocked)
    }

    /// Takes one step, or all. False if the pieces never come to rest.
    pub fn run<S: Clone + PartialEq>(&self, state: &mut S, cells: usize, mut step: impl FnMut(&mut S) -> bool) -> bool {
        comes_to_rest(state, cells, |state| step(state) && self.until_blocked)
    }

    /// Whether a mover's cell must stay, given which others may still go. `next` is the cell that it would step to.
    #[inline]
    pub fn is_held(
        vocabulary: &Vocabulary,
        (cell, value, next): (usize, Value, Option<usize>),
        is_empty: impl Fn(usize) -> bool,
        goes: impl Fn(usize) -> bool,
    ) -> bool {
        let (layout, content) = (&vocabulary.layout, vocabulary.contents[usize::from(value)].cell);
        let Some(next) = next.filter(|&next| is_empty(next) || goes(next)) else { return true };
        Direction::ORTHOGONAL.into_iter().any(|side| {
            content.is_linked(side)
                && (layout.offset(cell, side.delta()).is_some_and(|own| !goes(own)) || layout.is_fenced(next, side))
        })
    }
}

/// A slide of a piece that has been lifted off the board: along any path, or along a line on a large board.
#[derive(Clone, Debug)]
pub struct Roam {
    /// Sees the state before the piece was lifted.
    pub guard: Term,
    /// The value of each of the piece's cells.
    pub parts: SmallVec<[Value; 8]>,
    pub from: usize,
    pub reach: Reach,
    pub map: Arc<RoamMap>,
}

/// Where a roaming piece can be. A place is the piece's first cell.
#[derive(Debug)]
pub struct RoamMap {
    pub count: usize,
    /// From the first cell to each. No rigid piece lies across a joined edge, so they are the same everywhere.
    pub offsets: SmallVec<[usize; 4]>,
    /// Along a line, a place has one at most.
    pub neighbours: Lists<u32>,
}

impl RoamMap {
    #[inline]
    pub fn cells(&self, place: usize) -> impl Iterator<Item = usize> {
        self.offsets.iter().map(move |offset| place + offset)
    }

    #[inline]
    pub fn beside(&self, place: usize) -> impl Iterator<Item = usize> {
        self.neighbours.of(place).iter().map(|&other| other as usize)
    }
}

impl Roam {
    /// The other places where the piece can end.
    #[inline]
    pub fn ends(&self, is_empty: impl Fn(usize) -> bool) -> SmallVec<[usize; 16]> {
        let is_free = |place: &usize| self.map.cells(*place).all(&is_empty);
        let step = |place: &usize| self.map.beside(*place).next().filter(is_free);
        let line = || std::iter::successors(step(&self.from), step).take_while(|&place| place != self.from);
        match self.reach {
            Reach::OneCell => line().take(1).collect(),
            Reach::AnyDistance => line().collect(),
            Reach::UntilBlocked => line().last().filter(|last| step(last).is_none()).into_iter().collect(),
            Reach::AnyPath => self.paths(&is_empty).into_iter().map(|(place, _)| place).collect(),
        }
    }

    /// The other places that some path leads to, nearest first, each with its distance.
    #[inline]
    pub fn paths(&self, is_empty: impl Fn(usize) -> bool) -> SmallVec<[(usize, usize); 16]> {
        let mut is_seen: SmallVec<[u64; 4]> = smallvec![0; self.map.count.div_ceil(64)];
        let mut is_new = |place: usize| {
            let (word, bit) = (&mut is_seen[place / 64], 1 << (place % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        };
        is_new(self.from);
        let (mut places, mut done, mut from) = (SmallVec::new(), 0, Some((self.from, 0)));
        while let Some((place, length)) = from {
            for to in self.map.beside(place) {
                if is_new(to) && self.map.cells(to).all(&is_empty) {
                    places.push((to, length + 1));
                }
            }
            (from, done) = (places.get(done).copied(), done + 1);
        }
        places
    }

    /// An op that needs the piece in its place and room at another, and puts it there too.
    pub fn step_to(&self, to: usize) -> Op {
        let parts = |place| self.map.cells(place).map(|cell| cell as Var).zip(self.parts.iter().copied());
        let held = parts(self.from).map(|(cell, part)| (cell, Values::of(part)));
        let entered = parts(to).filter(|&(cell, _)| parts(self.from).all(|own| own.0 != cell));
        let free = entered.map(|(cell, _)| (cell, Values::of(EMPTY)));
        let put = parts(to).map(|(cell, part)| (cell, Source::Const(part)));
        Op { tests: held.chain(free).collect(), writes: put.collect(), ..Op::default() }
    }
}
