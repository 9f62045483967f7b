//! How far each piece is from a place where the goal allows it, if nothing were in its way.

use itertools::Itertools;

use super::{Counts, Goal, Invariant, Network};
use crate::engine::model::{Model, Op, Placed, Source, Value, Values, Var};
use crate::search::Price;

/// More like pieces than this fill the board, and their distances are not worth the time.
const MOST_PIECES: usize = 256;

/// For values of which no move shifts more than one piece, so that their distances add up.
pub struct Distances {
    /// By value and then by cell; empty for other values. `None` is a dead cell.
    tables: Vec<Vec<Option<Price>>>,
}

/// From where to where an op takes the one piece with a value that it moves. The outer `None` is "cannot tell".
fn shift(model: &Model, op: &Op, value: Value) -> Option<Option<(Var, Var)>> {
    let (mut from, mut to) = (None, None);
    for (var, source) in op.writes.iter().filter(|write| !model.vocabulary.is_counter(write.0)) {
        let old = op.allowed(*var, &model.domains);
        let new = match source {
            Source::Const(new) => Values::of(*new),
            Source::Copy(from) => op.allowed(*from, &model.domains),
            Source::Computed(_) => Values::ALL,
        };
        for (values, end) in [(old, &mut from), (new, &mut to)] {
            if values.has(value) && end.replace(*var).is_some() {
                return None;
            }
        }
    }
    Some(from.zip(to))
}

impl Distances {
    pub fn new(model: &Model, counts: &Counts, goal: &Goal) -> Option<Distances> {
        let (ops, cells) = (model.single_moves()?, model.vocabulary.layout.cells());
        let confined = (0..cells).fold(Values::NONE, |all, cell| all | model.domains[cell] & !goal.allowed[cell]);
        let candidates = (confined & counts.conserved)
            .iter()
            .filter(|&value| (1..=MOST_PIECES).contains(&counts.of(value)) && !model.vocabulary.is_later_part(value));
        let shifts = candidates.filter_map(|value| {
            let (mut shifts, mut first) = (Vec::new(), 0);
            for stamp in ops.stamps() {
                if let Some((from, to)) = shift(model, stamp.op, value)? {
                    shifts.extend((first..).zip(stamp.shifts.iter().map(|by| (from + by, to + by))));
                }
                first += stamp.shifts.len();
            }
            Some((value, shifts))
        });
        let (mut tables, mut owner) = (vec![Vec::new(); Values::LIMIT], vec![None; ops.len()]);
        // What every move shifts, such as the one hole, comes last and so is left out.
        let is_everywhere = |shifts: &[(usize, (Var, Var))], value| {
            shifts.len() == ops.len()
                && shifts.iter().all(|&(op, (from, _))| ops[op].allowed(from, &model.domains).only() == Some(value))
        };
        for (value, shifts) in
            shifts.sorted_by_cached_key(|(value, shifts)| (is_everywhere(shifts, *value), shifts.len()))
        {
            // Ops that take whichever piece is on a cell may be shared: any one use of them moves just one.
            if shifts.iter().any(|&(op, shift)| owner[op].is_some_and(|other| other != shift)) {
                continue;
            }
            shifts.iter().for_each(|&(op, shift)| owner[op] = Some(shift));
            let backward =
                shifts.iter().map(|&(op, (from, to))| (to, from, Price::of_move(ops.nth(op).op.cost.least())));
            let ends = (0..cells).filter(|&cell| goal.allowed[cell].has(value));
            tables[usize::from(value)] = Network::new(cells, backward).lengths_from(ends);
        }
        tables.iter().any(|table| !table.is_empty()).then_some(Distances { tables })
    }

    /// The values that have distances.
    pub fn values(&self) -> Values {
        self.tables.iter().positions(|table| !table.is_empty()).map(|value| value as Value).collect()
    }

    fn is_dead(&self, var: Var, value: Value) -> bool {
        self.tables[usize::from(value)].get(var as usize).is_some_and(Option::is_none)
    }

    pub fn stranded(&self, model: &Model) -> Option<Invariant> {
        let cell =
            (0..model.vocabulary.layout.cells()).find(|&cell| self.is_dead(cell as Var, model.start[cell] as Value))?;
        Some(Invariant::Stranded { piece: model.vocabulary.contents[model.start[cell] as usize].cell, cell })
    }

    /// Whether an op puts a piece where it can never get to a goal from.
    pub fn is_fatal(&self, Placed { op, shift }: Placed) -> bool {
        op.writes.iter().any(|write| matches!(write.1, Source::Const(value) if self.is_dead(write.0 + shift, value)))
    }

    #[inline]
    pub fn estimate(&self, mut pieces: impl Iterator<Item = (Var, Value)>) -> Option<Price> {
        pieces.try_fold(Price::ZERO, |sum, (var, value)| {
            self.tables[usize::from(value)].get(var as usize).map_or(Some(sum), |own| Some(sum + (*own)?))
        })
    }
}
