//! Each level's optimal cost: found on a thread of its own, and shown as an inlay hint.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use serde_json::{Value, json};

use super::Event;
use super::analysis::Analysis;
use super::places::{Position, Range};
use crate::engine::solve::{Answer, Solver};
use crate::host::{Limits, Resources};
use crate::language::spec::Level;
use crate::puzzle::Expectation;
use crate::puzzle::rules::Game;
use crate::render::answers::amount;
use crate::text::diagnostic::Diagnostic;

/// Small enough not to be felt while typing.
const LIMITS: Limits =
    Limits { timeout: Some(Duration::from_secs(3)), max_states: None, max_memory: Some(512 << 20), threads: Some(1) };

pub struct Cost {
    label: String,
    explanation: String,
    /// The error that the rules raise in some state of the level.
    pub fault: Option<Diagnostic>,
}

impl Cost {
    fn new(game: Game, level: &Level, result: Result<Answer, Diagnostic>) -> Cost {
        let (label, explanation, found) = match result {
            Ok(Answer::Solved(solution)) => (
                format!("optimal: {}", amount(game, solution.cost)),
                solution.texts(game).join("; "),
                Some(solution.cost),
            ),
            Ok(Answer::Unsolvable(proof)) => ("unsolvable".to_owned(), proof.sentence(game), None),
            Ok(Answer::Unknown { lower_bound, .. }) => {
                return Cost::open(format!("unknown: at least {}, if solvable", amount(game, lower_bound)));
            }
            Err(fault) => {
                return Cost { label: "error".to_owned(), explanation: fault.message.clone(), fault: Some(fault) };
            }
        };
        let is_surprise = level.draft.expectations.iter().any(|(expected, _)| match expected {
            Expectation::Cost(cost) => found != Some(*cost),
            Expectation::Unsolvable => found.is_some(),
            Expectation::States(_) | Expectation::Solutions(_) => false,
        });
        Cost { label: label + if is_surprise { ", not as expected" } else { "" }, explanation, fault: None }
    }

    fn open(label: String) -> Cost {
        Cost { label, explanation: "The editor's search is short; `puz solve` goes on.".to_owned(), fault: None }
    }
}

/// The levels in a range that can be searched, as indices.
fn searchable(analysis: &Analysis, range: Range) -> impl Iterator<Item = usize> {
    let can_run = !analysis.spec.has_errors() && !analysis.spec.puzzle.goals.is_empty();
    let is_wanted = move |level: &Level| {
        let line = analysis.source().line_of(level.draft.span.start);
        can_run && level.setup.is_some() && (range.start.line..=range.end.line).contains(&line)
    };
    (0..analysis.levels.len()).filter(move |&index| is_wanted(&analysis.levels[index]))
}

pub fn unsearched(analysis: &Analysis, range: Range) -> Vec<usize> {
    searchable(analysis, range).filter(|&index| analysis.costs[index].get().is_none()).collect()
}

/// The hints that are known so far, each at the end of its level's first line.
pub fn hints(analysis: &Analysis, range: Range) -> Value {
    let source = analysis.source();
    let hint = |index: usize| {
        let cost = analysis.costs[index].get()?;
        let end = source.line_range(source.line_of(analysis.levels[index].draft.span.start)).end;
        let position = Position::of(source, end);
        Some(json!({ "position": position, "label": cost.label, "tooltip": cost.explanation, "paddingLeft": true }))
    };
    searchable(analysis, range).filter_map(hint).collect()
}

/// The searches that were ordered with it end when it is dropped.
#[derive(Default)]
pub struct Ticket(Arc<AtomicBool>);

impl Drop for Ticket {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

struct Job {
    analysis: Arc<Analysis>,
    levels: Vec<usize>,
    cancelled: Arc<AtomicBool>,
}

/// One thread for all files, so that the limits bound the whole server.
pub struct Searcher(Sender<Job>);

impl Searcher {
    pub fn start(events: Sender<Event>) -> io::Result<Searcher> {
        let (sender, jobs) = mpsc::channel::<Job>();
        let work = move || jobs.into_iter().for_each(|job| job.run(&events));
        crate::host::threads::builder().spawn(work)?;
        Ok(Searcher(sender))
    }

    pub fn order(&self, analysis: &Arc<Analysis>, levels: Vec<usize>, ticket: &Ticket) {
        // The thread lives as long as this sender.
        let _ = self.0.send(Job { analysis: Arc::clone(analysis), levels, cancelled: Arc::clone(&ticket.0) });
    }
}

impl Job {
    fn run(self, events: &Sender<Event>) {
        let solver = Solver::new(Resources::interruptible(LIMITS, Arc::clone(&self.cancelled)));
        for &index in &self.levels {
            let (level, slot) = (&self.analysis.levels[index], &self.analysis.costs[index]);
            let is_open = slot.get().is_none() && !self.cancelled.load(Relaxed);
            let Some(setup) = level.setup.as_ref().filter(|_| is_open) else { continue };
            let game = self.analysis.spec.game(setup);
            let cost = catch_unwind(AssertUnwindSafe(|| Cost::new(game, level, solver.solve(game).result)));
            if !self.cancelled.load(Relaxed) {
                slot.get_or_init(|| cost.unwrap_or_else(|_| Cost::open("unknown".to_owned())));
                let _ = events.send(Event::Searched);
            }
        }
    }
}
