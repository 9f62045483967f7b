//! Walk compression: search only over the moves that matter, each priced with the walks that must come before it.

mod conditions;
mod flood;
mod junctions;
pub mod pushing;
mod walker;

use std::sync::OnceLock;

use crate::engine::analysis::{Counts, Distances};
use crate::engine::machine::sparse::Sparse;
use crate::engine::machine::{Direction, Machine};
use crate::engine::model::{Lists, Model, Placed, Value, Values, Var};
use crate::engine::reduce::{Reduction, Route};
use crate::host::{Budget, Stop};
use crate::search::{Expander, Heuristic, Price, Space};
pub use conditions::Obstacle;
use conditions::{Division, Walk};
use walker::Walker;

/// A cost above a number of moves, so that sums and comparisons take one word.
type Length = u64;
const MOVE_BITS: u32 = 24;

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
        let ops =
            division.others.iter().map(|&index| division.ops.nth(index)).chain(last_walks.iter().map(Placed::from));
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
        !matches!(self.division.finish, conditions::Finish::Anywhere)
    }

    /// The guarded walks from a cell that a board allows.
    fn open_walks<'s>(&'s self, cell: usize, values: &'s [Value]) -> impl Iterator<Item = &'s Walk> {
        self.guarded.iter().flat_map(move |guarded| guarded.of(cell)).filter(move |walk| {
            let mut tests = walk.guard.iter().flat_map(|&op| self.division.ops.nth(op as usize).tests());
            tests.all(|(var, allowed)| var == walk.from || allowed.has(values[var as usize]))
        })
    }
}

impl Heuristic for Walks<'_> {
    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let Some(distances) = self.distances else { return };
        let mut pieces = Vec::new();
        for (state, estimate) in states.chunks_exact(self.words()).zip(estimates) {
            pieces.clear();
            self.sparse.packing.locate(self.model, state, self.measured, &mut pieces);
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
        let (mut walker, mut route) = (Walker::new(self), Vec::new());
        let change = |var: Var, value: Value| self.model.change(var, value.into());
        for pair in path.windows(2) {
            let op = walker.cheapest_move(&pair[0], &pair[1]).expect("the search made this move");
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
        Box::new(Walker::new(self))
    }
}
