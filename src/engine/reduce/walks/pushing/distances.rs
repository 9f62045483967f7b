//! How far a piece is from each home if it is alone on the board with the walker.
//!
//! Which side of the piece the walker is on is part of the question, since in a corridor it cannot get round.

use itertools::Itertools;

use super::graph::Cuts;
use super::level::{Cell, Level, Place, Push};
use crate::engine::analysis::Network;

/// No way at all. Real distances are capped, so that their sum stays below it.
pub const FAR: i32 = 1 << 26;

pub struct Distances {
    cuts: Cuts,
    /// By place, its first row. It has one for each side that the walker can be on.
    first_row: Vec<usize>,
    pub columns: usize,
    table: Vec<i32>,
}

/// The pushes of which only so many can be made.
#[derive(Clone, Copy)]
struct Rationing<'a> {
    rations: usize,
    is_rationed: &'a dyn Fn(&Push) -> bool,
}

const UNRATIONED: Rationing = Rationing { rations: 0, is_rationed: &|_| false };

impl Distances {
    /// A column for each piece: the cells that must be filled, and for the rest any other home. The `frozen` pieces
    /// are walls.
    pub fn to_each_home(level: &Level, frozen: &[Place], weigh: impl Fn(&Push) -> u64) -> Distances {
        Distances::new(level, &Distances::homes(level), frozen, weigh, UNRATIONED)
    }

    /// The same by cost, with a layer of rows for each number of rationed pushes that the piece may take.
    pub fn rationed(level: &Level, rations: usize, is_rationed: &dyn Fn(&Push) -> bool) -> Distances {
        Distances::new(level, &Distances::homes(level), &[], |push| push.cost, Rationing { rations, is_rationed })
    }

    pub fn to_any_home(level: &Level) -> Distances {
        Distances::new(level, &[level.home_places()], &[], |_| 1, UNRATIONED)
    }

    fn homes(level: &Level) -> Vec<Vec<Place>> {
        let (required, optional): (Vec<Place>, Vec<Place>) =
            level.home_places().into_iter().partition(|&place| level.homes.required[level.cell_of[place]]);
        let by_cell = required.chunk_by(|&a, &b| level.cell_of[a] == level.cell_of[b]);
        let mut targets = by_cell.map(<[Place]>::to_vec).collect_vec();
        targets.resize(level.start.pieces.len(), optional);
        targets
    }

    /// A column for each set of places.
    fn new(
        level: &Level,
        targets: &[Vec<Place>],
        walls: &[Place],
        weigh: impl Fn(&Push) -> u64,
        Rationing { rations, is_rationed }: Rationing,
    ) -> Distances {
        let mut cuts = Cuts::default();
        cuts.survey(&level.links, level.cells, level.cells_of(walls));
        let mut first_row = vec![0];
        for (place, &cell) in level.cell_of.iter().enumerate() {
            first_row.push(first_row[place] + cuts.sides(cell));
        }
        let (rows, columns) = (first_row[level.places()], targets.len());
        let mut distances = Distances { cuts, first_row, columns, table: vec![FAR; (rations + 1) * rows * columns] };
        let mut is_wall = vec![false; level.cells];
        level.cells_of(walls).for_each(|cell| is_wall[cell] = true);
        let cap = FAR as u64 / (columns as u64 + 1);
        let row = |place: Place, walker: Cell| distances.row(level, place, walker);
        let is_open =
            |push: &&Push| !is_wall[level.cell_of[push.from]] && push.clear.iter().all(|&cell| !is_wall[cell]);
        let edges = level.pushes.iter().filter(is_open).flat_map(|push| {
            let (after, before, spent) =
                (row(push.to, push.end), row(push.from, push.stand), usize::from(is_rationed(push)));
            let (weight, node) = (weigh(push).min(cap), move |row: usize, layer: usize| (row + layer * rows) as u32);
            (spent..=rations).map(move |layer| (node(after, layer - spent), node(before, layer), weight))
        });
        let backward = Network::new((rations + 1) * rows, edges);
        for (column, places) in targets.iter().enumerate() {
            let Distances { first_row, table, .. } = &mut distances;
            let homes = places.iter().flat_map(|&place| first_row[place]..first_row[place + 1]);
            let lengths =
                backward.lengths_from(homes.flat_map(|row| (0..=rations).map(move |layer| row + layer * rows)));
            for (row, length) in lengths.into_iter().enumerate() {
                table[row * columns + column] = length.map_or(FAR, |length| length.min(cap) as i32);
            }
        }
        distances
    }

    pub fn layer_rows(&self) -> usize {
        self.first_row[self.first_row.len() - 1]
    }

    #[inline]
    pub fn row(&self, level: &Level, place: Place, walker: Cell) -> usize {
        self.first_row[place] + self.cuts.side(level.cell_of[place], walker)
    }

    #[inline]
    pub fn of(&self, row: usize) -> &[i32] {
        &self.table[row * self.columns..][..self.columns]
    }

    #[inline]
    pub fn at(&self, level: &Level, place: Place, walker: Cell) -> &[i32] {
        self.of(self.row(level, place, walker))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.table[..]) + self.first_row.len() * 64
    }
}
