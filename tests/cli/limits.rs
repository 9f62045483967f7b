//! Limits, threads, signals and published counts.

use std::io::Read;
use std::process::Stdio;

use crate::common::{PUZ, Sandbox};

const FAR: [&str; 5] = [
    "string-swap",
    "--board",
    "aaaaaaaaaaaaaaaaaaaa_bbbbbbbbbbbbbbbbbbbb",
    "--target",
    "bbbbbbbbbbbbbbbbbbbb_aaaaaaaaaaaaaaaaaaaa",
];

const WIDE_REPEAT: &str = r#"piece A "a"
move m: repeat (orthogonal [A .] -> [. A])
level: "aaaaaa\naaaa..\n......\n......\n......""#;
const FOUR_RUNS: &str = "never count(right [any+ any+ any+ any+]) == 1";

#[test]
fn a_limit_gives_unknown_and_is_named() {
    for limit in [["--timeout", "0.2s"], ["--max-memory", "12M"], ["--max-states", "1000"]] {
        let run = Sandbox::new().puz(&[&["solve", "--json"], &FAR[..], &limit].concat());
        let record = &run.records()[0];
        assert_eq!((run.status, &record["status"], &record["limit"]), (3, &"unknown".into(), &limit[0][2..].into()));
        let run = Sandbox::new().puz(&[&["explore", "--json"], &FAR[..], &limit].concat());
        assert_eq!((run.status, &run.records()[0]["status"]), (3, &"unknown".into()));
    }
}

/// Nine rings take 341 moves (OEIS A000975), and no estimate sees why.
#[test]
fn a_lower_bound_rises_toward_the_optimum_and_never_past_it() {
    let bounds = ["30", "100", "250"].map(|states| {
        let run = Sandbox::new().puz(&["chinese-rings", "--board", "111111111", "--json", "--max-states", states]);
        run.records()[0]["lower_bound"].as_u64().unwrap()
    });
    assert!(0 < bounds[0] && bounds.is_sorted_by(|a, b| a < b) && (100..=341).contains(&bounds[2]), "{bounds:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn the_whole_process_stays_within_the_memory_limit() {
    let peak_kibibytes = |process: u32| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    let sandbox = Sandbox::new();
    let shuffle = "piece A \"a\"\nmove m right: [r:any+ s:any+ t:any+ u:any+] -> [u t s r]\ngoal A at (1, 1)";
    sandbox.write("runs.puz", format!("{shuffle}\nlevel: \"{}a\"", ".".repeat(90)));
    sandbox.write("long.puz", "counter k 0..600000\nmove m fixed: set k = k + 1\ngoal k == 600000\nlevel:");
    sandbox.write("ice.txt", vec!["~".repeat(100); 100].join("\n").replacen('~', "S", 1));
    let far = [&["solve"][..], &["explore"], &["explore", "--graph"]].map(|command| [command, &FAR].concat());
    let others = [vec!["solve", "runs.puz"], vec!["solve", "long.puz"], vec!["solve", "thin-ice", "ice.txt"]];
    for command in far.into_iter().chain(others) {
        let arguments = [&command[..], &["--max-memory", "64M"]].concat();
        let mut child = sandbox.command(PUZ).args(arguments).stdout(Stdio::null()).spawn().unwrap();
        let mut peak = 0;
        while child.try_wait().unwrap().is_none() {
            peak = peak_kibibytes(child.id()).unwrap_or(peak);
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        assert_eq!(child.wait().unwrap().code(), Some(3));
        assert!((16 << 10..=64 << 10).contains(&peak), "{command:?} took {peak} KiB");
    }
}

#[test]
fn a_search_for_any_solution_ends_where_no_estimate_falls_and_memory_runs_out() {
    let sandbox = Sandbox::new();
    sandbox.write("long.puz", "counter k 0..9000000\nmove m fixed: set k = k + 1\ngoal k == 100000\nlevel:");
    let run = sandbox.puz(&["solve", "long.puz", "--any", "--max-memory", "12M", "--max-states", "5000000"]);
    assert!(run.status == 3 && run.stdout.contains("memory ran out"), "{run:#?}");
}

#[test]
fn one_state_with_a_great_many_large_successors_is_held_to_the_limits() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.txt", vec!["oo.".repeat(100); 300].join("\n"));
    for (option, limit, words) in [("--max-states", "100", "states"), ("--max-memory", "100M", "memory ran out")] {
        let run = sandbox.puz(&["solve", "pegs-triangle", "wide.txt", option, limit]);
        assert!(run.status == 3 && run.stdout.contains(words), "{run:#?}");
    }
}

#[test]
fn a_move_that_branches_widely_and_always_fails_is_held_to_the_clock() {
    let (sandbox, steps) = (Sandbox::new(), "orthogonal [P .] -> [. P] then ".repeat(30));
    let rules = format!("piece P \"p\"\npiece Q \"q\"\nvoid \"#\"\nmove m fixed: {steps}right [P Q] -> [Q P]");
    sandbox.write("maze.puz", format!("{rules}\ngoal Q at (1, 1)\nlevel: \"...##\\n.p.#q\\n...##\""));
    let run = sandbox.puz(&["explore", "maze.puz", "--json", "--timeout", "0.2s"]);
    assert_eq!((run.status, &run.records()[0]["limit"]), (3, &"timeout".into()));
}

#[test]
fn the_plain_rules_name_the_limit_that_stops_them() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.puz", WIDE_REPEAT);
    sandbox.write("slow.puz", "counter k 0..900000\nmove m: settle set k = k + 1 then set k = 0\nlevel:");
    sandbox.write("runs.puz", format!("piece A \"a\"\nmove m: slide A\n{FOUR_RUNS}\nlevel: \"{}a\"", ".".repeat(90)));
    let many = "m right; ".repeat(500);
    let calls: [(&[&str], &str); 4] = [
        (&["moves", "wide.puz", "--max-memory", "12M"], "memory ran out"),
        (&["apply", "wide.puz", "--moves", "m", "--max-memory", "12M"], "memory ran out"),
        (&["apply", "slow.puz", "--moves", &many, "--timeout", "0.05s"], "time ran out"),
        (&["check", "runs.puz", "--max-memory", "12M"], "memory ran out"),
    ];
    for (call, words) in calls {
        let run = sandbox.puz(call);
        assert!(run.status == 3 && run.stderr.contains(&format!("error[stopped]: {words}")), "{run:#?}");
    }
}

#[test]
fn a_move_that_is_named_in_full_is_made_without_listing_the_others() {
    let named = "m down at 2,1 then down at 1,1 then stop after 2 rounds";
    let run =
        Sandbox::new().write("a.puz", WIDE_REPEAT).puz(&["apply", "a.puz", "--moves", named, "--max-memory", "12M"]);
    assert_eq!(run.words(), [".aaaaa", "aaaa..", "a.....", "......", "......"], "{run:#?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_limit_on_address_space_is_a_limit_on_memory() {
    let judged = |call: &[&str]| {
        let output =
            Sandbox::new().command("sh").args(["-c", "ulimit -v 90000; exec \"$@\"", "sh", PUZ]).args(call).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert_eq!(judged(&["king", "--level", "1", "--brief", "--threads", "64"]), "11\n");
    assert!(judged(&[&["explore", "--json"], &FAR[..]].concat()).contains("max-memory"));
}

#[test]
fn solutions_do_not_depend_on_the_number_of_threads() {
    // Its layers are wide enough to be shared out, and it has many optimal solutions to choose from.
    let rules = "piece T \"a\"..\"z\"\nmove m: slide T\ngoal board == \"abcdef\\nzzzzz.\"";
    let sandbox = Sandbox::new();
    sandbox.write("a.puz", rules);
    let solved =
        |threads| sandbox.puz(&["a.puz", "--board", "z.azfz\ndzebzc", "--json", "--threads", threads]).records();
    let alone = solved("1");
    assert_eq!(alone[0]["cost"], 33);
    assert_eq!([solved("2"), solved("8")], [alone.clone(), alone]);
}

/// OEIS A090036 and A092113.
#[test]
fn large_counts_match_the_published_ones() {
    let layers = |spec, board| {
        Sandbox::new().puz(&["explore", spec, "--board", board, "--json", "--threads", "2"]).records()[0]["layers"]
            .to_string()
    };
    assert!(
        layers("sliding-tiles", "1 2 3 4 5\n6 7 8 9 .")
            .ends_with("33422,23223,15140,9094,5073,2605,1224,528,225,75,20,2]")
    );
    assert_eq!(layers("pancakes", "123456789"), "[1,8,56,391,2278,10666,38015,93585,132697,79379,5804]");
}

#[test]
fn counts_do_not_depend_on_the_number_of_threads() {
    let level = ["string-swap", "--board", "aaaaaaaa_bbbbbbbb", "--target", "a????????????????"];
    let count =
        |more: &[&str]| Sandbox::new().puz(&[&["explore", "--json"], &level[..], more].concat()).records().remove(0);
    let whole = count(&["--threads", "3"]);
    // 17 places for the blank among 16 choose 8 orders; 16 of those among the 15 choose 7 that begin with `a`.
    assert_eq!((&whole["states"], &whole["goals"]), (&(17 * 12870).into(), &(16 * 6435).into()));
    assert_eq!(whole, count(&["--threads", "1"]));
    let [one, three] = ["1", "3"].map(|threads| count(&["--threads", threads, "--max-states", "200000"]));
    assert_eq!((&one["status"], &one), (&"unknown".into(), &three));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    let arguments = ["solve", "chinese-rings", "--board", "11111111111111"];
    let mut child = sandbox.command(PUZ).args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
#[cfg(unix)]
fn an_interrupt_gives_unknown() {
    let sandbox = Sandbox::new();
    sandbox.write("levels.txt", format!("a_\n_a\n{}\n{}\n", FAR[2], FAR[4]));
    let mut command = sandbox.command(PUZ);
    // Where the tests run in the background, they have inherited "ignore", which puz would respect.
    let heed = || {
        // SAFETY: `signal` may be called between `fork` and `exec`, and this sets no handler.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
        Ok(())
    };
    // SAFETY: the closure makes only that call.
    unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, heed) };
    let mut child = command.args(["string-swap", "levels.txt", "--brief"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut first = [0; 2];
    child.stdout.as_mut().unwrap().read_exact(&mut first).unwrap();
    sandbox.command("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((&first, &output.stdout[..], output.status.code()), (b"1\n", &b"?\n"[..], Some(3)));
}

/// One piece on an open board can only ever stop at the corners, whichever way its slide is written.
#[test]
fn a_large_board_with_few_states_is_not_ground() {
    let board = format!("@{}", format!("{}\n", ".".repeat(150)).repeat(150).split_off(1));
    for step in ["slide Hero until blocked", "slide all Hero until blocked", "settle [Hero .] -> [. Hero]"] {
        let sandbox = Sandbox::new();
        sandbox.write("a.puz", format!("piece Hero \"@\"\nmove skid: {step}")).write("level.txt", &board);
        let run = sandbox.puz(&["explore", "a.puz", "level.txt", "--verbose"]);
        assert!(run.stdout.contains(" 4 states") && run.stderr.contains("no ground moves"), "{step}: {run:#?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn reading_more_levels_than_the_memory_holds_is_stopped() {
    let sandbox = Sandbox::new();
    sandbox.write("many.txt", "#######\n#@$ . #\n#######\n\n".repeat(200_000));
    for command in ["check", "solve"] {
        let run = sandbox.puz(&[command, "sokoban", "many.txt", "--max-memory", "30M"]);
        assert!(run.status == 3 && run.stderr.contains("still being read"), "{run:#?}");
    }
}
