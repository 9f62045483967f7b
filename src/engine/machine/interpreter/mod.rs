//! Runs a program of the core. It is specialised to its level as closures, and is ready after one pass over the board.
//!
//! Moves are tried on one store and undone. A pattern is found through planes of bits, which a large board also lists,
//! so a move costs in proportion to the pieces that it looks at.

mod arithmetic;
mod bodies;
mod code;
mod compiler;
mod effects;
mod ending;
mod expressions;
mod formulas;
mod frame;
mod locals;
mod matches;
mod packing;
mod pivots;
mod queries;
mod rolling;
mod room;
mod run;
mod scan;
mod shoves;
mod slides;
mod statements;
mod store;
mod tally;
mod zones;

use std::sync::Arc;

use super::{Field, Machine};
use crate::engine::core::{CONTENT, Change, LAYERS, Program, Survey, Symbol, VOID};
use crate::engine::model::{Meaning, Model, Var};
use crate::host::{Budget, Reservation, Stop};
use crate::search::{Expander, Space};
use code::Code;
use frame::Frame;
use packing::{Opened, Packing};
use room::{Large, Small};
use store::{Entry, slot};

pub struct Interpreter {
    level: Arc<Level>,
    code: Box<dyn Space + Send>,
    _memory: Reservation,
}

/// A program, with how its states are laid out.
pub struct Level {
    program: Arc<Program>,
    frame: Frame,
    packing: Packing,
    start: Vec<u64>,
}

impl Level {
    /// Without the counters.
    fn slots(&self) -> usize {
        self.frame.len * LAYERS
    }
}

/// What each slot holds at the start.
fn start_symbols(program: &Program, frame: &Frame) -> Vec<Symbol> {
    let mut symbols = vec![VOID; frame.len * LAYERS];
    for (index, start) in frame.indices().zip(&program.start) {
        symbols[slot(index, 0)..][..LAYERS].copy_from_slice(start);
    }
    symbols
}

impl Interpreter {
    pub fn new(program: Arc<Program>, budget: &Budget) -> Result<Interpreter, Stop> {
        let (survey, frame) = (Survey::of(&program), Frame::new(&program));
        let slots = frame.len * LAYERS;
        let _memory = budget.reserve(slots * Packing::BYTES_PER_SLOT + store::bytes(slots, 0))?;
        u32::try_from(slots + program.counters.len()).map_err(|_| Stop::Memory)?;

        let (packing, symbols) = (Packing::new(&program, &survey, &frame), start_symbols(&program, &frame));
        let values = symbols.into_iter().map(i64::from).chain(program.counters.iter().map(|counter| counter.start));
        let start = packing.pack(values.enumerate().map(|(slot, value)| Entry { slot, value }));
        let level = Arc::new(Level { program: Arc::clone(&program), frame, packing, start });
        let code: Box<dyn Space + Send> = match Code::<Small>::new(&level, &survey, budget)? {
            Some(small) => small,
            None => Code::<Large>::new(&level, &survey, budget)?.expect("all fits into the large room"),
        };
        Ok(Interpreter { level, code, _memory })
    }

    pub fn start(&self) -> Vec<u64> {
        self.level.start.clone()
    }

    /// No level has more states.
    pub fn most_states(&self) -> f64 {
        self.level.packing.most_states
    }

    /// The word of a state, and the bits of it, that hold how far a counter is above its low end.
    pub fn counter_bits(&self, counter: usize) -> (usize, u64) {
        self.level.packing.counter_bits(counter)
    }

    pub fn difference(&self, before: &[u64], after: &[u64]) -> Vec<Change> {
        let (alphabet, slots, mut changes) = (&self.level.program.alphabet, self.level.slots(), Vec::new());
        self.writes(before, after, |Entry { slot, value }| {
            changes.push(match slot.checked_sub(slots) {
                Some(counter) => Change::Counter(counter, value),
                None => match (self.level.frame.cell(slot / LAYERS), alphabet.floor(value as u32)) {
                    (cell, Some(floor)) => Change::Floor(cell, floor),
                    (cell, None) => Change::Content(cell, alphabet.contents[value as usize].cell),
                },
            })
        });
        changes
    }

    fn writes(&self, before: &[u64], after: &[u64], write: impl FnMut(Entry)) {
        let (packing, mut old, mut new) = (&self.level.packing, Opened::default(), Opened::default());
        packing.open(before, &mut old);
        packing.open(after, &mut new);
        packing.changes(&old, &new, write);
    }
}

impl Space for Interpreter {
    fn words(&self) -> usize {
        self.code.words()
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        self.code.expander(budget)
    }

    fn work(&self, successors: u64) -> u64 {
        self.code.work(successors)
    }
}

/// The interpreter, with its states read as those of a model of the same program.
pub struct Interpreted<'a> {
    pub interpreter: &'a Interpreter,
    pub model: &'a Model,
}

impl Space for Interpreted<'_> {
    fn words(&self) -> usize {
        self.interpreter.words()
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        self.interpreter.expander(budget)
    }

    fn work(&self, successors: u64) -> u64 {
        self.interpreter.work(successors)
    }
}

impl Machine for Interpreted<'_> {
    fn pack(&self, values: &[u64]) -> Vec<u64> {
        let (level, slots) = (&self.interpreter.level, self.interpreter.level.slots());
        level.packing.pack((0..).zip(values).map(|(var, &value)| match self.model.vocabulary.meaning(var) {
            Meaning::Content(cell) => Entry { slot: slot(level.frame.index(cell), CONTENT), value: value as i64 },
            Meaning::Floor(cell) => Entry { slot: slot(level.frame.index(cell), CONTENT + 1), value: value as i64 },
            Meaning::Counter(counter) => {
                Entry { slot: slots + counter, value: level.program.counters[counter].low.wrapping_add_unsigned(value) }
            }
        }))
    }

    fn unpack(&self, state: &[u64]) -> Vec<u64> {
        let mut values = self.model.start.clone();
        self.read_changes(&self.interpreter.level.start, state, &mut values, &mut Vec::new());
        values
    }

    fn read_changes(&self, old: &[u64], state: &[u64], values: &mut [u64], changed: &mut Vec<Var>) {
        let (level, slots) = (&self.interpreter.level, self.interpreter.level.slots());
        let cells = level.program.layout.cells();
        self.interpreter.writes(old, state, |Entry { slot, value }| {
            let (var, value) = match slot.checked_sub(slots) {
                Some(counter) => (LAYERS * cells + counter, value.abs_diff(level.program.counters[counter].low)),
                None => (slot % LAYERS * cells + level.frame.cell(slot / LAYERS), value as u64),
            };
            if std::mem::replace(&mut values[var], value) != value {
                changed.push(var as Var);
            }
        });
        // A listed piece that comes to a slot is written after the background, if something else was there.
        if level.packing.has_list() {
            changed.sort_unstable();
            changed.dedup();
        }
    }

    fn field(&self, var: Var) -> Option<Field> {
        let (level, cell) = (&self.interpreter.level, self.model.vocabulary.cell(var)?);
        level.packing.field(slot(level.frame.index(cell), var as usize / level.program.layout.cells()))
    }
}
