//! `puz lsp`.

use std::io::{self, BufReader};

use clap::Args;

use super::console::{Console, output_failure};
use super::{Outcome, Status};
use crate::app::lsp::{self, Ending};

/// Serve an editor, by the Language Server Protocol on standard input and output
#[derive(Args)]
#[command(after_help = "Your editor runs this command. docs/editors.md has the lines for Neovim, Helix and VS Code.")]
pub struct Lsp {
    /// Changes nothing; some editors always pass it
    #[arg(long, hide = true)]
    stdio: bool,

    /// End when the editor's process does
    #[arg(long = "clientProcessId", value_name = "PID")]
    editor: Option<u32>,
}

impl Lsp {
    pub fn run(self, console: &mut Console) -> Outcome {
        if io::IsTerminal::is_terminal(&io::stdin()) {
            console.say("Waiting for an editor's messages; Ctrl-C ends this.\n");
        }
        Ok(match lsp::serve(BufReader::new(io::stdin()), console.writer(), self.editor).map_err(output_failure)? {
            Ending::Orderly => Status::Answered,
            // The protocol asks for status 1 here.
            Ending::WithoutShutdown => Status::Differs,
        })
    }
}
