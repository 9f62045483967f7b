//! A level's whole state graph as a space: compiled if it can be, and with no shortcut that leaves a state out.

use super::{Shortcut, Tuning};
use crate::engine::analysis::Counts;
use crate::engine::machine::{self, Build, Change, Machine, MachineKind, Plain};
use crate::engine::model::Model;
use crate::host::{Budget, Reservation};
use crate::puzzle::Reach;
use crate::puzzle::rules::Game;
use crate::search::Space;
use crate::text::diagnostic::plural;

pub struct LevelSpace<'a> {
    executor: Executor<'a>,
    pub start: Vec<u64>,
}

enum Executor<'a> {
    Plain(Plain<'a>),
    Compiled(&'a Model, &'a dyn Machine),
}

impl<'a> LevelSpace<'a> {
    pub(super) fn plain(game: Game<'a>) -> LevelSpace<'a> {
        let (plain, mut start) = (Plain::new(game), Vec::new());
        plain.pack(&game.setup.start, &mut start);
        LevelSpace { executor: Executor::Plain(plain), start }
    }

    pub(super) fn compiled(model: &'a Model, machine: &'a dyn Machine) -> LevelSpace<'a> {
        LevelSpace { executor: Executor::Compiled(model, machine), start: machine.pack(&model.start) }
    }

    pub fn space(&self) -> &dyn Space {
        match &self.executor {
            Executor::Plain(plain) => plain,
            Executor::Compiled(_, machine) => *machine,
        }
    }

    pub fn difference(&self, before: &[u64], after: &[u64]) -> Vec<Change> {
        match &self.executor {
            Executor::Plain(plain) => plain.difference(before, after),
            Executor::Compiled(model, machine) => model.difference(&machine.unpack(before), &machine.unpack(after)),
        }
    }

    pub fn route(&self, path: &[impl AsRef<[u64]>]) -> Vec<Vec<Change>> {
        path.windows(2).map(|pair| self.difference(pair[0].as_ref(), pair[1].as_ref())).collect()
    }
}

pub(super) fn ground(
    game: Game,
    tuning: &Tuning,
    budget: &Budget,
    notes: &mut Vec<String>,
) -> Option<(Model, Reservation)> {
    let ground =
        tuning.allows(Shortcut::Compiling).then(|| crate::engine::ground::ground(game, tuning.effort(), budget))?;
    match &ground {
        Ok((model, _)) => {
            notes.push(format!("compiled: {}", plural(model.ops().count(), "ground move")));
            if model.roams().any(|roam| roam.reach != Reach::AnyPath) {
                notes.push("long slides: too many to list, so each is walked as a step of its own".to_owned());
            }
        }
        Err(reason) => {
            notes.push(format!("not compiled, because {reason:?}: it runs on the plain rules, which is slow"))
        }
    }
    ground.ok()
}

pub(super) fn build<'a>(model: &'a Model, counts: &'a Counts, tuning: &Tuning) -> Build<'a> {
    Build {
        model,
        counts,
        distances: None,
        may_rank: tuning.allows(Shortcut::Ranking),
        cells_per_piece: tuning.cells_per_piece(),
    }
}

pub(super) fn packing_note(machines: Option<&machine::Machines>) -> String {
    match machines {
        Some(machines) => {
            let what = match machines.kind {
                MachineKind::Dense => "the cells that can change",
                MachineKind::Sparse => "the places of the pieces",
                MachineKind::Scattered => "a list of the pieces, on which moves run step by step",
            };
            format!("a state is {}, holding {what}", plural(machines.forward.words() * 8, "byte"))
        }
        None => "the move tables would be too large: it runs on the plain rules, which is slow".to_owned(),
    }
}

pub fn with_space<T>(
    game: Game,
    tuning: &Tuning,
    budget: &Budget,
    notes: &mut Vec<String>,
    work: impl FnOnce(&LevelSpace) -> T,
) -> T {
    let Some((model, _memory)) = ground(game, tuning, budget, notes) else { return work(&LevelSpace::plain(game)) };
    let counts = Counts::new(&model);
    let machines = build(&model, &counts, tuning).machines(false, budget).ok();
    notes.push(packing_note(machines.as_ref()));
    match &machines {
        Some(machines) => work(&LevelSpace::compiled(&model, &*machines.forward)),
        None => work(&LevelSpace::plain(game)),
    }
}
