//! Finds the cells round which some slots hold what is wanted, 64 cells at a time where planes can tell.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Level;
use super::compiler::Compiler;
use super::expressions::Operand;
use super::frame::Stride;
use super::room::{Room, Set};
use super::run::{Exit, Flow, Run};
use super::store::{Planes, ones};
use crate::engine::core::{Class, Expr, Offset, Order, Origin, Pattern, Source, Symbol, VOID, members};
use crate::engine::thresholds::interpreter::{MOST_CHECKED, MOST_COMPARED, MOST_SOLE};
use crate::puzzle::Comparison;
use crate::puzzle::board::Direction;

/// That a slot at an offset holds a member of a class.
#[derive(Clone)]
pub struct Demand {
    pub offset: Offset,
    pub layer: usize,
    pub class: Class,
}

/// A demand, tested for one cell.
pub struct Check<R: Room> {
    stride: Stride,
    layer: usize,
    class: Set<R>,
}

impl<R: Room> Check<R> {
    #[inline(always)]
    pub fn all_hold(checks: &[Check<R>], run: &Run<R>, index: usize) -> bool {
        for check in checks {
            if !check.class.has(run.symbol(check.stride.from::<R>(index), check.layer)) {
                return false;
            }
        }
        true
    }
}

/// A demand, tested for a word of cells: a plane, shifted.
#[derive(Clone, Copy)]
pub struct Probe {
    start: usize,
    shift: u32,
    flip: u64,
}

impl Probe {
    #[inline(always)]
    fn read<R: Room>(&self, planes: &Planes<R>, word: usize) -> u64 {
        let at = self.start.wrapping_add(word);
        ((u128::from(planes[at + 1]) << 64 | u128::from(planes[at])) >> (self.shift % 64)) as u64 ^ self.flip
    }
}

/// A condition, tested for a word of cells.
pub enum Formula {
    Probe(Probe),
    /// All the probes of some case; and bits to flip in that.
    Cases(Vec<Vec<Probe>>, u64),
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Not(Box<Formula>),
    /// Each pair reads the same.
    Same(Vec<[Probe; 2]>),
}

impl Formula {
    fn any(parts: Vec<Formula>) -> Formula {
        let probe = |part: &Formula| if let Formula::Probe(probe) = part { Some(*probe) } else { None };
        let case = |part: &Formula| match part {
            Formula::All(inner) => inner.iter().map(probe).collect(),
            _ => Some(vec![probe(part)?]),
        };
        parts.iter().map(case).collect::<Option<_>>().map_or(Formula::Any(parts), |cases| Formula::Cases(cases, 0))
    }

    fn negated(self) -> Formula {
        match self {
            Formula::Probe(probe) => Formula::Probe(Probe { flip: !probe.flip, ..probe }),
            Formula::Cases(cases, flip) => Formula::Cases(cases, !flip),
            _ => Formula::Not(Box::new(self)),
        }
    }

    #[inline(always)]
    fn read<R: Room>(&self, planes: &Planes<R>, word: usize) -> u64 {
        match self {
            Formula::Probe(probe) => probe.read::<R>(planes, word),
            Formula::Cases(cases, flip) => {
                let mut any = 0;
                for probes in cases {
                    let mut all = u64::MAX;
                    for probe in probes {
                        all &= probe.read::<R>(planes, word);
                    }
                    any |= all;
                }
                any ^ flip
            }
            Formula::Same(pairs) => {
                !pairs.iter().fold(0, |bits, [a, b]| bits | a.read::<R>(planes, word) ^ b.read::<R>(planes, word))
            }
            _ => self.read_parts::<R>(planes, word),
        }
    }

    fn read_parts<R: Room>(&self, planes: &Planes<R>, word: usize) -> u64 {
        match self {
            Formula::All(parts) => parts.iter().fold(u64::MAX, |bits, part| bits & part.read::<R>(planes, word)),
            Formula::Any(parts) => parts.iter().fold(0, |bits, part| bits | part.read::<R>(planes, word)),
            Formula::Not(inner) => !inner.read::<R>(planes, word),
            Formula::Probe(_) | Formula::Cases(..) | Formula::Same(_) => unreachable!("it has no parts"),
        }
    }
}

/// The rows or columns, from 1, that a condition allows.
pub enum Pin<R: Room> {
    Free,
    At(Operand<R>),
    /// Those that leave the same remainder as this.
    Modulo(Operand<R>, i64),
}

impl<R: Room> Pin<R> {
    /// From 0.
    #[inline]
    fn lines(&self, run: &mut Run<R>, count: usize) -> Result<std::iter::StepBy<std::ops::Range<usize>>, Exit> {
        let (first, end, period) = match self {
            Pin::Free => (0, count, 1),
            Pin::At(line) => match line.value(run)? {
                line if (1..=count as i64).contains(&line) => (line as usize - 1, line as usize, 1),
                _ => (0, 0, 1),
            },
            Pin::Modulo(line, period) => {
                let remainder = crate::puzzle::Operator::Remainder.apply(line.value(run)?, *period).unwrap_or(0);
                (if remainder == 0 { period - 1 } else { remainder - 1 } as usize, count, *period as usize)
            }
        };
        Ok((first..end).step_by(period))
    }
}

/// The cells that a condition allows.
pub enum Pins<R: Room> {
    /// The one in a register.
    Place(usize),
    /// Those of the body of the piece in a register.
    Body(usize),
    Lattice([Pin<R>; 2]),
}

enum Candidates<R: Room> {
    Plane {
        plane: usize,
        start: usize,
        is_listed: bool,
    },
    /// No two slots ever hold one of these symbols.
    Sole(Box<[usize]>),
    Pinned(Pins<R>),
}

pub struct Scan<R: Room> {
    candidates: Candidates<R>,
    /// Tested for a word of cells at a time, the probes first.
    formulas: Vec<Formula>,
    checks: Vec<Check<R>>,
    account: usize,
}

impl<R: Room> Scan<R> {
    /// Visits the indices, ascending unless it was made for any order. `visit` leaves the store as it found it, or ends the scan.
    #[inline(always)]
    pub fn each(&self, run: &mut Run<R>, mut visit: impl FnMut(&mut Run<R>, usize) -> Flow) -> Flow {
        let (plane, start, is_listed) = match &self.candidates {
            Candidates::Plane { plane, start, is_listed } => (*plane, *start, !R::IS_SMALL && *is_listed),
            Candidates::Pinned(pins) => return self.each_pinned(pins, run, &mut visit),
            Candidates::Sole(symbols) => return self.each_sole(symbols, run, &mut visit),
        };
        let words = if is_listed { 0..run.store.occupied[plane].len() } else { run.level.frame.words.clone() };
        let mut tries = words.end.wrapping_sub(words.start) / 4;
        for nth in words {
            let word = if is_listed { run.store.occupied[plane][nth] as usize } else { nth };
            let mut bits = run.store.planes[start + word];
            if bits == 0 {
                continue;
            }
            if !self.formulas.is_empty() {
                bits = self.sift(&run.store.planes, word, bits);
            }
            for bit in ones(bits) {
                tries += 1;
                if Check::all_hold(&self.checks, run, word * 64 + bit)
                    && let Err(exit) = visit(run, word * 64 + bit)
                {
                    return run.spend(self.account, tries).and(Err(exit));
                }
            }
        }
        run.spend(self.account, tries)
    }

    #[inline(never)]
    pub fn push_onto_stack(&self, run: &mut Run<R>) -> Flow {
        self.each(
            run,
            #[inline(always)]
            |run, index| {
                run.stack.push(index as i64);
                Ok(())
            },
        )
    }

    /// Visits them in the order of how far the indices lie in a direction.
    #[inline(always)]
    pub fn each_from(
        &self,
        front: Direction,
        run: &mut Run<R>,
        mut visit: impl FnMut(&mut Run<R>, usize) -> Flow,
    ) -> Flow {
        let base = run.stack.len();
        self.push_onto_stack(run)?;
        let end = run.stack.len();
        if end > base + 1 {
            sort_from(front, run.level, &mut run.memory.stack[base..]);
        }
        let mut flow = Ok(());
        for at in base..end {
            flow = visit(run, run.stack[at] as u32 as usize);
            if flow.is_err() {
                break;
            }
        }
        run.stack.truncate(base);
        flow
    }

    #[inline(never)]
    fn sift(&self, planes: &Planes<R>, word: usize, mut bits: u64) -> u64 {
        for formula in &self.formulas {
            bits &= formula.read::<R>(planes, word);
            if bits == 0 {
                break;
            }
        }
        bits
    }

    /// Whether a candidate passes.
    #[inline(always)]
    pub fn admits(&self, run: &Run<R>, index: usize) -> bool {
        Check::all_hold(&self.checks, run, index)
            && (self.formulas.is_empty() || self.sift(&run.store.planes, index / 64, 1 << (index % 64)) != 0)
    }

    #[inline(never)]
    fn each_sole(
        &self,
        symbols: &[usize],
        run: &mut Run<R>,
        visit: &mut dyn FnMut(&mut Run<R>, usize) -> Flow,
    ) -> Flow {
        run.burn(symbols.len())?;
        symbols.iter().try_for_each(|&symbol| match run.store.sole_index(symbol) {
            Some(index) if self.admits(run, index) => visit(run, index),
            _ => Ok(()),
        })
    }

    #[inline(never)]
    fn each_pinned(&self, pins: &Pins<R>, run: &mut Run<R>, visit: &mut dyn FnMut(&mut Run<R>, usize) -> Flow) -> Flow {
        match *pins {
            Pins::Lattice(ref pins) => self.each_in_lattice(pins, run, visit),
            Pins::Body(place) => self.each_in_body(run.index(place), run, visit),
            Pins::Place(place) => {
                run.burn(1)?;
                let index = run.index(place);
                let holds = run.content(index) != VOID && Check::all_hold(&self.checks, run, index);
                if holds { visit(run, index) } else { Ok(()) }
            }
        }
    }

    fn each_in_body(&self, piece: usize, run: &mut Run<R>, visit: &mut dyn FnMut(&mut Run<R>, usize) -> Flow) -> Flow {
        if run.content(piece) <= VOID {
            return Ok(());
        }
        let tier = run.body_tier();
        let body = run.body(tier, piece)?;
        // Not on the stack, where `visit` may leave what it gathers.
        let mut cells: SmallVec<[u32; 16]> = SmallVec::from_slice(run.bodies[tier].cells(body));
        cells.sort_unstable();
        run.spend(self.account, cells.len())?;
        for &index in &cells {
            if Check::all_hold(&self.checks, run, index as usize) {
                visit(run, index as usize)?;
            }
        }
        Ok(())
    }

    fn each_in_lattice(
        &self,
        pins: &[Pin<R>; 2],
        run: &mut Run<R>,
        visit: &mut dyn FnMut(&mut Run<R>, usize) -> Flow,
    ) -> Flow {
        let level = run.level;
        let layout = &level.program.layout;
        let lines = pins[0].lines(run, layout.rows).and_then(|rows| Ok((rows, pins[1].lines(run, layout.columns)?)));
        let (rows, columns) = match lines {
            Err(Exit::Miss) => return Ok(()),
            lines => lines?,
        };
        run.spend(self.account, rows.len() * columns.len())?;
        for row in rows {
            for index in columns.clone().map(|column| level.frame.at(row, column)) {
                if Check::all_hold(&self.checks, run, index) {
                    visit(run, index)?;
                }
            }
        }
        Ok(())
    }

    /// Whether it works on words of cells.
    pub fn has_planes(&self) -> bool {
        matches!(self.candidates, Candidates::Plane { .. })
    }

    pub fn add(&mut self, formula: Formula) {
        match formula {
            Formula::Probe(_) => self.formulas.insert(0, formula),
            Formula::All(parts) => parts.into_iter().for_each(|part| self.add(part)),
            formula => self.formulas.push(formula),
        }
    }
}

#[inline(never)]
fn sort_from(front: Direction, level: &Level, indices: &mut [i64]) {
    // An index has fewer than 32 bits, and so leaves room above it for what it is sorted by.
    for index in indices.iter_mut() {
        let (row, column) = level.frame.place(*index as usize);
        *index += -(level.program.layout.progress(front, (row as isize, column as isize)) as i64) << 32;
    }
    indices.sort_unstable();
}

impl<R: Room> Compiler<'_, R> {
    /// The first demand is on the cell itself, and admits no void. With pins, only the cells that they allow are tried.
    pub fn scan(&mut self, demands: &[Demand], pins: Option<Pins<R>>, order: Order, account: usize) -> Scan<R> {
        let few = self.few_symbols(&demands[0].class, order).filter(|_| pins.is_none());
        if let Some(symbols) = few.filter(|symbols| symbols.iter().all(|&symbol| self.is_sole(symbol as Symbol))) {
            let (candidates, checks) = (Candidates::Sole(symbols), self.checks(&demands[1..]));
            return Scan { candidates, formulas: Vec::new(), checks, account };
        }
        let plane = if pins.is_none() { self.scanned_plane(&demands[0].class) } else { None };
        let Some((plane, is_listed)) = plane else {
            let candidates = Candidates::Pinned(pins.unwrap_or(Pins::Lattice([Pin::Free, Pin::Free])));
            return Scan { candidates, formulas: Vec::new(), checks: self.checks(demands), account };
        };
        let (mut formulas, mut rest) = (Vec::new(), Vec::new());
        let has_many = self.abundance_of(&demands[0].class) > MOST_CHECKED;
        for demand in &demands[1..] {
            match has_many.then(|| self.probe(demand)).flatten() {
                Some(probe) => formulas.push(Formula::Probe(probe)),
                None => rest.push(demand.clone()),
            }
        }
        let candidates = Candidates::Plane { plane, start: self.plane_start(plane), is_listed };
        Scan { candidates, formulas, checks: self.checks(&rest), account }
    }

    /// The members of a class, if it is quicker to ask the store where each is, while no two slots hold one.
    pub fn few_symbols(&self, class: &Class, order: Order) -> Option<Box<[usize]>> {
        let symbols: Box<[usize]> = class.intersection(&self.survey.reachable).collect();
        let most = if order == Order::Any { MOST_SOLE } else { 1 };
        (symbols.len() <= most && symbols.iter().all(|&symbol| self.survey.drawn[symbol] <= 1)).then_some(symbols)
    }

    pub fn checks(&mut self, demands: &[Demand]) -> Vec<Check<R>> {
        demands
            .iter()
            .map(|own| Check { stride: self.stride(own.offset), layer: own.layer, class: Set::of(&own.class) })
            .collect()
    }

    fn probe(&mut self, demand: &Demand) -> Option<Probe> {
        if !self.is_regular() && demand.offset != (0, 0) {
            return None;
        }
        let (mut class, has_void) = (demand.class.clone(), demand.class.contains(VOID as usize));
        if has_void {
            class = self.possible(demand.layer);
            class.difference_with(&demand.class);
        }
        let (plane, delta) = (self.plane(&class)?, self.frame.delta(demand.offset));
        Some(Probe {
            start: self.plane_start(plane).wrapping_add_signed(delta.div_euclid(64)),
            shift: delta.rem_euclid(64) as u32,
            flip: if has_void { u64::MAX } else { 0 },
        })
    }

    /// A test that reads only the slots round some items of a pattern, which are given with their offsets.
    pub fn formula(&mut self, test: &Expr, pattern: &Pattern, items: &[(usize, Offset)]) -> Option<Formula> {
        let locate = |source: &Source| {
            items.iter().find_map(|&(nth, offset)| match (source, &pattern.items[nth]) {
                (Source::Register(register), item) => {
                    Some((offset, item.symbols.iter().position(|own| own == register)?))
                }
                (Source::Slot(layer, place), item) => {
                    let is_near = [Origin::Match(item.place), Origin::Piece(item.place)].contains(&place.origin);
                    (is_near && place.runs.is_empty())
                        .then_some(((offset.0 + place.offset.0, offset.1 + place.offset.1), *layer))
                }
            })
        };
        let is_implied = |part: &Expr| {
            let Expr::In(source, class) = part else { return false };
            let item = |(offset, layer): (Offset, usize)| {
                Some(&pattern.items[items.iter().find(|own| own.1 == offset)?.0].classes[layer])
            };
            locate(source).and_then(item).is_some_and(|known| known.is_subset(class))
        };
        let mut each = |parts: &[Expr]| {
            let needed = parts.iter().filter(|part| !(matches!(test, Expr::All(_)) && is_implied(part)));
            needed.map(|part| self.formula(part, pattern, items)).collect::<Option<_>>()
        };
        Some(match test {
            Expr::All(parts) => Formula::All(each(parts)?),
            Expr::Any(parts) => Formula::any(each(parts)?),
            Expr::Not(inner) => self.formula(inner, pattern, items)?.negated(),
            Expr::In(source, class) => {
                let (offset, layer) = locate(source)?;
                Formula::Probe(self.probe(&Demand { offset, layer, class: class.clone() })?)
            }
            Expr::Compare(comparison @ (Comparison::Equal | Comparison::Unequal), pair) => {
                let same = self.sameness(pair, [locate(pair[0].source()?)?, locate(pair[1].source()?)?])?;
                if *comparison == Comparison::Equal { same } else { same.negated() }
            }
            _ => return None,
        })
    }

    /// That two numbers, each of which is told by one slot, are equal: a plane for each bit of their ranks.
    fn sameness(&mut self, pair: &[Expr; 2], slots: [(Offset, usize); 2]) -> Option<Formula> {
        let numbers = |side: &Expr| {
            let Source::Register(register) = side.source()? else { return None };
            let symbols = self.program.symbols_in(*register) & &self.survey.reachable;
            members(&symbols).map(|symbol| Some((symbol, side.evaluate(&|_| symbol).ok()?))).collect::<Option<Vec<_>>>()
        };
        let sides = [numbers(&pair[0])?, numbers(&pair[1])?];
        let all = sides.iter().flatten().map(|own| own.1).sorted().dedup().collect_vec();
        if all.len() > MOST_COMPARED {
            return None;
        }
        let mut pairs = Vec::new();
        for bit in 0..all.len().next_power_of_two().trailing_zeros() {
            let [first, second] = [0, 1].map(|side| {
                let has_bit = |number: &i64| all.binary_search(number).is_ok_and(|rank| rank >> bit & 1 == 1);
                let class =
                    self.program.alphabet.class(sides[side].iter().filter(|own| has_bit(&own.1)).map(|own| own.0));
                self.probe(&Demand { offset: slots[side].0, layer: slots[side].1, class })
            });
            pairs.push([first?, second?]);
        }
        Some(Formula::Same(pairs))
    }
}
