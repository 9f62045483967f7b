//! Relaxes a slide along any path to one op for each end, which leaps over whatever is in the way.

use std::collections::VecDeque;

use super::slides::Mover;
use super::{Bound, Grounder, Refusal};
use crate::engine::core::{CONTENT, Expr, Slide};
use crate::engine::model::*;
use crate::puzzle::board::Piece;
use crate::puzzle::rules::slides::{is_lengthwise, stepped};

impl Grounder<'_> {
    /// For a slide that moves just the piece that it picks, and is all of a move with this cost.
    pub(super) fn leaps(&mut self, slide: &Slide, cost: &Expr, into: &mut Vec<Op>) -> Result<(), Refusal> {
        let (program, item) = (self.program, slide.piece());
        let arrival =
            if let Expr::All(parts) = &slide.arrival { &parts[..] } else { std::slice::from_ref(&slide.arrival) };
        let is_kept = |test: &&Expr| {
            !test.reads_state() && !program.may_fault(test) && !test.free_registers().contains(&slide.length)
        };
        let tests: Vec<&Expr> = slide.pick.tests.iter().chain(arrival).filter(is_kept).collect();

        for mover in self.movers(slide).into_iter().flat_map(Mover::by_label) {
            let places: Vec<Piece> =
                (0..program.layout.cells()).filter_map(|first| self.placed(&mover, first)).collect();
            self.effort.covers(self.spent + places.len() * places.len() / 2)?;
            for piece in &places {
                self.bind_item(item.place, item.symbols, Some(piece[0]));
                self.bind(item.symbols[CONTENT], Bound::Known(mover.part(0).only().expect("it has one label").into()));
                for (end, distance) in self.paths(slide, &mover, piece) {
                    self.spend(1)?;
                    self.bind(slide.end, Bound::Known(end[0] as i64));
                    let mut op = mover.leap(piece, &end);
                    if self.add_tests(&mut op, tests.iter().copied())?.is_some() {
                        op.cost = Cost::Fixed(self.least_cost(slide, cost, distance..places.len())?);
                        into.push(op);
                    }
                }
            }
        }
        Ok(())
    }

    /// The other places that a piece could come to if nothing moved, each with the fewest steps.
    fn paths(&self, slide: &Slide, mover: &Mover, piece: &Piece) -> Vec<(Piece, usize)> {
        let layout = &self.program.layout;
        let ways = slide.ways.iter().filter(|&&way| !slide.lengthwise || is_lengthwise(layout, piece, way));
        let (mut open, mut ends) = (VecDeque::from([(piece.clone(), 0)]), Vec::new());
        let mut is_seen = vec![false; layout.cells()];
        is_seen[piece[0]] = true;
        while let Some((from, distance)) = open.pop_front() {
            for to in ways.clone().filter_map(|&way| self.placed(mover, stepped(layout, &from, way)?[0])) {
                if !std::mem::replace(&mut is_seen[to[0]], true) {
                    ends.push((to.clone(), distance + 1));
                    open.push_back((to, distance + 1));
                }
            }
        }
        ends
    }

    /// The least that a cost can come to, where the way has one of some lengths.
    fn least_cost(&mut self, slide: &Slide, cost: &Expr, lengths: std::ops::Range<usize>) -> Result<u64, Refusal> {
        if cost.reads_state() {
            return Ok(self.program.bounds(cost).map_or(0, |(least, _)| least.max(0) as u64));
        }
        let mut least = u64::MAX;
        self.spend(lengths.len() / super::TRIES_PER_OP)?;
        for length in lengths {
            self.bind(slide.length, Bound::Known(length as i64));
            least = least.min(self.term(cost)?.constant().map_or(0, |cost| cost.max(0) as u64));
        }
        Ok(least)
    }
}
