//! The positions after each push as a space, without those that are seen to be dead.

use super::board::Board;
use super::corrals::Corrals;
use super::deadlock_table::DeadlockTable;
use super::level::{Cell, Level, Push};
use super::ways::Ways;
use crate::host::{Budget, Stop};
use crate::search::{Expander, Price, Space, Successors, shorten};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Walking {
    /// Each push is priced with the walk to it.
    Priced,
    /// Only the pushes' cost counts. Then it does not matter where in its region the walker is, and corrals come first.
    Ignored,
}

#[derive(Clone, Copy)]
pub struct PushSpace<'a> {
    pub level: &'a Level,
    pub walking: Walking,
    pub table: Option<&'a DeadlockTable>,
}

struct Mover<'a> {
    space: PushSpace<'a>,
    board: Board<'a>,
    corrals: Option<Corrals<'a>>,
    walk_cost: Option<u64>,
    ways: Ways,
    legal: Vec<usize>,
}

impl<'a> PushSpace<'a> {
    pub fn new(level: &'a Level, walking: Walking) -> PushSpace<'a> {
        PushSpace { level, walking, table: None }
    }

    pub fn start(&self) -> Vec<u64> {
        self.level.packed(&self.level.start)
    }

    /// The work of making and judging one successor.
    pub fn weight(&self) -> u64 {
        let floods = if self.walking == Walking::Ignored { 4 } else { 1 };
        (2 + floods * self.level.cells / 32 + self.level.start.pieces.len() / 2) as u64
    }

    /// The pushes along a path.
    pub fn pushes(&self, path: &[Vec<u64>]) -> Result<Vec<Push>, Stop> {
        let mut mover = self.mover();
        let cheapest = |pair: &[Vec<u64>]| {
            let mut fitting = Vec::new();
            mover.each_successor(&pair[0], |push, price, board| {
                if self.level.packed(&board.position) == pair[1] {
                    fitting.push((price, push));
                }
            })?;
            Ok(fitting.into_iter().min_by_key(|one| one.0).expect("the search made this move").1.cloned())
        };
        path.windows(2).map(cheapest).filter_map(Result::transpose).collect()
    }

    /// A solution that is no worse, by the best way through so many pushes around it.
    pub fn shortened(level: &Level, pushes: &[Push], effort: usize, budget: &Budget) -> Result<Vec<Push>, Stop> {
        let space = PushSpace::new(level, Walking::Priced);
        let (mut position, mut path) = (level.start.clone(), vec![space.start()]);
        for push in pushes {
            position.shift(push.from, push.to);
            position.walker = push.end;
            path.push(level.packed(&position));
        }
        position.walker = level.homes.exit.unwrap_or(position.walker);
        path.push(level.packed(&position));
        space.pushes(&shorten(&space, &path, effort, budget)?.0)
    }

    fn mover(&self) -> Mover<'a> {
        Mover {
            space: *self,
            board: Board::new(self.level),
            corrals: if self.walking == Walking::Ignored { Corrals::new(self.level) } else { None },
            walk_cost: self.level.walk_cost(),
            ways: Ways::new(self.level),
            legal: Vec::new(),
        }
    }
}

impl Space for PushSpace<'_> {
    fn words(&self) -> usize {
        self.level.words()
    }

    fn expander<'a>(&'a self, _: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(self.mover())
    }
}

impl<'a> Mover<'a> {
    /// Visits the board after each push, and after the last walk.
    fn each_successor(
        &mut self,
        state: &[u64],
        mut visit: impl FnMut(Option<&'a Push>, Price, &Board),
    ) -> Result<(), Stop> {
        let Mover { space: PushSpace { level, walking, table }, ref mut board, ref mut legal, .. } = *self;
        board.load(state);
        board.explore();
        board.legal_pushes(legal);
        if let Some(corrals) = &mut self.corrals {
            corrals.narrow(board, legal);
        }
        if let Some(table) = table {
            table.drop_dead(level, &mut board.position, legal);
        }
        if walking == Walking::Priced && self.walk_cost.is_none() {
            self.ways.find(board, None);
        }
        let walk_to = |cell: Cell, board: &Board| match (walking, self.walk_cost) {
            (Walking::Ignored, _) => Price::ZERO,
            (Walking::Priced, Some(cost)) => Price::of_moves(board.reach.steps_to(cell), cost),
            (Walking::Priced, None) => self.ways.price(cell),
        };
        if let Some(exit) = level.homes.exit
            && board.can_finish()?
        {
            board.position.walker = exit;
            visit(None, walk_to(exit, board), board);
        }
        // A table of all the pieces has dropped what is frozen too.
        let may_freeze = table.is_none_or(|table| table.size < level.start.pieces.len());
        for push in legal.iter().map(|&push| &level.pushes[push]) {
            let price =
                walk_to(push.stand, board) + Price { cost: push.cost, moves: (walking == Walking::Priced).into() };
            board.shift(push.from, push.to, push.end);
            let is_frozen = may_freeze && board.is_frozen_astray(push.to);
            if !is_frozen && !board.is_forbidden()? {
                if walking == Walking::Ignored {
                    board.normalise();
                }
                visit(Some(push), price, board);
            }
            board.shift(push.to, push.from, push.stand);
        }
        Ok(())
    }
}

impl Expander for Mover<'_> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let level = self.space.level;
        for (source, state) in states.chunks_exact(level.words()).enumerate() {
            self.each_successor(state, |_, price, board| {
                level.pack(&board.position, &mut into.states);
                into.close(source, price);
            })?;
        }
        Ok(())
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        self.board.load(state);
        self.board.is_goal()
    }
}
