//! The public library: a thin, stable face on the private parts.

mod error;
mod graph;
mod level;
mod search;

use std::path::Path;
use std::sync::Arc;

pub use error::{Error, Problem};
pub use graph::{Edge, Node, StateGraph};
pub use level::{Answer, Counts, Level, Move, Solution};
pub use search::{Progress, Search};

use crate::host::threads::with_deep_stack;
use crate::host::{Disk, Files};
use crate::language::levels::{self, Draft};
use crate::language::spec::{self, Purpose};
use crate::text::source::Source;

/// The rules of a puzzle, checked and ready to run. It is cheap to clone.
#[derive(Clone)]
pub struct Spec(Arc<spec::Spec>);

impl Spec {
    /// Reads a spec from its text.
    ///
    /// ```
    /// let error = puz::Spec::parse("piece Hero \"@\"\nmove walk: slide Heor").err().unwrap();
    /// let problem = &error.problems()[0];
    /// assert_eq!((problem.code, problem.position), ("unknown-name", Some((2, 18))));
    /// ```
    pub fn parse(text: &str) -> Result<Spec, Error> {
        Spec::load(&Source::new("spec", text))
    }

    /// Reads a `.puz` file. Paths in `use` are relative to it.
    pub fn open(path: impl AsRef<Path>) -> Result<Spec, Error> {
        Spec::load(&Disk.open(path.as_ref())?)
    }

    /// One of the specs that `puz list` shows.
    pub fn bundled(name: &str) -> Option<Spec> {
        Spec::load(&crate::language::bundled::source(name)?).ok()
    }

    fn load(source: &Arc<Source>) -> Result<Spec, Error> {
        let spec = with_deep_stack(|| spec::Spec::load(source, None));
        if spec.has_errors() { Err(Error::new(spec.diagnostics)) } else { Ok(Spec(Arc::new(spec))) }
    }

    /// The spec's own levels. A bad one spoils only itself.
    pub fn levels(&self) -> Vec<Result<Level, Error>> {
        self.read(self.0.drafts())
    }

    /// The levels in the text of a level file.
    ///
    /// ```
    /// let levels = puz::Spec::bundled("sokoban").unwrap().read_levels("; easy\n#@$.#\n\n#@!.#\n");
    /// assert_eq!(levels[0].as_ref().unwrap().name(), Some("easy"));
    /// assert!(levels[1].is_err());
    /// ```
    pub fn read_levels(&self, text: &str) -> Vec<Result<Level, Error>> {
        self.read(levels::find(&self.0.puzzle, &Source::new("levels", text)))
    }

    fn read(&self, drafts: Vec<Draft>) -> Vec<Result<Level, Error>> {
        let read = |(draft, number)| {
            let spec::Level { draft, setup, diagnostics, .. } = self.0.level(draft, number, Purpose::Search);
            Ok(Level { spec: self.clone(), name: draft.name, setup: setup.ok_or_else(|| Error::new(diagnostics))? })
        };
        with_deep_stack(|| drafts.into_iter().zip(1..).map(read).collect())
    }
}
