//! Clauses and gates on a SAT solver that can be paused.

use std::cell::Cell;

use batsat::{Callbacks, ClauseKind, Solver, SolverInterface, SolverOpts, lbool};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::Unfit;
use crate::host::{Budget, Reservation, Stop};

pub use batsat::Lit;

/// A formula with more takes seconds to write down, and is seldom solved.
const MOST_CLAUSES: usize = 1 << 22;
/// With their watches, and the slack of vectors that double.
const BYTES_PER_CLAUSE: usize = 64;
const BYTES_PER_LITERAL: usize = 8;
const BYTES_PER_VARIABLE: usize = 256;
/// Up to so many literals exclude each other pair by pair.
const MOST_PAIRWISE: usize = 9;
/// Decisions between two looks at the clock.
const STRIDE: u64 = 64;

pub struct Formula<'a> {
    solver: Solver<Meter<'a>>,
    pub truth: Lit,
    disjunctions: HashMap<Box<[Lit]>, Lit>,
    /// The disjunctions whose parts are known to exclude each other.
    exclusive: HashSet<Lit>,
    clause: Vec<Lit>,
    memory: Reservation,
    counted_conflicts: u64,
}

pub enum Outcome {
    Model,
    NoModel,
    Paused,
}

/// Ends a turn of the solver, and keeps track of its size.
struct Meter<'a> {
    budget: &'a Budget,
    decisions: Cell<u64>,
    pause_at: Cell<u64>,
    bytes: usize,
}

impl Callbacks for Meter<'_> {
    fn on_new_clause(&mut self, clause: &[Lit], _: ClauseKind) {
        self.bytes += bytes_of(clause);
    }

    fn on_delete_clause(&mut self, clause: &[Lit]) {
        self.bytes = self.bytes.saturating_sub(bytes_of(clause));
    }

    fn stop(&self) -> bool {
        self.decisions.update(|decisions| decisions + 1);
        if self.decisions.get().is_multiple_of(STRIDE) && self.budget.check().is_err() {
            self.pause_at.set(0);
        }
        self.decisions.get() > self.pause_at.get()
    }
}

fn bytes_of(clause: &[Lit]) -> usize {
    BYTES_PER_CLAUSE + clause.len() * BYTES_PER_LITERAL
}

impl<'a> Formula<'a> {
    pub fn new(budget: &'a Budget) -> Formula<'a> {
        // The solver forgets at each pause how many learnt clauses it had come to keep.
        const LEAST_LEARNT: i32 = 4_000;
        let meter = Meter { budget, decisions: Cell::new(0), pause_at: Cell::new(0), bytes: 0 };
        let mut solver = Solver::new(SolverOpts { min_learnts_lim: LEAST_LEARNT, ..SolverOpts::default() }, meter);
        let truth = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![truth]);
        Formula {
            solver,
            truth,
            disjunctions: HashMap::default(),
            exclusive: HashSet::default(),
            clause: Vec::new(),
            memory: budget.resources.reservation(),
            counted_conflicts: 0,
        }
    }

    pub fn constant(&self, holds: bool) -> Lit {
        if holds { self.truth } else { !self.truth }
    }

    pub fn fresh(&mut self) -> Lit {
        self.solver.cb_mut().bytes += BYTES_PER_VARIABLE;
        Lit::new(self.solver.new_var_default(), true)
    }

    pub fn add(&mut self, clause: impl IntoIterator<Item = Lit>) {
        self.clause.clear();
        self.clause.extend(clause);
        self.solver.cb_mut().bytes += bytes_of(&self.clause);
        self.solver.add_clause_reuse(&mut self.clause);
    }

    /// Call it before adding about so many clauses.
    pub fn make_room(&mut self, clauses: usize) -> Result<(), Unfit> {
        if (self.solver.num_clauses() as usize).saturating_add(clauses) > MOST_CLAUSES {
            return Err(Unfit::TooLarge);
        }
        self.memory.cover(self.solver.cb().bytes + clauses * BYTES_PER_CLAUSE)?;
        Ok(self.solver.cb().budget.check()?)
    }

    /// A literal that holds just where one of these does.
    pub fn any(&mut self, parts: impl IntoIterator<Item = Lit>) -> Lit {
        let parts: Box<[Lit]> =
            parts.into_iter().filter(|&part| part != !self.truth).sorted_unstable().dedup().collect();
        match *parts {
            [] => return !self.truth,
            [only] => return only,
            _ if parts.contains(&self.truth) => return self.truth,
            _ => {}
        }
        if let Some(&known) = self.disjunctions.get(&parts) {
            return known;
        }

        let whole = self.fresh();
        parts.iter().for_each(|&part| self.add([!part, whole]));
        self.add(parts.iter().copied().chain([!whole]));
        self.disjunctions.insert(parts, whole);
        whole
    }

    pub fn all(&mut self, parts: impl IntoIterator<Item = Lit>) -> Lit {
        !self.any(parts.into_iter().map(|part| !part))
    }

    /// As [`Formula::any`], and lets at most one of them hold: the commander encoding of Klieber and Kwon (2007).
    pub fn one_of(&mut self, parts: &[Lit]) -> Lit {
        if parts.len() > MOST_PAIRWISE {
            let size = parts.len().div_ceil(parts.len().div_ceil(MOST_PAIRWISE));
            let commanders = parts.chunks(size).map(|chunk| self.one_of(chunk)).collect_vec();
            return self.one_of(&commanders);
        }

        let whole = self.any(parts.iter().copied());
        if whole == self.truth || parts.contains(&whole) || self.exclusive.insert(whole) {
            for (nth, &part) in parts.iter().enumerate() {
                parts[..nth].iter().for_each(|&other| self.add([!part, !other]));
            }
        }
        whole
    }

    /// In the units of the schedule.
    pub fn work(&self) -> u64 {
        const PER_CONFLICT: u64 = 64;
        self.solver.num_propagations() + self.solver.num_conflicts() * PER_CONFLICT + self.solver.num_clauses()
    }

    /// Searches for about so much work. Each conflict counts as a state.
    pub fn solve(&mut self, work: u64) -> Result<Outcome, Stop> {
        /// So that the limits on memory and states are looked at a few times a second.
        const MOST_DECISIONS: usize = 1 << 16;
        let meter = self.solver.cb();
        let (budget, decisions) = (meter.budget, meter.decisions.get());
        // A pause undoes every decision, so a turn must have time to make them all.
        let least = u64::from(self.solver.num_vars());
        let wanted = work / (self.work() / decisions.max(least)).max(1);
        meter.pause_at.set(decisions + wanted.min(budget.stride(MOST_DECISIONS) as u64).max(least));
        let answer = self.solver.solve_limited(&[]);

        let conflicts = self.solver.num_conflicts() - self.counted_conflicts;
        self.counted_conflicts += conflicts;
        self.memory.cover(self.solver.cb().bytes)?;
        budget.count(conflicts as usize + 1)?;
        Ok(match answer {
            _ if answer == lbool::TRUE => Outcome::Model,
            _ if answer == lbool::FALSE => Outcome::NoModel,
            _ => Outcome::Paused,
        })
    }

    /// In the last model.
    pub fn holds(&self, literal: Lit) -> bool {
        self.solver.value_lit(literal) == lbool::TRUE
    }
}
