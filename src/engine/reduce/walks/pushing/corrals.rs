//! Corrals: parts of the board that pieces fence off from the walker.
//!
//! All of it needs [`Level::only_follows`]. Then nothing enters a corral before a piece of its fence has moved.
//!
//! A corral is dead if a small search of its fence, without the other pieces, cannot open it. That pays only in the search
//! for any solution. If all pushes that could open it go inward and can be made now, no other need be tried: which holds
//! only without a `never`, and where only pushes count.

use foldhash::{HashMap, HashSet};

use super::board::Board;
use super::level::{Cell, Level, Place, Position};

/// The positions that the search of one corral may take.
const MOST_POSITIONS: usize = 50;
/// The verdicts that are kept.
const MOST_VERDICTS: usize = 1 << 14;

pub struct Corrals<'a> {
    /// By cell, the number of the last corral that had it.
    marks: Vec<u64>,
    number: u64,
    /// The present corral's free cells, and its pieces.
    cells: Vec<Cell>,
    pieces: Vec<Place>,
    inward: Vec<usize>,
    trial: Board<'a>,
    /// Whether a corral is dead, by its pieces and the walker's region among them alone.
    verdicts: HashMap<Position, bool>,
    /// The positions searched, until the owner takes the count.
    pub searched: u64,
}

impl<'a> Corrals<'a> {
    pub fn new(level: &'a Level) -> Option<Corrals<'a>> {
        level.only_follows.then(|| Corrals {
            marks: vec![0; level.cells],
            number: 0,
            cells: Vec::new(),
            pieces: Vec::new(),
            inward: Vec::new(),
            trial: Board::new(level),
            verdicts: HashMap::default(),
            searched: 0,
        })
    }

    fn has(&self, cell: Cell) -> bool {
        self.marks[cell] == self.number
    }

    /// Starts the next corral at a free cell from `from` on that is in none since `first`, and returns that cell.
    fn begin(&mut self, board: &Board, from: Cell, first: u64) -> Option<Cell> {
        let is_new =
            |&cell: &Cell| !board.reach.has(cell) && board.occupants[cell].is_none() && self.marks[cell] < first;
        let seed = (from..board.level.cells).find(is_new)?;
        self.number += 1;
        self.cells.clear();
        self.pieces.clear();
        self.add(board, seed);
        Some(seed)
    }

    /// Adds a piece, or a free cell out of the walker's reach with all its region and the pieces round that.
    fn add(&mut self, board: &Board, cell: Cell) {
        let mut done = self.cells.len();
        self.mark(board, cell);
        while let Some(&cell) = self.cells.get(done) {
            board.level.steps.next(cell).iter().for_each(|&next| self.mark(board, next));
            done += 1;
        }
    }

    fn mark(&mut self, board: &Board, cell: Cell) {
        if std::mem::replace(&mut self.marks[cell], self.number) != self.number {
            match board.occupants[cell] {
                Some(place) => self.pieces.push(place),
                None => self.cells.push(cell),
            }
        }
    }

    fn needs_work(&self, level: &Level) -> bool {
        self.pieces.iter().any(|&place| !level.homes.allowed[place])
            || self.cells.iter().any(|&cell| level.homes.required[cell])
    }

    /// PI-corral pruning. If a corral must be opened, and whatever push opens it goes inward and can be made now, then
    /// that push may as well come first. That keeps the cost of the pushes, but not the length of the walks. The board
    /// must be explored.
    pub fn narrow(&mut self, board: &Board, pushes: &mut Vec<usize>) {
        if board.level.forbids_positions() {
            return;
        }
        let (first, mut from) = (self.number + 1, 0);
        while let Some(seed) = self.begin(board, from, first) {
            from = seed + 1;
            if self.close(board) && self.needs_work(board.level) && self.inward.len() < pushes.len() {
                pushes.clone_from(&self.inward);
            }
        }
    }

    /// Grows the corral until every push of its pieces is either inward and legal, or blocked by the corral itself.
    fn close(&mut self, board: &Board) -> bool {
        let (level, mut done) = (board.level, 0);
        while let Some(&place) = self.pieces.get(done) {
            done += 1;
            for push in level.pushes_from(place) {
                let to = level.cell_of[push.to];
                if self.has(push.stand) || self.has(to) && board.occupants[to].is_some() {
                    continue;
                }
                match (board.reach.has(push.stand), board.reach.has(to)) {
                    (true, true) => return false,
                    (true, false) => self.add(board, to),
                    (false, _) => self.add(board, push.stand),
                }
            }
        }
        let pushes = self.pieces.iter().flat_map(|&place| level.leaving(place));
        self.inward.clear();
        self.inward.extend(pushes.filter(|&push| board.can_make(&level.pushes[push])));
        true
    }

    /// Whether some corral's pieces could not get out or home even if they were alone. The board must be explored.
    pub fn has_dead(&mut self, board: &Board) -> bool {
        let (level, first, mut from) = (board.level, self.number + 1, 0);
        while let Some(seed) = self.begin(board, from, first) {
            from = seed + 1;
            // Pieces that lean on the fence are often what keeps it shut.
            for nth in 0..self.pieces.len() {
                for &next in level.steps.next(level.cell_of[self.pieces[nth]]) {
                    if board.occupants[next].is_some() {
                        self.mark(board, next);
                    }
                }
            }
            if self.pieces.iter().all(|&place| level.homes.allowed[place]) {
                continue;
            }
            self.pieces.sort_unstable();
            self.trial.set(&self.pieces, board.position.walker);
            self.trial.normalise();
            let is_dead = match self.verdicts.get(&self.trial.position) {
                Some(&is_dead) => is_dead,
                None => self.judge(),
            };
            if is_dead {
                return true;
            }
        }
        false
    }

    /// Searches on from the trial board, and forgets each piece that is pushed to where the walker could go at first.
    fn judge(&mut self) -> bool {
        if self.verdicts.len() >= MOST_VERDICTS {
            self.verdicts.clear();
        }
        let start = self.trial.position.clone();
        let is_dead = self.is_hopeless(&start);
        self.verdicts.insert(start, is_dead);
        is_dead
    }

    fn is_hopeless(&mut self, start: &Position) -> bool {
        let (trial, mut pushes) = (&mut self.trial, Vec::new());
        let level = trial.level;
        trial.explore();
        let is_outside: Vec<bool> = (0..level.cells).map(|cell| trial.reach.has(cell)).collect();
        let (mut open, mut seen) = (vec![start.clone()], HashSet::default());
        while let Some(mut position) = open.pop() {
            trial.set(&position.pieces, position.walker);
            trial.explore();
            self.searched += 1;
            position.walker = trial.reach.least();
            if !seen.insert(position) {
                continue;
            }
            if trial.are_all_home() || seen.len() > MOST_POSITIONS {
                return false;
            }
            trial.legal_pushes(&mut pushes);
            pushes.sort_by_key(|&push| is_outside[level.cell_of[level.pushes[push].to]]);
            for push in pushes.iter().map(|&push| &level.pushes[push]) {
                trial.shift(push.from, push.to, push.end);
                if !trial.is_frozen_astray(push.to) {
                    let mut next = trial.position.clone();
                    next.pieces.retain(|&place| !is_outside[level.cell_of[place]]);
                    open.push(next);
                }
                trial.shift(push.to, push.from, push.stand);
            }
        }
        true
    }
}
