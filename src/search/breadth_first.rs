//! Searches in which all moves cost the same: from the start, and from both ends.

use super::sweep::{Aim, Sweep};
use super::{Expander, Finding, Price, Seen, Sharding, Space, Successors, Width, room_for_path};
use crate::host::{Budget, Stop};

/// Codes of one word repay their making from so many times the states at which a search is sharded. Longer ones only save
/// memory, and so wait.
const SHARDINGS_TO_CODE: u64 = 8;
const SHARDINGS_TO_LONG_CODES: u64 = 64;

/// A search that can be paused, so that a planner may try something else in between.
pub struct BreadthFirst<'a> {
    budget: &'a Budget,
    move_cost: u64,
    forward: Sweep<'a>,
    /// Over the reversed moves, from every goal.
    backward: Option<Sweep<'a>>,
    /// The number of states at which to try a shorter form.
    codes_from: u64,
    sharding: Sharding,
}

impl<'a> BreadthFirst<'a> {
    /// The start must not be a goal.
    pub fn new(
        (space, start): (&'a dyn Space, &[u64]),
        reversed: Option<(&'a dyn Space, &[u64])>,
        move_cost: u64,
        sharding: Sharding,
        budget: &'a Budget,
    ) -> Result<BreadthFirst<'a>, Stop> {
        let sweep = |space, seeds| Sweep::new(space, seeds, true, sharding, budget);
        let backward = reversed.map(|(space, goals)| sweep(space, goals)).transpose()?;
        Ok(BreadthFirst {
            budget,
            move_cost,
            forward: sweep(space, start)?,
            backward,
            codes_from: sharding.0 * SHARDINGS_TO_CODE,
            sharding,
        })
    }

    pub fn seen(&self) -> u64 {
        self.forward.seen() + self.backward.as_ref().map_or(0, Sweep::seen)
    }

    /// No solution has this many moves or fewer.
    fn ruled_out(&self) -> usize {
        self.forward.depth() + self.backward.as_ref().map_or(0, Sweep::depth)
    }

    /// No solution has a lower price.
    pub fn bound(&self) -> Price {
        Price::of_moves(self.ruled_out() + 1, self.move_cost)
    }

    /// How many states the next layer is made from.
    pub fn frontier_len(&self) -> u64 {
        let words = |sweep: &Sweep| sweep.frontier().1.len();
        let least = self.backward.as_ref().map_or(usize::MAX, words).min(words(&self.forward));
        (least / self.forward.space().words()) as u64
    }

    fn is_backward_next(&self) -> bool {
        self.backward.as_ref().is_some_and(|sweep| sweep.frontier().1.len() < self.forward.frontier().1.len())
    }

    /// Goes on until it has an answer, or has seen so many states.
    pub fn run(&mut self, states: u64) -> Result<Finding, Stop> {
        while self.seen() < states {
            self.budget.prove(self.bound().cost);
            if self.seen() >= self.codes_from {
                self.shorten_states()?;
            }
            let (is_backward, moves) = (self.is_backward_next(), self.ruled_out() + 1);
            let (near, far) = match &mut self.backward {
                Some(backward) if is_backward => (backward, Some(&self.forward)),
                backward => (&mut self.forward, backward.as_ref()),
            };
            if near.frontier().1.is_empty() {
                return Ok(Finding::Exhausted(near.seen()));
            }
            let mut found = None;
            near.advance(far.map_or(Aim::Goals, Aim::Meeting), &mut |index| found.replace(index).is_none())?;
            if let Some(index) = found {
                let _room = room_for_path(moves, near.space().words(), self.budget)?;
                let path = near.path_back(index).into_iter().rev().collect();
                return Ok(self.joined(path, is_backward));
            }
        }
        Ok(Finding::Unfinished)
    }

    fn shorten_states(&mut self) -> Result<(), Stop> {
        self.codes_from = u64::MAX;
        let Some(coding) = self.forward.coding().filter(|_| self.backward.iter().all(|sweep| sweep.coding().is_some()))
        else {
            return Ok(());
        };
        let later = self.sharding.0 * SHARDINGS_TO_LONG_CODES;
        let bytes_by_then = later * self.forward.space().words() as u64 * 8 * 8;
        if coding.words() > 1 && self.seen() < later && self.budget.resources.could_hold(bytes_by_then) {
            self.codes_from = later;
            return Ok(());
        }
        // Half way through, the two ends would not match: so the room is made sure of first.
        if self.budget.reserve(self.seen() as usize * coding.words() * 8 * 6).is_err() {
            return Ok(());
        }
        self.backward.iter_mut().chain([&mut self.forward]).try_for_each(|sweep| sweep.encode(coding))
    }

    /// Completes a path from one end whose last state the other end has seen.
    fn joined(&self, mut path: Vec<Vec<u64>>, is_backward: bool) -> Finding {
        let far = if is_backward { Some(&self.forward) } else { self.backward.as_ref() };
        if let Some(far) = far {
            let meeting = path.pop().expect("a path has a state");
            path.extend(far.path_back(far.index_of(&meeting)));
        }
        if is_backward {
            path.reverse();
        }
        let price = Price::of_moves(path.len() - 1, self.move_cost);
        Finding::Path(path.into_iter().map(|state| self.forward.space().decoded(state)).collect(), price)
    }

    /// Once memory has run out: looks further and further past the last layer, depth first, storing nothing.
    /// The time for that grows exponentially, so it gives up after a few times the work done so far.
    pub fn overshoot(&self) -> Result<Finding, Stop> {
        const EFFORT: u64 = 8;
        let is_backward = self.is_backward_next();
        let (near, far) = match &self.backward {
            Some(backward) if is_backward => (backward, Some(&self.forward)),
            backward => (&self.forward, backward.as_ref()),
        };
        let (space, (first, frontier)) = (near.space(), near.frontier());
        let mut dive = Dive {
            expander: space.expander(self.budget),
            words: space.words(),
            near,
            far,
            budget: self.budget,
            work: 0,
        };
        for plies in 1.. {
            if dive.work > self.seen() * EFFORT {
                break;
            }
            let work_before = dive.work;
            if let Some((root, mut rest)) = dive.down(frontier, plies, true, self.seen() * EFFORT * 2)? {
                let _room = room_for_path(self.ruled_out() + plies, space.words(), self.budget)?;
                rest.extend(near.path_back(first + root));
                return Ok(self.joined(rest.into_iter().rev().collect(), is_backward));
            }
            if dive.work > self.seen() * EFFORT * 2 || dive.work == work_before {
                break;
            }
            self.budget.prove(Price::of_moves(self.ruled_out() + plies + 1, self.move_cost).cost);
        }
        Ok(Finding::Unfinished)
    }
}

struct Dive<'s, 'a> {
    expander: Box<dyn Expander + 'a>,
    words: usize,
    near: &'s Sweep<'a>,
    far: Option<&'s Sweep<'a>>,
    budget: &'a Budget,
    work: u64,
}

/// The index of a state, and a path from its aim back to just after it.
type Descent = Option<(usize, Vec<Vec<u64>>)>;

impl Dive<'_, '_> {
    fn down(&mut self, states: &[u64], plies: usize, is_first: bool, most_work: u64) -> Result<Descent, Stop> {
        const BATCH: usize = 64;
        let (mut next, mut hits) = (Successors::default(), Vec::new());
        for (batch, states) in states.chunks(BATCH * self.words).enumerate() {
            if self.work > most_work || plies > crate::text::limits::NESTING {
                self.work = u64::MAX / 2;
                break;
            }
            next.clear();
            hits.clear();
            self.expander.expand(states, &mut next)?;
            self.work += next.sources.len() as u64;
            self.budget.tally(states.len() / self.words, next.sources.len());
            self.budget.count(next.sources.len())?;
            let found = if plies == 1 {
                match self.far {
                    Some(far) => far.visited().members(&next.states, &mut hits),
                    None => self.expander.goals(&next.states, self.words, &mut hits)?,
                }
                hits.first().map(|&index| (index, Vec::new()))
            } else {
                // Part of the first ply was stored before memory ran out, and must not be taken for old.
                if !is_first {
                    self.near.visited().members(&next.states, &mut hits);
                }
                for &old in hits.iter().rev() {
                    next.sources.swap_remove(old);
                    next.states.copy_within(next.sources.len() * self.words.., old * self.words);
                    next.states.truncate(next.sources.len() * self.words);
                }
                self.down(&next.states, plies - 1, false, most_work)?
            };
            if let Some((index, mut path)) = found {
                path.push(self.words.nth(&next.states, index).to_vec());
                return Ok(Some((batch * BATCH + next.sources[index] as usize, path)));
            }
        }
        Ok(None)
    }
}
