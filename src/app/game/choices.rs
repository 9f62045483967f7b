//! The legal moves of a position, and which of them an arrow, a click or a drag means.

use itertools::Itertools;

use super::history::changed_cells;
use crate::puzzle::Step;
use crate::puzzle::board::{Direction, Layout, Piece, State};
use crate::puzzle::rules::bodies::Bodies;
use crate::puzzle::rules::{Game, Outcome};
use crate::text::diagnostic::Diagnostic;

pub struct Choice {
    pub outcome: Outcome,
    /// The cells of the piece that the move starts with, or of the body that it slides; none for a move that names no place.
    pub piece: Piece,
    /// Where the piece ends, or else the other cells that the move names or changes.
    pub targets: Vec<usize>,
    /// The arrow that asks for it.
    heading: Option<Direction>,
    /// How far the piece goes, where the player chooses that.
    distance: Option<usize>,
}

impl Choice {
    fn new(game: Game, state: &State, bodies: Option<&Bodies>, outcome: Outcome) -> Choice {
        let layout = game.layout();
        let named = outcome.play.first_cells().unwrap_or_default();
        let changed = || changed_cells(state, &outcome.state);
        // In `[. x]` the place that is named is a hole, but people point at the piece.
        let holds_piece = |cell: &usize| state.cells[*cell].label().is_piece();
        let grip =
            named.first().map(|&first| named.iter().copied().chain(changed()).find(holds_piece).unwrap_or(first));
        let bodies = bodies.filter(|_| matches!(game.puzzle.moves[outcome.play.index].steps[0], Step::Slide(_)));
        let body = grip.and_then(|cell| bodies?.at(cell));
        let piece = body.cloned().or_else(|| grip.map(|cell| state.piece_at(layout, cell))).unwrap_or_default();
        let slide = grip.zip(outcome.play.picks.first().and_then(|pick| pick.to));
        let targets = match slide {
            // A grid with bodies does not wrap.
            Some((from, to)) if body.is_some() => piece.iter().map(|cell| cell + to - from).collect(),
            Some((_, to)) => outcome.state.piece_at(layout, to).to_vec(),
            None if piece.is_empty() => Vec::new(),
            None => named.iter().copied().chain(changed()).filter(|cell| !piece.contains(cell)).unique().collect(),
        };
        let single_step = slide.and_then(|(from, to)| {
            Direction::ORTHOGONAL.into_iter().find(|&direction| layout.step(from, direction) == Some(to))
        });
        let distance = slide.map(|(from, to)| {
            let (from, to) = (layout.place(from), layout.place(to));
            if single_step.is_some() { 0 } else { from.0.abs_diff(to.0) + from.1.abs_diff(to.1) }
        });
        Choice { heading: outcome.play.direction().or(single_step), outcome, piece, targets, distance }
    }

    /// Whether an arrow asks for it, though the move itself has no direction.
    pub fn is_steered_by_its_steps(&self) -> bool {
        self.heading.is_some() && self.outcome.play.facing.direction.is_none()
    }

    /// The first cell of its piece, by which pieces are told apart.
    pub fn handle(&self) -> Option<usize> {
        self.piece.first().copied()
    }
}

/// What an arrow or a click comes to. The numbers are indices of choices.
pub enum Meaning {
    Nothing,
    One(usize),
    Several(Vec<usize>),
    Piece(usize),
}

/// Moves that change nothing are left out.
#[derive(Default)]
pub struct Choices(pub Vec<Choice>);

impl Choices {
    pub fn of(game: Game, state: &State) -> Result<Choices, Diagnostic> {
        let changing = game.moves(state)?.into_iter().filter(|outcome| outcome.state != *state);
        let bodies = game.sliding_bodies(state)?;
        let mut choices = changing.map(|outcome| Choice::new(game, state, bodies.as_deref(), outcome)).collect_vec();
        choices.sort_by_key(Choice::handle);
        if bodies.is_some() {
            // Whichever piece of a body is picked, the player sees one move.
            let seen = |own: &Choice| {
                (own.handle(), own.outcome.play.index, own.heading, own.outcome.cost, own.outcome.state.clone())
            };
            choices = choices.into_iter().unique_by(seen).collect();
        }
        Ok(Choices(choices))
    }

    pub fn matching(&self, is_wanted: impl Fn(&Choice) -> bool) -> Vec<usize> {
        self.0.iter().positions(is_wanted).collect()
    }

    /// The cells of the piece or body with this first cell.
    pub fn piece(&self, handle: usize) -> Piece {
        let pieces = self.0.iter().filter(|choice| choice.handle() == Some(handle)).map(|choice| &choice.piece);
        pieces.max_by_key(|piece| piece.len()).cloned().unwrap_or_default()
    }

    /// The pieces that can move, in reading order.
    pub fn handles(&self) -> Vec<usize> {
        self.0.iter().filter_map(Choice::handle).dedup().collect()
    }

    /// A piece that may go several distances goes the shortest, and further with each press.
    pub fn by_arrow(&self, direction: Direction, selected: Option<usize>) -> Meaning {
        let mut meant = self.matching(|choice| {
            choice.heading == Some(direction) && selected.is_none_or(|handle| choice.handle() == Some(handle))
        });
        let way = |&index: &usize| (self.0[index].handle(), self.0[index].outcome.play.index);
        let shortest = meant.iter().copied().into_grouping_map_by(way).min_by_key(|_, &index| self.0[index].distance);
        meant.retain(|index| self.0[*index].distance == self.0[shortest[&way(index)]].distance);
        self.settle(meant)
    }

    /// A target of the selected piece; or else a piece that can move; or else a target of any piece.
    pub fn by_click(&self, cell: usize, selected: Option<usize>) -> Meaning {
        let reaching = |handle: Option<usize>| {
            let reaches = |choice: &Choice| {
                handle.is_none_or(|handle| choice.handle() == Some(handle))
                    && choice.targets.contains(&cell)
                    && !choice.piece.contains(&cell)
            };
            let effort = |&index: &usize| (self.0[index].distance, self.0[index].targets.len());
            let all = self.matching(reaches);
            let is_one_piece = all.iter().map(|&index| self.0[index].handle()).all_equal();
            if is_one_piece { all.into_iter().min_set_by_key(effort) } else { all }
        };
        let of_selected = selected.map_or(Vec::new(), |handle| reaching(Some(handle)));
        let starting = self.matching(|choice| choice.piece.contains(&cell));
        match (of_selected.is_empty(), starting.first().and_then(|&first| self.0[first].handle())) {
            (false, _) => self.settle(of_selected),
            (true, Some(handle)) => match self.settle(starting) {
                Meaning::Several(_) => Meaning::Piece(handle),
                only => only,
            },
            (true, None) => self.settle(reaching(None)),
        }
    }

    /// The moves that leave the piece on one cell shifted by just as much as takes that cell to another.
    pub fn by_carry(&self, layout: &Layout, state: &State, from: usize, to: usize) -> Meaning {
        let carries = |choice: &Choice| {
            let (old, new) = (layout.place(from), layout.place(to));
            let shift = (new.0 as isize - old.0 as isize, new.1 as isize - old.1 as isize);
            let arrives = |&cell: &usize| {
                let end = layout.offset(cell, shift);
                end.is_some_and(|end| choice.outcome.state.cells[end].content() == state.cells[cell].content())
            };
            state.cells[from].label().is_piece() && choice.piece.iter().all(arrives)
        };
        match self.settle(self.matching(|own| own.piece.contains(&from) && own.targets.contains(&to) && carries(own))) {
            Meaning::Several(_) => Meaning::Nothing,
            only => only,
        }
    }

    /// From a piece that can move, a click on where it ends or else an arrow for that piece. From elsewhere, an arrow.
    pub fn by_swipe(&self, from: Option<usize>, to: Option<usize>, way: Direction, selected: Option<usize>) -> Meaning {
        let held = from.and_then(|from| self.0.iter().find(|choice| choice.piece.contains(&from))?.handle());
        let is_target = |to: &usize| {
            let mut own = self.0.iter().filter(|choice| held.is_some() && choice.handle() == held);
            own.any(|choice| choice.targets.contains(to) && !choice.piece.contains(to))
        };
        match to.filter(is_target) {
            Some(to) => self.by_click(to, held),
            None => self.by_arrow(way, held.or(selected)),
        }
    }

    /// Moves with one result are one move: the cheapest.
    fn settle(&self, meant: Vec<usize>) -> Meaning {
        let outcome = |index: usize| &self.0[index].outcome;
        let by_cost = meant.into_iter().sorted_by_key(|&index| outcome(index).cost);
        let distinct = by_cost.unique_by(|&index| &outcome(index).state).sorted().collect_vec();
        match distinct[..] {
            [] => Meaning::Nothing,
            [only] => Meaning::One(only),
            _ => Meaning::Several(distinct),
        }
    }
}
