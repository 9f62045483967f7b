//! Where the files that a spec uses come from.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::text::diagnostic::Diagnostic;
use crate::text::limits;
use crate::text::reading;
use crate::text::source::Source;

/// The disk, or whatever stands in for it, such as an editor's open documents.
pub trait Files {
    fn open(&self, path: &Path) -> Result<Arc<Source>, Diagnostic>;

    fn exists(&self, path: &Path) -> bool {
        path.is_file()
    }

    /// The same for all paths of one file, and never a bare name.
    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| Path::new(".").join(path))
    }
}

/// On a system without files, none can be opened.
pub struct Disk;

impl Files for Disk {
    fn open(&self, path: &Path) -> Result<Arc<Source>, Diagnostic> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| reading::unreadable(&name, &error))?;
        if file.metadata().is_ok_and(|facts| facts.len() > limits::FILE_BYTES) {
            return Err(reading::too_long(&name));
        }
        Source::read(&name, file, Some(path.to_owned()))
    }
}
