//! Walk compression: search only over the moves that matter, each priced with the walks that must come before it.

mod conditions;
mod junctions;
pub mod pushing;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;
use std::sync::OnceLock;

use crate::engine::analysis::{Counts, Distances};
use crate::engine::machine::sparse::{Board, Sparse};
use crate::engine::machine::{Direction, Machine};
use crate::engine::model::{Lists, Model, Placed, Value, Values, Var};
use crate::engine::reduce::{Reduction, Route};
use crate::host::{Budget, Stop};
use crate::search::{Expander, Heuristic, Price, Space, Successors};
pub use conditions::Obstacle;
use conditions::{Division, Finish, MOST_TOKENS, Walk};

/// A cost above a number of moves, so that sums and comparisons take one word.
type Length = u64;
const MOVE_BITS: u32 = 24;
const FAR: Length = Length::MAX / 8;

fn step_length(cost: u64) -> Length {
    cost << MOVE_BITS | 1
}

pub struct Walks<'a> {
    model: &'a Model,
    division: Division<'a>,
    sparse: Sparse<'a>,
    distances: Option<&'a Distances>,
    /// The pieces that those are for, but for the token.
    measured: Values,
    /// By cell, where a token can step to, and the length of that step.
    steps: Lists<(Var, Length)>,
    /// By cell, the walks from it that have guards, if there are any. They are not among the steps.
    guarded: Option<Lists<Walk>>,
    /// The steps between the junctions of a maze, once they are asked for.
    corridors: OnceLock<Option<Lists<(Var, Length)>>>,
    /// The length of all walks, if they are equal and no cell has more than four steps.
    even_step: Option<Length>,
    /// Then each cell's steps, filled up with the cell itself.
    fours: Vec<[Var; 4]>,
    /// Every step changes its colour on a chessboard.
    is_chequered: bool,
}

impl<'a> Walks<'a> {
    pub fn new(model: &'a Model, counts: &Counts, distances: Option<&'a Distances>) -> Result<Walks<'a>, Obstacle> {
        let division = conditions::divide(model, counts)?;
        let roles = (division.background, Some(division.token));
        let last_walks = division.last_walks();
        let ops = division.others.iter().map(|&index| division.ops.nth(index)).chain(last_walks.iter().map(Placed::from));
        let sparse = Sparse::new(model, (ops, Direction::Forward), counts, roles);
        let sparse = sparse.ok_or(Obstacle::Unpackable)?;
        let cells = model.vocabulary.layout.cells();
        let walks = |has_guard| division.walks.iter().filter(move |walk| walk.guard.is_some() == has_guard);
        let steps = Lists::new(cells, walks(false).map(|walk| (walk.from as usize, (walk.to, step_length(walk.cost)))));
        let guarded =
            walks(true).next().map(|_| Lists::new(cells, walks(true).map(|walk| (walk.from as usize, *walk))));
        let cost = itertools::Itertools::all_equal_value(&mut division.walks.iter().map(|walk| walk.cost)).ok();
        let is_simple =
            |steps: &[_]| steps.len() <= 4 && (1..steps.len()).all(|nth| !steps[..nth].contains(&steps[nth]));
        let even_step = cost.map(step_length).filter(|_| (0..cells).all(|cell| is_simple(steps.of(cell))));
        let four = |cell: usize| std::array::from_fn(|nth| steps.of(cell).get(nth).map_or(cell as Var, |step| step.0));
        let fours = (0..cells).map(four).collect();
        let colour = |cell: Var| model.vocabulary.layout.parity(cell as usize);
        let is_chequered =
            counts.of(division.token) == 2 && division.walks.iter().all(|walk| colour(walk.from) != colour(walk.to));
        let measured = distances.map_or(Values::NONE, Distances::values) & !Values::of(division.token);
        Ok(Walks {
            model,
            division,
            sparse,
            distances,
            measured,
            fours,
            is_chequered,
            steps,
            guarded,
            corridors: OnceLock::new(),
            even_step,
        })
    }

    pub fn token(&self) -> crate::puzzle::board::Cell {
        self.model.vocabulary.contents[usize::from(self.division.token)].cell
    }

    /// From now on, measures walks by whole corridors, if that makes the steps so many times fewer. No price changes.
    pub fn contract(&self, least_gain: usize) -> bool {
        const MOST_CELLS: usize = 1 << 17;
        let Walks { model, division, .. } = self;
        let contract = || {
            let walked = Values::of(division.token) | Values::of(division.background);
            let is_held = |cell: usize| {
                let may_be_blocked = model.domains[cell].has(division.token) && !model.domains[cell].is_within(walked);
                may_be_blocked || model.start[cell] == u64::from(division.token)
            };
            let mut kept: Vec<bool> = (0..self.fours.len()).map(is_held).collect();
            let gates = division.walks.iter().filter(|walk| walk.guard.is_some()).flat_map(|walk| [walk.from, walk.to]);
            let written = division.others().flat_map(|op| &op.writes).map(|write| write.0);
            for var in gates.chain(written).chain(division.pins.iter().copied()) {
                kept.get_mut(var as usize).into_iter().for_each(|is_kept| *is_kept = true);
            }
            let is_roomy = kept.iter().filter(|&&is_kept| is_kept).count() * least_gain <= kept.len();
            if is_roomy { junctions::contract(&self.steps, &kept, least_gain) } else { None }
        };
        division.tokens == 1 && self.fours.len() <= MOST_CELLS && self.corridors.get_or_init(contract).is_some()
    }

    /// What reads and packs its states.
    pub fn machine(&self) -> &dyn Machine {
        &self.sparse
    }

    /// Whether walks cost nothing, and some other move does.
    pub fn are_alone_free(&self) -> bool {
        self.division.walks.iter().all(|walk| walk.cost == 0)
            && self.division.others().any(|op| op.cost.fixed() != Some(0))
    }

    pub fn has_guards(&self) -> bool {
        self.guarded.is_some()
    }

    #[cfg(test)]
    pub fn has_last_walks(&self) -> bool {
        !matches!(self.division.finish, Finish::Anywhere)
    }

    /// The guarded walks from a cell that a board allows.
    fn open_walks<'s>(&'s self, cell: usize, values: &'s [Value]) -> impl Iterator<Item = &'s Walk> {
        self.guarded.iter().flat_map(move |guarded| guarded.of(cell)).filter(move |walk| {
            let mut tests = walk.guard.iter().flat_map(|&op| &self.division.ops[op as usize].tests);
            tests.all(|&(var, allowed)| var == walk.from || allowed.has(values[var as usize]))
        })
    }

    fn walker(&self) -> Walker<'_> {
        let cells = self.model.vocabulary.layout.cells();
        let flood = || Flood { marks: vec![0; cells], lengths: vec![0; cells], parents: vec![0; cells] };
        let floods = (0..self.division.tokens).map(|_| flood()).collect();
        Walker {
            walks: self,
            board: self.sparse.board(),
            ops: Vec::new(),
            floods,
            wanted: vec![0; cells],
            round: 0,
            pair_step: None,
            improved: VecDeque::new(),
            queue: vec![0; cells + 4],
        }
    }
}

impl Heuristic for Walks<'_> {
    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let Some(distances) = self.distances else { return };
        let mut pieces = Vec::new();
        for (state, estimate) in states.chunks_exact(self.words()).zip(estimates) {
            pieces.clear();
            self.sparse.find(state, self.measured, &mut pieces);
            *estimate = estimate.zip(distances.estimate(pieces.iter().copied())).map(|(a, b)| a.max(b));
        }
    }
}

impl Reduction for Walks<'_> {
    fn space(&self) -> &dyn Space {
        self
    }

    fn start(&self) -> Vec<u64> {
        self.sparse.packing.pack(&self.model.start)
    }

    /// Every single move along a path of compressed ones.
    fn lift(&self, path: &[Vec<u64>], _: &Budget) -> Result<Route, Stop> {
        let (mut walker, mut route) = (self.walker(), Vec::new());
        let change = |var: Var, value: Value| self.model.change(var, value.into());
        for pair in path.windows(2) {
            walker.survey(&pair[0]);
            let leads_there = |walker: &mut Walker, op| {
                let mut after = Vec::new();
                walker.board.apply(op, &pair[0], &mut after) == Ok(true) && after == pair[1]
            };
            let ops: Vec<u32> = walker.ops.clone().into_iter().filter(|&op| leads_there(&mut walker, op)).collect();
            let op = ops.into_iter().min_by_key(|&op| walker.price(op).ok_or(())).expect("the search made this move");
            walker.ops = vec![op];
            walker.measure(None);
            for (from, to) in walker.single_steps(op) {
                route.push(vec![change(from, self.division.background), change(to, self.division.token)]);
            }
            if let Some(&other) = self.division.others.get(op as usize) {
                let changes = self.division.ops.nth(other).changes(&self.model.domains).flatten();
                route.push(changes.map(|(var, _, new)| change(var, new)).collect());
            }
        }
        Ok(route)
    }
}

impl Space for Walks<'_> {
    fn words(&self) -> usize {
        self.sparse.packing.words
    }

    fn expander<'a>(&'a self, _: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(self.walker())
    }
}

/// One token's shortest walks. An entry counts if its mark is the present round.
struct Flood {
    marks: Vec<u32>,
    lengths: Vec<Length>,
    parents: Vec<Var>,
}

struct Walker<'a> {
    walks: &'a Walks<'a>,
    board: Board<'a>,
    /// The moves that apply once the tokens are in place.
    ops: Vec<u32>,
    floods: Vec<Flood>,
    wanted: Vec<u32>,
    round: u32,
    queue: Vec<Var>,
    improved: VecDeque<(usize, Length)>,
    /// Two tokens side by side on a chessboard share the first flood: one is always nearer than the other by this step.
    pair_step: Option<Length>,
}

/// For each token, the index of the pin that it goes to.
type Assignment = [u8; MOST_TOKENS];

impl Walker<'_> {
    /// Finds the moves that could be made in a state, and how far the tokens are from the cells that those need.
    fn survey(&mut self, state: &[u64]) {
        self.board.load(state);
        self.board.applicable(&mut self.ops);
        match self.walks.corridors.get() {
            Some(Some(corridors)) => self.relax(corridors),
            _ => self.measure(self.walks.even_step),
        }
    }

    fn next_round(&mut self) {
        if self.round == u32::MAX {
            self.floods
                .iter_mut()
                .map(|flood| &mut flood.marks)
                .chain([&mut self.wanted])
                .for_each(|marks| marks.fill(0));
            self.round = 0;
        }
        self.round += 1;
    }

    /// Bellman and Ford's search, for a lone token. A maze has so few cycles that it seldom comes to a cell twice.
    fn relax(&mut self, corridors: &Lists<(Var, Length)>) {
        self.next_round();
        let (Flood { marks, lengths, .. }, round) = (&mut self.floods[0], self.round);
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

    fn measure(&mut self, even_step: Option<Length>) {
        self.next_round();
        let pins = self.ops.iter().flat_map(|&op| self.walks.division.pins(op));
        let wanted =
            pins.filter(|&&pin| std::mem::replace(&mut self.wanted[pin as usize], self.round) != self.round).count();
        let can_step = |from: Var, to: Var| self.walks.fours[from as usize].contains(&to);
        self.pair_step = even_step.filter(|_| {
            self.walks.is_chequered && matches!(self.board.tokens[..], [a, b] if can_step(a, b) && can_step(b, a))
        });
        match (self.pair_step, even_step) {
            _ if wanted == 0 => {}
            (Some(step), _) => self.flood(0..2, wanted, step),
            (_, Some(step)) => (0..self.floods.len()).for_each(|token| self.flood(token..token + 1, wanted, step)),
            _ => (0..self.floods.len()).for_each(|token| self.trace(token, wanted)),
        }
    }

    /// Walks pass through other tokens: since they are alike, the one in the way goes on in its stead.
    /// No branch depends on a cell, since no processor could predict it.
    fn flood(&mut self, tokens: Range<usize>, mut wanted: usize, step: Length) {
        let (Flood { marks, lengths, .. }, round) = (&mut self.floods[tokens.start], self.round);
        let (marks, lengths, queue) = (&mut marks[..], &mut lengths[..], &mut self.queue[..]);
        self.board.occupied().for_each(|var| marks.get_mut(var).into_iter().for_each(|mark| *mark = round));
        let (mut done, mut end, mut length) = (0, tokens.len(), 0);
        for (nth, &cell) in self.board.tokens[tokens].iter().enumerate() {
            (queue[nth], marks[cell as usize]) = (cell, round);
        }
        let (fours, is_wanted) = (&self.walks.fours[..marks.len()], &self.wanted[..marks.len()]);
        while done < end {
            let layer = done..end;
            for &cell in &queue[layer.clone()] {
                lengths[cell as usize] = length;
                wanted -= usize::from(is_wanted[cell as usize] == round);
            }
            if wanted == 0 {
                return;
            }

            for nth in layer.clone() {
                // All loads come first: after a store whose place depends on one, the next would have to wait for it.
                let [a, b, c, d] = fours[queue[nth] as usize];
                let look = |next: Var| (next, marks[next as usize] != round);
                let (looks, room, mut found) = ([look(a), look(b), look(c), look(d)], &mut queue[end..end + 4], 0);
                for (next, is_new) in looks {
                    (room[found], marks[next as usize]) = (next, round);
                    found += usize::from(is_new);
                }
                end += found;
            }
            if self.walks.has_guards() {
                for nth in layer.clone() {
                    for walk in self.walks.open_walks(queue[nth] as usize, &self.board.values) {
                        queue[end] = walk.to;
                        end += usize::from(std::mem::replace(&mut marks[walk.to as usize], round) != round);
                    }
                }
            }
            (done, length) = (layer.end, length + step);
        }
    }

    /// Dijkstra's search, for any steps. It also notes the way to each cell.
    fn trace(&mut self, token: usize, mut wanted: usize) {
        let (Flood { marks, lengths, parents }, round) = (&mut self.floods[token], self.round);
        let (values, start) = (&self.board.values[..], self.board.tokens[token]);
        (marks[start as usize], lengths[start as usize]) = (round, 0);
        let mut open = BinaryHeap::from([Reverse((0, start))]);
        while wanted > 0
            && let Some(Reverse((length, cell))) = open.pop()
        {
            if length > lengths[cell as usize] {
                continue;
            }
            wanted -= usize::from(self.wanted[cell as usize] == round);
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
        let flood = &self.floods[if self.pair_step.is_some() { 0 } else { token }];
        let length = flood.lengths[pin as usize];
        match self.pair_step {
            _ if flood.marks[pin as usize] != self.round => FAR,
            Some(step) => {
                // The colours of its two ends tell whether a walk has an odd number of steps.
                let colour = |cell: Var| self.walks.model.vocabulary.layout.parity(cell as usize) as Length;
                length + step * ((length + colour(pin) + colour(self.board.tokens[token])) % 2)
            }
            None => length,
        }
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
    fn single_steps(&self, op: u32) -> Vec<(Var, Var)> {
        let pins = self.walks.division.pins(op);
        let assignment = self.matching(pins, 0, 0).1;
        let mut left: Vec<(Var, Var)> = Vec::new();
        for (token, flood) in self.floods.iter().enumerate() {
            let mut cell = pins[usize::from(assignment[token])];
            while cell != self.board.tokens[token] {
                left.push((flood.parents[cell as usize], cell));
                cell = flood.parents[cell as usize];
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
