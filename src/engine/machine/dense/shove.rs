//! `slide all` on packed states.

use itertools::Itertools;

use super::Dense;
use super::matcher::{BLOCK_OPS, Matcher};
use super::packing::Packing;
use crate::engine::model::{EMPTY, Model, Op, Shove, Tracks, Value, Values, Var};
use crate::puzzle::board::Direction;

/// A cell, and the next one unless the rim or a fence is in the way.
type Step = (usize, Option<usize>);

/// Working memory, and what has been worked out about each direction.
#[derive(Default)]
pub struct Shover {
    /// By direction: every cell's step, from the front.
    steps: [Option<Vec<Step>>; 8],
    values: Vec<Value>,
    goes: Vec<bool>,
}

impl Shover {
    /// False if the pieces never come to rest.
    pub fn shove(&mut self, dense: &Dense, shove: &Shove, state: &mut [u64]) -> bool {
        let vocabulary = &dense.model.vocabulary;
        let fits = |own: &&Stretches| (own.direction, own.tracks.movers) == (shove.direction, shove.movers);
        if let Some(stretches) = dense.stretches.iter().find(fits).filter(|_| shove.until_blocked) {
            stretches.compact(&dense.packing, state);
            return true;
        }
        let cells = vocabulary.layout.cells();
        self.values.clear();
        self.values.extend((0..cells as Var).map(|cell| dense.packing.get(state, cell) as Value));
        let mut values = std::mem::take(&mut self.values);
        let rests = shove.run(&mut values, cells, |values| self.step(dense, shove, values));
        self.values = values;
        (0..).zip(&self.values).for_each(|(cell, &value)| dense.packing.set(state, cell, value.into()));
        rests
    }

    /// Moves the largest set that can take one step together. False if it is empty.
    fn step(&mut self, dense: &Dense, shove: &Shove, values: &mut [Value]) -> bool {
        let (vocabulary, goes) = (&dense.model.vocabulary, &mut self.goes);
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
                let own = (cell, values[cell], next);
                if Shove::is_held(vocabulary, own, |cell| values[cell] == EMPTY, |cell| goes[cell]) {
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

/// For shoving single cells as far as they go: the tracks of one shove.
pub struct Stretches {
    direction: Direction,
    tracks: Tracks,
    /// Finds the movers that have room ahead, with the stretch of each. Under gravity, most stretches have none.
    loose: Option<(Matcher, Vec<usize>)>,
}

impl Stretches {
    pub fn of(model: &Model, packing: &Packing, room: &mut usize) -> Vec<Stretches> {
        let kinds = model.shoves().into_iter().unique_by(|shove| shove.kind());
        kinds.filter_map(|shove| Stretches::new(shove, model, packing, room)).collect()
    }

    fn new(shove: &Shove, model: &Model, packing: &Packing, room: &mut usize) -> Option<Stretches> {
        let (layout, tracks, movers) = (&model.vocabulary.layout, Tracks::of_shove(shove, model)?, shove.movers);
        let cells = (0..tracks.len()).flat_map(|track| tracks.cells.of(track).iter().map(move |&cell| (track, cell)));
        let pairs = cells.tuple_windows().filter(|(ahead, own)| ahead.0 == own.0);
        let steps = pairs.map(|((stretch, ahead), (_, own))| {
            (Op { tests: [(ahead, Values::of(EMPTY)), (own, movers)].into(), ..Op::default() }, stretch)
        });
        let loose = (layout.cells() <= BLOCK_OPS).then(|| {
            let (ops, stretches): (Vec<Op>, _) = steps.unzip();
            Some((Matcher::new(&ops, packing, room)?, stretches))
        });
        Some(Stretches { direction: shove.direction, loose: loose.flatten(), tracks })
    }

    fn compact(&self, packing: &Packing, state: &mut [u64]) {
        let Some((matcher, stretches)) = &self.loose else {
            return (0..self.tracks.len()).for_each(|stretch| self.compact_one(stretch, packing, state));
        };
        let (steps, mut done) = (matcher.sets(state).next().unwrap_or_default(), usize::MAX);
        for (word, mut bits) in steps.into_iter().enumerate() {
            while bits != 0 {
                let stretch = stretches[word * 64 + bits.trailing_zeros() as usize];
                bits &= bits - 1;
                if std::mem::replace(&mut done, stretch) != stretch {
                    self.compact_one(stretch, packing, state);
                }
            }
        }
    }

    fn compact_one(&self, stretch: usize, packing: &Packing, state: &mut [u64]) {
        let (stretch, mut hole) = (self.tracks.cells.of(stretch), 0);
        for (at, &cell) in stretch.iter().enumerate() {
            let value = packing.get(state, cell) as Value;
            if value == EMPTY {
                continue;
            }
            if hole < at && self.tracks.movers.has(value) {
                packing.set(state, stretch[hole], value.into());
                packing.set(state, cell, EMPTY.into());
                hole += 1;
            } else {
                hole = at + 1;
            }
        }
    }
}
