//! Grounds numbers and conditions.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::{Bound, Grounder, Refusal, Scope, faced};
use crate::engine::model::*;
use crate::puzzle::board::{Facing, Floor, Label};
use crate::puzzle::{
    Axis, Class, Comparison, Condition, Drawing, FloorClass, Guard, Number, Operator, Puzzle, Search, Test, Things,
};

type Ground = Result<Term, Refusal>;

pub struct Lookups {
    number: Table,
    /// Equal for equal labels, and for equal floors.
    pub identity: Table,
    /// The place in `sorted` order.
    rank: Table,
    /// Rows and columns from the corner of the piece.
    inset: [Table; 2],
}

impl Lookups {
    pub fn of(puzzle: &Puzzle, vocabulary: &Vocabulary) -> Lookups {
        let contents = || 0..vocabulary.contents.len() as Value;
        let number = |value| puzzle.number(vocabulary.label(value));
        let floors = vocabulary.floors.iter().map(|floor| Some(floor.0.into()));
        let inset = |axis: Axis| {
            contents()
                .map(|value| Some(vocabulary.shape(value).map_or(0, |shape| axis.of(shape.inset(value)))))
                .collect()
        };
        Lookups {
            number: contents().map(number).collect(),
            identity: contents().map(|value| Some(vocabulary.label(value).0.into())).chain(floors).collect(),
            rank: contents()
                .map(|value| if value == EMPTY { Some(i64::MAX) } else { number(value).map(|number| number - 1) })
                .collect(),
            inset: [inset(Axis::Row), inset(Axis::Column)],
        }
    }
}

impl Grounder<'_> {
    pub(super) fn tests(&mut self, tests: &[Test]) -> Result<Vec<Term>, Refusal> {
        tests.iter().map(|test| Ok(self.condition(&test.condition, &self.no_scope())?.matched())).collect()
    }

    pub(super) fn guard(&mut self, guard: &Option<Guard>, scope: &Scope) -> Ground {
        guard.as_ref().map_or(Ok(Term::TRUE), |guard| Ok(self.condition(&guard.condition, scope)?.matched()))
    }

    pub(super) fn values_of(&self, class: &Class) -> Values {
        self.vocabulary.contents_where(|label| class.contains(label))
    }

    pub(super) fn floor_values_of(&self, floors: &FloorClass) -> Values {
        self.vocabulary.floors_where(|floor| floors.contains(floor))
    }

    pub(super) fn within(&self, var: Var, values: Values) -> Term {
        Term::within((var, self.domains[var as usize]), values)
    }

    pub(super) fn lookup(&self, bound: Bound, table: &Table) -> Term {
        let entry = |value: Value| table[usize::from(value)].map_or(Term::Halt(Halt::NoMatch), Term::Const);
        match bound {
            Bound::Live(var) => Term::Lookup(var, Arc::clone(table)),
            Bound::Known { value, .. } => entry(value),
            Bound::Edge | Bound::Length(_) | Bound::Facing(_) => entry(VOID),
        }
    }

    /// That two bound variables have the same label, or the same floor.
    pub(super) fn same(&self, a: Bound, b: Bound) -> Term {
        Term::compare(Comparison::Equal, [a, b].map(|bound| self.lookup(bound, &self.lookups.identity)))
    }

    pub(super) fn number(&mut self, number: &Number, scope: &Scope) -> Ground {
        let layout = &self.vocabulary.layout;
        Ok(match number {
            Number::Literal(value) => Term::Const(*value),
            Number::Counter(counter) => {
                let (low, high) = self.vocabulary.counters[*counter];
                Term::Counter { var: self.vocabulary.counter_var(*counter), low, high }
            }
            Number::Of(variable) => self.lookup(scope[variable.0], &self.lookups.number),
            Number::Size(axis) => Term::Const(axis.of((layout.rows, layout.columns))),
            Number::Count(Things::Pieces(selection)) => {
                Term::count(self.standing_on(&selection.class, &selection.floors)?)
            }
            Number::Count(Things::Matches(search)) => {
                let mut sets: HashMap<Vec<usize>, usize> = HashMap::default();
                let mut groups: Vec<Vec<Term>> = Vec::new();
                for (cells, term) in self.search(search, scope)? {
                    let group = *sets.entry(cells).or_insert(groups.len());
                    groups.resize_with(groups.len().max(group + 1), Vec::new);
                    groups[group].push(term);
                }
                // Counting looks at every match, so it meets an error even in a second match on the same cells.
                Term::count(groups.into_iter().map(|group| match group.iter().any(Term::may_fault) {
                    true => Term::compare(Comparison::Greater, [Term::count(group), Term::Const(0)]),
                    false => Term::any(group),
                }))
            }
            Number::Corner(axis, variable) => match scope[variable.0] {
                Bound::Known { place, .. } => Term::Const(axis.of(place.corner)),
                Bound::Live(var) if var as usize >= layout.cells() => {
                    Term::Const(axis.of(self.place(var, EMPTY).corner))
                }
                Bound::Live(var) => {
                    let inset = self.lookup(Bound::Live(var), &self.lookups.inset[*axis as usize]);
                    let own = Term::Const(axis.of(layout.place(var as usize)) + 1);
                    if self.vocabulary.shapes.is_empty() {
                        own
                    } else {
                        Term::arithmetic(Operator::Subtract, [own, inset])
                    }
                }
                Bound::Edge | Bound::Length(_) | Bound::Facing(_) => Term::Halt(Halt::NoMatch),
            },
            Number::FirstCorner(axis, class) => {
                let places = self.standing(class)?.into_iter();
                Term::first(
                    places.map(|place| (place.is_there, axis.of(self.vocabulary.layout.corner(&place.cells)) + 1)),
                )
            }
            Number::Length(variable) => Term::Const(match scope[variable.0] {
                Bound::Length(length) | Bound::Known { place: super::Place { length, .. }, .. } => length as i64,
                Bound::Edge | Bound::Live(_) | Bound::Facing(_) => 0,
            }),
            Number::Arithmetic(first, operations) => {
                self.spend(operations.len())?;
                operations.iter().try_fold(self.number(first, scope)?, |term, operation| {
                    self.number(&operation.operand, scope)
                        .map(|operand| Term::arithmetic(operation.operator, [term, operand]))
                })?
            }
            Number::Label(layer, variable) => self.index(*layer, scope[variable.0]),
            Number::Facing(variable) => match scope[variable.0] {
                Bound::Facing(direction) => Term::Const(direction as i64),
                _ => unreachable!("the checker allows `facing` only where there is one"),
            },
            Number::Lookup(table, keys) => {
                Term::apply(table, keys.iter().map(|key| self.number(key, scope)).try_collect()?)
            }
            Number::If(test, pair) => match self.condition(test, scope)? {
                Term::Const(value) => self.number(&pair[usize::from(value == 0)], scope)?,
                test => {
                    let [yes, no] = self.pair(pair, scope)?;
                    Term::choice([test, yes, no])
                }
            },
            Number::Chosen(_) | Number::Link(..) | Number::Sum(_) => unreachable!("only the plain rules run this"),
            Number::Bodies(class) => self.count_bodies(class)?,
        })
    }

    fn pair(&mut self, pair: &[Number; 2], scope: &Scope) -> Result<[Term; 2], Refusal> {
        self.spend(1)?;
        Ok([self.number(&pair[0], scope)?, self.number(&pair[1], scope)?])
    }

    /// Those that can come to be worked out: up to the first that is sure to have the decisive value.
    fn conditions(&mut self, conditions: &[Condition], decisive: &Term, scope: &Scope) -> Result<Vec<Term>, Refusal> {
        let terms = conditions.iter().map(|condition| self.condition(condition, scope));
        terms.take_while_inclusive(|term| term.as_ref().is_ok_and(|term| term != decisive)).collect()
    }

    fn condition(&mut self, condition: &Condition, scope: &Scope) -> Ground {
        Ok(match condition {
            Condition::Not(inner) => self.condition(inner, scope)?.negated(),
            Condition::And(sides) => Term::all(self.conditions(sides, &Term::FALSE, scope)?),
            Condition::Or(sides) => Term::any(self.conditions(sides, &Term::TRUE, scope)?),
            Condition::If(three) => {
                let [test, yes, no] = three.each_ref().map(|condition| self.condition(condition, scope));
                Term::choice([test?, yes?, no?])
            }
            Condition::Among(index, set) => self.among(index, set, scope)?,
            Condition::Linked(..) => unreachable!("only the plain rules run this"),
            Condition::Joined(a, b) => self.are_joined([scope[a.0], scope[b.0]])?,
            Condition::HasValue(number) => has_value(self.number(number, scope)?),
            Condition::Compare(comparison, pair) => Term::compare(*comparison, self.pair(pair, scope)?),
            Condition::Same(a, b) => self.same(scope[a.0], scope[b.0]),
            Condition::Is(variable, class) => match scope[variable.0] {
                Bound::Live(var) => self.within(var, self.values_of(class)),
                Bound::Known { value, .. } => Term::Const(self.values_of(class).has(value).into()),
                Bound::Edge | Bound::Length(_) | Bound::Facing(_) => Term::Const(class.contains(Label::EDGE).into()),
            },
            Condition::Exists(Things::Pieces(selection)) => {
                Term::any(self.standing_on(&selection.class, &selection.floors)?)
            }
            Condition::Exists(Things::Matches(search)) => {
                Term::any(self.search(search, scope)?.into_iter().map(|found| found.1))
            }
            Condition::AllOn(selection) => {
                let places = self.standing(&selection.class)?.into_iter();
                Term::all(
                    places.map(|place| {
                        Term::any([self.is_on(&place.cells, &selection.floors), place.is_there.negated()])
                    }),
                )
            }
            Condition::At(selection, place) => self.at(&selection.class, place, scope)?,
            Condition::Shows(drawing, _) => self.shows(*drawing)?,
            Condition::Sorted => {
                self.spend(self.vocabulary.layout.cells() / 16)?;
                Term::Ascending((0..self.vocabulary.layout.cells() as Var).collect(), Arc::clone(&self.lookups.rank))
            }
        })
    }

    fn is_on(&self, cells: &[usize], floors: &Option<FloorClass>) -> Term {
        let Some(floors) = floors.as_ref().map(|floors| self.floor_values_of(floors)) else { return Term::TRUE };
        Term::all(cells.iter().map(|&cell| self.within(self.vocabulary.floor_var(cell), floors)))
    }

    fn standing_on(&mut self, class: &Class, floors: &Option<FloorClass>) -> Result<Vec<Term>, Refusal> {
        Ok(self
            .standing(class)?
            .into_iter()
            .map(|place| Term::all([self.is_on(&place.cells, floors), place.is_there]))
            .collect())
    }

    fn at(&mut self, class: &Class, place: &[Number; 2], scope: &Scope) -> Ground {
        let [row, column] = self.pair(place, scope)?;
        let equals =
            |term: &Term, value: usize| Term::compare(Comparison::Equal, [term.clone(), Term::Const(value as i64 + 1)]);
        // Both numbers are evaluated first, whatever stands on the board.
        let evaluated = [row.clone(), column.clone()].map(has_value);
        let places = self.standing(class)?.into_iter().map(|place| {
            let corner = self.vocabulary.layout.corner(&place.cells);
            Term::all([equals(&row, corner.0), equals(&column, corner.1), place.is_there])
        });
        Ok(Term::all(evaluated.into_iter().chain([Term::any(places)])))
    }

    fn shows(&mut self, drawing: Drawing) -> Ground {
        self.spend(self.vocabulary.layout.cells() / 4)?;
        let picture = match drawing {
            Drawing::Target => self.game.setup.target.as_ref(),
            Drawing::Written(index) => Some(&self.puzzle.pictures[index]),
        };
        let Some(picture) = picture else { return Ok(Term::FALSE) };
        let drawn = picture.cells.iter().enumerate().filter_map(|(cell, drawn)| Some((cell, (*drawn)?)));
        Ok(Term::all(drawn.flat_map(|(cell, drawn)| {
            let floors = self.vocabulary.floors_where(|floor| [Floor::PLAIN, floor].contains(&drawn.floor()));
            let contents = self.vocabulary.contents_where(|label| label == drawn.label());
            [self.within(cell as Var, contents), self.within(self.vocabulary.floor_var(cell), floors)]
        })))
    }

    /// Each possible match of a pattern, in the order of the plain rules: its cells, and that it is one.
    pub(super) fn search(&mut self, search: &Search, scope: &Scope) -> Result<Vec<(Vec<usize>, Term)>, Refusal> {
        let is_tried = |facing: &&Facing| {
            search.only.is_none_or(|only| Some(scope[only.0]) == facing.direction.map(Bound::Facing))
        };
        let mut found = Vec::new();
        for &facing in search.facings.iter().filter(is_tried) {
            let scope = &faced(scope, search.facing, facing);
            self.matches(&search.brackets, facing, false, scope, &mut |grounder, op, placements, scope| {
                let guard = grounder.knowing(&op, |grounder| {
                    search.guard.as_ref().map_or(Ok(Term::TRUE), |guard| grounder.condition(guard, scope))
                })?;
                if guard == Term::FALSE {
                    return Ok(());
                }
                let tests = op.tests.iter().map(|&(var, values)| Term::In(var, values));
                let cells = placements.iter().flat_map(|placement| placement.on_board()).sorted().collect();
                let guard = guard.matched().simplified(&|var| op.allowed(var, &grounder.domains));
                found.push((cells, Term::all(tests.chain(op.guard.as_deref().cloned()).chain([guard]))));
                Ok(())
            })?;
        }
        Ok(found)
    }
}

/// True, once a term has been worked out without a miss or an error.
fn has_value(term: Term) -> Term {
    if !term.may_miss() && !term.may_fault() {
        return Term::TRUE;
    }
    Term::compare(Comparison::AtLeast, [term, Term::Const(i64::MIN)])
}
