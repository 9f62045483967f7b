//! Specialises the effects of a rewrite, which stage its writes.

use itertools::Itertools;

use super::compiler::{Address, Compiler};
use super::frame::Sight;
use super::room::Room;
use super::run::{Exit, Run, Step, step};
use super::store::{Entry, slot};
use crate::engine::core::{CONTENT, Effect, Expr, LAYERS, Source, Symbol, VOID, Write};

pub struct Effects<R: Room> {
    /// Those that may have no match, in their order.
    general: Box<[Step<R>]>,
    transfers: Box<[Transfer]>,
}

/// Writes a register, or what a table makes of it, to a slot near a place.
#[derive(Clone)]
struct Transfer {
    origin: usize,
    sight: Sight,
    symbol: usize,
    /// It has [`VOID`] where there is no match.
    table: Option<Box<[Symbol]>>,
}

#[derive(Clone, Copy)]
enum Outcome {
    Change(Entry),
    Same,
    Miss,
}

impl<R: Room> Effects<R> {
    /// False if there is no match. Nothing is staged then.
    #[inline(always)]
    pub fn stage(&self, run: &mut Run<R>) -> Result<bool, Exit> {
        for effect in &self.general {
            if let Err(exit) = effect(run) {
                run.staged.clear();
                return if exit == Exit::Miss { Ok(false) } else { Err(exit) };
            }
        }
        for transfer in &self.transfers {
            match transfer.outcome(run) {
                Outcome::Change(entry) => run.staged.push(entry),
                Outcome::Same => {}
                Outcome::Miss => {
                    run.staged.clear();
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// For a forced rewrite: a step that makes the writes at once, and ends the search if that changes anything.
    ///
    /// Most rules only move or change one piece, and staging would take half of their time.
    pub fn made_at_once(&self) -> Option<Step<R>> {
        fn make<R: Room, const COUNT: usize>(transfers: [Transfer; COUNT]) -> Step<R> {
            step::<R>(move |run| {
                let outcomes: [Outcome; COUNT] = std::array::from_fn(|nth| transfers[nth].outcome(run));
                if outcomes.iter().any(|outcome| matches!(outcome, Outcome::Miss)) {
                    return Ok(());
                }
                let mut flow = Ok(());
                for outcome in outcomes {
                    if let Outcome::Change(entry) = outcome {
                        run.store.write_one(entry);
                        flow = Err(Exit::Found);
                    }
                }
                flow
            })
        }
        match (&self.general[..], &self.transfers[..]) {
            ([], [only]) => Some(make([only.clone()])),
            ([], [first, second]) => Some(make([first.clone(), second.clone()])),
            _ => None,
        }
    }
}

impl Transfer {
    #[inline(always)]
    fn outcome<R: Room>(&self, run: &Run<R>) -> Outcome {
        let slot = self.sight.slot::<R>(run.index(self.origin));
        let (old, symbol) = (run.store.symbols[slot], run.registers[self.symbol] as Symbol);
        match self.table.as_ref().map_or(symbol, |table| table[symbol as usize]) {
            new if new == old || old == VOID => Outcome::Same,
            VOID => Outcome::Miss,
            new => Outcome::Change(Entry { slot, value: new.into() }),
        }
    }
}

impl<R: Room> Compiler<'_, R> {
    pub fn effects(&mut self, effects: &[Effect]) -> Effects<R> {
        let (mut general, mut transfers) = (Vec::new(), Vec::new());
        // Transfers come last, so one that has no match would no longer keep a later effect from its error.
        let may_reorder = !effects.iter().any(|effect| self.may_fault(effect));
        for effect in effects {
            match effect {
                Effect::Write(write) if let Some(transfer) = self.transfer(write, may_reorder) => {
                    transfers.push(transfer)
                }
                _ => general.push(self.effect(effect)),
            }
        }
        Effects { general: general.into(), transfers: transfers.into() }
    }

    fn may_fault(&self, effect: &Effect) -> bool {
        let inner = if let Effect::ForEach(_, _, inner) = effect { &inner[..] } else { &[] };
        self.program.may_fault(effect.expression()) || inner.iter().any(|effect| self.may_fault(effect))
    }

    /// Whether the write may meet a rigid piece.
    fn is_among_rigid(&self, write: &Write) -> bool {
        let rigid = self.program.alphabet.rigid();
        write.layer == CONTENT
            && !rigid.is_clear()
            && !(write.over.is_disjoint(&rigid) && self.survey.written(write).is_disjoint(&rigid))
    }

    fn transfer(&mut self, write: &Write, may_miss: bool) -> Option<Transfer> {
        let (symbol, table) = match write.symbol {
            _ if self.is_among_rigid(write) => return None,
            Expr::Const(symbol) if symbol != i64::from(VOID) => (self.constant(symbol), None),
            Expr::Symbol(Source::Register(own)) if !self.program.symbols_in(own).contains(VOID as usize) => {
                (self.reading(own), None)
            }
            Expr::Map(Source::Register(own), ref mapping) if may_miss && self.reserve(size_of_val(&mapping[..])) => {
                (self.reading(own), Some(mapping.iter().map(|new| new.map_or(VOID, |new| new as Symbol)).collect()))
            }
            _ => return None,
        };
        let Address::Near(origin, stride) = self.address(&write.place) else { return None };
        Some(Transfer { origin, sight: Sight::new(stride, write.layer), symbol, table })
    }

    fn effect(&mut self, effect: &Effect) -> Step<R> {
        let value = self.operand(effect.expression());
        match effect {
            Effect::Require(_) => step(move |run| if value.value(run)? != 0 { Ok(()) } else { Err(Exit::Miss) }),
            &Effect::Count(counter, _) => {
                let (range, slot) = (self.program.counters[counter], self.frame.len * LAYERS + counter);
                step(move |run| {
                    let value = Some(value.value(run)?)
                        .filter(|own| (range.low..=range.high).contains(own))
                        .ok_or(Exit::Miss)?;
                    if run.store.counters[counter] != value {
                        run.staged.push(Entry { slot, value });
                    }
                    Ok(())
                })
            }
            Effect::ForEach(index, _, inner) => {
                let (index, inner) = (index.0, inner.iter().map(|effect| self.effect(effect)).collect_vec());
                step(move |run| {
                    (0..value.value(run)?).try_for_each(|nth| {
                        run.registers[index] = nth;
                        inner.iter().try_for_each(|effect| effect(run))
                    })
                })
            }
            Effect::Write(write) => {
                let (address, layer, is_among_rigid) =
                    (self.address(&write.place), write.layer, self.is_among_rigid(write));
                step(move |run| {
                    let index = address.index(run);
                    let old = run.symbol(index, layer);
                    if old == VOID {
                        return Ok(());
                    }
                    let (new, alphabet) = (value.value(run)? as Symbol, &run.level.program.alphabet);
                    if is_among_rigid && (alphabet.part(old).is_some() || alphabet.part(new).is_some()) {
                        return if alphabet.label(old) == alphabet.label(new) { Ok(()) } else { Err(Exit::Miss) };
                    }
                    if new == VOID {
                        return Err(Exit::Miss);
                    }
                    run.stage(slot(index, layer), new);
                    Ok(())
                })
            }
        }
    }
}
