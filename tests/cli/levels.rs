//! Level files as people save and distribute them.

use crate::common::{Run, Sandbox};

const FRAMES: &str = "3 3\noo.\noXX\n.XX\n3 3\nXXo\nXX.\no.o\n3 5\n.o*XX\noooXX\noooo.\n0 0\n";

fn brief(spec: &str, levels: impl AsRef<[u8]>) -> Run {
    Sandbox::new().write("levels.txt", levels).puz(&["solve", spec, "levels.txt", "--brief"])
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

fn savings(text: &str) -> Vec<Vec<u8>> {
    let texts = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', "\r\r\n"),
        format!("\u{feff}{text}"),
        text.trim_end().to_owned(),
        text.replace('\n', "  \n"),
        text.lines().map(|line| format!("    {line}\n")).collect(),
        format!("\n\n{text}\n\n"),
    ];
    let wide =
        [utf16(&format!("\u{feff}{text}"), u16::to_le_bytes), utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)];
    texts.into_iter().map(String::into_bytes).chain(wide).collect()
}

#[test]
fn the_way_a_level_file_was_saved_changes_nothing() {
    let more = [
        FRAMES.replace(' ', "\t"),
        FRAMES.replace("0 0\n", ""),
        format!("Sample Input\n{FRAMES}"),
        FRAMES.replace('\n', "\n\n"),
    ];
    for saved in savings(FRAMES).into_iter().chain(more.map(String::into_bytes)) {
        let run = brief("king", &saved);
        assert_eq!((run.words(), &*run.stderr), (vec!["11", "0", "-1"], ""), "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn the_way_a_spec_was_saved_changes_nothing() {
    let spec = "piece Caf\u{e9} \"\u{e9}\"\nmove go:\n  slide Cafe\u{301}\ngoal Caf\u{e9} at (2, 2)\nlevel: \"\"\"\n  e\u{301}.\n  ..\n  \"\"\"\n";
    for saved in savings(spec).into_iter().chain([spec.replace("\n  ", "\n\t").into_bytes()]) {
        let run = Sandbox::new().write("a.puz", &saved).puz(&["a.puz", "--brief"]);
        assert_eq!((run.words(), &*run.stderr), (vec!["2"], ""), "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn the_other_letter_case_is_read_with_one_warning_unless_it_is_ambiguous() {
    let run = brief("king", FRAMES.replace('o', "O").replace('X', "x"));
    assert_eq!((run.words(), run.stderr.matches("warning[").count()), (vec!["11", "0", "-1"], 1));
    assert_eq!(brief("rush-hour", "aaOO\nOObb\n").status, 2);
}

#[test]
fn a_bad_level_spoils_only_itself() {
    for (good, bad) in [
        ("XXo\n", "XX!\n"),
        ("XXo\n", "XX\n"),
        ("XXo\n", "XX.\n"),
        ("XXo\n", ""),
        ("o.o\n", "o.o\nooo\n"),
        ("3 3\nXXo", "3 x\nXXo"),
        ("XXo\n", "abc\n"),
    ] {
        let run = brief("king", FRAMES.replacen(good, bad, 1));
        assert_eq!(
            (run.status, run.words(), run.stderr.contains("levels.txt")),
            (2, vec!["11", "?", "-1"], true),
            "{bad:?}: {run:#?}"
        );
    }
    let row = "2 ooooooooBoooAABooooooooooooooooooooo 9\n";
    assert_eq!(brief("rush-hour", format!("{}{row}", row.replacen("oo", "o", 1))).words(), ["?", "2"]);
    assert_eq!(brief("string-swap", "ab_\n_ab\na!_\n_ab\nab_\nab_\n").words(), ["2", "?", "0"]);
}

#[test]
fn a_mistyped_row_is_never_taken_for_a_title() {
    for rows in
        ["#####\n#@$x#\n#####", "##=##\n#@$.#\n#####", "#####\n#@$.#\nH####", "#####\nhello\n#@$.#\n#####", "#@$,#"]
    {
        let run = brief("sokoban", format!("{rows}\n\n#@$.#\n"));
        assert_eq!((run.words(), run.stderr.contains("unknown-glyph")), (vec!["?", "1"], true), "{rows}");
    }
    let run = Sandbox::new().write("grid.txt", "abc\nTET\n").puz(&["check", "tilt", "grid.txt"]);
    assert!(run.stderr.contains("read as a title"), "{run:#?}");
}

#[test]
fn levels_take_their_names_from_the_titles_beside_them() {
    let packs = [
        "; A pack\n; by nobody in particular\n;\n; one\n\n#@$.#\n\n; two\n\n#@$ .#\n",
        "Some prose about the pack, which is long.\n\n#@$.#\n; one\n\n#@$ .#\n; two\n",
        ";first.xsb\n#@$.#\nTitle: one\nAuthor: none\n\n;second.xsb\n#@$ .#\nTitle:two",
        "; one\n#@$.#\n; two\n#@$ .#\n",
    ];
    for pack in packs {
        let found = Sandbox::new().write("pack.txt", pack).puz(&["sokoban", "pack.txt", "--json"]).records();
        let levels: Vec<_> =
            found.iter().map(|record| (record["name"].as_str().unwrap(), record["cost"].as_u64().unwrap())).collect();
        assert_eq!(levels, [("one", 1), ("two", 2)], "{pack}");
    }
}

#[test]
fn other_forms_of_level_are_read() {
    assert_eq!(brief("sokoban", "6#|#@$-.#|6#\n\n7#\n#@$2-.#\n7#\n").words(), ["2", "3"]);
    assert_eq!(brief("king", "oo.\noXX\n.XX\n").words(), ["11"]);
    assert_eq!(brief("rush-hour", "ooooooooBoooAABooooooooooooooooooooo\n").words(), ["2"]);
    assert_eq!(brief("rush-hour", "..B...\n..B...\nAA....\n......\n......\n......\n\n....\nAA..\n").status, 2);
    assert_eq!(brief("string-swap", "aba_a _baaa\n").words(), ["2"]);
    let sandbox = Sandbox::new();
    sandbox
        .write("a.puz", "use \"sliding-tiles\"\ninput counted _ board(2, 2)")
        .write("levels.txt", "2\n 1  1 2 0 3\n 2  1 2 3 0\n");
    assert_eq!(sandbox.puz(&["a.puz", "levels.txt", "--brief"]).words(), ["1", "0"]);
}

#[test]
fn levels_are_picked_by_number_range_and_name() {
    let sandbox = Sandbox::new();
    sandbox.write("pack.txt", "; one\n@$.\n\n; two\n@$ .\n\n; three\n@$  .\n");
    let picked = |level| sandbox.puz(&["sokoban", "pack.txt", "--brief", "--level", level]);
    assert_eq!([picked("2").stdout, picked("2..3").stdout, picked("Three").stdout], ["2\n", "2\n3\n", "3\n"]);
    assert!(
        picked("thre3").stderr.contains("did you mean `three`") && picked("4").status == 2 && picked("0").status == 2
    );
}

#[test]
fn a_level_in_other_glyphs_is_not_passed_over_in_silence() {
    let run = Sandbox::new().puz_reading("TE\nET\n\nxo\nox\n\nTT\nEE\n", &["explore", "tilt", "-", "--json"]);
    assert!(run.records().len() == 2 && run.stderr.contains("look like a level"), "{run:#?}");
    let run = Sandbox::new().puz_reading("OO.\nOKK\n.KK\n", &["solve", "king", "-"]);
    assert!(run.stderr.contains("`K` is not a glyph") && !run.stderr.contains("title"), "{run:#?}");
}

#[test]
fn a_size_line_displaces_no_title() {
    for (spec, file, names) in [
        ("sokoban", "; Easy one\n5 3\n#####\n#@$.#\n#####\n", "Easy one"),
        ("sokoban", "; Ragged\n\n6x3\n\n#####\n#@$.##\n#####\n", "Ragged"),
        ("sliding-tiles", "# A\n2\n1 2\n. 3\n\n# B\n2x2\n1 2 . 3\n\n2\n1 .\n3 2\n", "A, B, 2"),
        ("sliding-tiles", "; Set\n\n; 2\n1 2\n. 3\n", "2"),
        ("king", "; first\n2\noo.\noXX\n.XX\n\n; second\n3\noo.\noXX\n.XX\n", "2, 3"),
    ] {
        let run = Sandbox::new().write("levels.txt", file).puz(&["solve", spec, "levels.txt", "--json"]);
        let records = run.records();
        let found: Vec<&str> = records.iter().map(|record| record["name"].as_str().unwrap_or("?")).collect();
        assert_eq!(found.join(", "), names, "{run:#?}");
    }
}
