//! `puz check`.

use clap::Args;

use super::console::Console;
use super::options::{Allowance, Inputs};
use super::{Outcome, Status, load};
use crate::language::spec::Purpose;
use crate::render::json;
use crate::text::diagnostic::{Diagnostic, plural};

/// Report errors and warnings, without searching
#[derive(Args)]
#[command(after_help = "Examples:
  puz check mine.puz
  puz check mine.puz levels.txt --deny-warnings")]
pub struct Check {
    /// One JSON object a diagnostic, on standard output
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    allowance: Allowance,
}

impl Check {
    pub fn run(self, console: &mut Console) -> Outcome {
        console.outlast_reader();
        let (diagnostics, levels) = self.diagnostics().unwrap_or_else(|mistake| (vec![mistake], 0));
        let errors = diagnostics.iter().filter(|mistake| mistake.is_error()).count();
        let fails = errors > 0 || self.inputs.choice.deny_warnings && !diagnostics.is_empty();
        if self.json {
            diagnostics.iter().try_for_each(|mistake| console.print(&json::line(&json::Report::new(mistake))))?;
        } else {
            console.report_all(&diagnostics);
            let found = format!("{}, {}", plural(errors, "error"), plural(diagnostics.len() - errors, "warning"));
            console.say(&match diagnostics.first() {
                Some(first) => format!("{found}; `puz explain {}` tells more.\n", first.code.name()),
                None => format!("No errors or warnings in the spec and {}.\n", plural(levels, "level")),
            });
        }
        Ok(if fails { Status::of(&diagnostics) } else { Status::Answered })
    }

    /// With the number of levels checked.
    fn diagnostics(&self) -> Result<(Vec<Diagnostic>, usize), Diagnostic> {
        let limits = self.allowance.limits();
        let print =
            |mistake: &Diagnostic, console: &mut Console| drop(console.print(&json::line(&json::Report::new(mistake))));
        let report = if self.json { print } else { load::say };
        // The spec has the time of one level, unless it must be waited for. Each level has a clock of its own.
        let time = limits.timeout.filter(|_| !load::is_standard_input(&self.inputs.spec));
        let _memory = load::watch(limits.clone(), None, report);
        let clock = time.map(|time| load::watch(limits.clone(), Some(time), report));
        let spec = self.inputs.read_spec(limits)?;
        drop(clock);

        let mut levels =
            if spec.has_errors() || !self.inputs.has_own_levels() { spec.own_levels() } else { Vec::new() };
        let mut unread = None;
        if !spec.has_errors() {
            self.inputs.choice.without.iter().try_for_each(|name| spec.puzzle.check_move_name(name))?;
            match self.inputs.read_levels(&spec, Purpose::Search) {
                Ok(read) => levels.extend(read),
                Err(mistake) => unread = Some(mistake),
            }
        }
        Ok((spec.all_diagnostics(&levels).into_iter().chain(unread).collect(), levels.len()))
    }
}
