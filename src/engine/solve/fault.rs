//! Finds the nearest state in which the rules raise an error, to show the error and the way there.

use itertools::Itertools;

use super::replay::{follow, mismatch};
use super::{LevelSpace, Tuning, with_space};
use crate::engine::reduce::Reduction;
use crate::host::{Budget, Stop};
use crate::puzzle::board::State;
use crate::puzzle::rules::Game;
use crate::search::{BreadthFirst, Expander, Finding, Space, Successors};
use crate::text::diagnostic::{Diagnostic, plural};

pub fn locate(game: Game, tuning: &Tuning, budget: &Budget) -> Result<Diagnostic, Stop> {
    let search = |level: &LevelSpace| {
        let faults = Faults(level.space());
        if faults.expander(budget).is_goal(&level.start)? {
            return Ok(Some(Vec::new()));
        }
        // Its depth says nothing about solutions.
        let mut search = BreadthFirst::new((&faults, &level.start), None, 0, tuning.sharding(), budget)?;
        Ok(if let Finding::Path(path, _) = search.run(u64::MAX)? { Some(level.lift(&path, budget)?) } else { None })
    };
    let unexplained = || mismatch("it met an error that they do not raise");
    let Some(route) = with_space(game, tuning, budget, &mut Vec::new(), search)? else { return Ok(unexplained()) };
    let (way, state) = match follow(game, &route) {
        Ok(followed) => followed,
        Err(fault) => return Ok(fault),
    };
    const SHOWN: usize = 40;
    let moves = way.texts(game);
    let listed = moves.iter().take(SHOWN).join("; ") + if moves.len() > SHOWN { "; …" } else { "" };
    let when = if moves.is_empty() {
        "in the starting position".to_owned()
    } else {
        format!("after {} (`{listed}`)", plural(moves.len(), "move"))
    };
    Ok(raised_in(game, &state, &when).unwrap_or_else(unexplained))
}

/// The error that the plain rules raise in a state, with the board.
pub fn raised_in(game: Game, state: &State, when: &str) -> Option<Diagnostic> {
    let mut fault = game.is_goal(state).and_then(|_| game.moves(state)).err()?;
    let board = game.puzzle.sketch(game.layout(), state);
    fault.notes.insert(
        0,
        if board.is_empty() { format!("this happens {when}") } else { format!("this happens {when}, from:\n{board}") },
    );
    Some(fault)
}

/// The same space, with the states that raise an error as its goals.
struct Faults<'a>(&'a dyn Space);

impl Space for Faults<'_> {
    fn words(&self) -> usize {
        self.0.words()
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(Prober { inner: self.0.expander(budget), successors: Successors::default() })
    }
}

struct Prober<'a> {
    inner: Box<dyn Expander + 'a>,
    successors: Successors,
}

impl Expander for Prober<'_> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        self.inner.expand(states, into)
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        self.successors.clear();
        match self.inner.is_goal(state).and_then(|_| self.inner.expand(state, &mut self.successors)) {
            Err(Stop::Fault) => Ok(true),
            result => result.map(|()| false),
        }
    }
}
