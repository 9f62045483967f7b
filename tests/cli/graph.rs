//! `explore --graph`, `solve --all` and `test`.

use serde_json::{Value, json};

use crate::common::Sandbox;

/// A walker who can only go right or down.
const DOWNHILL: &str = r##"piece Walker "@"
piece Rock "#"
move east right: slide Walker
move south down: slide Walker
goal Walker at (rows, columns)
"##;

fn field(size: usize) -> String {
    vec![".".repeat(size); size].join("\\n").replacen('.', "@", 1)
}

fn downhill() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("hill.puz", DOWNHILL);
    sandbox
}

fn analysis(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    let run = sandbox.puz(&[&["explore", "--graph", "--json"], arguments].concat());
    assert_eq!(run.status, 0, "{run:#?}");
    run.records().remove(0)
}

#[test]
fn findings_of_a_level_small_enough_to_check_by_hand() {
    let found = analysis(&downhill(), &["hill.puz", "--board", "@..\\n.#.\\n.#.", "--removals"]);
    let wanted = json!({
        "states": 7, "edges": 6, "components": 7, "start_returns": false, "dead": 2, "hardest": 4, "solutions": "1",
        "earliest_loss": ["south down at 1,1"], "bottlenecks": [1, 2, 3], "dead_layers": [0, 1, 1, 0, 0],
        "move_uses": [{ "move": "east", "use": "needed" }, { "move": "south", "use": "needed" }],
    });
    for (name, value) in wanted.as_object().unwrap() {
        assert_eq!(&found[name], value, "{name}");
    }
    assert_eq!(found["piece_uses"][1], json!({ "piece": "Rock", "at": [2, 2], "use": "never" }));
    assert_eq!(found["removals"][0]["status"], "unsolvable");
    assert_eq!(found["removals"][1], json!({ "piece": "Rock", "at": [2, 2], "status": "solved", "cost": 4 }));
}

#[test]
fn solutions_are_counted_past_64_bits_and_streamed() {
    let (sandbox, board) = (downhill(), field(41));
    // 80 choose 40.
    assert_eq!(analysis(&sandbox, &["hill.puz", "--board", &board])["solutions"], "107507208733336176461620");
    let records = sandbox.puz(&["solve", "hill.puz", "--board", &board, "--all", "--limit", "3", "--json"]).records();
    assert_eq!(records.iter().map(|record| record["solution"].clone()).collect::<Value>(), json!([1, 2, 3]));
    let run = sandbox.puz(&["solve", "hill.puz", "--board", &field(2), "--all", "--short"]);
    assert_eq!(run.stdout, "Level 1: 2 optimal solutions (2 moves)\n  rD\n  Dr\n");
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let sandbox = Sandbox::new();
    sandbox.write("chain.puz", "counter n 0..100000\nmove add: set n = n + 1\ngoal n == 100000\nlevel:\n");
    let found = analysis(&sandbox, &["chain.puz"]);
    assert_eq!((&found["components"], &found["hardest"]), (&json!(100_001), &json!(100_000)));
    assert_eq!(found["bottlenecks"].as_array().unwrap().len(), 99_999);
}

#[test]
fn the_hardest_state_can_be_pasted_back() {
    let rules = [
        "piece A \"a\" \"\\\"\"\nmove step: slide A\ngoal board == target\nlevel: \"a.\\n\\\".\" target \"?a\\n??\"\n",
        "counter n 0..5 = 3\nmove less: set n = n - 1\nmove more: set n = n + 1 cost 2\ngoal n == 4\nlevel:\n",
        "piece R \"R\"\npiece C \"A\"..\"C\" rigid alike\nmove go: slide R | C\ngoal R at (1, 1)\nlevel: \"AAR\\nBB.\\n...\"\n",
    ];
    for spec in rules {
        let sandbox = Sandbox::new();
        let found = analysis(sandbox.write("a.puz", spec), &["a.puz"]);
        let level = found["hardest_level"].as_str().unwrap_or_else(|| panic!("{spec}"));
        assert!(level.ends_with(&format!("expect {}", found["hardest"])), "{level}");
        let run = sandbox.write("a.puz", format!("{spec}{level}\n")).puz(&["test", "a.puz", "--level", "hardest"]);
        assert!(run.status == 0 && run.stdout.ends_with("1 of 1 expectation met\n"), "{run:#?}");
    }
}

#[test]
fn a_state_that_would_read_back_as_another_is_not_offered_as_a_level() {
    let sandbox = Sandbox::new();
    sandbox.write("a.puz", "piece P \"p\"\nfloor Mud \"~\"\nmove go: slide P\ngoal P at (1, 1)\nlevel: \".p~\"\n");
    let found = analysis(&sandbox, &["a.puz"]);
    assert_eq!((&found["hardest_board"], &found["hardest_level"]), (&json!(["..p"]), &Value::Null));
}

#[test]
fn past_the_memory_limit_the_counts_are_still_given() {
    let sandbox = Sandbox::new();
    sandbox.write("tiles.puz", "piece T 1..8\nmove go: slide T\ngoal sorted\nlevel: \"123\\n456\\n78.\"\n");
    let run = sandbox.puz(&["explore", "tiles.puz", "--graph", "--json", "--max-memory", "16M", "--threads", "1"]);
    let found = &run.records()[0];
    assert_eq!((run.status, &found["status"], &found["limit"]), (3, &json!("unknown"), &json!("max-memory")));
    assert_eq!((&found["states"], &found["counted"], found.get("edges")), (&json!(181_440), &json!(true), None));
    let run = sandbox.puz(&["explore", "tiles.puz", "--graph", "--json", "--max-states", "100"]);
    assert_eq!((run.status, &run.records()[0]["counted"]), (3, &json!(false)));
}

#[test]
fn an_error_in_the_rules_is_shown_with_the_way_to_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.puz", "counter n 0..2 = 2\nmove less: set n = n - 1 if 2 / n > 0\nlevel:\n");
    let run = sandbox.puz(&["explore", "a.puz", "--graph"]);
    assert!(run.status == 2 && run.stderr.contains("`less; less`"), "{run:#?}");
}

#[test]
fn test_compares_every_kind_of_expectation() {
    let sandbox = Sandbox::new();
    let test = |levels: &str| sandbox.write("a.puz", format!("{DOWNHILL}{levels}\n")).puz(&["test", "a.puz", "--json"]);
    let run = test(
        "level: \"@.\\n..\" expect 2 expect states 4 expect solutions 2\nlevel: \"@#\" expect unsolvable expect solutions 0",
    );
    assert_eq!(run.status, 0, "{run:#?}");
    assert!(run.records().len() == 2 && run.records().iter().all(|record| record["status"] == "passed"));
    for (wrong, right) in [("3", "2"), ("unsolvable", "2"), ("states 5", "states 4"), ("solutions 1", "solutions 2")] {
        let run = test(&format!("level: \"@.\\n..\"\n  expect {wrong}"));
        assert_eq!((run.status, &run.records()[0]["expectations"][0]["found"]), (1, &json!(right)));
        assert!(run.stderr.contains("a.puz:7:") && run.stderr.contains(&format!("`expect {right}`")), "{run:#?}");
    }
}

#[test]
fn test_goes_on_past_a_bad_spec_and_tells_limits_from_differences() {
    let sandbox = Sandbox::new();
    sandbox
        .write("good.puz", format!("{DOWNHILL}level: \"{}\" expect states 400\n", field(20)))
        .write("bad.puz", "move");
    let run = sandbox.puz(&["test", "bad.puz", "good.puz"]);
    assert!(run.status == 2 && run.stdout.contains("passed (states 400)"), "{run:#?}");
    assert_eq!(sandbox.puz(&["test", "good.puz", "--max-states", "10"]).status, 3);
    sandbox.write("idle.puz", format!("{DOWNHILL}counter unused 0..1\nlevel: \"@.\" expect 1\n"));
    assert_eq!(sandbox.puz(&["test", "idle.puz"]).status, 0);
    assert_eq!(sandbox.puz(&["test", "idle.puz", "--deny-warnings"]).status, 2);
}

#[test]
fn findings_say_what_a_level_can_do_without() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.puz",
        "piece Hero \"@\"\npiece Door \"D\"\nfloor Exit \">\"\nfloor Key \"k\"\nfloor Rug \"r\"\n\
         move walk: slide Hero\nmove leap right: [Hero . .] -> [. . Hero]\n\
         after once [Hero on Key] [Door] -> [Hero] [.]\ngoal some(Hero on Exit)\nlevel: \"@krD>\"",
    );
    let found = &sandbox.puz(&["explore", "a.puz", "--graph", "--json"]).records()[0];
    assert_eq!(found["in_every_optimal"], serde_json::json!(["walk", "leap"]));
    let statuses: Vec<_> = found["omissions"].as_array().unwrap().iter().map(|one| one["status"].clone()).collect();
    assert_eq!(statuses, ["unsolvable", "unsolvable", "unsolvable", "solved"]);
    let text = sandbox.puz(&["explore", "a.puz", "--graph"]).words().join(" ");
    assert!(text.contains("every optimal solution uses leap") && text.contains("Still 3 moves without Rug"), "{text}");
}
