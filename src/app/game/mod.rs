//! A level in play, for the terminal and the browser alike. It knows no keys, screens or threads.

mod choices;
mod drag;
mod edits;
mod hints;
mod history;
mod stages;
mod table;
#[cfg(test)]
mod tests;

pub use drag::Drag;
pub use hints::{Hint, Prospect};
pub use history::History;
pub use stages::search_by_stages;
pub use table::{Action, Focus, Pack, Table, Turn};
