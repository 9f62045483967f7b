//! What can be known of an expression without a state: its bounds, and its table where it reads only symbols.

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Class, Domain, Expr, Halt, Program, Register, Source, Symbol, members};
use crate::puzzle::Operator;

/// A table has an entry for every symbol, so with more than these it is not worth making.
const MOST_TABULATED: usize = 1 << 12;
/// No query has more matches than this.
const MOST_MATCHES: i64 = 1 << 40;

impl Expr {
    /// The registers that it reads, if those hold symbols and it reads nothing else.
    pub fn symbol_registers(&self) -> Option<SmallVec<[Register; 2]>> {
        let mut registers = SmallVec::new();
        let reads_more = self.has(&mut |part| match (part, part.source()) {
            (_, Some(&Source::Register(register))) => {
                if !registers.contains(&register) {
                    registers.push(register);
                }
                false
            }
            (Expr::Number(_) | Expr::Counter(_) | Expr::Coordinate(..), _) | (_, Some(Source::Slot(..))) => true,
            _ => part.is_scan(),
        });
        (!reads_more).then_some(registers)
    }

    /// For one that has [`Expr::symbol_registers`].
    pub fn evaluate(&self, symbol: &dyn Fn(Register) -> Symbol) -> Result<i64, Halt> {
        let value = |part: &Expr| part.evaluate(symbol);
        let find = |parts: &[Expr], wanted: bool| {
            for part in parts {
                if (value(part)? != 0) == wanted {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        Ok(match self {
            Expr::Const(number) => *number,
            Expr::Miss => return Err(Halt::NoMatch),
            Expr::Symbol(Source::Register(register)) => symbol(*register).into(),
            Expr::Map(Source::Register(register), mapping) => {
                mapping[symbol(*register) as usize].ok_or(Halt::NoMatch)?
            }
            Expr::In(Source::Register(register), class) => class.contains(symbol(*register) as usize).into(),
            Expr::Lookup(table, keys) => {
                table.get(&keys.iter().map(value).collect::<Result<SmallVec<[i64; 4]>, _>>()?).ok_or(Halt::NoMatch)?
            }
            Expr::Arithmetic(operator, pair) => {
                operator.apply(value(&pair[0])?, value(&pair[1])?).ok_or(Halt::Fault)?
            }
            Expr::Compare(comparison, pair) => comparison.holds(value(&pair[0])?, value(&pair[1])?).into(),
            Expr::Not(inner) => (value(inner)? == 0).into(),
            Expr::All(parts) => (!find(parts, false)?).into(),
            Expr::Any(parts) => find(parts, true)?.into(),
            Expr::If(three) => value(if value(&three[0])? != 0 { &three[1] } else { &three[2] })?,
            Expr::Matched(inner) => match value(inner) {
                Err(Halt::NoMatch) => 0,
                result => result?,
            },
            _ => unreachable!("it reads only symbols in registers"),
        })
    }

    fn is_condition(&self) -> bool {
        matches!(self, Expr::In(..) | Expr::Compare(..) | Expr::Not(_) | Expr::All(_) | Expr::Any(_) | Expr::Matched(_))
    }
}

impl Program {
    pub fn symbols_in(&self, register: Register) -> &Class {
        match &self.registers[register.0] {
            Domain::Symbols(class) => class,
            domain => unreachable!("{domain:?} holds no symbols"),
        }
    }

    /// What a mapping can give for a source.
    fn mapped(&self, source: &Source, mapping: &[Option<i64>]) -> Vec<Option<i64>> {
        match source {
            Source::Register(register) => self.symbols_in(*register).ones().map(|symbol| mapping[symbol]).collect(),
            Source::Slot(..) => mapping.to_vec(),
        }
    }

    /// The least and the greatest value; `None` if it may raise an error.
    pub fn bounds(&self, expression: &Expr) -> Option<(i64, i64)> {
        let cells = self.layout.cells() as i64;
        let is_safe = || expression.children().into_iter().all(|child| !self.may_fault(child));
        match expression {
            Expr::Const(value) => Some((*value, *value)),
            Expr::Miss => Some((0, 0)),
            Expr::Number(register) => match self.registers[register.0] {
                Domain::Numbers(low, high) => Some((low, high)),
                _ => unreachable!("the register holds a number"),
            },
            Expr::Counter(counter) => Some((self.counters[*counter].low, self.counters[*counter].high)),
            Expr::Symbol(_) => Some((0, self.alphabet.len() as i64)),
            Expr::Map(source, mapping) => {
                Some(self.mapped(source, mapping).into_iter().flatten().minmax().into_option().unwrap_or_default())
            }
            Expr::Coordinate(axis, _) => Some((1, axis.of((self.layout.rows, self.layout.columns)).max(1))),
            Expr::FirstCorner(axis, _) => Some((0, axis.of((self.layout.rows, self.layout.columns)))),
            Expr::Bodies(_) => Some((0, cells)),
            Expr::Lookup(table, _) => is_safe().then_some(table.bounds),
            Expr::Arithmetic(operator, pair) => interval(*operator, self.bounds(&pair[0])?, self.bounds(&pair[1])?),
            Expr::If(three) => {
                let (_, yes, no) = (self.bounds(&three[0])?, self.bounds(&three[1])?, self.bounds(&three[2])?);
                Some((yes.0.min(no.0), yes.1.max(no.1)))
            }
            Expr::Sum(sum) => sum.terms.iter().try_fold((0, 0), |total, (query, number)| {
                let is_single = matches!(&query.patterns[..], [pattern] if !pattern.has_runs());
                let matches = if is_single { cells } else { MOST_MATCHES };
                let own = interval(Operator::Multiply, (0, matches), self.bounds(number)?)?;
                query.guard.is_none().then(|| interval(Operator::Add, total, own))?
            }),
            Expr::Exists(queries) => queries.iter().all(|query| query.guard.is_none()).then_some((0, 1)),
            _ => is_safe().then_some((0, 1)),
        }
    }

    pub fn may_fault(&self, expression: &Expr) -> bool {
        self.bounds(expression).is_none()
    }

    pub fn may_miss(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Miss => true,
            Expr::Map(source, mapping) => self.mapped(source, mapping).contains(&None),
            Expr::Coordinate(_, place) => matches!(self.registers[place.0], Domain::Place { may_be_edge: true }),
            Expr::Lookup(table, _) if table.otherwise.is_none() => true,
            Expr::Matched(_) | Expr::Exists(_) | Expr::Sum(_) => false,
            _ => expression.children().into_iter().any(|child| self.may_miss(child)),
        }
    }

    /// The same, with a table in the place of each part that reads one symbol and nothing else.
    pub fn tabulated(&self, mut expression: Expr) -> Expr {
        self.tabulate(&mut expression);
        expression
    }

    fn tabulate(&self, expression: &mut Expr) {
        if let Some(table) = self.table_of(expression) {
            *expression = table;
            return;
        }
        expression.operands_mut().iter_mut().for_each(|operand| self.tabulate(operand));
        *expression = match std::mem::replace(expression, Expr::Miss) {
            Expr::All(parts) => Expr::all(parts),
            Expr::Any(parts) => Expr::any(parts),
            Expr::Not(inner) => inner.negated(),
            Expr::If(three) => {
                let [test, yes, no] = *three;
                Expr::choice(test, yes, no)
            }
            other => other,
        };
    }

    fn table_of(&self, expression: &Expr) -> Option<Expr> {
        let register = match expression.symbol_registers()?[..] {
            [] => return expression.evaluate(&|_| 0).ok().map(Expr::Const),
            [register] if self.alphabet.len() <= MOST_TABULATED => register,
            _ => return None,
        };
        let (domain, mut numbers) = (self.symbols_in(register), vec![None; self.alphabet.len()]);
        for symbol in members(domain) {
            numbers[symbol as usize] = match expression.evaluate(&|_| symbol) {
                Ok(number) => Some(number),
                Err(Halt::NoMatch) => None,
                Err(Halt::Fault) => return None,
            };
        }
        let (source, mut results) = (Source::Register(register), domain.ones().map(|symbol| numbers[symbol]));
        Some(match results.clone().all_equal_value() {
            Ok(number) => number.map_or(Expr::Miss, Expr::Const),
            Err(_) if matches!(expression, Expr::Symbol(_)) => return None,
            Err(_) if expression.is_condition() && results.all(|number| number.is_some()) => {
                Expr::In(source, self.alphabet.class(members(domain).filter(|&own| numbers[own as usize] == Some(1))))
            }
            Err(_) => Expr::Map(source, numbers.into()),
        })
    }
}

/// The bounds of an operation on numbers with these bounds; `None` if it may raise an error.
pub fn interval(operator: Operator, a: (i64, i64), b: (i64, i64)) -> Option<(i64, i64)> {
    let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(a, b)| operator.apply(a, b));
    let (low, high) = (corners.into_iter().min().flatten()?, corners.into_iter().max().flatten()?);
    match operator {
        Operator::Divide | Operator::Remainder if b.0 <= 0 && b.1 >= 0 => None,
        Operator::Remainder => Some((b.0.min(0), b.1.max(0))),
        Operator::Distance => Some((0, high)),
        _ => Some((low, high)),
    }
}
