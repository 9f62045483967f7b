//! Several hosts, one process each. They meet and greet on sockets of our own, and then speak timely dataflow.

mod dataflow;
mod link;
mod meeting;
mod roster;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::Thread;
use std::time::Duration;

pub use meeting::Meeting;
pub use roster::Roster;

use super::Peers;
use crate::text::diagnostic::{Code, Diagnostic};
use link::Link;

/// A parcel for each host, or one from each.
type Parcels = Vec<Vec<u8>>;

/// The number of the first host that was lost.
type Loss = Arc<OnceLock<usize>>;

const POLL: Duration = Duration::from_millis(50);
/// For the last messages to leave, and the others to close too.
const FAREWELL: Duration = Duration::from_secs(3);

pub struct Cluster {
    roster: Roster,
    loss: Loss,
    worker: Thread,
    /// `None` tells the worker to close.
    requests: Sender<Option<Parcels>>,
    replies: Mutex<Receiver<Parcels>>,
}

impl Cluster {
    /// Waits for all other hosts, and checks that they are about to make the same search.
    pub fn join(meeting: Meeting) -> Result<Cluster, Diagnostic> {
        let (roster, loss) = (meeting.roster.clone(), Loss::default());
        let sockets = meeting.hold()?;
        let cannot_start =
            |error: std::io::Error| Diagnostic::new(Code::Stopped, format!("cannot talk to the other hosts: {error}"));
        let link = |(host, socket): (usize, Option<_>)| socket.map(|socket| Link::new(socket, host, &loss)).transpose();
        let links = sockets.into_iter().enumerate().map(link).collect::<Result<_, _>>().map_err(cannot_start)?;
        let ((requests, asked), (answered, replies)) = (mpsc::channel(), mpsc::channel());
        let (own, worker_loss) = (roster.own, Arc::clone(&loss));
        let work = move || dataflow::serve(links, own, &worker_loss, &asked, &answered);
        let worker = std::thread::Builder::new().spawn(work).map_err(cannot_start)?.thread().clone();
        Ok(Cluster { roster, loss, worker, requests, replies: Mutex::new(replies) })
    }

    fn request(&self, request: Option<Parcels>) {
        // A worker that has ended is noticed by whoever waits for its reply.
        let _ = self.requests.send(request);
        self.worker.unpark();
    }

    fn lost(&self, host: usize) -> Diagnostic {
        Diagnostic::new(Code::Stopped, format!("{} was lost", self.roster.name(host)))
            .help("start all hosts again; with `--work-dir` they go on from the last layer that all have finished")
    }
}

impl Peers for Cluster {
    fn count(&self) -> usize {
        self.roster.addresses.len()
    }

    fn own(&self) -> usize {
        self.roster.own
    }

    fn exchange(&self, parcels: Parcels) -> Result<Parcels, Diagnostic> {
        self.check()?;
        let replies = self.replies.lock().unwrap_or_else(PoisonError::into_inner);
        self.request(Some(parcels));
        loop {
            match replies.recv_timeout(POLL) {
                Ok(parcels) => return Ok(parcels),
                Err(RecvTimeoutError::Timeout) => self.check()?,
                Err(RecvTimeoutError::Disconnected) => return self.check().and(Err(self.lost(self.own()))),
            }
        }
    }

    fn check(&self) -> Result<(), Diagnostic> {
        self.loss.get().map_or(Ok(()), |&host| Err(self.lost(host)))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.request(None);
        if self.loss.get().is_none() {
            let _ = self.replies.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(FAREWELL);
        }
    }
}
