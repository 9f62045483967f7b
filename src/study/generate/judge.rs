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
    pub setup: Setup,
    pub cost: u64,
    /// The states, edges and greatest cost of its graph. Levels that share them are likely one level, a few moves apart.
    pub(super) family: Option<Family>,
}

pub type Family = (usize, usize, u64);

/// What tells levels apart: not the glyphs of `alike` pieces.
#[derive(PartialEq, Eq, Hash)]
pub struct Identity(Layout, State, Option<Vec<Option<Cell>>>);

impl Identity {
    pub fn of(setup: &Setup) -> Identity {
        Identity(setup.layout.clone(), setup.start.clone(), setup.target.as_ref().map(|target| target.cells.clone()))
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

    /// The level, if its text reads back as the same, draws no warning, and meets `require` and `never`.
    fn candidate(&self, setup: Setup, cost: u64, family: Option<Family>) -> Option<Candidate> {
        let text = levels::write(&self.spec.puzzle, &setup, 0);
        let drafts = levels::find(&self.spec.puzzle, &Source::new("", &levels::framed(&self.spec.puzzle, &text, 1)));
        let level = self.spec.level(itertools::Itertools::exactly_one(drafts.into_iter()).ok()?, 1, Purpose::Search);
        let read = level.setup.filter(|_| level.diagnostics.is_empty())?;
        let is_told = |counter| levels::holds_counter(&self.spec.puzzle, counter);
        let counters_agree = (0..setup.start.counters.len())
            .all(|nth| !is_told(nth) || read.start.counters[nth] == setup.start.counters[nth]);
        let targets_agree = read.target.map(|target| target.cells)
            == setup.target.as_ref().map(|target| target.cells.clone()).filter(|_| self.spec.puzzle.uses_target());
        (read.start.cells == setup.start.cells && read.layout == setup.layout && counters_agree && targets_agree)
            .then_some(Candidate { setup, cost, family })
    }

    /// Of the states that an arrangement reaches, the hardest that makes a level and is not taken.
    pub fn hardest(&self, setup: &Setup, taken: &HashSet<Identity>) -> Result<Option<Candidate>, TooLarge> {
        const MOST_TRIES: usize = 24;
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
                let state = graph.board(node)?;
                let mut counters = state.counters.iter().zip(&setup.start.counters).enumerate();
                if counters.all(|(nth, (now, before))| now == before || levels::holds_counter(game.puzzle, nth))
                    && let Some(found) =
                        self.candidate(Setup { start: state, ..setup.clone() }, price.cost, Some(family))
                    && !taken.contains(&Identity::of(&found.setup))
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

    fn cost(&self, setup: &Setup) -> Option<u64> {
        match self.for_searches.solve(self.spec.game(setup)).result {
            Ok(Answer::Solved(solution)) if !solution.moves.is_empty() => Some(solution.cost),
            _ => None,
        }
    }

    pub fn as_it_is(&self, setup: &Setup) -> Option<Candidate> {
        let candidate = self.candidate(setup.clone(), 0, None)?;
        Some(Candidate { cost: self.cost(setup)?, ..candidate })
    }

    /// Whether a level is what was wished for; only a whole graph shows that it is unique. It is solved once more, and so replayed through the plain rules.
    pub fn is_wanted(&self, found: &Candidate) -> bool {
        found.cost >= self.wishes.min_cost
            && (found.family.is_some() || !self.wishes.unique)
            && self.cost(&found.setup) == Some(found.cost)
    }
}
