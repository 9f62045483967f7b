//! Expands a layer, and partitions the successors: each ends in a sorted run on the host and shard that own its state.

use super::SHARDS;
use super::records::Shape;
use super::runs::{MERGING_BYTES, Reader, Run, Shelves, take_word};
use crate::host::{Budget, Reservation, Resources, Stop, Volume};
use crate::search::{Expander, Space, Successors, Width, with_width};

/// What one task makes in a round: about what a core's cache holds with ease.
const TASK_WORDS: usize = 1 << 13;
const LEAST_BUFFER_WORDS: usize = 2 * TASK_WORDS;
const ROUNDS_PER_EXCHANGE: usize = 32;
/// A last run this short is not worth a file.
const SHORT_RUN_WORDS: usize = 1 << 10;

/// Which of all hosts' shards owns a state. Files and hosts rely on this, so it is no library's hash.
#[inline(always)]
fn owner(state: &[u64], shards: usize) -> usize {
    // Close neighbours in sorted order stay together, which keeps their differences small.
    const NEIGHBOUR_BITS: u32 = 10;
    let mix = |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (last, rest) = (state[state.len() - 1], &state[..state.len() - 1]);
    let hash = mix(rest.iter().copied().fold(0, mix), last >> NEIGHBOUR_BITS);
    (((mix(hash, 0) >> 32) * shards as u64) >> 32) as usize
}

/// A space's moves and goals, on records.
pub struct Stepper<'a> {
    shape: Shape,
    budget: &'a Budget,
    expander: Box<dyn Expander + 'a>,
    successors: Successors,
    records: Vec<u64>,
    states: Vec<u64>,
    /// The state in which it has met an error of the rules.
    pub faulty: Option<Vec<u64>>,
}

impl<'a> Stepper<'a> {
    pub fn new(space: &'a dyn Space, shelves: &Shelves<'a>) -> Stepper<'a> {
        let (shape, expander) = (shelves.shape, space.expander(shelves.budget));
        let successors = if shape.has_cost { Successors::priced() } else { Successors::default() };
        Stepper {
            shape,
            budget: shelves.budget,
            expander,
            successors,
            records: Vec::new(),
            states: Vec::new(),
            faulty: None,
        }
    }

    /// How many records to expand at once.
    pub fn batch(&self) -> usize {
        (256 / self.shape.words()).max(1)
    }

    fn find_fault(&mut self, stop: Stop, records: &[u64]) {
        let mut states = records.chunks_exact(self.shape.words()).map(|record| &record[..self.shape.state_words]);
        let is_faulty = |state: &&[u64]| {
            let tried =
                self.expander.is_goal(state).and_then(|_| self.expander.expand(state, &mut Successors::default()));
            tried == Err(Stop::Fault)
        };
        if stop == Stop::Fault {
            self.faulty = states.find(is_faulty).map(<[u64]>::to_vec);
        }
    }

    /// The successors, and the index of the record that each came from.
    pub fn expand(&mut self, records: &[u64]) -> Result<(&[u64], &[u32]), Stop> {
        let shape = self.shape;
        self.successors.clear();
        let expanded = self.expander.expand(states_of(shape, records, &mut self.states), &mut self.successors);
        expanded.inspect_err(|&stop| self.find_fault(stop, records))?;
        self.budget.tally(records.len() / shape.words(), self.successors.sources.len());
        if !shape.has_cost {
            return Ok((&self.successors.states, &self.successors.sources));
        }
        self.records.clear();
        for ((state, price), &source) in self.successors.with_prices(shape.state_words).zip(&self.successors.sources) {
            self.records.extend_from_slice(state);
            self.records.push(shape.cost(shape.words().nth(records, source as usize)).saturating_add(price.cost));
        }
        Ok((&self.records, &self.successors.sources))
    }

    /// The indices of the goals among the records.
    pub fn goals(&mut self, records: &[u64]) -> Result<Vec<usize>, Stop> {
        let (states, mut goals) = (states_of(self.shape, records, &mut self.states), Vec::new());
        let tested = self.expander.goals(states, self.shape.state_words, &mut goals);
        tested.inspect_err(|&stop| self.find_fault(stop, records)).map(|()| goals)
    }
}

fn states_of<'s>(shape: Shape, records: &'s [u64], states: &'s mut Vec<u64>) -> &'s [u64] {
    if !shape.has_cost {
        return records;
    }
    states.clear();
    states.extend(records.chunks_exact(shape.words()).flat_map(|record| &record[..shape.state_words]));
    states
}

fn working_memory(resources: &Resources) -> usize {
    resources.threads.min(SHARDS) * MERGING_BYTES + SHARDS * 3 * 8 * TASK_WORDS
}

/// The bytes that making a layer takes on one host, however little there is.
pub fn least_memory(resources: &Resources) -> usize {
    working_memory(resources) + 2 * SHARDS * 8 * LEAST_BUFFER_WORDS
}

/// Gathers successors until they are worth sorting: a buffer for each shard of each host.
pub struct Partition {
    buffers: Vec<Buffer>,
    buffer_words: usize,
    _memory: Reservation,
}

#[derive(Default)]
struct Buffer {
    records: Vec<u64>,
    runs: Vec<Run>,
}

/// Expands one shard.
struct Task<'t, 'a> {
    reader: Reader<'t>,
    stepper: &'t mut Stepper<'a>,
    by_owner: Vec<Vec<u64>>,
    is_done: bool,
}

impl Partition {
    /// Takes most of the memory that is free, up to the size from which longer runs save nothing.
    pub fn new(shelves: &Shelves) -> Result<Partition, Stop> {
        let (resources, owners) = (&shelves.budget.resources, SHARDS * shelves.site.hosts());
        let threads = resources.threads.min(SHARDS);
        let free = resources.memory_limit().saturating_sub(resources.memory_used()).min(1 << 30) as usize;
        let (share, most_words) = match (&shelves.folder, shelves.site.hosts()) {
            (Some(_), 1) => (free / 8 * 7, 1 << 22),
            // The runs for other hosts wait in memory until they are sent.
            (Some(_), _) => (free / 2, 1 << 22),
            (None, _) => (free / 3, 1 << 17),
        };
        let buffers = owners + threads * shelves.shape.scratch_factor();
        let buffer_words =
            (share.saturating_sub(working_memory(resources)) / 8 / buffers).clamp(LEAST_BUFFER_WORDS, most_words);
        // Below that, a search goes on with the least that it can, since it was given a disk for want of memory.
        let memory = shelves.budget.reserve((working_memory(resources) + buffers * buffer_words * 8).min(share))?;
        Ok(Partition { buffers: (0..owners).map(|_| Buffer::default()).collect(), buffer_words, _memory: memory })
    }

    /// For each of this host's shards, the runs that hold its share of the first layer.
    pub fn seed(&mut self, shelves: &Shelves, record: &[u64]) -> Result<Vec<Vec<Run>>, Stop> {
        let owner = owner(&record[..shelves.shape.state_words], self.buffers.len());
        if owner / SHARDS == shelves.site.own() {
            self.buffers[owner].records.extend_from_slice(record);
        }
        self.finish(shelves)
    }

    /// The same for the successors of all hosts' layers, but for those that cost `bound` or more.
    pub fn expand(
        &mut self,
        shelves: &Shelves,
        layer: &[&Run],
        steppers: &mut [Stepper],
        bound: Option<u64>,
    ) -> Result<Vec<Vec<Run>>, Stop> {
        let by_owner = vec![Vec::new(); self.buffers.len()];
        let task = |(run, stepper)| Task {
            reader: Reader::new(shelves, run),
            stepper,
            by_owner: by_owner.clone(),
            is_done: false,
        };
        let mut tasks: Vec<Task> = layer.iter().copied().zip(steppers).map(task).collect();
        loop {
            for _ in 0..ROUNDS_PER_EXCHANGE {
                tasks.retain(|task| !task.is_done);
                if tasks.is_empty() {
                    break;
                }
                shelves.budget.for_each(&mut tasks, &|_, task| task.work(shelves.shape, bound))?;
                self.absorb(shelves, &tasks.iter().map(|task| &task.by_owner[..]).collect::<Vec<_>>())?;
                shelves.check()?;
                if self.has_runs_to_send(shelves.site.own()) {
                    break;
                }
            }
            if !self.exchange(shelves, !tasks.is_empty())? {
                return self.finish(shelves);
            }
        }
    }

    fn has_runs_to_send(&self, own: usize) -> bool {
        self.buffers.iter().enumerate().any(|(owner, buffer)| owner / SHARDS != own && !buffer.runs.is_empty())
    }

    fn absorb(&mut self, shelves: &Shelves, by_task: &[&[Vec<u64>]]) -> Result<(), Stop> {
        let buffer_words = self.buffer_words;
        shelves.budget.for_each(&mut self.buffers, &|owner, buffer| {
            for records in by_task.iter().map(|by_owner| &by_owner[owner]) {
                if buffer.records.len() + records.len() > buffer_words {
                    buffer.close(shelves, owner)?;
                }
                if buffer.records.len() + records.len() > SHORT_RUN_WORDS {
                    buffer.records.reserve_exact(buffer_words.saturating_sub(buffer.records.len()));
                }
                buffer.records.extend_from_slice(records);
            }
            Ok(())
        })
    }

    /// Sends the runs that are other hosts', and takes in theirs. Returns whether any host has more to expand.
    fn exchange(&mut self, shelves: &Shelves, has_more: bool) -> Result<bool, Stop> {
        let own = shelves.site.own();
        let mut parcels = vec![vec![u8::from(has_more)]; shelves.site.hosts()];
        for (owner, buffer) in self.buffers.iter_mut().enumerate().filter(|(owner, _)| owner / SHARDS != own) {
            for run in buffer.runs.drain(..) {
                parcels[owner / SHARDS].extend(((owner % SHARDS) as u64).to_le_bytes());
                run.pack(&mut parcels[owner / SHARDS]);
            }
        }
        let mut any_has_more = false;
        for parcel in shelves.site.exchange(parcels)? {
            let (&has_more, mut rest) = parcel.split_first().ok_or(Stop::Host)?;
            any_has_more |= has_more != 0;
            while !rest.is_empty() {
                let shard = take_word(&mut rest)? as usize % SHARDS;
                self.buffers[own * SHARDS + shard].runs.push(shelves.unpack(&mut rest)?);
            }
        }
        Ok(any_has_more)
    }

    fn finish(&mut self, shelves: &Shelves) -> Result<Vec<Vec<Run>>, Stop> {
        shelves.budget.for_each(&mut self.buffers, &|owner, buffer| buffer.close(shelves, owner))?;
        self.exchange(shelves, false)?;
        let own = &mut self.buffers[shelves.site.own() * SHARDS..][..SHARDS];
        Ok(own.iter_mut().map(|buffer| std::mem::take(&mut buffer.runs)).collect())
    }
}

impl Buffer {
    fn close(&mut self, shelves: &Shelves, owner: usize) -> Result<(), Stop> {
        if !self.records.is_empty() {
            let is_stored = owner / SHARDS == shelves.site.own() && self.records.len() > SHORT_RUN_WORDS;
            self.runs.push(shelves.sort_into_run(&mut self.records, is_stored.then_some(Volume::Scratch))?);
        }
        Ok(())
    }
}

impl Task<'_, '_> {
    fn work(&mut self, shape: Shape, bound: Option<u64>) -> Result<(), Stop> {
        let (by_owner, mut made) = (&mut self.by_owner[..], 0);
        by_owner.iter_mut().for_each(Vec::clear);
        while made < TASK_WORDS && !self.is_done {
            let records = self.reader.next(self.stepper.batch())?;
            self.is_done = records.is_empty();
            let successors = self.stepper.expand(records)?.0;
            made += records.len() + successors.len();
            with_width!(shape.words(), |width| for record in successors.chunks_exact(width.words()) {
                if !shape.has_cost {
                    by_owner[owner(&record[..width.words()], by_owner.len())]
                        .extend_from_slice(&record[..width.words()]);
                } else if bound.is_none_or(|bound| shape.cost(record) < bound) {
                    by_owner[owner(&record[..shape.state_words], by_owner.len())].extend_from_slice(record);
                }
            });
        }
        Ok(())
    }
}
