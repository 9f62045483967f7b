//! Switches for the shortcuts. Users get the default; the tests try each alone, on levels far too small to need it.

use crate::search::Sharding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortcut {
    Compiling,
    Positions,
    WalkedSlides,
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

    pub fn most_slide_ends(&self) -> usize {
        if self.allows(Shortcut::WalkedSlides) { self.patience(1 << 15) as usize } else { usize::MAX }
    }

    pub fn cells_per_piece(&self) -> Option<usize> {
        self.allows(Shortcut::Positions).then(|| self.patience(8) as usize)
    }
}
