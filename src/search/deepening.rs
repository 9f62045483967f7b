//! One iteration of IDA*, for moves that all cost the same. It stores no states.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::host::{Budget, Stop};

/// A state that moves are made on and taken back from.
pub trait Tree: Clone + Send + Sync {
    fn is_goal(&self) -> bool;

    /// Visits, always in the same order, each child from which a goal may be `within` so many moves, until `visit`
    /// returns true. `last` is the move that led here: one that only undoes it may be left out.
    fn any_child(&mut self, last: Option<u32>, within: u32, visit: impl FnMut(&mut Self, u32) -> bool) -> bool;

    /// The least by which a child that was passed over needed more moves than it had.
    fn least_excess(&self) -> u32;
}

pub enum Iteration {
    Path(Vec<u32>),
    /// There is no solution with fewer moves than this; `u32::MAX` if there is none at all.
    AtLeast(u32),
    Unfinished,
}

/// The first path, in the order of moves, that reaches a goal in exactly `bound` moves; no shorter one may exist.
/// `work` counts states, and the search is left unfinished once that passes `most_work`.
pub fn deepen(
    root: &impl Tree,
    bound: u32,
    work: &AtomicU64,
    most_work: u64,
    budget: &Budget,
) -> Result<Iteration, Stop> {
    const SUBTREES: usize = 512;
    let mut subtrees = vec![(root.clone(), Vec::new())];
    let (mut left, excess) = (bound, AtomicU32::new(u32::MAX));
    while left > 0 && (1..SUBTREES).contains(&subtrees.len()) {
        left -= 1;
        for (mut tree, moves) in std::mem::take(&mut subtrees) {
            tree.any_child(moves.last().copied(), left, |child, step| {
                subtrees.push((child.clone(), [&moves[..], &[step]].concat()));
                false
            });
            excess.fetch_min(tree.least_excess(), Relaxed);
        }
    }
    let search = |(tree, moves): &(_, Vec<u32>)| {
        let mut tree = Clone::clone(tree);
        let mut descent =
            Descent { path: Vec::new(), excess: u32::MAX, uncounted: 0, work, most_work, budget, end: None };
        let is_over = descent.count() || descent.down(&mut tree, moves.last().copied(), left) || descent.count();
        excess.fetch_min(descent.excess.min(Tree::least_excess(&tree)), Relaxed);
        let path = || moves.iter().chain(descent.path.iter().rev()).copied().collect();
        is_over.then(|| descent.end.take().unwrap_or_else(|| Ok(Iteration::Path(path()))))
    };
    let is_long = work.load(Relaxed) > 1 << 16;
    let end = if is_long { budget.find_first(&subtrees, search) } else { subtrees.iter().find_map(search) };
    end.unwrap_or(Ok(Iteration::AtLeast(bound.saturating_add(excess.into_inner()))))
}

struct Descent<'a> {
    /// Backward, once a goal is found.
    path: Vec<u32>,
    excess: u32,
    uncounted: usize,
    work: &'a AtomicU64,
    most_work: u64,
    budget: &'a Budget,
    end: Option<Result<Iteration, Stop>>,
}

impl Descent<'_> {
    /// True if the search must end.
    fn count(&mut self) -> bool {
        let states = std::mem::take(&mut self.uncounted);
        let is_spent = self.work.fetch_add(states as u64, Relaxed) > self.most_work;
        self.end = self.budget.count(states).err().map(Err).or(is_spent.then_some(Ok(Iteration::Unfinished)));
        self.end.is_some()
    }

    fn down<T: Tree>(&mut self, tree: &mut T, last: Option<u32>, left: u32) -> bool {
        if left == 0 {
            self.excess = 1;
            return tree.is_goal();
        }
        self.uncounted += 1;
        if self.uncounted == 1 << 14 && self.count() {
            return true;
        }
        tree.any_child(last, left - 1, |child, step| {
            let is_over = self.down(child, Some(step), left - 1);
            if is_over {
                self.path.push(step);
            }
            is_over
        })
    }
}
