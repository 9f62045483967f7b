//! The table of strategies. A new one needs a [`Method`], a row here, and its words in `render`.

mod deepening;
mod equations;
mod filling;
mod finders;
mod informed;
mod layers;
mod pushes;
mod stored;
pub(super) mod sums;
mod walks;

use super::schedule::WHOLE;
use super::{Obstacle, Strategy, Task};
use crate::engine::reduce::Reduction;
use crate::engine::thresholds::schedule::STORING_WORK;
use crate::host::Budget;
use crate::search::Successors;

/// Between rivals that have proved the same, the earlier leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    Pushes,
    Walks,
    Stored,
    Equations,
    Filling,
    Sums,
    Deepening,
    Sharing,
    Informed,
    Layers,
    Beams,
    Greedy,
    Features,
    /// It has no row, since it goes on where the schedule ends.
    Scoring,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Proves bounds, and in the end the answer. While another rival leads, it gets this share of the work.
    Rival { behind: u64 },
    /// The same, but no solution is taken as optimal until it says so. Its work need not be the same on every run.
    Sole,
    /// May have a proof, or may not.
    Helper { share: u64 },
    /// Seeks solutions that need not be optimal. Where a solution and a proof are as likely, it gets this share.
    Finder { among_both: u64 },
}

pub type Started<'t> = Result<Box<dyn Strategy + 't>, Obstacle>;

pub struct Row {
    pub method: Method,
    /// Unless the strategy asks for another.
    pub role: Role,
    /// The work that must be spent on a level first, so that an easy level pays for nothing that it does not need.
    /// While nothing is proving, the first row that applies starts at once.
    pub wait: u64,
    pub start: for<'t, 'a> fn(&'t Task<'a>) -> Started<'t>,
}

const fn rival(behind: u64) -> Role {
    Role::Rival { behind: WHOLE / behind }
}

const fn helper(share: u64) -> Role {
    Role::Helper { share }
}

const fn finder(among_both: u64) -> Role {
    Role::Finder { among_both: WHOLE / among_both }
}

#[rustfmt::skip]
pub static ROWS: &[Row] = &[
    Row { method: Method::Pushes,    role: Role::Sole,         wait: 0,       start: pushes::cheapest },
    Row { method: Method::Walks,     role: Role::Sole,         wait: 0,       start: walks::start },
    Row { method: Method::Layers,    role: rival(16),          wait: 1 << 17, start: layers::start },
    Row { method: Method::Informed,  role: rival(16),          wait: 1 << 15, start: informed::start },
    Row { method: Method::Filling,   role: helper(WHOLE * 16), wait: 1 << 10, start: filling::start },
    Row { method: Method::Equations, role: rival(4),           wait: 1 << 12, start: equations::start },
    Row { method: Method::Deepening, role: rival(4),           wait: 1 << 13, start: deepening::start },
    Row { method: Method::Sharing,   role: rival(4),           wait: 1 << 15, start: deepening::sharing },
    Row { method: Method::Sums,      role: helper(WHOLE / 16), wait: 1 << 15, start: sums::start },
    Row { method: Method::Stored,    role: rival(2),           wait: 1 << 17, start: stored::start },
    Row { method: Method::Beams,     role: finder(1),          wait: 1 << 20, start: finders::beams },
    Row { method: Method::Greedy,    role: finder(12),         wait: 1 << 20, start: finders::greedy },
    Row { method: Method::Features,  role: finder(1),          wait: 1 << 20, start: pushes::any },
];

impl Method {
    /// Whether it does not run while another does, in that role.
    pub(super) fn yields_to(self, other: Method, role: Role) -> bool {
        let is_pushing = |method| matches!(method, Method::Pushes | Method::Features);
        match self {
            Method::Pushes | Method::Features => false,
            Method::Walks | Method::Greedy => is_pushing(other),
            Method::Beams => is_pushing(other) || other == Method::Filling && role != filling::BESIDE_BEAMS,
            _ => is_pushing(other) || role == Role::Sole,
        }
    }
}

/// How much a level's states take to expand, as seen a few moves from the start.
#[derive(Clone, Copy)]
struct Pace {
    successors: u64,
    /// Of making and storing one of them.
    work: u64,
}

impl Pace {
    fn of(level: &dyn Reduction, budget: &Budget) -> Pace {
        const DEPTH: usize = 3;
        let (mut expander, mut state, mut next) =
            (level.space().expander(budget), level.start(), Successors::default());
        for _ in 0..DEPTH {
            next.clear();
            if expander.expand(&state, &mut next).is_err() || next.sources.is_empty() {
                break;
            }
            state = next.states[next.sources.len() / 2 * state.len()..][..state.len()].to_vec();
        }
        let successors = next.sources.len() as u64;
        Pace { successors, work: level.space().work(successors) }
    }

    /// The work of making a layer from so many states, each of which adds so many. A successor that is known already
    /// takes less.
    fn layer_work(self, states: u64, growth: f64) -> u64 {
        let known = (self.successors as f64 - growth).max(0.0);
        (states as f64 * (growth * self.work as f64 + known * (self.work as f64 - STORING_WORK))) as u64 + 1
    }
}
