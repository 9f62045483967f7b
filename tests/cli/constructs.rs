//! The constructs in the commands that do more than search.

use crate::common::Sandbox;

/// Its `start` would change a board again each time that it ran.
const HATCHERY: &str = r##"piece Egg "e"
piece Chick "c"
piece Rock "#"
floor Nest "n"
start once [Egg] -> [Chick]
move skid: slide Chick until blocked
require no(Chick)
goal some(Chick on Nest)
level: "e.e.\n..#.\n.n..\n...#"
"##;

#[test]
fn a_trace_shows_what_start_does() {
    let run = Sandbox::new().write("eggs.puz", HATCHERY).puz(&["apply", "eggs.puz", "--moves", "down", "--trace"]);
    let heads: Vec<&str> = run.stderr.lines().map(str::trim).filter(|line| line.contains([':', 'e', 'c'])).collect();
    assert_eq!(heads[..6], ["As drawn:", "e.e.", "eggs.puz:5: [Egg] -> [Chick]", "c.e.", "Start:", "c.e."]);
}

#[test]
fn generated_levels_are_drawn_as_they_are_before_start() {
    let sandbox = Sandbox::new();
    let made = sandbox.write("eggs.puz", HATCHERY).puz(&["generate", "eggs.puz", "--min-cost", "3", "--seed", "1"]);
    let solved = sandbox.write("made.txt", &made.stdout).puz(&["solve", "eggs.puz", "made.txt", "--brief"]);
    let cost: u64 = solved.stdout.trim().parse().unwrap();
    assert!(cost >= 3 && made.stdout.contains(&format!("({cost} moves)")), "{made:#?}");
}

#[test]
fn a_piece_is_removed_before_start_runs() {
    let spec = "piece Stone \"o\"\npiece Ledge \"#\"\nstart down slide all Stone until blocked\n\
        move push horizontal: slide Stone\ngoal Stone at (2, 1)\nlevel: \"o.\\n#.\"";
    let run = Sandbox::new().write("drop.puz", spec).puz(&["explore", "drop.puz", "--removals", "--json"]);
    let without_ledge = &run.records()[0]["removals"][1];
    assert_eq!((&without_ledge["piece"], &without_ledge["cost"]), (&"Ledge".into(), &0.into()));
}

#[test]
fn generating_keeps_the_shapes_of_bodies() {
    let spec = "piece Bar \"a\"\npiece Dot \"b\"\njoined [Bar Bar]\nmove go: slide Bar | Dot\n\
        goal Dot at (2, 4)\nlevel: \"b...\\naaa.\"";
    let sandbox = Sandbox::new();
    let run = sandbox.write("bar.puz", spec).puz(&["generate", "bar.puz", "--count", "2", "--seed", "1"]);
    assert_eq!(run.stdout.lines().filter(|row| row.contains("aaa")).count(), 2, "{run:#?}");
}

#[test]
fn a_picture_bridges_the_pieces_that_are_joined() {
    let bridges = |board: &str| {
        let (sandbox, spec) =
            (Sandbox::new(), "piece Gem \"a\" \"b\"\njoined [x:Gem x]\nmove go: slide Gem\ngoal Gem at (1, 3)");
        sandbox.write("gems.puz", spec).puz(&["solve", "gems.puz", "--board", board, "--svg", "gems.svg"]);
        sandbox.read("gems.svg").contains("M34 19l7 0")
    };
    assert_eq!((bridges("aa."), bridges("ab.")), (true, false));
}

const TANK: &str = "piece T \"<\" \">\"\ntable arrow: left -> \"<\", right -> \">\"\nlevel: \">..\"\n";

#[test]
fn a_parameter_is_compared_with_a_label_from_a_table() {
    let run = |test: &str, argument: &str| {
        let rules = format!("move go horizontal: [t:T .] -> [. t] if aimed({argument})\ngoal T at (1, 3)");
        let spec = format!("{TANK}let aimed(p) = {test}\n{rules}");
        Sandbox::new().write("a.puz", spec).puz(&["solve", "a.puz", "--brief"])
    };
    for (test, cost) in [
        ("p == arrow(facing)", "2\n"),
        ("arrow(facing) != p", "-1\n"),
        ("arrow(facing) == (if rows == 1 then p else arrow(facing))", "2\n"),
    ] {
        assert_eq!(run(test, "t").stdout, cost, "{test}");
    }
    let with_number = run("p == arrow(facing)", "3").stderr;
    assert!(with_number.contains("a number is needed") && with_number.contains("used here"), "{with_number}");
}

#[test]
fn hints_about_calls_are_whole_and_fit_the_name() {
    for (lines, words) in [
        ("move turn horizontal: [T] -> [arrow(facing)]", "this should be `(arrow(facing))`"),
        ("move go: slide T\nlet done = T at (1, 3)\ngoal done()", "takes no values stands without parentheses"),
        ("step roll(): slide T\nmove go: roll", "a `step` has a name"),
    ] {
        let run = Sandbox::new().write("a.puz", format!("{TANK}{lines}")).puz(&["check", "a.puz"]);
        assert!(run.stderr.contains(words), "{}", run.stderr);
    }
}

#[test]
fn a_move_whose_key_is_missing_is_told_of_else() {
    let spec = format!("{TANK}table price: left -> 1\nmove go: slide T cost price(facing)");
    let run = Sandbox::new().write("a.puz", spec).puz(&["apply", "a.puz", "--moves", "right"]);
    assert!(run.stderr.contains("a table without `else`"), "{}", run.stderr);
}

#[test]
fn a_chosen_glyph_may_be_any_sign() {
    let spec = r#"piece Sign ";" "," "\"" "(" "=" "/" "a" "A"
move write fixed: choose c in Sign then once [.] -> [c]
level: "........""#;
    let sandbox = Sandbox::new();
    let listed = sandbox.write("signs.puz", spec).puz(&["moves", "signs.puz", "--json"]).records();
    let moves: Vec<&str> = listed.iter().map(|one| one["move"].as_str().unwrap()).collect();
    assert_eq!(sandbox.puz(&["apply", "signs.puz", "--moves", &moves.join("; ")]).stdout, ";,\"(=/aA\n");
    assert_eq!(sandbox.puz(&["apply", "signs.puz", "--moves", "write A; write c=a; \"a\""]).stdout, "Aaa.....\n");
}

#[test]
fn choices_are_not_taken_for_one_another() {
    let spec = "counter n 0..99\nmove pair: choose a in 1..2 then choose b in a..2 then set n = 10 * a + b\nlevel:";
    let sandbox = Sandbox::new();
    let played = |moves| sandbox.write("pair.puz", spec).puz(&["apply", "pair.puz", "--moves", moves]);
    assert_eq!(played("pair a=1 b=2").stdout.trim(), "n = 12");
    assert_eq!(played("pair a = 2 then b = 1").status, 1);
}

#[test]
fn a_range_that_grows_too_long_is_refused() {
    let spec = "counter n 0..2000000 = 1000001\nmove take: choose k in 1..n if k == 1 then set n = k\nlevel:";
    let run = Sandbox::new().write("long.puz", spec).puz(&["explore", "long.puz"]);
    assert_eq!((run.status, run.stderr.contains("more than 1,000,000 values")), (2, true), "{run:#?}");
}

#[test]
fn each_combination_of_fields_counts_as_a_label() {
    let status = |more: &str| {
        let spec = format!("piece Die \"d\"\nfield a 1..250 of Die\nfield b 1..260 of Die\n{more}");
        Sandbox::new().write("dice.puz", spec).puz(&["check", "dice.puz"]).status
    };
    assert_eq!([status(""), status("piece Last \"l\"")], [0, 2]);
}

#[test]
fn a_field_is_written_back_only_if_a_glyph_shows_it() {
    let spec = "piece Dial \"d\"\nfield hour 0..2 of Dial\nglyph \"1\" = Dial{hour = 1}\nmove tick: [x] -> [x{hour = hour(x) + 1}]";
    let sandbox = Sandbox::new();
    sandbox.write("dial.puz", spec).write("dial.txt", "d.\n");
    let tick = || sandbox.puz(&["apply", "dial.puz", "dial.txt", "--moves", "tick", "--write"]).status;
    assert_eq!([tick(), tick()], [0, 2]);
    assert_eq!(sandbox.read("dial.txt"), "1.\n");
}

#[test]
fn hexagons_are_read_from_a_pack_and_written_back() {
    let pack = "Two levels\n\n; one\n # # # #\n# @ $ . #\n # # # #\nAuthor: nobody\n\nLevel 2\n  # #\n # @ #\n  # $ #\n   # . #\n    # #\n";
    let sandbox = Sandbox::new();
    let run = sandbox.write("pack.txt", pack).puz(&["solve", "hexoban", "pack.txt", "--brief"]);
    assert_eq!((&*run.stdout, &*run.stderr), ("1\n1\n", ""));
    sandbox.puz(&["apply", "hexoban", "pack.txt", "--level", "2", "--moves", "down-right", "--write"]);
    assert_eq!(sandbox.read("pack.txt"), pack.replace("# @ #\n  # $ #\n   # . #", "#   #\n  # @ #\n   # * #"));
}

#[test]
fn a_mistake_among_links_spoils_one_level() {
    let levels = "3 2\n3 1 2\n1 2\n2 3 5\n2 0\n2 1\n3 2\n1 3 2\n1 1\n2 3\n2 1\n2 1\n1 3\n2 1\n2 1\n1 2\n";
    let run = Sandbox::new().write("graphs.txt", levels).puz(&["solve", "token-swap", "graphs.txt", "--brief"]);
    assert_eq!(run.stdout, "6\n-1\n?\n?\n1\n", "{run:#?}");
}

#[test]
fn generated_levels_keep_their_links() {
    let one_way = "piece Car \"c\"\nvoid \"#\"\nlinks 1-2\nmove drive fixed: [a:Car] [b:.] -> [.] [a] cost link(a, b)\n\
        goal Car at (1, 5)\nlevel: \"c#...\" links 2->3 = 4, 3-4";
    let sandbox = Sandbox::new();
    sandbox.write("roads.puz", one_way);
    for (spec, cost) in [("roads.puz", "5"), ("token-swap", "4")] {
        let made =
            sandbox.puz(&["generate", spec, "--level", "1", "--min-cost", cost, "--max-cost", cost, "--seed", "1"]);
        let solved = sandbox.write("made.txt", &made.stdout).puz(&["solve", spec, "made.txt", "--brief"]);
        assert_eq!(solved.stdout.trim(), cost, "{made:#?}");
    }
}

#[test]
fn a_use_that_closes_a_circle_leaves_nothing_out_and_replaces_no_score() {
    let sandbox = Sandbox::new();
    sandbox.write("base.puz", "use \"main.puz\" without top\ncounter n 0..9\nmove low: set n = 1\nmaximize n");
    sandbox.write("middle.puz", "use \"base.puz\"\nmove mid: set n = 2");
    sandbox.write("rival.puz", "minimize n");
    let moves = |uses: &str| {
        let run = sandbox
            .write("main.puz", format!("{uses}\nmove top: set n = 3\nlevel:"))
            .puz(&["moves", "main.puz", "--json"]);
        let names = run.records().iter().filter_map(|one| Some(one["move"].as_str()?.to_owned())).collect::<Vec<_>>();
        (run.status, names.join(" "))
    };
    assert_eq!(moves("use \"middle.puz\""), (0, "low mid top".to_owned()));
    assert_eq!(moves("use \"base.puz\"\nuse \"middle.puz\" without low"), (0, "mid top".to_owned()));
    assert_eq!(moves("use \"base.puz\" without top").0, 2);
    assert_eq!(moves("use \"base.puz\"\nuse \"rival.puz\"").0, 2);
    assert_eq!(moves("use \"base.puz\"\nuse \"rival.puz\"\nmaximize 0 - n").0, 0);
}

#[test]
fn a_position_that_is_printed_keeps_its_links() {
    let sandbox = Sandbox::new();
    let swap = ["apply", "token-swap", "--level", "a path", "--moves", "swap at 1,1 and 1,2"];
    assert_eq!(sandbox.puz(&swap).stdout, "4 3\n3 4 2 1\n1 2\n2 3\n3 4\n");
    for _ in 0..2 {
        assert_eq!(sandbox.puz(&[&swap[..], &["--output", "later.txt"]].concat()).stderr, "");
    }
    assert_eq!(sandbox.puz(&["solve", "token-swap", "later.txt", "--brief"]).stdout, "5\n");
}
