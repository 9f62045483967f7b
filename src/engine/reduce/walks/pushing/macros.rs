//! Macro pushes: all the places that one piece can be taken to while the others stay where they are.

use super::board::Board;
use super::graph::Cuts;
use super::level::{Cell, Level, Place, Push};

#[derive(Default)]
pub struct Macros {
    /// Of the board without the piece.
    pub cuts: Cuts,
    /// One for each place and region of the walker, those of fewer pushes first.
    pub ends: Vec<End>,
    /// By push, the walker's region after it, if it is the last of an end.
    regions: Vec<Option<usize>>,
}

#[derive(Clone, Copy)]
pub struct End {
    /// The index of its last push.
    pub push: usize,
    /// The index of the end that it extends.
    before: Option<usize>,
}

impl Macros {
    /// Finds the ends for the piece at a place, given the first pushes to try. They must be legal.
    pub fn find(&mut self, board: &Board, piece: Place, first_pushes: impl Iterator<Item = usize>) {
        let level = board.level;
        self.regions.resize(level.pushes.len(), None);
        self.ends.drain(..).for_each(|end| self.regions[end.push] = None);
        let (own, mut first_pushes) = (level.cell_of[piece], first_pushes.peekable());
        if first_pushes.peek().is_none() {
            return;
        }
        self.cuts.survey(
            &level.two_way,
            level.cells,
            level.cells_of(&board.position.pieces).filter(|&cell| cell != own),
        );
        first_pushes.for_each(|push| self.add(level, End { push, before: None }));
        // A `never` might forbid a position on the way.
        let mut done = if level.forbids_positions() { self.ends.len() } else { 0 };
        while let Some(end) = self.ends.get(done) {
            let (place, region) = (level.pushes[end.push].to, self.regions[end.push]);
            let is_free = |&cell: &Cell| cell == own || board.occupants[cell].is_none();
            for index in level.leaving(place) {
                let push = &level.pushes[index];
                if push.clear.iter().all(is_free)
                    && !push.stops.iter().any(is_free)
                    && Some(self.cuts.region(level.cell_of[place], push.stand)) == region
                {
                    self.add(level, End { push: index, before: Some(done) });
                }
            }
            done += 1;
        }
    }

    /// The same, with every legal first push. The board must be explored.
    pub fn find_all(&mut self, board: &Board, piece: Place) {
        let level = board.level;
        self.find(board, piece, level.leaving(piece).filter(|&push| board.can_make(&level.pushes[push])));
    }

    fn add(&mut self, level: &Level, end: End) {
        let push = &level.pushes[end.push];
        let region = Some(self.cuts.region(level.cell_of[push.to], push.end));
        if level.arriving(push.to).iter().all(|&other| self.regions[other] != region) {
            self.regions[end.push] = region;
            self.ends.push(end);
        }
    }

    /// The pushes that leave the piece and the walker's region as the given push does, if it can be done.
    pub fn pushes_like(&self, level: &Level, last: &Push) -> Option<Vec<Push>> {
        let region = Some(self.cuts.region(level.cell_of[last.to], last.end));
        let end =
            self.ends.iter().find(|end| level.pushes[end.push].to == last.to && self.regions[end.push] == region)?;
        let ends = std::iter::successors(Some(end), |end| Some(&self.ends[end.before?]));
        let mut pushes: Vec<Push> = ends.map(|end| level.pushes[end.push].clone()).collect();
        pushes.reverse();
        Some(pushes)
    }
}
