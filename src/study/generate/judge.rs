//! Finds a level in an arrangement, and proves what is claimed of it.

use std::cmp::Reverse;
use std::sync::Arc;

use fastrand::Rng;
use foldhash::HashSet;
use itertools::Itertools;

use super::likeness::{self, Identity, Inventory};
use super::{Costs, Wishes};
use crate::engine::solve::{Aim, Answer, Solution, Solver};
use crate::host::{Limits, Resources};
use crate::language::levels;
use crate::language::spec::{Purpose, Spec};
use crate::puzzle::board::{Label, Setup, State};
use crate::puzzle::rules::Game;
use crate::puzzle::{Puzzle, Start};
use crate::study::ends;
use crate::study::graph::{self, Horizon, Node, Prospects, Setback, Share};
use crate::text::sorting::Arranged;
use crate::text::source::Source;

/// A search of this size comes before a larger graph is built, to show that no state of it can be solved.
const MOST_GLANCE_STATES: u64 = 2_000;
/// Arrangements with larger graphs are judged as they are.
const MOST_GRAPH_STATES: u64 = 100_000;
/// Arrangements that take longer to solve are passed over.
const MOST_SEARCH_STATES: u64 = 3_000_000;
/// A way round a move that is so many moves longer than a solution is as near to none as a climb can tell.
const LONGEST_DETOUR: u64 = 24;

#[derive(Clone)]
pub struct Candidate {
    /// Before `start` has run.
    pub drawn: Setup,
    pub cost: u64,
    /// In one optimal solution.
    pub shares: Vec<Share>,
    /// The part of that cost that is not walking.
    pub(super) action: u64,
    /// How far it is from needing the moves that it should. The shorter the ways round them, the greater.
    pub slack: u64,
    /// It meets the request, and its solution has been played through the plain rules.
    pub(super) is_wanted: bool,
    pub(super) identity: Identity,
    pub(super) family: Option<Family>,
}

/// The shape of a graph. Levels that share one are likely one level, a few moves apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Family {
    pub states: usize,
    edges: usize,
    greatest_cost: u64,
}

/// What is looked for in an arrangement.
#[derive(Clone, Copy)]
pub struct Brief<'a> {
    pub costs: Costs,
    /// A level with another cost would be no step toward those.
    pub useful: Costs,
    pub inventory: &'a Inventory,
    pub taken: &'a HashSet<Identity>,
}

pub struct TooLarge;

pub struct Judge<'a> {
    spec: &'a Spec,
    wishes: &'a Wishes,
    walker: Option<Label>,
    walking: Vec<&'a str>,
    /// The puzzle without each move that is to be needed.
    lessened: Vec<Puzzle>,
    for_glances: Solver,
    for_graphs: Solver,
    for_searches: Solver,
}

impl<'a> Judge<'a> {
    /// `memory` is for all its searches together.
    pub fn new(
        spec: &'a Spec,
        wishes: &'a Wishes,
        models: &[Setup],
        walker: Option<Label>,
        memory: u64,
        resources: &Resources,
    ) -> Judge<'a> {
        let solver = |states: u64| {
            let limits =
                Limits { max_states: Some(states), max_memory: Some(memory / 2), threads: Some(1), timeout: None };
            Solver::new(Resources::interruptible(limits, Arc::clone(&resources.interrupt)))
        };
        let allowed = resources.limits.max_states;
        Judge {
            spec,
            wishes,
            walker,
            walking: likeness::walker(&spec.puzzle, models).map_or(Vec::new(), |own| spec.puzzle.walks_of(own)),
            lessened: wishes.needs.iter().map(|name| spec.puzzle.without(&[name])).collect(),
            for_glances: solver(MOST_GLANCE_STATES),
            for_graphs: solver(allowed.unwrap_or(MOST_GRAPH_STATES)),
            for_searches: solver(allowed.unwrap_or(MOST_SEARCH_STATES)),
        }
    }

    /// Whether some moves are only walking, and some are more.
    pub fn tells_walking_apart(&self) -> bool {
        !self.walking.is_empty() && self.spec.puzzle.moves.iter().any(|one| !self.walking.contains(&&*one.name))
    }

    fn action(&self, shares: &[Share]) -> u64 {
        let others = shares.iter().filter(|share| !self.walking.contains(&&*share.name));
        // A move that costs nothing is still something to do.
        others.map(|share| share.cost.max(share.moves)).fold(0, u64::saturating_add)
    }

    /// The level once `start` has run, if nothing forbids it.
    fn started(&self, drawn: &Setup) -> Option<Setup> {
        let game = self.spec.game(drawn);
        let start = game.started(&drawn.start).ok()?;
        game.first_with(true, &game.puzzle.nevers, &start).ok()?.is_none().then(|| Setup { start, ..drawn.clone() })
    }

    /// Whether the text of a level draws no report, and reads as one that starts in a state.
    fn reads_as(&self, drawn: &Setup, start: &State) -> bool {
        let puzzle = &self.spec.puzzle;
        let text = levels::framed(puzzle, &levels::write(puzzle, drawn, 0), 1);
        let Ok(mut draft) = levels::find(puzzle, &Source::new("", &text)).into_iter().exactly_one() else {
            return false;
        };
        for (counter, &value) in drawn.start.counters.iter().enumerate() {
            if !levels::holds_counter(puzzle, counter) {
                draft.starts.push(Start { counter, value, span: draft.span.clone() });
            }
        }
        let level = self.spec.level(draft, 1, Purpose::Search);
        let target = |setup: &Setup| setup.target.clone().filter(|_| puzzle.uses_target()).map(|target| target.cells);
        let is_same =
            |read: &Setup| read.start == *start && read.layout == drawn.layout && target(read) == target(drawn);
        level.diagnostics.is_empty() && level.setup.as_ref().is_some_and(is_same)
    }

    pub fn identity(&self, drawn: &Setup) -> Identity {
        let started = (!self.spec.puzzle.start.is_empty()).then(|| self.started(drawn)).flatten();
        Identity::of(started.as_ref().unwrap_or(drawn), self.walker)
    }

    fn is_new(&self, drawn: &Setup, brief: Brief) -> bool {
        Inventory::of(self.spec.game(drawn), &drawn.start, brief.inventory.grain) == *brief.inventory
            && !brief.taken.contains(&self.identity(drawn))
    }

    /// Only a whole graph shows that a solution is unique.
    fn candidate(&self, drawn: Setup, shares: Vec<Share>, slack: u64, family: Option<Family>) -> Candidate {
        let cost = shares.iter().map(|share| share.cost).fold(0, u64::saturating_add);
        let is_wanted = self.wishes.costs.miss(cost) == 0 && slack == 0 && (family.is_some() || !self.wishes.unique);
        let has_one_end = |setup: Setup| ends::are_one(&self.for_searches, self.spec.game(&setup));
        let is_wanted = is_wanted && (!self.wishes.unique_end || self.started(&drawn).is_some_and(has_one_end));
        let (identity, action) = (self.identity(&drawn), self.action(&shares));
        Candidate { drawn, cost, shares, action, slack, is_wanted, identity, family }
    }

    /// A solved level on which no `start` runs, if its drawing shows all of it.
    pub fn as_drawn(&self, drawn: &Setup, optimal: &Solution) -> Option<Candidate> {
        self.reads_as(drawn, &drawn.start).then(|| self.searched(drawn.clone(), drawn, optimal))?
    }

    /// A level that a search has solved. `started` is the same once `start` has run.
    fn searched(&self, drawn: Setup, started: &Setup, optimal: &Solution) -> Option<Candidate> {
        let mut total = 0;
        for puzzle in &self.lessened {
            let game = Game { puzzle, ..self.spec.game(started) };
            total += match self.for_searches.seek(game, Aim::Any).result.ok()? {
                Answer::Solved(solution) | Answer::Feasible { solution, .. } => {
                    slack(optimal.moves.len() as u64, Some(solution.moves.len() as u64))
                }
                Answer::Unsolvable(_) => 0,
                Answer::Unknown { .. } => return None,
            };
        }
        Some(self.candidate(drawn, Share::of_solution(&self.spec.puzzle, optimal), total, None))
    }

    /// Whether a short search proves that there is no solution, where the graph is likely to be far larger.
    pub fn is_hopeless(&self, drawn: &Setup, like: Family) -> bool {
        let is_unsolvable = |setup: Setup| {
            matches!(self.for_glances.solve(self.spec.game(&setup)).result, Ok(Answer::Unsolvable(_)) | Err(_))
        };
        like.states as u64 > MOST_GLANCE_STATES && self.started(drawn).is_none_or(is_unsolvable)
    }

    /// One of the states that an arrangement reaches.
    pub fn in_graph(&self, drawn: &Setup, brief: Brief, seed: u64) -> Result<Option<Candidate>, TooLarge> {
        let Some(setup) = self.started(drawn) else { return Ok(None) };
        let study = graph::study(&self.for_graphs, self.spec.game(&setup), Horizon::Whole, |graph| {
            self.pick(&Prospects::new(graph)?, drawn, brief, &mut Rng::with_seed(seed))
        });
        // An arrangement in which the rules raise an error is no level.
        study.result.map_or(Ok(None), |study| study.result.map_err(|_| TooLarge))
    }

    /// The one with the least walking of a few, taken by chance from the hardest quarter of the costs that are asked
    /// for, since many arrangements lead to the same hardest state. Failing those, the nearest to the request.
    fn pick(
        &self,
        prospects: &Prospects,
        arrangement: &Setup,
        brief: Brief,
        random: &mut Rng,
    ) -> Result<Option<Candidate>, Setback> {
        const MOST_LOOKS: usize = 128;
        const MOST_TRIES: usize = 24;
        let graph = prospects.graph;
        let cost = |node: Node| prospects.price(node).map_or(0, |price| price.cost);
        let nodes = 0..graph.states() as Node;
        let greatest_cost = nodes.clone().map(cost).max().unwrap_or(0);
        let family = Family { states: graph.states(), edges: graph.edges(), greatest_cost };
        let sole_ends = self.wishes.unique_end.then(|| prospects.sole_ends());
        let is_level = |&node: &Node| {
            prospects.price(node).is_some_and(|price| price.moves > 0)
                && (!self.wishes.unique || prospects.is_unique(node))
                && sole_ends.as_ref().is_none_or(|ends| ends[node as usize].is_some())
                && (self.wishes.kept.is_empty()
                    || node == graph::START
                    || self.wishes.keeps(&arrangement.start, &graph.rough_board(node)))
        };
        let levels = nodes.filter(is_level).collect_vec();
        if levels.is_empty() {
            return Ok(None);
        }

        let ways_round: Vec<_> = self.wishes.needs.iter().map(|name| graph.distances_without(name)).try_collect()?;
        let slack_of = |node: Node| {
            let moves = prospects.price(node).map_or(0, |price| price.moves);
            ways_round.iter().map(|distances| slack(moves, distances.get(node))).sum::<u64>()
        };
        let rank = |&node: &Node| (slack_of(node), brief.costs.miss(cost(node)), Reverse(cost(node)), node);
        // Where play uses things up, only the first few states still have them all.
        let best = levels.iter().copied().k_smallest_by_key(MOST_LOOKS, rank);
        let ranked = best.chain(levels.iter().copied().take(MOST_LOOKS).arranged_by_key(rank)).unique();
        let drawn = |node: Node, start: State| match node {
            graph::START => arrangement.clone(),
            _ => Setup { start, ..arrangement.clone() },
        };
        let is_new = |&node: &Node| self.is_new(&drawn(node, graph.rough_board(node)), brief);
        let mut ranked = ranked.filter(is_new).peekable();
        let Some(top) = ranked.peek().map(|&node| cost(node)) else { return Ok(None) };
        let is_peer = |&node: &Node| {
            (top - top / 4..=top).contains(&cost(node)) && brief.costs.miss(cost(node)) == 0 && slack_of(node) == 0
        };
        let mut peers = random.choose_multiple(levels.iter().copied().filter(is_peer), MOST_TRIES / 2);
        random.shuffle(&mut peers);
        if self.tells_walking_apart() {
            peers.sort_by_cached_key(|&node| Reverse(self.action(&prospects.shares(node))));
        }
        let start = levels.first().copied().filter(|&node| node == graph::START).into_iter().filter(is_new);
        for node in peers.into_iter().filter(is_new).chain(ranked).take(MOST_TRIES).chain(start) {
            let state = graph.board(node)?;
            let drawn = drawn(node, state.clone());
            if self.reads_as(&drawn, &state) {
                let found = self.candidate(drawn, prospects.shares(node), slack_of(node), Some(family));
                if found.is_wanted {
                    prospects.play_out(node, state)?;
                }
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// An arrangement itself; or, if it is too hard, a state on its way to the goal.
    pub fn by_search(&self, drawn: &Setup, brief: Brief) -> Option<Candidate> {
        let setup =
            self.started(drawn).filter(|setup| self.is_new(drawn, brief) && self.reads_as(drawn, &setup.start))?;
        let game = self.spec.game(&setup);
        let are_bounds_of_use = brief.useful.least > 1 || brief.costs.most < u64::MAX;
        let aim = if are_bounds_of_use { Aim::Any } else { Aim::Optimal };
        let optimal = match self.for_searches.seek(game, aim).result.ok()? {
            Answer::Solved(solution) => solution,
            Answer::Feasible { solution, lower_bound } => {
                let easier = self.part_way(drawn, game, &solution, brief);
                if easier.is_some() || solution.cost < brief.useful.least || lower_bound > brief.useful.most {
                    return easier;
                }
                self.optimal(game)?
            }
            Answer::Unsolvable(_) | Answer::Unknown { .. } => return None,
        };
        let itself = || (!optimal.moves.is_empty()).then(|| self.searched(drawn.clone(), &setup, &optimal))?;
        self.part_way(drawn, game, &optimal, brief).or_else(itself)
    }

    fn optimal(&self, game: Game) -> Option<Solution> {
        match self.for_searches.solve(game).result {
            Ok(Answer::Solved(solution)) if !solution.moves.is_empty() => Some(solution),
            _ => None,
        }
    }

    /// The first state from which the rest of a solution is cheap enough, if the whole is not.
    fn part_way(&self, arrangement: &Setup, game: Game, solution: &Solution, brief: Brief) -> Option<Candidate> {
        let mut excess = solution.cost.checked_sub(brief.costs.most).filter(|&excess| excess > 0)?;
        let last = solution.moves.iter().position(|(_, cost)| {
            excess = excess.saturating_sub(*cost);
            excess == 0
        })?;
        let drawn = Setup { start: solution.states(game).nth(last + 1)?, ..game.setup.clone() };
        let is_level = self.wishes.keeps(&arrangement.start, &drawn.start)
            && self.is_new(&drawn, brief)
            && self.reads_as(&drawn, &drawn.start);
        let optimal = is_level.then(|| self.optimal(self.spec.game(&drawn)))??;
        self.searched(drawn.clone(), &drawn, &optimal)
    }
}

/// For one move that is to be needed, from the moves of an optimal solution and of a way round it.
fn slack(moves: u64, way_round: Option<u64>) -> u64 {
    way_round.map_or(0, |longer| LONGEST_DETOUR + 1 - longer.saturating_sub(moves).min(LONGEST_DETOUR))
}
