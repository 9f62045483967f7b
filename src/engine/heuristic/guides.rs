//! Rankings of states for the searches that need no proof. They may be far too high, but call no live state dead.

use itertools::Itertools;

use super::Subject;
use crate::engine::machine::Field;
use crate::engine::model::{Term, Value, Values, Var};
use crate::search::{Heuristic, Price};

/// How much of the goal is unmet.
pub struct Shortfall<'a>(pub Subject<'a>);

pub(super) fn shortfall(term: &Term, values: &[u64]) -> u64 {
    /// So that one large number cannot drown the other parts.
    const MOST_DIFFERENCE: u64 = 1 << 12;
    let read = |var: Var| values[var as usize];
    match term {
        Term::In(var, allowed) => u64::from(!allowed.has(read(*var) as Value)),
        Term::All(terms) => terms.iter().map(|term| shortfall(term, values)).sum(),
        Term::Any(terms) => terms.iter().map(|term| shortfall(term, values)).min().unwrap_or(1),
        Term::Matched(inner) => shortfall(inner, values),
        Term::Ascending(vars, ranks) => {
            vars.iter().filter_map(|&var| ranks[read(var) as usize]).tuple_windows().filter(|(a, b)| a > b).count()
                as u64
        }
        Term::Compare(comparison, pair) => match (pair[0].evaluate(&read), pair[1].evaluate(&read)) {
            (Ok(a), Ok(b)) if comparison.holds(a, b) => 0,
            (Ok(a), Ok(b)) => a.abs_diff(b).clamp(1, MOST_DIFFERENCE),
            _ => 1,
        },
        _ => u64::from(term.holds(&read) != Ok(true)),
    }
}

impl Heuristic for Shortfall<'_> {
    fn work(&self) -> u64 {
        self.0.reading_work() + self.0.model.goal.conjuncts().len() as u64 / 12
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let goal = &self.0.model.goal;
        self.0.raise_by_values(states, estimates, |values| Some(Price { cost: shortfall(goal, values), moves: 0 }));
    }
}

/// How far from the middle lies what moves only ever use up.
pub struct Spread<'a> {
    subject: Subject<'a>,
    values: Values,
    /// For each cell. It grows fast, so that the furthest go first.
    remoteness: Vec<u64>,
    /// The same for several cells at a time, where the machine has a field for each.
    chunks: Option<Vec<Chunk>>,
}

/// Neighbouring fields, and what they add for each setting of their bits.
struct Chunk {
    word: usize,
    shift: u32,
    sums: Vec<u64>,
}

/// Tables for a sum over the variables.
fn chunks(subject: Subject, addend: impl Fn(Var, Value) -> u64) -> Option<Vec<Chunk>> {
    const MOST_ENTRIES: usize = 256;
    let (model, mut chunks) = (subject.model, Vec::<Chunk>::new());
    for var in model.live_vars().filter(|&var| !model.vocabulary.is_counter(var)) {
        let Field { word, shift, bits, values } = subject.machine.field(var)?;
        let own = values.iter().map(|value| addend(var, value)).pad_using(1 << bits, |_| 0);
        let is_next = |last: &&mut Chunk| (last.word, last.shift + last.sums.len().ilog2()) == (word, shift);
        match chunks.last_mut().filter(is_next).filter(|last| last.sums.len() << bits <= MOST_ENTRIES) {
            Some(last) => last.sums = own.cartesian_product(&last.sums).map(|(own, sum)| own + sum).collect(),
            None => chunks.push(Chunk { word, shift, sums: own.collect() }),
        }
    }
    Some(chunks)
}

impl<'a> Spread<'a> {
    pub fn new(subject: Subject<'a>) -> Option<Spread<'a>> {
        let Subject { model, facts, .. } = subject;
        let values: Values = facts.counts.steady.iter().filter(|own| own.1 < 0).map(|own| own.0).collect();
        let values = if values.is_empty() { facts.counts.may_fall & !facts.counts.may_rise } else { values };
        let layout = &model.vocabulary.layout;
        let holders = model.live_vars().filter(|&var| !model.vocabulary.is_counter(var));
        let holders = holders.filter(|&var| !(model.domains[var as usize] & values).is_empty());
        let (rows, columns): (Vec<_>, Vec<_>) = holders.map(|var| layout.place(var as usize % layout.cells())).unzip();
        // Twice the middle, which may lie between two cells.
        let middle = |places: Vec<usize>| places.into_iter().minmax().into_option().map(|(low, high)| low + high);
        let middle = (middle(rows)?, middle(columns)?);
        let remoteness = (0..layout.cells()).map(|cell| layout.place(cell)).map(|(row, column)| {
            (((2 * row).abs_diff(middle.0).pow(2) + (2 * column).abs_diff(middle.1).pow(2)) as u64).min(1 << 18).pow(2)
        });
        let remoteness = remoteness.collect_vec();
        let addend = |var: Var, value| if values.has(value) { remoteness[var as usize % layout.cells()] } else { 0 };
        Some(Spread { subject, values, chunks: chunks(subject, addend), remoteness })
    }
}

impl Heuristic for Spread<'_> {
    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        if let Some(chunks) = &self.chunks {
            return self.subject.raise(states, estimates, |state| {
                let sum = |own: &Chunk| own.sums[(state[own.word] >> own.shift) as usize & (own.sums.len() - 1)];
                Some(Price { cost: chunks.iter().map(sum).sum(), moves: 0 })
            });
        }
        let cells = self.remoteness.len();
        self.subject.raise_by_places(self.values, states, estimates, |places| {
            let cell = |var: Var| if (var as usize) < cells { var as usize } else { var as usize - cells };
            Some(Price { cost: places.iter().map(|place| self.remoteness[cell(place.0)]).sum(), moves: 0 })
        });
    }
}

/// One guide, with another to break its ties.
pub struct Ranked<A, B>(pub A, pub B);

impl<A: Heuristic, B: Heuristic> Heuristic for Ranked<A, B> {
    fn work(&self) -> u64 {
        self.0.work() + self.1.work()
    }

    fn raise(&self, states: &[u64], estimates: &mut [Option<Price>]) {
        let mut ties = vec![Some(Price::ZERO); estimates.len()];
        self.0.raise(states, estimates);
        self.1.raise(states, &mut ties);
        for (estimate, tie) in estimates.iter_mut().zip(ties) {
            *estimate = estimate.zip(tie).map(|(own, tie)| Price { moves: tie.cost, ..own });
        }
    }
}
