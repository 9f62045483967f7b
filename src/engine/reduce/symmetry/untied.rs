//! Tells from a program's text whether its moves treat all rows alike, or all columns.
//!
//! Where a forced rule matches in several lines, the first of them wins, and no exchange of lines keeps that. The
//! *untied* moves may take any of those matches. They are symmetric and include the real ones, so their distances are
//! lower bounds, and a solution of theirs counts once it has been replayed.

use std::slice::from_ref;

use itertools::Itertools;

use crate::engine::core::{
    Action, Effect, Expr, Offset, Order, Origin, Pattern, Place, Program, Query, Rewrite, Source, Stmt, Survey, VOID,
};
use crate::engine::machine::Lowered;
use crate::host::Budget;
use crate::puzzle::rules::Game;
use crate::puzzle::{Axis, Comparison};

/// The moves of a program, with the order of its lines taken out of the forced steps.
pub struct Untied(Vec<Action>);

impl Untied {
    pub fn lower(self, game: Game, budget: &Budget) -> Lowered {
        Lowered::edited(game, budget, |mut program| {
            if self.0.iter().any(|action| action.ending == program.endings.len()) {
                program.endings.push(Vec::new());
            }
            Program { actions: self.0, ..program }
        })
    }
}

/// What a program's moves know of its lines.
pub struct Lines<'p> {
    program: &'p Program,
    survey: &'p Survey<'p>,
    axis: Axis,
    /// Those that they speak of, from 1.
    named: Vec<i64>,
}

impl<'p> Lines<'p> {
    /// `None` if a move looks from one line into the next, reckons with a line's number, or may raise an error.
    pub fn of(program: &'p Program, survey: &'p Survey, axis: Axis) -> Option<Lines<'p>> {
        if program.layout.has_fences() || !program.bonds.is_empty() || !program.alphabet.rigid().is_clear() {
            return None;
        }
        let mut lines = Lines { program, survey, axis, named: Vec::new() };
        program.statements().into_iter().try_for_each(|stmt| lines.statement(stmt))?;
        program.actions.iter().try_for_each(|action| lines.whole_expression(&action.cost))?;
        Some(lines)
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

    /// The untied moves. An ending that has to be untied becomes part of its moves, which then name the ending after the
    /// program's last, an empty one.
    pub fn untied(&self) -> Option<Untied> {
        let endings = &self.program.endings;
        let untie = |action: &Action| {
            let is_kept = endings[action.ending].iter().all(|stmt| self.is_impartial(stmt));
            let (inlined, ending) =
                if is_kept { (&[][..], action.ending) } else { (&endings[action.ending][..], endings.len()) };
            let steps = action.steps.iter().chain(inlined).map(|stmt| self.untie(stmt)).collect::<Option<Vec<_>>>()?;
            Some(Action { origin: action.origin, steps: steps.concat(), ending, cost: action.cost.clone() })
        };
        self.program.actions.iter().map(untie).collect::<Option<_>>().map(Untied)
    }

    fn untie(&self, stmt: &Stmt) -> Option<Vec<Stmt>> {
        match stmt {
            _ if self.is_impartial(stmt) => Some(vec![stmt.clone()]),
            Stmt::First(rewrites) => {
                let (mut ways, none) = self.choices(rewrites)?;
                ways.push(none);
                Some(vec![Stmt::Fork(ways)])
            }
            Stmt::Fix(body) if let [Stmt::First(rewrites)] = &body[..] => {
                let (ways, none) = self.choices(rewrites)?;
                let rounds = Stmt::Star(vec![Stmt::Fork(ways)]);
                Some(vec![Stmt::Fork(vec![rounds, Stmt::Rewrite(Rewrite::default())]), none])
            }
            _ => None,
        }
    }

    /// Each rewrite as a choice that is open while no earlier one matches; and the test that none does.
    fn choices(&self, rewrites: &[Rewrite]) -> Option<(Vec<Stmt>, Stmt)> {
        let (mut ways, mut unmatched) = (Vec::new(), Vec::new());
        for rewrite in rewrites {
            self.surely_changes(rewrite).then_some(())?;
            let mut choice = rewrite.clone();
            choice.query.order = Order::Any;
            let is_unmatched = Expr::Exists(vec![choice.query.clone()]).negated();
            choice.query.tests.extend_from_slice(&unmatched);
            ways.push(Stmt::Rewrite(choice));
            unmatched.push(is_unmatched);
        }
        let query = Query { tests: unmatched, ..Query::default() };
        Some((ways, Stmt::Rewrite(Rewrite { query, ..Rewrite::default() })))
    }

    /// Whether every match of its query changes the state.
    fn surely_changes(&self, rewrite: &Rewrite) -> bool {
        let mut is_change = false;
        for effect in &rewrite.effects {
            let Effect::Write(write) = effect else { return false };
            let written = self.survey.written(write);
            if self.program.may_miss(&write.symbol) || written.contains(VOID as usize) {
                return false;
            }
            is_change |= !write.over.contains(VOID as usize) && written.is_disjoint(&write.over);
        }
        is_change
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
            query.tests.iter().any(|test| {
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
