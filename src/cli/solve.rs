//! `puz solve`.

use clap::Args;

use super::batch::{Batch, Entry, Format};
use super::console::Console;
use super::options::{Bounds, Inputs};
use super::{Outcome, Status};
use crate::render::answers::{self, Style};
use crate::rules::Game;
use crate::solve::Answer;
use crate::spec::{Level, Purpose};

/// Find an optimal solution for each level, or prove that there is none
#[derive(Args)]
#[command(after_help = "Examples:
  puz solve king frames.txt --brief
  puz solve string-swap --board aba_a --target _baaa --boards
  puz solve sokoban pack.txt --level 3..7 --timeout 10s --short
  puz solve klotski --svg klotski.svg --animate")]
pub struct Solve {
    /// One line a level: the cost, -1 if unsolvable, ? if unknown
    #[arg(long, conflicts_with = "json")]
    brief: bool,

    /// One JSON object a level
    #[arg(long)]
    json: bool,

    /// Show the board after each move
    #[arg(long)]
    boards: bool,

    /// Print moves as letters, such as uurdl, where directions suffice
    #[arg(long)]
    short: bool,

    /// Say which shortcuts applied, and what ruled out the others
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    bounds: Bounds,
}

impl Solve {
    pub fn run(self, console: &mut Console) -> Outcome {
        let loaded = self.inputs.load(Purpose::Search, console)?;
        loaded.require_goal()?;
        let (solver, format) = (self.bounds.solver(), self.format());
        let batch = Batch { loaded: &loaded, resources: &solver.resources, format, bound: "cost at least" };
        batch.run(console, |level, game| {
            Entry::from_report(solver.solve(game), level, format, self.verbose, |answer| {
                self.entry(level, game, &answer)
            })
        })
    }

    fn format(&self) -> Format {
        if self.json {
            Format::Json
        } else if self.brief {
            Format::Brief
        } else {
            Format::Text
        }
    }

    fn style(&self) -> Style {
        Style { boards: self.boards, short: self.short }
    }

    fn entry(&self, level: &Level, game: Game, answer: &Answer) -> Entry {
        let output = match (self.format(), answer) {
            (Format::Text, _) => answers::answer_text(game, level, answer, self.style()),
            (Format::Json, _) => format!("{}\n", answers::answer_json(game, level, answer, self.style())),
            (Format::Brief, Answer::Solved(solution)) => format!("{}\n", solution.cost),
            (Format::Brief, Answer::Unsolvable(_)) => "-1\n".to_owned(),
            (Format::Brief, Answer::Unknown { .. }) => "?\n".to_owned(),
        };
        Entry::of(output, if let Answer::Unknown { .. } = answer { Status::HitLimit } else { Status::Answered })
    }
}
