//! Which moves and pieces a level uses, and which it can do without.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use itertools::Itertools;

use super::{Node, START, StateGraph};
use crate::engine::machine::Change;
use crate::engine::solve::{Answer, Solver};
use crate::host::Stop;
use crate::puzzle::Puzzle;
use crate::puzzle::board::{Cell, Label, Piece, Setup, State};
use crate::puzzle::rules::Game;
use crate::text::diagnostic::Diagnostic;

/// What a move, or a piece of the start, is to a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// The move changes no reachable state; the piece is in its place in all of them.
    Never,
    /// Used, in a level that has no solution.
    Used,
    /// Used, but some solution does without the move, or leaves the piece in its place.
    Optional,
    Needed,
}

impl Use {
    fn of(is_used: bool, is_solvable: bool, solve_without: impl FnOnce() -> Result<bool, Stop>) -> Result<Use, Stop> {
        Ok(match (is_used, is_solvable) {
            (false, _) => Use::Never,
            (true, false) => Use::Used,
            (true, true) if solve_without()? => Use::Optional,
            (true, true) => Use::Needed,
        })
    }
}

pub(super) fn names(puzzle: &Puzzle) -> impl Iterator<Item = &String> {
    puzzle.moves.iter().map(|one| &one.name).unique()
}

/// For each move, the place of its name among the names.
pub(super) fn name_numbers(puzzle: &Puzzle) -> Vec<usize> {
    let numbers: HashMap<&String, usize> = names(puzzle).zip(0..).collect();
    puzzle.moves.iter().map(|one| numbers[&one.name]).collect()
}

fn start_pieces(game: Game) -> Vec<Piece> {
    game.setup.start.pieces(game.layout(), Label::is_piece).collect()
}

impl StateGraph<'_> {
    fn is_solvable(&self) -> bool {
        !self.states.goals.is_clear()
    }

    /// For each name of a move.
    pub(super) fn move_uses(&self) -> Result<Vec<(String, Use)>, Stop> {
        let states = &self.states;
        let uses = names(self.game.puzzle).zip(0..).map(|(name, own)| {
            let solve_without = || states.reaches_goal(self.budget, |_, edge| !states.makers(edge).are_only(own));
            Ok((name.clone(), Use::of(states.used_names.contains(own), self.is_solvable(), solve_without)?))
        });
        uses.collect()
    }

    /// For each piece of the start, given by its first cell. `None` if there are too many cells to look at.
    pub(super) fn piece_uses(&self) -> Result<Option<Vec<(usize, Use)>>, Stop> {
        const MOST_CELLS_IN_ALL: usize = 1 << 31;
        if self.states().saturating_mul(self.game.layout().cells()) > MOST_CELLS_IN_ALL {
            return Ok(None);
        }
        let (pieces, start) = (start_pieces(self.game), &self.game.setup.start);
        let mut owners = vec![None; start.cells.len()];
        for (nth, piece) in pieces.iter().enumerate() {
            piece.iter().for_each(|&cell| owners[cell] = Some(nth));
        }
        // For each piece, the states in which it is not in its place.
        let mut away = vec![FixedBitSet::new(); pieces.len()];
        let (mut memory, mut bytes) = (self.budget.resources.reservation(), 0);
        for node in self.nodes() {
            if node.is_multiple_of(64) {
                self.budget.check()?;
            }
            for change in self.difference(START, node) {
                if let Change::Content(cell, content) = change
                    && let Some(owner) = owners[cell].filter(|_| content.content() != start.cells[cell].content())
                {
                    if away[owner].is_empty() {
                        bytes += self.states() / 8;
                        memory.cover(bytes)?;
                        away[owner].grow(self.states());
                    }
                    away[owner].insert(node as usize);
                }
            }
        }
        let uses = pieces.iter().zip(&away).map(|(piece, away)| {
            let solve_without = || self.states.reaches_goal(self.budget, |node: Node, _| !away.contains(node as usize));
            Ok((piece[0], Use::of(!away.is_empty(), self.is_solvable(), solve_without)?))
        });
        uses.collect::<Result<_, _>>().map(Some)
    }
}

/// What a level becomes when a piece is taken off its board.
#[derive(Debug)]
pub enum Removal {
    Answered(Answer),
    /// The start then breaks a `require` or a `never`, or the rules raise an error.
    NoLevel,
}

/// For each piece of the start, given by its first cell. Each is a search of its own, with the limits of a level.
/// A piece that `start` has left where it was drawn is taken from the drawing, so that `start` does without it too.
pub fn removals(solver: &Solver, game: Game, drawn: &State) -> Result<Vec<(usize, Removal)>, Diagnostic> {
    let without = |piece: Piece| {
        let passes = |value, tests, state: &State| matches!(game.first_with(value, tests, state), Ok(None));
        let is_drawn = piece.iter().all(|&cell| drawn.cells[cell].content() == game.setup.start.cells[cell].content());
        let mut rest = if is_drawn { drawn.clone() } else { game.setup.start.clone() };
        piece.iter().for_each(|&cell| rest.cells[cell] = rest.cells[cell].holding(Cell::EMPTY));
        let start = match is_drawn {
            true => game.started(&rest).ok().filter(|_| passes(false, &game.puzzle.requirements, &rest)),
            false => Some(rest),
        };
        let Some(start) = start.filter(|start| passes(true, &game.puzzle.nevers, start)) else {
            return Ok((piece[0], Removal::NoLevel));
        };
        match solver.solve(Game { setup: &Setup { start, ..game.setup.clone() }, ..game }).result {
            Ok(answer) => Ok((piece[0], Removal::Answered(answer))),
            Err(fault) if fault.code == crate::text::diagnostic::Code::Internal => Err(fault),
            Err(_) => Ok((piece[0], Removal::NoLevel)),
        }
    };
    start_pieces(game).into_iter().map(without).collect()
}
