//! Abstract interpretation of conditions and patterns: what must be so where one holds, or why it cannot.

use super::supply::Supply;
use super::values::Values;
use crate::puzzle::board::{Facing, Label};
use crate::puzzle::*;
use crate::text::source::Span;

/// More than a board has of anything, and small enough to calculate with.
pub const MANY: i64 = 1 << 31;

/// Something whose values can be narrowed.
#[derive(Clone, PartialEq)]
pub enum Quantity {
    Counter(usize),
    /// Of the label or direction in a variable.
    Index(Variable),
    Number(Variable),
    Chosen(Variable),
    Length(Variable),
    Corner(Axis, Variable),
    Size(Axis),
    FirstCorner(Axis, Class),
    Count(Class, Option<FloorClass>),
}

impl Quantity {
    fn of(number: &Number) -> Option<Quantity> {
        Some(match number {
            Number::Counter(counter) => Quantity::Counter(*counter),
            Number::Label(_, variable) | Number::Facing(variable) => Quantity::Index(*variable),
            Number::Of(variable) => Quantity::Number(*variable),
            Number::Chosen(variable) => Quantity::Chosen(*variable),
            Number::Length(variable) => Quantity::Length(*variable),
            Number::Corner(axis, variable) => Quantity::Corner(*axis, *variable),
            Number::Size(axis) => Quantity::Size(*axis),
            Number::FirstCorner(axis, class) => Quantity::FirstCorner(*axis, class.clone()),
            Number::Count(Things::Pieces(pieces)) => Quantity::Count(pieces.class.clone(), pieces.floors.clone()),
            _ => return None,
        })
    }
}

#[derive(Clone, Default)]
pub struct Facts(Vec<(Quantity, Values)>);

impl Facts {
    fn get(&self, quantity: &Quantity) -> Option<&Values> {
        self.0.iter().rfind(|(known, _)| known == quantity).map(|(_, values)| values)
    }

    pub fn learn(&mut self, quantity: Quantity, values: Values) {
        self.0.push((quantity, values));
    }

    /// Keeps what is known of variables, which no step changes.
    pub fn forget_state(&mut self) {
        self.0.retain(|(known, _)| {
            !matches!(known, Quantity::Counter(_) | Quantity::FirstCorner(..) | Quantity::Count(..))
        });
    }

    pub fn face(&mut self, variable: Option<Variable>, facings: &[Facing]) {
        if let Some(variable) = variable {
            self.learn(Quantity::Index(variable), facings.iter().map(|facing| facing.forward() as i64).collect());
        }
    }
}

/// Why something can never be.
#[derive(Clone)]
pub enum Why {
    /// No cell is in a class.
    EmptyClass(Span),
    /// Of a piece or a floor.
    Absent(Span, &'static str),
    NoEdge(Span),
    /// A name that comes again in a pattern.
    Repeated(Span),
    Labels,
    Direction,
    Numberless,
    /// What a number can be, where it would have to be something else.
    Bounds(Option<Quantity>, (i64, i64)),
    OffBoard,
}

pub struct Reasoner<'a> {
    pub puzzle: &'a Puzzle,
    pub supply: &'a Supply,
    /// Once it is spent, everything seems possible.
    work_left: std::cell::Cell<usize>,
}

fn indices(members: impl Iterator<Item = impl Into<usize>>) -> Values {
    members.map(|member| member.into() as i64).collect()
}

impl<'a> Reasoner<'a> {
    pub fn new(puzzle: &'a Puzzle, supply: &'a Supply) -> Reasoner<'a> {
        Reasoner { puzzle, supply, work_left: 2_000_000.into() }
    }

    pub fn can_afford(&self, work: usize) -> bool {
        self.work_left.set(self.work_left.get().saturating_sub(work));
        self.work_left.get() > 0
    }

    /// For a part that may look at every label and every fact.
    pub fn can_afford_a_part(&self, facts: &Facts) -> bool {
        self.can_afford(self.puzzle.labels.len() + self.puzzle.floors.len() + facts.0.len())
    }

    /// None at all, if working it out always comes to no match.
    pub fn values(&self, number: &Number, facts: &Facts) -> Values {
        if !self.can_afford_a_part(facts) {
            return Values::all();
        }
        if let Some(known) = Quantity::of(number).and_then(|quantity| facts.get(&quantity)) {
            return known.clone();
        }
        match number {
            Number::Literal(value) => Values::between(*value, *value),
            Number::Counter(counter) => Values::from_iter([self.supply.counters[*counter]]),
            Number::Of(variable) => {
                let labels = self.values(&Number::Label(Layer::Piece, *variable), facts);
                let possible = (0..).zip(&self.puzzle.labels).filter(|(index, _)| labels.contains(*index));
                possible.filter_map(|(_, facts)| facts.number).collect()
            }
            Number::Label(..) | Number::Facing(_) | Number::Chosen(_) | Number::Sum(_) => Values::all(),
            Number::Link(..) => Values::between(0, i64::MAX),
            Number::Size(_) | Number::Length(_) | Number::FirstCorner(..) | Number::Bodies(_) => {
                Values::between(0, MANY)
            }
            Number::Corner(..) => Values::between(1, MANY),
            Number::Count(things) => Values::between(0, if self.find(things, facts).is_ok() { MANY } else { 0 }),
            Number::Arithmetic(first, operations) => {
                let apply = |a: Values, next: &Operation| a.combined(next.operator, &self.values(&next.operand, facts));
                operations.iter().fold(self.values(first, facts), apply)
            }
            Number::Lookup(table, _) if !self.can_afford(table.entries.len()) => Values::all(),
            Number::Lookup(table, keys) => {
                let keys: Vec<Values> = keys.iter().map(|key| self.values(key, facts)).collect();
                let may_be = |key: &[i64]| keys.iter().zip(key).all(|(values, part)| values.contains(*part));
                let results = table.entries.iter().filter(|(key, _)| may_be(key)).map(|(_, result)| *result);
                results.chain(table.otherwise).collect()
            }
            Number::If(condition, pair) => {
                let branch =
                    |holds, number| Some(self.values(number, &self.assume(condition, holds, facts.clone()).ok()?));
                let branches = [branch(true, &pair[0]), branch(false, &pair[1])].into_iter().flatten();
                branches.fold(Values::between(1, 0), |a, b| a.or(&b))
            }
        }
    }

    /// The facts where a condition is worked out to the end, and comes to the given value.
    pub fn assume(&self, condition: &Condition, holds: bool, facts: Facts) -> Result<Facts, Why> {
        if !self.can_afford_a_part(&facts) {
            return Ok(facts);
        }
        let label = |variable: &Variable| Number::Label(Layer::Piece, *variable);
        match condition {
            Condition::Not(inner) => self.assume(inner, !holds, facts),
            Condition::And(sides) | Condition::Or(sides) if holds == matches!(condition, Condition::And(_)) => {
                sides.iter().try_fold(facts, |facts, side| self.assume(side, holds, facts))
            }
            Condition::And(sides) | Condition::Or(sides) => {
                either(sides.iter().map(|side| self.assume(side, holds, self.copy(&facts))), facts.clone())
            }
            Condition::If(three) => {
                let branch = |test, then| self.assume(then, holds, self.assume(&three[0], test, facts.clone())?);
                either([branch(true, &three[1]), branch(false, &three[2])].into_iter(), facts)
            }
            Condition::Compare(comparison, pair) => self.compare(*comparison, [&pair[0], &pair[1]], holds, facts),
            Condition::Same(a, b) => self.compare(Comparison::Equal, [&label(a), &label(b)], holds, facts),
            Condition::Is(variable, class) => self.among(&label(variable), &class.clone().into_bits(), holds, facts),
            Condition::Among(index, set) => self.among(index, set, holds, facts),
            Condition::Exists(things) => {
                if holds {
                    self.find(things, &facts)?;
                }
                let Things::Pieces(_) = things else { return Ok(facts) };
                self.compare(Comparison::Greater, [&Number::Count(things.clone()), &Number::Literal(0)], holds, facts)
            }
            Condition::At(selection, place) if holds => {
                self.select(&selection.class, &selection.floors, &selection.span)?;
                let is_off = |number| self.values(number, &facts).and(&Values::between(1, i64::MAX)).is_empty();
                if place.iter().any(is_off) { Err(Why::OffBoard) } else { Ok(facts) }
            }
            Condition::HasValue(number) if self.values(number, &facts).is_empty() => Err(Why::Numberless),
            Condition::At(..)
            | Condition::HasValue(_)
            | Condition::AllOn(_)
            | Condition::Shows(..)
            | Condition::Sorted
            | Condition::Joined(..)
            | Condition::Linked(..) => Ok(facts),
        }
    }

    /// Knowing nothing is always sound, and costs nothing.
    pub fn copy(&self, facts: &Facts) -> Facts {
        if self.can_afford(facts.0.len()) { facts.clone() } else { Facts::default() }
    }

    fn compare(
        &self,
        comparison: Comparison,
        [a, b]: [&Number; 2],
        holds: bool,
        mut facts: Facts,
    ) -> Result<Facts, Why> {
        let comparison = if holds { comparison } else { comparison.negated() };
        let (left, right) = (self.values(a, &facts), self.values(b, &facts));
        let (Some(left_bounds), Some(right_bounds)) = (left.bounds(), right.bounds()) else {
            return Err(Why::Numberless);
        };
        let narrowed = [left.such_that(comparison, &right), right.such_that(comparison.reversed(), &left)];
        let quantities = [a, b].map(Quantity::of);
        let is_itself = quantities[0].is_some() && quantities[0] == quantities[1];
        if narrowed.iter().any(Values::is_empty) || is_itself && !comparison.holds(0, 0) {
            return Err(match quantities {
                [Some(Quantity::Index(_)), _] | [_, Some(Quantity::Index(_))] => Why::Labels,
                [None, quantity @ Some(_)] => Why::Bounds(quantity, right_bounds),
                [quantity, _] => Why::Bounds(quantity, left_bounds),
            });
        }
        for (quantity, values) in quantities.into_iter().zip(narrowed) {
            quantity.into_iter().for_each(|quantity| facts.learn(quantity, values.clone()));
        }
        Ok(facts)
    }

    fn among(
        &self,
        index: &Number,
        set: &fixedbitset::FixedBitSet,
        holds: bool,
        mut facts: Facts,
    ) -> Result<Facts, Why> {
        let outside = || indices(set.zeroes()).or(&Values::from_iter([(i64::MIN, -1), (set.len() as i64, i64::MAX)]));
        let narrowed = self.values(index, &facts).and(&if holds { indices(set.ones()) } else { outside() });
        if narrowed.is_empty() {
            return Err(if matches!(index, Number::Facing(_)) { Why::Direction } else { Why::Labels });
        }
        Quantity::of(index).into_iter().for_each(|quantity| facts.learn(quantity, narrowed.clone()));
        Ok(facts)
    }

    fn find(&self, things: &Things, facts: &Facts) -> Result<(), Why> {
        match things {
            Things::Pieces(pieces) => self.select(&pieces.class, &pieces.floors, &pieces.span),
            Things::Matches(search) => self.search(search, facts.clone()),
        }
    }

    pub fn search(&self, search: &Search, facts: Facts) -> Result<(), Why> {
        let mut facts = self.matched(&search.brackets, facts)?;
        facts.face(search.facing, &search.facings);
        search.guard.iter().try_fold(facts, |facts, guard| self.assume(guard, true, facts)).map(drop)
    }

    pub fn select(&self, class: &Class, floors: &Option<FloorClass>, span: &Span) -> Result<(), Why> {
        let is_edge = class.only() == Some(Label::EDGE);
        if class.is_empty() || floors.as_ref().is_some_and(|floors| floors.is_empty() || is_edge) {
            return Err(Why::EmptyClass(span.clone()));
        }
        match self.supply.lacks(class, floors) {
            Some(_) if is_edge => Err(Why::NoEdge(span.clone())),
            Some(what) => Err(Why::Absent(span.clone(), what)),
            None => Ok(()),
        }
    }

    /// The facts where a pattern has matched.
    pub fn matched(&self, brackets: &[Bracket], mut facts: Facts) -> Result<Facts, Why> {
        for item in brackets.iter().flat_map(|bracket| &bracket.items) {
            if !self.can_afford_a_part(&facts) {
                break;
            }
            if !item.optional && item.run.is_none_or(|run| run.least > 0) {
                self.select(&item.class, &item.floors, &item.span)?;
            }
            if let Some(Run { least, name: Some(name) }) = item.run {
                facts.learn(Quantity::Length(name), Values::between(least as i64, MANY));
            }
            let mut labels = indices(item.class.iter());
            let mut floors = item.floors.as_ref().map_or(Values::all(), |floors| indices(floors.iter()));
            if item.optional {
                labels = labels.or(&indices([Label::EDGE].into_iter()));
                floors = floors.or(&Values::from_iter([Layer::NO_FLOOR]));
            }
            for (capture, values) in [(item.capture, labels), (item.floor_capture, floors)] {
                // Off the board, a cell that may be there repeats any label.
                let capture = capture.filter(|capture| !item.optional || matches!(capture, Capture::Bind(_)));
                facts = self.captured(capture, values, &item.span, facts)?;
            }
        }
        Ok(facts)
    }

    pub fn captured(
        &self,
        capture: Option<Capture>,
        values: Values,
        span: &Span,
        mut facts: Facts,
    ) -> Result<Facts, Why> {
        let Some(capture) = capture else { return Ok(facts) };
        let quantity = Quantity::Index(capture.variable());
        let values = match (capture, facts.get(&quantity)) {
            (Capture::Same(_), Some(known)) => known.and(&values),
            _ => values,
        };
        if values.is_empty() {
            return Err(Why::Repeated(span.clone()));
        }
        facts.learn(quantity, values);
        Ok(facts)
    }
}

/// What is known where one of some cases is so.
fn either(cases: impl Iterator<Item = Result<Facts, Why>>, before: Facts) -> Result<Facts, Why> {
    let mut so_far = None;
    for case in cases {
        match (&so_far, &case) {
            (Some(Ok(_)), Ok(_)) => return Ok(before),
            (None, _) | (_, Ok(_)) => so_far = Some(case),
            (Some(_), Err(_)) => {}
        }
    }
    so_far.unwrap_or(Ok(before))
}
