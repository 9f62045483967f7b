//! How much the solutions from a state rely on the moves of each name.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;

use super::build::Rivals;
use super::usage::names;
use super::{Node, Pace, Prospects, START, StateGraph};
use crate::engine::solve::Solution;
use crate::host::{Reservation, Stop};
use crate::puzzle::Puzzle;

/// What the moves of one name are in a solution.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Share {
    pub name: String,
    pub moves: u64,
    pub cost: u64,
}

impl Share {
    /// One for each name, in the order of the spec, from the moves as the numbers of their names with their costs.
    fn all(puzzle: &Puzzle, moves: impl Iterator<Item = (usize, u64)>) -> Vec<Share> {
        let mut shares: Vec<Share> =
            names(puzzle).map(|name| Share { name: name.clone(), moves: 0, cost: 0 }).collect();
        for (name, cost) in moves {
            shares[name].moves += 1;
            shares[name].cost = shares[name].cost.saturating_add(cost);
        }
        shares
    }

    pub fn of_solution(puzzle: &Puzzle, solution: &Solution) -> Vec<Share> {
        let numbers = super::usage::name_numbers(puzzle);
        Share::all(puzzle, solution.moves.iter().map(|(play, cost)| (numbers[play.index], *cost)))
    }
}

/// The fewest moves from each state to a goal, by some of the moves.
pub struct Distances {
    moves: Vec<u32>,
    _memory: Reservation,
}

impl Distances {
    const NONE: u32 = u32::MAX;

    pub fn get(&self, node: Node) -> Option<u64> {
        Some(self.moves[node as usize]).filter(|&moves| moves != Distances::NONE).map(u64::from)
    }
}

impl StateGraph<'_> {
    pub fn distances_without(&self, name: &str) -> Result<Distances, Stop> {
        let left_out = names(self.game.puzzle).position(|own| own == name);
        let memory = self.budget.reserve(self.states() * 2 * size_of::<Node>())?;
        let (mut moves, mut pace) = (vec![Distances::NONE; self.states()], Pace::new(self.budget));
        let mut queue: VecDeque<Node> = self.states.goals.ones().map(|goal| goal as Node).collect();
        queue.iter().for_each(|&goal| moves[goal as usize] = 0);

        while let Some(node) = queue.pop_front() {
            pace.tick()?;
            for &earlier in self.backward.of(node) {
                let is_gone = |name| self.states.makers(self.edge(earlier, node)).are_only(name);
                if moves[earlier as usize] == Distances::NONE && !left_out.is_some_and(is_gone) {
                    moves[earlier as usize] = moves[node as usize] + 1;
                    queue.push_back(earlier);
                }
            }
        }
        Ok(Distances { moves, _memory: memory })
    }
}

impl Prospects<'_> {
    /// In one optimal solution from a state.
    pub fn shares(&self, node: Node) -> Vec<Share> {
        let graph = self.graph;
        let step = |from: Node| Some((from, self.best_successors(from).next()?));
        let edges = std::iter::successors(step(node), |&(_, to)| step(to)).map(|(from, to)| graph.edge(from, to));
        Share::all(graph.game.puzzle, edges.map(|edge| (graph.states.makers(edge).name, graph.states.costs.get(edge))))
    }

    /// The names of the moves that are in every optimal solution. The start must have one.
    pub(super) fn unavoidable_names(&self) -> Result<Vec<String>, Stop> {
        let mut found = Vec::new();
        for (number, share) in self.shares(START).into_iter().enumerate() {
            if share.moves > 0 && !self.is_optimal_without(number)? {
                found.push(share.name);
            }
        }
        Ok(found)
    }

    fn is_optimal_without(&self, name: usize) -> Result<bool, Stop> {
        let graph = self.graph;
        let _memory = graph.budget.reserve(graph.states() * size_of::<Node>())?;
        let (mut seen, mut pace) = (FixedBitSet::with_capacity(graph.states()), Pace::new(graph.budget));
        let mut open = vec![START];
        while let Some(node) = open.pop() {
            pace.tick()?;
            if self.price(node).is_some_and(|price| price.moves == 0) {
                return Ok(true);
            }
            for next in self.best_successors(node) {
                let makers = graph.states.makers(graph.edge(node, next));
                if (makers.name != name || makers.rivals == Rivals::AsCheap) && !seen.put(next as usize) {
                    open.push(next);
                }
            }
        }
        Ok(false)
    }
}
