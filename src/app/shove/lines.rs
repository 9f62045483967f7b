//! Shoves one row or column toward its first bit, 64 cells at a time where it can.

use super::Shove;

/// The planes of one line, and which of its cells move and which block.
#[derive(Default)]
pub struct Line {
    pub planes: Vec<Vec<u64>>,
    movers: Vec<u64>,
    walls: Vec<u64>,
}

impl Line {
    pub fn new(planes: usize, words: usize) -> Line {
        Line { planes: vec![vec![0; words]; planes], movers: vec![0; words], walls: vec![0; words] }
    }

    pub fn reverse(&mut self) {
        for plane in &mut self.planes {
            plane.reverse();
            plane.iter_mut().for_each(|word| *word = word.reverse_bits());
        }
    }

    /// The first `padding` bits, fewer than 64, are not cells.
    pub fn shove(&mut self, shove: &Shove, padding: usize) {
        self.movers.fill(0);
        for &code in &shove.movers {
            self.walls.fill(u64::MAX);
            for (bit, plane) in self.planes.iter().enumerate() {
                let flip = if code >> bit & 1 == 1 { 0 } else { u64::MAX };
                self.walls.iter_mut().zip(plane).for_each(|(same, word)| *same &= word ^ flip);
            }
            self.movers.iter_mut().zip(&self.walls).for_each(|(movers, same)| *movers |= same);
        }
        self.walls.fill(0);
        for plane in &self.planes {
            self.walls
                .iter_mut()
                .zip(plane)
                .zip(&self.movers)
                .for_each(|((walls, word), movers)| *walls |= word & !movers);
        }
        self.walls[0] |= (1 << padding) - 1;
        match shove.movers[..] {
            _ if !shove.until_blocked => self.step(),
            [code] => self.pile_up(code),
            _ => self.pile_up_in_order(),
        }
    }

    /// A carry that starts after each wall runs through just the movers that it holds up.
    fn step(&mut self) {
        let mut is_held = 1;
        for word in 0..self.movers.len() {
            let (movers, walls) = (self.movers[word], self.walls[word]);
            let held = (movers.wrapping_add((walls << 1 | is_held) & movers) ^ movers) & movers;
            is_held = (held | walls) >> 63;
            for plane in &mut self.planes {
                let going = plane[word] & movers & !held;
                plane[word] ^= going;
                plane[word] |= going >> 1;
                plane[word.saturating_sub(1)] |= going << 63;
            }
        }
    }

    /// All movers are alike, so each stretch between walls needs only their number.
    fn pile_up(&mut self, code: usize) {
        let fill = |planes: &mut [Vec<u64>], start: usize, end: usize| {
            for plane in planes.iter_mut().enumerate().filter(|(bit, _)| code >> bit & 1 == 1).map(|(_, plane)| plane) {
                for (word, bits) in plane.iter_mut().enumerate().take(end.div_ceil(64)).skip(start / 64) {
                    *bits |=
                        u64::MAX << start.saturating_sub(word * 64) & u64::MAX >> ((word + 1) * 64).saturating_sub(end);
                }
            }
        };
        self.planes
            .iter_mut()
            .for_each(|plane| plane.iter_mut().zip(&self.walls).for_each(|(word, walls)| *word &= walls));
        let (mut start, mut count) = (0, 0);
        for (word, (&(mut movers), &(mut walls))) in self.movers.iter().zip(&self.walls).enumerate() {
            while walls != 0 {
                let before = !walls & (walls - 1);
                count += (movers & before).count_ones() as usize;
                if count > 0 {
                    fill(&mut self.planes, start, start + count);
                }
                (start, count) = (word * 64 + walls.trailing_zeros() as usize + 1, 0);
                (movers, walls) = (movers & !before, walls & (walls - 1));
            }
            count += movers.count_ones() as usize;
        }
        if count > 0 {
            fill(&mut self.planes, start, start + count);
        }
    }

    fn pile_up_in_order(&mut self) {
        for plane in &mut self.planes {
            let mut next = 0;
            for (word, (&movers, &walls)) in self.movers.iter().zip(&self.walls).enumerate() {
                let (held, mut pieces) = (plane[word] & movers, movers | walls);
                plane[word] &= walls;
                while pieces != 0 {
                    let bit = pieces.trailing_zeros() as usize;
                    plane[next / 64] |= (held >> bit & 1) << (next % 64);
                    next = if walls >> bit & 1 == 1 { word * 64 + bit } else { next } + 1;
                    pieces &= pieces - 1;
                }
            }
        }
    }
}
