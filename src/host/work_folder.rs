//! The files of one search. `docs/scale.md` gives their format.
//!
//! Volumes are only appended to. A checkpoint says which of their extents count, and appears whole or not at all, after
//! those have reached the disk. So whenever the search is stopped, the newest checkpoint describes a finished layer.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Fingerprint, Site, Stop, fingerprint};
use crate::text::diagnostic::{Code, Diagnostic, reason};
use crate::text::sorting::Arrange;

/// Every file starts with this, and then the fingerprint of its search. The number is the format's version.
const FORMAT: &[u8] = b"puz work 1\n";
/// Of the name of a search's folder.
const PREFIX: &str = "puz-";
/// Of the name of a folder within it, for states that are packed otherwise than those of its first checkpoint.
const REPACKED: &str = "packing-";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Volume {
    /// The layers from this depth to the next checkpoint.
    Layers(u64),
    /// What is needed only while one layer is made.
    Scratch,
}

/// Some bytes of a volume.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Extent {
    pub volume: Volume,
    offset: u64,
    length: u32,
    checksum: u32,
}

/// The files that are ours. No other is ever touched.
#[derive(Clone, Copy, PartialEq)]
enum Name {
    Volume(Volume),
    Checkpoint(u64),
    Draft,
    Lock,
}

impl Name {
    fn text(self) -> String {
        match self {
            Name::Volume(Volume::Layers(depth)) => format!("layers-{depth}"),
            Name::Volume(Volume::Scratch) => "scratch".to_owned(),
            Name::Checkpoint(depth) => format!("checkpoint-{depth}"),
            Name::Draft => "checkpoint-draft".to_owned(),
            Name::Lock => "lock".to_owned(),
        }
    }

    fn read(text: &str) -> Option<Name> {
        let depth = text.rsplit('-').next()?.parse().unwrap_or(0);
        let volumes = [Volume::Layers(depth), Volume::Scratch].map(Name::Volume);
        volumes.into_iter().chain([Name::Checkpoint(depth), Name::Draft, Name::Lock]).find(|name| name.text() == text)
    }
}

pub struct WorkFolder<'a> {
    site: &'a Site,
    path: PathBuf,
    header: Vec<u8>,
    inherited_layers: usize,
    /// The volumes that are being written, with their lengths.
    open: Mutex<BTreeMap<Volume, (File, u64)>>,
    /// The system lets go of it however the process ends.
    _lock: File,
}

impl<'a> WorkFolder<'a> {
    /// Each search has a folder of its own within the site's, if that has one. `packing` tells whether its files can be
    /// read. Those that cannot stay as they are, and the work goes on in a folder beside them.
    pub fn open(site: &'a Site, level: Fingerprint, packing: Fingerprint) -> Result<Option<Self>, Stop> {
        let Some((path, search)) = place(site, level, site.own()) else { return Ok(None) };
        let create = || lock_options().create(true).open(path.join(Name::Lock.text()));
        let lock = fs::create_dir_all(&path).and_then(|()| create()).map_err(|error| failure(site, &path, &error))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(failure(site, &path, &error)),
            Err(TryLockError::WouldBlock) => {
                let trouble = Diagnostic::new(Code::File, format!("`{}` is in use by the same search", path.display()));
                return Err(
                    site.fail(Stop::Disk, trouble.help("wait for that run to end, or give another `--work-dir`"))
                );
            }
        }
        let header = [FORMAT, &fingerprint(&[&search, &packing])].concat();
        let mut folder = WorkFolder { site, path, header, inherited_layers: 0, open: Mutex::default(), _lock: lock };
        if let Some(depth) = folder.checkpoints()?.into_iter().max()
            && !folder.checkpoint(depth)?.starts_with(&folder.header)
        {
            folder.inherited_layers = depth as usize + 1;
            folder.path.push(format!("{REPACKED}{}", digits(&packing)));
            fs::create_dir_all(&folder.path).map_err(|error| failure(site, &folder.path, &error))?;
        }
        Ok(Some(folder))
    }

    /// The layers that an earlier run has made with another packing. Making them again counts against no limit on states.
    pub fn inherited_layers(&self) -> usize {
        self.inherited_layers
    }

    /// Deletes the folder of a level whose answer has been printed. A failure here only leaves files behind.
    pub fn discard(site: &Site, level: Fingerprint) {
        let Some((path, _)) = place(site, level, site.own()) else { return };
        let Some(lock) = idle_lock(&path) else { return };
        let (header, open) = Default::default();
        let mut folder = WorkFolder { site, path: path.clone(), header, inherited_layers: 0, open, _lock: lock };
        let _ = folder.keep_only(None, &BTreeSet::new());
        let entries = fs::read_dir(&path).into_iter().flatten().flatten();
        for inner in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(REPACKED)) {
            folder.path = inner.path();
            let _ = folder.keep_only(None, &BTreeSet::new());
            let _ = fs::remove_dir(&folder.path);
        }
        let _ = fs::remove_file(path.join(Name::Lock.text()));
        // On Windows a file is there until it is closed.
        drop(folder);
        let _ = fs::remove_dir(path);
    }

    /// The folders beside those of these levels that no search is using, each with its size in bytes.
    pub fn others(site: &Site, levels: &[Fingerprint]) -> Vec<(PathBuf, u64)> {
        let shares = levels.iter().flat_map(|&level| (0..site.hosts()).map(move |host| (level, host)));
        let own: BTreeSet<PathBuf> = shares.filter_map(|(level, host)| Some(place(site, level, host)?.0)).collect();
        let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();

        let mut others = Vec::new();
        for entry in site.folder.iter().flat_map(|folder| entries(folder)) {
            let path = entry.path();
            let is_other = entry.file_name().to_string_lossy().starts_with(PREFIX) && !own.contains(&path);
            if is_other && idle_lock(&path).is_some() {
                let bytes = entries(&path).filter_map(|file| Some(file.metadata().ok()?.len())).sum();
                others.push((path, bytes));
            }
        }
        others.arrange_by(Ord::cmp);
        others
    }

    pub fn append(&self, volume: Volume, bytes: &[u8]) -> Result<Extent, Stop> {
        let (checksum, mut open) = (crc32fast::hash(bytes), self.open_volumes());
        self.attempt(Name::Volume(volume), |path| {
            let (file, end) = match open.entry(volume) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let mut file = File::create_new(path)?;
                    file.write_all(&self.header)?;
                    new.insert((file, self.header.len() as u64))
                }
            };
            // A write that failed half way has left bytes that no extent covers.
            file.seek(SeekFrom::Start(*end))?;
            file.write_all(bytes)?;
            self.site.disk_bytes.fetch_add(bytes.len() as u64, Relaxed);
            let offset = std::mem::replace(end, *end + bytes.len() as u64);
            Ok(Extent { volume, offset, length: bytes.len() as u32, checksum })
        })
    }

    /// Replaces the contents of `bytes`.
    pub fn read(&self, extent: &Extent, bytes: &mut Vec<u8>) -> Result<(), Stop> {
        bytes.resize(extent.length as usize, 0);
        self.attempt(Name::Volume(extent.volume), |path| {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(extent.offset))?;
            file.read_exact(bytes)?;
            if crc32fast::hash(bytes) == extent.checksum { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) }
        })
    }

    /// The depths that have a checkpoint.
    pub fn checkpoints(&self) -> Result<Vec<u64>, Stop> {
        let depth = |name| if let Name::Checkpoint(depth) = name { Some(depth) } else { None };
        Ok(self.names()?.into_iter().filter_map(depth).collect())
    }

    /// Ends the volume that is being written.
    pub fn save(&self, depth: u64, contents: &impl Serialize) -> Result<(), Stop> {
        self.drop_scratch()?;
        for (volume, (file, _)) in std::mem::take(&mut *self.open_volumes()) {
            self.attempt(Name::Volume(volume), |_| file.sync_all())?;
        }
        self.attempt(Name::Draft, |draft| {
            let mut bytes = self.header.clone();
            serde_json::to_writer(&mut bytes, contents)?;
            bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
            let mut file = File::create(draft)?;
            file.write_all(&bytes).and_then(|()| file.sync_all())?;
            self.sync()?;
            fs::rename(draft, self.path.join(Name::Checkpoint(depth).text()))?;
            self.sync()
        })
    }

    pub fn load<T: DeserializeOwned>(&self, depth: u64) -> Result<T, Stop> {
        let bytes = self.checkpoint(depth)?;
        self.attempt(Name::Checkpoint(depth), |_| {
            Ok(serde_json::from_slice(bytes.strip_prefix(&self.header[..]).ok_or(io::ErrorKind::InvalidData)?)?)
        })
    }

    /// With its header, and without its checksum.
    fn checkpoint(&self, depth: u64) -> Result<Vec<u8>, Stop> {
        self.attempt(Name::Checkpoint(depth), |path| {
            let bytes = fs::read(path)?;
            let sound = bytes.split_last_chunk().filter(|(rest, sum)| crc32fast::hash(rest).to_le_bytes() == **sum);
            Ok(sound.ok_or(io::ErrorKind::InvalidData)?.0.to_vec())
        })
    }

    /// Deletes every other checkpoint and volume.
    pub fn keep_only(&self, checkpoint: Option<u64>, volumes: &BTreeSet<Volume>) -> Result<(), Stop> {
        let is_kept = |name: &Name| match *name {
            Name::Volume(volume) => volumes.contains(&volume),
            Name::Checkpoint(depth) => checkpoint == Some(depth),
            Name::Draft => false,
            Name::Lock => true,
        };
        let (kept, mut stale): (Vec<Name>, Vec<Name>) = self.names()?.into_iter().partition(is_kept);
        // No checkpoint may outlive its volumes.
        stale.arrange_by_key(|name| matches!(name, Name::Volume(_)));
        stale.into_iter().try_for_each(|name| self.attempt(name, |path| fs::remove_file(path)))?;
        let sizes = kept.iter().filter_map(|name| self.path.join(name.text()).metadata().ok());
        self.site.disk_bytes.store(sizes.map(|facts| facts.len()).sum(), Relaxed);
        Ok(())
    }

    pub fn drop_scratch(&self) -> Result<(), Stop> {
        let Some((_, length)) = self.open_volumes().remove(&Volume::Scratch) else { return Ok(()) };
        self.site.disk_bytes.fetch_sub(length - self.header.len() as u64, Relaxed);
        self.attempt(Name::Volume(Volume::Scratch), |path| fs::remove_file(path))
    }

    fn open_volumes(&self) -> MutexGuard<'_, BTreeMap<Volume, (File, u64)>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn names(&self) -> Result<Vec<Name>, Stop> {
        let entries = fs::read_dir(&self.path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries = entries.map_err(|error| failure(self.site, &self.path, &error))?;
        Ok(entries.iter().filter_map(|entry| Name::read(entry.file_name().to_str()?)).collect())
    }

    /// Makes the names of new files last through a power cut.
    fn sync(&self) -> io::Result<()> {
        if cfg!(unix) { File::open(&self.path)?.sync_all() } else { Ok(()) }
    }

    fn attempt<T>(&self, name: Name, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, Stop> {
        let path = self.path.join(name.text());
        work(&path).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof | io::ErrorKind::NotFound => {
                let trouble = Diagnostic::new(Code::File, format!("`{}` is damaged or missing", path.display()));
                self.site.fail(Stop::Disk, trouble.help(format!("delete `{}` to start afresh", self.path.display())))
            }
            _ => failure(self.site, &path, &error),
        })
    }
}

/// Windows locks no file that is open only for appending.
fn lock_options() -> fs::OpenOptions {
    let mut options = File::options();
    options.read(true).write(true);
    options
}

/// The lock of a search's folder, unless that search is running.
fn idle_lock(folder: &Path) -> Option<File> {
    lock_options().open(folder.join(Name::Lock.text())).ok().filter(|lock| lock.try_lock().is_ok())
}

/// The folder of a host's share of a level, and the fingerprint that it is named after.
fn place(site: &Site, level: Fingerprint, host: usize) -> Option<(PathBuf, Fingerprint)> {
    let search = fingerprint(&[&site.task, &level, format!("{host} of {}", site.hosts()).as_bytes()]);
    Some((site.folder.as_ref()?.join(format!("{PREFIX}{}", digits(&search))), search))
}

fn digits(fingerprint: &Fingerprint) -> String {
    fingerprint[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn failure(site: &Site, path: &Path, error: &io::Error) -> Stop {
    let trouble = match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            Diagnostic::new(Code::Stopped, format!("the disk is full: cannot write `{}`", path.display()))
                .help("make room, and the same command goes on from the last finished layer")
        }
        _ => Diagnostic::new(Code::File, format!("cannot work in `{}`: {}", path.display(), reason(error)))
            .help("give `--work-dir` a folder that you may write to"),
    };
    site.fail(Stop::Disk, trouble)
}
