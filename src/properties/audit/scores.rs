//! Levels with a score: the best score, cost and length, and the ends, against the plain rules.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::ControlFlow;

use fastrand::Rng;
use itertools::Itertools;

use super::fills::{self, best_ends};
use super::{Tally, with_game};
use crate::engine::solve::{Aim, Answer, Method, Note, Solution, Solver, Tuning};
use crate::host::{Limits, Resources};
use crate::properties::{are_seeds_usual, chance, for_seeds, pick};
use crate::puzzle::rules::Game;
use crate::study::ends;

fn check(game: Game, text: &str, random: &mut Rng, tally: &mut Tally) -> Option<()> {
    let best = best_ends(game)?;
    let wanted =
        best.as_ref().map(|(price, ends)| (ends.iter().next().and_then(|end| game.score(end).unwrap()), *price));
    let worth = |found: &Solution| (found.score, (found.cost, found.moves.len()));
    let solver = |tuning: Tuning, max_states: Option<u64>| {
        let mut solver = Solver::new(Resources::new(Limits { threads: Some(1), max_states, ..Limits::default() }));
        solver.tuning = tuning;
        solver
    };

    let eager = Tuning { is_eager: true, ..Tuning::default() };
    let searches = Tuning { methods: Tuning::plain().methods, ..eager.clone() };
    let (aims, cut) = ([Aim::Optimal, Aim::Any], Some(random.u64(1..40)));
    for (tuning, aim, limit) in [Tuning::default(), eager, searches, Tuning::plain()]
        .into_iter()
        .map(|own| (own, aims[0], None))
        .chain(aims.map(|aim| (Tuning::default(), aim, cut)))
    {
        let report = solver(tuning, limit).seek(game, aim);
        let context = format!("{wanted:?}\n{text}\n{report:#?}");
        match report.result.expect(&context) {
            Answer::Solved(found) => assert!(Some(worth(&found)) == wanted && found.is_shortest, "{context}"),
            Answer::Unsolvable(_) => assert_eq!(wanted, None, "{context}"),
            Answer::Feasible { solution, .. } => assert!(aim == Aim::Any && solution.score.is_some(), "{context}"),
            Answer::Unknown { best, .. } => {
                assert!(limit.is_some() && best.is_none_or(|own| own.score.is_some()), "{context}")
            }
        }
        for note in &report.notes {
            match note {
                Note::Dominance(counters) => tally.met(if counters.is_empty() { "no dominance" } else { "dominated" }),
                Note::Decided(Method::Filling) if wanted.is_some() => tally.met("proved by clauses"),
                _ => {}
            }
        }
    }

    let (solver, found) = (solver(Tuning::default(), None), RefCell::new(Vec::new()));
    let Answer::Solved(optimal) = solver.solve(game).result.expect(text) else { return Some(()) };
    let listed = ends::list(&solver, game, &optimal, &|solution, end| {
        assert_eq!(Some(worth(solution)), wanted, "{text}");
        found.borrow_mut().push(end.clone());
        ControlFlow::Continue(())
    });
    assert_eq!(listed.result.expect(text), None);
    assert!(found.take().into_iter().collect::<HashSet<_>>() == best?.1, "{text}");
    tally.met(if optimal.moves.len() >= super::LONG { "long solution" } else { "short solution" });
    Some(())
}

fn audit(seeds: u64, family: fn(&mut Rng) -> String, wanted: &[(&str, usize)]) {
    let mut tally = Tally::default();
    for_seeds(0..seeds, |random| {
        let text = family(random);
        with_game(&text, |game| check(game, &text, random, &mut tally));
        tally.close_level();
    });
    if are_seeds_usual() {
        tally.assert_met(wanted);
    }
}

/// Counters that feed each other, in ranges that are often too tight, with conditions of every trend.
fn economy(random: &mut Rng) -> String {
    let sets = [
        "a = a + 1",
        "a = a + b",
        "a = a - 2, b = b + 1",
        "a = a - 1, c = c + 2",
        "c = c + b",
        "c = c + a * b",
        "c = c - a",
        "c = min(c + a, 9)",
        "a = 0, c = c + a",
        "a = b, b = a",
        "b = b - 1, c = c + 3",
        "a = 6 - a",
        "c = c + a % 2",
        "c = c + (if a > 2 then 0 else 2)",
        "c = c + worth(b)",
        "a = a / 2, b = b + 1",
    ];
    let conditions = [
        "a >= 2",
        "a > b",
        "a < 3",
        "b == 1",
        "not c > 4",
        "a >= 1 or b >= 2",
        "(a > 1 and worth(b) > 0) or c >= 0",
        "time > 2",
        "column(P) < a",
    ];
    let (clock, tick) = [("time 0..5 = 5", "time = time - 1"), ("time 0..5", "time = time + 1")][random.usize(..2)];
    let one_move = |random: &mut Rng| {
        let rule = pick(random, &["fixed: ", "fixed: ", "fixed: ", "horizontal: [P .] -> [. P] "]);
        let guard = if chance(random, 45) { format!(" if {}", pick(random, &conditions)) } else { String::new() };
        let later = match random.u32(..10) {
            0 => String::new(),
            1 => format!(" then set {tick} then once set {}", pick(random, &sets)),
            2 => format!(" then set {tick} then repeat (set {})", pick(random, &sets)),
            _ => format!(" then set {tick}"),
        };
        format!(
            "move m {rule}set {}{guard}{later}{}",
            pick(random, &sets),
            pick(random, &["", "", "", " cost 0", " cost 3", " cost b"])
        )
    };
    let moves = (0..random.usize(2..=4)).map(|_| one_move(random)).join("\n");
    let scores = [
        "maximize c",
        "maximize c",
        "maximize c + time * b",
        "minimize a - c",
        "maximize c - 2 * b",
        "maximize worth(b) + c",
        "maximize a * column(P)",
    ];
    let more = [
        "",
        "",
        "",
        "goal a >= 1",
        "goal time == 0",
        "goal a <= 1",
        "never a > 4",
        "never b < 1 and c > 3",
        "goal P at (1, 3)",
    ];
    format!(
        "piece P \"P\"\ncounter {clock}\ncounter a 0..{} = 1\ncounter b 0..3 = 1\ncounter c {}..{}\ntable worth: 0 -> 2, 1 -> 0, 3 -> 1\n\
         {moves}\n{}\n{}\nlevel: \"P..\" with c = 0",
        pick(random, &["3", "6", "30"]),
        pick(random, &["0", "-4"]),
        pick(random, &["5", "9", "200"]),
        pick(random, &scores),
        pick(random, &more),
    )
}

fn filling(random: &mut Rng) -> String {
    let text = [fills::placing, fills::drawing_lines, fills::pigeonholes][random.usize(..3)](random);
    let keeps_goal = chance(random, 30);
    let scores = [
        "maximize count(Mark)",
        "minimize count(.)",
        "maximize sum(d for [d:Mark])",
        "maximize count(1) - count(2)",
        "maximize count([a:Mark b:Mark] if a != b)",
        "maximize big + n",
    ];
    text.lines().filter(|line| keeps_goal || !line.starts_with("goal ")).chain([pick(random, &scores)]).join("\n")
}

#[test]
fn counters_that_only_help_and_those_that_nearly_do() {
    audit(300, economy, &[("long solution", 60), ("dominated", 100), ("no dominance", 5)]);
}

#[test]
fn scores_of_boards_that_fill() {
    audit(80, filling, &[("long solution", 10), ("proved by clauses", 20)]);
}
