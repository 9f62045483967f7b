//! Each level's optimal cost: found on a thread of its own, and shown as an inlay hint.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use gen_lsp_types::{InlayHint, Label, Position, Range, Tooltip};

use super::Event;
use super::workspace::Checked;
use crate::app::editing::Analysis;
use crate::engine::solve::{Answer, Solution, Solver};
use crate::host::{Limits, Resources};
use crate::language::spec::Level;
use crate::puzzle::Expectation;
use crate::puzzle::rules::Game;
use crate::render::answers::{amount, between, worth};
use crate::text::diagnostic::Diagnostic;

/// Small enough not to be felt while typing.
const LIMITS: Limits =
    Limits { timeout: Some(Duration::from_secs(3)), max_states: None, max_memory: Some(512 << 20), threads: Some(1) };

const CUT_SHORT: &str = "The editor's search is short; `puz solve` goes on.";

pub struct Cost {
    label: String,
    explanation: String,
    /// The error that the rules raise in some state of the level.
    pub fault: Option<Diagnostic>,
}

impl Cost {
    fn new(game: Game, level: &Level, result: Result<Answer, Diagnostic>) -> Cost {
        let moves = |solution: &Solution| solution.texts(game).join("; ");
        // The costs that the optimum may have, and whether there may be none.
        let (label, explanation, costs, may_be_unsolvable) = match result {
            Ok(Answer::Solved(solution)) => (
                format!("optimal: {}", worth(game, solution.score, solution.cost)),
                moves(&solution),
                Some(solution.cost..=solution.cost),
                false,
            ),
            Ok(Answer::Unsolvable(proof)) => ("unsolvable".to_owned(), proof.sentence(game), None, true),
            Ok(Answer::Unknown { best: Some(best @ Solution { score: Some(score), .. }), .. }) => (
                format!("solvable: score {score} so far"),
                format!("{CUT_SHORT} The best so far: {}", moves(&best)),
                Some(0..=u64::MAX),
                false,
            ),
            Ok(
                Answer::Unknown { lower_bound, best: Some(best), .. }
                | Answer::Feasible { lower_bound, solution: best },
            ) => (
                format!("solvable: {}", between(game, lower_bound, best.cost)),
                format!("{CUT_SHORT} The best so far: {}", moves(&best)),
                Some(lower_bound..=best.cost),
                false,
            ),
            Ok(Answer::Unknown { lower_bound, best: None, .. }) => (
                format!("unknown: at least {}, if solvable", amount(game, lower_bound)),
                CUT_SHORT.to_owned(),
                Some(lower_bound..=u64::MAX),
                true,
            ),
            Err(fault) => {
                return Cost { label: "error".to_owned(), explanation: fault.message.clone(), fault: Some(fault) };
            }
        };
        let is_surprise = level.draft.expectations.iter().any(|(expected, _)| match expected {
            Expectation::Cost(cost) => !costs.as_ref().is_some_and(|costs| costs.contains(cost)),
            Expectation::Unsolvable => !may_be_unsolvable,
            _ => false,
        });
        Cost { label: label + if is_surprise { ", not as expected" } else { "" }, explanation, fault: None }
    }

    fn unknown() -> Cost {
        Cost { label: "unknown".to_owned(), explanation: CUT_SHORT.to_owned(), fault: None }
    }
}

/// The levels that can be searched and whose hints stand in a range: at the end of the level's first line.
fn searchable(file: &Checked, range: Range) -> impl Iterator<Item = (usize, Position)> {
    let Analysis { spec, levels, .. } = &file.analysis;
    let can_run = !spec.has_errors() && spec.puzzle.has_goal();
    let places = levels.iter().enumerate().filter(move |(_, level)| can_run && level.setup.is_some());
    let line_end = |offset| file.positions.position(spec.source.line_range(spec.source.line_of(offset)).end);
    let places = places.map(move |(index, level)| (index, line_end(level.draft.span.start)));
    places.filter(move |(_, position)| (range.start..=range.end).contains(position))
}

pub fn are_known(file: &Checked, range: Range) -> bool {
    searchable(file, range).all(|(index, _)| file.costs[index].get().is_some())
}

/// The hints that are known so far.
pub fn hints(file: &Checked, range: Range) -> Vec<InlayHint> {
    let hint = |(index, position): (usize, Position)| {
        let cost = file.costs[index].get()?;
        Some(InlayHint {
            position,
            label: Label::String(cost.label.clone()),
            tooltip: Some(Tooltip::String(cost.explanation.clone())),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            data: None,
        })
    };
    searchable(file, range).filter_map(hint).collect()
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
    file: Arc<Checked>,
    range: Range,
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

    pub fn order(&self, file: &Arc<Checked>, range: Range) -> Ticket {
        let ticket = Ticket::default();
        // The thread lives as long as this sender.
        let _ = self.0.send(Job { file: Arc::clone(file), range, cancelled: Arc::clone(&ticket.0) });
        ticket
    }
}

impl Job {
    fn run(self, events: &Sender<Event>) {
        let solver = Solver::new(Resources::interruptible(LIMITS, Arc::clone(&self.cancelled)));
        for (index, _) in searchable(&self.file, self.range) {
            let (level, slot) = (&self.file.analysis.levels[index], &self.file.costs[index]);
            let is_open = slot.get().is_none() && !self.cancelled.load(Relaxed);
            let Some(setup) = level.setup.as_ref().filter(|_| is_open) else { continue };
            let game = self.file.analysis.spec.game(setup);
            let cost = catch_unwind(AssertUnwindSafe(|| Cost::new(game, level, solver.solve(game).result)));
            if !self.cancelled.load(Relaxed) {
                slot.get_or_init(|| cost.unwrap_or_else(|_| Cost::unknown()));
                let _ = events.send(Event::Searched);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Stop;
    use crate::language::spec::Spec;
    use crate::text::source::Source;

    #[test]
    fn bounds_stand_in_for_the_optimum_and_are_held_to_the_expectation() {
        let levels = ["3", "5", "1", "unsolvable"].map(|cost| format!("level: \"F....\" expect {cost}\n")).concat();
        let spec = Spec::load(
            &Source::new("a.puz", &format!("piece F \"F\"\nmove hop: slide F\ngoal F at (1, 5)\n{levels}")),
            None,
        );
        let label = |level: &Level| {
            let game = spec.game(level.setup.as_ref().unwrap());
            let Ok(Answer::Solved(best)) = Solver::new(Resources::new(LIMITS)).solve(game).result else {
                panic!("solvable")
            };
            Cost::new(game, level, Ok(Answer::Unknown { stop: Stop::Time, lower_bound: 2, best: Some(best) })).label
        };
        let labels: Vec<String> = spec.own_levels().iter().map(label).collect();
        assert_eq!(labels[0], "solvable: between 2 and 4 moves");
        assert!(labels[1..].iter().all(|label| *label == format!("{}, not as expected", labels[0])), "{labels:?}");
    }
}
