//! Distances of single pieces, each as if no other were in its way.

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Candidate, Estimate, Pricing, Subject};
use crate::engine::analysis::{Case, Distances, Network};
use crate::engine::model::{EMPTY, Model, Op, Source, Value, Values, Var};
use crate::host::Reservation;
use crate::search::{Heuristic, Price};

const MOST_ENTRIES: usize = 1 << 23;
const MOST_ALIKE: usize = 64;
/// The cheapest matching tries every subset of the places.
const MOST_MATCHED: usize = 6;
/// A move that carries several pieces shares its length among them, in parts of this.
const PARTS: u64 = 12;
const DEAD: u16 = u16::MAX;

/// Each piece goes to the nearest cell that the goal allows it.
struct NearestPlaces<'a> {
    subject: Subject<'a>,
    distances: &'a Distances,
    values: Values,
}

pub fn nearest_places(subject: Subject) -> Option<Candidate> {
    let distances = subject.facts.distances.as_ref()?;
    let heuristic = Box::new(NearestPlaces { subject, distances, values: distances.values() });
    Some(Candidate { kind: Estimate::NearestPlaces, heuristic })
}

impl Heuristic for NearestPlaces<'_> {
    fn work(&self) -> u64 {
        self.subject.reading_work() - 1
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        self.subject
            .raise_by_places(self.values, states, estimates, |places| self.distances.estimate(places.iter().copied()));
    }
}

/// Each cell that the goal wants filled gets a piece of its own; the least over the goal's cases counts.
struct Placements<'a> {
    subject: Subject<'a>,
    pricing: Pricing,
    parts: u64,
    cases: usize,
    values: Values,
    kinds: Vec<Kind>,
    _memory: Reservation,
}

/// The pieces with one value.
struct Kind {
    value: Value,
    count: usize,
    /// By cell, then by place to fill, then by case. A case that has fewer places than pieces has zeros.
    distances: Vec<u16>,
}

/// The values that a write can leave.
fn new_values(model: &Model, op: &Op, source: &Source) -> Values {
    match source {
        Source::Const(value) => Values::of(*value),
        Source::Copy(from) => op.allowed(*from, &model.domains),
        Source::Computed(_) => Values::ALL,
    }
}

/// From where to where an op can take pieces with a value of which it makes and loses none.
fn carries(model: &Model, op: &Op, value: Value) -> Option<SmallVec<[(Var, Var); 4]>> {
    let on_board = || op.writes.iter().filter(|write| !model.vocabulary.is_counter(write.0));
    let copies = |var: Var| op.writes.iter().filter(|write| write.1 == Source::Copy(var)).count();
    let mut steps = SmallVec::new();
    for (to, source) in on_board().filter(|write| new_values(model, op, &write.1).has(value)) {
        match *source {
            Source::Copy(from) if op.write_to(from).is_some() && copies(from) == 1 => steps.push((from, *to)),
            Source::Const(_) => {
                let lost =
                    on_board().filter(|write| op.allowed(write.0, &model.domains).has(value) && copies(write.0) == 0);
                steps.extend(lost.map(|write| (write.0, *to)));
            }
            _ => return None,
        }
    }
    Some(steps)
}

pub fn candidate(subject: Subject) -> Option<Candidate> {
    let Subject { model, facts, budget, allowance, .. } = subject;
    let (ops, cells, pricing) = (model.flat()?, model.vocabulary.layout.cells(), Pricing::of(model));
    let places = |case: &Case, value: Value| {
        let wanted = case.range(..cells as Var).filter(|&(&var, &values)| {
            let domain = model.domains[var as usize];
            domain.only().is_none() && (values & domain).only() == Some(value)
        });
        wanted.map(|(&var, _)| var as usize).collect_vec()
    };
    let cases = facts.goal.cases(model);
    let values = facts.counts.conserved.iter().filter(|&value| {
        (1..=MOST_ALIKE).contains(&facts.counts.of(value))
            && value != EMPTY
            && !model.vocabulary.is_later_part(value)
            && cases.iter().any(|case| !places(case, value).is_empty())
    });
    let values: Values = values.collect();
    let pieces: usize = values.iter().map(|value| facts.counts.of(value)).sum();
    let entries = pieces * cells * cases.len();
    if !(1..=MOST_ENTRIES).contains(&entries) || pieces * ops.len() > MOST_ENTRIES {
        return None;
    }
    let memory = budget.reserve(entries * 2).ok()?;
    let load = |op: &Op| {
        let on_board = op.writes.iter().filter(|write| !model.vocabulary.is_counter(write.0));
        on_board.filter(|write| !(new_values(model, op, &write.1) & values).is_empty()).count().clamp(1, pieces) as u64
    };
    let parts = if ops.iter().all(|op| load(op) == 1) { 1 } else { PARTS };
    // So that only a dead piece can make a sum dead.
    let furthest = (u64::from(DEAD) - 1) / pieces as u64;
    let kind = |value: Value| {
        let mut edges = Vec::new();
        for op in ops {
            let share = (pricing.length(op).saturating_mul(parts) / load(op)).min(furthest);
            edges.extend(carries(model, op, value)?.into_iter().map(|(from, to)| (to, from, share)));
        }
        edges.sort_unstable();
        edges.dedup_by_key(|edge| (edge.0, edge.1));
        let (links, network) = (edges.len(), Network::new(cells, edges.into_iter()));
        let (count, mut known) = (facts.counts.of(value), HashMap::default());
        let mut distances = vec![0; cells * count * cases.len()];
        for (case, wanted) in cases.iter().enumerate() {
            for (nth, place) in places(wanted, value).into_iter().take(count).enumerate() {
                allowance.spend(if known.contains_key(&place) { cells / 16 } else { cells + links / 4 } as u64)?;
                let lengths = known.entry(place).or_insert_with(|| network.lengths_from([place]));
                for (cell, length) in lengths.iter().enumerate() {
                    let distance = length.map_or(DEAD, |length| length.min(furthest) as u16);
                    distances[(cell * count + nth) * cases.len() + case] = distance;
                }
            }
        }
        Some(Kind { value, count, distances })
    };
    let kinds = values.iter().map(kind).collect::<Option<_>>()?;
    let placements = Placements { subject, pricing, parts, cases: cases.len(), values, kinds, _memory: memory };
    Some(Candidate { kind: Estimate::Placements { cases: cases.len() }, heuristic: Box::new(placements) })
}

fn add(sums: &mut [u16], addends: &[u16]) {
    sums.iter_mut().zip(addends).for_each(|(sum, &addend)| *sum = sum.saturating_add(addend));
}

impl Kind {
    /// Adds, for each case, at most what it takes to bring pieces from these cells to its places.
    fn add_matching(&self, cells: &[usize], sums: &mut [u16], scratch: &mut Vec<u16>) {
        let (count, cases) = (self.count, sums.len());
        let row = |piece: usize, place: usize| &self.distances[(cells[piece] * count + place) * cases..][..cases];
        if count == 1 {
            return add(sums, row(0, 0));
        }
        if count > MOST_MATCHED {
            for (case, sum) in sums.iter_mut().enumerate() {
                let by_places = (0..count).map(|place| (0..count).map(|piece| row(piece, place)[case]).min());
                let by_pieces = (0..count).map(|piece| (0..count).map(|place| row(piece, place)[case]).min());
                let totals = [
                    by_places.flatten().fold(0, u16::saturating_add),
                    by_pieces.flatten().fold(0, u16::saturating_add),
                ];
                *sum = sum.saturating_add(totals[0].max(totals[1]));
            }
            return;
        }
        // For each set of places, the cheapest way to fill them with the first pieces.
        scratch.clear();
        scratch.resize(cases << count, DEAD);
        scratch[..cases].fill(0);
        for set in 1_usize..1 << count {
            let (smaller, own) = scratch.split_at_mut(set * cases);
            for place in (0..count).filter(|place| set >> place & 1 == 1) {
                let ways = smaller[(set ^ 1 << place) * cases..].iter().zip(row(set.count_ones() as usize - 1, place));
                own.iter_mut()
                    .zip(ways)
                    .for_each(|(least, (&rest, &last))| *least = rest.saturating_add(last).min(*least));
            }
        }
        add(sums, &scratch[scratch.len() - cases..]);
    }
}

impl Heuristic for Placements<'_> {
    fn work(&self) -> u64 {
        let rows =
            |kind: &Kind| if kind.count > MOST_MATCHED { 8 * kind.count.pow(2) } else { kind.count << kind.count };
        self.subject.reading_work() + (self.kinds.iter().map(rows).sum::<usize>() * self.cases.div_ceil(16)) as u64 / 64
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let (mut sums, mut scratch) = (vec![0; self.cases], Vec::new());
        let (mut first, mut pieces) = ([0; Values::LIMIT], 0);
        for kind in &self.kinds {
            (first[usize::from(kind.value)], pieces) = (pieces as u16, pieces + kind.count);
        }
        let mut cells = vec![0; pieces];
        self.subject.raise_by_places(self.values, states, estimates, |places| {
            // Where walks are compressed, `select` may sample a state that no play reaches, with a piece too many.
            if places.len() != pieces {
                return Some(Price::ZERO);
            }
            let mut next = first;
            for &(var, value) in places {
                cells[usize::from(next[usize::from(value)])] = var as usize;
                next[usize::from(value)] += 1;
            }
            sums.fill(0);
            for kind in &self.kinds {
                kind.add_matching(&cells[first[usize::from(kind.value)].into()..], &mut sums, &mut scratch);
            }
            let least = sums.iter().fold(DEAD, |least, &sum| least.min(sum));
            (least != DEAD).then(|| self.pricing.price(u64::from(least).div_ceil(self.parts)))
        });
    }
}
