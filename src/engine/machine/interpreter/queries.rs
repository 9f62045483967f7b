//! Plans a query: which cell of each pattern to start from, and where to test each condition.

use std::ops::Range;

use itertools::Itertools;
use smallvec::SmallVec;

use super::compiler::{Address, Compiler};
use super::expressions::Operand;
use super::frame::Stride;
use super::locals::{Demand, Local};
use super::matches::Matches;
use super::pivots::Pivot;
use super::room::Room;
use super::run::{Run, Step, step};
use super::scan::Scan;
use crate::engine::core::{CONTENT, Expr, Item, LAYERS, Offset, Order, Pattern, Query, Register, VOID, members};
use crate::engine::thresholds::interpreter::MOST_SIFTED;
use crate::puzzle::board::Direction;

/// Lists the cells of the board that patterns cover, where they lie.
pub struct Cover(Vec<(Address, Stride, usize)>);

impl Cover {
    #[inline(always)]
    fn any<R: Room>(&self, run: &Run<R>, mut test: impl FnMut(usize) -> bool) -> bool {
        for (start, stride, count) in &self.0 {
            let mut index = start.index(run);
            for _ in 0..run.index(*count) {
                if test(index) {
                    return true;
                }
                index = stride.from::<R>(index);
            }
        }
        false
    }

    #[inline]
    pub fn cells<R: Room>(&self, run: &Run<R>) -> SmallVec<[u32; 4]> {
        let mut cells = SmallVec::new();
        self.any(run, |index| {
            if run.content(index) != VOID {
                cells.push(index as u32);
            }
            false
        });
        cells
    }

    #[inline(always)]
    fn meets<R: Room>(&self, other: &Cover, run: &Run<R>) -> bool {
        self.any(run, |own| other.any(run, |index| index == own) && run.content(own) != VOID)
    }
}

/// Where the search for a pattern begins.
struct Start<R: Room> {
    scan: Scan<R>,
    /// The symbols at the pivot, if there is seldom more than one of each.
    few: Option<Box<[usize]>>,
    pivot: usize,
    /// The items round the pivot that have no run between them.
    stretch: Range<usize>,
}

impl<R: Room> Compiler<'_, R> {
    /// Calls `then` for each match.
    pub fn query(&mut self, query: &Query, then: Step<R>) -> Step<R> {
        let mut next = self.guarded(query.guard.iter(), then);
        let mut stages = vec![Vec::new(); query.patterns.len() + 1];
        query.tests.iter().for_each(|test| stages[query.stage(test)].push(test.clone()));

        let span = query.patterns.first().zip(query.patterns.last()).map(|(first, last)| first.span.to(&last.span));
        let account =
            span.map_or(super::tally::Tally::OTHER, |span| self.tally.account(span, query.patterns.len() > 1));
        let mut sifts = Vec::new();
        for (nth, pattern) in query.patterns.iter().enumerate().rev() {
            let mut tests = std::mem::take(&mut stages[nth + 1]);
            sifts.extend(self.gather_sifts(pattern, &mut tests));
            next = self.pattern(pattern, &query.patterns[..nth], tests, (query.order, account), next);
        }
        for (register, symbols, test) in sifts {
            next = self.sift(register, symbols, &test, next);
        }
        self.guarded(stages[0].iter().sorted_by_key(|test| test.has_scan()), next)
    }

    /// Calls `then` if all the conditions hold.
    pub fn guarded<'e>(&mut self, conditions: impl Iterator<Item = &'e Expr>, then: Step<R>) -> Step<R> {
        let all: Box<[Operand<R>]> = conditions.map(|condition| self.operand(condition)).collect();
        if all.is_empty() {
            return then;
        }
        step(move |run| {
            for condition in &all {
                if !condition.holds(run)? {
                    return Ok(());
                }
            }
            then(run)
        })
    }

    /// Joins the tests that scan the board and depend on just one symbol of the pattern, so that one memo has them all.
    fn gather_sifts(&self, pattern: &Pattern, tests: &mut Vec<Expr>) -> Vec<(Register, Vec<u32>, Expr)> {
        let mut sifts = Vec::new();
        for (item, layer) in pattern.items.iter().filter(|item| item.is_solid()).cartesian_product(0..LAYERS) {
            let (register, symbols) = (item.symbols[layer], &item.classes[layer] & &self.survey.reachable);
            let is_own = |test: &mut Expr| test.has_scan() && test.free_registers() == [register];
            if symbols.count_ones(..) <= MOST_SIFTED && tests.iter_mut().any(is_own) {
                let test = Expr::Matched(Box::new(Expr::all(tests.extract_if(.., is_own))));
                tests.push(test.clone());
                sifts.push((register, members(&symbols).collect(), test));
            }
        }
        sifts
    }

    /// Calls `then` only if a symbol that is on the board passes the test.
    fn sift(&mut self, register: Register, symbols: Vec<u32>, test: &Expr, then: Step<R>) -> Step<R> {
        let test = self.operand(test);
        step::<R>(move |run| {
            for &symbol in &symbols {
                if run.store.count(symbol as usize) > 0 {
                    run.registers[register.0] = symbol.into();
                    if test.holds(run)? {
                        return then(run);
                    }
                }
            }
            Ok(())
        })
    }

    /// A scan that finds just the matches of a query, if one can.
    pub fn bare_scan(&mut self, query: &Query) -> Option<Scan<R>> {
        let ([pattern], None) = (&query.patterns[..], &query.guard) else { return None };
        let (mut tests, account) = (query.tests.clone(), self.tally.account(pattern.span.clone(), false));
        let Start { scan, .. } = self.start(pattern, &mut tests, (Order::Any, account));
        (tests.is_empty() && !pattern.has_runs()).then_some(scan)
    }

    /// Takes the tests that its scan answers.
    fn start(&mut self, pattern: &Pattern, tests: &mut Vec<Expr>, (order, account): (Order, usize)) -> Start<R> {
        let Pivot { item: pivot, pins, settled } = self.pivot(pattern, tests);
        *tests = tests.drain(..).enumerate().filter(|test| !settled.contains(&test.0)).map(|test| test.1).collect();

        let is_run = |nth: &usize| pattern.items[*nth].run.is_some();
        let first = (0..pivot).rfind(is_run).map_or(0, |run| run + 1);
        let stretch = first..(pivot..pattern.items.len()).find(is_run).unwrap_or(pattern.items.len());
        let items = offsets(pattern, stretch.clone(), pivot, 0);
        let mut demands = self.demands(pattern, &items);
        let rarest = demands
            .iter()
            .positions(|demand| demand.offset == (0, 0))
            .min_by_key(|&nth| self.abundance_of(&demands[nth].class));
        demands.swap(0, rarest.expect("the pivot is on the board"));
        let Demand { layer, class, .. } = demands.remove(0);
        let few = self.few_symbols(&class, order).filter(|_| pins.is_none());
        let mut conditions = demands.into_iter().map(Local::Holds).collect_vec();
        tests.retain(|test| self.local(test, pattern, &items).map(|local| conditions.push(local)).is_none());
        Start { scan: self.scan((layer, &class), conditions, pins, (order, account)), few, pivot, stretch }
    }

    fn pattern(
        &mut self,
        pattern: &Pattern,
        earlier: &[Pattern],
        mut tests: Vec<Expr>,
        (order, account): (Order, usize),
        then: Step<R>,
    ) -> Step<R> {
        let Start { mut scan, few, pivot, stretch } = self.start(pattern, &mut tests, (order, account));
        let runs = pattern.items.iter().positions(|item| item.run.is_some()).collect_vec();
        let (behind, ahead) = runs.split_at(runs.partition_point(|&run| run < pivot));
        let items = offsets(pattern, stretch.clone(), pivot, 0);
        if scan.is_of_plane() && few.is_none() {
            scan.zone = self.zone(&mut tests, pattern, &items);
        }

        // A test that scans the board waits until its match has its turn, since an earlier one may end the search.
        let (slow, quick): (Vec<&Expr>, Vec<&Expr>) = tests.iter().partition(|test| test.has_scan());
        let mut next = self.guarded(slow.into_iter(), then);
        let (mut sorter, mut front) = (None, None);
        match order {
            Order::Any => {}
            _ if pattern.has_runs() || self.program.layout.wrap => {
                let (record, replay) = self.sorter(pattern, order, next);
                (next, sorter) = (record, Some(replay));
            }
            Order::Reading | Order::Forced(None | Some(Direction::Up)) => {}
            Order::Forced(direction) => front = direction,
        }
        next = self.guarded(quick.into_iter(), next);
        next = self.apart(pattern, earlier, next);

        let base = if pattern.has_runs() { self.temporary() } else { self.scrap() };
        let sides = [
            (ahead.to_vec(), 1, stretch.end - pivot),
            (behind.iter().rev().copied().collect(), -1, pivot + 1 - stretch.start),
        ];
        next = self.rays(pattern, sides, (base, account), next);
        let binder = self.binder(pattern, &items, pattern.has_runs().then_some(base));
        let search = Matches { scan, binder, then: next }.into_step(front, few);
        match sorter {
            Some(replay) => replay(search),
            None => search,
        }
    }

    /// Only those that can fail.
    fn demands(&self, pattern: &Pattern, items: &[(usize, Offset)]) -> Vec<Demand> {
        let mut demands = Vec::new();
        for &(nth, offset) in items {
            let item = &pattern.items[nth];
            let mut layers =
                (0..LAYERS).filter(|&layer| !self.possible(layer).is_subset(&item.classes[layer])).collect_vec();
            if layers.is_empty() && !item.admits_edge() {
                layers.push(CONTENT);
            }
            demands.extend(layers.into_iter().map(|layer| Demand {
                offset,
                layer,
                class: item.classes[layer].clone(),
            }));
        }
        demands
    }

    /// Lays the runs outward from the pivot, whose index is in `base`, and the cells beyond each. A side is its runs, the
    /// sign of its direction, and how far its first run is from the pivot.
    fn rays(
        &mut self,
        pattern: &Pattern,
        sides: [(Vec<usize>, isize, usize); 2],
        (base, account): (usize, usize),
        then: Step<R>,
    ) -> Step<R> {
        let mut rays = Vec::new();
        for (runs, sign, mut distance) in sides {
            let mut from = base;
            for (nth, &run) in runs.iter().enumerate() {
                let beyond = match runs.get(nth + 1) {
                    Some(&next) => run.min(next) + 1..run.max(next),
                    None if sign > 0 => run + 1..pattern.items.len(),
                    None => 0..run,
                };
                let to = self.temporary();
                rays.push((run, sign, beyond.clone(), (from, distance), to));
                (from, distance) = (to, beyond.len());
            }
        }
        let lengths = rays.iter().map(|ray| pattern.items[ray.0].run.expect("it is a run").0).collect_vec();
        rays.into_iter().enumerate().rfold(then, |then, (nth, (run, sign, beyond, (from, distance), to))| {
            let way = (pattern.way.0 * sign, pattern.way.1 * sign);
            let (start, stride) =
                (self.stride((way.0 * distance as isize, way.1 * distance as isize)), self.stride(way));
            // An empty run is where the item after it is, and going back the first cell beyond it is one further.
            let items = offsets(pattern, beyond, run, isize::from(sign < 0));
            let (within, after) = (self.demands(pattern, &[(run, (0, 0))]), self.demands(pattern, &items));
            let [within, after] = [within, after].map(|own| self.checks(own.into_iter().map(Local::Holds).collect()));
            let binder = self.binder(pattern, &items, Some(to));
            let (own, earlier, room) = (lengths[nth], lengths[..nth].to_vec(), pattern.room());
            step(move |run| {
                let room = room - earlier.iter().map(|&length| run.index(length)).sum::<usize>();
                let (mut index, mut length) = (start.from::<R>(run.index(from)), 0);
                loop {
                    if after.hold(run, index) {
                        run.registers[own] = length as i64;
                        binder.visit(run, index, &then)?;
                    }
                    if length == room || !within.hold(run, index) {
                        return run.spend(account, length);
                    }
                    (index, length) = (stride.from::<R>(index), length + 1);
                }
            })
        })
    }

    pub fn cover(&mut self, patterns: &[Pattern]) -> Cover {
        let mut parts = Vec::new();
        for pattern in patterns {
            for (nth, item) in pattern.items.iter().enumerate() {
                let count = match item.run {
                    Some(length) => self.reading(length),
                    None => self.constant(1),
                };
                parts.push((self.address(&pattern.place(nth)), self.stride(pattern.way), count));
            }
        }
        Cover(parts)
    }

    /// Calls `then` unless the pattern shares a cell with an earlier one.
    fn apart(&mut self, pattern: &Pattern, earlier: &[Pattern], then: Step<R>) -> Step<R> {
        let may_meet = |a: &Item, b: &Item| {
            a.classes.iter().zip(&b.classes).all(|(a, b)| a.intersection(b).any(|symbol| symbol != VOID as usize))
        };
        let is_near = |other: &&Pattern| other.items.iter().any(|a| pattern.items.iter().any(|b| may_meet(a, b)));
        let near = earlier.iter().filter(is_near).cloned().collect_vec();
        if near.is_empty() {
            return then;
        }
        let (own, others) = (self.cover(std::slice::from_ref(pattern)), self.cover(&near));
        step(move |run| if own.meets(&others, run) { Ok(()) } else { then(run) })
    }

    /// A step that notes a placement; and what makes, of a search that ends in it, one that calls `then` in order.
    fn sorter(
        &mut self,
        pattern: &Pattern,
        order: Order,
        then: Step<R>,
    ) -> (Step<R>, impl FnOnce(Step<R>) -> Step<R> + use<R>) {
        let (anchor, runs, first) = (pattern.items[pattern.anchor].place, order.runs(pattern), pattern.place(0));
        let keys =
            [anchor].into_iter().chain(runs.iter().copied()).map(|register| self.reading(register)).collect_vec();
        let others = pattern
            .registers()
            .map(|register| register.0)
            .filter(|own| self.read.contains(*own) && !keys.contains(own));
        let saved: std::sync::Arc<[usize]> = keys.iter().copied().chain(others).collect();

        let noted = std::sync::Arc::clone(&saved);
        let record = step::<R>(move |run| {
            let memory = &mut run.memory;
            memory.stack.extend(noted.iter().map(|&register| memory.registers[register]));
            Ok(())
        });
        let replay = move |search: Step<R>| {
            step(move |run| {
                let (base, level) = (run.stack.len(), run.level);
                search(run)?;
                if run.stack.len() == base {
                    return Ok(());
                }
                let key = |row: &[i64]| {
                    let length = |own: Register| row[1 + runs.iter().take_while(|&&other| other != own).count()];
                    let (down, right) = level.frame.place(row[0] as usize);
                    order.key(&level.program.layout, (down as isize, right as isize), first.displacement(length))
                };
                let rows = (base..run.stack.len()).step_by(saved.len());
                let mut rows: SmallVec<[_; 8]> = rows.map(|at| (key(&run.stack[at..]), at)).collect();
                let lengths = |at: usize| &run.stack[at + 1..at + 1 + runs.len()];
                rows.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| lengths(a.1).cmp(lengths(b.1))));
                let flow = rows.iter().try_for_each(|&(_, at)| {
                    saved.iter().zip(at..).for_each(|(&register, at)| run.registers[register] = run.stack[at]);
                    then(run)
                });
                run.stack.truncate(base);
                flow
            })
        };
        (record, replay)
    }
}

/// Some items that have no run between them, each with its offset from the cell so many `back` from an item.
fn offsets(pattern: &Pattern, items: Range<usize>, from: usize, back: isize) -> Vec<(usize, Offset)> {
    let all = pattern.offsets();
    let origin = (all[from].0 - back * pattern.way.0, all[from].1 - back * pattern.way.1);
    items.map(|nth| (nth, (all[nth].0 - origin.0, all[nth].1 - origin.1))).collect()
}
