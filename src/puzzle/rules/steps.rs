//! The steps of a move in which the player chooses.

use std::ops::ControlFlow;

use foldhash::HashSet;
use itertools::Itertools;

use super::matching::{Rewrite, Scan};
use super::{Binding, Branch, Pick, Play, Reason, Turn, Variables, face, matched, slides};
use crate::puzzle::board::{Cell, Direction, Facing, Piece, State};
use crate::puzzle::{Capture, Choose, Cycle, OwnFacings, Reach, Rule, Slide, Step, negative_cost};
use crate::text::diagnostic::Diagnostic;
use crate::text::sorting::Arranged;
use crate::text::source::Span;

type Branches = Result<Vec<Branch>, Diagnostic>;

/// Takes one way to do a slide or rule: the move so far, its variables, and what the step writes.
pub(super) type Take<'t> = dyn FnMut(Play, &Variables, Rewrite) -> Result<(), Diagnostic> + 't;

fn picked(own: &OwnFacings, facing: Facing) -> Pick {
    Pick { facing: (!own.0.is_empty()).then_some(facing), ..Pick::default() }
}

impl Turn<'_> {
    /// Every legal way to make one move facing one way, with its cost.
    pub(super) fn attempt(
        &self,
        state: &State,
        index: usize,
        facing: Facing,
    ) -> Result<Vec<(Branch, u64)>, Diagnostic> {
        let one = &self.puzzle.moves[index];
        let play = Play { index, facing, picks: Vec::new(), form: None };
        let first = match &one.steps[0] {
            step @ (Step::Slide(Slide { span, .. }) | Step::Rule(Rule { span, .. })) => {
                self.chosen(step, span, state, &self.no_variables(), &play, self.near)?
            }
            step => self.step(step, self.branch(state, &self.no_variables(), play)?)?,
        };
        let mut legal = Vec::new();
        for mut branch in self.steps(&one.steps[1..], first)? {
            if let Some(variables) = self.finish(&mut branch)?
                && let Some(cost) = self.cost(&branch.play, state, variables)?
            {
                legal.push((branch, cost));
            }
        }
        Ok(legal)
    }

    /// Does `after`. Gives the variables of the move, unless a `never` forbids where it ends.
    pub(super) fn finish(&self, branch: &mut Branch) -> Result<Option<Variables>, Diagnostic> {
        let variables = std::mem::replace(&mut branch.variables, self.no_variables());
        self.force_all(&self.puzzle.after, branch)?;
        match self.first_with(true, &self.puzzle.nevers, &branch.state)? {
            Some(never) => self.reject(|| branch.play.clone(), &never.span, Reason::Forbidden).map(|()| None),
            None => Ok(Some(variables)),
        }
    }

    /// It sees the state before the move. `None` if it has no match.
    pub(super) fn cost(&self, play: &Play, state: &State, mut variables: Variables) -> Result<Option<u64>, Diagnostic> {
        let one = &self.puzzle.moves[play.index];
        let Some((cost, span)) = &one.cost else { return Ok(Some(1)) };
        face(&mut variables, one.facing, play.facing.direction);
        match matched(self.number(cost, state, &mut variables))? {
            Some(cost) => u64::try_from(cost).map(Some).map_err(|_| negative_cost(span, cost)),
            None => self.reject(|| play.clone(), span, Reason::NoNumber).map(|()| None),
        }
    }

    fn steps(&self, steps: &[Step], mut branches: Vec<Branch>) -> Branches {
        for step in steps {
            branches = branches.into_iter().map(|branch| self.step(step, branch)).flatten_ok().try_collect()?;
        }
        Ok(branches)
    }

    fn step(&self, step: &Step, mut from: Branch) -> Branches {
        let mut branches = match step {
            Step::Slide(Slide { span, .. })
            | Step::Rule(Rule { span, .. })
            | Step::Choose(Choose { span, .. })
            | Step::Cycle(Cycle { span, .. }) => {
                self.chosen(step, span, &from.state, &from.variables, &from.play, None)?
            }
            Step::SlideAll(slide) => return self.slide_all(slide, &from),
            Step::Repeat(steps) => return self.repeat(steps, from),
            Step::Forced(..) | Step::SettleSteps(..) => return self.force(step, &mut from).map(|()| vec![from]),
        };
        for branch in &mut branches {
            self.inherit_events(branch, &from)?;
        }
        Ok(branches)
    }

    /// A branch for each way to do a step that writes once.
    fn chosen(
        &self,
        step: &Step,
        span: &Span,
        state: &State,
        variables: &Variables,
        play: &Play,
        near: Option<&[usize]>,
    ) -> Branches {
        let mut branches = Vec::new();
        self.choices(step, state, variables, play, near, &mut |play, variables, rewrite| {
            let mut branch = self.branch(state, variables, play)?;
            rewrite.apply(&mut branch.state);
            self.record(&mut branch, span).map(|()| branches.push(branch))
        })?;
        Ok(branches)
    }

    pub(super) fn choices(
        &self,
        step: &Step,
        state: &State,
        variables: &Variables,
        play: &Play,
        near: Option<&[usize]>,
        take: &mut Take,
    ) -> Result<(), Diagnostic> {
        match step {
            Step::Slide(slide) => self.slide(slide, state, variables, play, near, take),
            Step::Rule(rule) => self.rule(rule, state, variables, play, near, take),
            Step::Choose(choose) => self.choose(choose, state, variables, play, take),
            Step::Cycle(cycle) => self.carry_round(cycle, state, variables, play, take),
            _ => unreachable!("the other steps write more than once"),
        }
    }

    fn slide(
        &self,
        slide: &Slide,
        state: &State,
        variables: &Variables,
        play: &Play,
        near: Option<&[usize]>,
        take: &mut Take,
    ) -> Result<(), Diagnostic> {
        let slides = |label: crate::puzzle::board::Label| label.is_piece() && slide.class.contains(label);
        let pieces: Vec<Piece> = match near {
            Some(cells) => {
                let cells = cells.iter().filter(|&&cell| slides(state.cells[cell].label()));
                cells.map(|&cell| state.piece_at(self.layout, cell)).arranged().dedup().collect()
            }
            None => self.pieces(&slide.class, state).filter(|piece| slides(state.cells[piece[0]].label())).collect(),
        };
        self.effort.pass_over(near.map_or(state.cells.len(), <[_]>::len))?;
        let facings = slide.facings.or(&play.facing);
        let ways: smallvec::SmallVec<[Direction; 8]> = facings.iter().map(|facing| facing.forward()).collect();
        let is_path = slide.reach == Reach::AnyPath;
        let bodies = self.bodies_for(slide, state)?;
        let guard_span = slide.guard.as_ref().map_or(&slide.span, |guard| &guard.span);
        for (ways, piece) in ways.chunks(if is_path { ways.len() } else { 1 }).cartesian_product(&pieces) {
            let facing = (!is_path && !slide.facings.0.is_empty()).then_some(Facing::toward(ways[0]));
            let pick = |to| play.with(Pick { facing, at: smallvec::smallvec![piece[0]], to, ..Pick::default() });
            let Some(ends) = slides::ends(self.layout, state, bodies.as_deref(), slide, piece, ways) else {
                self.reject(|| pick(None), &slide.span, Reason::NeverStops)?;
                continue;
            };
            self.effort.pass_over(
                piece.len() + ends.iter().flat_map(|end| &end.moves).map(|(from, _)| from.len()).sum::<usize>(),
            )?;
            if ends.is_empty() {
                continue;
            }
            let mut variables = variables.clone();
            face(&mut variables, slide.facing, Some(ways[0]));
            match slide.capture {
                Some(Capture::Bind(variable)) => variables[variable.0] = self.binding(piece[0], piece, state),
                Some(Capture::Same(variable))
                    if variables[variable.0].cell.label() != state.cells[piece[0]].label() =>
                {
                    continue;
                }
                _ => {}
            }
            if slide.end.is_none() && !self.allows(&slide.guard, state, &mut variables)? {
                self.reject(|| pick(None), guard_span, Reason::Guard)?;
                continue;
            }
            for end in ends {
                let to = matches!(slide.reach, Reach::AnyDistance | Reach::AnyPath).then_some(end.piece[0]);
                let play = pick(to);
                if !(self.is_wanted)(&play) {
                    continue;
                }
                if let Some(variable) = slide.end {
                    let (cell, length) = (state.cells[piece[0]].unlinked(), end.length);
                    variables[variable.0] = Binding { cell, length, ..self.binding(end.piece[0], &end.piece, state) };
                    if !self.allows(&slide.guard, state, &mut variables)? {
                        self.reject(|| play, guard_span, Reason::Guard)?;
                        continue;
                    }
                }
                take(play, &variables, slides::relocation(state, &end.moves))?;
            }
        }
        self.reject(|| play.clone(), &slide.span, Reason::NoPlace)
    }

    fn slide_all(&self, slide: &Slide, from: &Branch) -> Branches {
        let mut branches = Vec::new();
        for &facing in slide.facings.or(&from.play.facing) {
            let mut branch = self.fork(from)?;
            if self.slide_all_toward(slide, facing, &mut branch)? {
                branches.push(branch);
            }
        }
        Ok(branches)
    }

    /// False if that is not legal, or not wanted.
    pub(super) fn slide_all_toward(
        &self,
        slide: &Slide,
        facing: Facing,
        branch: &mut Branch,
    ) -> Result<bool, Diagnostic> {
        branch.play.picks.push(picked(&slide.facings, facing));
        if !(self.is_wanted)(&branch.play) {
            return Ok(false);
        }
        face(&mut branch.variables, slide.facing, facing.direction);
        let (span, reason) = if !self.allows(&slide.guard, &branch.state, &mut branch.variables)? {
            (slide.guard.as_ref().map_or(&slide.span, |guard| &guard.span), Reason::Guard)
        } else if self.shove(slide, facing.forward(), &mut branch.state)? {
            return self.record(branch, &slide.span).map(|()| true);
        } else {
            (&slide.span, Reason::NeverStops)
        };
        self.reject(|| branch.play.clone(), span, reason).map(|()| false)
    }

    /// Does a `slide all`. False if it would never stop.
    pub(super) fn shove(&self, slide: &Slide, direction: Direction, state: &mut State) -> Result<bool, Diagnostic> {
        let (layout, bodies, is_long) =
            (self.layout, self.bodies_for(slide, state)?, slide.reach == Reach::UntilBlocked);
        let known = self.journal.and_then(|journal| journal.cells(state, &slide.class, None)).map(|cells| cells.len());
        let are_few = known.is_some_and(|count| count * 16 < layout.rows.min(layout.columns));
        let are_single = || bodies.is_none() && state.cells.iter().all(|&cell| cell == cell.unlinked());
        if is_long && !layout.wrap && !are_few && are_single() {
            slides::compact(layout, state, slide, direction, |rewrite, state| self.write(rewrite, state));
            return Ok(true);
        }
        let mut movers: Vec<Piece> = match bodies {
            Some(bodies) => {
                bodies.all().iter().filter(|body| slides::has(&slide.class, body, state)).cloned().collect()
            }
            None => self.pieces(&slide.class, state).filter(|piece| state.cells[piece[0]].label().is_piece()).collect(),
        };
        movers.retain(|mover| slides::may_go(layout, slide, mover, direction));
        Ok(slides::comes_to_rest(&mut movers, layout.cells(), |movers| {
            let is_empty = |cell: usize| state.cells[cell].content() == Cell::EMPTY;
            let moves = slides::step_together(layout, movers.drain(..), direction, is_empty);
            self.write(&slides::relocation(state, &moves), state);
            movers.extend(moves.into_iter().map(|(_, to)| to));
            is_long && !movers.is_empty()
        }))
    }

    fn rule(
        &self,
        rule: &Rule,
        state: &State,
        variables: &Variables,
        play: &Play,
        near: Option<&[usize]>,
        take: &mut Take,
    ) -> Result<(), Diagnostic> {
        for &facing in rule.facings.or(&play.facing) {
            let scan = (facing, Scan::Reading(near));
            let mut variables = variables.clone();
            face(&mut variables, rule.facing, facing.direction);
            let _ = self.matches(&rule.left, scan, state, &mut variables, &mut |places, variables| {
                let items =
                    rule.left.iter().zip(places).flat_map(|(bracket, place)| bracket.items.iter().zip(&place.lengths));
                let play = play.with(Pick {
                    at: places.iter().map(|placement| placement.anchor).collect(),
                    run_lengths: items.filter(|(item, _)| item.run.is_some()).map(|(_, &length)| length).collect(),
                    ..picked(&rule.facings, facing)
                });
                if !(self.is_wanted)(&play) {
                    return Ok(ControlFlow::Continue(()));
                }
                match self.rewrite(rule, places, state, variables)? {
                    Ok(rewrite) => take(play, variables, rewrite)?,
                    Err(reason) => {
                        let guard = rule.guard.as_ref().filter(|_| reason == Reason::Guard);
                        self.reject(|| play, guard.map_or(&rule.span, |guard| &guard.span), reason)?;
                    }
                }
                Ok(ControlFlow::Continue(()))
            })?;
        }
        self.reject(|| play.clone(), &rule.span, Reason::NoPlace)
    }

    /// Each state that one or more rounds reach, by the fewest rounds.
    fn repeat(&self, steps: &[Step], from: Branch) -> Branches {
        let mut seen: HashSet<State> = HashSet::default();
        let mut held = self.effort.hold(0)?;
        let (mut done, mut latest) = (Vec::new(), vec![from]);
        for rounds in 1.. {
            latest = self.steps(steps, latest)?;
            latest.retain(|branch| seen.insert(branch.state.clone()));
            if latest.is_empty() {
                break;
            }
            for branch in &latest {
                self.effort.hold_more(&mut held, 2 * size_of::<State>() + branch.state.bytes())?;
                self.effort.spend(branch.play.picks.len())?;
                let mut ended = self.fork(branch)?;
                ended.play = branch.play.with(Pick { rounds: Some(rounds), ..Pick::default() });
                if (self.is_wanted)(&ended.play) {
                    done.push(ended);
                }
            }
        }
        Ok(done)
    }
}
