//! Where only the rationed moves change a permutation's parity, every solution makes an odd number of them, or every
//! solution an even number.

use petgraph::unionfind::UnionFind;

use super::{Piece, Rearrangement, Shuffle};

/// Whether a permutation is odd.
fn is_odd(cells: usize, image: impl Fn(usize) -> usize) -> bool {
    let mut cycles = UnionFind::<usize>::new(cells);
    (0..cells).filter(|&cell| cycles.union(cell, image(cell))).count() % 2 == 1
}

impl Rearrangement {
    /// Of so many rations, the most that a solution can spend.
    pub(super) fn usable_rations(&self, start: &[Piece], rations: usize) -> usize {
        if !self.is_permutation() {
            return rations;
        }
        // Node 2c + p: the token is on cell c, and the permutation's parity and that of the rations spent add up to p.
        let mut reached = UnionFind::<usize>::new(2 * self.cells());
        let end = |one: &Shuffle| if self.token.is_some() { one.carries(one.at) } else { one.at };
        for one in &self.moves {
            let flip = usize::from(is_odd(self.cells(), |cell| one.carries(cell)) != one.is_rationed);
            reached.union(2 * one.at, 2 * end(one) + flip);
            reached.union(2 * one.at + 1, 2 * end(one) + (1 - flip));
        }

        let token_cell = |state: &[Piece]| state.iter().position(|&piece| Some(piece) == self.token).unwrap_or(0);
        let parity = usize::from(is_odd(self.cells(), |cell| start[cell].into()));
        let (first, last) = (2 * token_cell(start) + parity, 2 * token_cell(&self.goals[0]));
        if reached.equiv(first, last + rations % 2) { rations } else { rations.saturating_sub(1) }
    }
}
