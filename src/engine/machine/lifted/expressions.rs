//! Conditions as closures, each with the finders that it needs.

use std::ops::ControlFlow;
use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;
use smallvec::SmallVec;

use super::Compiler;
use super::board::{Board, Finder, Quarry};
use super::patterns::{Flow, Pattern};
use crate::host::Stop;
use crate::puzzle::board::{Cell, Direction, Facing, Floor, Label, Picture};
use crate::puzzle::rules::Binding;
use crate::puzzle::rules::placement::Placement;
use crate::puzzle::{Class, Condition, Drawing, FloorClass, Guard, Search, Things, Variable};

/// Why an expression has no value.
#[derive(Clone, Copy)]
pub enum Miss {
    NoMatch,
    Stopped(Stop),
}

impl From<Stop> for Miss {
    fn from(stop: Stop) -> Miss {
        Miss::Stopped(stop)
    }
}

#[inline]
pub fn matched<T>(result: Result<T, Miss>) -> Result<Option<T>, Stop> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Miss::NoMatch) => Ok(None),
        Err(Miss::Stopped(stop)) => Err(stop),
    }
}

pub type Computed<'a, T> = Box<dyn Fn(Board, &mut [Binding]) -> Result<T, Miss> + Send + Sync + 'a>;

pub fn computed<'a, T>(
    compute: impl Fn(Board, &mut [Binding]) -> Result<T, Miss> + Send + Sync + 'a,
) -> Computed<'a, T> {
    Box::new(compute)
}

/// A condition, if there is one. Where it has no match it is false.
pub struct Check<'a>(Option<Computed<'a, bool>>);

impl Check<'_> {
    #[inline]
    pub fn passes(&self, board: Board, variables: &mut [Binding]) -> Result<bool, Stop> {
        self.0.as_ref().map_or(Ok(true), |condition| Ok(matched(condition(board, variables))? == Some(true)))
    }
}

#[inline]
pub fn face(variables: &mut [Binding], facing: Option<Variable>, direction: Option<Direction>) {
    if let Some(variable) = facing {
        variables[variable.0].direction = direction;
    }
}

fn is_on(piece: &[usize], floors: Option<&FloorClass>, board: Board) -> bool {
    floors.is_none_or(|floors| piece.iter().all(|&cell| floors.contains(board.get(cell).floor())))
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn check(&mut self, condition: Option<&'a Condition>) -> Result<Check<'a>, Stop> {
        condition.map(|condition| self.condition(condition)).transpose().map(Check)
    }

    pub(super) fn guard(&mut self, guard: &'a Option<Guard>) -> Result<Check<'a>, Stop> {
        self.check(guard.as_ref().map(|guard| &guard.condition))
    }

    pub(super) fn condition(&mut self, condition: &'a Condition) -> Result<Computed<'a, bool>, Stop> {
        let (puzzle, layout) = (self.game.puzzle, self.game.layout());
        Ok(match condition {
            Condition::Not(inner) => {
                let inner = self.condition(inner)?;
                computed(move |board, variables| Ok(!inner(board, variables)?))
            }
            Condition::And(sides) | Condition::Or(sides) => {
                let decisive = matches!(condition, Condition::Or(_));
                let sides: Vec<_> = sides.iter().map(|side| self.condition(side)).collect::<Result<_, Stop>>()?;
                computed(move |board, variables| {
                    for side in &sides {
                        if side(board, variables)? == decisive {
                            return Ok(decisive);
                        }
                    }
                    Ok(!decisive)
                })
            }
            Condition::Compare(comparison, pair) => {
                let [a, b] = self.pair(pair)?;
                computed(move |board, variables| {
                    Ok(comparison.holds(a.value(board, variables)?, b.value(board, variables)?))
                })
            }
            Condition::If(parts) => {
                let [test, yes, no] =
                    [self.condition(&parts[0])?, self.condition(&parts[1])?, self.condition(&parts[2])?];
                computed(
                    move |board, variables| {
                        if test(board, variables)? { yes(board, variables) } else { no(board, variables) }
                    },
                )
            }
            Condition::Same(a, b) => {
                computed(move |_, variables| Ok(variables[a.0].cell.label() == variables[b.0].cell.label()))
            }
            Condition::Is(variable, class) => {
                computed(move |_, variables| Ok(class.contains(variables[variable.0].cell.label())))
            }
            Condition::Among(index, set) => {
                let index = self.number(index)?;
                computed(move |board, variables| {
                    Ok(usize::try_from(index.value(board, variables)?).is_ok_and(|index| set.contains(index)))
                })
            }
            Condition::HasValue(number) => {
                let number = self.number(number)?;
                computed(move |board, variables| number.value(board, variables).map(|_| true))
            }
            Condition::Exists(things) => {
                let count = self.count(things, 1)?;
                computed(move |board, variables| Ok(count(board, variables)? > 0))
            }
            Condition::AllOn(selection) => {
                let finder = self.pieces(&selection.class)?;
                computed(move |board, _| {
                    Ok(finder.pieces(board).all(|piece| is_on(&piece, selection.floors.as_ref(), board)))
                })
            }
            Condition::At(selection, place) => {
                let (finder, [row, column]) = (self.pieces(&selection.class)?, self.pair(place)?);
                computed(move |board, variables| {
                    let place = (row.value(board, variables)?, column.value(board, variables)?);
                    let mut corners = finder.pieces(board).map(|piece| layout.corner(&piece));
                    Ok(corners.any(|(row, column)| (row as i64 + 1, column as i64 + 1) == place))
                })
            }
            Condition::Shows(Drawing::Written(index), _) => self.shows(&puzzle.pictures[*index]),
            Condition::Shows(Drawing::Target, _) => match &self.game.setup.target {
                Some(target) => self.shows(target),
                None => computed(|_, _| Ok(false)),
            },
            Condition::Sorted => {
                let rank = move |label| {
                    if label == Label::EMPTY { Some(i128::MAX) } else { puzzle.number(label).map(i128::from) }
                };
                computed(move |board, _| {
                    Ok((0..layout.cells()).filter_map(|cell| rank(board.get(cell).label())).is_sorted())
                })
            }
            Condition::Linked(..) => unreachable!("only the plain rules run this"),
            Condition::Joined(a, b) => {
                let joints = self.joints()?;
                computed(move |board, variables| {
                    let (bodies, a, b) = (joints.bodies(board)?, variables[a.0], variables[b.0]);
                    Ok(!a.cell.is_void()
                        && !b.cell.is_void()
                        && bodies.at(a.at).is_some_and(|body| body.contains(&b.at)))
                })
            }
        })
    }

    pub(super) fn pieces(&mut self, class: &'a Class) -> Result<Arc<Finder<'a>>, Stop> {
        self.finder(Quarry { class, floors: None })
    }

    fn shows(&self, picture: &'a Picture) -> Computed<'a, bool> {
        let fits = |cell: usize, own: Cell| {
            picture.cells[cell].is_none_or(|drawn| {
                drawn.label() == own.label() && [Floor::PLAIN, own.floor()].contains(&drawn.floor())
            })
        };
        // Any other cell is as drawn, unless a listed piece is on it.
        let packing = self.packing;
        let unlike = (0..picture.cells.len()).filter(|&cell| !fits(cell, packing.sorts[packing.sort(cell)].scenery));
        let doubtful: Vec<usize> = unlike.chain(packing.changing.iter().map(|&cell| cell as usize)).collect();
        computed(move |board, _| {
            let listed = board.context.packing.pieces(board.state).map(|piece| piece.0);
            Ok(listed.chain(doubtful.iter().copied()).all(|cell| fits(cell, board.get(cell))))
        })
    }

    /// How many there are, counting no further than `enough`.
    pub(super) fn count(&mut self, things: &'a Things, enough: usize) -> Result<Computed<'a, i64>, Stop> {
        let search = match things {
            Things::Pieces(selection) => {
                let floors = selection.floors.as_ref();
                let finder = self.finder(Quarry { class: &selection.class, floors })?;
                return Ok(computed(move |board, _| {
                    Ok(finder.pieces(board).filter(|piece| is_on(piece, floors, board)).take(enough).count() as i64)
                }));
            }
            Things::Matches(search) => self.seeker(search)?,
        };
        if enough == 1 {
            return Ok(computed(move |board, variables| {
                Ok(search.each(board, variables, &mut |_| ControlFlow::Break(()))?.is_break().into())
            }));
        }
        Ok(computed(move |board, variables| {
            let mut covered = HashSet::default();
            let _ = search.each(board, variables, &mut |places| {
                covered.insert(
                    places.iter().flat_map(|placement| placement.on_board()).sorted().collect::<SmallVec<[usize; 4]>>(),
                );
                ControlFlow::Continue(())
            })?;
            Ok(covered.len() as i64)
        }))
    }

    pub(super) fn seeker(&mut self, search: &'a Search) -> Result<Seeker<'a>, Stop> {
        let guard = self.check(search.guard.as_ref())?;
        let laid = |&facing: &Facing| self.pattern(&search.brackets, search.guard.as_ref(), facing, false);
        Ok(Seeker { search, guard, patterns: search.distinct_facings().iter().map(laid).try_collect()? })
    }
}

/// A pattern in a condition.
pub struct Seeker<'a> {
    search: &'a Search,
    guard: Check<'a>,
    /// For each way that it faces.
    patterns: Vec<Pattern<'a>>,
}

impl Seeker<'_> {
    /// Visits the matches that meet its condition.
    pub fn each(
        &self,
        board: Board,
        variables: &mut [Binding],
        found: &mut dyn FnMut(&[&Placement]) -> ControlFlow<()>,
    ) -> Flow {
        let only = self.search.only.and_then(|variable| variables[variable.0].direction).map(Facing::toward);
        for pattern in self.patterns.iter().filter(|pattern| only.is_none_or(|only| only == pattern.facing)) {
            face(variables, self.search.facing, pattern.facing.direction);
            let flow = pattern.each(board, variables, &mut |places, variables| {
                Ok(if self.guard.passes(board, variables)? { found(places) } else { ControlFlow::Continue(()) })
            })?;
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}
