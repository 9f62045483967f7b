//! Which pieces share a pattern database, and what making those takes.

use itertools::Itertools;

use super::{Piece, Rearrangement, Shuffle};
use crate::engine::model::Values;

const MOST_ENTRIES: usize = 1 << 28;
pub const MOST_GROUPS: usize = 32;
pub const LARGEST_GROUP: usize = 8;

pub fn members(set: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

impl Rearrangement {
    /// The cells, in the first goal, of the pieces that differ from all others; less the token if it pays nothing, and
    /// less those whose places follow from the others'.
    fn singles(&self) -> Vec<usize> {
        let is_single =
            |cell: &usize| self.goals[0].iter().filter(|&&other| other == self.goals[0][*cell]).count() == 1;
        let is_idle = |cell: &usize| {
            if self.is_additive() {
                Some(self.goals[0][*cell]) == self.token
            } else {
                self.orbits.follows_another(*cell) && self.is_permutation()
            }
        };
        (0..self.cells()).filter(is_single).filter(|cell| !is_idle(cell)).collect()
    }

    /// The cells that a single piece can get to.
    pub(super) fn orbit_of(&self, piece: Piece) -> &[usize] {
        self.orbits.of(self.goals[0].iter().position(|&own| own == piece).unwrap_or(0))
    }

    /// For each move, how many of the pieces in the groups it can carry.
    pub(super) fn loads(&self) -> Vec<u32> {
        let singles: Values = self.singles().into_iter().map(|cell| self.goals[0][cell]).collect();
        let may_carry = |one: &Shuffle, from: usize| {
            (self.token.is_none() || one.at != from)
                && one.tests.iter().all(|&(cell, allowed)| cell != from || !(allowed & singles).is_empty())
        };
        self.moves.iter().map(|one| one.steps.iter().filter(|step| may_carry(one, step.0)).count() as u32).collect()
    }

    /// Whether each rationed move carries at most one piece of the groups, so that only one group can spend a ration.
    pub(super) fn are_rations_split(&self) -> bool {
        self.is_additive() && self.moves.iter().zip(self.loads()).all(|(one, load)| !one.is_rationed || load <= 1)
    }

    /// The size of the smallest groups, if pattern databases are of any use.
    pub fn least_group(&self) -> Option<usize> {
        /// Shared among more pieces, a move's length says next to nothing.
        const MOST_LOAD: u32 = 6;
        let (singles, load) = (self.singles().len(), self.loads().into_iter().max()?);
        match self.is_additive() {
            _ if singles < 3 => None,
            true => (load <= MOST_LOAD && self.cells() <= 64).then(|| singles.div_ceil(MOST_GROUPS - 1).max(2)),
            // Where no move carries two, the sum is never less.
            false => (load > 1).then_some(2),
        }
    }

    fn group_count(&self, size: usize) -> usize {
        const MOST_ALONE: usize = 4;
        let needed = self.singles().len().div_ceil(size);
        match self.is_additive() {
            true => needed,
            // Views of one group reach all the pieces.
            false if self.views.len() > needed => 1,
            false => needed.min(MOST_ALONE),
        }
    }

    /// The work of making tables with groups of a size, if they can be made at all.
    pub fn table_work(&self, size: usize) -> Option<u64> {
        let singles = self.singles();
        let places = singles.iter().map(|&cell| self.orbits.of(cell).len()).max()?;
        places.checked_pow(size as u32).filter(|&entries| entries <= MOST_ENTRIES / (self.rations + 1))?;
        if size > singles.len().min(LARGEST_GROUP) {
            return None;
        }
        let states =
            (0..size).map(|nth| places.saturating_sub(nth).max(1) as u64).product::<u64>() * (self.rations as u64 + 1);
        let all = if self.is_additive() {
            states * self.singles().len() as u64 / size as u64
        } else {
            states * self.group_count(size) as u64
        };
        // A layer is gone through once for each weight that its group has.
        let times = || {
            let weights = singles[..size].iter().cartesian_product(&self.moves);
            weights.map(|(&cell, one)| one.weights[usize::from(self.goals[0][cell])]).unique().count().div_ceil(2)
                as u64
        };
        Some(if self.is_sliding() { all * 3 / 4 * times() } else { all * self.moves.len() as u64 / 12 })
    }

    /// For each cell, the cells from which the token can come to it; or any piece, if there is no token.
    pub(super) fn arrivals(&self, counts: impl Fn(&Shuffle) -> bool) -> Vec<u64> {
        let mut arrivals = vec![0; self.cells()];
        let steps =
            self.moves.iter().filter(|one| counts(one)).flat_map(|one| one.steps.iter().map(move |step| (one, step)));
        let steps = steps.filter(|(one, step)| self.token.is_none() || step.0 == one.at);
        steps.for_each(|(_, &(from, to))| arrivals[to] |= 1 << from);
        arrivals
    }

    /// Pieces that end close together are in each other's way most, so they go together.
    pub(super) fn groups(&self, size: usize) -> Vec<Vec<Piece>> {
        let (mut left, goal) = (self.singles(), &self.goals[0]);
        let pieces = |cells: &[usize]| cells.iter().map(|&cell| goal[cell]).collect_vec();
        if !self.is_additive() {
            // The last group overlaps the one before, rather than be smaller.
            let group = |nth: usize| pieces(&left[left.len().saturating_sub((nth + 1) * size)..][..size]);
            return (0..self.group_count(size)).map(group).collect();
        }
        let (arrivals, token_home) = (
            self.arrivals(|one| !one.is_rationed),
            goal.iter().position(|&piece| Some(piece) == self.token).unwrap_or(0),
        );
        let distance = |from: usize, to: usize| {
            let wider = |&ring: &u64| Some(members(ring).fold(ring, |all, cell| all | arrivals[cell]));
            std::iter::successors(Some(1_u64 << from), wider)
                .take(self.cells())
                .take_while(|ring| ring >> to & 1 == 0)
                .count()
        };
        let mut groups = Vec::new();
        while !left.is_empty() {
            let mut group: Vec<usize> = Vec::new();
            while group.len() < size && !left.is_empty() {
                let remoteness = |&cell: &usize| {
                    let company = left.iter().filter(|&&other| arrivals[cell] >> other & 1 == 1).count();
                    let spread: usize = group.iter().map(|&own| distance(own, cell).pow(2)).sum();
                    (spread, std::cmp::Reverse(distance(token_home, cell)), company)
                };
                let nearest = left.iter().map(remoteness).position_min().unwrap_or(0);
                group.push(left.remove(nearest));
            }
            groups.push(pieces(&group));
        }
        groups
    }
}
