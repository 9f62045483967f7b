//! Every code's examples and report, and the mistakes that must be refused.

use crate::common::{PUZ, Run, Sandbox, files_in, project};

/// Runs the first fenced block of a part of `docs/errors.md`.
fn run_example(part: &str) -> Run {
    let (info, body) = part.split("```").nth(1).unwrap().split_once('\n').unwrap();
    let sandbox = Sandbox::new();
    if info.starts_with("puz") {
        return sandbox.write("example.puz", body).puz(&["explore", "example.puz"]);
    }
    let output = sandbox.command("sh").args(["-c", &format!("puz() {{ '{PUZ}' \"$@\"; }}\n{body}")]).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn codes_in(report: &str) -> Vec<&str> {
    report
        .lines()
        .filter_map(|line| line.strip_prefix("error[").or(line.strip_prefix("warning["))?.split(']').next())
        .collect()
}

#[test]
#[cfg(unix)]
fn every_code_has_a_wrong_and_a_right_example() {
    let manual = std::fs::read_to_string(project("docs/errors.md")).unwrap();
    let sections: Vec<(&str, &str)> =
        manual.split("\n## ").skip(1).map(|section| section.split_once('\n').unwrap()).collect();
    let list = Sandbox::new().puz(&["explain"]).stdout;
    let listed: Vec<&str> = list.lines().map(|line| line.split_once("  ").unwrap().0).collect();
    assert_eq!(sections.iter().map(|section| section.0).collect::<Vec<_>>(), listed);
    for (code, text) in sections {
        assert!(Sandbox::new().puz(&["explain", code]).stdout.contains(text.trim().lines().next().unwrap()));
        // No input is known to cause this one.
        if code == "internal" {
            continue;
        }
        let (wrong, right) = text.split_once("\nWrong:").unwrap().1.split_once("\nRight:").unwrap();
        let (wrong, right) = (run_example(wrong), run_example(right));
        assert!(
            codes_in(&wrong.stderr).contains(&code) && codes_in(&wrong.stderr).iter().all(|found| *found == code),
            "{code}: {wrong:#?}"
        );
        assert_eq!((right.status, codes_in(&right.stderr)), (0, vec![]), "{code}: {right:#?}");
        insta::assert_snapshot!(code, wrong.stderr);
    }
}

#[test]
fn invalid_specs_are_refused_at_their_place() {
    let reports = files_in("tests/specs/invalid", "puz").into_iter().map(|path| {
        let name = path.file_name().unwrap().to_str().unwrap();
        let run = Sandbox::new().write(name, std::fs::read(&path).unwrap()).puz(&["explore", name]);
        assert_eq!((run.status, run.stderr.contains(name)), (2, true), "{run:#?}");
        run.stderr
    });
    insta::assert_snapshot!(reports.collect::<String>());
}

#[test]
fn independent_mistakes_come_together_and_without_echoes() {
    let spec = "piece Player \"@\"\npeice Box \"$\"\nmove a: [Playr .] -> [. Playr]\nmove b: [Player Box . -> [. Player Box]\n\
                move c: slide Player\nthen slide Box\ngoal count(Box) = 1\nlevel:\n@$.\n...\n";
    let found = Sandbox::new().write("a.puz", spec).puz(&["check", "a.puz", "--json"]).records();
    let places: Vec<_> =
        found.iter().map(|record| (record["line"].as_u64().unwrap(), record["code"].as_str().unwrap())).collect();
    assert_eq!(
        places,
        [
            (2, "unknown-statement"),
            (3, "unknown-name"),
            (4, "unclosed"),
            (6, "indentation"),
            (7, "syntax"),
            (9, "syntax")
        ]
    );
}

#[test]
fn underlines_stand_under_their_text_in_any_script() {
    let spec = "piece রাজা \"👨‍👩‍👧\"\npiece 兵 \"🟥\"\nmove চাল: [রাজা 兵 Pwan] -> [. রাজা 兵]\nlevel: \"👨‍👩‍👧🟥🟦\"\n";
    insta::assert_snapshot!(Sandbox::new().write("a.puz", spec).puz(&["check", "a.puz"]).stderr);
}

#[test]
fn hostile_input_gets_a_short_and_harmless_refusal() {
    let groups: String = (0..2000).map(|nth| format!("group G{nth} = G{}\n", nth + 1)).collect();
    let specs = [
        format!("goal {}1{} == 1", "(".repeat(100_000), ")".repeat(100_000)),
        format!("goal {}nothing == 1", "1 + ".repeat(300_000)),
        format!("goal {}1 == nothing", "not ".repeat(19_000)),
        format!("piece P \"P\"\nlevel: \"{}!\"", ".".repeat(200_000)),
        format!("piece P \"P\"\nlevel: \"99999999999P|{}P\"", "9(".repeat(50)),
        "piece T 1..9999999999".to_owned(),
        "piece P \"P\"\nlevel \"\u{1b}]0;x\u{7}\": \"\u{1b}[2J\u{202e}\"".to_owned(),
        format!("piece G2000 \"g\"\n{groups}"),
    ];
    for spec in specs {
        let run = Sandbox::new().write("a.puz", &spec).puz(&["explore", "a.puz"]);
        let output = run.stdout + &run.stderr;
        assert_eq!(
            (run.status, output.len() < 6000, output.contains(['\u{1b}', '\u{7}', '\u{202e}'])),
            (2, true, false),
            "{output}"
        );
    }
}

#[test]
fn warnings_fail_only_when_denied() {
    let sandbox = Sandbox::new();
    sandbox.write("a.puz", "use \"sokoban\"\ncounter idle 0..1\nlevel: \"@$.\"");
    for command in ["check", "solve"] {
        assert_eq!(
            [sandbox.puz(&[command, "a.puz"]).status, sandbox.puz(&[command, "a.puz", "--deny-warnings"]).status],
            [0, 2]
        );
    }
}

/// What was typed when the language was tried as a new user would.
#[test]
fn natural_slips_get_a_hint_that_fits() {
    let base = "piece Hero \"@\"\npiece Box \"$\"\nfloor Mark \"x\"\nmove walk: slide Hero\ngoal all(Box on Mark)\n";
    for (line, hint) in [
        ("move push: [Hero Box empty] -> [empty Hero Box]", "an empty cell is `.`"),
        ("move push: [Hero Box x] -> [. Hero Box]", "write `. on Mark`"),
        ("piece Wall = \"#\"", "leave out the `=`"),
        ("piece Slab \"S\" 2x2", "write `rigid 2x2`"),
        ("counter n = 3", "give its range first"),
        ("counter n 0..3\nmove tick: set n += 1", "write `n = n + …`"),
        ("move both: slide Hero, Box", "join pieces with `|`"),
        ("move both: slide Hero or Box", "join pieces with `|`"),
        ("move shove: slide Box cost 1.5", "numbers are whole"),
        ("move shove cost 2: slide Box", "`cost` goes at the end"),
        ("move shove: slide Box cost if some(Box) then 2 else 1", "a `move` for each cost"),
        ("move shove: slide Box any distance cost distance", "name its end"),
        ("counter n 0..3\nmove eat: [Hero Box] -> [. Hero] if n < 1 set n = n + 1", "`set` goes before `if`"),
        ("counter n 0..3\nafter set n = n + 1", "end each move with `then set"),
        ("goal Hero at Mark", "`some(Hero on Mark)`"),
        ("move two: [Hero .] -> [. Hero]\n  [Box .] -> [. Box]", "write a second `move`"),
        ("move push: [\"@$.\"] -> [\".@$\"]", "one glyph to a cell"),
        ("goal \"..@$\"", "`board == "),
        ("level: \"@$.x\" target \"..@$\"", "write `goal board == target`"),
        ("level: \"\"\"\n  @$.x // top\n  \"\"\"", "a drawing holds no comments"),
    ] {
        let spec = format!("{base}{line}\nlevel: \"@$.x\"");
        let found = Sandbox::new().write("a.puz", spec).puz(&["check", "a.puz", "--json"]).records();
        assert!(
            found.first().is_some_and(|first| first["help"].as_str().unwrap().contains(hint)),
            "{line}: {found:#?}"
        );
    }
}

#[test]
fn slips_on_the_command_line_point_at_the_fix() {
    let sandbox = Sandbox::new();
    sandbox
        .write("levels.txt", "@$.\n")
        .write("ice.puz", "piece P \"P\"\nmove skid: slide P until blocked\nlevel: \"P..\"");
    let calls: [(&[&str], &str); 7] = [
        (&["solve", "levels.txt", "sokoban"], "the spec comes first"),
        (&["apply", "sokoban", "right"], "--moves 'right'"),
        (&["solve", "king", "--level", "1-3"], "`1..3`"),
        (&["--brief", "solve", "king"], "the command comes before"),
        (&["explain", "shape"], "`shape-mismatch`"),
        (&["apply", "ice.puz", "--moves", "skid right to 1,3"], "leave out `to`"),
        (&["solve", "king", "--level", "5", "--svg", "long.svg"], "6,808 boards"),
    ];
    for (arguments, hint) in calls {
        let run = sandbox.puz(arguments);
        assert!(run.status != 0 && run.stderr.contains(hint), "{arguments:?}: {run:#?}");
    }
}
