//! An order in which to fill the homes, found by emptying them: pieces are pulled from the goal to where pieces start,
//! and taken off the board there. It only guides a search, and proves nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashSet;
use itertools::Itertools;

use super::board::Board;
use super::distances::{Distances, FAR};
use super::level::{Cell, Level, Place, Position};
use super::macros::Macros;

/// The positions that are tried to free one more piece by parking others.
const MOST_PARKINGS: usize = 300;
/// The cells that may be surveyed for one order.
const MOST_WORK: usize = 1 << 22;

/// With the pieces of the `base` in place, those of the `layer` may come in any order.
#[derive(Clone, Debug)]
pub struct Stage {
    pub base: Vec<Place>,
    pub layer: Vec<Place>,
    /// The sizes of the layers before it, added up.
    pub progress: usize,
}

impl Stage {
    /// The stage that leads to some pieces from those of them that stay, unless all do.
    fn between(pieces: &[Place], stays: impl Fn(&Place) -> bool) -> Option<Stage> {
        let (base, layer): (Vec<Place>, Vec<Place>) = pieces.iter().copied().partition(stays);
        (!layer.is_empty()).then_some(Stage { base, layer, progress: 0 })
    }

    pub fn end(&self) -> usize {
        self.progress + self.layer.len()
    }
}

/// The order that leaves everything open.
pub fn all_at_once(level: &Level) -> Vec<Stage> {
    vec![Stage { base: Vec::new(), layer: level.home_places(), progress: 0 }]
}

struct Unpacking<'a> {
    board: Board<'a>,
    macros: Macros,
    /// To each place where a piece starts.
    distances: &'a Distances,
    /// The places where a piece starts, and whether none has been pulled there yet.
    sources: Vec<(Place, bool)>,
    /// Last first.
    stages: Vec<Stage>,
    work_left: &'a mut usize,
}

/// The stages, first first. `backward` is the level reversed, and the walker ends in one of the given regions.
pub fn packing_order(backward: &Level, regions: &[Cell]) -> Vec<Stage> {
    let (distances, mut work_left) = (&Distances::to_each_home(backward, &[], |_| 1), MOST_WORK);
    let attempts = regions.iter().map(|&walker| {
        let mut board = Board::new(backward);
        board.set(&backward.start.pieces, walker);
        let sources = backward.home_places().into_iter().map(|place| (place, true)).collect();
        let mut unpacking = Unpacking {
            board,
            macros: Macros::default(),
            distances,
            sources,
            stages: Vec::new(),
            work_left: &mut work_left,
        };
        unpacking.run();
        (unpacking.board.position.pieces, unpacking.stages)
    });
    let best = attempts.min_by_key(|(left, stages)| (left.len(), stages.len()));
    let (left, mut stages) = best.unwrap_or_else(|| (backward.start.pieces.clone(), Vec::new()));
    if !left.is_empty() {
        stages.push(Stage { base: Vec::new(), layer: left, progress: 0 });
    }
    stages.reverse();
    for nth in 1..stages.len() {
        stages[nth].progress = stages[nth - 1].end();
    }
    stages
}

impl Unpacking<'_> {
    fn run(&mut self) {
        while *self.work_left > 0
            && !self.board.position.pieces.is_empty()
            && (self.peel() || self.settle() || self.park())
        {}
    }

    fn remove(&mut self, layer: &[Place]) -> bool {
        let Some(stage) = Stage::between(&self.board.position.pieces, |place| !layer.contains(place)) else {
            return false;
        };
        self.board.set(&stage.base, self.board.position.walker);
        self.stages.push(stage);
        true
    }

    /// An unused source that a piece can be pulled to: the farthest, since pieces that are deeper in may have no choice.
    fn way_out(&mut self, piece: Place) -> Option<usize> {
        let level = self.board.level;
        self.macros.find_all(&self.board, piece);
        let work =
            if self.macros.ends.is_empty() { 1 } else { level.cells + self.macros.ends.len() * self.sources.len() / 4 };
        *self.work_left = self.work_left.saturating_sub(work);
        self.macros.ends.iter().rev().map(|end| &level.pushes[end.push]).find_map(|push| {
            let source = self.sources.binary_search(&(push.to, true)).ok()?;
            let is_free = self.macros.cuts.region_size(level.cell_of[push.to], push.end) > 0;
            (is_free && push.to != piece).then_some(source)
        })
    }

    /// Takes off all the pieces that can leave at once.
    fn peel(&mut self) -> bool {
        self.board.explore();
        let mut layer = Vec::new();
        for piece in self.board.position.pieces.clone() {
            if let Some(source) = self.way_out(piece) {
                self.sources[source].1 = false;
                layer.push(piece);
            }
        }
        self.remove(&layer)
    }

    /// Takes off the pieces beside the walker's region that lie where a piece starts.
    fn settle(&mut self) -> bool {
        let (level, mut layer) = (self.board.level, Vec::new());
        for &piece in &self.board.position.pieces {
            if let Ok(source) = self.sources.binary_search(&(piece, true))
                && level.links.next(level.cell_of[piece]).iter().any(|&cell| self.board.reach.has(cell))
            {
                self.sources[source].1 = false;
                layer.push(piece);
            }
        }
        self.remove(&layer)
    }

    /// Moves pieces aside until one can leave.
    fn park(&mut self) -> bool {
        let (level, start) = (self.board.level, self.board.position.clone());
        // Each with the index of the one before.
        let mut positions: Vec<(Position, Option<usize>)> = vec![(start.clone(), None)];
        let (mut open, mut seen) = (BinaryHeap::from([Reverse((0, 0, 0))]), HashSet::default());
        while seen.len() < MOST_PARKINGS
            && *self.work_left > 0
            && let Some(Reverse((_, depth, index))) = open.pop()
        {
            let position = positions[index].0.clone();
            self.board.set(&position.pieces, position.walker);
            self.board.normalise();
            if !seen.insert(self.board.position.clone()) {
                continue;
            }
            self.board.explore();
            for &piece in &position.pieces {
                if self.way_out(piece).is_some() {
                    let chain = std::iter::successors(Some(index), |&at| positions[at].1).collect_vec();
                    for (before, after) in chain.iter().rev().map(|&at| &positions[at].0).tuple_windows() {
                        self.stages.extend(Stage::between(&before.pieces, |place| after.pieces.contains(place)));
                    }
                    return true;
                }
                for push in self.macros.ends.iter().map(|end| &level.pushes[end.push]) {
                    let (cuts, cell) = (&self.macros.cuts, level.cell_of[push.to]);
                    let own = self.distances.at(level, push.to, push.end);
                    if own.iter().zip(&self.sources).all(|(&distance, source)| distance == FAR || !source.1) {
                        continue;
                    }
                    let mut next = Position { pieces: position.pieces.clone(), walker: push.end };
                    next.shift(piece, push.to);
                    let at_home = next.pieces.iter().filter(|place| start.pieces.binary_search(place).is_ok()).count();
                    let shut_out = level.cells - cuts.region_size(cell, push.end);
                    let badness = 4 * cuts.regions_without(cell) + shut_out + 2 * at_home + 3 * depth;
                    open.push(Reverse((badness, depth + 1, positions.len())));
                    positions.push((next, Some(index)));
                }
            }
        }
        self.board.set(&start.pieces, start.walker);
        false
    }
}
