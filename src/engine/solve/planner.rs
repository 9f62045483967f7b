//! Picks the searches for one level. It starts cheap, and spends more on analysis and tables as the work grows.

use std::sync::atomic::Ordering::Relaxed;

use super::space::{self, LevelSpace};
use super::{Answer, Proof, Shortcut, Tuning, replay};
use crate::engine::analysis::{self, Counts, Distances, Goal, Invariant};
use crate::engine::heuristic::permutation::{Arena, Library, Rearrangement};
use crate::engine::machine::{Build, Change, Machines};
use crate::engine::model::Model;
use crate::engine::reduce::walks::{Retreat, Walks};
use crate::host::{Budget, Stop};
use crate::puzzle::Number;
use crate::puzzle::rules::Game;
use crate::search::{BestFirst, BreadthFirst, Finding, Iteration, Order, Price, Space, best_first, deepen};
use crate::text::diagnostic::{Diagnostic, plural};

pub struct Planner<'a> {
    pub game: Game<'a>,
    pub budget: &'a Budget,
    pub tuning: &'a Tuning,
    pub library: &'a Library,
    pub notes: &'a mut Vec<String>,
}

/// Why planning ends. It travels as an error, so that each attempt reads `attempt()?`.
enum End {
    Route(Vec<Vec<Change>>, Price),
    Unsolvable(Proof),
    Stopped(Stop),
}

impl From<Stop> for End {
    fn from(stop: Stop) -> End {
        End::Stopped(stop)
    }
}

/// `Ok` means that it is still open.
type Attempt<T = ()> = Result<T, End>;

fn conclude(finding: Finding, route: impl FnOnce(&[Vec<u64>]) -> Vec<Vec<Change>>) -> Attempt {
    match finding {
        Finding::Path(path, price) => Err(End::Route(route(&path), price)),
        Finding::Exhausted(states) => Err(End::Unsolvable(Proof::Exhausted(states))),
        Finding::Unfinished => Ok(()),
    }
}

/// What is known of a model.
struct Facts {
    counts: Counts,
    goal: Goal,
    distances: Option<Distances>,
    goal_states: Option<Vec<Vec<u64>>>,
}

impl Planner<'_> {
    pub fn solve(mut self) -> Result<Result<Answer, Diagnostic>, Stop> {
        if self.game.is_goal(&self.game.setup.start).map_err(|_| Stop::Fault)? {
            return Ok(Ok(Answer::Solved(Default::default())));
        }
        match self.attempts() {
            Err(End::Route(route, price)) => Ok(replay::prove(self.game, &route, price).map(Answer::Solved)),
            Err(End::Unsolvable(proof)) => Ok(Ok(Answer::Unsolvable(proof))),
            Err(End::Stopped(stop)) => Err(stop),
            Ok(()) => Err(Stop::Memory),
        }
    }

    fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    fn attempts(&mut self) -> Attempt {
        self.budget.check()?;
        let Some((mut model, _memory)) = space::ground(self.game, self.tuning, self.budget, self.notes) else {
            return self.plainly();
        };
        let facts = self.analyse(&mut model)?;
        self.walks(&model, &facts)?;
        let move_cost = model.uniform_cost();
        let goals =
            facts.goal_states.as_ref().filter(|_| move_cost.is_some() && self.tuning.allows(Shortcut::Backward));
        let build = Build { distances: facts.distances.as_ref(), ..space::build(&model, &facts.counts, self.tuning) };
        let machines = build.machines(goals.is_some(), self.budget).ok();
        self.note(space::packing_note(machines.as_ref()));
        let Some(machines) = machines else { return self.plainly() };
        let level = LevelSpace::compiled(&model, &*machines.forward);
        self.note(match (&machines.backward, move_cost, goals) {
            (Some(_), _, Some(goals)) => {
                format!("search from both ends: yes, the far one being {}", plural(goals.len(), "goal state"))
            }
            (_, None, _) => "search from both ends: no, because moves differ in cost".to_owned(),
            (_, _, None) => "search from both ends: no, because the goal states are too many to list".to_owned(),
            _ => "search from both ends: no, because a move cannot be run backward".to_owned(),
        });
        match move_cost {
            Some(cost) => self.by_layers(&model, &facts, &machines, cost),
            None => {
                self.sums(&model, &facts)?;
                self.cheapest_first(&level)
            }
        }
    }

    fn plainly(&mut self) -> Attempt {
        let level = LevelSpace::plain(self.game);
        let cost = |one: &crate::puzzle::Move| match one.cost {
            None => Some(1),
            Some((Number::Literal(cost), _)) => Some(cost.unsigned_abs()),
            _ => None,
        };
        let Ok(Some(cost)) = itertools::Itertools::all_equal_value(&mut self.game.puzzle.moves.iter().map(cost)) else {
            return self.cheapest_first(&level);
        };
        let mut search =
            BreadthFirst::new((level.space(), &level.start), None, cost, self.tuning.sharding(), self.budget)?;
        conclude(search.run(u64::MAX)?, |path| level.route(path))
    }

    fn cheapest_first(&mut self, level: &LevelSpace) -> Attempt {
        conclude(best_first(level.space(), &level.start, Order::Cheapest, u64::MAX, self.budget)?, |path| {
            level.route(path)
        })
    }

    fn invariant(&self, find: impl FnOnce() -> Option<Invariant>) -> Attempt {
        let found = self.tuning.allows(Shortcut::Invariants).then(find).flatten();
        found.map_or(Ok(()), |invariant| Err(End::Unsolvable(Proof::Invariant(invariant))))
    }

    /// Tries the cheap proofs, and drops from the model the moves that lead only to dead states.
    fn analyse(&mut self, model: &mut Model) -> Attempt<Facts> {
        let mut fatal = 0;
        loop {
            let counts = Counts::new(model);
            let goal = Goal::new(model, &counts);
            self.invariant(|| {
                analysis::by_counts(model, &counts, &goal)
                    .map(|found| if fatal > 0 { Invariant::OutOfReach } else { found })
            })?;
            let distances =
                self.tuning.allows(Shortcut::DeadStates).then(|| Distances::new(model, &counts, &goal)).flatten();
            if let Some(distances) = &distances {
                self.invariant(|| distances.stranded(model))?;
                let before = model.tables[0].len();
                model.tables[0].retain(|op| !distances.is_fatal(op));
                if model.tables[0].len() < before {
                    fatal += before - model.tables[0].len();
                    model.prune();
                    self.budget.check()?;
                    continue;
                }
            }
            self.note(match fatal {
                0 => "dead cells: none found".to_owned(),
                _ => format!(
                    "dead cells: {} dropped for putting a piece where it can never reach the goal",
                    plural(fatal, "ground move")
                ),
            });
            let goal_states = goal.states(model, &counts);
            if let Some(goals) = &goal_states {
                self.invariant(|| {
                    if goals.is_empty() {
                        Some(Invariant::NoArrangement)
                    } else {
                        analysis::by_parity(model, &counts, goals)
                    }
                })?;
            }
            self.note("invariants: neither the counts of pieces nor permutation parity rule out the goal");
            return Ok(Facts { counts, goal, distances, goal_states });
        }
    }

    fn sums(&mut self, model: &Model, facts: &Facts) -> Attempt {
        self.invariant(|| {
            analysis::by_sums(model, &facts.goal, facts.goal_states.as_deref().filter(|goals| !goals.is_empty()))
        })
    }

    fn walks(&mut self, model: &Model, facts: &Facts) -> Attempt {
        if !self.tuning.allows(Shortcut::Walks) {
            return Ok(());
        }
        let mut walks = match Walks::new(model, &facts.counts, facts.distances.as_ref()) {
            Ok(walks) => walks,
            Err(obstacle) => {
                self.note(format!("walk compression: no, because {obstacle}"));
                return Ok(());
            }
        };
        self.note(format!(
            "walk compression: yes, the walks of each {} are left out of the search",
            self.game.puzzle.describe(walks.token())
        ));
        if let Some(pieces) = walks.subset_pieces(&facts.counts).filter(|_| self.tuning.allows(Shortcut::DeadStates)) {
            match self.with_dead_subsets(&mut walks, &facts.goal, pieces) {
                // Unfinished tables have been let go by now, so there may be room for the search alone.
                Err(End::Stopped(Stop::Memory)) => {}
                attempt => return attempt,
            }
        }
        conclude(best_first(&walks, &walks.start(), Order::Cheapest, u64::MAX, self.budget)?, |path| walks.route(path))
    }

    /// Takes turns between searching and making better tables of dead states, with about as much time for each.
    fn with_dead_subsets(&mut self, walks: &mut Walks, goal: &Goal, pieces: usize) -> Attempt {
        const WORK_PER_STATE: u64 = 32;
        const MOST_LOOKUPS: f64 = 200.0;
        const MOST_WORDS: usize = 1 << 23;
        let budget = self.budget;
        let lookups = |size: usize| (1..size).map(|nth| (pieces - nth) as f64 / nth as f64).product::<f64>();
        let begin = |walks: &Walks, size: usize| walks.retreat(size, goal, MOST_WORDS, budget);
        let part =
            |walks: &Walks, size| (size < pieces && lookups(size) <= MOST_LOOKUPS).then(|| begin(walks, size))?;
        let mut search = BestFirst::new(walks, &walks.start(), Order::Cheapest, budget)?;
        conclude(search.run(walks, self.tuning.patience(2000))?, |path| walks.route(path))?;
        // All pieces together make the best table, and where a level is tight few of their states are alive.
        let mut retreats: [Option<Retreat>; 2] = [part(walks, 2), begin(walks, pieces)];
        for states in (0..11).map(|round| 2000 << round) {
            for nth in 0..retreats.len() {
                let mut work = states * WORK_PER_STATE;
                while let Some(mut retreat) = retreats[nth].take() {
                    match retreat.advance(&mut work, budget) {
                        Ok(true) => {}
                        Ok(false) => {
                            retreats[nth] = Some(retreat);
                            break;
                        }
                        Err(Stop::Memory) => break,
                        Err(stop) => return Err(stop.into()),
                    }
                    let size = walks.subsets.insert(retreat.into_table()).size;
                    retreats[0] = part(walks, size + 1);
                    self.note(format!(
                        "dead states: dropping those in which some {size} of the pieces cannot be solved even alone"
                    ));
                }
            }
            conclude(search.run(walks, self.tuning.patience(2 * states))?, |path| walks.route(path))?;
        }
        drop(retreats);
        conclude(search.run(walks, u64::MAX)?, |path| walks.route(path))
    }

    fn by_layers(&mut self, model: &Model, facts: &Facts, machines: &Machines, move_cost: u64) -> Attempt {
        let level = LevelSpace::compiled(model, &*machines.forward);
        let goals: Vec<u64> = facts.goal_states.iter().flatten().flat_map(|goal| machines.forward.pack(goal)).collect();
        let reversed = machines.backward.as_ref().map(|machine| (&**machine as &dyn Space, &goals[..]));
        let mut search =
            BreadthFirst::new((level.space(), &level.start), reversed, move_cost, self.tuning.sharding(), self.budget)?;
        let mut has_memory = true;
        let mut run = |states: u64| match has_memory.then(|| search.run(states)) {
            Some(Err(Stop::Memory)) => {
                has_memory = false;
                Ok(())
            }
            Some(finding) => conclude(finding?, |path| level.route(path)),
            None => Ok(()),
        };
        let first = run(self.tuning.patience(1 << 14));
        if !matches!(first, Err(End::Route(..) | End::Stopped(_))) {
            // A parity argument tells more than a count of states, so it is sought even if the search is over.
            self.sums(model, facts)?;
        }
        first?;
        self.depth_first(model, facts, &level)?;

        let arrangements = facts.counts.arrangements(model);
        let rearrangement = self.rearrangement(model, facts);
        if let Some(rearrangement) = &rearrangement {
            if !rearrangement.is_additive {
                run(self.tuning.patience(1 << 24))?;
            }
            // Only a search that stores its states ends on every level without a solution, so it must get its turn.
            self.deepen(model, rearrangement, move_cost, arrangements.clamp(1e4, 1e10) as u64)?;
        }
        run(u64::MAX)?;

        if self.budget.has_company() {
            return Err(Stop::Memory.into());
        }
        self.note("memory ran out: going on depth first, without storing states");
        conclude(search.overshoot()?, |path| level.route(path))?;
        drop(search);
        match rearrangement.filter(|_| arrangements > 1e10) {
            Some(rearrangement) => self.deepen(model, &rearrangement, move_cost, u64::MAX),
            None => Ok(()),
        }
    }

    /// Where every move changes some count by the same amount and the goal fixes that count, any solution is optimal.
    fn depth_first(&mut self, model: &Model, facts: &Facts, level: &LevelSpace) -> Attempt {
        const RESTARTS: u64 = 24;
        let is_fixed = |&(value, _): &(_, i64)| facts.goal.bounds(value).0 == facts.goal.bounds(value).1;
        if !self.tuning.allows(Shortcut::DepthFirst)
            || !facts.counts.steady.iter().any(is_fixed)
            || model.flat().is_none()
        {
            self.note("depth first: no, because solutions may differ in length");
            return Ok(());
        }
        self.note("depth first: yes, since all solutions have the same length");
        // A bad early choice can cost all the time there is, so it starts afresh in other orders.
        for seed in 0..RESTARTS {
            match best_first(level.space(), &level.start, Order::Newest(seed), 1 << (14 + seed / 3), self.budget) {
                Err(Stop::Memory) => break,
                finding => conclude(finding?, |path| level.route(path))?,
            }
        }
        Ok(())
    }

    fn rearrangement(&mut self, model: &Model, facts: &Facts) -> Option<Rearrangement> {
        let found = match facts.goal_states.as_deref().filter(|_| self.tuning.allows(Shortcut::PatternDatabases)) {
            Some([goal]) => Rearrangement::new(model, &facts.counts, goal),
            _ => Err("there is not exactly one goal state"),
        };
        found.map_err(|obstacle| self.note(format!("pattern databases: no, because {obstacle}"))).ok()
    }

    /// IDA*, for about so many states.
    fn deepen(&mut self, model: &Model, rearrangement: &Rearrangement, move_cost: u64, states: u64) -> Attempt {
        let shelf = self.library.shelf(rearrangement);
        let (mut bound, mut group_size, last_state) = (1, 0, self.budget.progress.states().saturating_add(states));
        while let Some(states_left) = last_state.checked_sub(self.budget.progress.states()) {
            let (tables, growth) = match shelf.tables(self.budget) {
                Err(Stop::Memory) => break,
                tables => tables?,
            };
            if std::mem::replace(&mut group_size, tables.group_size) != group_size {
                let combined = if rearrangement.is_additive { "added up" } else { "taking the greatest" };
                self.note(format!("pattern databases: IDA* on groups of {group_size} pieces, {combined}"));
            }
            let arena = Arena::new(rearrangement, &tables);
            let start = arena.start(model);
            bound = bound.max(start.estimate);
            if bound == u32::MAX {
                return Err(End::Unsolvable(Proof::Invariant(Invariant::OutOfReach)));
            }
            self.budget.prove(Price::of_moves(bound as usize, move_cost).cost);
            match deepen(
                &start,
                bound,
                &shelf.work,
                growth.min(shelf.work.load(Relaxed).saturating_add(states_left)),
                self.budget,
            )? {
                Iteration::Path(path) => {
                    return Err(End::Route(rearrangement.route(model, &path), Price::of_moves(path.len(), move_cost)));
                }
                Iteration::AtLeast(next) if next < 1 << 12 || next == u32::MAX => bound = next,
                Iteration::AtLeast(_) => break,
                Iteration::Unfinished => {}
            }
        }
        Ok(())
    }
}
