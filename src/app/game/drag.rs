//! Which move a drag means: of those that take along the piece that was touched, the one that best fits the drag.

use itertools::Itertools;
use serde::Deserialize;

use super::choices::{Choice, Choices, Meaning};
use crate::puzzle::board::{Direction, State};
use crate::puzzle::rules::Game;
use crate::render::picture::{Geometry, Vector};

/// A look that no glyph has. The rules carry a piece's look along, so it shows where one of several equal pieces goes.
const TAG: u16 = u16::MAX;
/// The cosine of the widest angle between a drag and a move, 40°: a drag halfway between two ways means neither.
const LEAST_ALIGNMENT: f64 = 0.766;
/// The same among hexagons, 30°.
const LEAST_HEX_ALIGNMENT: f64 = 0.866;
/// How much a wrong direction weighs against a wrong length, since a swipe has no length to speak of.
const ALIGNMENT_WEIGHT: f64 = 20.0;
/// In cells: how far from its landing a piece may be dropped, where its move has no direction to go by.
const NEAR_MISS: f64 = 0.8;

#[derive(Clone, Copy, Deserialize)]
pub struct Drag {
    /// `None` if it starts off the board.
    pub from: Option<usize>,
    /// The cell nearest to where it ends.
    pub to: Option<usize>,
    /// In cells, to the right and down.
    pub by: Vector,
}

/// One way in which a hand may ask for a move.
enum Course {
    /// By going this way, however far.
    Toward(Direction),
    /// By dropping the piece on this cell, or near it.
    To(usize),
    /// The same, or by going its way, too far or not far enough.
    Along(usize),
    /// By dropping it anywhere in this cell's row, or in its column for a move that faces up or down.
    Into(usize),
}

/// What a drag comes to, and the cell where it would take the one that was touched.
pub struct Aim {
    pub meaning: Meaning,
    pub landing: Option<usize>,
}

pub struct Hand<'a> {
    pub game: Game<'a>,
    pub state: &'a State,
    pub choices: &'a Choices,
    pub geometry: &'a Geometry,
}

impl Hand<'_> {
    /// The cell of the piece that a drag from here takes hold of. A wall is as good as an empty cell.
    pub fn grip(&self, from: Option<usize>) -> Option<usize> {
        from.filter(|&cell| {
            let label = self.state.cells[cell].label();
            let is_picked = || self.choices.0.iter().any(|choice| choice.piece.contains(&cell));
            label.is_piece() && (!self.game.puzzle.is_fixed(label) || is_picked())
        })
    }

    /// A drag that holds no piece is a swipe. It steers the selected piece, or else one that every move is about.
    pub fn aim(&self, drag: Drag, selected: Option<usize>) -> Aim {
        let steered = || self.choices.common_piece(self.state, &self.choices.matching(|own| own.heading.is_some()));
        let grip = self.grip(drag.from);
        let drag = match grip {
            Some(_) => drag,
            None => Drag { from: selected.or_else(steered), to: None, ..drag },
        };

        let mut tagged = self.state.clone();
        if let Some(cell) = drag.from {
            tagged.cells[cell] = tagged.cells[cell].looking(TAG);
        }
        let mut fits = Vec::new();
        for (index, choice) in self.choices.0.iter().enumerate() {
            // The later courses of a move only pass by where it ends.
            for (nth, course) in self.courses(choice, drag.from, &tagged).into_iter().enumerate() {
                let Some(misfit) = self.misfit(choice, &course, drag) else { continue };
                let is_passenger = drag.from.is_some_and(|cell| !choice.piece.contains(&cell));
                // Rounded, so that equal fits are a tie.
                fits.push((((misfit * 100.0).round() as u64, is_passenger, nth), index, course));
            }
        }

        // Of moves that fit alike, the one is meant that does the least besides. Among its own ways, the player picks.
        let mut best = fits.into_iter().min_set_by_key(|fit| fit.0);
        let choices = best.iter().map(|&(_, index, _)| &self.choices.0[index]);
        let plainest = choices.min_set_by_key(|choice| choice.result.cells.len());
        best.retain(|&(_, index, _)| {
            plainest.iter().any(|own| own.edit.play.index == self.choices.0[index].edit.play.index)
        });
        let landing = best.first().filter(|_| grip.is_some()).and_then(|(.., course)| match *course {
            Course::Toward(_) => None,
            Course::To(cell) | Course::Along(cell) | Course::Into(cell) => Some(cell),
        });
        Aim { meaning: self.choices.settle(best.into_iter().map(|(_, index, _)| index).collect()), landing }
    }

    fn courses(&self, choice: &Choice, from: Option<usize>, tagged: &State) -> Vec<Course> {
        let (play, layout) = (&choice.edit.play, self.game.layout());
        if self.game.puzzle.moves[play.index].begins_everywhere() && choice.piece.is_empty() {
            return choice.heading.map(Course::Toward).into_iter().collect();
        }
        let Some(from) = from else { return Vec::new() };

        let is_own = choice.piece.contains(&from);
        if let Some(pick) = play.picks.first().filter(|_| is_own)
            && let Some(to) = pick.to
        {
            return vec![Course::Along(from + to - pick.at[0])];
        }

        let has_runs = play.picks.iter().any(|pick| !pick.run_lengths.is_empty());
        let may_carry = choice.involves(from) || has_runs || choice.piece.is_empty();
        let landings = if may_carry { self.landings(choice, from, tagged) } else { Vec::new() };
        let is_aimed = choice.is_aimed;
        let course = |&to: &usize| {
            let Some(heading) = choice.heading else { return Course::To(to) };
            let alignment = self.shift(from, to).alignment(self.geometry.unit(heading));
            let (is_ahead, is_behind) = (alignment > 0.99, alignment < -0.99);
            if is_behind && is_aimed && (has_runs || layout.wrap) {
                // It leaves at one end, and comes back at the other.
                Course::Toward(heading)
            } else if is_ahead || is_behind && is_aimed {
                Course::Along(to)
            } else if choice.names_several_places() && !is_aimed {
                Course::Into(to)
            } else {
                Course::To(to)
            }
        };
        let mut courses = landings.iter().map(course).collect_vec();
        if is_own && is_aimed && (landings.is_empty() || choice.names_several_places()) {
            courses.extend(choice.heading.map(Course::Toward));
        }
        courses
    }

    /// Where a move leaves the piece on a cell, and where it takes it first. What only follows from a move, such as
    /// a fall, is no way to ask for it.
    fn landings(&self, choice: &Choice, from: usize, tagged: &State) -> Vec<usize> {
        // A light that is switched goes nowhere, though another may come to look like it.
        if self.game.puzzle.moves[choice.edit.play.index].begins_by_numbering() {
            return Vec::new();
        }

        let events = self.game.trace(tagged, &choice.edit.play).unwrap_or_default();
        let states = [tagged].into_iter().chain(events.iter().map(|event| &event.state));
        let (mut at, mut places) = (from, Vec::new());
        for (before, after) in states.tuple_windows() {
            let Some(next) = self.followed(before, after, at) else { break };
            if next != at {
                places.push(next);
            } else if places.is_empty() && !choice.piece.contains(&from) && before.cells != after.cells {
                break;
            }
            at = next;
        }
        places.last().into_iter().chain(places.first()).copied().filter(|&to| to != from).dedup().collect()
    }

    /// Where the piece on a cell is after one step, also if it has become another, as a block does that topples.
    fn followed(&self, before: &State, after: &State, at: usize) -> Option<usize> {
        if let Some(cell) = after.cells.iter().position(|cell| cell.look() == TAG) {
            return Some(cell);
        }
        if after.cells[at].label().is_piece() {
            return Some(at);
        }

        let changed = (0..after.cells.len()).filter(|&cell| before.cells[cell].label() != after.cells[cell].label());
        let changed = changed.collect_vec();
        let has_lost_its_tag = before.cells[at].look() != TAG;
        let is_heir = |&cell: &usize| {
            let label = after.cells[cell].label();
            let is_new = changed.iter().all(|&other| before.cells[other].label() != label);
            label.is_piece() && (is_new || has_lost_its_tag && label == before.cells[at].label())
        };
        let distance = |&cell: &usize| self.shift(at, cell).length();
        changed.iter().copied().filter(is_heir).min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// How badly a drag fits a course: 0 for a drop on the very cell, and `None` where it cannot mean it.
    fn misfit(&self, choice: &Choice, course: &Course, drag: Drag) -> Option<f64> {
        let least_alignment = if self.geometry.is_hex() { LEAST_HEX_ALIGNMENT } else { LEAST_ALIGNMENT };
        let along = |shift: Vector| {
            let alignment = shift.alignment(drag.by);
            (alignment >= least_alignment).then(|| (shift - drag.by).length() + ALIGNMENT_WEIGHT * (1.0 - alignment))
        };
        match *course {
            Course::Toward(heading) => along(self.geometry.unit(heading)),
            Course::To(to) | Course::Along(to) | Course::Into(to) if drag.to == Some(to) => Some(0.0),
            Course::Along(to) => along(self.shift(drag.from?, to)),
            Course::To(to) => {
                let shift = self.shift(drag.from?, to);
                along(shift).filter(|_| (shift - drag.by).length() < NEAR_MISS)
            }
            Course::Into(to) => {
                let lane = |cell| {
                    let (row, column) = self.game.layout().place(cell);
                    if matches!(choice.heading, Some(Direction::Up | Direction::Down)) { column } else { row }
                };
                let distance = (self.shift(drag.from?, to) - drag.by).length();
                (lane(to) == lane(drag.to?)).then_some(distance)
            }
        }
    }

    fn shift(&self, from: usize, to: usize) -> Vector {
        self.geometry.between(from, to)
    }
}
