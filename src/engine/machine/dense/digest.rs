//! A shorter form of a state, in which values that no op's tests tell apart are one. A matcher has fewer chunks to look
//! up in that, where the tests only ask which cells are full and leave the rest to guards.

use itertools::Itertools;

use super::packing::{Bits, Packing};
use crate::engine::model::{Op, Value, Values};
use crate::engine::thresholds::compiling::{LEAST_DIGESTED, TIMES_SHORTER};

pub struct Digest {
    /// Of the least value of each class.
    pub packing: Packing,
    sources: Vec<Source>,
}

/// What a chunk of the state adds to a word of the digest.
struct Source {
    chunk: Bits,
    word: usize,
    bits: Box<[u64; 256]>,
}

impl Digest {
    /// `None` unless it repays its making in each state.
    pub fn new(ops: &[Op], whole: &Packing) -> Option<Digest> {
        if ops.len() < LEAST_DIGESTED {
            return None;
        }
        let mut classes = (0..whole.fields.len() as u32).map(|var| vec![whole.values(var)]).collect_vec();
        for &(var, passing) in ops.iter().flat_map(|op| &op.tests) {
            let own = &mut classes[var as usize];
            for nth in 0..own.len() {
                let parts = [own[nth] & passing, own[nth] & !passing];
                if !parts.contains(&Values::NONE) {
                    own[nth] = parts[0];
                    own.push(parts[1]);
                }
            }
            // A test that tells nothing apart would have no bits to look at.
            (own.len() > 1).then_some(())?;
        }
        let least = |class: &Values| class.iter().next().unwrap_or(0);
        let packing = Packing::of(classes.iter().map(|own| (own.iter().map(least).collect(), None)));
        if packing.chunks.len() * TIMES_SHORTER > whole.chunks.len() {
            return None;
        }

        let (mut sources, mut state) = (Vec::new(), vec![0; whole.words]);
        for chunk in &whole.chunks {
            let tested = chunk.vars.iter().copied().filter(|&var| classes[var as usize].len() > 1).collect_vec();
            let word_of = |var: &u32| packing.fields[*var as usize].word as usize;
            for vars in tested.chunk_by(|a, b| word_of(a) == word_of(b)) {
                let mut bits = Box::new([0; 256]);
                for (code, bits) in (0..1 << chunk.bits).zip(&mut *bits) {
                    state[chunk.word as usize] = code << chunk.shift;
                    for &var in vars {
                        let value = whole.get(&state, var) as Value;
                        let class = classes[var as usize].iter().find(|class| class.has(value));
                        *bits |= class.map_or(0, |class| packing.bits(var, least(class).into()).2);
                    }
                }
                sources.push(Source { chunk: chunk.bits(), word: word_of(&vars[0]), bits });
            }
        }
        Some(Digest { packing, sources })
    }

    pub fn bytes(&self) -> usize {
        self.sources.len() * size_of::<[u64; 256]>()
    }

    #[inline]
    pub fn of<'d>(&self, state: &[u64], into: &'d mut Vec<u64>) -> &'d [u64] {
        into.resize(self.packing.words, 0);
        let (mut word, mut bits) = (0, 0);
        for source in &self.sources {
            if source.word != word {
                into[std::mem::replace(&mut word, source.word)] = std::mem::take(&mut bits);
            }
            bits |= source.bits[usize::from(source.chunk.of(state))];
        }
        into[word] = bits;
        into
    }
}
