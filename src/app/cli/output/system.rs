//! What systems differ in when a file is replaced.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

#[cfg(not(target_os = "linux"))]
pub use beyond_linux::{give_name, make_alike, unnamed_file};
#[cfg(not(unix))]
pub use beyond_unix::{identity, is_open_as, new_file, sync_folder};
#[cfg(target_os = "linux")]
pub use linux::{give_name, make_alike, unnamed_file};
#[cfg(unix)]
pub use unix::{identity, is_open_as, new_file, sync_folder};

#[cfg(unix)]
mod unix {
    use std::os::fd::AsFd;
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

    use super::*;

    pub fn identity(facts: &Metadata) -> (u64, u64) {
        (facts.dev(), facts.ino())
    }

    pub fn is_open_as(path: &Path, stream: impl AsFd) -> bool {
        let open = stream.as_fd().try_clone_to_owned().and_then(|stream| File::from(stream).metadata());
        open.is_ok_and(|open| path.metadata().is_ok_and(|named| identity(&named) == identity(&open)))
    }

    pub fn new_file(path: &Path, mode: u32) -> io::Result<File> {
        File::options().read(true).write(true).create_new(true).mode(mode).open(path)
    }

    /// Makes a change of names last through a power cut, where the folder may be read and its file system can.
    pub fn sync_folder(folder: &Path) -> io::Result<()> {
        use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
        match File::open(folder).and_then(|folder| folder.sync_all()) {
            Err(error) if matches!(error.kind(), PermissionDenied | InvalidInput | Unsupported) => Ok(()),
            result => result,
        }
    }
}

#[cfg(not(unix))]
mod beyond_unix {
    use super::*;

    pub fn identity(facts: &Metadata) -> Option<std::time::SystemTime> {
        facts.created().ok()
    }

    pub fn is_open_as<T>(_: &Path, _: T) -> bool {
        false
    }

    pub fn new_file(path: &Path, _mode: u32) -> io::Result<File> {
        File::create_new(path)
    }

    pub fn sync_folder(_: &Path) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::BTreeMap;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{MetadataExt, fchown};
    use std::path::PathBuf;

    use rustix::fs::{self, AtFlags, CWD, OFlags, XattrFlags};
    use rustix::io::Errno;

    use super::*;

    /// The kernel's limit on the value of an attribute, and on the list of their names (xattr(7)).
    const ATTRIBUTE_BYTES: usize = 1 << 16;

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    pub fn unnamed_file(folder: &Path, mode: u32) -> Option<File> {
        let file = fs::open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, mode.into()).ok()?;
        Some(File::from(file)).filter(|file| handle(file).exists())
    }

    pub fn give_name(file: &File, name: &Path) -> io::Result<()> {
        Ok(fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    /// Gives a draft the owner, the extended attributes and the mode of the file that it is to replace. An access list
    /// is such an attribute. It fails if the draft cannot stand in for that file.
    pub fn make_alike(draft: &File, model: &Path, facts: &Metadata) -> io::Result<()> {
        if facts.nlink() > 1 {
            return Err(io::ErrorKind::TooManyLinks.into());
        }
        fchown(draft, Some(facts.uid()), Some(facts.gid()))?;

        // The draft may have inherited some from its folder.
        let (wanted, own) = (attributes(&File::open(model)?)?, attributes(draft)?);
        for name in own.keys().filter(|name| !wanted.contains_key(*name)) {
            fs::fremovexattr(draft, &name[..])?;
        }
        for (name, value) in wanted.iter().filter(|(name, value)| own.get(*name) != Some(value)) {
            fs::fsetxattr(draft, &name[..], value, XattrFlags::empty())?;
        }
        draft.set_permissions(facts.permissions())
    }

    fn attributes(file: &File) -> io::Result<BTreeMap<Vec<u8>, Vec<u8>>> {
        let (mut names, mut value) = (vec![0; ATTRIBUTE_BYTES], vec![0; ATTRIBUTE_BYTES]);
        let length = match fs::flistxattr(file, &mut names[..]) {
            Err(Errno::NOTSUP) => 0,
            length => length?,
        };
        let mut all = BTreeMap::new();
        for name in names[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
            let length = fs::fgetxattr(file, name, &mut value[..])?;
            all.insert(name.to_vec(), value[..length].to_vec());
        }
        Ok(all)
    }
}

#[cfg(not(target_os = "linux"))]
mod beyond_linux {
    use super::*;

    pub fn unnamed_file(_: &Path, _mode: u32) -> Option<File> {
        None
    }

    pub fn give_name(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Access lists cannot be read here, so only the file itself is sure to keep its own.
    pub fn make_alike(_: &File, _: &Path, _: &Metadata) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
