//! How much memory the system will give, and keeping what the process holds close to what is reserved.

/// Taken to be available where the system does not say.
const IF_UNKNOWN: u64 = 2 << 30;

/// What the machine has available, and what the process's cgroups have left. Page cache counts as free.
#[cfg(feature = "system")]
pub(super) fn available() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return IF_UNKNOWN };
    system.refresh_memory();
    let machine = Some(system.available_memory()).filter(|&bytes| bytes > 0).unwrap_or(IF_UNKNOWN);
    super::cgroup::room(std::path::Path::new("/")).map_or(machine, |room| room.min(machine))
}

#[cfg(not(feature = "system"))]
pub(super) fn available() -> u64 {
    IF_UNKNOWN
}

/// What the process holds now; 0 where the system does not say.
#[cfg(feature = "cli")]
pub fn resident() -> u64 {
    let (Ok(mut system), Ok(id)) = (sysinfo::System::new(), sysinfo::get_current_pid()) else { return 0 };
    let wanted = sysinfo::ProcessRefreshKind::nothing().with_memory();
    system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[id]), false, wanted);
    system.process(id).map_or(0, sysinfo::Process::memory)
}

/// Makes room in a list for more items. Room that is not yet used takes no memory, but a limit on address space counts
/// it; so a large list grows by an eighth, and not by all of its size.
#[inline]
pub fn make_room<T>(list: &mut Vec<T>, more: usize) {
    const LARGE_BYTES: usize = 4 << 20;
    if list.capacity() - list.len() < more && size_of_val(&list[..]) >= LARGE_BYTES {
        list.reserve_exact(more.max(list.len() / 8));
    }
}

#[cfg(feature = "cli")]
pub use system::grow_heaps_in_strides;
pub(super) use system::{address_space, share_one_heap, stop_hoarding};

#[cfg(all(feature = "system", target_os = "linux"))]
#[allow(unsafe_code)]
mod system {
    /// The limit that `ulimit -v` or `ulimit -d` has set, as a contest's judge does.
    pub fn address_space() -> Option<u64> {
        let limit = |resource| {
            let mut limit = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: it writes only to `limit`.
            let is_read = unsafe { libc::getrlimit64(resource, &mut limit) } == 0;
            Some(limit.rlim_cur).filter(|&bytes| is_read && bytes != u64::MAX)
        };
        [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().filter_map(limit).min()
    }

    /// Left alone, glibc sets aside 64 MiB of address space for each thread.
    pub fn share_one_heap() {
        // SAFETY: it takes only integers and the allocator's own locks.
        #[cfg(target_env = "gnu")]
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
    }

    /// Left alone, glibc asks the system for each page of a thread's heap, which takes a tenth of an easy level's time.
    pub fn grow_heaps_in_strides() {
        // SAFETY: it takes only integers and the allocator's own locks.
        #[cfg(target_env = "gnu")]
        unsafe {
            const STRIDE: libc::c_int = 4 << 20;
            // Setting any of these would fix the others at 128 KiB.
            for option in [libc::M_TOP_PAD, libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
                libc::mallopt(option, STRIDE);
            }
        }
    }

    /// From now on, a large block goes back to the system when it is freed, and grows without being copied.
    ///
    /// Left alone, glibc keeps freed blocks of up to 32 MiB, and growing tables then hold up to 45% more than they use.
    /// Reusing those blocks makes small searches faster, so this waits until the limit is in sight.
    pub fn stop_hoarding() {
        #[cfg(target_env = "gnu")]
        {
            const LARGE_BYTES: libc::c_int = 128 << 10;
            static ONCE: std::sync::Once = std::sync::Once::new();
            // SAFETY: these take only integers and the allocator's own locks, and leave every block in use as it is.
            ONCE.call_once(|| unsafe {
                libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE_BYTES);
                libc::mallopt(libc::M_TRIM_THRESHOLD, LARGE_BYTES);
                libc::mallopt(libc::M_TOP_PAD, LARGE_BYTES);
                libc::malloc_trim(0);
            });
        }
    }
}

#[cfg(not(all(feature = "system", target_os = "linux")))]
mod system {
    pub fn address_space() -> Option<u64> {
        None
    }

    pub fn share_one_heap() {}

    pub fn grow_heaps_in_strides() {}

    pub fn stop_hoarding() {}
}
