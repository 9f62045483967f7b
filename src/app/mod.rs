//! The ways in for people: the command, the player and the language server.

#[cfg(feature = "cli")]
pub mod cli;
pub mod editing;
#[cfg(feature = "cli")]
mod lsp;
#[cfg(feature = "cli")]
mod play;
#[cfg(feature = "cli")]
pub mod shove;
