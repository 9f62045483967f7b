//! What is asked of new levels, and at which costs each of them is aimed.

use crate::puzzle::board::{Cell, State};
use crate::puzzle::{Class, FloorClass};

pub struct Wishes {
    pub count: usize,
    pub costs: Costs,
    /// The costs are to rise in even steps.
    pub ramp: bool,
    /// Exactly one optimal solution.
    pub unique: bool,
    /// All optimal solutions end in one state.
    pub unique_end: bool,
    /// Walls and floors are rearranged too.
    pub scenery: bool,
    /// No solution may do without the moves of any one of these names.
    pub needs: Vec<String>,
    pub kept: Vec<Kept>,
}

/// What stays where the model has it.
pub enum Kept {
    Pieces(Class),
    Floors(FloorClass),
}

impl Kept {
    pub fn is_in(&self, cell: Cell) -> bool {
        match self {
            Kept::Pieces(class) => class.contains(cell.label()),
            Kept::Floors(class) => class.contains(cell.floor()),
        }
    }

    fn is_same(&self, a: Cell, b: Cell) -> bool {
        match self {
            Kept::Pieces(_) => a.content() == b.content(),
            Kept::Floors(_) => a.floor() == b.floor(),
        }
    }
}

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Costs {
    pub least: u64,
    pub most: u64,
}

impl Costs {
    /// How far outside a cost lies.
    pub(super) fn miss(self, cost: u64) -> u64 {
        self.least.saturating_sub(cost).max(cost.saturating_sub(self.most))
    }

    pub(super) fn widened(self, by: u64) -> Costs {
        Costs { least: self.least.saturating_sub(by), most: self.most.saturating_add(by) }
    }
}

impl Wishes {
    /// Whether all that is to be kept is in the same places on two boards.
    pub(super) fn keeps(&self, model: &State, other: &State) -> bool {
        let holds = |kept: &Kept| {
            let mut pairs = model.cells.iter().zip(&other.cells);
            pairs.all(|(&a, &b)| kept.is_same(a, b) || !kept.is_in(a) && !kept.is_in(b))
        };
        self.kept.iter().all(holds)
    }

    /// The costs to aim the next level at, after those that were `made`, from a model in which a level of the cost
    /// `promise` was found. The hardest comes first, since it shows how far up the others can be spread.
    pub(super) fn aim(&self, made: &[u64], promise: u64) -> Costs {
        let (Costs { least, most }, count) = (self.costs, self.count as u64);
        let part = |span: u64, parts: u64, of: u64| (u128::from(span) * u128::from(parts) / u128::from(of)) as u64;
        if self.ramp && count > 1 {
            let unbounded = promise.max(least.saturating_add(count - 1));
            let top = made.first().copied().unwrap_or(if most == u64::MAX { unbounded } else { most });
            let steps_up = (count - 1).saturating_sub(made.len() as u64);
            let cost = least + part(top - least, 2 * steps_up, count - 1).div_ceil(2);
            return Costs { least: cost, most: cost };
        }

        // Where no least cost is asked for, a level should still not be far easier than its model.
        let least = if least <= 1 { least.max(promise.min(most) / 2) } else { least };
        if most == u64::MAX {
            return Costs { least, most };
        }
        // Each level gets a band of its own, of the costs that seem to be within reach.
        let width = most.min(promise.max(least).saturating_mul(2)) - least + 1;
        let bands = count.clamp(1, width);
        let band = bands - 1 - made.len() as u64 % bands;
        let most = if band == bands - 1 { most } else { least + part(width, band + 1, bands) - 1 };
        Costs { least: least + part(width, band, bands), most }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wishes(count: usize, least: u64, most: u64, ramp: bool) -> Wishes {
        let (needs, kept) = (Vec::new(), Vec::new());
        Wishes {
            count,
            costs: Costs { least, most },
            ramp,
            unique: false,
            unique_end: false,
            scenery: false,
            needs,
            kept,
        }
    }

    #[test]
    fn a_ramp_is_spread_below_the_hardest_level_that_was_found() {
        let aim = |made: &[u64]| wishes(5, 4, 100, true).aim(made, 10).least;
        assert_eq!([aim(&[]), aim(&[20]), aim(&[20, 16]), aim(&[20, 16, 12, 8])], [100, 16, 12, 4]);
    }

    #[test]
    fn levels_share_out_a_range_of_costs() {
        let aim = |count, made| wishes(count, 3, 6, false).aim(&vec![0; made], 6);
        assert_eq!([0, 1, 2, 3, 4].map(|made| aim(15, made).most), [6, 5, 4, 3, 6]);
        assert_eq!([aim(1, 0), aim(2, 1)], [Costs { least: 3, most: 6 }, Costs { least: 3, most: 4 }]);
    }
}
