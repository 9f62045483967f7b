//! Keeps pattern databases for the other levels of a run.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use super::{PatternDatabases, Rearrangement};
use crate::host::{Budget, Stop};

#[derive(Default)]
pub struct Library(Mutex<Vec<Arc<Shelf>>>);

/// The tables for one set of moves and goal.
pub struct Shelf {
    puzzle: Rearrangement,
    /// What all searches on these tables have done.
    pub work: AtomicU64,
    /// By the size of their groups.
    built: Mutex<BTreeMap<usize, Arc<PatternDatabases>>>,
    /// Held while tables are made.
    builder: Mutex<()>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Library {
    pub fn shelf(&self, puzzle: &Rearrangement) -> Arc<Shelf> {
        let mut shelves = locked(&self.0);
        if let Some(known) = shelves.iter().find(|shelf| shelf.puzzle == *puzzle) {
            return Arc::clone(known);
        }
        // Levels with goals of their own would otherwise fill the memory with tables that no other can use.
        shelves.retain(|shelf| Arc::strong_count(shelf) > 1 || shelf.puzzle.goals == puzzle.goals);
        let (work, built, builder) = Default::default();
        shelves.push(Arc::new(Shelf { puzzle: puzzle.clone(), work, built, builder }));
        Arc::clone(&shelves[shelves.len() - 1])
    }
}

impl Shelf {
    /// Whether another level is making tables.
    pub fn is_busy(&self) -> bool {
        matches!(self.builder.try_lock(), Err(TryLockError::WouldBlock))
    }

    pub fn tables(&self, group_size: usize, budget: &Budget) -> Result<Arc<PatternDatabases>, Stop> {
        let known = || locked(&self.built).get(&group_size).cloned();
        if let Some(tables) = known() {
            return Ok(tables);
        }
        let _builder = locked(&self.builder);
        let tables =
            known().map_or_else(|| PatternDatabases::new(&self.puzzle, group_size, budget).map(Arc::new), Ok)?;
        locked(&self.built).insert(group_size, Arc::clone(&tables));
        Ok(tables)
    }
}
