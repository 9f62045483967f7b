//! Switches for the shortcuts. Users get the default; the tests try each alone, on levels far too small to need it.

use super::Method;
use crate::engine::ground::Effort;
use crate::engine::thresholds::compiling::{CELLS_PER_PIECE, UNSHARDED_STATES};
use crate::search::Sharding;

/// What speeds up every [`Method`], or several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortcut {
    Compiling,
    /// Running the core, where a level is not ground.
    Interpreting,
    Positions,
    Fusing,
    Ranking,
    Invariants,
    DeadStates,
    Gates,
    Backward,
    Symmetry,
    Merging,
    /// With it, the bounds on a score.
    Dominance,
}

impl Shortcut {
    pub const ALL: [Shortcut; 12] = [
        Shortcut::Compiling,
        Shortcut::Interpreting,
        Shortcut::Positions,
        Shortcut::Fusing,
        Shortcut::Ranking,
        Shortcut::Invariants,
        Shortcut::DeadStates,
        Shortcut::Gates,
        Shortcut::Backward,
        Shortcut::Symmetry,
        Shortcut::Merging,
        Shortcut::Dominance,
    ];
}

#[derive(Clone, Debug, Default)]
pub struct Tuning {
    pub disabled: Vec<Shortcut>,
    /// The only methods to try, if not all.
    pub methods: Option<Vec<Method>>,
    /// Use at once what is normally kept for large boards and long searches.
    pub is_eager: bool,
}

impl Tuning {
    /// Exhaustive search on the literal rules.
    pub fn plain() -> Tuning {
        let methods = Some(vec![Method::Layers, Method::Informed, Method::Stored]);
        Tuning { disabled: Shortcut::ALL.to_vec(), methods, is_eager: false }
    }

    pub fn allows(&self, shortcut: Shortcut) -> bool {
        !self.disabled.contains(&shortcut)
    }

    pub fn tries(&self, method: Method) -> bool {
        self.methods.as_ref().is_none_or(|methods| methods.contains(&method))
    }

    /// A number of states to wait for.
    pub fn patience(&self, states: u64) -> u64 {
        if self.is_eager { 0 } else { states }
    }

    pub fn sharding(&self) -> Sharding {
        Sharding(self.patience(UNSHARDED_STATES).max(3))
    }

    pub fn effort(&self) -> Effort {
        let usual = Effort::default();
        Effort { most_fused: usual.most_fused.filter(|_| self.allows(Shortcut::Fusing)), ..usual }
    }

    pub fn cells_per_piece(&self) -> Option<usize> {
        self.allows(Shortcut::Positions).then(|| self.patience(CELLS_PER_PIECE) as usize)
    }
}
