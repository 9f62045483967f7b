//! `choose` and `cycle`, the steps that match nothing on the board.

use itertools::Either;

use super::matching::Rewrite;
use super::steps::Take;
use super::{Choice, Pick, Play, Reason, Turn, Variables, face, matched};
use crate::puzzle::board::State;
use crate::puzzle::{Choose, Cycle, Values, too_many_choices};
use crate::text::diagnostic::Diagnostic;
use crate::text::limits;

impl Turn<'_> {
    pub(super) fn choose(
        &self,
        choose: &Choose,
        state: &State,
        variables: &Variables,
        play: &Play,
        take: &mut Take,
    ) -> Result<(), Diagnostic> {
        let mut variables = variables.clone();
        face(&mut variables, choose.facing, play.facing.direction);
        let values = match &choose.values {
            Values::Listed(values) => Either::Left(values.iter().copied()),
            Values::Range(ends) => {
                let low = self.number(&ends[0], state, &mut variables);
                let ends = matched(low.and_then(|low| Ok((low, self.number(&ends[1], state, &mut variables)?))))?;
                if ends.is_some_and(|(low, high)| low <= high && high.abs_diff(low) >= limits::CHOICES) {
                    return Err(too_many_choices(&choose.span));
                }
                Either::Right(ends.into_iter().flat_map(|(low, high)| low..=high))
            }
        };

        for value in values {
            self.effort.pass_over(1)?;
            let choice = Some(Choice { name: choose.name.clone(), sort: choose.sort, value });
            let play = play.with(Pick { choice, ..Pick::default() });
            if !(self.is_wanted)(&play) {
                continue;
            }
            variables[choose.variable.0].chosen = value;
            if self.allows(&choose.guard, state, &mut variables)? {
                take(play, &variables, Rewrite::default())?;
            } else if let Some(guard) = &choose.guard {
                self.reject(|| play, &guard.span, Reason::Guard)?;
            }
        }
        self.reject(|| play.clone(), &choose.span, Reason::NotOffered)
    }

    pub(super) fn carry_round(
        &self,
        cycle: &Cycle,
        state: &State,
        variables: &Variables,
        play: &Play,
        take: &mut Take,
    ) -> Result<(), Diagnostic> {
        self.effort.pass_over(state.cells.len())?;
        let (cells, mut rewrite) = (self.setup.numbered_cells(), Rewrite::default());
        for (from, to) in cycle.carries(play.facing) {
            let (carried, to) = (state.cells[cells[from]], cells[to]);
            if self.puzzle.is_rigid(carried.label()) {
                return self.reject(|| play.clone(), &cycle.span, Reason::Rigid);
            }
            rewrite.cells.push((to, state.cells[to].holding(carried)));
        }
        take(play.clone(), variables, rewrite)
    }
}
