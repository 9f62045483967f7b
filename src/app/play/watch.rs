//! Notices when the spec, a file that it uses or a level file is saved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::host::{Disk, Files};
use crate::language::syntax::tree::Body;

const PAUSE: Duration = Duration::from_millis(150);

/// `None` for a file that is missing.
type Stamp = Option<(SystemTime, u64)>;

pub struct Watch {
    spec: PathBuf,
    levels: Vec<PathBuf>,
    files: Vec<PathBuf>,
    loaded: Vec<Stamp>,
    last_seen: Vec<Stamp>,
    last_look: Instant,
}

impl Watch {
    pub fn new(spec: &Path, levels: &[PathBuf]) -> Watch {
        // Standard input and pipes cannot be read twice, so with one of those nothing is reloaded.
        let is_stream = |path: &Path| path == Path::new("-") || path.exists() && !path.is_file() && !path.is_dir();
        let can_reload = !is_stream(spec) && !levels.iter().any(|path| is_stream(path));
        let files = if can_reload { [used_by(spec), levels.to_vec()].concat() } else { Vec::new() };
        let loaded = stamps(&files);
        let (spec, levels) = (spec.to_owned(), levels.to_vec());
        Watch { spec, levels, files, last_seen: loaded.clone(), loaded, last_look: Instant::now() }
    }

    /// True once a change has stood for a moment, since editors save in several steps.
    pub fn sees_a_save(&mut self) -> bool {
        if self.last_look.elapsed() < PAUSE {
            return false;
        }
        let seen = stamps(&self.files);
        let is_saved = seen != self.loaded && seen == self.last_seen;
        (self.last_seen, self.last_look) = (seen, Instant::now());
        if is_saved {
            *self = Watch::new(&self.spec, &self.levels);
        }
        is_saved
    }
}

fn stamps(files: &[PathBuf]) -> Vec<Stamp> {
    let stamp = |path: &PathBuf| path.metadata().and_then(|facts| Ok((facts.modified()?, facts.len()))).ok();
    files.iter().map(stamp).collect()
}

/// The spec and every path that a chain of `use` names, whether or not there is such a file yet.
fn used_by(spec: &Path) -> Vec<PathBuf> {
    let (mut files, mut open, mut read) = (Vec::new(), vec![spec.to_owned()], BTreeSet::new());
    while let Some(path) = open.pop() {
        let is_new = path.is_file() && path.canonicalize().is_ok_and(|whole| read.insert(whole));
        if is_new && let Ok(source) = Disk.open(&path) {
            for statement in crate::language::syntax::parse(&source, &mut Vec::new()) {
                if let Body::Use(name) = statement.body {
                    open.push(path.with_file_name(name.value()));
                }
            }
        }
        files.push(path);
    }
    files.retain(|path| !path.is_dir());
    files
}
