//! What is for designers, teachers and scripts: `--without`, `--state`, `--count`, `--method` and `--statistics`.

use serde_json::{Value, json};

use crate::common::Sandbox;

const HIDING: &str = "piece Me \"@\"\npiece Ghost\npiece Bar \"=\" rigid 1x2\nfloor Exit \">\"\ncounter steps 0..9\n\
                      move walk: slide Me | Bar then set steps = steps + 1\nmove haunt right: [Me .] -> [Me Ghost]\n\
                      goal steps == 3 and some(Me on Exit)\nlevel: \"@>...\\n==.==\"\n";

#[test]
fn moves_are_left_out_by_name() {
    let sandbox = Sandbox::new();
    let brief = |more: &[&str]| sandbox.puz(&[&["string-swap", "--level", "1", "--brief"], more].concat());
    assert_eq!([brief(&[]).words(), brief(&["--without", "hop"]).words()], [["2"], ["-1"]]);
    assert!(brief(&["--without", "hopp"]).stderr.contains("did you mean `hop`?"));
    let stuck = sandbox.puz(&["explore", "string-swap", "--level", "1", "--without=hop", "--without=step", "--json"]);
    assert_eq!((&stuck.records()[0]["states"], &*stuck.stderr), (&json!(1), ""));
}

#[test]
fn a_printed_state_is_read_back_with_all_that_its_drawing_hides() {
    let sandbox = Sandbox::new();
    let list = sandbox.write("hiding.puz", HIDING).puz(&["list", "--json"]).records();
    let bundled = list.iter().map(|spec| (spec["name"].as_str().unwrap(), ""));
    for (spec, moves) in bundled.chain([("hiding.puz", "walk right at 1,1; walk right at 2,1; haunt")]) {
        let next = sandbox.puz(&["moves", spec, "--moves", moves, "--json"]).records();
        let Some(state) = next.last() else { continue };
        let played = format!("{moves}; {}", state["move"].as_str().unwrap());
        let run = sandbox.puz(&["moves", spec, "--state", &state.to_string(), "--json"]);
        assert_eq!(
            (run.status, run.stdout),
            (0, sandbox.puz(&["moves", spec, "--moves", &played, "--json"]).stdout),
            "{spec}"
        );
    }
}

#[test]
fn what_is_no_state_of_the_level_is_refused() {
    let sandbox = Sandbox::new();
    let start = sandbox.write("a.puz", HIDING).puz(&["apply", "a.puz", "--moves", "", "--json"]).records().remove(0);
    for (field, value, why) in [
        ("board", json!(["@>..."]), "does not fit this level"),
        ("board", json!(["@>..?", "==.=="]), "what is at 1,5"),
        ("board", json!(7), "not a state in JSON"),
        ("counters", json!({ "steps": 10 }), "cannot start at 10"),
        ("counters", json!({ "fuel": 1 }), "no counter called `fuel`"),
        ("outlines", json!([[[2, 1], [2, 4]]]), "outline at 2,1"),
        ("outlines", json!([[[2, 1], [2, 2]]]), "at 2,4 has no outline"),
        ("hidden_floors", json!([{ "at": [0, 9], "floor": "Exit" }]), "no cell 0,9"),
    ] {
        let mut state = start.clone();
        state[field] = value;
        let run = sandbox.puz(&["solve", "a.puz", "--state", &state.to_string()]);
        assert!(run.status == 2 && run.stderr.contains(why), "{run:#?}");
    }
}

#[test]
fn states_are_counted_by_a_condition() {
    let call = ["explore", "pancakes", "--board", "1234", "--json", "--count"];
    for more in [&["1 at (1, 1)"][..], &["1 at (1, 1)", "--graph"]] {
        let found = Sandbox::new().puz(&[&call, more].concat()).records().remove(0);
        assert_eq!([&found["states"], &found["goals"], &found["count"]], [24, 1, 6]);
    }
    for mistaken in ["Pancak at (1, 1)", "board == target"] {
        assert_eq!(Sandbox::new().puz(&[&call[..], &[mistaken]].concat()).status, 2);
    }
}

#[test]
fn every_textbook_search_agrees_with_the_solver() {
    let sandbox = Sandbox::new();
    let price =
        |found: &Value| (found["status"].clone(), found["cost"].clone(), found["moves"].as_array().map(Vec::len));
    let levels: [&[&str]; 6] = [
        &["sliding-tiles", "--board", "4 5 .\n1 2 3"],
        &["sliding-tiles", "--board", "2 1\n3 ."],
        &["pancakes", "--board", "123"],
        &["sokoban", "--board", "@-$-.\n-----"],
        &["jugs", "--level", "1"],
        &["crucible", "--board", "119\n951"],
    ];
    for level in levels {
        let solve = |more: &[&str]| sandbox.puz(&[&["solve", "--json", "--statistics"], level, more].concat());
        let wanted = solve(&[]).records().remove(0);
        for method in ["bfs", "dijkstra", "astar", "ida", "greedy"] {
            let run = solve(&["--method", method]);
            let found = &run.records()[0];
            match (level[0], method) {
                ("crucible", "bfs") => assert!(run.status == 2 && run.stderr.contains("dijkstra"), "{run:#?}"),
                (_, "greedy") => {
                    assert!(found["status"] == wanted["status"] && found["cost"].as_u64() >= wanted["cost"].as_u64());
                    assert!(found["optimal"] != true || found["cost"] == wanted["cost"], "{found}");
                }
                _ => assert_eq!((price(found), &found["statistics"]["method"]), (price(&wanted), &json!(method))),
            }
        }
    }
}

#[test]
fn a_test_shows_the_way_round_a_move_and_never_rewrites_it() {
    let spec = "piece Me \"@\"\nmove walk: slide Me\nmove hop: [Me . .] -> [. . Me]\ngoal Me at (1, 4)\n\
                level: \"@...\" expect needs walk expect without hop\nlevel: \"@...\" expect needs hop\n";
    let sandbox = Sandbox::new();
    let run = sandbox.write("a.puz", spec).puz(&["test", "a.puz", "--update", "--json"]);
    assert_eq!(
        (run.status, &run.records()[0]["status"], &*sandbox.read("a.puz")),
        (1, &json!("passed"), spec),
        "{run:#?}"
    );
    assert!(run.stderr.contains("walk right at 1,1; walk right at 1,2; walk right at 1,3"), "{run:#?}");
}
