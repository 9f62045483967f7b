//! The walker's cheapest walks, for any costs.

use super::board::Board;
use super::level::{Cell, Level};
use crate::search::{Dijkstra, Price};

/// A cell is arrived at from the one before. That of the first is itself.
pub struct Ways(Dijkstra<Price, Cell>);

impl Ways {
    pub fn new(level: &Level) -> Ways {
        Ways(Dijkstra::new(level.cells))
    }

    /// Finds the walks to all cells, or to as many as it takes to reach one.
    pub fn find(&mut self, board: &Board, wanted: Option<Cell>) {
        self.0.restart();
        self.0.offer(board.position.walker, Price::ZERO, board.position.walker);
        while let Some((cell, price)) = self.0.settle().filter(|settled| Some(settled.0) != wanted) {
            for walk in board.level.walks_from(cell).filter(|walk| board.occupants[walk.to].is_none()) {
                self.0.offer(walk.to, price + Price::of_move(walk.cost), cell);
            }
        }
    }

    pub fn price(&self, cell: Cell) -> Price {
        self.0.length(cell).expect("only cells within reach are asked for")
    }

    /// The cells of a walk, with the first and the last.
    pub fn to(&self, cell: Cell) -> Vec<Cell> {
        let before = |&cell: &Cell| Some(self.0.arrival(cell)).filter(|&before| before != cell);
        let mut cells: Vec<Cell> = std::iter::successors(Some(cell), before).collect();
        cells.reverse();
        cells
    }
}
