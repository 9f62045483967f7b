//! A program as closures, and the threads that run them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use super::bodies::{Bodies, Bonds};
use super::compiler::Compiler;
use super::ending::{Deferral, Ending};
use super::expressions::{Memo, Operand};
use super::packing::Opened;
use super::room::{ACCOUNTS, Array, INDICES, REGISTERS, Room, SYMBOLS};
use super::run::{Exit, FAULT, FUEL, Memory, Run, Step};
use super::store::{self, Store};
use super::tally::Tally;
use super::{Level, start_symbols};
use crate::engine::core::{Expr, Survey};
use crate::engine::thresholds::interpreter::{MOST_KEPT_BYTES, MOST_KEPT_LARGE, SMALL_ROOMS, TRIES_PER_WORK};
use crate::host::{Budget, Reservation, Stop};
use crate::search::{Expander, Expansion, Meter, Seen, Space, Successors};

pub struct Code<R: Room> {
    level: Arc<Level>,
    actions: Vec<Step<R>>,
    deferral: Option<Deferral<R>>,
    pub goal: Operand<R>,
    score: Option<Operand<R>>,
    pub bonds: Bonds<R>,
    pub tally: Tally,
    /// What a thread's memory starts as.
    store: Store<R>,
    registers: Vec<i64>,
    memos: usize,
    /// The indices that have stamps, and that are visited by paths: all or none.
    stamps: usize,
    visits: usize,
    bytes: usize,
    idle: Mutex<Vec<Memory<R>>>,
    lent: AtomicUsize,
    /// Of one successor of the start.
    work: u64,
    _memory: Reservation,
}

impl<R: Room> Code<R> {
    /// `None` if the level does not fit into the room.
    pub fn new(level: &Arc<Level>, survey: &Survey, budget: &Budget) -> Result<Option<Box<Code<R>>>, Stop> {
        let (program, frame, slots) = (&level.program, &level.frame, level.slots());
        let mut compiler = Compiler::new(program, survey, frame, budget.resources.reservation());
        let is_board_small = frame.len <= INDICES && program.alphabet.len() <= SYMBOLS && compiler.is_regular();
        if R::IS_SMALL && !(is_board_small && budget.resources.could_hold(SMALL_ROOMS * size_of::<Memory<R>>() as u64))
        {
            return Ok(None);
        }

        let endings = program.endings.iter().map(|ending| Ending {
            forced: (!ending.is_empty()).then(|| compiler.forced(ending)),
            never: (program.never != Expr::FALSE).then(|| compiler.operand(&program.never)),
        });
        let endings: Vec<Arc<Ending<R>>> = endings.map(Arc::new).collect();
        let mut actions = Vec::new();
        for action in &program.actions {
            budget.check()?;
            actions.push(compiler.action(action, &endings[action.ending]));
        }
        let goal = compiler.operand(&program.goal);
        let score = program.score.as_ref().map(|score| compiler.operand(score));
        let bonds = compiler.bonds();
        let planes = compiler.planes.len();
        compiler.reserve(store::bytes(slots, planes) - store::bytes(slots, 0));
        compiler.stop.map_or(Ok(()), Err)?;
        if R::IS_SMALL && (compiler.registers.len() > REGISTERS || compiler.tally.empty_tries().len() > ACCOUNTS) {
            return Ok(None);
        }

        let counters = program.counters.iter().map(|counter| counter.start).collect();
        let store =
            Store::new(start_symbols(program, frame), counters, compiler.traits(), planes, compiler.listed_planes);
        let (stamps, visits) =
            (frame.len * usize::from(compiler.has_stamps), frame.len * usize::from(compiler.has_paths));
        let (registers, memos) = (std::mem::take(&mut compiler.registers), compiler.memos);
        let arrays = store::bytes(slots, planes) + (5 * stamps + visits) * size_of::<u32>();
        let (tally, _memory) = compiler.into_memory();
        let mut code = Box::new(Code {
            level: Arc::clone(level),
            actions,
            deferral: Deferral::of(program, &endings),
            goal,
            score,
            bonds,
            tally,
            store,
            registers,
            memos,
            stamps,
            visits,
            bytes: if R::IS_SMALL { size_of::<Memory<R>>() } else { arrays } + memos * size_of::<Memo>(),
            idle: Mutex::default(),
            lent: AtomicUsize::new(0),
            work: 1,
            _memory,
        });
        code.work = code.measure(budget)?;
        Ok(Some(code))
    }

    /// The work of one successor, by the tries that the start takes. It is the same on every run.
    fn measure(&self, budget: &Budget) -> Result<u64, Stop> {
        let mut run = Run { is_probe: true, ..self.run(budget)? };
        let _ = self.expand_one(&mut run, &self.level.start);
        let (tries, successors) = ((FUEL - run.fuel) as u64, run.into.sources.len() as u64);
        run.tries.as_mut().fill(0);
        self.release(run);
        Ok(2 + self.level.start.len() as u64 / 4 + tries / successors.max(1) / TRIES_PER_WORK)
    }

    fn run<'a>(&'a self, budget: &'a Budget) -> Result<Run<'a, R>, Stop> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let memory = idle.map_or_else(|| self.new_memory(budget), Ok)?;
        self.lent.fetch_add(1, Relaxed);
        Ok(Run {
            level: &self.level,
            code: self,
            memory,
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

    fn new_memory(&self, budget: &Budget) -> Result<Memory<R>, Stop> {
        let (_reservation, mut root) = (budget.reserve(self.bytes)?, Opened::default());
        self.level.packing.open(&self.level.start, &mut root);
        let (spare, items, staged, gathered, stack, hauls, rounds, covered) = Default::default();
        Ok(Memory {
            store: self.store.clone(),
            root,
            spare,
            items,
            registers: Array::of(self.registers.clone()),
            staged,
            gathered,
            stack,
            hauls,
            rounds,
            covered,
            memos: vec![Memo::NONE; self.memos],
            bodies: [Bodies::new(self.stamps), Bodies::new(self.stamps)],
            stamps: Array::of(vec![0; self.stamps]),
            visits: Array::of(vec![0; self.visits]),
            stamp: 0,
            tries: Array::of(self.tally.empty_tries()),
            _reservation,
        })
    }

    fn is_short_of_stores(&self) -> bool {
        self.bytes > MOST_KEPT_BYTES && self.lent.load(Relaxed) > MOST_KEPT_LARGE
    }

    fn release(&self, mut run: Run<R>) {
        self.lent.fetch_sub(1, Relaxed);
        run.report();
        run.clear();
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(run.memory);
    }

    fn expand(&self, run: &mut Run<R>, states: &[u64], into: &mut Successors) -> Result<(), Exit> {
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
    fn expand_one(&self, run: &mut Run<R>, state: &[u64]) -> Result<(), Exit> {
        run.load(state);
        run.first_successor = run.into.sources.len();
        run.states += 1;
        self.actions.iter().try_for_each(|action| action(run))?;
        let successors = run.into.sources.len() - run.first_successor;
        run.successors += successors as u64;
        run.spend(Tally::OTHER, successors)
    }
}

impl<R: Room> Space for Code<R> {
    fn words(&self) -> usize {
        self.level.packing.words
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(Thread { code: self, budget, run: None, unended: Successors::default() })
    }

    fn work(&self, _: u64) -> u64 {
        self.work
    }
}

struct Thread<'a, R: Room> {
    code: &'a Code<R>,
    budget: &'a Budget,
    run: Option<Run<'a, R>>,
    /// Moves whose endings are deferred.
    unended: Successors,
}

impl<'a, R: Room> Thread<'a, R> {
    /// Like `end` it moves a whole room, for which its callers should not have to make space on the stack.
    #[inline(never)]
    fn begin(&mut self) -> Result<(), Stop> {
        self.run = Some(self.code.run(self.budget)?);
        Ok(())
    }

    #[inline(never)]
    fn end(&mut self) {
        if let Some(run) = self.run.take() {
            self.code.release(run);
        }
    }

    #[inline]
    fn with_run<T>(&mut self, work: impl FnOnce(&'a Code<R>, &mut Run<'a, R>) -> Result<T, Exit>) -> Result<T, Stop> {
        if self.run.is_none() {
            self.begin()?;
        }
        let result = work(self.code, self.run.as_mut().expect("it has begun"));
        if result.is_err() || self.code.is_short_of_stores() {
            self.end();
        }
        result.map_err(
            |exit| if let Exit::Stop(stop) = exit { stop } else { unreachable!("a query takes its own exits") },
        )
    }
}

impl<R: Room> Drop for Thread<'_, R> {
    fn drop(&mut self) {
        self.end();
    }
}

impl<R: Room> Expander for Thread<'_, R> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        self.with_run(|code, run| code.expand(run, states, into))
    }

    fn expand_unseen(&mut self, states: &[u64], seen: &dyn Seen, into: &mut Successors) -> Result<Expansion, Stop> {
        let Some(deferral) = self.code.deferral.as_ref().filter(|deferral| deferral.is_on()) else {
            return self.expand(states, into).map(|()| Expansion::WHOLE);
        };
        let mut unended = std::mem::take(&mut self.unended);
        unended.clear();
        let expansion = self.with_run(|code, run| {
            run.defers_endings = true;
            let flow = code.expand(run, states, &mut unended);
            run.defers_endings = false;
            // Too many moves are an error, but those that the ending rules out do not count.
            if flow == Err(FAULT) {
                deferral.give_up();
                run.clear();
                return code.expand(run, states, into).map(|()| Expansion::WHOLE);
            }
            flow?;
            deferral.end(run, &unended, seen, into)
        });
        self.unended = unended;
        expansion
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        self.with_run(|code, run| {
            run.load(state);
            code.goal.holds(run)
        })
    }

    fn goals(&mut self, states: &[u64], words: usize, into: &mut Vec<usize>) -> Result<(), Stop> {
        self.with_run(|code, run| {
            // Others have made them, but may not have told the tally yet.
            run.successors += (states.len() / words) as u64;
            for (index, state) in states.chunks_exact(words).enumerate() {
                run.load(state);
                if code.goal.holds(run)? {
                    into.push(index);
                }
            }
            Ok(())
        })
    }

    fn score(&mut self, state: &[u64]) -> Result<Option<i64>, Stop> {
        self.with_run(|code, run| {
            run.load(state);
            match &code.score {
                Some(score) if code.goal.holds(run)? => score.value(run).map(Some),
                _ => Ok(None),
            }
        })
    }
}
