//! A level's whole state graph as a space: compiled if it can be, and with no shortcut that leaves a state out.

use super::{Note, Shortcut, Tuning};
use crate::engine::analysis::Counts;
use crate::engine::ground::{Effort, Refusal};
use crate::engine::machine::{Build, Change, Lifted, Machine, Machines, Plain};
use crate::engine::model::Model;
use crate::engine::reduce::{Reduction, Route};
use crate::engine::survey::Survey;
use crate::host::{Budget, Cause, Reservation, Slowness, Stop};
use crate::puzzle::Reach;
use crate::puzzle::rules::Game;
use crate::search::Space;

pub struct LevelSpace<'a> {
    executor: Executor<'a>,
    pub start: Vec<u64>,
}

enum Executor<'a> {
    Plain(Plain<'a>),
    Lifted(Box<Lifted<'a>>),
    Compiled(&'a Model, &'a dyn Machine),
}

impl<'a> LevelSpace<'a> {
    /// The fastest space that needs no grounding.
    pub fn uncompiled(game: Game<'a>, tuning: &Tuning, budget: &Budget) -> LevelSpace<'a> {
        if tuning.allows(Shortcut::Lifting)
            && !game.puzzle.needs_plain_rules()
            && let Ok(lifted) = Lifted::new(game, budget)
        {
            return LevelSpace { start: lifted.start(), executor: Executor::Lifted(Box::new(lifted)) };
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
            Executor::Lifted(lifted) => &**lifted,
            Executor::Compiled(_, machine) => *machine,
        }
    }

    pub fn model(&self) -> Option<&'a Model> {
        if let Executor::Compiled(model, _) = self.executor { Some(model) } else { None }
    }

    pub fn lifted(&self) -> Option<&Lifted<'a>> {
        if let Executor::Lifted(lifted) = &self.executor { Some(lifted) } else { None }
    }

    /// Whether visiting every state that there can be takes no longer than grounding would.
    pub(super) fn has_few_states(&self, game: Game) -> bool {
        const STATES_PER_CELL: usize = 32;
        self.lifted().is_some_and(|lifted| lifted.most_states() <= (game.layout().cells() * STATES_PER_CELL) as f64)
    }

    pub fn difference(&self, before: &[u64], after: &[u64]) -> Vec<Change> {
        match &self.executor {
            Executor::Plain(plain) => plain.difference(before, after),
            Executor::Lifted(lifted) => lifted.difference(before, after),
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

    fn lift(&self, path: &[Vec<u64>], budget: &Budget) -> Result<Route, Stop> {
        path.windows(2).map(|pair| budget.check().map(|()| self.difference(&pair[0], &pair[1]))).collect()
    }
}

pub(super) fn ground(
    game: Game,
    effort: Effort,
    budget: &Budget,
    notes: &mut Vec<Note>,
) -> Result<(Model, Reservation), Refusal> {
    let ground = crate::engine::ground::ground(game, effort, budget);
    notes.retain(|note| !matches!(note, Note::NotCompiled(_)));
    match &ground {
        Ok((model, _)) => {
            notes.clear();
            notes.push(Note::Compiled { ops: model.ops().count() });
            if model.roams().any(|roam| roam.reach != Reach::AnyPath) {
                notes.push(Note::WalkedSlides);
            }
        }
        Err(refusal) => notes.insert(0, Note::NotCompiled(*refusal)),
    }
    ground
}

/// From so many cells on, grounding takes long enough to ask first whether it is worth it.
pub(super) const LARGE_BOARD: usize = 1 << 12;

/// Blames the rule that may be why a state is large.
pub(super) fn watch_size(space: &dyn Space, game: Game, budget: &Budget) {
    const LARGE_BYTES: usize = 512;
    let bytes = space.words() * 8;
    if bytes >= LARGE_BYTES
        && let Some(span) = Survey::of(game.puzzle).marker
    {
        budget.progress.blame(Some(Slowness { span: span.clone(), cause: Cause::Trail { bytes } }));
    }
}

pub(super) fn build<'a>(game: Game<'a>, model: &'a Model, counts: &'a Counts, tuning: &Tuning) -> Build<'a> {
    let lifted = tuning.allows(Shortcut::Lifting).then_some(game);
    Build {
        model,
        counts,
        lifted,
        may_rank: tuning.allows(Shortcut::Ranking),
        cells_per_piece: tuning.cells_per_piece(),
    }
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
    let uncompiled = || LevelSpace::uncompiled(game, tuning, budget);
    let work = |level: &LevelSpace| {
        watch_size(level.space(), game, budget);
        work(level)
    };
    if let Some(level) =
        (game.layout().cells() >= LARGE_BOARD).then(uncompiled).filter(|level| level.has_few_states(game))
    {
        notes.push(Note::NotCompiled(Refusal::Allowance));
        return work(&level);
    }
    let ground = tuning.allows(Shortcut::Compiling).then(|| ground(game, tuning.effort(), budget, notes));
    let Some(Ok((model, _memory))) = ground else { return work(&uncompiled()) };
    let counts = Counts::new(&model);
    let machines = build(game, &model, &counts, tuning).machines(false, budget);
    notes.push(packing_note(&machines));
    match &machines {
        Ok(machines) => work(&LevelSpace::compiled(&model, &*machines.forward)),
        Err(_) => work(&uncompiled()),
    }
}
