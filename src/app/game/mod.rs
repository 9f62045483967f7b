//! A level in play, for the terminal and the browser alike. It knows no keys, screens or threads.

mod choices;
mod hints;
mod history;
mod stages;
mod table;

pub use hints::{Hint, Prospect};
pub use stages::search_by_stages;
pub use table::{Action, Focus, Pack, Table, Turn};
