//! What the library's users can ask of a level.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use super::stepping::Packed;
use super::{Error, Search, Spec};
use crate::engine::solve;
use crate::host::threads::with_deep_stack;
use crate::host::{Limits, Stop};
use crate::language::{spec, state};
use crate::puzzle::board::{Setup, State};
use crate::puzzle::rules::{self, Game, Position};
use crate::render::picture::{self, Form};
use crate::render::{answers, json};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Source;

/// A position of a puzzle: a level's start, or what moves have made of it. It is cheap to clone.
///
/// Two are equal if they are the same state, under equal specs and with the same fences, links and target. As in a
/// search, it does not matter which `alike` piece is which.
///
/// ```
/// let level = puz::Spec::bundled("pancakes").unwrap().read_levels("213").remove(0)?;
/// let flipped = level.moves()?.remove(1);
/// assert!(flipped.result.is_goal()? && flipped.result != level);
/// assert_eq!(flipped.result.apply(&flipped.text)?, level);
/// # Ok::<(), puz::Error>(())
/// ```
#[derive(Clone)]
pub struct Level {
    origin: Arc<Origin>,
    pub(super) state: Arc<State>,
    /// Made when it is first needed, unless the level that this one came from had it.
    pub(super) packed: OnceLock<Packed>,
}

/// What all positions of one level share.
struct Origin {
    spec: Spec,
    name: Option<String>,
    /// For pictures.
    title: String,
    setup: Setup,
}

/// A legal move.
#[derive(Clone)]
#[non_exhaustive]
pub struct Move {
    /// As [`Level::apply`] and `puz apply` read it.
    pub text: String,
    /// What it adds to the cost of a solution.
    pub cost: u64,
    /// Where it leads.
    pub result: Level,
}

/// What a search found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// An optimal solution: none costs less.
    #[non_exhaustive]
    Solved {
        /// The sum of the moves' costs.
        cost: u64,
        /// In a spec with a score, the best. The cost is then the least for that score.
        score: Option<i64>,
        /// As [`Level::apply`] reads them.
        moves: Vec<String>,
        /// Whether it is proved that no solution of that cost has fewer moves. A limit can leave that open, and so can a
        /// hard level whose walks are free.
        shortest: bool,
    },
    /// A solution that is not proved to be optimal. Only [`Search::for_any_solution`] gives it.
    #[non_exhaustive]
    Feasible {
        /// The first that was found.
        solution: Solution,
        /// No solution costs less.
        lower_bound: u64,
    },
    /// There is proof that no solution exists.
    #[non_exhaustive]
    Unsolvable {
        /// The proof, in words.
        reason: String,
    },
    /// A limit ended the search.
    #[non_exhaustive]
    Unknown {
        /// No solution costs less.
        lower_bound: u64,
        /// The cheapest solution that was found, if any was.
        best: Option<Solution>,
        /// What ended it.
        limit: Limit,
    },
}

/// What ends a search before it has its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::timeout`].
    Time,
    /// [`Limits::max_states`].
    States,
    /// [`Limits::max_memory`].
    Memory,
    /// [`Search::cancel`].
    Cancelled,
}

impl Limit {
    pub(super) fn of(stop: Stop) -> Limit {
        match stop {
            Stop::Time => Limit::Time,
            Stop::States => Limit::States,
            Stop::Memory => Limit::Memory,
            _ => Limit::Cancelled,
        }
    }
}

/// A way to the goal, which may not be the best.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solution {
    /// The sum of the moves' costs.
    pub cost: u64,
    /// Of its end, in a spec with a score.
    pub score: Option<i64>,
    /// As [`Level::apply`] reads them.
    pub moves: Vec<String>,
    /// Whether it is proved that no solution of that cost has fewer moves.
    pub shortest: bool,
}

/// The size of a state graph.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// False if a limit ended the count.
    pub is_complete: bool,
    /// The states that can be reached.
    pub states: u64,
    /// How many of them are 0, 1, 2… moves from the start.
    pub layers: Vec<u64>,
    /// How many of them are goals.
    pub goals: u64,
    /// What ended the count, if it is not complete.
    pub limit: Option<Limit>,
}

impl PartialEq for Level {
    fn eq(&self, other: &Level) -> bool {
        let (own, theirs) = (&*self.origin, &*other.origin);
        let [own_target, their_target] =
            [own, theirs].map(|origin| origin.setup.target.as_ref().map(|target| &target.cells));
        self.state == other.state
            && (std::ptr::eq(own, theirs)
                || own.spec == theirs.spec && own.setup.layout == theirs.setup.layout && own_target == their_target)
    }
}

impl Eq for Level {}

impl Hash for Level {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.state.hash(hasher);
    }
}

/// The drawing, and then the counters.
impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let game = self.rules();
        f.write_str(&game.puzzle.draw_state(game.layout(), &self.state).join("\n"))
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Level({})", self.state())
    }
}

impl Level {
    pub(super) fn new(spec: &Spec, level: spec::Level) -> Result<Level, Error> {
        let Some(setup) = level.setup.clone() else { return Err(Error::new(level.diagnostics)) };
        let (title, state) = (picture::title(spec.checked().game(&setup), &level), Arc::new(setup.start.clone()));
        let origin = Origin { spec: spec.clone(), name: level.draft.name, title, setup };
        Ok(Level { origin: Arc::new(origin), state, packed: OnceLock::new() })
    }

    /// For questions about a given state. Its start is the level's, and not this position.
    pub(super) fn rules(&self) -> Game<'_> {
        self.spec().checked().game(&self.origin.setup)
    }

    /// With this position as the start.
    pub(super) fn setup(&self) -> Setup {
        Setup { start: State::clone(&self.state), ..self.origin.setup.clone() }
    }

    pub(super) fn at(&self, state: State, packed: Option<Packed>) -> Level {
        let packed = packed.map_or_else(OnceLock::new, OnceLock::from);
        Level { origin: Arc::clone(&self.origin), state: Arc::new(state), packed }
    }

    /// The rules that it is played by.
    pub fn spec(&self) -> &Spec {
        &self.origin.spec
    }

    /// The title beside it in its file.
    pub fn name(&self) -> Option<&str> {
        self.origin.name.as_deref()
    }

    /// The lines of its drawing.
    pub fn board(&self) -> Vec<String> {
        self.rules().puzzle.draw(self.rules().layout(), &self.state)
    }

    /// Each counter's name and value, in the order of the spec.
    pub fn counters(&self) -> Vec<(&str, i64)> {
        let names = self.rules().puzzle.counters.iter().map(|counter| counter.name.as_str());
        names.zip(self.state.counters.iter().copied()).collect()
    }

    /// Whether it meets the spec's goal. Without a goal, none does.
    pub fn is_goal(&self) -> Result<bool, Error> {
        Ok(self.spec().run(|| self.rules().is_goal(&self.state))?)
    }

    /// `None` unless it is solved, in a spec with a score.
    pub fn score(&self) -> Result<Option<i64>, Error> {
        Ok(with_deep_stack(|| self.rules().score(&self.state))?)
    }

    /// The state with all that its drawing hides, in JSON, as the command prints it and `--state` takes it.
    pub fn state(&self) -> String {
        json::line(&json::Position::new(self.rules(), &self.state)).trim_end().to_owned()
    }

    /// The same level in another state, as [`Level::state`] gives it.
    ///
    /// ```
    /// let level = puz::Spec::bundled("teleports").unwrap().read_levels("@>").remove(0)?;
    /// let on_the_exit = level.apply("right")?;
    /// assert_eq!(level.with_state(&on_the_exit.state())?, on_the_exit);
    /// # Ok::<(), puz::Error>(())
    /// ```
    pub fn with_state(&self, json: &str) -> Result<Level, Error> {
        Ok(self.at(self.spec().run(|| state::read(self.rules(), &Source::new("state", json)))?, None))
    }

    /// The board as SVG; and after it, the board after each of the moves, which are written as for [`Level::apply`].
    pub fn picture(&self, moves: &str) -> Result<String, Error> {
        let setup = self.setup();
        let game = self.spec().checked().game(&setup);
        let mut way = solve::Solution::default();
        self.play(moves, |edit, _| {
            way.cost = way.cost.saturating_add(edit.cost);
            way.moves.push((edit.play.clone(), edit.cost));
        })?;
        let summary =
            if way.moves.is_empty() { game.puzzle.draw_counters(&self.state) } else { answers::amount(game, way.cost) };
        Ok(with_deep_stack(|| picture::moves(game, self.origin.title.clone(), summary, &way, Form::Strip))?)
    }

    /// Lists the legal moves, each worked out in full. To play or search quickly, use [`Level::successors`].
    ///
    /// ```
    /// let level = puz::Spec::bundled("sokoban").unwrap().read_levels("#@$.#").remove(0)?;
    /// let moves = level.moves()?;
    /// assert_eq!(moves[0].text, "push right at 1,2");
    /// assert_eq!(moves[0].result.board(), ["# @*#"]);
    /// # Ok::<(), puz::Error>(())
    /// ```
    pub fn moves(&self) -> Result<Vec<Move>, Error> {
        let game = self.rules();
        let outcomes = self.spec().run(|| game.moves(&self.state))?.into_iter();
        let listed = |outcome: rules::Outcome| Move {
            text: game.text(&outcome.play),
            cost: outcome.cost,
            result: self.at(outcome.state, None),
        };
        Ok(outcomes.map(listed).collect())
    }

    /// Plays moves, written as for `puz apply`.
    ///
    /// ```
    /// let level = puz::Spec::bundled("tilt").unwrap().read_levels("TE\nEE").remove(0)?;
    /// assert_eq!(level.apply("down; right")?.board(), ["EE", "ET"]);
    /// # Ok::<(), puz::Error>(())
    /// ```
    pub fn apply(&self, moves: &str) -> Result<Level, Error> {
        let mut packed = self.packed.get().cloned();
        let state =
            self.play(moves, |edit, before| packed = packed.take().and_then(|packed| packed.after(edit, before)))?;
        Ok(self.at(state, packed))
    }

    /// The state after some moves. Each is shown, with the state before it, to `watch`.
    fn play(&self, moves: &str, mut watch: impl FnMut(&rules::Edit, &State) + Send) -> Result<State, Diagnostic> {
        let (game, source) = (self.rules(), Source::new("moves", moves));
        self.spec().run(|| {
            let mut position = Position::at(game, State::clone(&self.state));
            for (request, number) in rules::requests(game.puzzle, &source).iter().zip(1..) {
                let edit = position.resolve(request, number)?;
                watch(&edit, position.state());
                position.make(&edit);
            }
            Ok(position.state().clone())
        })
    }

    /// Finds an optimal solution, or proves that there is none. It is an error if the spec has no goal.
    pub fn solve(&self, limits: &Limits) -> Result<Answer, Error> {
        self.search(limits).run()
    }

    /// Prepares the same search, so that it can be watched, cancelled, or content with any solution.
    pub fn search(&self, limits: &Limits) -> Search {
        Search::new(self.clone(), limits)
    }

    /// Counts the states that can be reached.
    ///
    /// ```
    /// let level = puz::Spec::bundled("pancakes").unwrap().read_levels("1234").remove(0)?;
    /// assert_eq!(level.explore(&puz::Limits::default())?.layers, [1, 3, 6, 11, 3]);
    /// # Ok::<(), puz::Error>(())
    /// ```
    pub fn explore(&self, limits: &Limits) -> Result<Counts, Error> {
        self.search(limits).explore()
    }
}
