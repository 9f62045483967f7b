//! What the solver derives, its second opinions, and its answers short of a proof. Work is counted in states, not timed.

use serde_json::Value;

use crate::common::{Run, Sandbox, project};

fn solve(spec: &str, options: &[&str]) -> Run {
    let spec = project(&format!("tests/{spec}.puz"));
    Sandbox::new().puz(&[&["solve", spec.to_str().unwrap()], options].concat())
}

/// No blind search ends on any of these within the limit.
#[test]
fn reworded_puzzles_and_their_relatives_earn_their_shortcuts() {
    for (name, answer, derived) in [
        ("pancakes-upright", "30", "the neighbours that the goal wants apart"),
        ("pancakes-target", "24", "the neighbours that the goal wants apart"),
        ("reversals", "8", "the neighbours that the goal wants apart"),
        ("lights-named", "72", "modulo 2"),
        ("lights-all-alike", "28", "modulo 2"),
        ("lights-three", "125", "modulo 3"),
        ("lights-six", "90", "modulo 6"),
        ("tiles-by-place", "56", "added up"),
        ("tiles-colours", "32", "the distances of single pieces"),
        ("atoms-by-runs", "15", "the distances of single pieces"),
        ("balls-upright", "54", "in which order 14 of the columns are"),
        ("pegs-triangle", "34", "beam search"),
        ("tour-hundred", "143", "beam search"),
        ("tour-floors", "255", "beam search"),
        ("tour-thin-ice", "125", "beam search"),
        ("pancakes-switch", "15", "of the pieces alone, forgetting `"),
        ("pancakes-joker", "12", "a counter allows some moves only once"),
        ("topspin-apart", "13", "forgetting the `never` and any `if`"),
        ("sokoban-up", "43", "the pushes that take each piece to a goal cell of its own"),
        ("dominoes", "-1", "answered by: invariants"),
    ] {
        let run = solve(&format!("bench/reach/kin/{name}"), &["--brief", "--verbose", "--max-states", "2000000"]);
        assert_eq!(run.words(), [answer], "{name}: {run:#?}");
        assert!(run.stderr.contains(derived), "{name}: {run:#?}");
    }
}

/// Breadth-first search takes many times the states.
#[test]
fn mutexes_show_where_painters_shut_themselves_out() {
    let run = solve("bench/reach/kin/painters", &["--brief", "--verbose", "--max-states", "4000000"]);
    assert_eq!(run.words(), ["44"], "{run:#?}");
    assert!(run.stderr.contains("two things that no solution has at once"), "{run:#?}");
}

#[test]
fn any_solution_is_found_for_stacks_that_must_be_dug_out() {
    let found = solve("specs/shortcuts/blocks", &["--any", "--json", "--max-states", "200000"]).records().remove(0);
    assert_eq!(found["status"], "solved", "{found}");
}

#[test]
fn a_piece_that_falls_over_two_cells_is_still_kept_as_a_list() {
    let sandbox = Sandbox::new();
    let rows = vec!["o".repeat(100); 100].join("\n");
    sandbox.write("wide.txt", format!("S{}T", &rows[1..rows.len() - 1]));
    let run = sandbox.puz(&["solve", "bloxorz", "wide.txt", "--brief", "--max-memory", "48M"]);
    assert_eq!(run.words(), ["132"], "{run:#?}");
}

#[test]
fn tables_for_columns_call_no_twin_of_a_live_state_dead() {
    let found = solve("specs/shortcuts/stacks-of-twins", &["--json", "--max-states", "1000000"]).records().remove(0);
    assert_eq!(found["cost"], 61, "{found}");
}

#[test]
fn a_proof_speaks_only_of_the_moves_that_it_holds_for() {
    let reason = solve("specs/shortcuts/invariant-dropped-move", &["--json"]).records()[0]["reason"].to_string();
    assert!(reason.contains("no solution makes them") && reason.contains("Every other move changes"), "{reason}");
}

#[test]
fn a_piece_rolls_to_its_end_where_a_condition_says_what_the_pattern_does_not() {
    let sandbox = Sandbox::new();
    for rule in ["[x:Ball? .] -> [. x] if x > 1", "[x:Ball y:any] -> [. x] if y is ."] {
        let rules = format!("move go horizontal: repeat (slide Car)\nafter settle down {rule}");
        let level = "goal Ball at (4, 1) and count(Ball) == 1\nlevel: \"2CC.\\n....\\n....\\n....\"";
        sandbox.write("a.puz", format!("piece Ball 1..2\npiece Car \"C\" rigid\n{rules}\n{level}"));
        let run = sandbox.puz(&["solve", "a.puz", "--brief"]);
        assert_eq!(run.words(), ["1"], "{run:#?}");
    }
}

#[test]
fn a_proof_by_colours_says_so() {
    let run = solve("bench/reach/kin/dominoes", &["--json"]);
    assert!(run.stdout.contains("1 for `Domino` on the chessboard colour of 1,2;"), "{run:#?}");
}

#[test]
fn the_moves_do_not_depend_on_the_threads() {
    for spec in ["specs/shortcuts/threads", "bench/reach/kin/atoms", "bench/reach/kin/tiles-light"] {
        let [one, several] = ["1", "8"].map(|threads| solve(spec, &["--short", "--threads", threads]));
        assert_eq!((one.status, &one.stdout), (0, &several.stdout), "{spec}");
    }
}

#[test]
fn the_plain_search_gives_a_second_opinion_without_shortcuts() {
    let run =
        Sandbox::new().puz(&["solve", "lights-out", "--board", "111\n111\n111", "--plain", "--brief", "--verbose"]);
    assert_eq!(run.words(), ["5"]);
    assert!(
        run.stderr.contains("answered by: breadth-first search") && !run.stderr.contains("ground move"),
        "{run:#?}"
    );
    let run = solve("specs/shortcuts/invariant-dropped-move", &["--plain", "--json"]);
    assert!(run.stdout.contains("unsolvable") && !run.stdout.contains("Parity"), "{run:#?}");
}

/// The 15-puzzle with unequal costs, on a level that takes long to prove.
fn uphill(command: &str, options: &[&str]) -> Run {
    let spec = project("tests/bench/reach/kin/tiles-uphill.puz");
    Sandbox::new().puz(&[&[command, spec.to_str().unwrap(), "--json"], options].concat())
}

fn assert_is_a_solution(found: &Value, cost: &str, moves: &str) {
    assert!((1..found[cost].as_u64().unwrap()).contains(&found["lower_bound"].as_u64().unwrap()), "{found}");
    let moves: Vec<&str> = found[moves].as_array().unwrap().iter().map(|one| one.as_str().unwrap()).collect();
    let end = uphill("apply", &["--moves", &moves.join(";")]).records().remove(0);
    assert_eq!((&end["goal"], &end["cost"]), (&true.into(), &found[cost]));
}

#[test]
fn any_solution_comes_with_a_bound_and_is_not_called_optimal() {
    let run = uphill("solve", &["--any"]);
    let found = &run.records()[0];
    assert_eq!((run.status, &found["status"], &found["optimal"]), (0, &"solved".into(), &false.into()));
    assert_is_a_solution(found, "cost", "moves");
}

#[test]
fn a_limit_leaves_the_best_so_far_and_both_bounds() {
    let run = uphill("solve", &["--max-states", "7000000"]);
    let found = &run.records()[0];
    assert_eq!((run.status, &found["status"]), (3, &"unknown".into()));
    assert_is_a_solution(found, "upper_bound", "best");
}

#[test]
fn a_solution_has_the_fewest_moves_at_its_cost_or_says_that_it_may_not() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "free.puz",
        "piece P \"@\"\npiece B \"$\"\nfloor S \"s\"\nmove walk: slide P cost 0\nmove push: [P B .] -> [. P B]\n\
         goal all(B on S)\nlevel: \"......\\n.$@s..\\n.s$...\\n......\"\n",
    );
    let whole = sandbox.puz(&["solve", "free.puz", "--json"]).records().remove(0);
    assert_eq!((whole["moves"].as_array().unwrap().len(), &whole["shortest"]), (10, &true.into()));
    assert!(!sandbox.puz(&["solve", "free.puz"]).stdout.contains("fewer moves"));

    let cut = ["solve", "free.puz", "--max-states", "20"];
    let found = sandbox.puz(&[&cut[..], &["--json"]].concat()).records().remove(0);
    assert_eq!((&found["cost"], &found["optimal"], &found["shortest"]), (&3.into(), &true.into(), &false.into()));
    assert!(sandbox.puz(&cut).stdout.contains("; fewer moves may do at that cost\n"));
}

/// Tables for its rows would take minutes. If they were begun and not given up, the time would run out.
#[test]
fn no_analysis_starves_the_plain_search() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "rows.puz",
        "piece T 1..9\ngrid wrap\nmove m0 horizontal: [a b] -> [b a] cost 7\n\
         move m1: [t:any+] -> [reverse(t)] cost 10 - length(t)\n\
         goal no(right [a b] if a > b) and no(down [a b] if a > b)\nlevel: \"153525\\n655545\"\n",
    );
    let run = sandbox.puz(&["solve", "rows.puz", "--brief", "--timeout", "120s"]);
    assert_eq!(run.words(), ["-1"], "{run:#?}");
}
