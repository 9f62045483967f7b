//! The one door to the system: clock, threads, memory and files. It never knows puzzles.

mod budget;
#[cfg(feature = "system")]
mod cgroup;
pub mod clock;
#[cfg(feature = "cli")]
pub mod cluster;
mod files;
mod memory;
#[cfg(feature = "cli")]
pub mod signals;
mod site;
pub mod threads;
#[cfg(feature = "cli")]
mod watchdog;
mod work_folder;

pub use budget::{Budget, Limits, Progress, Reservation, Resources, Tally};
pub use clock::Instant;
pub use files::{Disk, Files};
#[cfg(feature = "cli")]
pub use memory::grow_heaps_in_strides;
pub use memory::make_room;
pub use site::{Fingerprint, Peers, Site, fingerprint};
#[cfg(feature = "cli")]
pub use watchdog::Watchdog;
pub use work_folder::{Extent, Volume, WorkFolder};

use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Span;

/// Why a search ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The rules raised an error in a reachable state.
    Fault,
    Time,
    Memory,
    States,
    Interrupted,
    /// The work folder failed. [`Site::take_trouble`] says how, and likewise for a host.
    Disk,
    Host,
}

/// The place in a spec that makes each state of a search many times dearer than it need be.
#[derive(Clone, Debug, PartialEq)]
pub struct Slowness {
    pub span: Span,
    pub cause: Cause,
}

/// The numbers are for one state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Scan { places: u64 },
    Join { combinations: u64 },
    Trail { bytes: usize },
}

/// For work that has no "unknown" among its results.
impl From<Stop> for Diagnostic {
    fn from(stop: Stop) -> Diagnostic {
        let (message, help) = match stop {
            Stop::Time => ("time ran out", "allow more with `--timeout`"),
            Stop::Memory => ("memory ran out", "allow more with `--max-memory`"),
            Stop::States => ("there are too many states", "allow more with `--max-states`"),
            _ => return Diagnostic::new(Code::Stopped, "interrupted"),
        };
        Diagnostic::new(Code::Stopped, message).help(help)
    }
}
