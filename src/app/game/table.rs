//! One level in play: its position, what is selected, and what the player's commands do to those.

use std::sync::Arc;

use serde::Deserialize;

use super::choices::{Choice, Choices, Meaning};
use super::hints::Hints;
use super::history::{History, changed_cells};
use crate::language::spec::{Level, Spec};
use crate::puzzle::board::{Direction, Setup};
use crate::puzzle::rules::{Game, Play};
use crate::render::answers::counts_moves;
use crate::text::diagnostic::{Diagnostic, grouped, plural};

/// A spec without errors, and its levels, which may have some.
pub struct Pack {
    pub spec: Spec,
    pub levels: Vec<Level>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Turn {
    Forward,
    Back,
}

impl Turn {
    /// The neighbour in a ring of `count` places; from nowhere, the first or the last.
    fn apply(self, from: Option<usize>, count: usize) -> Option<usize> {
        let last = count.checked_sub(1)?;
        Some(match self {
            Turn::Forward => from.map_or(0, |from| (from + 1) % count),
            Turn::Back => from.and_then(|from| from.checked_sub(1)).unwrap_or(last),
        })
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Arrow(Direction),
    Click(usize),
    /// A drag on its way: the piece on one cell goes just as far as the pointer has gone, to the other.
    Carry(usize, usize),
    /// A whole drag that carried nothing, which may start and end off the board.
    Swipe {
        from: Option<usize>,
        to: Option<usize>,
        direction: Direction,
    },
    CyclePiece(Turn),
    CycleMove(Turn),
    /// A line of the list, from 0.
    PlayListed(usize),
    PlayHighlighted,
    Deselect,
    Undo,
    Redo,
    Restart,
    Hint,
}

/// Which moves the list shows.
pub enum Focus {
    All,
    /// Those of the piece with this first cell.
    Piece(usize),
    /// Those that an arrow or a click could mean.
    Rivals(Vec<usize>),
}

pub struct Table {
    pub pack: Arc<Pack>,
    /// An index into the pack's levels.
    pub index: usize,
    setup: Setup,
    pub history: History,
    pub choices: Choices,
    pub is_solved: bool,
    /// The error that the rules raise in this position.
    pub fault: Option<Diagnostic>,
    pub focus: Focus,
    /// A line of the list.
    line: Option<usize>,
    pub hints: Hints,
    /// The move that the last action made or made again.
    pub played: Option<Play>,
}

impl Table {
    /// `None` if the level has an error.
    pub fn new(pack: &Arc<Pack>, index: usize, moves: &[String]) -> Option<Table> {
        let setup = pack.levels[index].setup.clone()?;
        let mut table = Table {
            pack: Arc::clone(pack),
            index,
            history: History::replay(pack.spec.game(&setup), moves),
            setup,
            choices: Choices::default(),
            is_solved: false,
            fault: None,
            focus: Focus::All,
            line: None,
            hints: Hints::default(),
            played: None,
        };
        table.survey();
        Some(table)
    }

    pub fn game(&self) -> Game<'_> {
        self.pack.spec.game(&self.setup)
    }

    pub fn level(&self) -> &Level {
        &self.pack.levels[self.index]
    }

    /// The level as if it started where the game stands.
    pub fn position(&self) -> Setup {
        Setup { start: self.history.state().clone(), ..self.setup.clone() }
    }

    /// `5 moves`, and the cost where that is not the same.
    pub fn tally(&self) -> String {
        let moves = plural(self.history.moves().len(), "move");
        if counts_moves(self.game()) { moves } else { format!("{moves}, cost {}", grouped(self.history.cost())) }
    }

    /// The indices of the choices in the list.
    pub fn listed(&self) -> Vec<usize> {
        match &self.focus {
            Focus::All => self.choices.matching(|_| true),
            Focus::Piece(handle) => self.choices.matching(|choice| choice.handle() == Some(*handle)),
            Focus::Rivals(rivals) => rivals.clone(),
        }
    }

    /// The line that Enter plays: the one that the player has gone to, or else the hint's.
    pub fn highlighted_line(&self) -> Option<usize> {
        self.line.or_else(|| {
            let hinted = self.hints.next_move()?;
            self.listed().iter().position(|&index| self.game().text(&self.choices.0[index].outcome.play) == hinted)
        })
    }

    pub fn highlighted(&self) -> Option<&Choice> {
        Some(&self.choices.0[self.listed()[self.highlighted_line()?]])
    }

    pub fn selected(&self) -> Option<usize> {
        if let Focus::Piece(handle) = self.focus { Some(handle) } else { None }
    }

    /// Fails with a remark for the player, if it does nothing.
    pub fn act(&mut self, action: Action) -> Result<(), String> {
        self.played = None;
        match action {
            Action::Arrow(direction) => return self.arrow(direction),
            Action::Click(cell) => {
                return self.pursue(self.choices.by_click(cell, self.selected())).ok_or("No move is there.".to_owned());
            }
            Action::Carry(from, to) => {
                let meaning = self.choices.by_carry(self.game().layout(), self.history.state(), from, to);
                return self.pursue(meaning).ok_or("No move goes there.".to_owned());
            }
            Action::Swipe { from, to, direction } => {
                let meaning = self.choices.by_swipe(from, to, direction, self.selected());
                return self.pursue(meaning).ok_or(format!("No move goes {} there.", direction.name()));
            }
            Action::CyclePiece(turn) => self.cycle_piece(turn),
            Action::CycleMove(turn) => self.cycle_move(turn),
            Action::PlayListed(line) => self.play(*self.listed().get(line).ok_or("The list has no such move.")?),
            Action::PlayHighlighted => match self.highlighted_line() {
                Some(line) => self.play(self.listed()[line]),
                None => self.cycle_move(Turn::Forward),
            },
            Action::Deselect => self.set_focus(Focus::All),
            Action::Undo => return self.travel(History::undo).ok_or("There is nothing to undo.".to_owned()),
            Action::Redo => {
                self.played = self.history.next_play().cloned();
                return self.travel(History::redo).ok_or("There is nothing to redo.".to_owned());
            }
            Action::Restart => return self.go_to(0).ok_or("This is the start.".to_owned()),
            Action::Hint if self.pack.spec.puzzle.goals.is_empty() => {
                return Err("This puzzle has no goal, so there are no hints.".to_owned());
            }
            Action::Hint if self.is_solved => {}
            Action::Hint => {
                self.hints.ask();
                self.set_focus(Focus::All);
            }
        }
        Ok(())
    }

    /// Undoes or redoes until so many moves are made. `None` if that changes nothing.
    pub fn go_to(&mut self, position: usize) -> Option<()> {
        self.travel(|history| {
            let before = history.moves().len();
            while history.moves().len() > position && history.undo() {}
            while history.moves().len() < position && history.redo() {}
            history.moves().len() != before
        })
    }

    /// Up and down are free to steer the list in a puzzle whose moves never go those ways.
    pub fn arrows_steer_list(&self) -> bool {
        let mut facings = self.pack.spec.puzzle.moves.iter().flat_map(|one| &one.facings);
        !facings.any(|facing| matches!(facing.direction, Some(Direction::Up | Direction::Down)))
            && !self.choices.0.iter().any(Choice::is_steered_by_its_steps)
    }

    fn arrow(&mut self, direction: Direction) -> Result<(), String> {
        if matches!(direction, Direction::Up | Direction::Down) && self.arrows_steer_list() {
            self.cycle_move(if direction == Direction::Up { Turn::Back } else { Turn::Forward });
            return Ok(());
        }
        match (self.choices.by_arrow(direction, self.selected()), &self.focus) {
            (Meaning::Several(again), Focus::Rivals(rivals)) if again == *rivals => self.cycle_move(Turn::Forward),
            (meaning, focus) => {
                let remark = match focus {
                    Focus::Piece(_) => format!("That piece cannot go {}. Pick another.", direction.name()),
                    _ => format!("No move goes {}.", direction.name()),
                };
                self.pursue(meaning).ok_or(remark)?;
            }
        }
        Ok(())
    }

    fn pursue(&mut self, meaning: Meaning) -> Option<()> {
        match meaning {
            Meaning::Nothing => return None,
            Meaning::One(index) => self.play(index),
            Meaning::Piece(handle) => self.set_focus(Focus::Piece(handle)),
            Meaning::Several(rivals) => (self.focus, self.line) = (Focus::Rivals(rivals), Some(0)),
        }
        Some(())
    }

    fn set_focus(&mut self, focus: Focus) {
        (self.focus, self.line) = (focus, None);
    }

    fn cycle_move(&mut self, turn: Turn) {
        self.line = turn.apply(self.highlighted_line(), self.listed().len());
    }

    fn cycle_piece(&mut self, turn: Turn) {
        let handles = self.choices.handles();
        match turn.apply(handles.iter().position(|&handle| Some(handle) == self.selected()), handles.len()) {
            Some(next) if !matches!(self.focus, Focus::Rivals(_)) => self.set_focus(Focus::Piece(handles[next])),
            _ => self.cycle_move(turn),
        }
    }

    fn play(&mut self, index: usize) {
        let choice = self.choices.0.swap_remove(index);
        let landing = self.landing(&choice).filter(|_| match self.focus {
            Focus::All => false,
            Focus::Piece(_) => true,
            // A piece that slides cell by cell is likely to go on.
            Focus::Rivals(_) => choice.outcome.play.picks.first().is_some_and(|pick| pick.to.is_some()),
        });
        self.hints.follow(&self.game().text(&choice.outcome.play));
        self.history.push_or_extend(self.pack.spec.game(&self.setup), &choice.outcome);
        self.survey();
        let moved = landing.and_then(|cell| self.choices.0.iter().find(|next| next.piece.contains(&cell))?.handle());
        self.focus = moved.map_or(Focus::All, Focus::Piece);
        self.played = Some(choice.outcome.play);
    }

    /// A cell that the move's piece covers afterwards, so that the selection can go with it.
    fn landing(&self, choice: &Choice) -> Option<usize> {
        let (before, after) = (self.history.state(), &choice.outcome.state);
        let piece = before.cells[choice.handle()?];
        let holds_it = |&at: &usize| (after.cells[at].label(), after.cells[at].look()) == (piece.label(), piece.look());
        choice.outcome.play.picks[0].to.or_else(|| changed_cells(before, after).find(holds_it))
    }

    fn travel(&mut self, go: impl FnOnce(&mut History) -> bool) -> Option<()> {
        go(&mut self.history).then(|| {
            self.hints = Hints::default();
            self.survey();
        })
    }

    /// Works out what the position offers.
    fn survey(&mut self) {
        let (game, state) = (self.game(), self.history.state());
        let (is_goal, choices) = (game.is_goal(state), Choices::of(game, state));
        self.fault = is_goal.as_ref().err().or(choices.as_ref().err()).cloned();
        (self.is_solved, self.choices) = (is_goal.unwrap_or(false), choices.unwrap_or_default());
        self.set_focus(Focus::All);
    }
}
