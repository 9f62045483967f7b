//! One level as the strategies see it. What only some of them need is made when the first asks.

use std::cell::{OnceCell, RefCell};

use itertools::Itertools;

use super::{Aim, Facts, LevelSpace, Method, Note, Obstacle, Shortcut, Tuning, space};
use crate::engine::analysis::{Neighbours, has_inverses};
use crate::engine::heuristic::Subject;
use crate::engine::heuristic::rearrangement::Library;
use crate::engine::machine::{Build, Lowered, Machine};
use crate::engine::model::Model;
use crate::engine::reduce::Reduction;
use crate::engine::reduce::symmetry::{Quotient, Symmetry};
use crate::engine::reduce::walks::pushing::Pushing;
use crate::engine::reduce::walks::{self, Walks};
use crate::host::Budget;
use crate::puzzle::rules::Game;
use crate::search::Allowance;

/// What stays the same from the first look at a level to its answer.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub game: Game<'a>,
    pub lowered: &'a Lowered,
    pub aim: Aim,
    pub budget: &'a Budget,
    pub tuning: &'a Tuning,
    pub library: &'a Library,
    pub notes: &'a RefCell<Vec<Note>>,
}

pub struct Task<'a> {
    question: Question<'a>,
    /// For the analyses of the strategy that is being started.
    pub allowance: Allowance<'a>,
    compiled: Option<(&'a Model, &'a Facts)>,
    uncompiled: OnceCell<LevelSpace<'a>>,
    whole: OnceCell<Option<Ends<'a>>>,
    symmetric: OnceCell<Option<Quotient<'a>>>,
    reduced: OnceCell<Option<Ends<'a>>>,
    walks: OnceCell<Result<Walks<'a>, walks::Obstacle>>,
    pushing: OnceCell<Option<Pushing<'a>>>,
}

/// A compiled level from its start and, if it can be, from its goals.
pub struct Ends<'a> {
    pub forward: Quotient<'a>,
    /// The moves reversed, and the goal states.
    pub backward: Option<(Quotient<'a>, Vec<u64>)>,
}

/// The moves of a search from the goals.
#[derive(Clone, Copy)]
enum WayBack<'a> {
    Reversed,
    /// Those of a model that is the same forward, reversed.
    Narrowed(&'a Model),
    Same,
}

impl<'a> std::ops::Deref for Task<'a> {
    type Target = Question<'a>;

    fn deref(&self) -> &Question<'a> {
        &self.question
    }
}

impl Question<'_> {
    pub fn has_started(&self, method: Method) -> bool {
        self.notes.borrow().contains(&Note::Started(method))
    }

    pub fn note(&self, note: Note) {
        let mut notes = self.notes.borrow_mut();
        if !notes.contains(&note) {
            notes.retain(|old| !note.outdates(old));
            notes.push(note);
        }
    }
}

impl<'a> Task<'a> {
    pub fn new(question: Question<'a>, compiled: Option<(&'a Model, &'a Facts)>) -> Task<'a> {
        let (uncompiled, whole, symmetric, reduced, walks, pushing) = Default::default();
        let allowance = Allowance::new(Allowance::UNLIMITED, question.budget);
        Task { question, allowance, compiled, uncompiled, whole, symmetric, reduced, walks, pushing }
    }

    pub fn compiled(&self) -> Result<(&'a Model, &'a Facts), Obstacle> {
        self.compiled.ok_or(Obstacle::Moot)
    }

    /// The cost of every move, if they are all the same.
    pub fn move_cost(&self) -> Option<u64> {
        match self.compiled {
            Some((model, _)) => model.uniform_cost(),
            None => self.game.puzzle.uniform_cost(),
        }
    }

    /// The whole level, on the fastest machine that there is for it.
    pub fn level(&self) -> &dyn Reduction {
        match self.whole() {
            Some(ends) => &ends.forward,
            None => self.uncompiled(),
        }
    }

    pub fn uncompiled(&self) -> &LevelSpace<'a> {
        self.uncompiled.get_or_init(|| LevelSpace::of(self.game, self.lowered, self.budget))
    }

    pub fn whole(&self) -> Option<&Ends<'a>> {
        let build = || {
            let (_, facts) = self.compiled?;
            self.ends(None, facts.goal_states.as_deref(), WayBack::Reversed)
        };
        self.whole.get_or_init(build).as_ref()
    }

    /// The level after the analyses that only a long search repays, if they found anything: one state for each set of
    /// twins, and goal states that were too many to list.
    pub fn reduced(&self) -> Option<&Ends<'a>> {
        let build = || {
            let ((model, facts), _) = (self.compiled?, self.whole()?);
            let symmetry = self.symmetric().and_then(Quotient::symmetry).cloned();
            // Run backward, moves also lead to states that the start cannot reach. Where they undo each other in all
            // states that it can, they need not be run backward.
            let may_gain = self.goes_backward() && (facts.goal_states.is_none() || !has_inverses(model));
            let neighbours = if may_gain { Neighbours::new(model, &self.allowance) } else { None };
            let possible =
                neighbours.as_ref().and_then(|known| facts.goal.constrained_states(model, &facts.counts, Some(known)));
            let is_undone = |known: &Neighbours| known.are_moves_reversible(model, &self.allowance);
            let way_back = if possible.is_some() && neighbours.as_ref().is_some_and(is_undone) {
                WayBack::Same
            } else {
                let maps = symmetry.as_ref().map(Symmetry::generators).unwrap_or_default();
                let is_of_use =
                    |known: &&Neighbours| possible.is_some() && maps.iter().all(|map| known.are_kept_by(model, map));
                let known = neighbours.as_ref().filter(is_of_use);
                known.and_then(|known| facts.spelled_out(model, known)).map_or(WayBack::Reversed, WayBack::Narrowed)
            };
            if self.allowance.is_overdrawn() {
                return None;
            }
            let goals = possible.as_deref().or_else(|| facts.goals(model).filter(|_| self.goes_backward()));
            let has_new_goals = goals.is_some() && facts.goal_states.is_none();
            if symmetry.is_none() && matches!(way_back, WayBack::Reversed) && !has_new_goals {
                return None;
            }
            self.ends(symmetry, goals, way_back)
        };
        self.afforded(&self.reduced, build)
    }

    /// The level with one state for each set of twins, if it has a symmetry that pays.
    fn symmetric(&self) -> Option<&Quotient<'a>> {
        let build = || {
            let ((model, _), whole) = (self.compiled?, self.whole()?);
            let found = Symmetry::find(model, self.lowered.program(), &self.allowance, self.budget);
            if self.allowance.is_overdrawn() {
                return None;
            }
            let Some(symmetry) = found.filter(|own| self.tuning.is_eager || own.pays(&whole.forward, self.budget))
            else {
                self.note(Note::NoSymmetry);
                return None;
            };
            self.note(Note::Symmetric(symmetry.likeness));
            Some(whole.forward.under(Some(symmetry)))
        };
        if self.tuning.allows(Shortcut::Symmetry) { self.afforded(&self.symmetric, build) } else { None }
    }

    /// Keeps what an analysis gives, unless it overdrew the allowance.
    fn afforded<'t, T>(&self, kept: &'t OnceCell<Option<T>>, analysis: impl FnOnce() -> Option<T>) -> Option<&'t T> {
        if kept.get().is_none() {
            let result = analysis();
            if !self.allowance.is_overdrawn() {
                kept.get_or_init(|| result);
            }
        }
        kept.get()?.as_ref()
    }

    /// The level with its walks compressed, and what estimates for it are derived from.
    pub fn walks(&self) -> Result<(&Walks<'a>, Subject<'_>), Obstacle> {
        let (model, facts) = self.compiled()?;
        let walks = self.walks.get_or_init(|| Walks::new(model, &facts.counts, facts.distances.as_ref()));
        let walks = walks.as_ref().map_err(|&obstacle| Obstacle::Walks(obstacle))?;
        Ok((walks, self.subject(walks.machine())?))
    }

    /// The level as one walker who shifts pieces about, if it is no more than that.
    pub fn pushing(&self) -> Result<&Pushing<'a>, Obstacle> {
        let (model, facts) = self.compiled()?;
        let derive =
            || self.tuning.allows(Shortcut::DeadStates).then(|| Pushing::new(model, &facts.counts, &facts.goal))?;
        self.pushing.get_or_init(derive).as_ref().ok_or(Obstacle::Moot)
    }

    /// The smallest space that there is for an informed search, and what estimates for it are derived from.
    pub fn informed(&self) -> Result<(&Quotient<'a>, Subject<'_>), Obstacle> {
        let forward = self.symmetric().or(self.whole().map(|ends| &ends.forward)).ok_or(Obstacle::Moot)?;
        Ok((forward, self.subject(forward.machine())?))
    }

    pub fn subject<'t>(&'t self, machine: &'t dyn Machine) -> Result<Subject<'t>, Obstacle> {
        let (model, facts) = self.compiled()?;
        let (program, budget, allowance) = (self.lowered.program(), self.budget, &self.allowance);
        Ok(Subject { model, facts, program, machine, budget, allowance })
    }

    fn goes_backward(&self) -> bool {
        self.tuning.allows(Shortcut::Backward) && self.move_cost().is_some()
    }

    fn ends(&self, symmetry: Option<Symmetry>, goals: Option<&[Vec<u64>]>, way_back: WayBack<'a>) -> Option<Ends<'a>> {
        let (model, facts) = self.compiled?;
        let goals = goals.filter(|_| self.goes_backward());
        let build = space::build(self.lowered, model, &facts.counts, self.tuning);
        let machines = build.machines(goals.is_some() && !matches!(way_back, WayBack::Same), self.budget);
        self.note(space::packing_note(&machines));
        let machines = machines.ok()?;
        space::watch_size(&*machines.forward, self.lowered, self.budget);
        let forward = Quotient::new(model, machines.forward, symmetry.clone());
        let on = |machine| Quotient::new(model, machine, symmetry.clone());
        let backward = match way_back {
            WayBack::Reversed => machines.backward.map(on),
            WayBack::Narrowed(narrowed) => {
                let own =
                    Build { model: narrowed, ..build }.machines(true, self.budget).ok().and_then(|own| own.backward);
                let forward = forward.machine();
                let is_packed_alike = |own: &dyn Machine| {
                    model.live_vars().all(|var| own.field(var).is_some() && own.field(var) == forward.field(var))
                };
                own.filter(|own| is_packed_alike(&**own)).or(machines.backward).map(on)
            }
            WayBack::Same => Some(forward.under(symmetry.clone())),
        };
        self.note(match (&backward, goals) {
            (Some(_), Some(goals)) => Note::BothEnds { goals: goals.len() },
            _ if self.move_cost().is_none() => Note::OneEnd(Obstacle::CostsDiffer),
            (_, None) => Note::OneEnd(Obstacle::TooManyGoals),
            _ => Note::OneEnd(Obstacle::Irreversible),
        });
        let backward = backward.zip(goals).map(|(level, goals)| {
            let packed = goals.iter().map(|goal| forward.pack(goal)).unique();
            (level, packed.flatten().collect())
        });
        Some(Ends { forward, backward })
    }
}
