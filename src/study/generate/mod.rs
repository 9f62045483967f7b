//! New levels modelled on given ones: rearrange, move on to a hard state within reach, and climb.

mod judge;
mod likeness;
mod model;
mod rearrange;

use std::cmp::Reverse;
use std::hash::BuildHasher;

use fastrand::Rng;
use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::host::Resources;
use crate::language::spec::Spec;
use crate::puzzle::board::Setup;
pub use judge::Candidate;
use judge::{Brief, Family, Judge};
use likeness::Identity;
use model::{Choice, Model};

#[derive(Clone, Copy)]
pub struct Wishes {
    pub count: usize,
    pub costs: Costs,
    /// Exactly one optimal solution.
    pub unique: bool,
    /// Walls and floors are rearranged too.
    pub scenery: bool,
}

/// Both ends are included.
#[derive(Clone, Copy)]
pub struct Costs {
    pub least: u64,
    pub most: u64,
}

impl Costs {
    /// How far outside a cost lies.
    fn miss(self, cost: u64) -> u64 {
        self.least.saturating_sub(cost).max(cost.saturating_sub(self.most))
    }

    fn widened(self, by: u64) -> Costs {
        Costs { least: self.least.saturating_sub(by), most: self.most.saturating_add(by) }
    }
}

/// Why the levels will not be quite what the user expects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caveat {
    NoScenery,
    VoidHasNoGlyph,
    /// So levels count as new where only it has moved.
    OnlyTheWalkerMoves,
    /// So play may change which labels of a kind there are, as it turns lights on and off.
    NothingMoves,
    /// So no solution can be shown to be unique.
    GraphsAreTooLarge,
}

/// Rearrangements tried side by side. It is fixed, so that a seed gives the same run on any number of threads.
const BROOD: usize = 4;
/// Rounds without a new level after which the run gives up.
const MOST_IDLE_ROUNDS: usize = 4000;
/// The same for rounds without a new arrangement, since a small puzzle soon has none left.
const MOST_STALE_ROUNDS: usize = 400;
/// Of all the boards whose verdicts are kept.
const MOST_REMEMBERED_CELLS: usize = 1 << 18;
/// Rounds without a better level after which a climb starts afresh.
const MOST_FLAT_ROUNDS: usize = 300;
/// Rounds of a climb after which any level that meets the request will do.
const MOST_CHOOSY_ROUNDS: usize = 60;

/// Random rearrangements before a climb, so that levels are no near copies of the model.
const MOST_SHAKES: usize = 24;
const LEAST_SHAKES: usize = 3;
/// Rounds without a level of a new family after which those of known ones will do.
const MOST_FAMILIAR_ROUNDS: usize = 60;

pub struct Generator<'a> {
    judge: Judge<'a>,
    wishes: Wishes,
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
    stale_rounds: usize,
    /// What was found in each arrangement since the last level was given out, by its fingerprint.
    verdicts: HashMap<u64, Option<Candidate>>,
    pub tried: usize,
    pub caveats: Vec<Caveat>,
    /// Levels that meet the request but were passed over for better ones, the hardest first.
    pub spares: Vec<Candidate>,
    /// Of the levels that do not meet the request, the one that came nearest since the last that was given out.
    pub nearest: Option<Candidate>,
}

struct Climb {
    model: usize,
    drawn: Setup,
    /// `None` until it has found a level.
    cost: Option<u64>,
    /// Rearrangements still to make, better or not.
    shakes: usize,
    rounds: usize,
    flat_rounds: usize,
}

pub enum Round {
    Found(Box<Candidate>),
    Nothing,
    GaveUp,
}

impl<'a> Generator<'a> {
    /// The models are as drawn, before `start`.
    pub fn new(spec: &'a Spec, models: &[Setup], wishes: Wishes, seed: u64, resources: &Resources) -> Generator<'a> {
        let (mut random, mut caveats) = (Rng::with_seed(seed), Vec::new());
        let Choice { models: chosen, walker, grain } = model::choose(spec, models, wishes, &mut random, &mut caveats);
        let judge = Judge::new(spec, wishes, walker, resources);
        let chosen = chosen.into_iter().map(|model| (model, random.u64(..))).collect_vec();
        let mut appraised =
            resources.map(&chosen, |&(drawn, seed)| Model::new(spec, drawn, grain, wishes, &judge, seed));
        let promises = appraised.iter().filter_map(|model| model.promise.clone()).collect_vec();
        appraised.retain(|model| model.is_small || !wishes.unique);
        if appraised.is_empty() && !resources.is_interrupted() {
            caveats.push(Caveat::GraphsAreTooLarge);
        }
        // A model that is far too easy would only waste its turns.
        let enough = promises.iter().map(|found| found.cost.min(wishes.costs.least)).max();
        appraised.retain(|model| model.promise.as_ref().map(|found| found.cost) >= enough);
        let mut generator = Generator {
            taken: models.iter().map(|model| judge.identity(model)).collect(),
            judge,
            wishes,
            models: appraised,
            random,
            families: promises.iter().filter_map(|found| found.family).collect(),
            familiar_rounds: 0,
            climb: None,
            climbs: 0,
            shakes: MOST_SHAKES,
            idle_rounds: 0,
            stale_rounds: 0,
            verdicts: HashMap::default(),
            tried: 0,
            caveats,
            spares: Vec::new(),
            nearest: None,
        };
        generator.keep_spares(&promises);
        generator
    }

    /// The cost at which the present climb stands.
    pub fn cost(&self) -> u64 {
        self.climb.as_ref().and_then(|climb| climb.cost).unwrap_or(0)
    }

    fn fresh_climb(&mut self) -> Climb {
        let shakes = self.shakes;
        self.shakes = LEAST_SHAKES.max(shakes / 2);
        let model = self.climbs % self.models.len();
        self.climbs += 1;
        Climb { model, drawn: self.models[model].drawn.clone(), cost: None, shakes, rounds: 0, flat_rounds: 0 }
    }

    fn keep_spares(&mut self, judged: &[Candidate]) {
        for found in judged.iter().filter(|found| found.is_wanted && !self.taken.contains(&found.identity)) {
            if self.spares.iter().all(|spare| spare.identity != found.identity) {
                self.spares.insert(self.spares.partition_point(|spare| spare.cost >= found.cost), found.clone());
                self.spares.truncate(self.wishes.count);
            }
        }
    }

    fn give_out(&mut self, found: Candidate) -> Round {
        (self.idle_rounds, self.nearest, self.shakes) = (0, None, MOST_SHAKES.min(self.shakes * 3));
        self.verdicts.clear();
        self.spares.retain(|spare| spare.identity != found.identity);
        self.taken.insert(found.identity.clone());
        self.families.extend(found.family);
        Round::Found(Box::new(found))
    }

    /// The levels in a brood of arrangements, but for those that are like known ones.
    fn judge_all(
        &mut self,
        brood: &[(Setup, u64)],
        model: usize,
        useful: Costs,
        resources: &Resources,
    ) -> Vec<Candidate> {
        let (judge, model) = (&self.judge, &self.models[model]);
        let costs = model.ambition(self.wishes.costs);
        let brief = Brief { costs, useful, inventory: &model.inventory, taken: &self.taken };
        let family = model.promise.as_ref().and_then(|found| found.family);
        let is_known = |(drawn, _): &(Setup, u64)| self.verdicts.contains_key(&fingerprint(drawn));
        self.stale_rounds = if brood.iter().all(is_known) { self.stale_rounds + 1 } else { 0 };
        let level = |(drawn, seed): &(Setup, u64)| {
            if let Some(known) = self.verdicts.get(&fingerprint(drawn)) {
                return known.clone();
            }
            if family.is_some_and(|family| judge.is_hopeless(drawn, family)) {
                return None;
            }
            match model.is_small.then(|| judge.in_graph(drawn, brief, *seed)) {
                Some(Ok(found)) => found,
                _ if self.wishes.unique => None,
                _ => judge.by_search(drawn, brief),
            }
        };
        let verdicts = resources.map(brood, level);
        if self.verdicts.len() * model.drawn.layout.cells() > MOST_REMEMBERED_CELLS {
            self.verdicts.clear();
        }
        self.verdicts.extend(brood.iter().map(|(drawn, _)| fingerprint(drawn)).zip(verdicts.iter().cloned()));
        let mut judged = verdicts.into_iter().flatten().collect_vec();
        self.tried += brood.len();
        self.keep_spares(&judged);
        let is_novel = |found: &Candidate| found.family.is_none_or(|family| !self.families.contains(&family));
        self.familiar_rounds = if judged.iter().any(is_novel) { 0 } else { self.familiar_rounds + 1 };
        judged.retain(|found| is_novel(found) || self.familiar_rounds > MOST_FAMILIAR_ROUNDS);
        judged
    }

    pub fn round(&mut self, resources: &Resources) -> Round {
        self.idle_rounds += 1;
        let is_spent = self.idle_rounds > MOST_IDLE_ROUNDS || self.stale_rounds > MOST_STALE_ROUNDS;
        if is_spent || self.models.is_empty() || resources.is_interrupted() {
            return Round::GaveUp;
        }
        let mut climb = self.climb.take().unwrap_or_else(|| self.fresh_climb());
        (climb.rounds, climb.flat_rounds) = (climb.rounds + 1, climb.flat_rounds + 1);
        let model = &self.models[climb.model];
        let (ambition, is_unsolved) = (model.ambition(self.wishes.costs), model.promise.is_none());
        // Now and then a step down gets it off a low peak.
        let slips = self.random.usize(..8) == 0;
        let useful = ambition.widened(match climb.cost {
            Some(cost) if climb.shakes == 0 => {
                ambition.miss(cost).saturating_add(if slips { 1 + cost / 10 } else { 0 })
            }
            _ => u64::MAX,
        });
        let arrange = |_| (model.rearranger.rearranged(&climb.drawn, &mut self.random), self.random.u64(..));
        let mut brood = (0..BROOD).map(arrange).collect_vec();
        let mut judged = self.judge_all(&brood, climb.model, useful, resources).into_iter();
        let merit = |found: &Candidate| (ambition.miss(found.cost), Reverse(found.cost));
        match if climb.shakes > 0 { judged.next() } else { judged.min_by_key(merit) } {
            Some(best) => {
                let is_choice = climb.shakes == 0 && ambition.miss(best.cost) == 0;
                if best.is_wanted && (is_choice || climb.rounds > MOST_CHOOSY_ROUNDS) {
                    return self.give_out(best);
                }
                let miss = |found: &Candidate| self.wishes.costs.miss(found.cost);
                if !best.is_wanted && self.nearest.as_ref().is_none_or(|known| miss(&best) < miss(known)) {
                    (self.nearest, climb.flat_rounds) = (Some(best.clone()), 0);
                }
                if useful.miss(best.cost) == 0 {
                    (climb.drawn, climb.cost) = (best.drawn, Some(best.cost));
                    climb.shakes = climb.shakes.saturating_sub(1);
                }
            }
            // With no solvable level in sight, it wanders until there is one.
            None if climb.cost.is_none() && is_unsolved => climb.drawn = brood.swap_remove(0).0,
            None => {}
        }
        self.climb = Some(climb).filter(|climb| climb.flat_rounds < MOST_FLAT_ROUNDS);
        Round::Nothing
    }
}

/// A clash only loses an arrangement, since a verdict holds its own level.
fn fingerprint(drawn: &Setup) -> u64 {
    FixedState::default().hash_one((&drawn.layout, &drawn.start, drawn.target.as_ref().map(|target| &target.cells)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Limits;
    use crate::text::source::Source;

    #[test]
    fn levels_that_meet_the_request_are_kept_while_better_ones_are_sought() {
        let spec = Spec::load(&Source::new("", "use \"pancakes\"\nlevel: \"21345\""), None);
        let models = [spec.own_levels().remove(0).setup.unwrap()];
        let wishes = Wishes { count: 3, costs: Costs { least: 4, most: 4 }, unique: false, scenery: false };
        let resources = Resources::new(Limits::default());
        let mut generator = Generator::new(&spec, &models, wishes, 1, &resources);
        assert!(matches!(generator.round(&resources), Round::Nothing));
        resources.interrupt.store(true, std::sync::atomic::Ordering::Relaxed);
        assert!(matches!(generator.round(&resources), Round::GaveUp));
        assert_eq!(generator.spares.iter().map(|spare| spare.cost).collect_vec(), [4; 3]);
    }
}
