//! `start` and bodies in the commands that do more than search.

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
