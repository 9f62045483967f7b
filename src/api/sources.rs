//! All the text that a spec was read from, so that it can be compared, or sent where its files are not.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::host::{Disk, Files, Fingerprint, fingerprint};
use crate::language::spec::Spec;
use crate::text::diagnostic::Diagnostic;
use crate::text::reading;
use crate::text::source::Source;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Sources {
    name: String,
    path: Option<String>,
    text: String,
    /// The files that it uses, in the order in which they were read, each by the path that led to it.
    used: Vec<(String, String)>,
    /// Which paths led to the same file.
    identities: BTreeMap<String, String>,
}

/// The disk, with a note of all that is asked of it.
struct Recorder(RefCell<Sources>);

fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl Sources {
    pub fn record(source: &Arc<Source>) -> (Spec, Sources) {
        let (name, path, text) = (source.name.clone(), source.path.as_deref().map(key), source.text.clone());
        let recorder = Recorder(RefCell::new(Sources { name, path, text, ..Sources::default() }));
        (Spec::load_with(source, None, &recorder), recorder.0.into_inner())
    }

    pub fn load(&self) -> Spec {
        Spec::load_with(&Source::at(&self.name, &self.text, self.path.as_ref().map(PathBuf::from)), None, self)
    }

    /// Of the texts, whatever they are called.
    pub fn fingerprint(&self) -> Fingerprint {
        let texts = std::iter::once(&self.text).chain(self.used.iter().map(|(_, text)| text));
        fingerprint(&texts.map(String::as_bytes).collect::<Vec<_>>())
    }
}

impl Files for Recorder {
    fn open(&self, path: &Path) -> Result<Arc<Source>, Diagnostic> {
        Disk.open(path).inspect(|source| self.0.borrow_mut().used.push((key(path), source.text.clone())))
    }

    fn identity(&self, path: &Path) -> PathBuf {
        let identity = Disk.identity(path);
        self.0.borrow_mut().identities.insert(key(path), key(&identity));
        identity
    }
}

impl Files for Sources {
    fn open(&self, path: &Path) -> Result<Arc<Source>, Diagnostic> {
        match self.used.iter().find(|(own, _)| *own == key(path)) {
            Some((name, text)) => Ok(Source::at(name, text, Some(path.to_owned()))),
            None => Err(reading::unreadable(&key(path), &std::io::ErrorKind::NotFound.into())),
        }
    }

    fn exists(&self, path: &Path) -> bool {
        self.identities.contains_key(&key(path))
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.identities.get(&key(path)).map_or_else(|| Path::new(".").join(path), PathBuf::from)
    }
}
