//! Finds the hardest level that an arrangement leads to, and proves what is claimed of it.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashSet;

use super::Wishes;
use crate::engine::solve::{Answer, Solver};
use crate::host::{Limits, Resources};
use crate::language::levels;
use crate::language::spec::{Purpose, Spec};
use crate::puzzle::board::{Cell, Layout, Setup, State};
use crate::study::graph::{self, Horizon, Node, Prospects, StateGraph};
use crate::text::source::Source;

/// Arrangements with larger graphs are judged as they are.
const MOST_GRAPH_STATES: u64 = 100_000;
/// Arrangements that take longer to solve are passed over.
const MOST_SEARCH_STATES: u64 = 3_000_000;

#[derive(Clone)]
pub struct Candidate {
    /// As it is drawn, before `start` runs.
    pub setup: Setup,
    pub cost: u64,
    pub(super) identity: Identity,
    /// The states, edges and greatest cost of its graph. Levels that share them are likely one level, a few moves apart.
    pub(super) family: Option<Family>,
}

pub type Family = (usize, usize, u64);

/// What tells levels apart: not the glyphs of `alike` pieces, nor what `start` does away with.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity(Layout, State, Option<Vec<Option<Cell>>>);

impl Identity {
    fn of(started: Setup) -> Identity {
        Identity(started.layout, started.start, started.target.map(|target| target.cells))
    }
}

pub struct TooLarge;

pub struct Judge<'a> {
    spec: &'a Spec,
    wishes: Wishes,
    for_graphs: Solver,
    for_searches: Solver,
}

impl<'a> Judge<'a> {
    pub fn new(spec: &'a Spec, wishes: Wishes, resources: &Arc<Resources>) -> Judge<'a> {
        let solver = |usual: u64| {
            let max_states = Some(resources.limits.max_states.unwrap_or(usual));
            let limits = Limits {
                max_states,
                max_memory: resources.limits.max_memory.map(|bytes| bytes / 2),
                threads: Some(1),
                timeout: None,
            };
            Solver::new(Resources::interruptible(limits, Arc::clone(&resources.interrupt)))
        };
        Judge { spec, wishes, for_graphs: solver(MOST_GRAPH_STATES), for_searches: solver(MOST_SEARCH_STATES) }
    }

    /// An arrangement once `start` has run on it.
    fn started(&self, drawn: &Setup) -> Option<Setup> {
        Some(Setup { start: self.spec.game(drawn).started(&drawn.start).ok()?, ..drawn.clone() })
    }

    pub fn identity(&self, drawn: &Setup) -> Option<Identity> {
        self.started(drawn).map(Identity::of)
    }

    /// A board as it reads back from a level file, if it draws no warning, and meets `require` and `never`. The
    /// counters that a file does not hold are the arrangement's.
    fn read_back(&self, arrangement: &Setup, board: &State) -> Option<Setup> {
        let puzzle = &self.spec.puzzle;
        let text = levels::write(puzzle, &Setup { start: board.clone(), ..arrangement.clone() }, 0);
        let drafts = levels::find(puzzle, &Source::new("", &levels::framed(puzzle, &text, 1)));
        let level = self.spec.level(itertools::Itertools::exactly_one(drafts.into_iter()).ok()?, 1, Purpose::Search);
        let mut read = level.drawn(puzzle).filter(|_| level.diagnostics.is_empty())?;
        for nth in (0..board.counters.len()).filter(|&nth| !levels::holds_counter(puzzle, nth)) {
            read.start.counters[nth] = arrangement.start.counters[nth];
        }
        let targets_agree = read.target.map(|target| target.cells)
            == arrangement.target.as_ref().map(|target| target.cells.clone()).filter(|_| puzzle.uses_target());
        (read.layout == arrangement.layout && targets_agree).then(|| Setup { start: read.start, ..arrangement.clone() })
    }

    /// A level that begins in a state: drawn as that state if `start` allows, or else as the arrangement.
    fn candidate(&self, arrangement: &Setup, state: &State, cost: u64, family: Option<Family>) -> Option<Candidate> {
        let is_own_start = !self.spec.puzzle.start.is_empty() && self.started(arrangement)?.start == *state;
        [state].into_iter().chain(is_own_start.then_some(&arrangement.start)).find_map(|board| {
            let setup = self.read_back(arrangement, board)?;
            let started = self.started(&setup).filter(|started| started.start == *state)?;
            Some(Candidate { setup, cost, identity: Identity::of(started), family })
        })
    }

    /// Of the states that an arrangement reaches, the hardest that makes a level and is not taken.
    pub fn hardest(&self, arrangement: &Setup, taken: &HashSet<Identity>) -> Result<Option<Candidate>, TooLarge> {
        const MOST_TRIES: usize = 24;
        let Some(setup) = &self.started(arrangement) else { return Ok(None) };
        let game = self.spec.game(setup);
        let search = |graph: &StateGraph| {
            let prospects = Prospects::new(graph)?;
            let mut ranked: Vec<(Reverse<_>, Node)> =
                (0..graph.states() as Node).filter_map(|node| Some((Reverse(prospects.price(node)?), node))).collect();
            let family =
                (graph.states(), graph.edges(), ranked.iter().map(|(Reverse(price), _)| price.cost).max().unwrap_or(0));
            ranked.retain(|&(Reverse(price), node)| {
                price.moves > 0 && (!self.wishes.unique || prospects.is_unique(node))
            });
            ranked.sort_unstable();
            // The start comes last of all, for puzzles in which no later state can be written as a level.
            let start = ranked.iter().skip(MOST_TRIES).find(|entry| entry.1 == graph::START);
            for &(Reverse(price), node) in ranked.iter().take(MOST_TRIES).chain(start) {
                if let Some(found) = self.candidate(arrangement, &graph.board(node)?, price.cost, Some(family))
                    && !taken.contains(&found.identity)
                {
                    return Ok(Some(found));
                }
            }
            Ok(None)
        };
        if game.first_with(true, &game.puzzle.nevers, &setup.start).is_ok_and(|never| never.is_some()) {
            return Ok(None);
        }
        // An arrangement in which the rules raise an error is no level.
        graph::study(&self.for_graphs, game, Horizon::Whole, search)
            .result
            .map_or(Ok(None), |study| study.result.map_err(|_| TooLarge))
    }

    fn cost(&self, drawn: &Setup) -> Option<u64> {
        match self.for_searches.solve(self.spec.game(&self.started(drawn)?)).result {
            Ok(Answer::Solved(solution)) if !solution.moves.is_empty() => Some(solution.cost),
            _ => None,
        }
    }

    pub fn as_it_is(&self, arrangement: &Setup) -> Option<Candidate> {
        let candidate = self.candidate(arrangement, &self.started(arrangement)?.start, 0, None)?;
        Some(Candidate { cost: self.cost(arrangement)?, ..candidate })
    }

    /// Whether a level is what was wished for; only a whole graph shows that it is unique. It is solved once more, and so replayed through the plain rules.
    pub fn is_wanted(&self, found: &Candidate) -> bool {
        found.cost >= self.wishes.min_cost
            && (found.family.is_some() || !self.wishes.unique)
            && self.cost(&found.setup) == Some(found.cost)
    }
}
