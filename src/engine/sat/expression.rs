//! Terms without errors or missing values, each stored once, in a few normal forms. Conditions are 0 or 1.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use crate::engine::model::{Term, Value, Values, Var};
use crate::puzzle::{Operator, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Const(i64),
    In(Var, Values),
    /// A number for each value.
    Lookup(Var, Rc<[i64]>),
    /// The value of a counter with too many for a set.
    Wide(Var),
    /// That a variable has one of the values at some time. It speaks of a solution, and not of a state.
    Visits(Var, Values),
    /// Parts with their factors, and a constant.
    Sum(Rc<[(Expr, i64)]>, i64),
    AtLeast(Expr, i64),
    Not(Expr),
    All(Rc<[Expr]>),
    Apply(Function, Rc<[Expr]>),
    /// A term that is only ever evaluated, by its index. To the clauses it is any number in its range.
    Opaque(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Equal,
    /// Both give 0 where there is no result. They hold indices into [`Expressions`].
    Operator(usize),
    Entry(usize),
    HasEntry(usize),
}

/// Both ends are included.
pub type Range = (i64, i64);

pub const FALSE: Expr = Expr(0);
pub const TRUE: Expr = Expr(1);

/// Numbers stay below this, so that sums of them never overflow.
pub const LARGEST: i64 = 1 << 40;

pub struct Expressions {
    pub domains: Vec<Values>,
    nodes: Vec<(Node, Range)>,
    known: HashMap<Node, Expr>,
    pub(super) operators: Vec<Operator>,
    pub(super) tables: Vec<Arc<Table>>,
    opaque: Vec<(Term, Vec<Var>)>,
    /// Whether some number may be beyond [`LARGEST`]. Nothing that is said of the expressions can then be trusted.
    pub has_overflowed: bool,
}

impl Expressions {
    pub fn new(domains: Vec<Values>) -> Expressions {
        let (nodes, known, operators, tables, opaque) = Default::default();
        let mut expressions = Expressions { domains, nodes, known, operators, tables, opaque, has_overflowed: false };
        assert_eq!([expressions.constant(0), expressions.constant(1)], [FALSE, TRUE]);
        expressions
    }

    pub fn node(&self, expr: Expr) -> &Node {
        &self.nodes[expr.0 as usize].0
    }

    pub fn bounds(&self, expr: Expr) -> Range {
        self.nodes[expr.0 as usize].1
    }

    pub fn as_constant(&self, expr: Expr) -> Option<i64> {
        if let Node::Const(value) = self.node(expr) { Some(*value) } else { None }
    }

    pub fn bytes(&self) -> usize {
        const BYTES_PER_NODE: usize = 256;
        self.nodes.len() * BYTES_PER_NODE
    }

    fn store(&mut self, node: Node, (low, high): Range) -> Expr {
        if low == high && !matches!(node, Node::Const(_)) {
            return self.constant(low);
        }
        self.has_overflowed |= low < -LARGEST || high > LARGEST;
        *self.known.entry(node).or_insert_with_key(|node| {
            self.nodes.push((node.clone(), (low.clamp(-LARGEST, LARGEST), high.clamp(-LARGEST, LARGEST))));
            Expr(self.nodes.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, value: i64) -> Expr {
        self.store(Node::Const(value), (value, value))
    }

    pub fn within(&mut self, var: Var, values: Values) -> Expr {
        let domain = self.domains[var as usize];
        self.store(
            Node::In(var, values & domain),
            (domain.is_within(values).into(), (!(values & domain).is_empty()).into()),
        )
    }

    pub fn visits(&mut self, var: Var, values: Values) -> Expr {
        self.store(Node::Visits(var, values), (0, (!values.is_empty()).into()))
    }

    pub fn wide(&mut self, var: Var, greatest: u64) -> Expr {
        self.store(Node::Wide(var), (0, i64::try_from(greatest).unwrap_or(i64::MAX)))
    }

    pub fn opaque(&mut self, term: &Term, reads: Vec<Var>, range: Range) -> Expr {
        self.opaque.push((term.clone(), reads));
        self.store(Node::Opaque(self.opaque.len() - 1), range)
    }

    /// Any function of one variable.
    pub fn of_var(&mut self, var: Var, number: impl Fn(&Expressions, Value) -> i64) -> Expr {
        let (domain, mut numbers) = (self.domains[var as usize], SmallVec::<[i64; 16]>::new());
        for value in domain.iter() {
            numbers.resize(value.into(), 0);
            numbers.push(number(self, value));
        }

        let of = |value: Value| numbers[usize::from(value)];
        match domain.iter().map(of).minmax().into_option().unwrap_or_default() {
            (0, 1) => self.within(var, domain.iter().filter(|&value| of(value) == 1).collect()),
            range => self.store(Node::Lookup(var, numbers[..].into()), range),
        }
    }

    /// The variable of an expression that is a function of that alone.
    pub fn sole_var(&self, expr: Expr) -> Option<Var> {
        if let Node::In(var, _) | Node::Lookup(var, _) = self.node(expr) { Some(*var) } else { None }
    }

    /// Of a constant, or an expression with a [sole variable](Expressions::sole_var).
    pub fn at(&self, expr: Expr, value: Value) -> i64 {
        self.value(expr, &|_| value.into())
    }

    pub fn sum(&mut self, parts: impl IntoIterator<Item = (Expr, i64)>, mut constant: i64) -> Expr {
        let mut factors: BTreeMap<Expr, i64> = BTreeMap::new();
        for (part, factor) in parts {
            let mut add = |part: Expr, own: i64| {
                let total = factors.entry(part).or_default();
                *total = total.saturating_add(own.saturating_mul(factor));
            };
            match self.node(part) {
                Node::Const(value) => constant = constant.saturating_add(value.saturating_mul(factor)),
                Node::Sum(inner, own) => {
                    inner.iter().for_each(|&(part, own)| add(part, own));
                    constant = constant.saturating_add(own.saturating_mul(factor));
                }
                _ => add(part, 1),
            }
        }

        let parts: Rc<[(Expr, i64)]> = factors.into_iter().filter(|part| part.1 != 0).collect();
        let range = range_of_sum(parts.iter().map(|&(part, factor)| (self.bounds(part), factor)), constant);
        self.has_overflowed |= parts.iter().any(|&(part, factor)| {
            let (low, high) = self.bounds(part);
            low.abs().max(high.abs()).saturating_mul(factor.saturating_abs()) > LARGEST
        });
        match *parts {
            [(only, 1)] if constant == 0 => only,
            _ if let Ok(Some(var)) = parts.iter().map(|part| self.sole_var(part.0)).all_equal_value() => {
                let scaled = |own: &Expressions, value, &(part, factor): &(Expr, i64)| {
                    own.at(part, value).saturating_mul(factor)
                };
                self.of_var(var, |own, value| {
                    parts.iter().fold(constant, |sum, part| sum.saturating_add(scaled(own, value, part)))
                })
            }
            _ => self.store(Node::Sum(parts, constant), range),
        }
    }

    pub fn at_least(&mut self, number: Expr, least: i64) -> Expr {
        let (low, high) = self.bounds(number);
        if least <= low || least > high {
            return if least <= low { TRUE } else { FALSE };
        }
        if let Some(var) = self.sole_var(number) {
            return self.of_var(var, |own, value| (own.at(number, value) >= least).into());
        }
        match self.node(number).clone() {
            _ if (low, high) == (0, 1) && matches!(self.node(number), Node::All(_) | Node::Not(_)) => number,
            // Comparisons of one sum with different numbers share it.
            Node::Sum(parts, constant) if !self.has_overflowed && (constant != 0 || parts[0].1 < 0) => {
                let sign = parts[0].1.signum();
                let bare = self.sum(parts.iter().map(|&(part, factor)| (part, factor * sign)), 0);
                if sign > 0 {
                    return self.at_least(bare, least - constant);
                }
                let is_too_great = self.at_least(bare, constant - least + 1);
                self.not(is_too_great)
            }
            _ => self.store(Node::AtLeast(number, least), (0, 1)),
        }
    }

    pub fn not(&mut self, condition: Expr) -> Expr {
        match *self.node(condition) {
            Node::Const(value) => self.constant((value == 0).into()),
            Node::In(var, values) => self.within(var, !values),
            Node::Not(inner) => inner,
            _ => self.store(Node::Not(condition), (0, 1)),
        }
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Expr>) -> Expr {
        let (mut tests, mut kept) = (BTreeMap::new(), Vec::new());
        for condition in conditions {
            for &part in self.conjuncts(&condition) {
                match *self.node(part) {
                    Node::Const(_) => return FALSE,
                    Node::In(var, values) => {
                        tests.entry(var).and_modify(|own: &mut Values| *own = *own & values).or_insert(values);
                    }
                    _ => kept.push(part),
                }
            }
        }

        let tests = tests.into_iter().map(|(var, values)| self.within(var, values)).collect_vec();
        let parts: Rc<[Expr]> = tests.into_iter().chain(kept.into_iter().sorted_unstable().dedup()).collect();
        match *parts {
            [] => TRUE,
            [only] => only,
            _ if parts.contains(&FALSE) => FALSE,
            _ => self.store(Node::All(parts), (0, 1)),
        }
    }

    pub fn any(&mut self, conditions: impl IntoIterator<Item = Expr>) -> Expr {
        let denials = conditions.into_iter().map(|condition| self.not(condition)).collect_vec();
        let none = self.all(denials);
        self.not(none)
    }

    pub fn conjuncts<'e>(&'e self, condition: &'e Expr) -> &'e [Expr] {
        match self.node(*condition) {
            Node::All(parts) => parts,
            Node::Const(1) => &[],
            _ => std::slice::from_ref(condition),
        }
    }

    pub fn apply(&mut self, function: Function, arguments: &[Expr]) -> Expr {
        let open = arguments.iter().filter(|&&argument| self.as_constant(argument).is_none());
        let result = |own: &Expressions, value: Value| {
            own.result(function, &arguments.iter().map(|&one| own.at(one, value)).collect::<SmallVec<[_; 4]>>())
        };
        if open.clone().next().is_none() {
            return self.constant(result(self, 0));
        }
        if let Ok(Some(var)) = open.map(|&argument| self.sole_var(argument)).all_equal_value() {
            return self.of_var(var, result);
        }
        let ranges = arguments.iter().map(|&argument| self.bounds(argument)).collect_vec();
        self.store(Node::Apply(function, arguments.into()), self.range_of_result(function, &ranges))
    }

    pub fn result(&self, function: Function, arguments: &[i64]) -> i64 {
        match function {
            Function::Equal => (arguments[0] == arguments[1]).into(),
            Function::Operator(index) => self.operators[index].apply(arguments[0], arguments[1]).unwrap_or(0),
            Function::Entry(index) => self.tables[index].get(arguments).unwrap_or(0),
            Function::HasEntry(index) => self.tables[index].get(arguments).is_some().into(),
        }
    }

    fn range_of_result(&self, function: Function, ranges: &[Range]) -> Range {
        if ranges.iter().all(|range| range.0 == range.1) {
            let result = self.result(function, &ranges.iter().map(|range| range.0).collect::<SmallVec<[_; 4]>>());
            return (result, result);
        }
        let size = |range: Range| range.0.abs().max(range.1.abs());
        let is_natural = ranges.iter().all(|range| range.0 >= 0);
        let up_to = |most: i64| (if is_natural { 0 } else { -most }, most);
        match function {
            Function::Equal => (0, (ranges[0].0 <= ranges[1].1 && ranges[1].0 <= ranges[0].1).into()),
            Function::Operator(index) => match (self.operators[index], ranges[0], ranges[1]) {
                (Operator::Multiply, a, b) => {
                    let corners = [a.0, a.1].into_iter().cartesian_product([b.0, b.1]);
                    corners.map(|(a, b)| a.saturating_mul(b)).minmax().into_option().unwrap_or_default()
                }
                (Operator::Min, a, b) => (a.0.min(b.0), a.1.min(b.1)),
                (Operator::Max, a, b) => (a.0.max(b.0), a.1.max(b.1)),
                (Operator::Divide, a, _) => up_to(size(a)),
                (Operator::Remainder, _, b) => up_to(size(b)),
                (Operator::Distance, a, b) => (0, (a.1 - b.0).max(b.1 - a.0)),
                (Operator::Add | Operator::Subtract, a, b) => (-size(a) - size(b), size(a) + size(b)),
            },
            Function::Entry(index) => (self.tables[index].bounds.0.min(0), self.tables[index].bounds.1.max(0)),
            Function::HasEntry(_) => (0, 1),
        }
    }

    pub fn holds(&self, condition: Expr, state: &[u64]) -> bool {
        self.value(condition, &|var| state[var as usize]) != 0
    }

    pub fn value(&self, expr: Expr, read: &impl Fn(Var) -> u64) -> i64 {
        match self.node(expr) {
            Node::Const(value) => *value,
            Node::In(var, values) | Node::Visits(var, values) => values.has(read(*var) as Value).into(),
            Node::Lookup(var, numbers) => numbers.get(read(*var) as usize).copied().unwrap_or(0),
            Node::Wide(var) => read(*var) as i64,
            Node::Sum(parts, constant) => {
                parts.iter().fold(*constant, |sum, &(part, factor)| sum + self.value(part, read) * factor)
            }
            Node::AtLeast(number, least) => (self.value(*number, read) >= *least).into(),
            Node::Not(inner) => 1 - self.value(*inner, read),
            Node::All(parts) => parts.iter().all(|&part| self.value(part, read) != 0).into(),
            Node::Apply(function, arguments) => self
                .result(*function, &arguments.iter().map(|&one| self.value(one, read)).collect::<SmallVec<[_; 4]>>()),
            Node::Opaque(index) => self.opaque[*index].0.value(read).unwrap_or(0),
        }
    }

    /// Whether a condition can hold where each variable has one of some values. It may err toward yes.
    pub fn may_hold(&self, condition: Expr, possible: &impl Fn(Var) -> Values) -> bool {
        self.range(condition, possible).1 != 0
    }

    fn range(&self, expr: Expr, possible: &impl Fn(Var) -> Values) -> Range {
        match self.node(expr) {
            Node::Const(_) | Node::Wide(_) | Node::Visits(..) | Node::Opaque(_) => self.bounds(expr),
            Node::In(var, values) => {
                let own = possible(*var);
                (own.is_within(*values).into(), (!(own & *values).is_empty()).into())
            }
            Node::Lookup(var, _) => {
                possible(*var).iter().map(|value| self.at(expr, value)).minmax().into_option().unwrap_or_default()
            }
            Node::Sum(parts, constant) => {
                range_of_sum(parts.iter().map(|&(part, factor)| (self.range(part, possible), factor)), *constant)
            }
            Node::AtLeast(number, least) => {
                let (low, high) = self.range(*number, possible);
                ((low >= *least).into(), (high >= *least).into())
            }
            Node::Not(inner) => {
                let (low, high) = self.range(*inner, possible);
                (1 - high, 1 - low)
            }
            Node::All(parts) => {
                let mut ranges = parts.iter().map(|&part| self.range(part, possible));
                ranges.try_fold(1, |low, own| (own.1 != 0).then_some(low.min(own.0))).map_or((0, 0), |low| (low, 1))
            }
            Node::Apply(function, arguments) => {
                let ranges: SmallVec<[Range; 4]> = arguments.iter().map(|&one| self.range(one, possible)).collect();
                self.range_of_result(*function, &ranges)
            }
        }
    }

    /// Visits each part that reads a variable, with that variable.
    pub fn each_leaf(&self, expr: Expr, visit: &mut impl FnMut(Expr, Var)) {
        match self.node(expr) {
            Node::Const(_) => {}
            Node::In(var, _) | Node::Lookup(var, _) | Node::Wide(var) | Node::Visits(var, _) => visit(expr, *var),
            Node::Sum(parts, _) => parts.iter().for_each(|part| self.each_leaf(part.0, visit)),
            Node::AtLeast(inner, _) | Node::Not(inner) => self.each_leaf(*inner, visit),
            Node::All(parts) | Node::Apply(_, parts) => parts.iter().for_each(|&part| self.each_leaf(part, visit)),
            Node::Opaque(index) => self.opaque[*index].1.iter().for_each(|&var| visit(expr, var)),
        }
    }

    pub fn reads(&self, expr: Expr) -> Vec<Var> {
        let mut vars = Vec::new();
        self.each_leaf(expr, &mut |_, var| vars.push(var));
        vars.sort_unstable();
        vars.dedup();
        vars
    }

    /// Variables whose values in a state are enough for a condition to fail, which it does there.
    pub fn culprits(&self, condition: Expr, state: &[u64]) -> Vec<Var> {
        if let Node::Not(inner) = self.node(condition)
            && let Node::AtLeast(number, too_many) = self.node(*inner)
            && let Node::Opaque(index) = self.node(*number)
            && let Term::Body(bodies) = &self.opaque[*index].0
            && let Some(vars) = bodies.witnesses(*too_many as usize, &|var| state[var as usize])
        {
            return vars;
        }
        self.reads(condition)
    }

    /// The same in the states in which some variables have known values. It may still read them.
    pub fn given(&mut self, expr: Expr, known: impl Fn(Var) -> Option<Value>) -> Expr {
        let [lower, upper] = self.bracket(expr, &mut |own, leaf, var| {
            Some([known(var).map_or(leaf, |value| own.constant(own.at(leaf, value))); 2])
        });
        if lower == upper { lower } else { expr }
    }

    /// A lower and an upper bound, from such bounds for the parts with a [sole variable](Expressions::sole_var).
    pub fn bracket(
        &mut self,
        expr: Expr,
        leaf: &mut impl FnMut(&mut Expressions, Expr, Var) -> Option<[Expr; 2]>,
    ) -> [Expr; 2] {
        let found = match self.node(expr).clone() {
            Node::Const(_) | Node::Wide(_) | Node::Visits(..) | Node::Opaque(_) => None,
            Node::In(var, _) | Node::Lookup(var, _) => leaf(self, expr, var),
            Node::Sum(parts, constant) => {
                let parts = parts.iter().map(|&(part, factor)| (self.bracket(part, leaf), factor)).collect_vec();
                Some([false, true].map(|is_upper| {
                    let ends =
                        parts.iter().map(|&(both, factor)| (both[usize::from(is_upper == (factor > 0))], factor));
                    self.sum(ends, constant)
                }))
            }
            Node::AtLeast(number, least) => Some(self.bracket(number, leaf).map(|end| self.at_least(end, least))),
            Node::Not(inner) => {
                let [lower, upper] = self.bracket(inner, leaf);
                Some([self.not(upper), self.not(lower)])
            }
            Node::All(parts) => {
                let parts = parts.iter().map(|&part| self.bracket(part, leaf)).collect_vec();
                Some([0, 1].map(|end| self.all(parts.iter().map(|both| both[end]))))
            }
            Node::Apply(function, arguments) => {
                let exact = arguments.iter().map(|&one| self.bracket(one, leaf).into_iter().all_equal_value().ok());
                exact.collect::<Option<Vec<Expr>>>().map(|arguments| [self.apply(function, &arguments); 2])
            }
        };
        found.unwrap_or_else(|| <[i64; 2]>::from(self.bounds(expr)).map(|end| self.constant(end)))
    }
}

fn range_of_sum(parts: impl Iterator<Item = (Range, i64)>, constant: i64) -> Range {
    parts.fold((constant, constant), |(low, high), (own, factor)| {
        let (a, b) = (own.0.saturating_mul(factor), own.1.saturating_mul(factor));
        (low.saturating_add(a.min(b)), high.saturating_add(a.max(b)))
    })
}
