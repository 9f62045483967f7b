//! The `puz` command: arguments, files, and what is printed.

mod apply;
mod batch;
mod check;
mod console;
mod ends;
mod explore;
mod generate;
mod load;
mod lsp;
mod moves;
mod new;
mod options;
mod output;
mod overwrite;
mod play;
mod reference;
mod site;
mod solve;
mod test;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use crate::text::diagnostic::{Code, Diagnostic};
use console::Console;

const EXAMPLES: &str = "\
Examples:
  puz list                               show the bundled puzzles
  puz king                               solve the levels of one of them
  puz solve sokoban levels.txt --brief   solve a file of levels, one line each
  puz new mine                           start a puzzle of your own in mine.puz
  puz play mine.puz                      play it
  puz explore mine.puz --graph           see what its state graph is like

Exit status: 0 all answered, 1 a test or a move failed, 2 a bad spec, level or call, 3 a limit was hit.";

/// A small language for move puzzles, and its optimal solver.
#[derive(Parser)]
#[command(name = "puz", version, after_help = EXAMPLES, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Solve(solve::Solve),
    Check(check::Check),
    Test(test::Test),
    Apply(apply::Apply),
    Moves(moves::Moves),
    Explore(explore::Explore),
    Play(play::Play),
    Generate(generate::Generate),
    List(reference::List),
    New(new::New),
    Explain(reference::Explain),
    Lsp(lsp::Lsp),
    Completions(reference::Completions),
}

/// The exit status, from the least to the most serious.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    #[default]
    Answered,
    HitLimit,
    Differs,
    BadInput,
}

impl Status {
    fn code(self) -> u8 {
        match self {
            Status::Answered => 0,
            Status::Differs => 1,
            Status::BadInput => 2,
            Status::HitLimit => 3,
        }
    }

    /// Of a command that these end. Warnings count only where there is no error.
    fn of(mistakes: &[Diagnostic]) -> Status {
        let status = |mistake: &Diagnostic| match mistake.code {
            Code::Stopped => Status::HitLimit,
            Code::IllegalMove => Status::Differs,
            _ => Status::BadInput,
        };
        mistakes.iter().filter(|mistake| mistake.is_error()).map(status).max().unwrap_or(Status::BadInput)
    }
}

/// What ends a command early.
enum Failure {
    Mistakes(Vec<Diagnostic>),
    /// Nobody reads the output any more.
    ClosedPipe,
}

impl From<Diagnostic> for Failure {
    fn from(mistake: Diagnostic) -> Failure {
        Failure::Mistakes(vec![mistake])
    }
}

type Outcome<T = Status> = Result<T, Failure>;

/// Runs a command line, which begins with the name of the program, and gives its exit status.
pub fn run(arguments: Vec<OsString>) -> u8 {
    crate::host::grow_heaps_in_strides();
    let status = crate::host::threads::with_deep_stack(|| {
        let mut console = Console::new();
        let outcome = Arguments::parse_from(with_default_command(arguments)).command.run(&mut console);
        let flushed = |status: Status| {
            console.status = status;
            console.flush().map(|()| status)
        };
        match outcome.and_then(flushed) {
            Ok(status) => status,
            Err(Failure::ClosedPipe) => console.status,
            Err(Failure::Mistakes(mistakes)) => {
                console.report_all(&mistakes);
                Status::of(&mistakes)
            }
        }
    });
    status.code()
}

fn command_names() -> Vec<String> {
    Arguments::command()
        .get_subcommands()
        .map(|command| command.get_name().to_owned())
        .chain(["help".to_owned()])
        .collect()
}

/// `puz SPEC` is `puz solve SPEC`.
fn with_default_command(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let is_known = |first: &OsString| {
        first.to_str().is_some_and(|first| {
            Command::has_subcommand(first) || ["help", "-h", "--help", "-V", "--version"].contains(&first)
        })
    };
    if arguments.get(1).is_some_and(|first| !is_known(first)) {
        arguments.insert(1, "solve".into());
    }
    arguments
}

impl Command {
    fn run(self, console: &mut Console) -> Outcome {
        match self {
            Command::Solve(command) => command.run(console),
            Command::Check(command) => command.run(console),
            Command::Test(command) => command.run(console),
            Command::Apply(command) => command.run(console),
            Command::Moves(command) => command.run(console),
            Command::Explore(command) => command.run(console),
            Command::Play(command) => command.run(console),
            Command::Generate(command) => command.run(console),
            Command::List(command) => command.run(console),
            Command::New(command) => command.run(console),
            Command::Explain(command) => command.run(console),
            Command::Completions(command) => command.run(console),
            Command::Lsp(command) => command.run(console),
        }
    }
}
