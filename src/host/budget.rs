//! Time, memory and cores: what all levels of a run share, and what one level has used.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::Stop;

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
    memory_limit: OnceLock<u64>,
    memory_used: AtomicU64,
    searches: AtomicUsize,
    watched: Mutex<Vec<Arc<Progress>>>,
    pool: OnceLock<Option<rayon::ThreadPool>>,
}

/// The program itself, stacks and small buffers, which no reservation covers.
const UNCOUNTED_BYTES: u64 = 9 << 20;
/// Below this, the system is not even asked how much there is.
const SURELY_AVAILABLE_BYTES: u64 = 16 << 20;

impl Resources {
    pub fn new(limits: Limits) -> Arc<Resources> {
        Resources::interruptible(limits, Arc::default())
    }

    pub fn interruptible(limits: Limits, interrupt: Arc<AtomicBool>) -> Arc<Resources> {
        let threads =
            limits.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from)).max(1);
        let (memory_limit, memory_used, searches, watched, pool) = Default::default();
        Arc::new(Resources { limits, threads, interrupt, memory_limit, memory_used, searches, watched, pool })
    }

    pub fn memory_limit(&self) -> u64 {
        *self.memory_limit.get_or_init(|| match self.limits.max_memory {
            Some(limit) => limit.saturating_sub(UNCOUNTED_BYTES).max(limit / 4),
            None => available_memory() / 4 * 3,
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

    /// The threads to spread work over, unless there is only one.
    pub fn pool(&self) -> Option<&rayon::ThreadPool> {
        let builder =
            || rayon::ThreadPoolBuilder::new().num_threads(self.threads).stack_size(crate::text::limits::STACK_BYTES);
        self.pool.get_or_init(|| (self.threads > 1).then(|| builder().build().ok()).flatten()).as_ref()
    }

    /// Starts the clock for one level.
    pub fn budget(self: &Arc<Resources>) -> Budget {
        self.searches.fetch_add(1, Relaxed);
        let deadline = self.limits.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let progress =
            Arc::new(Progress { states: AtomicU64::new(0), bound: AtomicU64::new(0), started: Instant::now() });
        self.watched().push(Arc::clone(&progress));
        Budget { resources: Arc::clone(self), deadline, progress }
    }

    /// The searches that are running, oldest first.
    pub fn watched(&self) -> MutexGuard<'_, Vec<Arc<Progress>>> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn available_memory() -> u64 {
    const IF_UNKNOWN: u64 = 2 << 30;
    let Ok(mut system) = sysinfo::System::new() else { return IF_UNKNOWN };
    system.refresh_memory();
    let cgroup = sysinfo::get_current_pid().ok().and_then(|pid| {
        let own = sysinfo::ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(own, false, sysinfo::ProcessRefreshKind::nothing());
        system.process(pid)?.cgroup_limits()
    });
    let machine = Some(system.available_memory()).filter(|&bytes| bytes > 0).unwrap_or(IF_UNKNOWN);
    cgroup.map_or(machine, |limits| machine.min(limits.total_memory))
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
            super::allocator::stop_hoarding();
        }
        self.bytes = bytes;
        Ok(())
    }

    /// The same for a size that creeps up: it is rounded, so that most calls touch nothing shared.
    #[inline]
    pub fn cover(&mut self, bytes: usize) -> Result<(), Stop> {
        if bytes as u64 <= self.bytes { Ok(()) } else { self.set(bytes.next_multiple_of(1 << 16)) }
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
    states: AtomicU64,
    bound: AtomicU64,
}

impl Progress {
    pub fn states(&self) -> u64 {
        self.states.load(Relaxed)
    }

    /// The cost that a solution is proved to have at least; or the depth, while states are only counted.
    pub fn bound(&self) -> u64 {
        self.bound.load(Relaxed)
    }
}

/// One level's share of the resources.
pub struct Budget {
    pub resources: Arc<Resources>,
    pub progress: Arc<Progress>,
    deadline: Option<Instant>,
}

impl Budget {
    pub fn check(&self) -> Result<(), Stop> {
        if self.resources.is_interrupted() {
            return Err(Stop::Interrupted);
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) { Err(Stop::Time) } else { Ok(()) }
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

    /// How many states may pass between calls of [`Budget::count`].
    pub fn stride(&self, usual: usize) -> usize {
        self.resources.limits.max_states.map_or(usual, |most| usual.min((most / 16) as usize + 1))
    }

    pub fn prove(&self, bound: u64) {
        self.progress.bound.fetch_max(bound, Relaxed);
    }

    pub fn reserve(&self, bytes: usize) -> Result<Reservation, Stop> {
        let mut reservation = self.resources.reservation();
        reservation.set(bytes).map(|()| reservation)
    }

    /// Whether other levels are being searched, and so hold memory.
    pub fn has_company(&self) -> bool {
        self.resources.searches.load(Relaxed) > 1
    }

    /// The threads to spread work over, if other levels leave a core idle.
    pub fn spare_cores(&self) -> Option<&rayon::ThreadPool> {
        (self.resources.searches.load(Relaxed) < self.resources.threads).then(|| self.resources.pool()).flatten()
    }

    /// Works on every item, on spare cores if there are any.
    pub fn for_each<T: Send>(
        &self,
        items: &mut [T],
        work: &(dyn Fn(usize, &mut T) -> Result<(), Stop> + Sync),
    ) -> Result<(), Stop> {
        match Some(self).filter(|_| items.len() > 1).and_then(Budget::spare_cores) {
            Some(pool) => {
                pool.install(|| items.par_iter_mut().enumerate().try_for_each(|(index, item)| work(index, item)))
            }
            None => items.iter_mut().enumerate().try_for_each(|(index, item)| work(index, item)),
        }
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        self.resources.searches.fetch_sub(1, Relaxed);
        self.resources.watched().retain(|other| !Arc::ptr_eq(other, &self.progress));
    }
}
