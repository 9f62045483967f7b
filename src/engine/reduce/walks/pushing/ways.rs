//! The walker's cheapest walks, for any costs: Dijkstra's search.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::board::Board;
use super::level::Cell;
use crate::search::Price;

#[derive(Default)]
pub struct Ways {
    /// By cell that is reached, the price and the cell before. That of the first is itself.
    arrivals: Vec<Option<(Price, Cell)>>,
    open: BinaryHeap<Reverse<(Price, Cell, Cell)>>,
}

impl Ways {
    /// Finds the walks to all cells, or to as many as it takes to reach one.
    pub fn find(&mut self, board: &Board, wanted: Option<Cell>) {
        let Ways { arrivals, open } = self;
        arrivals.clear();
        arrivals.resize(board.level.cells, None);
        open.clear();
        open.push(Reverse((Price::ZERO, board.position.walker, board.position.walker)));
        while let Some(Reverse((price, cell, before))) = open.pop() {
            if arrivals[cell].is_some() {
                continue;
            }
            arrivals[cell] = Some((price, before));
            if wanted == Some(cell) {
                return;
            }
            for walk in board.level.walks_from(cell) {
                if arrivals[walk.to].is_none() && board.occupants[walk.to].is_none() {
                    open.push(Reverse((price + Price::of_move(walk.cost), walk.to, cell)));
                }
            }
        }
    }

    fn arrival(&self, cell: Cell) -> (Price, Cell) {
        self.arrivals[cell].expect("only cells within reach are asked for")
    }

    pub fn price(&self, cell: Cell) -> Price {
        self.arrival(cell).0
    }

    /// The cells of a walk, with the first and the last.
    pub fn to(&self, cell: Cell) -> Vec<Cell> {
        let before = |&cell: &Cell| Some(self.arrival(cell).1).filter(|&before| before != cell);
        let mut cells: Vec<Cell> = std::iter::successors(Some(cell), before).collect();
        cells.reverse();
        cells
    }
}
