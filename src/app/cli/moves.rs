//! `puz moves`.

use clap::Args;

use super::console::Console;
use super::options::{Allowance, Inputs};
use super::{Outcome, Status, apply};
use crate::language::spec::Purpose;
use crate::puzzle::rules;
use crate::render::{answers, json};
use crate::text::diagnostic::{Diagnostic, plural};
use crate::text::source::Source;

/// List the legal moves, and the board that each leads to
#[derive(Args)]
#[command(after_help = "Examples:
  puz moves klotski
  puz moves sokoban pack.txt --level 4 --moves uurD")]
pub struct Moves {
    /// Play these first
    #[arg(long, value_name = "MOVES")]
    moves: Option<String>,

    /// A number before a letter or a parenthesis is a count, as in r3R and 2(ud)
    #[arg(long)]
    run_length: bool,

    /// One JSON object a move
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    allowance: Allowance,
}

impl Moves {
    pub fn run(self, console: &mut Console) -> Outcome {
        let loaded = self.inputs.load(Purpose::Moves, self.allowance.limits(), console)?;
        let budget = loaded.spec.resources.budget();
        let game = loaded.spec.game(loaded.first(console)?.1).within(&budget);
        let moves = Source::new("--moves", self.moves.as_deref().unwrap_or(""));
        let requests = apply::read_moves(&loaded.spec, &moves, self.run_length, &self.inputs, console)?;
        let (state, _) = apply::play(game, &requests, None)?;
        let outcomes = game.moves(&state)?;
        if !self.json {
            console.print(&format!(
                "{} from:\n{}",
                plural(outcomes.len(), "legal move"),
                answers::indented(game, &state, 4)
            ))?;
        }
        for rules::Outcome { play, state: next, cost } in &outcomes {
            budget.check().map_err(Diagnostic::from)?;
            let (text, is_goal) = (game.text(play), game.is_goal(next)?);
            if self.json {
                let reached = json::Reached { cost: *cost, position: json::Position::new(game, next), goal: is_goal };
                console.print(&json::line(&json::Move { text, reached }))?;
                continue;
            }
            let remarks = [
                game.subject(&state, play),
                (!answers::counts_moves(game)).then(|| format!("cost {cost}")),
                (*next == state).then(|| "changes nothing".to_owned()),
                is_goal.then(|| "reaches the goal".to_owned()),
            ];
            let remarks = itertools::join(remarks.into_iter().flatten(), "; ");
            let comment = if remarks.is_empty() { remarks } else { format!("  // {remarks}") };
            console.print(&format!("\n{text}{comment}\n{}", answers::indented(game, next, 4)))?;
        }
        Ok(Status::Answered)
    }
}
