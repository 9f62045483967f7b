//! Where each piece can get to. A table needs a digit only for those cells, and none for a piece that goes wherever
//! another does, as the stickers of one corner of a cube do.

use foldhash::HashSet;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::{Piece, Rearrangement};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Orbits {
    /// The cells of each, ascending.
    all: Vec<Vec<usize>>,
    /// By cell.
    numbers: Vec<usize>,
    /// By cell: whether the place of its piece follows from that of the piece on an earlier cell.
    follows: Vec<bool>,
}

impl Orbits {
    pub fn new(puzzle: &Rearrangement, start: &[Piece]) -> Orbits {
        let mut sets = UnionFind::<usize>::new(puzzle.cells());
        puzzle.moves.iter().flat_map(|one| &one.steps).for_each(|&(from, to)| _ = sets.union(from, to));
        let spread = |state: &[Piece]| {
            state.iter().zip(0..).map(|(&piece, cell)| (sets.find(cell), piece)).sorted().collect_vec()
        };
        // Where a goal has a piece out of its orbit, the tables must be able to say so.
        let are_kept = puzzle.goals.iter().all(|goal| spread(goal) == spread(start)) && !puzzle.is_sliding();
        let leader = |cell: usize| if are_kept { sets.find(cell) } else { 0 };

        let leaders = (0..puzzle.cells()).map(leader).unique().collect_vec();
        let all =
            leaders.iter().map(|&own| (0..puzzle.cells()).filter(|&cell| leader(cell) == own).collect()).collect();
        let number = |cell: usize| leaders.iter().position(|&own| own == leader(cell)).unwrap_or(0);
        let movers = |cell: usize| puzzle.moves.iter().map(|one| one.carries(cell) != cell).collect_vec();
        let movers = (0..puzzle.cells()).map(movers).collect_vec();
        let follows = |cell: usize| (0..cell).any(|other| movers[other] == movers[cell] && leads(puzzle, other, cell));
        Orbits {
            all,
            numbers: (0..puzzle.cells()).map(number).collect(),
            follows: (0..puzzle.cells()).map(follows).collect(),
        }
    }

    pub fn of(&self, cell: usize) -> &[usize] {
        &self.all[self.numbers[cell]]
    }

    /// A cell's place in its orbit.
    pub fn digit(&self, cell: usize) -> usize {
        self.of(cell).partition_point(|&other| other < cell)
    }

    pub fn follows_another(&self, cell: usize) -> bool {
        self.follows[cell]
    }
}

/// Whether the place of the piece on one cell always tells that of the piece on another.
fn leads(puzzle: &Rearrangement, leader: usize, follower: usize) -> bool {
    let (mut pairs, mut places, mut open) = (HashSet::default(), HashSet::default(), vec![(leader, follower)]);
    while let Some(pair) = open.pop() {
        if pairs.insert(pair) {
            if !places.insert(pair.0) {
                return false;
            }
            open.extend(puzzle.moves.iter().map(|one| (one.carries(pair.0), one.carries(pair.1))));
        }
    }
    true
}
