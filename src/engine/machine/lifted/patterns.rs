//! Matches patterns outward from their rarest item, and joins their brackets as a move runs.

use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::board::{Board, Cells, Finder, Quarry};
use super::expressions::Check;
use super::numbers::Operand;
use super::sieves::{Equation, Sieve};
use super::{Compiler, UNCOUNTED_BYTES, conjuncts};
use crate::host::{Reservation, Stop};
use crate::puzzle::board::{Cell, Facing};
use crate::puzzle::rules::Binding;
use crate::puzzle::rules::placement::{Placement, Placer};
use crate::puzzle::{Bracket, Capture, Condition, Item, Layer, Part};
use crate::text::limits;

pub type Flow = Result<ControlFlow<()>, Stop>;

/// Called with a placement for each bracket, and the variables as they bound them.
pub type Visit<'v> = dyn FnMut(&[&Placement], &mut [Binding]) -> Flow + 'v;

pub struct Pattern<'a> {
    pub brackets: Vec<Laid<'a>>,
    pub facing: Facing,
    /// Whether matches come in the order of forced matches, and not in reading order.
    is_forced: bool,
    account: usize,
}

/// A bracket, facing one way.
pub struct Laid<'a> {
    pub bracket: &'a Bracket,
    /// The item that is looked for.
    pub pivot: usize,
    pub finder: Arc<Finder<'a>>,
    /// Rows and columns from the pivot to each item; empty for a bracket with runs.
    pub offsets: Vec<(isize, isize)>,
    /// Whether the offsets are all there is to laying it: no run, fence or joined edge.
    is_rigid: bool,
    /// The row or column that the pattern's condition asks of the pivot.
    line: Option<Equation<Operand<'a>>>,
    /// What else it asks of them.
    sieves: Vec<Equation<Operand<'a>>>,
    /// What the condition needs that can be told before the later brackets are laid.
    filters: Vec<Check<'a>>,
}

pub fn quarry(item: &Item) -> Quarry<'_> {
    Quarry { class: &item.class, floors: item.floors.as_ref() }
}

/// The same for an item that may repeat a variable of its pattern: it can hold only what that variable's item can.
fn narrowed<'a>(item: &'a Item, brackets: &'a [Bracket]) -> Quarry<'a> {
    let binder = |of: fn(&Item) -> Option<Capture>| {
        let Some(Capture::Same(variable)) = of(item) else { return None };
        brackets.iter().flat_map(|bracket| &bracket.items).find(|other| of(other) == Some(Capture::Bind(variable)))
    };
    let floors = binder(|item| item.floor_capture).and_then(|other| other.floors.as_ref());
    Quarry { class: &binder(|item| item.capture).unwrap_or(item).class, floors: floors.or(item.floors.as_ref()) }
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn pattern(
        &mut self,
        brackets: &'a [Bracket],
        guard: Option<&'a Condition>,
        facing: Facing,
        is_forced: bool,
    ) -> Result<Pattern<'a>, Stop> {
        let (puzzle, layout, mut laid) = (self.game.puzzle, self.game.layout(), Vec::new());
        let mut needed = guard.map_or(Vec::new(), |guard| conjuncts::needed(guard, puzzle));
        for (nth, bracket) in brackets.iter().enumerate() {
            let has_runs = bracket.items.iter().any(|item| item.run.is_some());
            let equations = |index: usize| {
                let item = &bracket.items[index];
                let is_single = !item.class.iter().any(|label| puzzle.is_rigid(label));
                let asked = needed.iter().filter_map(|condition| Equation::of(condition, item, &brackets[nth..]));
                let mut sieves = asked.filter(|_| is_single).collect_vec();
                (sieves.iter().position(Equation::is_exact).map(|exact| sieves.remove(exact)), sieves)
            };
            let candidates = |&index: &usize| {
                let lines = equations(index).0.map_or(1, |line| line.axis.of((layout.rows, layout.columns)) as usize);
                narrowed(&bracket.items[index], brackets).candidates(self.packing).div_ceil(lines.max(1))
            };
            let others = (0..bracket.items.len()).filter(|&index| !has_runs && !bracket.items[index].admits_edge());
            let pivot = std::iter::once(bracket.anchor).chain(others).min_by_key(candidates).unwrap_or(bracket.anchor);
            let spot = |index: usize| ((index / bracket.columns) as isize, (index % bracket.columns) as isize);
            let offset = |index| facing.turn(spot(index).0 - spot(pivot).0, spot(index).1 - spot(pivot).1);
            let (line, sieves) = equations(pivot);
            let later = &brackets[nth + 1..];
            let known =
                needed.extract_if(.., |own| !later.is_empty() && !conjuncts::waits_for(Part::Condition(own), later));
            laid.push(Laid {
                filters: known.map(|condition| self.check(Some(condition))).try_collect()?,
                bracket,
                pivot,
                finder: self.finder(narrowed(&bracket.items[pivot], brackets))?,
                offsets: (0..bracket.items.len()).filter(|_| !has_runs).map(offset).collect(),
                is_rigid: !has_runs && !layout.wrap && !layout.has_fences(),
                line: line.map(|line| self.equation(line)).transpose()?,
                sieves: sieves.into_iter().map(|sieve| self.equation(sieve)).try_collect()?,
            });
        }
        Ok(Pattern { brackets: laid, facing, is_forced, account: self.tally.account(brackets) })
    }
}

impl Pattern<'_> {
    /// Visits the matches in the order of the plain rules.
    #[inline]
    pub fn each(&self, board: Board, variables: &mut [Binding], visit: &mut Visit) -> Flow {
        self.join(&[], board, variables, visit)
    }

    fn join(&self, chosen: &[&Placement], board: Board, variables: &mut [Binding], visit: &mut Visit) -> Flow {
        let laid = &self.brackets[chosen.len()];
        let line = laid.line.as_ref().and_then(|line| line.solve(board, variables)).map(|line| (line.axis, line.first));
        let sieves: SmallVec<[Sieve; 2]> = laid.sieves.iter().filter_map(|own| own.solve(board, variables)).collect();
        let mut go_on = |placement: &Placement, variables: &mut [Binding]| {
            // An error is left to the condition too, which is not worked out unless all the brackets match.
            let mut fails = |filter: &Check| filter.passes(board, variables) == Ok(false);
            if laid.filters.iter().any(&mut fails) || chosen.iter().any(|other| other.overlaps(placement)) {
                return Ok(ControlFlow::Continue(()));
            }
            if self.brackets.len() == 1 {
                return visit(&[placement], variables);
            }
            let chosen: SmallVec<[&Placement; 4]> = chosen.iter().copied().chain([placement]).collect();
            if chosen.len() == self.brackets.len() {
                visit(&chosen, variables)
            } else {
                self.join(&chosen, board, variables, visit)
            }
        };
        let pivots = laid.finder.cells(board, line);
        let pivots = pivots.filter(|&cell| sieves.iter().all(|sieve| sieve.passes(board.context.layout.place(cell))));
        if !laid.is_rigid {
            let (placements, _memory) = self.placements(laid, pivots, board)?;
            for placement in placements {
                board.context.charge(self.account)?;
                let mut items = laid.bracket.items.iter().zip(placement.by_item());
                let seen =
                    |cells: &[Option<usize>]| cells.first().copied().flatten().map(|cell| (cell, board.get(cell)));
                if items.all(|(item, cells)| bind(item, seen(cells), cells.len(), board, variables))
                    && go_on(&placement, variables)?.is_break()
                {
                    return Ok(ControlFlow::Break(()));
                }
            }
            return Ok(ControlFlow::Continue(()));
        }
        let mut placement = Placement::unlaid(laid.bracket);
        let mut try_at = |pivot: usize| match laid.lay(pivot, board, variables, &mut placement) {
            true => go_on(&placement, variables),
            false => Ok(ControlFlow::Continue(())),
        };
        let ordered: Cells;
        let pivots = match self.facing.direction.filter(|_| self.is_forced) {
            None => itertools::Either::Left(pivots),
            Some(direction) => {
                let (down, right) = direction.delta();
                let behind = |cell: &u32| {
                    let (row, column) = board.context.layout.place(*cell as usize);
                    (-(row as isize * down + column as isize * right), *cell)
                };
                let mut cells: Cells = pivots.map(|cell| cell as u32).collect();
                cells.sort_unstable_by_key(behind);
                ordered = cells;
                itertools::Either::Right(ordered.iter().map(|&cell| cell as usize))
            }
        };
        for pivot in pivots {
            board.context.charge(self.account)?;
            if try_at(pivot)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// For a bracket that is not rigid, by the placer of the plain rules. Several runs in one row can fill the memory.
    fn placements(
        &self,
        laid: &Laid,
        pivots: impl Iterator<Item = usize>,
        board: Board,
    ) -> Result<(Vec<Placement>, Option<Reservation>), Stop> {
        let (layout, bracket) = (board.context.layout, laid.bracket);
        let placer = Placer { layout, state: &board.context.game.setup.start, facing: self.facing };
        let to_anchor = laid.offsets.get(bracket.anchor).copied().unwrap_or_default();
        let (mut found, mut tries, mut bytes, mut memory) = (Vec::new(), 0, 0, None);
        let outcome = std::cell::Cell::new(Ok(()));
        let mut admits = |index: usize, cell: Option<usize>| {
            tries += usize::from(bracket.items[index].run.is_some());
            let is_endless = tries > limits::MATCHES + 4 * layout.cells();
            outcome.update(|so_far| {
                so_far.and_then(|()| if is_endless { Err(Stop::Fault) } else { board.context.charge(self.account) })
            });
            outcome.get().is_ok() && bracket.items[index].admits(cell.map_or(Cell::VOID, |cell| board.get(cell)))
        };
        let mut keep = |placement: Placement| {
            bytes += 2 * size_of::<Placement>() + placement.cells.capacity() * size_of::<Option<usize>>();
            if bytes > UNCOUNTED_BYTES {
                let memory = memory.get_or_insert_with(|| board.context.budget.resources.reservation());
                outcome.set(outcome.get().and_then(|()| memory.cover(bytes)));
            }
            found.push(placement);
        };
        for anchor in pivots.filter_map(|pivot| layout.offset(pivot, to_anchor)).sorted() {
            placer.place(bracket, anchor, &mut admits, &mut keep);
        }
        outcome.get()?;
        if self.is_forced {
            found.sort_by_cached_key(|placement| placement.order(layout, self.facing));
        }
        Ok((found, memory))
    }
}

impl Laid<'_> {
    /// Lays a rigid bracket and binds its variables. False if it does not match there.
    #[inline]
    fn lay(&self, pivot: usize, board: Board, variables: &mut [Binding], placement: &mut Placement) -> bool {
        let layout = board.context.layout;
        let (row, column) = layout.place(pivot);
        for ((item, &(down, right)), place) in self.bracket.items.iter().zip(&self.offsets).zip(&mut placement.cells) {
            let (row, column) = (row.wrapping_add_signed(down), column.wrapping_add_signed(right));
            let cell = (row < layout.rows && column < layout.columns).then(|| row * layout.columns + column);
            let seen = cell.map(|cell| (cell, board.get(cell))).filter(|seen| !seen.1.is_void());
            if !item.admits(seen.map_or(Cell::VOID, |seen| seen.1)) || !bind(item, seen, 1, board, variables) {
                return false;
            }
            *place = seen.map(|seen| seen.0);
        }
        placement.cells[self.bracket.anchor].is_some()
    }
}

/// Binds an item's new variables, given its first cell; false if one that is bound already differs.
#[inline]
fn bind(item: &Item, seen: Option<(usize, Cell)>, length: usize, board: Board, variables: &mut [Binding]) -> bool {
    if let Some(run) = item.run {
        run.name.into_iter().for_each(|name| variables[name.0].length = length);
        return true;
    }
    let mut capture = |capture, layer: Layer| match capture {
        Some(Capture::Bind(variable)) => {
            let whole = |content: Cell| if layer == Layer::Piece { content } else { content.unlinked() };
            variables[variable.0] = seen.map_or(Binding::EDGE, |(cell, content)| board.binding(cell, whole(content)));
            true
        }
        Some(Capture::Same(variable)) => {
            seen.is_none() && item.optional
                || layer.index(variables[variable.0].cell) == layer.index(seen.map_or(Cell::VOID, |seen| seen.1))
        }
        None => true,
    };
    capture(item.capture, Layer::Piece) && capture(item.floor_capture, Layer::Floor)
}
