//! Ever better deadlock tables, made a little at a time.

use super::deadlock_table::DeadlockTable;
use super::level::Level;
use super::retrograde::Retrograde;
use crate::host::{Budget, Stop};

/// Up to this size a table has a row for each subset.
const MOST_WORDS: usize = 1 << 23;
/// The subsets that one push may have to look up.
const MOST_LOOKUPS: f64 = 200.0;

pub struct GrowingTables<'a> {
    level: &'a Level,
    budget: &'a Budget,
    pub best: Option<DeadlockTable>,
    /// For some of the pieces, and for all: where a level is tight, few positions of all of them are alive.
    unfinished: [Option<Retrograde<'a>>; 2],
}

impl<'a> GrowingTables<'a> {
    pub fn new(level: &'a Level, budget: &'a Budget) -> GrowingTables<'a> {
        let whole = Retrograde::new(level, level.start.pieces.len(), MOST_WORDS, budget);
        let mut tables = GrowingTables { level, budget, best: None, unfinished: [None, whole] };
        tables.unfinished[0] = tables.begin_part(2);
        tables
    }

    fn begin_part(&self, size: usize) -> Option<Retrograde<'a>> {
        let pieces = self.level.start.pieces.len();
        let lookups = || (1..size).map(|nth| (pieces - nth) as f64 / nth as f64).product::<f64>();
        (size < pieces && lookups() <= MOST_LOOKUPS)
            .then(|| Retrograde::new(self.level, size, MOST_WORDS, self.budget))?
    }

    /// Gives each unfinished table so much work, and returns what they took.
    pub fn improve(&mut self, work: u64) -> Result<u64, Stop> {
        let mut spent = 0;
        for nth in 0..self.unfinished.len() {
            let mut left = work;
            while let Some(mut retrograde) = self.unfinished[nth].take() {
                match retrograde.advance(&mut left, self.budget) {
                    Ok(true) => {
                        let size = self.best.insert(retrograde.into_table()).size;
                        self.unfinished[0] = self.begin_part(size + 1);
                    }
                    Ok(false) => {
                        self.unfinished[nth] = Some(retrograde);
                        break;
                    }
                    Err(Stop::Memory) => {}
                    Err(stop) => return Err(stop),
                }
            }
            spent += work - left;
        }
        Ok(spent)
    }

    /// Frees the tables that are not finished.
    pub fn stop_growing(&mut self) {
        self.unfinished = [None, None];
    }
}
