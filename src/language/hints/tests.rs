//! Each line of `tests/specs/mistakes.txt` draws one report, whose fix makes the text that the line gives.

use super::habits::HABITS;
use crate::language::spec::Spec;
use crate::text::diagnostic::{Diagnostic, edited};
use crate::text::source::Source;

fn reports(text: &str) -> Vec<Diagnostic> {
    let spec = Spec::load(&Source::new("mistake.puz", text), None);
    let mut all = spec.all_diagnostics(&spec.own_levels());
    all.retain(|report| !report.message.ends_with("` is never used"));
    all
}

/// What is amiss with a case, if anything is.
fn fault(prelude: &str, case: &str) -> Option<String> {
    let case = case.replace('⏎', "\n");
    if let Some(right) = case.strip_suffix(" ✓") {
        return reports(&format!("{prelude}{right}\n")).first().map(|report| format!("{right}: {}", report.message));
    }
    let (wrong, expected) = case.split_once(" ⟶ ").or(case.split_once(" ⇢ ")).unwrap();
    let found = reports(&format!("{prelude}{wrong}\n"));
    let words = |report: &Diagnostic| format!("{}; {}", report.message, report.help.clone().unwrap_or_default());
    let [report] = &found[..] else {
        return Some(format!("{wrong}: {:?}", found.iter().map(words).collect::<Vec<_>>()));
    };
    if case.contains(" ⇢ ") {
        return (!words(report).contains(expected)).then(|| format!("{wrong}: {}", words(report)));
    }
    let source = &report.span().unwrap().source;
    let mended = edited(&source.span(0..source.text.len()), &report.fix);
    match reports(&mended).first() {
        _ if mended != format!("{prelude}{expected}\n") => {
            Some(format!("{wrong}: became {:?}; {}", &mended[prelude.len()..], words(report)))
        }
        left => left.map(|left| format!("{wrong}: then {}", words(left))),
    }
}

#[test]
fn each_mistake_draws_one_report_whose_fix_mends_it() {
    let (prelude, cases) = include_str!("../../../tests/specs/mistakes.txt").split_once("---\n").unwrap();
    let cases = cases.lines().filter(|line| !line.is_empty() && !line.starts_with("## "));
    let faults: Vec<String> = cases.filter_map(|case| fault(prelude, case)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_habit_names_only_what_it_matches() {
    assert!(HABITS.len() > 100);
    let (mut names, table) = (Vec::new(), include_str!("habits.txt").lines().filter(|line| !line.starts_with('#')));
    let names_in = |text: &'static str| {
        let parts = text.split('$').skip(1).map(|part| part.trim_start_matches('('));
        parts.map(|part| part.split(|c: char| !c.is_alphanumeric()).next().unwrap()).filter(|name| !name.is_empty())
    };
    for line in table {
        let (pattern, template) =
            if line.starts_with(['?', ';']) { ("", line) } else { line.split_once('⟶').unwrap_or((line, "")) };
        if line.starts_with(' ') {
            names = names_in(pattern).collect();
        }
        assert!(names_in(template).all(|used| names.contains(&used.trim_end_matches('x'))), "{line}");
    }
}

#[test]
fn a_goal_from_the_command_line_gets_hints_too() {
    let spec = Source::new("a.puz", "use \"sokoban\"");
    let found = Spec::load(&spec, Some(&Source::new("--goal", "len(Box) == 1"))).diagnostics;
    assert_eq!(found[0].help.as_deref(), Some("write `count(Box) == 1`"));
}

#[test]
fn a_spec_may_have_as_many_labels_as_the_limit_says() {
    for kind in ["piece", "floor"] {
        let is_refused = |count| {
            let text = format!("grid words\n{kind} Many 1..{count}\n{kind} Last");
            Spec::load(&Source::new("a.puz", &text), None).has_errors()
        };
        assert_eq!([is_refused(64_999), is_refused(65_000)], [false, true]);
    }
}

#[test]
fn only_the_first_misspelt_names_are_compared_with_all_others() {
    let text: String = (0..300).map(|n| format!("counter count{n} 0..1\nmove m{n}: set cuont{n} = 1\n")).collect();
    let found = Spec::load(&Source::new("a.puz", &text), None).diagnostics;
    assert_eq!((found.len(), found.iter().filter(|mistake| !mistake.fix.is_empty()).count()), (300, 100));
}
