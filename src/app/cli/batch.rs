//! Works on a file's levels on all cores, and prints the results in order as they finish.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::console::Console;
use super::load::Loaded;
use super::{Outcome, Status, site};
use crate::engine::solve::Report;
use crate::host::{Fingerprint, Resources, Slowness, WorkFolder, threads};
use crate::language::spec::Level;
use crate::puzzle::Puzzle;
use crate::puzzle::rules::Game;
use crate::render::{self, answers, json};
use crate::text::diagnostic::{Diagnostic, grouped, plural};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Brief,
    Json,
}

/// What slows a level is told once it has taken so long, or has reached a limit.
const PATIENCE: Duration = Duration::from_secs(2);

fn advice(slowness: Option<Slowness>, puzzle: &Puzzle) -> Option<Diagnostic> {
    Some(render::advice::warning(&slowness?)).filter(|warning| !puzzle.allows(warning))
}

/// All that is to be printed for one level.
#[derive(Default)]
pub struct Entry {
    pub output: String,
    /// For standard error.
    pub aside: String,
    pub diagnostics: Vec<Diagnostic>,
    pub status: Status,
    /// The searches whose work folders may go once this is printed.
    pub finished: Vec<Fingerprint>,
}

impl Entry {
    pub fn of(output: String, status: Status) -> Entry {
        Entry { output, status, ..Entry::default() }
    }

    /// A level with an error still has its line.
    pub fn failed(level: &Level, format: Format, diagnostics: Vec<Diagnostic>) -> Entry {
        Entry::failed_in(None, level, format, diagnostics)
    }

    /// The same, for a command whose JSON names the spec.
    pub fn failed_in(spec: Option<&str>, level: &Level, format: Format, diagnostics: Vec<Diagnostic>) -> Entry {
        let error = diagnostics.iter().find(|mistake| mistake.is_error());
        let output = match format {
            Format::Text => format!("{}: error\n", answers::heading(level)),
            Format::Brief => "?\n".to_owned(),
            Format::Json => {
                let failure = json::Failure { spec, error: error.map(json::Report::new) };
                json::line(&json::Record::new(level, json::Status::Error, failure))
            }
        };
        let status = if Status::of(&diagnostics) == Status::HitLimit { Status::HitLimit } else { Status::BadInput };
        Entry { diagnostics, ..Entry::of(output, status) }
    }

    pub fn from_report<T>(
        report: Report<T>,
        level: &Level,
        game: Game,
        format: Format,
        is_verbose: bool,
        show: impl FnOnce(T) -> Entry,
    ) -> Entry {
        let mut entry = report.result.map_or_else(|fault| Entry::failed(level, format, vec![fault]), show);
        if report.time >= PATIENCE || entry.status == Status::HitLimit {
            entry.diagnostics.extend(advice(report.slowness, game.puzzle));
        }
        if is_verbose {
            let work = format!("{} in {:.3} s", plural(report.states, "state"), report.time.as_secs_f64());
            let notes: String =
                render::notes::lines(&report.notes, game).chain([work]).map(|note| format!("  {note}\n")).collect();
            entry.aside.insert_str(0, &format!("Method for {}:\n{notes}", level.title()));
        }
        entry
    }

    pub fn print(self, console: &mut Console) -> Outcome {
        console.status = console.status.max(self.status);
        console.report_all(&self.diagnostics);
        if !self.aside.is_empty() {
            console.say(&self.aside);
        }
        console.print(&self.output).map(|()| self.status)
    }
}

pub struct Batch<'a> {
    pub loaded: &'a Loaded,
    pub resources: &'a Arc<Resources>,
    pub format: Format,
    /// What the progress line calls the search's bound.
    pub bound: &'a str,
}

impl Batch<'_> {
    pub fn run(&self, console: &mut Console, work: impl Fn(&Level, Game) -> Entry + Sync) -> Outcome {
        self.run_with(console, work, |level, mistakes| Entry::failed(level, self.format, mistakes))
    }

    /// `failed` makes the entry of a level that cannot be read.
    pub fn run_with(
        &self,
        console: &mut Console,
        work: impl Fn(&Level, Game) -> Entry + Sync,
        failed: impl Fn(&Level, Vec<Diagnostic>) -> Entry + Sync,
    ) -> Outcome {
        const REDRAW: Duration = Duration::from_millis(250);
        let (levels, next) = (&self.loaded.levels, AtomicUsize::new(0));
        console.status = console.status.max(self.loaded.status());
        let mut held = self.resources.reservation();
        held.set(self.loaded.bytes as usize).map_err(Diagnostic::from)?;
        let (sender, receiver) = mpsc::channel();
        let at_once = if self.resources.site.get().is_some() { 1 } else { self.resources.threads.min(levels.len()) };
        std::thread::scope(|scope| {
            for (nth, sender) in std::iter::repeat_n(sender, at_once).enumerate() {
                let (next, work, failed) = (&next, &work, &failed);
                let work_off = move || {
                    let indices =
                        std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < levels.len());
                    indices
                        .into_iter()
                        .try_for_each(|index| sender.send((index, self.entry(&levels[index], work, failed))))
                };
                // Where the system starts no more threads, those that run do all the work.
                if threads::builder().spawn_scoped(scope, work_off.clone()).is_err() && nth == 0 {
                    let _ = work_off();
                }
            }
            let (mut waiting, mut printed, mut status) = (BTreeMap::new(), 0, Status::Answered);
            let mut finished = Vec::new();
            let mut print_all = || loop {
                match receiver.recv_timeout(REDRAW) {
                    Ok((index, entry)) => waiting.extend(receiver.try_iter().chain([(index, entry)])),
                    Err(RecvTimeoutError::Timeout) => {
                        console.report_all(self.advice().as_slice());
                        console.progress(&self.progress(printed + waiting.len()));
                    }
                    Err(RecvTimeoutError::Disconnected) => {
                        self.discard_shared(&finished);
                        return Ok(status);
                    }
                }
                while let Some(mut entry) = waiting.remove(&printed) {
                    finished.append(&mut entry.finished);
                    (status, printed) = (status.max(entry.print(console)?), printed + 1);
                }
                console.flush()?;
                if let Some(site) = self.resources.site.get().filter(|site| site.hosts() == 1) {
                    finished.drain(..).for_each(|level| WorkFolder::discard(site, level));
                }
                // Waking for each of thousands of easy levels would take a core from the search.
                if levels.len() - printed > 2 * self.resources.threads.max(16) {
                    std::thread::sleep(Duration::from_millis(2));
                }
            };
            let outcome = print_all();
            console.clear_progress();
            if outcome.is_err() {
                self.resources.interrupt.store(true, Relaxed);
                drop(receiver);
            }
            outcome
        })
    }

    /// Each host's share is of use only with all the others, so all are kept until the first has printed the answers.
    fn discard_shared(&self, finished: &[Fingerprint]) {
        if let Some(site) = self.resources.site.get()
            && !self.resources.is_interrupted()
            && site.gather(()).is_ok()
        {
            finished.iter().for_each(|&level| WorkFolder::discard(site, level));
        }
    }

    fn entry(
        &self,
        level: &Level,
        work: impl Fn(&Level, Game) -> Entry,
        failed: impl Fn(&Level, Vec<Diagnostic>) -> Entry,
    ) -> Entry {
        let mut entry = self.answer(level, work, failed);
        let Some(site) = self.resources.site.get() else { return entry };
        if let Some(trouble) = site.take_trouble() {
            entry.status = entry.status.max(Status::of(std::slice::from_ref(&trouble)));
            entry.diagnostics.push(trouble);
        }
        entry.finished = site.take_finished();
        if site.own() > 0 {
            entry.output.clear();
        }
        entry
    }

    fn answer(
        &self,
        level: &Level,
        work: impl Fn(&Level, Game) -> Entry,
        failed: impl Fn(&Level, Vec<Diagnostic>) -> Entry,
    ) -> Entry {
        let Some(setup) = &level.setup else { return failed(level, level.diagnostics.clone()) };
        if self.format == Format::Text && self.resources.is_interrupted() {
            return Entry::of(String::new(), Status::HitLimit);
        }
        let mut entry = work(level, self.loaded.spec.game(setup));
        entry.diagnostics.splice(0..0, level.diagnostics.iter().cloned());
        entry
    }

    fn advice(&self) -> Option<Diagnostic> {
        let watched = self.resources.watched();
        let slowness = watched.iter().filter(|one| one.started.elapsed() >= PATIENCE).find_map(|one| one.slowness());
        advice(slowness, &self.loaded.spec.puzzle)
    }

    fn progress(&self, done: usize) -> String {
        let total = self.loaded.levels.len();
        let levels = if total > 1 { format!("{done}/{total} levels · ") } else { String::new() };
        let Some(oldest) = self.resources.watched().first().cloned() else { return levels };
        let rate = oldest.states() as f64 / oldest.started.elapsed().as_secs_f64() / 1e6;
        let best = oldest.best().map_or(String::new(), |cost| format!(", at most {cost}"));
        let memory = render::bytes(self.resources.memory_used());
        let site = self.resources.site.get().map_or(String::new(), site::progress);
        format!(
            "{levels}{} {}{best} · {} states · {rate:.1} M/s · {memory}{site}",
            self.bound,
            oldest.bound(),
            grouped(oldest.states())
        )
    }
}
