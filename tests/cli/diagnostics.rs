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

#[test]
fn a_warning_of_many_levels_is_said_once_with_their_count() {
    let sandbox = Sandbox::new();
    let rules = "piece Stone \"o\"\nmove push: slide Stone\nafter down slide all Stone\ngoal Stone at (2, 2)\n";
    sandbox.write("a.puz", rules).write("levels.txt", "..\no.\n\n".to_owned() + &"o.\n..\n\n".repeat(30));
    for command in ["check", "solve"] {
        let report = sandbox.puz(&[command, "a.puz", "levels.txt"]).stderr;
        assert_eq!((codes_in(&report), report.contains("the first of 30 levels")), (vec!["unsettled-start"], true));
    }
}

#[test]
fn excerpts_show_their_lines_as_they_are() {
    let report = |text: &str| Sandbox::new().write("a.puz", text).puz(&["check", "a.puz"]).stderr;
    for between in 1..6 {
        let remarks: String = (0..between).map(|nth| format!("// remark {nth}\n")).collect();
        let text = format!("// top\npiece Box \"B\"\n{remarks}piece Box \"X\"\n");
        let report = report(&text);
        let shown = report
            .lines()
            .filter_map(|line| line.split_once(" │"))
            .filter_map(|(number, line)| Some((number.trim().parse::<usize>().ok()?, line.trim())));
        assert!(
            shown.clone().count() > 3 && shown.clone().all(|(number, line)| text.lines().nth(number - 1) == Some(line)),
            "{report}"
        );
    }
    let rule = "piece Box \"B\"\nmove idle:\n  [Box . /\n   . .] ->\n  [Box  . /\n   . .  ]\n";
    assert!(rule.lines().skip(1).all(|line| report(rule).contains(line)), "{}", report(rule));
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
