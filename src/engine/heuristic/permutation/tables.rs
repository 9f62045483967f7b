//! Pattern databases: the exact distances of a few pieces, with the labels of all others forgotten.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use smallvec::SmallVec;

use super::{MOST_GROUPS, Rearrangement};
use crate::engine::model::{Value, Values};
use crate::host::{Budget, Reservation, Stop};

/// No goal can be reached. Greater distances are stored as one less, which is still a lower bound.
pub const DEAD: u8 = u8::MAX;
const MOST_ENTRIES: usize = 1 << 28;

pub struct Tables {
    pub group_size: usize,
    /// For each value: its group, and what each cell that it moves adds to the group's index.
    pub(super) digits: [(u8, u32); Values::LIMIT],
    pub(super) entries: Vec<Vec<u8>>,
    _memory: Reservation,
}

/// The tables of one run, shared by its levels.
#[derive(Default)]
pub struct Library(Mutex<Vec<Arc<Shelf>>>);

/// The tables for one set of moves and goal. They grow with the work, so that easy levels never wait.
pub struct Shelf {
    rearrangement: Rearrangement,
    /// The states that searches on these tables have visited.
    pub work: AtomicU64,
    latest: Mutex<Option<Arc<Tables>>>,
    /// Held while tables are built. It holds the group size that would not fit in memory.
    builder: Mutex<usize>,
}

impl Library {
    pub fn shelf(&self, rearrangement: &Rearrangement) -> Arc<Shelf> {
        let mut shelves = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = shelves.iter().find(|shelf| shelf.rearrangement == *rearrangement) {
            return Arc::clone(known);
        }
        // Levels with goals of their own would otherwise fill the memory with tables that no other can use.
        shelves.retain(|shelf| Arc::strong_count(shelf) > 1);
        let (work, latest) = Default::default();
        shelves.push(Arc::new(Shelf {
            rearrangement: rearrangement.clone(),
            work,
            latest,
            builder: Mutex::new(usize::MAX),
        }));
        Arc::clone(&shelves[shelves.len() - 1])
    }
}

impl Shelf {
    /// The work after which tables with groups of a size are worth their making, if they can be made at all.
    fn threshold(&self, size: usize) -> Option<u64> {
        const STATES_PER_ENTRY: u64 = 4;
        let entries = self.rearrangement.cells().checked_pow(size as u32).filter(|&entries| entries <= MOST_ENTRIES)?;
        (size <= self.rearrangement.singles().len()).then_some(entries as u64 * STATES_PER_ENTRY)
    }

    /// The best tables for the work done so far, and the work at which to ask again.
    pub fn tables(&self, budget: &Budget) -> Result<(Arc<Tables>, u64), Stop> {
        const WHILE_OTHERS_BUILD: u64 = 1 << 24;
        let latest = || self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let work = self.work.load(Relaxed);
        let mut too_large = match (self.builder.try_lock(), latest()) {
            (Ok(builder), _) => builder,
            (_, Some(tables)) => return Ok((tables, work + WHILE_OTHERS_BUILD)),
            (held, None) => {
                drop(held);
                self.builder.lock().unwrap_or_else(PoisonError::into_inner)
            }
        };
        let threshold = |size, too_large| self.threshold(size).filter(|_| size < too_large).unwrap_or(u64::MAX);
        let smallest = self.rearrangement.singles().len().div_ceil(MOST_GROUPS - 1).max(2);
        let due = (smallest + 1..)
            .take_while(|&size| threshold(size, *too_large) <= work.max(1 << 18))
            .last()
            .unwrap_or(smallest);
        let tables = match latest() {
            Some(tables) if tables.group_size >= due => tables,
            known => match (Tables::new(&self.rearrangement, due, budget), known) {
                (Ok(tables), _) => Arc::new(tables),
                (Err(Stop::Memory), Some(known)) => {
                    *too_large = due;
                    known
                }
                (Err(stop), _) => return Err(stop),
            },
        };
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::clone(&tables));
        let next = threshold(tables.group_size + 1, *too_large);
        Ok((tables, next))
    }
}

impl Rearrangement {
    /// The goal cells of the pieces that differ from all others, less the token if it is charged for nothing.
    fn singles(&self) -> Vec<usize> {
        let is_single = |value: &Value| self.goal.iter().filter(|other| *other == value).count() == 1;
        self.goal
            .iter()
            .positions(|value| is_single(value) && !(self.is_additive && Some(*value) == self.token))
            .collect()
    }

    fn token_home(&self) -> usize {
        self.goal.iter().position(|&value| Some(value) == self.token).unwrap_or(0)
    }

    /// For each cell, the cells from which the token can come to it.
    fn arrivals(&self) -> Vec<u64> {
        let mut arrivals = vec![0; self.cells()];
        for one in &self.moves {
            one.steps.iter().filter(|step| step.0 == one.at).for_each(|&(from, to)| arrivals[to] |= 1 << from);
        }
        arrivals
    }

    /// Groups of goal cells. Pieces that end close together are in each other's way most, so they go together.
    fn groups(&self, size: usize) -> Vec<Vec<usize>> {
        let mut left = self.singles();
        if !self.is_additive {
            return left.rchunks(size).map(<[usize]>::to_vec).collect();
        }
        let arrivals = self.arrivals();
        let distance = |from: usize, to: usize| {
            let rings = std::iter::successors(Some(1_u64 << from), |&ring| {
                Some(members(ring).fold(ring, |all, cell| all | arrivals[cell]))
            });
            rings.take(self.cells()).take_while(|ring| ring >> to & 1 == 0).count()
        };
        let mut groups = Vec::new();
        while !left.is_empty() {
            let mut group: Vec<usize> = Vec::new();
            while group.len() < size && !left.is_empty() {
                let remoteness = |&cell: &usize| {
                    let company = left.iter().filter(|&&other| arrivals[cell] >> other & 1 == 1).count();
                    (
                        group.iter().map(|&own| distance(own, cell).pow(2)).sum::<usize>(),
                        std::cmp::Reverse(distance(self.token_home(), cell)),
                        company,
                    )
                };
                let nearest = left.iter().map(remoteness).position_min().unwrap_or(0);
                group.push(left.remove(nearest));
            }
            groups.push(group);
        }
        groups
    }
}

fn members(set: u64) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}

/// The cells of a group's pieces, as the digits of an index.
struct Digits {
    cells: u32,
    strides: SmallVec<[u32; 8]>,
}

impl Digits {
    fn index(&self, cells: &[usize]) -> u32 {
        cells.iter().zip(&self.strides).map(|(&cell, stride)| cell as u32 * stride).sum()
    }

    fn cells(&self, mut index: u32, into: &mut [usize]) {
        for cell in into {
            (*cell, index) = ((index % self.cells) as usize, index / self.cells);
        }
    }

    fn entries(&self) -> usize {
        (self.cells as usize).pow(self.strides.len() as u32)
    }
}

impl Tables {
    fn new(puzzle: &Rearrangement, group_size: usize, budget: &Budget) -> Result<Tables, Stop> {
        let (groups, cells) = (puzzle.groups(group_size), puzzle.cells() as u32);
        let digits_of =
            |group: &[usize]| Digits { cells, strides: (0..group.len() as u32).map(|nth| cells.pow(nth)).collect() };
        let memory = budget.reserve(groups.iter().map(|group| digits_of(group).entries()).sum())?;
        let mut digits = [(groups.len() as u8, 0); Values::LIMIT];
        for (group, nth) in groups.iter().zip(0..) {
            group
                .iter()
                .zip(digits_of(group).strides)
                .for_each(|(&cell, stride)| digits[usize::from(puzzle.goal[cell])] = (nth, stride));
        }
        let mut entries = vec![Vec::new(); groups.len()];
        budget.for_each(&mut entries, &|nth, table| {
            let build = if puzzle.is_additive { charged_distances } else { distances };
            build(puzzle, &groups[nth], &digits_of(&groups[nth]), budget).map(|built| *table = built)
        })?;
        entries.push(vec![0]);
        Ok(Tables { group_size, digits, entries, _memory: memory })
    }
}

/// Counts only the moves of the group's own pieces. The token roams for free, so a state is the group's cells and a
/// region of the token's; an entry is the least over the regions.
fn charged_distances(
    puzzle: &Rearrangement,
    homes: &[usize],
    digits: &Digits,
    budget: &Budget,
) -> Result<Vec<u8>, Stop> {
    let (arrivals, stride) = (puzzle.arrivals(), puzzle.cells().next_power_of_two());
    let _memory = budget.reserve(digits.entries() * stride / 8 + digits.entries())?;
    let (mut table, mut seen) = (vec![DEAD; digits.entries()], vec![0_u64; (digits.entries() * stride).div_ceil(64)]);
    // By bytes, the cells from which the token can come to any of a set.
    let spread: Vec<[u64; 256]> = arrivals
        .chunks(8)
        .map(|own| {
            std::array::from_fn(|byte| {
                members(byte as u64).filter_map(|bit| own.get(bit)).fold(0, |all, from| all | from)
            })
        })
        .collect();
    let region = |cell: usize, free: u64| {
        let (mut region, mut before) = (1_u64 << cell, 0);
        while std::mem::replace(&mut before, region) != region {
            region |=
                spread.iter().zip(region.to_le_bytes()).fold(0, |all, (table, byte)| all | table[usize::from(byte)])
                    & free;
        }
        region
    };
    let departures: Vec<u64> = (0..puzzle.cells())
        .map(|from| arrivals.iter().positions(|set| set >> from & 1 == 1).map(|to| 1 << to).sum())
        .collect();
    let mut cells = homes.to_vec();
    let mut arrive = |index: u32, cell: usize, free: u64, distance: u8, into: &mut Vec<(u32, u8)>| {
        let (word, shift) = (&mut seen[index as usize * stride / 64], index as usize * stride % 64);
        if *word >> shift >> cell & 1 == 0 {
            *word |= region(cell, free) << shift;
            table[index as usize] = table[index as usize].min(distance);
            into.push((index, cell as u8));
        }
    };
    let free = |cells: &[usize]| cells.iter().fold(u64::MAX, |free, cell| free & !(1 << cell));
    let (mut layer, mut distance) = (Vec::new(), 0);
    arrive(digits.index(homes), puzzle.token_home(), free(homes), 0, &mut layer);
    while !layer.is_empty() {
        distance = (distance + 1).min(DEAD - 1);
        // In the order of their indices, the lookups run through memory instead of jumping about.
        layer.sort_unstable_by_key(|entry| entry.0);
        for (nth, (index, token)) in std::mem::take(&mut layer).into_iter().enumerate() {
            if nth.is_multiple_of(1 << 16) {
                budget.check()?;
            }
            digits.cells(index, &mut cells);
            let (free, region) = (free(&cells), region(token.into(), free(&cells)));
            for (&now, &stride) in cells.iter().zip(&digits.strides) {
                // The piece came from a cell of the region to which the token could step from where the piece is now.
                for before in members(region & departures[now]) {
                    let earlier = index.wrapping_add((before.wrapping_sub(now) as u32).wrapping_mul(stride));
                    arrive(earlier, now, free ^ 1 << now ^ 1 << before, distance, &mut layer);
                }
            }
        }
    }
    Ok(table)
}

/// Counts every move. A test on a forgotten piece is taken to hold.
fn distances(puzzle: &Rearrangement, homes: &[usize], digits: &Digits, budget: &Budget) -> Result<Vec<u8>, Stop> {
    let origins = puzzle.moves.iter().map(|one| {
        let mut origins: Vec<usize> = (0..puzzle.cells()).collect();
        one.steps.iter().for_each(|&(from, to)| origins[to] = from);
        let token = puzzle.token.map(|token| (one.at, Values::of(token)));
        (origins, one.tests.iter().copied().chain(token).collect::<Vec<_>>())
    });
    let origins: Vec<_> = origins.collect();
    let (mut table, mut cells) = (vec![DEAD; digits.entries()], homes.to_vec());
    table[digits.index(homes) as usize] = 0;
    let _memory = budget.reserve(digits.entries() * 2)?;
    let (mut layer, mut distance) = (vec![digits.index(homes)], 0);
    while !layer.is_empty() {
        distance = (distance + 1).min(DEAD - 1);
        layer.sort_unstable();
        for (nth, index) in std::mem::take(&mut layer).into_iter().enumerate() {
            if nth.is_multiple_of(1 << 14) {
                budget.check()?;
            }
            digits.cells(index, &mut cells);
            for (origins, tests) in &origins {
                let passes = |&(cell, values): &(usize, Values)| {
                    cells.iter().zip(homes).all(|(&now, &home)| match origins[now] == cell {
                        true => values.has(puzzle.goal[home]),
                        false => values != Values::of(puzzle.goal[home]),
                    })
                };
                let earlier =
                    cells.iter().zip(&digits.strides).map(|(&now, stride)| origins[now] as u32 * stride).sum::<u32>();
                if table[earlier as usize] == DEAD && tests.iter().all(passes) {
                    table[earlier as usize] = distance;
                    layer.push(earlier);
                }
            }
        }
    }
    Ok(table)
}
