//! What the library's users can ask of a level.

use super::{Error, Search, Spec};
use crate::engine::solve::Solver;
use crate::host::threads::with_deep_stack;
use crate::host::{Limits, Resources};
use crate::puzzle::board::{Setup, State};
use crate::puzzle::rules::{self, Game};
use crate::text::source::Source;

/// A position of a puzzle: a level's start, or what moves have made of it.
#[derive(Clone)]
pub struct Level {
    pub(super) spec: Spec,
    pub(super) name: Option<String>,
    pub(super) setup: Setup,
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
    },
}

/// A way to the goal, which may not be the best.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solution {
    /// The sum of the moves' costs.
    pub cost: u64,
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
}

impl Level {
    pub(super) fn game(&self) -> Game<'_> {
        self.spec.0.game(&self.setup)
    }

    fn at(&self, start: State) -> Level {
        Level { setup: Setup { start, ..self.setup.clone() }, ..self.clone() }
    }

    /// The title beside it in its file.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The lines of its drawing.
    pub fn board(&self) -> Vec<String> {
        self.game().puzzle.draw(&self.setup.layout, &self.setup.start)
    }

    /// Lists the legal moves.
    ///
    /// ```
    /// let level = puz::Spec::bundled("sokoban").unwrap().read_levels("#@$.#").remove(0)?;
    /// let moves = level.moves()?;
    /// assert_eq!(moves[0].text, "push right at 1,2");
    /// assert_eq!(moves[0].result.board(), ["# @*#"]);
    /// # Ok::<(), puz::Error>(())
    /// ```
    pub fn moves(&self) -> Result<Vec<Move>, Error> {
        let outcomes = with_deep_stack(|| self.game().moves(&self.setup.start))?.into_iter();
        Ok(outcomes
            .map(|outcome| Move {
                text: self.game().text(&outcome.play),
                cost: outcome.cost,
                result: self.at(outcome.state),
            })
            .collect())
    }

    /// Plays moves, written as for `puz apply`.
    ///
    /// ```
    /// let level = puz::Spec::bundled("tilt").unwrap().read_levels("TE\nEE").remove(0)?;
    /// assert_eq!(level.apply("down; right")?.board(), ["EE", "ET"]);
    /// # Ok::<(), puz::Error>(())
    /// ```
    pub fn apply(&self, moves: &str) -> Result<Level, Error> {
        let (game, source) = (self.game(), Source::new("moves", moves));
        let mut requests = rules::requests(game.puzzle, &source).into_iter().zip(1..);
        let play =
            |state: State, (request, number)| game.resolve(&state, &request, number).map(|outcome| outcome.state);
        Ok(self.at(with_deep_stack(|| requests.try_fold(self.setup.start.clone(), play))?))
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
        let census = with_deep_stack(|| Solver::new(Resources::new(limits.clone())).explore(self.game()).result)?;
        Ok(Counts {
            is_complete: census.stop.is_none(),
            states: census.states,
            layers: census.layers,
            goals: census.goals,
        })
    }
}
