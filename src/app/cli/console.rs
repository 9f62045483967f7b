//! Standard output for results, and standard error for all else.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};

use super::{Failure, Outcome, Status};
use crate::render::diagnostic::{self, Colors};
use crate::render::harmless;
use crate::text::diagnostic::{Code, Diagnostic, plural, reason};
use crate::text::sorting::Arrange;

pub struct Console {
    out: BufWriter<Stdout>,
    colors: Colors,
    is_watched: bool,
    progress: Option<ProgressBar>,
    /// The command goes on when nobody reads its output any more.
    outlasts_reader: bool,
    /// The worst that the command has met, which a closed pipe must not hide.
    pub status: Status,
    has_said_slow: bool,
}

impl Console {
    pub fn new() -> Console {
        let colors = if AutoStream::choice(&io::stderr()) == ColorChoice::Never { Colors::Off } else { Colors::On };
        Console {
            out: BufWriter::with_capacity(1 << 16, io::stdout()),
            colors,
            is_watched: io::stderr().is_terminal(),
            progress: None,
            outlasts_reader: false,
            status: Status::Answered,
            has_said_slow: false,
        }
    }

    /// Whether a person is looking at standard error.
    pub fn is_watched(&self) -> bool {
        self.is_watched
    }

    /// For a command whose exit status is its verdict, and so must come from all of its work.
    pub fn outlast_reader(&mut self) {
        self.outlasts_reader = true;
    }

    /// For results that are written bit by bit. They must be free of control characters.
    pub fn writer(&mut self) -> &mut dyn Write {
        self.clear_progress();
        &mut self.out
    }

    pub fn print(&mut self, text: &str) -> Outcome<()> {
        let written = self.writer().write_all(harmless(text).as_bytes());
        self.outcome(written)
    }

    pub fn flush(&mut self) -> Outcome<()> {
        let written = self.out.flush();
        self.outcome(written)
    }

    fn outcome(&self, written: io::Result<()>) -> Outcome<()> {
        match written.map_err(output_failure) {
            Err(Failure::ClosedPipe) if self.outlasts_reader => Ok(()),
            outcome => outcome,
        }
    }

    /// If standard error is closed, there is nowhere left to say so.
    fn write_aside(&mut self, text: &str) {
        self.clear_progress();
        let _ = self.out.flush();
        let _ = AutoStream::auto(io::stderr()).write_all(text.as_bytes());
    }

    pub fn say(&mut self, text: &str) {
        self.write_aside(&harmless(text));
    }

    /// What makes the search of one level slow does so for all.
    fn is_news(&mut self, mistake: &Diagnostic) -> bool {
        mistake.code != Code::Slow || !std::mem::replace(&mut self.has_said_slow, true)
    }

    pub fn report_all(&mut self, mistakes: &[Diagnostic]) {
        const SHOWN: usize = 20;
        let mut news: Vec<&Diagnostic> = mistakes.iter().filter(|mistake| self.is_news(mistake)).collect();
        if news.len() > SHOWN {
            news.arrange_by_key(|mistake| !mistake.is_error());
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
        let _ = self.out.flush();
        let style = || ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
        self.progress.get_or_insert_with(|| ProgressBar::no_length().with_style(style())).set_message(line.to_owned());
    }

    pub fn clear_progress(&mut self) {
        if let Some(progress) = self.progress.take() {
            progress.finish_and_clear();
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
