//! Keeps one question to the rules within its tries, its time and its memory.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::host::{Budget, Reservation};
use crate::text::diagnostic::{Code, Diagnostic, grouped};
use crate::text::limits;

/// Cells looked at or copied between two looks at the clock.
const CELLS_PER_CHECK: usize = 1 << 14;
/// So little is not worth a reservation, which other threads would contend for.
const SMALL_BYTES: usize = 1 << 16;

pub(super) struct Effort<'a> {
    budget: Option<&'a Budget>,
    /// Matches tried and boards copied. Each round of a `settle` starts from the same count.
    pub tries: Cell<usize>,
    most_tries: usize,
    cells: Cell<usize>,
    pub most_cells: usize,
    held: Rc<Cell<usize>>,
    reservation: RefCell<Option<Reservation>>,
}

/// Bytes that count against the budget until this is dropped.
pub(super) struct Held {
    total: Rc<Cell<usize>>,
    bytes: usize,
}

impl Drop for Held {
    fn drop(&mut self) {
        self.total.set(self.total.get() - self.bytes);
    }
}

impl<'a> Effort<'a> {
    pub fn new(budget: Option<&'a Budget>, board_cells: usize) -> Effort<'a> {
        Effort {
            budget,
            tries: Cell::new(0),
            most_tries: limits::MATCHES + 4 * board_cells,
            cells: Cell::new(0),
            most_cells: usize::MAX,
            held: Rc::default(),
            reservation: RefCell::new(None),
        }
    }

    pub fn check(&self) -> Result<(), Diagnostic> {
        Ok(self.budget.map_or(Ok(()), Budget::check)?)
    }

    /// Counts tries, so that a move with too many ways ends in an error and not in a hang.
    pub fn spend(&self, tries: usize) -> Result<(), Diagnostic> {
        self.tries.set(self.tries.get().saturating_add(tries));
        if self.tries.get() > self.most_tries {
            return Err(too_many_tries());
        }
        self.pass_over(tries)
    }

    /// Counts cells that were looked at, which take time but are no tries.
    pub fn pass_over(&self, cells: usize) -> Result<(), Diagnostic> {
        let before = self.cells.replace(self.cells.get().saturating_add(cells));
        if self.cells.get() > self.most_cells {
            return Err(too_many_tries());
        }
        if before / CELLS_PER_CHECK == self.cells.get() / CELLS_PER_CHECK { Ok(()) } else { self.check() }
    }

    pub fn hold(&self, bytes: usize) -> Result<Held, Diagnostic> {
        let mut held = Held { total: Rc::clone(&self.held), bytes: 0 };
        self.hold_more(&mut held, bytes).map(|()| held)
    }

    pub fn hold_more(&self, held: &mut Held, bytes: usize) -> Result<(), Diagnostic> {
        held.bytes += bytes;
        self.held.set(self.held.get() + bytes);
        let Some(budget) = self.budget.filter(|_| self.held.get() > SMALL_BYTES) else { return Ok(()) };
        let mut reservation = self.reservation.borrow_mut();
        Ok(reservation.get_or_insert_with(|| budget.resources.reservation()).cover(self.held.get())?)
    }
}

fn too_many_tries() -> Diagnostic {
    Diagnostic::new(Code::Limit, format!("this takes more than {} tries in one state", grouped(limits::MATCHES)))
        .help("use fewer brackets and runs, narrower classes or a smaller board")
}
