//! Puzzles in which one walker shifts pieces about, one at a time: pushing, pulling, kicking or swapping them.
//!
//! Every op of the model becomes a walk or a [`Push`], or else nothing here is used. All the rest is derived from those.

mod advisor;
#[cfg(test)]
pub mod audit;
mod board;
mod corrals;
mod deadlock_table;
mod distances;
mod features;
mod graph;
mod guide;
mod level;
mod macros;
mod matching;
mod packing;
mod rationed;
mod retrograde;
mod scout;
mod space;
mod tables;
mod terms;
mod ways;

use std::sync::OnceLock;

use itertools::Itertools;

use super::conditions::{self, Finish};
use crate::engine::analysis::{Counts, Goal};
use crate::engine::model::{Model, Op, Value, Values, Var};
use crate::engine::reduce::Route;
use crate::search::Price;
use board::Board;
pub use features::{FeatureSearch, Outcome};
use level::{Cell, Homes, Place, Position, Walk};
pub use level::{Level, Push};
pub use matching::MatchingBound;
pub use rationed::RationedBound;
pub use space::{PushSpace, Walking};
pub use tables::GrowingTables;
use terms::Terms;
use ways::Ways;

/// Each position costs a flood of the whole board.
const MOST_CELLS: usize = 1 << 12;
/// Distances are kept for each pair of a piece and a place.
const MOST_PAIRS: usize = 1 << 20;

pub struct Pushing<'a> {
    names: Names<'a>,
    pub level: Level,
    backward: OnceLock<Option<Level>>,
}

/// What a level's cells and places are in the model.
struct Names<'a> {
    model: &'a Model,
    walker: Value,
    background: Value,
    /// By cell.
    vars: Vec<Var>,
    /// By place.
    places: Vec<(Var, Value)>,
}

impl<'a> Pushing<'a> {
    pub fn new(model: &'a Model, counts: &Counts, goal: &Goal) -> Option<Pushing<'a>> {
        let vars: Vec<Var> = model.live_vars().collect();
        let values = vars.iter().fold(Values::NONE, |all, &var| all | model.domains[var as usize]);
        if vars.len() > MOST_CELLS
            || vars.last()? >= &model.vocabulary.floor_var(0)
            || values.iter().any(|value| model.vocabulary.shape(value).is_some())
            || values.iter().all(|value| counts.of(value) != 1)
        {
            return None;
        }
        let division = conditions::divide(model, counts).ok().filter(|division| division.tokens == 1)?;
        let exit = match division.finish {
            Finish::Anywhere => None,
            Finish::At(var) => Some(var),
            Finish::Depends(_) => return None,
        };
        let mut names =
            Names { model, walker: division.token, background: division.background, vars, places: Vec::new() };
        names.places =
            names.vars.iter().flat_map(|&var| names.pieces(var).iter().map(move |value| (var, value))).collect();
        let start = names.position(&model.start)?;
        if start.pieces.is_empty()
            || start.pieces.len() * names.places.len() > MOST_PAIRS
            || names.vars.iter().any(|&var| !model.domains[var as usize].has(names.background))
        {
            return None;
        }
        let walk = |&conditions::Walk { from, to, cost, guard }| {
            guard.is_none().then_some(Walk { from: names.cell(from)?, to: names.cell(to)?, cost })
        };
        let walks = division.walks.iter().map(walk).collect::<Option<_>>()?;
        let pushes = division.others().zip(0..).map(|(op, nth)| names.push(op, division.pins(nth)[0]));
        let cell_of = names.places.iter().map(|place| names.cell(place.0)).collect::<Option<_>>()?;
        let homes = names.homes(goal, exit, start.pieces.len());
        let mut level = Level::new(names.vars.len(), cell_of, walks, pushes.collect::<Option<_>>()?, start, homes);
        let values = names.places.iter().map(|place| place.1).collect_vec();
        let blank = |var| if exit == Some(var) { names.walker } else { model.background(var, names.background) };
        level.terms = Terms::new(model, blank, &names.vars, &values);
        Some(Pushing { names, level, backward: OnceLock::new() })
    }

    pub fn walker(&self) -> crate::puzzle::board::Cell {
        self.names.model.vocabulary.contents[usize::from(self.names.walker)].cell
    }

    /// The level played from its goal, if the pieces have only one.
    pub fn backward(&self) -> Option<&Level> {
        self.backward.get_or_init(|| self.level.only_goal().map(|goal| self.level.reversed(goal))).as_ref()
    }

    /// The moves of some pushes with the cheapest walks before them and to the exit, and their price.
    pub fn route(&self, pushes: &[Push]) -> (Route, Price) {
        let Names { model, walker, background, vars, places } = &self.names;
        let (mut board, mut ways) = (Board::new(&self.level), Ways::new(&self.level));
        let (mut route, mut price) = (Vec::new(), Price::ZERO);
        let put = |cell: Cell, value: &Value| model.change(vars[cell], (*value).into());
        board.set(&self.level.start.pieces, self.level.start.walker);
        let mut walk = |board: &Board, end: Cell, route: &mut Route| {
            ways.find(board, Some(end));
            let steps = ways.to(end).into_iter().tuple_windows();
            route.extend(steps.map(|(from, to)| vec![put(from, background), put(to, walker)]));
            ways.price(end)
        };
        for push in pushes {
            price = price + walk(&board, push.stand, &mut route) + Price::of_move(push.cost);
            let (from, to) = (self.level.cell_of[push.from], self.level.cell_of[push.to]);
            let writes = [(to, &places[push.to].1), (push.end, walker), (from, background), (push.stand, background)];
            let changes = writes.into_iter().unique_by(|write| write.0).filter(|&write| write != (push.stand, walker));
            route.push(changes.map(|(cell, value)| put(cell, value)).collect());
            board.shift(push.from, push.to, push.end);
        }
        if let Some(exit) = self.level.homes.exit {
            price = price + walk(&board, exit, &mut route);
        }
        (route, price)
    }
}

impl Names<'_> {
    /// The pieces that can be on a cell.
    fn pieces(&self, var: Var) -> Values {
        self.model.domains[var as usize] & !(Values::of(self.walker) | Values::of(self.background))
    }

    fn cell(&self, var: Var) -> Option<Cell> {
        self.vars.binary_search(&var).ok()
    }

    fn place(&self, var: Var, value: Value) -> Option<Place> {
        self.places.binary_search(&(var, value)).ok()
    }

    fn position(&self, values: &[u64]) -> Option<Position> {
        let value = |var: Var| values[var as usize] as Value;
        Some(Position {
            pieces: self.vars.iter().filter_map(|&var| self.place(var, value(var))).collect(),
            walker: self.vars.iter().position(|&var| value(var) == self.walker)?,
        })
    }

    fn homes(&self, goal: &Goal, exit: Option<Var>, pieces: usize) -> Homes {
        let allows = |var: Var, value: Value| goal.allowed[var as usize].has(value);
        let is_home = |var: Var| !(goal.allowed[var as usize] & self.pieces(var)).is_empty();
        let have_no_spare = self.vars.iter().filter(|&&var| is_home(var)).count() <= pieces;
        let is_required =
            |&var: &Var| have_no_spare && is_home(var) || !allows(var, self.background) && exit != Some(var);
        Homes {
            allowed: self.places.iter().map(|&(var, value)| allows(var, value)).collect(),
            required: self.vars.iter().map(is_required).collect(),
            exit: exit.and_then(|var| self.cell(var)),
        }
    }

    /// An op that needs the walker on `pin`, if a push says exactly the same.
    fn push(&self, op: &Op, pin: Var) -> Option<Push> {
        let changes: Vec<(Var, Value, Value)> = op.changes(&self.model.domains).collect::<Option<_>>()?;
        let from = changes.iter().filter_map(|&(var, old, _)| self.place(var, old)).exactly_one().ok()?;
        let to = changes.iter().filter_map(|&(var, _, new)| self.place(var, new)).exactly_one().ok()?;
        let end = changes.iter().find(|change| change.2 == self.walker).map_or(pin, |change| change.0);
        let (left, entered) = (self.places[from].0, self.places[to].0);
        let (mut clear, mut stops) = (vec![pin, end, entered], Vec::new());
        for &(var, values) in op.tests.iter().filter(|test| test.0 != pin && test.0 != left) {
            let pieces = self.pieces(var);
            match (values.has(self.background), pieces.is_within(values), (pieces & values).is_empty()) {
                (true, true, _) => {}
                (true, _, true) => clear.push(var),
                (false, true, _) => stops.push(var),
                _ => return None,
            }
        }
        let cells = |vars: Vec<Var>| vars.into_iter().unique().filter(|&var| var != left).map(|var| self.cell(var));
        (left != entered).then_some(Push {
            from,
            to,
            stand: self.cell(pin)?,
            end: self.cell(end)?,
            clear: cells(clear).collect::<Option<_>>()?,
            stops: cells(stops).collect::<Option<_>>()?,
            cost: op.cost.fixed()?,
            origin: op.origin,
        })
    }
}
