//! Breadth-first search with delayed duplicate detection, for what does not fit in a table of visited states.
//!
//! States are split among shards, and shards among hosts. A layer is expanded into sorted runs, which each shard then
//! merges, leaving out what it has seen. Runs are held in memory or stored in a work folder, where a checkpoint lets
//! the search go on later. Nothing that is found depends on the threads, the memory or the hosts.
//!
//! Where moves differ in cost it is Bellman and Ford's method: a layer holds the states that so many moves reach at a
//! lower cost than fewer moves do. So the first layer with a goal at the least cost has the fewest moves too.

mod coding;
mod expansion;
mod path;
mod records;
mod runs;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Census, Finding, Price, Space, Width};
use crate::host::{Budget, Fingerprint, Instant, Site, Stop, Volume, WorkFolder, fingerprint};
use crate::text::diagnostic::{Code, Diagnostic};
pub use expansion::least_memory;
use expansion::{Partition, Stepper};
use records::Shape;
use runs::{Run, Shelves};

/// For each host. It is part of the format of a work folder.
const SHARDS: usize = 16;
/// Layers that take less are not worth a checkpoint each.
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Count,
    /// With the cost that every move has, if there is one.
    Solve(Option<u64>),
}

/// Which earlier layers a successor can be in. Only those are kept, and compared with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recurrence {
    /// All ways to a state have the same length.
    Never,
    /// Every move can be undone by a move.
    LastTwo,
    Anywhere,
}

pub struct Problem<'a, 's> {
    pub space: &'a dyn Space,
    pub start: &'s [u64],
    pub question: Question,
    pub recurrence: Recurrence,
    /// Tells this level from all others of its spec.
    pub level: Fingerprint,
}

pub struct Layered<'a> {
    question: Question,
    recurrence: Recurrence,
    shelves: Shelves<'a>,
    steppers: Vec<Stepper<'a>>,
    ledger: Ledger,
    /// The layers that the last checkpoint covers, and the time until the next one.
    saved: usize,
    saved_at: Instant,
    interval: Duration,
    /// Whether the ledger should be saved if the search is dropped.
    is_worth_saving: bool,
}

/// All that the finished layers have shown. It is what a checkpoint holds.
#[derive(Serialize, Deserialize)]
struct Ledger {
    /// Over all hosts, as are the next three.
    sizes: Vec<u64>,
    goals: u64,
    /// In the last layer.
    least_cost: u64,
    best: Option<Goal>,
    shards: Vec<Shard>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Shard {
    /// Every layer if a path is sought, and otherwise the last.
    layers: Vec<Run>,
    /// What the next layer is compared with.
    seen: Vec<Run>,
}

/// Ordered from the best.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Goal {
    cost: u64,
    moves: usize,
    record: Vec<u64>,
}

/// Of a new layer, on one shard or host or on all.
#[derive(Default, Serialize, Deserialize)]
struct Summary {
    states: u64,
    goals: u64,
    least_cost: Option<u64>,
    best: Option<Goal>,
    wants_checkpoint: bool,
}

impl Summary {
    fn add(self, other: Summary) -> Summary {
        Summary {
            states: self.states + other.states,
            goals: self.goals + other.goals,
            least_cost: self.least_cost.into_iter().chain(other.least_cost).min(),
            best: self.best.into_iter().chain(other.best).min(),
            wants_checkpoint: self.wants_checkpoint || other.wants_checkpoint,
        }
    }
}

/// One shard's part in making a layer.
struct Lane<'l, 'a> {
    stepper: &'l mut Stepper<'a>,
    runs: Vec<Run>,
    summary: Summary,
    layer: Run,
    seen: Vec<Run>,
}

impl<'a> Layered<'a> {
    /// Goes on from the newest checkpoint that all hosts have, if there is one.
    pub fn new(problem: &Problem<'a, '_>, site: &'a Site, budget: &'a Budget) -> Result<Layered<'a>, Stop> {
        budget.check()?;
        let Problem { space, start, question, .. } = *problem;
        let shape = Shape { state_words: space.words(), has_cost: question == Question::Solve(None) };
        // Two layers ago a state may have been dearer than it is now, and still earlier cheaper.
        let is_local = problem.recurrence != Recurrence::LastTwo || !shape.has_cost;
        let recurrence = if is_local { problem.recurrence } else { Recurrence::Anywhere };
        let packing = fingerprint(&[&probe(problem, budget)?, format!("{recurrence:?}").as_bytes()]);
        if site.gather((problem.level, packing))?.iter().any(|other| *other != (problem.level, packing)) {
            let trouble = Diagnostic::new(Code::Usage, "the hosts have compiled this level in different ways");
            return Err(
                site.fail(Stop::Host, trouble.help("give all the same build of puz and the same `--max-memory`"))
            );
        }
        let folder = WorkFolder::open(site, problem.level, packing)?;
        let shelves = Shelves { shape, budget, site, folder, scratches: Default::default() };
        let shards = vec![Shard::default(); SHARDS];
        let mut search = Layered {
            question,
            recurrence,
            steppers: (0..SHARDS).map(|_| Stepper::new(space, &shelves)).collect(),
            shelves,
            ledger: Ledger { sizes: Vec::new(), goals: 0, least_cost: 0, best: None, shards },
            saved: 0,
            saved_at: Instant::now(),
            interval: CHECKPOINT_INTERVAL,
            is_worth_saving: false,
        };
        search.resume()?;
        if search.ledger.sizes.is_empty() {
            let record: Vec<u64> = start.iter().copied().chain(std::iter::repeat(0)).take(shape.words()).collect();
            let mut partition = Partition::new(&search.shelves)?;
            search.add_layer(partition.seed(&search.shelves, &record)?)?;
        }
        search.is_worth_saving = true;
        Ok(search)
    }

    pub fn count(&mut self) -> Census {
        let mut stop = None;
        while stop.is_none() && !self.is_over() {
            self.shelves.budget.prove(self.ledger.sizes.len() as u64 - 1);
            stop = self.advance().err();
        }
        self.is_worth_saving &= stop.is_some();
        let layers: Vec<u64> = self.ledger.sizes.iter().copied().filter(|&size| size > 0).collect();
        Census { states: layers.iter().sum(), layers, goals: self.ledger.goals, stop }
    }

    /// Makes one more layer. A path that it finds is optimal.
    pub fn step(&mut self) -> Result<Finding, Stop> {
        if !self.is_over() {
            self.advance()?;
        }
        if !self.is_over() {
            return Ok(Finding::Unfinished);
        }
        let finding = match self.ledger.best.clone() {
            Some(goal) => self.path_to(&goal).map(|path| Finding::Path(path, self.price(goal.cost, goal.moves))),
            None => self.distinct_states().map(Finding::Exhausted),
        };
        self.is_worth_saving = finding.as_ref().is_err_and(|&stop| stop != Stop::Disk);
        finding
    }

    /// After a [`Stop::Fault`], a state of this host's in which the rules raise an error.
    pub fn faulty_state(&self) -> Option<&[u64]> {
        self.steppers.iter().filter_map(|stepper| stepper.faulty.as_deref()).min()
    }

    /// The way to the best goal that has been met, if that is better than a price. All hosts must ask.
    pub fn solution_below(&mut self, known: Option<Price>) -> Result<Option<Finding>, Stop> {
        let Some(goal) = self.ledger.best.clone() else { return Ok(None) };
        let price = self.price(goal.cost, goal.moves);
        known.is_none_or(|known| price < known).then(|| Ok(Finding::Path(self.path_to(&goal)?, price))).transpose()
    }

    /// No solution has a lower price.
    pub fn bound(&self) -> Price {
        match &self.ledger.best {
            Some(goal) if self.is_over() => self.price(goal.cost, goal.moves),
            _ => self.price(self.ledger.least_cost, self.ledger.sizes.len()),
        }
    }

    /// The states of the last layer, on all hosts.
    pub fn frontier_len(&self) -> u64 {
        self.ledger.sizes.last().copied().unwrap_or(0)
    }

    fn price(&self, cost: u64, moves: usize) -> Price {
        match self.question {
            Question::Solve(None) => Price { cost, moves: moves as u64 },
            Question::Solve(Some(each)) => Price::of_moves(moves, each),
            Question::Count => Price::of_moves(moves, 1),
        }
    }

    fn is_over(&self) -> bool {
        let Ledger { sizes, least_cost, best, .. } = &self.ledger;
        sizes.last() == Some(&0) || best.as_ref().is_some_and(|best| best.cost <= *least_cost)
    }

    fn advance(&mut self) -> Result<(), Stop> {
        let states = self.expand().inspect_err(|&stop| self.is_worth_saving &= stop != Stop::Disk)?;
        let is_redone =
            self.shelves.folder.as_ref().is_some_and(|folder| self.ledger.sizes.len() <= folder.inherited_layers());
        let states = if is_redone { 0 } else { states };
        self.shelves.budget.count(states as usize).or_else(|stop| if self.is_over() { Ok(()) } else { Err(stop) })
    }

    /// Between layers the working memory is given back, since other searches may take turns with this one.
    fn expand(&mut self) -> Result<u64, Stop> {
        self.shelves.site.layer.store(self.ledger.sizes.len() as u64, Relaxed);
        let layer: Vec<&Run> = self.ledger.shards.iter().filter_map(|shard| shard.layers.last()).collect();
        let bound = self.ledger.best.as_ref().map(|best| best.cost);
        let mut partition = Partition::new(&self.shelves)?;
        let runs = partition.expand(&self.shelves, &layer, &mut self.steppers, bound)?;
        let states = self.add_layer(runs)?;
        self.shelves.scratches = Default::default();
        Ok(states)
    }

    /// Makes a layer of each shard's runs, and returns its size. The ledger changes wholly or not at all.
    fn add_layer(&mut self, runs: Vec<Vec<Run>>) -> Result<u64, Stop> {
        let (shelves, ledger, volume) = (&self.shelves, &self.ledger, Volume::Layers(self.saved as u64));
        let lane = |(stepper, runs)| Lane {
            stepper,
            runs,
            summary: Summary::default(),
            layer: Run::default(),
            seen: Vec::new(),
        };
        let mut lanes: Vec<Lane> = self.steppers.iter_mut().zip(runs).map(lane).collect();
        let (seeks_goal, recurrence) = (self.question != Question::Count, self.recurrence);
        shelves.budget.for_each(&mut lanes, &|shard, lane| {
            let seen = &ledger.shards[shard].seen;
            lane.layer = shelves.merge(std::mem::take(&mut lane.runs), seen, volume, &mut |records| {
                let found = summarise(shelves.shape, records, &lane.stepper.goals(records)?, ledger.sizes.len());
                lane.summary = std::mem::take(&mut lane.summary).add(found);
                Ok(())
            })?;
            lane.seen = remembered(shelves, recurrence, seen, &lane.layer, volume)?;
            Ok(())
        })?;
        // Hosts save the first layer too, so that from then on they always have a checkpoint in common.
        let is_due = self.saved_at.elapsed() >= self.interval || self.saved == 0 && shelves.site.hosts() > 1;
        let wants_checkpoint = shelves.folder.is_some() && is_due;
        let own = lanes.iter_mut().map(|lane| std::mem::take(&mut lane.summary));
        let own = own.fold(Summary { wants_checkpoint, ..Summary::default() }, Summary::add);
        let all = shelves.site.gather(own)?.into_iter().fold(Summary::default(), Summary::add);

        let ledger = &mut self.ledger;
        for (shard, lane) in ledger.shards.iter_mut().zip(lanes) {
            if !seeks_goal {
                shard.layers.clear();
            }
            shard.layers.push(lane.layer);
            shard.seen = lane.seen;
        }
        ledger.sizes.push(all.states);
        ledger.goals += all.goals;
        ledger.least_cost = all.least_cost.unwrap_or(u64::MAX);
        ledger.best = ledger.best.take().into_iter().chain(all.best).min().filter(|_| seeks_goal);
        shelves.folder.iter().try_for_each(WorkFolder::drop_scratch)?;
        if all.wants_checkpoint {
            self.checkpoint()?;
        }
        Ok(all.states)
    }

    /// Where costs differ, a state can be in several layers.
    fn distinct_states(&self) -> Result<u64, Stop> {
        if !self.shelves.shape.has_cost {
            return Ok(self.ledger.sizes.iter().sum());
        }
        let merged = |shard: &Shard| self.shelves.merge(shard.layers.clone(), &[], Volume::Scratch, &mut |_| Ok(()));
        let own = self.ledger.shards.iter().try_fold(0, |sum, shard| merged(shard).map(|run| sum + run.records))?;
        Ok(self.shelves.site.gather(own)?.into_iter().sum())
    }

    fn resume(&mut self) -> Result<(), Stop> {
        let own = self.shelves.folder.as_ref().map_or(Ok(Vec::new()), WorkFolder::checkpoints)?;
        let all = self.shelves.site.gather(own)?;
        let common = all[0].iter().filter(|depth| all.iter().all(|depths| depths.contains(depth))).max();
        if let Some((folder, &depth)) = self.shelves.folder.as_ref().zip(common) {
            self.ledger = folder.load(depth)?;
            self.saved = self.ledger.sizes.len();
        } else if all.iter().flatten().any(|&depth| depth > 0) {
            let trouble = Diagnostic::new(Code::File, "some hosts have layers of this search, but no layer is on all");
            let help = "give each the `--work-dir` that it had, or delete those folders to start afresh";
            return Err(self.shelves.site.fail(Stop::Disk, trouble.help(help)));
        }
        self.drop_stale_files()
    }

    /// The one before is kept until every host has the new one.
    fn checkpoint(&mut self) -> Result<(), Stop> {
        let began = Instant::now();
        self.save()?;
        self.drop_stale_files()?;
        (self.saved_at, self.interval) = (Instant::now(), CHECKPOINT_INTERVAL.max(10 * began.elapsed()));
        Ok(())
    }

    fn save(&mut self) -> Result<(), Stop> {
        if let Some(folder) = self.shelves.folder.as_ref().filter(|_| self.saved < self.ledger.sizes.len()) {
            folder.save(self.ledger.sizes.len() as u64 - 1, &self.ledger)?;
            self.saved = self.ledger.sizes.len();
        }
        Ok(())
    }

    /// Waits until all hosts have the last checkpoint in hand.
    fn drop_stale_files(&self) -> Result<(), Stop> {
        self.shelves.site.gather(0_u64)?;
        let runs = self.ledger.shards.iter().flat_map(|shard| shard.layers.iter().chain(&shard.seen));
        let (checkpoint, volumes) =
            ((self.saved as u64).checked_sub(1), runs.flat_map(Run::volumes).collect::<BTreeSet<_>>());
        self.shelves.folder.iter().try_for_each(|folder| folder.keep_only(checkpoint, &volumes))
    }
}

impl Drop for Layered<'_> {
    /// Keeps the layers that were finished since the last checkpoint. A failure is told by the site.
    fn drop(&mut self) {
        let _ = self.shelves.folder.iter().try_for_each(WorkFolder::drop_scratch);
        if self.is_worth_saving {
            let _ = self.save();
        }
    }
}

fn summarise(shape: Shape, records: &[u64], goals: &[usize], moves: usize) -> Summary {
    let cheapest = goals.iter().map(|&index| shape.words().nth(records, index)).min_by_key(|record| shape.cost(record));
    let priced = if shape.has_cost { records } else { &records[..records.len().min(shape.words())] };
    Summary {
        states: (records.len() / shape.words()) as u64,
        goals: goals.len() as u64,
        least_cost: priced.chunks_exact(shape.words()).map(|record| shape.cost(record)).min(),
        best: cheapest.map(|record| Goal { cost: shape.cost(record), moves, record: record.to_vec() }),
        wants_checkpoint: false,
    }
}

/// What the layer after this one must be compared with.
fn remembered(
    shelves: &Shelves,
    recurrence: Recurrence,
    seen: &[Run],
    layer: &Run,
    volume: Volume,
) -> Result<Vec<Run>, Stop> {
    /// Each takes a reader; from so many on, the shorter half are merged.
    const MOST_RUNS: usize = 16;
    let mut runs: Vec<Run> = match recurrence {
        Recurrence::Never => Vec::new(),
        Recurrence::LastTwo => seen.last().into_iter().chain([layer]).cloned().collect(),
        Recurrence::Anywhere => seen.iter().chain([layer]).filter(|run| run.records > 0).cloned().collect(),
    };
    if runs.len() >= MOST_RUNS {
        runs.sort_by_key(|run| std::cmp::Reverse(run.records));
        let shorter = runs.split_off(MOST_RUNS / 2);
        runs.push(shelves.merge(shorter, &[], volume, &mut |_| Ok(()))?);
    }
    Ok(runs)
}

/// A fingerprint of how states are packed, taken from the space's behaviour: the states along a fixed random walk.
fn probe(problem: &Problem, budget: &Budget) -> Result<Fingerprint, Stop> {
    const STEPS: u64 = 256;
    let (words, mut expander) = (problem.space.words(), problem.space.expander(budget));
    let (mut state, mut successors) = (problem.start.to_vec(), super::Successors::default());
    let mut print = fingerprint(&[env!("CARGO_PKG_VERSION").as_bytes()]);
    for _ in 0..STEPS {
        print = fingerprint(&[&print, &state.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>()]);
        successors.clear();
        match expander.expand(&state, &mut successors) {
            // It may lie beyond where the search ends.
            Err(Stop::Fault) => break,
            expanded => expanded?,
        }
        let next = usize::from(print[0]).checked_rem(successors.sources.len());
        state = next.map_or(problem.start, |next| words.nth(&successors.states, next)).to_vec();
    }
    Ok(print)
}
