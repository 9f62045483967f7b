//! For one level: what can change, how a state is packed, the tables of ground moves, and what is provable about them.
//! It never knows text or output, and no puzzle by its name.

mod dense;
mod lifted;
mod plain;
mod program;
pub mod sparse;

use std::collections::BTreeMap;

pub use lifted::Lifted;
pub use plain::Plain;

use crate::engine::analysis::Counts;
use crate::engine::ground::Refusal;
use crate::engine::model::{Halt, Model, Op, Value, Values, Var};
use crate::host::{Budget, Stop};
use crate::puzzle::board::{Cell, Floor, State};
use crate::puzzle::rules::{Game, Rewrite};
use crate::search::Space;

/// One difference between two states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Content(usize, Cell),
    Floor(usize, Floor),
    Counter(usize, i64),
}

impl Change {
    pub fn apply(self, state: &mut State) {
        match self {
            Change::Content(cell, content) => state.cells[cell] = state.cells[cell].holding(content),
            Change::Floor(cell, floor) => state.cells[cell] = state.cells[cell].on(floor),
            Change::Counter(counter, value) => state.counters[counter] = value,
        }
    }

    pub fn cell(self) -> Option<usize> {
        match self {
            Change::Content(cell, _) | Change::Floor(cell, _) => Some(cell),
            Change::Counter(..) => None,
        }
    }

    /// All that the changes make of a state, as [`Rewrite::reduced`] gives it.
    pub fn rewrite(changes: &[Change], state: &State) -> Rewrite {
        let (mut cells, mut rewrite) = (BTreeMap::new(), Rewrite::default());
        for &change in changes {
            let now = |cell: usize| cells.get(&cell).copied().unwrap_or(state.cells[cell]);
            match change {
                Change::Content(cell, content) => drop(cells.insert(cell, now(cell).holding(content))),
                Change::Floor(cell, floor) => drop(cells.insert(cell, now(cell).on(floor))),
                Change::Counter(counter, value) => rewrite.counters.push((counter, value)),
            }
        }
        rewrite.cells.extend(cells);
        rewrite.reduced(state)
    }
}

/// Some bits of one word of a state, which hold the place of a value among `values`.
#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    pub word: usize,
    pub shift: u32,
    pub bits: u32,
    pub values: Values,
}

/// A space whose states are those of a model, given as a value for each variable.
pub trait Machine: Space {
    fn pack(&self, values: &[u64]) -> Vec<u64>;
    fn unpack(&self, state: &[u64]) -> Vec<u64>;

    /// Like [`Machine::unpack`], into a list that already has the variables that never change.
    fn read(&self, state: &[u64], values: &mut [u64]) {
        values.copy_from_slice(&self.unpack(state));
    }

    /// Sets one state to the given values, of which only `changed` differ from those that it has.
    fn write(&self, values: &[u64], _changed: &[Var], state: &mut [u64]) {
        state.copy_from_slice(&self.pack(values));
    }

    /// Where a variable lies in a state, if that is always the same.
    fn field(&self, _: Var) -> Option<Field> {
        None
    }

    /// Appends each cell or floor that can change and has one of the values. Of a rigid piece, ask for the first cell.
    fn find(&self, state: &[u64], wanted: Values, into: &mut Vec<(Var, Value)>);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    /// An error met backward may lie in a state that is never reached, so there it only rules out the move.
    fn excuse(self, halt: Halt) -> Result<(), Stop> {
        if halt == Halt::Fault && self == Direction::Forward { Err(Stop::Fault) } else { Ok(()) }
    }
}

/// How a model is to be run.
#[derive(Clone, Copy)]
pub struct Build<'a> {
    pub model: &'a Model,
    pub counts: &'a Counts,
    /// The level, if it may be left to the [`Lifted`] machine.
    pub lifted: Option<Game<'a>>,
    pub may_rank: bool,
    /// States are packed as the places of their pieces if there are this many changing cells for each, and 64 more.
    pub cells_per_piece: Option<usize>,
}

/// A model's moves and, if they were asked for and can be undone, the same backward, on the same packing.
pub struct Machines<'a> {
    pub forward: Box<dyn Machine + 'a>,
    pub backward: Option<Box<dyn Machine + 'a>>,
    pub kind: MachineKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MachineKind {
    Dense,
    Sparse,
    Scattered,
}

impl<'a> Build<'a> {
    pub fn machines(self, wants_backward: bool, budget: &Budget) -> Result<Machines<'a>, Refusal> {
        let model = self.model;
        let reverse = |ops: &[Op]| ops.iter().map(|op| op.reversed(&model.domains)).collect::<Option<Vec<Op>>>();
        let most_ops = model.tables[0].len() * 8 + (1 << 14);
        if let Some((background, ops)) =
            self.background().and_then(|background| Some((background, model.exact_moves(most_ops)?)))
        {
            let machine = |ops: &[Op], direction| {
                let sparse = sparse::Sparse::new(model, (ops.iter(), direction), self.counts, (background, None))?;
                Some(Box::new(sparse) as Box<dyn Machine>)
            };
            if let Some(forward) = machine(&ops, Direction::Forward) {
                let backward = wants_backward.then(|| machine(&reverse(&ops)?, Direction::Backward)).flatten();
                return Ok(Machines { forward, backward, kind: MachineKind::Sparse });
            }
        }
        let scattered = |crowding| {
            let forward = Box::new(sparse::Scattered::new(model, self.counts, crowding)?);
            Some(Machines { forward, backward: None, kind: MachineKind::Scattered })
        };
        if model.flat().is_none()
            && let Some(machines) = self.cells_per_piece.and_then(scattered)
        {
            return Ok(machines);
        }
        if self.is_mostly_empty() {
            return Err(Refusal::StatesTooLarge);
        }
        let machine = |reversed: Option<&[Op]>| {
            let dense = dense::Dense::new(model, reversed, Some(self.counts).filter(|_| self.may_rank), budget)?;
            Ok(Box::new(dense) as Box<dyn Machine>)
        };
        let reversible = || model.split_moves(most_ops, |op| op.reversed(&model.domains).is_some());
        let backward = wants_backward.then(|| machine(Some(&reverse(&reversible()?)?)).ok()).flatten();
        match machine(None) {
            Ok(forward) => Ok(Machines { forward, backward, kind: MachineKind::Dense }),
            Err(refusal) => self.cells_per_piece.and_then(|_| scattered(0)).ok_or(refusal),
        }
    }

    /// Whether a field for every cell takes so many more words than a list of the pieces that tables cannot make up for it.
    fn is_mostly_empty(self) -> bool {
        const LEAST_CELLS: usize = 512;
        const TIMES: usize = 12;
        let game = self.lifted.filter(|game| game.layout().cells() >= LEAST_CELLS);
        game.is_some_and(|game| dense::Dense::words_for(self.model) >= Lifted::words_for(game) * TIMES)
    }

    /// The content that fills nearly all of the changing cells, and goes on doing so.
    fn background(self) -> Option<Value> {
        let contents = 0..self.model.vocabulary.contents.len() as Value;
        let cells: usize = contents.clone().map(|value| self.counts.of(value)).sum();
        let commonest = contents.max_by_key(|&value| self.counts.of(value))?;
        let per_piece = self.cells_per_piece?;
        let is_roomy = per_piece == 0
            || cells >= (cells - self.counts.of(commonest)) * per_piece + 64 && !self.counts.may_fall.has(commonest);
        is_roomy.then_some(commonest)
    }
}
