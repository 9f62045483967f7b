//! How few ways are left to use up each thing that is still there. What has the fewest goes first, as Warnsdorff's
//! rule has it for the knight.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Fact, Relaxation};
use crate::engine::model::{Lists, Source, Value, Values};
use crate::search::{Heuristic, Price};

/// So many ways make no urgency.
const PLENTY: u32 = 32;

fn urgency(ways: u32) -> u64 {
    (1_u64 << 32).checked_shr(2 * ways).unwrap_or(0)
}

/// For each place of a lone piece, what it uses up however it leaves, as a walker does the thin ice that it stands on.
/// That is as good as used, so it has no urgency.
fn underfoot(relaxation: &Relaxation) -> Vec<Option<Fact>> {
    let (model, lone) = (relaxation.subject.model, relaxation.subject.facts.counts.unique());
    let mut common: Vec<Option<Vec<Fact>>> = vec![None; relaxation.is_consumable.len()];
    for (index, op) in relaxation.ops.iter().enumerate() {
        let consumed = relaxation.consumed.of(index);
        for &(var, _) in op.writes.iter().filter(|write| !model.vocabulary.is_counter(write.0)) {
            for place in relaxation.facts(var, op.allowed(var, &model.domains) & lone) {
                let own = common[place as usize].get_or_insert_with(|| consumed.to_vec());
                own.retain(|fact| *fact != place && consumed.contains(fact));
            }
        }
    }
    common.into_iter().map(|facts| facts?.first().copied()).collect()
}

/// A way is an op that the relaxation reaches.
pub struct Scarcity<'a> {
    relaxation: Arc<Relaxation<'a>>,
    underfoot: Vec<Option<Fact>>,
}

impl<'a> Scarcity<'a> {
    pub fn new(relaxation: Arc<Relaxation<'a>>) -> Scarcity<'a> {
        Scarcity { underfoot: underfoot(&relaxation), relaxation }
    }
}

impl Heuristic for Scarcity<'_> {
    fn work(&self) -> u64 {
        self.relaxation.work()
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let relaxation = &*self.relaxation;
        let mut ways = vec![0_u32; relaxation.is_consumable.len()];
        relaxation.raise(states, estimates, |reach, _| {
            ways.fill(0);
            let consumed = reach.fired.iter().flat_map(|&op| relaxation.consumed.of(op as usize));
            consumed.for_each(|&fact| ways[fact as usize] += 1);
            let present = reach.queue[..relaxation.live.len()].iter().map(|&fact| fact as usize);
            present.clone().filter_map(|fact| self.underfoot[fact]).for_each(|fact| ways[fact as usize] = PLENTY);
            present.filter(|&fact| relaxation.is_consumable[fact]).map(|fact| urgency(ways[fact])).sum()
        });
    }
}

/// A way is an op of which each variable, taken alone, can still pass its test. This knows no dead state, but it is
/// kept up from one state to the next, which on a large board is far quicker.
pub struct LocalScarcity<'a> {
    relaxation: Arc<Relaxation<'a>>,
    /// For each fact, the ops that it rules out for good.
    barred: Lists<u32>,
    underfoot: Vec<Option<Fact>>,
    ledger: Mutex<Ledger>,
}

/// The counts for the state that was judged last.
struct Ledger {
    /// By variable.
    held: Vec<Option<(u64, Fact)>>,
    /// For each op.
    bars: Vec<u32>,
    /// For each fact.
    ways: Vec<u32>,
    is_left: Vec<bool>,
    total: u64,
    /// What is underfoot, once for each piece that stands on it.
    trodden: Vec<Fact>,
}

impl<'a> LocalScarcity<'a> {
    /// `None` where the whole relaxation takes no longer.
    pub fn new(relaxation: Arc<Relaxation<'a>>, least_ops: usize) -> Option<LocalScarcity<'a>> {
        if relaxation.ops.len() < least_ops {
            return None;
        }
        let (facts, futures) = (relaxation.is_consumable.len(), futures(&relaxation));
        let barred = relaxation.ops.iter().zip(0..).flat_map(|(op, index)| {
            let bars = op.tests.iter().flat_map(|&(var, wanted)| {
                let futures = &futures;
                relaxation.facts(var, Values::ALL).filter(move |&fact| (futures[fact as usize] & wanted).is_empty())
            });
            bars.map(move |fact| (fact as usize, index))
        });
        let mut ways = vec![0; facts];
        (0..relaxation.ops.len()).flat_map(|op| relaxation.consumed.of(op)).for_each(|&fact| ways[fact as usize] += 1);
        let (held, bars) = (vec![None; relaxation.subject.model.start.len()], vec![0; relaxation.ops.len()]);
        let ledger =
            Mutex::new(Ledger { held, bars, ways, is_left: vec![false; facts], total: 0, trodden: Vec::new() });
        Some(LocalScarcity { barred: Lists::new(facts, barred), underfoot: underfoot(&relaxation), relaxation, ledger })
    }

    fn record(&self, ledger: &mut Ledger, fact: Fact, holds: bool) {
        let (fact, Ledger { bars, ways, is_left, total, trodden, .. }) = (fact as usize, ledger);
        match self.underfoot[fact] {
            Some(under) if holds => trodden.push(under),
            Some(under) => {
                trodden.iter().position(|&own| own == under).into_iter().for_each(|at| _ = trodden.remove(at))
            }
            None => {}
        }
        if self.relaxation.is_consumable[fact] {
            is_left[fact] = holds;
            *total = if holds { *total + urgency(ways[fact]) } else { *total - urgency(ways[fact]) };
        }
        for &op in self.barred.of(fact) {
            let bars = &mut bars[op as usize];
            *bars = if holds { *bars + 1 } else { *bars - 1 };
            if *bars != u32::from(holds) {
                continue;
            }
            for &used in self.relaxation.consumed.of(op as usize) {
                let (before, own) = (ways[used as usize], &mut ways[used as usize]);
                *own = if holds { before - 1 } else { before + 1 };
                if is_left[used as usize] {
                    *total = *total - urgency(before) + urgency(*own);
                }
            }
        }
    }
}

/// For each fact, the values that its variable may come to have.
fn futures(relaxation: &Relaxation) -> Vec<Values> {
    let domains = &relaxation.subject.model.domains;
    let mut futures: Vec<Values> = domains.iter().flat_map(|values| values.iter()).map(Values::of).collect();
    for op in &relaxation.ops {
        for &(var, ref source) in &op.writes {
            let &Source::Const(new) = source else { continue };
            for fact in relaxation.facts(var, op.allowed(var, domains)) {
                futures[fact as usize] = futures[fact as usize] | Values::of(new);
            }
        }
    }
    // Warshall's closure, within each variable.
    for &var in &relaxation.live {
        for (value, through) in domains[var as usize].iter().zip(relaxation.facts(var, Values::ALL)) {
            for fact in relaxation.facts(var, Values::ALL) {
                if futures[fact as usize].has(value) {
                    futures[fact as usize] = futures[fact as usize] | futures[through as usize];
                }
            }
        }
    }
    futures
}

impl Heuristic for LocalScarcity<'_> {
    fn work(&self) -> u64 {
        self.relaxation.subject.reading_work()
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let (relaxation, ledger) =
            (&*self.relaxation, &mut *self.ledger.lock().unwrap_or_else(PoisonError::into_inner));
        let mut is_first = true;
        relaxation.subject.raise_by_changes(states, estimates, |values, changed| {
            // The ledger is for the state before, or at first for some other.
            let vars = if std::mem::take(&mut is_first) { &relaxation.live[..] } else { changed };
            for &var in vars {
                let (nth, value) = (var as usize, values[var as usize]);
                if ledger.held[nth].is_some_and(|held| held.0 == value) {
                    continue;
                }
                let fact = relaxation.fact(var, value as Value);
                if let Some((_, old)) = ledger.held[nth].replace((value, fact)) {
                    self.record(ledger, old, false);
                }
                self.record(ledger, fact, true);
            }
            let trodden = ledger.trodden.iter().map(|&fact| fact as usize).filter(|&fact| ledger.is_left[fact]);
            let spared: u64 = trodden.map(|fact| urgency(ledger.ways[fact])).sum();
            Some(Price { cost: ledger.total.saturating_sub(spared), moves: 0 })
        });
    }
}
