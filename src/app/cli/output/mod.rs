//! The one way in which commands write files: whole or not at all, and never over a change that they have not seen.

mod draft;
mod system;

use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::text::diagnostic::{Code, Diagnostic, reason};
use crate::text::source::{Decoded, Source};
use draft::Draft;

/// What a write may replace.
pub enum Replacing {
    Nothing,
    /// Whatever is there, with a result that can be made again.
    Anything,
    /// A user's own file, if it is still as it was read.
    Original(Original),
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

    fn bytes(&self) -> io::Result<Vec<u8>> {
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

/// A file of the user's with edits to its text, and every other byte as it was saved.
pub struct Revision<'a> {
    path: &'a Path,
    original: Original,
    pub bytes: Vec<u8>,
}

impl<'a> Revision<'a> {
    /// `source` is what was read from the file. The edits are in its order.
    pub fn new(path: &'a Path, source: &Source, edits: &[(Range<usize>, String)]) -> Result<Revision<'a>, Diagnostic> {
        let original = Original::open(path)?;
        let saved = original.bytes().map_err(|error| cannot_write(path, &error))?;
        let saved = Decoded::new(&saved);
        if Source::new("", &saved.text).text != source.text {
            return Err(changed(path));
        }
        Ok(Revision { path, original, bytes: saved.edited(edits) })
    }

    pub fn save(self) -> Result<(), Diagnostic> {
        write(self.path, Replacing::Original(self.original), |file| file.write_all(&self.bytes))
    }
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(Code::CannotWrite, format!("cannot write `{}`: {}", path.display(), reason(error)))
        .help("check that the folder exists, that you may write there, and that the disk has room")
}

fn changed(path: &Path) -> Diagnostic {
    cannot_write(path, &io::Error::other("it has changed since it was read")).help("run the command again")
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// `-`, or any name for what is open as standard output.
pub fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-") || system::is_open_as(path, io::stdout())
}

/// That, or standard error. What is written there is added, and replaces nothing.
pub fn is_standard_stream(path: &Path) -> bool {
    is_standard_output(path) || system::is_open_as(path, io::stderr())
}

type Fill<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

/// Follows links, and keeps all that the file has beside its content. What is no regular file, or is open as a standard stream, is
/// written straight to.
pub fn write(
    path: &Path,
    replacing: Replacing,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    let stream: io::Result<Box<dyn Write>> = match replacing {
        Replacing::Nothing if path.symlink_metadata().is_ok() => {
            let mistake = Diagnostic::new(Code::CannotWrite, format!("`{}` is there already", path.display()));
            return Err(mistake.help("choose another name, or replace it with `--force`"));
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
    draft.file.sync_all().map_err(failed)?;

    match replacing {
        Replacing::Nothing => draft.publish_as_new().map_err(failed),
        Replacing::Anything => draft.publish().map_err(failed),
        Replacing::Original(original) => {
            original.lock();
            if !original.is_still_at(path) {
                return Err(changed(path));
            }
            // On Windows a lock bars this process's other handles too.
            let _held = cfg!(unix).then_some(original);
            draft.publish().map_err(failed)
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_since_reading_is_kept_and_no_draft_stays() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("level.txt");
        fs::write(&path, "TE").unwrap();
        let (first, second) = (Original::open(&path).unwrap(), Original::open(&path).unwrap());
        write(&path, Replacing::Original(first), |file| file.write_all(b"ET")).unwrap();
        let refusal = write(&path, Replacing::Original(second), |file| file.write_all(b"TT")).unwrap_err();
        assert!(refusal.message.contains("has changed"));
        assert!(write(&path, Replacing::Anything, |_| Err(io::Error::other("the disk is full"))).is_err());
        assert_eq!((fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()), (b"ET".to_vec(), 1));
    }
}
