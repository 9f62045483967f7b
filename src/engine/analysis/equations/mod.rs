//! Moves as vectors modulo a small number, as in Lights Out. The order of such moves does not matter, only how often
//! each is made. Whether a move is legal is left out, so the cheapest solution of the equations is a lower bound.

mod estimate;
mod solutions;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;

use super::sums::{Sparse, Weightings};
use super::{Case, Facts, Instances, Invariant, Rations};
use crate::engine::core::Route;
use crate::engine::model::{Model, Op, Source, Value, Values, Var};
use crate::host::{Budget, Stop};
use crate::search::{Allowance, Price};
pub use estimate::LinearBound;
pub use solutions::Solutions;
use solutions::add;

/// None has more than two prime factors.
const MODULI: RangeInclusive<u8> = 2..=13;
const MOST_SYSTEMS: usize = 16;
/// Of ways to spend the rations, and of the equations of them all.
const MOST_WAYS: usize = 1 << 13;
const MOST_ROWS: usize = 1 << 20;
/// Of equations, and of unknowns.
const MOST: usize = 4096;

/// One equation for each variable that the goal fixes. A value stands for its place among those of its variable.
#[derive(Clone)]
pub struct Equations {
    pub modulus: u8,
    vars: Vec<Var>,
    /// What must be added to each.
    target: Vec<u8>,
    presses: Arc<[Press]>,
    /// Rationed presses that are made besides, and that the target allows for.
    spent: Vec<Press>,
}

/// The ops that add the same vector.
#[derive(Clone)]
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
    let difference =
        |old, new| Some((residue(model, write.0, new)? + modulus - residue(model, write.0, old)?) % modulus);
    if let Source::Const(new) = write.1 {
        return difference(op.allowed(write.0, &model.domains).only()?, new);
    }
    let alone = Op { tests: op.tests.clone(), writes: [write.clone()].into_iter().collect(), ..Op::default() };
    let instances = Instances::of(model, &alone).filter(|instances| instances.combinations() <= 256)?;
    let mut addends = Vec::new();
    let is_harmless = instances.each(|before, after| addends.push(difference(before[0], after[0])));
    addends.into_iter().all_equal_value().ok().flatten().filter(|_| is_harmless)
}

impl Equations {
    /// Whether a level is large, and only turns dials of one size.
    pub fn are_likely(model: &Model, Facts { counts, .. }: &Facts) -> bool {
        const MANY_OPS: usize = 1 << 8;
        let size = || model.live_vars().map(|var| model.domains[var as usize].len() as u8).all_equal_value();
        model.moves.len() >= MANY_OPS
            && counts.conserved.is_empty()
            && counts.may_rise == counts.may_fall
            && size().is_ok_and(|size| MODULI.contains(&size))
    }

    /// A system for each way to meet the goal.
    pub fn of(model: &Model, facts: &Facts, allowance: &Allowance) -> Option<Vec<Equations>> {
        let ops = model.flat().filter(|ops| ops.iter().all(|op| op.terms().all(|term| !term.may_fault())))?;
        let is_dial = |var: Var| MODULI.contains(&(model.domains[var as usize].len() as u8));
        if ops.len() > 64 * MOST || !model.live_vars().any(is_dial) {
            return None;
        }
        let mut cases = facts.goal.cases(model);
        if cases.iter().any(Case::is_empty) {
            let case =
                |goal: &Vec<u64>| model.live_vars().map(|var| (var, Values::of(goal[var as usize] as Value))).collect();
            cases = facts.goals(model)?.iter().map(case).collect();
        }
        if !(1..=MOST_SYSTEMS).contains(&cases.len()) {
            return None;
        }
        cases.iter().map(|case| Equations::new(model, ops, case, allowance)).collect()
    }

    fn new(model: &Model, ops: &[Op], case: &Case, allowance: &Allowance) -> Option<Equations> {
        let size = |var: Var| model.domains[var as usize].len();
        let fixed =
            case.iter().filter_map(|(&var, &values)| Some((var, (values & model.domains[var as usize]).only()?)));
        let fixed = fixed.filter(|own| model.vocabulary.wide(own.0).is_none());
        let count = |modulus: &u8| fixed.clone().filter(|own| size(own.0) == usize::from(*modulus)).count();
        let modulus = MODULI.max_by_key(count).filter(|modulus| (1..=MOST).contains(&count(modulus)))?;
        let (vars, wanted): (Vec<Var>, Vec<Value>) = fixed.filter(|own| size(own.0) == usize::from(modulus)).unzip();
        let target = vars.iter().zip(wanted).map(|(&var, wanted)| {
            let start = residue(model, var, model.start[var as usize] as Value)?;
            Some((residue(model, var, wanted)? + modulus - start) % modulus)
        });
        let target = target.collect::<Option<_>>()?;
        let mut presses: BTreeMap<Sparse, Vec<usize>> = BTreeMap::new();
        for (index, op) in ops.iter().enumerate() {
            allowance.spend(op.writes.len() as u64 * u64::from(modulus))?;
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
        (presses.len() <= MOST).then_some(Equations {
            modulus,
            vars,
            target,
            presses: presses.into(),
            spent: Vec::new(),
        })
    }

    /// A system without the rationed presses for each way to spend the rations, if there are any and the ways are few.
    pub fn by_rations(&self, rations: &Rations) -> Option<Vec<Equations>> {
        let is_rationed = |press: &Press| press.ops.iter().all(|&op| rations.is_spent_by(op));
        let (rationed, usual): (Vec<Press>, Vec<Press>) = self.presses.iter().cloned().partition(is_rationed);
        let ways = (0..=rations.most).flat_map(|count| rationed.iter().combinations_with_replacement(count));
        let ways = ways.take(MOST_WAYS + 1).collect_vec();
        if rationed.is_empty() || ways.len() * self.vars.len() > MOST_ROWS || ways.len() > MOST_WAYS {
            return None;
        }

        let (modulus, presses) = (self.modulus, Arc::<[Press]>::from(usual));
        let system = |spent: Vec<&Press>| {
            let mut target = self.target.clone();
            for &(row, addend) in spent.iter().flat_map(|press| &press.vector) {
                target[row] = (target[row] + modulus - addend as u8) % modulus;
            }
            let (vars, spent) = (self.vars.clone(), spent.into_iter().cloned().collect());
            Equations { modulus, vars, target, presses: presses.clone(), spent }
        };
        Some(ways.into_iter().map(system).collect())
    }

    /// What is paid besides a solution.
    pub fn spent_price(&self) -> Price {
        self.spent.iter().fold(Price::ZERO, |sum, press| sum + press.price)
    }

    pub fn presses(&self) -> usize {
        self.presses.len()
    }

    /// The work of [`Equations::solve`].
    pub fn work(&self) -> u64 {
        (self.vars.len().pow(2) * self.presses.len() / 8192) as u64 + 1
    }

    fn is_prime(&self) -> bool {
        (2..self.modulus).all(|factor| !self.modulus.is_multiple_of(factor))
    }

    /// Gauss–Jordan elimination. The rows come with zeros for the presses, and then their right sides. Gives the presses
    /// that the first rows determine, and the free ones.
    fn eliminate<E>(
        &self,
        rows: &mut [Vec<u8>],
        check: &dyn Fn() -> Result<(), E>,
    ) -> Result<(Vec<usize>, Vec<usize>), E> {
        let (modulus, unknowns) = (self.modulus, self.presses.len());
        for (column, press) in self.presses.iter().enumerate() {
            press.vector.iter().for_each(|&(row, addend)| rows[row][column] = addend as u8);
        }
        let inverse = |entry: u8| (1..modulus).find(|other| entry * other % modulus == 1);
        let is_prime = self.is_prime();
        let (mut bound, mut free) = (Vec::new(), Vec::new());
        for column in 0..unknowns {
            check()?;
            let open = (bound.len()..rows.len()).filter(|&row| rows[row][column] != 0);
            let open = open.unique_by(|&row| rows[row][column]).collect_vec();
            let is_unit = |entry: u8| inverse(entry % modulus).is_some();
            let mut pairs = open.iter().copied().cartesian_product(open.iter().copied());
            let found = open.iter().copied().find(|&row| is_unit(rows[row][column])).or_else(|| {
                let (row, other) = pairs.find(|&(a, b)| is_unit(rows[a][column] + rows[b][column]))?;
                let other = rows[other].clone();
                add(&mut rows[row], &other, modulus);
                Some(row)
            });
            let Some(found) = found else {
                free.push(column);
                continue;
            };
            rows.swap(found, bound.len());
            let mut pivot = std::mem::take(&mut rows[bound.len()]);
            let inverse = inverse(pivot[column]).unwrap_or(1);
            pivot.iter_mut().for_each(|entry| *entry = *entry * inverse % modulus);
            let first = if is_prime { column } else { 0 };
            for row in rows.iter_mut().filter(|row| !row.is_empty()) {
                while row[column] != 0 {
                    add(&mut row[first..], &pivot[first..], modulus);
                }
            }
            rows[bound.len()] = pivot;
            bound.push(column);
        }
        Ok((bound, free))
    }

    /// Without a solution, it may give a weight for each variable that shows so.
    pub fn solve(&self, budget: &Budget) -> Result<Result<Solutions, Vec<u16>>, Stop> {
        let (modulus, unknowns) = (self.modulus, self.presses.len());
        let _memory = budget.reserve(2 * self.vars.len() * (unknowns + self.vars.len()))?;
        let mut rows: Vec<Vec<u8>> =
            self.target.iter().map(|&target| [vec![0; unknowns], vec![target]].concat()).collect();
        let (bound, free) = self.eliminate(&mut rows, &|| budget.check())?;
        let mut left = rows.split_off(bound.len());
        left.retain(|row| row.iter().any(|&entry| entry != 0));
        if left.iter().any(|row| row[..unknowns].iter().all(|&entry| entry == 0)) {
            return Ok(Err(if self.is_prime() { self.refutation(budget)? } else { Vec::new() }));
        }
        let checks = rows.len()..rows.len() + left.len();
        rows.extend(left);
        let column = |column: usize| rows.iter().map(move |row| row[column]);
        let offsets =
            free.iter().map(|&free| column(free).map(|entry| (modulus - entry) % modulus).collect()).collect();
        let (base, order) = (column(unknowns).collect(), [bound, vec![0; checks.len()], free].concat());
        let prices = order.iter().map(|&press| self.presses[press].price).collect();
        Ok(Ok(Solutions { modulus, order, prices, base, checks, offsets, next_total: 0, tried: 1, best: None }))
    }

    fn refutation(&self, budget: &Budget) -> Result<Vec<u16>, Stop> {
        let mut weightings = Weightings::new(self.vars.len(), self.modulus.into());
        self.presses.iter().try_for_each(|press| budget.check().map(|()| weightings.require(&press.vector)))?;
        let target: Sparse = self.target.iter().map(|&target| target.into()).enumerate().collect();
        Ok(weightings.separating(&[target]).flatten().unwrap_or_default().to_vec())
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
    pub fn play(&self, model: &Model, presses: Vec<usize>) -> Option<(Route, Price)> {
        let mut left = presses.into_iter().map(|press| &self.presses[press]).chain(&self.spent).collect_vec();
        let (ops, mut values) = (model.flat()?, model.start.clone());
        let (mut route, mut price) = (Route::new(), Price::ZERO);
        let apply = |op: &Op, values: &[u64], cost: u64| {
            let outcome = op.outcome(&model.vocabulary, &|var| values[var as usize]).ok();
            let written = outcome.filter(|outcome| outcome.cost == cost)?.written;
            let mut after = values.to_vec();
            op.writes.iter().zip(written).for_each(|(write, value)| after[write.0 as usize] = value);
            (model.never.holds(&|var| after[var as usize]) == Ok(false)).then_some(after)
        };
        while !left.is_empty() {
            let (nth, after) = left.iter().enumerate().find_map(|(nth, &press)| {
                Some((nth, press.ops.iter().find_map(|&op| apply(&ops[op], &values, press.price.cost))?))
            })?;
            price = price + left.remove(nth).price;
            route.push(model.difference(&values, &after));
            values = after;
        }
        (model.goal.holds(&|var| values[var as usize]) == Ok(true)).then_some((route, price))
    }
}
