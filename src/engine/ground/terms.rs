//! Grounds expressions.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::{Bound, Grounder, Refusal, values_of};
use crate::engine::core::{self, CONTENT, Class, Drawing, Expr, Mapping, Origin, Place, Query, Sum};
use crate::engine::model::*;
use crate::puzzle::{Axis, Comparison, Operator};
use crate::text::sorting::Arranged;

type Ground = Result<Term, Refusal>;

/// A possible match of a query.
pub struct Case {
    /// Those on the board, ascending.
    pub cells: Vec<usize>,
    pub holds: Term,
    number: Term,
}

impl Grounder<'_> {
    /// `None` off the board.
    pub(super) fn locate(&self, place: &Place) -> Option<usize> {
        let offset = place.displacement(|run| self.number(run));
        match place.origin {
            Origin::Cell(cell) => Some(cell),
            Origin::Match(register) => self.program.neighbour(self.cell(register)?, offset),
            Origin::Piece(register) => {
                let cell = self.program.layout.offset(self.cell(register)?, offset)?;
                self.program.neighbour(cell, (0, 0))
            }
        }
    }

    pub(super) fn read(&self, source: &core::Source) -> Bound {
        match source {
            core::Source::Register(register) => self.registers[register.0],
            core::Source::Slot(layer, place) => {
                self.locate(place).map_or(Bound::Edge, |cell| Bound::Live(self.var(*layer, cell)))
            }
        }
    }

    pub(super) fn within(&self, var: Var, values: Values) -> Term {
        Term::within((var, self.model.domains[var as usize]), values)
    }

    /// The one value that something has, or else its variable.
    fn fixed(&self, bound: Bound) -> Result<Value, Var> {
        match bound {
            Bound::Edge => Ok(VOID),
            Bound::Known(symbol) => Ok(symbol as Value),
            Bound::Live(var) => self.model.domains[var as usize].only().ok_or(var),
        }
    }

    fn map(&self, source: &core::Source, mapping: &Mapping) -> Term {
        match self.fixed(self.read(source)) {
            Ok(value) => mapping[usize::from(value)].map_or(Term::Halt(Halt::NoMatch), Term::Const),
            Err(var) => Term::Lookup(var, Arc::clone(mapping)),
        }
    }

    pub(super) fn term(&mut self, expression: &Expr) -> Ground {
        Ok(match expression {
            Expr::Const(value) => Term::Const(*value),
            Expr::Miss => Term::Halt(Halt::NoMatch),
            Expr::Number(register) => Term::Const(self.number(*register)),
            Expr::Counter(counter) => {
                let (low, high) = self.model.vocabulary.counters[*counter];
                Term::Counter { var: self.model.vocabulary.counter_var(*counter), low, high }
            }
            Expr::Symbol(source) => self.map(source, &self.identity),
            Expr::Map(source, mapping) => self.map(source, mapping),
            Expr::In(source, class) => match self.fixed(self.read(source)) {
                Ok(value) => Term::Const(class.contains(value.into()).into()),
                Err(var) => self.within(var, values_of(class)),
            },
            Expr::Coordinate(axis, place) => match self.cell(*place) {
                Some(cell) => Term::Const(axis.of(self.program.layout.place(cell)) + 1),
                None => Term::Halt(Halt::NoMatch),
            },
            Expr::Lookup(table, keys) => Term::apply(table, keys.iter().map(|key| self.term(key)).try_collect()?),
            Expr::Arithmetic(operator, pair) => Term::arithmetic(*operator, self.pair(pair)?),
            Expr::Compare(comparison, pair) => Term::compare(*comparison, self.pair(pair)?),
            Expr::Not(inner) => self.term(inner)?.negated(),
            Expr::All(parts) => Term::all(self.until(&Term::FALSE, parts)?),
            Expr::Any(parts) => Term::any(self.until(&Term::TRUE, parts)?),
            Expr::If(three) => match self.term(&three[0])? {
                Term::Const(value) => self.term(&three[if value != 0 { 1 } else { 2 }])?,
                test => Term::choice([test, self.term(&three[1])?, self.term(&three[2])?]),
            },
            Expr::Matched(inner) => self.term(inner)?.matched(),
            Expr::Exists(queries) => {
                let cases: Vec<Vec<Case>> = queries.iter().map(|query| self.cases(query, &Expr::TRUE)).try_collect()?;
                Term::any(cases.into_iter().flatten().map(|case| case.holds))
            }
            Expr::Sum(sum) => self.sum(sum)?,
            Expr::FirstCorner(axis, class) => self.first_corner(*axis, class)?,
            Expr::Sorted(ranks) => {
                self.spend(self.program.layout.cells() / 16)?;
                Term::Ascending((0..self.program.layout.cells() as Var).collect(), Arc::clone(ranks))
            }
            Expr::Shows(drawing) => self.shows(drawing)?,
            Expr::Joined(places) => self.are_joined(places.map(|place| self.cell(place)))?,
            Expr::Bodies(class) => BodyTerm::term(self.joints()?, Question::Count(values_of(class))),
        })
    }

    fn pair(&mut self, pair: &[Expr; 2]) -> Result<[Term; 2], Refusal> {
        let pair = [self.term(&pair[0])?, self.term(&pair[1])?];
        // Constants are folded away, which takes next to no time and no memory.
        self.spend(usize::from(pair.iter().any(|term| term.constant().is_none())))?;
        Ok(pair)
    }

    /// Those that can come to be worked out: up to the first that is sure to have the decisive value.
    fn until(&mut self, decisive: &Term, conditions: &[Expr]) -> Result<Vec<Term>, Refusal> {
        let terms = conditions.iter().map(|condition| self.term(condition));
        terms.take_while_inclusive(|term| term.as_ref().is_ok_and(|term| term != decisive)).collect()
    }

    /// The possible matches of a query in its order, each with what a number comes to there.
    pub(super) fn cases(&mut self, query: &Query, number: &Expr) -> Result<Vec<Case>, Refusal> {
        let mut cases = Vec::new();
        self.matches(query, &|_| true, &mut |grounder, mut op, placements| {
            if grounder.add_tests(&mut op, &query.guard)?.is_none() {
                return Ok(());
            }
            let number = grounder.knowing(&op, |grounder| grounder.term(number))?;
            let allowed = |var| op.allowed(var, &grounder.model.domains);
            let tests = op.tests.iter().map(|&(var, values)| Term::In(var, values));
            let holds = Term::all(tests.chain(op.guard.as_ref().map(|guard| guard.simplified(&allowed))));
            let cells = placements.iter().flat_map(|placement| placement.on_board()).sorted_unstable().collect();
            if holds != Term::FALSE {
                cases.push(Case { cells, holds, number: number.simplified(&allowed) });
            }
            Ok(())
        })?;
        Ok(cases)
    }

    fn sum(&mut self, sum: &Sum) -> Ground {
        let mut sets: HashMap<Vec<usize>, usize> = HashMap::default();
        let mut groups: Vec<Vec<[Term; 2]>> = Vec::new();
        for (query, number) in &sum.terms {
            for Case { cells, holds, number } in self.cases(query, number)? {
                let group = if sum.has_repeats { *sets.entry(cells).or_insert(groups.len()) } else { groups.len() };
                groups.resize_with(groups.len().max(group + 1), Vec::new);
                groups[group].push([holds, number]);
            }
        }
        // A sum looks at every match, so it meets an error even in a second match on the same cells.
        let may_fault = groups.iter().flatten().flatten().any(Term::may_fault);
        if sum.terms.iter().all(|term| term.1 == Expr::TRUE) {
            return Ok(Term::count(groups.into_iter().map(|group| {
                let each = group.into_iter().map(|[holds, _]| holds);
                if may_fault {
                    Term::compare(Comparison::Greater, [Term::count(each), Term::FALSE])
                } else {
                    Term::any(each)
                }
            })));
        }
        if may_fault && sum.has_repeats {
            return Err(Refusal::Steps);
        }
        let first = |group: Vec<[Term; 2]>| {
            group.into_iter().rfold(Term::Const(0), |rest, [holds, number]| Term::choice([holds, number, rest]))
        };
        let (parts, add) = (groups.into_iter().map(first), |a, b| Term::arithmetic(Operator::Add, [a, b]));
        // Where no part of the sum can overflow, any order will do, and a shallow tree is quicker to walk.
        let is_safe = !self.program.may_fault(&Expr::Sum(sum.clone()));
        Ok(if is_safe { parts.tree_reduce(add) } else { parts.reduce(add) }.unwrap_or(Term::Const(0)))
    }

    fn first_corner(&mut self, axis: Axis, class: &Class) -> Ground {
        let (values, program) = (values_of(class), self.program);
        let inset = |value: Value| {
            let (down, right) = program.alphabet.inset(value.into());
            axis.of((down as usize, right as usize))
        };
        let by_inset = values.iter().into_group_map_by(|&value| inset(value)).into_iter().arranged();
        let by_inset = by_inset.map(|(inset, values)| (inset, Values::from_iter(values))).collect_vec();
        let places = match self.known_place(values) {
            Some(known) => vec![known],
            None => (0..).zip(self.model.domains[..program.layout.cells()].iter().copied()).collect(),
        };
        self.spend(places.iter().filter(|place| !(place.1 & values).is_empty()).count() + places.len() / 32)?;
        Ok(Term::first(places.into_iter().cartesian_product(by_inset).map(|(place, (inset, values))| {
            (Term::within(place, values), axis.of(program.layout.place(place.0 as usize)) + 1 - inset)
        })))
    }

    fn shows(&mut self, drawing: &Drawing) -> Ground {
        self.spend(drawing.cells.len() / 4)?;
        let drawn = drawing.classes.iter().map(|classes| classes.each_ref().map(values_of)).collect_vec();
        let slots = drawing.cells.iter().enumerate().flat_map(|(cell, &nth)| {
            let layers = if self.program.start[cell][CONTENT] == core::VOID { 1 } else { core::LAYERS };
            drawn[nth as usize][..layers].iter().enumerate().map(move |(layer, &values)| (layer, cell, values))
        });
        Ok(Term::all(slots.map(|(layer, cell, values)| self.within(self.var(layer, cell), values))))
    }
}
