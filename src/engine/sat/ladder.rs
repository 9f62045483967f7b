//! Integers in the order encoding, added by the generalised totalizer (Joshi, Martins and Manquinho, 2015).

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Unfit;
use super::formula::{Formula, Lit};

/// Adding two numbers takes two clauses for each pair of their values.
const MOST_PAIRS: usize = 1 << 17;

/// The values that a number may have, ascending, each with a literal that holds where the number is at least that.
#[derive(Clone)]
pub struct Ladder(Vec<(i64, Lit)>);

impl Ladder {
    pub fn constant(value: i64, formula: &Formula) -> Ladder {
        Ladder(vec![(value, formula.truth)])
    }

    pub fn of_condition(holds: Lit, formula: &Formula) -> Ladder {
        Ladder(vec![(0, formula.truth), (1, holds)])
    }

    /// Exactly one of the cases holds.
    pub fn of_cases(cases: impl IntoIterator<Item = (i64, Lit)>, formula: &mut Formula) -> Ladder {
        let mut by_value: BTreeMap<i64, Vec<Lit>> = BTreeMap::new();
        cases.into_iter().for_each(|(value, holds)| by_value.entry(value).or_default().push(holds));
        let Some((least, at_least)) = by_value.pop_first() else { return Ladder::constant(0, formula) };

        let (mut rungs, mut above) = (Vec::new(), !formula.truth);
        for (value, cases) in by_value.into_iter().rev() {
            cases.iter().for_each(|&case| formula.add([!case, !above]));
            above = formula.any(cases.into_iter().chain([above]));
            rungs.push((value, above));
        }
        at_least.iter().for_each(|&case| formula.add([!case, !above]));
        formula.add(at_least.into_iter().chain([above]));
        rungs.push((least, formula.truth));
        rungs.reverse();
        Ladder(rungs)
    }

    /// Any number of a range.
    pub fn unknown(low: i64, high: i64, formula: &mut Formula) -> Ladder {
        Ladder::fresh((low..=high).collect(), formula)
    }

    fn fresh(values: Vec<i64>, formula: &mut Formula) -> Ladder {
        let mut rungs = vec![(values[0], formula.truth)];
        for (below, &value) in values[1..].iter().enumerate() {
            let rung = formula.fresh();
            formula.add([!rung, rungs[below].1]);
            rungs.push((value, rung));
        }
        Ladder(rungs)
    }

    pub fn least(&self) -> i64 {
        self.0[0].0
    }

    pub fn greatest(&self) -> i64 {
        self.0[self.0.len() - 1].0
    }

    pub fn at_least(&self, value: i64) -> Lit {
        self.rung(self.0.partition_point(|rung| rung.0 < value))
    }

    fn rung(&self, nth: usize) -> Lit {
        self.0.get(nth).map_or(!self.0[0].1, |rung| rung.1)
    }

    /// Each value, with a literal that holds where the number is just that.
    pub fn cases(&self, formula: &mut Formula) -> Vec<(i64, Lit)> {
        (0..self.0.len()).map(|nth| (self.0[nth].0, formula.all([self.rung(nth), !self.rung(nth + 1)]))).collect()
    }

    /// The factor is not zero.
    pub fn times(&self, factor: i64) -> Ladder {
        let rungs = 0..self.0.len();
        Ladder(match factor > 0 {
            true => rungs.map(|nth| (self.0[nth].0 * factor, self.rung(nth))).collect(),
            false => rungs.rev().map(|nth| (self.0[nth].0 * factor, !self.rung(nth + 1))).collect(),
        })
    }

    /// The sum, counted no further than `span` above the least that it can be.
    pub fn sum(parts: &[Ladder], span: i64, formula: &mut Formula) -> Result<Ladder, Unfit> {
        match parts {
            [] => Ok(Ladder::constant(0, formula)),
            [only] => Ok(only.clone()),
            _ => {
                let (left, right) = parts.split_at(parts.len() / 2);
                Ladder::sum(left, span, formula)?.plus(&Ladder::sum(right, span, formula)?, span, formula)
            }
        }
    }

    fn plus(&self, other: &Ladder, span: i64, formula: &mut Formula) -> Result<Ladder, Unfit> {
        if let ([(constant, _)], rungs) | (rungs, [(constant, _)]) = (&self.0[..], &other.0[..]) {
            return Ok(Ladder(rungs.iter().map(|&(value, rung)| (value + constant, rung)).collect()));
        }
        if self.0.len() * other.0.len() > MOST_PAIRS {
            return Err(Unfit::TooLarge);
        }
        formula.make_room(2 * self.0.len() * other.0.len())?;

        let ceiling = (self.least() + other.least()).saturating_add(span);
        let pairs = || (0..self.0.len()).cartesian_product(0..other.0.len());
        let total = |(own, theirs): (usize, usize)| (self.0[own].0 + other.0[theirs].0).min(ceiling);
        let sum = Ladder::fresh(pairs().map(total).sorted_unstable().dedup().collect(), formula);
        for (own, theirs) in pairs() {
            let value = total((own, theirs));
            let is_implied = own > 0 && total((own - 1, theirs)) == ceiling;
            if !is_implied {
                formula.add([!self.rung(own), !other.rung(theirs), sum.at_least(value)]);
            }
            if value < ceiling {
                formula.add([self.rung(own + 1), other.rung(theirs + 1), !sum.at_least(value + 1)]);
            }
        }
        Ok(sum)
    }
}

/// A sum that is written down from the nearer end, and only as far as it is asked about.
pub struct Total {
    parts: Vec<Ladder>,
    least: i64,
    greatest: i64,
    /// The sum with its span, and the negated sum with its own.
    counted: [Option<(i64, Ladder)>; 2],
}

impl Total {
    pub fn new(parts: Vec<Ladder>) -> Total {
        let (least, greatest) = (parts.iter().map(Ladder::least).sum(), parts.iter().map(Ladder::greatest).sum());
        Total { parts, least, greatest, counted: [None, None] }
    }

    pub fn at_least(&mut self, value: i64, formula: &mut Formula) -> Result<Lit, Unfit> {
        if value <= self.least || value > self.greatest {
            return Ok(formula.constant(value <= self.least));
        }

        let spans = [value - self.least, self.greatest - value + 1];
        let is_counted = |end: &usize| self.counted[*end].as_ref().is_some_and(|known| known.0 >= spans[*end]);
        match (0..2).find(is_counted).unwrap_or(usize::from(spans[1] < spans[0])) {
            0 => Ok(self.count(0, spans[0], formula)?.at_least(value)),
            _ => Ok(!self.count(1, spans[1], formula)?.at_least(1 - value)),
        }
    }

    pub fn whole(&mut self, formula: &mut Formula) -> Result<Ladder, Unfit> {
        self.count(0, self.greatest - self.least, formula).cloned()
    }

    fn count(&mut self, end: usize, span: i64, formula: &mut Formula) -> Result<&Ladder, Unfit> {
        let counted = match self.counted[end].take() {
            Some(known) if known.0 >= span => known,
            known => {
                // One more serves the other half of an equation.
                let span = (span + 1).max(known.map_or(0, |known| 2 * known.0));
                let parts = self.parts.iter().map(|part| part.times([1, -1][end])).collect_vec();
                (span, Ladder::sum(&parts, span, formula)?)
            }
        };
        Ok(&self.counted[end].insert(counted).1)
    }
}
