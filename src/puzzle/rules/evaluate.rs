//! The values of numbers and conditions.

use std::ops::ControlFlow;

use foldhash::HashSet;
use itertools::{Either, Itertools};
use smallvec::SmallVec;

use super::matching::Scan;
use super::placement::Placement;
use super::{Halt, Turn, Variables, face, matched};
use crate::puzzle::board::{Facing, Label, Piece, State};
use crate::puzzle::{
    Class, Condition, Drawing, Guard, Number, Operation, Operator, Search, Selection, Sum, Things, Variable,
};
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

impl Turn<'_> {
    pub(super) fn allows(
        &self,
        guard: &Option<Guard>,
        state: &State,
        variables: &mut Variables,
    ) -> Result<bool, Diagnostic> {
        let Some(guard) = guard else { return Ok(true) };
        Ok(matched(self.condition(&guard.condition, state, variables))? == Some(true))
    }

    pub(super) fn number(&self, number: &Number, state: &State, variables: &mut Variables) -> Result<i64, Halt> {
        Ok(match number {
            Number::Literal(value) => *value,
            Number::Counter(counter) => state.counters[*counter],
            Number::Of(variable) => self.puzzle.number(variables[variable.0].cell.label()).ok_or(Halt::NoMatch)?,
            Number::Size(axis) => axis.of((self.layout.rows, self.layout.columns)),
            Number::Count(things) => self.count(things, usize::MAX, state, variables)? as i64,
            Number::Corner(_, variable) if variables[variable.0].cell.is_void() => return Err(Halt::NoMatch),
            Number::Corner(axis, variable) => axis.of(variables[variable.0].corner),
            Number::FirstCorner(axis, class) => {
                let first = self.pieces(class, state).next();
                first.map_or(0, |piece| axis.of(self.layout.corner(&piece)) + 1)
            }
            Number::Length(run) => variables[run.0].length as i64,
            Number::Arithmetic(first, operations) => {
                let mut a = self.number(first, state, variables)?;
                for Operation { operator, operand, span } in operations {
                    let b = self.number(operand, state, variables)?;
                    a = operator.apply(a, b).ok_or_else(|| arithmetic_fault(*operator, a, b, span))?;
                }
                a
            }
            Number::Label(layer, variable) => layer.index(variables[variable.0].cell),
            Number::Facing(variable) => variables[variable.0].direction.ok_or(Halt::NoMatch)? as i64,
            Number::Lookup(table, keys) => {
                let key: SmallVec<[i64; 4]> =
                    keys.iter().map(|key| self.number(key, state, variables)).try_collect()?;
                table.get(&key).ok_or(Halt::NoMatch)?
            }
            Number::If(condition, pair) => {
                let chosen = if self.condition(condition, state, variables)? { &pair[0] } else { &pair[1] };
                self.number(chosen, state, variables)?
            }
            Number::Bodies(class) => {
                let bodies = self.bodies(state)?;
                let has_piece = |body: &&Piece| body.iter().any(|&cell| class.contains(state.cells[cell].label()));
                bodies.all().iter().filter(has_piece).count() as i64
            }
            Number::Chosen(variable) => variables[variable.0].chosen,
            Number::Link(from, to) => self.link([from, to], variables).ok_or(Halt::NoMatch)?,
            Number::Sum(sum) => self.sum(sum, state, variables)?,
        })
    }

    fn link(&self, ends: [&Variable; 2], variables: &Variables) -> Option<i64> {
        let [from, to] = ends.map(|end| Some(variables[end.0]).filter(|binding| !binding.cell.is_void()));
        self.layout.link(from?.first, to?.first)
    }

    fn sum(&self, sum: &Sum, state: &State, variables: &mut Variables) -> Result<i64, Diagnostic> {
        let (mut counted, mut total) = (HashSet::default(), 0_i64);
        let mut held = self.effort.hold(0)?;
        self.search(&sum.search, Scan::Forced, state, variables, |places, variables| {
            let cells = covered(places);
            if !counted.contains(&cells)
                && let Some(value) = matched(self.number(&sum.number, state, variables))?
            {
                self.effort.hold_more(&mut held, 3 * size_of_val(&cells) + size_of_val(&cells[..]))?;
                counted.insert(cells);
                total =
                    total.checked_add(value).ok_or_else(|| arithmetic_fault(Operator::Add, total, value, &sum.span))?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(total)
    }

    pub(super) fn condition(
        &self,
        condition: &Condition,
        state: &State,
        variables: &mut Variables,
    ) -> Result<bool, Halt> {
        Ok(match condition {
            Condition::Not(inner) => !self.condition(inner, state, variables)?,
            Condition::And(sides) => !self.any_is(false, sides, state, variables)?,
            Condition::Or(sides) => self.any_is(true, sides, state, variables)?,
            Condition::If(three) => {
                let chosen = if self.condition(&three[0], state, variables)? { &three[1] } else { &three[2] };
                self.condition(chosen, state, variables)?
            }
            Condition::Compare(comparison, pair) => {
                comparison.holds(self.number(&pair[0], state, variables)?, self.number(&pair[1], state, variables)?)
            }
            Condition::Same(a, b) => variables[a.0].cell.label() == variables[b.0].cell.label(),
            Condition::Is(variable, class) => class.contains(variables[variable.0].cell.label()),
            Condition::Exists(things) => self.count(things, 1, state, variables)? > 0,
            Condition::AllOn(selection) => self.selected(selection, state).all(|piece| is_on(&piece, selection, state)),
            Condition::At(selection, place) => {
                let place = (self.number(&place[0], state, variables)?, self.number(&place[1], state, variables)?);
                let mut corners = self.selected(selection, state).map(|piece| self.layout.corner(&piece));
                corners.any(|(row, column)| (row as i64 + 1, column as i64 + 1) == place)
            }
            Condition::Shows(Drawing::Written(index), _) => self.puzzle.pictures[*index].shows(state),
            Condition::Shows(Drawing::Target, _) => {
                self.setup.target.as_ref().is_some_and(|target| target.shows(state))
            }
            Condition::Sorted => {
                let rank = |label| {
                    if label == Label::EMPTY { Some(i128::MAX) } else { self.puzzle.number(label).map(i128::from) }
                };
                state.cells.iter().filter_map(|cell| rank(cell.label())).is_sorted()
            }
            Condition::Among(index, set) => {
                usize::try_from(self.number(index, state, variables)?).is_ok_and(|index| set.contains(index))
            }
            Condition::Joined(a, b) => {
                let bodies = self.bodies(state)?;
                let [a, b] = [a, b]
                    .map(|variable| variables[variable.0])
                    .map(|binding| if binding.cell.is_void() { None } else { bodies.owner(binding.at) });
                a.is_some() && a == b
            }
            Condition::Linked(from, to) => self.link([from, to], variables).is_some(),
            Condition::HasValue(number) => self.number(number, state, variables).map(|_| true)?,
        })
    }

    fn any_is(&self, value: bool, sides: &[Condition], state: &State, variables: &mut Variables) -> Result<bool, Halt> {
        for side in sides {
            if self.condition(side, state, variables)? == value {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn selected(&self, selection: &Selection, state: &State) -> impl Iterator<Item = Piece> {
        self.pieces(&selection.class, state)
    }

    /// Ordered by their first cells.
    pub(super) fn pieces(&self, class: &Class, state: &State) -> impl Iterator<Item = Piece> {
        let cells = match self.journal.and_then(|journal| journal.cells(state, class, None)) {
            Some(cells) => Either::Left(Vec::from_iter(cells.iter().copied()).into_iter()),
            None => Either::Right(0..state.cells.len()),
        };
        state.pieces_among(cells, self.layout, |label| class.contains(label))
    }

    /// How many there are, counting no further than `enough`.
    fn count(
        &self,
        things: &Things,
        enough: usize,
        state: &State,
        variables: &mut Variables,
    ) -> Result<usize, Diagnostic> {
        let search = match things {
            Things::Pieces(selection) => {
                self.effort.pass_over(state.cells.len())?;
                return Ok(self
                    .selected(selection, state)
                    .filter(|piece| is_on(piece, selection, state))
                    .take(enough)
                    .count());
            }
            Things::Matches(search) => search,
        };
        let mut counted: HashSet<Vec<usize>> = HashSet::default();
        let mut held = self.effort.hold(0)?;
        self.search(search, Scan::Reading(None), state, variables, |places, _| {
            let cells = covered(places);
            self.effort.hold_more(&mut held, 3 * size_of_val(&cells) + size_of_val(&cells[..]))?;
            counted.insert(cells);
            Ok(if counted.len() < enough { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        Ok(counted.len())
    }

    /// Visits the matches of a pattern that meet its condition.
    pub(super) fn search(
        &self,
        search: &Search,
        scan: Scan,
        state: &State,
        variables: &mut Variables,
        mut visit: impl FnMut(&[&Placement], &mut Variables) -> Result<ControlFlow<()>, Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let only = search.only.and_then(|variable| variables[variable.0].direction).map(Facing::toward);
        let facings = if self.journal.is_some() { search.distinct_facings() } else { &search.facings };
        for &facing in facings.iter().filter(|&&facing| only.is_none_or(|only| only == facing)) {
            face(variables, search.facing, facing.direction);
            let flow = self.matches(&search.brackets, (facing, scan), state, variables, &mut |places, variables| {
                let holds = search.guard.as_ref().map(|guard| self.condition(guard, state, variables));
                let holds = matched(holds.unwrap_or(Ok(true)))? == Some(true);
                if holds { visit(places, variables) } else { Ok(ControlFlow::Continue(())) }
            })?;
            if flow.is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// The cells of the board under a match, ascending.
fn covered(places: &[&Placement]) -> Vec<usize> {
    places.iter().flat_map(|placement| placement.on_board()).sorted().collect()
}

fn is_on(piece: &[usize], selection: &Selection, state: &State) -> bool {
    selection.floors.as_ref().is_none_or(|floors| piece.iter().all(|&cell| floors.contains(state.cells[cell].floor())))
}

fn arithmetic_fault(operator: Operator, a: i64, b: i64, span: &Span) -> Diagnostic {
    if b == 0 && matches!(operator, Operator::Divide | Operator::Remainder) {
        return Diagnostic::new(Code::Arithmetic, "division by zero")
            .at(span, format!("divides {a} by 0"))
            .help("test the divisor first, as in `n != 0 and 6 / n > 1`");
    }
    Diagnostic::new(Code::Arithmetic, "a number is too large")
        .at(span, format!("with {a} and {b}, this overflows"))
        .help("numbers have 64 bits; keep them small with `%` or `min`")
}
