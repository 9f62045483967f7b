//! Tests of the built command, from outside.

mod common;
mod docs;
mod graph;
mod lsp;
mod pictures;
mod play;
