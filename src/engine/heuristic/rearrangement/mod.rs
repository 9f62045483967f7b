//! Puzzles whose moves only rearrange a few dozen pieces: their estimates, and trees for IDA* that keep those up.

mod databases;
mod gaps;
mod groups;
mod library;
mod moves;
mod orbits;
mod parity;
mod referee;
mod shuffling;
mod sliding;

use itertools::Itertools;

use super::{Candidate, Estimate, Pricing, Subject};
use crate::engine::analysis::{Facts, Rations, permutation};
use crate::engine::model::{Model, Op, Term, Value, Values, Var};
use crate::engine::reduce::Route;
use crate::engine::reduce::symmetry::{Frame, generated};
use crate::search::{Heuristic, Price};
pub use databases::{Combination, PatternDatabases};
pub use gaps::Gaps;
pub use library::{Library, Shelf};
use moves::Fit;
pub use referee::{Checked, Exact, RealMoves, Referee};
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
    /// The cells to the right of each cell and below it.
    beside: Vec<[Option<usize>; 2]>,
    /// Maps of the cells under which a state is as far from the goal as before, the identity first.
    views: Vec<Vec<usize>>,
    orbits: orbits::Orbits,
    /// For each move.
    pruning: Vec<shuffling::Pruning>,
    pub combination: Combination,
    /// How many rationed moves can be made from the start.
    pub rations: usize,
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
    /// In its stead, if every move exchanges the token with whatever is on one other cell: the length by that piece.
    weights: Vec<u32>,
    is_rationed: bool,
}

impl Shuffle {
    fn mapped(&self, image: impl Fn(usize, usize) -> (usize, usize)) -> Vec<(usize, usize)> {
        self.steps.iter().map(|&(from, to)| image(from, to)).sorted().collect()
    }

    /// All that it can have.
    fn lengths(&self) -> impl Iterator<Item = u32> {
        self.weights.iter().copied().chain(self.weights.is_empty().then_some(self.length))
    }

    /// Where the piece on a cell goes.
    fn carries(&self, cell: usize) -> usize {
        self.steps.iter().find(|step| step.0 == cell).map_or(cell, |step| step.1)
    }
}

/// Why a level is no rearrangement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    SeveralSteps,
    TooManyCells,
    ChangesPieces,
    TooManyGoals,
    CostsNotFixed,
}

/// One level as a rearrangement, perhaps once something is forgotten.
pub struct Embedding<'a> {
    pub puzzle: Rearrangement,
    pub start: Vec<Piece>,
    pub pricing: Pricing,
    pub likeness: Likeness<'a>,
    pub rations: Rations,
    model: &'a Model,
    /// The variable of each cell, and the value of each piece.
    vars: Vec<Var>,
    values: Vec<Value>,
}

/// How a level's moves stand to those of its rearrangement.
pub enum Likeness<'a> {
    Same,
    /// They are fewer or dearer, or do more.
    Checked(RealMoves<'a>),
    /// The same, but no tree can make them. The estimates still hold.
    Unchecked,
}

impl<'a> Embedding<'a> {
    /// The combination is for moves that cannot simply be charged to one piece.
    pub fn new(real: &'a Model, facts: &'a Facts, combination: Combination) -> Result<Embedding<'a>, Obstacle> {
        let cells = real.live_vars().take_while(|&var| var < real.vocabulary.floor_var(0));
        let vars = cells.take(MOST_CELLS + 1).collect_vec();
        if vars.len() > MOST_CELLS || real.moves.len() > 16 * MOST_MOVES {
            return Err(Obstacle::TooManyCells);
        }
        let projection = facts.projection(real);
        let (model, facts) = projection.map_or((real, facts), |own| (&own.model, &own.facts));
        let ops = model.flat().ok_or(Obstacle::SeveralSteps)?;
        let is_plain = |op: &Op| op.guard.is_none() && permutation(model, op).is_some();
        let has_only_cells = model.live_vars().count() == vars.len() && model.never == Term::FALSE;
        if !has_only_cells || model.goal.may_fault() || !ops.iter().all(is_plain) {
            return Err(Obstacle::ChangesPieces);
        }

        let goals = facts.goals(model).filter(|goals| !goals.is_empty()).ok_or(Obstacle::TooManyGoals)?;
        let mut level = Embedding {
            puzzle: Rearrangement::default(),
            start: Vec::new(),
            pricing: Pricing::of(real),
            likeness: Likeness::Same,
            rations: projection.map(|own| own.rations.clone()).unwrap_or_default(),
            model,
            values: vars.iter().map(|&var| goals[0][var as usize] as Value).unique().collect(),
            vars,
        };
        level.start = level.pieces(&model.start).ok_or(Obstacle::ChangesPieces)?;
        level.puzzle.goals =
            goals.iter().map(|goal| level.pieces(goal)).collect::<Option<_>>().ok_or(Obstacle::ChangesPieces)?;
        let is_token = |value: &Value| {
            facts.counts.of(*value) == 1
                && ops.iter().all(|op| op.tests.iter().any(|test| test.1 == Values::of(*value)))
        };
        level.puzzle.token = level.values.iter().position(is_token).map(|piece| piece as Piece);
        let is_rationed = |op: &Op| projection.is_some_and(|own| own.is_rationed(op.origin));
        let fit = level.read_moves(model, &is_rationed).ok_or(Obstacle::CostsNotFixed)?;
        if !(1..=MOST_MOVES).contains(&level.puzzle.moves.len()) {
            return Err(Obstacle::TooManyCells);
        }

        level.arrange(combination);
        if real.flat().is_none() {
            level.likeness = Likeness::Unchecked;
        } else if projection.is_some() || fit == Fit::Relaxed {
            let sources = projection.map_or(&real.moves, |own| &own.sources);
            let source = |nth: usize| if projection.is_some() { ops[nth].origin as usize } else { nth };
            let mut bundled = sources.iter().map(|op| (None, op)).collect_vec();
            ops.iter().enumerate().for_each(|(nth, op)| bundled[source(nth)].0 = level.first_shuffle(op));
            level.likeness =
                RealMoves::new(real, &level.puzzle, bundled).map_or(Likeness::Unchecked, Likeness::Checked);
        }
        Ok(level)
    }

    /// Derives what follows from the moves.
    fn arrange(&mut self, combination: Combination) {
        let beside = |var: &Var| {
            let layout = &self.model.vocabulary.layout;
            [(0, 1), (1, 0)].map(|offset| self.cell(layout.offset(*var as usize, offset)? as Var))
        };
        self.puzzle.beside = self.vars.iter().map(beside).collect();
        self.puzzle.combination = if self.puzzle.is_sliding() { Combination::Sum } else { combination };
        self.puzzle.orbits = orbits::Orbits::new(&self.puzzle, &self.start);
        self.puzzle.views = self.views(|_, _| true);

        // Rations are forgotten where they would cost most of the views: there the rationed moves are much like the others.
        if self.puzzle.moves.iter().any(|one| one.is_rationed) {
            let views = self.views(|one, image| one.is_rationed == image.is_rationed);
            if self.puzzle.is_additive() || views.len() * 2 >= self.puzzle.views.len() {
                let rations = self.puzzle.usable_rations(&self.start, self.rations.most);
                (self.puzzle.views, self.puzzle.rations) = (views, rations);
            } else {
                self.puzzle.moves.iter_mut().for_each(|one| one.is_rationed = false);
            }
        }
        if !self.puzzle.is_sliding() {
            self.puzzle.pruning = self.puzzle.pruning();
        }
    }

    /// The first of the moves that take the pieces where an op does, unless it leaves them all where they are.
    fn first_shuffle(&self, op: &Op) -> Option<usize> {
        let own = self.shuffle(self.model, op).filter(|own| !own.steps.is_empty())?;
        let first = self.puzzle.moves.partition_point(|one| one.outline() < own.outline());
        self.puzzle.moves.get(first).filter(|one| one.outline() == own.outline()).map(|_| first)
    }

    /// The work of four nodes of IDA*.
    pub fn node_work(&self, gaps: Option<&Gaps>) -> u64 {
        /// For making a real move.
        const CHECKING: u64 = 8;
        let own = self.puzzle.node_work(gaps);
        if matches!(self.likeness, Likeness::Same) { own } else { own * 3 / 2 + CHECKING }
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

    /// Where pieces all differ, those turns of the board that keep the moves give other states as far from the goal:
    /// turn the board, and rename each piece after the cell where it then belongs.
    fn views(&self, are_alike: impl Fn(&Shuffle, &Shuffle) -> bool) -> Vec<Vec<usize>> {
        let Rearrangement { moves, token, .. } = &self.puzzle;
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
                let is_as_long = |other: &Shuffle| match &one.weights[..] {
                    [] => other.length == one.length,
                    weights => map.iter().zip(weights).all(|(&image, &weight)| other.weights[image] == weight),
                };
                images.any(|other| is_as_long(other) && are_alike(one, other))
            };
            token.is_none_or(|token| map[usize::from(token)] == usize::from(token)) && moves.iter().all(has_image)
        };
        let generators = maps.into_iter().flatten().filter_map(on_cells).filter(keeps_moves).collect_vec();
        generated(self.vars.len(), &generators, MOST_VIEWS)
    }

    /// What a sequence of moves changes, from the start.
    pub fn route(&self, path: &[u32]) -> Route {
        if let Likeness::Checked(real) = &self.likeness {
            return real.route(path);
        }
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

impl Rearrangement {
    fn cells(&self) -> usize {
        self.goals[0].len()
    }

    /// Every move exchanges the token with one piece, at a length that depends on no other.
    pub fn is_sliding(&self) -> bool {
        self.moves.first().is_some_and(|one| !one.weights.is_empty())
    }

    pub fn is_additive(&self) -> bool {
        self.combination == Combination::Sum
    }

    /// There is one goal, and the pieces all differ.
    pub fn is_permutation(&self) -> bool {
        self.goals.len() == 1 && self.goals[0].iter().all_unique()
    }

    fn node_work(&self, gaps: Option<&Gaps>) -> u64 {
        if self.is_sliding() {
            return 1;
        }
        // Gaps rule most moves out unseen. Tables must follow the pieces through each.
        let steps: usize = self.moves.iter().map(|one| one.steps.len()).sum();
        let all = if gaps.is_some() { self.moves.len() / 2 } else { self.moves.len() + steps / 2 };
        2 + all as u64 / if self.token.is_some() { self.cells() as u64 } else { 3 }
    }

    fn least_length(&self) -> u32 {
        self.moves.iter().flat_map(Shuffle::lengths).min().unwrap_or(1)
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
    rations: Rations,
    /// So many of them are told apart.
    most_rations: usize,
    length: F,
}

impl<F: Fn(&[Piece], usize) -> Option<u32> + Sync> Heuristic for Rearranged<'_, F> {
    fn work(&self) -> u64 {
        1 + self.subject.reading_work()
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let mut pieces = Vec::new();
        self.subject.raise_by_values(states, estimates, |values| {
            pieces.clear();
            pieces.extend(self.vars.iter().map(|&var| self.pieces[values[var as usize] as usize]));
            let rations = self.rations.left(values).min(self.most_rations);
            Some(self.pricing.price((self.length)(&pieces, rations)?.into()))
        });
    }
}

impl Embedding<'_> {
    pub fn heuristic<'a>(
        &self,
        subject: Subject<'a>,
        length: impl Fn(&[Piece], usize) -> Option<u32> + Sync + 'a,
    ) -> Box<dyn Heuristic + 'a> {
        let mut pieces = [0; Values::LIMIT];
        self.values.iter().zip(0..).for_each(|(&value, piece)| pieces[usize::from(value)] = piece);
        let (vars, rations, most_rations) = (self.vars.clone(), self.rations.clone(), self.puzzle.rations);
        Box::new(Rearranged { subject, vars, pieces, pricing: self.pricing, rations, most_rations, length })
    }
}

/// The gaps, and the largest pattern databases that are quick to make.
pub fn candidates<'a>(subject: Subject<'a>, library: &Library) -> Vec<Candidate<'a>> {
    const MOST_WORK: u64 = 1 << 17;
    let embed = |combination| Embedding::new(subject.model, subject.facts, combination);
    let Ok(level) = embed(Combination::Greatest) else { return Vec::new() };
    let gaps = Gaps::new(&level.puzzle, &level.start).map(|gaps| Candidate {
        kind: Estimate::Gaps,
        heuristic: level.heuristic(subject, move |pieces, rations| Some(gaps.estimate(pieces, rations))),
    });
    let added = embed(Combination::Sum).ok().filter(|_| !level.puzzle.is_additive());
    let tables = |level: Embedding| {
        let is_quick = |size: &usize| level.puzzle.table_work(*size).is_some_and(|work| work <= MOST_WORK);
        let size = (level.puzzle.least_group()?..).take_while(is_quick).last()?;
        let tables = library.shelf(&level.puzzle).tables(size, subject.budget).ok()?;
        let kind = tables.kind();
        Some(Candidate {
            kind,
            heuristic: level.heuristic(subject, move |pieces, rations| tables.estimate(pieces, rations)),
        })
    };
    gaps.into_iter().chain(added.into_iter().chain([level]).filter_map(tables)).collect()
}
