//! Time, memory and cores: what all levels of a run share, and what one level has used.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use super::{Instant, Site, Slowness, Stop, memory, threads};
use crate::text::diagnostic::{Code, Diagnostic};

/// Bounds on a search. One that is reached gives "unknown", never a wrong answer.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Limits {
    /// Time for each level.
    pub timeout: Option<Duration>,
    /// States for each level.
    pub max_states: Option<u64>,
    /// Bytes for all levels together. The default is three quarters of what is available.
    pub max_memory: Option<u64>,
    /// The default is all cores. Answers do not depend on it.
    pub threads: Option<usize>,
}

pub struct Resources {
    pub limits: Limits,
    pub threads: usize,
    /// Set to end every search.
    pub interrupt: Arc<AtomicBool>,
    /// Where searches may go beyond memory. With one, levels must take their turns.
    pub site: OnceLock<Site>,
    memory_limit: OnceLock<u64>,
    memory_used: AtomicU64,
    searches: AtomicUsize,
    watched: Mutex<Vec<Arc<Progress>>>,
    observer: OnceLock<Observer>,
    #[cfg(feature = "system")]
    pub(super) pool: OnceLock<Option<rayon::ThreadPool>>,
}

/// Is told how a search goes, by the thread that does the work.
pub type Observer = Box<dyn Fn(&Progress) + Send + Sync>;

const REPORT_MILLISECONDS: u64 = 100;

/// The program itself, stacks and small buffers, which no reservation covers.
pub(super) const UNCOUNTED_BYTES: u64 = 20 << 20;
/// The same in address space, where the libraries and the first stack count in full.
const MAPPED_BYTES: u64 = 32 << 20;
/// Below this, the system is not even asked how much there is.
const SURELY_AVAILABLE_BYTES: u64 = 16 << 20;

impl Resources {
    pub fn new(limits: Limits) -> Arc<Resources> {
        Resources::interruptible(limits, Arc::default())
    }

    pub fn interruptible(limits: Limits, interrupt: Arc<AtomicBool>) -> Arc<Resources> {
        Arc::new(Resources {
            threads: threads::count(limits.threads),
            limits,
            interrupt,
            site: OnceLock::new(),
            memory_limit: OnceLock::new(),
            memory_used: AtomicU64::new(0),
            searches: AtomicUsize::new(0),
            watched: Mutex::default(),
            observer: OnceLock::new(),
            #[cfg(feature = "system")]
            pool: OnceLock::new(),
        })
    }

    /// Has every search report ten times a second, which needs no second thread. Only the first call counts.
    pub fn observe(&self, observer: Observer) {
        self.observer.get_or_init(|| observer);
    }

    pub fn memory_limit(&self) -> u64 {
        *self.memory_limit.get_or_init(|| {
            let wanted = match self.limits.max_memory {
                Some(limit) => limit.saturating_sub(UNCOUNTED_BYTES).max(limit / 4),
                None => memory::available() / 4 * 3,
            };
            // One thread for each level, as many in the pool, and the first.
            let stacks = ((2 * self.threads + 1) * threads::stack_bytes()) as u64;
            let addressable = memory::address_space().map(|bytes| bytes.saturating_sub(stacks + MAPPED_BYTES) / 4 * 3);
            addressable.map_or(wanted, |bytes| wanted.min(bytes.max(1 << 20)))
        })
    }

    /// Whether so many bytes could be had if nothing else were held.
    pub fn could_hold(&self, bytes: u64) -> bool {
        self.limits.max_memory.is_none() && bytes <= SURELY_AVAILABLE_BYTES || bytes <= self.memory_limit()
    }

    fn is_limit_in_sight(&self, used: u64) -> bool {
        self.memory_limit.get().is_some_and(|limit| used > limit / 16)
    }

    pub fn memory_used(&self) -> u64 {
        self.memory_used.load(Relaxed)
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Relaxed)
    }

    pub fn reservation(self: &Arc<Resources>) -> Reservation {
        Reservation { resources: Arc::clone(self), bytes: 0 }
    }

    /// Starts the clock for one level.
    pub fn budget(self: &Arc<Resources>) -> Budget {
        self.searches.fetch_add(1, Relaxed);
        let deadline = self.limits.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let progress = Arc::new(Progress {
            states: AtomicU64::new(0),
            expanded: AtomicU64::new(0),
            generated: AtomicU64::new(0),
            bound: AtomicU64::new(0),
            best: AtomicU64::new(u64::MAX),
            slowness: Mutex::default(),
            started: Instant::now(),
            fault: OnceLock::new(),
        });
        self.watched().push(Arc::clone(&progress));
        Budget { resources: Arc::clone(self), deadline, progress, reports: AtomicU64::new(0) }
    }

    /// The searches that are running, oldest first.
    pub fn watched(&self) -> MutexGuard<'_, Vec<Arc<Progress>>> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Memory that counts against the limit until this is dropped.
pub struct Reservation {
    resources: Arc<Resources>,
    bytes: u64,
}

impl Reservation {
    /// Call it before allocating.
    pub fn set(&mut self, bytes: usize) -> Result<(), Stop> {
        let (resources, bytes) = (&self.resources, bytes as u64);
        let change = |used: u64| {
            Some((used - self.bytes).saturating_add(bytes))
                .filter(|&total| bytes <= self.bytes || resources.could_hold(total))
        };
        let before = resources.memory_used.fetch_update(Relaxed, Relaxed, change).map_err(|_| Stop::Memory)?;
        if resources.is_limit_in_sight(before - self.bytes + bytes) {
            memory::stop_hoarding();
        }
        self.bytes = bytes;
        Ok(())
    }

    /// The same for a size that creeps up: it is rounded, so that most calls touch nothing shared.
    #[inline]
    pub fn cover(&mut self, bytes: usize) -> Result<(), Stop> {
        if bytes as u64 <= self.bytes {
            return Ok(());
        }
        self.set(bytes.next_multiple_of(bytes.next_power_of_two().min(1 << 16)))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.resources.memory_used.fetch_sub(self.bytes, Relaxed);
    }
}

/// What another thread may watch of a search.
pub struct Progress {
    pub started: Instant,
    /// An error of the rules that a search beyond memory has met.
    pub fault: OnceLock<Diagnostic>,
    states: AtomicU64,
    expanded: AtomicU64,
    generated: AtomicU64,
    bound: AtomicU64,
    best: AtomicU64,
    slowness: Mutex<Option<Slowness>>,
}

/// The work of a search, as textbooks count it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The states whose moves were listed.
    pub expanded: u64,
    /// The states that those moves led to, new or not.
    pub generated: u64,
}

impl Progress {
    pub fn slowness(&self) -> Option<Slowness> {
        self.slowness.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn blame(&self, slowness: Option<Slowness>) {
        *self.slowness.lock().unwrap_or_else(PoisonError::into_inner) = slowness;
    }

    pub fn states(&self) -> u64 {
        self.states.load(Relaxed)
    }

    pub fn tally(&self) -> Tally {
        Tally { expanded: self.expanded.load(Relaxed), generated: self.generated.load(Relaxed) }
    }

    /// The cost that a solution is proved to have at least; or the depth, while states are only counted.
    pub fn bound(&self) -> u64 {
        self.bound.load(Relaxed)
    }

    /// The cost of the best solution so far.
    pub fn best(&self) -> Option<u64> {
        Some(self.best.load(Relaxed)).filter(|&cost| cost != u64::MAX)
    }
}

/// One level's share of the resources.
pub struct Budget {
    pub resources: Arc<Resources>,
    pub progress: Arc<Progress>,
    deadline: Option<Instant>,
    reports: AtomicU64,
}

impl Budget {
    /// For a search aside, on one thread: what is left of the time and the memory, and states of its own.
    pub fn aside(&self, most_states: u64) -> Arc<Resources> {
        let resources = &self.resources;
        let limits = Limits {
            timeout: resources.limits.timeout.map(|all| all.saturating_sub(self.progress.started.elapsed())),
            max_states: Some(most_states),
            max_memory: Some(resources.memory_limit().saturating_sub(resources.memory_used())),
            threads: Some(1),
        };
        Resources::interruptible(limits, Arc::clone(&resources.interrupt))
    }

    pub fn check(&self) -> Result<(), Stop> {
        if let Some(observer) = self.resources.observer.get() {
            let due = self.progress.started.elapsed().as_millis() as u64 / REPORT_MILLISECONDS;
            if self.reports.fetch_max(due, Relaxed) < due {
                observer(&self.progress);
            }
        }
        if self.resources.is_interrupted() {
            return Err(Stop::Interrupted);
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) { Err(Stop::Time) } else { Ok(()) }
    }

    /// The stop behind an error of the rules that ran within this budget.
    pub fn cause(&self, error: &Diagnostic) -> Stop {
        if error.code == Code::Stopped { self.check().err().unwrap_or(Stop::Memory) } else { Stop::Fault }
    }

    /// Counts states, and checks every limit but memory.
    pub fn count(&self, states: usize) -> Result<(), Stop> {
        let total = self.progress.states.fetch_add(states as u64, Relaxed) + states as u64;
        if self.resources.limits.max_states.is_some_and(|most| total > most) { Err(Stop::States) } else { self.check() }
    }

    /// Counts the last states of a search that has its answer.
    pub fn note(&self, states: usize) {
        self.progress.states.fetch_add(states as u64, Relaxed);
    }

    /// Adds to the [`Tally`], which no limit bears on.
    pub fn tally(&self, expanded: usize, generated: usize) {
        self.progress.expanded.fetch_add(expanded as u64, Relaxed);
        self.progress.generated.fetch_add(generated as u64, Relaxed);
    }

    /// How many states may pass between calls of [`Budget::count`].
    pub fn stride(&self, usual: usize) -> usize {
        self.resources.limits.max_states.map_or(usual, |most| usual.min((most / 16) as usize + 1))
    }

    pub fn prove(&self, bound: u64) {
        self.progress.bound.fetch_max(bound, Relaxed);
    }

    /// Says that there is a solution at a cost.
    pub fn attain(&self, cost: u64) {
        self.progress.best.fetch_min(cost, Relaxed);
    }

    pub fn reserve(&self, bytes: usize) -> Result<Reservation, Stop> {
        let mut reservation = self.resources.reservation();
        reservation.set(bytes).map(|()| reservation)
    }

    /// How many of some things there is room for.
    pub fn affordable(&self, count: usize, bytes_each: usize) -> usize {
        let (resources, used) = (&self.resources, self.resources.memory_used());
        if resources.could_hold(used + (count * bytes_each) as u64) {
            return count;
        }
        resources.memory_limit().saturating_sub(used) as usize / bytes_each
    }

    /// Whether other levels are being searched, and so hold memory.
    pub fn has_company(&self) -> bool {
        self.resources.searches.load(Relaxed) > 1
    }

    /// Whether other levels leave a core idle.
    pub fn has_spare_cores(&self) -> bool {
        self.resources.searches.load(Relaxed) < self.resources.threads
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        self.resources.searches.fetch_sub(1, Relaxed);
        self.resources.watched().retain(|other| !Arc::ptr_eq(other, &self.progress));
    }
}
