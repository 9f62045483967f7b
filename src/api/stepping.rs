//! Moves made by the compiled machine. The plain rules are asked only for what it does not know: how a move is written,
//! and which `alike` piece is which.

use std::sync::{Arc, Mutex, PoisonError};

use self_cell::self_cell;
use smallvec::SmallVec;

use super::{Error, Level, Spec};
use crate::engine::machine::Change;
use crate::engine::solve::{LevelSpace, Tuning};
use crate::host::threads::with_deep_stack;
use crate::host::{Budget, Limits, Resources, Stop};
use crate::puzzle::board::{Setup, State};
use crate::puzzle::rules::{Edit, Outcome};
use crate::search::{Expander, Successors};
use crate::text::diagnostic::{Code, Diagnostic};

/// What a machine borrows.
struct Grounds {
    spec: Spec,
    setup: Setup,
    budget: Budget,
}

self_cell!(
    struct Machine {
        owner: Grounds,
        #[not_covariant]
        dependent: LevelSpace,
    }
);

type Worker<'a> = Box<dyn Expander + 'a>;

self_cell!(
    /// A machine with its working memory.
    struct Running {
        owner: Arc<Machine>,
        #[not_covariant]
        dependent: Worker,
    }
);

/// The machine for all states that play reaches from one.
struct Stepper {
    machine: Arc<Machine>,
    /// One for each thread that has stepped at the same time as another.
    idle: Mutex<Vec<Running>>,
    /// It does not tell such pieces apart.
    has_alike_pieces: bool,
}

/// A state as its machine holds it.
#[derive(Clone)]
pub(super) struct Packed {
    stepper: Arc<Stepper>,
    words: SmallVec<[u64; 4]>,
}

impl Packed {
    fn new(level: &Level) -> Packed {
        let budget = Resources::new(Limits::default()).budget();
        let grounds = Grounds { spec: level.spec().clone(), setup: level.setup(), budget };
        let machine = with_deep_stack(|| {
            Machine::new(grounds, |own| {
                LevelSpace::uncompiled(own.spec.checked().game(&own.setup), &Tuning::default(), &own.budget)
            })
        });
        let words = machine.with_dependent(|_, level| level.start[..].into());
        let has_alike_pieces = level.rules().puzzle.kinds.iter().any(|kind| kind.alike);
        let stepper = Stepper { machine: Arc::new(machine), idle: Mutex::default(), has_alike_pieces };
        Packed { stepper: Arc::new(stepper), words }
    }

    fn expand(&self) -> Result<Successors, Stop> {
        let Stepper { machine, idle, .. } = &*self.stepper;
        let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut running = spare.unwrap_or_else(|| {
            Running::new(Arc::clone(machine), |machine| {
                machine.with_dependent(|own, level| level.space().expander(&own.budget))
            })
        });

        let mut successors = Successors { origins: Some(Vec::new()), ..Successors::priced() };
        running.with_dependent_mut(|_, worker| worker.expand(&self.words, &mut successors))?;
        idle().push(running);
        Ok(successors)
    }

    fn changes_to(&self, words: &[u64]) -> Vec<Change> {
        self.stepper.machine.with_dependent(|_, level| level.difference(&self.words, words))
    }

    fn with(&self, words: &[u64]) -> Packed {
        Packed { stepper: Arc::clone(&self.stepper), words: words.into() }
    }

    /// Follows a move that the plain rules make from this state, so that the machine need not be built again.
    pub fn after(&self, edit: &Edit, before: &State) -> Option<Packed> {
        let (successors, wanted) = (self.expand().ok()?, edit.rewrite.reduced(before));
        let mut named = successors.states.chunks_exact(self.words.len()).zip(successors.origins.iter().flatten());
        let (words, _) = named.find(|&(words, &origin)| {
            origin as usize == edit.play.index && Change::rewrite(&self.changes_to(words), before) == wanted
        })?;
        Some(self.with(words))
    }
}

/// A legal move, whose text and result are worked out only when they are asked for.
#[derive(Clone)]
pub struct Successor {
    all: Arc<Expansion>,
    index: usize,
}

struct Expansion {
    level: Level,
    packed: Packed,
    successors: Successors,
}

impl Level {
    /// The moves of [`Level::moves`], perhaps in another order, from the machine that the searches run on. Those with the
    /// same name, cost and result may come as one.
    ///
    /// ```
    /// let mut level = puz::Spec::bundled("sokoban").unwrap().read_levels("#@$ .#").remove(0)?;
    /// let push = level.successors()?.remove(0);
    /// assert_eq!((push.text()?.as_str(), push.cost()), ("push right at 1,2", 1));
    /// assert_eq!(push.result()?.board(), ["# @$.#"]);
    /// # Ok::<(), puz::Error>(())
    /// ```
    pub fn successors(&self) -> Result<Vec<Successor>, Error> {
        let packed = self.packed.get_or_init(|| Packed::new(self));
        let successors = match self.spec().run(|| packed.expand()) {
            Ok(successors) => successors,
            // The plain rules can say what is wrong.
            Err(stop) => return self.moves().and(Err(Diagnostic::from(stop).into())),
        };
        let count = successors.sources.len();
        let all = Arc::new(Expansion { level: self.clone(), packed: packed.clone(), successors });
        Ok((0..count).map(|index| Successor { all: Arc::clone(&all), index }).collect())
    }
}

impl Expansion {
    /// The state that a successor is, the cost of the move to it, and that move's place in the spec.
    fn get(&self, index: usize) -> (&[u64], u64, usize) {
        let (Successors { states, prices, origins, .. }, words) = (&self.successors, self.packed.words.len());
        let (cost, origin) =
            (prices.as_deref().unwrap_or_default()[index].cost, origins.as_deref().unwrap_or_default()[index]);
        (&states[index * words..][..words], cost, origin as usize)
    }
}

impl Successor {
    /// What it adds to the cost of a solution.
    pub fn cost(&self) -> u64 {
        self.all.get(self.index).1
    }

    /// As [`Level::apply`] and `puz apply` read it.
    pub fn text(&self) -> Result<String, Error> {
        Ok(self.all.level.rules().text(&self.outcome()?.play))
    }

    /// Where it leads.
    pub fn result(&self) -> Result<Level, Error> {
        let Expansion { level, packed, .. } = &*self.all;
        let state = if packed.stepper.has_alike_pieces { self.outcome()?.state } else { self.rough_state() };
        Ok(level.at(state, Some(packed.with(self.all.get(self.index).0))))
    }

    /// Without the glyphs of the `alike` pieces that have moved.
    fn rough_state(&self) -> State {
        let mut state = State::clone(&self.all.level.state);
        self.all.packed.changes_to(self.all.get(self.index).0).into_iter().for_each(|change| change.apply(&mut state));
        state
    }

    /// The same move by the plain rules.
    fn outcome(&self) -> Result<Outcome, Diagnostic> {
        let (level, own @ (_, cost, origin)) = (&self.all.level, self.all.get(self.index));
        let (game, before, after) = (level.rules(), &*level.state, self.rough_state());
        let is_own = |outcome: &Outcome| outcome.play.index == origin && outcome.cost == cost && outcome.state == after;
        // Moves that differ only in how they are written are matched in their order.
        let twins = (0..self.all.successors.sources.len()).filter(|&index| self.all.get(index) == own);
        let (earlier, has_twins) = (twins.clone().filter(|&index| index < self.index).count(), twins.count() > 1);

        level.spec().run(|| {
            let touched: Vec<usize> =
                (0..before.cells.len()).filter(|&at| before.cells[at] != after.cells[at]).collect();
            if !has_twins && let Some(outcome) = game.moves_near(before, &touched)?.into_iter().find(is_own) {
                return Ok(outcome);
            }
            game.moves(before)?.into_iter().filter(is_own).take(earlier + 1).last().ok_or_else(|| {
                Diagnostic::new(Code::Internal, "the compiled machine and the plain rules disagree")
                    .help("this is a fault in puz, not in your spec; please report it with the spec and the level")
            })
        })
    }
}
