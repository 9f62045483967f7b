//! Weights on the facts "this variable has that value", whose total no move changes modulo a prime.

use foldhash::HashSet;
use itertools::Itertools;

use super::{Goal, Instances, Invariant};
use crate::engine::model::{Model, Value, Var};
use crate::host::{Budget, Stop};

const MOST_FACTS: usize = 2048;
const MOST_INSTANCES: usize = 1 << 16;

/// The places of a vector that are not zero, and what is there.
pub type Sparse = Vec<(usize, i32)>;

/// The weights that give each of some vectors a total of zero: a basis of their null space.
pub struct Weightings {
    modulus: u32,
    basis: Vec<Vec<u16>>,
}

impl Weightings {
    pub fn new(places: usize, modulus: u16) -> Weightings {
        let basis = (0..places).map(|own| (0..places).map(|place| u16::from(place == own)).collect()).collect();
        Weightings { modulus: modulus.into(), basis }
    }

    fn total(&self, weights: &[u16], vector: &[(usize, i32)]) -> u32 {
        let sum: i64 = vector.iter().map(|&(place, times)| i64::from(weights[place]) * i64::from(times)).sum();
        if sum == 0 { 0 } else { sum.rem_euclid(self.modulus.into()) as u32 }
    }

    /// Keeps only the weights that give this vector a total of zero too.
    pub fn require(&mut self, vector: &[(usize, i32)]) {
        let totals = self.basis.iter().map(|weights| self.total(weights, vector)).enumerate();
        let mut totals = totals.filter(|total| total.1 != 0).collect_vec();
        let Some((index, total)) = totals.pop() else { return };
        let (pivot, modulus) = (self.basis.swap_remove(index), self.modulus);
        let inverse = inverse(total, modulus);
        for (index, total) in totals {
            let times = modulus - total * inverse % modulus;
            for (weight, &other) in self.basis[index].iter_mut().zip(&pivot).filter(|pair| *pair.1 != 0) {
                *weight = ((u32::from(*weight) + times * u32::from(other)) % modulus) as u16;
            }
        }
    }

    /// `None` if some vector has a total of zero under all weights. Otherwise the simplest weights under which none
    /// has, if one of the basis serves for all.
    pub fn separating(&self, vectors: &[Sparse]) -> Option<Option<&[u16]>> {
        let tells = |weights: &[u16], vector: &Sparse| self.total(weights, vector) != 0;
        if !vectors.iter().all(|vector| self.basis.iter().any(|weights| tells(weights, vector))) {
            return None;
        }
        let serving = self.basis.iter().filter(|weights| vectors.iter().all(|vector| tells(weights, vector)));
        Some(serving.min_by_key(|weights| weights.iter().filter(|&&weight| weight != 0).count()).map(Vec::as_slice))
    }
}

/// By Fermat's little theorem.
fn inverse(number: u32, prime: u32) -> u32 {
    let bits = (0..16).rev().map(|bit| (prime - 2) >> bit & 1 == 1);
    bits.fold(1, |power, is_set| power * power % prime * if is_set { number } else { 1 } % prime)
}

/// What each move does to the facts.
pub struct Tallies<'a> {
    model: &'a Model,
    facts: Vec<(Var, Value)>,
    moves: Vec<Sparse>,
}

/// A variable's first value is implied by the others.
fn facts(model: &Model) -> Option<Vec<(Var, Value)>> {
    let vars = model.live_vars().filter(|&var| model.vocabulary.wide(var).is_none());
    let facts = vars.flat_map(|var| model.domains[var as usize].iter().skip(1).map(move |value| (var, value)));
    Some(facts.take(MOST_FACTS + 1).collect_vec()).filter(|facts| facts.len() <= MOST_FACTS)
}

impl<'a> Tallies<'a> {
    /// The work of [`Tallies::new`] or of [`Tallies::refute`], unless there would be too much.
    pub fn work(model: &Model) -> Option<u64> {
        let facts = facts(model)?.len();
        let instances: usize = Instances::of_moves(model, MOST_INSTANCES)?.iter().map(Instances::combinations).sum();
        Some(((instances + facts) * (1 + facts / 64)) as u64)
    }

    pub fn new(model: &'a Model) -> Option<Tallies<'a>> {
        let (mut tallies, mut known) = (Tallies { model, facts: facts(model)?, moves: Vec::new() }, HashSet::default());
        for instances in Instances::of_moves(model, MOST_INSTANCES)? {
            let is_harmless = instances.each(|before, after| {
                let changes =
                    itertools::izip!(&instances.vars, before, after).map(|(&var, &old, &new)| (var, old, new));
                let vector = tallies.vector(changes);
                if known.insert(vector.clone()) {
                    tallies.moves.push(vector);
                }
            });
            is_harmless.then_some(())?;
        }
        Some(tallies)
    }

    fn vector(&self, changes: impl Iterator<Item = (Var, Value, Value)>) -> Sparse {
        let both =
            changes.filter(|change| change.1 != change.2).flat_map(|(var, old, new)| [(var, old, -1), (var, new, 1)]);
        both.filter_map(|(var, value, sign)| Some((self.facts.binary_search(&(var, value)).ok()?, sign))).collect()
    }

    /// An invariant that tells the start from every goal state.
    pub fn refute(
        &self,
        goal: &Goal,
        goals: Option<&[Vec<u64>]>,
        modulus: u16,
        budget: &Budget,
    ) -> Result<Option<Invariant>, Stop> {
        let (model, mut weightings) = (self.model, Weightings::new(self.facts.len(), modulus));
        for vector in &self.moves {
            budget.check()?;
            weightings.require(vector);
        }
        let start = |var: Var| model.start[var as usize] as Value;
        let mut ways = Vec::new();
        if let Some(goals) = goals {
            let way = |goal: &Vec<u64>| {
                self.vector(model.live_vars().map(|var| (var, start(var), goal[var as usize] as Value)))
            };
            ways.extend(goals.iter().map(way));
        } else {
            // What the goal leaves open must weigh the same whichever way it falls.
            let allowed = |var: Var| goal.allowed[var as usize].iter();
            for var in model.live_vars() {
                allowed(var)
                    .tuple_windows()
                    .for_each(|(a, b)| weightings.require(&self.vector([(var, a, b)].into_iter())));
            }
            ways.push(self.vector(model.live_vars().filter_map(|var| Some((var, start(var), allowed(var).next()?)))));
        }
        Ok(weightings.separating(&ways).map(|weights| {
            let weighted = self.facts.iter().zip(weights.unwrap_or_default()).filter(|pair| *pair.1 != 0);
            let weights = weighted.map(|(&(var, value), &weight)| (model.change(var, value.into()), weight)).collect();
            Invariant::Sum { modulus, weights }
        }))
    }
}
