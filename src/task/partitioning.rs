//! Chooses patterns by refinement on counterexamples (Rovner, Sievers and Helmert, 2019), and adds their distances up by
//! saturated cost partitioning (Seipp, Keller and Helmert, 2020): each takes of the operators' costs only what its
//! distances need, and the next is chosen for what is left.

use foldhash::HashSet;
use itertools::Itertools;
use smallvec::smallvec;

use super::patterns::{Digit, FeatureId, Features, Pattern};
use super::projection::{DEAD, Distances, MOST_FEATURES, Projection};
use super::{ConditionId, Fact};
use crate::host::{Budget, Reservation, Stop};

/// A projection counts smaller steps than a search does.
const EFFORT_PER_WORK: u64 = 32;
/// A larger table misses the cache at every lookup.
const MOST_STATES: usize = 1 << 22;
/// What making a table takes for each of its states.
const BYTES_PER_STATE: usize = 24;

/// Pattern databases whose sum is admissible.
pub struct CostPartition {
    /// One after another.
    tables: Vec<u16>,
    pub(super) databases: Vec<Database>,
    _memory: Reservation,
}

pub(super) struct Database {
    /// Where its table begins.
    pub first: u32,
    /// Each feature, with what its digit is multiplied by.
    pub strides: Vec<(FeatureId, u32)>,
}

impl CostPartition {
    /// `None` if no goal can be reached.
    #[inline]
    pub(super) fn sum(&self, indices: &[u32]) -> Option<u64> {
        let entries = indices.iter().map(|&index| self.tables[index as usize]);
        let (sum, most) = entries.fold((0, 0), |(sum, most), own| (sum + u64::from(own), own.max(most)));
        (most != DEAD).then_some(sum)
    }
}

/// Makes one cost partition, to suit one state.
pub struct Refiner<'a> {
    features: &'a Features,
    budget: &'a Budget,
    sample: &'a [Fact],
    digits: Vec<Digit>,
    random: fastrand::Rng,
    /// By operator, what no database has taken yet.
    costs: Vec<u32>,
    kept: Vec<(Projection<'a>, Vec<u16>)>,
    /// Sorted. A pattern has nothing more to give once it has been kept or found wanting, as costs only fall.
    tried: HashSet<Pattern>,
    /// The most effort that one projection is expected to take.
    most_effort: u64,
    effort: u64,
    memory: Reservation,
}

impl<'a> Refiner<'a> {
    pub fn new(features: &'a Features, sample: &'a [Fact], seed: u64, budget: &'a Budget) -> Refiner<'a> {
        Refiner {
            features,
            budget,
            sample,
            digits: features.digits(sample),
            random: fastrand::Rng::with_seed(seed),
            costs: features.task.operators.iter().map(|operator| operator.cost).collect(),
            kept: Vec::new(),
            tried: HashSet::default(),
            most_effort: 0,
            effort: 0,
            memory: budget.resources.reservation(),
        }
    }

    /// Takes about so much work, and says how much it took. With `singles_first`, each unmet part of the goal gets its
    /// own cost before larger patterns get theirs. Which way is better depends on the task.
    pub fn partition(mut self, work: u64, singles_first: bool) -> Result<(CostPartition, u64), Stop> {
        /// No one pattern is to take more than this part of the work.
        const SHARE: u64 = 4;
        let effort = work.saturating_mul(EFFORT_PER_WORK);
        self.most_effort = effort / SHARE;
        let mut seeds = self.goal_flaws(self.sample, &[]);
        self.shuffle(&mut seeds);
        if singles_first {
            seeds.iter().try_for_each(|&seed| self.refine(seed, 1))?;
        }
        loop {
            let before = self.tried.len();
            for &seed in &seeds {
                if self.effort < effort {
                    self.refine(seed, usize::MAX)?;
                }
            }
            if self.tried.len() == before {
                break;
            }
        }
        // So that no part of the goal goes uncounted for want of work, or because the sample has met it.
        seeds.extend(self.goal_flaws(&self.features.task.start, &seeds));
        seeds.iter().try_for_each(|&seed| self.refine(seed, 1))?;

        let entries: usize = self.kept.iter().map(|own| own.1.len()).sum();
        u32::try_from(entries).map_err(|_| Stop::Memory)?;
        let _copy = self.budget.reserve(entries * size_of::<u16>())?;
        let (mut tables, mut databases) = (Vec::with_capacity(entries), Vec::new());
        for (mut projection, table) in std::mem::take(&mut self.kept) {
            self.budget.check()?;
            let further = projection.distances(&self.costs, None);
            projection.saturate(&further, &mut self.costs);
            self.effort += projection.effort;
            let strides = projection.pattern.iter().copied().zip(projection.strides.iter().copied()).collect();
            databases.push(Database { first: tables.len() as u32, strides });
            let total =
                |(own, &more): (&u16, &u16)| if more == DEAD { DEAD } else { own.saturating_add(more).min(DEAD - 1) };
            tables.extend(table.iter().zip(&further.table).map(total));
        }
        self.memory.set(size_of_val(&tables[..]))?;
        Ok((CostPartition { tables, databases, _memory: self.memory }, self.effort / EFFORT_PER_WORK))
    }

    /// Into an order at random, with the groups first: the place of a piece says more than one cell does.
    fn shuffle(&mut self, features: &mut [FeatureId]) {
        self.random.shuffle(features);
        features.sort_by_key(|&feature| !self.features.is_group(feature));
    }

    /// Grows a pattern for as long as its plan fails in the task, and keeps it if it says anything of the sample.
    fn refine(&mut self, seed: FeatureId, most_features: usize) -> Result<(), Stop> {
        let mut pattern: Pattern = smallvec![seed];
        // What the sample has met is kept for the sake of other states, with the costs that are left in the end.
        let is_met = most_features == 1 && self.features.goal_digits(seed).contains(&self.digits[seed as usize]);
        if most_features == 1 && self.tried.contains(&pattern) {
            return Ok(());
        }
        loop {
            self.budget.check()?;
            let kept_states: usize = self.kept.iter().map(|own| own.1.len()).sum();
            self.memory.set(2 * kept_states + self.features.states(&pattern) * BYTES_PER_STATE)?;
            let mut projection = Projection::new(self.features, pattern.clone());
            let sample = projection.index(&self.digits);
            let distances = projection.distances(&self.costs, Some(sample));
            let may_grow = pattern.len() < most_features && distances.table[sample as usize] != DEAD;
            let flaws = if may_grow { self.flaws(&projection, &distances, sample) } else { Vec::new() };
            let larger =
                flaws.into_iter().map(|flaw| pattern.iter().copied().chain([flaw]).sorted().collect::<Pattern>());
            let larger = { larger }.find(|larger| self.is_affordable(larger) && !self.tried.contains(larger));

            let is_kept = larger.is_none() && (distances.table[sample as usize] > 0 || is_met);
            if is_kept {
                projection.saturate(&distances, &mut self.costs);
            }
            self.effort += std::mem::take(&mut projection.effort);
            let Some(larger) = larger else {
                self.kept.extend(Some((projection, distances.table)).filter(|_| is_kept));
                self.tried.insert(pattern);
                return Ok(());
            };
            pattern = larger;
        }
    }

    fn is_affordable(&self, pattern: &[FeatureId]) -> bool {
        let states = self.features.states(pattern);
        // Operators that a projection cannot tell apart are tried as one, so there are seldom more ways to a digit than
        // there are digits.
        let ways = pattern.iter().map(|&feature| &self.features.all[feature as usize]);
        let ways: usize = ways.map(|own| 4 + (own.setters.len() / own.facts.len()).min(own.facts.len())).sum();
        states <= MOST_STATES && pattern.len() <= MOST_FEATURES && (states * ways) as u64 <= self.most_effort
    }

    /// Plays a projection's plan in the task, and gives the features that show why it fails.
    fn flaws(&mut self, projection: &Projection, distances: &Distances, sample: u32) -> Vec<FeatureId> {
        let (task, mut state) = (&self.features.task, self.sample.to_vec());
        let mut flaws = None;
        for image in projection.plan(distances, sample) {
            let unmet =
                |number: u32| task.operators[number as usize].preconditions().filter(|&own| !task.holds(own, &state));
            let operators = projection.operators_of(image);
            let best = operators.iter().min_by_key(|&&number| (self.costs[number as usize], unmet(number).count()));
            self.effort += operators.len() as u64 * 4;
            let Some(&best) = best else { break };
            let unmet = unmet(best).collect_vec();
            let own = unmet.iter().flat_map(|&condition| self.culprits(condition, &state));
            let own = own.filter(|feature| !projection.pattern.contains(feature)).unique().collect_vec();
            if !own.is_empty() {
                flaws = Some(own);
                break;
            }
            task.apply(&task.operators[best as usize], &mut state);
        }
        let mut flaws = flaws.unwrap_or_else(|| self.goal_flaws(&state, &projection.pattern));
        self.shuffle(&mut flaws);
        flaws
    }

    /// What keeps a condition from holding: the piece that it wants, each piece that is in its way, and its variable.
    fn culprits(&self, condition: ConditionId, state: &[Fact]) -> Vec<FeatureId> {
        let (features, task) = (self.features, &self.features.task);
        let wanted = task.facts_of(condition).iter().exactly_one().ok().and_then(|&fact| features.group_of(fact));
        if let Some(group) = wanted {
            return vec![group];
        }
        let in_the_way = state.iter().filter(|&&fact| !features.mutexes.beside.has(condition, fact));
        let groups = in_the_way.filter_map(|&fact| features.group_of(fact)).collect_vec();
        if groups.is_empty() { vec![task.subject(condition) as FeatureId] } else { groups }
    }

    /// The features outside a pattern that show that a state is no goal.
    fn goal_flaws(&self, state: &[Fact], pattern: &[FeatureId]) -> Vec<FeatureId> {
        let (features, in_goal) = (self.features, &self.features.mutexes.in_goal);
        let is_wrong = |&&fact: &&Fact| {
            !in_goal.has(fact, fact)
                || state.iter().any(|&other| in_goal.has(other, other) && !in_goal.has(fact, other))
        };
        let wrong = state.iter().filter(is_wrong).map(|&fact| {
            let wanted =
                features.task.variables[features.task.variable_of(fact)].clone().filter(|&own| in_goal.has(own, own));
            let wanted = wanted.exactly_one().ok().and_then(|wanted| features.group_of(wanted));
            // A piece that may end anywhere is only in the way.
            let is_astray = |group: &FeatureId| features.goal_digits(*group).len() == 1;
            let variable = features.task.variable_of(fact) as FeatureId;
            wanted.or(features.group_of(fact).filter(is_astray)).unwrap_or(variable)
        });
        wrong.filter(|feature| !pattern.contains(feature)).unique().collect()
    }
}
