//! A Huffman code for what the cells hold. Common values take few bits, and a rigid piece is written only once.
//!
//! Its length has a bound because the pieces with long codes never grow in number.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::packing::{Field, Packing};
use crate::engine::analysis::Counts;
use crate::engine::model::{Model, Value, Values, Var};
use crate::search::{Coding, Width, with_width};

/// So that one lookup decodes a value.
const LONGEST: u32 = 12;
/// Fields are encoded together up to so many bits, and so many of them.
const SPAN_BITS: u32 = 10;
const SPAN_FIELDS: usize = 4;

pub struct Huffman {
    words: usize,
    /// A packed state with no bits in the fields that can change.
    blank: Vec<u64>,
    /// Floors and counters, which are written first, as they are.
    verbatim: Vec<Field>,
    spans: Vec<Span>,
    /// By span and by the bits in it.
    codewords: Vec<Codeword>,
    /// By the next bits of a code: the number of the value that they begin with, and its length.
    prefixes: Vec<(u8, u8)>,
    symbols: usize,
    /// The values in each code.
    written: usize,
    /// By cell and by the number of a value: the cells that it fills, as bits from that cell on; then its packed words.
    placings: Vec<u64>,
}

struct Span {
    word: usize,
    shift: u32,
    mask: u64,
    first_codeword: usize,
}

/// The first bit is the lowest.
#[derive(Clone, Copy, Default)]
struct Codeword {
    bits: u64,
    length: u32,
}

impl Codeword {
    fn then(self, next: Codeword) -> Codeword {
        Codeword { bits: self.bits | next.bits << self.length, length: self.length + next.length }
    }
}

fn codewords(weights: impl Iterator<Item = usize>) -> Option<Vec<Codeword>> {
    let mut trees: BinaryHeap<_> =
        weights.enumerate().map(|(symbol, weight)| Reverse((weight, vec![symbol]))).collect();
    let mut codewords = vec![Codeword::default(); trees.len()];
    while let (Some(Reverse(a)), Some(Reverse(b))) = (trees.pop(), trees.pop()) {
        for (bits, symbols) in [(0, &a.1), (1, &b.1)] {
            symbols.iter().for_each(|&symbol| codewords[symbol] = Codeword { bits, length: 1 }.then(codewords[symbol]));
        }
        trees.push(Reverse((a.0 + b.0, [a.1, b.1].concat())));
    }
    codewords.iter().all(|codeword| codeword.length <= LONGEST).then_some(codewords)
}

/// The cells that a value fills from one of the cells that can change, as indices into those, with their values.
fn filled(model: &Model, cells: &[Var], first: usize, value: Value) -> Option<Vec<(usize, Value)>> {
    let Some(shape) = model.vocabulary.shape(value) else { return Some(vec![(first, value)]) };
    let piece = shape.at(&model.vocabulary.layout, cells[first] as usize)?;
    piece.iter().zip(value..).map(|(&cell, part)| Some((cells.binary_search(&(cell as Var)).ok()?, part))).collect()
}

impl Huffman {
    /// `None` unless it saves a word.
    pub fn new(model: &Model, packing: &Packing, counts: &Counts) -> Option<Huffman> {
        const MOST_CELLS: usize = 1 << 10;
        let vocabulary = &model.vocabulary;
        let (cells, others) = packing.live.split_at(packing.live.partition_point(|&var| var < vocabulary.floor_var(0)));
        let held = cells.iter().fold(Values::NONE, |held, &cell| held | model.domains[cell as usize]);
        let symbols: Vec<Value> = held.iter().filter(|&value| !vocabulary.is_later_part(value)).collect();
        // Only part of a piece that cannot move may count as changing. Then the parts do not add up.
        let starts = cells.iter().map(|&cell| model.start[cell as usize] as Value).enumerate();
        let pieces = starts.filter(|own| symbols.contains(&own.1)).map(|(nth, value)| filled(model, cells, nth, value));
        if cells.len() > MOST_CELLS || pieces.map(|piece| Some(piece?.len())).sum::<Option<usize>>()? != cells.len() {
            return None;
        }

        // Rigid pieces are neither made nor removed, so the number of values to write is always the same.
        let own = codewords(symbols.iter().map(|&value| counts.of(value)))?;
        let lengths = || symbols.iter().zip(&own).map(|(&value, codeword)| (value, codeword.length));
        let risers = lengths().filter(|own| counts.may_rise.has(own.0)).map(|own| own.1).max().unwrap_or(0);
        let most =
            |(value, length): (Value, u32)| if counts.conserved.has(value) { length } else { length.max(risers) };
        let verbatim: Vec<Field> = others.iter().map(|&var| packing.fields[var as usize]).collect();
        let bits = lengths().map(|own| counts.of(own.0) * most(own) as usize).sum::<usize>()
            + verbatim.iter().map(|field| field.mask.count_ones() as usize).sum::<usize>();
        let words = Some(bits.div_ceil(64).max(1)).filter(|&words| words < packing.words)?;

        let mut prefixes = vec![(0, 0); 1 << own.iter().map(|codeword| codeword.length).max()?];
        for (codeword, symbol) in own.iter().zip(0..) {
            let begun = prefixes.iter_mut().skip(codeword.bits as usize).step_by(1 << codeword.length);
            begun.for_each(|prefix| *prefix = (symbol, codeword.length as u8));
        }
        let mut placings = vec![0; cells.len() * symbols.len() * (1 + packing.words)];
        for ((first, &value), placing) in
            itertools::iproduct!(0..cells.len(), &symbols).zip(placings.chunks_mut(1 + packing.words))
        {
            for (nth, part) in filled(model, cells, first, value).unwrap_or_default() {
                placing[0] |= 1_u64.checked_shl((nth - first) as u32)?;
                packing.set(&mut placing[1..], cells[nth], part.into());
            }
        }
        let mut blank = packing.pack(&model.start);
        for field in packing.live.iter().map(|&var| packing.fields[var as usize]) {
            blank[field.word as usize] &= !(field.mask << field.shift);
        }
        let (spans, codewords) = Default::default();
        let mut huffman = Huffman {
            words,
            blank,
            verbatim,
            spans,
            codewords,
            prefixes,
            symbols: symbols.len(),
            written: symbols.iter().map(|&value| counts.of(value)).sum(),
            placings,
        };
        huffman.add_spans(cells, packing, |value| {
            symbols.binary_search(&value).map_or(Codeword::default(), |symbol| own[symbol])
        });
        Some(huffman)
    }

    fn add_spans(&mut self, mut cells: &[Var], packing: &Packing, codeword: impl Fn(Value) -> Codeword) {
        let field = |var: &Var| packing.fields[*var as usize];
        while let Some(first) = cells.first().map(field) {
            let end = |field: Field| field.shift + field.mask.count_ones() - first.shift;
            let fits = |var: &&Var| field(var).word == first.word && end(field(var)) <= SPAN_BITS;
            let (own, rest) = cells.split_at(cells.iter().take(SPAN_FIELDS).take_while(fits).count());
            let (word, mask) = (first.word as usize, (1 << end(field(&own[own.len() - 1]))) - 1);
            self.spans.push(Span { word, shift: first.shift, mask, first_codeword: self.codewords.len() });
            let mut state = vec![0; packing.words];
            self.codewords.extend((0..=mask).map(|bits| {
                state[word] = bits << first.shift;
                own.iter().fold(Codeword::default(), |all, &var| all.then(codeword(packing.get(&state, var) as Value)))
            }));
            cells = rest;
        }
    }

    #[inline(always)]
    fn encode_one(&self, width: impl Width, state: &[u64], code: &mut [u64]) {
        let mut used = 0;
        let mut append = |Codeword { bits, length }| {
            if width.words() == 1 {
                code[0] |= bits.wrapping_shl(used);
            } else {
                let (word, both) = (used as usize / 64, u128::from(bits) << (used % 64));
                code.iter_mut()
                    .skip(word)
                    .zip([both as u64, (both >> 64) as u64])
                    .for_each(|(word, bits)| *word |= bits);
            }
            used += length;
        };
        for field in &self.verbatim {
            append(Codeword {
                bits: state[field.word as usize] >> field.shift & field.mask,
                length: field.mask.count_ones(),
            });
        }
        for span in &self.spans {
            append(self.codewords[span.first_codeword + (state[span.word] >> span.shift & span.mask) as usize]);
        }
    }

    /// Several at once, so that there is work to do while a lookup waits for the one before it.
    #[inline(always)]
    fn decode_side_by_side<const STATES: usize>(&self, width: impl Width, codes: &[u64], states: &mut [u64]) {
        let peek = |nth: usize, used: usize| {
            if self.words == 1 {
                return codes[nth].wrapping_shr(used as u32);
            }
            let word = |index: usize| u128::from(self.words.nth(codes, nth).get(index).copied().unwrap_or(0));
            ((word(used / 64 + 1) << 64 | word(used / 64)) >> (used % 64)) as u64
        };
        let mut cursors = [Cursor::default(); STATES];
        for (nth, (cursor, state)) in cursors.iter_mut().zip(states.chunks_exact_mut(width.words())).enumerate() {
            state.copy_from_slice(&self.blank[..width.words()]);
            for field in &self.verbatim {
                state[field.word as usize] |= (peek(nth, cursor.used) & field.mask) << field.shift;
                cursor.used += field.mask.count_ones() as usize;
            }
        }
        let size = 1 + width.words();
        for _ in 0..self.written {
            for (nth, Cursor { used, first, filled }) in cursors.iter_mut().enumerate() {
                let (symbol, length) = self.prefixes[peek(nth, *used) as usize & (self.prefixes.len() - 1)];
                let at = *first + usize::from(symbol) * size;
                // Only what is no state of the level runs over.
                let Some(placing) = self.placings.get(at..at + size) else { continue };
                (0..width.words()).for_each(|word| states[nth * width.words() + word] |= placing[1 + word]);
                let passed = (*filled | placing[0]).trailing_ones();
                *filled = (*filled | placing[0]).unbounded_shr(passed);
                *used += usize::from(length);
                *first += passed as usize * self.symbols * size;
            }
        }
    }
}

/// How far the decoding of one state has come.
#[derive(Clone, Copy, Default)]
struct Cursor {
    /// Bits of the code.
    used: usize,
    /// Where the placings of the next cell begin.
    first: usize,
    /// The cells from that one on that earlier pieces fill.
    filled: u64,
}

impl Coding for Huffman {
    fn words(&self) -> usize {
        self.words
    }

    fn encode(&self, states: &[u64], into: &mut Vec<u64>) {
        let start = into.len();
        into.resize(start + states.len() / self.blank.len() * self.words, 0);
        let pairs = states.chunks_exact(self.blank.len()).zip(into[start..].chunks_exact_mut(self.words));
        with_width!(self.words, |width| pairs.for_each(|(state, code)| self.encode_one(width, state, code)))
    }

    fn decode(&self, codes: &[u64], states: &mut Vec<u64>) {
        states.clear();
        states.resize(codes.len() / self.words * self.blank.len(), 0);
        let groups = codes.chunks(4 * self.words).zip(states.chunks_mut(4 * self.blank.len()));
        with_width!(self.blank.len(), |width| for (codes, states) in groups {
            if codes.len() == 4 * self.words {
                self.decode_side_by_side::<4>(width, codes, states);
                continue;
            }
            let pairs = codes.chunks_exact(self.words).zip(states.chunks_exact_mut(width.words()));
            pairs.for_each(|(code, state)| self.decode_side_by_side::<1>(width, code, state));
        })
    }
}
