//! Lowers steps.

use std::sync::Arc;

use itertools::Itertools;

use super::queries::Key;
use super::{Lowering, orders};
use crate::engine::core::*;
use crate::puzzle::board::{Direction, Facing, Label};
use crate::puzzle::{self, Capture, Choose, Cycle, Forcing, Guard, Reach, Step, Table, Values};

/// A step that can never be done.
pub const IMPOSSIBLE: Stmt = Stmt::Fork(Vec::new());

fn fork(mut ways: Vec<Stmt>) -> Stmt {
    if ways.len() == 1 { ways.swap_remove(0) } else { Stmt::Fork(ways) }
}

impl Lowering<'_> {
    pub(super) fn steps(&mut self, steps: &[Step], facing: Facing) -> Vec<Stmt> {
        let mut lowered = Vec::new();
        for step in steps {
            match step {
                Step::Rule(rule) => {
                    let ways = rule.facings.or(&facing).iter().filter_map(|&way| self.rule(rule, way, Order::Any));
                    lowered.push(fork(ways.map(Stmt::Rewrite).collect()));
                }
                Step::Slide(slide) => {
                    let check = self.bond_check();
                    lowered.extend(self.required(check));
                    let ways = slide.facings.or(&facing).iter().map(|way| way.forward()).collect_vec();
                    let together = if slide.reach == Reach::AnyPath { ways.len() } else { 1 };
                    lowered.push(fork(ways.chunks(together).filter_map(|ways| self.slide(slide, ways)).collect()));
                }
                Step::SlideAll(slide) => {
                    let ways = slide.facings.or(&facing).iter().map(|way| self.shove(slide, way.forward()));
                    lowered.push(fork(ways.map(Stmt::Shove).collect()));
                }
                Step::Repeat(steps)
                    if let [Step::Cycle(cycle)] = &steps[..]
                        && let Some(powers) = self.powers(cycle) =>
                {
                    lowered.push(powers)
                }
                Step::Repeat(steps) => lowered.push(Stmt::Star(self.steps(steps, facing))),
                Step::Forced(..) | Step::SettleSteps(..) => {
                    lowered.extend(self.forced_steps(std::slice::from_ref(step), facing))
                }
                Step::Choose(choose) => {
                    lowered.push(self.choose(choose, facing));
                    lowered.extend(self.requirement(&choose.guard));
                }
                Step::Cycle(cycle) => lowered.push(Stmt::Rewrite(self.permutation(cycle.carries(facing)))),
            }
        }
        lowered
    }

    /// Without those that can never do anything.
    pub(super) fn forced_steps(&mut self, steps: &[Step], facing: Facing) -> Vec<Stmt> {
        let mut lowered = Vec::new();
        for step in steps {
            lowered.push(match step {
                Step::Forced(forcing, rules, _) => {
                    let mut rewrites = Vec::new();
                    for rule in rules {
                        for &way in rule.facings.or(&facing) {
                            let Some(mut rewrite) = self.rule(rule, way, Order::Forced(way.direction)) else {
                                continue;
                            };
                            if *forcing == Forcing::Each {
                                orders::forget_unless_clashing(&mut rewrite);
                            }
                            if !rewrites.contains(&rewrite) {
                                rewrites.push(rewrite);
                            }
                        }
                    }
                    match forcing {
                        _ if rewrites.is_empty() => continue,
                        Forcing::Once => Stmt::First(rewrites),
                        Forcing::Settle => Stmt::Fix(vec![Stmt::First(rewrites)]),
                        Forcing::Each => Stmt::Each(rewrites),
                    }
                }
                Step::SettleSteps(steps, _) => Stmt::Fix(self.forced_steps(steps, facing)),
                Step::SlideAll(slide) => {
                    Stmt::Shove(Shove { is_forced: true, ..self.shove(slide, slide.facings.or(&facing)[0].forward()) })
                }
                _ => unreachable!("the checker allows no choice here"),
            });
        }
        lowered
    }

    /// A step that only tests, unless the test is sure to hold.
    pub(super) fn requirement(&mut self, guard: &Option<Guard>) -> Option<Stmt> {
        let condition = self.guard(guard);
        self.required(condition)
    }

    fn required(&mut self, condition: Expr) -> Option<Stmt> {
        match self.query(Vec::new(), condition, Order::Any) {
            None => Some(IMPOSSIBLE),
            Some(query) if query == Query::default() => None,
            Some(query) => Some(Stmt::Rewrite(Rewrite { query, ..Rewrite::default() })),
        }
    }

    fn choose(&mut self, choose: &Choose, facing: Facing) -> Stmt {
        self.face(choose.facing, facing.direction);
        let range = match &choose.values {
            Values::Range(ends) => ends.each_ref().map(|end| self.whole_number(end)),
            Values::Listed(values) => [0, values.len() as i64 - 1].map(Expr::Const),
        };
        let [low, high] = range.each_ref().map(|end| self.program.bounds(end).unwrap_or((i64::MIN, i64::MAX)));
        // The range may differ with the way that the move faces.
        self.program.registers.push(Domain::Numbers(low.0, high.1.max(low.0)));
        let register = Register(self.program.registers.len() - 1);
        self.bindings[choose.variable.0].number = match &choose.values {
            Values::Range(_) => Expr::Number(register),
            Values::Listed(values) => {
                let listed = Table::of_pairs((0..).zip(values.iter().copied()), values.first().copied());
                Expr::Lookup(Arc::new(listed), vec![Expr::Number(register)])
            }
        };
        Stmt::Choose(register, Box::new(range))
    }

    /// Any number of rounds of a cycle, as one choice among its powers, if those are few. It faces either way alike.
    fn powers(&mut self, cycle: &Cycle) -> Option<Stmt> {
        const MOST_POWERS: usize = 24;
        let order = (1..=MOST_POWERS).find(|order| cycle.cycles.iter().all(|cells| order % cells.len() == 0))?;
        let power = |rounds: usize| {
            let shifted = |cells: &Vec<usize>| {
                cells
                    .iter()
                    .enumerate()
                    .map(|(nth, &cell)| (cell, cells[(nth + rounds) % cells.len()]))
                    .collect::<Vec<_>>()
            };
            Stmt::Rewrite(self.permutation(cycle.cycles.iter().flat_map(shifted)))
        };
        Some(Stmt::Fork((1..=order).map(power).collect()))
    }

    fn permutation(&mut self, carries: impl Iterator<Item = (usize, usize)>) -> Rewrite {
        let (alphabet, cells) = (&self.program.alphabet, self.game.setup.numbered_cells());
        let (rigid, mut rewrite) = (alphabet.rigid(), Rewrite::default());
        let place = |number: usize| Place::at(Origin::Cell(cells[number]));
        for (from, to) in carries {
            let source = Source::Slot(CONTENT, place(from));
            if !rigid.is_clear() {
                rewrite.query.tests.push(Expr::In(source.clone(), rigid.clone()).negated());
            }
            if from == to {
                continue;
            }
            let (symbol, over) = (Expr::Symbol(source), alphabet.on_board(CONTENT));
            rewrite.effects.push(Effect::Write(Write {
                layer: CONTENT,
                place: place(to),
                symbol,
                over,
                is_carried: true,
            }));
        }
        rewrite
    }

    fn pieces_of(&self, class: &puzzle::Class) -> Class {
        self.program.alphabet.contents_where(|label: Label| label.is_piece() && class.contains(label))
    }

    fn shove(&mut self, slide: &puzzle::Slide, way: Direction) -> Shove {
        self.face(slide.facing, Some(way));
        let guard = Expr::all([self.guard(&slide.guard), self.bond_check()]);
        Shove {
            guard: self.program.tabulated(self.matched(guard)),
            movers: self.pieces_of(&slide.class),
            way,
            lengthwise: slide.lengthwise,
            until_blocked: slide.reach == Reach::UntilBlocked,
            is_forced: false,
            span: slide.span.clone(),
        }
    }

    fn slide(&mut self, slide: &puzzle::Slide, ways: &[Direction]) -> Option<Stmt> {
        let alphabet = &self.program.alphabet;
        let picked = alphabet.first_cells(&self.pieces_of(&slide.class));
        let pushes = slide.pushing.as_ref().map_or(alphabet.none(), |class| self.pieces_of(class));
        let (empty, compound) = (alphabet.class([EMPTY]), &alphabet.rigid() | &self.program.joinable());
        let is_rewrite = slide.reach == Reach::OneCell
            && compound.is_disjoint(&(&picked | &pushes))
            && (slide.end.is_none() || pushes.is_clear());

        let (piece, end) = (self.plain_item(Key::of(slide, 0), picked), self.plain_item(Key::of(slide, 1), empty));
        let mut train = self.plain_item(Key::of(slide, 2), pushes.clone());
        let length = self.length_register(Key::of(slide, 2));
        train.run = Some(length);

        self.face(slide.facing, Some(ways[0]));
        let same = self.capture(slide.capture, &piece, CONTENT, false);
        if let Some(variable) = slide.end {
            self.capture(Some(Capture::Bind(variable)), &Item { place: end.place, ..piece.clone() }, CONTENT, false);
            self.bindings[variable.0].number = if is_rewrite { Expr::Const(1) } else { Expr::Number(length) };
        }
        let condition = Expr::all([same, self.guard(&slide.guard)]);

        let facing = Facing::toward(ways[0]);
        if is_rewrite {
            let items = [piece].into_iter().chain((!pushes.is_clear()).then_some(train)).chain([end]).collect_vec();
            let pattern = self.pattern(items, None, facing, &slide.span)?;
            let effects = self.step_effects(slide, &pattern);
            let query = self.query(vec![pattern], condition, Order::Any)?;
            return Some(Stmt::Rewrite(Rewrite { query, effects, spent: Vec::new(), span: Some(slide.span.clone()) }));
        }

        let pattern = self.pattern(vec![piece], None, facing, &slide.span)?;
        let mut pick = self.query(vec![pattern], condition, Order::Any)?;
        let needs_end = |test: &mut Expr| test.free_registers().iter().any(|own| [end.place, length].contains(own));
        let late = pick.tests.extract_if(.., needs_end).chain(pick.guard.take()).collect_vec();
        let (arrival, ways) = (self.matched(Expr::all(late)), ways.to_vec());
        let puzzle::Slide { reach, lengthwise, .. } = *slide;
        Some(Stmt::Slide(Box::new(Slide { pick, ways, reach, lengthwise, pushes, end: end.place, length, arrival })))
    }

    /// Moves the first cell of a pattern, and the run after it if there is one, one cell on.
    fn step_effects(&mut self, slide: &puzzle::Slide, pattern: &Pattern) -> Vec<Effect> {
        let (piece, start) = (&pattern.items[0], pattern.place(0));
        let ahead =
            pattern.items[1..].iter().fold(self.program.alphabet.none(), |all, item| &all | &item.classes[CONTENT]);
        let write = |place, symbol, over: &Class| {
            Effect::Write(Write { layer: CONTENT, place, symbol, over: over.clone(), is_carried: true })
        };
        let mut effects = vec![
            write(start.clone(), Expr::Const(EMPTY.into()), &piece.classes[CONTENT]),
            write(start.ahead(1), self.symbol(piece.symbols[CONTENT]), &ahead),
        ];
        if let Some(length) = pattern.runs().next() {
            let index = self.length_register(Key::of(slide, 3));
            let pushed = start.ahead(1).past(index, 1);
            let carry = write(pushed.ahead(1), Expr::Symbol(Source::Slot(CONTENT, pushed)), &ahead);
            effects.push(Effect::ForEach(index, Expr::Number(length), vec![carry]));
        }
        effects
    }
}
