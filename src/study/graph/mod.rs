//! A level's state graph, held whole, and the questions that a designer asks of it. Nothing here recurses.

mod adjacency;
mod build;
mod column;
mod ends;
mod findings;
mod omissions;
mod optimal;
mod paths;
mod reliance;
mod replay;
#[cfg(test)]
mod tests;
mod usage;

pub use build::Horizon;
pub use findings::Findings;
pub use omissions::{Omission, Omitted, Remainder};
pub use optimal::Prospects;
pub use reliance::Share;
pub use replay::Visit;
pub use usage::{Removal, Use, removals};

use crate::engine::solve::{LevelSpace, Report, Solver, with_space};
use crate::host::{Budget, Stop};
use crate::puzzle::rules::Game;
use crate::search::Census;
use crate::text::diagnostic::Diagnostic;
use adjacency::Adjacency;
use build::Numbered;

/// A state's number. States are numbered breadth first, so a smaller number is never further from the start.
pub type Node = u32;

pub const START: Node = 0;

pub struct StateGraph<'a> {
    pub game: Game<'a>,
    level: &'a LevelSpace<'a>,
    pub budget: &'a Budget,
    states: Numbered,
    backward: Adjacency,
}

/// What ends a study of the graph early.
#[derive(Debug)]
pub enum Setback {
    Limit(Stop),
    Mistake(Diagnostic),
}

impl From<Stop> for Setback {
    fn from(stop: Stop) -> Setback {
        Setback::Limit(stop)
    }
}

impl From<Diagnostic> for Setback {
    fn from(mistake: Diagnostic) -> Setback {
        Setback::Mistake(mistake)
    }
}

/// What was learnt from a graph. The counts may be complete even if a limit ended the rest.
pub struct Study<T> {
    pub census: Census,
    pub result: Result<T, Stop>,
}

/// Builds a level's graph and works on it, within the solver's limits.
pub fn study<T>(
    solver: &Solver,
    game: Game,
    horizon: Horizon,
    work: impl Fn(&StateGraph) -> Result<T, Setback>,
) -> Report<Study<T>> {
    let stop = |study: &Study<T>| study.result.as_ref().err().copied();
    solver.run(stop, |budget, notes| {
        let mut census = Census::default();
        let result = with_space(game, &solver.tuning, budget, notes, |level| {
            let states = Numbered::build(level, &usage::name_numbers(game.puzzle), horizon, budget, &mut census)?;
            let backward = states.edges.reversed(budget)?;
            work(&StateGraph { game, level, budget, states, backward })
        });
        let result = match result {
            Ok(found) => Ok(found),
            Err(Setback::Mistake(mistake)) => return Err(mistake),
            Err(Setback::Limit(Stop::Fault)) => Err(solver.fault(game, budget).map_or_else(Ok, Err)?),
            Err(Setback::Limit(stop)) => Err(stop),
        };
        Ok(Study { census, result })
    })
}

impl StateGraph<'_> {
    pub fn states(&self) -> usize {
        self.states.store.len()
    }

    pub fn edges(&self) -> usize {
        self.states.edges.edges()
    }

    pub fn is_goal(&self, node: Node) -> bool {
        self.states.goals.contains(node as usize)
    }

    /// The fewest moves from the start.
    pub fn depth(&self, node: Node) -> usize {
        self.states.layer_ends.partition_point(|&end| end <= node)
    }

    fn nodes(&self) -> std::ops::Range<Node> {
        0..self.states() as Node
    }

    fn successors(&self, node: Node) -> &[Node] {
        self.states.edges.of(node)
    }

    /// Each successor with the cost of the move to it.
    fn exits(&self, node: Node) -> impl Iterator<Item = (Node, u64)> {
        self.states.exits(node)
    }

    /// The number of an edge that exists.
    fn edge(&self, from: Node, to: Node) -> usize {
        self.states.edges.range(from).start + self.successors(from).partition_point(|&other| other < to)
    }

    fn cost(&self, from: Node, to: Node) -> u64 {
        self.states.costs.get(self.edge(from, to))
    }

    /// A path from the start with the fewest moves. The first predecessor of a state is the one that found it.
    fn path_to(&self, node: Node) -> Vec<Node> {
        let parent = |&node: &Node| (node != START).then(|| self.backward.of(node)[0]);
        let mut path: Vec<Node> = std::iter::successors(Some(node), parent).collect();
        path.reverse();
        path
    }
}

/// Checks the clock once in so many rounds of a loop that does little in each.
struct Pace<'a> {
    budget: &'a Budget,
    rounds: u32,
}

impl Pace<'_> {
    fn new(budget: &Budget) -> Pace<'_> {
        Pace { budget, rounds: 0 }
    }

    fn tick(&mut self) -> Result<(), Stop> {
        self.rounds = self.rounds.wrapping_add(1);
        if self.rounds.is_multiple_of(1 << 12) { self.budget.check() } else { Ok(()) }
    }
}
