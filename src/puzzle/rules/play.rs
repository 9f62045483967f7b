//! The choices that make up one move, and how they are written. Users store this text, so its form is fixed.

use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

use crate::puzzle::board::{Direction, Facing, Layout};
use crate::puzzle::{Puzzle, Sort};
use crate::text::diagnostic::plural;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Play {
    /// An index into [`Puzzle::moves`].
    pub index: usize,
    pub facing: Facing,
    pub picks: Vec<Pick>,
    /// Which of the moves with this name it is, from 1, where nothing else tells them apart.
    pub form: Option<usize>,
}

/// What the player chose for one step.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pick {
    /// Only for a step with directions of its own.
    pub facing: Option<Facing>,
    /// The first cell of the piece, or of each bracket the first cell that must be on the board.
    pub at: SmallVec<[usize; 2]>,
    /// Where the piece's first cell ends, if the player chose that.
    pub to: Option<usize>,
    pub run_lengths: SmallVec<[usize; 2]>,
    /// Closes a `repeat`.
    pub rounds: Option<usize>,
    pub choice: Option<Choice>,
}

/// What was taken in a `choose`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub name: Arc<str>,
    pub sort: Sort,
    pub value: i64,
}

impl Play {
    pub fn with(&self, pick: Pick) -> Play {
        Play { picks: self.picks.iter().cloned().chain([pick]).collect(), ..*self }
    }

    /// What it holds on the heap.
    pub fn bytes(&self) -> usize {
        self.picks.capacity() * size_of::<Pick>()
    }

    /// The way that the move goes: its own direction, or else that of its first step to have one.
    pub fn direction(&self) -> Option<Direction> {
        self.facing.direction.or_else(|| self.picks.iter().find_map(Pick::direction))
    }

    /// The cells that the first step names, passing over any `choose`.
    pub fn first_cells(&self) -> Option<&[usize]> {
        self.picks.iter().find(|pick| pick.choice.is_none()).map(|pick| &pick.at[..]).filter(|at| !at.is_empty())
    }

    /// Such as `drive right at 3,1 to 3,4`.
    pub fn text(&self, puzzle: &Puzzle, layout: &Layout) -> String {
        let mut words = vec![puzzle.moves[self.index].name.clone()];
        words.extend(facing_words(self.facing));
        let picks =
            self.picks.iter().map(|pick| pick.text(puzzle, layout)).filter(|text| !text.is_empty()).join(" then ");
        words.extend((!picks.is_empty()).then_some(picks));
        words.extend(self.form.map(|form| format!("form {form}")));
        words.join(" ")
    }
}

impl Pick {
    fn direction(&self) -> Option<Direction> {
        match self.choice {
            Some(Choice { sort: Sort::Direction, value, .. }) => Some(Direction::ALL[value as usize]),
            _ => self.facing?.direction,
        }
    }

    fn text(&self, puzzle: &Puzzle, layout: &Layout) -> String {
        if let Some(Choice { name, sort, value }) = &self.choice {
            return format!("{name} = {}", puzzle.value_text(*sort, *value));
        }
        let place = |&cell: &usize| {
            let (row, column) = layout.place(cell);
            format!("{},{}", row + 1, column + 1)
        };
        let mut words: Vec<String> = self.facing.into_iter().flat_map(facing_words).collect();
        words.extend((!self.at.is_empty()).then(|| format!("at {}", self.at.iter().map(place).join(" and "))));
        words.extend(self.to.map(|to| format!("to {}", place(&to))));
        words.extend(
            (!self.run_lengths.is_empty()).then(|| format!("length {}", self.run_lengths.iter().join(" and "))),
        );
        words.extend(self.rounds.map(|rounds| format!("stop after {}", plural(rounds, "round"))));
        words.join(" ")
    }
}

fn facing_words(facing: Facing) -> impl Iterator<Item = String> {
    facing.direction.map(Direction::name).into_iter().chain(facing.mirrored.then_some("mirrored")).map(str::to_owned)
}
