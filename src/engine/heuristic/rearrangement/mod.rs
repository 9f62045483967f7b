//! Puzzles whose moves only rearrange a few dozen pieces: their estimates, and trees for IDA* that keep those up.

mod databases;
mod gaps;
mod groups;
mod library;
mod shuffling;
mod sliding;

use itertools::Itertools;

use super::{Candidate, Estimate, Pricing, Subject};
use crate::engine::analysis::permutation;
use crate::engine::model::{Cost, Model, Op, Term, Value, Values, Var};
use crate::engine::reduce::Route;
use crate::engine::reduce::symmetry::{Frame, generated};
use crate::engine::solve::{Facts, Obstacle};
use crate::search::{Heuristic, Price};
pub use databases::{Combination, PatternDatabases};
pub use gaps::Gaps;
pub use library::{Library, Shelf};
pub use shuffling::Shuffling;
pub use sliding::Sliding;

/// One less than a power of two, which leaves a number for the border.
const MOST_CELLS: usize = 127;
const MOST_MOVES: usize = 1 << 12;
const MOST_LENGTH: u64 = 1 << 16;
const MOST_VIEWS: usize = 64;

/// Pieces are numbered in the order of the first goal. If they all differ, a piece's number is its cell there.
pub type Piece = u8;

/// The same for all levels that share their moves and goal, and so their tables.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rearrangement {
    goals: Vec<Vec<Piece>>,
    /// A single piece, usually the hole, whose cell every move names.
    token: Option<Piece>,
    /// By the token's cell.
    moves: Vec<Shuffle>,
    /// If every move exchanges the token with whatever is on one other cell: its length, by that piece.
    weights: Option<Vec<u32>>,
    /// The cells to the right of each cell and below it.
    beside: Vec<[Option<usize>; 2]>,
    /// Maps of the cells under which a state is as far from the goal as before, the identity first.
    views: Vec<Vec<usize>>,
    /// For each move.
    pruning: Vec<shuffling::Pruning>,
    pub combination: Combination,
}

#[derive(Clone, Debug, PartialEq)]
struct Shuffle {
    /// Where the token must be.
    at: usize,
    /// From and to.
    steps: Vec<(usize, usize)>,
    /// The pieces that must be on some cells.
    tests: Vec<(usize, Values)>,
    length: u32,
}

impl Shuffle {
    fn mapped(&self, image: impl Fn(usize, usize) -> (usize, usize)) -> Vec<(usize, usize)> {
        self.steps.iter().map(|&(from, to)| image(from, to)).sorted().collect()
    }

    /// Where the piece on a cell goes.
    fn carries(&self, cell: usize) -> usize {
        self.steps.iter().find(|step| step.0 == cell).map_or(cell, |step| step.1)
    }
}

/// One level as a rearrangement.
pub struct Embedding<'a> {
    pub puzzle: Rearrangement,
    pub start: Vec<Piece>,
    pub pricing: Pricing,
    model: &'a Model,
    /// The variable of each cell, and the value of each piece.
    vars: Vec<Var>,
    values: Vec<Value>,
}

impl<'a> Embedding<'a> {
    /// The combination is for moves that cannot simply be charged to one piece.
    pub fn new(model: &'a Model, facts: &Facts, combination: Combination) -> Result<Embedding<'a>, Obstacle> {
        let ops = model.flat().ok_or(Obstacle::SeveralSteps)?;
        let vars = model.live_vars().take(MOST_CELLS + 1).collect_vec();
        if vars.len() > MOST_CELLS || ops.len() > 16 * MOST_MOVES {
            return Err(Obstacle::TooManyCells);
        }
        let is_plain =
            model.never == Term::FALSE && ops.iter().all(|op| op.guard.is_none() && permutation(model, op).is_some());
        if !is_plain || model.goal.may_fault() || vars.iter().any(|&var| var >= model.vocabulary.floor_var(0)) {
            return Err(Obstacle::NoRearrangement);
        }
        let goals = facts.goals(model).filter(|goals| !goals.is_empty()).ok_or(Obstacle::TooManyGoals)?;
        let values = vars.iter().map(|&var| goals[0][var as usize] as Value).unique().collect_vec();
        let puzzle = Rearrangement::default();
        let mut level = Embedding { puzzle, start: Vec::new(), pricing: Pricing::of(model), model, vars, values };
        level.start = level.pieces(&model.start).ok_or(Obstacle::NoRearrangement)?;
        level.puzzle.goals =
            goals.iter().map(|goal| level.pieces(goal)).collect::<Option<_>>().ok_or(Obstacle::NoRearrangement)?;
        let is_token = |value: &Value| {
            facts.counts.of(*value) == 1
                && ops.iter().all(|op| op.tests.iter().any(|test| test.1 == Values::of(*value)))
        };
        level.puzzle.token = level.values.iter().position(is_token).map(|piece| piece as Piece);
        level.read_moves(ops).ok_or(Obstacle::CostsNotFixed)?;
        let beside = |var: &Var| {
            [(0, 1), (1, 0)].map(|offset| level.cell(model.vocabulary.layout.offset(*var as usize, offset)? as Var))
        };
        level.puzzle.beside = level.vars.iter().map(beside).collect();
        if !(1..=MOST_MOVES).contains(&level.puzzle.moves.len()) {
            return Err(Obstacle::TooManyCells);
        }
        level.puzzle.views = level.views();
        level.puzzle.combination = if level.puzzle.is_sliding() { Combination::Sum } else { combination };
        if !level.puzzle.is_sliding() {
            level.puzzle.pruning = level.puzzle.pruning();
        }
        Ok(level)
    }

    fn cell(&self, var: Var) -> Option<usize> {
        self.vars.binary_search(&var).ok()
    }

    fn pieces(&self, state: &[u64]) -> Option<Vec<Piece>> {
        let piece = |&var: &Var| self.values.iter().position(|&value| u64::from(value) == state[var as usize]);
        self.vars.iter().map(|var| piece(var).map(|piece| piece as Piece)).collect()
    }

    fn piece_set(&self, values: Values) -> Values {
        self.values.iter().positions(|&value| values.has(value)).map(|piece| piece as Piece).collect()
    }

    /// `None` if a move is free, or its cost depends on more than one piece.
    fn read_moves(&mut self, ops: &[Op]) -> Option<()> {
        let (model, token) = (self.model, self.puzzle.token.map_or(Values::NONE, Values::of));
        let mut moves = Vec::new();
        for op in ops {
            let mut cases = Vec::new();
            let priced_by = if matches!(op.cost, Cost::Computed(_)) {
                op.term_vars(&model.vocabulary)?
            } else {
                Default::default()
            };
            (priced_by.len() <= 1)
                .then(|| op.clone().split(&priced_by, &model.domains, &model.vocabulary, &mut cases))?;
            let steps = permutation(model, op)?.into_iter().map(|(from, to)| self.cell(from).zip(self.cell(to)));
            let steps =
                steps.collect::<Option<Vec<_>>>()?.into_iter().filter(|step| step.0 != step.1).sorted().collect_vec();
            for case in cases.iter().filter(|_| !steps.is_empty()) {
                let length =
                    Some(self.pricing.length(case)).filter(|length| (1..=MOST_LENGTH).contains(length))? as u32;
                let tests = case.tests.iter().map(|&(var, values)| Some((self.cell(var)?, self.piece_set(values))));
                let mut tests = tests.collect::<Option<Vec<_>>>()?;
                let at = tests
                    .iter()
                    .position(|test| test.1 == token && !token.is_empty())
                    .map_or(0, |nth| tests.remove(nth).0);
                tests.sort_by_key(|test| test.0);
                moves.push(Shuffle { at, steps: steps.clone(), tests, length });
            }
        }
        moves.sort_by(|a, b| (a.at, &a.steps, a.length).cmp(&(b.at, &b.steps, b.length)));
        // What can be on a cell, given that the token is elsewhere.
        let possible = |cell: usize| self.piece_set(model.domains[self.vars[cell] as usize]) & !token;
        let is_small = self.vars.len() <= 64 && !token.is_empty();
        let weights = if is_small { weights(&moves, self.values.len(), &possible) } else { None };
        // The model may have a move for each piece that can be on a cell. Here they are one again.
        moves.dedup_by(|later, kept| match (&later.tests[..], &mut kept.tests[..]) {
            _ if (later.at, &later.steps) != (kept.at, &kept.steps) => false,
            _ if weights.is_some() => true,
            _ if later.length != kept.length => false,
            ([added], [test]) if added.0 == test.0 => {
                test.1 = test.1 | added.1;
                true
            }
            (tests, kept) => tests == kept,
        });
        for one in &mut moves {
            one.tests.retain(|&(cell, pieces)| weights.is_none() && !possible(cell).is_within(pieces));
        }
        (self.puzzle.moves, self.puzzle.weights) = (moves, weights);
        Some(())
    }

    /// Where pieces all differ, those turns of the board that keep the moves give other states as far from the goal:
    /// turn the board, and rename each piece after the cell where it then belongs.
    fn views(&self) -> Vec<Vec<usize>> {
        let Rearrangement { moves, token, weights, .. } = &self.puzzle;
        let is_free = self.puzzle.is_permutation() && moves.iter().all(|one| one.tests.is_empty());
        let maps =
            Frame::of(self.model).filter(|_| is_free).map(|frame| frame.shifts().into_iter().chain(frame.turns()));
        let on_cells = |map: Vec<usize>| {
            self.vars.iter().map(|&var| self.cell(map[var as usize] as Var)).collect::<Option<Vec<_>>>()
        };
        let keeps_moves = |map: &Vec<usize>| {
            let has_image = |one: &Shuffle| {
                let (at, steps) =
                    (if token.is_some() { map[one.at] } else { 0 }, one.mapped(|from, to| (map[from], map[to])));
                let first = moves.partition_point(|other| (other.at, &other.steps) < (at, &steps));
                let mut images = moves[first..].iter().take_while(|other| (other.at, &other.steps) == (at, &steps));
                images.any(|other| weights.is_some() || other.length == one.length)
            };
            token.is_none_or(|token| map[usize::from(token)] == usize::from(token))
                && weights
                    .iter()
                    .all(|weights| map.iter().zip(weights).all(|(&image, &weight)| weights[image] == weight))
                && moves.iter().all(has_image)
        };
        let generators = maps.into_iter().flatten().filter_map(on_cells).filter(keeps_moves).collect_vec();
        generated(self.vars.len(), &generators, MOST_VIEWS)
    }

    /// What a sequence of moves changes, from the start.
    pub fn route(&self, path: &[u32]) -> Route {
        let mut pieces = self.start.clone();
        let changes = path.iter().map(|&index| {
            let moved =
                self.puzzle.moves[index as usize].steps.iter().map(|&(from, to)| (to, pieces[from])).collect_vec();
            moved.iter().for_each(|&(to, piece)| pieces[to] = piece);
            moved
                .iter()
                .map(|&(to, piece)| self.model.change(self.vars[to], self.values[usize::from(piece)].into()))
                .collect()
        });
        changes.collect()
    }
}

/// The length of exchanging the token with each piece, if that is what all moves do, for every piece alike.
fn weights(moves: &[Shuffle], pieces: usize, possible: &dyn Fn(usize) -> Values) -> Option<Vec<u32>> {
    let mut weights = vec![None; pieces];
    for cases in moves.chunk_by(|a, b| (a.at, &a.steps) == (b.at, &b.steps)) {
        let (at, other) = (cases[0].at, cases[0].carries(cases[0].at));
        if cases[0].steps.len() != 2
            || other == at
            || cases.iter().flat_map(|case| &case.tests).any(|test| test.0 != other)
        {
            return None;
        }
        for piece in possible(other).iter() {
            let length = cases.iter().find(|case| case.tests.iter().all(|test| test.1.has(piece)))?.length;
            (*weights[usize::from(piece)].get_or_insert(length) == length).then_some(())?;
        }
    }
    Some(weights.into_iter().map(|weight| weight.unwrap_or(1)).collect())
}

impl Rearrangement {
    fn cells(&self) -> usize {
        self.goals[0].len()
    }

    /// Every move exchanges the token with one piece, at a length that depends only on that piece.
    pub fn is_sliding(&self) -> bool {
        self.weights.is_some()
    }

    pub fn is_additive(&self) -> bool {
        self.combination == Combination::Sum
    }

    /// There is one goal, and the pieces all differ.
    pub fn is_permutation(&self) -> bool {
        self.goals.len() == 1 && self.goals[0].iter().all_unique()
    }

    /// The work of four nodes of IDA*.
    pub fn node_work(&self) -> u64 {
        if self.is_sliding() {
            1
        } else {
            2 + self.moves.len() as u64 / if self.token.is_some() { self.cells() as u64 } else { 3 }
        }
    }

    fn least_length(&self) -> u32 {
        let lengths = self.moves.iter().map(|one| one.length).chain(self.weights.iter().flatten().copied());
        lengths.min().unwrap_or(1)
    }

    /// Whether a move leads back to the state before another.
    fn undoes(&self, later: &Shuffle, earlier: &Shuffle) -> bool {
        later.steps.len() == earlier.steps.len() && later.steps == earlier.mapped(|from, to| (to, from))
    }
}

/// An estimate for the searches that store their states.
struct Rearranged<'a, F> {
    subject: Subject<'a>,
    vars: Vec<Var>,
    pieces: [Piece; Values::LIMIT],
    pricing: Pricing,
    length: F,
}

impl<F: Fn(&[Piece]) -> Option<u32> + Sync> Heuristic for Rearranged<'_, F> {
    fn work(&self) -> u64 {
        1 + self.subject.reading_work()
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let mut pieces = Vec::new();
        self.subject.raise_by_values(states, estimates, |values| {
            pieces.clear();
            pieces.extend(self.vars.iter().map(|&var| self.pieces[values[var as usize] as usize]));
            Some(self.pricing.price((self.length)(&pieces)?.into()))
        });
    }
}

impl Embedding<'_> {
    pub fn heuristic<'a>(
        &self,
        subject: Subject<'a>,
        length: impl Fn(&[Piece]) -> Option<u32> + Sync + 'a,
    ) -> Box<dyn Heuristic + 'a> {
        let mut pieces = [0; Values::LIMIT];
        self.values.iter().zip(0..).for_each(|(&value, piece)| pieces[usize::from(value)] = piece);
        Box::new(Rearranged { subject, vars: self.vars.clone(), pieces, pricing: self.pricing, length })
    }
}

/// The gaps, and the largest pattern databases that are quick to make.
pub fn candidates<'a>(subject: Subject<'a>, library: &Library) -> Vec<Candidate<'a>> {
    const MOST_WORK: u64 = 1 << 17;
    let embed = |combination| Embedding::new(subject.model, subject.facts, combination);
    let Ok(level) = embed(Combination::Greatest) else { return Vec::new() };
    let gaps = Gaps::new(&level.puzzle, &level.start).map(|gaps| Candidate {
        kind: Estimate::Gaps,
        heuristic: level.heuristic(subject, move |pieces| Some(gaps.estimate(pieces))),
    });
    let added = embed(Combination::Sum).ok().filter(|_| !level.puzzle.is_additive());
    let tables = |level: Embedding| {
        let is_quick = |size: &usize| level.puzzle.table_work(*size).is_some_and(|work| work <= MOST_WORK);
        let size = (level.puzzle.least_group()?..).take_while(is_quick).last()?;
        let tables = library.shelf(&level.puzzle).tables(size, subject.budget).ok()?;
        let kind = tables.kind();
        Some(Candidate { kind, heuristic: level.heuristic(subject, move |pieces| tables.estimate(pieces)) })
    };
    gaps.into_iter().chain(added.into_iter().chain([level]).filter_map(tables)).collect()
}
