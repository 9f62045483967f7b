//! The steps of a move in which the player chooses.

use std::ops::ControlFlow;

use foldhash::HashSet;
use itertools::Itertools;

use super::matching::Scan;
use super::{Binding, Branch, Game, Pick, Play, Reason, Turn, face, matched, slides};
use crate::puzzle::board::{Direction, Facing, Piece, State};
use crate::puzzle::{Capture, OwnFacings, Reach, Rule, Slide, Step, negative_cost};
use crate::text::diagnostic::Diagnostic;

type Branches = Result<Vec<Branch>, Diagnostic>;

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
            Step::Slide(slide) => self.slide(slide, state, &self.no_variables(), &play, self.near)?,
            Step::Rule(rule) => self.rule(rule, state, &self.no_variables(), &play, self.near)?,
            step => self.step(step, self.branch(state, &self.no_variables(), play)?)?,
        };
        let mut legal = Vec::new();
        for mut branch in self.steps(&one.steps[1..], first)? {
            let mut variables = std::mem::replace(&mut branch.variables, self.no_variables());
            self.force_all(&self.puzzle.after, &mut branch)?;
            let game = Game { puzzle: self.puzzle, setup: self.setup, budget: self.budget };
            if let Some(never) = game.first_with(true, &self.puzzle.nevers, &branch.state)? {
                self.reject(|| branch.play, &never.span, Reason::Forbidden)?;
                continue;
            }
            let Some((cost, span)) = &one.cost else {
                legal.push((branch, 1));
                continue;
            };
            face(&mut variables, one.facing, facing.direction);
            match matched(self.number(cost, state, &mut variables))? {
                Some(cost) => legal.push((branch, u64::try_from(cost).map_err(|_| negative_cost(span, cost))?)),
                None => self.reject(|| branch.play, span, Reason::NoNumber)?,
            }
        }
        Ok(legal)
    }

    fn steps(&self, steps: &[Step], mut branches: Vec<Branch>) -> Branches {
        for step in steps {
            branches = branches.into_iter().map(|branch| self.step(step, branch)).flatten_ok().try_collect()?;
        }
        Ok(branches)
    }

    fn step(&self, step: &Step, mut from: Branch) -> Branches {
        let mut branches = match step {
            Step::Slide(slide) => self.slide(slide, &from.state, &from.variables, &from.play, None)?,
            Step::Rule(rule) => self.rule(rule, &from.state, &from.variables, &from.play, None)?,
            Step::SlideAll(slide) => return self.slide_all(slide, &from),
            Step::Repeat(steps) => return self.repeat(steps, from),
            Step::Forced(..) | Step::SettleSteps(..) => return self.force(step, &mut from).map(|()| vec![from]),
        };
        for branch in &mut branches {
            self.inherit_events(branch, &from)?;
        }
        Ok(branches)
    }

    fn slide(
        &self,
        slide: &Slide,
        state: &State,
        variables: &super::Variables,
        play: &Play,
        near: Option<&[usize]>,
    ) -> Branches {
        let slides = |label: crate::puzzle::board::Label| label.is_piece() && slide.class.contains(label);
        let pieces: Vec<Piece> = match near {
            Some(cells) => {
                let cells = cells.iter().filter(|&&cell| slides(state.cells[cell].label()));
                cells.map(|&cell| state.piece_at(self.layout, cell)).sorted().dedup().collect()
            }
            None => state.pieces(self.layout, slides).collect(),
        };
        self.effort.pass_over(near.map_or(state.cells.len(), <[_]>::len))?;
        let facings = slide.facings.or(&play.facing);
        let ways: smallvec::SmallVec<[Direction; 8]> = facings.iter().map(|facing| facing.forward()).collect();
        let is_path = slide.reach == Reach::AnyPath;
        let bodies = self.bodies_for(slide, state)?;
        let guard_span = slide.guard.as_ref().map_or(&slide.span, |guard| &guard.span);
        let mut branches = Vec::new();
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
                let mut branch = self.branch(state, &variables, play)?;
                slides::relocate(&mut branch.state, &end.moves);
                self.record(&mut branch, &slide.span)?;
                branches.push(branch);
            }
        }
        self.reject(|| play.clone(), &slide.span, Reason::NoPlace)?;
        Ok(branches)
    }

    fn slide_all(&self, slide: &Slide, from: &Branch) -> Branches {
        let mut branches = Vec::new();
        for &facing in slide.facings.or(&from.play.facing) {
            let mut branch = self.fork(from)?;
            branch.play.picks.push(picked(&slide.facings, facing));
            if !(self.is_wanted)(&branch.play) {
                continue;
            }
            face(&mut branch.variables, slide.facing, facing.direction);
            if !self.allows(&slide.guard, &branch.state, &mut branch.variables)? {
                self.reject(
                    || branch.play,
                    slide.guard.as_ref().map_or(&slide.span, |guard| &guard.span),
                    Reason::Guard,
                )?;
            } else if self.shove(slide, facing.forward(), &mut branch.state)? {
                self.record(&mut branch, &slide.span)?;
                branches.push(branch);
            } else {
                self.reject(|| branch.play, &slide.span, Reason::NeverStops)?;
            }
        }
        Ok(branches)
    }

    /// Does a `slide all`. False if it would never stop.
    pub(super) fn shove(&self, slide: &Slide, direction: Direction, state: &mut State) -> Result<bool, Diagnostic> {
        let bodies = self.bodies_for(slide, state)?;
        Ok(slides::slide_all(self.layout, state, bodies.as_deref(), slide, direction))
    }

    fn rule(
        &self,
        rule: &Rule,
        state: &State,
        variables: &super::Variables,
        play: &Play,
        near: Option<&[usize]>,
    ) -> Branches {
        let mut branches = Vec::new();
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
                    Ok(rewrite) => {
                        let mut branch = self.branch(state, variables, play)?;
                        rewrite.apply(&mut branch.state);
                        self.record(&mut branch, &rule.span)?;
                        branches.push(branch);
                    }
                    Err(reason) => {
                        let guard = rule.guard.as_ref().filter(|_| reason == Reason::Guard);
                        self.reject(|| play, guard.map_or(&rule.span, |guard| &guard.span), reason)?;
                    }
                }
                Ok(ControlFlow::Continue(()))
            })?;
        }
        self.reject(|| play.clone(), &rule.span, Reason::NoPlace)?;
        Ok(branches)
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
