//! Conditions on where a pattern lies, such as that a wolf is left of the hero.
//!
//! Such a condition may also read a few small numbers, its *parameters*. For each of their values it holds on a fixed set
//! of cells, a *zone*. Zones are learnt cell by cell as they are asked about, and all threads share them.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use itertools::Itertools;

use super::compiler::Compiler;
use super::expressions::Operand;
use super::frame::Stride;
use super::room::Room;
use super::run::{Exit, Run};
use super::store::ones;
use crate::engine::core::{CONTENT, Expr, FLOOR, Item, Offset, Pattern, Query, Register, Source};
use crate::engine::thresholds::interpreter::{MOST_WORDS_OF_ZONES, MOST_ZONE_WORDS};
use crate::puzzle::{Axis, Operator};

pub struct Zone<R: Room> {
    test: Operand<R>,
    /// Leads from a cell to each place of the pattern, which has a register.
    places: Vec<(Stride, usize)>,
    /// Where the words for the present parameters begin.
    key: Operand<R>,
    words: Box<[Known]>,
}

/// For a word of cells. A bit is only ever set, so no thread can see a wrong one.
#[derive(Default)]
struct Known {
    holds: AtomicU64,
    fails: AtomicU64,
}

impl<R: Room> Zone<R> {
    /// Cells of a word where the condition holds, with all such among some.
    #[inline(never)]
    pub fn among(&self, run: &mut Run<R>, word: usize, cells: u64) -> Result<u64, Exit> {
        let known = &self.words[self.key.value(run)? as usize + word - run.level.frame.words.start];
        let holds = known.holds.load(Relaxed);
        match cells & !(holds | known.fails.load(Relaxed)) {
            0 => Ok(holds),
            open => Ok(holds | self.learn(run, known, word, open)?),
        }
    }

    #[cold]
    fn learn(&self, run: &mut Run<R>, known: &Known, word: usize, open: u64) -> Result<u64, Exit> {
        let mut holds = 0;
        for bit in ones(open) {
            for (stride, register) in &self.places {
                run.registers[*register] = stride.from::<R>(word * 64 + bit) as i64;
            }
            holds |= u64::from(self.test.holds(run)?) << bit;
        }
        known.holds.fetch_or(holds, Relaxed);
        known.fails.fetch_or(open & !holds, Relaxed);
        Ok(holds)
    }
}

impl<R: Room> Compiler<'_, R> {
    /// Takes the tests that ask only where some items of a pattern lie. Those are given with their offsets.
    pub fn zone(
        &mut self,
        tests: &mut Vec<Expr>,
        pattern: &Pattern,
        items: &[(usize, Offset)],
    ) -> Option<Box<Zone<R>>> {
        let places = items.iter().map(|&(nth, _)| pattern.items[nth].place).collect_vec();
        let per_key = self.frame.words.len();
        let most = MOST_ZONE_WORDS.min(MOST_WORDS_OF_ZONES - self.zone_words);
        let (mut parameters, mut key, mut words) = (Vec::new(), Expr::Const(0), per_key);
        let is_taken = |test: &mut Expr| {
            let mut all = parameters.clone();
            let keyed = self.gather_parameters(test, pattern, &places, &mut all).then(|| self.key(&all, per_key));
            let Some(keyed) = keyed.flatten().filter(|keyed| keyed.1 <= most) else { return false };
            (parameters, (key, words)) = (all, keyed);
            true
        };
        let test = Some(Expr::all(tests.extract_if(.., is_taken))).filter(|test| *test != Expr::TRUE)?;

        self.zone_words += words;
        self.reserve(words * size_of::<Known>());
        let places = items.iter().zip(places).map(|(&(_, offset), place)| (self.stride(offset), place.0)).collect();
        let (test, fresh) = (self.operand(&test), self.operand(&key));
        let key = if key.has_scan() { self.memoised(&key, fresh) } else { fresh };
        Some(Box::new(Zone { test, places, key, words: (0..words).map(|_| Known::default()).collect() }))
    }

    /// False if it reads more than the coordinates of the places, and numbers that the pattern has no part in.
    fn gather_parameters(&self, part: &Expr, pattern: &Pattern, places: &[Register], into: &mut Vec<Expr>) -> bool {
        match (part, part.source()) {
            (Expr::Coordinate(_, place), _) if places.contains(place) => true,
            (Expr::Coordinate(..) | Expr::Number(_) | Expr::Counter(_) | Expr::FirstCorner(..), _)
            | (_, Some(Source::Register(_))) => {
                if !into.contains(part) {
                    into.push(part.clone());
                }
                let read = part.free_registers();
                !self.program.may_miss(part) && !pattern.registers().any(|own| read.contains(&own))
            }
            (_, Some(Source::Slot(..))) => false,
            // All that it can ask of the one piece of a kind is where that is.
            (Expr::Exists(queries), _) if let Some(item) = self.lone_piece(queries) => {
                let class = &item.classes[CONTENT];
                let corner = [Axis::Row, Axis::Column].map(|axis| Expr::FirstCorner(axis, class.clone()));
                let is_told = |own: &Expr| {
                    !own.has(
                        &mut |part| matches!(part.source(), Some(Source::Register(own)) if item.symbols.contains(own)),
                    )
                };
                let places = [places, &[item.place]].concat();
                queries[0].conditions().all(is_told)
                    && corner
                        .iter()
                        .chain(queries[0].conditions())
                        .all(|own| self.gather_parameters(own, pattern, &places, into))
            }
            _ => {
                !part.is_scan()
                    && part.children().into_iter().all(|child| self.gather_parameters(child, pattern, places, into))
            }
        }
    }

    /// The item of queries that only ask for a piece of one cell, of which there is never a second.
    fn lone_piece<'q>(&self, queries: &'q [Query]) -> Option<&'q Item> {
        let item = queries.iter().flat_map(Query::items).exactly_one().ok().filter(|item| item.is_solid())?;
        let (class, alphabet) = (&item.classes[CONTENT], &self.program.alphabet);
        let is_lone = queries.len() == 1 && class.is_disjoint(&alphabet.rigid()) && self.survey.is_lone(class);
        (is_lone && self.possible(FLOOR).is_subset(&item.classes[FLOOR])).then_some(item)
    }

    /// A number that tells the values of the parameters apart by so much at least, and one that it stays below.
    fn key(&self, parameters: &[Expr], step: usize) -> Option<(Expr, usize)> {
        parameters.iter().try_fold((Expr::Const(0), step), |(key, step), parameter| {
            let (low, high) = self.program.bounds(parameter)?;
            let values = usize::try_from(high.checked_sub(low)?).ok()?.checked_add(1)?;
            let digit = Expr::arithmetic(Operator::Subtract, parameter.clone(), Expr::Const(low));
            let term = Expr::arithmetic(Operator::Multiply, digit, Expr::Const(i64::try_from(step).ok()?));
            Some((Expr::arithmetic(Operator::Add, term, key), step.checked_mul(values)?))
        })
    }
}
