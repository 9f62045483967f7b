//! The results of `solve` and `explore`, in words.

use std::fmt::Write;

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::wrapped;
use crate::engine::solve::{Aim, Answer, Solution};
use crate::host::Stop;
use crate::language::spec::Level;
use crate::puzzle::board::{Direction, State};
use crate::puzzle::rules::Game;
use crate::search::Census;
use crate::text::diagnostic::{grouped, plural};

/// How the moves of a solution are shown.
#[derive(Clone, Copy, Default)]
pub struct Style {
    pub boards: bool,
    /// As letters, where directions are enough.
    pub short: bool,
    /// What was asked for.
    pub aim: Aim,
}

pub fn heading(level: &Level) -> String {
    level.title().replacen("level", "Level", 1)
}

/// What ended a search, and the option that sets it.
pub fn stop_reason(stop: Stop) -> &'static str {
    match stop {
        Stop::Time => "time ran out (--timeout)",
        Stop::Memory => "memory ran out (--max-memory)",
        Stop::States => "too many states (--max-states)",
        Stop::Disk => "the work folder failed (--work-dir)",
        Stop::Host => "a host is gone (--hosts)",
        Stop::Interrupted | Stop::Fault => "interrupted",
    }
}

pub fn stop_name(stop: Stop) -> &'static str {
    match stop {
        Stop::Time => "timeout",
        Stop::Memory => "max-memory",
        Stop::States => "max-states",
        Stop::Disk => "work-dir",
        Stop::Host => "hosts",
        Stop::Interrupted | Stop::Fault => "interrupted",
    }
}

/// Whether a cost is just the number of moves.
pub fn counts_moves(game: Game) -> bool {
    game.puzzle.moves.iter().all(|one| matches!(one.cost, None | Some((crate::puzzle::Number::Literal(1), _))))
}

/// `11 moves`, or `cost 17` where that is not the same.
pub fn amount(game: Game, cost: u64) -> String {
    if counts_moves(game) { plural(cost, "move") } else { format!("cost {}", grouped(cost)) }
}

/// The same, after the score if there is one.
pub fn worth(game: Game, score: Option<i64>, cost: u64) -> String {
    score.map_or(amount(game, cost), |score| format!("score {score}, {}", amount(game, cost)))
}

/// `between 87 and 103 moves`.
pub fn between(game: Game, least: u64, most: u64) -> String {
    let range = format!("between {} and {}", grouped(least), grouped(most));
    if counts_moves(game) { format!("{range} moves") } else { format!("a cost {range}") }
}

/// `takes at least 87 moves`, or `costs at least 87`.
fn takes(game: Game, qualifier: &str, cost: u64) -> String {
    match counts_moves(game) {
        true => format!("takes {qualifier} {}", plural(cost, "move")),
        false => format!("costs {qualifier} {}", grouped(cost)),
    }
}

fn total(game: Game, solution: &Solution) -> String {
    let moves = plural(solution.moves.len(), "move");
    if counts_moves(game) { moves } else { format!("{moves} at cost {}", grouped(solution.cost)) }
}

pub fn answer_text(game: Game, level: &Level, answer: &Answer, style: Style) -> String {
    let heading = heading(level);
    match answer {
        Answer::Solved(solution) if solution.score.is_some() => {
            format!("{heading}: {}\n{}", summary(game, solution), listing(game, solution, style))
        }
        Answer::Feasible { solution: solution @ Solution { score: Some(score), .. }, .. } => format!(
            "{heading}: score {score} in {}, which may not be the best\n{}",
            total(game, solution),
            listing(game, solution, style)
        ),
        Answer::Unknown { stop, best: Some(best @ Solution { score: Some(score), .. }), .. } => format!(
            "{heading}: unknown; {}\n  The best found so far has score {score}, in {}.\n{}",
            stop_reason(*stop),
            total(game, best),
            listing(game, best, style)
        ),
        Answer::Solved(solution) if solution.moves.is_empty() && !style.boards => {
            format!("{heading}: solved in 0 moves; the start is a goal\n")
        }
        Answer::Solved(solution) => {
            format!("{heading}: {}\n{}", summary(game, solution), listing(game, solution, style))
        }
        Answer::Unsolvable(proof) => {
            let reasons = [
                Some(proof.sentence(game)),
                proof.unfired_moves(game),
                crate::engine::solve::Proof::inherited_goals(game),
            ]
            .into_iter()
            .flatten();
            format!("{heading}: unsolvable\n{}", reasons.map(|reason| wrapped(&reason, "  ")).join(""))
        }
        Answer::Feasible { solution, lower_bound } => format!(
            "{heading}: solved in {}, which may not be the best; every solution {}\n{}",
            total(game, solution),
            takes(game, "at least", *lower_bound),
            listing(game, solution, style)
        ),
        Answer::Unknown { stop, lower_bound, best: None } => format!(
            "{heading}: unknown; {}\n  A solution, if there is one, {}.\n",
            stop_reason(*stop),
            takes(game, "at least", *lower_bound)
        ),
        Answer::Unknown { stop, lower_bound, best: Some(best) } => format!(
            "{heading}: unknown; {}\n  The best solution {}. The best found so far:\n{}",
            stop_reason(*stop),
            takes(game, &format!("between {} and", grouped(*lower_bound)), best.cost),
            listing(game, best, style)
        ),
    }
}

/// The cost, and what it counts.
pub fn summary(game: Game, solution: &Solution) -> String {
    let moves = plural(solution.moves.len(), "move");
    let names = game.puzzle.moves.iter().map(|one| &one.name).unique();
    let parts = names.filter_map(|name| {
        let costs: Vec<u64> = solution
            .moves
            .iter()
            .filter(|(play, _)| game.puzzle.moves[play.index].name == *name)
            .map(|step| step.1)
            .collect();
        let cost =
            if counts_moves(game) { String::new() } else { format!(" costing {}", grouped(costs.iter().sum::<u64>())) };
        (!costs.is_empty()).then(|| format!("{} × {name}{cost}", grouped(costs.len())))
    });
    let parts: Vec<String> = parts.collect();
    let detail = if parts.len() > 1 { format!(" ({})", parts.join(", ")) } else { String::new() };
    if let Some(score) = solution.score {
        return format!("score {score}, the best possible, in {}{detail}", total(game, solution));
    }
    match counts_moves(game) {
        true => format!("solved in {moves}, the fewest possible{detail}"),
        false => {
            let doubt = if solution.is_shortest { "" } else { "; fewer moves may do at that cost" };
            format!("solved at cost {}, the least possible, in {moves}{detail}{doubt}", grouped(solution.cost))
        }
    }
}

pub fn indented(game: Game, state: &State, indent: usize) -> String {
    game.puzzle.draw_state(game.layout(), state).iter().map(|line| format!("{:indent$}{line}\n", "")).collect()
}

/// Numbered moves, which `apply` reads back as they are.
pub fn listing(game: Game, solution: &Solution, style: Style) -> String {
    if style.short && !style.boards {
        return format!("  {}\n", short(game, solution));
    }
    let texts = solution.texts(game);
    let (digits, width) =
        (texts.len().to_string().len(), texts.iter().map(|text| text.width()).max().unwrap_or(0).min(48));
    let mut listing = String::new();
    for (nth, state) in solution.states(game).enumerate() {
        if style.boards {
            listing += &indented(game, &state, digits + 6);
        }
        let Some(((play, cost), text)) = solution.moves.get(nth).zip(texts.get(nth)) else { break };
        let remarks = [game.subject(&state, play), (!counts_moves(game)).then(|| format!("cost {cost}"))]
            .into_iter()
            .flatten()
            .join("; ");
        let comment = if remarks.is_empty() {
            remarks
        } else {
            format!("{:1$}  // {remarks}", "", width.saturating_sub(text.width()))
        };
        let _ = writeln!(listing, "  {:>digits$}. {text}{comment}", nth + 1);
    }
    listing
}

/// Letters run together if directions say enough, and otherwise whole moves. Among several kinds of
/// move, those of the first are in lower case, as in Sokoban's `uurDL`.
pub fn short(game: Game, solution: &Solution) -> String {
    let Ok(are_enough) = solution.are_directions_enough(game) else { return solution.texts(game).join("; ") };
    let words = solution.moves.iter().zip(are_enough).map(|((play, _), is_enough)| {
        match play.direction().filter(|_| is_enough) {
            Some(direction) if direction.is_diagonal() => Err(direction.name().to_owned()),
            Some(direction) if game.puzzle.moves[play.index].name == game.puzzle.moves[0].name => {
                Ok(direction.name()[..1].to_owned())
            }
            Some(direction) => Ok(direction.name()[..1].to_uppercase()),
            None => Err(game.text(play)),
        }
    });
    let words: Vec<Result<String, String>> = words.collect();
    // A stray letter among whole moves would only puzzle.
    if words.iter().any(|word| word.as_ref().is_err_and(|text| Direction::named(text).is_none())) {
        return solution.texts(game).join("; ");
    }
    // A run that spells a move's name, or `up`, would be read as that.
    let is_taken = |run: &str| game.puzzle.moves.iter().any(|one| one.name == run);
    let spelt_out = |run: &str| {
        run.chars()
            .filter_map(|c| {
                Direction::ORTHOGONAL.into_iter().find(|way| way.name().starts_with(c.to_ascii_lowercase()))
            })
            .map(Direction::name)
            .join("; ")
    };
    let runs = words
        .into_iter()
        .coalesce(|a, b| if let (Ok(a), Ok(b)) = (&a, &b) { Ok(Ok(format!("{a}{b}"))) } else { Err((a, b)) });
    runs.map(|word| word.map_or_else(|text| text, |run| if is_taken(&run) { spelt_out(&run) } else { run })).join("; ")
}

pub fn census_text(game: Game, level: &Level, census: &Census) -> String {
    let (states, depth) = (plural(census.states, "state"), plural(census.layers.len().saturating_sub(1), "move"));
    let goals = match census.goals {
        _ if !game.puzzle.has_goal() => String::new(),
        0 => ", none a goal".to_owned(),
        1 => ", 1 of them a goal".to_owned(),
        goals => format!(", {} of them goals", grouped(goals)),
    };
    match census.stop {
        None => format!("{}: {states}{goals}; the furthest is {depth} from the start\n", heading(level)),
        Some(stop) => format!(
            "{}: unknown; {}\n  So far: {states}{goals}; complete up to {depth} from the start\n",
            heading(level),
            stop_reason(stop)
        ),
    }
}

pub fn layers_text(census: &Census) -> String {
    const SHOWN: usize = 200;
    let rest = if census.layers.len() > SHOWN { " … (--json has them all)" } else { "" };
    wrapped(&format!("States at 0, 1, 2… moves: {}{rest}", census.layers.iter().take(SHOWN).join(" ")), "  ")
}
