//! What the solver has to say of its work, as data.

use super::Method;
use crate::engine::ground::Refusal;
use crate::engine::heuristic::{Estimate, rearrangement};
use crate::engine::machine::MachineKind;
use crate::engine::reduce::symmetry::Likeness;
use crate::engine::reduce::walks;
use crate::engine::sat::Unfit;
use crate::puzzle::board::Cell;

#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    Compiled {
        ops: usize,
    },
    NotCompiled(Refusal),
    Packed {
        kind: MachineKind,
        bytes: usize,
    },
    DeadCells {
        dropped_ops: usize,
    },
    /// So many labels are taken as so few.
    Merged {
        labels: usize,
        kept: usize,
    },
    /// So many pieces give way for good to the moves that enter an empty cell.
    Gates(usize),
    /// Neither the counts of pieces nor permutation parity rule out the goal.
    NoPlainInvariant,
    /// Every solution has so many moves.
    FixedLength(u64),
    /// Or at least so many, by the counts of pieces.
    LeastLength(u64),
    /// A solution of so many moves is known, and a shorter one can use only so many ops.
    Narrowed {
        moves: u64,
        ops: usize,
    },
    BothEnds {
        goals: usize,
    },
    OneEnd(Obstacle),
    Symmetric(Likeness),
    NoSymmetry,
    Estimate(Estimate),
    /// Moves differ in cost, so A* goes on without one.
    NoEstimate,
    Landmarks(usize),
    /// The estimates are of the level without its counters, changing floors, conditions and `never`; but they know how
    /// many of so many rationed moves are left.
    Projected {
        rations: usize,
    },
    Walks {
        walker: Cell,
    },
    /// Walks are measured from junction to junction.
    Corridors,
    /// One walker shifts single pieces, so they are matched to their homes, and can be frozen.
    Pushing,
    Corrals,
    /// Walks are free, so the least cost is proved before the fewest moves.
    CostFirst,
    /// The least cost is proved, but the search for the fewest moves at that cost was given up.
    TiesLeftOpen,
    PackingOrder {
        stages: usize,
    },
    DeadlockTable {
        pieces: usize,
    },
    Equations {
        modulus: u8,
        presses: usize,
        free: usize,
    },
    /// The equations are solved for each of so many ways to make the rationed moves.
    RationsApart {
        ways: usize,
    },
    /// A solution is a choice among so many actions.
    Filling {
        actions: usize,
    },
    /// More, or less, of each of these counters is never worse for the score.
    Dominance(Vec<usize>),
    Overshooting,
    Started(Method),
    Declined(Method, Obstacle),
    OutOfMemory(Method),
    /// The method that gave the answer.
    Decided(Method),
}

impl Note {
    pub fn outdates(&self, old: &Note) -> bool {
        use Estimate::PatternDatabases;
        match (self, old) {
            (Note::Estimate(_), Note::NoEstimate) => true,
            (
                Note::Estimate(PatternDatabases { are_added, .. }),
                Note::Estimate(PatternDatabases { are_added: were_added, .. }),
            ) => are_added == were_added,
            (Note::BothEnds { .. }, Note::OneEnd(_)) | (Note::Symmetric(_), Note::NoSymmetry) => true,
            _ => false,
        }
    }
}

/// Why a method does not apply to a level.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// It goes without saying, or another note says it.
    Moot,
    CostsDiffer,
    TooManyGoals,
    Irreversible,
    NoEstimate,
    WeakEstimate,
    NotLinear,
    Unfit(Unfit),
    Rearrangement(rearrangement::Obstacle),
    Walks(walks::Obstacle),
}
