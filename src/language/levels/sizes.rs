//! Lines that give the size of the drawing below them, such as `3`, `3 2` or `3x2`.

use itertools::Itertools;

/// One number for a square, or two in either order.
#[derive(Clone, Copy)]
pub struct Size(usize, Option<usize>);

impl Size {
    pub fn parse(text: &str) -> Option<Size> {
        let is_separator = |c: char| c.is_whitespace() || ",;xX×".contains(c);
        let numbers = text.split(is_separator).filter(|word| !word.is_empty());
        match numbers.take(3).map(|word| word.parse().ok().filter(|&size| size > 0)).collect_vec()[..] {
            [Some(side)] => Some(Size(side, None)),
            [Some(first), second @ Some(_)] => Some(Size(first, second)),
            _ => None,
        }
    }

    pub fn is_one_number(self) -> bool {
        self.1.is_none()
    }

    /// The rows and columns that it could mean.
    pub fn shapes(self) -> [(usize, usize); 2] {
        match self {
            Size(side, None) => [(side, side), (1, side)],
            Size(first, Some(second)) => [(first, second), (second, first)],
        }
    }

    /// The shape of a board that has so many cells on one line, if it has several rows.
    pub fn folding(self, cells: usize) -> Option<(usize, usize)> {
        Some(self.shapes()[0])
            .filter(|&(rows, columns)| rows > 1 && columns > 1 && rows.checked_mul(columns) == Some(cells))
    }
}
