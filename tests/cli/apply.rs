//! `apply` and `moves`, and files that are rewritten where they stand.

use crate::common::Sandbox;

fn rewritten(spec: &str, before: &str, moves: &str) -> (i32, String) {
    let sandbox = Sandbox::new();
    let status =
        sandbox.write("level.txt", before).puz(&["apply", spec, "level.txt", "--moves", moves, "--write"]).status;
    (status, sandbox.read("level.txt"))
}

#[test]
fn a_digit_on_standard_input_shoves_the_grid() {
    for (digit, rows) in [("1", "TTT TET EET"), ("2", "EET TET TTT"), ("3", "TTT TTE TEE"), ("4", "TTT ETT EET")] {
        assert_eq!(
            Sandbox::new().puz_reading(digit, &["apply", "tilt", "--board", "TTT\\nTET\\nEET"]).words().join(" "),
            rows
        );
    }
    assert_eq!(Sandbox::new().puz(&["apply", "tilt", "--board", "E", "--moves", "left"]).stdout, "E\n");
}

#[test]
fn a_program_shoves_its_own_source() {
    let code = |rows: &str| rows.replace('T', "use \"tilt-code\" //T").replace('E', "use \"tilt-code\" //E");
    let sandbox = Sandbox::new();
    sandbox.write("grid.puz", code("TE\nEE\n"));
    for (digit, rows) in [("2", "EE\nTE\n"), ("4", "EE\nET\n"), ("4", "EE\nET\n")] {
        assert_eq!(sandbox.puz_reading(digit, &["apply", "grid.puz", "grid.puz", "--write"]).status, 0);
        assert_eq!(sandbox.read("grid.puz"), code(rows));
    }
}

#[test]
fn writing_changes_only_the_drawing() {
    assert_eq!(
        rewritten("tilt", "\u{feff}; grid\r\n  TE \r\n  EE", "dr"),
        (0, "\u{feff}; grid\r\n  EE \r\n  ET".to_owned())
    );
    assert_eq!(rewritten("sokoban", "7#|#@$2-.#|7#\n", "R"), (0, "7#|#-@$-.#|7#\n".to_owned()));
    assert_eq!(
        rewritten("rush-hour", "2 ooooooooBoooAABooooooooooooooooooooo 9\n", "drive B up").1,
        "2 ooBoooooBoooAAoooooooooooooooooooooo 9\n"
    );
    assert_eq!(
        rewritten("tilt-blocks", "// my\n// tile\n//empty\n//space\n", "2").1,
        "//empty\n//space\n// my  \n// tile\n"
    );
    let spec = |row: &str| format!("piece Q \"\\\"\"\nmove go: slide Q\nlevel: \"{row}\\n..\" // stays\n");
    let sandbox = Sandbox::new();
    sandbox.write("a.puz", spec("\\\".")).puz(&["apply", "a.puz", "--moves", "r", "--write"]);
    assert_eq!(sandbox.read("a.puz"), spec(".\\\""));
}

#[test]
#[cfg(unix)]
fn writing_keeps_permissions_links_and_the_encoding() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let sandbox = Sandbox::new();
    sandbox.write("real.txt", utf16("\u{feff}TE\r\n"));
    std::fs::set_permissions(sandbox.path("real.txt"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real.txt", sandbox.path("link.txt")).unwrap();
    assert_eq!(sandbox.puz(&["apply", "tilt", "link.txt", "--moves", "4", "--write"]).status, 0);
    assert_eq!(std::fs::read(sandbox.path("real.txt")).unwrap(), utf16("\u{feff}ET\r\n"));
    assert_eq!(sandbox.path("real.txt").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(sandbox.path("link.txt").is_symlink());
}

#[test]
fn writing_refuses_what_would_not_read_back() {
    assert_eq!(rewritten("sokoban", "#@$.#\n", "rr"), (1, "#@$.#\n".to_owned()));
    assert_eq!(rewritten("klotski", "AA.A\n", "slide at 1,4"), (2, "AA.A\n".to_owned()));
    assert_eq!(rewritten("teleports", "@>\n", "r"), (2, "@>\n".to_owned()));
}

#[test]
fn a_large_grid_keeps_its_title_and_line_ends() {
    let grid = |row: &str| format!("; large\r\n\r\n{}", format!("{row}\r\n").repeat(1100));
    let wanted = grid(&("E".repeat(500) + &"T".repeat(500)));
    assert!(rewritten("tilt", &grid(&"TE".repeat(500)), "right") == (0, wanted));
}

#[test]
fn a_printed_solution_is_read_back_as_it_is() {
    for spec in ["king", "hanoi", "pegs-chains", "bloxorz", "knights", "pancakes", "jugs", "klotski"] {
        let sandbox = Sandbox::new();
        let listing = sandbox.puz(&["solve", spec, "--level", "1"]).stdout;
        let run = sandbox.puz_reading(listing.split_once('\n').unwrap().1, &["apply", spec, "--level", "1", "--json"]);
        assert_eq!(run.records()[0]["goal"], true, "{spec}");
    }
}

/// Users store move lists, so these texts must keep their meaning.
#[test]
fn the_notation_is_stable() {
    let cases = [
        ("rush-hour", "AA..", "drive right at 1,1 to 1,3", "..AA"),
        ("hanoi", "21\n..", "carry right at 1,2 and 2,1", "2. 1."),
        ("pancakes", "1234", "flip right at 1,1 length 3", "3214"),
        ("knights-tour", "...\nN..", "leap right mirrored at 2,1", "..N x.."),
        (
            "pegs-chains",
            "oo.o.",
            "chain at 1,1 then right at 1,1 then right at 1,3 then stop after 2 rounds then at 1,5",
            "....o",
        ),
        ("sokoban", "@-\n$-\n.-", "rl; 1. push down // Player", "@ *"),
    ];
    for (spec, board, moves, rows) in cases {
        assert_eq!(Sandbox::new().puz(&["apply", spec, "--board", board, "--moves", moves]).words().join(" "), rows);
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.puz",
        "piece P \"P\" \"Q\" \"R\"\nmove become: [\"P\"] -> [\"Q\"]\nmove become: [\"P\"] -> [\"R\"]\nlevel: \"P\"",
    );
    let listed = sandbox.puz(&["moves", "a.puz", "--json"]).records();
    assert_eq!(
        listed.iter().map(|one| one["move"].as_str().unwrap()).collect::<Vec<_>>(),
        ["become at 1,1 form 1", "become at 1,1 form 2"]
    );
}

#[test]
fn a_trace_shows_each_forced_rule() {
    insta::assert_snapshot!(
        Sandbox::new().puz(&["apply", "marbles", "--board", "#BO.R#", "--moves", "left", "--trace"]).stderr
    );
}

#[test]
fn no_output_replaces_a_spec_or_a_pack() {
    let (sandbox, spec, pack) = (Sandbox::new(), "use \"sokoban\"\nlevel: \"@$.\"\n", "<$ .\n");
    sandbox.write("mine.puz", spec).write("pack.txt", pack);
    let calls: [&[&str]; 4] = [
        &["apply", "tilt", "--moves", "up", "--output", "mine.puz"],
        &["solve", "sokoban", "--svg", "mine.puz"],
        &["explore", "sokoban", "--dot", "pack.txt"],
        &["explore", "sokoban", "--html", "pack.txt"],
    ];
    for arguments in calls {
        assert_eq!(
            (sandbox.puz(arguments).status, &*sandbox.read("mine.puz"), &*sandbox.read("pack.txt")),
            (2, spec, pack)
        );
    }
    for _ in 0..2 {
        assert_eq!(sandbox.puz(&["explore", "mine.puz", "--dot", "graph.txt"]).status, 0);
        assert_eq!(sandbox.puz(&["apply", "tilt-code", "--moves", "up", "--output", "next.puz"]).status, 0);
    }
}

#[test]
fn a_printed_solution_plays_as_it_is() {
    let sandbox = Sandbox::new();
    let printed = sandbox.puz(&["solve", "king", "--level", "1"]).stdout;
    assert!(sandbox.puz_reading(&printed, &["apply", "king", "--level", "1"]).stdout.starts_with("XX"));
    let level = ["sokoban", "--board", "@--\n-$-\n--."];
    for (limit, status) in [("1", 0), ("2", 1)] {
        let printed = sandbox.puz(&[&["solve", "--all", "--limit", limit], &level[..]].concat()).stdout;
        assert_eq!(sandbox.puz_reading(&printed, &[&["apply"], &level[..]].concat()).status, status, "{printed}");
    }
}

#[test]
fn a_level_without_a_drawing_is_not_rewritten() {
    let (sandbox, spec) = (Sandbox::new(), "counter n 0..3\nmove tick: set n = n + 1\nlevel: with n = 1\n");
    let run = sandbox.write("a.puz", spec).puz(&["apply", "a.puz", "--moves", "tick", "--write"]);
    assert_eq!((run.stderr.contains("this level has none"), &*sandbox.read("a.puz")), (true, spec), "{run:#?}");
}

#[test]
fn counts_repeat_moves_only_where_they_are_meant() {
    let played =
        |moves: &[&str]| Sandbox::new().puz(&[&["apply", "sokoban", "--board", "-@-$--.", "--moves"], moves].concat());
    for moves in [&["r3R", "--run-length"][..], &["2(lr) 4r"], &["2(2r)"], &["4444", "--run-length"], &["rR\nRR*l\nl"]]
    {
        let run = played(moves);
        assert_eq!((&*run.stdout, &*run.stderr), ("     @*\n", ""), "{moves:?}");
    }
    let run = played(&["r3R"]);
    assert!(run.stdout == "  @$  .\n" && run.stderr.contains("--run-length"), "{run:#?}");
    assert_eq!([played(&["9999(9999(lr))"]).status, played(&["2(lr"]).status], [2, 1]);
}

#[test]
fn json_tells_the_whole_state() {
    let run = Sandbox::new().puz(&["apply", "klotski", "--board", "AA.AX", "--moves", "slide at 1,4", "--json"]);
    assert_eq!(run.records()[0]["outlines"].to_string(), "[[[1,1],[1,2]],[[1,3]],[[1,5]]]");
    let run = Sandbox::new().puz(&["solve", "teleports", "--board", "@>", "--boards", "--json"]);
    assert_eq!(run.records()[0]["hidden_floors"].to_string(), r#"[[],[{"at":[1,2],"floor":"Exit","glyph":">"}]]"#);
}

#[test]
fn a_large_program_shoves_its_own_source_in_little_memory() {
    let (tile, gap) = ("use \"tilt-code\" //T", "use \"tilt-code\" //E");
    let sandbox = Sandbox::new();
    sandbox.write("grid.puz", format!("{}\n", format!("{gap}{tile}").repeat(150)).repeat(200));
    let run = sandbox.puz(&["apply", "grid.puz", "grid.puz", "--moves", "left", "--write", "--max-memory", "8M"]);
    assert_eq!((run.status, &*run.stderr), (0, ""));
    assert!(sandbox.read("grid.puz") == format!("{}{}\n", tile.repeat(150), gap.repeat(150)).repeat(200));
}

#[test]
fn a_solution_that_may_not_be_the_best_is_read_back() {
    let apply = |text: &str| Sandbox::new().puz_reading(text, &["apply", "tilt", "--board", "TE"]);
    let unknown = "Level 1: unknown; time ran out (--timeout)";
    for heading in [
        &format!("{unknown}\n  The best solution takes between 1 and 3 moves. The best found so far:"),
        &format!("{unknown}\r\n  The best solution costs between 9 and 1,200. The best found so far:\r"),
        "Level 1: solved in 3 moves, which may not be the best; every solution takes at least 1 move",
    ] {
        assert_eq!(apply(&format!("{heading}\n  1. right\n")).stdout, "ET\n", "{heading}");
    }
    assert_ne!(apply(&format!("{unknown}\n  A solution, if there is one, takes at least 3 moves.\n")).status, 0);
}
