//! A grid as planes of bits, in blocks of 64 by 64, so that rows and columns are both quick to get at.

use rayon::prelude::*;

use super::Shove;
use super::lines::Line;
use crate::puzzle::board::Direction;

/// One word for each of 64 rows.
type Block = [u64; 64];

pub struct Planes {
    pub rows: usize,
    pub columns: usize,
    planes: usize,
    /// For each band of 64 rows and each word of a row: a block for each plane.
    bands: Vec<Vec<Block>>,
}

const LOW_BITS: u64 = 0x0101_0101_0101_0101;

impl Planes {
    pub fn new(planes: usize, columns: usize) -> Planes {
        Planes { rows: 0, columns, planes, bands: Vec::new() }
    }

    pub fn band_bytes(&self) -> usize {
        self.columns.div_ceil(64) * self.planes * size_of::<Block>()
    }

    /// Room for the codes of one row, a whole number of words long.
    pub fn row_buffer(&self) -> Vec<u8> {
        vec![0; self.columns.next_multiple_of(64)]
    }

    pub fn push_row(&mut self, codes: &[u8]) {
        if self.rows.is_multiple_of(64) {
            self.bands.push(vec![[0; 64]; self.columns.div_ceil(64) * self.planes]);
        }
        for (blocks, codes) in self.bands[self.rows / 64].chunks_mut(self.planes).zip(codes.as_chunks::<64>().0) {
            for (plane, block) in blocks.iter_mut().enumerate() {
                // The product gathers one bit from each of eight bytes in its top byte.
                let gather = |bytes: &[u8; 8]| {
                    ((u64::from_le_bytes(*bytes) >> plane & LOW_BITS).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
                };
                block[self.rows % 64] =
                    u64::from_le_bytes(std::array::from_fn(|nth| gather(&codes.as_chunks::<8>().0[nth])));
            }
        }
        self.rows += 1;
    }

    pub fn row(&self, row: usize, codes: &mut [u8]) {
        const SPREAD: [u64; 256] = {
            let (mut table, mut byte) = ([0; 256], 0);
            while byte < 256 {
                table[byte] =
                    ((byte as u64 & 0x7f).wrapping_mul(0x0002_0408_1020_4081) & LOW_BITS) | (byte as u64 >> 7) << 56;
                byte += 1;
            }
            table
        };
        for (blocks, codes) in self.bands[row / 64].chunks(self.planes).zip(codes.as_chunks_mut::<64>().0) {
            let mut words = [0_u64; 8];
            for (plane, block) in blocks.iter().enumerate() {
                words
                    .iter_mut()
                    .zip(block[row % 64].to_le_bytes())
                    .for_each(|(word, bits)| *word |= SPREAD[usize::from(bits)] << plane);
            }
            codes.as_chunks_mut::<8>().0.iter_mut().zip(words).for_each(|(codes, word)| *codes = word.to_le_bytes());
        }
    }

    /// Only the first planes, which hold the contents, move.
    pub fn shove(&mut self, shove: &Shove, content_planes: usize, pool: Option<&rayon::ThreadPool>) {
        let is_vertical = matches!(shove.direction, Direction::Up | Direction::Down);
        let is_reversed = matches!(shove.direction, Direction::Right | Direction::Down);
        let (length, across) = if is_vertical { (self.rows, self.columns) } else { (self.columns, self.rows) };
        // A strip is the blocks that 64 neighbouring lines run through.
        let mut strips: Vec<Vec<&mut [Block]>> = (0..across.div_ceil(64)).map(|_| Vec::new()).collect();
        for (band, blocks) in self.bands.iter_mut().enumerate() {
            for (word, blocks) in blocks.chunks_mut(self.planes).enumerate() {
                strips[if is_vertical { word } else { band }].push(&mut blocks[..content_planes]);
            }
        }
        let shove_strip = |(nth, mut strip): (usize, Vec<&mut [Block]>)| {
            let turn = |strip: &mut [&mut [Block]]| {
                strip.iter_mut().filter(|_| is_vertical).flat_map(|blocks| blocks.iter_mut()).for_each(transpose)
            };
            // Eight lines share a cache line in each block, so they are fetched together.
            let mut lines: [Line; 8] = std::array::from_fn(|_| Line::new(content_planes, strip.len()));
            turn(&mut strip);
            for first in (0..(across - nth * 64).min(64)).step_by(8) {
                for (word, blocks) in strip.iter().enumerate() {
                    for (plane, block) in blocks.iter().enumerate() {
                        lines.iter_mut().zip(&block[first..]).for_each(|(line, &bits)| line.planes[plane][word] = bits);
                    }
                }
                for line in &mut lines {
                    if is_reversed {
                        line.reverse();
                        line.shove(shove, length.next_multiple_of(64) - length);
                        line.reverse();
                    } else {
                        line.shove(shove, 0);
                    }
                }
                for (word, blocks) in strip.iter_mut().enumerate() {
                    for (plane, block) in blocks.iter_mut().enumerate() {
                        lines.iter().zip(&mut block[first..]).for_each(|(line, bits)| *bits = line.planes[plane][word]);
                    }
                }
            }
            turn(&mut strip);
        };
        match pool {
            Some(pool) => pool.install(|| strips.into_par_iter().enumerate().for_each(shove_strip)),
            None => strips.into_iter().enumerate().for_each(shove_strip),
        }
    }
}

/// Swaps ever smaller squares across the diagonal.
fn transpose(block: &mut Block) {
    fn swap_squares<const SIZE: usize>(block: &mut Block) {
        let mask = u64::MAX / ((1 << SIZE) + 1);
        for (upper, lower) in block.chunks_exact_mut(2 * SIZE).map(|rows| rows.split_at_mut(SIZE)) {
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let difference = (*upper >> SIZE ^ *lower) & mask;
                (*upper, *lower) = (*upper ^ difference << SIZE, *lower ^ difference);
            }
        }
    }
    swap_squares::<32>(block);
    swap_squares::<16>(block);
    swap_squares::<8>(block);
    swap_squares::<4>(block);
    swap_squares::<2>(block);
    swap_squares::<1>(block);
}
