//! Switches for the shortcuts. Users get the default; the tests try each alone, on levels far too small to need it.

use crate::engine::ground::Effort;
use crate::search::Sharding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortcut {
    Compiling,
    Positions,
    WalkedSlides,
    Fusing,
    Ranking,
    Invariants,
    DeadStates,
    Walks,
    Backward,
    DepthFirst,
    PatternDatabases,
}

#[derive(Clone, Debug, Default)]
pub struct Tuning {
    pub disabled: Vec<Shortcut>,
    /// Use at once what is normally kept for large boards and long searches.
    pub is_eager: bool,
}

impl Tuning {
    pub fn allows(&self, shortcut: Shortcut) -> bool {
        !self.disabled.contains(&shortcut)
    }

    /// A number of states to wait for.
    pub fn patience(&self, states: u64) -> u64 {
        if self.is_eager { 0 } else { states }
    }

    pub fn sharding(&self) -> Sharding {
        Sharding(self.patience(1 << 16).max(3))
    }

    pub fn effort(&self) -> Effort {
        let usual = Effort::default();
        let most_slide_ends = if self.allows(Shortcut::WalkedSlides) {
            self.patience(usual.most_slide_ends as u64) as usize
        } else {
            usize::MAX
        };
        Effort { most_slide_ends, fuses: self.allows(Shortcut::Fusing), ..usual }
    }

    pub fn cells_per_piece(&self) -> Option<usize> {
        self.allows(Shortcut::Positions).then(|| self.patience(8) as usize)
    }
}
