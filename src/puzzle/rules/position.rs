//! One board on which a game is played through. Moves are told by what they change, so that the board is not copied.

use super::journal::Journal;
use super::matching::Rewrite;
use super::{Branch, Game, Outcome, Play, Turn, Variables, placed};
use crate::puzzle::Step;
use crate::puzzle::board::State;
use crate::text::diagnostic::Diagnostic;

pub struct Position<'a> {
    pub(super) game: Game<'a>,
    state: State,
    /// Moves are tried on the board itself, and undone; but not with `repeat`, which must tell whole boards apart.
    journal: Option<Journal>,
}

/// A legal move, and all that it changes.
pub struct Edit {
    pub play: Play,
    pub cost: u64,
    pub rewrite: Rewrite,
}

/// A move that has come to its end, but for its cost.
struct Ended {
    play: Play,
    variables: Variables,
    rewrite: Rewrite,
}

impl<'a> Position<'a> {
    pub fn new(game: Game<'a>) -> Position<'a> {
        Position::at(game, game.setup.start.clone())
    }

    pub fn at(game: Game<'a>, state: State) -> Position<'a> {
        let journal = (!game.puzzle.has_repeat()).then(Journal::default);
        Position { game, state, journal }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// The legal moves that are wanted.
    pub fn moves(&mut self, is_wanted: &dyn Fn(&Play) -> bool) -> Result<Vec<Edit>, Diagnostic> {
        self.edits(None, is_wanted)
    }

    /// Those of them whose first step starts on one of the cells, which ascend, and perhaps others.
    pub fn moves_near(&mut self, cells: &[usize], is_wanted: &dyn Fn(&Play) -> bool) -> Result<Vec<Edit>, Diagnostic> {
        self.edits(Some(cells), is_wanted)
    }

    fn edits(&mut self, near: Option<&[usize]>, is_wanted: &dyn Fn(&Play) -> bool) -> Result<Vec<Edit>, Diagnostic> {
        let turn = Turn { near, is_wanted, journal: self.journal.as_ref(), ..Turn::new(self.game) };
        if let Some(journal) = &self.journal {
            return turn.edits(journal, &mut self.state);
        }
        Ok(turn.outcomes(&self.state)?.into_iter().map(|outcome| self.edit_for(outcome)).collect())
    }

    pub(super) fn edit_for(&self, outcome: Outcome) -> Edit {
        Edit { rewrite: Rewrite::between(&self.state, &outcome.state), play: outcome.play, cost: outcome.cost }
    }

    pub fn make(&mut self, edit: &Edit) {
        let Some(journal) = &self.journal else { return edit.rewrite.apply(&mut self.state) };
        journal.write(&edit.rewrite, &mut self.state);
        journal.commit();
    }
}

impl Turn<'_> {
    fn edits(&self, journal: &Journal, state: &mut State) -> Result<Vec<Edit>, Diagnostic> {
        self.effort.check()?;
        let (mut edits, mut ended, mut held) = (Vec::new(), Vec::new(), self.effort.hold(0)?);
        for (index, one) in self.puzzle.moves.iter().enumerate() {
            for &facing in &one.facings {
                let named = Play { index, facing, picks: Vec::new(), form: None };
                if !(self.is_wanted)(&named) {
                    continue;
                }
                let mut keep = |end: Ended| {
                    let bytes = 4 * size_of::<Ended>() + end.play.bytes() + size_of_val(&end.rewrite.cells[..]);
                    self.effort.hold_more(&mut held, bytes).map(|()| ended.push(end))
                };
                let begun = (named, self.no_variables());
                self.try_out(&one.steps, self.near, journal, state, begun, &mut keep)
                    .map_err(|fault| placed(fault, &one.span))?;
                for Ended { play, variables, rewrite } in ended.drain(..) {
                    if let Some(cost) = self.cost(&play, state, variables)? {
                        edits.push(Edit { play, cost, rewrite });
                    }
                }
            }
        }
        self.tell_namesakes_apart(edits.iter_mut().map(|edit| &mut edit.play).collect());
        Ok(edits)
    }

    /// Takes the steps and then `after` in every way, and leaves the state as it was.
    fn try_out(
        &self,
        steps: &[Step],
        near: Option<&[usize]>,
        journal: &Journal,
        state: &mut State,
        (play, variables): (Play, Variables),
        keep: &mut dyn FnMut(Ended) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        if let [step @ (Step::Slide(_) | Step::Rule(_) | Step::Choose(_) | Step::Cycle(_)), later @ ..] = steps {
            let (mut choices, mut held) = (Vec::new(), self.effort.hold(0)?);
            self.choices(step, state, &variables, &play, near, &mut |play, variables, rewrite| {
                self.effort.spend(1)?;
                self.effort.hold_more(&mut held, 2 * size_of::<Ended>() + size_of_val(&rewrite.cells[..]))?;
                choices.push((rewrite, (play, variables.clone())));
                Ok(())
            })?;
            return choices.into_iter().try_for_each(|(rewrite, begun)| {
                journal.trying(state, |state| {
                    journal.write(&rewrite, state);
                    self.try_out(later, None, journal, state, begun, keep)
                })
            });
        }
        let facings = match steps {
            [Step::SlideAll(slide), ..] => slide.facings.or(&play.facing),
            _ => std::slice::from_ref(&play.facing),
        };
        let mut take = |facing, state: &mut State| {
            let held = self.effort.hold(0)?;
            let lent = State { cells: std::mem::take(&mut state.cells), counters: state.counters.clone() };
            let mut branch =
                Branch { state: lent, variables: variables.clone(), play: play.clone(), events: Vec::new(), held };
            let variables = match steps.first() {
                Some(Step::SlideAll(slide)) => self
                    .slide_all_toward(slide, facing, &mut branch)
                    .map(|is_legal| is_legal.then_some(branch.variables)),
                Some(step) => self.force(step, &mut branch).map(|()| Some(branch.variables)),
                None => self.finish(&mut branch),
            };
            *state = branch.state;
            match (variables?, steps) {
                (None, _) => Ok(()),
                (Some(variables), []) => keep(Ended { play: branch.play, variables, rewrite: journal.written(state) }),
                (Some(variables), [_, later @ ..]) => {
                    self.try_out(later, None, journal, state, (branch.play, variables), keep)
                }
            }
        };
        facings.iter().try_for_each(|&facing| journal.trying(state, |state| take(facing, state)))
    }
}
