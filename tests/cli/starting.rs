//! `generate`, `new` and `completions`.

use std::collections::HashSet;

use crate::common::Sandbox;

/// Generates three levels, and returns what `explore --graph` and `solve` say of them.
fn generated(spec: &str, options: &[&str]) -> (String, Vec<serde_json::Value>) {
    let sandbox = Sandbox::new();
    let run = sandbox.puz(&[&["generate", spec, "--count", "3", "--seed", "5"], options].concat());
    assert_eq!(run.status, 0, "{run:#?}");
    let solved = sandbox.write("levels.txt", &run.stdout).puz(&["solve", spec, "levels.txt", "--json", "--boards"]);
    assert_eq!((solved.status, &*solved.stderr), (0, ""), "{}", run.stdout);
    (run.stdout, solved.records())
}

#[test]
fn generated_levels_are_new_solved_and_hard_enough() {
    let cases: [(&str, u64, &[&str]); 5] = [
        ("sokoban", 20, &["--level", "1", "--walls"]),
        ("king", 15, &["--board", "ooo.\noXXo\n.XXo"]),
        ("string-swap", 8, &["--board", "aab_bb", "--target", "bbb_aa"]),
        ("lunar-lockout", 5, &["--level", "1"]),
        ("rush-hour", 6, &["--board", "..B...\n..B...\nAAB..C\n.DDDEC\n....E.\n..FFF."]),
    ];
    for (spec, least, options) in cases {
        let (text, records) = generated(spec, &[options, &["--min-cost", &least.to_string()]].concat());
        assert!(records.iter().all(|record| record["cost"].as_u64().unwrap() >= least), "{text}");
        assert_eq!(
            records.iter().map(|record| record["boards"].to_string()).collect::<HashSet<_>>().len(),
            3,
            "{text}"
        );
        assert_eq!(text.ends_with("\n0 0\n"), spec == "king");
    }
}

#[test]
fn unique_levels_have_one_solution_and_a_seed_repeats_the_run() {
    let options = |threads| ["--level", "1", "--min-cost", "4", "--unique", "--threads", threads];
    let (text, _) = generated("lunar-lockout", &options("1"));
    assert_eq!(text, generated("lunar-lockout", &options("3")).0);
    let studied = Sandbox::new()
        .write("levels.txt", text)
        .puz(&["explore", "lunar-lockout", "levels.txt", "--graph", "--json"])
        .records();
    assert_eq!(studied.iter().map(|record| record["solutions"].as_str().unwrap()).collect::<Vec<_>>(), ["1"; 3]);
}

#[test]
fn a_wish_that_cannot_be_met_ends_with_the_best_so_far() {
    let run = Sandbox::new().puz(&["generate", "pancakes", "--board", "213", "--min-cost", "9"]);
    assert_eq!(
        (run.status, &*run.stdout, run.stderr.contains("The best so far, with 3 moves")),
        (3, "", true),
        "{run:#?}"
    );
}

#[test]
fn a_new_spec_passes_its_test_and_is_never_overwritten() {
    let sandbox = Sandbox::new();
    assert_eq!(
        [sandbox.puz(&["new", "mine"]).status, sandbox.puz(&["test", "mine.puz", "--deny-warnings"]).status],
        [0, 0]
    );
    let before = sandbox.read("mine.puz");
    assert_eq!((sandbox.puz(&["new", "mine.puz", "--from", "king"]).status, sandbox.read("mine.puz")), (2, before));
    sandbox.puz(&["new", "copy", "--from", "king"]);
    assert!(sandbox.read("copy.puz").starts_with("puzzle \"King\""));
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Sandbox::new().puz(&["completions", shell]).stdout.contains("min-cost"));
    }
}

#[test]
fn generated_levels_need_no_counter_that_their_file_cannot_hold() {
    let sandbox = Sandbox::new();
    let rules =
        "piece Boat \"B\"\ncounter fuel 0..9 = 3\nmove sail: slide Boat then set fuel = fuel - 1\ngoal Boat at (1, 1)";
    sandbox.write("boat.puz", format!("{rules}\nlevel: \"..B....\" with fuel = 6"));
    let made = sandbox.puz(&["generate", "boat.puz", "--min-cost", "3", "--seed", "1"]);
    assert_eq!(sandbox.puz_reading(&made.stdout, &["solve", "boat.puz", "-", "--brief"]).words(), ["3"], "{made:#?}");
}

#[test]
fn generated_levels_start_at_rest() {
    let (text, records) = generated("gravity-blocks", &["--level", "1", "--walls", "--unique", "--min-cost", "2"]);
    assert_eq!(records.len(), 3, "{text}");
}

#[test]
fn walls_that_rules_only_test_stay_where_they_are() {
    let rules = "piece Gem \"a\"\npiece Wall \"#\"\nmove go: slide Gem\ngoal Gem at (1, 1)\nlevel: \"...\\n.#.\\n..a\"";
    for (rule, stays) in [
        ("after once [g:Gem g] -> [. .]", true),
        ("move bounce: [. Gem Wall] -> [Gem . Wall]", true),
        ("move dash: [Gem way:.+ w:Wall] -> [way Gem w]", true),
        ("move shift: [Gem Wall .] -> [. Gem Wall]", false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("a.puz", format!("{rules}\n{rule}"));
        let made = sandbox.puz(&["generate", "a.puz", "--count", "2", "--seed", "1"]);
        let middles: Vec<&str> = made.stdout.lines().filter(|row| row.len() == 3).skip(1).step_by(3).collect();
        assert!(!middles.is_empty(), "{rule}: {made:#?}");
        assert_eq!(middles.iter().all(|row| &row[1..2] == "#"), stays, "{rule}: {made:#?}");
    }
}

#[test]
fn a_copy_is_not_made_where_it_would_miss_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.puz", "use \"sokoban\"").write("pack.puz", "use \"rules.puz\"");
    std::fs::create_dir(sandbox.path("other")).unwrap();
    let status = |name| sandbox.puz(&["new", name, "--from", "pack.puz"]).status;
    assert_eq!((status("other/copy"), sandbox.path("other/copy.puz").exists(), status("copy")), (2, false, 0));
}
