//! Gates: pieces that give way for good, once a lasting condition holds, to the very moves that enter an empty cell.
//!
//! Whether such a door has been opened yet makes no difference to any price. So its cell is taken as empty from the
//! start, and every move into it keeps the condition. That leaves one state where there were two.
//!
//! 1. The ops that fill the cell while the door is there are those that fill it while it is empty, at the same costs, but for
//!    further tests.
//! 2. No op can make those tests fail again, and each opening has passed all of them.
//! 3. No other op, no `never` and no goal tells the door from an empty cell, and no op puts it back.

use crate::engine::analysis::Counts;
use crate::engine::model::{EMPTY, Lists, Model, Op, Source, Value, Values, Var};

/// Takes the gates out of a model, and says how many there were. A move changes the same cells to the same contents as
/// before, so routes need no lifting.
pub fn remove(model: &mut Model, counts: &Counts) -> usize {
    let cells = unseen_pieces(model, counts);
    if cells.is_empty() {
        return 0;
    }
    let Model { moves: ops, domains, start, .. } = model;
    let used = ops.iter().enumerate().flat_map(|(index, op)| {
        let untested = op.writes.iter().map(|write| write.0).filter(|&var| op.tests.iter().all(|test| test.0 != var));
        op.tests.iter().map(|test| test.0).chain(untested).map(move |var| (var as usize, index))
    });
    let users = Lists::new(domains.len(), used);
    let (mut is_dropped, mut gates) = (vec![false; ops.len()], 0);
    for cell in cells {
        let moves = Moves { ops, domains, users: &users, is_dropped: &is_dropped };
        let Some(Gate { openings, entries }) = moves.gate(cell, start[cell as usize] as Value) else { continue };
        for index in openings {
            ops[index].tests.iter_mut().filter(|test| test.0 == cell).for_each(|test| test.1 = Values::of(EMPTY));
        }
        entries.into_iter().for_each(|index| is_dropped[index] = true);
        (start[cell as usize], gates) = (EMPTY.into(), gates + 1);
    }
    if gates > 0 {
        let mut is_dropped = is_dropped.into_iter();
        ops.retain(|_| is_dropped.next() == Some(false));
        model.prune();
    }
    gates
}

/// The cells whose piece can vanish, and which no term tells from an empty cell.
fn unseen_pieces(model: &Model, counts: &Counts) -> Vec<Var> {
    let fading = counts.may_fall & !counts.may_rise & !Values::of(EMPTY);
    if fading.is_empty() || !model.is_flat() {
        return Vec::new();
    }

    let piece = |cell: usize| model.start[cell] as Value;
    let may_vanish = |cell: usize| fading.has(piece(cell)) && model.domains[cell].has(EMPTY);
    let mut is_unseen: Vec<bool> = (0..model.vocabulary.layout.cells()).map(may_vanish).collect();
    let mut see = |var: Var, of: &dyn Fn(Value) -> Option<i64>| {
        if let Some(own @ true) = is_unseen.get_mut(var as usize) {
            *own = of(piece(var as usize)) == of(EMPTY);
        }
        true
    };
    for term in [&model.goal, &model.never].into_iter().chain(model.ops().flat_map(Op::terms)) {
        term.every_read(&mut see);
    }
    for (_, source) in model.ops().flat_map(|op| &op.writes) {
        if let Source::Copy(from) = source {
            see(*from, &|value| Some(value.into()));
        }
    }
    (0..).zip(is_unseen).filter_map(|(cell, is_unseen)| is_unseen.then_some(cell)).collect()
}

/// The ops that fill a gate's cell.
#[derive(Default)]
struct Gate {
    /// While the gate is on it.
    openings: Vec<usize>,
    /// While it is empty.
    entries: Vec<usize>,
}

struct Moves<'a> {
    ops: &'a [Op],
    domains: &'a [Values],
    /// For each variable, the ops that test or write it.
    users: &'a Lists<usize>,
    is_dropped: &'a [bool],
}

impl Moves<'_> {
    fn using(&self, var: Var) -> impl Iterator<Item = (usize, &Op)> {
        let left = self.users.of(var as usize).iter().filter(|&&index| !self.is_dropped[index]);
        left.map(|&index| (index, &self.ops[index]))
    }

    fn gate(&self, cell: Var, piece: Value) -> Option<Gate> {
        /// Each pair is compared.
        const MOST_WAYS: usize = 64;
        let mut gate = Gate::default();
        for (index, op) in self.using(cell) {
            let allowed = op.allowed(cell, self.domains);
            match op.write_to(cell) {
                None if allowed.has(piece) == allowed.has(EMPTY) => {}
                Some(&Source::Const(new)) if new == piece => return None,
                Some(Source::Const(_)) if allowed.only() == Some(piece) => gate.openings.push(index),
                Some(Source::Const(_)) if allowed.only() == Some(EMPTY) => gate.entries.push(index),
                Some(Source::Const(_)) if !allowed.has(piece) && !allowed.has(EMPTY) => {}
                _ => return None,
            }
        }
        if gate.openings.is_empty() || gate.openings.len() + gate.entries.len() > MOST_WAYS {
            return None;
        }
        let [openings, entries] = [&gate.openings, &gate.entries].map(|own| own.iter().map(|&index| &self.ops[index]));
        // Whichever opening has been made, what this one asks beyond the entry holds from then on.
        let stands_for = |opening: &Op, entry: &Op| {
            opening.tests.iter().filter(|test| test.0 != cell).all(|&(var, _)| {
                let asked = opening.allowed(var, self.domains);
                asked == entry.allowed(var, self.domains)
                    || self.is_lasting(var, asked)
                        && openings.clone().all(|first| first.allowed(var, self.domains).is_within(asked))
            })
        };
        let is_entry = |opening| entries.clone().any(|entry| self.is_stricter_twin(opening, entry, cell));
        let is_replaced = |entry| {
            openings.clone().any(|opening| self.is_stricter_twin(opening, entry, cell) && stands_for(opening, entry))
        };
        (openings.clone().all(is_entry) && entries.clone().all(is_replaced)).then_some(gate)
    }

    /// Whether an opening does what an entry does, at its cost, and asks no less of the other cells.
    fn is_stricter_twin(&self, opening: &Op, entry: &Op, cell: Var) -> bool {
        let asks_as_much = |&(var, values): &(Var, Values)| opening.allowed(var, self.domains).is_within(values);
        opening.terms().chain(entry.terms()).next().is_none()
            && opening.cost == entry.cost
            && opening.writes.len() == entry.writes.len()
            && opening.writes.iter().all(|write| entry.writes.contains(write))
            && entry.tests.iter().filter(|test| test.0 != cell).all(asks_as_much)
    }

    /// Whether a variable that has one of some values always will.
    fn is_lasting(&self, var: Var, values: Values) -> bool {
        self.using(var).all(|(_, op)| match op.write_to(var) {
            None => true,
            Some(&Source::Const(new)) if values.has(new) => true,
            Some(_) => (op.allowed(var, self.domains) & values).is_empty(),
        })
    }
}
