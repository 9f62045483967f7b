//! A level as a program, and its interpreter, which is made when it is first asked for.

use std::sync::{Arc, OnceLock};

use super::Interpreter;
use crate::engine::core::{Program, lower};
use crate::host::{Budget, Reservation};
use crate::puzzle::rules::Game;

/// A program and its survey take about this much for each cell.
const BYTES_PER_CELL: usize = 16;

#[derive(Default)]
pub struct Lowered {
    program: Option<(Arc<Program>, Reservation)>,
    interpreter: OnceLock<Option<Arc<Interpreter>>>,
}

impl Lowered {
    /// It has no program if that would be too large.
    pub fn new(game: Game, budget: &Budget) -> Lowered {
        let memory = budget.reserve(game.layout().cells() * BYTES_PER_CELL).ok();
        let program = memory.and_then(|memory| Some((Arc::new(lower(game)?), memory)));
        Lowered { program, interpreter: OnceLock::new() }
    }

    pub fn without_interpreter(self) -> Lowered {
        Lowered { interpreter: OnceLock::from(None), ..self }
    }

    pub fn program(&self) -> Option<&Program> {
        self.program.as_ref().map(|own| &*own.0)
    }

    pub fn interpreter(&self, budget: &Budget) -> Option<&Arc<Interpreter>> {
        let make = || Interpreter::new(Arc::clone(&self.program.as_ref()?.0), budget).ok().map(Arc::new);
        self.interpreter.get_or_init(make).as_ref()
    }
}
