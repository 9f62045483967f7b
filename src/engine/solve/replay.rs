//! Plays a route that a search found through the plain rules. Nothing is called a solution before that.

use itertools::Itertools;

use crate::engine::machine::Change;
use crate::puzzle::board::State;
use crate::puzzle::rules::{Game, Outcome, Play};
use crate::search::Price;
use crate::text::diagnostic::{Code, Diagnostic};

#[derive(Clone, Debug, Default)]
pub struct Solution {
    pub cost: u64,
    /// Each with its cost.
    pub moves: Vec<(Play, u64)>,
}

impl Solution {
    pub fn texts(&self, game: Game) -> Vec<String> {
        self.moves.iter().map(|(play, _)| game.text(play)).collect()
    }

    /// The start, and then the state after each move.
    pub fn states(&self, game: Game) -> impl Iterator<Item = State> {
        let mut plays = self.moves.iter().map(|(play, _)| play);
        std::iter::successors(Some(game.setup.start.clone()), move |state| game.after(state, plays.next()?).ok()?)
    }
}

pub(super) fn mismatch(what: &str) -> Diagnostic {
    Diagnostic::new(Code::Internal, format!("the search and the plain rules disagree: {what}"))
        .help("this is a fault in puz, not in your spec; please report it with the spec and the level")
}

/// The cheapest moves that make the changes, and the state that they end in.
pub fn follow(game: Game, route: &[Vec<Change>]) -> Result<(Solution, State), Diagnostic> {
    play(game, route, |state, changes| cheapest(game.moves(state)?, state, changes))
}

/// The same, but each move is first sought among those that start on a cell that changes, and one that alone makes
/// the changes is taken on trust. On a large board that saves nearly all the time. It may stray, but only legally.
fn follow_hastily(game: Game, route: &[Vec<Change>]) -> Result<(Solution, State), Diagnostic> {
    play(game, route, |state, changes| {
        let cells: Vec<usize> = changes.iter().filter_map(|change| change.cell()).collect();
        let mut near = game.moves_near(state, &cells)?;
        near.retain(|outcome| changes.iter().all(|change| change.is_made(&outcome.state)));
        match near.into_iter().exactly_one() {
            Ok(only) => Ok(only),
            Err(near) => cheapest(near, state, changes).or_else(|_| cheapest(game.moves(state)?, state, changes)),
        }
    })
}

fn cheapest(
    outcomes: impl IntoIterator<Item = Outcome>,
    state: &State,
    changes: &[Change],
) -> Result<Outcome, Diagnostic> {
    let mut wanted = state.clone();
    changes.iter().for_each(|change| change.apply(&mut wanted));
    let fitting = outcomes.into_iter().filter(|outcome| outcome.state == wanted);
    fitting.min_by_key(|outcome| outcome.cost).ok_or_else(|| mismatch("a move that it found is not legal"))
}

fn play(
    game: Game,
    route: &[Vec<Change>],
    choose: impl Fn(&State, &[Change]) -> Result<Outcome, Diagnostic>,
) -> Result<(Solution, State), Diagnostic> {
    let (mut solution, mut state) = (Solution::default(), game.setup.start.clone());
    for changes in route {
        let outcome = choose(&state, changes)?;
        solution.cost = solution.cost.saturating_add(outcome.cost);
        solution.moves.push((outcome.play, outcome.cost));
        state = outcome.state;
    }
    Ok((solution, state))
}

/// Checks that a route is legal, ends in a goal and has the price that the search claims.
pub(super) fn prove(game: Game, route: &[Vec<Change>], price: Price) -> Result<Solution, Diagnostic> {
    let checked = |(solution, end): (Solution, State)| {
        if game.is_goal(&end)? && (solution.cost, solution.moves.len() as u64) == (price.cost, price.moves) {
            return Ok(solution);
        }
        Err(mismatch("its solution does not end in a goal at the cost that it claims"))
    };
    let solution = follow_hastily(game, route).and_then(checked).or_else(|_| follow(game, route).and_then(checked))?;
    if i64::try_from(solution.cost).is_err() {
        let mistake = Diagnostic::new(Code::Arithmetic, "the cost of the best solution does not fit in 64 bits")
            .help("use smaller costs");
        let costs = game.puzzle.moves.iter().filter_map(|one| one.cost.as_ref()).take(1);
        return Err(costs.fold(mistake, |mistake, (_, span)| mistake.at(span, "these add up to too much")));
    }
    Ok(solution)
}
