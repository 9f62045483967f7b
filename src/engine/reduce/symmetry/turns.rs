//! Finds the least of a state's turns without unpacking it. A turn only moves bits, so a table for each byte makes all.

use itertools::Itertools;

use crate::engine::machine::{Field, Machine};
use crate::engine::model::Var;

/// Beyond this the tables outgrow the cache.
const MOST_KEY_WORDS: usize = 4;

/// A *key* holds the fields of one turn, the first in its highest bits.
pub struct PackedTurns {
    key_words: usize,
    to_keys: Shuffle,
    from_key: Shuffle,
    /// The bits of a state that no turn moves.
    kept: Vec<u64>,
}

/// Copies each bit of some words to some places in others.
struct Shuffle {
    /// Those that have such a bit.
    bytes: Vec<usize>,
    /// For each of them and each of its values, `words` words.
    rows: Vec<u64>,
    words: usize,
}

impl Shuffle {
    fn new(copies: &[(usize, usize)], words: usize) -> Shuffle {
        let bytes = (0..=copies.iter().map(|copy| copy.0 / 8).max().unwrap_or(0))
            .filter(|&byte| copies.iter().any(|copy| copy.0 / 8 == byte))
            .collect_vec();
        let mut rows = vec![0; bytes.len() * 256 * words];
        for &(from, to) in copies {
            let first = bytes.partition_point(|&byte| byte < from / 8) * 256;
            for value in (0..256).filter(|value| value >> (from % 8) & 1 == 1) {
                rows[(first + value) * words + to / 64] |= 1 << (to % 64);
            }
        }
        Shuffle { bytes, rows, words }
    }

    #[inline(always)]
    fn add(&self, from: &[u64], into: &mut [u64]) {
        for (nth, &byte) in self.bytes.iter().enumerate() {
            let value = usize::from((from[byte / 8] >> (byte % 8 * 8)) as u8);
            let row = &self.rows[(nth * 256 + value) * self.words..][..self.words];
            into.iter_mut().zip(row).for_each(|(word, bits)| *word |= bits);
        }
    }
}

impl PackedTurns {
    /// `None` unless each variable is packed as those are that it is read from.
    pub fn new(vars: &[Var], turns: &[Vec<Var>], machine: &dyn Machine) -> Option<PackedTurns> {
        let fields = |vars: &[Var]| vars.iter().map(|&var| machine.field(var)).collect::<Option<Vec<Field>>>();
        let places = |fields: &[Field]| {
            let own = |field: &Field| {
                (0..field.bits).rev().map(|bit| field.word * 64 + (field.shift + bit) as usize).collect_vec()
            };
            fields.iter().flat_map(own).collect_vec()
        };
        let unturned = fields(vars)?;
        let own_places = places(&unturned);
        let key_words = Some(own_places.len().div_ceil(64)).filter(|words| (1..=MOST_KEY_WORDS).contains(words))?;
        let in_key = |nth: usize| nth ^ 63;

        let mut copies = Vec::new();
        for (turn, first) in
            [vars].into_iter().chain(turns.iter().map(Vec::as_slice)).zip((0..).step_by(key_words * 64))
        {
            let turned = fields(turn)?;
            unturned.iter().zip(&turned).all(|(a, b)| (a.bits, a.values) == (b.bits, b.values)).then_some(())?;
            copies.extend(places(&turned).into_iter().enumerate().map(|(nth, place)| (place, first + in_key(nth))));
        }
        let back = own_places.iter().enumerate().map(|(nth, &place)| (in_key(nth), place)).collect_vec();
        let mut kept = vec![u64::MAX; machine.words()];
        own_places.iter().for_each(|place| kept[place / 64] &= !(1 << (place % 64)));
        let (to_keys, from_key) =
            (Shuffle::new(&copies, (1 + turns.len()) * key_words), Shuffle::new(&back, kept.len()));
        Some(PackedTurns { key_words, to_keys, from_key, kept })
    }

    #[inline]
    pub fn least(&self, state: &mut [u64], keys: &mut Vec<u64>) {
        keys.clear();
        keys.resize(self.to_keys.words, 0);
        self.to_keys.add(state, keys);
        let least = keys.chunks_exact(self.key_words).min().expect("it has its own key");
        state.iter_mut().zip(&self.kept).for_each(|(word, kept)| *word &= kept);
        self.from_key.add(least, state);
    }
}
