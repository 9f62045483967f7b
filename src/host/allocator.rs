//! Keeps the memory that the process holds close to what is reserved.

/// From now on, a large block goes back to the system when it is freed, and grows without being copied.
///
/// Left alone, glibc keeps freed blocks of up to 32 MiB, and growing tables then hold up to 45% more than they use.
/// Reusing those blocks makes small searches faster, so this waits until the limit is in sight.
#[allow(unsafe_code)]
pub fn stop_hoarding() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const LARGE_BYTES: libc::c_int = 128 << 10;
        static ONCE: std::sync::Once = std::sync::Once::new();
        // SAFETY: these take only integers and the allocator's own locks, and leave every block in use as it is.
        ONCE.call_once(|| unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE_BYTES);
            libc::mallopt(libc::M_TRIM_THRESHOLD, LARGE_BYTES);
            libc::malloc_trim(0);
        });
    }
}
