//! What the process has inherited about signals.

/// Whether whoever started the process wants a signal ignored, as a shell does with SIGINT for a job in the background,
/// and `nohup` with SIGHUP. Such a signal must get no handler.
#[cfg(unix)]
#[allow(unsafe_code)]
pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
pub fn is_ignored(_signal: i32) -> bool {
    false
}
