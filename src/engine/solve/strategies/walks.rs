//! A* on the moves that are no mere walks, in turns with making better deadlock tables.

use super::Started;
use crate::engine::reduce::Reduction;
use crate::engine::reduce::walks::{Retreat, Walks};
use crate::engine::solve::task::Question;
use crate::engine::solve::{Facts, Note, Obstacle, Shortcut, Standing, Strategy, Task, Turn};
use crate::host::Stop;
use crate::search::AStar;

/// The work of one successor.
const WEIGHT: u64 = 4;
/// Tables are begun after so much work, and given up after so much.
const TABLE_WORK: std::ops::Range<u64> = 1 << 14..1 << 25;

struct Compressed<'t> {
    question: Question<'t>,
    facts: &'t Facts,
    walks: Walks<'t>,
    search: Option<AStar<'t>>,
    work: u64,
    /// How many pieces there are to make tables for, until those are begun.
    pieces: Option<usize>,
    /// For some of the pieces, and for all.
    retreats: [Option<Retreat>; 2],
}

pub fn start<'t>(task: &'t Task) -> Started<'t> {
    let (model, facts) = task.compiled()?;
    let walks = Walks::new(model, &facts.counts, facts.distances.as_ref()).map_err(Obstacle::Walks)?;
    task.note(Note::Walks { walker: walks.token() });
    let pieces = walks.subset_pieces(&facts.counts).filter(|_| task.tuning.allows(Shortcut::DeadStates));
    Ok(Box::new(Compressed { question: **task, facts, walks, search: None, work: 0, pieces, retreats: [None, None] }))
}

impl Compressed<'_> {
    fn begin(&self, size: usize) -> Option<Retreat> {
        const MOST_WORDS: usize = 1 << 23;
        self.walks.retreat(size, &self.facts.goal, MOST_WORDS, self.question.budget)
    }

    fn begin_part(&self, size: usize) -> Option<Retreat> {
        const MOST_LOOKUPS: f64 = 200.0;
        let pieces = self.walks.subset_pieces(&self.facts.counts).filter(|&pieces| size < pieces)?;
        let lookups: f64 = (1..size).map(|nth| (pieces - nth) as f64 / nth as f64).product();
        if lookups <= MOST_LOOKUPS { self.begin(size) } else { None }
    }

    fn improve_tables(&mut self, work: u64) -> Result<(), Stop> {
        if let Some(pieces) = self.pieces.take() {
            // All pieces together make the best table, and where a level is tight few of their states are alive.
            self.retreats = [self.begin_part(2), self.begin(pieces)];
        }
        for nth in 0..self.retreats.len() {
            let mut work = work * 4;
            while let Some(mut retreat) = self.retreats[nth].take() {
                match retreat.advance(&mut work, self.question.budget) {
                    Ok(true) => {}
                    Ok(false) => {
                        self.retreats[nth] = Some(retreat);
                        break;
                    }
                    Err(Stop::Memory) => break,
                    Err(stop) => return Err(stop),
                }
                let pieces = self.walks.subsets.insert(retreat.into_table()).size;
                self.retreats[0] = self.begin_part(pieces + 1);
                self.question.note(Note::DeadlockTable { pieces });
            }
        }
        Ok(())
    }
}

impl Strategy for Compressed<'_> {
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let Question { budget, tuning, .. } = self.question;
        if self.work >= TABLE_WORK.end {
            self.retreats = [None, None];
        } else if self.work >= tuning.patience(TABLE_WORK.start) {
            self.improve_tables(work.max(TABLE_WORK.start))?;
        }
        self.work += work;
        let mut search = self.search.take().map_or_else(|| AStar::new(&self.walks.start(), budget), Ok)?;
        let finding = search.run(&self.walks, &self.walks, work / WEIGHT)?;
        let paused = Turn::Paused { work, bound: self.search.insert(search).bound() };
        Ok(standing.conclude(finding, &self.walks, budget)?.unwrap_or(paused))
    }
}
