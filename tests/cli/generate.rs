//! `generate`.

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

/// The rows and the cost of each level that a call makes.
fn made(call: &str) -> Vec<(Vec<String>, u64)> {
    let run = Sandbox::new().puz(&["generate", "--json"].into_iter().chain(call.split(' ')).collect::<Vec<_>>());
    assert_eq!(run.status, 0, "{call}: {run:#?}");
    let level = |record: serde_json::Value| {
        (serde_json::from_value(record["board"].clone()).unwrap(), record["cost"].as_u64().unwrap())
    };
    run.records().into_iter().map(level).collect()
}

fn sorted_glyphs(rows: &str) -> Vec<char> {
    let mut glyphs: Vec<char> = rows.chars().collect();
    glyphs.sort_unstable();
    glyphs
}

#[test]
fn costs_stay_within_both_bounds_also_where_the_model_is_far_harder() {
    for model in ["1,2,3\\n4,5,.", "8,6,7\\n2,5,4\\n3,.,1"] {
        let limits = "--min-cost 5 --max-cost 7 --seed 1 --max-states 20000";
        for (rows, cost) in made(&format!("sliding-tiles --board {model} {limits}")) {
            let solved = Sandbox::new().puz(&["sliding-tiles", "--board", &rows.join("\n"), "--brief"]);
            assert!((5..=7).contains(&cost) && solved.words() == [cost.to_string()], "{rows:?}: {solved:#?}");
        }
    }
    assert_eq!(Sandbox::new().puz(&["generate", "king", "--min-cost", "3", "--max-cost", "2"]).status, 2);
}

#[test]
fn a_level_has_the_pieces_and_floors_of_its_model() {
    let cases = [
        ("vexed --level 2", "..a.b..b#.#..a...c##c###"),
        ("thin-ice --level 1", "S~~~~~#~~~~~"),
        ("teleports --level 1 --walls", "@.1#.2....#...####1..2..>###"),
        ("crucible --board 119\\n951 --walls", "119951"),
    ];
    for (call, model) in cases {
        for (rows, cost) in made(&format!("{call} --seed 1")) {
            assert!(sorted_glyphs(&rows.concat()) == sorted_glyphs(model) && cost > 1, "{call}: {rows:?}");
        }
    }
}

#[test]
fn void_is_moved_on_a_ragged_grid_if_it_has_a_glyph() {
    let rules = "grid ragged\npiece Gem \"g\" \"h\"\nmove go: slide Gem\ngoal \"g\" at (1, 1)\n";
    let sandbox = Sandbox::new();
    sandbox.write("drawn.puz", format!("{rules}void \"#\"\nlevel: \"h...\\n.#..\\n...g\""));
    sandbox.write("short.puz", format!("{rules}level: \"h...\\n..\\n...g\""));
    let run = |spec| sandbox.puz(&["generate", spec, "--walls", "--count", "3", "--seed", "1", "--json"]);
    let is_moved = |record: &serde_json::Value| record["board"][1].as_str().unwrap().find('#') != Some(1);
    assert!(run("drawn.puz").records().iter().any(is_moved));
    assert!(run("short.puz").stderr.contains("no `void` glyph"));
}

#[test]
fn a_mirror_image_or_another_place_for_the_walker_is_no_new_level() {
    let run =
        |board| Sandbox::new().puz(&["generate", "sokoban", "--board", board, "--count", "9", "--json"]).records();
    // With the store in the middle, the box stands on one side of it or the other.
    assert_eq!(run("@$-.---").len(), 1);
}

#[test]
fn a_model_without_another_arrangement_gives_states_of_play() {
    let levels = made("chinese-rings --board 1111 --min-cost 11 --seed 1");
    assert!(levels[0].1 >= 11 && levels[0].0[0].contains('0'), "{levels:?}");
}

#[test]
fn seeds_give_different_levels_where_all_lead_to_one_hardest_state() {
    let levels = (1..=4).flat_map(|seed| made(&format!("pancakes --board 213456 --seed {seed}")));
    assert_eq!(levels.collect::<HashSet<_>>().len(), 4);
}

const HOPS: &str = r##"piece Frog "F"
piece Stone "o"
piece Wall "#"
floor Pond "~"
move walk: slide Frog
move push: [Frog Stone .] -> [. Frog Stone]
move hop: [Frog Wall .] -> [. Wall Frog]
goal some(Frog on Pond)
level: "F.#...\n.o#.#.\n..o.#.\n.#..o~"
"##;

#[test]
fn levels_need_the_moves_and_keep_what_is_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("hops.puz", HOPS);
    let call = "generate hops.puz --count 3 --needs hop --needs push --keep Frog --keep Pond --walls --seed 1 --json";
    // With few states allowed, levels are judged by searches and not by their graphs.
    for limit in ["100000", "1500"] {
        let run = sandbox.puz(&call.split(' ').chain(["--max-states", limit]).collect::<Vec<_>>());
        assert_eq!((run.status, run.records().len()), (0, 3), "{run:#?}");
        for record in run.records() {
            let rows: Vec<String> = serde_json::from_value(record["board"].clone()).unwrap();
            assert!(rows[0].starts_with('F') && rows[3].ends_with('~'), "{rows:?}");
            let shares = record["cost_by_move"].as_array().unwrap().iter().map(|share| share["cost"].as_u64().unwrap());
            assert_eq!(record["cost"], shares.sum::<u64>());
            let study =
                sandbox.puz(&["explore", "hops.puz", "--board", &rows.join("\n"), "--graph", "--json"]).records();
            assert!([1, 2].iter().all(|&nth| study[0]["move_uses"][nth]["use"] == "needed"), "{rows:?}");
        }
    }
    for (option, name, hint) in [("--needs", "hoop", "`hop`"), ("--keep", "Forg", "`Frog`")] {
        let run = sandbox.puz(&["generate", "hops.puz", option, name]);
        assert!(run.status == 2 && run.stderr.contains(hint), "{run:#?}");
    }
}

#[test]
fn costs_rise_in_a_ramp_and_otherwise_share_out_their_range() {
    let costs = |options: &str| {
        let levels = made(&format!("pancakes --board 213456 --seed 1 {options}"));
        levels.into_iter().map(|level| level.1).collect::<Vec<_>>()
    };
    assert_eq!(costs("--count 3 --min-cost 2 --max-cost 6 --ramp"), [2, 4, 6]);
    // No stack of six takes more than seven flips.
    assert_eq!(costs("--count 3 --min-cost 3 --max-cost 50 --ramp"), [3, 5, 7]);
    assert_eq!(costs("--count 4 --min-cost 3 --max-cost 6").into_iter().collect::<HashSet<_>>().len(), 4);
}

#[test]
fn a_model_that_is_too_large_for_the_memory_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("room.txt", format!("@$.{}\n", "-".repeat(100_000)));
    let run = sandbox.puz(&["generate", "sokoban", "room.txt", "--max-memory", "30M"]);
    assert!(run.status == 3 && run.stderr.contains("memory ran out"), "{run:#?}");
}
