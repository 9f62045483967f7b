//! A level in which every move either walks, or shifts one piece and asks only which cells are free.

use std::ops::Range;

use itertools::Itertools;
use smallvec::SmallVec;

use super::distances::{Distances, FAR};
use super::graph::Graph;
use super::terms::Terms;
use crate::engine::model::Lists;
use crate::search::Price;

/// An index among the cells that can change.
pub type Cell = usize;
/// An index among the pairs of a cell and a kind of piece that can be on it.
pub type Place = usize;

/// A move that shifts a piece: a pull, a kick or a swap as well.
#[derive(Clone, Debug)]
pub struct Push {
    pub from: Place,
    pub to: Place,
    /// The walker's cell before the move.
    pub stand: Cell,
    /// The walker's cell after it.
    pub end: Cell,
    /// The cells that must hold no other piece. They include the walker's two and the piece's new one.
    pub clear: SmallVec<[Cell; 2]>,
    /// The cells that must hold another piece, as where one slides until it is blocked. Whatever forgets pieces
    /// ignores them.
    pub stops: SmallVec<[Cell; 2]>,
    pub cost: u64,
    /// That of its op.
    pub origin: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Walk {
    pub from: Cell,
    pub to: Cell,
    pub cost: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    /// Ascending.
    pub pieces: Vec<Place>,
    pub walker: Cell,
}

/// What every goal has in common.
#[derive(Clone, Debug)]
pub struct Homes {
    /// By place, whether a goal may have a piece there.
    pub allowed: Vec<bool>,
    /// By cell, whether every goal has a piece there.
    pub required: Vec<bool>,
    /// Where the walker must end, if that matters.
    pub exit: Option<Cell>,
}

pub struct Level {
    pub cells: usize,
    /// By place, ascending.
    pub cell_of: Vec<Cell>,
    /// In the order of the cells that they leave.
    pub walks: Vec<Walk>,
    /// In the order of the places that they leave.
    pub pushes: Vec<Push>,
    pub start: Position,
    pub homes: Homes,
    /// Only where the rules say more than the homes do.
    pub terms: Option<Terms>,
    pub steps: Graph,
    /// The steps that can be taken back at once.
    pub two_way: Graph,
    /// All the ways that the walker is moved, in both directions. Shifting a forgotten piece still takes it along,
    /// perhaps to where no walk leads.
    pub links: Graph,
    /// Every walk can be taken back, and in every push the walker follows the piece along cells that it could walk.
    pub only_follows: bool,
    /// The most that one push costs, and at least one.
    dearest_push: u64,
    leaving: Vec<Range<usize>>,
    arriving: Lists<usize>,
    /// A state holds the walker's cell and the pieces' places, in so many bits each.
    bits: usize,
}

impl Level {
    /// Pushes that leave a piece where it could not get home even alone are dropped.
    pub fn new(
        cells: usize,
        cell_of: Vec<Cell>,
        walks: Vec<Walk>,
        pushes: Vec<Push>,
        start: Position,
        homes: Homes,
    ) -> Level {
        let level = Level::indexed(cells, cell_of, walks, pushes, start, homes);
        let reach = Distances::to_any_home(&level);
        let pushes = level.pushes.iter().filter(|push| reach.at(&level, push.to, push.end)[0] < FAR).cloned().collect();
        Level::indexed(cells, level.cell_of, level.walks, pushes, level.start, level.homes)
    }

    fn indexed(
        cells: usize,
        cell_of: Vec<Cell>,
        mut walks: Vec<Walk>,
        mut pushes: Vec<Push>,
        start: Position,
        homes: Homes,
    ) -> Level {
        walks.sort_by_key(|walk| walk.from);
        pushes.sort_by_key(|push| push.from);
        let first_from = |place: Place| pushes.partition_point(|push| push.from < place);
        let walked = || walks.iter().map(|walk| (walk.from, walk.to));
        let strode = || walked().chain(pushes.iter().map(|push| (push.stand, push.end)));
        let steps = Graph::new(cells, walked());
        let has_one_way_steps = walked().any(|(from, to)| !steps.leads(to, from));
        let follows = |push: &Push| {
            let (from, to) = (cell_of[push.from], cell_of[push.to]);
            push.end == from
                && push.stand != to
                && push.stops.is_empty()
                && steps.leads(push.stand, from)
                && steps.leads(from, to)
                && push.clear.iter().all(|&cell| cell == push.stand || cell == to)
        };
        Level {
            two_way: Graph::new(cells, walked().filter(|&(from, to)| steps.leads(to, from))),
            links: Graph::new(cells, strode().flat_map(|(from, to)| [(from, to), (to, from)])),
            only_follows: !has_one_way_steps && pushes.iter().all(follows),
            leaving: (0..cell_of.len()).map(|place| first_from(place)..first_from(place + 1)).collect(),
            arriving: Lists::new(cell_of.len(), pushes.iter().map(|push| push.to).zip(0..)),
            bits: cells.max(cell_of.len()).max(2).next_power_of_two().ilog2() as usize,
            terms: None,
            dearest_push: pushes.iter().map(|push| push.cost).fold(1, u64::max),
            steps,
            cells,
            cell_of,
            walks,
            pushes,
            start,
            homes,
        }
    }

    /// The same level with fewer pushes.
    pub fn without(&self, is_dropped: &dyn Fn(&Push) -> bool) -> Level {
        let pushes = self.pushes.iter().filter(|push| !is_dropped(push)).cloned().collect();
        Level::new(self.cells, self.cell_of.clone(), self.walks.clone(), pushes, self.start.clone(), self.homes.clone())
    }

    /// No pushes that cost so much have a lower price.
    pub fn price_of_pushes(&self, cost: u64) -> Price {
        Price { cost, moves: cost.div_ceil(self.dearest_push) }
    }

    pub fn places(&self) -> usize {
        self.cell_of.len()
    }

    pub fn walks_from(&self, cell: Cell) -> impl Iterator<Item = &Walk> {
        let first = self.walks.partition_point(|walk| walk.from < cell);
        self.walks[first..].iter().take_while(move |walk| walk.from == cell)
    }

    /// The indices of the pushes from a place.
    #[inline]
    pub fn leaving(&self, place: Place) -> Range<usize> {
        self.leaving[place].clone()
    }

    #[inline]
    pub fn pushes_from(&self, place: Place) -> &[Push] {
        &self.pushes[self.leaving(place)]
    }

    /// The indices of the pushes to a place.
    #[inline]
    pub fn arriving(&self, place: Place) -> &[usize] {
        self.arriving.of(place)
    }

    pub fn cells_of<'a>(&'a self, pieces: &'a [Place]) -> impl Iterator<Item = Cell> + 'a {
        pieces.iter().map(|&place| self.cell_of[place])
    }

    pub fn home_places(&self) -> Vec<Place> {
        self.homes.allowed.iter().positions(|&is_home| is_home).collect()
    }

    /// The places of the pieces in every goal, if there is just one way to put them.
    pub fn only_goal(&self) -> Option<Vec<Place>> {
        let homes = self.home_places();
        // Each cell that must be filled has one home, for one kind of piece, and there is no other.
        let is_only = self.cells_of(&homes).eq(self.homes.required.iter().positions(|&is_required| is_required));
        (is_only && homes.len() == self.start.pieces.len() && self.terms.is_none()).then_some(homes)
    }

    pub fn forbids_positions(&self) -> bool {
        self.terms.as_ref().is_some_and(Terms::has_never)
    }

    /// Whether a corral may be opened before any other push is tried.
    pub fn has_corrals(&self) -> bool {
        self.only_follows && !self.forbids_positions()
    }

    /// The cost of every walk, if they are all the same.
    pub fn walk_cost(&self) -> Option<u64> {
        let first = self.walks.first().map_or(0, |walk| walk.cost);
        self.walks.iter().all(|walk| walk.cost == first).then_some(first)
    }

    /// The move that takes a push back.
    pub fn undoing(&self, push: &Push) -> Push {
        let touched = push.clear.iter().copied().chain([self.cell_of[push.from]]);
        Push {
            from: push.to,
            to: push.from,
            stand: push.end,
            end: push.stand,
            clear: touched.filter(|&cell| cell != self.cell_of[push.to]).collect(),
            stops: push.stops.clone(),
            cost: push.cost,
            origin: push.origin,
        }
    }

    /// The level played backward: its homes are where the pieces start here.
    pub fn reversed(&self, pieces: Vec<Place>) -> Level {
        let mut homes = Homes { allowed: vec![false; self.places()], required: vec![false; self.cells], exit: None };
        for &place in &self.start.pieces {
            (homes.allowed[place], homes.required[self.cell_of[place]]) = (true, true);
        }
        let walks = self.walks.iter().map(|walk| Walk { from: walk.to, to: walk.from, cost: walk.cost }).collect();
        let pushes = self.pushes.iter().map(|push| self.undoing(push)).collect();
        let start = Position { pieces, walker: self.start.walker };
        Level::new(self.cells, self.cell_of.clone(), walks, pushes, start, homes)
    }

    pub fn words(&self) -> usize {
        (self.start.pieces.len() + 1).div_ceil(64 / self.bits)
    }

    /// Appends a position's words.
    #[inline]
    pub fn pack(&self, position: &Position, into: &mut Vec<u64>) {
        let (mut word, mut used) = (position.walker as u64, self.bits);
        for &place in &position.pieces {
            if used + self.bits > 64 {
                into.push(word);
                (word, used) = (0, 0);
            }
            word |= (place as u64) << used;
            used += self.bits;
        }
        into.push(word);
    }

    pub fn packed(&self, position: &Position) -> Vec<u64> {
        let mut state = Vec::new();
        self.pack(position, &mut state);
        state
    }

    #[inline]
    pub fn unpack(&self, state: &[u64], into: &mut Position) {
        let (mask, mut word, mut used) = ((1 << self.bits) - 1, 0, self.bits);
        into.walker = (state[0] & mask) as Cell;
        into.pieces.resize(self.start.pieces.len(), 0);
        for place in &mut into.pieces {
            if used + self.bits > 64 {
                (word, used) = (word + 1, 0);
            }
            *place = (state[word] >> used & mask) as Place;
            used += self.bits;
        }
    }
}

impl Position {
    #[inline]
    pub fn shift(&mut self, from: Place, to: Place) {
        shift(&mut self.pieces, from, to);
    }
}

/// Moves a piece, and keeps the pieces in order.
#[inline]
pub fn shift(pieces: &mut [Place], from: Place, to: Place) {
    let mut at = pieces.iter().filter(|&&place| place < from).count();
    while at > 0 && pieces[at - 1] > to {
        pieces[at] = pieces[at - 1];
        at -= 1;
    }
    while at + 1 < pieces.len() && pieces[at + 1] < to {
        pieces[at] = pieces[at + 1];
        at += 1;
    }
    pieces[at] = to;
}
