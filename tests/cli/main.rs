//! Tests of the built command, from outside.

mod apply;
mod common;
mod constructs;
mod diagnostics;
mod docs;
mod fills;
mod generate;
mod graph;
mod levels;
mod limits;
mod lsp;
mod pictures;
mod play;
mod reach;
mod scale;
mod scores;
mod specs;
mod starting;
mod terminals;
mod workbench;
mod writing;
