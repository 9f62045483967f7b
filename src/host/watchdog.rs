//! Holds work that asks no budget, such as reading specs and levels, to the limits from outside.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::budget::UNCOUNTED_BYTES;
use super::{Limits, Resources, Stop, memory};

/// Most such work is over before the first look, and pays for none.
const FIRST_LOOK: Duration = Duration::from_millis(20);
const INTERVAL: Duration = Duration::from_millis(3);
/// The process may hold this much however low the limit is, since nothing can be done without its input.
const LEAST_BYTES: u64 = 48 << 20;

/// It watches until it is released or dropped.
pub struct Watchdog {
    _is_wanted: Sender<()>,
    /// Gives what the process holds in the end, if the work took long enough to be looked at.
    thread: Option<JoinHandle<u64>>,
}

impl Watchdog {
    /// The work cannot be stopped, so `give_up` has to end the process. If no thread can be had, nothing is watched.
    pub fn start(limits: Limits, time: Option<Duration>, give_up: impl FnOnce(Stop) + Send + 'static) -> Watchdog {
        let ((is_wanted, ended), began) = (mpsc::channel(), Instant::now());
        let watch = move || {
            let goes_on = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if !goes_on(FIRST_LOOK) {
                return 0;
            }
            let allowed = Resources::new(limits).memory_limit().saturating_add(UNCOUNTED_BYTES).max(LEAST_BYTES);
            while goes_on(INTERVAL) {
                if memory::resident() > allowed {
                    give_up(Stop::Memory);
                    break;
                }
                if time.is_some_and(|time| began.elapsed() > time) {
                    give_up(Stop::Time);
                    break;
                }
            }
            memory::resident()
        };
        Watchdog { _is_wanted: is_wanted, thread: super::threads::builder().stack_size(1 << 18).spawn(watch).ok() }
    }

    /// The bytes that the process now holds and that count against the limit. Few count as none, so that the room for a
    /// search does not differ from run to run.
    pub fn release(self) -> u64 {
        let Watchdog { _is_wanted: is_wanted, thread } = self;
        drop(is_wanted);
        let resident = thread.and_then(|thread| thread.join().ok()).unwrap_or(0);
        if resident > LEAST_BYTES { resident - UNCOUNTED_BYTES } else { 0 }
    }
}
