//! Chooses the cell of a pattern at which its search starts, and lets conditions say where that can be.

use super::compiler::Compiler;
use super::room::Room;
use super::scan::{Pin, Pins};
use crate::engine::core::{Class, Expr, Item, Pattern};
use crate::engine::thresholds::interpreter::FEWEST_FOR_BODY;
use crate::puzzle::{Axis, Comparison, Operator};

pub struct Pivot<R: Room> {
    pub item: usize,
    pub pins: Option<Pins<R>>,
    /// The tests that hold wherever the pins allow.
    pub settled: Vec<usize>,
}

/// What a row or column must be for a test to hold.
struct Line {
    value: Expr,
    /// Then only modulo this.
    period: Option<i64>,
    test: usize,
}

impl Line {
    /// Of so many lines, those that may pass.
    fn count(line: &Option<Line>, all: usize) -> usize {
        line.as_ref().map_or(all, |line| line.period.map_or(1, |period| (all as u64).div_ceil(period as u64) as usize))
    }
}

impl<R: Room> Compiler<'_, R> {
    pub fn abundance_of(&self, class: &Class) -> usize {
        class.ones().map(|symbol| self.abundance[symbol]).sum()
    }

    pub fn pivot(&mut self, pattern: &Pattern, tests: &[Expr]) -> Pivot<R> {
        let layout = &self.program.layout;
        let solid = || pattern.items.iter().enumerate().filter(|item| item.1.is_solid());
        let candidates = |item: &Item| item.classes.iter().map(|class| self.abundance_of(class)).min().unwrap_or(0);
        let has_plane =
            |item: &Item| item.classes.iter().any(|class| self.planes.contains(&(class & &self.survey.reachable)));
        let (rarest, item) =
            solid().min_by_key(|(_, item)| (candidates(item), !has_plane(item))).expect("a pattern has an anchor");
        let fewest = candidates(item);

        let pinned = solid().map(|(nth, item)| {
            let lines = [Axis::Row, Axis::Column].map(|axis| {
                let solved = tests.iter().enumerate().filter_map(|(at, test)| {
                    let (value, period) = self.solve(test, &Expr::Coordinate(axis, item.place), pattern)?;
                    Some(Line { value, period, test: at })
                });
                solved.max_by_key(|line| line.period.unwrap_or(i64::MAX))
            });
            (Line::count(&lines[0], layout.rows) * Line::count(&lines[1], layout.columns), nth, lines)
        });
        let pinned = pinned.filter(|own| own.2.iter().any(Option::is_some)).min_by_key(|own| own.0);
        if let Some((_, item, lines)) = pinned.filter(|own| own.0 <= 1 + 2 * fewest) {
            let settled = lines.iter().flatten().filter(|line| line.period.is_none()).map(|line| line.test).collect();
            return Pivot { item, pins: Some(self.pins(lines)), settled };
        }
        let in_body = if fewest > FEWEST_FOR_BODY { self.pivot_in_body(pattern, tests) } else { None };
        in_body.unwrap_or(Pivot { item: rarest, pins: None, settled: Vec::new() })
    }

    /// Where a cell must be joined to a piece that is known already.
    fn pivot_in_body(&mut self, pattern: &Pattern, tests: &[Expr]) -> Option<Pivot<R>> {
        let (test, item, known) = tests.iter().enumerate().find_map(|(at, test)| {
            let &Expr::Joined([a, b]) = test else { return None };
            let (own, known) = if pattern.registers().any(|own| own == a) { (a, b) } else { (b, a) };
            let item = pattern.items.iter().position(|item| item.place == own && item.is_solid())?;
            pattern.registers().all(|own| own != known).then_some((at, item, known))
        })?;
        self.has_stamps = true;
        Some(Pivot { item, pins: Some(Pins::Body(self.reading(known))), settled: vec![test] })
    }

    fn pins(&mut self, lines: [Option<Line>; 2]) -> Pins<R> {
        if let [Some(Line { value: row, period: None, .. }), Some(Line { value: column, period: None, .. })] = &lines
            && let (&Expr::Coordinate(Axis::Row, a), &Expr::Coordinate(Axis::Column, b)) = (row, column)
            && a == b
        {
            return Pins::Place(self.reading(a));
        }
        Pins::Lattice(lines.map(|line| match line {
            None => Pin::Free,
            Some(Line { value, period: None, .. }) => Pin::At(self.operand(&value)),
            Some(Line { value, period: Some(period), .. }) => Pin::Modulo(self.operand(&value), period),
        }))
    }

    /// What a coordinate must be for a test to hold, perhaps modulo a number, in terms of what is bound already.
    fn solve(&self, test: &Expr, unknown: &Expr, pattern: &Pattern) -> Option<(Expr, Option<i64>)> {
        let Expr::Compare(Comparison::Equal, pair) = test else { return None };
        let has_unknown = |side: &Expr| side.has(&mut |part| part == unknown);
        let open = pair.iter().position(has_unknown)?;
        let (mut side, mut value, mut period) = (&pair[open], pair[1 - open].clone(), None);
        if let Expr::Arithmetic(Operator::Remainder, pair) = side {
            (side, period) = (&pair[0], Some(pair[1].constant().filter(|period| (1..1 << 31).contains(period))?));
        }
        while side != unknown {
            let Expr::Arithmetic(operator, pair) = side else { return None };
            let open = pair.iter().position(has_unknown)?;
            let other = pair[1 - open].clone();
            value = match (operator, open) {
                (Operator::Add, _) => Expr::arithmetic(Operator::Subtract, value, other),
                (Operator::Subtract, 0) => Expr::arithmetic(Operator::Add, value, other),
                (Operator::Subtract, _) => Expr::arithmetic(Operator::Subtract, other, value),
                _ => return None,
            };
            side = &pair[open];
        }
        let needed = value.free_registers();
        (!pattern.registers().any(|own| needed.contains(&own)) && !self.program.may_fault(&value))
            .then_some((value, period))
    }
}
