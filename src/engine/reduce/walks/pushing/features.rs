//! Finds any solution: several [`Scout`]s search forward and backward in turns, until one arrives or two meet.

use itertools::Itertools;

use super::board::Board;
use super::graph::Cuts;
use super::level::{Cell, Level, Push};
use super::packing::{Stage, all_at_once, packing_order};
use super::scout::{Link, Scout};
use crate::engine::machine::Direction;
use crate::host::{Budget, Reservation, Stop};
use crate::search::Store;

pub enum Outcome {
    Solved(Vec<Push>),
    /// A proof that there is no solution: a forward search has been through so many positions, and has none left.
    Exhausted(u64),
    Unfinished,
}

struct Member<'a> {
    scout: Scout<'a>,
    direction: Direction,
    /// Its part of the work.
    share: u64,
    /// The walker's cells at its start that it has not taken in yet.
    roots: Vec<Cell>,
}

pub struct FeatureSearch<'a> {
    budget: &'a Budget,
    store: Store,
    members: Vec<Member<'a>>,
    work: u64,
    /// Those of the packing order, if one was sought.
    pub stages: Option<usize>,
    memory: Reservation,
}

/// A cell in each of the regions from which the walker could make a first move.
fn regions(level: &Level) -> Vec<Cell> {
    let (mut board, mut cuts) = (Board::new(level), Cuts::default());
    board.set(&level.start.pieces, level.start.walker);
    cuts.survey(&level.two_way, level.cells, level.cells_of(&level.start.pieces));
    let first =
        level.start.pieces.iter().flat_map(|&piece| level.pushes_from(piece)).filter(|push| board.is_clear(push));
    first.map(|push| cuts.region(level.cell_of[push.from], push.stand)).sorted().dedup().collect()
}

impl<'a> FeatureSearch<'a> {
    pub fn new(level: &'a Level, backward: Option<&'a Level>, budget: &'a Budget) -> FeatureSearch<'a> {
        let member = |level: &'a Level, direction, share, order: Vec<Stage>, roots: &[Cell]| Member {
            scout: Scout::new(level, order),
            direction,
            share,
            roots: roots.to_vec(),
        };
        let first = [level.start.walker];
        let mut members = vec![member(level, Direction::Forward, 1, all_at_once(level), &first)];
        let mut stages = None;
        if let Some(backward) = backward {
            let last = level.homes.exit.map_or_else(|| regions(backward), |exit| vec![exit]);
            let order = packing_order(backward, &last);
            stages = Some(order.len());
            members.extend([
                member(level, Direction::Forward, 4, order, &first),
                member(backward, Direction::Backward, 2, packing_order(level, &first), &last),
                member(backward, Direction::Backward, 1, all_at_once(backward), &last),
            ]);
        }
        let (store, memory) = (Store::new(level.words(), 0, budget), budget.resources.reservation());
        FeatureSearch { budget, store, members, work: 0, stages, memory }
    }

    /// All the work so far.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// Goes on until it has an answer, or has done so much more work.
    pub fn run(&mut self, work: u64) -> Result<Outcome, Stop> {
        let pause = self.work.saturating_add(work);
        while self.work < pause {
            let lag = |member: &Member| member.scout.advisor.work / member.share;
            let nth = self.members.iter().position_min_by_key(lag).expect("one goes forward");
            let Member { scout, direction, roots, .. } = &mut self.members[nth];
            let (level, before) = (scout.advisor.board.level, scout.advisor.work);
            let link = if let Some(walker) = roots.pop() {
                scout.advisor.board.set(&level.start.pieces, walker);
                None
            } else if let Some(link) = scout.make_next_move(&self.store) {
                Some(link)
            } else if *direction == Direction::Forward {
                return Ok(Outcome::Exhausted(scout.positions() as u64));
            } else {
                self.members.remove(nth);
                continue;
            };
            scout.advisor.work += 1 + level.cells as u64 / 4;
            if let Some(pushes) = self.arrive(nth, link)? {
                return Ok(Outcome::Solved(pushes));
            }
            self.work += self.members[nth].scout.advisor.work - before;
        }
        Ok(Outcome::Unfinished)
    }

    /// Takes in the position on a member's board, and returns the solution if that makes one.
    fn arrive(&mut self, nth: usize, link: Option<Link>) -> Result<Option<Vec<Push>>, Stop> {
        let held = self.members.iter().map(|member| member.scout.bytes() + member.scout.advisor.distance_bytes).sum();
        self.memory.cover(held)?;
        let Member { ref mut scout, direction, .. } = self.members[nth];
        let (board, mut numbers) = (&mut scout.advisor.board, Vec::new());
        if link.is_some() && board.is_forbidden()? {
            return Ok(None);
        }
        board.normalise();
        self.store.number_all(&board.level.packed(&board.position), &mut numbers)?;
        let (level, state, is_goal) = (board.level, numbers[0], direction == Direction::Forward && board.can_finish()?);
        if scout.knows(state) {
            return Ok(None);
        }
        self.budget.count(1)?;
        scout.add(state, link);
        if is_goal {
            return Ok(Some(scout.pushes_to(state, &self.store)));
        }
        let met = self.members.iter().position(|other| other.direction != direction && other.scout.knows(state));
        Ok(met.map(|other| {
            let (ahead, behind) = if direction == Direction::Forward { (nth, other) } else { (other, nth) };
            let mut pushes = self.members[ahead].scout.pushes_to(state, &self.store);
            let pulls = self.members[behind].scout.pushes_to(state, &self.store);
            pushes.extend(pulls.iter().rev().map(|pull| level.undoing(pull)));
            pushes
        }))
    }
}
