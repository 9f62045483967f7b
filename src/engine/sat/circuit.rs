//! Gives an expression its literals, by the Tseitin transformation. It speaks of the state that a solution ends in.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;

use super::Unfit;
use super::expression::{Expr, Expressions, Function, Node};
use super::formula::{Formula, Lit};
use super::ladder::{Ladder, Total};
use crate::engine::model::{Value, Values, Var};

/// Each value of a number, ascending, with the literal that says that it has it.
type Cases = Rc<[(i64, Lit)]>;

/// What the clauses know of a variable.
pub enum Reading {
    /// Values, each with a literal for ending there and one for being there at some time. One of the first holds.
    Listed(Vec<Presence>),
    Counted(Total),
}

#[derive(Clone, Copy)]
pub struct Presence {
    pub value: Value,
    pub at_end: Lit,
    pub ever: Lit,
}

pub struct Circuit<'a> {
    pub formula: Formula<'a>,
    pub expressions: Expressions,
    pub readings: HashMap<Var, Reading>,
    literals: HashMap<Expr, Lit>,
    cases: HashMap<Expr, Cases>,
    totals: HashMap<Expr, Total>,
}

impl<'a> Circuit<'a> {
    pub fn new(formula: Formula<'a>, expressions: Expressions) -> Circuit<'a> {
        let (readings, literals, cases, totals) = Default::default();
        Circuit { formula, expressions, readings, literals, cases, totals }
    }

    pub fn literal(&mut self, condition: Expr) -> Result<Lit, Unfit> {
        if let Some(&known) = self.literals.get(&condition) {
            return Ok(known);
        }
        let literal = match self.expressions.node(condition).clone() {
            Node::Const(value) => self.formula.constant(value != 0),
            Node::In(var, values) => self.ends_within(var, values)?,
            Node::Visits(var, values) => self.visits(var, values),
            Node::AtLeast(number, least) => self.with_total(number, |total, formula| total.at_least(least, formula))?,
            Node::Not(inner) => !self.literal(inner)?,
            Node::All(parts) => {
                let parts: Vec<Lit> = parts.iter().map(|&part| self.literal(part)).try_collect()?;
                self.formula.make_room(parts.len())?;
                self.formula.all(parts)
            }
            Node::Apply(Function::Equal, pair) => {
                let (left, right) = (self.cases(pair[0])?, self.cases(pair[1])?);
                let common = left.iter().filter_map(|a| Some([a.1, right.iter().find(|b| b.0 == a.0)?.1]));
                let agreements = common.map(|both| self.formula.all(both)).collect_vec();
                self.formula.any(agreements)
            }
            Node::Lookup(..) | Node::Wide(_) | Node::Sum(..) | Node::Apply(..) | Node::Opaque(_) => {
                self.with_total(condition, |total, formula| total.at_least(1, formula))?
            }
        };
        self.literals.insert(condition, literal);
        Ok(literal)
    }

    pub fn visits(&mut self, var: Var, values: Values) -> Lit {
        match self.readings.get(&var) {
            Some(Reading::Listed(all)) => {
                self.formula.any(all.iter().filter(|one| values.has(one.value)).map(|one| one.ever))
            }
            Some(Reading::Counted(_)) | None => self.formula.truth,
        }
    }

    pub fn ends_at(&mut self, var: Var, value: u64) -> Result<Lit, Unfit> {
        match self.readings.get_mut(&var) {
            Some(Reading::Counted(total)) => {
                let is_enough = total.at_least(value as i64, &mut self.formula)?;
                let is_greater = total.at_least(value as i64 + 1, &mut self.formula)?;
                Ok(self.formula.all([is_enough, !is_greater]))
            }
            Some(Reading::Listed(_)) | None => self.ends_within(var, Values::of(value as Value)),
        }
    }

    pub fn ends_within(&mut self, var: Var, values: Values) -> Result<Lit, Unfit> {
        match self.readings.get(&var) {
            Some(Reading::Listed(all)) => {
                let (inside, outside): (Vec<&Presence>, Vec<_>) = all.iter().partition(|one| values.has(one.value));
                Ok(match inside.len() <= outside.len() {
                    true => self.formula.any(inside.iter().map(|one| one.at_end)),
                    false => !self.formula.any(outside.iter().map(|one| one.at_end)),
                })
            }
            Some(Reading::Counted(_)) => {
                let cases: Vec<Lit> = values.iter().map(|value| self.ends_at(var, value.into())).try_collect()?;
                Ok(self.formula.any(cases))
            }
            None => Ok(self.formula.constant(self.expressions.domains[var as usize].is_within(values))),
        }
    }

    fn with_total<T>(
        &mut self,
        number: Expr,
        ask: impl FnOnce(&mut Total, &mut Formula) -> Result<T, Unfit>,
    ) -> Result<T, Unfit> {
        if let Node::Wide(var) = self.expressions.node(number)
            && let Some(Reading::Counted(total)) = self.readings.get_mut(var)
        {
            return ask(total, &mut self.formula);
        }
        let total = match self.totals.remove(&number) {
            Some(known) => known,
            None => Total::new(self.parts(number)?),
        };
        ask(self.totals.entry(number).or_insert(total), &mut self.formula)
    }

    /// Numbers that add up to one.
    fn parts(&mut self, number: Expr) -> Result<Vec<Ladder>, Unfit> {
        let only = match self.expressions.node(number).clone() {
            Node::Sum(parts, constant) => {
                let mut ladders = vec![Ladder::constant(constant, &self.formula)];
                for &(part, factor) in parts.iter() {
                    ladders.push(self.with_total(part, Total::whole)?.times(factor));
                }
                return Ok(ladders);
            }
            Node::Const(value) => Ladder::constant(value, &self.formula),
            Node::Wide(_) | Node::Opaque(_) => {
                let (low, high) = self.expressions.bounds(number);
                self.formula.make_room((high - low) as usize)?;
                Ladder::unknown(low, high, &mut self.formula)
            }
            Node::Apply(Function::Equal, _)
            | Node::In(..)
            | Node::Visits(..)
            | Node::AtLeast(..)
            | Node::Not(_)
            | Node::All(_) => Ladder::of_condition(self.literal(number)?, &self.formula),
            Node::Lookup(..) | Node::Apply(..) => {
                Ladder::of_cases(self.cases(number)?.iter().copied(), &mut self.formula)
            }
        };
        Ok(vec![only])
    }

    fn cases(&mut self, number: Expr) -> Result<Cases, Unfit> {
        if let Some(known) = self.cases.get(&number) {
            return Ok(Rc::clone(known));
        }
        let cases: Cases = match self.expressions.node(number).clone() {
            Node::Lookup(var, numbers) => {
                let mut by_number: BTreeMap<i64, Values> = BTreeMap::new();
                for value in self.expressions.domains[var as usize].iter() {
                    let values = by_number.entry(numbers[usize::from(value)]).or_default();
                    *values = *values | Values::of(value);
                }
                by_number
                    .into_iter()
                    .map(|(number, values)| Ok::<_, Unfit>((number, self.ends_within(var, values)?)))
                    .try_collect()?
            }
            Node::Apply(function, arguments) if function != Function::Equal => self.results(function, &arguments)?,
            _ => self.with_total(number, Total::whole)?.cases(&mut self.formula).into(),
        };
        self.cases.insert(number, Rc::clone(&cases));
        Ok(cases)
    }

    /// A function's table: each combination of its arguments implies a result.
    fn results(&mut self, function: Function, arguments: &[Expr]) -> Result<Cases, Unfit> {
        let arguments: Vec<Cases> = arguments.iter().map(|&argument| self.cases(argument)).try_collect()?;
        self.formula
            .make_room(arguments.iter().fold(1, |product: usize, cases| product.saturating_mul(cases.len())))?;

        let mut results: BTreeMap<i64, Lit> = BTreeMap::new();
        for combination in arguments.iter().map(|cases| cases.iter()).multi_cartesian_product() {
            let result = self.expressions.result(function, &combination.iter().map(|case| case.0).collect_vec());
            let follows = *results.entry(result).or_insert_with(|| self.formula.fresh());
            self.formula.add(combination.iter().map(|case| !case.1).chain([follows]));
        }
        let has_one = self.formula.one_of(&results.values().copied().collect_vec());
        self.formula.add([has_one]);
        Ok(results.into_iter().collect())
    }
}
