//! The table of strategies. A new one needs a [`Method`], a row here, and its words in `render`.

mod deepening;
mod equations;
mod filling;
mod finders;
mod informed;
mod layers;
mod projections;
mod pushes;
mod stored;
pub(super) mod sums;
mod walks;

use super::schedule::WHOLE;
use super::{Obstacle, Strategy, Task};
use crate::engine::reduce::Reduction;
use crate::host::Budget;
use crate::search::Successors;

/// Between rivals that have proved the same, the earlier leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    Pushes,
    Walks,
    Stored,
    ReducedLayers,
    Layers,
    Cheapest,
    Equations,
    Filling,
    Tracing,
    Sums,
    Tiles,
    Deepening,
    Sharing,
    Informed,
    Stacks,
    Projections,
    Beams,
    Greedy,
    Relaxed,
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
    pub role: Role,
    /// The work that must be spent on a level first, so that an easy level pays for nothing that it does not need.
    pub wait: u64,
    /// While one of these runs, this one does not.
    pub yields_to: &'static [Method],
    pub start: for<'t, 'a> fn(&'t Task<'a>) -> Started<'t>,
}

const BLIND: &[Method] = &[Method::Pushes, Method::Features, Method::Walks, Method::Tiles];
const WALKS: &[Method] = &[Method::Pushes, Method::Features, Method::Walks];
const PUSHY: &[Method] = &[Method::Pushes, Method::Features];
const FILLS: &[Method] = &[Method::Pushes, Method::Features, Method::Filling];

const fn rival(behind: u64) -> Role {
    Role::Rival { behind: WHOLE / behind }
}

const fn finder(among_both: u64) -> Role {
    Role::Finder { among_both: WHOLE / among_both }
}

#[rustfmt::skip]
pub static ROWS: &[Row] = &[
    Row { method: Method::Pushes,        role: Role::Sole,   wait: 0,       yields_to: &[],   start: pushes::cheapest },
    Row { method: Method::Walks,         role: Role::Sole,   wait: 0,       yields_to: PUSHY, start: walks::start },
    Row { method: Method::Layers,        role: rival(16),    wait: 0,       yields_to: BLIND, start: layers::whole },
    Row { method: Method::Cheapest,      role: rival(32),    wait: 0,       yields_to: BLIND, start: informed::cheapest },
    Row { method: Method::Filling,       role: Role::Helper { share: WHOLE * 16 },
                                                             wait: 1 << 10, yields_to: BLIND, start: filling::in_any_order },
    Row { method: Method::Equations,     role: rival(4),     wait: 1 << 12, yields_to: BLIND, start: equations::start },
    Row { method: Method::Tracing,       role: Role::Helper { share: WHOLE },
                                                             wait: 1 << 14, yields_to: BLIND, start: filling::in_one_line },
    Row { method: Method::Tiles,         role: Role::Sole,   wait: 1 << 14, yields_to: WALKS, start: deepening::tiles },
    Row { method: Method::Deepening,     role: rival(4),     wait: 1 << 14, yields_to: BLIND, start: deepening::start },
    Row { method: Method::Sharing,       role: rival(4),     wait: 1 << 15, yields_to: BLIND, start: deepening::sharing },
    Row { method: Method::Sums,          role: Role::Helper { share: WHOLE / 16 },
                                                             wait: 1 << 15, yields_to: BLIND, start: sums::start },
    Row { method: Method::Informed,      role: rival(64),    wait: 1 << 17, yields_to: BLIND, start: informed::start },
    Row { method: Method::ReducedLayers, role: rival(8),     wait: 1 << 17, yields_to: BLIND, start: layers::reduced },
    Row { method: Method::Stored,        role: rival(2),     wait: 1 << 17, yields_to: BLIND, start: stored::start },
    Row { method: Method::Stacks,        role: rival(32),    wait: 1 << 19, yields_to: BLIND, start: informed::stacks },
    Row { method: Method::Projections,   role: rival(16),    wait: 1 << 22, yields_to: BLIND, start: projections::start },
    Row { method: Method::Beams,         role: finder(1),    wait: 1 << 20, yields_to: FILLS, start: finders::beams },
    Row { method: Method::Greedy,        role: finder(16),   wait: 1 << 20, yields_to: PUSHY, start: finders::greedy },
    Row { method: Method::Relaxed,       role: finder(32),   wait: 1 << 22, yields_to: FILLS, start: finders::relaxed },
    Row { method: Method::Features,      role: finder(1),    wait: 1 << 20, yields_to: &[],   start: pushes::any },
];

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
        (states as f64 * (growth * self.work as f64 + known * (self.work as f64 - 0.7))) as u64 + 1
    }
}
