//! From numbered states back to boards and moves, by way of the plain rules.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::{Node, START, Setback, StateGraph};
use crate::engine::machine::Change;
use crate::engine::solve::Solution;
use crate::puzzle::board::State;
use crate::puzzle::rules::{Edit, Play, Position};
use crate::text::diagnostic::{Code, Diagnostic};

/// One state of a tour.
pub struct Visit<'a> {
    pub node: Node,
    pub board: &'a State,
    pub exits: Vec<Exit>,
}

pub struct Exit {
    pub node: Node,
    /// When the tour visits that state, from 0; `None` if it does not.
    pub turn: Option<usize>,
    pub play: Play,
    pub cost: u64,
}

fn disagreement() -> Diagnostic {
    Diagnostic::new(Code::Internal, "the state graph and the plain rules disagree")
        .help("this is a fault in puz, not in your spec; please report it with the spec and the level")
}

impl StateGraph<'_> {
    pub(super) fn difference(&self, from: Node, to: Node) -> Vec<Change> {
        self.level.difference(self.states.store.get(from as usize), self.states.store.get(to as usize))
    }

    /// Another state's board, in which `alike` pieces that moved have lost their glyphs.
    fn changed(&self, board: &State, from: Node, to: Node) -> State {
        let mut changed = board.clone();
        self.difference(from, to).into_iter().for_each(|change| change.apply(&mut changed));
        changed
    }

    /// Makes the cheapest move along an edge. That takes no pass over the board, where the move starts on a cell that
    /// it changes.
    fn advance(&self, position: &mut Position, from: Node, to: Node) -> Result<Edit, Setback> {
        self.budget.check()?;
        let (wanted, cost) = (Change::rewrite(&self.difference(from, to), position.state()), self.cost(from, to));
        let pick = |legal: Vec<Edit>, state: &State| {
            legal.into_iter().find(|one| one.cost == cost && one.rewrite.reduced(state) == wanted)
        };

        let touched: Vec<usize> = wanted.cells.iter().map(|&(cell, _)| cell).collect();
        let edit = match pick(position.moves_near(&touched, &|_| true)?, position.state()) {
            Some(edit) => edit,
            None => pick(position.moves(&|_| true)?, position.state()).ok_or_else(disagreement)?,
        };
        position.make(&edit);
        Ok(edit)
    }

    /// The moves of a path from the start, and the board that they end in.
    pub(super) fn walk(&self, path: &[Node]) -> Result<(Solution, State), Setback> {
        let _memory = self.budget.reserve(path.len() * 4 * size_of::<Play>())?;
        let (mut way, mut position) = (Solution::default(), Position::new(self.game));
        for pair in path.windows(2) {
            let Edit { play, cost, .. } = self.advance(&mut position, pair[0], pair[1])?;
            way.cost = way.cost.saturating_add(cost);
            way.moves.push((play, cost));
        }
        Ok((way, position.state().clone()))
    }

    pub(super) fn solution(&self, path: &[Node]) -> Result<Solution, Setback> {
        let (solution, end) = self.walk(path)?;
        if self.game.is_goal(&end)? {
            Ok(Solution { score: self.game.score(&end)?, ..solution })
        } else {
            Err(disagreement().into())
        }
    }

    /// A state's board, without the glyphs of the `alike` pieces that have moved.
    pub fn rough_board(&self, node: Node) -> State {
        self.changed(&self.game.setup.start, START, node)
    }

    /// Only playing the moves tells which `alike` piece is which.
    pub fn board(&self, node: Node) -> Result<State, Setback> {
        if !self.game.puzzle.kinds.iter().any(|kind| kind.alike) {
            return Ok(self.rough_board(node));
        }
        self.end_of(&self.path_to(node), self.game.setup.start.clone())
    }

    fn end_of(&self, path: &[Node], first: State) -> Result<State, Setback> {
        let mut position = Position::at(self.game, first);
        for pair in path.windows(2) {
            self.advance(&mut position, pair[0], pair[1])?;
        }
        Ok(position.state().clone())
    }

    /// Checks a path to a goal that begins anywhere, with that board.
    pub(super) fn check_solution(&self, path: &[Node], first: State) -> Result<(), Setback> {
        if self.game.is_goal(&self.end_of(path, first)?)? { Ok(()) } else { Err(disagreement().into()) }
    }

    /// Visits at most so many states: the start, those on some paths from it, and then the nearest to these.
    /// Off the first path, a state comes only together with one of those that `onward` names for it, and so on.
    pub fn tour(
        &self,
        paths: &[&[Node]],
        most: usize,
        onward: impl Fn(Node) -> Vec<Node>,
        mut visit: impl FnMut(Visit) -> Result<(), Setback>,
    ) -> Result<(), Setback> {
        let start = &self.game.setup.start;
        let mut turns = HashMap::from_iter([(START, 0)]);
        let mut queue = VecDeque::from([(START, start.clone())]);
        let mut memory = self.budget.resources.reservation();
        let board_bytes = size_of_val(&start.cells[..]) + size_of_val(&start.counters[..]) + 2 * size_of::<State>();
        let mut admit = |node: Node, board: &State, is_alone: bool, queue: &mut VecDeque<(Node, State)>| {
            let room = most - turns.len();
            if room > 0 && !turns.contains_key(&node) {
                let next = |&node: &Node| {
                    let ways = if is_alone { Vec::new() } else { onward(node) };
                    ways.first().copied().filter(|_| !ways.iter().any(|way| turns.contains_key(way)))
                };
                let chain: Vec<Node> = std::iter::successors(Some(node), next).take(room.saturating_add(1)).collect();
                let mut board = board.clone();
                for (nth, &link) in chain.iter().enumerate().filter(|_| chain.len() <= room) {
                    if nth > 0 {
                        board = self.end_of(&chain[nth - 1..=nth], board)?;
                    }
                    memory.cover(turns.len() * 48 + queue.len() * board_bytes)?;
                    turns.insert(link, turns.len());
                    queue.push_back((link, board.clone()));
                }
            }
            Ok::<_, Setback>(turns.get(&node).copied())
        };
        for (nth, path) in paths.iter().enumerate() {
            let mut board = start.clone();
            for pair in path.windows(2) {
                board = self.end_of(pair, board)?;
                if admit(pair[1], &board, nth == 0, &mut queue)?.is_none() {
                    break;
                }
            }
        }
        while let Some((node, board)) = queue.pop_front() {
            self.budget.check()?;
            let (legal, mut exits) = (self.game.moves(&board)?, Vec::new());
            for (next, cost) in self.exits(node) {
                let wanted = self.changed(&board, node, next);
                let outcome =
                    legal.iter().find(|one| one.cost == cost && one.state == wanted).ok_or_else(disagreement)?;
                let turn = admit(next, &outcome.state, false, &mut queue)?;
                exits.push(Exit { node: next, turn, play: outcome.play.clone(), cost });
            }
            visit(Visit { node, board: &board, exits })?;
        }
        Ok(())
    }
}
