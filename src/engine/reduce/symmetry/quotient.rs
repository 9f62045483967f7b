//! A compiled level in which each state stands for its twins too, if it has a symmetry.

use std::sync::Arc;

use foldhash::HashMap;

use super::lines::PackedLines;
use super::turns::PackedTurns;
use super::{Form, Scratch, Symmetry};
use crate::engine::machine::{Change, Machine};
use crate::engine::model::{Model, Var};
use crate::engine::reduce::{Reduction, Route};
use crate::host::{Budget, Stop};
use crate::search::{Coding, Expander, Ranking, Space, Successors};

pub struct Quotient<'a> {
    pub(super) model: &'a Model,
    machine: Arc<dyn Machine + 'a>,
    symmetry: Option<Symmetry>,
    packed: Option<Packed>,
}

/// Finds the state that stands for another without unpacking it.
pub enum Packed {
    Lines(PackedLines),
    Turns(PackedTurns),
}

impl Packed {
    pub fn new(symmetry: &Symmetry, machine: &dyn Machine) -> Option<Packed> {
        match &symmetry.form {
            Form::Sorted(sets) => PackedLines::new(sets, machine).map(Packed::Lines),
            Form::Least { vars, turns } => PackedTurns::new(vars, turns, machine).map(Packed::Turns),
        }
    }

    #[inline]
    fn canonicalize(&self, state: &mut [u64], scratch: &mut Scratch) {
        match self {
            Packed::Lines(lines) => lines.sort(state, &mut scratch.numbers),
            Packed::Turns(turns) => turns.least(state, &mut scratch.keys),
        }
    }
}

/// Replaces each successor by the state that stands for it.
struct Canonical<'a> {
    inner: Box<dyn Expander + 'a>,
    machine: &'a dyn Machine,
    symmetry: &'a Symmetry,
    packed: Option<&'a Packed>,
    values: Vec<u64>,
    scratch: Scratch,
}

impl<'a> Quotient<'a> {
    pub fn new(model: &'a Model, machine: Box<dyn Machine + 'a>, symmetry: Option<Symmetry>) -> Quotient<'a> {
        Quotient { model, machine: machine.into(), symmetry: None, packed: None }.under(symmetry)
    }

    /// The same machine with another symmetry.
    pub fn under(&self, symmetry: Option<Symmetry>) -> Quotient<'a> {
        let packed = symmetry.as_ref().and_then(|symmetry| Packed::new(symmetry, self.machine()));
        Quotient { model: self.model, machine: Arc::clone(&self.machine), symmetry, packed }
    }

    pub fn machine(&self) -> &dyn Machine {
        &*self.machine
    }

    pub fn symmetry(&self) -> Option<&Symmetry> {
        self.symmetry.as_ref()
    }

    /// The state that stands for one that is given as a value for each variable.
    pub fn pack(&self, values: &[u64]) -> Vec<u64> {
        let Some(symmetry) = &self.symmetry else { return self.machine.pack(values) };
        if let Some(packed) = &self.packed {
            let mut state = self.machine.pack(values);
            packed.canonicalize(&mut state, &mut Scratch::default());
            return state;
        }
        let mut values = values.to_vec();
        symmetry.canonicalize(&mut values, &mut Scratch::default());
        self.machine.pack(&values)
    }
}

impl Space for Quotient<'_> {
    fn words(&self) -> usize {
        self.machine.words()
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        let (inner, machine) = (self.machine.expander(budget), self.machine());
        let Some(symmetry) = &self.symmetry else { return inner };
        let (packed, values, scratch) = (self.packed.as_ref(), self.model.start.clone(), Scratch::default());
        Box::new(Canonical { inner, machine, symmetry, packed, values, scratch })
    }

    fn work(&self, successors: u64) -> u64 {
        let canonical = |symmetry: &Symmetry| if self.packed.is_some() { 1 } else { symmetry.vars() as u64 / 12 };
        self.machine.work(successors) + self.symmetry.as_ref().map_or(0, canonical)
    }

    fn ranking(&self, most: u64) -> Option<&dyn Ranking> {
        self.machine.ranking(most)
    }

    fn coding(&self) -> Option<&dyn Coding> {
        self.machine.coding()
    }
}

impl Expander for Canonical<'_> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let first = into.states.len();
        self.inner.expand(states, into)?;
        for state in into.states[first..].chunks_exact_mut(self.machine.words()) {
            if let Some(packed) = self.packed {
                packed.canonicalize(state, &mut self.scratch);
                continue;
            }
            self.machine.read(state, &mut self.values);
            self.symmetry.canonicalize(&mut self.values, &mut self.scratch);
            if !self.scratch.changed.is_empty() {
                self.machine.write(&self.values, &self.scratch.changed, state);
            }
        }
        Ok(())
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        self.inner.is_goal(state)
    }
}

impl Reduction for Quotient<'_> {
    fn space(&self) -> &dyn Space {
        self
    }

    fn start(&self) -> Vec<u64> {
        self.pack(&self.model.start)
    }

    fn generators(&self) -> Vec<HashMap<Var, Var>> {
        self.symmetry.as_ref().map(Symmetry::generators).unwrap_or_default()
    }

    fn changes_to(&self, state: &[u64]) -> Option<Vec<Change>> {
        Some(self.model.difference(&self.model.start, &self.machine().unpack(state)))
    }

    fn lift(&self, path: &[Vec<u64>], budget: &Budget) -> Result<Route, Stop> {
        let (machine, mut before) = (self.machine(), self.model.start.clone());
        let (mut expander, mut next) = (machine.expander(budget), Successors::priced());
        let mut step = |wanted: &Vec<u64>| {
            budget.check()?;
            let mut after = machine.unpack(wanted);
            if self.symmetry.is_some() {
                next.clear();
                expander.expand(&machine.pack(&before), &mut next)?;
                let successors = next.with_prices(machine.words()).map(|(state, price)| (price, machine.unpack(state)));
                // Should there be none, the replay reports it.
                after =
                    successors.filter(|(_, values)| self.pack(values) == *wanted).min().map_or(after, |twin| twin.1);
            }
            let changes = self.model.difference(&before, &after);
            before = after;
            Ok(changes)
        };
        path[1..].iter().map(&mut step).collect()
    }
}
