//! Conditions on the slots round one cell, and how they are tested for a single cell.

use itertools::Itertools;

use super::compiler::Compiler;
use super::frame::Sight;
use super::room::{Room, Set};
use super::run::Run;
use crate::engine::core::{Class, Expr, Offset, Origin, Pattern, Source, members};
use crate::engine::thresholds::interpreter::MOST_COMPARED;
use crate::puzzle::Comparison;

/// That a slot at an offset holds a member of a class.
#[derive(Clone)]
pub struct Demand {
    pub offset: Offset,
    pub layer: usize,
    pub class: Class,
}

pub enum Local {
    Holds(Demand),
    All(Vec<Local>),
    Any(Vec<Local>),
    Not(Box<Local>),
    /// Of each pair, both hold or neither does.
    Same(Vec<[Demand; 2]>),
}

/// Demands that jump to each other. They are laid out from the last to the first.
pub struct Checks<R: Room> {
    all: Vec<Check<R>>,
    first: u32,
}

/// Where it holds, the one before it in the list is next. A branch, unlike a lookup, lets the processor go on with that.
struct Check<R: Room> {
    sight: Sight,
    class: Set<R>,
    otherwise: u32,
}

/// Where checks end. `HOLDS` is the place before the list, as indices wrap.
const HOLDS: u32 = u32::MAX;
const FAILS: u32 = u32::MAX - 1;

impl<R: Room> Checks<R> {
    #[inline(always)]
    pub fn hold(&self, run: &Run<R>, index: usize) -> bool {
        let mut next = self.first;
        loop {
            let Some(rest) = self.all.get(..=next as usize) else { return next == HOLDS };
            let fails = |check: &&Check<R>| !check.class.has(run.store.symbols[check.sight.slot::<R>(index)]);
            let Some(failed) = rest.iter().rev().find(fails) else { return true };
            next = failed.otherwise;
        }
    }
}

impl<R: Room> Compiler<'_, R> {
    pub fn checks(&mut self, conditions: Vec<Local>) -> Checks<R> {
        let mut all = Vec::new();
        let first = self.lay_out(&Local::All(conditions), [HOLDS, FAILS], &mut all);
        Checks { all, first }
    }

    /// Adds checks that lead on to `yes` or `no`, and gives the first.
    fn lay_out(&mut self, condition: &Local, [yes, no]: [u32; 2], all: &mut Vec<Check<R>>) -> u32 {
        match condition {
            Local::Holds(demand) => self.check(demand, [yes, no], all),
            Local::All(parts) => parts.iter().rfold(yes, |yes, part| self.lay_out(part, [yes, no], all)),
            Local::Any(parts) => parts.iter().rfold(no, |no, part| self.lay_out(part, [yes, no], all)),
            Local::Not(inner) => self.lay_out(inner, [no, yes], all),
            Local::Same(pairs) => pairs.iter().rfold(yes, |yes, [first, second]| {
                let exits = [[yes, no], [no, yes]].map(|exits| self.check(second, exits, all));
                self.check(first, exits, all)
            }),
        }
    }

    fn check(&mut self, demand: &Demand, [yes, no]: [u32; 2], all: &mut Vec<Check<R>>) -> u32 {
        let (sight, following) =
            (Sight::new(self.stride(demand.offset), demand.layer), (all.len() as u32).wrapping_sub(1));
        let mut add =
            |class: &Class, otherwise| all.push(Check { sight: sight.clone(), class: Set::of(class), otherwise });
        if no == following {
            let mut others = demand.class.clone();
            others.toggle_range(..);
            add(&others, yes);
        } else {
            // A check that always fails is a jump.
            if yes != following {
                add(&self.program.alphabet.none(), yes);
            }
            add(&demand.class, no);
        }
        all.len() as u32 - 1
    }

    /// A test that reads only the slots round some items of a pattern, which are given with their offsets.
    pub fn local(&self, test: &Expr, pattern: &Pattern, items: &[(usize, Offset)]) -> Option<Local> {
        let locate = |source: &Source| {
            items.iter().find_map(|&(nth, offset)| match (source, &pattern.items[nth]) {
                (Source::Register(register), item) => {
                    Some((offset, item.symbols.iter().position(|own| own == register)?))
                }
                (Source::Slot(layer, place), item) => {
                    let is_near = [Origin::Match(item.place), Origin::Piece(item.place)].contains(&place.origin);
                    // Only where neighbours are a fixed distance away do two offsets add up.
                    (is_near && place.runs.is_empty() && self.is_regular())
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
        let each = |parts: &[Expr]| {
            let needed = parts.iter().filter(|part| !(matches!(test, Expr::All(_)) && is_implied(part)));
            needed.map(|part| self.local(part, pattern, items)).collect::<Option<_>>()
        };
        Some(match test {
            Expr::All(parts) => Local::All(each(parts)?),
            Expr::Any(parts) => Local::Any(each(parts)?),
            Expr::Not(inner) => Local::Not(Box::new(self.local(inner, pattern, items)?)),
            Expr::In(source, class) => {
                let (offset, layer) = locate(source)?;
                Local::Holds(Demand { offset, layer, class: class.clone() })
            }
            Expr::Compare(comparison @ (Comparison::Equal | Comparison::Unequal), pair) => {
                let same = self.sameness(pair, [locate(pair[0].source()?)?, locate(pair[1].source()?)?])?;
                if *comparison == Comparison::Equal { same } else { Local::Not(Box::new(same)) }
            }
            _ => return None,
        })
    }

    /// That two numbers, each of which is told by one slot, are equal: a pair for each bit of their ranks.
    fn sameness(&self, pair: &[Expr; 2], slots: [(Offset, usize); 2]) -> Option<Local> {
        let numbers = |side: &Expr| {
            let Source::Register(register) = side.source()? else { return None };
            let symbols = self.program.symbols_in(*register) & &self.survey.reachable;
            members(&symbols).map(|symbol| Some((symbol, side.evaluate(&|_| symbol).ok()?))).collect::<Option<Vec<_>>>()
        };
        let sides = [numbers(&pair[0])?, numbers(&pair[1])?];
        let all = sides.iter().flatten().map(|own| own.1).sorted().dedup().collect_vec();
        let with_bit = |bit: u32| {
            let has_bit = |number: &i64| all.binary_search(number).is_ok_and(|rank| rank >> bit & 1 == 1);
            [0, 1].map(|side| {
                let symbols = sides[side].iter().filter(|own| has_bit(&own.1)).map(|own| own.0);
                Demand { offset: slots[side].0, layer: slots[side].1, class: self.program.alphabet.class(symbols) }
            })
        };
        let bits = 0..all.len().next_power_of_two().trailing_zeros();
        (all.len() <= MOST_COMPARED).then(|| Local::Same(bits.map(with_bit).collect()))
    }
}
