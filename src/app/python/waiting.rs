//! Runs a search while Python's other threads go on, and ends it on Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::Limits;
use crate::api::{self, Limit, Search};

/// Python runs its handlers for signals only when its main thread asks.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

pub fn limits(
    timeout: Option<f64>,
    max_states: Option<u64>,
    max_memory: Option<u64>,
    threads: Option<usize>,
) -> PyResult<Limits> {
    if threads == Some(0) {
        return Err(PyValueError::new_err("threads must be at least 1"));
    }
    if timeout.is_some_and(|seconds| seconds.is_nan() || seconds < 0.0) {
        return Err(PyValueError::new_err("timeout must be a number of seconds, and not negative"));
    }
    // A time that is too long to hold is no limit.
    let timeout = timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Ok(Limits { timeout, max_states, max_memory, threads })
}

/// As in the command's JSON.
pub fn limit_name(limit: Limit) -> &'static str {
    match limit {
        Limit::Time => "timeout",
        Limit::States => "max-states",
        Limit::Memory => "max-memory",
        Limit::Cancelled => "interrupted",
    }
}

pub fn wait_for<T: Send>(py: Python, search: &Search, work: fn(&Search) -> Result<T, api::Error>) -> PyResult<T> {
    py.detach(|| {
        std::thread::scope(|scope| {
            // The channel closes when the work ends, however it does.
            let (is_running, ended) = mpsc::channel::<()>();
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _is_running = is_running;
                work(search)
            })?;
            while ended.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                Python::attach(|py| py.check_signals()).inspect_err(|_| search.cancel())?;
            }
            Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
        })
    })
}
