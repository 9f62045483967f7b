//! What a search has beyond this process's memory: a folder to work in, and other hosts.

use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Stop;
use crate::text::diagnostic::{Code, Diagnostic};

/// A SHA-256 hash, which is the same on every machine and in every release.
pub type Fingerprint = [u8; 32];

pub fn fingerprint(parts: &[&[u8]]) -> Fingerprint {
    let mut hash = hmac_sha256::Hash::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finalize()
}

/// The hosts of one search. They work in step: each makes the same series of exchanges.
pub trait Peers: Send + Sync {
    fn count(&self) -> usize;

    /// This one's number, from 0.
    fn own(&self) -> usize;

    /// Sends each host its parcel, and returns the one that each has sent here.
    fn exchange(&self, parcels: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Diagnostic>;

    /// Fails once a host is lost.
    fn check(&self) -> Result<(), Diagnostic>;

    /// What a failure of these comes to: a lost host, or a limit that was reached while this one waited.
    fn cause(&self) -> Stop;

    /// Starts the clock for the next level.
    fn begin_level(&self);
}

/// A parcel's last byte says whether its sender is still searching, or else why not.
const SEARCHING: u8 = u8::MAX;
const STOPS: [Stop; 6] = [Stop::Host, Stop::Time, Stop::Memory, Stop::States, Stop::Interrupted, Stop::Fault];

pub struct Site {
    /// Of the command, the spec and all that it uses.
    pub task: Fingerprint,
    pub folder: Option<PathBuf>,
    peers: Option<Box<dyn Peers>>,
    /// For the progress line.
    pub layer: AtomicU64,
    pub disk_bytes: AtomicU64,
    trouble: Mutex<Option<Diagnostic>>,
    /// The levels that have their answers, and whose folders are needed only until those are printed.
    finished: Mutex<Vec<Fingerprint>>,
}

impl Site {
    pub fn new(task: Fingerprint, folder: Option<PathBuf>, peers: Option<Box<dyn Peers>>) -> Site {
        let (trouble, finished) = Default::default();
        Site { task, folder, peers, layer: 0.into(), disk_bytes: 0.into(), trouble, finished }
    }

    pub fn hosts(&self) -> usize {
        self.peers.as_ref().map_or(1, |peers| peers.count())
    }

    /// This host's number, from 0.
    pub fn own(&self) -> usize {
        self.peers.as_ref().map_or(0, |peers| peers.own())
    }

    /// Keeps the words for a stop that has more to say than its name. The first cause counts.
    pub fn fail(&self, stop: Stop, trouble: Diagnostic) -> Stop {
        self.trouble.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(trouble);
        stop
    }

    pub fn take_trouble(&self) -> Option<Diagnostic> {
        self.trouble.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    pub fn finish(&self, level: Fingerprint) {
        self.finished.lock().unwrap_or_else(PoisonError::into_inner).push(level);
    }

    pub fn take_finished(&self) -> Vec<Fingerprint> {
        std::mem::take(&mut self.finished.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// For long work between exchanges.
    pub fn check(&self) -> Result<(), Stop> {
        let Some(peers) = &self.peers else { return Ok(()) };
        peers.check().map_err(|trouble| self.fail(peers.cause(), trouble))
    }

    /// As [`Peers::exchange`]. If a host has stopped, all stop for the same reason.
    pub fn exchange(&self, mut parcels: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Stop> {
        let Some(peers) = &self.peers else { return Ok(parcels) };
        parcels.iter_mut().for_each(|parcel| parcel.push(SEARCHING));
        let mut parcels = peers.exchange(parcels).map_err(|trouble| self.fail(peers.cause(), trouble))?;
        for (parcel, number) in parcels.iter_mut().zip(1..) {
            let Some(mark) = parcel.pop().filter(|&mark| mark != SEARCHING) else { continue };
            let stop = STOPS.get(usize::from(mark)).copied().unwrap_or(Stop::Host);
            // Every host can find an error in the rules by itself.
            if stop == Stop::Fault {
                return Err(stop);
            }
            let trouble = Diagnostic::new(Code::Stopped, format!("host {number} has left the search"));
            return Err(self.fail(stop, trouble.help("its own output says why")));
        }
        Ok(parcels)
    }

    /// What each host has to say, in their order.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, own: T) -> Result<Vec<T>, Stop> {
        if self.peers.is_none() {
            return Ok(vec![own]);
        }
        let parcel = serde_json::to_vec(&own).map_err(|_| Stop::Host)?;
        let parcels = self.exchange(vec![parcel; self.hosts()])?;
        parcels.iter().map(|parcel| serde_json::from_slice(parcel).map_err(|_| Stop::Host)).collect()
    }

    /// Ends this host's work on a level, wherever the others are in theirs, and waits until all have ended it.
    pub fn leave(&self, stop: Option<Stop>) {
        let Some(peers) = &self.peers else { return };
        let mark = STOPS.iter().position(|&known| Some(known) == stop).unwrap_or(0) as u8;
        let is_searching = |parcel: &Vec<u8>| parcel.last() == Some(&SEARCHING);
        while peers.exchange(vec![vec![mark]; peers.count()]).is_ok_and(|parcels| parcels.iter().any(is_searching)) {}
        peers.begin_level();
    }
}
