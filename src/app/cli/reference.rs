//! The commands that tell what there is: `puz list`, `puz explain` and `puz completions`.

use clap::{Args, CommandFactory};
use itertools::Itertools;

use super::console::Console;
use super::{Outcome, Status};
use crate::language::bundled;
use crate::render::json;
use crate::text::diagnostic::{Code, Diagnostic, nearest, quote};

/// Show the bundled specs
#[derive(Args)]
pub struct List {
    /// One JSON object a spec
    #[arg(long)]
    json: bool,
}

impl List {
    pub fn run(self, console: &mut Console) -> Outcome {
        let width = bundled::names().map(str::len).max().unwrap_or(0);
        for (name, summary) in bundled::names().map(|name| (name, bundled::summary(name))) {
            console.print(&if self.json {
                json::line(&json::Bundled { name, summary })
            } else {
                format!("{name:width$}  {summary}\n")
            })?;
        }
        if !self.json && console.is_watched() {
            console.say("\nTry `puz solve NAME` or `puz play NAME`; `puz new mine --from NAME` makes a copy to read and change.\n");
        }
        Ok(Status::Answered)
    }
}

/// Explain an error or warning, with a wrong and a right example
#[derive(Args)]
#[command(after_help = "Example:\n  puz explain unknown-name")]
pub struct Explain {
    /// The code in brackets after `error` or `warning` [default: list the codes]
    code: Option<String>,
}

impl Explain {
    pub fn run(self, console: &mut Console) -> Outcome {
        let names = || Code::ALL.iter().map(|code| code.name());
        let Some(asked) = self.code else {
            let width = names().map(str::len).max().unwrap_or(0);
            let line =
                |&code: &Code| format!("{:width$}  {}\n", code.name(), crate::render::explanation::summary(code));
            return console.print(&Code::ALL.iter().map(line).join("")).map(|()| Status::Answered);
        };
        let name = asked.rsplit('[').next().unwrap_or("").trim_end_matches([']', ':']).to_lowercase();
        let Some(&code) = Code::ALL.iter().find(|code| code.name() == name) else {
            let help = nearest(&name, names())
                .or_else(|| names().find(|known| known.split('-').contains(&&*name)))
                .map_or("`puz explain` lists the codes".to_owned(), |near| format!("did you mean `{near}`?"));
            return Err(Diagnostic::new(Code::Usage, format!("there is no code {}", quote(&asked))).help(help).into());
        };
        console
            .print(&format!("{name}\n\n{}", crate::render::explanation::explanation(code)))
            .map(|()| Status::Answered)
    }
}

/// Print the script that completes puz's commands in a shell
#[derive(Args)]
#[command(after_help = "Examples:
  puz completions bash > ~/.local/share/bash-completion/completions/puz
  puz completions fish > ~/.config/fish/completions/puz.fish")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, console: &mut Console) -> Outcome {
        // The generator panics if a write fails, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::Arguments::command(), "puz", &mut script);
        console.writer().write_all(&script).map_err(super::console::output_failure).map(|()| Status::Answered)
    }
}
