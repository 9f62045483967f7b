//! Finds the least of a state's turns without unpacking it. A turn only moves bits, so a table for each byte makes all.

use itertools::Itertools;

use crate::engine::machine::{Field, Machine};
use crate::engine::model::Var;

/// Beyond this the tables outgrow the cache.
const MOST_KEY_WORDS: usize = 4;

/// A *key* holds the fields of one turn, the first in its highest bits.
pub struct PackedTurns {
    key_words: usize,
    turns: usize,
    to_keys: Shuffle<8>,
    from_key: Shuffle<1>,
    /// The bits of a state that no turn moves.
    kept: Vec<u64>,
}

/// Copies each bit of some words to some places in others, which it makes `LANES` at a time.
struct Shuffle<const LANES: usize> {
    /// Those that have such a bit.
    bytes: Vec<usize>,
    /// For each group of lanes and each of those bytes, what each of its values adds.
    rows: Vec<[[u64; LANES]; 256]>,
}

impl<const LANES: usize> Shuffle<LANES> {
    fn new(copies: &[(usize, usize)], words: usize) -> Self {
        let bytes = (0..=copies.iter().map(|copy| copy.0 / 8).max().unwrap_or(0))
            .filter(|&byte| copies.iter().any(|copy| copy.0 / 8 == byte))
            .collect_vec();
        let mut rows = vec![[[0; LANES]; 256]; bytes.len() * words.div_ceil(LANES)];
        for &(from, to) in copies {
            let rows = &mut rows[to / 64 / LANES * bytes.len() + bytes.partition_point(|&byte| byte < from / 8)];
            for value in (0..256).filter(|value| value >> (from % 8) & 1 == 1) {
                rows[value][to / 64 % LANES] |= 1 << (to % 64);
            }
        }
        Shuffle { bytes, rows }
    }

    #[inline(always)]
    fn groups(&self, from: &[u64]) -> impl Iterator<Item = [u64; LANES]> {
        self.rows.chunks_exact(self.bytes.len()).map(move |rows| {
            let mut group = [0; LANES];
            for (&byte, rows) in self.bytes.iter().zip(rows) {
                let row = &rows[usize::from((from[byte / 8] >> (byte % 8 * 8)) as u8)];
                (0..LANES).for_each(|lane| group[lane] |= row[lane]);
            }
            group
        })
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
        Some(PackedTurns { key_words, turns: 1 + turns.len(), to_keys, from_key, kept })
    }

    #[inline]
    pub fn least(&self, state: &mut [u64], keys: &mut Vec<u64>) {
        keys.clear();
        self.to_keys.groups(state).for_each(|group| keys.extend(group));
        let keys = &keys[..self.turns * self.key_words];
        let first = keys.iter().step_by(self.key_words).fold(u64::MAX, |least, &word| word.min(least));
        let least = match self.key_words {
            1 => &[first],
            words => keys.chunks_exact(words).filter(|key| key[0] == first).min().expect("it has its own key"),
        };
        for ((word, kept), [turned]) in state.iter_mut().zip(&self.kept).zip(self.from_key.groups(least)) {
            *word = *word & kept | turned;
        }
    }
}
