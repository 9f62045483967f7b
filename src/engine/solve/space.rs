//! A level's whole state graph as a space: compiled if it can be, and with no shortcut that leaves a state out.

use std::sync::Arc;

use super::{Note, Shortcut, Tuning};
use crate::engine::analysis::Counts;
use crate::engine::core::{Program, Survey};
use crate::engine::ground::{Effort, Refusal};
use crate::engine::machine::{Build, Change, Interpreter, Lowered, Machine, Machines, Plain};
use crate::engine::model::Model;
use crate::engine::reduce::{Reduction, Route};
use crate::engine::thresholds::compiling::{FUSING_ALLOWANCE, LARGE_BOARD, LARGE_BYTES, STATES_PER_CELL};
use crate::host::{Budget, Cause, Reservation, Slowness, Stop};
use crate::puzzle::rules::Game;
use crate::search::Space;

pub struct LevelSpace<'a> {
    executor: Executor<'a>,
    pub start: Vec<u64>,
}

enum Executor<'a> {
    Plain(Plain<'a>),
    Interpreted(Arc<Interpreter>),
    Compiled(&'a Model, &'a dyn Machine),
}

impl<'a> LevelSpace<'a> {
    /// The fastest space that needs no grounding.
    pub fn uncompiled(game: Game<'a>, tuning: &Tuning, budget: &Budget) -> LevelSpace<'a> {
        LevelSpace::of(game, &lower(game, tuning, budget), budget)
    }

    pub(super) fn of(game: Game<'a>, lowered: &Lowered, budget: &Budget) -> LevelSpace<'a> {
        if let Some(interpreter) = lowered.interpreter(budget) {
            watch_size(&**interpreter, lowered, budget);
            return LevelSpace { start: interpreter.start(), executor: Executor::Interpreted(Arc::clone(interpreter)) };
        }
        let (plain, mut start) = (Plain::new(game), Vec::new());
        plain.pack(&game.setup.start, &mut start);
        LevelSpace { executor: Executor::Plain(plain), start }
    }

    pub fn compiled(model: &'a Model, machine: &'a dyn Machine) -> LevelSpace<'a> {
        LevelSpace { executor: Executor::Compiled(model, machine), start: machine.pack(&model.start) }
    }

    pub fn space(&self) -> &dyn Space {
        match &self.executor {
            Executor::Plain(plain) => plain,
            Executor::Interpreted(interpreter) => &**interpreter,
            Executor::Compiled(_, machine) => *machine,
        }
    }

    pub fn model(&self) -> Option<&'a Model> {
        if let Executor::Compiled(model, _) = self.executor { Some(model) } else { None }
    }

    pub fn difference(&self, before: &[u64], after: &[u64]) -> Vec<Change> {
        match &self.executor {
            Executor::Plain(plain) => plain.difference(before, after),
            Executor::Interpreted(interpreter) => interpreter.difference(before, after),
            Executor::Compiled(model, machine) => model.difference(&machine.unpack(before), &machine.unpack(after)),
        }
    }
}

impl Reduction for LevelSpace<'_> {
    fn space(&self) -> &dyn Space {
        self.space()
    }

    fn start(&self) -> Vec<u64> {
        self.start.clone()
    }

    fn changes_to(&self, state: &[u64]) -> Option<Vec<Change>> {
        Some(self.difference(&self.start, state))
    }

    fn lift(&self, path: &[Vec<u64>], budget: &Budget) -> Result<Route, Stop> {
        path.windows(2).map(|pair| budget.check().map(|()| self.difference(&pair[0], &pair[1]))).collect()
    }
}

pub fn lower(game: Game, tuning: &Tuning, budget: &Budget) -> Lowered {
    match (tuning.allows(Shortcut::Compiling), tuning.allows(Shortcut::Interpreting)) {
        (_, true) => Lowered::new(game, budget),
        (true, false) => Lowered::new(game, budget).without_interpreter(),
        (false, false) => Lowered::default(),
    }
}

/// Whether visiting every state that there can be takes no longer than grounding would.
pub(super) fn has_few_states(lowered: &Lowered, budget: &Budget) -> bool {
    let cells = lowered.program().map_or(0, |program| program.layout.cells());
    cells >= LARGE_BOARD
        && lowered.interpreter(budget).is_some_and(|own| own.most_states() <= (cells * STATES_PER_CELL) as f64)
}

pub(super) fn ground(
    lowered: &Lowered,
    effort: Effort,
    budget: &Budget,
    notes: &mut Vec<Note>,
) -> Result<(Model, Reservation), Refusal> {
    let program = lowered.program().ok_or(Refusal::TooManyMoves);
    let ground = program.and_then(|program| crate::engine::ground::ground(program, effort, budget));
    notes.retain(|note| !matches!(note, Note::NotCompiled(_)));
    match &ground {
        Ok((model, _)) => *notes = vec![Note::Compiled { ops: model.moves.len() }],
        Err(refusal) => notes.insert(0, Note::NotCompiled(*refusal)),
    }
    ground
}

/// Blames the rule that may be why a state is large.
pub(super) fn watch_size(space: &dyn Space, lowered: &Lowered, budget: &Budget) {
    let bytes = space.words() * 8;
    if let Some(span) =
        lowered.program().filter(|_| bytes >= LARGE_BYTES).and_then(|program| Survey::of(program).marker())
    {
        budget.progress.blame(Some(Slowness { span: span.clone(), cause: Cause::Trail { bytes } }));
    }
}

pub(super) fn build<'a>(lowered: &'a Lowered, model: &'a Model, counts: &'a Counts, tuning: &Tuning) -> Build<'a> {
    let (may_rank, cells_per_piece) = (tuning.allows(Shortcut::Ranking), tuning.cells_per_piece());
    Build { model, counts, lowered: Some(lowered), may_rank, cells_per_piece }
}

pub(super) fn packing_note(machines: &Result<Machines, Refusal>) -> Note {
    match machines {
        Ok(machines) => Note::Packed { kind: machines.kind, bytes: machines.forward.words() * 8 },
        Err(refusal) => Note::NotCompiled(*refusal),
    }
}

pub fn with_space<T>(
    game: Game,
    tuning: &Tuning,
    budget: &Budget,
    notes: &mut Vec<Note>,
    work: impl FnOnce(&LevelSpace) -> T,
) -> T {
    let lowered = lower(game, tuning, budget);
    let uncompiled = || LevelSpace::of(game, &lowered, budget);
    if has_few_states(&lowered, budget) {
        notes.push(Note::NotCompiled(Refusal::Allowance));
        return work(&uncompiled());
    }
    let allowance = if lowered.program().is_some_and(Program::has_later_steps) { FUSING_ALLOWANCE } else { usize::MAX };
    let effort = Effort { allowance, ..tuning.effort() };
    let ground = tuning.allows(Shortcut::Compiling).then(|| ground(&lowered, effort, budget, notes));
    let Some(Ok((model, _memory))) = ground else { return work(&uncompiled()) };
    let counts = Counts::new(&model);
    let machines = build(&lowered, &model, &counts, tuning).machines(false, budget);
    notes.push(packing_note(&machines));
    let Ok(Machines { forward, .. }) = &machines else { return work(&uncompiled()) };
    watch_size(&**forward, &lowered, budget);
    work(&LevelSpace::compiled(&model, &**forward))
}
