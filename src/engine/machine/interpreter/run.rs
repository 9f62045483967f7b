//! One thread's run of a program: its store, its registers and its working memory.

use foldhash::HashSet;
use smallvec::SmallVec;

use super::Level;
use super::bodies::Bodies;
use super::code::Code;
use super::expressions::Memo;
use super::packing::{Opened, Packing};
use super::room::{ACCOUNTS, INDICES, REGISTERS, Room};
use super::slides::Haul;
use super::statements::Rounds;
use super::store::{Entry, Slot, Store, slot};
use crate::engine::core::{CONTENT, Symbol, VOID};
use crate::host::{Budget, Reservation, Stop};
use crate::search::{Meter, Successors};

/// Tries between two looks at the clock.
pub const FUEL: isize = 1 << 15;

/// Why the work on something ends early.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// An expression has no value.
    Miss,
    /// A query has the one match that was sought.
    Found,
    Stop(Stop),
}

pub const FAULT: Exit = Exit::Stop(Stop::Fault);

impl From<Stop> for Exit {
    fn from(stop: Stop) -> Exit {
        Exit::Stop(stop)
    }
}

pub type Flow = Result<(), Exit>;
/// A part of the program, specialised to the level. It calls on what follows it, once for each way that it goes.
pub type Step<R> = Box<dyn Fn(&mut Run<R>) -> Flow + Send + Sync>;

pub fn step<R: Room>(code: impl Fn(&mut Run<R>) -> Flow + Send + Sync + 'static) -> Step<R> {
    Box::new(code)
}

/// Whether the match that ends a query was found.
#[inline(always)]
pub fn found(flow: Flow) -> Result<bool, Exit> {
    match flow {
        Ok(()) => Ok(false),
        Err(Exit::Found) => Ok(true),
        Err(exit) => Err(exit),
    }
}

/// What outlasts a search, and is handed to the next.
pub struct Memory<R: Room> {
    pub store: Store<R>,
    /// The root, and room for the next.
    pub root: Opened,
    pub spare: Opened,
    pub items: Vec<u64>,
    pub registers: R::Array<i64, REGISTERS>,
    /// Writes that are worked out, but not yet made. Each would change its slot.
    pub staged: Vec<Entry>,
    /// Those of the matches of `each` so far.
    pub gathered: Vec<Entry>,
    /// Each part of the program keeps here what it needs while later parts run, and takes it off again.
    pub stack: Vec<i64>,
    pub hauls: Vec<Haul>,
    pub rounds: Vec<Rounds>,
    /// For each sum that is being added up, the sets of cells that have counted.
    pub covered: Vec<HashSet<SmallVec<[u32; 4]>>>,
    pub memos: Vec<Memo>,
    /// By tier.
    pub bodies: [Bodies<R>; 2],
    /// An index is in the set at hand if it has the latest stamp.
    pub stamps: R::Array<u32, INDICES>,
    /// A second such set: the places that a path has come to.
    pub visits: R::Array<u32, INDICES>,
    pub stamp: u32,
    /// By account, since they were last reported.
    pub tries: R::Array<u64, ACCOUNTS>,
    pub _reservation: Reservation,
}

pub struct Run<'a, R: Room> {
    pub level: &'a Level,
    pub code: &'a Code<R>,
    pub memory: Memory<R>,
    pub meter: Meter<'a>,
    pub budget: &'a Budget,
    /// The tries until the next report.
    pub fuel: isize,
    /// Whether it only measures how much work a move is, and so ends when the fuel does.
    pub is_probe: bool,
    /// Whether a move is handed over before its ending.
    pub defers_endings: bool,
    pub into: Successors,
    /// The root's index in its batch, and that of its first successor.
    pub source: usize,
    pub first_successor: usize,
    /// Since they were last reported.
    pub states: u64,
    pub successors: u64,
}

impl<R: Room> std::ops::Deref for Run<'_, R> {
    type Target = Memory<R>;

    #[inline(always)]
    fn deref(&self) -> &Memory<R> {
        &self.memory
    }
}

impl<R: Room> std::ops::DerefMut for Run<'_, R> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Memory<R> {
        &mut self.memory
    }
}

impl<R: Room> Run<'_, R> {
    /// Counts work against the pattern that causes it.
    #[inline(always)]
    pub fn spend(&mut self, account: usize, tries: usize) -> Flow {
        self.memory.tries[account] += tries as u64;
        self.burn(tries + 1)
    }

    /// Counts work that is too little to blame a pattern for.
    #[inline(always)]
    pub fn burn(&mut self, tries: usize) -> Flow {
        self.fuel -= tries as isize;
        if self.fuel < 0 { self.refuel() } else { Ok(()) }
    }

    #[cold]
    fn refuel(&mut self) -> Flow {
        if self.is_probe {
            return Err(Stop::Time.into());
        }
        self.fuel = FUEL;
        self.report();
        Ok(self.budget.check()?)
    }

    pub fn report(&mut self) {
        let (states, successors) = (std::mem::take(&mut self.states), std::mem::take(&mut self.successors));
        if let Some(slowness) = self.code.tally.add(self.memory.tries.as_mut(), states, successors) {
            self.budget.progress.blame(Some(slowness));
        }
    }

    /// Makes a packed state the root.
    #[inline(never)]
    pub fn load(&mut self, state: &[u64]) {
        let Memory { store, root, spare, .. } = &mut self.memory;
        self.level.packing.open(state, spare);
        self.level.packing.changes(
            root,
            spare,
            #[inline(always)]
            |entry| {
                store.put(entry);
            },
        );
        std::mem::swap(root, spare);
        store.settle_root();
    }

    /// Appends the present state, and makes it the root.
    pub fn keep_writes(&mut self, into: &mut Vec<u64>) {
        let (packing, start) = (&self.level.packing, into.len());
        self.memory.pack(packing, into);
        packing.open(&into[start..], &mut self.memory.root);
        self.store.trail.clear();
        self.store.settle_root();
    }
}

impl<R: Room> Memory<R> {
    /// A register that holds a place.
    #[inline(always)]
    pub fn index(&self, register: usize) -> usize {
        self.registers[register] as usize
    }

    #[inline(always)]
    pub fn symbol(&self, index: usize, layer: usize) -> Symbol {
        self.store.symbols[slot(index, layer)]
    }

    #[inline(always)]
    pub fn content(&self, index: usize) -> Symbol {
        self.symbol(index, CONTENT)
    }

    /// Unless the slot is off the board or holds the symbol already.
    #[inline(always)]
    pub fn stage(&mut self, slot: Slot, symbol: Symbol) {
        let old = self.store.symbols[slot];
        if old != symbol && old != VOID {
            self.staged.push(Entry { slot, value: symbol.into() });
        }
    }

    #[inline(always)]
    pub fn commit(&mut self) {
        if !self.staged.is_empty() {
            self.store.write(&self.staged);
            self.staged.clear();
        }
    }

    /// Appends the state that the writes which are made or staged lead to.
    #[inline(always)]
    pub fn pack(&mut self, packing: &Packing, into: &mut Vec<u64>) {
        let mut edit = packing.edit(&self.root, &mut self.items, into);
        for old in &self.store.trail {
            edit.set(Entry { value: self.store.get(old.slot), ..*old });
        }
        for &entry in &self.staged {
            edit.set(entry);
        }
        edit.finish();
    }

    /// Begins a new set of indices.
    #[inline]
    pub fn next_stamp(&mut self) -> u32 {
        if self.stamp == u32::MAX {
            self.stamps.as_mut().fill(0);
            self.visits.as_mut().fill(0);
            self.bodies.iter_mut().for_each(Bodies::clear_stamps);
            self.stamp = 0;
        }
        self.stamp += 1;
        self.stamp
    }

    /// After work that was cut short. The store is always undone as that unwinds.
    pub fn clear(&mut self) {
        self.staged.clear();
        self.gathered.clear();
        self.stack.clear();
        self.hauls.clear();
        self.rounds.clear();
        self.covered.clear();
    }
}
