//! IDA*. It stores no states, and its path is the first of the optimal ones in the order of moves, whatever the
//! estimates and the threads.

use std::collections::VecDeque;

use crate::host::{Budget, Stop};

/// A subtree that is larger hands back what is left of it, as smaller subtrees.
const SUBTREE_NODES: u64 = 1 << 15;
const MOST_SUBTREES_AT_ONCE: u64 = 256;
/// The search recurses.
const MOST_MOVES: usize = 1000;

/// A state that moves are made on and taken back from, with an estimate that is kept up as they are.
pub trait Tree: Clone + Send + Sync {
    /// Never more than the length of the way to a goal; `u32::MAX` if there is none.
    fn estimate(&self) -> u32;

    fn is_goal(&self) -> bool;

    /// Visits each child through which a goal may be `within` a length, with the number of its move and the length of
    /// that, which is not zero; and perhaps others. The numbers ascend. It may leave out a move that no first optimal
    /// path makes.
    fn each_child(&mut self, within: u32, visit: impl FnMut(&mut Self, u32, u32));

    /// At most the least by which a child that was passed over was too far, and not zero.
    fn least_excess(&self) -> u32;
}

pub enum Iteration {
    /// The numbers of the moves, and their length.
    Path(Vec<u32>, u32),
    Exhausted,
    TooDeep,
    Unfinished,
}

/// A solution. The least is the best: by length, then by moves, then in the order of moves.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    length: u32,
    moves: usize,
    path: Vec<u32>,
}

/// A search that can be paused.
#[derive(Default)]
pub struct Deepening {
    /// All moves have length one.
    is_even: bool,
    /// No solution is shorter.
    bound: u32,
    /// This iteration finds every solution up to this length.
    limit: u32,
    /// By how much the limit runs ahead of the bound, where the least step would repeat nearly all the work.
    lead: u32,
    excess: u32,
    /// The paths to the subtrees that are left of this iteration, in the order of moves.
    pending: VecDeque<Vec<u32>>,
    best: Option<Found>,
    nodes: u64,
    /// The nodes before this iteration, and before the last.
    marks: [u64; 2],
}

/// The search of one subtree.
struct Descent {
    path: Vec<u32>,
    limit: u32,
    excess: u32,
    nodes: u64,
    best: Option<Found>,
    /// What is left for later, once the subtree has had its share of nodes.
    pending: Vec<Vec<u32>>,
    /// Any solution within the limit is optimal.
    is_tight: bool,
    is_too_deep: bool,
}

impl Deepening {
    pub fn new(is_even: bool) -> Deepening {
        Deepening { is_even, excess: u32::MAX, pending: VecDeque::from([Vec::new()]), ..Deepening::default() }
    }

    pub fn bound(&self) -> u32 {
        self.bound
    }

    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    /// Goes on for about so many nodes. From one call to the next the root's estimates may change, but not its moves.
    pub fn run(&mut self, root: &impl Tree, nodes: u64, budget: &Budget) -> Result<Iteration, Stop> {
        let pause = self.nodes.saturating_add(nodes.max(1));
        while self.nodes < pause {
            if self.pending.is_empty() {
                match self.best.take() {
                    Some(best) => return Ok(Iteration::Path(best.path, best.length)),
                    None if self.excess == u32::MAX => return Ok(Iteration::Exhausted),
                    None if self.limit.saturating_add(self.excess) > u32::MAX / 4 => return Ok(Iteration::TooDeep),
                    None => self.deepen(),
                }
            }
            let count = (self.nodes / SUBTREE_NODES).clamp(1, MOST_SUBTREES_AT_ONCE).min(self.pending.len() as u64);
            let (limit, is_tight) = (self.best.as_ref().map_or(self.limit, |best| best.length), self.is_even);
            let descent = |path| Descent::new(path, limit, is_tight);
            let mut descents: Vec<Descent> = self.pending.drain(..count as usize).map(descent).collect();
            budget.for_each(&mut descents, &|_, descent| {
                descent.follow(&mut root.clone(), 0, 0);
                // A tree makes only the children that are within the limit, and those are expanded.
                budget.tally(descent.nodes as usize, descent.nodes as usize);
                budget.count(descent.nodes as usize)
            })?;
            for descent in descents.into_iter().rev() {
                if descent.is_too_deep {
                    return Ok(Iteration::TooDeep);
                }
                if is_tight && descent.best.is_some() {
                    self.pending.clear();
                }
                (self.nodes, self.excess) = (self.nodes + descent.nodes, self.excess.min(descent.excess));
                self.best = self.best.take().into_iter().chain(descent.best).min();
                descent.pending.into_iter().rev().for_each(|path| self.pending.push_front(path));
            }
        }
        Ok(Iteration::Unfinished)
    }

    fn deepen(&mut self) {
        let (last, before) = (self.nodes - self.marks[0], self.marks[0] - self.marks[1]);
        if !self.is_even && last < 3 * before {
            self.lead = self.lead + self.lead / 2 + 1;
        } else if last > 6 * before {
            self.lead /= 2;
        }
        self.bound = self.limit + self.excess;
        (self.limit, self.excess, self.marks) = (self.bound + self.lead, u32::MAX, [self.nodes, self.marks[0]]);
        self.pending.push_back(Vec::new());
    }
}

impl Descent {
    fn new(path: Vec<u32>, limit: u32, is_tight: bool) -> Descent {
        Descent {
            path,
            limit,
            excess: u32::MAX,
            nodes: 0,
            best: None,
            pending: Vec::new(),
            is_tight,
            is_too_deep: false,
        }
    }

    /// Makes the moves to the subtree, and searches it.
    fn follow<T: Tree>(&mut self, tree: &mut T, depth: usize, length: u32) {
        match tree.estimate() {
            u32::MAX => return,
            estimate if length + estimate > self.limit => return self.excess = length + estimate - self.limit,
            _ => {}
        }
        let within = self.limit - length;
        match self.path.get(depth).copied() {
            Some(wanted) => tree.each_child(within, |child, number, step| {
                if number == wanted {
                    self.follow(child, depth + 1, length + step);
                }
            }),
            None => self.down(tree, length),
        }
        self.excess = self.excess.min(tree.least_excess());
    }

    fn down<T: Tree>(&mut self, tree: &mut T, length: u32) {
        self.nodes += 1;
        if tree.estimate() == 0 && tree.is_goal() {
            let found = Found { length, moves: self.path.len(), path: self.path.clone() };
            self.best = self.best.take().into_iter().chain([found]).min();
            // With even moves the limit is the bound, and a limit of zero then ends the search of this subtree.
            self.limit = if self.is_tight { 0 } else { length };
            return;
        }
        if self.path.len() == MOST_MOVES {
            return self.is_too_deep = true;
        }
        tree.each_child(
            self.limit - length,
            #[inline(always)]
            |child, number, step| {
                let whole = length + step + child.estimate();
                if whole > self.limit {
                    return self.excess = self.excess.min(whole - self.limit);
                }
                self.path.push(number);
                if self.nodes < SUBTREE_NODES {
                    self.down(child, length + step);
                } else {
                    self.pending.push(self.path.clone());
                }
                self.path.pop();
            },
        );
    }
}
