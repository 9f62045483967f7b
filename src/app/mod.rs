//! The ways in for people: the command, the player, the language server, the playground and Python.

#[cfg(feature = "cli")]
pub mod cli;
pub mod editing;
mod game;
#[cfg(feature = "cli")]
mod lsp;
#[cfg(feature = "cli")]
mod play;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "cli")]
pub mod shove;
// Only the playground calls it, but every build checks it.
#[cfg_attr(not(feature = "playground"), allow(dead_code))]
mod web;
