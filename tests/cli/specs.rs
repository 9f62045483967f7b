//! The bundled specs, and the small ones under `tests/specs` that pin the language's meaning.

use serde_json::Value;

use crate::common::{Sandbox, files_in, project};

fn bundled_names() -> Vec<String> {
    files_in("specs", "puz").iter().map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned()).collect()
}

#[test]
fn every_file_in_specs_is_bundled_and_introduced() {
    let listed = Sandbox::new().puz(&["list", "--json"]).records();
    let mut names = bundled_names();
    names.sort();
    assert_eq!(listed.iter().map(|spec| spec["name"].as_str().unwrap()).collect::<Vec<_>>(), names);
    assert!(listed.iter().all(|spec| spec["summary"].as_str().unwrap().ends_with('.')));
    let table = std::fs::read_to_string(project("docs/specs.md")).unwrap();
    assert!(names.iter().all(|name| table.contains(&format!("`{name}`"))));
}

#[test]
fn bundled_specs_meet_their_expectations_without_a_warning() {
    for name in bundled_names() {
        assert!(std::fs::read_to_string(project(&format!("specs/{name}.puz"))).unwrap().contains("expect "), "{name}");
        let run = Sandbox::new().puz(&["test", &name, "--deny-warnings"]);
        assert_eq!(run.status, 0, "{name}: {run:#?}");
    }
}

/// The figures in `expected.jsonl` come from an independent implementation of the language.
#[test]
fn corners_and_shortcut_traps_give_the_independent_answers() {
    let (sandbox, rows) = (Sandbox::new(), std::fs::read_to_string(project("tests/specs/expected.jsonl")).unwrap());
    for row in rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (spec, level) = (project("tests/specs").join(row["spec"].as_str().unwrap()), row["level"].to_string());
        for (command, flags) in [("solve", &[][..]), ("explore", &["--graph"])] {
            let Some(wanted) = row[command].as_object() else { continue };
            let mut found = sandbox
                .puz(&[&[command, spec.to_str().unwrap(), "--level", &level, "--json"], flags].concat())
                .records()
                .remove(0);
            found["moves"] = found["moves"].as_array().map(Vec::len).into();
            wanted.iter().for_each(|(field, value)| {
                assert_eq!(found[field], *value, "{field} of {command} {spec:?} level {level}")
            });
        }
    }
}

#[test]
fn shortcut_traps_meet_their_expectations() {
    for name in [
        "pushes-corral",
        "pushes-tables",
        "pushes-tables-pull",
        "survey-rigid-stays",
        "walks-after-quiet",
        "walks-after-stirred",
    ] {
        let spec = project(&format!("tests/specs/shortcuts/{name}.puz"));
        let run = Sandbox::new().puz(&["test", spec.to_str().unwrap()]);
        assert_eq!(run.status, 0, "{name}: {run:#?}");
    }
}

#[test]
fn corners_need_the_moves_that_they_say() {
    for name in ["expect-moves", "without-twice"] {
        let run = Sandbox::new().puz(&["test", project(&format!("tests/specs/corners/{name}.puz")).to_str().unwrap()]);
        assert_eq!(run.status, 0, "{name}: {run:#?}");
    }
}

#[test]
fn the_walks_of_a_maze_are_measured_by_its_corridors() {
    let spec = "piece Hero \"@\"\npiece Key \"k\"\nvoid \"#\"\nmove walk: slide Hero\nmove take: [Hero Key] -> [. Hero]\ngoal no(Key)";
    let (hall, teeth) = (".".repeat(20), format!("{}\n", ".#".repeat(10)).repeat(30));
    let comb = format!("@{}\n{teeth}{}", &hall[1..], "k#".repeat(10));
    let run = Sandbox::new().write("comb.puz", spec).puz(&["comb.puz", "--board", &comb, "--brief", "--verbose"]);
    assert_eq!((run.stdout.trim(), run.stderr.contains("each corridor")), ("607", true), "{run:#?}");
}

#[test]
fn a_renamed_and_reworded_king_is_compressed_too() {
    let frame = format!("##{0}\n##{0}\n{1}__{0}", "p".repeat(28), format!("{}\n", "p".repeat(30)).repeat(27));
    let spec = "piece Boss \"#\" rigid\npiece Clerk \"p\"\nempty \"_\"\nmove shuffle: [Clerk .] -> [. Clerk]\nmove stride: slide Boss\ngoal Boss at (29, 29)";
    let run = Sandbox::new().write("office.puz", spec).puz(&[
        "office.puz",
        "--board",
        &frame,
        "--brief",
        "--verbose",
        "--max-states",
        "5000",
    ]);
    assert_eq!((run.status, run.stderr.contains("walk compression: yes")), (0, true), "{run:#?}");
}

#[test]
fn unsolvable_levels_say_why() {
    let reason =
        |arguments: &[&str]| Sandbox::new().puz(arguments).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        reason(&["sliding-tiles", "--board", "1 2 3 4\n5 6 7 8\n9 10 11 12\n13 15 14 ."])
            .contains("odd number of exchanges")
    );
    assert!(
        reason(&["string-swap", "--board", "aab_", "--target", "abb_"])
            .contains("is 1 at the start and no move changes it, but the goal needs 2")
    );
    assert!(reason(&["lights-out", "--board", "1000\n0000\n0000\n0000"]).contains("Parity: count"));
    assert!(reason(&["sokoban", "--board", "#####\n#$ @#\n#  .#\n#####"]).contains("`push`"));
}
