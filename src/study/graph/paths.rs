//! Where solutions must go, and where a player can go wrong.

use fixedbitset::FixedBitSet;

use super::build::Numbered;
use super::{Node, Pace, Prospects, START, StateGraph};
use crate::host::{Budget, Stop};

const NOWHERE: Node = Node::MAX;

impl Numbered {
    /// Whether a goal can be reached by the edges that are allowed, each given as its target and index.
    pub fn reaches_goal(&self, budget: &Budget, is_allowed: impl Fn(Node, usize) -> bool) -> Result<bool, Stop> {
        let _memory = budget.reserve(self.store.len() * size_of::<Node>())?;
        let (mut seen, mut pace) = (FixedBitSet::with_capacity(self.store.len()), Pace::new(budget));
        let mut open = vec![START];
        budget.check()?;
        seen.insert(START as usize);
        while let Some(node) = open.pop() {
            pace.tick()?;
            if self.goals.contains(node as usize) {
                return Ok(true);
            }
            let exits = self.edges.of(node).iter().copied().zip(self.edges.range(node));
            let exits = exits.filter(|&(next, edge)| is_allowed(next, edge) && !seen.put(next as usize));
            open.extend(exits.map(|(next, _)| next));
        }
        Ok(false)
    }
}

impl StateGraph<'_> {
    /// The positions in a solution of the states that every solution passes through, other than the start and goals.
    ///
    /// These dominate the goals, and so lie on any one solution. One of its states is such a state if nothing that can
    /// be reached before it leads past it. That takes one sweep, where a whole dominator tree may take many.
    pub(super) fn bottlenecks(&self, solution: &[Node]) -> Result<Vec<usize>, Stop> {
        let _memory = self.budget.reserve(self.states() * 2 * size_of::<Node>())?;
        let mut positions = vec![NOWHERE; self.states()];
        solution.iter().zip(0..).for_each(|(&node, position)| positions[node as usize] = position);
        let (mut seen, mut pace) = (FixedBitSet::with_capacity(self.states()), Pace::new(self.budget));
        let (mut found, mut furthest, mut open) = (Vec::new(), 0, Vec::new());
        for (position, &on_path) in solution.iter().enumerate() {
            if position > 0 && position == furthest && !self.is_goal(on_path) {
                found.push(position);
            }
            open.push(on_path);
            while let Some(node) = open.pop() {
                pace.tick()?;
                if self.is_goal(node) {
                    return Ok(found);
                }
                for &next in self.successors(node) {
                    match positions[next as usize] {
                        NOWHERE => open.extend((!seen.put(next as usize)).then_some(next)),
                        later => furthest = furthest.max(later as usize),
                    }
                }
            }
        }
        Ok(found)
    }
}

impl Prospects<'_> {
    /// A path with the fewest moves from a solvable start to a dead state. It passes no goal, as play would end there.
    pub(super) fn earliest_loss(&self) -> Result<Option<Vec<Node>>, Stop> {
        let graph = self.graph;
        if self.price(START).is_none() {
            return Ok(None);
        }
        let _memory = graph.budget.reserve(graph.states() * 2 * size_of::<Node>())?;
        let (mut parents, mut pace) = (vec![NOWHERE; graph.states()], Pace::new(graph.budget));
        let mut queue = std::collections::VecDeque::from([START]);
        while let Some(node) = queue.pop_front() {
            pace.tick()?;
            if self.price(node).is_none() {
                let parent = |&node: &Node| Some(parents[node as usize]).filter(|&parent| parent != NOWHERE);
                let mut path: Vec<Node> = std::iter::successors(Some(node), parent).collect();
                path.reverse();
                return Ok(Some(path));
            }
            for &next in graph.successors(node).iter().filter(|_| !graph.is_goal(node)) {
                if next != START && parents[next as usize] == NOWHERE {
                    parents[next as usize] = node;
                    queue.push_back(next);
                }
            }
        }
        Ok(None)
    }
}
