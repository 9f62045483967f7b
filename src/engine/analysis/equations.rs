//! Moves as vectors modulo a prime, as in Lights Out. The order of such moves does not matter, only how often each
//! is made. Whether a move is legal is left out, so the cheapest solution of the equations is a lower bound.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::instances::written;
use super::sums::{Sparse, Weightings, inverse};
use super::{Case, Goal, Instances, Invariant};
use crate::engine::model::{Model, Op, Source, Value, Var};
use crate::engine::reduce::Route;
use crate::host::{Budget, Stop};
use crate::search::Price;

const PRIMES: [u8; 6] = [2, 3, 5, 7, 11, 13];
const MOST_SYSTEMS: usize = 16;
/// Of equations, and of unknowns.
const MOST: usize = 4096;

/// One equation for each variable that the goal fixes. A value stands for its place among those of its variable.
pub struct Equations {
    pub modulus: u8,
    vars: Vec<Var>,
    /// What must be added to each.
    target: Vec<u8>,
    presses: Vec<Press>,
}

/// The ops that add the same vector.
struct Press {
    vector: Sparse,
    ops: Vec<usize>,
    /// Of the cheapest.
    price: Price,
}

fn residue(model: &Model, var: Var, value: Value) -> Option<u8> {
    model.domains[var as usize].iter().position(|own| own == value).map(|place| place as u8)
}

/// What one write of an op adds to its variable, if that is always the same.
fn addend(model: &Model, op: &Op, write: &(Var, Source), modulus: u8) -> Option<u8> {
    let alone = Op { tests: op.tests.clone(), writes: [write.clone()].into_iter().collect(), ..Op::default() };
    let instances = Instances::of(model, &alone).filter(|instances| instances.combinations() <= 256)?;
    let mut addends = Vec::new();
    let is_harmless = instances.each(|before, after| {
        let pair = residue(model, write.0, before[0]).zip(residue(model, write.0, after[0]));
        addends.push(pair.map(|(old, new)| (new + modulus - old) % modulus));
    });
    addends.into_iter().all_equal_value().ok().flatten().filter(|_| is_harmless)
}

impl Equations {
    /// A system for each way to meet the goal.
    pub fn of(model: &Model, goal: &Goal) -> Option<Vec<Equations>> {
        let ops = model.flat().filter(|ops| ops.iter().all(|op| op.terms().all(|term| !term.may_fault())))?;
        let size = |var: Var| model.domains[var as usize].len();
        let has_prime = model.live_vars().any(|var| PRIMES.iter().any(|&prime| usize::from(prime) == size(var)));
        let cases = if has_prime && ops.len() <= 64 * MOST { goal.cases(model) } else { Vec::new() };
        if !(1..=MOST_SYSTEMS).contains(&cases.len()) {
            return None;
        }
        cases.iter().map(|case| Equations::new(model, ops, case)).collect()
    }

    fn new(model: &Model, ops: &[Op], case: &Case) -> Option<Equations> {
        let size = |var: Var| model.domains[var as usize].len();
        let fixed =
            case.iter().filter_map(|(&var, &values)| Some((var, (values & model.domains[var as usize]).only()?)));
        let count = |prime: u8| fixed.clone().filter(|own| size(own.0) == usize::from(prime)).count();
        let modulus =
            PRIMES.into_iter().max_by_key(|&prime| count(prime)).filter(|&prime| (1..=MOST).contains(&count(prime)))?;
        let (vars, wanted): (Vec<Var>, Vec<Value>) = fixed.filter(|own| size(own.0) == usize::from(modulus)).unzip();
        let target = vars.iter().zip(wanted).map(|(&var, wanted)| {
            let start = residue(model, var, model.start[var as usize] as Value)?;
            Some((residue(model, var, wanted)? + modulus - start) % modulus)
        });
        let target = target.collect::<Option<_>>()?;
        let mut presses: BTreeMap<Sparse, Vec<usize>> = BTreeMap::new();
        for (index, op) in ops.iter().enumerate() {
            let own = op.writes.iter().filter_map(|write| Some((vars.binary_search(&write.0).ok()?, write)));
            let vector = own.map(|(row, write)| Some((row, addend(model, op, write, modulus)?.into())));
            let mut vector: Sparse = vector.collect::<Option<_>>()?;
            vector.retain(|entry| entry.1 != 0);
            vector.sort_unstable();
            presses.entry(vector).or_default().push(index);
        }
        presses.remove(&Sparse::new());
        let press = |(vector, own): (Sparse, Vec<usize>)| {
            let cost = own.iter().map(|&op| ops[op].cost.fixed()).min()??;
            (cost < 1 << 24).then_some(Press { vector, ops: own, price: Price::of_move(cost) })
        };
        let presses: Vec<Press> = presses.into_iter().map(press).collect::<Option<_>>()?;
        (presses.len() <= MOST).then_some(Equations { modulus, vars, target, presses })
    }

    pub fn presses(&self) -> usize {
        self.presses.len()
    }

    /// The work of [`Equations::solve`].
    pub fn work(&self) -> u64 {
        (self.vars.len().pow(2) * self.presses.len() / 8192) as u64 + 1
    }

    /// Gauss–Jordan elimination. Without a solution, it gives a weight for each variable that shows so.
    pub fn solve(&self, budget: &Budget) -> Result<Result<Solutions, Vec<u16>>, Stop> {
        let (modulus, unknowns) = (self.modulus, self.presses.len());
        let _memory = budget.reserve(2 * self.vars.len() * (unknowns + self.vars.len()))?;
        let mut rows: Vec<Vec<u8>> =
            self.target.iter().map(|&target| [vec![0; unknowns], vec![target]].concat()).collect();
        for (column, press) in self.presses.iter().enumerate() {
            press.vector.iter().for_each(|&(row, addend)| rows[row][column] = addend as u8);
        }
        let (mut bound, mut free) = (Vec::new(), Vec::new());
        for column in 0..unknowns {
            budget.check()?;
            let Some(found) = (bound.len()..rows.len()).find(|&row| rows[row][column] != 0) else {
                free.push(column);
                continue;
            };
            rows.swap(found, bound.len());
            let mut pivot = std::mem::take(&mut rows[bound.len()]);
            let inverse = inverse(pivot[column].into(), modulus.into()) as u8;
            pivot.iter_mut().for_each(|entry| *entry = *entry * inverse % modulus);
            for row in rows.iter_mut().filter(|row| !row.is_empty()) {
                while row[column] != 0 {
                    add(&mut row[column..], &pivot[column..], modulus);
                }
            }
            rows[bound.len()] = pivot;
            bound.push(column);
        }
        if rows[bound.len()..].iter().any(|row| row[unknowns] != 0) {
            let mut weightings = Weightings::new(self.vars.len(), modulus.into());
            self.presses.iter().try_for_each(|press| budget.check().map(|()| weightings.require(&press.vector)))?;
            let target: Sparse = self.target.iter().map(|&target| target.into()).enumerate().collect();
            return Ok(Err(weightings.separating(&[target]).flatten().unwrap_or_default().to_vec()));
        }
        let column = |column: usize| rows[..bound.len()].iter().map(move |row| row[column]);
        let offsets =
            free.iter().map(|&free| column(free).map(|entry| (modulus - entry) % modulus).collect()).collect();
        let (base, order) = (column(unknowns).collect(), [&bound[..], &free[..]].concat());
        let prices = order.iter().map(|&press| self.presses[press].price).collect();
        Ok(Ok(Solutions { modulus, order, prices, base, offsets, next_total: 0, tried: 1, best: None }))
    }

    /// What weights of the variables prove. They are named only where the goal has no other case.
    pub fn invariant(&self, model: &Model, weights: &[u16], is_only: bool) -> Invariant {
        let modulus = u16::from(self.modulus);
        let facts = self.vars.iter().zip(weights).flat_map(|(&var, &weight)| {
            let values = model.domains[var as usize].iter().zip(0..);
            values.map(move |(value, residue)| (model.change(var, value.into()), weight * residue % modulus))
        });
        Invariant::Sum { modulus, weights: facts.filter(|fact| is_only && fact.1 != 0).collect() }
    }

    /// Makes each press so many times, in any order that is legal, if that ends in a goal.
    pub fn play(&self, model: &Model, mut left: Vec<usize>) -> Option<(Route, Price)> {
        let (ops, mut values) = (model.flat()?, model.start.clone());
        let (mut route, mut price) = (Route::new(), Price::ZERO);
        let apply = |op: &Op, values: &[u64]| {
            op.tests.iter().all(|&(var, allowed)| allowed.has(values[var as usize] as Value)).then_some(())?;
            let mut after = values.to_vec();
            let written = written(model, op, &|var| values[var as usize]).ok()?;
            op.writes.iter().zip(written).for_each(|(write, value)| after[write.0 as usize] = value);
            (model.never.holds(&|var| after[var as usize]) == Ok(false)).then_some(after)
        };
        while !left.is_empty() {
            let (nth, after) = left.iter().enumerate().find_map(|(nth, &press)| {
                let press = &self.presses[press];
                let mut cheapest =
                    press.ops.iter().map(|&op| &ops[op]).filter(|op| op.cost.fixed() == Some(press.price.cost));
                Some((nth, cheapest.find_map(|op| apply(op, &values))?))
            })?;
            price = price + self.presses[left.remove(nth)].price;
            route.push(model.difference(&values, &after));
            values = after;
        }
        (model.goal.holds(&|var| values[var as usize]) == Ok(true)).then_some((route, price))
    }
}

fn add(sum: &mut [u8], addend: &[u8], modulus: u8) {
    for (sum, addend) in sum.iter_mut().zip(addend) {
        *sum = (*sum + addend).min((*sum + addend).wrapping_sub(modulus));
    }
}

/// All solutions of a system, tried by how many of the free presses they make.
pub struct Solutions {
    modulus: u8,
    /// The presses: first those that the others determine, and then the free ones.
    order: Vec<usize>,
    prices: Vec<Price>,
    /// How often each of the former is made if no free one is, and what each free one adds to that.
    base: Vec<u8>,
    offsets: Vec<Vec<u8>>,
    /// All with fewer free presses have been tried.
    next_total: usize,
    /// How many had the last total.
    tried: u64,
    best: Option<(Price, Vec<u8>)>,
}

impl Solutions {
    pub fn freedom(&self) -> usize {
        self.offsets.len()
    }

    /// No solution of the equations has a lower price.
    pub fn bound(&self) -> Price {
        let best = self.best.as_ref().map_or(Price::ZERO, |best| best.0);
        let cheapest = self.prices[self.base.len()..].iter().min().map_or(0, |price| price.cost);
        let is_open = self.next_total <= self.freedom() * usize::from(self.modulus - 1);
        if is_open { best.min(Price::of_moves(self.next_total, cheapest)) } else { best }
    }

    pub fn is_done(&self) -> bool {
        self.best.as_ref().is_some_and(|best| best.0 == self.bound())
    }

    /// The work of the next [`Solutions::widen`], about.
    pub fn work(&self) -> u64 {
        let growth =
            (self.freedom() * usize::from(self.modulus - 1)).saturating_sub(self.next_total) / self.next_total.max(1);
        self.tried.saturating_mul(growth as u64 + 1).saturating_mul(self.base.len() as u64 + 32) / 512 + 1
    }

    /// Tries all with one more free press. True if one of them is the best so far.
    pub fn widen(&mut self, budget: &Budget) -> Result<bool, Stop> {
        let before = self.best.as_ref().map(|best| best.0);
        let mut times = vec![[self.base.clone(), vec![0; self.freedom()]].concat(); self.next_total + 1];
        self.tried = 0;
        self.extend(&mut times, 0, self.prices.iter().all_equal(), budget)?;
        self.next_total += 1;
        Ok(self.best.as_ref().map(|best| best.0) != before)
    }

    /// `times` has room for a solution after each press that is still to be added, from the `first` free one on.
    fn extend(&mut self, times: &mut [Vec<u8>], first: usize, is_even: bool, budget: &Budget) -> Result<(), Stop> {
        let (own, later) = times.split_first_mut().expect("there is room for the last");
        if later.is_empty() {
            self.tried += 1;
            let moves = own.iter().map(|&times| u32::from(times)).sum::<u32>().into();
            let cost = match self.prices.first() {
                Some(each) if is_even => each.cost * moves,
                _ => own.iter().zip(&self.prices).map(|(&times, price)| price.cost * u64::from(times)).sum(),
            };
            if self.best.as_ref().is_none_or(|best| Price { cost, moves } < best.0) {
                self.best = Some((Price { cost, moves }, own.clone()));
            }
            return if self.tried.is_multiple_of(4096) { budget.count(4096) } else { Ok(()) };
        }
        for free in first..=self.freedom() - later.len().div_ceil(usize::from(self.modulus - 1)) {
            if own[self.base.len() + free] + 1 < self.modulus {
                later[0].copy_from_slice(own);
                later[0][self.base.len() + free] += 1;
                add(&mut later[0], &self.offsets[free], self.modulus);
                self.extend(later, free, is_even, budget)?;
            }
        }
        Ok(())
    }

    /// The presses of the best so far, each as often as it is made.
    pub fn best(&self) -> Vec<usize> {
        let times = self.best.iter().flat_map(|best| &best.1).zip(&self.order);
        times.flat_map(|(&times, &press)| std::iter::repeat_n(press, times.into())).sorted().collect()
    }
}
