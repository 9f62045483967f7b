//! Sorts the lines of a state without unpacking it: each line is a number, cut out of the state's words.

use itertools::Itertools;

use super::Lines;
use crate::engine::machine::{Field, Machine};

pub struct PackedLines {
    /// For each set of lines that can be put in any order, the runs of each line.
    sets: Vec<Vec<Vec<Run>>>,
}

/// Neighbouring fields of one line.
struct Run {
    word: usize,
    shift: u32,
    mask: u64,
    /// Where they lie in the line's number.
    offset: u32,
}

impl PackedLines {
    /// `None` unless like lines are packed alike, each in a number.
    pub(super) fn new(sets: &[Lines], machine: &dyn Machine) -> Option<PackedLines> {
        let set = |Lines { vars, length }: &Lines| {
            let fields: Vec<Field> = vars.iter().map(|&var| machine.field(var)).collect::<Option<_>>()?;
            let are_alike =
                fields.chunks(*length).map(|line| line.iter().map(|own| own.values).collect_vec()).all_equal();
            let fits = fields[..*length].iter().map(|field| field.bits).sum::<u32>() <= u128::BITS;
            (are_alike && fits).then(|| fields.chunks(*length).map(runs).collect())
        };
        Some(PackedLines { sets: sets.iter().map(set).collect::<Option<_>>()? })
    }

    #[inline]
    pub fn sort(&self, state: &mut [u64], numbers: &mut Vec<u128>) {
        for lines in &self.sets {
            let cut = |run: &Run| u128::from(state[run.word] >> run.shift & run.mask) << run.offset;
            numbers.clear();
            numbers.extend(lines.iter().map(|line| line.iter().fold(0, |number, run| number | cut(run))));
            if numbers.is_sorted() {
                continue;
            }
            numbers.sort_unstable();
            for (line, number) in lines.iter().zip(&*numbers) {
                for &Run { word, shift, mask, offset } in line {
                    state[word] = state[word] & !(mask << shift) | ((number >> offset) as u64 & mask) << shift;
                }
            }
        }
    }
}

fn runs(line: &[Field]) -> Vec<Run> {
    let mut offset = 0;
    let run = |fields: &[Field]| {
        let bits: u32 = fields.iter().map(|field| field.bits).sum();
        offset += bits;
        Run { word: fields[0].word, shift: fields[0].shift, mask: ((1_u128 << bits) - 1) as u64, offset: offset - bits }
    };
    line.chunk_by(|a, b| a.word == b.word && a.shift + a.bits == b.shift).map(run).collect()
}
