//! Finds where a pattern matches, and what a rule writes there.

use std::cell::OnceCell;
use std::ops::ControlFlow;

use itertools::Either;
use smallvec::SmallVec;

use super::placement::{Placement, Placer};
use super::{Binding, Reason, Turn, Variables, matched};
use crate::puzzle::board::{Cell, Facing, Floor, Label, State};
use crate::puzzle::{Bracket, Capture, FloorWrite, Layer, PieceWrite, Rule, Variable};
use crate::text::diagnostic::Diagnostic;

/// Called with a placement for each bracket, and the variables as they bound them.
pub type Visit<'v> = dyn FnMut(&[&Placement], &mut Variables) -> Result<ControlFlow<()>, Diagnostic> + 'v;

/// What one match of a rule does.
#[derive(Default, PartialEq)]
pub struct Rewrite {
    pub cells: SmallVec<[(usize, Cell); 4]>,
    pub counters: SmallVec<[(usize, i64); 2]>,
}

impl Rewrite {
    /// What makes one state of another. A piece may have changed places with one that is alike but for its look.
    pub fn between(before: &State, after: &State) -> Rewrite {
        let pairs = before.cells.iter().zip(&after.cells).enumerate();
        let changed = pairs.filter(|(_, (old, new))| old != new || old.look() != new.look());
        Rewrite {
            cells: changed.map(|(at, (_, &new))| (at, new)).collect(),
            counters: after.counters.iter().copied().enumerate().collect(),
        }
    }

    pub fn changes(&self, state: &State) -> bool {
        self.cells.iter().any(|&(cell, new)| state.cells[cell] != new)
            || self.counters.iter().any(|&(counter, new)| state.counters[counter] != new)
    }

    /// What it changes in a state, in the order of the cells and of the counters.
    pub fn reduced(&self, state: &State) -> Rewrite {
        let cells = self.cells.iter().copied().filter(|&(cell, new)| state.cells[cell] != new);
        let counters = self.counters.iter().copied().filter(|&(counter, new)| state.counters[counter] != new);
        let mut reduced = Rewrite { cells: cells.collect(), counters: counters.collect() };
        reduced.cells.sort_unstable_by_key(|own| own.0);
        reduced.counters.sort_unstable();
        reduced
    }

    pub fn apply(&self, state: &mut State) {
        self.cells.iter().for_each(|&(cell, new)| state.cells[cell] = new);
        self.counters.iter().for_each(|&(counter, new)| state.counters[counter] = new);
    }
}

/// Where to look for a pattern, and in which order.
#[derive(Clone, Copy)]
pub enum Scan<'a> {
    /// In reading order; the first bracket only at the given cells, if any are given.
    Reading(Option<&'a [usize]>),
    Forced,
}

impl Turn<'_> {
    pub(super) fn matches(
        &self,
        brackets: &[Bracket],
        (facing, scan): (Facing, Scan),
        state: &State,
        variables: &mut Variables,
        visit: &mut Visit,
    ) -> Result<ControlFlow<()>, Diagnostic> {
        let placer = Placer { layout: self.layout, state, facing };
        let mut places: Vec<Vec<Placement>> = Vec::new();
        let mut held = self.effort.hold(0)?;
        for bracket in brackets {
            let mut found = Vec::new();
            let sighted;
            let anchors = match scan {
                Scan::Reading(Some(cells)) if places.is_empty() => Either::Left(cells.iter().copied()),
                _ if let Some(cells) =
                    self.journal.and_then(|own| own.anchors(state, self.layout, bracket, facing)) =>
                {
                    sighted = cells;
                    Either::Left(sighted.iter().copied())
                }
                _ => Either::Right(0..state.cells.len()),
            };
            self.effort.pass_over(anchors.len())?;
            let overrun = OnceCell::new();
            let goes_on = |asked: Result<(), Diagnostic>| asked.map_err(|fault| overrun.set(fault)).is_ok();
            // Only runs can multiply the placements of one bracket.
            let mut admits = |index: usize, cell: Option<usize>| {
                let item = &bracket.items[index];
                item.admits(cell.map_or(Cell::VOID, |cell| state.cells[cell]))
                    && overrun.get().is_none()
                    && (item.run.is_none() || goes_on(self.effort.spend(1)))
            };
            let mut keep = |placement: Placement| {
                if goes_on(self.effort.hold_more(&mut held, placement.bytes())) {
                    found.push(placement);
                }
            };
            anchors.for_each(|anchor| placer.place(bracket, anchor, &mut admits, &mut keep));
            overrun.into_inner().map_or(Ok(()), Err)?;
            if found.is_empty() {
                return Ok(ControlFlow::Continue(()));
            }
            if let Scan::Forced = scan {
                found.sort_by_cached_key(|placement| placement.order(self.layout, facing));
            }
            places.push(found);
        }
        self.combine(brackets, &places, &mut Vec::new(), state, variables, visit)
    }

    fn combine<'p>(
        &self,
        brackets: &[Bracket],
        places: &'p [Vec<Placement>],
        chosen: &mut Vec<&'p Placement>,
        state: &State,
        variables: &mut Variables,
        visit: &mut Visit,
    ) -> Result<ControlFlow<()>, Diagnostic> {
        let Some(bracket) = brackets.get(chosen.len()) else { return visit(chosen, variables) };
        for placement in &places[chosen.len()] {
            self.effort.spend(usize::from(!chosen.is_empty()))?;
            if chosen.iter().any(|other| other.overlaps(placement)) || !self.bind(bracket, placement, state, variables)
            {
                continue;
            }
            chosen.push(placement);
            let flow = self.combine(brackets, places, chosen, state, variables, visit)?;
            chosen.pop();
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// What a variable matches in a cell, given the cells of the piece or floor that it names.
    pub(super) fn binding(&self, at: usize, whole: &[usize], state: &State) -> Binding {
        let (row, column) = self.layout.corner(whole);
        Binding {
            cell: state.cells[at].unlinked(),
            at,
            first: whole[0],
            corner: (row + 1, column + 1),
            ..Binding::EDGE
        }
    }

    /// Binds the bracket's new variables; false if one that is bound already differs.
    fn bind(&self, bracket: &Bracket, placement: &Placement, state: &State, variables: &mut Variables) -> bool {
        bracket.items.iter().zip(placement.by_item()).all(|(item, cells)| {
            if let Some(run) = item.run {
                run.name.into_iter().for_each(|name| variables[name.0].length = cells.len());
                return true;
            }
            let seen = cells[0].map_or(Cell::VOID, |cell| state.cells[cell]);
            let mut capture = |capture, layer: Layer| match capture {
                Some(Capture::Bind(variable)) => {
                    variables[variable.0] = cells[0].map_or(Binding::EDGE, |cell| match layer {
                        Layer::Piece => self.binding(cell, &state.piece_at(self.layout, cell), state),
                        Layer::Floor => self.binding(cell, &[cell], state),
                    });
                    true
                }
                Some(Capture::Same(variable)) => {
                    seen.is_void() && item.optional || layer.index(variables[variable.0].cell) == layer.index(seen)
                }
                None => true,
            };
            capture(item.capture, Layer::Piece) && capture(item.floor_capture, Layer::Floor)
        })
    }

    /// What a rule does where its left side matched, or why that is no match after all.
    pub(super) fn rewrite(
        &self,
        rule: &Rule,
        placements: &[&Placement],
        state: &State,
        variables: &mut Variables,
    ) -> Result<Result<Rewrite, Reason>, Diagnostic> {
        // What rules out a match without arithmetic comes first, so that a non-match raises no error.
        let mut rewrite = Rewrite::default();
        let writes = || placements.iter().zip(&rule.right).flat_map(|(placement, writes)| placement.by_write(writes));
        // An `alike` piece that is written by its kind's name takes the look of one that was overwritten.
        let overwritten = writes().filter(|(_, write, _)| !matches!(write.piece, PieceWrite::Keep));
        let mut looks: SmallVec<[Cell; 4]> = overwritten.map(|(cell, ..)| state.cells[cell]).collect();
        let mut looking = |label| {
            let same = looks.iter().position(|other| other.label() == label);
            same.map_or(Cell::of(label), |same| looks.remove(same))
        };
        for (cell, write, source) in writes() {
            let old = state.cells[cell];
            let bound = |variable: Variable| Some(variables[variable.0].cell).filter(|cell| !cell.is_void());
            let content = match write.piece {
                PieceWrite::Keep | PieceWrite::Computed(_) => Some(old),
                PieceWrite::Label(label) => Some(looking(label)),
                PieceWrite::Variable(variable) => bound(variable),
                PieceWrite::Numbered(_) => {
                    Some(if self.puzzle.number(old.label()).is_some() { old } else { Cell::EMPTY })
                }
                PieceWrite::RunForward | PieceWrite::RunReversed => source.map(|source| state.cells[source]),
            };
            let floor = match write.floor {
                None | Some(FloorWrite::Computed(_)) => Some(old.floor()),
                Some(FloorWrite::Floor(floor)) => Some(floor),
                Some(FloorWrite::Variable(variable)) => bound(variable).map(Cell::floor),
            };
            let Some((content, floor)) = content.zip(floor) else { return Ok(Err(Reason::NoNumber)) };
            let Some(new) = self.replaced(old, content) else { return Ok(Err(Reason::Rigid)) };
            rewrite.cells.push((cell, new.on(floor)));
        }
        if !self.allows(&rule.guard, state, variables)? {
            return Ok(Err(Reason::Guard));
        }
        for (counter, value) in &rule.sets {
            match matched(self.number(value, state, variables))? {
                Some(value) if self.puzzle.counters[*counter].admits(value) => rewrite.counters.push((*counter, value)),
                Some(_) => return Ok(Err(Reason::CounterRange(*counter))),
                None => return Ok(Err(Reason::NoNumber)),
            }
        }
        for ((cell, write, _), (_, new)) in writes().zip(&mut rewrite.cells) {
            let mut value = |number| matched(self.number(number, state, variables));
            let label = match &write.piece {
                PieceWrite::Numbered(number) => {
                    Some(value(number)?.and_then(|number| self.puzzle.label_numbered(number)))
                }
                PieceWrite::Computed(index) => Some(value(index)?.map(|index| Label(index as u16))),
                _ => None,
            };
            if let Some(label) = label {
                let Some(label) = label.filter(|&label| label != Label::EDGE) else { return Ok(Err(Reason::NoNumber)) };
                let Some(content) = self.replaced(state.cells[cell], looking(label)) else {
                    return Ok(Err(Reason::Rigid));
                };
                *new = new.holding(content);
            }
            if let Some(FloorWrite::Computed(index)) = &write.floor {
                let Some(index) = value(index)?.filter(|&index| index != Layer::NO_FLOOR) else {
                    return Ok(Err(Reason::NoNumber));
                };
                *new = new.on(Floor(index as u16));
            }
        }
        Ok(Ok(rewrite))
    }

    /// What a cell holds once it is written, unless that would make, change or remove a rigid piece.
    fn replaced(&self, old: Cell, new: Cell) -> Option<Cell> {
        match self.puzzle.is_rigid(old.label()) || self.puzzle.is_rigid(new.label()) {
            true => (old.label() == new.label()).then_some(old),
            false => Some(new),
        }
    }
}
