//! Solves a pattern's condition for the row or column of a cell, so that the other cells need not be tried.

use itertools::Itertools;

use super::board::Board;
use super::numbers::Operand;
use super::{Compiler, conjuncts};
use crate::host::Stop;
use crate::puzzle::rules::Binding;
use crate::puzzle::{Axis, Bracket, Comparison, Condition, Item, Number, Operation, Operator, Part};

/// Numbers, each with 1 or -1.
type Sum<T> = Vec<(i64, T)>;

/// That a row or column is a sum of known numbers, perhaps only modulo another.
pub struct Equation<T> {
    pub axis: Axis,
    sum: Sum<T>,
    modulus: Option<T>,
}

/// The rows or columns that an equation leaves, from 1.
#[derive(Clone, Copy)]
pub struct Sieve {
    pub axis: Axis,
    pub first: i64,
    step: Option<i64>,
}

fn add_chain<'a>(first: &'a Number, operations: &'a [Operation], sign: i64, sum: &mut Sum<&'a Number>) -> Option<()> {
    add(first, sign, sum);
    for one in operations {
        match one.operator {
            Operator::Add => add(&one.operand, sign, sum),
            Operator::Subtract => add(&one.operand, -sign, sum),
            _ => return None,
        }
    }
    Some(())
}

fn add<'a>(number: &'a Number, sign: i64, sum: &mut Sum<&'a Number>) {
    let before = sum.len();
    if !matches!(number, Number::Arithmetic(first, rest) if add_chain(first, rest, sign, sum).is_some()) {
        sum.truncate(before);
        sum.push((sign, number));
    }
}

impl<'a> Equation<&'a Number> {
    /// What a condition asks of the cell that an item binds. `open` are the brackets that are not laid yet.
    pub fn of(condition: &'a Condition, item: &Item, open: &[Bracket]) -> Option<Equation<&'a Number>> {
        let Condition::Compare(Comparison::Equal, pair) = condition else { return None };
        let is_open = |number: &Number| conjuncts::waits_for(Part::Number(number), open);
        let (own, other) = if is_open(&pair[0]) { (&pair[0], &pair[1]) } else { (&pair[1], &pair[0]) };
        let (mut sum, mut modulus) = (Vec::new(), None);
        match own {
            Number::Arithmetic(first, operations)
                if let [rest @ .., Operation { operator: Operator::Remainder, operand, .. }] = &operations[..] =>
            {
                add_chain(first, rest, 1, &mut sum)?;
                modulus = Some(Some(operand).filter(|operand| !is_open(operand))?);
            }
            _ => add(own, 1, &mut sum),
        }
        add(other, -1, &mut sum);
        let unknown = sum.extract_if(.., |term| is_open(term.1)).exactly_one().ok()?;
        let (sign, &Number::Corner(axis, variable)) = unknown else { return None };
        sum.iter_mut().for_each(|term| term.0 *= -sign);
        conjuncts::bound_by(item).contains(&variable).then_some(Equation { axis, sum, modulus })
    }

    pub fn is_exact(&self) -> bool {
        self.modulus.is_none()
    }
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn equation(&mut self, equation: Equation<&'a Number>) -> Result<Equation<Operand<'a>>, Stop> {
        Ok(Equation {
            axis: equation.axis,
            sum: equation.sum.into_iter().map(|(sign, term)| self.number(term).map(|own| (sign, own))).try_collect()?,
            modulus: equation.modulus.map(|number| self.number(number)).transpose()?,
        })
    }
}

impl Equation<Operand<'_>> {
    /// `None` if a number has no value or may overflow a sum. That is left to the condition, which knows what it means.
    #[inline]
    pub fn solve(&self, board: Board, variables: &mut [Binding]) -> Option<Sieve> {
        let mut small = |number: &Operand| i32::try_from(number.value(board, variables).ok()?).ok().map(i64::from);
        let total = self.sum.iter().try_fold(0, |total, (sign, term)| Some(total + sign * small(term)?))?;
        let Some(modulus) = &self.modulus else { return Some(Sieve { axis: self.axis, first: total, step: None }) };
        let step = small(modulus).filter(|&step| step > 0)?;
        Some(Sieve { axis: self.axis, first: (total - 1).rem_euclid(step) + 1, step: Some(step) })
    }
}

impl Sieve {
    /// `place` counts from 0.
    #[inline]
    pub fn passes(self, place: (usize, usize)) -> bool {
        let beyond = self.axis.of(place) + 1 - self.first;
        beyond == 0 || self.step.is_some_and(|step| beyond >= step && beyond % step == 0)
    }
}
