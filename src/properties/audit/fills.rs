//! Boards that only fill, and near misses that do not quite: verdicts, prices and ends against the plain rules.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::ops::ControlFlow;

use fastrand::Rng;
use itertools::Itertools;

use super::families::{drawing, scattered};
use super::{Tally, with_game};
use crate::engine::solve::{Answer, Listing, Method, Note, Shortcut, Solution, Solver, Tuning};
use crate::host::{Limits, Resources};
use crate::properties::{are_seeds_usual, chance, for_seeds, pick};
use crate::puzzle::Sense;
use crate::puzzle::board::State;
use crate::puzzle::rules::Game;
use crate::study::ends;

const MOST_STATES: usize = 3000;

/// The cost and length of the optimal solutions, and their ends.
type Best = Option<((u64, usize), HashSet<State>)>;

pub fn best_ends(game: Game) -> Option<Best> {
    let (mut states, mut open) = (vec![game.setup.start.clone()], BinaryHeap::from([Reverse(((0, 0), 0))]));
    let (mut seen, mut best): (HashSet<State>, Best) = (HashSet::new(), None);
    let mut best_score = None;
    while let Some(Reverse((price, number))) = open.pop() {
        let state = states[number].clone();
        if !seen.insert(state.clone()) {
            continue;
        }
        for outcome in game.moves(&state).ok()?.into_iter().filter(|outcome| !seen.contains(&outcome.state)) {
            open.push(Reverse(((price.0 + outcome.cost, price.1 + 1), states.len())));
            states.push(outcome.state);
        }
        let score =
            game.score(&state).ok()?.map(|own| if game.puzzle.sense() == Some(Sense::Minimize) { -own } else { own });
        if score > best_score {
            (best, best_score) = (None, score);
        }
        if game.is_goal(&state).ok()? && score == best_score && best.as_ref().is_none_or(|best| best.0 == price) {
            best.get_or_insert((price, HashSet::new())).1.insert(state);
        }
        if seen.len() > MOST_STATES {
            return None;
        }
    }
    Some(best)
}

fn check(game: Game, text: &str, tally: &mut Tally) -> Option<()> {
    let best = best_ends(game)?;
    let mut solver = Solver::new(Resources::new(Limits { threads: Some(1), ..Limits::default() }));
    // The proofs that come first would leave the clauses few levels without a solution.
    let (methods, disabled) = (Some(vec![Method::Filling]), vec![Shortcut::Invariants]);
    solver.tuning = Tuning { methods, disabled, is_eager: true };
    let report = solver.solve(game);
    let (price, context) = (best.as_ref().map(|best| best.0), format!("\n{text}\n{report:#?}"));
    let is_encoded = report.notes.iter().any(|note| matches!(note, Note::Filling { .. }));
    match report.result.expect(&context) {
        Answer::Solved(found) => {
            assert!(
                price
                    .is_some_and(|price| price.0 == found.cost && (price.1 == found.moves.len() || !found.is_shortest)),
                "{price:?}{context}"
            );
            tally.met(if found.moves.len() >= super::LONG { "solved, long" } else { "solved, short" });
        }
        Answer::Unsolvable(_) => {
            assert_eq!(price, None, "{context}");
            tally.met("refuted");
        }
        Answer::Unknown { lower_bound, .. } => {
            assert!(price.is_none_or(|price| lower_bound <= price.0), "{price:?}{context}");
            tally.met(if is_encoded { "left in doubt" } else { "declined" });
        }
        Answer::Feasible { .. } => panic!("{context}"),
    }

    let (found, wanted) = (RefCell::new(Vec::new()), best.map_or_else(HashSet::new, |best| best.1));
    let keep = |solution: &Solution| {
        assert_eq!(Some((solution.cost, solution.moves.len())), price, "{text}");
        found.borrow_mut().push(solution.end(game));
        ControlFlow::Continue(())
    };
    let assert_all = || {
        let found = found.take();
        assert!(found.len() == wanted.len() && HashSet::from_iter(found) == wanted, "{} ends:\n{text}", wanted.len());
    };
    if solver.list_ends(game, None, &|solution| keep(&solution)).result.expect(text) == Listing::Done {
        assert_all();
        tally.met(if wanted.len() > 1 { "several ends by clauses" } else { "one end or none by clauses" });
    }
    found.take();
    solver.tuning = Tuning::default();
    if let Answer::Solved(optimal) = solver.solve(game).result.expect(text) {
        assert_eq!(ends::list(&solver, game, &optimal, &|solution, _| keep(solution)).result.expect(text), None);
        assert_all();
    }
    Some(())
}

fn audit(seeds: u64, family: fn(&mut Rng) -> String, wanted: &[(&str, usize)]) {
    let mut tally = Tally::default();
    for_seeds(0..seeds, |random| {
        let text = family(random);
        with_game(&text, |game| check(game, &text, &mut tally));
        tally.close_level();
    });
    if are_seeds_usual() {
        tally.assert_met(wanted);
    }
}

const DECLARATIONS: &str = "piece Mark 1..3\npiece Wall \"#\"\nfloor Ice \"~\"\nfloor Seen\ncounter n 0..3\ncounter big 0..400\njoined [a:Mark a]\n\
    let near(a, b) = abs(row(a) - row(b)) + abs(column(a) - column(b)) == 1\n";

fn condition(random: &mut Rng) -> &'static str {
    pick(
        random,
        &[
            "no([d:Mark] if row(d) == row(c))",
            "no([d:Mark] if d == 1 and (row(d) == row(c) or column(d) == column(c)))",
            "no([d:Mark] if d == 2 and (row(d) == row(c) or column(d) == column(c)))",
            "no([d:Mark] if near(c, d))",
            "some([d:Mark] if near(c, d))",
            "some([d:Mark] if near(c, d) and d == 1) or no(Mark)",
            "count([d:Mark] if near(c, d)) == 1",
            "count([d:Mark] if near(c, d)) != 1",
            "count([d:.] if near(c, d)) >= 1",
            "count(1) < 2",
            "count(2) <= count(1)",
            "count(Mark) % 2 == 0",
            "no([a:Mark a])",
            "no([a:Mark b:Mark] if a * b == 2)",
            "no(2)",
            "some(1)",
            "row(Mark) < row(c)",
            "n < 2",
            "n == 1",
            "big < 250",
        ],
    )
}

fn goal(random: &mut Rng) -> &'static str {
    pick(
        random,
        &[
            "no(.)",
            "no(.)",
            "no(.)",
            "no(.) and count(1) == count(2)",
            "count(Mark) == rows",
            "count(Mark) >= 3",
            "count(.) <= 1",
            "count(1) == 2 and count(2) >= 1",
            "no([c:.] if no([d:Mark] if near(c, d)))",
            "some([1 2]) and some(down [Mark Mark])",
            "some([a:Mark b:Mark] if a - b == 1 or a / b == 3) and count(.) < 3",
            "count([a:Mark b:Mark] if a != b) >= 3",
            "(if some(2) then count(2) else count(1) - 1) >= 2",
            "no(.) and sorted",
            "bodies(Mark) == 1 and count(Mark) >= 3",
            "bodies(1) <= 2 and count(1) >= 3",
            "column(1) == 2 and row(2) == 1",
            "n == 3",
            "n == 1 and count(Mark) >= 3",
            "big >= 300",
            "no(any on Ice) and count(.) < 4",
        ],
    )
}

fn level(random: &mut Rng, moves: &[String], givens: &[&str]) -> String {
    let (rows, columns) = [(2, 2), (2, 3), (2, 3), (3, 2), (1, 5), (2, 4), (3, 3)][random.usize(..7)];
    let others = (0..random.usize(..rows * columns / 2)).map(|_| pick(random, &["#", "~", "~", "1", "2"]));
    let glyphs = givens.iter().copied().chain(others).collect_vec();
    let nevers = [
        "some([a:Mark a])",
        "some(diagonal [Mark Mark])",
        "count(Mark) == 2 and some(2)",
        "count(2) > count(1) + 1",
        "n == 2",
    ];
    let never = if chance(random, 35) { format!("never {}", pick(random, &nevers)) } else { String::new() };
    let board = drawing(&scattered(random, rows * columns, ".", &glyphs), columns);
    format!("{DECLARATIONS}{}\n{never}\ngoal {}\nlevel: \"{board}\"", moves.join("\n"), goal(random))
}

/// A rule that binds `c`, perhaps with a counter, a condition and a cost.
fn dressed(random: &mut Rng, rules: &[&str]) -> String {
    let sets = ["n = n + 1", "n = 1 - n", "n = (n + 1) % 4", "n = 0", "big = big + 100", "big = big + 70 * column(c)"];
    let set = if chance(random, 25) { format!(" set {}", pick(random, &sets)) } else { String::new() };
    let guard = (0..random.usize(..3)).map(|_| format!("({})", condition(random))).join(" and ");
    let cost = pick(random, &["", "", "", "", " cost 0", " cost 2", " cost column(c)", " cost 1 + n"]);
    format!("move m {}{set}{}{guard}{cost}", pick(random, rules), if guard.is_empty() { "" } else { " if " })
}

const PLACINGS: &[&str] = &[
    "fixed: [c:.] -> [1]",
    "fixed: [c:.] -> [1]",
    "fixed: [c:.] -> [2]",
    "fixed: [c:.] -> [2]",
    "fixed: [c:.] -> [(n + 1)]",
    "orthogonal: [c:. .] -> [1 1]",
    "orthogonal: [c:. .] -> [1 2]",
    "orthogonal: [c:. . / . _] -> [2 2 / 2 _]",
    "orthogonal: [x:Mark c:.] -> [x x]",
    "orthogonal: [x:Mark c:.] -> [x (x + 1)]",
    "fixed: [c:Mark] -> [(c + 1)]",
    "orthogonal: [c:. x:Mark] -> [1 (x + 1)]",
    "orthogonal: [c:. not Wall] -> [1 3]",
    "fixed: [c:any on Ice] -> [_ on Seen]",
];

pub fn placing(random: &mut Rng) -> String {
    let moves = (0..random.usize(1..=3)).map(|_| dressed(random, PLACINGS)).collect_vec();
    level(random, &moves, &[])
}

pub fn drawing_lines(random: &mut Rng) -> String {
    let rules = [
        "orthogonal: [1 c:.] -> [2 1]",
        "orthogonal: [1 c:.] -> [2 1]",
        "orthogonal diagonal: [1 c:.] -> [3 1]",
        "orthogonal: [x:1|2 c:.] -> [3 x]",
        "orthogonal: [c:1|2 c] -> [3 3]",
        "orthogonal: [c:. .] -> [2 1]",
        "orthogonal: [1 c:. on plain|Ice] -> [. on Seen 1]",
        "orthogonal: [1 _ c:.] -> [2 _ 1]",
    ];
    let moves = (0..random.usize(1..=2)).map(|_| dressed(random, &rules)).collect_vec();
    let heads = random.usize(1..=2);
    level(random, &moves, &["1"; 2][..heads])
}

/// Where something comes back.
fn nearly_filling(random: &mut Rng) -> String {
    let twists = [
        "move turn fixed: set n = (n + 1) % 3",
        "move turn fixed: set n = 1 - n cost 0",
        "move rest fixed: set n = 0 if some(1) cost 2",
        "move flip fixed: [c:1 on Ice] -> [2]\nmove flop fixed: [c:2 on Ice] -> [1]",
        "move erase fixed: [Mark on Ice] -> [.]",
        "move erase fixed: [2] -> [.]",
        "move shift: slide Wall",
        "move swap: [1 2] -> [2 1]",
        "move spend fixed: set big = big - 100",
        "after once [1 1] -> [2 .]",
    ];
    let mut moves = (0..random.usize(1..=2)).map(|_| dressed(random, &PLACINGS[..8])).collect_vec();
    moves.push(pick(random, &twists).to_owned());
    level(random, &moves, &["~"])
}

/// Counts that are just enough, or one too many, for the rows, columns or labels that exclude each other.
pub fn pigeonholes(random: &mut Rng) -> String {
    let lines = [
        "row(d) == row(c)",
        "column(d) == column(c)",
        "row(d) - column(d) == row(c) - column(c)",
        "near(c, d)",
        "d > 0",
    ];
    let count = random.usize(1..=2);
    let (sees, labels) = (random.choose_multiple(lines, count).join(" or "), random.usize(1..=3));
    let write = |label| format!("move m fixed: [c:.] -> [{label}] if no([d:Mark] if d == {label} and ({sees}))");
    let (rows, columns) = [(2, 2), (2, 3), (3, 2), (3, 3)][random.usize(..4)];
    let glyphs = (0..random.usize(..3)).map(|_| pick(random, &["#", "1"])).collect_vec();
    let goal =
        if random.bool() { "no(.)".to_owned() } else { format!("count(Mark) >= {}", random.usize(2..=2 + 2 * labels)) };
    let board = drawing(&scattered(random, rows * columns, ".", &glyphs), columns);
    format!("{DECLARATIONS}{}\ngoal {goal}\nlevel: \"{board}\"", (1..=labels).map(write).join("\n"))
}

#[test]
fn pieces_that_are_put_down() {
    audit(400, placing, &[("solved, long", 40), ("refuted", 100), ("several ends by clauses", 25)]);
}

#[test]
fn lines_that_are_drawn() {
    audit(500, drawing_lines, &[("solved, long", 20), ("refuted", 80), ("several ends by clauses", 8)]);
}

#[test]
fn boards_that_nearly_fill() {
    audit(200, nearly_filling, &[("solved, long", 10), ("refuted", 30), ("left in doubt", 3), ("declined", 10)]);
}

#[test]
fn counts_that_are_just_enough() {
    audit(100, pigeonholes, &[("solved, long", 15), ("refuted", 20), ("several ends by clauses", 15)]);
}

#[test]
fn every_strategy_on_boards_that_fill() {
    super::audit(12, placing, &[("solved by Filling", 4)]);
    super::audit(12, drawing_lines, &[("solved by Filling", 2)]);
}
