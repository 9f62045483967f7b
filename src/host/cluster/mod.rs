//! Several hosts, one process each. They meet and greet on sockets of our own, and then speak timely dataflow.

mod dataflow;
mod link;
mod meeting;
mod roster;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::Thread;
use std::time::{Duration, Instant};

pub use meeting::Meeting;
pub use roster::Roster;

use super::{Peers, Stop};
use crate::text::diagnostic::{Code, Diagnostic};
use link::Link;

/// A parcel for each host, or one from each.
type Parcels = Vec<Vec<u8>>;

/// The number of the first host that was lost.
type Loss = Arc<OnceLock<usize>>;

const POLL: Duration = Duration::from_millis(50);
/// For the last messages to leave, and the others to close too.
const FAREWELL: Duration = Duration::from_secs(3);
/// How long a host that has reached a limit still waits. Others that stop too come by then, and all stay in step.
const GRACE: Duration = Duration::from_secs(2);

pub struct Cluster {
    roster: Roster,
    loss: Loss,
    worker: Thread,
    /// `None` tells the worker to close.
    requests: Sender<Option<Parcels>>,
    replies: Mutex<Receiver<Parcels>>,
    interrupt: Arc<AtomicBool>,
    timeout: Option<Duration>,
    level_began: Mutex<Instant>,
    /// The limit for which this host has left an exchange. It is out of step from then on.
    desertion: OnceLock<Stop>,
}

impl Cluster {
    /// Waits for all other hosts, and checks that they are about to make the same search.
    pub fn join(meeting: Meeting) -> Result<Cluster, Diagnostic> {
        let (roster, loss) = (meeting.roster.clone(), Loss::default());
        let (interrupt, timeout) = (Arc::clone(&meeting.interrupt), meeting.timeout);
        let sockets = meeting.hold()?;
        let cannot_start =
            |error: std::io::Error| Diagnostic::new(Code::Stopped, format!("cannot talk to the other hosts: {error}"));
        let link = |(host, socket): (usize, Option<_>)| socket.map(|socket| Link::new(socket, host, &loss)).transpose();
        let links = sockets.into_iter().enumerate().map(link).collect::<Result<_, _>>().map_err(cannot_start)?;
        let ((requests, asked), (answered, replies)) = (mpsc::channel(), mpsc::channel());
        let (own, worker_loss) = (roster.own, Arc::clone(&loss));
        let work = move || dataflow::serve(links, own, &worker_loss, &asked, &answered);
        let worker = std::thread::Builder::new().spawn(work).map_err(cannot_start)?.thread().clone();
        let (replies, level_began, desertion) = (Mutex::new(replies), Mutex::new(Instant::now()), OnceLock::new());
        Ok(Cluster { roster, loss, worker, requests, replies, interrupt, timeout, level_began, desertion })
    }

    fn reached_limit(&self) -> Option<Stop> {
        if self.interrupt.load(Relaxed) {
            return Some(Stop::Interrupted);
        }
        let spent = self.level_began.lock().unwrap_or_else(PoisonError::into_inner).elapsed();
        self.timeout.is_some_and(|timeout| spent >= timeout).then_some(Stop::Time)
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
        let mut overdue = Duration::ZERO;
        loop {
            match replies.recv_timeout(POLL) {
                Ok(parcels) => return Ok(parcels),
                Err(RecvTimeoutError::Timeout) => {
                    if let Some(stop) = self.reached_limit() {
                        overdue += POLL;
                        if overdue >= GRACE {
                            self.desertion.get_or_init(|| stop);
                        }
                    }
                    self.check()?
                }
                Err(RecvTimeoutError::Disconnected) => return self.check().and(Err(self.lost(self.own()))),
            }
        }
    }

    fn check(&self) -> Result<(), Diagnostic> {
        if self.desertion.get().is_some() {
            return Err(Diagnostic::new(Code::Stopped, "this host has stopped waiting for the others")
                .help("start all hosts again, with the same limits"));
        }
        self.loss.get().map_or(Ok(()), |&host| Err(self.lost(host)))
    }

    fn cause(&self) -> Stop {
        self.desertion.get().copied().unwrap_or(Stop::Host)
    }

    fn begin_level(&self) {
        *self.level_began.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.request(None);
        if self.check().is_ok() {
            let _ = self.replies.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(FAREWELL);
        }
    }
}
