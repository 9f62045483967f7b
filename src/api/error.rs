//! Diagnostics as the library's users see them.

use std::fmt;

use crate::render::diagnostic::{self, Colors};
use crate::text::diagnostic::Diagnostic;

/// What is wrong with a spec, a level or a move. It displays as the command line's report.
#[derive(Clone, Debug)]
pub struct Error(pub(super) Vec<Diagnostic>);

/// One mistake.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// As `puz explain` takes it.
    pub code: &'static str,
    /// One line that says what is wrong.
    pub message: String,
    /// Line and column, from 1, if it has a place.
    pub position: Option<(usize, usize)>,
}

impl Error {
    /// The errors, in the order of the text.
    pub fn problems(&self) -> Vec<Problem> {
        let problem = |mistake: &Diagnostic| Problem {
            code: mistake.code.name(),
            message: mistake.message.clone(),
            position: mistake.span().map(|span| span.position()),
        };
        self.0.iter().filter(|mistake| mistake.is_error()).map(problem).collect()
    }
}

#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(mistake: Diagnostic) -> Error {
        Error(vec![mistake])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|mistake| f.write_str(&diagnostic::text(mistake, Colors::Off)))
    }
}

impl std::error::Error for Error {}
