//! Standard output for results, and standard error for all else.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use super::{Failure, Outcome};
use crate::render::diagnostic::{self, Colors};
use crate::render::harmless;
use crate::text::diagnostic::{Code, Diagnostic, plural, reason};

pub struct Console {
    out: BufWriter<Stdout>,
    colors: Colors,
    is_watched: bool,
    shows_progress: bool,
    /// The warnings shown so far.
    warned: Vec<Code>,
}

impl Console {
    pub fn new() -> Console {
        let is_watched = io::stderr().is_terminal();
        let colors = if is_watched && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) {
            Colors::On
        } else {
            Colors::Off
        };
        Console {
            out: BufWriter::with_capacity(1 << 16, io::stdout()),
            colors,
            is_watched,
            shows_progress: false,
            warned: Vec::new(),
        }
    }

    /// Whether a person is looking at standard error.
    pub fn is_watched(&self) -> bool {
        self.is_watched
    }

    /// For results that are written bit by bit. They must be free of control characters.
    pub fn writer(&mut self) -> &mut dyn Write {
        self.clear_progress();
        &mut self.out
    }

    pub fn print(&mut self, text: &str) -> Outcome<()> {
        self.writer().write_all(harmless(text).as_bytes()).map_err(output_failure)
    }

    pub fn flush(&mut self) -> Outcome<()> {
        self.out.flush().map_err(output_failure)
    }

    /// If standard error is closed, there is nowhere left to say so.
    fn write_aside(&mut self, text: &str) {
        self.clear_progress();
        let _ = self.out.flush();
        let _ = io::stderr().write_all(text.as_bytes());
    }

    pub fn say(&mut self, text: &str) {
        self.write_aside(&harmless(text));
    }

    /// A warning that every level of a file might draw is shown only a few times.
    pub fn is_news(&mut self, mistake: &Diagnostic) -> bool {
        let most = match mistake.code {
            Code::LetterCase => 1,
            Code::Guessed | Code::UnsettledStart => 5,
            _ => return true,
        };
        self.warned.push(mistake.code);
        self.warned.iter().filter(|&&code| code == mistake.code).take(most + 1).count() <= most
    }

    pub fn report_all(&mut self, mistakes: &[Diagnostic]) {
        const SHOWN: usize = 20;
        let mut news: Vec<&Diagnostic> = mistakes.iter().filter(|mistake| self.is_news(mistake)).collect();
        if news.len() > SHOWN {
            news.sort_by_key(|mistake| !mistake.is_error());
        }
        for mistake in news.iter().take(SHOWN) {
            self.write_aside(&(diagnostic::text(mistake, self.colors) + "\n"));
        }
        if news.len() > SHOWN {
            self.say(&format!(
                "… and {}; `puz check --json` lists them all\n",
                plural(news.len() - SHOWN, "more report")
            ));
        }
    }

    /// Shows a line that the next output replaces, on a terminal only.
    pub fn progress(&mut self, line: &str) {
        if self.is_watched {
            let width = ratatui::crossterm::terminal::size().map_or(80, |(columns, _)| usize::from(columns).max(20));
            self.write_aside(&line.chars().take(width - 1).collect::<String>());
            self.shows_progress = true;
        }
    }

    pub fn clear_progress(&mut self) {
        if std::mem::take(&mut self.shows_progress) {
            let _ = io::stderr().write_all(b"\r\x1b[2K");
        }
    }
}

pub fn output_failure(error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Diagnostic::new(Code::CannotWrite, format!("cannot write the output: {}", reason(&error)))
            .help("check where it is sent")
            .into(),
    }
}
