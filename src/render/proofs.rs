//! Why a level has no solution, in words.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashSet;
use itertools::Itertools;

use crate::engine::analysis::Invariant;
use crate::engine::machine::Change;
use crate::engine::solve::{Moves, Proof};
use crate::puzzle::board::{Cell, Label};
use crate::puzzle::rules::Game;
use crate::text::diagnostic::{listing, plural, quote};
use crate::text::sorting::Arranged;

impl Proof {
    pub fn sentence(&self, game: Game) -> String {
        match self {
            Proof::Exhausted(states) => {
                format!("The search exhausted {} and found no way to a goal.", plural(*states, "state"))
            }
            Proof::DeadEnds => "The search followed every way to its end, and found none to a goal.".to_owned(),
            Proof::NoFilling => {
                "What the moves use up never comes back, and no choice of them, in any order, is both legal \
                                 and enough for the goal."
                    .to_owned()
            }
            Proof::Invariant(invariant, moves) => invariant_in_words(invariant, *moves, game),
        }
    }

    /// That a goal which `use` brought in still counts, where the spec has one of its own too.
    pub fn inherited_goals(game: Game) -> Option<String> {
        let goals = &game.puzzle.goals;
        let each = goals
            .iter()
            .map(|goal| format!("{} ({}:{})", quote(goal.span.text()), goal.span.source.name, goal.span.position().0));
        (!goals.iter().map(|goal| &goal.span.source.name).all_equal())
            .then(|| format!("All goals must hold at once: {}.", listing(&each.collect_vec(), "and")))
    }

    /// Which moves are never legal, where that may be the reason. It looks at the states near the start.
    pub fn unfired_moves(&self, game: Game) -> Option<String> {
        const MOST_CELLS: usize = 1 << 20;
        let (Proof::Exhausted(_) | Proof::DeadEnds | Proof::NoFilling | Proof::Invariant(Invariant::OutOfReach, _)) =
            self
        else {
            return None;
        };
        let mut unfired: BTreeSet<usize> = (0..game.puzzle.moves.len()).collect();
        let (mut open, mut seen) =
            (VecDeque::from([game.setup.start.clone()]), HashSet::from_iter([game.setup.start.clone()]));
        let mut done = 0;
        while !unfired.is_empty()
            && seen.len() * (game.layout().cells() + 32) < MOST_CELLS
            && let Some(state) = open.pop_front()
        {
            done += 1;
            for outcome in game.moves(&state).ok()? {
                unfired.remove(&outcome.play.index);
                open.extend(seen.insert(outcome.state.clone()).then_some(outcome.state));
            }
        }
        let name = |&index: &usize| {
            format!("`{}` (line {})", game.puzzle.moves[index].name, game.puzzle.moves[index].span.position().0)
        };
        let names: Vec<String> = unfired.iter().map(name).collect();
        let scope = if open.is_empty() {
            "any reachable state".to_owned()
        } else {
            format!("the {} nearest the start", plural(done, "state"))
        };
        (!names.is_empty() && done > 0).then(|| format!("Never fired in {scope}: {}.", listing(&names, "and")))
    }
}

fn place(game: Game, cell: usize) -> String {
    let (row, column) = game.layout().place(cell);
    format!("{},{}", row + 1, column + 1)
}

fn thing(game: Game, change: Change) -> String {
    match change {
        Change::Content(_, content) => game.puzzle.describe(content),
        Change::Floor(_, floor) => {
            format!("{} floor", game.puzzle.floor_kind(floor).map_or("plain", |kind| &kind.name))
        }
        Change::Counter(counter, value) => format!("{} = {value}", game.puzzle.counters[counter].name),
    }
}

fn invariant_in_words(invariant: &Invariant, moves: Moves, game: Game) -> String {
    let noun = |cell: Cell| {
        if cell.label() == Label::EMPTY {
            "the empty cell".to_owned()
        } else {
            format!("`{}`", game.puzzle.describe(cell))
        }
    };
    let parity = |is_odd: bool| if is_odd { "odd" } else { "even" };
    let argument = match *invariant {
        Invariant::OutOfReach => return "No sequence of moves can bring about all that the goal asks for.".to_owned(),
        Invariant::NoArrangement => "No state that moves could make from what this level has is a goal.".to_owned(),
        Invariant::Count { of, start, least, most, is_conserved } => {
            let needed = match () {
                _ if start < least && least == most => format!("needs {least}"),
                _ if start < least => format!("needs at least {least}"),
                _ if most == 0 => "has room for none".to_owned(),
                _ => format!("has room for only {most}"),
            };
            let verb = if is_conserved { "changes" } else if start < least { "raises" } else { "lowers" };
            let within = if start > most && is_conserved { " on the cells that moves can bring one to," } else { "" };
            format!("The number of `{}` is {start} at the start and no move {verb} it, but{within} the goal {needed}.", thing(game, of))
        }
        Invariant::Stranded { piece, cell } => {
            format!("From {}, {} can never get to a cell where the goal allows it.", place(game, cell), noun(piece))
        }
        Invariant::Parity { token: None, .. } => {
            "Parity: every move amounts to an even number of exchanges of two pieces, but it takes an odd number to turn the start into the goal.".to_owned()
        }
        Invariant::Parity { token: Some(token), is_odd } => format!(
            "Parity: colour the cells in two colours, as on a chessboard. A move makes an odd number of exchanges of two cells exactly when it takes {0} to the other colour. \
             Turning the start into the goal takes an {1} number of exchanges, but {0} must end on {2}.",
            noun(token),
            parity(is_odd),
            if is_odd { "the colour that it starts on" } else { "the other colour" },
        ),
        Invariant::Sum { modulus, ref weights } => sum_in_words(modulus, weights, game),
    };
    match moves {
        Moves::All => argument,
        Moves::WithoutGates => invariant_in_words(&Invariant::OutOfReach, Moves::All, game),
        Moves::NotFatal => {
            let argument = argument
                .replace("very move", "very other move")
                .replace("o move", "o other move")
                .replace("A move", "Any other move");
            format!(
                "Some moves put a piece where it can never reach the goal from, so no solution makes them. {argument}"
            )
        }
    }
}

/// The cells, in rising order: as a list, or as one colour of a chessboard if they are nearly that.
fn on_cells(game: Game, cells: &[usize]) -> String {
    const LONG: usize = 10;
    let (start, layout) = (&game.setup.start, game.layout());
    let list = |cells: &[usize]| cells.iter().map(|&cell| place(game, cell)).join(" ");
    let colour = |cell: usize| (layout.place(cell).0 + layout.place(cell).1) % 2;
    let alike = (0..layout.cells()).filter(|&cell| colour(cell) == colour(cells[0]) && !start.cells[cell].is_void());
    let left_out = alike.filter(|cell| cells.binary_search(cell).is_err()).collect_vec();
    if cells.len() < LONG || left_out.len() > 2 || !cells.iter().map(|&cell| colour(cell)).all_equal() {
        return format!("at {}", list(cells));
    }
    let but = if left_out.is_empty() { String::new() } else { format!(" (but not at {})", list(&left_out)) };
    format!("on the chessboard colour of {}{but}", place(game, cells[0]))
}

fn sum_in_words(modulus: u16, weights: &[(Change, u16)], game: Game) -> String {
    let facts = |weighted: &[&(Change, u16)]| {
        let by_thing = weighted
            .iter()
            .map(|(fact, _)| (thing(game, *fact), fact.cell()))
            .arranged()
            .chunk_by(|fact| fact.0.clone());
        let mut parts =
            by_thing.into_iter().map(|(thing, facts)| match &facts.filter_map(|fact| fact.1).collect_vec()[..] {
                [] => format!("whether `{thing}`"),
                cells => format!("`{thing}` {}", on_cells(game, cells)),
            });
        parts.join(", and ")
    };
    let kept = if modulus == Invariant::EXACT {
        "the total".to_owned()
    } else {
        format!("the total's remainder by {modulus}")
    };
    match (modulus, weights) {
        (2, []) => "Parity: for each goal state there is a set of cells in which every move changes an even number of pieces, and in which that goal differs from the start by an odd number.".to_owned(),
        (2, _) => format!(
            "Parity: count {}. Every move changes that count by an even number, but the start and the goal differ by an odd one.",
            facts(&weights.iter().collect_vec())
        ),
        (_, []) => format!("Weights: for each goal state, the pieces can be given points by their cells so that no move changes {kept}, and that goal differs from the start in it."),
        _ => {
            let sorted = weights.iter().arranged_by_key(|fact| fact.1).collect_vec();
            let signed = |weight: u16| i32::from(weight) - if modulus == Invariant::EXACT && weight > modulus / 2 { modulus.into() } else { 0 };
            let mut parts = sorted.chunk_by(|a, b| a.1 == b.1).map(|own| format!("{} for {}", signed(own[0].1), facts(own)));
            // Small weights cannot reach the modulus, so their total is kept exactly.
            let is_exact = modulus == Invariant::EXACT && weights.iter().map(|fact| signed(fact.1).abs()).sum::<i32>() < modulus.into();
            let kept = if is_exact { kept } else { format!("the total's remainder by {modulus}") };
            format!("Weights: count {}. No move changes {kept}, but the start and the goal differ in it.", parts.join("; "))
        }
    }
}
