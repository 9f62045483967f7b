//! A small language for move puzzles, and its optimal solver.
//!
//! ```
//! use puz::{Answer, Limits, Spec};
//!
//! let spec = Spec::parse(
//!     r#"
//!     piece Letter "a" "b"
//!     empty "_"
//!     move step horizontal: [. x] -> [x .]
//!     move hop horizontal: [. x y] -> [y x .] if x != y
//!     goal board == target
//!     level: "aba_a" target "_baaa"
//!     "#,
//! )?;
//! let level = spec.levels().remove(0)?;
//!
//! let mut limits = Limits::default();
//! limits.timeout = Some(std::time::Duration::from_secs(60));
//! let Answer::Solved { cost, moves, .. } = level.solve(&limits)? else { panic!("it has a solution") };
//! assert_eq!(cost, 2);
//! assert_eq!(level.apply(&moves.join(";"))?.board(), ["_baaa"]);
//! # Ok::<(), puz::Error>(())
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs)]
// Much of what the lower wings offer is used by the command alone.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod text;

mod host;

mod puzzle;

mod language;

mod search;

mod engine;

mod study;

mod render;

mod api;

mod app;

#[cfg(all(test, feature = "cli"))]
mod properties;

pub use api::{Answer, Counts, Error, Level, Move, Problem, Spec};
/// The `puz` binary's whole work. It is no part of the library's stable face.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use app::cli::main as run_command_line;
pub use host::Limits;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use host::clock::set_clock;
