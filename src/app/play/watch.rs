//! Notices when the spec, a file that it uses or a level file is saved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use crate::host::{Disk, Files};
use crate::language::syntax::tree::Body;

const PAUSE: Duration = Duration::from_millis(150);

pub struct Watch {
    spec: PathBuf,
    levels: Vec<PathBuf>,
    /// `None` if the files are not watched.
    _watcher: Option<RecommendedWatcher>,
    changes: Receiver<Instant>,
    last_change: Option<Instant>,
}

impl Watch {
    pub fn new(spec: &Path, levels: &[PathBuf]) -> Watch {
        // Standard input and pipes cannot be read twice, so with one of those nothing is reloaded.
        let is_stream = |path: &Path| path == Path::new("-") || path.exists() && !path.is_file() && !path.is_dir();
        let can_reload = !is_stream(spec) && !levels.iter().any(|path| is_stream(path));
        let (sender, changes) = mpsc::channel();
        let _watcher = can_reload.then(|| watcher(&[used_by(spec), levels.to_vec()].concat(), sender)).flatten();
        Watch { spec: spec.to_owned(), levels: levels.to_vec(), _watcher, changes, last_change: None }
    }

    /// True once a change has stood for a moment, since editors save in several steps.
    pub fn sees_a_save(&mut self) -> bool {
        self.last_change = self.changes.try_iter().last().or(self.last_change);
        let is_saved = self.last_change.is_some_and(|change| change.elapsed() >= PAUSE);
        if is_saved {
            *self = Watch::new(&self.spec, &self.levels);
        }
        is_saved
    }
}

/// Watches the folders of some files and of what they link to, since editors save by replacing a file.
fn watcher(files: &[PathBuf], changes: mpsc::Sender<Instant>) -> Option<RecommendedWatcher> {
    let in_real_folder =
        |file: &PathBuf| Some(Path::new(".").join(file.parent()?).canonicalize().ok()?.join(file.file_name()?));
    let files: BTreeSet<PathBuf> =
        files.iter().flat_map(|file| [in_real_folder(file), file.canonicalize().ok()]).flatten().collect();
    let folders: BTreeSet<PathBuf> = files.iter().filter_map(|file| Some(file.parent()?.to_owned())).collect();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(|path| files.contains(path))) {
            let _ = changes.send(Instant::now());
        }
    })
    .ok()?;
    for folder in folders {
        // A folder that cannot be watched only keeps its own files from being reloaded.
        let _ = watcher.watch(&folder, RecursiveMode::NonRecursive);
    }
    Some(watcher)
}

/// The spec and every path that a chain of `use` names, whether or not there is such a file yet.
fn used_by(spec: &Path) -> Vec<PathBuf> {
    let (mut files, mut open, mut read) = (Vec::new(), vec![spec.to_owned()], BTreeSet::new());
    while let Some(path) = open.pop() {
        let is_new = path.is_file() && path.canonicalize().is_ok_and(|whole| read.insert(whole));
        if is_new && let Ok(source) = Disk.open(&path) {
            for statement in crate::language::syntax::parse(&source, &mut Vec::new()) {
                if let Body::Use(name, _) = statement.body {
                    open.push(path.with_file_name(name.value()));
                }
            }
        }
        files.push(path);
    }
    files.retain(|path| !path.is_dir());
    files
}
