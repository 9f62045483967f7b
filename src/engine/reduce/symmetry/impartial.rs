//! Tells from a program's text whether its moves treat all rows alike, or all columns.
//!
//! Where a forced rule matches in several lines, the first of them wins, and no exchange of lines keeps that. So each
//! forced rule must be *impartial*: it has no such ties, or their order makes no difference.
//!
//! Nor may a pattern cross from one line to the next, and lines are only compared for equality.

use std::slice::from_ref;

use itertools::Itertools;

use crate::engine::core::{
    Effect, Expr, Item, Offset, Order, Origin, Pattern, Place, Program, Query, Rewrite, Source, Stmt, Survey,
};
use crate::puzzle::{Axis, Comparison};

/// What a program's moves know of its lines.
pub struct Lines<'p> {
    program: &'p Program,
    survey: &'p Survey<'p>,
    axis: Axis,
    /// Those that they speak of, from 1.
    named: Vec<i64>,
}

impl<'p> Lines<'p> {
    /// `None` if a move looks from one line into the next, reckons with a line's number, is partial, or may raise
    /// an error.
    pub fn of(program: &'p Program, survey: &'p Survey, axis: Axis) -> Option<Lines<'p>> {
        if program.layout.has_fences() || !program.bonds.is_empty() || !program.alphabet.rigid().is_clear() {
            return None;
        }
        let mut lines = Lines { program, survey, axis, named: Vec::new() };
        program.statements().into_iter().try_for_each(|stmt| lines.statement(stmt))?;
        program.actions.iter().try_for_each(|action| lines.whole_expression(&action.cost))?;
        let mut steps = program.actions.iter().flat_map(|action| &action.steps).chain(program.endings.iter().flatten());
        steps.all(|stmt| lines.is_impartial(stmt)).then_some(lines)
    }

    /// Whether the moves cannot tell one cell from the like cell of another line.
    pub fn are_alike(&self, a: usize, b: usize) -> bool {
        let futures = |cell: usize| self.program.start[cell].map(|symbol| self.survey.later(symbol));
        !self.named.contains(&self.line_of(a)) && !self.named.contains(&self.line_of(b)) && futures(a) == futures(b)
    }

    fn line_of(&self, cell: usize) -> i64 {
        self.axis.of(self.program.layout.place(cell)) + 1
    }

    fn is_along(&self, (down, right): Offset) -> bool {
        if self.axis == Axis::Row { down == 0 } else { right == 0 }
    }

    fn is_line(&self, expression: &Expr) -> bool {
        matches!(*expression, Expr::Coordinate(axis, _) if axis == self.axis)
    }

    fn keeps_to_lines(&self, query: &Query) -> bool {
        query.patterns.iter().all(|pattern| {
            let are_runs_along = !pattern.has_runs() || self.is_along(pattern.way);
            are_runs_along && pattern.offsets().into_iter().all(|offset| self.is_along(offset))
        })
    }

    fn statement(&mut self, stmt: &Stmt) -> Option<()> {
        let ways = match stmt {
            Stmt::Slide(slide) => &slide.ways[..],
            Stmt::Shove(shove) => from_ref(&shove.way),
            _ => &[],
        };
        let (queries, expressions) = stmt.parts();
        if !ways.iter().all(|way| self.is_along(way.delta())) || !queries.iter().all(|own| self.keeps_to_lines(own)) {
            return None;
        }
        for effect in stmt.rewrites().iter().flat_map(Rewrite::all_effects) {
            if let Effect::Write(write) = effect {
                self.place(&write.place)?;
            }
        }
        expressions.into_iter().try_for_each(|expression| self.whole_expression(expression))
    }

    fn place(&mut self, place: &Place) -> Option<()> {
        if let Origin::Cell(cell) = place.origin {
            self.named.push(self.line_of(cell));
        }
        (self.is_along(place.offset) && (place.runs.is_empty() || self.is_along(place.way))).then_some(())
    }

    fn whole_expression(&mut self, expression: &Expr) -> Option<()> {
        if self.program.may_fault(expression) { None } else { self.expression(expression) }
    }

    fn expression(&mut self, expression: &Expr) -> Option<()> {
        match expression {
            Expr::Compare(Comparison::Equal | Comparison::Unequal, pair) => match &**pair {
                [a, b] if self.is_line(a) && self.is_line(b) => return Some(()),
                [line, Expr::Const(number)] | [Expr::Const(number), line] if self.is_line(line) => {
                    self.named.push(*number);
                    return Some(());
                }
                _ => {}
            },
            // Which of two matches on the same cells gives the number depends on their order.
            Expr::Sum(sum) if sum.has_repeats && sum.terms.iter().any(|term| term.1.constant().is_none()) => {
                return None;
            }
            Expr::Exists(_) | Expr::Sum(_) => {}
            _ if expression.is_scan() || self.is_line(expression) => return None,
            _ => {}
        }
        if let Some(Source::Slot(_, place)) = expression.source() {
            self.place(place)?;
        }
        expression.queries().into_iter().all(|query| self.keeps_to_lines(query)).then_some(())?;
        expression.children().into_iter().try_for_each(|child| self.expression(child))
    }

    /// Whether what a statement does cannot depend on the order of the lines.
    fn is_impartial(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::First(rewrites) => rewrites.iter().all(|rewrite| self.has_no_ties(rewrite)),
            // Matches of one pattern clash only within a line.
            Stmt::Each(rewrites) => {
                rewrites.iter().all(|rewrite| rewrite.query.patterns.len() == 1)
                    || rewrites.iter().all(|rewrite| self.has_no_ties(rewrite))
            }
            Stmt::Fix(body) if matches!(&body[..], [Stmt::First(own)] if own.iter().all(is_self_contained)) => true,
            Stmt::Fork(inner) | Stmt::Fix(inner) | Stmt::Star(inner) => inner.iter().all(|own| self.is_impartial(own)),
            Stmt::Choose(..) | Stmt::Rewrite(_) | Stmt::Slide(_) | Stmt::Shove(_) => true,
        }
    }

    /// Whether its matches all do the same, or lay each pattern in one and the same line.
    fn has_no_ties(&self, Rewrite { query, effects, .. }: &Rewrite) -> bool {
        let is_given =
            |expression: &Expr| expression.free_registers().iter().all(|own| !query.registers().contains(own));
        let is_pinned = |pattern: &Pattern| {
            let pins = |line: &Expr, other: &Expr| {
                self.is_line(line) && pattern.registers().contains(&line.free_registers()[0]) && is_given(other)
            };
            let is_lone = |item: &Item| item.is_solid() && item.classes.iter().any(|class| self.survey.is_lone(class));
            pattern.items.iter().any(is_lone) || query.tests.iter().any(|test| {
                matches!(test, Expr::Compare(Comparison::Equal, pair) if pins(&pair[0], &pair[1]) || pins(&pair[1], &pair[0]))
            })
        };
        query.order == Order::Any
            || effects.iter().all(|effect| matches!(effect, Effect::Count(_, number) if is_given(number)))
            || query.patterns.iter().all(is_pinned)
    }
}

/// Whether a rewrite reads and changes only the line of its one pattern, so that the lines settle apart.
fn is_self_contained(rewrite: &Rewrite) -> bool {
    let [pattern] = &rewrite.query.patterns[..] else { return false };
    let own = Origin::Match(pattern.items[pattern.anchor].place);
    let mut looks_away =
        |part: &Expr| part.is_scan() || matches!(part.source(), Some(Source::Slot(_, place)) if place.origin != own);
    let mut expressions = rewrite.all_effects().map(Effect::expression).chain(rewrite.query.conditions());
    !rewrite.all_effects().any(|effect| matches!(effect, Effect::Count(..)))
        && !expressions.any(|expression| expression.has(&mut looks_away))
}
