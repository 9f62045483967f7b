//! What `solve --statistics` says.

use serde::Serialize;

use super::answers::amount;
use super::notes;
use crate::engine::solve::{Note, Report, Textbook};
use crate::puzzle::rules::Game;
use crate::text::diagnostic::{grouped, plural};

#[derive(Serialize)]
pub struct Statistics {
    /// `None` if no search gave the answer: the rules alone did, or a limit came first.
    method: Option<&'static str>,
    expanded: u64,
    generated: u64,
    estimate: Option<u64>,
    seconds: f64,
}

/// A record with its statistics, if they are asked for.
#[derive(Serialize)]
pub struct Measured<'a, T> {
    #[serde(flatten)]
    pub record: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statistics: Option<&'a Statistics>,
}

/// As `--method` takes them.
pub const TEXTBOOK: [(&str, Textbook); 5] = [
    ("bfs", Textbook::BreadthFirst),
    ("dijkstra", Textbook::Dijkstra),
    ("astar", Textbook::AStar),
    ("ida", Textbook::IterativeDeepening),
    ("greedy", Textbook::Greedy),
];

impl Statistics {
    pub fn new<T>(report: &Report<T>, chosen: Option<Textbook>, estimate: Option<u64>) -> Statistics {
        let chosen = TEXTBOOK.iter().find(|(_, own)| Some(*own) == chosen).map(|(name, _)| *name);
        let decided = report.notes.iter().find_map(|note| match note {
            Note::Decided(method) => Some(notes::name(*method)),
            _ => None,
        });
        Statistics {
            method: chosen.or(decided),
            expanded: report.tally.expanded,
            generated: report.tally.generated,
            estimate,
            seconds: report.time.as_secs_f64(),
        }
    }

    /// As comments, so that `apply` still reads the solution above them.
    pub fn text(&self, game: Game) -> String {
        let method = self.method.map_or(String::new(), |method| format!("{method}: "));
        let estimate = self
            .estimate
            .map_or(String::new(), |cost| format!("; the estimate at the start is {}", amount(game, cost)));
        format!(
            "  // {method}{} expanded, {} generated{estimate}\n  // {:.3} s\n",
            plural(self.expanded, "state"),
            grouped(self.generated),
            self.seconds
        )
    }
}
