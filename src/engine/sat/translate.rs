//! Turns a model's terms into expressions. Where a term raises an error, it is taken to have no value.

use std::sync::Arc;

use itertools::Itertools;

use super::expression::{Expr, Expressions, FALSE, Function, Node, TRUE};
use crate::engine::model::{Term, Value, Values, Var};
use crate::puzzle::{Comparison, Operator};

#[derive(Clone, Copy)]
pub struct Partial {
    /// Of no meaning where there is none.
    pub value: Expr,
    pub has_value: Expr,
}

impl Expressions {
    /// That a term has a value, and holds.
    pub fn condition(&mut self, term: &Term) -> Expr {
        match term {
            Term::All(parts) => {
                let parts = parts.iter().map(|part| self.condition(part)).collect_vec();
                self.all(parts)
            }
            Term::Matched(inner) => self.condition(inner),
            _ => {
                let Partial { value, has_value } = self.number(term);
                let holds = self.at_least(value, 1);
                if has_value == TRUE { holds } else { self.all([has_value, holds]) }
            }
        }
    }

    pub fn number(&mut self, term: &Term) -> Partial {
        let total = |value| Partial { value, has_value: TRUE };
        match term {
            Term::Const(value) => total(self.constant(*value)),
            Term::Halt(_) => Partial { value: FALSE, has_value: FALSE },
            &Term::Counter { var, low, high } if high.abs_diff(low) >= Values::LIMIT as u64 => {
                let wide = self.wide(var, high.abs_diff(low));
                total(self.sum([(wide, 1)], low))
            }
            Term::Counter { var, low, .. } => total(self.of_var(*var, |_, value| low.saturating_add(value.into()))),
            Term::Lookup(var, table) => {
                let entry = |value: Value| table.get(usize::from(value)).copied().flatten();
                // Any number will do for a value that has none, and one that is there already makes no further case.
                let filler = self.domains[*var as usize].iter().find_map(entry).unwrap_or(0);
                let value = self.of_var(*var, |_, value| entry(value).unwrap_or(filler));
                Partial { value, has_value: self.of_var(*var, |_, value| entry(value).is_some().into()) }
            }
            Term::In(var, values) => total(self.within(*var, *values)),
            Term::Arithmetic(operator, pair) => self.strict(&pair[..], |own, pair| own.arithmetic(*operator, pair)),
            Term::Compare(Comparison::AtLeast, pair) if pair[1] == Term::Const(i64::MIN) => {
                self.strict(&pair[..1], |_, _| total(TRUE))
            }
            Term::Compare(comparison, pair) => {
                self.strict(&pair[..], |own, pair| total(own.compare(*comparison, pair)))
            }
            Term::Not(inner) => self.strict(std::slice::from_ref(inner), |own, inner| total(own.not(inner[0]))),
            Term::All(parts) => self.in_turn(parts, false),
            Term::Any(parts) => self.in_turn(parts, true),
            Term::Count(parts) => {
                self.strict(parts, |own, parts| total(own.sum(parts.iter().map(|&part| (part, 1)), 0)))
            }
            Term::First(cases) => total(self.first(cases)),
            Term::Matched(inner) => total(self.condition(inner)),
            Term::Ascending(vars, _) => total(self.opaque(term, vars.clone(), (0, 1))),
            Term::If(three) => {
                let [test, yes, no] = three.each_ref().map(|term| self.number(term));
                let has_branch = self.choice(test.value, yes.has_value, no.has_value);
                Partial {
                    value: self.choice(test.value, yes.value, no.value),
                    has_value: self.all([test.has_value, has_branch]),
                }
            }
            Term::Apply(table, keys) => {
                let index = index_in(&mut self.tables, Arc::clone(table), Arc::ptr_eq);
                self.strict(keys, |own, keys| Partial {
                    value: own.apply(Function::Entry(index), keys),
                    has_value: own.apply(Function::HasEntry(index), keys),
                })
            }
            Term::Body(_) => {
                let reads = reads(term);
                total(self.opaque(term, reads, (0, self.domains.len() as i64)))
            }
        }
    }

    /// A function that needs the values of all its arguments.
    fn strict(&mut self, arguments: &[Term], function: impl FnOnce(&mut Expressions, &[Expr]) -> Partial) -> Partial {
        let arguments = arguments.iter().map(|term| self.number(term)).collect_vec();
        let result = function(self, &arguments.iter().map(|one| one.value).collect_vec());
        Partial { has_value: self.all(arguments.iter().chain([&result]).map(|one| one.has_value)), ..result }
    }

    /// Conditions that are worked out only until one has the `decisive` value.
    fn in_turn(&mut self, parts: &[Term], decisive: bool) -> Partial {
        let parts = parts.iter().map(|term| self.number(term)).collect_vec();
        let mut has_value = TRUE;
        for part in parts.iter().rev() {
            if has_value != TRUE {
                let decides = if decisive { part.value } else { self.not(part.value) };
                has_value = self.any([decides, has_value]);
            }
            has_value = self.all([part.has_value, has_value]);
        }
        let values = parts.iter().map(|part| part.value);
        Partial { value: if decisive { self.any(values) } else { self.all(values) }, has_value }
    }

    fn first(&mut self, cases: &[(Term, i64)]) -> Expr {
        let (mut none_yet, mut parts) = (TRUE, Vec::new());
        for (term, number) in cases {
            let holds = self.condition(term);
            parts.push((self.all([none_yet, holds]), *number));
            let fails = self.not(holds);
            none_yet = self.all([none_yet, fails]);
        }
        self.sum(parts, 0)
    }

    fn choice(&mut self, test: Expr, yes: Expr, no: Expr) -> Expr {
        if yes == no {
            return yes;
        }
        let fails = self.not(test);
        if [yes, no].iter().all(|&branch| matches!(self.bounds(branch), (0..=1, 0..=1))) {
            let branches = [(test, yes), (fails, no)].map(|(test, branch)| {
                let holds = self.at_least(branch, 1);
                self.all([test, holds])
            });
            return self.any(branches);
        }
        let branches = [[test, yes], [fails, no]].map(|pair| (self.arithmetic(Operator::Multiply, &pair).value, 1));
        self.sum(branches, 0)
    }

    fn arithmetic(&mut self, operator: Operator, pair: &[Expr]) -> Partial {
        let (a, b) = (pair[0], pair[1]);
        let value = match (operator, self.as_constant(a), self.as_constant(b)) {
            (Operator::Add, ..) => self.sum([(a, 1), (b, 1)], 0),
            (Operator::Subtract, ..) => self.sum([(a, 1), (b, -1)], 0),
            (Operator::Multiply, Some(factor), _) => self.sum([(b, factor)], 0),
            (Operator::Multiply, _, Some(factor)) => self.sum([(a, factor)], 0),
            _ => {
                let index = index_in(&mut self.operators, operator, Operator::eq);
                self.apply(Function::Operator(index), pair)
            }
        };
        let divides = matches!(operator, Operator::Divide | Operator::Remainder);
        Partial { value, has_value: if divides { self.compare(Comparison::Unequal, &[b, FALSE]) } else { TRUE } }
    }

    fn compare(&mut self, comparison: Comparison, pair: &[Expr]) -> Expr {
        let is_long = |&side: &Expr| matches!(self.node(side), Node::Sum(..) | Node::Wide(_) | Node::Opaque(_));
        let holds = match comparison {
            Comparison::Equal | Comparison::Unequal if !pair.iter().any(is_long) => {
                self.apply(Function::Equal, &[pair[0].min(pair[1]), pair[0].max(pair[1])])
            }
            _ => {
                let difference = self.sum([(pair[0], 1), (pair[1], -1)], 0);
                match comparison {
                    Comparison::AtLeast | Comparison::Less => self.at_least(difference, 0),
                    Comparison::Greater | Comparison::AtMost => self.at_least(difference, 1),
                    Comparison::Equal | Comparison::Unequal => {
                        let [is_enough, is_greater] = [0, 1].map(|least| self.at_least(difference, least));
                        let is_no_greater = self.not(is_greater);
                        self.all([is_enough, is_no_greater])
                    }
                }
            }
        };
        let is_denial = matches!(comparison, Comparison::Less | Comparison::AtMost | Comparison::Unequal);
        if is_denial { self.not(holds) } else { holds }
    }
}

pub fn reads(term: &Term) -> Vec<Var> {
    let mut vars = Vec::new();
    term.every_read(&mut |var, _| {
        vars.push(var);
        true
    });
    vars.into_iter().unique().collect()
}

fn index_in<T>(list: &mut Vec<T>, item: T, is_same: impl Fn(&T, &T) -> bool) -> usize {
    list.iter().position(|known| is_same(known, &item)).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
