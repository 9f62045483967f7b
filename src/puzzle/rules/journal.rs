//! Follows the writes to one board, so that they can be undone, and so that pieces are found without a pass over it.

use std::cell::{Ref, RefCell};
use std::collections::BTreeSet;

use itertools::Itertools;

use super::matching::Rewrite;
use crate::puzzle::board::{Cell, Facing, Label, Layout, State};
use crate::puzzle::{Bracket, Class, FloorClass};

#[derive(Default)]
pub(super) struct Journal {
    /// Cells with what they held, in the order of the writes.
    overwritten: RefCell<Vec<(usize, Cell)>>,
    /// For all that has been asked for.
    sightings: RefCell<Vec<Sightings>>,
}

/// The cells that hold one of a class, on one of some floors.
struct Sightings {
    class: Class,
    floors: Option<FloorClass>,
    cells: BTreeSet<usize>,
}

/// An earlier state.
pub(super) enum Mark<'j> {
    Copy(State),
    /// So many writes had been made.
    Written {
        journal: &'j Journal,
        writes: usize,
        counters: Vec<i64>,
    },
}

impl Mark<'_> {
    pub fn differs_from(&self, now: &State) -> bool {
        match self {
            Mark::Copy(state) => state != now,
            Mark::Written { journal, writes, counters } => {
                let overwritten = journal.overwritten.borrow();
                let mut first_writes = overwritten[*writes..].iter().unique_by(|write| write.0);
                *counters != now.counters || first_writes.any(|&(cell, old)| now.cells[cell] != old)
            }
        }
    }

    pub fn state(self, now: &State) -> State {
        match self {
            Mark::Copy(state) => state,
            Mark::Written { journal, writes, counters } => {
                let mut cells = now.cells.clone();
                journal.overwritten.borrow()[writes..].iter().rev().for_each(|&(cell, old)| cells[cell] = old);
                State { cells, counters }
            }
        }
    }
}

impl Sightings {
    fn admits(&self, cell: Cell) -> bool {
        self.class.contains(cell.label()) && self.floors.as_ref().is_none_or(|floors| floors.contains(cell.floor()))
    }
}

impl Journal {
    fn set(&self, state: &mut State, cell: usize, new: Cell) -> Cell {
        let old = std::mem::replace(&mut state.cells[cell], new);
        for sightings in self.sightings.borrow_mut().iter_mut() {
            match (sightings.admits(old), sightings.admits(new)) {
                (false, true) => drop(sightings.cells.insert(cell)),
                (true, false) => drop(sightings.cells.remove(&cell)),
                _ => {}
            }
        }
        old
    }

    pub fn write(&self, rewrite: &Rewrite, state: &mut State) {
        for &(cell, new) in &rewrite.cells {
            let old = self.set(state, cell, new);
            self.overwritten.borrow_mut().push((cell, old));
        }
        rewrite.counters.iter().for_each(|&(counter, new)| state.counters[counter] = new);
    }

    pub fn mark(&self, state: &State) -> Mark<'_> {
        Mark::Written { journal: self, writes: self.overwritten.borrow().len(), counters: state.counters.clone() }
    }

    /// Makes the writes so far final.
    pub fn commit(&self) {
        self.overwritten.borrow_mut().clear();
    }

    /// Lets a closure write, and then puts the state back as it was.
    pub fn trying<T>(&self, state: &mut State, work: impl FnOnce(&mut State) -> T) -> T {
        let (mark, counters) = (self.overwritten.borrow().len(), state.counters.clone());
        let result = work(state);
        for (cell, old) in self.overwritten.borrow_mut().drain(mark..).rev() {
            self.set(state, cell, old);
        }
        state.counters = counters;
        result
    }

    /// All that has been written since the last commit.
    pub fn written(&self, state: &State) -> Rewrite {
        let cells = self.overwritten.borrow().iter().map(|write| write.0).sorted();
        Rewrite {
            cells: cells.dedup().map(|cell| (cell, state.cells[cell])).collect(),
            counters: state.counters.iter().copied().enumerate().collect(),
        }
    }

    /// The cells that hold one of the class on one of the floors; `None` where that may well be most of the board.
    pub fn cells(&self, state: &State, class: &Class, floors: Option<&FloorClass>) -> Option<Ref<'_, BTreeSet<usize>>> {
        if class.contains(Label::EMPTY) && floors.is_none() {
            return None;
        }
        let known = self.sightings.borrow().iter().position(|own| own.class == *class && own.floors.as_ref() == floors);
        let index = known.unwrap_or_else(|| {
            let mut new = Sightings { class: class.clone(), floors: floors.cloned(), cells: BTreeSet::new() };
            new.cells = state.cells.iter().positions(|&cell| new.admits(cell)).collect();
            let mut sightings = self.sightings.borrow_mut();
            sightings.push(new);
            sightings.len() - 1
        });
        Some(Ref::map(self.sightings.borrow(), |sightings| &sightings[index].cells))
    }

    /// At least the cells on which a bracket's anchor can lie, ascending: those that suit its rarest item.
    pub fn anchors(&self, state: &State, layout: &Layout, bracket: &Bracket, facing: Facing) -> Option<Vec<usize>> {
        const FEW: usize = 16;
        let cells = |index: usize| self.cells(state, &bracket.items[index].class, bracket.items[index].floors.as_ref());
        let has_runs = bracket.items.iter().any(|item| item.run.is_some());
        let others = (0..bracket.items.len()).filter(|&index| !has_runs && !bracket.items[index].admits_edge());
        let sizes =
            std::iter::once(bracket.anchor).chain(others).filter_map(|index| Some((cells(index)?.len(), index)));
        let (_, rarest) = sizes.take_while_inclusive(|&(size, _)| size > FEW).min()?;
        let spot = |index: usize| ((index / bracket.columns) as isize, (index % bracket.columns) as isize);
        let (anchor, own) = (spot(bracket.anchor), spot(rarest));
        let to_anchor = layout.turn(facing, anchor.0 - own.0, anchor.1 - own.1);
        Some(cells(rarest)?.iter().filter_map(|&cell| layout.offset(cell, to_anchor)).sorted().collect())
    }
}
