//! Rebuilds a path from the layers, which keep no parents: each is searched for a state that leads to the next.

use super::expansion::Stepper;
use super::runs::{Reader, Run, Shelves};
use super::{Goal, Layered};
use crate::host::Stop;
use crate::search::Width;

impl Layered<'_> {
    pub(super) fn path_to(&mut self, goal: &Goal) -> Result<Vec<Vec<u64>>, Stop> {
        let shape = self.shelves.shape;
        // A move changes few bits, so at first only the states that differ in as few are expanded.
        let (mut path, mut most_bits) = (vec![goal.record.clone()], 8);
        while let Some(depth) = goal.moves.checked_sub(path.len()) {
            match self.parent(depth, &path[path.len() - 1], most_bits)? {
                Some(parent) => path.push(parent),
                None if most_bits < 64 * shape.state_words => most_bits *= 2,
                None => return Err(Stop::Fault),
            }
        }
        Ok(path.into_iter().rev().map(|record| record[..shape.state_words].to_vec()).collect())
    }

    /// The least one, whichever shard or host has it.
    fn parent(&mut self, depth: usize, child: &[u64], most_bits: usize) -> Result<Option<Vec<u64>>, Stop> {
        let (shelves, shards) = (&self.shelves, &self.ledger.shards);
        let mut lanes: Vec<_> = self.steppers.iter_mut().map(|stepper| (stepper, None)).collect();
        shelves.budget.for_each(&mut lanes, &|shard, (stepper, found)| {
            *found = parent_in(shelves, &shards[shard].layers[depth], stepper, child, most_bits)?;
            Ok(())
        })?;
        let own = lanes.into_iter().filter_map(|(_, found)| found).min();
        Ok(shelves.site.gather(own)?.into_iter().flatten().min())
    }
}

fn parent_in(
    shelves: &Shelves,
    layer: &Run,
    stepper: &mut Stepper,
    child: &[u64],
    most_bits: usize,
) -> Result<Option<Vec<u64>>, Stop> {
    let (shape, mut reader, mut near) = (shelves.shape, Reader::new(shelves, layer), Vec::new());
    let is_near = |record: &&[u64]| {
        let differences = record.iter().zip(&child[..shape.state_words]).map(|(a, b)| (a ^ b).count_ones() as usize);
        differences.sum::<usize>() <= most_bits
    };
    loop {
        shelves.check()?;
        let records = reader.next(stepper.batch())?;
        if records.is_empty() {
            return Ok(None);
        }
        near.clear();
        near.extend(records.chunks_exact(shape.words()).filter(is_near).flatten());
        let (successors, sources) = stepper.expand(&near)?;
        let parents = successors.chunks_exact(shape.words()).zip(sources).filter(|(record, _)| *record == child);
        if let Some(&first) = parents.map(|(_, source)| source).min() {
            return Ok(Some(shape.words().nth(&near, first as usize).to_vec()));
        }
    }
}
