//! A* on the moves that are no mere walks.

use super::Started;
use crate::engine::heuristic::{self, Subject};
use crate::engine::reduce::Reduction;
use crate::engine::reduce::walks::Walks;
use crate::engine::solve::task::Question;
use crate::engine::solve::{Note, Standing, Strategy, Task, Turn};
use crate::host::Stop;
use crate::search::{AStar, Heuristic, Maximum};

/// The work of one successor.
const WEIGHT: u64 = 4;
/// Corridors are contracted after so much work, if that leaves this part of the steps or less.
const CORRIDOR_WAIT: u64 = 1 << 10;
const CORRIDOR_GAIN: usize = 4;
/// Better estimates are derived after so much work.
const ESTIMATE_WAIT: u64 = 1 << 20;

struct Compressed<'t> {
    question: Question<'t>,
    walks: &'t Walks<'t>,
    subject: Subject<'t>,
    estimates: Option<Maximum<'t>>,
    search: Option<AStar<'t>>,
    work: u64,
}

pub fn start<'t>(task: &'t Task) -> Started<'t> {
    let (walks, subject) = task.walks()?;
    task.note(Note::Walks { walker: walks.token() });
    Ok(Box::new(Compressed { question: **task, walks, subject, estimates: None, search: None, work: 0 }))
}

impl Strategy for Compressed<'_> {
    fn advance(&mut self, work: u64, standing: &mut Standing) -> Result<Turn, Stop> {
        let Question { budget, tuning, library, .. } = self.question;
        if self.work >= CORRIDOR_WAIT && self.walks.contract(CORRIDOR_GAIN) {
            self.question.note(Note::Corridors);
        }
        if self.estimates.is_none() && self.work >= tuning.patience(ESTIMATE_WAIT) {
            let chosen = heuristic::select(heuristic::candidates(self.subject, library), self.subject);
            chosen.iter().for_each(|candidate| self.question.note(Note::Estimate(candidate.kind)));
            self.estimates = Some(Maximum(chosen.into_iter().map(|candidate| candidate.heuristic).collect()));
        }
        self.work += work;
        let heuristic: &dyn Heuristic = match &self.estimates {
            Some(estimates) if !estimates.0.is_empty() => estimates,
            _ => self.walks,
        };
        let mut search = self.search.take().map_or_else(|| AStar::new(&self.walks.start(), budget), Ok)?;
        let finding = search.run(self.walks, heuristic, work / WEIGHT)?;
        let paused = Turn::Paused { work, bound: self.search.insert(search).bound() };
        Ok(standing.conclude(finding, self.walks, budget)?.unwrap_or(paused))
    }
}
