//! One position, spread out over the cells.

use super::graph::Flood;
use super::level::{Cell, Level, Place, Position, Push};
use crate::host::Stop;

pub struct Board<'a> {
    pub level: &'a Level,
    pub position: Position,
    /// By cell.
    pub occupants: Vec<Option<Place>>,
    /// Where the walker could go at the last [`Board::explore`].
    pub reach: Flood,
    spare: Flood,
    /// By cell, and false between calls.
    is_stuck: Vec<bool>,
    stuck: Vec<Place>,
}

impl<'a> Board<'a> {
    pub fn new(level: &'a Level) -> Board<'a> {
        Board {
            level,
            position: Position::default(),
            occupants: vec![None; level.cells],
            reach: Flood::new(level.cells),
            spare: Flood::new(level.cells),
            is_stuck: vec![false; level.cells],
            stuck: Vec::new(),
        }
    }

    #[inline]
    fn replace(&mut self, change: impl FnOnce(&mut Position)) {
        self.level.cells_of(&self.position.pieces).for_each(|cell| self.occupants[cell] = None);
        change(&mut self.position);
        self.position.pieces.iter().for_each(|&place| self.occupants[self.level.cell_of[place]] = Some(place));
    }

    pub fn load(&mut self, state: &[u64]) {
        let level = self.level;
        self.replace(|position| level.unpack(state, position));
    }

    /// It may have fewer pieces than the level.
    pub fn set(&mut self, pieces: &[Place], walker: Cell) {
        self.replace(|position| {
            pieces.clone_into(&mut position.pieces);
            position.walker = walker;
        });
    }

    #[inline]
    pub fn shift(&mut self, from: Place, to: Place, walker: Cell) {
        self.occupants[self.level.cell_of[from]] = None;
        self.occupants[self.level.cell_of[to]] = Some(to);
        self.position.shift(from, to);
        self.position.walker = walker;
    }

    pub fn explore(&mut self) {
        self.reach.fill(&self.level.steps, self.position.walker, self.level.cells_of(&self.position.pieces));
    }

    /// Puts the walker on the first of the cells that it can walk to and back from.
    pub fn normalise(&mut self) {
        self.spare.fill(&self.level.two_way, self.position.walker, self.level.cells_of(&self.position.pieces));
        self.position.walker = self.spare.least();
    }

    #[inline]
    pub fn is_clear(&self, push: &Push) -> bool {
        push.clear.iter().all(|&cell| self.occupants[cell].is_none())
    }

    #[inline]
    pub fn can_make(&self, push: &Push) -> bool {
        self.reach.has(push.stand)
            && self.is_clear(push)
            && push.stops.iter().all(|&cell| self.occupants[cell].is_some())
    }

    /// Replaces `pushes` by the indices of those that the walker can go and make.
    pub fn legal_pushes(&self, pushes: &mut Vec<usize>) {
        pushes.clear();
        for &place in &self.position.pieces {
            pushes.extend(self.level.leaving(place).filter(|&push| self.can_make(&self.level.pushes[push])));
        }
    }

    pub fn are_all_home(&self) -> bool {
        self.position.pieces.iter().all(|&place| self.level.homes.allowed[place])
    }

    pub fn is_goal(&self) -> Result<bool, Stop> {
        let is_at_exit = self.level.homes.exit.is_none_or(|exit| exit == self.position.walker);
        Ok(is_at_exit && self.fills_homes() && self.meets_terms()?)
    }

    /// Whether at most a walk is left to do. It may explore the board.
    pub fn can_finish(&mut self) -> Result<bool, Stop> {
        if !self.fills_homes() {
            return Ok(false);
        }
        self.explore();
        Ok(self.level.homes.exit.is_none_or(|exit| self.reach.has(exit)) && self.meets_terms()?)
    }

    fn fills_homes(&self) -> bool {
        let mut cells = self.level.homes.required.iter().zip(&self.occupants);
        self.are_all_home() && cells.all(|(required, held)| !required || held.is_some())
    }

    /// The terms see the walker on the exit. Unless it can get there, they may raise an error that no play meets.
    fn meets_terms(&self) -> Result<bool, Stop> {
        self.level.terms.as_ref().map_or(Ok(true), |terms| terms.is_goal(&self.occupants))
    }

    pub fn is_forbidden(&self) -> Result<bool, Stop> {
        self.level.terms.as_ref().map_or(Ok(false), |terms| terms.forbids(&self.occupants))
    }

    /// The pieces that can never move again: the largest set in which every push of a member is blocked by a member.
    pub fn frozen(&mut self) -> &[Place] {
        let Board { level, is_stuck, stuck, .. } = self;
        stuck.clone_from(&self.position.pieces);
        level.cells_of(stuck).for_each(|cell| is_stuck[cell] = true);
        loop {
            let before = stuck.len();
            stuck.retain(|&place| {
                let is_blocked = |push: &Push| push.clear.iter().any(|&cell| is_stuck[cell]);
                let stays = level.pushes_from(place).iter().all(is_blocked);
                is_stuck[level.cell_of[place]] = stays;
                stays
            });
            if stuck.len() == before {
                level.cells_of(stuck).for_each(|cell| is_stuck[cell] = false);
                return stuck;
            }
        }
    }

    /// Whether the piece that has just come to a place has left one frozen away from home.
    pub fn is_frozen_astray(&mut self, moved: Place) -> bool {
        let level = self.level;
        !level.pushes_from(moved).iter().any(|push| self.is_clear(push))
            && self.frozen().iter().any(|&place| !level.homes.allowed[place])
    }
}
