//! Runs the steps of a move, depth first.

use std::ops::ControlFlow;

use super::Compiler;
use super::board::{Context, Variables};
use super::rules::Rewriter;
use super::slides::Slider;
use crate::engine::machine::program::{Working, rounds, settle};
use crate::host::Stop;
use crate::puzzle::board::Facing;
use crate::puzzle::rules::{Binding, Rewrite};
use crate::puzzle::{Forcing, Step};

/// Takes each way in which some steps can end.
pub type Then<'t> = dyn FnMut(Working, &mut [Binding]) -> Result<(), Stop> + 't;

/// A step, for a move that faces one way.
pub enum Act<'a> {
    Rule(Vec<Rewriter<'a>>),
    Slide(Slider<'a>),
    SlideAll(Slider<'a>),
    Repeat(Vec<Act<'a>>),
    Forced(Forcing, Vec<Rewriter<'a>>),
    Settle(Vec<Act<'a>>),
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn acts(&mut self, steps: &'a [Step], facing: Facing) -> Result<Vec<Act<'a>>, Stop> {
        let act = |step: &'a Step| {
            Ok(match step {
                Step::Rule(rule) => Act::Rule(self.rewriters(rule, facing, false)?),
                Step::Slide(slide) => Act::Slide(self.slider(slide, facing)?),
                Step::SlideAll(slide) => Act::SlideAll(self.slider(slide, facing)?),
                Step::Choose(_) | Step::Cycle(_) => unreachable!("only the plain rules run this"),
                Step::Repeat(steps) => Act::Repeat(self.acts(steps, facing)?),
                Step::Forced(forcing, rules, _) => {
                    let each: Vec<_> =
                        rules.iter().map(|rule| self.rewriters(rule, facing, true)).collect::<Result<_, Stop>>()?;
                    Act::Forced(*forcing, each.into_iter().flatten().collect())
                }
                Step::SettleSteps(steps, _) => Act::Settle(self.acts(steps, facing)?),
            })
        };
        steps.iter().map(act).collect()
    }
}

impl Context<'_> {
    pub fn run(&self, acts: &[Act], state: &[u64], variables: &mut [Binding], then: &mut Then) -> Result<(), Stop> {
        match acts {
            [] => then(Working::from_slice(state), variables),
            [last] => self.choose(last, state, variables, then),
            // Later steps get variables of their own, since this one may still need those that they bind anew.
            [first, later @ ..] => self.choose(first, state, variables, &mut |state, variables| {
                self.run(later, &state, &mut Variables::from_slice(variables), then)
            }),
        }
    }

    fn choose(&self, act: &Act, state: &[u64], variables: &mut [Binding], then: &mut Then) -> Result<(), Stop> {
        match act {
            Act::Rule(rewriters) => rewriters.iter().try_for_each(|rewriter| {
                let flow = rewriter.each(self.board(state), variables, |rewrite, variables| {
                    let mut after = Working::from_slice(state);
                    self.packing.rewrite(rewrite, &mut after);
                    then(after, variables).map(ControlFlow::Continue)
                });
                flow.map(drop)
            }),
            Act::Slide(slider) => slider.choose(self.board(state), variables, then),
            Act::SlideAll(slider) => slider.ways.iter().try_for_each(|&way| {
                let mut after = Working::from_slice(state);
                if slider.shove(self, way, &mut after, variables)? == Some(true) {
                    then(after, variables)
                } else {
                    Ok(())
                }
            }),
            Act::Repeat(acts) => {
                let ends = rounds(Working::from_slice(state), |from, ends| {
                    self.run(acts, &from, &mut Variables::from_slice(variables), &mut |end, _| {
                        ends.push(end);
                        Ok(())
                    })
                })?;
                ends.into_iter().try_for_each(|end| then(end, variables))
            }
            Act::Forced(..) | Act::Settle(_) => {
                let mut after = Working::from_slice(state);
                self.force(std::slice::from_ref(act), &mut after, variables)?;
                then(after, variables)
            }
        }
    }

    pub fn force(&self, acts: &[Act], state: &mut Working, variables: &mut [Binding]) -> Result<(), Stop> {
        for act in acts {
            self.tick()?;
            match act {
                Act::Forced(Forcing::Once, rewriters) => drop(self.once(rewriters, state, variables)?),
                Act::Forced(Forcing::Settle, rewriters) => {
                    settle(state, self.budget, |state| self.once(rewriters, state, variables))?
                }
                Act::Forced(Forcing::Each, rewriters) => self.each(rewriters, state, variables)?,
                Act::Settle(acts) => settle(state, self.budget, |state| {
                    let before = state.clone();
                    self.force(acts, state, variables).map(|()| before != *state)
                })?,
                Act::SlideAll(slider) if slider.shove(self, slider.ways[0], state, variables)? == Some(false) => {
                    return Err(Stop::Fault);
                }
                Act::SlideAll(_) => {}
                Act::Rule(_) | Act::Slide(_) | Act::Repeat(_) => unreachable!("the checker allows no choice here"),
            }
        }
        Ok(())
    }

    fn once(&self, rewriters: &[Rewriter], state: &mut Working, variables: &mut [Binding]) -> Result<bool, Stop> {
        let before = Working::from_slice(state);
        for rewriter in rewriters {
            let flow = rewriter.each(self.board(&before), variables, |rewrite, _| {
                self.packing.rewrite(rewrite, state);
                Ok(if *rewrite == Rewrite::default() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
            })?;
            if flow.is_break() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn each(&self, rewriters: &[Rewriter], state: &mut Working, variables: &mut [Binding]) -> Result<(), Stop> {
        let before = Working::from_slice(state);
        for rewriter in rewriters {
            let _ = rewriter.each(self.board(&before), variables, |rewrite: &Rewrite, _| {
                if rewrite
                    .cells
                    .iter()
                    .all(|&(cell, _)| self.packing.get(state, cell) == self.packing.get(&before, cell))
                {
                    self.packing.rewrite(rewrite, state);
                }
                Ok(ControlFlow::Continue(()))
            })?;
        }
        Ok(())
    }
}
