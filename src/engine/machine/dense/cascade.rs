//! For `settle`: which ops must be looked at again after one has fired, so that not all are matched again.

use itertools::Itertools;
use smallvec::SmallVec;

use super::packing::Packing;
use crate::engine::model::{Lists, Model, Op, Source, Values, Var};

/// Past this many reads for each op, or readers for each variable, matching all ops again is as quick.
const MOST_READS: usize = 24;

pub struct Cascade {
    /// By op: a word of the state, the shift and mask of a field in it, and the codes that it may hold.
    tests: Lists<(u32, u32, u64, Values)>,
    /// By op: a word of the set of ops, and those in it that may apply once it has fired.
    woken: Lists<(u32, u64)>,
}

impl Cascade {
    pub fn new(ops: &[Op], model: &Model, packing: &Packing) -> Option<Cascade> {
        let mut reads = Vec::new();
        for (index, op) in ops.iter().enumerate() {
            let copied =
                op.writes.iter().filter_map(|write| if let Source::Copy(from) = write.1 { Some(from) } else { None });
            let own = op.tests.iter().map(|test| test.0).chain(op.writes.iter().map(|write| write.0));
            let mut vars: SmallVec<[Var; 8]> = own.chain(copied).sorted().dedup().collect();
            op.terms().all(|term| term.reads(&mut vars, MOST_READS)).then_some(())?;
            reads.extend(vars.into_iter().map(|var| (var as usize, index)));
        }
        let readers = Lists::new(model.domains.len(), reads.into_iter());
        (0..model.domains.len()).all(|var| readers.of(var).len() <= MOST_READS * 4).then_some(())?;
        let woken = ops.iter().enumerate().flat_map(|(index, op)| {
            let readers = op.writes.iter().flat_map(|write| readers.of(write.0 as usize)).copied();
            let bits = readers.filter(|&other| may_follow(op, &ops[other], model)).sorted();
            bits.map(move |other| (index, ((other / 64) as u32, 1 << (other % 64))))
                .coalesce(|a, b| if a.1.0 == b.1.0 { Ok((a.0, (a.1.0, a.1.1 | b.1.1))) } else { Err((a, b)) })
        });
        let tests = ops.iter().enumerate().flat_map(|(index, op)| {
            op.tests.iter().map(move |&(var, values)| {
                let field = packing.fields[var as usize];
                let codes = packing.values(var).iter().zip(0..).filter(|code| values.has(code.0)).map(|code| code.1);
                (index, (field.word, field.shift, field.mask, codes.collect()))
            })
        });
        Some(Cascade { tests: Lists::new(ops.len(), tests), woken: Lists::new(ops.len(), woken) })
    }

    #[inline]
    pub fn tests_hold(&self, op: usize, state: &[u64]) -> bool {
        let holds = |&(word, shift, mask, codes): &(u32, u32, u64, Values)| {
            codes.has((state[word as usize] >> shift & mask) as u8)
        };
        self.tests.of(op).iter().fold(true, |all, test| all & holds(test))
    }

    #[inline]
    pub fn wake(&self, fired: usize, due: &mut [u64]) {
        self.woken.of(fired).iter().for_each(|&(word, ops)| due[word as usize] |= ops);
    }
}

/// False if the tests of an op cannot hold right after another has fired.
fn may_follow(fired: &Op, next: &Op, model: &Model) -> bool {
    next.tests.iter().all(|&(var, wanted)| match fired.write_to(var) {
        Some(Source::Const(value)) => wanted.has(*value),
        Some(Source::Copy(from)) => !(fired.allowed(*from, &model.domains) & wanted).is_empty(),
        _ => true,
    })
}
