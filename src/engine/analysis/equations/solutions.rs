//! The solutions of a system of equations, searched for the cheapest.

use std::ops::Range;

use itertools::Itertools;

use crate::host::{Budget, Stop};
use crate::search::Price;

pub(super) fn add(sum: &mut [u8], addend: &[u8], modulus: u8) {
    for (sum, addend) in sum.iter_mut().zip(addend) {
        *sum = (*sum + addend).min((*sum + addend).wrapping_sub(modulus));
    }
}

/// All solutions of a system, tried by how many of the free presses they make.
pub struct Solutions {
    pub(super) modulus: u8,
    /// The presses: first those that the others determine, and then the free ones.
    pub(super) order: Vec<usize>,
    pub(super) prices: Vec<Price>,
    /// How often each of the former is made if no free one is, and what each free one adds to that.
    pub(super) base: Vec<u8>,
    /// The part of those that stands for no press and must come to zero. Modulo a prime there is none.
    pub(super) checks: Range<usize>,
    pub(super) offsets: Vec<Vec<u8>>,
    /// All with fewer free presses have been tried.
    pub(super) next_total: usize,
    /// How many had the last total.
    pub(super) tried: u64,
    pub(super) best: Option<(Price, Vec<u8>)>,
}

impl Solutions {
    pub fn freedom(&self) -> usize {
        self.offsets.len()
    }

    /// No solution of the equations has a lower price. `None` if they have none.
    pub fn bound(&self) -> Option<Price> {
        let cheapest = self.prices[self.base.len()..].iter().min().map_or(0, |price| price.cost);
        let is_open = self.next_total <= self.freedom() * usize::from(self.modulus - 1);
        let untried = is_open.then(|| Price::of_moves(self.next_total, cheapest));
        self.best.as_ref().map(|best| best.0).into_iter().chain(untried).min()
    }

    pub fn is_done(&self) -> bool {
        self.best.as_ref().map(|best| best.0) == self.bound()
    }

    /// The work of the next [`Solutions::widen`], about.
    pub fn work(&self) -> u64 {
        let growth =
            (self.freedom() * usize::from(self.modulus - 1)).saturating_sub(self.next_total) / self.next_total.max(1);
        self.tried.saturating_mul(growth as u64 + 1).saturating_mul(self.base.len() as u64 + 32) / 512 + 1
    }

    /// Tries all with one more free press. Gives the price if one of them is the best so far.
    pub fn widen(&mut self, budget: &Budget) -> Result<Option<Price>, Stop> {
        let before = self.best.as_ref().map(|best| best.0);
        let mut times = vec![[self.base.clone(), vec![0; self.freedom()]].concat(); self.next_total + 1];
        self.tried = 0;
        self.extend(&mut times, 0, self.prices.iter().all_equal(), budget)?;
        self.next_total += 1;
        Ok(self.best.as_ref().map(|best| best.0).filter(|&price| Some(price) != before))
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
            let is_solution = || own[self.checks.clone()].iter().all(|&rest| rest == 0);
            if self.best.as_ref().is_none_or(|best| Price { cost, moves } < best.0) && is_solution() {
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
