//! Pattern databases: the exact distances of a few pieces, with the labels of all others forgotten.

use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::groups::{LARGEST_GROUP, members};
use super::{MOST_CELLS, Piece, Rearrangement, Shuffle};
use crate::engine::analysis::MOST_RATIONS;
use crate::engine::heuristic::Estimate;
use crate::engine::model::Values;
use crate::host::{Budget, Reservation, Stop};

/// No goal can be reached. Greater distances are stored as one less, which is still a lower bound.
pub const DEAD: u8 = u8::MAX;
const MOST_LOOKUPS: usize = 48;

/// A number for each cell or piece.
pub type Places = [u8; MOST_CELLS + 1];

/// How the distances of the groups make one estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Combination {
    /// Each group counts every move.
    #[default]
    Greatest,
    /// The pieces that a move carries share its length: a cost partitioning (Yang and others, 2008).
    Sum,
}

pub struct PatternDatabases {
    pub(super) are_added: bool,
    /// The length that `parts` in an entry stand for.
    pub(super) unit: u32,
    parts: u32,
    are_rations_split: bool,
    /// Each has a layer for each number of rations that may be left.
    pub(super) tables: Vec<Vec<u8>>,
    /// Where they are added, all tables for one view, and then all for another.
    pub(super) lookups: Vec<Lookup>,
    _memory: Reservation,
}

/// One table, seen through one view.
pub struct Lookup {
    pub table: usize,
    /// Each with what its cell, once mapped, is multiplied by.
    pub pieces: SmallVec<[(Piece, u32); LARGEST_GROUP]>,
    pub map: Places,
    /// The entries of one layer.
    layer: usize,
    /// It looks up the inverse permutation, which is just as far from the goal where every move can be undone.
    is_dual: bool,
}

impl Lookup {
    #[inline(always)]
    pub fn index(&self, pieces: &Places, cells: &Places) -> u32 {
        let places = if self.is_dual { pieces } else { cells };
        let cell = |piece: Piece| self.map[usize::from(places[usize::from(piece) & MOST_CELLS]) & MOST_CELLS];
        self.pieces.iter().map(|&(piece, stride)| u32::from(cell(piece)) * stride).sum()
    }
}

/// What is on each cell, and where each single piece is.
pub fn both_ways(on_cells: &[Piece]) -> (Places, Places) {
    let (mut pieces, mut cells) = ([MOST_CELLS as Piece; MOST_CELLS + 1], [0; MOST_CELLS + 1]);
    pieces[..on_cells.len()].copy_from_slice(on_cells);
    on_cells.iter().zip(0..).for_each(|(&piece, cell)| cells[usize::from(piece)] = cell);
    (pieces, cells)
}

/// The cells of a group's pieces, as the digits of an index.
struct Group<'a> {
    puzzle: &'a Rearrangement,
    pieces: Vec<Piece>,
    /// For each piece, the cells that its digit stands for.
    orbits: Vec<&'a [usize]>,
    strides: SmallVec<[u32; LARGEST_GROUP]>,
}

impl PatternDatabases {
    pub fn new(puzzle: &Rearrangement, group_size: usize, budget: &Budget) -> Result<PatternDatabases, Stop> {
        let groups = puzzle.groups(group_size).into_iter().map(|pieces| Group::new(puzzle, pieces)).collect_vec();
        let memory = budget.reserve(groups.iter().map(Group::entries).sum())?;
        // So that a byte holds some sixty moves of a usual weight.
        let lengths = || puzzle.moves.iter().flat_map(Shuffle::lengths).map(u64::from);
        let usual = (lengths().sum::<u64>() / lengths().count() as u64) as u32;
        let unit = if puzzle.is_additive() { usual.div_ceil(4).max(1) } else { puzzle.least_length() };
        let loads = puzzle.loads();
        let parts = if puzzle.is_additive() { loads.iter().copied().max().unwrap_or(1).max(1) } else { 1 };
        let charge = |index: usize, carried: u32| match puzzle.combination {
            Combination::Sum => puzzle.moves[index].length * parts * carried / (loads[index].max(1) * unit),
            Combination::Greatest => puzzle.moves[index].length / unit,
        };
        let mut tables = vec![Vec::new(); groups.len()];
        budget.for_each(&mut tables, &|nth, table| {
            *table = match puzzle.is_sliding() {
                true => groups[nth].charged_distances(unit, budget)?,
                false => groups[nth].distances(&charge, budget)?,
            };
            Ok(())
        })?;
        Ok(PatternDatabases {
            are_added: puzzle.is_additive(),
            unit,
            parts,
            are_rations_split: puzzle.are_rations_split(),
            tables,
            lookups: lookups(puzzle, &groups),
            _memory: memory,
        })
    }

    pub fn kind(&self) -> Estimate {
        let (pieces, views) = (self.lookups[0].pieces.len(), self.lookups.len() / self.tables.len());
        Estimate::PatternDatabases { pieces, are_added: self.are_added, views }
    }

    /// With so many rations left. `None` if no goal can be reached.
    pub fn estimate(&self, on_cells: &[Piece], rations: usize) -> Option<u32> {
        let (pieces, cells) = both_ways(on_cells);
        self.look_up(&pieces, &cells, rations, u32::MAX)
    }

    /// The same, or the first estimate that is found to be beyond a length.
    #[inline(always)]
    pub(super) fn look_up(&self, pieces: &Places, cells: &Places, rations: usize, within: u32) -> Option<u32> {
        let entry = |own: &Lookup| self.tables[own.table][own.index(pieces, cells) as usize + rations * own.layer];
        if !self.are_added {
            let mut greatest = 0;
            // Two at a time, so that they wait for memory together.
            for pair in self.lookups.chunks(2) {
                greatest = pair.iter().map(entry).fold(greatest, u8::max);
                if u32::from(greatest) * self.unit > within {
                    break;
                }
            }
            return (greatest != DEAD).then(|| u32::from(greatest) * self.unit);
        }

        let mut greatest = 0;
        for view in self.lookups.chunks(self.tables.len()) {
            let sum = if rations > 0 && self.are_rations_split {
                self.best_split(view, |own| own.index(pieces, cells), rations)?
            } else {
                view.iter().map(entry).map(|own| (own != DEAD).then_some(u32::from(own))).sum::<Option<u32>>()?
            };
            greatest = greatest.max((sum * self.unit).div_ceil(self.parts));
            if greatest > within {
                break;
            }
        }
        Some(greatest)
    }

    /// At most the estimate after a move that takes each cell to its image, without making it: or the first bound that
    /// is found to be beyond a length. A dead entry counts as a long way.
    #[inline(always)]
    pub(super) fn look_ahead(&self, cells: &Places, images: &Places, within: u32) -> u32 {
        let entry = |lookup: &Lookup| {
            let image = |piece: Piece| images[usize::from(cells[usize::from(piece) & MOST_CELLS]) & MOST_CELLS];
            let digit = |piece: Piece| u32::from(lookup.map[usize::from(image(piece)) & MOST_CELLS]);
            self.tables[lookup.table]
                [lookup.pieces.iter().map(|&(piece, stride)| digit(piece) * stride).sum::<u32>() as usize]
        };
        let mut greatest = 0;
        for lookup in self.lookups.iter().take_while(|own| !own.is_dual && !self.are_added) {
            greatest = greatest.max(u32::from(entry(lookup)) * self.unit);
            if greatest > within {
                break;
            }
        }
        greatest
    }

    /// The least sum, over the ways to deal the rations out among the groups.
    #[inline]
    pub(super) fn best_split(&self, view: &[Lookup], index: impl Fn(&Lookup) -> u32, rations: usize) -> Option<u32> {
        const FAR: u32 = 1 << 16;
        let mut sums = [0; MOST_RATIONS + 1];
        for lookup in view {
            let (table, index) = (&self.tables[lookup.table], index(lookup) as usize);
            let entry = |spent: usize| match table[index + spent * lookup.layer] {
                DEAD => FAR,
                entry => u32::from(entry),
            };
            for dealt in (0..=rations).rev() {
                sums[dealt] = (0..=dealt).map(|own| sums[dealt - own] + entry(own)).min().unwrap_or(FAR);
            }
        }
        Some(sums[rations]).filter(|&sum| sum < FAR)
    }
}

fn lookups(puzzle: &Rearrangement, groups: &[Group]) -> Vec<Lookup> {
    let lookup = |view: &[usize], table: usize, is_dual: bool| {
        let source = |&piece: &Piece| view.iter().position(|&image| image == usize::from(piece)).unwrap_or(0) as Piece;
        let pieces = groups[table].pieces.iter().map(source).zip(groups[table].strides.iter().copied()).collect();
        Lookup {
            table,
            pieces,
            map: std::array::from_fn(|cell| view.get(cell).map_or(0, |&image| puzzle.orbits.digit(image) as u8)),
            layer: groups[table].layer(),
            is_dual,
        }
    };
    let through = |view, is_dual| (0..groups.len()).map(move |table| lookup(view, table, is_dual));
    if puzzle.is_additive() {
        return puzzle.views.iter().take(2).flat_map(|view| through(view, false)).collect();
    }
    let is_undone = |one: &Shuffle| {
        let mut alike =
            puzzle.moves.iter().filter(|other| (other.length, other.is_rationed) == (one.length, one.is_rationed));
        alike.any(|other| puzzle.undoes(other, one))
    };
    let is_free =
        puzzle.is_permutation() && puzzle.token.is_none() && puzzle.moves.iter().all(|one| one.tests.is_empty());
    let sides = if is_free && puzzle.moves.iter().all(is_undone) { &[false, true][..] } else { &[false] };
    let all = puzzle.views.iter().cartesian_product(sides).flat_map(|(view, &is_dual)| through(view, is_dual));
    all.unique_by(|own| (own.is_dual, own.pieces.iter().map(|piece| piece.0).sorted().collect_vec()))
        .take(MOST_LOOKUPS)
        .collect()
}

impl<'a> Group<'a> {
    fn new(puzzle: &'a Rearrangement, pieces: Vec<Piece>) -> Group<'a> {
        let orbits = pieces.iter().map(|&piece| puzzle.orbit_of(piece)).collect_vec();
        let strides = (0..pieces.len()).map(|nth| orbits[..nth].iter().map(|own| own.len() as u32).product()).collect();
        Group { puzzle, pieces, orbits, strides }
    }

    fn layer(&self) -> usize {
        self.orbits.iter().map(|orbit| orbit.len()).product()
    }

    fn entries(&self) -> usize {
        self.layer() * (self.puzzle.rations + 1)
    }

    /// A goal's index in each layer: rations may be left over.
    fn indices_in(&self, goal: &[Piece]) -> impl Iterator<Item = u32> + use<> {
        (self.index_in(goal)..self.entries() as u32).step_by(self.layer())
    }

    fn index_in(&self, goal: &[Piece]) -> u32 {
        let (_, cells) = both_ways(goal);
        self.pieces
            .iter()
            .zip(&self.strides)
            .map(|(&piece, stride)| self.puzzle.orbits.digit(cells[usize::from(piece)].into()) as u32 * stride)
            .sum()
    }

    fn cells(&self, mut index: u32, into: &mut [usize]) {
        for (cell, orbit) in into.iter_mut().zip(&self.orbits) {
            (*cell, index) = (orbit[(index % orbit.len() as u32) as usize], index / orbit.len() as u32);
        }
    }

    /// Counts only the moves of the group's own pieces. The token roams for free, so a state is the group's cells and
    /// a region of the token's; an entry is the least over the regions. There is one orbit, so a digit is a cell.
    fn charged_distances(&self, unit: u32, budget: &Budget) -> Result<Vec<u8>, Stop> {
        let (puzzle, entries) = (self.puzzle, self.entries());
        let (arrivals, stride) = (puzzle.arrivals(|_| true), puzzle.cells().next_power_of_two());
        let _memory = budget.reserve(entries * stride / 8 + entries)?;
        let (mut table, mut seen) = (vec![DEAD; entries], vec![0_u64; (entries * stride).div_ceil(64)]);
        // By bytes, the cells from which the token can come to any of a set.
        let spread = |own: &[u64]| {
            std::array::from_fn(|byte| {
                members(byte as u64).filter_map(|bit| own.get(bit)).fold(0, |all, from| all | from)
            })
        };
        let spread: Vec<[u64; 256]> = arrivals.chunks(8).map(spread).collect();
        let region = |cell: usize, free: u64| {
            let (mut region, mut before) = (1_u64 << cell, 0);
            while std::mem::replace(&mut before, region) != region {
                region |= spread
                    .iter()
                    .zip(region.to_le_bytes())
                    .fold(0, |all, (table, byte)| all | table[usize::from(byte)])
                    & free;
            }
            region
        };
        // By weight, piece of the group and the token's cell: where plain and rationed moves of that weight take the token.
        let mut departures: BTreeMap<u32, Vec<[[u64; 2]; 64]>> = BTreeMap::new();
        for (one, (nth, &piece)) in puzzle.moves.iter().cartesian_product(self.pieces.iter().enumerate()) {
            let own = departures.entry(one.weights[usize::from(piece)]);
            let own = own.or_insert_with(|| vec![[[0; 2]; 64]; self.pieces.len()]);
            own[nth][one.at][usize::from(one.is_rationed)] |= 1 << one.carries(one.at);
        }
        let next_layer = self.layer() as u32;
        let mut arrive = |index: u32, cell: usize, free: u64, entry: u8, into: &mut Vec<(u32, u8)>| {
            let (word, shift) = (&mut seen[index as usize * stride / 64], index as usize * stride % 64);
            if *word >> shift >> cell & 1 == 0 {
                *word |= region(cell, free) << shift;
                table[index as usize] = table[index as usize].min(entry);
                into.push((index, cell as u8));
            }
        };
        let free = |cells: &[usize]| cells.iter().fold(u64::MAX, |free, cell| free & !(1 << cell));
        let (mut cells, mut layer, mut distance) = (vec![0; self.pieces.len()], Vec::new(), 0);
        for goal in &puzzle.goals {
            self.cells(self.index_in(goal), &mut cells);
            let token = goal.iter().position(|&piece| Some(piece) == puzzle.token).unwrap_or(0);
            self.indices_in(goal).for_each(|index| arrive(index, token, free(&cells), 0, &mut layer));
        }
        // For each distance, the layers from which a piece of some weight leads to it.
        let mut due: BTreeMap<u32, Vec<_>> = BTreeMap::new();
        loop {
            // In the order of their indices, the lookups run through memory instead of jumping about.
            layer.sort_unstable_by_key(|entry| entry.0);
            let done = Rc::new(std::mem::take(&mut layer));
            for (&weight, departures) in departures.iter().filter(|_| !done.is_empty()) {
                due.entry(u32::saturating_add(distance, weight)).or_default().push((departures, Rc::clone(&done)));
            }
            let Some((next, sources)) = due.pop_first() else { return Ok(table) };
            distance = next;
            let entry = (distance / unit).min(u32::from(DEAD) - 1) as u8;
            for (departures, source) in sources {
                for (nth, &(index, token)) in source.iter().enumerate() {
                    if nth.is_multiple_of(1 << 16) {
                        budget.check()?;
                    }
                    self.cells(index, &mut cells);
                    let (free, region) = (free(&cells), region(token.into(), free(&cells)));
                    for ((&now, &stride), departures) in cells.iter().zip(&self.strides).zip(departures) {
                        // The piece came from a cell of the region to which the token could step from where it is now.
                        let mut come = |cells: u64, index: u32| {
                            for before in members(region & cells) {
                                let earlier =
                                    index.wrapping_add((before.wrapping_sub(now) as u32).wrapping_mul(stride));
                                arrive(earlier, now, free ^ 1 << now ^ 1 << before, entry, &mut layer);
                            }
                        };
                        come(departures[now][0], index);
                        if ((index + next_layer) as usize) < entries {
                            come(departures[now][1], index + next_layer);
                        }
                    }
                }
            }
        }
    }

    /// Charges each move by how many of the group it carries. A test on a forgotten piece is taken to hold.
    fn distances(&self, charge: &(dyn Fn(usize, u32) -> u32 + Sync), budget: &Budget) -> Result<Vec<u8>, Stop> {
        let (puzzle, layer_size, are_rations_split) =
            (self.puzzle, self.layer() as u32, self.puzzle.are_rations_split());
        let origins = puzzle.moves.iter().enumerate().map(|(index, one)| {
            let mut origins: Vec<u32> = (0..puzzle.cells() as u32).collect();
            one.steps.iter().for_each(|&(from, to)| origins[to] = from as u32);
            let token = puzzle.token.map(|token| (one.at, Values::of(token)));
            let charges: [u8; LARGEST_GROUP + 1] =
                std::array::from_fn(|carried| charge(index, carried as u32).min(DEAD.into()) as u8);
            // Where rations are dealt out, a group spends one only on a piece of its own.
            let spends = |carried: usize| one.is_rationed && (carried > 0 || !are_rations_split);
            let climbs: [u32; LARGEST_GROUP + 1] =
                std::array::from_fn(|carried| u32::from(spends(carried)) * layer_size);
            (origins, one.tests.iter().copied().chain(token).collect_vec(), charges, climbs)
        });
        let origins = origins.collect_vec();
        let digits = (0..puzzle.cells()).map(|cell| puzzle.orbits.digit(cell) as u32).collect_vec();
        let _memory = budget.reserve(self.entries() * 2)?;
        let (mut table, mut cells) = (vec![DEAD; self.entries()], vec![0; self.pieces.len()]);
        let mut layers = vec![Vec::new(); DEAD.into()];
        layers[0].extend(puzzle.goals.iter().flat_map(|goal| self.indices_in(goal)));
        layers[0].iter().for_each(|&index| table[index as usize] = 0);
        while let Some(distance) = layers.iter().position(|layer| !layer.is_empty()) {
            let (mut layer, distance) = (std::mem::take(&mut layers[distance]), distance as u8);
            layer.sort_unstable();
            for (nth, index) in layer.into_iter().enumerate() {
                if nth.is_multiple_of(1 << 12) {
                    budget.check()?;
                }
                if table[index as usize] != distance {
                    continue;
                }
                self.cells(index, &mut cells);
                let base = index - index % layer_size;
                for (origins, tests, charges, climbs) in &origins {
                    let passes = |&(cell, allowed): &(usize, Values)| {
                        let mut own = cells.iter().zip(&self.pieces);
                        own.all(|(&now, &piece)| {
                            if origins[now] as usize == cell {
                                allowed.has(piece)
                            } else {
                                allowed != Values::of(piece)
                            }
                        })
                    };
                    let (mut earlier, mut carried) = (base, 0);
                    for (&now, stride) in cells.iter().zip(&self.strides) {
                        earlier += digits[origins[now] as usize] * stride;
                        carried += usize::from(origins[now] as usize != now);
                    }
                    let further = distance.saturating_add(charges[carried]).min(DEAD - 1);
                    earlier += climbs[carried];
                    if table.get(earlier as usize).is_some_and(|&known| further < known) && tests.iter().all(passes) {
                        table[earlier as usize] = further;
                        layers[usize::from(further)].push(earlier);
                    }
                }
            }
        }
        Ok(table)
    }
}
