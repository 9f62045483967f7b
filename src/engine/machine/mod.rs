//! What runs a level's moves on packed states: the interpreter, for any program; two indexes of ground ops, for a flat
//! model; and the plain rules.

mod dense;
mod interpreter;
mod lowered;
mod plain;
pub mod sparse;

use interpreter::Interpreted;
pub use interpreter::Interpreter;
pub use lowered::Lowered;
pub use plain::Plain;

use crate::engine::analysis::Counts;
pub use crate::engine::core::Change;
use crate::engine::ground::Refusal;
use crate::engine::model::{Halt, Model, Op, Ops, Value, Values, Var};
use crate::engine::thresholds::compiling::{ROOMY_CELLS, ROOMY_TIMES};
use crate::host::{Budget, Reservation, Stop};
use crate::search::Space;

/// An op that is split off another, and what a machine makes of it. Only the second half is kept.
const BYTES_PER_SPLIT_OP: usize = 800;

/// Some bits of one word of a state, which hold the place of a value among `values`.
#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    pub word: usize,
    pub shift: u32,
    pub bits: u32,
    pub values: Values,
}

/// A space whose states are those of a model, given as a value for each variable.
pub trait Machine: Space + Send {
    fn pack(&self, values: &[u64]) -> Vec<u64>;
    fn unpack(&self, state: &[u64]) -> Vec<u64>;

    /// Like [`Machine::unpack`], into a list that already has the variables that never change.
    fn read(&self, state: &[u64], values: &mut [u64]) {
        values.copy_from_slice(&self.unpack(state));
    }

    /// Takes the values of one state to those of another, and appends the variables that differ, each once.
    fn read_changes(&self, old: &[u64], state: &[u64], values: &mut [u64], changed: &mut Vec<Var>);

    /// Sets one state to the given values, of which only `changed` differ from those that it has.
    fn write(&self, values: &[u64], _changed: &[Var], state: &mut [u64]) {
        state.copy_from_slice(&self.pack(values));
    }

    /// Where a variable lies in a state, if that is always the same.
    fn field(&self, _: Var) -> Option<Field> {
        None
    }

    /// How its states list their pieces, if they do.
    fn listing(&self) -> Option<&sparse::Packing> {
        None
    }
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

/// For [`Expander::score`](crate::search::Expander::score).
fn score(model: &Model, is_scored: bool, read: &impl Fn(Var) -> u64) -> Result<Option<i64>, Stop> {
    model.score.as_ref().filter(|_| is_scored).map(|score| score.evaluate(read).map_err(|_| Stop::Fault)).transpose()
}

/// How a model is to be run.
#[derive(Clone, Copy)]
pub struct Build<'a> {
    pub model: &'a Model,
    pub counts: &'a Counts,
    /// The program that the model was made from, if it may be left to the interpreter.
    pub lowered: Option<&'a Lowered>,
    pub may_rank: bool,
    /// States are packed as the places of their pieces if there are this many changing cells for each, and 64 more.
    pub cells_per_piece: Option<usize>,
}

/// A model's moves and, if they were asked for and can be undone, the same backward, on the same packing.
pub struct Machines<'a> {
    pub forward: Box<dyn Machine + 'a>,
    pub backward: Option<Box<dyn Machine + 'a>>,
    pub kind: MachineKind,
    _memory: Option<Reservation>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MachineKind {
    Dense,
    Sparse,
    Interpreter,
}

impl<'a> Build<'a> {
    pub fn machines(self, wants_backward: bool, budget: &Budget) -> Result<Machines<'a>, Refusal> {
        let model = self.model;
        if !model.is_flat() {
            let interpreter = self.lowered.and_then(|lowered| lowered.interpreter(budget)).ok_or(Refusal::Steps)?;
            let forward = Box::new(Interpreted { interpreter, model });
            return Ok(Machines { forward, backward: None, kind: MachineKind::Interpreter, _memory: None });
        }
        let reverse = |ops: &[Op]| ops.iter().map(|op| op.reversed(&model.domains)).collect::<Option<Vec<Op>>>();
        let most_ops = budget.affordable(model.moves.len() * 8 + (1 << 14), BYTES_PER_SPLIT_OP);
        if let Some((background, ops)) =
            self.background().and_then(|background| Some((background, model.exact_moves(most_ops)?)))
        {
            let machine = |ops: &Ops, direction| {
                let sparse = sparse::Sparse::new(model, (ops.placed(), direction), self.counts, (background, None))?;
                Some(Box::new(sparse) as Box<dyn Machine>)
            };
            if let Some(forward) = machine(ops, Direction::Forward) {
                let backward = wants_backward.then(|| machine(&reverse(ops)?.into(), Direction::Backward)).flatten();
                let added = ops.len().saturating_sub(model.moves.len());
                let _memory = Some(budget.reserve(added * BYTES_PER_SPLIT_OP / 2)?);
                return Ok(Machines { forward, backward, kind: MachineKind::Sparse, _memory });
            }
        }
        if self.is_mostly_empty(budget) {
            return Err(Refusal::StatesTooLarge);
        }
        let machine = |reversed: Option<&[Op]>| {
            let dense = dense::Dense::new(model, reversed, Some(self.counts).filter(|_| self.may_rank), budget)?;
            Ok::<_, Refusal>(Box::new(dense) as Box<dyn Machine>)
        };
        let reversible = || model.split_moves(most_ops, |op| op.reversed(&model.domains).is_some());
        let backward = wants_backward.then(|| machine(Some(&reverse(&reversible()?)?)).ok()).flatten();
        Ok(Machines { forward: machine(None)?, backward, kind: MachineKind::Dense, _memory: None })
    }

    /// Whether a field for every cell takes so many more words than a list of the pieces that tables cannot make up for it.
    fn is_mostly_empty(self, budget: &Budget) -> bool {
        let words = dense::Dense::words_for(self.model);
        let lowered =
            self.lowered.filter(|_| self.model.vocabulary.layout.cells() >= ROOMY_CELLS && words >= ROOMY_TIMES);
        lowered
            .and_then(|lowered| lowered.interpreter(budget))
            .is_some_and(|other| words >= other.words() * ROOMY_TIMES)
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
