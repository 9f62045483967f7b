//! `puz play`.

use std::time::Duration;

use clap::Args;

use super::console::Console;
use super::load::Loaded;
use super::options::{Bounds, Inputs};
use super::{Failure, Outcome, Status};
use crate::app::play::{self, Ending, Output, Pack, Player, Watch};
use crate::language::spec::Purpose;
use crate::text::diagnostic::{Code, Diagnostic, reason};

/// The time for a hint, unless `--timeout` is given.
const HINT_TIME: Duration = Duration::from_secs(30);

/// Play in the terminal, with undo and hints
#[derive(Args)]
#[command(
    after_help = "The limits apply to each hint; the timeout is 30s unless given. Press ? in the game for the keys.

Examples:
  puz play rush-hour
  puz play sokoban pack.txt --level 4..
  puz play mine.puz > moves.txt"
)]
pub struct Play {
    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    bounds: Bounds,
}

impl Play {
    pub fn run(self, console: &mut Console) -> Outcome {
        // Made first, so that a save during loading is not missed.
        let watch = Watch::new(&self.inputs.spec, &self.inputs.levels);
        let Loaded { spec, levels, .. } = self.inputs.load(Purpose::Search, self.bounds.limits(), console)?;
        let of_levels: Vec<Diagnostic> = levels.iter().flat_map(|level| level.diagnostics.clone()).collect();
        let mut limits = self.bounds.limits();
        limits.timeout.get_or_insert(HINT_TIME);
        let Some(mut player) = Player::new(Pack { spec, levels }, limits) else {
            return Err(Failure::Mistakes(of_levels));
        };
        console.report_all(&of_levels);
        let output = Output::find().ok_or_else(|| needs_terminal("`puz play` needs a terminal".to_owned()))?;
        let ending = play::run(&mut player, output, watch, &|| self.reload());
        player.report().iter().for_each(|line| console.say(&format!("{line}\n")));
        let printed = player.script().map_or(Ok(()), |moves| console.print(&format!("{moves}\n")));
        match ending {
            Ok(Ending::Quit) => printed.map(|()| Status::Answered),
            Ok(Ending::Panic(message)) => {
                Err(Diagnostic::new(Code::Internal, "the game ended because of a fault in puz")
                    .note(message)
                    .help("please report it with the spec, the level and the moves")
                    .into())
            }
            Ok(Ending::Signal(signal)) => {
                // The caller is to see that a signal ended the process, whatever else fails.
                let _ = console.flush();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
                Ok(Status::Answered)
            }
            Err(error) => Err(needs_terminal(format!("cannot use the terminal: {}", reason(&error))).into()),
        }
    }

    fn reload(&self) -> Result<Pack, Vec<Diagnostic>> {
        let mut spec = self.inputs.read_spec(self.bounds.limits()).map_err(|mistake| vec![mistake])?;
        if spec.has_errors() {
            return Err(spec.all_diagnostics(&spec.own_levels()));
        }
        let mut levels = self.inputs.read_levels(&spec, Purpose::Search).map_err(|mistake| vec![mistake])?;
        if self.inputs.choice.state.is_some() {
            levels.truncate(1);
        }
        self.inputs.choice.leave_out(&mut spec).map_err(|mistake| vec![mistake])?;
        Ok(Pack { spec, levels })
    }
}

fn needs_terminal(message: String) -> Diagnostic {
    Diagnostic::new(Code::Usage, message)
        .help("run it in a terminal window; in a script, use `puz moves` and `puz apply`")
}
