//! Plays a route that a search found through the plain rules. Nothing is called a solution before that.

use crate::engine::machine::Change;
use crate::puzzle::Move;
use crate::puzzle::board::{Direction, Layout, State};
use crate::puzzle::rules::{Edit, Game, Play, Position, Rewrite};
use crate::search::Price;
use crate::text::diagnostic::{Code, Diagnostic};

#[derive(Clone, Debug, Default)]
pub struct Solution {
    pub cost: u64,
    /// Of its end, in a spec with a score.
    pub score: Option<i64>,
    /// Each with its cost.
    pub moves: Vec<(Play, u64)>,
    /// It is proved that no solution of its cost has fewer moves.
    pub is_shortest: bool,
}

impl Solution {
    pub fn price(&self) -> Price {
        Price { cost: self.cost, moves: self.moves.len() as u64 }
    }

    pub fn texts(&self, game: Game) -> Vec<String> {
        self.moves.iter().map(|(play, _)| game.text(play)).collect()
    }

    /// For each move, whether every move in its direction that changes anything does the same.
    pub fn are_directions_enough(&self, game: Game) -> Result<Vec<bool>, Diagnostic> {
        let mut position = Position::new(game);
        let is_enough = |(play, _): &(Play, u64)| {
            let may_be_rival = |other: &Play| other.direction().is_none_or(|way| Some(way) == play.direction());
            let mut rivals = position.moves(&may_be_rival)?;
            rivals.retain(|other| other.play.direction() == play.direction());
            let is_own = |other: &&Edit| {
                (other.play.index, other.play.facing, &other.play.picks) == (play.index, play.facing, &play.picks)
            };
            let own = rivals.iter().find(is_own).ok_or_else(|| mismatch("a move that it found is not legal"))?;
            let (state, changes) = (position.state(), own.rewrite.reduced(position.state()));
            let is_enough =
                rivals.iter().all(|other| !other.rewrite.changes(state) || other.rewrite.reduced(state) == changes);
            position.make(own);
            Ok(is_enough)
        };
        self.moves.iter().map(is_enough).collect()
    }

    pub fn end(&self, game: Game) -> State {
        self.states(game).last().expect("there is a start")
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

/// Where a move is sought first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sought {
    /// Among those that start on a cell that changes. That saves nearly all the time, but may miss a cheaper one.
    Nearby,
    Anywhere,
}

/// The cheapest moves that make the changes, and the state that they end in.
pub fn follow(game: Game, route: &[Vec<Change>]) -> Result<(Solution, State), Diagnostic> {
    play(game, route, Sought::Anywhere)
}

fn play(game: Game, route: &[Vec<Change>], sought: Sought) -> Result<(Solution, State), Diagnostic> {
    let (mut solution, mut position) = (Solution::default(), Position::new(game));
    let only_slides = game.puzzle.moves.iter().all(Move::is_one_slide);
    for changes in route {
        let wanted = Change::rewrite(changes, position.state());
        let cheapest = |edits: Vec<Edit>, state: &State| {
            edits.into_iter().filter(|edit| edit.rewrite.reduced(state) == wanted).min_by_key(|edit| edit.cost)
        };
        let mut edit = None;
        if sought == Sought::Nearby {
            let cells: Vec<usize> = wanted.cells.iter().map(|own| own.0).collect();
            if let Some(heading) = heading(&wanted, game.layout(), position.state()).filter(|_| only_slides) {
                let goes_there = |play: &Play| play.direction().is_none_or(|way| way == heading);
                edit = cheapest(position.moves_near(&cells, &goes_there)?, position.state());
            }
            if edit.is_none() {
                edit = cheapest(position.moves_near(&cells, &|_| true)?, position.state());
            }
        }
        if edit.is_none() {
            edit = cheapest(position.moves(&|_| true)?, position.state());
        }
        let edit = edit.ok_or_else(|| mismatch("a move that it found is not legal"))?;
        position.make(&edit);
        solution.cost = solution.cost.saturating_add(edit.cost);
        solution.moves.push((edit.play, edit.cost));
    }
    Ok((solution, position.state().clone()))
}

/// A guess at the way that a piece slides: from the first cell that is emptied to the first that is filled.
fn heading(rewrite: &Rewrite, layout: &Layout, state: &State) -> Option<Direction> {
    let from = layout.place(rewrite.cells.iter().find(|(_, new)| !new.label().is_piece())?.0);
    let to = layout.place(rewrite.cells.iter().find(|(cell, _)| !state.cells[*cell].label().is_piece())?.0);
    let delta = (to.0.cmp(&from.0) as isize, to.1.cmp(&from.1) as isize);
    Direction::ORTHOGONAL.into_iter().find(|way| way.delta() == delta)
}

/// Checks that a route is legal, ends in a goal and has the price that the search claims.
pub(super) fn prove(game: Game, route: &[Vec<Change>], price: Price) -> Result<Solution, Diagnostic> {
    let checked = |(solution, end): (Solution, State)| {
        if game.is_goal(&end)? && solution.price() == price {
            return Ok(Solution { score: game.score(&end)?, ..solution });
        }
        Err(mismatch("its solution does not end in a goal at the cost that it claims"))
    };
    let solution =
        play(game, route, Sought::Nearby).and_then(checked).or_else(|_| follow(game, route).and_then(checked))?;
    if i64::try_from(solution.cost).is_err() {
        let mistake = Diagnostic::new(Code::Arithmetic, "the cost of the best solution does not fit in 64 bits")
            .help("use smaller costs");
        let costs = game.puzzle.moves.iter().filter_map(|one| one.cost.as_ref()).take(1);
        return Err(costs.fold(mistake, |mistake, (_, span)| mistake.at(span, "these add up to too much")));
    }
    Ok(solution)
}
