//! Takes over the terminal, and gives it back however the game ends.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, DisableMouseCapture, EnableMouseCapture, Event, MouseEventKind};
use ratatui::crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use ratatui::crossterm::{cursor, execute};
use ratatui::style::{Color, Style};
use signal_hook::consts::TERM_SIGNALS;

use super::Ending;
use crate::host::signals;

type Backend = CrosstermBackend<BufWriter<Box<dyn Write>>>;

/// Where the game is drawn.
#[derive(Clone, Copy)]
pub enum Output {
    Standard,
    /// Standard output is sent elsewhere, to save the moves.
    Error,
}

impl Output {
    pub fn find() -> Option<Output> {
        let standard = io::stdout().is_terminal().then_some(Output::Standard);
        standard.or_else(|| (io::stderr().is_terminal() && io::stdin().is_terminal()).then_some(Output::Error))
    }

    fn has_color(self) -> bool {
        let choice = match self {
            Output::Standard => AutoStream::choice(&io::stdout()),
            Output::Error => AutoStream::choice(&io::stderr()),
        };
        choice != ColorChoice::Never
    }

    fn writer(self) -> Box<dyn Write> {
        match self {
            Output::Standard => Box::new(io::stdout()),
            Output::Error => Box::new(io::stderr()),
        }
    }
}

/// Shared with the panic hook, which must restore the terminal before its message is printed.
struct Lease {
    output: Output,
    is_held: AtomicBool,
    /// What another thread panicked with. It leaves the terminal to the game, which may be drawing.
    stray_panic: OnceLock<String>,
}

impl Lease {
    fn end(&self) {
        // If the terminal has gone, there is nothing to restore.
        if self.is_held.swap(false, SeqCst) {
            let _ = execute!(self.output.writer(), DisableMouseCapture, LeaveAlternateScreen, cursor::Show);
            let _ = disable_raw_mode();
        }
    }
}

pub struct Terminal {
    /// Dropping it would panic once the terminal has hung up, and the lease does all that it would do.
    screen: ManuallyDrop<ratatui::Terminal<Backend>>,
    lease: Arc<Lease>,
    /// The last one received, or 0.
    signal: Arc<AtomicUsize>,
    events: Receiver<io::Result<Event>>,
}

impl Terminal {
    pub fn open(output: Output) -> io::Result<Terminal> {
        let signal = Arc::new(AtomicUsize::new(0));
        #[cfg(unix)]
        let hang_up = [signal_hook::consts::SIGHUP];
        #[cfg(not(unix))]
        let hang_up = [];
        for &number in TERM_SIGNALS.iter().chain(&hang_up).filter(|&&number| !signals::is_ignored(number)) {
            signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
        }
        let lease = Arc::new(Lease { output, is_held: AtomicBool::new(true), stray_panic: OnceLock::new() });
        let (hooked, earlier_hook) = (Arc::clone(&lease), std::panic::take_hook());
        let game_thread = std::thread::current().id();
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().id() == game_thread {
                hooked.end();
                earlier_hook(panic);
            } else {
                hooked.stray_panic.get_or_init(|| panic.to_string());
            }
        }));
        let (sender, events) = mpsc::channel();
        let screen = ratatui::Terminal::new(CrosstermBackend::new(BufWriter::new(output.writer())))?;
        let terminal = Terminal { screen: ManuallyDrop::new(screen), lease, signal, events };
        enable_raw_mode()?;
        execute!(output.writer(), EnterAlternateScreen, EnableMouseCapture)?;
        // On a thread of its own, since reading from a terminal that has hung up may never return.
        std::thread::Builder::new().spawn(move || {
            let is_idle = |event: &Event| matches!(event, Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved);
            let reads = std::iter::repeat_with(event::read);
            reads.filter(|read| !read.as_ref().is_ok_and(is_idle)).try_for_each(|read| sender.send(read))
        })?;
        Ok(terminal)
    }

    pub fn interruption(&self) -> Option<Ending> {
        match self.signal.load(SeqCst) {
            0 => self.lease.stray_panic.get().cloned().map(Ending::Panic),
            signal => Some(Ending::Signal(signal as i32)),
        }
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame)) -> io::Result<()> {
        let has_color = self.lease.output.has_color();
        let paint = |frame: &mut Frame| {
            paint(frame);
            // Left to itself, crossterm turns each colour into a reset, which ends bold and underline too.
            if !has_color {
                let area = frame.area();
                frame.buffer_mut().set_style(area, Style::new().fg(Color::Reset).bg(Color::Reset));
            }
        };
        self.screen.draw(paint).map(drop)
    }

    pub fn next_event(&self, patience: Duration) -> io::Result<Option<Event>> {
        self.events.recv_timeout(patience).ok().transpose()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.lease.end();
    }
}
