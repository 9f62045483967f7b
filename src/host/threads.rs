//! Spreads work over cores. Without the feature `system` it is all done in turn, with the same results.

use std::sync::{Mutex, PoisonError};

use super::{Budget, Resources, Stop, memory};
use crate::text::limits::STACK_BYTES;

/// Stacks count in full against a limit on address space, so there they are small and few.
pub fn stack_bytes() -> usize {
    memory::address_space().map_or(STACK_BYTES, |bytes| (bytes / 64).min(STACK_BYTES as u64) as usize)
}

/// How many threads to work on, given how many are asked for.
pub(super) fn count(asked: Option<usize>) -> usize {
    if !cfg!(feature = "system") {
        return 1;
    }
    let wanted = asked.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let fitting = memory::address_space().map_or(usize::MAX, |bytes| (bytes / 16 / stack_bytes() as u64) as usize);
    wanted.min(fitting).max(1)
}

/// For every thread that runs the rules.
#[cfg(feature = "system")]
pub fn builder() -> std::thread::Builder {
    if memory::address_space().is_some() {
        memory::share_one_heap();
    }
    std::thread::Builder::new().stack_size(stack_bytes())
}

/// Runs on a thread with a stack of [`stack_bytes`], if one can be had.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let (mut work, mut result) = (Some(work), None);
    run_deep(&mut || result = work.take().map(|work| work()));
    result.expect("it runs once")
}

/// Not generic, so that the start of a thread is compiled once.
fn run_deep(work: &mut (dyn FnMut() + Send)) {
    #[cfg(feature = "system")]
    if let Ok(ended) = std::thread::scope(|scope| builder().spawn_scoped(scope, &mut *work).map(|thread| thread.join()))
    {
        return ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }
    work();
}

impl Resources {
    /// The threads to spread work over, unless there is only one.
    #[cfg(feature = "system")]
    pub fn pool(&self) -> Option<&rayon::ThreadPool> {
        let build = || rayon::ThreadPoolBuilder::new().num_threads(self.threads).stack_size(stack_bytes()).build();
        self.pool.get_or_init(|| if self.threads > 1 { build().ok() } else { None }).as_ref()
    }

    /// Works on every item, on all cores, and keeps their order.
    pub fn map<T: Sync, U: Send>(&self, items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
        let results: Vec<Mutex<Option<U>>> = items.iter().map(|_| Mutex::new(None)).collect();
        self.position(true, items.len(), &|index| {
            let result = work(&items[index]);
            *results[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
            false
        });
        results.into_iter().filter_map(|result| result.into_inner().unwrap_or_else(PoisonError::into_inner)).collect()
    }

    /// The first index that passes a test; some later ones may be tried too. All parallel work comes here, so that
    /// rayon's generics are compiled once.
    fn position(&self, may_spread: bool, count: usize, test: &(dyn Fn(usize) -> bool + Sync)) -> Option<usize> {
        if may_spread && count > 1 {
            #[cfg(feature = "system")]
            if let Some(pool) = self.pool() {
                use rayon::prelude::*;
                return pool.install(|| (0..count).into_par_iter().with_max_len(1).find_first(|&index| test(index)));
            }
        }
        (0..count).find(|&index| test(index))
    }
}

impl Budget {
    /// What the first item gives that gives anything, sought on spare cores if there are any.
    pub fn find_first<T: Sync, U: Send>(&self, items: &[T], work: impl Fn(&T) -> Option<U> + Sync) -> Option<U> {
        // Small chunks, so that little is done past the first find.
        items.chunks(16 * self.resources.threads).find_map(|chunk| self.first(chunk.len(), &|nth| work(&chunk[nth])))
    }

    /// Works on every item, on spare cores if there are any.
    pub fn for_each<T: Send>(
        &self,
        items: &mut [T],
        work: &(dyn Fn(usize, &mut T) -> Result<(), Stop> + Sync),
    ) -> Result<(), Stop> {
        if items.len() < 2 || !self.has_spare_cores() {
            return items.iter_mut().enumerate().try_for_each(|(index, item)| work(index, item));
        }
        let items: Vec<Mutex<&mut T>> = items.iter_mut().map(Mutex::new).collect();
        let fails = |index: usize| work(index, &mut items[index].lock().unwrap_or_else(PoisonError::into_inner)).err();
        self.first(items.len(), &fails).map_or(Ok(()), Err)
    }

    fn first<U: Send>(&self, count: usize, work: &(dyn Fn(usize) -> Option<U> + Sync)) -> Option<U> {
        let finds = Mutex::new(Vec::new());
        let keep = |index, found| finds.lock().unwrap_or_else(PoisonError::into_inner).push((index, found));
        let gives = |index| work(index).map(|found| keep(index, found)).is_some();
        let first = self.resources.position(self.has_spare_cores(), count, &gives)?;
        let finds = finds.into_inner().unwrap_or_else(PoisonError::into_inner);
        finds.into_iter().find_map(|(index, found)| (index == first).then_some(found))
    }
}
