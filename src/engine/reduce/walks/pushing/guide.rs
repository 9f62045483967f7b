//! Measures a position against a packing order.

use super::board::Board;
use super::level::{Cell, Level, Place};
use super::packing::Stage;
use crate::search::Dijkstra;

/// What it costs, in pushes, that a cell on a piece's way is out of the walker's reach, taken, or taken by a piece that
/// is packed.
const SHUT_OFF: u32 = 5;
const TAKEN: u32 = 20;
const PACKED: u32 = 1000;

pub struct Guide {
    stages: Vec<Stage>,
    /// By place, whether a piece that stays there is cut off from the homes before they are all filled.
    is_stranded: Vec<bool>,
}

/// One position, as far as the order goes.
pub struct Survey<'a> {
    /// The stages whose base lacks at most one piece, last first.
    near: Vec<Near<'a>>,
    /// The piece with the least obstructed way to a place that is due.
    runner: Option<Place>,
    /// By cell, whether that way needs it.
    is_in_lane: Vec<bool>,
}

struct Near<'a> {
    stage: &'a Stage,
    missing: Option<Place>,
    progress: usize,
}

fn has(places: &[Place], place: Place) -> bool {
    places.binary_search(&place).is_ok()
}

impl Guide {
    pub fn new(level: &Level, stages: Vec<Stage>) -> Guide {
        let last = stages.last().expect("an order has a stage");
        let mut is_stranded: Vec<bool> = (0..level.places()).map(|place| !has(&last.layer, place)).collect();
        let mut is_packed = vec![false; level.cells];
        level.cells_of(&last.base).for_each(|cell| is_packed[cell] = true);
        let mut open = last.layer.clone();
        while let Some(place) = open.pop() {
            for push in level.arriving(place).iter().map(|&push| &level.pushes[push]) {
                if push.clear.iter().all(|&cell| !is_packed[cell]) && std::mem::take(&mut is_stranded[push.from]) {
                    open.push(push.from);
                }
            }
        }
        last.base.iter().for_each(|&place| is_stranded[place] = false);
        Guide { stages, is_stranded }
    }

    pub fn is_stranded(&self, place: Place) -> bool {
        self.is_stranded[place]
    }

    /// The board must be explored.
    pub fn survey(&self, board: &Board) -> Survey<'_> {
        let is_held = |place: &&Place| board.occupants[board.level.cell_of[**place]] == Some(**place);
        let near = self.stages.iter().rev().filter_map(|stage| {
            let mut lacking = stage.base.iter().filter(|place| !is_held(place));
            let (missing, None) = (lacking.next().copied(), lacking.next()) else { return None };
            Some(Near { stage, missing, progress: stage.progress + stage.layer.iter().filter(is_held).count() })
        });
        let mut survey = Survey { near: near.collect(), runner: None, is_in_lane: vec![false; board.level.cells] };
        survey.find_lane(board);
        survey
    }
}

impl<'a> Survey<'a> {
    fn present(&self) -> Option<&Near<'a>> {
        self.near.iter().find(|near| near.missing.is_none())
    }

    pub fn progress(&self) -> usize {
        self.present().map_or(0, |near| near.progress)
    }

    pub fn progress_after(&self, from: Place, to: Place) -> usize {
        let is_reached =
            |near: &&Near| near.missing.is_none_or(|place| place == to) && (from == to || !has(&near.stage.base, from));
        self.near.iter().find(is_reached).map_or(0, |Near { stage, progress, .. }| {
            progress + usize::from(has(&stage.layer, to)) - usize::from(has(&stage.layer, from))
        })
    }

    /// How many more pieces are in the runner's way after a move.
    pub fn hindrance(&self, level: &Level, from: Place, to: Place) -> i32 {
        let hinders = |place: Place| i32::from(self.runner != Some(from) && self.is_in_lane[level.cell_of[place]]);
        hinders(to) - hinders(from)
    }

    /// Dijkstra's search, backward from the places that are due to the first piece that is not packed.
    fn find_lane(&mut self, board: &Board) {
        let (level, Some(&Near { stage, .. })) = (board.level, self.present()) else { return };
        let toll = |cell: Cell, stand: Cell| match board.occupants[cell] {
            Some(other) if has(&stage.base, other) => PACKED,
            Some(_) => TAKEN,
            None if cell == stand && !board.reach.has(cell) => SHUT_OFF,
            None => 0,
        };
        // By place, the first push of the way on.
        let mut ways = Dijkstra::new(level.places());
        for &place in stage.layer.iter().filter(|&&place| board.occupants[level.cell_of[place]].is_none()) {
            ways.offer(place, 0, None);
        }
        while let Some((place, length)) = ways.settle() {
            if board.occupants[level.cell_of[place]] == Some(place) && !has(&stage.layer, place) {
                self.runner = Some(place);
                break;
            }
            for push in level.arriving(place).iter().map(|&push| &level.pushes[push]) {
                let length = length + 1 + push.clear.iter().map(|&cell| toll(cell, push.stand)).sum::<u32>();
                if !has(&stage.base, push.from) {
                    ways.offer(push.from, length, Some(push));
                }
            }
        }
        for push in
            std::iter::successors(self.runner.and_then(|runner| ways.arrival(runner)), |push| ways.arrival(push.to))
        {
            push.clear.iter().for_each(|&cell| self.is_in_lane[cell] = true);
        }
    }
}
