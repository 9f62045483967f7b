//! `slide all` on packed states.

use super::Dense;
use crate::board::Direction;
use crate::compile::model::{EMPTY, Lists, Shove, Value, Var};

/// A cell, and the next one unless the rim or a fence is in the way.
type Step = (usize, Option<usize>);

/// Working memory, and what has been worked out about each direction.
#[derive(Default)]
pub struct Shover {
    /// By direction: the stretches of cells that can change, each from its front.
    stretches: [Option<(usize, Lists<Var>)>; 8],
    /// By direction: every cell's step, from the front.
    steps: [Option<Vec<Step>>; 8],
    values: Vec<Value>,
    goes: Vec<bool>,
}

impl Shover {
    /// False if the pieces never come to rest.
    pub fn shove(&mut self, dense: &Dense, shove: &Shove, state: &mut [u64]) -> bool {
        let vocabulary = &dense.model.vocabulary;
        if shove.until_blocked
            && !vocabulary.layout.wrap
            && vocabulary.shapes.iter().all(|shape| !shove.movers.has(shape.first))
        {
            self.compact(dense, shove, state);
            return true;
        }
        let cells = vocabulary.layout.cells();
        self.values.clear();
        self.values.extend((0..cells as Var).map(|cell| dense.packing.get(state, cell) as Value));
        let rests = if shove.until_blocked {
            (0..=cells).any(|_| !self.step(dense, shove))
        } else {
            self.step(dense, shove) | true
        };
        (0..).zip(&self.values).for_each(|(cell, &value)| dense.packing.set(state, cell, value.into()));
        rests
    }

    fn compact(&mut self, dense: &Dense, shove: &Shove, state: &mut [u64]) {
        let (count, stretches) =
            self.stretches[shove.direction as usize].get_or_insert_with(|| stretches(dense, shove.direction));
        for stretch in (0..*count).map(|index| stretches.of(index)) {
            let mut hole = 0;
            for (at, &cell) in stretch.iter().enumerate() {
                let value = dense.packing.get(state, cell) as Value;
                if value == EMPTY {
                    continue;
                }
                if hole < at && shove.movers.has(value) {
                    dense.packing.set(state, stretch[hole], value.into());
                    dense.packing.set(state, cell, EMPTY.into());
                    hole += 1;
                } else {
                    hole = at + 1;
                }
            }
        }
    }

    /// Moves the largest set that can take one step together. False if it is empty.
    fn step(&mut self, dense: &Dense, shove: &Shove) -> bool {
        let (vocabulary, values, goes) = (&dense.model.vocabulary, &mut self.values, &mut self.goes);
        let layout = &vocabulary.layout;
        let steps = self.steps[shove.direction as usize].get_or_insert_with(|| {
            let (down, right) = shove.direction.delta();
            let mut steps: Vec<_> =
                (0..layout.cells()).map(|cell| (cell, layout.step(cell, shove.direction))).collect();
            steps.sort_by_key(|&(cell, _)| {
                -(layout.place(cell).0 as isize * down + layout.place(cell).1 as isize * right)
            });
            steps
        });
        goes.clear();
        goes.extend(values.iter().map(|&value| shove.movers.has(value)));
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &(cell, next) in steps.iter() {
                if !goes[cell] {
                    continue;
                }
                let content = vocabulary.contents[usize::from(values[cell])].cell;
                let holds_back = |side: Direction| {
                    content.is_linked(side)
                        && (layout.offset(cell, side.delta()).is_some_and(|own| !goes[own])
                            || next.is_some_and(|next| layout.is_fenced(next, side)))
                };
                if next.is_none_or(|next| values[next] != EMPTY && !goes[next])
                    || Direction::ORTHOGONAL.into_iter().any(holds_back)
                {
                    (goes[cell], has_changed) = (false, true);
                }
            }
        }
        let moving = steps.iter().filter_map(|&(cell, next)| Some((cell, next.filter(|_| goes[cell])?)));
        let lifted: smallvec::SmallVec<[(usize, Value); 32]> =
            moving.map(|(cell, next)| (next, std::mem::replace(&mut values[cell], EMPTY))).collect();
        lifted.iter().for_each(|&(next, value)| values[next] = value);
        !lifted.is_empty()
    }
}

fn stretches(dense: &Dense, direction: Direction) -> (usize, Lists<Var>) {
    let layout = &dense.model.vocabulary.layout;
    let is_live = |cell: &usize| dense.model.domains[*cell].only().is_none();
    let fronts: Vec<usize> = (0..layout.cells())
        .filter(|cell| is_live(cell) && layout.step(*cell, direction).filter(is_live).is_none())
        .collect();
    let cells = fronts.iter().enumerate().flat_map(|(index, &front)| {
        std::iter::successors(Some(front), |&cell| layout.step(cell, direction.opposite()).filter(is_live))
            .map(move |cell| (index, cell as Var))
    });
    (fronts.len(), Lists::new(fronts.len(), cells))
}
