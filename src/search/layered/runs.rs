//! Sorted, compressed runs of records, in memory or on disk, and their merging.

use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::coding::{self, PADDING};
use super::records::{Scratch, Shape};
use crate::host::{Budget, Extent, Reservation, Site, Stop, Volume, WorkFolder};

const BLOCK_BYTES: usize = 1 << 15;
/// What a reader keeps decoded.
const WINDOW_WORDS: usize = 1 << 11;
/// The most runs that are merged at once.
const FAN_IN: usize = 32;
/// What one thread holds while it merges: each run's block and window, their sum, and the scratch to sort that.
pub const MERGING_BYTES: usize = FAN_IN * (2 * BLOCK_BYTES + 5 * 8 * WINDOW_WORDS);

/// Records in order, each with a state of its own.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Run {
    blocks: Vec<Block>,
    pub records: u64,
}

#[derive(Clone, Serialize, Deserialize)]
enum Block {
    Stored(Extent),
    #[serde(skip)]
    Held(Arc<(Vec<u8>, Reservation)>),
}

impl Run {
    pub fn volumes(&self) -> impl Iterator<Item = Volume> {
        self.blocks
            .iter()
            .filter_map(|block| if let Block::Stored(extent) = block { Some(extent.volume) } else { None })
    }

    /// For another host: the number of records and of blocks, and each block after its length.
    pub fn pack(&self, parcel: &mut Vec<u8>) {
        parcel.extend([self.records, self.blocks.len() as u64].map(u64::to_le_bytes).as_flattened());
        for block in &self.blocks {
            let Block::Held(held) = block else { unreachable!("what is sent is never stored") };
            parcel.extend((held.0.len() as u64).to_le_bytes());
            parcel.extend_from_slice(&held.0);
        }
    }
}

pub fn take_word(parcel: &mut &[u8]) -> Result<u64, Stop> {
    let (word, rest) = parcel.split_first_chunk().ok_or(Stop::Host)?;
    *parcel = rest;
    Ok(u64::from_le_bytes(*word))
}

/// Where runs are kept. A run is written to a volume if one is named and there is a folder, and otherwise held.
pub struct Shelves<'a> {
    pub shape: Shape,
    pub budget: &'a Budget,
    pub site: &'a Site,
    pub folder: Option<WorkFolder<'a>>,
    /// One for each thread that has sorted.
    pub scratches: Mutex<Vec<Scratch>>,
}

impl Shelves<'_> {
    pub fn check(&self) -> Result<(), Stop> {
        self.budget.check().and_then(|()| self.site.check())
    }

    /// Empties `records` into a run.
    pub fn sort_into_run(&self, records: &mut Vec<u64>, volume: Option<Volume>) -> Result<Run, Stop> {
        self.sort(records);
        let mut writer = Writer::new(self, volume);
        writer.write(records)?;
        records.clear();
        writer.finish()
    }

    fn sort(&self, records: &mut Vec<u64>) {
        let scratches = || self.scratches.lock().unwrap_or_else(PoisonError::into_inner);
        let mut scratch = scratches().pop().unwrap_or_default();
        self.shape.sort(records, &mut scratch);
        scratches().push(scratch);
    }

    /// The reverse of [`Run::pack`].
    pub fn unpack(&self, parcel: &mut &[u8]) -> Result<Run, Stop> {
        let mut run = Run { records: take_word(parcel)?, blocks: Vec::new() };
        for _ in 0..take_word(parcel)? {
            let length = take_word(parcel)? as usize;
            run.blocks.push(self.keep(parcel.split_off(..length).ok_or(Stop::Host)?, Some(Volume::Scratch))?);
        }
        Ok(run)
    }

    fn keep(&self, bytes: &[u8], volume: Option<Volume>) -> Result<Block, Stop> {
        /// The block's own words, and what the allocator adds.
        const OVERHEAD_BYTES: usize = 160;
        Ok(match self.folder.as_ref().zip(volume) {
            Some((folder, volume)) => Block::Stored(folder.append(volume, bytes)?),
            None => {
                let memory = match self.budget.reserve(bytes.len() + OVERHEAD_BYTES) {
                    // Beside a folder only short runs and those in transit are held, and the search must go on.
                    Err(_) if self.folder.is_some() => self.budget.resources.reservation(),
                    memory => memory?,
                };
                Block::Held(Arc::new((bytes.to_vec(), memory)))
            }
        })
    }

    /// The cheapest record of each state, unless `old` has the state at no greater cost. This is where duplicates are
    /// removed, late. `visit` is shown all that is kept, in order.
    pub fn merge(
        &self,
        mut runs: Vec<Run>,
        old: &[Run],
        volume: Volume,
        visit: &mut dyn FnMut(&[u64]) -> Result<(), Stop>,
    ) -> Result<Run, Stop> {
        while runs.len() > FAN_IN {
            let first = runs.drain(..FAN_IN.min(runs.len() - FAN_IN + 1)).collect();
            runs.push(self.merge(first, &[], Volume::Scratch, &mut |_| Ok(()))?);
        }
        let (mut writer, mut chunk) = (Writer::new(self, Some(volume)), Vec::new());
        let mut readers: Vec<Reader> = runs.iter().map(|run| Reader::new(self, run)).collect();
        let mut old: Vec<Reader> = old.iter().map(|run| Reader::new(self, run)).collect();
        // Whatever is no greater than the end of every window is in the windows. Sorting that again beats a heap.
        loop {
            readers.iter_mut().try_for_each(Reader::fill)?;
            readers.retain(|reader| !reader.window().is_empty());
            let Some(bound) = readers.iter().map(Reader::last_state).min().map(<[u64]>::to_vec) else { break };
            chunk.clear();
            readers.iter_mut().for_each(|reader| chunk.extend_from_slice(reader.take_through(&bound)));
            self.sort(&mut chunk);
            for reader in &mut old {
                reader.subtract_from(&mut chunk, &bound)?;
            }
            visit(&chunk)?;
            writer.write(&chunk)?;
            self.check()?;
        }
        writer.finish()
    }
}

struct Writer<'a> {
    shelves: &'a Shelves<'a>,
    volume: Option<Volume>,
    run: Run,
    bytes: Vec<u8>,
    previous: Vec<u64>,
}

impl<'a> Writer<'a> {
    fn new(shelves: &'a Shelves<'a>, volume: Option<Volume>) -> Writer<'a> {
        Writer { shelves, volume, run: Run::default(), bytes: Vec::new(), previous: vec![0; shelves.shape.words()] }
    }

    fn write(&mut self, mut records: &[u64]) -> Result<(), Stop> {
        self.run.records += (records.len() / self.previous.len()) as u64;
        while !records.is_empty() {
            records = coding::encode(records, &mut self.previous, &mut self.bytes, BLOCK_BYTES);
            if self.bytes.len() >= BLOCK_BYTES {
                self.end_block()?;
            }
        }
        Ok(())
    }

    fn end_block(&mut self) -> Result<(), Stop> {
        self.bytes.extend([0; PADDING]);
        self.run.blocks.push(self.shelves.keep(&self.bytes, self.volume)?);
        self.bytes.clear();
        self.previous.fill(0);
        Ok(())
    }

    fn finish(mut self) -> Result<Run, Stop> {
        if !self.bytes.is_empty() {
            self.end_block()?;
        }
        Ok(self.run)
    }
}

/// Reads a run through a window of decoded records.
pub struct Reader<'a> {
    shelves: &'a Shelves<'a>,
    blocks: std::slice::Iter<'a, Block>,
    bytes: Vec<u8>,
    at: usize,
    previous: Vec<u64>,
    decoded: Vec<u64>,
    taken: usize,
}

impl<'a> Reader<'a> {
    pub fn new(shelves: &'a Shelves<'a>, run: &'a Run) -> Reader<'a> {
        let previous = vec![0; shelves.shape.words()];
        Reader { shelves, blocks: run.blocks.iter(), bytes: Vec::new(), at: 0, previous, decoded: Vec::new(), taken: 0 }
    }

    /// Up to so many records; none at the end.
    pub fn next(&mut self, records: usize) -> Result<&[u64], Stop> {
        self.fill()?;
        Ok(self.take(self.window().len().min(records * self.previous.len())))
    }

    fn window(&self) -> &[u64] {
        &self.decoded[self.taken..]
    }

    fn last_state(&self) -> &[u64] {
        &self.decoded[self.decoded.len() - self.previous.len()..][..self.shelves.shape.state_words]
    }

    fn take(&mut self, words: usize) -> &[u64] {
        self.taken += words;
        &self.decoded[self.taken - words..self.taken]
    }

    fn take_through(&mut self, state: &[u64]) -> &[u64] {
        self.take(self.shelves.shape.through(self.window(), state))
    }

    /// After this the window is empty only at the end of the run.
    fn fill(&mut self) -> Result<(), Stop> {
        if self.window().len() > WINDOW_WORDS / 2 {
            return Ok(());
        }
        self.decoded.drain(..std::mem::take(&mut self.taken));
        while self.decoded.len() < WINDOW_WORDS {
            if self.at + PADDING >= self.bytes.len() {
                match (self.blocks.next(), &self.shelves.folder) {
                    (Some(Block::Held(held)), _) => self.bytes.clone_from(&held.0),
                    (Some(Block::Stored(extent)), Some(folder)) => folder.read(extent, &mut self.bytes)?,
                    _ => break,
                }
                self.at = 0;
                self.previous.fill(0);
            }
            self.at = coding::decode(&self.bytes, self.at, &mut self.previous, &mut self.decoded, WINDOW_WORDS);
        }
        Ok(())
    }

    /// Reads on through `bound`, and drops from the sorted records those that it meets.
    fn subtract_from(&mut self, records: &mut Vec<u64>, bound: &[u64]) -> Result<(), Stop> {
        let (shape, mut read, mut kept) = (self.shelves.shape, 0, 0);
        loop {
            self.fill()?;
            let old = self.take_through(bound);
            let Some(last) = old.rchunks(shape.words()).next() else { break };
            let end = read + shape.through(&records[read..], &last[..shape.state_words]);
            kept += shape.subtract(&mut records[kept..end], read - kept, old);
            read = end;
            self.shelves.check()?;
        }
        records.drain(kept..read);
        Ok(())
    }
}
