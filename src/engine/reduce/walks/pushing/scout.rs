//! One search through feature space (Shoham and Schaeffer, 2020), in one direction and by one packing order.
//!
//! Positions fall into niches by a few features, and the niches take turns, so that no one idea of progress can trap
//! the search. In a niche the lightest move goes first: the one with the fewest unadvised moves on the way to it.
//! A position is weightless if it frees a push that its niche has not seen.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use foldhash::{HashMap, HashSet};

use super::advisor::{Advisor, Features, Move, Niche};
use super::guide::Guide;
use super::level::{Level, Push};
use super::packing::Stage;
use crate::search::Store;

/// Most positions never get past a few of their hundreds of moves, so the others are only listed when they are due.
const FIRST_MOVES: usize = 12;

/// A node, and the index of one of its moves.
#[derive(Clone, Copy)]
pub struct Link {
    node: usize,
    nth: usize,
}

struct Node {
    state: u32,
    link: Option<Link>,
    weight: u32,
    /// The best on the way to it, so that a step back opens no niche of its own.
    niche: Niche,
    moves: Vec<Move>,
    tried: usize,
    has_more_moves: bool,
}

/// A node's next move, as its niche ranks it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    weight: u32,
    features: Features,
    node: Reverse<usize>,
}

pub struct Scout<'a> {
    pub advisor: Advisor<'a>,
    nodes: Vec<Node>,
    /// By the number of a state in the store.
    node_of: HashMap<u32, usize>,
    niches: BTreeMap<Niche, BinaryHeap<Reverse<Candidate>>>,
    turn: Niche,
    listed_moves: usize,
    /// The pushes that were legal somewhere in each niche.
    freed: HashSet<(Niche, usize)>,
}

impl<'a> Scout<'a> {
    pub fn new(level: &'a Level, order: Vec<Stage>) -> Scout<'a> {
        let (nodes, node_of, niches, turn, listed_moves, freed) = Default::default();
        Scout {
            advisor: Advisor::new(level, Guide::new(level, order)),
            nodes,
            node_of,
            niches,
            turn,
            listed_moves,
            freed,
        }
    }

    pub fn knows(&self, state: u32) -> bool {
        self.node_of.contains_key(&state)
    }

    pub fn positions(&self) -> usize {
        self.nodes.len()
    }

    /// With room for its vectors to double.
    pub fn bytes(&self) -> usize {
        self.nodes.len() * 2 * (size_of::<Node>() + size_of::<Candidate>() + 24)
            + self.listed_moves * size_of::<Move>()
            + self.freed.capacity() * 64
    }

    /// Puts on the board the position after the best move of the next niche. `None` if all moves have been made.
    pub fn make_next_move(&mut self, store: &Store) -> Option<Link> {
        // From worse to better, so that a move that makes progress is followed up in the same round.
        self.turn = *self.niches.range(..self.turn).next_back().or(self.niches.last_key_value())?.0;
        let waiting = self.niches.get_mut(&self.turn)?;
        let number = waiting.pop()?.0.node.0;
        if waiting.is_empty() {
            self.niches.remove(&self.turn);
        }
        let node = &mut self.nodes[number];
        let link = Link { node: number, nth: node.tried };
        node.tried += 1;
        self.advisor.board.load(store.get(node.state as usize));
        self.enqueue(number);
        self.advisor.make(&self.nodes[number].moves[link.nth]);
        Some(link)
    }

    /// Takes in the position on the board, which is new.
    pub fn add(&mut self, state: u32, link: Option<Link>) {
        let after = |Link { node, nth }| self.nodes[node].weight + self.nodes[node].moves[nth].reluctance.min(1);
        let (weight, number) = (link.map_or(0, after), self.nodes.len());
        let (niche, moves, tried) = Default::default();
        self.nodes.push(Node { state, link, weight, niche, moves, tried, has_more_moves: true });
        self.node_of.insert(state, number);
        self.enqueue(number);
    }

    /// Lets a node wait with its next move. Its position must be on the board.
    fn enqueue(&mut self, number: usize) {
        if self.nodes[number].tried == self.nodes[number].moves.len() && self.nodes[number].has_more_moves {
            self.list_moves(number);
        }
        let node = &self.nodes[number];
        if let Some(next) = node.moves.get(node.tried) {
            let candidate =
                Candidate { weight: node.weight + next.reluctance, features: next.features, node: Reverse(number) };
            self.niches.entry(node.niche).or_default().push(Reverse(candidate));
        }
    }

    fn list_moves(&mut self, number: usize) {
        let (own, mut moves) = self.advisor.moves().unwrap_or_default();
        let niche = self.nodes[number].link.map_or(own.niche, |link| self.nodes[link.node].niche.min(own.niche));
        if !moves.is_empty() && self.frees_a_push(number, niche) {
            self.nodes[number].weight = 0;
        }
        let node = &mut self.nodes[number];
        if node.moves.is_empty() {
            self.advisor.advise(&own, &mut moves);
        } else {
            let listed: HashSet<_> = node.moves.iter().map(|one| (one.piece, one.push)).collect();
            moves.retain(|one| !listed.contains(&(one.piece, one.push)));
        }
        let wanted = FIRST_MOVES + 2 * node.moves.len();
        (node.niche, node.has_more_moves) = (niche, moves.len() > wanted);
        if node.has_more_moves {
            moves.select_nth_unstable(wanted);
            moves.truncate(wanted);
        }
        moves.sort_unstable();
        node.moves.reserve_exact(moves.len());
        node.moves.extend_from_slice(&moves);
        self.listed_moves += moves.len();
    }

    /// Notes the legal pushes of a node whose moves were just listed. Those of the piece that it moved are no news.
    fn frees_a_push(&mut self, number: usize, niche: Niche) -> bool {
        let (pushes, known) = (&self.advisor.board.level.pushes, self.freed.len());
        let moved = self.nodes[number].link.map(|Link { node, nth }| pushes[self.nodes[node].moves[nth].push].to);
        let others = self.advisor.legal.iter().filter(|&&push| Some(pushes[push].from) != moved);
        self.freed.extend(others.map(|&push| (niche, push)));
        self.freed.len() > known
    }

    /// The single pushes from a root to a state that it knows.
    pub fn pushes_to(&mut self, state: u32, store: &Store) -> Vec<Push> {
        let (last, mut pushes) = (self.nodes[self.node_of[&state]].link, Vec::new());
        for link in std::iter::successors(last, |link| self.nodes[link.node].link) {
            let node = &self.nodes[link.node];
            self.advisor.board.load(store.get(node.state as usize));
            pushes.extend(self.advisor.spell_out(&node.moves[link.nth]).into_iter().rev());
        }
        pushes.reverse();
        pushes
    }
}
