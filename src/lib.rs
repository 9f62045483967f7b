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
//!
//! A [`Level`] is also a position in play: [`Level::successors`] steps through the game, and levels can be kept in sets.
//! A [`Search`] can be watched, cancelled, or asked for any solution. [`Level::graph`] gives petgraph the state graph.
//!
//! | Feature | Brings |
//! |---|---|
//! | none | The whole library on the caller's thread, with 1.5 GiB as the default limit on memory. It builds for WebAssembly, where `set_clock` lends it a clock. |
//! | `system` | All cores, and a limit on memory that is asked of the operating system. |
//! | `cli` (default) | That, and the `puz` command with its player and language server. |
//! | `python` | That, and the module of the Python package, which `pip install .` builds. |

#![deny(unsafe_code)]
#![warn(missing_docs)]
// Much of what the lower wings offer is used by the command alone.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// The wings, in the order of the data. Each imports only from those above it, which `tests/wings.rs` holds them to.

/// A spec and its levels arrive as text. Whatever is wrong with them will point back into it.
mod text;

/// The clock, threads, memory and files, and the budget that every long loop below asks.
mod host;

/// What a spec means: its checked form, its boards, and the plain rules that run it literally.
mod puzzle;

/// From text to a puzzle and its levels: syntax, checking, and the reading of level files.
mod language;

/// Algorithms over packed states, which know no puzzle.
mod search;

/// A planning task on finite-domain variables, with its mutexes and projections.
mod task;

/// Compiles a level into a space, derives shortcuts, searches it, and replays what it finds on the plain rules.
mod engine;

/// Questions that take the whole state graph, or many searches.
mod study;

/// Results become words, JSON and pictures.
mod render;

/// The library's face.
mod api;

/// The ways in for people.
mod app;

#[cfg(all(test, feature = "cli"))]
mod properties;

pub use api::{
    Answer, Counts, Edge, Error, Level, Limit, Move, Node, Problem, Progress, Search, Solution, Spec, StateGraph,
    Successor,
};
/// The `puz` binary's whole work. It is no part of the library's stable face.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use app::cli::run as run_command_line;
pub use host::Limits;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use host::clock::set_clock;
/// The versions of these crates that the library's types belong to.
pub use {miette, petgraph};
