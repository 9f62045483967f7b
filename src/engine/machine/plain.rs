//! The plain rules as a space: slow, but independent of the core.

use super::Change;
use crate::host::{Budget, Stop};
use crate::puzzle::board::{Cell, Floor, Label, State};
use crate::puzzle::rules::Game;
use crate::search::{Expander, Meter, Price, Space, Successors};

pub struct Plain<'a> {
    game: Game<'a>,
    label_bits: u32,
    link_bits: u32,
    /// A power of two, so that no cell lies across two words.
    cell_bits: usize,
}

impl<'a> Plain<'a> {
    pub fn new(game: Game<'a>) -> Plain<'a> {
        let bits = |count: usize| count.next_power_of_two().trailing_zeros();
        let (label_bits, link_bits) = (
            bits(game.puzzle.labels.len()),
            if game.puzzle.kinds.iter().any(|kind| kind.rigid) { game.layout().sides().len() as u32 } else { 0 },
        );
        Plain {
            game,
            label_bits,
            link_bits,
            cell_bits: (label_bits + link_bits + bits(game.puzzle.floors.len())).next_power_of_two() as usize,
        }
    }

    pub fn pack(&self, state: &State, into: &mut Vec<u64>) {
        let code = |cell: &Cell| {
            let links = self
                .game
                .layout()
                .sides()
                .iter()
                .rev()
                .fold(0, |links, &side| links << 1 | u64::from(cell.is_linked(side)));
            (u64::from(cell.floor().0) << self.link_bits | links) << self.label_bits | u64::from(cell.label().0)
        };
        let word = |cells: &[Cell]| {
            cells.iter().enumerate().fold(0, |word, (nth, cell)| word | code(cell) << (nth * self.cell_bits))
        };
        let start = into.len();
        into.extend(
            state.counters.iter().map(|&value| value as u64).chain(state.cells.chunks(64 / self.cell_bits).map(word)),
        );
        into.resize(start + self.words(), 0);
    }

    pub fn unpack(&self, packed: &[u64]) -> State {
        let (counters, words) = packed.split_at(self.game.puzzle.counters.len());
        let cells = (0..self.game.layout().cells()).map(|cell| {
            let code =
                words[cell * self.cell_bits / 64] >> (cell * self.cell_bits % 64) & (u64::MAX >> (64 - self.cell_bits));
            let (label, rest) = (Label((code & ((1 << self.label_bits) - 1)) as u16), code >> self.label_bits);
            let links = (0..self.link_bits as usize)
                .filter(|side| rest >> side & 1 == 1)
                .map(|side| self.game.layout().sides()[side]);
            links.fold(Cell::of(label).on(Floor((rest >> self.link_bits) as u16)), Cell::linked)
        });
        State { cells: cells.collect(), counters: counters.iter().map(|&value| value as i64).collect() }
    }

    pub fn difference(&self, before: &[u64], after: &[u64]) -> Vec<Change> {
        let (before, after) = (self.unpack(before), self.unpack(after));
        let cells = before.cells.iter().zip(after.cells).enumerate().filter(|(_, (old, new))| *old != new);
        let cells =
            cells.flat_map(|(cell, (_, new))| [Change::Content(cell, new.content()), Change::Floor(cell, new.floor())]);
        cells
            .chain(after.counters.into_iter().enumerate().map(|(counter, value)| Change::Counter(counter, value)))
            .collect()
    }
}

impl Space for Plain<'_> {
    fn words(&self) -> usize {
        (self.game.puzzle.counters.len() + (self.game.layout().cells() * self.cell_bits).div_ceil(64)).max(1)
    }

    fn expander<'a>(&'a self, budget: &'a Budget) -> Box<dyn Expander + 'a> {
        Box::new(Thread { plain: self, budget, meter: Meter::new(budget) })
    }
}

struct Thread<'a> {
    plain: &'a Plain<'a>,
    budget: &'a Budget,
    meter: Meter<'a>,
}

impl Expander for Thread<'_> {
    fn expand(&mut self, states: &[u64], into: &mut Successors) -> Result<(), Stop> {
        let Thread { plain, budget, .. } = *self;
        self.meter.begin(into);
        for (source, state) in states.chunks_exact(plain.words()).enumerate() {
            for outcome in
                plain.game.within(budget).moves(&plain.unpack(state)).map_err(|error| budget.cause(&error))?
            {
                plain.pack(&outcome.state, &mut into.states);
                into.close_named(source, Price::of_move(outcome.cost), outcome.play.index as u32);
                self.meter.note(into)?;
            }
        }
        Ok(())
    }

    fn is_goal(&mut self, state: &[u64]) -> Result<bool, Stop> {
        let Thread { plain, budget, .. } = *self;
        plain.game.within(budget).is_goal(&plain.unpack(state)).map_err(|error| budget.cause(&error))
    }

    fn score(&mut self, state: &[u64]) -> Result<Option<i64>, Stop> {
        let Thread { plain, budget, .. } = *self;
        plain.game.within(budget).score(&plain.unpack(state)).map_err(|error| budget.cause(&error))
    }
}
