//! Runs a program of the core. It is specialised to its level as closures, and is ready after one pass over the board.
//!
//! Moves are tried on one store and undone. A pattern is found through planes of bits, which a large board also lists,
//! so a move costs in proportion to the pieces that it looks at.

mod bodies;
mod compiler;
mod effects;
mod ending;
mod expressions;
mod frame;
mod packing;
mod queries;
mod rolling;
mod run;
mod scan;
mod shoves;
mod slides;
mod statements;
mod store;
mod tally;

use std::sync::{Arc, Mutex, PoisonError};

use super::Machine;
use crate::engine::core::{CONTENT, Change, Expr, LAYERS, Program, Survey, VOID};
use crate::engine::model::{Meaning, Model, Value, Values, Var};
use crate::host::{Budget, Reservation, Stop};
use crate::search::{Expander, Expansion, Meter, Seen, Space, Successors};
use bodies::{Bodies, Bonds};
use compiler::Compiler;
use ending::{Deferral, Ending};
use expressions::{Memo, Operand};
use frame::Frame;
use packing::{Opened, Packing};
use run::{Exit, FAULT, FUEL, Memory, Run, Step};
use store::{Entry, Store, slot};
use tally::Tally;

/// A thread keeps a store of up to so many bytes. It hands a larger one on after each batch.
const MOST_KEPT_BYTES: usize = 1 << 16;
/// The tries that take as long as one unit of a search's work.
const TRIES_PER_WORK: u64 = 16;

pub struct Interpreter {
    level: Level,
    actions: Vec<Step>,
    deferral: Option<Deferral>,
    score: Option<Operand>,
    /// What a thread's memory starts as.
    store: Store,
    registers: Vec<i64>,
    memos: usize,
    /// The indices that have stamps, and that are visited by paths: all or none.
    stamps: usize,
    visits: usize,
    bytes: usize,
    idle: Mutex<Vec<Memory>>,
    /// Of one successor of the start.
    work: u64,
    _memory: [Reservation; 2],
}

/// What the closures read as they run.
pub struct Level {
    program: Arc<Program>,
    frame: Frame,
    packing: Packing,
    bonds: Bonds,
    tally: Tally,
    goal: Operand,
    start: Vec<u64>,
}

impl Interpreter {
    pub fn new(program: Arc<Program>, budget: &Budget) -> Result<Interpreter, Stop> {
        let (survey, frame) = (Survey::of(&program), Frame::new(&program));
        let slots = frame.len * LAYERS;
        let reserved = budget.reserve(slots * Packing::BYTES_PER_SLOT + Store::bytes(slots, 0))?;
        u32::try_from(slots + program.counters.len()).map_err(|_| Stop::Memory)?;
        let packing = Packing::new(&program, &survey, &frame);

        let mut compiler = Compiler::new(&program, &survey, &frame, budget.resources.reservation());
        let never = (program.never != Expr::FALSE).then(|| compiler.operand(&program.never));
        let endings = program.endings.iter().map(|ending| Ending {
            forced: (!ending.is_empty()).then(|| compiler.forced(ending)),
            never: never.clone(),
        });
        let endings: Vec<Ending> = endings.collect();
        let mut actions = Vec::new();
        for action in &program.actions {
            budget.check()?;
            actions.push(compiler.action(action, &endings[action.ending]));
        }
        let (goal, score) =
            (compiler.operand(&program.goal), program.score.as_ref().map(|score| compiler.operand(score)));
        let bonds = compiler.bonds();
        compiler.reserve(Store::bytes(slots, compiler.planes.len()) - Store::bytes(slots, 0));
        compiler.stop.map_or(Ok(()), Err)?;

        let mut symbols = vec![VOID; slots];
        for (index, start) in frame.indices().zip(&program.start) {
            symbols[slot(index, 0)..][..LAYERS].copy_from_slice(start);
        }
        let counters = program.counters.iter().map(|counter| counter.start).collect();
        let store = Store::new(symbols, counters, compiler.traits(), compiler.planes.len(), compiler.listed_planes);
        let start =
            packing.pack((0..slots + program.counters.len()).map(|slot| Entry { slot, value: store.get(slot) }));
        let (stamps, visits) =
            (frame.len * usize::from(compiler.has_stamps), frame.len * usize::from(compiler.has_paths));
        let (registers, memos) = (std::mem::take(&mut compiler.registers), compiler.memos);
        let bytes = Store::bytes(slots, compiler.planes.len())
            + (5 * stamps + visits) * size_of::<u32>()
            + memos * size_of::<Memo>();
        let (tally, tables) = compiler.into_memory();

        let level = Level { program: Arc::clone(&program), frame, packing, bonds, tally, goal, start };
        let (idle, _memory) = (Mutex::default(), [reserved, tables]);
        let mut interpreter = Interpreter {
            level,
            actions,
            deferral: Deferral::of(&program, &endings),
            score,
            store,
            registers,
            memos,
            stamps,
            visits,
            bytes,
            idle,
            work: 1,
            _memory,
        };
        interpreter.work = interpreter.measure(budget)?;
        Ok(interpreter)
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
        let (alphabet, slots, mut changes) = (&self.level.program.alphabet, self.store.symbols.len(), Vec::new());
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

    /// The work of one successor, by the tries that the start takes. It is the same on every run.
    fn measure(&self, budget: &Budget) -> Result<u64, Stop> {
        let mut run = Run { is_probe: true, ..self.run(budget)? };
        let _ = self.expand_one(&mut run, &self.level.start);
        let (tries, successors) = ((FUEL - run.fuel) as u64, run.into.sources.len() as u64);
        run.tries.fill(0);
        self.release(run);
        Ok(2 + self.level.start.len() as u64 / 4 + tries / successors.max(1) / TRIES_PER_WORK)
    }

    fn run<'a>(&'a self, budget: &'a Budget) -> Result<Run<'a>, Stop> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        Ok(Run {
            level: &self.level,
            memory: idle.map_or_else(|| self.new_memory(budget), Ok)?,
            meter: Meter::new(budget),
            budget,
            fuel: FUEL,
            is_probe: false,
            defers_endings: false,
            into: Successors::default(),
            source: 0,
            first_successor: 0,
            states: 0,
            successors: 0,
        })
    }

    fn new_memory(&self, budget: &Budget) -> Result<Memory, Stop> {
        let (_reservation, mut root) = (budget.reserve(self.bytes)?, Opened::default());
        self.level.packing.open(&self.level.start, &mut root);
        let (spare, items, staged, gathered, stack, hauls, rounds, covered) = Default::default();
        Ok(Memory {
            store: self.store.clone(),
            root,
            spare,
            items,
            registers: self.registers.clone(),
            staged,
            gathered,
            stack,
            hauls,
            rounds,
            covered,
            memos: vec![Memo::NONE; self.memos],
            bodies: [Bodies::new(self.stamps), Bodies::new(self.stamps)],
            stamps: vec![0; self.stamps],
            visits: vec![0; self.visits],
            stamp: 0,
            tries: self.level.tally.empty_tries(),
            _reservation,
        })
    }

    fn release(&self, mut run: Run) {
        run.report();
        run.clear();
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(run.memory);
    }

    fn expand(&self, run: &mut Run, states: &[u64], into: &mut Successors) -> Result<(), Exit> {
        std::mem::swap(&mut run.into, into);
        run.meter.begin(&run.into);
        let flow = states.chunks_exact(self.words()).enumerate().try_for_each(|(source, state)| {
            run.source = source;
            self.expand_one(run, state)
        });
        std::mem::swap(&mut run.into, into);
        flow
    }

    #[inline]
    fn expand_one(&self, run: &mut Run, state: &[u64]) -> Result<(), Exit> {
        run.load(state);
        run.first_successor = run.into.sources.len();
        run.states += 1;
        self.actions.iter().try_for_each(|action| action(run))?;
        let successors = run.into.sources.len() - run.first_successor;
        run.successors += successors as u64;
        run.spend(Tally::OTHER, successors)
    }
}

impl Space for Interpreter {
    fn words(&self) -> usize {
        self.level.packing.words
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(Thread { interpreter: self, budget, run: None, unended: Successors::default() })
    }

    fn work(&self, _: u64) -> u64 {
        self.work
    }
}

struct Thread<'a> {
    interpreter: &'a Interpreter,
    budget: &'a Budget,
    run: Option<Run<'a>>,
    /// Moves whose endings are deferred.
    unended: Successors,
}

impl<'a> Thread<'a> {
    #[inline]
    fn with_run<T>(&mut self, work: impl FnOnce(&'a Interpreter, &mut Run<'a>) -> Result<T, Exit>) -> Result<T, Stop> {
        let run = match &mut self.run {
            Some(run) => run,
            none => none.insert(self.interpreter.run(self.budget)?),
        };
        let result = work(self.interpreter, run);
        if let Some(run) = self.run.take_if(|_| result.is_err() || self.interpreter.bytes > MOST_KEPT_BYTES) {
            self.interpreter.release(run);
        }
        result.map_err(
            |exit| if let Exit::Stop(stop) = exit { stop } else { unreachable!("a query takes its own exits") },
        )
    }
}

impl Drop for Thread<'_> {
    fn drop(&mut self) {
        self.run.take().into_iter().for_each(|run| self.interpreter.release(run));
    }
}

impl Expander for Thread<'_> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        self.with_run(|interpreter, run| interpreter.expand(run, states, into))
    }

    fn expand_unseen(&mut self, states: &[u64], seen: &dyn Seen, into: &mut Successors) -> Result<Expansion, Stop> {
        let Some(deferral) = self.interpreter.deferral.as_ref().filter(|deferral| deferral.is_on()) else {
            return self.expand(states, into).map(|()| Expansion::WHOLE);
        };
        let mut unended = std::mem::take(&mut self.unended);
        unended.clear();
        let expansion = self.with_run(|interpreter, run| {
            run.defers_endings = true;
            let flow = interpreter.expand(run, states, &mut unended);
            run.defers_endings = false;
            // Too many moves are an error, but those that the ending rules out do not count.
            if flow == Err(FAULT) {
                deferral.give_up();
                run.clear();
                return interpreter.expand(run, states, into).map(|()| Expansion::WHOLE);
            }
            flow?;
            deferral.end(run, &unended, seen, into)
        });
        self.unended = unended;
        expansion
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        self.with_run(|interpreter, run| {
            run.load(state);
            interpreter.level.goal.holds(run)
        })
    }

    fn goals(&mut self, states: &[u64], words: usize, into: &mut Vec<usize>) -> Result<(), Stop> {
        self.with_run(|interpreter, run| {
            for (index, state) in states.chunks_exact(words).enumerate() {
                run.load(state);
                if interpreter.level.goal.holds(run)? {
                    into.push(index);
                }
            }
            Ok(())
        })
    }

    fn score(&mut self, state: &[u64]) -> Result<Option<i64>, Stop> {
        self.with_run(|interpreter, run| {
            run.load(state);
            match &interpreter.score {
                Some(score) if interpreter.level.goal.holds(run)? => score.value(run).map(Some),
                _ => Ok(None),
            }
        })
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
        let (level, slots) = (&self.interpreter.level, self.interpreter.store.symbols.len());
        level.packing.pack((0..).zip(values).map(|(var, &value)| match self.model.vocabulary.meaning(var) {
            Meaning::Content(cell) => Entry { slot: slot(level.frame.index(cell), CONTENT), value: value as i64 },
            Meaning::Floor(cell) => Entry { slot: slot(level.frame.index(cell), CONTENT + 1), value: value as i64 },
            Meaning::Counter(counter) => {
                Entry { slot: slots + counter, value: level.program.counters[counter].low.wrapping_add_unsigned(value) }
            }
        }))
    }

    fn unpack(&self, state: &[u64]) -> Vec<u64> {
        let (level, slots) = (&self.interpreter.level, self.interpreter.store.symbols.len());
        let (cells, mut values) = (level.program.layout.cells(), self.model.start.clone());
        self.interpreter.writes(&self.interpreter.level.start, state, |Entry { slot, value }| {
            match slot.checked_sub(slots) {
                Some(counter) => values[LAYERS * cells + counter] = value.abs_diff(level.program.counters[counter].low),
                None => values[slot % LAYERS * cells + level.frame.cell(slot / LAYERS)] = value as u64,
            }
        });
        values
    }

    fn find(&self, state: &[u64], wanted: Values, into: &mut Vec<(Var, Value)>) {
        let values = self.unpack(state);
        let on_board = self.model.live_vars().take_while(|&var| !self.model.vocabulary.is_counter(var));
        into.extend(on_board.map(|var| (var, values[var as usize] as Value)).filter(|own| wanted.has(own.1)));
    }
}
