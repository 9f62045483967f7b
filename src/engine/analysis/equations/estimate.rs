//! The cheapest solution of the equations from any state, as an estimate: for levels in which it matters when a move is
//! legal.

use super::solutions::add;
use super::{Equations, residue};
use crate::engine::model::{Model, Value, Var};
use crate::search::{Allowance, Price};

/// Each state tries every solution, so there must be no more than this.
const MOST_SOLUTIONS: usize = 1 << 10;

/// A solution is linear in what is left to add, so it is the sum of a column for each variable.
pub struct LinearBound {
    modulus: u8,
    /// Each variable, the residue that the goal wants, and the presses that adding one to it takes.
    columns: Vec<(Var, u8, Vec<u8>)>,
    /// For each press that the others determine, and then for each free one. The rest of a vector must come to zero.
    prices: Vec<Price>,
    /// Every combination of presses that changes nothing.
    kernel: Vec<Vec<u8>>,
}

impl LinearBound {
    /// `None` unless the modulus is a prime and the solutions are few.
    pub fn new(equations: &Equations, model: &Model, allowance: &Allowance) -> Option<LinearBound> {
        let Equations { modulus, vars, presses, .. } = equations;
        let (modulus, unknowns) = (*modulus, presses.len());
        if !equations.is_prime() {
            return None;
        }
        allowance.spend(4 * equations.work())?;
        let unit = |row: usize| (0..unknowns + vars.len()).map(|column| u8::from(column == unknowns + row)).collect();
        let mut rows: Vec<Vec<u8>> = (0..vars.len()).map(unit).collect();
        let (bound, free) = equations.eliminate(&mut rows, &|| allowance.spend(1).ok_or(())).ok()?;
        usize::from(modulus).checked_pow(free.len() as u32).filter(|&count| count <= MOST_SOLUTIONS)?;

        let (solved, checks) = rows.split_at(bound.len());
        let column = |column: usize| {
            let (solved, checks) = (solved.iter().map(|row| row[column]), checks.iter().map(|row| row[column]));
            solved.chain(free.iter().map(|_| 0)).chain(checks).collect::<Vec<u8>>()
        };
        let mut kernel = vec![vec![0; unknowns]];
        for (nth, &press) in free.iter().enumerate() {
            let mut step: Vec<u8> = column(press)[..unknowns].iter().map(|entry| (modulus - entry) % modulus).collect();
            step[bound.len() + nth] = 1;
            for known in 0..kernel.len() * usize::from(modulus - 1) {
                let mut next = kernel[known].clone();
                add(&mut next, &step, modulus);
                kernel.push(next);
            }
        }

        let mut columns = Vec::new();
        for (row, &var) in vars.iter().enumerate() {
            let wanted = (residue(model, var, model.start[var as usize] as Value)? + equations.target[row]) % modulus;
            columns.push((var, wanted, column(unknowns + row)));
        }
        let prices = bound.iter().chain(&free).map(|&press| presses[press].price).collect();
        Some(LinearBound { modulus, columns, prices, kernel })
    }

    /// Of judging one state.
    pub fn work(&self) -> u64 {
        1 + ((self.columns.len() + self.kernel.len()) * self.prices.len().div_ceil(32)) as u64 / 16
    }

    /// For a state that is given as a value for each variable. `None` if the equations have no solution.
    pub fn estimate(&self, model: &Model, values: &[u64]) -> Option<Price> {
        let (modulus, mut base) = (self.modulus, vec![0; self.columns[0].2.len()]);
        for (var, wanted, column) in &self.columns {
            let now = residue(model, *var, values[*var as usize] as Value).unwrap_or(0);
            (0..(wanted + modulus - now) % modulus).for_each(|_| add(&mut base, column, modulus));
        }
        let (base, checks) = base.split_at(self.prices.len());
        if checks.iter().any(|&rest| rest != 0) {
            return None;
        }

        let is_even = self.prices.windows(2).all(|pair| pair[0] == pair[1]);
        let mut times = base.to_vec();
        let price = |idle: &Vec<u8>| {
            times.copy_from_slice(base);
            add(&mut times, idle, modulus);
            let moves = times.iter().map(|&times| u32::from(times)).sum::<u32>().into();
            let cost = match self.prices.first() {
                Some(each) if is_even => each.cost * moves,
                _ => times.iter().zip(&self.prices).map(|(&times, price)| price.cost * u64::from(times)).sum(),
            };
            Price { cost, moves }
        };
        self.kernel.iter().map(price).min()
    }
}
