//! One level in play: its position, what is selected, and what the player's commands do to those.

use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;

use super::choices::{Choice, Choices, Meaning, Rank};
use super::drag::{Aim, Drag, Hand};
use super::edits;
use super::hints::{Hints, Prospect};
use super::history::History;
use crate::language::spec::{Level, Spec};
use crate::puzzle::board::{Direction, Piece, Setup};
use crate::puzzle::rules::{Game, Play};
use crate::render::answers::counts_moves;
use crate::render::picture::Geometry;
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
    /// An arrow with Shift: the second move that goes that way, if there are two.
    SecondArrow(Direction),
    Click(usize),
    /// A whole drag, once it is let go.
    Drag(Drag),
    CyclePiece(Turn),
    CycleMove(Turn),
    /// A line of the list, from 0.
    PlayListed(usize),
    PlayHighlighted,
    /// The move that the hint names, whatever is selected.
    PlayHint,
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
    pub geometry: Geometry,
    pub history: History,
    pub choices: Choices,
    /// Never with a score, since the game may go on to a better one.
    pub is_solved: bool,
    /// That of the position, if the game could end here.
    pub score: Option<i64>,
    /// The error that the rules raise in this position.
    pub fault: Option<Diagnostic>,
    pub focus: Focus,
    /// A line of the list.
    line: Option<usize>,
    pub hints: Hints,
    /// The choice that leads where the hint's plan goes first.
    planned: Option<usize>,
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
            geometry: Geometry::new(pack.spec.game(&setup)),
            setup,
            choices: Choices::default(),
            is_solved: false,
            score: None,
            fault: None,
            focus: Focus::All,
            line: None,
            hints: Hints::default(),
            planned: None,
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

    /// `5 moves`, the cost where that is not the same, and the score.
    pub fn tally(&self) -> String {
        let moves = plural(self.history.moves().len(), "move");
        let cost = (!counts_moves(self.game())).then(|| format!("cost {}", grouped(self.history.cost())));
        [Some(moves), cost, self.score.map(|score| format!("score {score}"))].into_iter().flatten().join(", ")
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
            let hinted = self.hinted()?;
            self.listed().iter().position(|&index| index == hinted)
        })
    }

    fn hinted(&self) -> Option<usize> {
        self.planned.filter(|_| self.hints.name_the_move())
    }

    /// Takes in what a search for a hint has found.
    pub fn learn(&mut self, prospect: Prospect) {
        self.hints.learn(prospect);
        self.find_planned();
    }

    /// Moves are compared by their results, since the search and the list may name different cells of one body.
    fn find_planned(&mut self) {
        let (game, state) = (self.game(), self.history.state());
        let edit = self.hints.planned().and_then(|text| edits::written(game, state, text));
        self.planned = edit.and_then(|edit| {
            let result = edit.rewrite.reduced(state);
            let same = self.choices.matching(|choice| choice.result == result).into_iter();
            same.min_by_key(|&index| (self.choices.0[index].edit.cost, self.choices.0[index].edit.play != edit.play))
        });
        if let Some(index) = self.planned {
            self.hints.reword(self.game().text(&self.choices.0[index].edit.play));
        }
    }

    fn hand(&self) -> Hand<'_> {
        Hand { game: self.game(), state: self.history.state(), choices: &self.choices, geometry: &self.geometry }
    }

    /// The cells of the piece or body that a drag holds, and those that it would cover if it were let go now.
    pub fn preview(&self, drag: Drag) -> (Piece, Vec<usize>) {
        let Some(grip) = self.hand().grip(drag.from) else { return Default::default() };
        let picked = self.choices.0.iter().find(|choice| choice.piece.contains(&grip));
        let piece =
            picked.map_or_else(|| self.history.state().piece_at(self.game().layout(), grip), |own| own.piece.clone());
        let Aim { landing, .. } = self.hand().aim(drag, self.selected());
        let covered = landing.iter().flat_map(|to| piece.iter().filter_map(move |cell| (cell + to).checked_sub(grip)));
        let covered = covered.filter(|&cell| cell < self.game().layout().cells()).collect();
        (piece, covered)
    }

    /// The name of a move that only an arrow with Shift makes here.
    pub fn second_move(&self) -> Option<&str> {
        self.game().layout().sides().iter().find_map(|&way| {
            let meant = |rank| self.choices.by_arrow(self.history.state(), &[way], rank, self.selected());
            let (Meaning::One(first), Meaning::One(second)) = (meant(Rank::First), meant(Rank::Second)) else {
                return None;
            };
            let name = &self.pack.spec.puzzle.moves[self.choices.0[second].edit.play.index].name;
            (first != second).then_some(name.as_str())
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
            Action::Arrow(direction) => return self.arrow(direction, Rank::First),
            Action::SecondArrow(direction) => return self.arrow(direction, Rank::Second),
            Action::Click(cell) => {
                let meaning = self.choices.by_click(self.history.state(), cell, self.selected());
                return self.pursue(meaning).ok_or("No move is there.".to_owned());
            }
            Action::Drag(drag) => {
                let remark = match self.hand().grip(drag.from) {
                    Some(_) => "That piece cannot go there.",
                    None => "Nothing goes that way. Drag the piece that you want to move.",
                };
                let meaning = self.hand().aim(drag, self.selected()).meaning;
                return self.pursue(meaning).ok_or(remark.to_owned());
            }
            Action::CyclePiece(turn) => self.cycle_piece(turn),
            Action::CycleMove(turn) => self.cycle_move(turn),
            Action::PlayListed(line) => self.play(*self.listed().get(line).ok_or("The list has no such move.")?),
            Action::PlayHighlighted => match self.highlighted_line() {
                Some(line) => self.play(self.listed()[line]),
                None => self.cycle_move(Turn::Forward),
            },
            Action::PlayHint => self.play(self.hinted().ok_or("No hint names a move.")?),
            Action::Deselect => self.set_focus(Focus::All),
            Action::Undo => return self.travel(History::undo).ok_or("There is nothing to undo.".to_owned()),
            Action::Redo => {
                self.played = self.history.next_play().cloned();
                return self.travel(History::redo).ok_or("There is nothing to redo.".to_owned());
            }
            Action::Restart => return self.go_to(0).ok_or("This is the start.".to_owned()),
            Action::Hint if !self.pack.spec.puzzle.has_goal() => {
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
        let goes_up_or_down = |way: Direction| way.delta().1 == 0 || self.geometry.is_hex() && way.is_diagonal();
        !facings.any(|facing| facing.direction.is_some_and(goes_up_or_down))
            && !self.choices.0.iter().any(Choice::is_steered_by_its_steps)
    }

    fn arrow(&mut self, direction: Direction, rank: Rank) -> Result<(), String> {
        if matches!(direction, Direction::Up | Direction::Down) && self.arrows_steer_list() {
            self.cycle_move(if direction == Direction::Up { Turn::Back } else { Turn::Forward });
            return Ok(());
        }
        let ways = match direction {
            Direction::Up if self.geometry.is_hex() => &[Direction::UpLeft, Direction::UpRight][..],
            Direction::Down if self.geometry.is_hex() => &[Direction::DownLeft, Direction::DownRight],
            _ => &[direction],
        };
        let mut meaning = self.choices.by_arrow(self.history.state(), ways, rank, self.selected());
        if let (Meaning::Nothing, Some(cell)) = (&meaning, self.selected()) {
            // The selected piece may go that way in a move that starts with another.
            meaning =
                self.hand().aim(Drag { from: Some(cell), to: None, by: self.geometry.unit(direction) }, None).meaning;
        }
        match (meaning, &self.focus) {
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
        match self.planned {
            Some(planned) if self.choices.0[planned].result == self.choices.0[index].result => self.hints.advance(),
            _ => self.hints = Hints::default(),
        }

        let choice = self.choices.0.swap_remove(index);
        let landing = self.landing(&choice).filter(|_| match self.focus {
            Focus::All => false,
            Focus::Piece(_) => true,
            // A piece that slides cell by cell is likely to go on.
            Focus::Rivals(_) => choice.edit.play.picks.first().is_some_and(|pick| pick.to.is_some()),
        });
        self.history.push_or_extend(self.pack.spec.game(&self.setup), &choice.edit);
        self.survey();
        let moved = landing.and_then(|cell| self.choices.0.iter().find(|next| next.piece.contains(&cell))?.handle());
        self.focus = moved.map_or(Focus::All, Focus::Piece);
        self.played = Some(choice.edit.play);
    }

    /// A cell that the move's piece covers afterwards, so that the selection can go with it.
    fn landing(&self, choice: &Choice) -> Option<usize> {
        let piece = self.history.state().cells[choice.handle()?];
        let mut written = choice.edit.rewrite.cells.iter().filter(|&&(at, _)| choice.writes(at).is_some());
        let arrival = written.find(|(_, new)| (new.label(), new.look()) == (piece.label(), piece.look()));
        choice.edit.play.picks[0].to.or(arrival.map(|&(at, _)| at))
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
        self.score = game.score(state).ok().flatten();
        self.fault = is_goal.as_ref().err().or(choices.as_ref().err()).cloned();
        (self.is_solved, self.choices) =
            (is_goal.unwrap_or(false) && self.score.is_none(), choices.unwrap_or_default());
        self.find_planned();
        self.set_focus(Focus::All);
    }
}
