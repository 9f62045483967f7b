//! The new content of a file, which takes the place of the old only once it is complete.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::system;
use crate::text::diagnostic::reason;

pub struct Draft {
    pub file: File,
    target: PathBuf,
    /// `None` where the system can make a file without a name, which no kind of stop leaves behind.
    name: Option<TempPath>,
    handover: Handover,
}

enum Handover {
    Rename,
    /// The target has something that only the file itself can keep: another name, or an owner or an attribute that
    /// the draft cannot be given.
    Copy,
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn with_spare_name<T>(target: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let made = tempfile::Builder::new().prefix(".puz-").make_in(folder(target), make);
    // The error would name the draft, which the user does not know.
    made.map(tempfile::NamedTempFile::into_parts).map_err(|error| error.kind().into())
}

impl Draft {
    pub fn beside(target: PathBuf) -> io::Result<Draft> {
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|facts| facts.permissions().readonly()) {
            return Err(io::Error::other("the file is read-only"));
        }

        // A new file gets the usual permissions. The draft of another is private until it has that one's.
        let mode = if existing.is_some() { 0o600 } else { 0o666 };
        let (file, name) = match system::unnamed_file(folder(&target), mode) {
            Some(file) => (file, None),
            None => {
                let (file, name) = with_spare_name(&target, |name| system::new_file(name, mode))?;
                (file, Some(name))
            }
        };
        let handover = match existing {
            Some(facts) if system::make_alike(&file, &target, &facts).is_err() => Handover::Copy,
            _ => Handover::Rename,
        };
        Ok(Draft { file, target, name, handover })
    }

    /// Fails if there is a file of that name by now.
    pub fn publish_as_new(mut self) -> io::Result<()> {
        self.take_name()?.persist_noclobber(&self.target)?;
        system::sync_folder(folder(&self.target))
    }

    pub fn publish(mut self) -> io::Result<()> {
        match self.handover {
            Handover::Rename => self.take_name()?.persist(&self.target)?,
            Handover::Copy => self.copy_over()?,
        }
        system::sync_folder(folder(&self.target))
    }

    fn take_name(&mut self) -> io::Result<TempPath> {
        match self.name.take() {
            Some(name) => Ok(name),
            None => Ok(with_spare_name(&self.target, |name| system::give_name(&self.file, name))?.1),
        }
    }

    /// This takes more than one step, so the draft is on the disk under a name until the copy is.
    fn copy_over(&mut self) -> io::Result<()> {
        let mut target = File::options().write(true).open(&self.target)?;
        let name = self.take_name()?;
        system::sync_folder(folder(&self.target))?;

        // What makes the file longer comes first, since a full disk can then be undone.
        let (old, new) = (target.metadata()?.len(), self.file.metadata()?.len());
        if let Err(error) = self.copy_part(&mut target, old.min(new), new) {
            return target.set_len(old).and(Err(error));
        }
        let copied = self.copy_part(&mut target, 0, old.min(new)).and_then(|()| target.set_len(new));
        if let Err(error) = copied.and_then(|()| target.sync_all()) {
            let kept = name.keep()?;
            return Err(io::Error::other(format!("{}; its new content is in `{}`", reason(&error), kept.display())));
        }
        Ok(())
    }

    fn copy_part(&mut self, target: &mut File, start: u64, end: u64) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(start))?;
        target.seek(SeekFrom::Start(start))?;
        io::copy(&mut (&self.file).take(end - start), target).map(drop)
    }
}
