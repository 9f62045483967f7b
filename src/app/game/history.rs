//! The moves made so far, with undo and redo.

use super::edits;
use crate::puzzle::board::{Cell, State};
use crate::puzzle::rules::{Edit, Game, Play, Rewrite};

/// A move, and what the state on its other side has that the present one lacks. Boards can be too large to keep whole.
struct Step {
    play: Play,
    text: String,
    cost: u64,
    cells: Vec<(usize, Cell)>,
    counters: Vec<i64>,
}

impl Step {
    /// Takes a state across the move, either way.
    fn cross(&mut self, state: &mut State) {
        self.cells.iter_mut().for_each(|(at, cell)| std::mem::swap(&mut state.cells[*at], cell));
        std::mem::swap(&mut state.counters, &mut self.counters);
    }
}

pub struct History {
    state: State,
    done: Vec<Step>,
    undone: Vec<Step>,
    /// Moves that the rules as reloaded do not allow. They are kept until the next move, in case a save mends that.
    stranded: Vec<String>,
}

impl History {
    /// Plays as many of the moves as are legal, reading them as `puz apply` does.
    pub fn replay(game: Game, moves: &[String]) -> History {
        let mut history =
            History { state: game.setup.start.clone(), done: Vec::new(), undone: Vec::new(), stranded: Vec::new() };
        for text in moves {
            let Some(edit) = edits::written(game, &history.state, text) else { break };
            history.push(game, &edit);
        }
        history.stranded = moves[history.done.len()..].to_vec();
        history
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn moves(&self) -> impl ExactSizeIterator<Item = &String> {
        self.done.iter().map(|step| &step.text)
    }

    /// The move that redo would make.
    pub fn next_play(&self) -> Option<&Play> {
        self.undone.last().map(|step| &step.play)
    }

    pub fn stranded(&self) -> &[String] {
        &self.stranded
    }

    pub fn cost(&self) -> u64 {
        self.done.iter().fold(0, |sum, step| sum.saturating_add(step.cost))
    }

    /// The cells that the last move changed.
    pub fn last_changes(&self) -> impl Iterator<Item = usize> {
        self.done.last().into_iter().flat_map(|step| step.cells.iter().map(|&(at, _)| at))
    }

    fn push(&mut self, game: Game, Edit { play, cost, rewrite }: &Edit) {
        let is_change =
            |&(at, new): &(usize, Cell)| self.state.cells[at] != new || self.state.cells[at].look() != new.look();
        let cells = rewrite.cells.iter().copied().filter(is_change).collect();
        let mut counters = self.state.counters.clone();
        rewrite.counters.iter().for_each(|&(counter, value)| counters[counter] = value);

        self.undone = vec![Step { play: play.clone(), text: game.text(play), cost: *cost, cells, counters }];
        self.stranded.clear();
        self.redo();
    }

    /// Where a piece that has just slid slides on, and one move could have done both, that move stands for the two.
    pub fn push_or_extend(&mut self, game: Game, edit: &Edit) {
        match self.joined(game, edit) {
            Some(whole) => {
                self.undo();
                self.push(game, &whole);
            }
            None => self.push(game, edit),
        }
    }

    fn joined(&self, game: Game, next: &Edit) -> Option<Edit> {
        let last = self.done.last()?;
        let (origin, end) = (last.play.first_cells()?[0], last.play.picks[0].to?);
        if next.play.first_cells()?[0] != end {
            return None;
        }

        let (mut before, mut after) = (self.state.clone(), self.state.clone());
        last.cells.iter().for_each(|&(at, cell)| before.cells[at] = cell);
        before.counters.clone_from(&last.counters);
        next.rewrite.apply(&mut after);
        let (both, cost) = (Rewrite::between(&before, &after).reduced(&before), last.cost.saturating_add(next.cost));
        let is_same = |whole: &Edit| whole.cost <= cost && whole.rewrite.reduced(&before) == both;
        edits::from_cell(game, &before, origin).ok()?.into_iter().filter(is_same).min_by_key(|whole| whole.cost)
    }

    /// Whether there was a move to take back.
    pub fn undo(&mut self) -> bool {
        self.stranded.clear();
        shift(&mut self.done, &mut self.undone, &mut self.state)
    }

    pub fn redo(&mut self) -> bool {
        shift(&mut self.undone, &mut self.done, &mut self.state)
    }
}

fn shift(from: &mut Vec<Step>, to: &mut Vec<Step>, state: &mut State) -> bool {
    let Some(mut step) = from.pop() else { return false };
    step.cross(state);
    to.push(step);
    true
}
