//! Tells which blocks of a [matcher](super::matcher) are worth a look, where most ops are far from what moves.
//!
//! An op's *anchor* is its rarest test. The ops are ordered by their anchors, so those of a block lie in a few chunks.

use itertools::Itertools;

use super::packing::{Bits, Packing};
use crate::engine::model::{Lists, Model, Op, Value, Values, Var};
use crate::engine::thresholds::compiling::{LEAST_ANCHORED, OPS_PER_AWAKE};
use crate::text::sorting::Arranged;

/// The lists of a chunk take about a twentieth of this. The rest is for the matcher, which cannot do without.
const ROOM_PER_CHUNK: usize = 40 << 10;

pub struct Anchors {
    /// The indices of the ops.
    pub order: Vec<u32>,
    /// Each chunk that has an anchor, and where its values begin among the keys of `blocks`.
    chunks: Vec<(Bits, u32)>,
    /// Those in which an anchor holds, by the value of a chunk. They ascend with the chunks.
    blocks: Lists<u32>,
}

impl Anchors {
    /// `None` unless the ops are many, few of their anchors hold at the start, and it takes little of the `room`.
    pub fn new(ops: &[Op], per_block: usize, model: &Model, packing: &Packing, room: usize) -> Option<Anchors> {
        if ops.len() < LEAST_ANCHORED || packing.chunks.len() * ROOM_PER_CHUNK > room {
            return None;
        }
        let (mut drawn, is_on_board) = ([0; Values::LIMIT], |var: Var| !model.vocabulary.is_counter(var));
        model
            .live_vars()
            .filter(|&var| is_on_board(var))
            .for_each(|var| drawn[model.start[var as usize] as usize] += 1);
        let abundance = |values: Values| values.iter().map(|value| drawn[usize::from(value)]).sum::<usize>();
        let rarest =
            |op: &Op| op.tests.iter().copied().filter(|test| is_on_board(test.0)).min_by_key(|test| abundance(test.1));
        let anchors: Vec<(Var, Values)> = ops.iter().map(rarest).collect::<Option<_>>()?;
        let awake = anchors.iter().filter(|(var, values)| values.has(model.start[*var as usize] as Value)).count();
        if awake * OPS_PER_AWAKE > ops.len() {
            return None;
        }

        let order = (0..ops.len() as u32)
            .arranged_by_key(|&op| (anchors[op as usize].0, anchors[op as usize].1.iter().next()))
            .collect_vec();
        let by_block = order.iter().enumerate().map(|(nth, &op)| (anchors[op as usize], (nth / per_block) as u32));
        let by_block = by_block.dedup().map(|((var, values), block)| (packing.chunk_of(var), var, values, block));
        let (mut chunks, mut blocks, mut keys) = (Vec::new(), Lists::with_capacity(0, 0), 0);
        for own in by_block.collect_vec().chunk_by(|a, b| a.0 == b.0) {
            let (chunk, mut state) = (&packing.chunks[own[0].0], vec![0; packing.words]);
            chunks.push((chunk.bits(), keys));
            for code in 0..1 << chunk.bits {
                state[chunk.word as usize] = code << chunk.shift;
                let holding = own.iter().filter(|(_, var, values, _)| values.has(packing.get(&state, *var) as Value));
                holding.map(|own| own.3).dedup().for_each(|block| blocks.push(block));
                blocks.close();
                keys += 1;
            }
        }
        Some(Anchors { order, chunks, blocks })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.order[..]) + size_of_val(&self.chunks[..]) + self.blocks.bytes()
    }

    /// Visits each block in which an anchor holds, once.
    #[inline(always)]
    pub fn each_block(&self, state: &[u64], mut visit: impl FnMut(usize)) {
        let mut last = u32::MAX;
        for &(bits, first) in &self.chunks {
            for &block in self.blocks.of(first as usize + usize::from(bits.of(state))) {
                if std::mem::replace(&mut last, block) != block {
                    visit(block as usize);
                }
            }
        }
    }
}
