//! Runs a spec's patterns as they are, with offsets, on states that hold only what can change. Nothing is ground, so
//! it is ready after one pass over the board, and a move costs in proportion to the pieces that it looks at.

mod board;
mod bodies;
mod conjuncts;
mod expressions;
mod numbers;
mod packing;
mod patterns;
mod rules;
mod sieves;
mod slides;
mod steps;
mod tally;
mod triggers;
mod verdicts;

use std::sync::Arc;

use super::Change;
use crate::host::{Budget, Reservation, Stop};
use crate::puzzle::board::{Direction, Facing};
use crate::puzzle::rules::Game;
use crate::puzzle::{Condition, Move, Number, Part, Test, Things, Variable, parts};
use crate::search::{Expander, Price, Space, Successors};
use crate::text::limits;
use board::{Context, Finder, Quarry};
use expressions::{Check, face, matched};
use numbers::Operand;
use packing::Packing;
use steps::Act;
use tally::{Slip, Tally};
use triggers::Triggers;
use verdicts::Verdicts;

pub struct Lifted<'a> {
    game: Game<'a>,
    packing: Packing,
    moves: Vec<Faced<'a>>,
    triggers: Triggers<'a>,
    /// `after`, for each way that a move faces.
    endings: Vec<(Facing, Vec<Act<'a>>)>,
    goals: Vec<Check<'a>>,
    nevers: Vec<Check<'a>>,
    /// Whether a `never` looks for a pattern, which takes longer than recalling what it said.
    recalls_nevers: bool,
    tally: Tally,
    _memory: Reservation,
}

/// A move, facing one way.
struct Faced<'a> {
    of: &'a Move,
    origin: u32,
    facing: Facing,
    acts: Vec<Act<'a>>,
    /// An index into [`Lifted::endings`].
    ending: usize,
    cost: Option<Operand<'a>>,
}

struct Compiler<'a, 'p> {
    game: Game<'a>,
    packing: &'p Packing,
    finders: Vec<Arc<Finder<'a>>>,
    tally: Tally,
    /// The variable that holds the way that the rule at hand faces, and that way.
    facing: Option<(Variable, Direction)>,
    bytes: usize,
    memory: Reservation,
    budget: &'p Budget,
}

impl<'a> Compiler<'a, '_> {
    fn finder(&mut self, quarry: Quarry<'a>) -> Result<Arc<Finder<'a>>, Stop> {
        self.budget.check()?;
        if let Some(known) = self.finders.iter().find(|finder| finder.quarry == quarry) {
            return Ok(Arc::clone(known));
        }
        let finder = Finder::new(quarry, self.packing, self.game.layout().cells());
        self.bytes += finder.bytes();
        self.memory.set(self.bytes)?;
        self.finders.push(Arc::clone(&finder));
        Ok(finder)
    }

    fn tests(&mut self, tests: &'a [Test]) -> Result<Vec<Check<'a>>, Stop> {
        tests.iter().map(|test| self.check(Some(&test.condition))).collect()
    }
}

impl<'a> Lifted<'a> {
    pub fn new(game: Game<'a>, budget: &Budget) -> Result<Lifted<'a>, Stop> {
        let (puzzle, bytes) = (game.puzzle, game.layout().cells() * Packing::BYTES_PER_CELL);
        let memory = budget.reserve(bytes)?;
        let packing = Packing::new(game);
        let mut compiler = Compiler {
            game,
            packing: &packing,
            finders: Vec::new(),
            facing: None,
            tally: Tally::default(),
            bytes,
            memory,
            budget,
        };
        let (mut moves, mut triggers, mut endings) = (Vec::new(), Triggers::default(), Vec::<(Facing, _)>::new());
        for (of, origin) in puzzle.moves.iter().zip(0..) {
            for &facing in &of.facings {
                let ending = endings.iter().take_while(|ending| ending.0 != facing).count();
                if ending == endings.len() {
                    endings.push((facing, compiler.acts(&puzzle.after, facing)?));
                }
                let cost = of.cost.as_ref().map(|(cost, _)| compiler.number(cost)).transpose()?;
                let acts = compiler.acts(&of.steps, facing)?;
                triggers.add(moves.len() as u32, &acts[0], &packing);
                moves.push(Faced { of, origin, facing, acts, ending, cost });
            }
        }
        let (goals, nevers) = (compiler.tests(&puzzle.goals)?, compiler.tests(&puzzle.nevers)?);
        let Compiler { tally, memory: _memory, .. } = compiler;
        let recalls_nevers = parts(puzzle.nevers.iter().map(|test| Part::Condition(&test.condition))).any(|part| {
            matches!(part, Part::Condition(Condition::Exists(Things::Matches(_))) | Part::Number(Number::Count(_)))
        });
        Ok(Lifted { game, packing, moves, triggers, endings, goals, nevers, recalls_nevers, tally, _memory })
    }

    /// The words that a state would take.
    pub fn words_for(game: Game) -> usize {
        Packing::new(game).words
    }

    pub fn start(&self) -> Vec<u64> {
        self.packing.pack(&self.game.setup.start)
    }

    pub fn difference(&self, before: &[u64], after: &[u64]) -> Vec<Change> {
        self.packing.difference(before, after)
    }

    /// No level has more states.
    pub fn most_states(&self) -> f64 {
        self.packing.most_states(self.game.puzzle)
    }

    /// All that its searches have done, in tries of a pattern. It does not depend on the number of threads.
    pub fn work(&self) -> u64 {
        self.tally.work()
    }

    fn context<'s>(&'s self, budget: &'s Budget, slip: &'s mut Slip) -> Context<'s> {
        let accounts = std::cell::Cell::from_mut(&mut slip.tries[..]).as_slice_of_cells();
        Context {
            game: self.game,
            layout: self.game.layout(),
            packing: &self.packing,
            budget,
            tries: 1.into(),
            accounts,
        }
    }

    /// Whether any of the tests has the given value.
    #[inline]
    fn any_is(value: bool, tests: &[Check], context: &Context, state: &[u64]) -> Result<bool, Stop> {
        for test in tests {
            if test.passes(context.board(state), &mut context.no_variables())? == value {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn expand_one(
        &self,
        context: &Context,
        verdicts: &mut Verdicts,
        memory: &mut Reservation,
        before: &[u64],
        source: usize,
        into: &mut Successors,
    ) -> Result<(), Stop> {
        let (mut variables, first_successor) = (context.no_variables(), into.sources.len());
        for one in self.triggers.moves(context.board(before)).iter().map(|&number| &self.moves[number as usize]) {
            let ending = &self.endings[one.ending].1;
            context.run(&one.acts, before, &mut variables, &mut |mut after, variables| {
                if !ending.is_empty() {
                    context.force(ending, &mut after, &mut context.no_variables())?;
                }
                let (start, judge) = (into.states.len(), || Self::any_is(true, &self.nevers, context, &after));
                self.packing.store(&after, &mut into.states);
                // The search makes a copy of them.
                memory.cover((2 * 8 * into.states.len()).saturating_sub(UNCOUNTED_BYTES))?;
                let is_forbidden =
                    if self.recalls_nevers { verdicts.is_forbidden(&into.states[start..], judge) } else { judge() };
                if is_forbidden? {
                    into.states.truncate(start);
                    return Ok(());
                }
                face(variables, one.of.facing, one.facing.direction);
                let cost = one.cost.as_ref().map_or(Ok(1), |cost| cost.value(context.board(before), variables));
                let Some(cost) = matched(cost)? else {
                    into.states.truncate(start);
                    return Ok(());
                };
                if cost < 0 || into.sources.len() - first_successor > limits::MATCHES {
                    return Err(Stop::Fault);
                }
                into.close_named(source, Price::of_move(cost.unsigned_abs()), one.origin);
                Ok(())
            })?;
        }
        Ok(())
    }
}

impl Space for Lifted<'_> {
    fn words(&self) -> usize {
        self.packing.words
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(Mover {
            lifted: self,
            budget,
            slip: self.tally.slip(),
            verdicts: Verdicts::default(),
            memory: budget.resources.reservation(),
        })
    }
}

/// An ordinary batch of successors or placements, which the searches allow for.
const UNCOUNTED_BYTES: usize = 1 << 20;
const STATES_PER_REPORT: u64 = 64;
const TRIES_PER_REPORT: u32 = 256;

struct Mover<'a> {
    lifted: &'a Lifted<'a>,
    budget: &'a Budget,
    slip: Slip,
    verdicts: Verdicts,
    /// For the largest batch of successors so far. On a large board one state can have gigabytes of them.
    memory: Reservation,
}

impl Mover<'_> {
    fn report(&mut self) -> Result<(), Stop> {
        self.lifted.tally.add(&mut self.slip);
        if let Some(slowness) = self.lifted.tally.slowness() {
            self.budget.progress.blame(Some(slowness));
        }
        self.budget.check()
    }
}

impl Expander for Mover<'_> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let lifted = self.lifted;
        for (source, stored) in states.chunks_exact(lifted.words()).enumerate() {
            let (context, before) = (lifted.context(self.budget, &mut self.slip), into.sources.len());
            let done = lifted.expand_one(
                &context,
                &mut self.verdicts,
                &mut self.memory,
                &lifted.packing.load(stored),
                source,
                into,
            );
            let is_due = context.tries.get() > TRIES_PER_REPORT;
            self.slip.states += 1;
            self.slip.successors += (into.sources.len() - before) as u64;
            if is_due || self.slip.states >= STATES_PER_REPORT {
                self.report()?;
            }
            done?;
        }
        Ok(())
    }

    fn is_goal(&mut self, stored: &[u64]) -> Result<bool, Stop> {
        let (lifted, context) = (self.lifted, self.lifted.context(self.budget, &mut self.slip));
        let is_goal =
            !lifted.goals.is_empty() && !Lifted::any_is(false, &lifted.goals, &context, &lifted.packing.load(stored))?;
        if context.tries.get() > TRIES_PER_REPORT {
            self.report()?;
        }
        Ok(is_goal)
    }
}
