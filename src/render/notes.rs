//! What `--verbose` says: what was derived from the rules, and what ruled out the rest.

use crate::engine::ground::Refusal;
use crate::engine::heuristic::{Estimate, rearrangement};
use crate::engine::machine::MachineKind;
use crate::engine::reduce::symmetry::Likeness;
use crate::engine::reduce::walks;
use crate::engine::sat::Unfit;
use crate::engine::solve::{Method, Note, Obstacle};
use crate::puzzle::Axis;
use crate::puzzle::rules::Game;
use crate::text::diagnostic::{listing, plural, quote};

use super::answers::stop_reason;

pub fn lines<'a>(notes: &'a [Note], game: Game<'a>) -> impl Iterator<Item = String> + 'a {
    notes.iter().filter_map(move |note| line(note, game))
}

fn line(note: &Note, game: Game) -> Option<String> {
    Some(match *note {
        Note::Compiled { ops } => format!("compiled: {}", plural(ops, "ground move")),
        Note::NotCompiled(refusal) => {
            format!("no ground moves: patterns are matched as the search runs, because {}", why_not_compiled(refusal))
        }
        Note::Packed { kind, bytes } => format!("a state is {}, holding {}", plural(bytes, "byte"), packing(kind)),
        Note::DeadCells { dropped_ops: 0 } => "dead cells: none found".to_owned(),
        Note::DeadCells { dropped_ops } => format!(
            "dead cells: {} dropped for putting a piece where it can never reach the goal",
            plural(dropped_ops, "ground move")
        ),
        Note::Merged { labels, kept } => {
            format!("symmetry: {} are taken as {kept}, since no rule tells them apart", plural(labels, "label"))
        }
        Note::Gates(count) => {
            format!(
                "gates: {} can stay out of the state, since what can be opened once always can",
                plural(count, "piece")
            )
        }
        Note::NoPlainInvariant => {
            "invariants: neither the counts of pieces nor permutation parity rule out the goal".to_owned()
        }
        Note::FixedLength(moves) => format!("every solution takes {}, so any one is optimal", plural(moves, "move")),
        Note::LeastLength(moves) => {
            format!("by the counts of pieces, no solution has fewer than {}", plural(moves, "move"))
        }
        Note::Narrowed { moves, ops } => format!(
            "by the counts of pieces, a solution of fewer than {} can make only {}, so the search goes on with those",
            plural(moves, "move"),
            plural(ops, "ground move")
        ),
        Note::BothEnds { goals } => {
            format!("search from both ends: yes, the far one being {}", plural(goals, "goal state"))
        }
        Note::OneEnd(ref obstacle) => format!("search from both ends: no, because {}", reason(obstacle)?),
        Note::Symmetric(Likeness::Lines(axis, count)) => {
            format!("symmetry: the rules and the goal do not care in which order {count} of the {} are", lines_of(axis))
        }
        Note::Symmetric(Likeness::Turns(count)) => {
            format!("symmetry: the rules and the goal are the same in {count} turns and mirror images")
        }
        Note::NoSymmetry => "symmetry: none was found that repays the work of using it".to_owned(),
        Note::NoEstimate => "estimate: none was found, so states are taken cheapest first".to_owned(),
        Note::Landmarks(count) => format!("landmarks: every solution must bring about {}", plural(count, "thing")),
        Note::Estimate(kind) => estimate(kind, game),
        Note::Projected { rations } => format!("estimates: of the pieces alone, {}", forgotten(game, rations)),
        Note::Walks { walker } => {
            format!(
                "walk compression: yes, the walks of each {} are left out of the search",
                game.puzzle.describe(walker)
            )
        }
        Note::Corridors => "walk compression: each corridor counts as one step, and dead ends are left out".to_owned(),
        Note::Pushing => {
            "pushing: each piece must get to a goal cell of its own, and none may be stuck for good elsewhere"
                .to_owned()
        }
        Note::Corrals => {
            "pushing: where pieces fence off a part of the board, the pushes that open it come first".to_owned()
        }
        Note::CostFirst => "walks are free, so the least cost is found first, and then the fewest moves".to_owned(),
        Note::TiesLeftOpen => "no solution costs less, but one of the same cost may have fewer moves".to_owned(),
        Note::PackingOrder { stages } => {
            format!("pushing: played backward, the goal cells are best filled in {}", plural(stages, "stage"))
        }
        Note::DeadlockTable { pieces } => {
            format!("dead states: dropping those in which some {pieces} of the pieces cannot be solved even alone")
        }
        Note::Equations { modulus, presses, free } => format!(
            "equations: the order of moves does not matter, only how often each of {presses} is made, modulo {modulus}; {free} of them can be chosen freely"
        ),
        Note::RationsApart { ways } => {
            format!("equations: solved apart for each of {ways} ways to make the moves that a counter limits")
        }
        Note::Filling { actions } => {
            format!("satisfiability: the board only fills, so a solution is a choice among {}", plural(actions, "move"))
        }
        Note::Dominance(ref counters) if counters.is_empty() => {
            "dominance: no, because no counter only helps or only harms".to_owned()
        }
        Note::Dominance(ref counters) => {
            let names: Vec<String> =
                counters.iter().map(|&counter| quote(&game.puzzle.counters[counter].name)).collect();
            format!("dominance: a state is dropped if another is only better in {}", listing(&names, "or"))
        }
        Note::Overshooting => "memory ran out: going on depth first, without storing states".to_owned(),
        Note::Started(_) => return None,
        Note::Declined(method, ref obstacle) => format!("{}: no, because {}", name(method), reason(obstacle)?),
        Note::OutOfMemory(method) => format!("{}: given up for want of memory", name(method)),
        Note::Decided(method) => format!("answered by: {}", name(method)),
    })
}

pub(super) fn name(method: Method) -> &'static str {
    match method {
        Method::Pushes => "A* on pushes",
        Method::Features => "feature-space search",
        Method::Walks => "walk compression",
        Method::Layers => "breadth-first search",
        Method::Stored => "breadth-first search in sorted runs",
        Method::Equations => "equations",
        Method::Filling => "satisfiability",
        Method::Scoring => "search for the best score",
        Method::Sums => "invariants",
        Method::Deepening | Method::Sharing => "IDA*",
        Method::Informed => "A*",
        Method::Beams => "beam search",
        Method::Greedy => "greedy search",
    }
}

fn reason(obstacle: &Obstacle) -> Option<&'static str> {
    Some(match obstacle {
        Obstacle::Moot | Obstacle::Unfit(Unfit::Stopped(_)) => return None,
        Obstacle::CostsDiffer => "moves differ in cost",
        Obstacle::Unfit(Unfit::SeveralSteps) => "a move has several steps, or `after` follows it",
        Obstacle::TooManyGoals => "the goal states are too many to list",
        Obstacle::Irreversible => "a move cannot be run backward",
        Obstacle::NoEstimate => "nothing in the rules tells how far a state is from the goal",
        Obstacle::WeakEstimate => "its estimates are a small part of the way",
        Obstacle::NotLinear => "the moves do not just add fixed amounts to cells that the goal fixes",
        Obstacle::Unfit(Unfit::Reversible) => "too many cells can come back to what they held before",
        Obstacle::Unfit(Unfit::TooLarge) => "the rules would take too many clauses",
        Obstacle::Rearrangement(obstacle) => why_no_rearrangement(*obstacle),
        Obstacle::Walks(obstacle) => why_walks_stay(*obstacle),
    })
}

fn why_no_rearrangement(obstacle: rearrangement::Obstacle) -> &'static str {
    match obstacle {
        rearrangement::Obstacle::SeveralSteps => "a move's later steps, or `after`, change pieces too",
        rearrangement::Obstacle::TooManyCells => "too many cells change",
        rearrangement::Obstacle::ChangesPieces => "a move makes, removes or changes a piece",
        rearrangement::Obstacle::TooManyGoals => "too many arrangements of the pieces meet the goal",
        rearrangement::Obstacle::CostsNotFixed => "a move may be free, or is very dear",
    }
}

fn why_walks_stay(obstacle: walks::Obstacle) -> &'static str {
    match obstacle {
        walks::Obstacle::SeveralSteps => "a move's steps, with `after`, can end in too many ways to list",
        walks::Obstacle::TooManyCases => "the moves have too many cases",
        walks::Obstacle::NoWalks => "no move just swaps one of a few like pieces with its surroundings",
        walks::Obstacle::GoalSeesWalks => "a walk can change whether the goal holds",
        walks::Obstacle::NeverSeesWalks => "a walk can change whether a `never` holds",
        walks::Obstacle::WalkersNotFixed => "another move can be made without fixing where all the walkers stand",
        walks::Obstacle::Unpackable => "a counter has too many values, or a walker can never leave its cell",
    }
}

fn estimate(kind: Estimate, game: Game) -> String {
    match kind {
        Estimate::NearestPlaces => {
            "estimate: each piece's distance to the nearest cell where the goal allows it".to_owned()
        }
        Estimate::Placements { cases: 1 } => {
            "estimate: the distances of single pieces, matched to the cells that the goal wants filled".to_owned()
        }
        Estimate::Placements { cases } => {
            format!("estimate: the distances of single pieces, to the nearest of {cases} ways to meet the goal")
        }
        Estimate::FloorDefects => "estimate: the floors that must change, over the most that one move mends".to_owned(),
        Estimate::Defects => "estimate: the unmet parts of the goal, over the most that one move mends".to_owned(),
        Estimate::Gaps => {
            "estimate: the neighbours that the goal wants apart, over the most that one move parts".to_owned()
        }
        Estimate::PatternDatabases { pieces, are_added, views } => {
            let combined = if are_added { "added up" } else { "taking the greatest" };
            let views = if views > 1 { format!(", in {views} equivalent views") } else { String::new() };
            format!("pattern databases: groups of {pieces} pieces, {combined}{views}")
        }
        Estimate::Equations => {
            "estimate: the cheapest solution of the equations, with `if` and `never` forgotten".to_owned()
        }
        Estimate::Pushes { rations } => format!(
            "estimate: the pushes that take each piece to a goal cell of its own, {}",
            forgotten(game, rations)
        ),
        Estimate::Rounds => {
            "estimate: the moves that it takes if all kinds are made at once, and nothing that a cell has held is lost".to_owned()
        }
        Estimate::Mutexes => "dead states: dropping those with two things that no solution has at once".to_owned(),
        Estimate::Projections => {
            "pattern databases: each keeps a few cells, counters or pieces and forgets the rest; they share out the moves' costs".to_owned()
        }
        Estimate::Stacks(axis) => {
            format!("pattern databases: what must leave each of the {}, added up", lines_of(axis))
        }
    }
}

/// What the projection onto the pieces leaves out of this puzzle, and what it keeps.
fn forgotten(game: Game, rations: usize) -> String {
    let puzzle = game.puzzle;
    let mut parts: Vec<String> = puzzle.counters.iter().map(|counter| quote(&counter.name)).collect();
    parts.extend((puzzle.floors.len() > 1).then(|| "any change of a floor".to_owned()));
    parts.extend((!puzzle.nevers.is_empty()).then(|| "the `never`".to_owned()));
    parts.push("any `if`".to_owned());
    let forgetting = format!("forgetting {}", listing(&parts, "and"));
    match rations {
        0 => forgetting,
        1 => format!("{forgetting}, but not that a counter allows some moves only once"),
        _ => format!("{forgetting}, but not that counters allow some moves only {rations} times in all"),
    }
}

fn lines_of(axis: Axis) -> &'static str {
    match axis {
        Axis::Row => "rows",
        Axis::Column => "columns",
    }
}

fn packing(kind: MachineKind) -> &'static str {
    match kind {
        MachineKind::Dense => "the cells that can change",
        MachineKind::Sparse => "the places of the pieces",
        MachineKind::Interpreter => "what can change, on which moves run step by step",
    }
}

fn why_not_compiled(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::Stopped(stop) => stop_reason(stop),
        Refusal::Allowance => "grounding them would take longer",
        Refusal::TooManyMoves => "it has too many ground moves",
        Refusal::TooManyValues => "too many different things can be in its cells",
        Refusal::WritesRigid => "a rule may write a rigid piece",
        Refusal::Steps => "its moves have steps that single ground moves cannot stand for",
        Refusal::StatesTooLarge => "states are far smaller without",
        Refusal::TablesTooLarge => "the move tables would be too large",
    }
}
