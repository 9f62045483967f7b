//! Specs with `maximize` or `minimize`.

use serde_json::json;

use crate::common::{Sandbox, project};

const KNIGHTS: &str = "piece Knight \"N\"\nmove place fixed: [.] -> [Knight]\nnever some(mirrored [Knight _ _ / _ _ Knight])\n\
    maximize count(Knight)\nlevel: \"......\\n......\\n......\\n......\\n......\\n......\"\n";

fn robots(options: &[&str]) -> crate::common::Run {
    Sandbox::new().puz(&[&["solve", project("tests/specs/robots.puz").to_str().unwrap()], options].concat())
}

/// Its whole graph has many millions of states.
#[test]
fn an_economy_is_proved_by_bounds_and_dominance() {
    let run = robots(&["--brief", "--max-states", "1000000"]);
    assert_eq!((run.status, run.words()), (0, vec!["0", "9"]), "{run:#?}");
}

#[test]
fn a_limit_leaves_the_best_score_so_far_and_no_bound_on_cost() {
    let run = robots(&["--level", "2", "--json", "--max-states", "2000"]);
    let found = run.records().remove(0);
    assert_eq!((run.status, &found["status"]), (3, &json!("unknown")), "{run:#?}");
    assert!((1..=9).contains(&found["score"].as_i64().unwrap()) && found["best"].is_array(), "{found}");
    assert!(found.get("lower_bound").is_none() && found.get("upper_bound").is_none(), "{found}");
}

#[test]
fn the_first_solved_state_is_not_called_optimal() {
    let found = robots(&["--level", "2", "--json", "--any"]).records().remove(0);
    assert_eq!([&found["status"], &found["score"], &found["optimal"]], [&json!("solved"), &json!(0), &json!(false)]);
}

#[test]
fn no_solved_state_is_none() {
    let sandbox = Sandbox::new();
    sandbox.write("low.puz", "counter n 0..3\nmove raise fixed: set n = n + 1\ngoal n > 2 * n\nmaximize n\nlevel:\n");
    assert_eq!(sandbox.puz(&["solve", "low.puz", "--brief"]).words(), ["none"]);
}

#[test]
fn a_board_that_fills_is_scored_by_its_clauses() {
    let sandbox = Sandbox::new();
    sandbox.write("knights.puz", KNIGHTS);
    let ends = sandbox.puz(&["solve", "knights.puz", "--ends", "--json", "--max-states", "500000"]).records();
    assert_eq!(ends.iter().map(|end| &end["score"]).collect::<Vec<_>>(), [18, 18]);
}

#[test]
fn the_links_of_a_level_in_a_file_may_run_on() {
    let sandbox = Sandbox::new();
    sandbox
        .write("far.puz", "piece P \"P\"\nmove go fixed: [a:P] [b:.] -> [.] [P] if linked(a, b)\nmaximize column(P)\n");
    sandbox.write("far.txt", "level: \"P...\"\n  links 1-2,\n    2-3\n");
    assert_eq!(sandbox.puz(&["solve", "far.puz", "far.txt", "--brief"]).words(), ["3"]);
}
