//! Measures the tokens' walks in one state, and prices the moves that they lead to.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::conditions::{Finish, MOST_TOKENS};
use super::flood::Flood;
use super::{Length, MOVE_BITS, Walks, step_length};
use crate::engine::machine::sparse::Board;
use crate::engine::model::{Lists, Var};
use crate::host::Stop;
use crate::search::{Expander, Price, Space, Successors};

const FAR: Length = Length::MAX / 8;

/// One token's shortest walks. An entry counts if its mark is the present round.
struct Ways {
    marks: Vec<u32>,
    lengths: Vec<Length>,
    parents: Vec<Var>,
}

impl Ways {
    #[inline]
    fn note(&mut self, cell: Var, length: Length, round: u32) {
        (self.marks[cell as usize], self.lengths[cell as usize]) = (round, length);
    }
}

pub struct Walker<'a> {
    walks: &'a Walks<'a>,
    board: Board<'a>,
    /// The moves that apply once the tokens are in place.
    ops: Vec<u32>,
    /// The cells where those need a token.
    pins: Vec<Var>,
    /// By token.
    ways: Vec<Ways>,
    round: u32,
    flood: Flood,
    improved: VecDeque<(usize, Length)>,
}

/// For each token, the index of the pin that it goes to.
type Assignment = [u8; MOST_TOKENS];

impl<'a> Walker<'a> {
    pub fn new(walks: &'a Walks<'a>) -> Walker<'a> {
        let cells = walks.model.vocabulary.layout.cells();
        let ways = |_| Ways { marks: vec![0; cells], lengths: vec![0; cells], parents: vec![0; cells] };
        Walker {
            walks,
            board: walks.sparse.board(),
            ops: Vec::new(),
            pins: Vec::new(),
            ways: (0..walks.division.tokens).map(ways).collect(),
            round: 0,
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
        self.next_round();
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

    fn next_round(&mut self) {
        if self.round == u32::MAX {
            self.ways.iter_mut().for_each(|ways| ways.marks.fill(0));
            self.round = 0;
        }
        self.round += 1;
    }

    /// Bellman and Ford's search, for a lone token. A maze has so few cycles that it seldom comes to a cell twice.
    fn relax(&mut self, corridors: &Lists<(Var, Length)>) {
        let (Ways { marks, lengths, .. }, round) = (&mut self.ways[0], self.round);
        let (values, background, open) = (&self.board.values[..], self.walks.division.background, &mut self.improved);
        let start = self.board.tokens[0] as usize;
        (marks[start], lengths[start]) = (round, 0);
        open.push_back((start, 0));
        while let Some((cell, length)) = open.pop_front() {
            if length > lengths[cell] {
                continue;
            }
            let mut step_to = |next: Var, step: Length| {
                let next = next as usize;
                if values[next] == background && (marks[next] != round || length + step < lengths[next]) {
                    (marks[next], lengths[next]) = (round, length + step);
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
                self.ways[token].note(pin, Length::from(steps) * step, self.round);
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
                first.note(pin, Length::from(steps + lag) * step, self.round);
                second.note(pin, Length::from(steps + 1 - lag) * step, self.round);
            }
        }
    }

    /// Dijkstra's search, for any steps. It also notes the way to each cell.
    fn trace(&mut self, token: usize) {
        let (Ways { marks, lengths, parents }, round) = (&mut self.ways[token], self.round);
        let (values, start) = (&self.board.values[..], self.board.tokens[token]);
        (marks[start as usize], lengths[start as usize]) = (round, 0);
        let mut open = BinaryHeap::from([Reverse((0, start))]);
        let mut pins = &self.pins[..];
        while let Some(Reverse((length, cell))) = open.pop() {
            if length > lengths[cell as usize] {
                continue;
            }
            // No step shortens a way that is no longer than this one.
            while let [pin, rest @ ..] = pins
                && marks[*pin as usize] == round
                && lengths[*pin as usize] <= length
            {
                pins = rest;
            }
            if pins.is_empty() {
                return;
            }
            let mut step_to = |next: Var, step: Length| {
                let at = next as usize;
                if values[at] == self.walks.division.background && (marks[at] != round || length + step < lengths[at]) {
                    (marks[at], lengths[at], parents[at]) = (round, length + step, cell);
                    open.push(Reverse((length + step, next)));
                }
            };
            self.walks.steps.of(cell as usize).iter().for_each(|&(next, step)| step_to(next, step));
            self.walks.open_walks(cell as usize, values).for_each(|walk| step_to(walk.to, step_length(walk.cost)));
        }
    }

    #[inline]
    fn length(&self, token: usize, pin: Var) -> Length {
        let ways = &self.ways[token];
        if ways.marks[pin as usize] == self.round { ways.lengths[pin as usize] } else { FAR }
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
        self.next_round();
        (0..self.ways.len()).for_each(|token| self.trace(token));

        let assignment = self.matching(pins, 0, 0).1;
        let mut left: Vec<(Var, Var)> = Vec::new();
        for (token, ways) in self.ways.iter().enumerate() {
            let mut cell = pins[usize::from(assignment[token])];
            while cell != self.board.tokens[token] {
                left.push((ways.parents[cell as usize], cell));
                cell = ways.parents[cell as usize];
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
