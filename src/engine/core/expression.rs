//! Expressions of the core. Conditions are 0 or 1.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Class, LAYERS, Mapping, Origin, Place, Query, Register};
use crate::puzzle::{Axis, Comparison, Operator, Table};

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Const(i64),
    /// No match.
    Miss,
    /// A register that holds a number.
    Number(Register),
    Counter(usize),
    Symbol(Source),
    Map(Source, Mapping),
    In(Source, Class),
    /// Of a place, from 1. Off the board there is no match.
    Coordinate(Axis, Register),
    Lookup(Arc<Table>, Vec<Expr>),
    Arithmetic(Operator, Box<[Expr; 2]>),
    Compare(Comparison, Box<[Expr; 2]>),
    Not(Box<Expr>),
    All(Vec<Expr>),
    Any(Vec<Expr>),
    /// The second where the first holds, and else the third.
    If(Box<[Expr; 3]>),
    /// False where the inner condition has no match.
    Matched(Box<Expr>),
    Exists(Vec<Query>),
    Sum(Sum),
    /// The corner, from 1, of the first piece in reading order whose first cell is in the class; or 0.
    FirstCorner(Axis, Class),
    /// The numbers of the contents never descend; those without one are passed over.
    Sorted(Mapping),
    Shows(Arc<Drawing>),
    /// Both places hold pieces of one body.
    Joined([Register; 2]),
    /// How many bodies have a piece of the class.
    Bodies(Class),
}

/// Where a symbol is read.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Register(Register),
    /// A layer of a cell, as it is now.
    Slot(usize, Place),
}

/// A number added up over the matches of queries. It has a value for each.
#[derive(Clone, Debug, PartialEq)]
pub struct Sum {
    pub terms: Vec<(Query, Expr)>,
    /// Whether two matches may cover the same cells. Only the first of them counts.
    pub has_repeats: bool,
}

#[derive(Debug, PartialEq)]
pub struct Drawing {
    pub classes: Vec<[Class; LAYERS]>,
    /// For each cell, an index into `classes`.
    pub cells: Vec<u32>,
}

/// Why an expression has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    NoMatch,
    Fault,
}

impl Expr {
    pub const TRUE: Expr = Expr::Const(1);
    pub const FALSE: Expr = Expr::Const(0);

    pub fn constant(&self) -> Option<i64> {
        if let Expr::Const(value) = self { Some(*value) } else { None }
    }

    /// An overflow stays, since it may never be reached.
    pub fn arithmetic(operator: Operator, a: Expr, b: Expr) -> Expr {
        match (a.constant().zip(b.constant()).and_then(|(a, b)| operator.apply(a, b)), operator, b) {
            (Some(value), ..) => Expr::Const(value),
            (None, Operator::Add | Operator::Subtract, Expr::Const(0)) => a,
            (None, _, b) => Expr::Arithmetic(operator, Box::new([a, b])),
        }
    }

    pub fn compare(comparison: Comparison, a: Expr, b: Expr) -> Expr {
        match (a, b) {
            (Expr::Const(a), Expr::Const(b)) => Expr::Const(comparison.holds(a, b).into()),
            (a, b) => Expr::Compare(comparison, Box::new([a, b])),
        }
    }

    pub fn lookup(table: &Arc<Table>, keys: Vec<Expr>) -> Expr {
        match keys.iter().map(Expr::constant).collect::<Option<Vec<i64>>>() {
            Some(key) => table.get(&key).map_or(Expr::Miss, Expr::Const),
            None => Expr::Lookup(Arc::clone(table), keys),
        }
    }

    pub fn choice(test: Expr, yes: Expr, no: Expr) -> Expr {
        match test {
            Expr::Const(0) => no,
            Expr::Const(_) => yes,
            test => Expr::If(Box::new([test, yes, no])),
        }
    }

    pub fn negated(self) -> Expr {
        match self {
            Expr::Const(value) => Expr::Const((value == 0).into()),
            Expr::Not(inner) => *inner,
            _ => Expr::Not(Box::new(self)),
        }
    }

    pub fn all(parts: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::joined(parts, false)
    }

    pub fn any(parts: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::joined(parts, true)
    }

    /// `decisive` is the value that ends the evaluation.
    fn joined(parts: impl IntoIterator<Item = Expr>, decisive: bool) -> Expr {
        let mut kept = Vec::new();
        for part in parts {
            match part {
                Expr::Const(value) if (value != 0) != decisive => {}
                Expr::Const(_) | Expr::Miss => {
                    kept.push(part);
                    break;
                }
                Expr::All(inner) if !decisive => kept.extend(inner),
                Expr::Any(inner) if decisive => kept.extend(inner),
                _ => kept.push(part),
            }
        }
        match kept.len() {
            0 => Expr::Const((!decisive).into()),
            1 => kept.swap_remove(0),
            _ if decisive => Expr::Any(kept),
            _ => Expr::All(kept),
        }
    }

    /// Its own, without those inside them.
    pub fn queries(&self) -> SmallVec<[&Query; 4]> {
        match self {
            Expr::Exists(queries) => queries.iter().collect(),
            Expr::Sum(sum) => sum.terms.iter().map(|term| &term.0).collect(),
            _ => SmallVec::new(),
        }
    }

    /// The conditions of its queries among them.
    pub fn children(&self) -> SmallVec<[&Expr; 4]> {
        let mut children: SmallVec<[&Expr; 4]> = self.queries().into_iter().flat_map(Query::conditions).collect();
        match self {
            Expr::Lookup(_, parts) | Expr::All(parts) | Expr::Any(parts) => children.extend(parts),
            Expr::Arithmetic(_, pair) | Expr::Compare(_, pair) => children.extend(&**pair),
            Expr::Not(inner) | Expr::Matched(inner) => children.push(inner),
            Expr::If(three) => children.extend(&**three),
            Expr::Sum(sum) => children.extend(sum.terms.iter().map(|term| &term.1)),
            _ => {}
        }
        children
    }

    /// Those outside its queries.
    pub fn operands_mut(&mut self) -> &mut [Expr] {
        match self {
            Expr::Lookup(_, parts) | Expr::All(parts) | Expr::Any(parts) => parts,
            Expr::Arithmetic(_, pair) | Expr::Compare(_, pair) => &mut **pair,
            Expr::Not(inner) | Expr::Matched(inner) => std::slice::from_mut(inner),
            Expr::If(three) => &mut **three,
            _ => &mut [],
        }
    }

    /// Whether it, or an expression inside it, passes a test.
    pub fn has<'e>(&'e self, test: &mut dyn FnMut(&'e Expr) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.has(test))
    }

    pub fn walk<'e>(&'e self, visit: &mut dyn FnMut(&'e Expr)) {
        self.has(&mut |part| {
            visit(part);
            false
        });
    }

    pub fn source(&self) -> Option<&Source> {
        if let Expr::Symbol(source) | Expr::Map(source, _) | Expr::In(source, _) = self { Some(source) } else { None }
    }

    /// Whether it looks all over the board by itself.
    pub fn is_scan(&self) -> bool {
        use Expr::*;
        matches!(self, Exists(_) | Sum(_) | FirstCorner(..) | Sorted(_) | Shows(_) | Joined(_) | Bodies(_))
    }

    pub fn has_scan(&self) -> bool {
        self.has(&mut Expr::is_scan)
    }

    /// Whether anything but the registers bears on it.
    pub fn reads_state(&self) -> bool {
        self.has(&mut |part| {
            part.is_scan() || matches!(part, Expr::Counter(_)) || matches!(part.source(), Some(Source::Slot(..)))
        })
    }

    /// Visits each register that is read, also those that its own queries bind.
    pub fn reads(&self, visit: &mut dyn FnMut(Register)) {
        self.walk(&mut |part| match (part, part.source()) {
            (&Expr::Number(register) | &Expr::Coordinate(_, register), _) | (_, Some(&Source::Register(register))) => {
                visit(register)
            }
            (Expr::Joined(pair), _) => pair.iter().copied().for_each(&mut *visit),
            (_, Some(Source::Slot(_, place))) => place.registers().for_each(&mut *visit),
            _ => {}
        });
    }

    /// The registers that must be bound before it is worked out, ascending.
    pub fn free_registers(&self) -> Vec<Register> {
        let (mut read, mut bound) = (Vec::new(), Vec::new());
        self.reads(&mut |register| read.push(register));
        self.walk(&mut |part| bound.extend(part.queries().into_iter().flat_map(Query::registers)));
        read.sort_unstable();
        read.dedup();
        read.retain(|register| !bound.contains(register));
        read
    }

    /// The same with its registers numbered from 0 as they come, so that two copies of a definition are equal.
    pub fn canonical(&self) -> Expr {
        let (mut copy, mut met) = (self.clone(), Vec::new());
        copy.rename(&mut |register| {
            let known = met.iter().position(|other| other == register).unwrap_or(met.len());
            if known == met.len() {
                met.push(*register);
            }
            *register = Register(known);
        });
        copy
    }

    fn rename(&mut self, rename: &mut dyn FnMut(&mut Register)) {
        self.operands_mut().iter_mut().for_each(|operand| operand.rename(rename));
        let in_query = |query: &mut Query, rename: &mut dyn FnMut(&mut Register)| {
            for item in query.patterns.iter_mut().flat_map(|pattern| &mut pattern.items) {
                item.symbols.iter_mut().chain([&mut item.place]).chain(&mut item.run).for_each(&mut *rename);
            }
            query.tests.iter_mut().chain(&mut query.guard).for_each(|condition| condition.rename(rename));
        };
        match self {
            Expr::Number(register) | Expr::Coordinate(_, register) => rename(register),
            Expr::Joined(pair) => pair.iter_mut().for_each(rename),
            Expr::Symbol(source) | Expr::Map(source, _) | Expr::In(source, _) => match source {
                Source::Register(register) => rename(register),
                Source::Slot(_, place) => {
                    if let Origin::Match(register) | Origin::Piece(register) = &mut place.origin {
                        rename(register);
                    }
                    place.runs.iter_mut().for_each(|run| rename(&mut run.0));
                }
            },
            Expr::Exists(queries) => queries.iter_mut().for_each(|query| in_query(query, rename)),
            Expr::Sum(sum) => {
                for (query, number) in &mut sum.terms {
                    in_query(query, rename);
                    number.rename(rename);
                }
            }
            _ => {}
        }
    }
}
