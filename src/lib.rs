mod board;
mod bundled;
mod check;
mod cli;
mod compile;
mod diagnostic;
mod graph;
mod levels;
mod limits;
mod lsp;
mod play;
#[cfg(test)]
mod properties;
mod puzzle;
mod render;
mod rules;
mod search;
mod shove;
mod solve;
mod source;
mod spec;
mod syntax;

#[doc(hidden)]
pub use cli::main as run_command_line;
