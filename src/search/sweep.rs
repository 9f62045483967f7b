//! Breadth-first layers from one end.
//!
//! A layer is expanded in rounds. First each task expands a slice of it and sorts the successors by shard; then each
//! shard takes its own from the tasks, in their order. Neither the slices nor the shards depend on the number of
//! threads, and so neither does anything that is found.

use super::coded::Stored;
use super::lanes::{Lane, Visited};
use super::seen::{self, SHARDS, SOURCE_BITS, Scheme, Shard};
use super::{Coding, Expander, Ranking, Seen, Space, Successors, Width, with_width};
use crate::host::{Budget, Reservation, Stop};

/// How many states a search has seen when it turns from one table to shards.
#[derive(Clone, Copy)]
pub struct Sharding(pub u64);

/// The words of candidates that one task should make in a round: about what a core's cache holds with ease.
const TASK_WORDS: usize = 1 << 14;
/// A bit for each rank takes no more memory than a hash table once this share of the ranks is in use.
const RANKS_PER_STATE: u64 = 256;

/// What a sweep is looking for.
#[derive(Clone, Copy)]
pub enum Aim<'s, 'a> {
    Goals,
    Meeting(&'s Sweep<'a>),
}

pub struct Sweep<'a> {
    space: Stored<'a>,
    budget: &'a Budget,
    words: usize,
    sharding: Sharding,
    scheme: Scheme<'a>,
    shards: Vec<Lane<'a>>,
    tasks: Vec<Task<'a>>,
    task_states: usize,
    /// Every layer in turn if paths are kept or states are wide, and otherwise the last two.
    states: Vec<u64>,
    /// For each state, its parent's index within the layer before.
    parents: Option<Vec<u32>>,
    /// The index of each layer's first state, and last that of the layer being made.
    starts: Vec<usize>,
    /// States that have been dropped from the front of `states`.
    dropped: usize,
    memory: Reservation,
}

struct Task<'a> {
    expander: Box<dyn Expander + 'a>,
    successors: Successors,
    ranks: Vec<u64>,
    by_shard: [Vec<u64>; SHARDS],
    /// Of this round: the successors, with those that were left out, and whether there may be a goal among them.
    made: usize,
    may_have_goals: bool,
}

impl<'a> Sweep<'a> {
    /// The seeds must differ from each other.
    pub fn new(
        space: &'a dyn Space,
        seeds: &[u64],
        keeps_paths: bool,
        sharding: Sharding,
        budget: &'a Budget,
    ) -> Result<Sweep<'a>, Stop> {
        let (words, scheme) = (space.words(), Scheme::Hashed { shards: 1 });
        let count = seeds.len() / words;
        let mut sweep = Sweep {
            space: Stored { space, coding: None },
            budget,
            words,
            sharding,
            scheme,
            shards: Vec::new(),
            tasks: Vec::new(),
            task_states: 4,
            states: seeds.to_vec(),
            parents: keeps_paths.then(|| vec![0; count]),
            starts: vec![0, count],
            dropped: 0,
            memory: budget.reserve(0)?,
        };
        sweep.adopt(scheme)?;
        sweep.insert(seeds)?;
        Ok(sweep)
    }

    pub fn space(&self) -> Stored<'a> {
        self.space
    }

    /// The space's coding, if the search is large enough to gain by it and every seed has a code.
    pub fn coding(&self) -> Option<&'a dyn Coding> {
        if self.space.coding.is_some() || self.parents.is_none() || matches!(self.scheme, Scheme::Ranked(_)) {
            return None;
        }
        let (coding, seeds) = (self.space.space.coding()?, &self.states[..self.starts[1] * self.words]);
        let (mut codes, mut decoded) = (Vec::new(), Vec::new());
        coding.encode(seeds, &mut codes);
        coding.decode(&codes, &mut decoded);
        (decoded == seeds).then_some(coding)
    }

    /// Keeps the codes of the states from now on. Only between layers.
    pub fn encode(&mut self, coding: &'a dyn Coding) -> Result<(), Stop> {
        self.tasks.clear();
        self.shards.clear();
        let mut codes = Vec::new();
        coding.encode(&self.states, &mut codes);
        (self.states, self.words, self.space.coding) = (Vec::new(), coding.words(), Some(coding));
        self.adopt(self.scheme)?;
        self.insert(&codes)?;
        self.states = codes;
        self.memory.set(0)?;
        self.reserve(0)
    }

    /// The number of complete layers after the seeds.
    pub fn depth(&self) -> usize {
        self.starts.len() - 2
    }

    pub fn layer_sizes(&self) -> impl Iterator<Item = u64> {
        self.starts.windows(2).map(|ends| (ends[1] - ends[0]) as u64)
    }

    pub fn seen(&self) -> u64 {
        (self.dropped + self.states.len() / self.words) as u64
    }

    /// The index of the last complete layer's first state, and its states.
    pub fn frontier(&self) -> (usize, &[u64]) {
        let (first, end) = (self.starts[self.depth()], self.starts[self.depth() + 1]);
        (first, &self.states[(first - self.dropped) * self.words..(end - self.dropped) * self.words])
    }

    /// Once states are ranked: the ranking, and a bit for each rank that says whether it was seen.
    pub fn ranks(&self) -> Option<(&'a dyn Ranking, impl Iterator<Item = u64>)> {
        let Scheme::Ranked(ranking) = self.scheme else { return None };
        Some((ranking, seen::joined(self.shards.iter().map(|lane| &lane.shard).collect())))
    }

    /// The states from the one with this index back to a seed.
    pub fn path_back(&self, mut index: usize) -> Vec<Vec<u64>> {
        let parents = self.parents.as_ref().expect("this sweep keeps paths");
        let mut path = vec![self.words.nth(&self.states, index).to_vec()];
        for layer in (0..self.starts.partition_point(|&start| start <= index) - 1).rev() {
            index = self.starts[layer] + parents[index] as usize;
            path.push(self.words.nth(&self.states, index).to_vec());
        }
        path
    }

    /// The index of a state that is in one of the latest layers.
    pub fn index_of(&self, state: &[u64]) -> usize {
        self.states
            .chunks_exact(self.words)
            .rposition(|other| self.words.equal(other, state))
            .expect("the state was seen")
    }

    pub fn visited(&self) -> Visited<'_, 'a> {
        Visited { words: self.words, scheme: self.scheme, lanes: &self.shards, stored: &self.states }
    }

    fn has_wide_states(&self) -> bool {
        matches!(self.shards[0].shard, Shard::Wide(_))
    }

    /// Makes the next layer. `hit` is told the index of each new state that is aimed at, and may end the work.
    pub fn advance(&mut self, aim: Aim<'_, 'a>, hit: &mut dyn FnMut(usize) -> bool) -> Result<(), Stop> {
        let (first, end) = (self.starts[self.depth()], self.starts[self.depth() + 1]);
        if u32::try_from(end - first).is_err() {
            return Err(Stop::Memory);
        }
        let mut next = first;
        while next < end {
            self.choose_scheme()?;
            let count = (end - next).min(self.task_states * self.scheme.shards());
            let tasks = self.expand(next - self.dropped, count)?;
            self.admit(tasks, aim)?;
            let (before, hits) = (self.seen(), self.keep_fresh(next - first, count)?);
            if hits.into_iter().any(&mut *hit) {
                self.budget.note((self.seen() - before) as usize);
                return Ok(());
            }
            self.budget.count((self.seen() - before) as usize)?;
            next += count;
        }
        self.starts.push(self.seen() as usize);
        if self.parents.is_none() && !self.has_wide_states() {
            self.states.drain(..(end - self.dropped) * self.words);
            self.dropped = end;
        }
        if let Scheme::Ranked(_) = self.scheme {
            self.cluster(end - self.dropped);
        }
        Ok(())
    }

    /// Appends the new states of a round, which had so many sources from one of the layer on. Gives the hits' indices.
    fn keep_fresh(&mut self, first_source: usize, sources: usize) -> Result<Vec<usize>, Stop> {
        let (words, first, mut hits) = (self.words, self.seen() as usize, Vec::new());
        let fresh: usize = self.shards.iter().map(|lane| lane.states.len()).sum();
        self.reserve(fresh)?;
        let source = |candidate: &[u64]| (candidate[0] & ((1 << SOURCE_BITS) - 1)) as usize;
        if !matches!(self.scheme, Scheme::Hashed { shards: 2.. }) {
            for lane in &mut self.shards {
                let index = self.dropped + self.states.len() / words;
                if let Shard::Wide(arena) = &mut lane.shard {
                    arena.number(words, &lane.fresh, index..)?;
                }
                self.states.extend_from_slice(&lane.states);
                if let Some(parents) = &mut self.parents {
                    parents.extend(lane.fresh.chunks_exact(words + 1).map(|own| (first_source + source(own)) as u32));
                }
                hits.extend(lane.hits.iter().map(|offset| index + offset));
            }
            return Ok(hits);
        }

        // Back into the order of their sources. Neighbours are then alike, and so are expanded and found again sooner.
        let mut places = vec![0; sources];
        for lane in &self.shards {
            lane.fresh.chunks_exact(words + 1).for_each(|candidate| places[source(candidate)] += 1);
        }
        if let Some(parents) = &mut self.parents {
            for (&count, parent) in places.iter().zip(first_source as u32..) {
                parents.extend(std::iter::repeat_n(parent, count));
            }
        }
        places.iter_mut().fold(first, |start, place| start + std::mem::replace(place, start));
        self.states.resize(self.states.len() + fresh, 0);
        let mut indices = Vec::new();
        for lane in &mut self.shards {
            indices.clear();
            with_width!(words, |width| for candidate in lane.fresh.chunks_exact(width.words() + 1) {
                let place = &mut places[source(candidate)];
                self.states[(*place - self.dropped) * width.words()..][..width.words()]
                    .copy_from_slice(&candidate[1..]);
                indices.push(std::mem::replace(place, *place + 1));
            });
            if let Shard::Wide(arena) = &mut lane.shard {
                arena.number(words, &lane.fresh, indices.iter().copied())?;
            }
            hits.extend(lane.hits.iter().map(|&offset| indices[offset]));
        }
        Ok(hits)
    }

    /// Groups the newest layer by its states' first bits. Those decide the highest part of a rank, and most moves
    /// leave them alone, so a round then touches little enough of the bit array to keep it in the cache.
    fn cluster(&mut self, first: usize) {
        const GROUPS: usize = 1 << 12;
        let layer = &mut self.states[first * self.words..];
        let count = layer.len() / self.words;
        // It only saves time, so it is left out where memory is short.
        let Some(_memory) = self.budget.reserve(layer.len() * 8 + count * 4).ok().filter(|_| count >= 8 * GROUPS)
        else {
            return;
        };
        let (unsorted, mut places) = (layer.to_vec(), [0_u32; GROUPS]);
        let mut parents = self.parents.as_mut().map(|parents| (parents[first..].to_vec(), &mut parents[first..]));
        with_width!(self.words, |width| {
            unsorted.chunks_exact(width.words()).for_each(|state| places[state[0] as usize % GROUPS] += 1);
            places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
            for (index, state) in unsorted.chunks_exact(width.words()).enumerate() {
                let next = &mut places[state[0] as usize % GROUPS];
                let place = std::mem::replace(next, *next + 1) as usize;
                layer[place * width.words()..][..width.words()].copy_from_slice(state);
                if let Some((unsorted, parents)) = &mut parents {
                    parents[place] = unsorted[index];
                }
            }
        })
    }

    fn reserve(&mut self, more_words: usize) -> Result<(), Stop> {
        let buffers = self.tasks.len() * TASK_WORDS * 8 * 6;
        let words = self.states.len() + more_words;
        let parents = if self.parents.is_some() { words / self.words * 4 } else { 0 };
        self.memory.cover(words * 8 + parents + self.starts.len() * 8 + buffers)?;
        self.states.try_reserve(more_words).map_err(|_| Stop::Memory)
    }

    /// Expands so many states from an index, and returns the number of tasks that took.
    fn expand(&mut self, from: usize, count: usize) -> Result<usize, Stop> {
        let (words, scheme, size) = (self.words, self.scheme, self.task_states);
        let tasks = count.div_ceil(size);
        while self.tasks.len() < tasks {
            let (expander, (successors, ranks, by_shard)) = (self.space.expander(self.budget), Default::default());
            self.tasks.push(Task { expander, successors, ranks, by_shard, made: 0, may_have_goals: false });
        }
        let states = &self.states[from * words..][..count * words];
        let visited = Visited { words, scheme, lanes: &self.shards, stored: &self.states };
        self.budget.for_each(&mut self.tasks[..tasks], &|index, task| {
            const BATCH: usize = 256;
            task.by_shard[..scheme.shards()].iter_mut().for_each(Vec::clear);
            (task.made, task.may_have_goals) = (0, false);
            let own = &states[index * size * words..states.len().min((index + 1) * size * words)];
            for (batch, states) in own.chunks(BATCH * words).enumerate() {
                task.successors.clear();
                let expansion = task.expander.expand_unseen(states, &visited, &mut task.successors)?;
                let made = task.successors.sources.len() + expansion.left_out;
                task.made += made;
                task.may_have_goals |= expansion.may_have_goals;
                self.budget.tally(states.len() / words, made);
                task.sort(scheme, words, index * size + batch * BATCH);
            }
            Ok(())
        })?;
        let made: usize = self.tasks[..tasks].iter().map(|task| task.made * (words + 1)).sum();
        let fitting = (TASK_WORDS * count / made.max(1)).min(self.budget.stride(TASK_WORDS));
        self.task_states = fitting.clamp(1, size * 4);
        Ok(tasks)
    }

    fn admit(&mut self, tasks: usize, aim: Aim<'_, 'a>) -> Result<(), Stop> {
        let (words, space, budget, tasks) = (self.words, self.space, self.budget, &self.tasks[..tasks]);
        let by_task: Vec<&[Vec<u64>]> = tasks.iter().map(|task| &task.by_shard[..]).collect();
        let (stored, may_have_goals) = (&self.states, tasks.iter().any(|task| task.may_have_goals));
        let work = |shard: usize, lane: &mut Lane<'a>| {
            lane.fresh.clear();
            lane.states.clear();
            lane.hits.clear();
            for by_shard in &by_task {
                lane.shard.admit(words, &by_shard[shard], stored, &mut lane.fresh)?;
            }
            with_width!(words, |width| for candidate in lane.fresh.chunks_exact(width.words() + 1) {
                lane.states.extend_from_slice(&candidate[1..=width.words()]);
            });
            match aim {
                _ if lane.states.is_empty() => {}
                Aim::Goals if !may_have_goals => {}
                Aim::Goals => lane.expander.get_or_insert_with(|| space.expander(budget)).goals(
                    &lane.states,
                    words,
                    &mut lane.hits,
                )?,
                Aim::Meeting(other) => other.visited().members(&lane.states, &mut lane.hits),
            }
            Ok(())
        };
        match tasks.len() {
            1 => self.shards.iter_mut().enumerate().try_for_each(|(shard, lane)| work(shard, lane)),
            _ => budget.for_each(&mut self.shards, &work),
        }
    }

    /// Moves on from one hash table to shards, and from those to a bit for each rank, as the search grows.
    fn choose_scheme(&mut self) -> Result<(), Stop> {
        let Scheme::Hashed { shards } = self.scheme else { return Ok(()) };
        if self.seen() < self.sharding.0 {
            return Ok(());
        }
        let affordable = |ranking: &&dyn Ranking| self.budget.resources.could_hold(ranking.size() / 8 * 3);
        match self.space.ranking(self.seen().saturating_mul(RANKS_PER_STATE)).filter(affordable) {
            Some(ranking) => self.adopt(Scheme::Ranked(ranking)),
            None if shards == 1 => self.adopt(Scheme::Hashed { shards: SHARDS }),
            None => Ok(()),
        }
    }

    fn adopt(&mut self, scheme: Scheme<'a>) -> Result<(), Stop> {
        let lanes = (0..scheme.shards()).map(|_| {
            let (expander, fresh, states, hits) = Default::default();
            Ok(Lane { shard: scheme.empty_shard(self.words, self.budget)?, expander, fresh, states, hits })
        });
        let lanes = lanes.collect::<Result<_, Stop>>()?;
        // Half way through, the set would be wrong: so the room that the move needs is made sure of first.
        let room = if let Scheme::Hashed { .. } = scheme { self.seen() as usize * self.words * 8 * 12 } else { 0 };
        drop(self.budget.reserve(room)?);
        let old = std::mem::replace(&mut self.shards, lanes);
        self.scheme = scheme;
        if let Some(Lane { shard: Shard::Wide(_), .. }) = old.first() {
            drop(old);
            let states = std::mem::take(&mut self.states);
            let inserted = self.insert(&states);
            self.states = states;
            return inserted;
        }
        old.into_iter().try_for_each(|lane| match lane.shard {
            Shard::Narrow(table) => self.insert(&table.into_states(self.words)),
            Shard::Wide(_) => unreachable!("the shards are all of one kind"),
        })
    }

    /// Wide states must be all of the sweep's, in their order.
    fn insert(&mut self, states: &[u64]) -> Result<(), Stop> {
        const BATCH: usize = 1 << 12;
        let (mut ranks, mut addresses) = (Vec::new(), Vec::new());
        let mut by_shard = vec![Vec::new(); self.shards.len()];
        for (batch, states) in states.chunks(self.words * BATCH).enumerate() {
            self.scheme
                .address(self.words, states, &mut ranks, |nth, shard, place| addresses.push((nth, shard, place)));
            for (nth, shard, place) in addresses.drain(..) {
                match &mut self.shards[shard].shard {
                    Shard::Wide(arena) => arena.insert(place << SOURCE_BITS, batch * BATCH + nth)?,
                    Shard::Narrow(_) => self.words.append_tagged(
                        &mut by_shard[shard],
                        place << SOURCE_BITS,
                        self.words.nth(states, nth),
                    ),
                }
            }
            for (lane, candidates) in self.shards.iter_mut().zip(&mut by_shard) {
                lane.fresh.clear();
                lane.shard.admit(self.words, candidates, &[], &mut lane.fresh)?;
                candidates.clear();
            }
        }
        Ok(())
    }
}

impl Task<'_> {
    fn sort(&mut self, scheme: Scheme, words: usize, first_source: usize) {
        let Task { successors: Successors { states, sources, .. }, ranks, by_shard, .. } = self;
        let (states, sources) = (&states[..], &sources[..]);
        let tag = |place: u64, source: u32| place << SOURCE_BITS | (first_source as u64 + u64::from(source));
        if scheme.shards() == 1 {
            // Each candidate's place in the list is known, so no write waits for the one before.
            let start = by_shard[0].len();
            by_shard[0].resize(start + states.len() + sources.len(), 0);
            return with_width!(words, |width| {
                let candidates = by_shard[0][start..].chunks_exact_mut(width.words() + 1);
                for ((candidate, state), &source) in candidates.zip(states.chunks_exact(width.words())).zip(sources) {
                    candidate[0] = tag(width.hash(state) >> SOURCE_BITS, source);
                    candidate[1..].copy_from_slice(state);
                }
            });
        }
        with_width!(words, |width| scheme.address(
            width,
            states,
            ranks,
            #[inline(always)]
            |index, shard, place| {
                width.append_tagged(
                    &mut by_shard[shard % SHARDS],
                    tag(place, sources[index]),
                    width.nth(states, index),
                );
            }
        ))
    }
}
