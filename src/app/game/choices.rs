//! The legal moves of a position, and which of them an arrow or a click means.

use std::hash::Hash;

use itertools::Itertools;

use super::edits;
use crate::puzzle::board::{Cell, Direction, Piece, State};
use crate::puzzle::rules::bodies::Bodies;
use crate::puzzle::rules::{Edit, Game, Play, Rewrite};
use crate::text::diagnostic::Diagnostic;
use crate::text::sorting::{Arrange, Arranged};

pub struct Choice {
    pub edit: Edit,
    /// What it changes, as far as the rules can tell. Moves with equal results are one move to the player.
    pub result: Rewrite,
    /// The cells of the piece that the move starts with, or of the body that it slides; none for a move that names no place.
    pub piece: Piece,
    /// Where the piece ends, or else the other cells that the move names or changes.
    pub targets: Vec<usize>,
    /// The arrow that asks for it.
    pub heading: Option<Direction>,
    /// Whether the player picks its heading. A move that can face only one way says nothing by facing it.
    pub is_aimed: bool,
    /// How far the piece goes, where the player chooses that.
    distance: Option<usize>,
    is_slide: bool,
}

/// The cells that a move names first, after any steps that only count or choose.
fn places(play: &Play) -> &[usize] {
    play.picks.iter().map(|pick| &pick.at[..]).find(|at| !at.is_empty()).unwrap_or_default()
}

impl Choice {
    fn new(game: Game, state: &State, bodies: Option<&Bodies>, edit: Edit) -> Choice {
        let (layout, result) = (game.layout(), edit.rewrite.reduced(state));
        let named = places(&edit.play);
        let changed = || result.cells.iter().map(|&(at, _)| at);
        let is_slide = game.puzzle.moves[edit.play.index].begins_with_slide();

        // In `[. x]` the place that is named is a hole, but people point at the piece. A piece that is only made, as
        // a digit is written, is pointed at where it goes.
        let holds_piece = |cell: &usize| state.cells[*cell].label().is_piece();
        let grip =
            named.first().map(|&first| named.iter().copied().chain(changed()).find(holds_piece).unwrap_or(first));
        let body = grip.filter(|_| is_slide).and_then(|cell| bodies?.at(cell));
        let piece = body.cloned().or_else(|| grip.map(|cell| state.piece_at(layout, cell))).unwrap_or_default();

        let slide = grip.zip(edit.play.picks.first().and_then(|pick| pick.to));
        let targets = match slide {
            // A grid with bodies or rigid pieces does not wrap.
            Some((from, to)) => piece.iter().map(|cell| cell + to - from).collect(),
            None if piece.is_empty() => Vec::new(),
            None => named.iter().copied().chain(changed()).filter(|cell| !piece.contains(cell)).unique().collect(),
        };
        let single_step = slide.and_then(|(from, to)| {
            layout.sides().iter().copied().find(|&direction| layout.step(from, direction) == Some(to))
        });
        let distance = slide.map(|(from, to)| {
            let (from, to) = (layout.place(from), layout.place(to));
            if single_step.is_some() { 0 } else { from.0.abs_diff(to.0) + from.1.abs_diff(to.1) }
        });
        let heading = edit.play.direction().or(single_step);
        let has_options = game.puzzle.moves[edit.play.index].facings.len() > 1 || edit.play.facing.direction.is_none();
        Choice { heading, is_aimed: heading.is_some() && has_options, edit, result, piece, targets, distance, is_slide }
    }

    /// Whether an arrow asks for it, though the move itself has no direction.
    pub fn is_steered_by_its_steps(&self) -> bool {
        self.heading.is_some() && self.edit.play.facing.direction.is_none()
    }

    /// The first cell of its piece, by which pieces are told apart.
    pub fn handle(&self) -> Option<usize> {
        self.piece.first().copied()
    }

    /// What a cell holds afterwards, if the move changes it.
    pub fn writes(&self, cell: usize) -> Option<Cell> {
        let cells = &self.result.cells;
        cells.binary_search_by_key(&cell, |&(at, _)| at).ok().map(|index| cells[index].1)
    }

    pub fn involves(&self, cell: usize) -> bool {
        self.piece.contains(&cell) || self.writes(cell).is_some()
    }

    /// Whether it joins places that the player picks one by one, as a disc and the peg that it goes to.
    pub fn names_several_places(&self) -> bool {
        places(&self.edit.play).len() > 1
    }

    fn key(&self) -> impl Hash + Eq + use<> {
        (self.result.cells.clone(), self.result.counters.clone())
    }
}

/// What an arrow, a click or a drag comes to. The numbers are indices of choices.
pub enum Meaning {
    Nothing,
    One(usize),
    Several(Vec<usize>),
    Piece(usize),
}

/// Which move an arrow asks for, where the same piece has two that go its way, as to walk and to pull.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rank {
    First,
    Second,
}

/// Moves that change nothing are left out.
#[derive(Default)]
pub struct Choices(pub Vec<Choice>);

impl Choices {
    pub fn of(game: Game, state: &State) -> Result<Choices, Diagnostic> {
        let changing = edits::all(game, state)?.into_iter().filter(|edit| edit.rewrite.changes(state));
        let bodies = game.sliding_bodies(state)?;
        let mut choices = changing.map(|edit| Choice::new(game, state, bodies.as_deref(), edit)).collect_vec();
        choices.arrange_by_key(Choice::handle);
        if bodies.is_some() {
            // Whichever piece of a body is picked, the player sees one move.
            let seen = |own: &Choice| (own.handle(), own.edit.play.index, own.heading, own.edit.cost, own.key());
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

    /// The cell of a piece that takes part in every one of some moves.
    pub fn common_piece(&self, state: &State, among: &[usize]) -> Option<usize> {
        let first = &self.0[*among.first()?];
        let cells = first.piece.iter().copied().chain(first.result.cells.iter().map(|&(at, _)| at));
        let mut pieces = cells.filter(|&cell| state.cells[cell].label().is_piece());
        pieces.find(|&cell| among.iter().all(|&index| self.0[index].involves(cell)))
    }

    /// A piece that may go several distances goes the shortest, and further with each press.
    pub fn by_arrow(&self, state: &State, ways: &[Direction], rank: Rank, selected: Option<usize>) -> Meaning {
        let mut meant = self.matching(|choice| {
            choice.heading.is_some_and(|heading| ways.contains(&heading))
                && selected.is_none_or(|handle| choice.handle() == Some(handle))
        });
        let way = |&index: &usize| (self.0[index].handle(), self.0[index].edit.play.index, self.0[index].heading);
        let shortest = meant.iter().copied().into_grouping_map_by(way).min_by_key(|_, &index| self.0[index].distance);
        meant.retain(|index| self.0[*index].distance == self.0[shortest[&way(index)]].distance);

        let mut rivals = match self.settle(meant) {
            Meaning::Several(rivals) if self.are_variants(state, &rivals) => rivals,
            meaning => return meaning,
        };
        rivals.arrange_by_key(|&index| self.0[index].edit.play.index);
        match rank {
            Rank::First => Meaning::One(rivals[0]),
            Rank::Second => self.settle(rivals.split_off(1)),
        }
    }

    /// Whether some moves are different things for one piece to do in one direction.
    fn are_variants(&self, state: &State, rivals: &[usize]) -> bool {
        let choices = || rivals.iter().map(|&index| &self.0[index]);
        choices().map(|choice| choice.edit.play.index).all_unique()
            && choices().map(|choice| choice.heading).all_equal()
            && choices().all(|choice| choice.is_aimed && !choice.names_several_places())
            && self.common_piece(state, rivals).is_some()
    }

    /// A target of the selected piece; or else a piece that can move; or else a cell that some move is about.
    pub fn by_click(&self, state: &State, cell: usize, selected: Option<usize>) -> Meaning {
        let reaches = |choice: &Choice| choice.targets.contains(&cell) && !choice.piece.contains(&cell);
        let of_selected = self.matching(|choice| selected.is_some() && choice.handle() == selected && reaches(choice));
        if !of_selected.is_empty() {
            return self.most_direct(of_selected);
        }

        let starting = self.matching(|choice| choice.piece.contains(&cell));
        if let Some(handle) = starting.first().and_then(|&first| self.0[first].handle()) {
            // Where one move is about this piece alone and the others leave it as it is, that one is meant.
            let mut changing = starting.iter().filter(|&&index| self.0[index].writes(cell).is_some());
            if let (Some(&only), None) = (changing.next(), changing.next())
                && self.0[only].targets.is_empty()
            {
                return Meaning::One(only);
            }

            // A second click on a piece asks for what it does where it stands.
            let in_place = starting.iter().copied().filter(|&index| self.0[index].targets.is_empty()).collect_vec();
            if selected == Some(handle) && (1..starting.len()).contains(&in_place.len()) {
                return self.settle(in_place);
            }

            let has_targets = starting.iter().any(|&index| !self.0[index].targets.is_empty());
            // Each half of a block that rolls starts only some of its moves.
            let vacates = |choice: &Choice| choice.writes(cell).is_some_and(|new| !new.label().is_piece());
            let has_more = self.0.iter().any(|choice| vacates(choice) && !choice.is_slide && reaches(choice));
            return match self.settle(starting) {
                Meaning::Several(_) if has_targets => Meaning::Piece(handle),
                Meaning::One(_) if has_more => Meaning::Piece(handle),
                meaning => meaning,
            };
        }

        // What a slide does to another piece is a consequence, and no way to ask for it.
        let holds_piece = state.cells[cell].label().is_piece();
        let reaching = self.matching(|choice| reaches(choice) && !(holds_piece && choice.is_slide));
        if !reaching.is_empty() {
            return self.most_direct(reaching);
        }
        self.settle(
            self.matching(|choice| choice.piece.is_empty() && choice.heading.is_none() && choice.involves(cell)),
        )
    }

    /// Of one piece's moves, those that do the least besides. Whom to take along is the player's to say.
    fn most_direct(&self, meant: Vec<usize>) -> Meaning {
        let choices = || meant.iter().map(|&index| &self.0[index]);
        if !choices().map(Choice::handle).all_equal() || choices().any(Choice::names_several_places) {
            return self.settle(meant);
        }
        self.settle(meant.into_iter().min_set_by_key(|&index| (self.0[index].distance, self.0[index].targets.len())))
    }

    /// Moves with one result are one move: the cheapest.
    pub fn settle(&self, meant: Vec<usize>) -> Meaning {
        let by_cost = meant.into_iter().arranged_by_key(|&index| self.0[index].edit.cost);
        let distinct = by_cost.unique_by(|&index| self.0[index].key()).arranged().collect_vec();
        match distinct[..] {
            [] => Meaning::Nothing,
            [only] => Meaning::One(only),
            _ => Meaning::Several(distinct),
        }
    }
}
