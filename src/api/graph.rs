//! A level's state graph, for petgraph's algorithms.

use petgraph::graph::{DiGraph, NodeIndex};

use super::{Error, Level};
use crate::engine::solve::Solver;
use crate::host::threads::with_deep_stack;
use crate::host::{Limits, Resources, Stop};
use crate::study::graph::{self, Horizon, Setback, Visit};
use crate::text::diagnostic::Diagnostic;

/// Every state that a level can reach. They are numbered breadth first, so the start is node 0.
pub type StateGraph = DiGraph<Node, Edge>;

/// A state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Node {
    /// The lines of its drawing, and then one for the counters if there are any.
    pub board: Vec<String>,
    /// Whether it meets the spec's goal.
    pub is_goal: bool,
    /// The fewest moves from the start.
    pub depth: usize,
}

/// The cheapest move from one state to another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    /// As [`Level::apply`] reads it.
    pub text: String,
    /// What it adds to the cost of a solution.
    pub cost: u64,
}

impl Level {
    /// Builds the whole state graph. A limit that is reached is the error `stopped`.
    ///
    /// ```
    /// let level = puz::Spec::bundled("pancakes").unwrap().read_levels("2413").remove(0)?;
    /// let graph = level.graph(&puz::Limits::default())?;
    /// assert_eq!((graph.node_count(), graph.edge_count()), (24, 72));
    /// let costs = puz::petgraph::algo::dijkstra(&graph, 0.into(), None, |edge| edge.weight().cost);
    /// let goal = graph.node_indices().find(|&node| graph[node].is_goal).unwrap();
    /// assert_eq!((&graph[goal].board[0][..], costs[&goal]), ("1234", 4));
    /// # Ok::<(), puz::Error>(())
    /// ```
    pub fn graph(&self, limits: &Limits) -> Result<StateGraph, Error> {
        let solver = Solver::new(Resources::new(limits.clone()));
        let setup = self.setup();
        let game = self.spec().checked().game(&setup);
        let study = || graph::study(&solver, game, Horizon::Whole, |graph| copy(graph, &solver)).result;
        Ok(with_deep_stack(study)?.result.map_err(Diagnostic::from)?)
    }
}

fn copy(graph: &graph::StateGraph, solver: &Solver) -> Result<StateGraph, Setback> {
    /// A string's own words, and what the allocator adds to its text.
    const STRING_BYTES: usize = size_of::<String>() + 16;
    let (game, mut memory) = (graph.game, solver.resources.reservation());
    let mut bytes = graph.states() * (8 + size_of::<Node>()) + graph.edges() * (16 + size_of::<Edge>());
    memory.set(bytes)?;
    // petgraph keeps its last index for "none".
    u32::try_from(graph.edges().max(graph.states()) + 1).map_err(|_| Stop::Memory)?;
    let mut copy = StateGraph::with_capacity(graph.states(), graph.edges());
    for _ in 0..graph.states() {
        copy.add_node(Node { board: Vec::new(), is_goal: false, depth: 0 });
    }
    graph.tour(
        &[],
        usize::MAX,
        |_| Vec::new(),
        |Visit { node, board, exits }| {
            let (index, board) = (NodeIndex::from(node), game.puzzle.draw_state(game.layout(), board));
            bytes += board.iter().map(|line| STRING_BYTES + line.capacity()).sum::<usize>();
            copy[index] = Node { board, is_goal: graph.is_goal(node), depth: graph.depth(node) };
            for exit in exits {
                let text = game.text(&exit.play);
                bytes += STRING_BYTES + text.capacity();
                copy.add_edge(index, exit.node.into(), Edge { text, cost: exit.cost });
            }
            Ok(memory.cover(bytes)?)
        },
    )?;
    Ok(copy)
}
