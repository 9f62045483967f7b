//! Finds the images of operators that can lead to a state of a projection, 64 at a time.
//!
//! Neighbouring features make up a *part* of a state's index. Each value of a part has a row of the images after which
//! it can hold, and those of a state are the intersection of its rows.

use std::ops::Range;

use itertools::Itertools;

use super::bits::{self, Matrix};
use super::projection::MOST_FEATURES;

/// The values that the features of one part may have together.
const MOST_VALUES: usize = 1 << 8;

#[derive(Default)]
pub struct Arrivals {
    parts: Vec<Part>,
    rows: Vec<u64>,
    words: usize,
    /// For each row, its words that have an image whose first feature is in the part: only those are looked at.
    leads: Vec<Lead>,
    first_leads: Vec<u32>,
}

struct Part {
    values: u32,
    first_row: u32,
}

struct Lead {
    word: u32,
    images: u64,
}

/// What holds after an image.
pub struct Outcome<'a> {
    /// The first feature that it sets.
    pub leader: usize,
    /// For each feature, whole words with a bit for each digit that it can have.
    pub digits: &'a [u64],
}

impl Arrivals {
    /// The features have so many digits each. The leaders of the images ascend.
    pub fn new(sizes: &[usize], images: &[Outcome]) -> Arrivals {
        let words = images.len().div_ceil(64).max(1);
        let mut arrivals = Arrivals { words, first_leads: vec![0], ..Arrivals::default() };
        let (mut rows, mut first_feature, mut offset) = (vec![u64::MAX; words], 0, 0);
        for (nth, &size) in sizes.iter().enumerate() {
            let own = offset..offset + size.div_ceil(64);
            let by_digit = transposed(images.iter().map(|image| &image.digits[own.clone()]), size);
            let product = (0..size as u32).cartesian_product(rows.chunks(words));
            rows = product.flat_map(|(digit, row)| row.iter().zip(by_digit.row(digit)).map(|(a, b)| a & b)).collect();
            offset = own.end;
            if sizes.get(nth + 1).is_none_or(|next| rows.len() / words * next > MOST_VALUES) {
                let first_image = |feature| images.partition_point(|image| image.leader < feature) as u32;
                arrivals.add_part(&rows, first_image(first_feature)..first_image(nth + 1));
                (rows, first_feature) = (vec![u64::MAX; words], nth + 1);
            }
        }
        arrivals
    }

    fn add_part(&mut self, rows: &[u64], led: Range<u32>) {
        let [values, first_row] = [rows.len(), self.rows.len()].map(|words| (words / self.words) as u32);
        self.parts.push(Part { values, first_row });
        self.rows.extend_from_slice(rows);
        let mut others = vec![u64::MAX; self.words];
        bits::remove(&mut others, led.clone());
        for row in rows.chunks(self.words) {
            let lead = |word: u32| Lead { word, images: row[word as usize] & !others[word as usize] };
            self.leads.extend((led.start / 64..led.end.div_ceil(64)).map(lead).filter(|lead| lead.images != 0));
            self.first_leads.push(self.leads.len() as u32);
        }
    }

    /// What it took to make, in words.
    pub fn effort(&self) -> u64 {
        self.rows.len() as u64
    }

    /// Visits the images in order. Gives the effort.
    #[inline(always)]
    pub fn each(&self, state: u32, mut visit: impl FnMut(usize)) -> usize {
        let (mut rows, mut rest) = ([0; MOST_FEATURES], state);
        let rows = &mut rows[..self.parts.len()];
        for (row, part) in rows.iter_mut().zip(&self.parts) {
            (*row, rest) = (part.first_row + rest % part.values, rest / part.values);
        }
        let mut looks = 4;
        for &row in &*rows {
            let leads = self.first_leads[row as usize] as usize..self.first_leads[row as usize + 1] as usize;
            looks += leads.len();
            for &Lead { word, mut images } in &self.leads[leads] {
                rows.iter().for_each(|&row| images &= self.rows[row as usize * self.words + word as usize]);
                while images != 0 {
                    visit(word as usize * 64 + images.trailing_zeros() as usize);
                    images &= images - 1;
                }
            }
        }
        looks * rows.len()
    }
}

/// For each of so many digits, the sets that have it.
fn transposed<'a>(sets: impl ExactSizeIterator<Item = &'a [u64]>, digits: usize) -> Matrix {
    let mut rows = Matrix::empty(digits, sets.len());
    // A set is nearly empty or nearly full, so one that is full is noted by the digits that it lacks.
    let mut full = vec![0; rows.words];
    for (set, nth) in sets.zip(0..) {
        let is_full = set.iter().map(|word| word.count_ones() as usize).sum::<usize>() > digits / 2;
        if is_full {
            bits::insert(&mut full, nth);
        }
        let rare = bits::members_of(set.iter().map(|&word| if is_full { !word } else { word }));
        rare.take_while(|&digit| digit < digits as u32).for_each(|digit| bits::insert(rows.row_mut(digit), nth));
    }
    for digit in 0..digits as u32 {
        rows.row_mut(digit).iter_mut().zip(&full).for_each(|(word, full)| *word ^= full);
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_images_of_a_state_are_those_that_allow_each_of_its_digits() {
        let (mut random, mut met) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..100 {
            let sizes = (0..random.usize(1..=4)).map(|_| [2, 2, 5, 64, 130][random.usize(..5)]).collect_vec();
            let leaders = (0..random.usize(..200)).map(|_| random.usize(..sizes.len())).sorted().collect_vec();
            let mut set = |size: usize| {
                let (mut words, density) = (vec![0; size.div_ceil(64)], random.f32());
                (0..size as u32).filter(|_| random.f32() < density).for_each(|digit| bits::insert(&mut words, digit));
                words
            };
            let sets = leaders.iter().map(|_| sizes.iter().map(|&size| set(size)).collect_vec()).collect_vec();
            let joined = sets.iter().map(|own| own.concat()).collect_vec();
            let images = leaders.iter().zip(&joined).map(|(&leader, digits)| Outcome { leader, digits });
            let arrivals = Arrivals::new(&sizes, &images.collect_vec());

            let digits = sizes.iter().map(|&size| random.u32(..size as u32)).collect_vec();
            let state = sizes.iter().zip(&digits).rfold(0, |state, (&size, digit)| state * size as u32 + digit);
            let mut found = Vec::new();
            arrivals.each(state, |image| found.push(image));
            let allows = |own: &Vec<Vec<u64>>| own.iter().zip(&digits).all(|(set, &digit)| bits::has(set, digit));
            assert_eq!(found, sets.iter().positions(allows).collect_vec());
            met += found.len();
        }
        assert!(met > 1000);
    }
}
