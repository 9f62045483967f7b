//! Finds the cells round which some slots hold what is wanted, 64 cells at a time where planes can tell.

use smallvec::SmallVec;

use super::Level;
use super::compiler::Compiler;
use super::expressions::Operand;
use super::formulas::Formula;
use super::locals::{Checks, Demand, Local};
use super::room::Room;
use super::run::{Exit, Flow, Run};
use super::store::{Planes, ones};
use super::zones::Zone;
use crate::engine::core::{Class, Order, Symbol, VOID};
use crate::engine::thresholds::interpreter::{MOST_CHECKED, MOST_SOLE};
use crate::puzzle::board::Direction;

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
    formulas: Vec<Formula>,
    /// Only where candidates come from a plane, and none is [admitted](Scan::admits) singly.
    pub zone: Option<Box<Zone<R>>>,
    checks: Checks<R>,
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
            if let Some(zone) = self.zone.as_ref().filter(|_| bits != 0) {
                bits &= zone.among(run, word, bits)?;
            }
            for bit in ones(bits) {
                tries += 1;
                if self.checks.hold(run, word * 64 + bit)
                    && let Err(exit) = visit(run, word * 64 + bit)
                {
                    return run.spend(self.account, tries).and(Err(exit));
                }
            }
        }
        run.spend(self.account, tries)
    }

    pub fn count(&self, run: &mut Run<R>) -> Result<i64, Exit> {
        if let Candidates::Pinned(Pins::Body(place)) = self.candidates {
            let Some((tier, body)) = run.body_at(run.index(place))? else { return Ok(0) };
            let cells = run.bodies[tier].cells(body);
            let count = cells.iter().filter(|&&index| self.checks.hold(run, index as usize)).count();
            return run.spend(self.account, cells.len()).map(|()| count as i64);
        }
        let mut count = 0;
        self.each(run, |_, _| {
            count += 1;
            Ok(())
        })?;
        Ok(count)
    }

    pub fn is_of_plane(&self) -> bool {
        matches!(self.candidates, Candidates::Plane { .. })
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
        self.checks.hold(run, index)
            && (self.formulas.is_empty() || self.sift(&run.store.planes, index / 64, 1 << (index % 64)) != 0)
    }

    #[inline(never)]
    fn each_sole(
        &self,
        symbols: &[usize],
        run: &mut Run<R>,
        visit: &mut dyn FnMut(&mut Run<R>, usize) -> Flow,
    ) -> Flow {
        for &symbol in symbols {
            if let Some(index) = run.store.sole_index(symbol).filter(|&index| self.checks.hold(run, index)) {
                visit(run, index)?;
            }
        }
        run.burn(symbols.len())
    }

    #[inline(never)]
    fn each_pinned(&self, pins: &Pins<R>, run: &mut Run<R>, visit: &mut dyn FnMut(&mut Run<R>, usize) -> Flow) -> Flow {
        match *pins {
            Pins::Lattice(ref pins) => self.each_in_lattice(pins, run, visit),
            Pins::Body(place) => self.each_in_body(run.index(place), run, visit),
            Pins::Place(place) => {
                run.burn(1)?;
                let index = run.index(place);
                let holds = run.content(index) != VOID && self.checks.hold(run, index);
                if holds { visit(run, index) } else { Ok(()) }
            }
        }
    }

    fn each_in_body(&self, piece: usize, run: &mut Run<R>, visit: &mut dyn FnMut(&mut Run<R>, usize) -> Flow) -> Flow {
        let Some((tier, body)) = run.body_at(piece)? else { return Ok(()) };
        // Not on the stack, where `visit` may leave what it gathers.
        let (cells, mut passed) = (run.bodies[tier].cells(body), SmallVec::<[u32; 16]>::new());
        for &index in cells {
            if self.checks.hold(run, index as usize) {
                passed.push(index);
            }
        }
        run.spend(self.account, cells.len())?;
        passed.sort_unstable();
        for &index in &passed {
            visit(run, index as usize)?;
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
                if self.checks.hold(run, index) {
                    visit(run, index)?;
                }
            }
        }
        Ok(())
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
    /// For the cells whose slot of a layer is in a class without void. With pins, only those that they allow are tried.
    pub fn scan(
        &mut self,
        (layer, class): (usize, &Class),
        mut conditions: Vec<Local>,
        pins: Option<Pins<R>>,
        (order, account): (Order, usize),
    ) -> Scan<R> {
        let mut formulas = Vec::new();
        let few = self.few_symbols(class, order).filter(|_| pins.is_none());
        let candidates = if let Some(symbols) = few.filter(|few| few.iter().all(|&own| self.is_sole(own as Symbol))) {
            Candidates::Sole(symbols)
        } else if let Some((plane, is_listed)) = pins.is_none().then(|| self.scanned_plane(class)).flatten() {
            if self.abundance_of(class) > MOST_CHECKED {
                conditions.retain(|own| self.formula(own).map(|formula| formulas.push(formula)).is_none());
            }
            Candidates::Plane { plane, start: self.plane_start(plane), is_listed }
        } else {
            conditions.insert(0, Local::Holds(Demand { offset: (0, 0), layer, class: class.clone() }));
            Candidates::Pinned(pins.unwrap_or(Pins::Lattice([Pin::Free, Pin::Free])))
        };
        Scan { candidates, formulas, zone: None, checks: self.checks(conditions), account }
    }

    /// The members of a class, if it is quicker to ask the store where each is, while no two slots hold one.
    pub fn few_symbols(&self, class: &Class, order: Order) -> Option<Box<[usize]>> {
        let symbols: Box<[usize]> = class.intersection(&self.survey.reachable).collect();
        let most = if order == Order::Any { MOST_SOLE } else { 1 };
        (symbols.len() <= most && symbols.iter().all(|&symbol| self.survey.drawn[symbol] <= 1)).then_some(symbols)
    }
}
