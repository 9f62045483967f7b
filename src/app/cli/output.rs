//! The one way in which commands write files: whole or not at all, and never over a change that they have not seen.

use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempPath;

use crate::text::diagnostic::{Code, Diagnostic, reason};

/// What a write may replace.
#[derive(Clone, Copy)]
pub enum Replacing<'a> {
    Nothing,
    /// Whatever is there, with a result that can be made again.
    Anything,
    /// A user's own file, if it is still as it was read. The write waits for the disk.
    Original(&'a Original),
}

/// A file that is to be rewritten, from before it was read. Holding it open keeps its identity from being reused.
pub struct Original {
    file: File,
    facts: Metadata,
}

impl Original {
    pub fn open(path: &Path) -> Result<Original, Diagnostic> {
        let open = || {
            if !fs::metadata(path)?.is_file() {
                return Err(io::Error::other("only a regular file can be rewritten"));
            }
            let file = File::open(path)?;
            Ok(Original { facts: file.metadata()?, file })
        };
        open().map_err(|error| cannot_write(path, &error))
    }

    pub fn bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&self.file).read_to_end(&mut bytes).map(|_| bytes)
    }

    /// Keeps other runs of puz from replacing the file until this is dropped. They hold the lock for an instant, so
    /// one that lasts is another program's, which may well be waiting for this run.
    fn lock(&self) {
        for _ in 0..400 {
            if !matches!(self.file.try_lock(), Err(TryLockError::WouldBlock)) {
                return;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn is_still_at(&self, path: &Path) -> bool {
        let stamp = |facts: &Metadata| (system::identity(facts), facts.len(), facts.modified().ok());
        fs::metadata(path).is_ok_and(|now| stamp(&now) == stamp(&self.facts))
    }
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(Code::CannotWrite, format!("cannot write `{}`: {}", path.display(), reason(error)))
        .help("check that the folder exists, that you may write there, and that the disk has room")
}

pub fn changed(path: &Path) -> Diagnostic {
    cannot_write(path, &io::Error::other("it has changed since it was read")).help("run the command again")
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// `-`, or any name for what is open as standard output.
pub fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-") || system::is_open_as(path, io::stdout())
}

type Fill<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

/// Follows links, and keeps the owner and the mode. What is no regular file, or is open as a standard stream, is
/// written straight to.
pub fn write(
    path: &Path,
    replacing: Replacing,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    let stream: io::Result<Box<dyn Write>> = match replacing {
        Replacing::Nothing if path.symlink_metadata().is_ok() => {
            let mistake = Diagnostic::new(Code::CannotWrite, format!("`{}` is there already", path.display()));
            return Err(mistake.help("choose another name"));
        }
        Replacing::Anything if is_standard_output(path) => Ok(Box::new(io::stdout())),
        Replacing::Anything if system::is_open_as(path, io::stderr()) => Ok(Box::new(io::stderr())),
        Replacing::Anything if path.metadata().is_ok_and(|facts| !facts.is_file()) => {
            File::options().write(true).open(path).map(|file| Box::new(file) as _)
        }
        _ => return replace(path, replacing, Box::new(fill)),
    };
    match stream.and_then(|stream| buffered(stream, Box::new(fill))) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot_write(path, &error)),
        _ => Ok(()),
    }
}

fn buffered(out: impl Write, fill: Fill) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(1 << 20, out);
    fill(&mut writer).and_then(|()| writer.flush())
}

fn replace(path: &Path, replacing: Replacing, fill: Fill) -> Result<(), Diagnostic> {
    let failed = |error| cannot_write(path, &error);
    let draft = Draft::beside(destination(path).map_err(failed)?).map_err(failed)?;
    buffered(&draft.file, fill).map_err(failed)?;
    if let Replacing::Original(original) = replacing {
        draft.file.sync_all().map_err(failed)?;
        original.lock();
        if !original.is_still_at(path) {
            return Err(changed(path));
        }
    }
    draft.publish(replacing).map_err(failed)
}

/// Where a chain of links ends, whether or not there is a file yet.
fn destination(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(next) = path.read_link() else { return Ok(path) };
        path = path.parent().unwrap_or(Path::new("")).join(next);
    }
    Err(io::Error::other("its links go round in a circle"))
}

/// The new content of a file, until it is complete.
struct Draft {
    target: PathBuf,
    file: File,
    /// `None` where the system can make a file without a name, which no kind of stop leaves behind.
    name: Option<TempPath>,
    has_the_owner: bool,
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
    /// It is created like any new file, so that the usual default permissions apply.
    fn beside(target: PathBuf) -> io::Result<Draft> {
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|facts| facts.permissions().readonly()) {
            return Err(io::Error::other("the file is read-only"));
        }
        let (file, name) = match system::unnamed_file(folder(&target)) {
            Some(file) => (file, None),
            None => with_spare_name(&target, |name| File::create_new(name)).map(|(file, name)| (file, Some(name)))?,
        };
        let has_the_owner = existing.as_ref().is_none_or(|facts| system::give_owner(&file, facts).is_ok());
        if let Some(facts) = existing {
            file.set_permissions(facts.permissions())?;
        }
        Ok(Draft { target, file, name, has_the_owner })
    }

    fn publish(mut self, replacing: Replacing) -> io::Result<()> {
        if !self.has_the_owner {
            // Only the file itself can stay another user's.
            let mut target = File::options().write(true).open(&self.target)?;
            self.file.rewind()?;
            let length = io::copy(&mut self.file, &mut target)?;
            return target.set_len(length).and_then(|()| target.sync_all());
        }
        let name = match self.name {
            Some(name) => name,
            None => with_spare_name(&self.target, |name| system::give_name(&self.file, name))?.1,
        };
        match replacing {
            Replacing::Nothing => Ok(name.persist_noclobber(&self.target)?),
            Replacing::Anything | Replacing::Original(_) => Ok(name.persist(&self.target)?),
        }
    }
}

#[cfg(unix)]
mod system {
    use std::os::fd::{AsFd, AsRawFd};
    use std::os::unix::fs::{MetadataExt, fchown};

    use rustix::fs::{AtFlags, CWD, linkat};

    use super::*;

    pub fn identity(facts: &Metadata) -> (u64, u64) {
        (facts.dev(), facts.ino())
    }

    pub fn is_open_as(path: &Path, stream: impl AsFd) -> bool {
        let open = stream.as_fd().try_clone_to_owned().and_then(|stream| File::from(stream).metadata());
        open.is_ok_and(|open| path.metadata().is_ok_and(|named| identity(&named) == identity(&open)))
    }

    pub fn give_owner(file: &File, model: &Metadata) -> io::Result<()> {
        fchown(file, Some(model.uid()), Some(model.gid()))
    }

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    #[cfg(target_os = "linux")]
    pub fn unnamed_file(folder: &Path) -> Option<File> {
        use rustix::fs::{OFlags, open};
        let file = open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, 0o666.into()).ok()?;
        Some(File::from(file)).filter(|file| handle(file).exists())
    }

    #[cfg(not(target_os = "linux"))]
    pub fn unnamed_file(_: &Path) -> Option<File> {
        None
    }

    pub fn give_name(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(unix))]
mod system {
    use super::*;

    pub fn identity(facts: &Metadata) -> Option<std::time::SystemTime> {
        facts.created().ok()
    }

    pub fn is_open_as<T>(_: &Path, _: T) -> bool {
        false
    }

    pub fn give_owner(_: &File, _: &Metadata) -> io::Result<()> {
        Ok(())
    }

    pub fn unnamed_file(_: &Path) -> Option<File> {
        None
    }

    pub fn give_name(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_since_reading_is_kept_and_no_draft_stays() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("level.txt");
        fs::write(&path, "TE").unwrap();
        let (first, second) = (Original::open(&path).unwrap(), Original::open(&path).unwrap());
        write(&path, Replacing::Original(&first), |file| file.write_all(b"ET")).unwrap();
        drop(first);
        let refusal = write(&path, Replacing::Original(&second), |file| file.write_all(b"TT")).unwrap_err();
        assert!(refusal.message.contains("has changed"));
        assert!(write(&path, Replacing::Anything, |_| Err(io::Error::other("the disk is full"))).is_err());
        assert_eq!((fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()), (b"ET".to_vec(), 1));
    }
}
