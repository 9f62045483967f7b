//! New levels modelled on given ones: rearrange, move on to the hardest state within reach, and climb.

mod judge;
mod rearrange;

use std::sync::Arc;

use fastrand::Rng;
use foldhash::HashSet;

use crate::host::Resources;
use crate::language::spec::Spec;
use crate::puzzle::board::Setup;
pub use judge::Candidate;
use judge::{Family, Identity, Judge};
use rearrange::Rearranger;

#[derive(Clone, Copy)]
pub struct Wishes {
    pub min_cost: u64,
    /// Exactly one optimal solution.
    pub unique: bool,
    /// Walls and floors are rearranged too.
    pub scenery: bool,
}

/// Rearrangements tried side by side. It is fixed, so that a seed gives the same run on any number of threads.
const BROOD: usize = 4;
/// Rounds without a new level after which the run gives up.
const MOST_IDLE_ROUNDS: usize = 4000;
/// Rounds without a better level after which a climb starts afresh.
const MOST_FLAT_ROUNDS: usize = 300;

/// Random rearrangements before a climb, so that levels are no near copies of the model.
const MOST_SHAKES: usize = 24;
const LEAST_SHAKES: usize = 3;
/// Rounds without a level of a new family after which those of known ones will do.
const MOST_FAMILIAR_ROUNDS: usize = 60;

pub struct Generator<'a> {
    judge: Judge<'a>,
    models: Vec<Model<'a>>,
    random: Rng,
    /// The models and the levels given out, and their families.
    taken: HashSet<Identity>,
    families: HashSet<Family>,
    /// Rounds since a level of another family was met. In some puzzles all arrangements are of one.
    familiar_rounds: usize,
    climb: Option<Climb>,
    climbs: usize,
    /// For the next climb. Fewer after each that fails, since a long way from the model may be too long a way back up.
    shakes: usize,
    idle_rounds: usize,
    pub tried: usize,
    /// The hardest level met that was not given out.
    pub best: Option<Candidate>,
    /// It is what was wished for, and was only met too early in its climb.
    pub is_best_wanted: bool,
}

struct Model<'a> {
    rearranger: Rearranger<'a>,
    setup: Setup,
    /// The cost of its hardest state.
    promise: Option<u64>,
    /// Whether its graph is small enough to look for the hardest state in.
    is_small: bool,
}

struct Climb {
    model: usize,
    setup: Setup,
    cost: u64,
    /// Rearrangements still to make, harder or not.
    shakes: usize,
    flat_rounds: usize,
}

pub enum Round {
    Found(Box<Candidate>),
    Nothing,
    GaveUp,
}

impl<'a> Generator<'a> {
    pub fn new(
        spec: &'a Spec,
        models: &[&Setup],
        wishes: Wishes,
        seed: u64,
        resources: &Arc<Resources>,
    ) -> Generator<'a> {
        const MOST_MODELS: usize = 32;
        let (judge, mut random) = (Judge::new(spec, wishes, resources), Rng::with_seed(seed));
        let (taken, mut families) =
            (models.iter().filter_map(|setup| judge.identity(setup)).collect(), HashSet::default());
        let chosen = if models.len() > MOST_MODELS {
            random.choose_multiple(models.iter().copied(), MOST_MODELS)
        } else {
            models.to_vec()
        };
        let mut models: Vec<Model> = chosen
            .into_iter()
            .map(|setup| {
                let hardest = judge.hardest(setup, &HashSet::default());
                families.extend(hardest.iter().flatten().filter_map(|found| found.family));
                let promise =
                    hardest.as_ref().map_or_else(|_| judge.as_it_is(setup), Clone::clone).map(|found| found.cost);
                Model {
                    rearranger: Rearranger::new(&spec.puzzle, setup, wishes.scenery),
                    setup: setup.clone(),
                    promise,
                    is_small: hardest.is_ok(),
                }
            })
            .collect();
        // A model that is far too easy would only waste its turns.
        let enough = models.iter().map(|model| model.promise).max().flatten().map(|best| best.min(wishes.min_cost));
        models.retain(|model| model.promise >= enough);
        Generator {
            judge,
            models,
            random,
            taken,
            families,
            familiar_rounds: 0,
            climb: None,
            climbs: 0,
            idle_rounds: 0,
            tried: 0,
            best: None,
            is_best_wanted: false,
            shakes: MOST_SHAKES,
        }
    }

    /// The cost at which the present climb stands.
    pub fn cost(&self) -> u64 {
        self.climb.as_ref().map_or(0, |climb| climb.cost)
    }

    fn fresh_climb(&mut self) -> Climb {
        let shakes = self.shakes;
        self.shakes = LEAST_SHAKES.max(shakes / 2);
        let model = self.climbs % self.models.len();
        self.climbs += 1;
        Climb { model, setup: self.models[model].setup.clone(), cost: 0, shakes, flat_rounds: 0 }
    }

    pub fn round(&mut self, resources: &crate::host::Resources) -> Round {
        self.idle_rounds += 1;
        if self.idle_rounds > MOST_IDLE_ROUNDS {
            return Round::GaveUp;
        }
        let mut climb = self.climb.take().unwrap_or_else(|| self.fresh_climb());
        let model = &self.models[climb.model];
        let brood: Vec<Setup> =
            (0..BROOD).map(|_| model.rearranger.rearranged(&climb.setup, &mut self.random)).collect();
        let judge = |setup: &Setup| match model.is_small.then(|| self.judge.hardest(setup, &self.taken)) {
            Some(Ok(found)) => found,
            _ => self.judge.as_it_is(setup).filter(|found| !self.taken.contains(&found.identity)),
        };
        let mut judged: Vec<Candidate> = resources.map(&brood, judge).into_iter().flatten().collect();
        let is_novel = |found: &Candidate| found.family.is_none_or(|family| !self.families.contains(&family));
        self.familiar_rounds = if judged.iter().any(is_novel) { 0 } else { self.familiar_rounds + 1 };
        judged.retain(|found| is_novel(found) || self.familiar_rounds > MOST_FAMILIAR_ROUNDS);
        self.tried += BROOD;
        climb.flat_rounds += 1;
        let chosen = if climb.shakes > 0 {
            judged.into_iter().next()
        } else {
            judged.into_iter().max_by_key(|found| found.cost)
        };
        let Some(best) = chosen else {
            // With no solvable level in sight, it wanders until there is one.
            if climb.cost == 0 && model.promise.is_none() {
                climb.setup = brood[0].clone();
            }
            self.climb = Some(climb).filter(|climb| climb.flat_rounds < MOST_FLAT_ROUNDS);
            return Round::Nothing;
        };
        let has_wandered_enough = climb.shakes == 0 || climb.flat_rounds > MOST_FLAT_ROUNDS / 4;
        if has_wandered_enough && self.judge.is_wanted(&best) {
            self.idle_rounds = 0;
            (self.best, self.is_best_wanted, self.shakes) = (None, false, MOST_SHAKES.min(self.shakes * 3));
            self.taken.insert(best.identity.clone());
            self.families.extend(best.family);
            return Round::Found(Box::new(best));
        }
        // Now and then a step down gets it off a low peak.
        let slack = if self.random.usize(..8) == 0 { 1 + climb.cost / 10 } else { 0 };
        if climb.shakes > 0 || best.cost + slack >= climb.cost {
            let flat_rounds = if best.cost > climb.cost && self.best.as_ref().is_none_or(|known| best.cost > known.cost)
            {
                0
            } else {
                climb.flat_rounds
            };
            climb = Climb {
                setup: best.setup.clone(),
                cost: best.cost,
                shakes: climb.shakes.saturating_sub(1),
                flat_rounds,
                ..climb
            };
        }
        if self.best.as_ref().is_none_or(|known| best.cost > known.cost) {
            self.is_best_wanted = self.judge.is_wanted(&best);
            self.best = Some(best);
        }
        self.climb = Some(climb).filter(|climb| climb.flat_rounds < MOST_FLAT_ROUNDS);
        Round::Nothing
    }
}
