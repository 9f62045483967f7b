//! A connection that notices when its other end is gone. Timely would panic at a closed socket, and wait for ever at a
//! silent one.
//!
//! Bytes travel in frames, each after its length. An empty frame is a heartbeat, and [`GOODBYE`] ends the stream.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use timely::communication::allocator::zero_copy::stream::Stream;

use super::Loss;

const HEARTBEAT: Duration = Duration::from_secs(1);
const LONGEST_SILENCE: Duration = Duration::from_secs(8);
const GOODBYE: u32 = u32::MAX;
const LONGEST_FRAME: usize = 1 << 20;

#[derive(Clone)]
pub struct Link {
    host: usize,
    loss: Loss,
    socket: Arc<TcpStream>,
    /// Whether the stream is still open for writing. Its lock keeps frames whole.
    is_open: Arc<Mutex<bool>>,
    /// Of the frame that is being read.
    bytes_left: usize,
}

impl Link {
    pub fn new(socket: TcpStream, host: usize, loss: &Loss) -> io::Result<Link> {
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(LONGEST_SILENCE))?;
        socket.set_write_timeout(None)?;
        let (socket, is_open) = (Arc::new(socket), Arc::new(Mutex::new(true)));
        let link = Link { host, loss: Arc::clone(loss), socket, is_open, bytes_left: 0 };
        let beating = link.clone();
        std::thread::Builder::new().spawn(move || {
            while beating.send(0, &[]) {
                std::thread::sleep(HEARTBEAT);
            }
        })?;
        Ok(link)
    }

    /// Whether more can be sent. A failure is for the reading side to find and report.
    fn send(&self, length: u32, bytes: &[u8]) -> bool {
        let (mut is_open, mut socket) = (self.is_open.lock().unwrap_or_else(PoisonError::into_inner), &*self.socket);
        *is_open = *is_open && socket.write_all(&[&length.to_le_bytes(), bytes].concat()).is_ok() && length != GOODBYE;
        *is_open
    }

    fn receive(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let mut socket = &*self.socket;
        while self.bytes_left == 0 {
            let mut length = [0; 4];
            socket.read_exact(&mut length)?;
            match u32::from_le_bytes(length) {
                GOODBYE => return Ok(0),
                length => self.bytes_left = length as usize,
            }
        }
        let count = self.bytes_left.min(into.len());
        socket.read_exact(&mut into[..count])?;
        self.bytes_left -= count;
        Ok(count)
    }
}

impl Read for Link {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.receive(into).or_else(|_| {
            self.loss.get_or_init(|| self.host);
            // Timely's thread has no way to end but a panic. The process is about to.
            loop {
                std::thread::park();
            }
        })
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let frame = &bytes[..bytes.len().min(LONGEST_FRAME)];
        self.send(frame.len() as u32, frame);
        Ok(frame.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Link> {
        Ok(self.clone())
    }

    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        self.send(GOODBYE, &[]);
        Ok(())
    }
}
