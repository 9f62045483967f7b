//! The steps that are no choice: `once`, `settle`, `each`, and all of `after`.

use std::ops::ControlFlow;

use foldhash::HashSet;
use itertools::Itertools;

use super::journal::Mark;
use super::matching::{Rewrite, Scan};
use super::{Branch, Event, Game, Play, Turn, face};
use crate::puzzle::board::{Facing, State};
use crate::puzzle::{Forcing, Rule, Step};
use crate::text::diagnostic::{Code, Diagnostic, grouped, plural};
use crate::text::limits;
use crate::text::source::Span;

/// Does one round of a `settle`, and tells what changed the state, if anything did.
type Round<'r> = dyn Fn(&mut Branch) -> Result<Option<&'r Span>, Diagnostic> + 'r;

impl Game<'_> {
    /// What `after` would do in a state, were it to follow a move that faces the given way. It is only for
    /// advice, so it gives up early.
    pub fn trace_after(&self, state: &State, facing: Facing) -> Result<Vec<Event>, Diagnostic> {
        let mut turn = Turn { is_traced: true, ..Turn::new(*self) };
        turn.effort.most_cells = limits::MATCHES + 16 * state.cells.len();
        Ok(turn.force_alone(&self.puzzle.after, state, facing)?.events)
    }

    /// Runs `start` on a level as it was drawn, and then every move. It is only for advice, so it gives up early.
    pub fn rehearse(&self) -> Result<(), Diagnostic> {
        const MOST_CELLS: usize = 100_000;
        let mut turn = Turn::new(*self);
        turn.effort.most_cells = MOST_CELLS;
        turn.outcomes(&turn.force_alone(&self.puzzle.start, &self.setup.start, Facing::AS_WRITTEN)?.state).map(drop)
    }

    /// What `start` does to a level as it was drawn.
    pub fn trace_start(&self, drawn: &State) -> Result<Vec<Event>, Diagnostic> {
        let turn = Turn { is_traced: true, ..Turn::new(*self) };
        Ok(turn.force_alone(&self.puzzle.start, drawn, Facing::AS_WRITTEN)?.events)
    }

    /// What `start` makes of a level as it was drawn.
    pub fn started(&self, drawn: &State) -> Result<State, Diagnostic> {
        Ok(Turn::new(*self).force_alone(&self.puzzle.start, drawn, Facing::AS_WRITTEN)?.state)
    }
}

impl Turn<'_> {
    /// Does forced steps that are part of no move.
    fn force_alone(&self, steps: &[Step], state: &State, facing: Facing) -> Result<Branch, Diagnostic> {
        let play = Play { index: 0, facing, picks: Vec::new(), form: None };
        let mut branch = self.branch(state, &self.no_variables(), play)?;
        self.force_all(steps, &mut branch)?;
        Ok(branch)
    }

    fn mark(&self, state: &State) -> Mark<'_> {
        self.journal.map_or_else(|| Mark::Copy(state.clone()), |journal| journal.mark(state))
    }

    pub(super) fn force_all(&self, steps: &[Step], branch: &mut Branch) -> Result<(), Diagnostic> {
        steps.iter().try_for_each(|step| self.force(step, branch))
    }

    pub(super) fn force(&self, step: &Step, branch: &mut Branch) -> Result<(), Diagnostic> {
        match step {
            Step::Forced(Forcing::Once, rules, _) => self.once(rules, branch).map(drop),
            Step::Forced(Forcing::Settle, rules, keyword) => {
                self.settle(keyword, branch, &|branch| self.once(rules, branch))
            }
            Step::Forced(Forcing::Each, rules, keyword) => self.each(rules, keyword, branch),
            Step::SettleSteps(steps, keyword) => self.settle(keyword, branch, &|branch| {
                let before = self.mark(&branch.state);
                self.force_all(steps, branch)?;
                Ok(before.differs_from(&branch.state).then_some(keyword))
            }),
            Step::SlideAll(slide) => {
                let direction = slide.facings.or(&branch.play.facing)[0].forward();
                face(&mut branch.variables, slide.facing, Some(direction));
                if !self.allows(&slide.guard, &branch.state, &mut branch.variables)? {
                    return Ok(());
                }
                self.effort.pass_over(branch.state.cells.len())?;
                let before = self.mark(&branch.state);
                if !self.shove(slide, direction, &mut branch.state)? {
                    return Err(Diagnostic::new(Code::Endless, "this slide never stops")
                        .at(&slide.span, format!("a piece goes {} round the board for ever", direction.name()))
                        .note(format!(
                            "on this board:\n{}",
                            self.puzzle.sketch(self.layout, &before.state(&branch.state))
                        ))
                        .help("put something in its way, or remove `until blocked` or `grid wrap`"));
                }
                if self.is_traced && before.differs_from(&branch.state) {
                    self.record(branch, &slide.span)?;
                }
                Ok(())
            }
            Step::Slide(_) | Step::Rule(_) | Step::Repeat(_) | Step::Choose(_) | Step::Cycle(_) => {
                unreachable!("the checker allows no choice here")
            }
        }
    }

    /// Visits what each match of the rules would do, in the order of forced matches.
    fn rewrites<'r>(
        &self,
        rules: &'r [Rule],
        branch: &mut Branch,
        mut visit: impl FnMut(&'r Rule, Rewrite, &State) -> ControlFlow<()>,
    ) -> Result<(), Diagnostic> {
        let Branch { state, variables, play, .. } = branch;
        for rule in rules {
            for &facing in rule.facings.or(&play.facing) {
                face(variables, rule.facing, facing.direction);
                let flow =
                    self.matches(&rule.left, (facing, Scan::Forced), state, variables, &mut |places, variables| {
                        let rewrite = self.rewrite(rule, places, state, variables)?;
                        Ok(rewrite.map_or(ControlFlow::Continue(()), |rewrite| visit(rule, rewrite, state)))
                    })?;
                if flow.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn once<'r>(&self, rules: &'r [Rule], branch: &mut Branch) -> Result<Option<&'r Span>, Diagnostic> {
        let mut first = None;
        self.rewrites(rules, branch, |rule, rewrite, state| {
            if !rewrite.changes(state) {
                return ControlFlow::Continue(());
            }
            first = Some((rule, rewrite));
            ControlFlow::Break(())
        })?;
        let Some((rule, rewrite)) = first else { return Ok(None) };
        self.write(&rewrite, &mut branch.state);
        self.record(branch, &rule.span)?;
        Ok(Some(&rule.span))
    }

    fn each(&self, rules: &[Rule], keyword: &Span, branch: &mut Branch) -> Result<(), Diagnostic> {
        let (mut changed, mut all) = (HashSet::default(), Rewrite::default());
        self.rewrites(rules, branch, |_, mut rewrite, state| {
            rewrite.cells.retain(|&mut (cell, new)| state.cells[cell] != new);
            if rewrite.cells.iter().all(|(cell, _)| !changed.contains(cell)) {
                changed.extend(rewrite.cells.iter().map(|&(cell, _)| cell));
                all.cells.extend(rewrite.cells);
            }
            ControlFlow::Continue(())
        })?;
        self.write(&all, &mut branch.state);
        if !changed.is_empty() {
            self.record(branch, &keyword.to(&rules[rules.len() - 1].span))?;
        }
        Ok(())
    }

    fn settle(&self, keyword: &Span, branch: &mut Branch, round: &Round) -> Result<(), Diagnostic> {
        // Brent's method: a cycle comes back to the state that was marked at the last power of two.
        // A board that is written in place is too large to copy for the few rounds that most settling takes.
        let first_mark = if self.journal.is_some() { 1 << 10 } else { 0 };
        let mut marked = self.journal.is_none().then(|| branch.state.clone());
        let work_before = self.effort.tries.get();
        for rounds in 1..=limits::SETTLE_ROUNDS {
            self.effort.tries.set(work_before);
            self.effort.pass_over(1 + branch.state.cells.len() / 64)?;
            if round(branch)?.is_none() {
                return Ok(());
            }
            if marked.as_ref() == Some(&branch.state) {
                return Err(self.cycle(keyword, branch, round)?);
            }
            if rounds >= first_mark && rounds.is_power_of_two() {
                marked = Some(branch.state.clone());
            }
        }
        Err(Diagnostic::new(
            Code::Endless,
            format!("this `settle` is not done after {} rounds", grouped(limits::SETTLE_ROUNDS)),
        )
        .at(keyword, "still changing the state")
        .help("compute the end result with `set` instead of counting up to it"))
    }

    /// Goes once round the cycle that the branch is on, to show it.
    fn cycle(&self, keyword: &Span, branch: &mut Branch, round: &Round) -> Result<Diagnostic, Diagnostic> {
        const SHOWN: usize = 4;
        let first = branch.state.clone();
        let (mut boards, mut fired, mut length) = (vec![self.puzzle.sketch(self.layout, &first)], Vec::new(), 0);
        while length == 0 || branch.state != first {
            self.effort.tries.set(0);
            let span = round(branch)?;
            fired.extend(span.filter(|span| *span != keyword && !fired.contains(span)));
            length += 1;
            if length < SHOWN && branch.state != first {
                boards.push(self.puzzle.sketch(self.layout, &branch.state));
            }
        }
        let mut fault = Diagnostic::new(Code::Endless, "this `settle` never ends");
        for span in fired {
            fault = fault.at(span, "fires again and again");
        }
        let rest = if length > SHOWN { "\nand so on, back to the first" } else { "\nand then the first again" };
        Ok(fault
            .at(keyword, format!("comes back to the same state every {}", plural(length, "round")))
            .note(format!("the cycle is:\n{}{rest}", boards.iter().join("\nthen\n")))
            .help("give the rule one direction, or a condition, so that it cannot undo what it did"))
    }
}
