//! How the hosts find each other. Each calls those before it in the file, and is called by those after it.
//!
//! Both ends send a greeting with a fresh random number. Then the caller, and after it the one called, proves that it
//! knows the secret by an HMAC of its role and both greetings. Only then do they compare their searches.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use hmac_sha256::HMAC;

use super::{GRACE, Roster};
use crate::host::{Fingerprint, Stop, fingerprint};
use crate::text::diagnostic::{Code, Diagnostic, listing, reason};

/// The number is the protocol's version.
const PROTOCOL: &[u8] = b"puz hosts 1\n";
/// For one greeting. Each has a thread, so a silent stranger holds up nobody.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(10);

pub struct Meeting {
    pub roster: Roster,
    pub secret: Option<Vec<u8>>,
    /// Of the build, the spec, the levels and the command.
    pub search: Fingerprint,
    pub wait: Duration,
    /// The time for a level. No wait for another host is longer.
    pub timeout: Option<Duration>,
    pub interrupt: Arc<AtomicBool>,
}

#[derive(Clone, Copy)]
enum Role {
    Caller,
    Called,
}

enum Arrival {
    Host(usize, TcpStream),
    OtherSearch(usize),
    OtherSecret,
}

impl Meeting {
    /// A socket to each host but this one.
    pub(super) fn hold(self) -> Result<Vec<Option<TcpStream>>, Diagnostic> {
        let (listener, began) = (self.listen()?, Instant::now());
        let (meeting, (sender, arrivals)) = (Arc::new(self), mpsc::channel());
        let Roster { addresses, own, .. } = &meeting.roster;
        for host in 0..*own {
            meeting.aside(&sender, move |meeting, sender| meeting.call(host, began, sender));
        }
        let mut sockets: Vec<Option<TcpStream>> = addresses.iter().map(|_| None).collect();
        let (mut awaited, mut has_other_secret) = (Vec::from_iter(0..addresses.len()), false);
        let mut differing = Vec::new();
        awaited.retain(|host| host != own);
        while !awaited.is_empty() && began.elapsed() < meeting.wait {
            if meeting.interrupt.load(Relaxed) {
                return Err(Stop::Interrupted.into());
            }
            if meeting.timeout.is_some_and(|timeout| began.elapsed() >= timeout.max(GRACE)) {
                return Err(Diagnostic::from(Stop::Time).note("this host was waiting for the others to start"));
            }
            for (socket, _) in std::iter::from_fn(|| listener.accept().ok()).take(64) {
                meeting.aside(&sender, move |meeting, sender| drop(meeting.greet(socket, Role::Called, sender)));
            }
            match arrivals.recv_timeout(POLL) {
                Ok(Arrival::Host(host, socket)) if awaited.contains(&host) => sockets[host] = Some(socket),
                Ok(Arrival::OtherSearch(host)) if awaited.contains(&host) => differing.push(host),
                Ok(Arrival::OtherSecret) => has_other_secret = true,
                _ => {}
            }
            awaited.retain(|host| sockets[*host].is_none() && !differing.contains(host));
        }
        let names =
            |hosts: &[usize]| listing(&Vec::from_iter(hosts.iter().map(|&host| meeting.roster.name(host))), "and");
        if !differing.is_empty() {
            return Err(Diagnostic::new(Code::Usage, format!("{} would make another search", names(&differing)))
                .help("give every host puz built from the same source, the same command, spec, levels and file of hosts, and `--work-dir` to all or none"));
        }
        if awaited.is_empty() {
            return Ok(sockets);
        }
        let absence =
            Diagnostic::new(Code::Stopped, format!("{} did not come within {:?}", names(&awaited), meeting.wait));
        Err(absence.help(if has_other_secret {
            "one came that has another secret: give all hosts the same"
        } else {
            "start every host of the file, or allow more time with `--host-wait`"
        }))
    }

    fn listen(&self) -> Result<TcpListener, Diagnostic> {
        let Roster { spans, own, .. } = &self.roster;
        if self.secret.is_none() {
            self.roster.require_loopback()?;
        }
        let listener = TcpListener::bind(self.roster.listening_address());
        listener.and_then(|listener| listener.set_nonblocking(true).map(|()| listener)).map_err(|error| {
            Diagnostic::new(Code::Usage, format!("cannot listen as {}", self.roster.name(*own)))
                .at(&spans[*own], reason(&error))
                .help("`--host` must name this machine's own line, and its port must be free")
        })
    }

    /// If no thread can be had, that host does not come.
    fn aside(self: &Arc<Self>, sender: &Sender<Arrival>, work: impl FnOnce(&Self, &Sender<Arrival>) + Send + 'static) {
        let (meeting, sender) = (Arc::clone(self), sender.clone());
        let _ = std::thread::Builder::new().stack_size(1 << 18).spawn(move || work(&meeting, &sender));
    }

    fn call(&self, host: usize, began: Instant, sender: &Sender<Arrival>) {
        let connect = || TcpStream::connect_timeout(&self.roster.addresses[host], PATIENCE);
        while connect().and_then(|socket| self.greet(socket, Role::Caller, sender)).is_err()
            && began.elapsed() < self.wait
        {
            std::thread::sleep(5 * POLL);
        }
    }

    fn greet(&self, mut socket: TcpStream, role: Role, sender: &Sender<Arrival>) -> io::Result<()> {
        socket.set_nonblocking(false)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let Roster { addresses, own, .. } = &self.roster;
        let (search, mut nonce) = (fingerprint(&[&self.search, &addresses.len().to_string().into_bytes()]), [0; 32]);
        getrandom::fill(&mut nonce).map_err(|error| io::Error::other(error.to_string()))?;
        let ours = [PROTOCOL, &(*own as u32).to_le_bytes(), &search, &nonce].concat();
        let mut theirs = vec![0; ours.len()];
        socket.write_all(&ours)?;
        socket.read_exact(&mut theirs)?;
        let rest = theirs.strip_prefix(PROTOCOL).and_then(<[u8]>::split_first_chunk);
        let (host, rest) = rest.ok_or(io::ErrorKind::InvalidData)?;
        let host = u32::from_le_bytes(*host) as usize;
        let arrival = match self.prove(&mut socket, role, &ours, &theirs)? {
            false => Arrival::OtherSecret,
            true if rest.starts_with(&search) => Arrival::Host(host, socket),
            true => Arrival::OtherSearch(host),
        };
        // Nobody listens once the meeting is over.
        let _ = sender.send(arrival);
        Ok(())
    }

    /// Whether both ends know the secret. A stranger who calls is sent nothing that depends on it.
    fn prove(&self, socket: &mut TcpStream, role: Role, ours: &[u8], theirs: &[u8]) -> io::Result<bool> {
        let secret = self.secret.as_deref().unwrap_or_default();
        let (own_claim, their_claim) = match role {
            Role::Caller => ([b"caller", ours, theirs].concat(), [b"called", theirs, ours].concat()),
            Role::Called => ([b"called", ours, theirs].concat(), [b"caller", theirs, ours].concat()),
        };
        let (own_proof, mut their_proof) = (HMAC::mac(own_claim, secret), [0; 32]);
        if let Role::Caller = role {
            socket.write_all(&own_proof)?;
        }
        socket.read_exact(&mut their_proof)?;
        let is_proved = HMAC::verify(their_claim, secret, &their_proof);
        if let Role::Called = role {
            socket.write_all(&if is_proved { own_proof } else { [0; 32] })?;
        }
        Ok(is_proved)
    }
}
