//! Takes many rounds of a `Fix` at once, where they are sure to move the same piece further the same way.
//!
//! A rewrite that moves a piece into the empty cell ahead takes the foremost piece that can go. That one is then further
//! ahead still, so it goes again, unless an earlier rewrite has come to match. None can have if none looks beyond its own
//! cells, and none admits the piece or the gap that it left.

use super::compiler::Compiler;
use super::frame::Stride;
use super::room::Room;
use super::run::Run;
use super::store::slot;
use crate::engine::core::{
    CONTENT, Class, EMPTY, Effect, Expr, FLOOR, LAYERS, Order, Rewrite, Shove, Source, only_member,
};
use crate::text::limits;

pub struct Roll {
    stride: Stride,
    /// The floors from which a piece goes on unseen, and those onto which it may go.
    leaves: Class,
    enters: Class,
}

impl Roll {
    /// With the two writes of one step staged, makes them those of all steps. Gives how many that adds.
    #[inline]
    pub fn extend<R: Room>(&self, run: &mut Run<R>) -> usize {
        // Writes are staged in no fixed order.
        if run.staged[0].value != i64::from(EMPTY) {
            run.staged.swap(0, 1);
        }
        let is_on = |floors: &Class, index| floors.contains(run.symbol(index, FLOOR) as usize);
        let (from, mut to, mut steps) = (run.staged[0].slot / LAYERS, run.staged[1].slot / LAYERS, 0);
        if is_on(&self.leaves, from) {
            let mut next = self.stride.from::<R>(to);
            while run.content(next) == EMPTY && is_on(&self.leaves, to) && is_on(&self.enters, next) {
                (to, next, steps) = (next, self.stride.from::<R>(next), steps + 1);
            }
        }
        run.staged[1].slot = slot(to, CONTENT);
        steps
    }
}

impl<R: Room> Compiler<'_, R> {
    /// A rule that rolls its pieces over any floor, and settles alone, leaves them where they would all slide.
    pub fn as_shove(&mut self, rewrite: &Rewrite) -> Option<Shove> {
        let (roll, layout) = (self.roll(rewrite, &[])?, &self.program.layout);
        let Order::Forced(Some(way)) = rewrite.query.order else { return None };
        let (pattern, floors) = (&rewrite.query.patterns[0], self.possible(FLOOR));
        let movers = pattern.items[0].classes[CONTENT].clone();
        // It must not hide that the rounds are too many.
        let is_short = layout.cells().saturating_mul(layout.rows.max(layout.columns)) < limits::SETTLE_ROUNDS;
        let is_free = floors.is_subset(&roll.leaves) && floors.is_subset(&roll.enters);
        (is_short && is_free && movers.is_disjoint(&self.program.alphabet.rigid())).then(|| Shove {
            guard: Expr::TRUE,
            movers,
            way,
            lengthwise: false,
            until_blocked: true,
            is_forced: true,
            span: pattern.span.clone(),
        })
    }

    pub fn roll(&mut self, rewrite: &Rewrite, earlier: &[Rewrite]) -> Option<Roll> {
        let (query, program) = (&rewrite.query, self.program);
        let ([pattern], Order::Forced(Some(direction)), [Effect::Write(vacate), Effect::Write(arrive)]) =
            (&query.patterns[..], query.order, &rewrite.effects[..])
        else {
            return None;
        };
        let [piece, gap] = &pattern.items[..] else { return None };
        let movers = &piece.classes[CONTENT];
        let is_carried = arrive.symbol == Expr::Symbol(Source::Register(piece.symbols[CONTENT]))
            || only_member(movers).is_some_and(|only| arrive.symbol == Expr::Const(only.into()));
        let is_step =
            [vacate, arrive].iter().enumerate().all(|(nth, write)| {
                write.layer == CONTENT && write.place.offset == pattern.offset(pattern.anchor, nth)
            }) && pattern.offset(0, 1) == program.layout.delta(direction)
                && piece.is_solid()
                && gap.is_solid()
                && !movers.contains(EMPTY as usize)
                && only_member(&gap.classes[CONTENT]) == Some(EMPTY)
                && vacate.symbol == Expr::Const(EMPTY.into());
        if !(is_step && is_carried && query.conditions().next().is_none() && self.is_regular())
            || earlier.iter().any(looks_further)
        {
            return None;
        }

        let mut leaves = piece.classes[FLOOR].clone();
        for item in earlier.iter().flat_map(|rewrite| rewrite.query.items()) {
            if item.classes[CONTENT].contains(EMPTY as usize) || !item.classes[CONTENT].is_disjoint(movers) {
                leaves.difference_with(&item.classes[FLOOR]);
            }
        }
        Some(Roll { stride: self.stride(pattern.offset(0, 1)), leaves, enters: gap.classes[FLOOR].clone() })
    }
}

/// Whether cells that are not under its patterns may bear on it.
fn looks_further(rewrite: &Rewrite) -> bool {
    let mut expressions = rewrite.query.conditions().chain(rewrite.all_effects().map(Effect::expression));
    expressions.any(|own| own.has_scan() || own.has(&mut |part| matches!(part.source(), Some(Source::Slot(..)))))
}
