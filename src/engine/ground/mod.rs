//! Evaluates a program partially: lays every pattern at every place where it can match, and makes a [`Model`].

mod bodies;
mod effects;
mod fusion;
mod kinds;
mod leaps;
mod patterns;
mod plan;
mod relaxation;
mod slides;
mod stages;
mod templates;
mod terms;
mod vocabulary;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use crate::engine::core::{Class, Mapping, Pattern, Program, Query, Register, Survey};
use crate::engine::model::*;
use crate::host::{Budget, Reservation, Stop};
use crate::text::limits;
pub use kinds::{MOST_KINDS, kinds};
use patterns::Laid;
pub use relaxation::relax;
pub use stages::stages;

/// Why a level has no flat model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// A limit of the run was reached.
    Stopped(Stop),
    /// It takes more work than was allowed this time.
    Allowance,
    TooManyMoves,
    /// More things can be in its cells than a set of values holds.
    TooManyValues,
    /// A rule may compute or copy a rigid piece, which only its outline can tell to be no change.
    WritesRigid,
    TablesTooLarge,
    /// Its states would be far larger than without.
    StatesTooLarge,
    /// A move has a step that no op can stand for, or forced steps with too many outcomes.
    Steps,
}

impl From<Stop> for Refusal {
    fn from(stop: Stop) -> Refusal {
        Refusal::Stopped(stop)
    }
}

/// How far grounding goes.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The most work, counted in ground moves.
    pub allowance: usize,
    /// Moves of several steps become single ops where that takes so many, or a few times those of the steps.
    pub most_fused: Option<usize>,
}

impl Default for Effort {
    fn default() -> Effort {
        Effort { allowance: usize::MAX, most_fused: Some(1 << 11) }
    }
}

/// Cells at which a pattern is tried for the work of making one op.
const TRIES_PER_OP: usize = 8;
/// The limits are looked at after so much work.
const UNCOUNTED_OPS: usize = 1 << 12;
const BYTES_PER_CELL: usize = 256;

/// The flat model, and the memory that it and the tables made from it may take.
pub fn ground(program: &Program, effort: Effort, budget: &Budget) -> Result<(Model, Reservation), Refusal> {
    plan::check(program, effort)?;
    let survey = Survey::of(program);
    let mut grounder = Grounder::new(program, &survey, effort, budget)?;
    if let Some(moves) = grounder.templates()? {
        grounder.model.moves = moves;
        grounder.model.prune();
        grounder.add_conditions()?;
    } else {
        grounder.add_steps()?;
    }
    grounder.model.split_copies();
    budget.check()?;
    grounder.model.heed_never();
    grounder.finish()
}

impl Effort {
    fn covers(&self, ops: usize) -> Result<(), Refusal> {
        match ops {
            _ if ops > limits::GROUND_MOVES => Err(Refusal::TooManyMoves),
            _ if ops > self.allowance => Err(Refusal::Allowance),
            _ => Ok(()),
        }
    }
}

/// What is known of a register at the place being ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Bound {
    /// A place off the board, or the symbol there.
    Edge,
    /// Whatever a variable of the model holds in the state that this step sees.
    Live(Var),
    /// A number, a cell or a symbol.
    Known(i64),
}

struct Grounder<'a> {
    program: &'a Program,
    survey: &'a Survey<'a>,
    /// Without its moves and conditions, until they are made.
    model: Model,
    registers: Vec<Bound>,
    /// By the address of a pattern.
    laid: HashMap<*const Pattern, Rc<Laid>>,
    /// By the address of a query: for each test, how many patterns must be laid first.
    stages: HashMap<*const Query, Rc<[usize]>>,
    /// The tests that hold wherever the term being ground is evaluated.
    known: Vec<(Var, Values)>,
    /// Whether only one cell ever holds any of some values.
    lone: HashMap<Values, bool>,
    /// Gives each value as a number.
    identity: Mapping,
    /// Made when they are first needed.
    joints: Option<Arc<Joints>>,
    spent: usize,
    effort: Effort,
    budget: &'a Budget,
    memory: Reservation,
}

/// Takes an op, with the registers as its match has bound them.
type Emit<'e, 'a> = dyn FnMut(&mut Grounder<'a>, Op) -> Result<(), Refusal> + 'e;

fn values_of(class: &Class) -> Values {
    class.ones().map(|symbol| symbol as Value).collect()
}

impl<'a> Grounder<'a> {
    fn new(program: &'a Program, survey: &'a Survey, effort: Effort, budget: &'a Budget) -> Result<Self, Refusal> {
        let cells = program.layout.cells();
        effort.covers(cells)?;
        if cells + cells * program.actions.len() / TRIES_PER_OP > effort.allowance {
            return Err(Refusal::Allowance);
        }
        let memory = budget.reserve(cells * BYTES_PER_CELL)?;
        let (laid, stages, known, lone) = Default::default();
        Ok(Grounder {
            program,
            survey,
            model: vocabulary::empty_model(program, survey, budget)?,
            registers: vec![Bound::Edge; program.registers.len()],
            laid,
            stages,
            known,
            lone,
            identity: program.alphabet.mapping(|symbol| Some(symbol.into())),
            joints: None,
            spent: cells,
            effort,
            budget,
            memory,
        })
    }

    fn spend(&mut self, ops: usize) -> Result<(), Refusal> {
        let is_due = (self.spent + ops) / UNCOUNTED_OPS != self.spent / UNCOUNTED_OPS;
        self.spent += ops;
        self.effort.covers(self.spent)?;
        if is_due {
            self.budget.check()?;
            self.memory.cover(self.spent * BYTES_PER_OP)?;
        }
        Ok(())
    }

    fn bind(&mut self, register: Register, bound: Bound) {
        self.registers[register.0] = bound;
    }

    /// A register that holds a number.
    fn number(&self, register: Register) -> i64 {
        if let Bound::Known(number) = self.registers[register.0] { number } else { unreachable!("it is bound") }
    }

    /// A register that holds a place. `None` off the board.
    fn cell(&self, register: Register) -> Option<usize> {
        if let Bound::Known(cell) = self.registers[register.0] { Some(cell as usize) } else { None }
    }

    fn var(&self, layer: usize, cell: usize) -> Var {
        (layer * self.program.layout.cells() + cell) as Var
    }

    fn is_lone(&mut self, values: Values) -> bool {
        let (survey, alphabet) = (self.survey, &self.program.alphabet);
        let is_lone = || survey.is_lone(&alphabet.class(values.iter().map(Into::into)));
        *self.lone.entry(values).or_insert_with(is_lone)
    }

    /// Grounds the moves step by step, and then the conditions.
    fn add_steps(&mut self) -> Result<(), Refusal> {
        let mut plan = self.plan()?;
        plan.prune(&mut self.model);
        self.add_conditions()?;
        plan.split_forced_guards(&self.model);
        plan.split_terms(&self.model);
        self.memory.cover(plan.len() * BYTES_PER_OP)?;
        if plan.is_flat() {
            self.model.moves = plan.into_moves().into();
            return Ok(());
        }

        let most = self.effort.most_fused.ok_or(Refusal::Steps)?;
        let contents = 0..self.program.alphabet.contents.len() as Value;
        let unique = contents.filter(|&own| self.is_lone(Values::of(own))).collect();
        self.model.moves = fusion::fuse(&plan, &self.model, unique, most, self.budget)?.into();
        self.model.prune();
        self.model.split_terms();
        Ok(())
    }

    /// Conditions on whole states come after the moves, since they need only be laid where pieces can really get.
    fn add_conditions(&mut self) -> Result<(), Refusal> {
        self.budget.check()?;
        self.laid.clear();
        let program = self.program;
        let mut whole = |expression| {
            let term = self.term(expression)?;
            Ok::<Term, Refusal>(term.simplified(&|var| self.model.domains[var as usize]))
        };
        let (goal, never) = (whole(&program.goal)?.matched(), whole(&program.never)?.matched());
        self.model.score = program.score.as_ref().map(whole).transpose()?;
        (self.model.goal, self.model.never) = (goal, never);
        Ok(self.budget.check()?)
    }

    fn finish(mut self) -> Result<(Model, Reservation), Refusal> {
        self.memory.cover(self.model.op_count() * BYTES_PER_OP)?;
        Ok((self.model, self.memory))
    }
}
