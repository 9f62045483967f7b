//! The options that several commands share.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clap::Args;
use signal_hook::consts::SIGINT;

use crate::engine::solve::Solver;
use crate::host::{Limits, Resources, signals};

/// A spec and the levels to work on.
#[derive(Args, Clone)]
pub struct Inputs {
    /// A .puz file, or the name of a bundled spec
    pub spec: PathBuf,

    /// Level files, or - for standard input [default: the spec's own levels]
    #[arg(conflicts_with = "board")]
    pub levels: Vec<PathBuf>,

    #[command(flatten)]
    pub choice: Choice,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Levels")]
pub struct Choice {
    /// Only this level: a number from 1, a range such as 3..7, or a name
    #[arg(long, value_name = "N|NAME")]
    pub level: Option<String>,

    /// A level typed here; \n or a line break separates rows
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub board: Option<String>,

    /// The target, for a goal that uses one
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub target: Option<String>,

    /// Replace the spec's goal
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    pub goal: Option<String>,

    /// Replace a counter's start, as in fuel=3
    #[arg(long, value_name = "COUNTER=N")]
    pub with: Vec<String>,

    /// Leave out the moves of this name
    #[arg(long, value_name = "MOVE")]
    pub without: Vec<String>,

    /// Start the level from a state as --json printed it
    #[arg(long, value_name = "JSON")]
    pub state: Option<String>,

    /// Treat warnings as errors
    #[arg(long)]
    pub deny_warnings: bool,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Limits")]
pub struct Allowance {
    /// Time for each level, such as 0.5s or 2m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,

    /// Memory for the whole run, such as 500M or 2G [default: 3/4 of what is available]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_memory: Option<u64>,
}

impl Allowance {
    pub fn limits(&self) -> Limits {
        Limits { timeout: self.timeout, max_memory: self.max_memory, ..Limits::default() }
    }
}

/// The limits of a command that searches.
#[derive(Args, Clone)]
#[command(next_help_heading = "Limits")]
pub struct Bounds {
    #[command(flatten)]
    allowance: Allowance,

    /// States for each level
    #[arg(long, value_name = "N", value_parser = count)]
    pub max_states: Option<u64>,

    /// Threads; answers do not depend on them [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

impl Bounds {
    pub fn limits(&self) -> Limits {
        Limits { max_states: self.max_states, threads: self.threads.map(usize::from), ..self.allowance.limits() }
    }

    pub fn solver(&self) -> Solver {
        Solver::new(Resources::interruptible(self.limits(), interrupt_flag()))
    }
}

/// Set by the first Ctrl-C, which ends the searches; a second one ends the process.
pub fn interrupt_flag() -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    if signals::is_ignored(SIGINT) {
        return flag;
    }

    // Without the handlers Ctrl-C still ends the process, so a failure here needs no report.
    let _ = signal_hook::flag::register_conditional_shutdown(SIGINT, 130, Arc::clone(&flag));
    let _ = signal_hook::flag::register(SIGINT, Arc::clone(&flag));
    flag
}

/// A number in any form that Rust reads, such as `.5` or `1e3`, times its unit. The crates know the units.
fn measure(text: &str, one: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    let text = text.replace('_', "").to_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let value = number.trim().parse::<f64>().ok()? * one(&format!("1{}", &text[number.len()..]))?;
    (value.is_finite() && value >= 0.0).then_some(value)
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds =
        measure(text, |one| one.parse().ok().or(humantime::parse_duration(one).ok().map(|one| one.as_secs_f64())));
    match seconds {
        Some(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        None => humantime::parse_duration(text).ok(),
    }
    .ok_or("write a time such as 500ms, 0.5s, 2m or 1h")
}

fn size(text: &str) -> Result<u64, &'static str> {
    let bytes = measure(text, |one| Some(parse_size::Config::new().with_binary().parse_size(one).ok()? as f64));
    let bytes = bytes.ok_or("write a size such as 500M or 2G")?;
    Some(bytes as u64).filter(|&bytes| bytes >= 1 << 10).ok_or("that is only bytes: add a unit, as in 500M or 2G")
}

fn count(text: &str) -> Result<u64, &'static str> {
    let plain = parse_size::Config::new().with_byte_suffix(parse_size::ByteSuffix::Deny);
    let states = measure(&text.replace(',', ""), |one| Some(plain.parse_size(one).ok()? as f64));
    states.map(|states| states as u64).ok_or("write a number such as 50000, 1e6 or 20M")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_with_their_units() {
        assert_eq!(duration("0.5s"), Ok(Duration::from_millis(500)));
        assert_eq!(duration("2m"), Ok(Duration::from_secs(120)));
        assert_eq!(
            [".5", "5e2MS", "1h30m"].map(duration),
            [500, 500, 5_400_000].map(|ms| Ok(Duration::from_millis(ms)))
        );
        assert_eq!([count("1,000"), count("2_0k"), size("2_048b")], [Ok(1000), Ok(20_000), Ok(2048)]);
        assert_eq!(size("2G"), Ok(2 << 30));
        assert_eq!(size("1.5 MiB"), Ok(3 << 19));
        assert_eq!(count("1e6"), Ok(1_000_000));
        assert!(duration("-1s").is_err() && duration("1e400").is_err() && size("2X").is_err() && size("500").is_err());
    }
}
