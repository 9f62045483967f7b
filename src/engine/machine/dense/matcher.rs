//! Finds all ops whose tests hold, hundreds at a time.
//!
//! For each chunk of the state, a table gives the set of ops that its value allows. The ops that apply are the
//! intersection of those sets: one lookup for each chunk, and no branch for any test.

use std::cmp::Reverse;
use std::convert::Infallible;

use itertools::Itertools;
use smallvec::SmallVec;

use super::anchors::Anchors;
use super::packing::Packing;
use crate::engine::model::Op;
use crate::host::Stop;
use crate::search::Width;
use crate::text::sorting::Arranged;

const LANES: usize = 4;
pub const BLOCK_OPS: usize = LANES * 64;

/// A block with many probes looks at so many first. Where most ops are far from what moves, that is often enough.
const GATE: usize = 4;

type OpSet = [u64; LANES];

pub struct Matcher {
    blocks: Vec<Block>,
    rows: Vec<OpSet>,
    /// With these, the blocks hold the ops in their order.
    anchors: Option<Anchors>,
}

/// Consecutive ops, and the chunks that any of them tests.
struct Block {
    ops: OpSet,
    /// Those that the most ops test come first.
    probes: Vec<Probe>,
}

struct Probe {
    word: u32,
    shift: u32,
    mask: u32,
    first_row: u32,
}

fn intersection(a: OpSet, b: &OpSet) -> OpSet {
    std::array::from_fn(|lane| a[lane] & b[lane])
}

impl Matcher {
    /// `None` if the tables would take more than the bytes left in `room`.
    pub fn new(ops: &[Op], anchors: Option<Anchors>, packing: &Packing, room: &mut usize) -> Option<Matcher> {
        let ops =
            (0..ops.len()).map(|nth| &ops[anchors.as_ref().map_or(nth, |own| own.order[nth] as usize)]).collect_vec();
        *room = room.checked_sub(anchors.as_ref().map_or(0, Anchors::bytes))?;
        let mut matcher = Matcher { blocks: Vec::new(), rows: Vec::new(), anchors };
        for ops in ops.chunks(BLOCK_OPS) {
            let all: OpSet =
                std::array::from_fn(|lane| ((1_u128 << ops.len().saturating_sub(lane * 64).min(64)) - 1) as u64);
            // By variable: the index of each op that tests it, and the values that pass.
            let each = ops.iter().enumerate().flat_map(|(index, op)| op.tests.iter().map(move |&test| (index, test)));
            let tests = each.arranged_by_key(|&(_, (var, _))| var).collect_vec();
            let by_var =
                tests.chunk_by(|a, b| a.1.0 == b.1.0).map(|own| (packing.chunk_of(own[0].1.0), own)).collect_vec();
            let tested = by_var.chunk_by(|a, b| a.0 == b.0).collect_vec();
            let rows: usize = tested.iter().map(|own| 1 << packing.chunks[own[0].0].bits).sum();
            *room = room.checked_sub(rows * size_of::<OpSet>())?;
            matcher.rows.reserve(rows);
            let mut probes = Vec::new();
            for own in
                tested.into_iter().arranged_by_key(|own| Reverse(own.iter().map(|var| var.1.len()).sum::<usize>()))
            {
                let (chunk, first) = (&packing.chunks[own[0].0], matcher.rows.len());
                matcher.rows.resize(first + (1 << chunk.bits), all);
                let (rows, mut lower) = (&mut matcher.rows[first..], 1);
                for &var in &chunk.vars {
                    let tests = own.iter().find(|own| own.1[0].1.0 == var).map_or(&[][..], |own| own.1);
                    let codes = packing.fields[var as usize].mask as usize + 1;
                    // The rows of the first code are the source of all, and so are narrowed last.
                    let mut values = packing.values(var).iter();
                    let usual = values.next().map(|value| (0, value));
                    for (code, value) in (1..).zip(values).chain(usual) {
                        let mut allowed = all;
                        for &(index, (_, passing)) in tests {
                            allowed[index / 64] &= !(u64::from(!passing.has(value)) << (index % 64));
                        }
                        (0..lower).for_each(|row| rows[code * lower + row] = intersection(rows[row], &allowed));
                    }
                    lower *= codes;
                }
                probes.push(Probe {
                    word: chunk.word,
                    shift: chunk.shift,
                    mask: (1 << chunk.bits) - 1,
                    first_row: first as u32,
                });
            }
            matcher.blocks.push(Block { ops: all, probes });
        }
        Some(matcher)
    }

    #[inline(always)]
    fn applicable(&self, block: &Block, state: &[u64]) -> OpSet {
        let probe = |set, probe: &Probe| {
            let word = if let [only] = state { *only } else { state[probe.word as usize] };
            intersection(set, &self.rows[(probe.first_row + ((word >> probe.shift) as u32 & probe.mask)) as usize])
        };
        if state.len() == 1 || block.probes.len() <= 3 * GATE {
            // A `fold` here is not inlined, and costs a tenth of a small search.
            let mut set = block.ops;
            for one in &block.probes {
                set = probe(set, one);
            }
            return set;
        }
        let (gate, rest) = block.probes.split_at(GATE);
        let mut set = gate.iter().fold(block.ops, probe);
        for probes in rest.chunks(2 * GATE) {
            if set == [0; LANES] {
                break;
            }
            set = probes.iter().fold(set, probe);
        }
        set
    }

    /// For states of one word, four at a time, which share the work of reading a probe. Says how many it has done.
    fn applicable_side_by_side(&self, block: &Block, states: &[u64], sets: &mut [OpSet]) -> usize {
        let groups = states.as_chunks::<4>().0;
        for (sets, states) in sets.as_chunks_mut::<4>().0.iter_mut().zip(groups) {
            let mut own = [block.ops; 4];
            for probe in &block.probes {
                let rows = &self.rows[probe.first_row as usize..][..=probe.mask as usize];
                for (set, state) in own.iter_mut().zip(states) {
                    *set = intersection(*set, &rows[(state >> probe.shift) as usize & probe.mask as usize]);
                }
            }
            *sets = own;
        }
        groups.len() * 4
    }

    /// Hands over all ops whose tests hold in a batch of states, in passes that each take one op from every pending
    /// word of ops. No branch depends on a state, since no processor could predict how many ops apply.
    #[inline(always)]
    pub fn in_passes(
        &self,
        width: impl Width,
        states: &[u64],
        scratch: &mut Scratch,
        mut visit: impl FnMut(&[Pending]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let Scratch { sets, pending, next } = scratch;
        if let Some(anchors) = &self.anchors {
            return states.chunks_exact(width.words()).zip(0..).try_for_each(|(state, source)| {
                self.all_passes(anchors, state, source, pending);
                visit(pending)
            });
        }
        sets.resize(states.len() / width.words(), OpSet::default());
        let room = (states.len() / width.words() + 1) * LANES;
        [&mut *pending, &mut *next].into_iter().for_each(|list| list.resize(list.len().max(room), Pending::default()));
        let (mut pending, mut next) = (&mut pending[..room], &mut next[..room]);
        for (block, first_op) in self.blocks.iter().zip((0..).step_by(BLOCK_OPS)) {
            // All lookups come first: after a store whose place depends on one, the next would have to wait for it.
            let done = if width.words() == 1 { self.applicable_side_by_side(block, states, sets) } else { 0 };
            for (set, state) in sets.iter_mut().zip(states.chunks_exact(width.words())).skip(done) {
                *set = self.applicable(block, &state[..width.words()]);
            }
            let mut count = 0;
            for (&set, source) in sets.iter().zip(0..) {
                for (ops, lane) in set.into_iter().zip(0..) {
                    pending[count] = Pending { ops, source, first_op: first_op + lane * 64 };
                    count += usize::from(ops != 0);
                }
            }
            while count > 0 {
                visit(&pending[..count])?;
                let (groups, rest) = pending[..std::mem::take(&mut count)].as_chunks::<4>();
                let mut keep = |one: Pending| {
                    next[count] = Pending { ops: one.ops & (one.ops - 1), ..one };
                    count += usize::from(one.ops & (one.ops - 1) != 0);
                };
                groups.iter().for_each(|&group| group.into_iter().for_each(&mut keep));
                rest.iter().copied().for_each(keep);
                std::mem::swap(&mut pending, &mut next);
            }
        }
        Ok(())
    }

    /// Those of one state, one after another. Work folders know a packing by the order of successors.
    #[inline(never)]
    fn all_passes(&self, anchors: &Anchors, state: &[u64], source: u32, into: &mut Vec<Pending>) {
        let found = self.find(anchors, state);
        let words = found.chunk_by(|a, b| a / 64 == b / 64);
        let mut keys: SmallVec<[[u32; 3]; 16]> =
            words.flat_map(|ops| ops.iter().zip(0..).map(|(&op, pass)| [op / BLOCK_OPS as u32, pass, op])).collect();
        keys.sort_unstable();
        into.clear();
        into.extend(keys.iter().map(|key| Pending { ops: 1, source, first_op: key[2] }));
    }

    /// Visits the index of each op whose tests hold, in order, until `visit` fails.
    #[inline(always)]
    pub fn each<E>(&self, state: &[u64], mut visit: impl FnMut(usize) -> Result<(), E>) -> Result<(), E> {
        match &self.anchors {
            Some(anchors) => self.find(anchors, state).iter().try_for_each(|&op| visit(op as usize)),
            None => (0..self.blocks.len()).try_for_each(|block| self.each_in(block, state, &mut visit)),
        }
    }

    fn find(&self, anchors: &Anchors, state: &[u64]) -> SmallVec<[u32; 32]> {
        let mut found = SmallVec::new();
        anchors.each_block(state, |block| {
            let Ok(()) = self.each_in::<Infallible>(block, state, |nth| {
                found.push(anchors.order[nth]);
                Ok(())
            });
        });
        found.sort_unstable();
        found
    }

    #[inline(always)]
    fn each_in<E>(&self, block: usize, state: &[u64], mut visit: impl FnMut(usize) -> Result<(), E>) -> Result<(), E> {
        for (lane, mut bits) in self.applicable(&self.blocks[block], state).into_iter().enumerate() {
            while bits != 0 {
                visit(block * BLOCK_OPS + lane * 64 + bits.trailing_zeros() as usize)?;
                bits &= bits - 1;
            }
        }
        Ok(())
    }
}

/// Working memory for [`Matcher::in_passes`].
#[derive(Default)]
pub struct Scratch {
    sets: Vec<OpSet>,
    pending: Vec<Pending>,
    next: Vec<Pending>,
}

/// Some of the ops that apply in one state.
#[derive(Clone, Copy, Default)]
pub struct Pending {
    ops: u64,
    pub source: u32,
    first_op: u32,
}

impl Pending {
    #[inline(always)]
    pub fn op(&self) -> usize {
        (self.first_op + self.ops.trailing_zeros()) as usize
    }
}
