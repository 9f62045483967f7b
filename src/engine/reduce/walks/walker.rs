//! Measures the tokens' walks in one state, and prices the moves that they lead to.

use std::collections::VecDeque;

use super::conditions::{Finish, MOST_TOKENS};
use super::flood::Flood;
use super::{Length, MOVE_BITS, Walks, step_length};
use crate::engine::machine::sparse::Board;
use crate::engine::model::{Lists, Var};
use crate::host::Stop;
use crate::search::{Dijkstra, Expander, Price, Space, Successors};

const FAR: Length = Length::MAX / 8;

pub struct Walker<'a> {
    walks: &'a Walks<'a>,
    board: Board<'a>,
    /// The moves that apply once the tokens are in place.
    ops: Vec<u32>,
    /// The cells where those need a token.
    pins: Vec<Var>,
    /// By token, its shortest walks. A cell is arrived at from the one before.
    ways: Vec<Dijkstra<Length, Var>>,
    flood: Flood,
    improved: VecDeque<(usize, Length)>,
}

/// For each token, the index of the pin that it goes to.
type Assignment = [u8; MOST_TOKENS];

impl<'a> Walker<'a> {
    pub fn new(walks: &'a Walks<'a>) -> Walker<'a> {
        let cells = walks.model.vocabulary.layout.cells();
        Walker {
            walks,
            board: walks.sparse.board(),
            ops: Vec::new(),
            pins: Vec::new(),
            ways: (0..walks.division.tokens).map(|_| Dijkstra::new(cells)).collect(),
            flood: Flood::new(cells),
            improved: VecDeque::new(),
        }
    }

    /// The cheapest move from one state to another.
    pub fn cheapest_move(&mut self, from: &[u64], to: &[u64]) -> Option<u32> {
        self.survey(from);
        let mut ops = std::mem::take(&mut self.ops);
        ops.retain(|&op| {
            let mut after = Vec::new();
            self.board.apply(op, from, &mut after) == Ok(true) && after == to
        });
        ops.into_iter().min_by_key(|&op| self.price(op).ok_or(()))
    }

    /// Finds the moves that could be made in a state, and how far the tokens are from the cells that those need.
    fn survey(&mut self, state: &[u64]) {
        self.board.load(state);
        self.board.applicable(&mut self.ops);
        self.ways.iter_mut().for_each(Dijkstra::restart);
        if let Some(Some(corridors)) = self.walks.corridors.get() {
            return self.relax(corridors);
        }

        self.pins.clear();
        for &op in &self.ops {
            self.walks.division.pins(op).iter().for_each(|&pin| self.pins.push(pin));
        }
        let can_step = |from: Var, to: Var| self.walks.fours[from as usize].contains(&to);
        match (self.walks.even_step, &self.board.tokens[..]) {
            (Some(step), &[a, b]) if self.walks.is_chequered && can_step(a, b) && can_step(b, a) => {
                self.flood_pair([a, b], step)
            }
            (Some(step), _) => (0..self.ways.len()).for_each(|token| self.flood(token, step)),
            (None, _) => (0..self.ways.len()).for_each(|token| self.trace(token)),
        }
    }

    /// Bellman and Ford's search, for a lone token. A maze has so few cycles that it seldom comes to a cell twice.
    fn relax(&mut self, corridors: &Lists<(Var, Length)>) {
        let (values, background, open) = (&self.board.values[..], self.walks.division.background, &mut self.improved);
        let (ways, start) = (&mut self.ways[0], self.board.tokens[0] as usize);
        ways.note(start, 0);
        open.push_back((start, 0));
        while let Some((cell, length)) = open.pop_front() {
            if ways.length(cell) != Some(length) {
                continue;
            }
            let mut step_to = |next: Var, step: Length| {
                let next = next as usize;
                if values[next] == background && ways.length(next).is_none_or(|known| length + step < known) {
                    ways.note(next, length + step);
                    open.push_back((next, length + step));
                }
            };
            corridors.of(cell).iter().for_each(|&(next, step)| step_to(next, step));
            self.walks.open_walks(cell, values).for_each(|walk| step_to(walk.to, step_length(walk.cost)));
        }
    }

    /// Where all steps are equal.
    fn flood(&mut self, token: usize, step: Length) {
        self.flood.spread(self.walks, &self.board, &[self.board.tokens[token]], &self.pins);
        for &pin in &self.pins {
            if let Some(steps) = self.flood.steps_to(pin) {
                self.ways[token].note(pin as usize, Length::from(steps) * step);
            }
        }
    }

    /// Two tokens side by side on a chessboard share one flood. One is always a step nearer than the other, and the
    /// colours of its two ends tell whether a walk has an odd number of steps.
    fn flood_pair(&mut self, tokens: [Var; 2], step: Length) {
        self.flood.spread(self.walks, &self.board, &tokens, &self.pins);
        let colour = |cell: Var| self.walks.model.vocabulary.layout.parity(cell as usize) as u32;
        let ([first, second], first_colour) = (&mut self.ways[..], colour(tokens[0])) else { return };
        for &pin in &self.pins {
            if let Some(steps) = self.flood.steps_to(pin) {
                let lag = (steps + colour(pin) + first_colour) % 2;
                first.note(pin as usize, Length::from(steps + lag) * step);
                second.note(pin as usize, Length::from(steps + 1 - lag) * step);
            }
        }
    }

    /// For any steps. It also notes the way to each cell.
    fn trace(&mut self, token: usize) {
        let (ways, values, mut pins) = (&mut self.ways[token], &self.board.values[..], &self.pins[..]);
        ways.offer(self.board.tokens[token] as usize, 0, 0);
        while let Some((cell, length)) = ways.settle() {
            // No step shortens a way that is no longer than this one.
            while let [pin, rest @ ..] = pins
                && ways.length(*pin as usize).is_some_and(|known| known <= length)
            {
                pins = rest;
            }
            if pins.is_empty() {
                return;
            }
            let mut step_to = |next: Var, step: Length| {
                if values[next as usize] == self.walks.division.background {
                    ways.offer(next as usize, length + step, cell as Var);
                }
            };
            self.walks.steps.of(cell).iter().for_each(|&(next, step)| step_to(next, step));
            self.walks.open_walks(cell, values).for_each(|walk| step_to(walk.to, step_length(walk.cost)));
        }
    }

    #[inline]
    fn length(&self, token: usize, pin: Var) -> Length {
        self.ways[token].length(pin as usize).unwrap_or(FAR)
    }

    /// The cheapest way to send the tokens from `token` on to the pins that are not `taken`.
    fn matching(&self, pins: &[Var], token: usize, taken: u32) -> (Length, Assignment) {
        let mut best = (if token == pins.len() { 0 } else { FAR }, Assignment::default());
        for (nth, &pin) in pins.iter().enumerate().filter(|(nth, _)| taken >> nth & 1 == 0) {
            let own = self.length(token, pin);
            if own < best.0 {
                let (rest, mut assignment) = self.matching(pins, token + 1, taken | 1 << nth);
                assignment[token] = nth as u8;
                best = best.min((own + rest, assignment));
            }
        }
        best
    }

    #[inline]
    fn price(&self, op: u32) -> Option<Price> {
        let length = match *self.walks.division.pins(op) {
            [pin] => self.length(0, pin),
            [a, b] => (self.length(0, a) + self.length(1, b)).min(self.length(0, b) + self.length(1, a)),
            ref pins => self.matching(pins, 0, 0).0,
        };
        let walked = Price { cost: length >> MOVE_BITS, moves: length & ((1 << MOVE_BITS) - 1) };
        let own = Price::of_move(self.walks.sparse.cost(op));
        (length < FAR).then(|| if self.walks.division.is_last_walk(op) { walked } else { walked + own })
    }

    /// Whether the goal would hold with the lone token on a cell.
    fn is_goal_at(&mut self, cell: Var) -> Result<bool, Stop> {
        let hidden = std::mem::replace(&mut self.board.values[cell as usize], self.walks.division.token);
        let is_goal = self.board.is_goal();
        self.board.values[cell as usize] = hidden;
        is_goal
    }

    /// The steps of all the walks before an op, in an order in which none is blocked.
    pub fn single_steps(&mut self, op: u32) -> Vec<(Var, Var)> {
        let pins = self.walks.division.pins(op);
        self.pins = pins.to_vec();
        self.ways.iter_mut().for_each(Dijkstra::restart);
        (0..self.ways.len()).for_each(|token| self.trace(token));

        let assignment = self.matching(pins, 0, 0).1;
        let mut left: Vec<(Var, Var)> = Vec::new();
        for (token, ways) in self.ways.iter().enumerate() {
            let mut cell = pins[usize::from(assignment[token])];
            while cell != self.board.tokens[token] {
                left.push((ways.arrival(cell as usize), cell));
                cell = ways.arrival(cell as usize);
            }
        }
        // Cheapest walks have no cycle between them, so some token always has a step into a free cell.
        let (mut tokens, mut steps) = (self.board.tokens.clone(), Vec::new());
        while let Some(next) = left.iter().rposition(|(from, to)| tokens.contains(from) && !tokens.contains(to)) {
            let (from, to) = left.remove(next);
            tokens.iter_mut().filter(|token| **token == from).for_each(|token| *token = to);
            steps.push((from, to));
        }
        steps
    }
}

impl Expander for Walker<'_> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let (division, mut moves) = (&self.walks.division, Vec::new());
        for (source, state) in states.chunks_exact(self.walks.words()).enumerate() {
            self.survey(state);
            moves.clear();
            moves.extend(self.ops.iter().filter_map(|&op| Some((op, self.price(op)?))));
            for &(op, price) in &moves {
                if division.is_last_walk(op) && !self.is_goal_at(division.pins(op)[0])? {
                    continue;
                }
                if self.board.apply(op, state, &mut into.states)? {
                    into.close(source, price);
                }
            }
        }
        Ok(())
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        self.board.load(state);
        match self.walks.division.finish {
            Finish::Anywhere => self.board.is_goal(),
            Finish::At(_) | Finish::Depends(_) => self.is_goal_at(self.board.tokens[0]),
        }
    }
}
