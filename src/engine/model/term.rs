//! Expressions over variables. Conditions are 0 or 1.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{BodyTerm, Value, Values, Var};
use crate::engine::core::{Halt, Mapping, interval};
use crate::puzzle::{self, Comparison, Operator};

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Const(i64),
    Halt(Halt),
    Counter {
        var: Var,
        low: i64,
        high: i64,
    },
    Lookup(Var, Mapping),
    In(Var, Values),
    Arithmetic(Operator, Box<[Term; 2]>),
    Compare(Comparison, Box<[Term; 2]>),
    Not(Box<Term>),
    All(Vec<Term>),
    Any(Vec<Term>),
    /// How many hold.
    Count(Vec<Term>),
    /// The number beside the first that holds, or 0.
    First(Vec<(Term, i64)>),
    /// False where the inner term has no match.
    Matched(Box<Term>),
    /// The numbers of the variables never descend; those without one are passed over.
    Ascending(Vec<Var>, Mapping),
    /// The second where the first holds, and else the third.
    If(Box<[Term; 3]>),
    /// What a table gives for keys that are more than one variable's `Lookup`.
    Apply(Arc<puzzle::Table>, Box<[Term]>),
    Body(Box<BodyTerm>),
}

/// Which variables a rewritten term reads. Told, it need not ask of each that a body may cover.
#[derive(Clone, Copy, PartialEq)]
enum Sources {
    Own,
    Other,
}

impl Term {
    pub const TRUE: Term = Term::Const(1);
    pub const FALSE: Term = Term::Const(0);

    pub fn constant(&self) -> Option<i64> {
        if let Term::Const(value) = self { Some(*value) } else { None }
    }

    #[inline]
    pub fn holds(&self, read: &impl Fn(Var) -> u64) -> Result<bool, Halt> {
        match self {
            Term::In(var, values) => Ok(values.has(read(*var) as Value)),
            Term::Const(value) => Ok(*value != 0),
            _ => Ok(self.evaluate(read)? != 0),
        }
    }

    pub fn evaluate(&self, read: &impl Fn(Var) -> u64) -> Result<i64, Halt> {
        let leaf = |term: &Term| match term {
            Term::Const(value) => Ok(*value),
            Term::Lookup(var, table) => table[read(*var) as usize].ok_or(Halt::NoMatch),
            _ => term.evaluate(read),
        };
        let find = |terms: &[Term], wanted: bool| {
            for term in terms {
                if term.holds(read)? == wanted {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        Ok(match self {
            Term::Const(_) | Term::Lookup(..) => leaf(self)?,
            Term::Halt(halt) => return Err(*halt),
            Term::Counter { var, low, .. } => low.wrapping_add_unsigned(read(*var)),
            Term::In(..) => self.holds(read)?.into(),
            Term::Arithmetic(operator, pair) => operator.apply(leaf(&pair[0])?, leaf(&pair[1])?).ok_or(Halt::Fault)?,
            Term::Compare(comparison, pair) => comparison.holds(leaf(&pair[0])?, leaf(&pair[1])?).into(),
            Term::Not(inner) => (!inner.holds(read)?).into(),
            Term::All(terms) => (!find(terms, false)?).into(),
            Term::Any(terms) => find(terms, true)?.into(),
            Term::Count(terms) => terms.iter().try_fold(0, |count, term| Ok(count + i64::from(term.holds(read)?)))?,
            Term::First(cases) => cases.iter().find(|(term, _)| term.holds(read) == Ok(true)).map_or(0, |case| case.1),
            Term::Matched(inner) => {
                inner.holds(read).or_else(|halt| if halt == Halt::Fault { Err(halt) } else { Ok(false) })?.into()
            }
            Term::Ascending(vars, table) => vars.iter().filter_map(|&var| table[read(var) as usize]).is_sorted().into(),
            Term::If(three) => leaf(if three[0].holds(read)? { &three[1] } else { &three[2] })?,
            Term::Apply(table, keys) => {
                table.get(&keys.iter().map(leaf).collect::<Result<SmallVec<[i64; 4]>, _>>()?).ok_or(Halt::NoMatch)?
            }
            Term::Body(term) => term.evaluate(read),
        })
    }

    /// As [`Term::evaluate`], where no search waits for it: that is compiled anew for each caller, and this once.
    pub fn value(&self, read: &dyn Fn(Var) -> u64) -> Result<i64, Halt> {
        self.evaluate(&read)
    }

    fn children(&self) -> impl Iterator<Item = &Term> {
        let (terms, cases): (&[Term], &[(Term, i64)]) = match self {
            Term::Arithmetic(_, pair) | Term::Compare(_, pair) => (&pair[..], &[]),
            Term::Not(inner) | Term::Matched(inner) => (std::slice::from_ref(inner), &[]),
            Term::All(terms) | Term::Any(terms) | Term::Count(terms) => (terms, &[]),
            Term::If(three) => (&three[..], &[]),
            Term::Apply(_, keys) => (keys, &[]),
            Term::First(cases) => (&[], cases),
            _ => (&[], &[]),
        };
        terms.iter().chain(cases.iter().map(|case| &case.0))
    }

    /// Whether it holds for every leaf that reads a variable, given the variable and what the leaf makes of a value.
    pub fn every_read(&self, test: &mut impl FnMut(Var, &dyn Fn(Value) -> Option<i64>) -> bool) -> bool {
        match self {
            Term::Counter { var, .. } => test(*var, &|value| Some(value.into())),
            Term::Lookup(var, table) => test(*var, &|value| table[usize::from(value)]),
            Term::In(var, values) => test(*var, &|value| Some(values.has(value).into())),
            Term::Ascending(vars, table) => vars.iter().all(|&var| test(var, &|value| table[usize::from(value)])),
            Term::Body(term) => term.reads().all(|var| test(var, &|value| Some(term.sees(value)))),
            _ => self.children().all(|child| child.every_read(test)),
        }
    }

    /// True only if another term is this one with each variable replaced by its image.
    pub fn is_renamed_to(&self, other: &Term, image: &dyn Fn(Var) -> Var) -> bool {
        let is_alike = match (self, other) {
            (&Term::Counter { var, low, high }, _) => *other == Term::Counter { var: image(var), low, high },
            (Term::Lookup(var, table), Term::Lookup(new, same)) => image(*var) == *new && table == same,
            (&Term::In(var, values), _) => *other == Term::In(image(var), values),
            (Term::Arithmetic(own, _), Term::Arithmetic(same, _)) => own == same,
            (Term::Compare(own, _), Term::Compare(same, _)) => own == same,
            (Term::Apply(own, _), Term::Apply(same, _)) => Arc::ptr_eq(own, same),
            (Term::Const(_) | Term::Halt(_), _) => self == other,
            (Term::First(_) | Term::Ascending(..) | Term::Body(_), _) => false,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        };
        let mut theirs = other.children();
        is_alike
            && self.children().all(|own| theirs.next().is_some_and(|other| own.is_renamed_to(other, image)))
            && theirs.next().is_none()
    }

    /// Adds the variables that it reads. False once there are more than `most`.
    pub fn reads(&self, vars: &mut SmallVec<[Var; 8]>, most: usize) -> bool {
        self.every_read(&mut |var, _| {
            if !vars.contains(&var) {
                vars.push(var);
            }
            vars.len() <= most
        })
    }

    /// The least and greatest value; `None` if it may raise an error.
    pub fn bounds(&self) -> Option<(i64, i64)> {
        match self {
            Term::Const(value) => Some((*value, *value)),
            Term::Halt(halt) => (*halt == Halt::NoMatch).then_some((0, 0)),
            Term::Counter { low, high, .. } => Some((*low, *high)),
            Term::Lookup(_, table) => {
                Some(table.iter().flatten().fold((0, 0), |(low, high), &n| (n.min(low), n.max(high))))
            }
            Term::Arithmetic(operator, pair) => interval(*operator, pair[0].bounds()?, pair[1].bounds()?),
            Term::If(three) => {
                let (_, a, b) = (three[0].bounds()?, three[1].bounds()?, three[2].bounds()?);
                Some((a.0.min(b.0), a.1.max(b.1)))
            }
            Term::Apply(table, keys) => keys.iter().all(|key| !key.may_fault()).then_some(table.bounds),
            Term::Body(_) => Some((0, i64::from(Var::MAX))),
            Term::First(cases) => Some((0, cases.iter().map(|case| case.1).max().unwrap_or(0))),
            _ => self.children().try_fold((0, 1), |(low, high), child| child.bounds().map(|_| (low, high + 1))),
        }
    }

    pub fn may_fault(&self) -> bool {
        self.bounds().is_none()
    }

    pub fn may_miss(&self) -> bool {
        match self {
            Term::Halt(_) | Term::Lookup(..) => true,
            Term::Apply(table, _) if table.otherwise.is_none() => true,
            Term::Matched(_) => false,
            _ => self.children().any(Term::may_miss),
        }
    }

    /// The conditions that must all hold, in the order in which they are evaluated.
    pub fn conjuncts(&self) -> &[Term] {
        match self {
            Term::All(terms) => terms,
            Term::Const(1..) => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// Conditions of which each is enough for it to hold, unless it raises an error.
    pub fn disjuncts(&self) -> Vec<&Term> {
        match self {
            Term::Any(terms) if !self.may_miss() => terms.iter().flat_map(Term::disjuncts).collect(),
            Term::Matched(inner) => inner.disjuncts(),
            _ => vec![self],
        }
    }

    /// The same term, errors included, for states in which each variable has one of the `allowed` values.
    pub fn simplified(&self, allowed: &dyn Fn(Var) -> Values) -> Term {
        self.rewrite(&|var| (var, allowed(var)), Sources::Own)
    }

    /// The same, reading another variable in the place of each.
    pub fn rewritten(&self, source: &dyn Fn(Var) -> (Var, Values)) -> Term {
        self.rewrite(source, Sources::Other)
    }

    fn rewrite(&self, source: &dyn Fn(Var) -> (Var, Values), sources: Sources) -> Term {
        let each = |terms: &[Term]| terms.iter().map(|term| term.rewrite(source, sources)).collect::<Vec<_>>();
        let both = |pair: &[Term; 2]| [pair[0].rewrite(source, sources), pair[1].rewrite(source, sources)];
        match self {
            Term::Const(_) | Term::Halt(_) => self.clone(),
            &Term::Counter { var, low, high } => match source(var) {
                (_, allowed) if let Some(value) = allowed.only() => Term::Const(low + i64::from(value)),
                (var, _) => Term::Counter { var, low, high },
            },
            Term::Lookup(var, table) => {
                let (var, allowed) = source(*var);
                match itertools::Itertools::all_equal_value(&mut allowed.iter().map(|value| table[usize::from(value)]))
                {
                    Ok(number) => number.map_or(Term::Halt(Halt::NoMatch), Term::Const),
                    Err(_) => Term::Lookup(var, Arc::clone(table)),
                }
            }
            Term::In(var, values) => Term::within(source(*var), *values),
            Term::Arithmetic(operator, pair) => Term::arithmetic(*operator, both(pair)),
            Term::Compare(comparison, pair) => Term::compare(*comparison, both(pair)),
            Term::Not(inner) => inner.rewrite(source, sources).negated(),
            Term::All(terms) => Term::all(each(terms)),
            Term::Any(terms) => Term::any(each(terms)),
            Term::Count(terms) => Term::count(each(terms)),
            Term::First(cases) => {
                Term::first(cases.iter().map(|(term, number)| (term.rewrite(source, sources), *number)))
            }
            Term::If(three) => Term::choice(three.each_ref().map(|term| term.rewrite(source, sources))),
            Term::Apply(table, keys) => Term::apply(table, each(keys)),
            Term::Body(_) | Term::Ascending(..) if self.every_read(&mut |var, _| source(var).1.only().is_some()) => {
                self.value(&|var| source(var).1.only().map_or(0, u64::from)).map_or_else(Term::Halt, Term::Const)
            }
            Term::Body(_) if sources == Sources::Own => self.clone(),
            Term::Body(term) => Term::Body(Box::new(term.renamed(|var| source(var).0))),
            Term::Matched(inner) => {
                let term = inner.rewrite(source, sources).matched();
                // A condition on one variable is a set of its values.
                let mut vars = SmallVec::new();
                if !inner.reads(&mut vars, 8) {
                    return term;
                }
                // Variables that are fixed at different values may share a source, so the old term is the one to ask.
                let holds = |open: Value| {
                    inner.value(&|var| source(var).1.only().unwrap_or(open).into()).is_ok_and(|own| own != 0)
                };
                let mut open = vars.iter().map(|&var| source(var)).filter(|(_, allowed)| allowed.only().is_none());
                match (open.next(), open.next()) {
                    (None, _) if !term.may_fault() => Term::Const(holds(0).into()),
                    (Some((var, allowed)), None) if allowed != Values::ALL && !term.may_fault() => {
                        Term::within((var, allowed), allowed.iter().filter(|&value| holds(value)).collect())
                    }
                    _ => term,
                }
            }
            Term::Ascending(vars, table) => {
                let is_ranked = |var: &Var| source(*var).1.iter().any(|value| table[usize::from(value)].is_some());
                if vars.iter().all(|&var| source(var).0 == var) {
                    return Term::Ascending(vars.iter().copied().filter(is_ranked).collect(), Arc::clone(table));
                }
                Term::Ascending(vars.iter().map(|&var| source(var).0).collect(), Arc::clone(table))
            }
        }
    }

    pub fn within((var, allowed): (Var, Values), values: Values) -> Term {
        match values & allowed {
            Values::NONE => Term::FALSE,
            values if values == allowed => Term::TRUE,
            values => Term::In(var, values),
        }
    }

    fn folded(pair: [Term; 2], apply: impl Fn(i64, i64) -> Term, keep: impl Fn(Box<[Term; 2]>) -> Term) -> Term {
        match pair {
            [Term::Const(a), Term::Const(b)] => apply(a, b),
            [Term::Halt(halt), _] | [Term::Const(_), Term::Halt(halt)] => Term::Halt(halt),
            pair => keep(Box::new(pair)),
        }
    }

    pub fn arithmetic(operator: Operator, pair: [Term; 2]) -> Term {
        let apply = |a, b| operator.apply(a, b).map_or(Term::Halt(Halt::Fault), Term::Const);
        Term::folded(pair, apply, |pair| Term::Arithmetic(operator, pair))
    }

    pub fn compare(comparison: Comparison, pair: [Term; 2]) -> Term {
        Term::folded(pair, |a, b| Term::Const(comparison.holds(a, b).into()), |pair| Term::Compare(comparison, pair))
    }

    pub fn choice(three: [Term; 3]) -> Term {
        match three {
            [Term::Const(0), _, chosen] | [Term::Const(_), chosen, _] | [chosen @ Term::Halt(_), ..] => chosen,
            [test, yes, no] if yes == no && !test.may_miss() && !test.may_fault() => yes,
            three => Term::If(Box::new(three)),
        }
    }

    /// Where all keys but one are constants, and that one is a `Lookup`, so is the result.
    pub fn apply(table: &Arc<puzzle::Table>, keys: Vec<Term>) -> Term {
        let with =
            |open: i64| table.get(&keys.iter().map(|key| key.constant().unwrap_or(open)).collect::<SmallVec<[_; 4]>>());
        let mut open = keys.iter().filter(|key| key.constant().is_none());
        match (open.next(), open.next()) {
            (None, _) => with(0).map_or(Term::Halt(Halt::NoMatch), Term::Const),
            (Some(Term::Halt(halt)), _) => Term::Halt(*halt),
            (Some(Term::Lookup(var, inner)), None) => {
                Term::Lookup(*var, inner.iter().map(|key| with((*key)?)).collect())
            }
            _ => Term::Apply(Arc::clone(table), keys.into()),
        }
    }

    /// For a term that gives the value of a cell: at least all that it can give.
    pub fn outcomes(&self, allowed: &dyn Fn(Var) -> Values) -> Values {
        match self {
            Term::Const(value) => Values::of(*value as Value),
            Term::Halt(_) => Values::NONE,
            Term::Lookup(var, table) => {
                allowed(*var).iter().filter_map(|value| Some((*table.get(usize::from(value))?)? as Value)).collect()
            }
            Term::Apply(table, keys) if let [Term::Apply(inner, _)] = &keys[..] => {
                inner.results().filter_map(|key| Some(table.get(&[key])? as Value)).collect()
            }
            Term::Apply(table, _) => table.results().map(|value| value as Value).collect(),
            _ => unreachable!("the value of a cell comes from a table"),
        }
    }

    pub fn negated(self) -> Term {
        match self {
            Term::Const(value) => Term::Const((value == 0).into()),
            Term::Halt(_) => self,
            Term::In(var, values) => Term::In(var, !values),
            Term::Not(inner) => *inner,
            Term::All(terms) => Term::any(terms.into_iter().map(Term::negated)),
            Term::Any(terms) => Term::all(terms.into_iter().map(Term::negated)),
            _ => Term::Not(Box::new(self)),
        }
    }

    pub fn matched(self) -> Term {
        match self {
            Term::Halt(Halt::NoMatch) => Term::FALSE,
            Term::All(terms) => Term::all(terms.into_iter().map(Term::matched)),
            Term::Const(_) | Term::Halt(_) | Term::In(..) | Term::Matched(_) => self,
            _ => Term::Matched(Box::new(self)),
        }
    }

    pub fn all(terms: impl IntoIterator<Item = Term>) -> Term {
        Term::joined(terms, false)
    }

    pub fn any(terms: impl IntoIterator<Item = Term>) -> Term {
        Term::joined(terms, true)
    }

    /// `decisive` is the value that ends the evaluation.
    fn joined(terms: impl IntoIterator<Item = Term>, decisive: bool) -> Term {
        let mut kept = Vec::new();
        for term in terms {
            match term {
                Term::Const(value) if (value != 0) != decisive => {}
                Term::Const(_) if !kept.iter().any(|term: &Term| term.may_miss() || term.may_fault()) => return term,
                Term::Const(_) | Term::Halt(_) => {
                    kept.push(term);
                    break;
                }
                Term::In(var, values)
                    if let Some(Term::In(last, own)) = kept.last_mut()
                        && *last == var =>
                {
                    *own = if decisive { *own | values } else { *own & values }
                }
                Term::All(inner) if !decisive => kept.extend(inner),
                Term::Any(inner) if decisive => kept.extend(inner),
                _ => kept.push(term),
            }
        }
        match kept.len() {
            0 => Term::Const((!decisive).into()),
            1 => kept.swap_remove(0),
            _ if decisive => Term::Any(kept),
            _ => Term::All(kept),
        }
    }

    pub fn count(terms: impl IntoIterator<Item = Term>) -> Term {
        let terms: Vec<Term> = terms.into_iter().filter(|term| *term != Term::FALSE).collect();
        if terms.iter().all(|term| *term == Term::TRUE) { Term::Const(terms.len() as i64) } else { Term::Count(terms) }
    }

    pub fn first(cases: impl Iterator<Item = (Term, i64)>) -> Term {
        let cases: Vec<(Term, i64)> = cases.filter(|case| case.0 != Term::FALSE).collect();
        match cases.first() {
            None => Term::Const(0),
            Some((Term::Const(_), number)) => Term::Const(*number),
            _ => Term::First(cases),
        }
    }
}
