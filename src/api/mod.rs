//! The public library: a thin, stable face on the private parts.

mod error;
mod graph;
mod level;
mod search;
mod sources;
mod stepping;

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

pub use error::{Error, Problem};
pub use graph::{Edge, Node, StateGraph};
pub use level::{Answer, Counts, Level, Limit, Move, Solution};
pub use search::{Progress, Search};
pub use stepping::Successor;

use crate::host::threads::with_deep_stack;
use crate::host::{Disk, Files, Fingerprint};
use crate::language::bundled;
use crate::language::levels::{self, Draft};
use crate::language::spec::{self, Purpose};
use crate::puzzle::Puzzle;
use crate::text::diagnostic::{Code, Diagnostic};
use crate::text::source::Source;
use sources::Sources;

/// The rules of a puzzle, checked and ready to run. It is cheap to clone. Specs with the same text are equal.
#[derive(Clone)]
pub struct Spec(Arc<Loaded>);

struct Loaded {
    spec: spec::Spec,
    sources: Sources,
    fingerprint: Fingerprint,
    /// Its rules are too small to fill any thread's stack.
    is_shallow: bool,
}

impl PartialEq for Spec {
    fn eq(&self, other: &Spec) -> bool {
        self.0.fingerprint == other.0.fingerprint
    }
}

impl Eq for Spec {}

impl Hash for Spec {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.fingerprint.hash(hasher);
    }
}

fn is_shallow(puzzle: &Puzzle) -> bool {
    /// The rules recurse at most once for each part of a statement.
    const MOST_PARTS: usize = 1 << 10;
    let moves = puzzle.moves.iter().map(|one| one.parts().count());
    let (largest, in_all_moves) = moves.fold((0, 0), |(largest, sum), count| (count.max(largest), sum + count));
    largest + puzzle.all_parts().count() - in_all_moves <= MOST_PARTS
}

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
        Spec::load(&bundled::source(name)?).ok()
    }

    /// The same, with an error that names the nearest.
    #[cfg(feature = "python")]
    pub(crate) fn named(name: &str) -> Result<Spec, Error> {
        Spec::bundled(name).ok_or_else(|| {
            let mistake = Diagnostic::new(Code::UnknownSpec, format!("no bundled spec is called `{name}`"));
            mistake.help("`puz list` shows the bundled specs").suggest(name, bundled::names()).into()
        })
    }

    fn load(source: &Arc<Source>) -> Result<Spec, Error> {
        let (spec, sources) = with_deep_stack(|| Sources::record(source));
        Spec::new(spec, sources)
    }

    fn new(spec: spec::Spec, sources: Sources) -> Result<Spec, Error> {
        if spec.has_errors() {
            return Err(Error::new(spec.diagnostics));
        }
        let (fingerprint, is_shallow) = (sources.fingerprint(), is_shallow(&spec.puzzle));
        Ok(Spec(Arc::new(Loaded { spec, sources, fingerprint, is_shallow })))
    }

    /// The spec with every file that it uses, as one text that [`Spec::restore`] reads.
    ///
    /// ```
    /// let spec = puz::Spec::bundled("sokoban").unwrap();
    /// assert!(puz::Spec::restore(&spec.save())? == spec);
    /// # Ok::<(), puz::Error>(())
    /// ```
    pub fn save(&self) -> String {
        serde_json::to_string(&self.0.sources).expect("every key is a string")
    }

    /// Reads what [`Spec::save`] gave. It opens no file.
    pub fn restore(saved: &str) -> Result<Spec, Error> {
        let sources: Sources = serde_json::from_str(saved)
            .map_err(|fault| Diagnostic::new(Code::Usage, format!("this is not a saved spec: {fault}")))?;
        Spec::new(with_deep_stack(|| sources.load()), sources)
    }

    /// What its `puzzle` statement calls it.
    pub fn title(&self) -> Option<&str> {
        self.checked().puzzle.title.as_deref()
    }

    /// Whether it has a `maximize` or a `minimize`.
    pub fn has_score(&self) -> bool {
        self.checked().puzzle.score.is_some()
    }

    fn checked(&self) -> &spec::Spec {
        &self.0.spec
    }

    /// For work that is too short to repay a thread with a deep stack, unless it needs one.
    fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        if self.0.is_shallow { work() } else { with_deep_stack(work) }
    }

    /// The spec's own levels. A bad one spoils only itself.
    pub fn levels(&self) -> Vec<Result<Level, Error>> {
        self.read(self.checked().drafts())
    }

    /// The levels in the text of a level file.
    ///
    /// ```
    /// let levels = puz::Spec::bundled("sokoban").unwrap().read_levels("; easy\n#@$.#\n\n#@!.#\n");
    /// assert_eq!(levels[0].as_ref().unwrap().name(), Some("easy"));
    /// assert!(levels[1].is_err());
    /// ```
    pub fn read_levels(&self, text: &str) -> Vec<Result<Level, Error>> {
        self.read(levels::find(&self.checked().puzzle, &Source::new("levels", text)))
    }

    /// Why [`Spec::read_levels`] has found none in a text.
    #[cfg(feature = "python")]
    pub(crate) fn no_level_in(&self, text: &str) -> Error {
        levels::no_level(&self.checked().puzzle, &Source::new("levels", text)).into()
    }

    fn read(&self, drafts: Vec<Draft>) -> Vec<Result<Level, Error>> {
        let read = |(draft, number)| Level::new(self, self.checked().level(draft, number, Purpose::Search));
        with_deep_stack(|| drafts.into_iter().zip(1..).map(read).collect())
    }
}
