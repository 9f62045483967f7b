//! A few bits for each variable that can change.

use foldhash::HashMap;
use petgraph::unionfind::UnionFind;

use crate::engine::model::{Model, Source, Value, Values, Var};

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub word: u32,
    pub shift: u32,
    /// Not shifted. Zero for a variable that never changes.
    pub mask: u64,
    /// An index into [`Packing::codes`]; `None` for a wide counter, which is stored as it is.
    code: Option<u32>,
}

/// Numbers the values that a field can hold, from 0.
struct Code {
    values: Values,
    decode: [Value; Values::LIMIT],
    encode: [u8; Values::LIMIT],
}

pub const CHUNK_BITS: u32 = 8;

/// Neighbouring fields that together are few enough bits to index a table.
#[derive(Debug)]
pub struct Chunk {
    pub word: u32,
    pub shift: u32,
    pub bits: u32,
    pub vars: Vec<Var>,
}

/// At most a byte of a state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bits {
    pub word: u32,
    pub shift: u8,
    pub mask: u8,
}

impl Bits {
    #[inline(always)]
    pub fn of(self, state: &[u64]) -> u8 {
        state[self.word as usize].wrapping_shr(self.shift.into()) as u8 & self.mask
    }
}

impl Chunk {
    pub fn bits(&self) -> Bits {
        Bits { word: self.word, shift: self.shift as u8, mask: ((1_u32 << self.bits) - 1) as u8 }
    }

    pub fn of(var: Var, field: Field) -> Chunk {
        Chunk { word: field.word, shift: field.shift, bits: field.mask.count_ones(), vars: vec![var] }
    }

    /// Takes in the field that follows it, unless that would make it too wide.
    pub fn add(&mut self, var: Var, field: Field, most_bits: u32) -> bool {
        let bits = self.bits + field.mask.count_ones();
        let fits = (self.word, self.shift + self.bits) == (field.word, field.shift) && bits <= most_bits;
        if fits {
            self.bits = bits;
            self.vars.push(var);
        }
        fits
    }
}

pub struct Packing {
    pub words: usize,
    pub fields: Vec<Field>,
    /// The variables that can change.
    pub live: Vec<Var>,
    /// For each word, the variable of each bit.
    pub owners: Vec<[Var; 64]>,
    codes: Vec<Code>,
    /// Every field but the wide counters, in order.
    pub chunks: Vec<Chunk>,
}

impl Packing {
    pub fn new(model: &Model) -> Packing {
        let vars = (0..).zip(shared_domains(model)).map(|(var, values)| (values, model.vocabulary.wide(var)));
        Packing { live: model.live_vars().collect(), ..Packing::of(vars) }
    }

    /// Each variable has some values, or is a wide counter with a greatest one.
    pub fn of(vars: impl Iterator<Item = (Values, Option<u64>)>) -> Packing {
        let (fields, live, owners, codes, chunks) = Default::default();
        let mut packing = Packing { words: 1, fields, live, owners, codes, chunks };
        let mut known: HashMap<Values, u32> = HashMap::default();
        let mut used = 0;
        for (var, (values, wide)) in (0..).zip(vars) {
            let bits = u64::BITS - wide.unwrap_or(values.len() as u64 - 1).leading_zeros();
            if used + bits > u64::BITS {
                (packing.words, used) = (packing.words + 1, 0);
            }
            let code = wide.is_none().then(|| {
                *known.entry(values).or_insert_with(|| {
                    packing.codes.push(Code::of(values));
                    packing.codes.len() as u32 - 1
                })
            });
            let (word, shift) = (packing.words as u32 - 1, used % u64::BITS);
            let field = Field { word, shift, mask: ((1_u128 << bits) - 1) as u64, code };
            packing.fields.push(field);
            packing.owners.resize(packing.words, [0; 64]);
            packing.owners[word as usize][used as usize..][..bits as usize].fill(var);
            if bits > 0
                && wide.is_none()
                && !packing.chunks.last_mut().is_some_and(|last| last.add(var, field, CHUNK_BITS))
            {
                packing.chunks.push(Chunk::of(var, field));
            }
            used += bits;
        }
        packing
    }

    /// For a variable that is in one.
    pub fn chunk_of(&self, var: Var) -> usize {
        self.chunks.partition_point(|chunk| chunk.vars[0] <= var) - 1
    }

    /// The values of a field that is no wide counter, in the order of their codes.
    pub fn values(&self, var: Var) -> Values {
        self.fields[var as usize].code.map_or(Values::NONE, |code| self.codes[code as usize].values)
    }

    #[inline]
    pub fn get(&self, state: &[u64], var: Var) -> u64 {
        let field = &self.fields[var as usize];
        let bits = state[field.word as usize] >> field.shift & field.mask;
        field.code.map_or(bits, |code| self.codes[code as usize].decode[bits as usize % Values::LIMIT].into())
    }

    /// The word that holds a variable, the bits that it takes there, and those for a value.
    #[inline]
    pub fn bits(&self, var: Var, value: u64) -> (usize, u64, u64) {
        let field = &self.fields[var as usize];
        let bits =
            field.code.map_or(value, |code| self.codes[code as usize].encode[value as usize % Values::LIMIT].into());
        (field.word as usize, field.mask << field.shift, bits << field.shift)
    }

    #[inline]
    pub fn set(&self, state: &mut [u64], var: Var, value: u64) {
        let (word, mask, bits) = self.bits(var, value);
        state[word] = state[word] & !mask | bits;
    }

    pub fn pack(&self, values: &[u64]) -> Vec<u64> {
        let mut state = vec![0; self.words];
        (0..).zip(values).for_each(|(var, &value)| self.set(&mut state, var, value));
        state
    }

    pub fn unpack(&self, state: &[u64]) -> Vec<u64> {
        (0..self.fields.len() as Var).map(|var| self.get(state, var)).collect()
    }
}

impl Code {
    fn of(values: Values) -> Code {
        let mut code = Code { values, decode: [0; Values::LIMIT], encode: [0; Values::LIMIT] };
        for (number, value) in values.iter().enumerate() {
            (code.decode[number], code.encode[usize::from(value)]) = (value, number as u8);
        }
        code
    }
}

/// The domains, widened so that variables copied to one another number their values alike and a copy is a shift.
fn shared_domains(model: &Model) -> Vec<Values> {
    let mut sets = UnionFind::<Var>::new(model.domains.len());
    for (var, source) in model.ops().flat_map(|op| &op.writes) {
        if let Source::Copy(from) = source {
            sets.union(*var, *from);
        }
    }
    let leaders = sets.into_labeling();
    let mut shared = model.domains.clone();
    leaders
        .iter()
        .zip(&model.domains)
        .for_each(|(&leader, &values)| shared[leader as usize] = shared[leader as usize] | values);
    leaders.iter().map(|&leader| shared[leader as usize]).collect()
}
