//! Boards that only fill, `solve --ends` and `generate --unique-end`.

use std::collections::HashSet;

use crate::common::{Sandbox, files_in, project};

const SUDOKU: &str = "piece Digit 1..4\n\
    let box(x) = (row(x) - 1) / 2 * 2 + (column(x) - 1) / 2\n\
    let fits(c, n) = no([d:Digit] if d == n and (row(d) == row(c) or column(d) == column(c) or box(d) == box(c)))\n\
    move write fixed: [c:.] -> [1] if fits(c, 1)\nmove write fixed: [c:.] -> [2] if fits(c, 2)\n\
    move write fixed: [c:.] -> [3] if fits(c, 3)\nmove write fixed: [c:.] -> [4] if fits(c, 4)\n\
    goal no(.)\nlevel: \"....\\n....\\n....\\n....\"\n";

const SLIDER: &str =
    "piece P \"P\"\npiece Wall \"#\"\nmove go: slide P\ngoal row(P) + column(P) >= 4\nlevel: \"P..\\n...\\n...\"\n";

fn ends(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let run = sandbox.puz(&[&["solve", "--ends", "--json"], arguments].concat());
    assert_eq!(run.status, 0, "{run:#?}");
    let boards: Vec<String> = run.records().iter().map(|end| end["board"].to_string()).collect();
    assert_eq!(boards.iter().collect::<HashSet<_>>().len(), boards.len());
    boards
}

/// A search over states ends on few of these within the limit.
#[test]
fn puzzles_of_many_kinds_are_answered_by_their_clauses() {
    for spec in files_in("tests/specs/fills", "puz") {
        let run = Sandbox::new().puz(&["test", spec.to_str().unwrap(), "--max-states", "500000"]);
        assert_eq!(run.status, 0, "{run:#?}");
    }
}

#[test]
fn ends_are_boards_and_not_orders_of_moves() {
    let sandbox = Sandbox::new();
    sandbox.write("sudoku.puz", SUDOKU);
    assert_eq!(ends(&sandbox, &["sudoku.puz"]).len(), 288);
    assert_eq!(ends(&sandbox, &["sudoku.puz", "--limit", "5"]).len(), 5);
    for name in ["queens", "queens-never"] {
        let spec = project(&format!("tests/specs/fills/{name}.puz"));
        assert_eq!(ends(&sandbox, &[spec.to_str().unwrap(), "--level", "1"]).len(), 92);
    }
    assert_eq!(ends(&sandbox, &["pentominoes", "--level", "1"]).len(), 28);
}

#[test]
fn ends_are_listed_where_pieces_move_too() {
    let sandbox = Sandbox::new();
    sandbox.write("two.puz", SLIDER);
    assert_eq!(ends(&sandbox, &["two.puz"]).len(), 3);
    assert_eq!(ends(&sandbox, &["two.puz", "--plain"]).len(), 3);
    assert_eq!(ends(&sandbox, &["sliding-tiles", "--level", "1"]).len(), 1);
}

#[test]
fn ends_come_from_a_small_graph_where_the_clauses_are_slow() {
    let sandbox = Sandbox::new();
    let rules = "piece Bee \"b\"\npiece Flower 1..9\ncounter honey 0..40\ncounter time 0..3 = 3\n\
                 move fly: [Bee .] -> [. Bee] set time = time - 1\n\
                 move sip: [Bee f:Flower] -> [. Bee] set honey = honey + f, time = time - 1\nmaximize honey";
    sandbox.write("bee.puz", format!("{rules}\nlevel: \"b19\\n213\\n518\""));
    let [found, plain] = [&["bee.puz", "--max-states", "100000"][..], &["bee.puz", "--plain"]]
        .map(|call| ends(&sandbox, call).into_iter().collect::<HashSet<_>>());
    assert!(!found.is_empty() && found == plain, "{found:?}");
}

#[test]
fn a_list_of_ends_that_a_limit_cuts_short_says_so() {
    let run = Sandbox::new().puz(&["solve", "pentominoes", "--level", "six by ten", "--ends", "--max-states", "60000"]);
    assert_eq!(run.status, 3, "{run:#?}");
    assert!(run.stdout.contains("so far, and there may be more"), "{run:#?}");
}

#[test]
fn generated_clues_leave_one_end() {
    let sandbox = Sandbox::new();
    sandbox.write("sudoku.puz", SUDOKU);
    sandbox.write(
        "two.puz",
        SLIDER.replace("Wall \"#\"", "Wall \"#\"\nmove shift: slide Wall").replace("P..\\n...", "P..\\n.##"),
    );
    for (spec, least) in [("sudoku.puz", 11), ("two.puz", 1)] {
        let options = ["--unique-end", "--count", "2", "--seed", "1", "--json"];
        let run = sandbox.puz(&[&["generate", spec, "--min-cost", &least.to_string()], &options[..]].concat());
        assert_eq!((run.status, run.records().len()), (0, 2), "{run:#?}");
        for level in run.records() {
            let rows: Vec<&str> = level["board"].as_array().unwrap().iter().map(|row| row.as_str().unwrap()).collect();
            assert!(level["cost"].as_u64().unwrap() >= least);
            assert_eq!(ends(&sandbox, &[spec, "--board", &rows.join("\n")]).len(), 1);
        }
    }
}
