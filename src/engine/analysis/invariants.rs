//! Proofs that no goal can be reached: something that no move changes tells the start from every goal state.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::{Counts, Goal, permutation};
use crate::engine::machine::Change;
use crate::engine::model::{Meaning, Model, Term, Value, Values, Var};
use crate::puzzle::board::Cell;

#[derive(Clone, Debug)]
pub enum Invariant {
    /// Even if pieces were never in each other's way, the goal would not hold.
    OutOfReach,
    /// No move brings the number of something from what it is to what the goal needs.
    Count { of: Change, start: usize, least: usize, most: usize, is_conserved: bool },
    /// No way to lay out the pieces that there are is a goal.
    NoArrangement,
    /// A piece starts where it can never get to a place that the goal allows.
    Stranded { piece: Cell, cell: usize },
    /// Every move is an even permutation; or is odd just when it takes `token` to the other colour of a two-colouring.
    Parity { token: Option<Cell>, is_odd: bool },
    /// Every move changes an even number of these facts. Empty if each goal state needs a list of its own.
    Sum(Vec<Change>),
}

pub fn by_counts(model: &Model, counts: &Counts, goal: &Goal) -> Option<Invariant> {
    let vocabulary = &model.vocabulary;
    let values = 0..(vocabulary.contents.len() + vocabulary.floors.len()) as Value;
    let is_unbridgeable = |&value: &Value| {
        let (least, most) = goal.bounds(value);
        counts.of(value) < least && !counts.may_rise.has(value)
            || counts.of(value) > most && !counts.may_fall.has(value)
    };
    if model.goal == Term::FALSE {
        return Some(Invariant::OutOfReach);
    }
    // Pieces come after empty cells, and make the better explanation.
    let value = values.rev().filter(|&value| !vocabulary.is_later_part(value)).find(is_unbridgeable)?;
    let fixed = (0..vocabulary.counter_var(0) as usize).filter(|&var| model.domains[var].only() == Some(value)).count();
    let var = if usize::from(value) < vocabulary.contents.len() { 0 } else { vocabulary.floor_var(0) };
    let (least, most) = goal.bounds(value);
    let (start, is_conserved) = (counts.of(value) + fixed, !(counts.may_rise | counts.may_fall).has(value));
    Some(Invariant::Count {
        of: model.change(var, value.into()),
        start,
        least: least + fixed,
        most: most + fixed,
        is_conserved,
    })
}

/// Whether a permutation, given as pairs of from and to, is odd.
fn is_odd(moves: &[(Var, Var)]) -> bool {
    let mut next: HashMap<Var, Var> = moves.iter().copied().collect();
    let cycles = moves
        .iter()
        .filter(|&&(start, _)| std::iter::successors(Some(start), |at| next.remove(at)).count() > 1)
        .count();
    (moves.len() - cycles) % 2 == 1
}

/// For pieces that all differ, and moves that only permute them.
pub fn by_parity(model: &Model, counts: &Counts, goals: &[Vec<u64>]) -> Option<Invariant> {
    let vars: Vec<Var> = model.live_vars().collect();
    let is_single = |&var: &Var| {
        matches!(model.vocabulary.meaning(var), Meaning::Content(_))
            && counts.of(model.start[var as usize] as Value) == 1
    };
    let ops = model.flat().filter(|_| vars.iter().all(is_single))?;
    let permutations: Vec<_> = ops.iter().map(|op| permutation(model, op)).collect::<Option<_>>()?;
    let place = |state: &[u64], value: u64| vars.iter().copied().find(|&var| state[var as usize] == value);
    let odd_goals: Vec<bool> = goals
        .iter()
        .map(|goal| {
            Some(is_odd(
                &vars
                    .iter()
                    .map(|&var| Some((var, place(goal, model.start[var as usize])?)))
                    .collect::<Option<Vec<_>>>()?,
            ))
        })
        .collect::<Option<_>>()?;
    if !permutations.iter().any(|moves| is_odd(moves)) {
        return odd_goals.iter().all(|&odd| odd).then_some(Invariant::Parity { token: None, is_odd: true });
    }
    counts.conserved.iter().find_map(|token| {
        // Node 2v + p is "the token is at v, and the permutation so far has parity p".
        let mut reached = UnionFind::<Var>::new(2 * model.domains.len());
        for (op, moves) in ops.iter().zip(&permutations) {
            let from = op.tests.iter().find(|test| test.1 == Values::of(token))?.0;
            let to = moves.iter().find(|step| step.0 == from).map_or(from, |step| step.1);
            (0..2)
                .for_each(|parity| _ = reached.union(2 * from + parity, 2 * to + (parity ^ Var::from(is_odd(moves)))));
        }
        let start = 2 * place(&model.start, token.into())?;
        let is_excluded = |(goal, &odd): (&Vec<u64>, &bool)| {
            place(goal, token.into()).is_some_and(|end| {
                reached.equiv(start, 2 * end + Var::from(!odd)) && !reached.equiv(start, 2 * end + Var::from(odd))
            })
        };
        let token = Some(model.vocabulary.contents[usize::from(token)].cell);
        goals.iter().zip(&odd_goals).all(is_excluded).then(|| Invariant::Parity { token, is_odd: odd_goals[0] })
    })
}

/// Linear algebra modulo 2 over the facts "this variable has that value".
pub fn by_sums(model: &Model, goal: &Goal, goals: Option<&[Vec<u64>]>) -> Option<Invariant> {
    const MOST_FACTS: usize = 1024;
    // A variable's first value is implied by the others.
    let facts =
        model.live_vars().flat_map(|var| model.domains[var as usize].iter().skip(1).map(move |value| (var, value)));
    let facts: Vec<(Var, Value)> = facts.take(MOST_FACTS + 1).collect();
    let ops = model.exact_moves(8 * MOST_FACTS).filter(|_| facts.len() <= MOST_FACTS)?;
    let vector = |changes: &mut dyn Iterator<Item = (Var, Value, Value)>| {
        let mut vector = FixedBitSet::with_capacity(facts.len());
        let both = changes.flat_map(|(var, old, new)| [(var, old), (var, new)]);
        both.filter_map(|fact| facts.binary_search(&fact).ok()).for_each(|fact| vector.toggle(fact));
        vector
    };
    let mut span = Span::default();
    ops.iter().for_each(|op| span.add(vector(&mut op.changes(&model.domains).flatten())));
    let some_goal: Vec<u64> =
        goal.allowed.iter().map(|values| values.iter().next().map(u64::from)).collect::<Option<_>>()?;
    if goals.is_none() {
        for var in model.live_vars() {
            let others = goal.allowed[var as usize].iter().tuple_windows();
            others.for_each(|(a, b)| span.add(vector(&mut [(var, a, b)].into_iter())));
        }
    }
    let witnesses = goals.unwrap_or(std::slice::from_ref(&some_goal)).iter().map(|goal| {
        span.witness(vector(
            &mut model.live_vars().map(|var| (var, model.start[var as usize] as Value, goal[var as usize] as Value)),
        ))
    });
    let witness = witnesses.collect::<Option<Vec<_>>>()?.into_iter().all_equal_value().unwrap_or_default();
    Some(Invariant::Sum(witness.into_iter().map(|fact| model.change(facts[fact].0, facts[fact].1.into())).collect()))
}

/// Vectors in reduced echelon form, each with its pivot.
#[derive(Default)]
struct Span(Vec<(usize, FixedBitSet)>);

impl Span {
    fn reduced(&self, mut vector: FixedBitSet) -> FixedBitSet {
        for (pivot, row) in &self.0 {
            if vector.contains(*pivot) {
                vector ^= row;
            }
        }
        vector
    }

    fn add(&mut self, vector: FixedBitSet) {
        let vector = self.reduced(vector);
        let Some(pivot) = vector.minimum() else { return };
        self.0.iter_mut().filter(|(_, row)| row.contains(pivot)).for_each(|(_, row)| *row ^= &vector);
        self.0.push((pivot, vector));
    }

    /// Positions of which every vector in the span has an even number and the given one an odd number.
    fn witness(&self, vector: FixedBitSet) -> Option<Vec<usize>> {
        let outside = self.reduced(vector).minimum()?;
        Some(
            self.0
                .iter()
                .filter(|(_, row)| row.contains(outside))
                .map(|(pivot, _)| *pivot)
                .chain([outside])
                .sorted()
                .collect(),
        )
    }
}
