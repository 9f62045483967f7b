//! All that `explore --graph` reports about a level.

use num_bigint::BigUint;

use super::{Node, Omission, Prospects, START, Setback, Share, Use};
use crate::engine::solve::Solution;
use crate::puzzle::board::State;
use crate::search::Price;

pub struct Findings {
    pub edges: usize,
    /// Strongly connected.
    pub components: usize,
    pub largest_component: usize,
    pub start_returns: bool,
    /// The states that reach no goal, at each distance from the start.
    pub dead_layers: Vec<u64>,
    /// `None` if the level cannot be solved.
    pub solvable: Option<Solvable>,
    pub moves: Vec<(String, Use)>,
    /// Each piece of the start by its first cell; `None` if the board is too large to follow them.
    pub pieces: Option<Vec<(usize, Use)>>,
}

pub struct Solvable {
    pub score: Option<i64>,
    pub price: Price,
    pub solutions: BigUint,
    /// The states of one optimal solution.
    pub path: Vec<Node>,
    /// After how many moves every optimal solution is in each state that no solution avoids.
    pub bottlenecks: Vec<usize>,
    pub hardest: Hardest,
    pub earliest_loss: Option<Loss>,
    /// In one optimal solution.
    pub shares: Vec<Share>,
    /// The names of the moves that are in every one.
    pub unavoidable: Vec<String>,
    pub omissions: Vec<Omission>,
}

pub struct Hardest {
    pub path: Vec<Node>,
    pub board: State,
    pub price: Price,
}

pub struct Loss {
    pub path: Vec<Node>,
    pub way: Solution,
    pub board: State,
}

impl Findings {
    pub fn new(prospects: &Prospects) -> Result<Findings, Setback> {
        let graph = prospects.graph;
        let sizes = graph.states.edges.component_sizes(&graph.backward, graph.budget)?;
        let mut dead_layers = vec![0; graph.states.layer_ends.len()];
        for dead in graph.nodes().filter(|&node| prospects.is_dead(node)) {
            dead_layers[graph.depth(dead)] += 1;
        }
        Ok(Findings {
            edges: graph.edges(),
            components: sizes.len(),
            largest_component: sizes.into_iter().max().unwrap_or(0) as usize,
            start_returns: !graph.backward.of(START).is_empty(),
            dead_layers,
            solvable: Solvable::new(prospects)?,
            moves: graph.move_uses()?,
            pieces: graph.piece_uses()?,
        })
    }

    pub fn dead(&self) -> u64 {
        self.dead_layers.iter().sum()
    }
}

impl Solvable {
    fn new(prospects: &Prospects) -> Result<Option<Solvable>, Setback> {
        let graph = prospects.graph;
        let (Some((hardest, greatest)), Some(price), Some(path)) =
            (prospects.hardest()?, prospects.price(START), prospects.paths().next())
        else {
            return Ok(None);
        };
        let loss = |path: Vec<Node>| graph.walk(&path).map(|(way, board)| Loss { path, way, board });
        Ok(Some(Solvable {
            score: prospects.score(START),
            price,
            solutions: prospects.count_solutions()?,
            bottlenecks: graph.bottlenecks(&path)?,
            path,
            hardest: Hardest { path: graph.path_to(hardest), board: graph.board(hardest)?, price: greatest },
            earliest_loss: prospects.earliest_loss()?.map(loss).transpose()?,
            shares: prospects.shares(START),
            unavoidable: prospects.unavoidable_names()?,
            omissions: graph.omissions()?,
        }))
    }
}
