//! Reading and writing on a thread of their own. On a file of gigabytes, the system's copying takes longer than all
//! the other work, so the two must overlap.

use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{Receiver, Sender, channel};

const BUFFER_BYTES: usize = 1 << 20;
const BUFFERS: usize = 4;

/// One end of a ring of buffers.
struct End {
    arriving: Receiver<io::Result<Vec<u8>>>,
    leaving: Sender<io::Result<Vec<u8>>>,
    buffer: Vec<u8>,
    /// How much of the buffer has been read.
    used: usize,
}

/// The end that fills buffers, and the one that empties them.
fn ring() -> (End, End) {
    let ((to_filler, spare), (to_emptier, full)) = (channel(), channel());
    (1..BUFFERS).for_each(|_| drop(to_filler.send(Ok(Vec::new()))));
    let end = |arriving, leaving| End { arriving, leaving, buffer: Vec::new(), used: 0 };
    (end(spare, to_emptier), end(full, to_filler))
}

impl End {
    /// Hands over the buffer and waits for the next. `None` once the other end is gone and has left none.
    fn exchange(&mut self) -> io::Result<Option<()>> {
        let _ = self.leaving.send(Ok(std::mem::take(&mut self.buffer)));
        self.used = 0;
        Ok(self.arriving.recv().ok().transpose()?.map(|buffer| self.buffer = buffer))
    }
}

impl Read for End {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(into)?;
        self.consume(length);
        Ok(length)
    }
}

impl BufRead for End {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.used == self.buffer.len() && self.exchange()?.is_some() {}
        Ok(&self.buffer[self.used..])
    }

    fn consume(&mut self, length: usize) {
        self.used += length;
    }
}

impl Write for End {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.exchange()?.ok_or(io::ErrorKind::BrokenPipe)?;
        self.buffer.clear();
        Ok(())
    }
}

/// The thread ends with the file, or when the reader is dropped.
pub fn read_ahead(mut file: File) -> impl BufRead {
    let (mut filler, emptier) = ring();
    std::thread::spawn(move || {
        let mut copy = || loop {
            filler.buffer.resize(BUFFER_BYTES, 0);
            let length = file.read(&mut filler.buffer)?;
            filler.buffer.truncate(length);
            if length == 0 || filler.exchange()?.is_none() {
                return Ok(());
            }
        };
        copy().map_err(|error| filler.leaving.send(Err(error)))
    });
    emptier
}

/// Runs `fill` on another thread, and copies what it writes.
pub fn write_behind(out: &mut dyn Write, fill: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send) -> io::Result<()> {
    let (mut filler, mut emptier) = ring();
    std::thread::scope(move |scope| {
        let filling = scope.spawn(move || fill(&mut filler).and_then(|()| filler.flush()));
        while emptier.exchange()?.is_some() {
            out.write_all(&emptier.buffer)?;
        }
        filling.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn many_buffers() -> Vec<u8> {
        (0..BUFFER_BYTES * BUFFERS * 2 + 17).map(|index| (index % 251) as u8).collect()
    }

    #[test]
    fn every_byte_arrives_in_order() {
        let (bytes, mut file, mut found) = (many_buffers(), tempfile::NamedTempFile::new().unwrap(), Vec::new());
        write_behind(&mut file, |out| bytes.chunks(70_001).try_for_each(|chunk| out.write_all(chunk))).unwrap();
        read_ahead(file.reopen().unwrap()).read_to_end(&mut found).unwrap();
        assert!(found == bytes);
    }

    #[test]
    fn a_failure_at_either_end_is_reported() {
        let (bytes, mut small) = (many_buffers(), [0; 100]);
        let overflow =
            write_behind(&mut &mut small[..], |out| bytes.chunks(999).try_for_each(|chunk| out.write_all(chunk)));
        assert_eq!(overflow.unwrap_err().kind(), io::ErrorKind::WriteZero);
        let refusal = write_behind(&mut Vec::new(), |_| Err(io::Error::other("refused")));
        assert_eq!(refusal.unwrap_err().to_string(), "refused");
    }
}
