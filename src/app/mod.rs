//! The ways in for people: the command, the player and the language server.

pub mod cli;
mod lsp;
mod play;
pub mod shove;
