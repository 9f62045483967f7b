//! New levels modelled on given ones: rearrange, move on to a hard state within reach, and climb.

mod climb;
mod clues;
mod judge;
mod likeness;
mod model;
mod rearrange;
mod wishes;

use std::cmp::Reverse;
use std::hash::BuildHasher;

use fastrand::Rng;
use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::host::{Resources, Stop};
use crate::language::spec::Spec;
use crate::puzzle::board::Setup;
use climb::Climb;
use clues::Clues;
pub use judge::Candidate;
use judge::{Brief, Family, Judge};
use likeness::{Grain, Identity};
use model::{Choice, Model};
pub use wishes::{Costs, Kept, Wishes};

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
/// The same for a climb that began far from its model, since the next can begin nearer.
const MOST_FLAT_ROUNDS_AFAR: usize = 70;
/// Rounds after which a level that meets the request will do, though it misses its own aim. A ramp is choosier.
const MOST_CHOOSY_ROUNDS: usize = 60;
const MOST_RAMP_ROUNDS: usize = 240;
/// Rounds in which a level that is on its aim may give way to one with less walking.
const LIVENING_ROUNDS: usize = 12;

/// Random rearrangements before a climb, so that levels are no near copies of the model.
const MOST_SHAKES: usize = 24;
const LEAST_SHAKES: usize = 3;
/// Graphs of known families, or the states in them, after which such levels will do.
const MOST_FAMILIAR_GRAPHS: usize = 240;
const MOST_FAMILIAR_STATES: usize = 200_000;
/// About how many copies of a board a run holds at once, beside those of its models and its results.
const BOARDS_HELD: usize = 24;

pub struct Generator<'a> {
    judge: Judge<'a>,
    wishes: &'a Wishes,
    resources: &'a Resources,
    models: Vec<Model<'a>>,
    /// Models whose clues are set anew. With any, none is rearranged.
    fillable: Vec<Clues<'a>>,
    random: Rng,
    /// The models and the levels given out, and their families.
    taken: HashSet<Identity>,
    families: HashSet<Family>,
    /// The costs of the levels given out.
    made: Vec<u64>,
    /// Graphs and states since a level of another family was met. In some puzzles all arrangements are of one.
    familiar: (usize, usize),
    climb: Option<Climb>,
    climbs: usize,
    /// For the next climb. Fewer after each that fails, since a long way from the model may be too long a way back up.
    shakes: usize,
    idle_rounds: usize,
    stale_rounds: usize,
    favourite: Option<Favourite>,
    /// What was found in each arrangement since the last level was given out, by its fingerprint.
    verdicts: HashMap<u64, Option<Candidate>>,
    pub tried: usize,
    pub caveats: Vec<Caveat>,
    /// Levels that meet the request but were passed over for better ones, the hardest first.
    pub spares: Vec<Candidate>,
    /// Of the levels that do not meet the request, the one that came nearest since the last that was given out.
    pub nearest: Option<Candidate>,
}

/// The level that is given out next, unless a better one turns up.
struct Favourite {
    level: Candidate,
    rounds_left: usize,
}

pub enum Round {
    Found(Box<Candidate>),
    Nothing,
    GaveUp,
}

/// The least is the best.
fn merit(level: &Candidate, aim: Costs) -> impl Ord + use<> {
    (level.slack, aim.miss(level.cost), Reverse(level.action), Reverse(level.cost))
}

impl<'a> Generator<'a> {
    /// The models are as drawn, before `start`.
    pub fn new(
        spec: &'a Spec,
        models: &[Setup],
        wishes: &'a Wishes,
        seed: u64,
        resources: &'a Resources,
    ) -> Result<Generator<'a>, Stop> {
        let board_bytes = models.iter().map(|model| model.start.bytes()).max().unwrap_or(0);
        let held = board_bytes.saturating_mul(BOARDS_HELD + 3 * models.len().min(model::MOST_MODELS));
        let memory = resources.memory_limit().checked_sub(held as u64).ok_or(Stop::Memory)?;

        let (mut random, mut caveats) = (Rng::with_seed(seed), Vec::new());
        let fillable = Clues::of(spec, models, wishes, memory, resources);
        let Choice { models: chosen, walker, grain } = match fillable.is_empty() {
            true => model::choose(spec, models, wishes, resources, &mut random, &mut caveats),
            false => Choice { models: Vec::new(), walker: None, grain: Grain::Label },
        };
        let judge = Judge::new(spec, wishes, models, walker, memory, resources);
        let chosen = chosen.into_iter().map(|model| (model, random.u64(..))).collect_vec();
        let appraise = |&(drawn, seed): &(&Setup, u64)| {
            (!resources.is_interrupted()).then(|| Model::new(spec, drawn, grain, wishes, resources, &judge, seed))
        };
        let mut appraised = resources.map(&chosen, appraise).into_iter().flatten().collect_vec();
        let promises = appraised.iter().filter_map(|model| model.promise.clone()).collect_vec();
        appraised.retain(|model| model.is_small || !wishes.unique);
        if appraised.is_empty() && fillable.is_empty() && !resources.is_interrupted() {
            caveats.push(Caveat::GraphsAreTooLarge);
        }

        // A model that is far too easy would only waste its turns.
        let enough = promises.iter().map(|found| found.cost.min(wishes.costs.least)).max();
        appraised.retain(|model| model.promise.as_ref().map(|found| found.cost) >= enough);
        let known = models.iter().take_while(|_| !resources.is_interrupted());
        let mut generator = Generator {
            taken: known.map(|model| judge.identity(model)).collect(),
            judge,
            wishes,
            resources,
            models: appraised,
            fillable,
            random,
            families: promises.iter().filter_map(|found| found.family).collect(),
            made: Vec::new(),
            familiar: (0, 0),
            climb: None,
            climbs: 0,
            shakes: MOST_SHAKES,
            idle_rounds: 0,
            stale_rounds: 0,
            favourite: None,
            verdicts: HashMap::default(),
            tried: 0,
            caveats,
            spares: Vec::new(),
            nearest: None,
        };
        // Until all models are known, a level may be one of them.
        if !resources.is_interrupted() {
            generator.keep_spares(&promises);
        }
        Ok(generator)
    }

    /// The cost at which the present climb stands.
    pub fn cost(&self) -> u64 {
        self.climb.as_ref().and_then(|climb| climb.footing).map_or(0, |footing| footing.cost)
    }

    fn fresh_climb(&mut self) -> Climb {
        let shakes = self.shakes;
        self.shakes = LEAST_SHAKES.max(shakes / 2);
        // The top of a ramp needs the model that promises the most.
        let hardest = self.models.iter().position_max_by_key(|model| model.promised_cost());
        let model = hardest.filter(|_| self.wishes.ramp && self.climbs == 0).unwrap_or(self.climbs % self.models.len());
        self.climbs += 1;
        let patience = if shakes > LEAST_SHAKES { MOST_FLAT_ROUNDS_AFAR } else { MOST_FLAT_ROUNDS };
        Climb::new(model, self.models[model].drawn.clone(), shakes, patience)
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
        (self.climb, self.stale_rounds) = (None, 0);
        self.verdicts.clear();
        self.spares.retain(|spare| spare.identity != found.identity);
        self.taken.insert(found.identity);
        self.families.extend(found.family);
        self.made.push(found.cost);
        Round::Found(Box::new(found))
    }

    /// The levels in a brood of arrangements, but for those that are like known ones.
    fn judge_all(&mut self, brood: &[(Setup, u64)], model: usize, aim: Costs, useful: Costs) -> Vec<Candidate> {
        let (judge, model) = (&self.judge, &self.models[model]);
        let brief = Brief { costs: aim, useful, inventory: &model.inventory, taken: &self.taken };
        let family = model.promise.as_ref().and_then(|found| found.family);
        let is_known = |(drawn, _): &(Setup, u64)| self.verdicts.contains_key(&fingerprint(drawn));
        self.stale_rounds = if brood.iter().all(is_known) { self.stale_rounds + 1 } else { 0 };
        let level = |(drawn, seed): &(Setup, u64)| {
            if let Some(known) = self.verdicts.get(&fingerprint(drawn)) {
                return known.clone();
            }
            if self.resources.is_interrupted() || family.is_some_and(|family| judge.is_hopeless(drawn, family)) {
                return None;
            }
            match model.is_small.then(|| judge.in_graph(drawn, brief, *seed)) {
                Some(Ok(found)) => found,
                _ if self.wishes.unique => None,
                _ => judge.by_search(drawn, brief),
            }
        };
        let verdicts = self.resources.map(brood, level);
        if self.verdicts.len() * model.drawn.layout.cells() > MOST_REMEMBERED_CELLS {
            self.verdicts.clear();
        }
        self.verdicts.extend(brood.iter().map(|(drawn, _)| fingerprint(drawn)).zip(verdicts.iter().cloned()));
        let mut judged = verdicts.into_iter().flatten().collect_vec();
        self.tried += brood.len();
        self.keep_spares(&judged);

        let is_novel = |found: &Candidate| found.family.is_none_or(|family| !self.families.contains(&family));
        let states: usize = judged.iter().filter_map(|found| found.family).map(|family| family.states).sum();
        self.familiar = if judged.iter().any(is_novel) {
            (0, 0)
        } else {
            (self.familiar.0 + brood.len(), self.familiar.1 + states)
        };
        let is_resigned = self.familiar.0 > MOST_FAMILIAR_GRAPHS || self.familiar.1 > MOST_FAMILIAR_STATES;
        judged.retain(|found| is_novel(found) || is_resigned);
        judged
    }

    /// Sets the clues of one more board.
    fn fill_round(&mut self) -> Round {
        const MOST_IDLE_BOARDS: usize = 64;
        if self.idle_rounds > MOST_IDLE_BOARDS || self.resources.is_interrupted() {
            return Round::GaveUp;
        }
        let clues = &self.fillable[self.tried % self.fillable.len()];
        self.tried += 1;
        let level = clues.level(self.wishes.aim(&self.made, clues.most_cost()).most, &mut self.random);
        let found = level.and_then(|(drawn, optimal)| self.judge.as_drawn(&drawn, &optimal));
        match found.filter(|found| !self.taken.contains(&found.identity)) {
            Some(found) if found.is_wanted => return self.give_out(found),
            Some(found) if self.nearest.as_ref().is_none_or(|known| known.cost < found.cost) => {
                self.nearest = Some(found)
            }
            _ => {}
        }
        Round::Nothing
    }

    pub fn round(&mut self) -> Round {
        self.idle_rounds += 1;
        if !self.fillable.is_empty() {
            return self.fill_round();
        }
        let is_spent = self.idle_rounds > MOST_IDLE_ROUNDS || self.stale_rounds > MOST_STALE_ROUNDS;
        let must_end = is_spent || self.models.is_empty() || self.resources.is_interrupted();
        if !must_end {
            self.climb_on();
        }

        if let Some(favourite) = self.favourite.take_if(|favourite| must_end || favourite.rounds_left == 0) {
            return self.give_out(favourite.level);
        }
        if let Some(favourite) = &mut self.favourite {
            favourite.rounds_left -= 1;
        }
        if must_end { Round::GaveUp } else { Round::Nothing }
    }

    fn climb_on(&mut self) {
        let mut climb = self.climb.take().unwrap_or_else(|| self.fresh_climb());
        (climb.rounds, climb.flat_rounds) = (climb.rounds + 1, climb.flat_rounds + 1);
        let model = &self.models[climb.model];
        let (aim, is_unsolved) = (self.wishes.aim(&self.made, model.promised_cost()), model.promise.is_none());
        let reach = climb.reach(aim, self.random.usize(..8) == 0);

        // While it is shaken, any level will do; so one arrangement is enough if the last gave one.
        let size = if climb.stride > 1 { 1 } else { BROOD };
        let mut arrange = || {
            let mut drawn = model.rearranger.rearranged(&climb.drawn, &mut self.random);
            for _ in 1..climb.stride {
                drawn = model.rearranger.rearranged(&drawn, &mut self.random);
            }
            (drawn, self.random.u64(..))
        };
        let mut brood = (0..size).map(|_| arrange()).collect_vec();
        let mut judged = self.judge_all(&brood, climb.model, aim, reach.costs).into_iter();
        let best = if climb.shakes > 0 { judged.next() } else { judged.min_by_key(|level| merit(level, aim)) };

        match best {
            Some(best) => {
                if best.is_wanted && (climb.shakes == 0 || climb.rounds > MOST_CHOOSY_ROUNDS) {
                    self.consider(&best, aim);
                }
                let distance = |level: &Candidate| (level.slack, self.wishes.costs.miss(level.cost));
                if !best.is_wanted && self.nearest.as_ref().is_none_or(|known| distance(&best) < distance(known)) {
                    (self.nearest, climb.flat_rounds) = (Some(best.clone()), 0);
                }
                if reach.admits(&best) {
                    climb.step_to(best);
                }
            }
            // With no solvable level in sight, it wanders until there is one.
            None if climb.footing.is_none() && is_unsolved => climb.drawn = brood.swap_remove(0).0,
            None => climb.stride = 1,
        }
        self.climb = Some(climb).filter(|climb| climb.flat_rounds < climb.patience);
    }

    /// Makes a level that meets the request the favourite, if it is the best so far.
    fn consider(&mut self, level: &Candidate, aim: Costs) {
        if self.favourite.as_ref().is_some_and(|known| merit(&known.level, aim) <= merit(level, aim)) {
            return;
        }
        let patience = match aim.miss(level.cost) {
            0 if self.judge.tells_walking_apart() => LIVENING_ROUNDS,
            0 => 0,
            _ if self.wishes.ramp => MOST_RAMP_ROUNDS,
            _ => MOST_CHOOSY_ROUNDS,
        };
        let rounds_left = self.favourite.as_ref().map_or(patience, |known| known.rounds_left.min(patience));
        self.favourite = Some(Favourite { level: level.clone(), rounds_left });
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
        let wishes = Wishes {
            count: 3,
            costs: Costs { least: 4, most: 4 },
            ramp: false,
            unique: false,
            unique_end: false,
            scenery: false,
            needs: Vec::new(),
            kept: Vec::new(),
        };
        let resources = Resources::new(Limits::default());
        let mut generator = Generator::new(&spec, &models, &wishes, 1, &resources).unwrap();
        assert!(matches!(generator.round(), Round::Nothing));
        resources.interrupt.store(true, std::sync::atomic::Ordering::Relaxed);
        assert!(matches!(generator.round(), Round::GaveUp));
        assert_eq!(generator.spares.iter().map(|spare| spare.cost).collect_vec(), [4; 3]);
    }
}
