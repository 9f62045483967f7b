//! Plays a route that a search found through the plain rules. Nothing is called a solution before that.

use crate::board::State;
use crate::compile::Change;
use crate::diagnostic::{Code, Diagnostic};
use crate::rules::{Game, Outcome, Play};
use crate::search::Price;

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
        std::iter::successors(Some(game.setup.start.clone()), move |state| {
            let play = plays.next()?;
            let outcomes = play.first_cells().map_or_else(|| game.moves(state), |cells| game.moves_near(state, cells));
            outcomes.ok()?.into_iter().find(|outcome| outcome.play == *play).map(|outcome| outcome.state)
        })
    }
}

pub(super) fn mismatch(what: &str) -> Diagnostic {
    Diagnostic::new(Code::Internal, format!("the search and the plain rules disagree: {what}"))
        .help("this is a fault in puz, not in your spec; please report it with the spec and the level")
}

/// The cheapest moves that make the changes, and the state that they end in.
pub fn follow(game: Game, route: &[Vec<Change>]) -> Result<(Solution, State), Diagnostic> {
    follow_with(game, route, Sight::Everywhere)
}

/// Where to look for each move.
#[derive(Clone, Copy, PartialEq)]
enum Sight {
    /// First among those that start on a cell that changes. On a large board that saves nearly all the time.
    Near,
    Everywhere,
}

fn follow_with(game: Game, route: &[Vec<Change>], sight: Sight) -> Result<(Solution, State), Diagnostic> {
    let (mut solution, mut state, mut wanted) =
        (Solution::default(), game.setup.start.clone(), game.setup.start.clone());
    for changes in route {
        changes.iter().for_each(|change| change.apply(&mut wanted));
        let cheapest = |outcomes: Vec<Outcome>| {
            outcomes.into_iter().filter(|outcome| outcome.state == wanted).min_by_key(|outcome| outcome.cost)
        };
        let cells: Vec<usize> =
            itertools::Itertools::dedup(changes.iter().filter_map(|change| change.cell())).collect();
        let near = if sight == Sight::Near { cheapest(game.moves_near(&state, &cells)?) } else { None };
        let outcome = match near {
            Some(outcome) => outcome,
            None => cheapest(game.moves(&state)?).ok_or_else(|| mismatch("a move that it found is not legal"))?,
        };
        solution.cost = solution.cost.saturating_add(outcome.cost);
        solution.moves.push((outcome.play, outcome.cost));
        state = outcome.state;
    }
    Ok((solution, state))
}

/// Checks that a route is legal, ends in a goal and has the price that the search claims.
pub(super) fn prove(game: Game, route: &[Vec<Change>], price: Price) -> Result<Solution, Diagnostic> {
    let (mut solution, mut end) = follow_with(game, route, Sight::Near)?;
    if solution.cost != price.cost {
        (solution, end) = follow(game, route)?;
    }
    if !game.is_goal(&end)? || (solution.cost, solution.moves.len() as u64) != (price.cost, price.moves) {
        return Err(mismatch("its solution does not end in a goal at the cost that it claims"));
    }
    if i64::try_from(solution.cost).is_err() {
        let mistake = Diagnostic::new(Code::Arithmetic, "the cost of the best solution does not fit in 64 bits")
            .help("use smaller costs");
        let costs = game.puzzle.moves.iter().filter_map(|one| one.cost.as_ref()).take(1);
        return Err(costs.fold(mistake, |mistake, (_, span)| mistake.at(span, "these add up to too much")));
    }
    Ok(solution)
}
