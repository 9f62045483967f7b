//! `puz explore`.

use clap::Args;

use super::batch::{Batch, Entry, Format};
use super::console::Console;
use super::options::{Bounds, Inputs};
use super::{Outcome, Status};
use crate::render::answers;
use crate::spec::Purpose;

/// Count the states that each level can reach
#[derive(Args)]
pub struct Explore {
    /// One JSON object a level
    #[arg(long)]
    json: bool,

    /// Say how each level was compiled
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    bounds: Bounds,
}

impl Explore {
    pub fn run(self, console: &mut Console) -> Outcome {
        let loaded = self.inputs.load(Purpose::Search, console)?;
        let (solver, format) = (self.bounds.solver(), if self.json { Format::Json } else { Format::Text });
        let batch = Batch { loaded: &loaded, resources: &solver.resources, format, bound: "depth" };
        batch.run(console, |level, game| {
            Entry::from_report(solver.explore(game), level, format, self.verbose, |census| {
                let output = if self.json {
                    format!("{}\n", answers::census_json(level, &census))
                } else {
                    answers::census_text(game, level, &census) + &answers::layers_text(&census)
                };
                Entry::of(output, if census.stop.is_some() { Status::HitLimit } else { Status::Answered })
            })
        })
    }
}
