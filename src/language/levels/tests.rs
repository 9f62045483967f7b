//! Level files as people have them, and what each is read as.

use itertools::Itertools;

use super::Draft;
use crate::language::spec::{Purpose, Spec};
use crate::text::source::Source;

fn spec(text: &str) -> Spec {
    let text = if text.contains(' ') { text.to_owned() } else { format!("use \"{text}\"") };
    let spec = Spec::load(&Source::new("spec.puz", &text), None);
    assert!(!spec.has_errors(), "{:?}", spec.diagnostics);
    spec
}

/// Each level as `name=row/row`, or `?`, and then the codes of its reports.
fn summary(spec: &Spec, drafts: Vec<Draft>) -> String {
    let level = |draft: Draft| {
        let name = draft.name.as_ref().map_or(String::new(), |name| format!("{name}="));
        let level = spec.level(draft, 1, Purpose::Moves);
        let rows = level.setup.map_or("?".to_owned(), |setup| spec.puzzle.draw(&setup.layout, &setup.start).join("/"));
        name + &rows + &level.diagnostics.iter().map(|report| format!(" [{}]", report.code.name())).join("")
    };
    drafts.into_iter().map(level).join(", ")
}

#[track_caller]
fn check(rules: &str, cases: &[(&str, &str)]) {
    let spec = spec(rules);
    let read = |file: &str| summary(&spec, super::find(&spec.puzzle, &Source::new("levels.txt", file)));
    let wrong = cases.iter().map(|&(file, wanted)| (file, read(file), wanted)).filter(|case| case.1 != case.2);
    let wrong =
        wrong.map(|(file, found, wanted)| format!("{file:?}\n   read as {found}\n  expected {wanted}")).join("\n");
    assert!(wrong.is_empty(), "\n{wrong}");
}

const TILES: &str = "1 2 3/. 5 6/4 7 8";

#[test]
fn a_comment_is_no_part_of_a_row_or_a_drawing() {
    check(
        "sliding-tiles",
        &[
            ("1 2 3\n0 5 6\n4 7 8 # this is the last row\n", TILES),
            ("1 2 3 // top\n# halfway\n0 5 6\n; 4 4 4\n4 7 8\n", TILES),
            ("# mine\n1 2 3\n# halfway\n0 5 6\n4 7 8\n", "mine=1 2 3/. 5 6/4 7 8"),
        ],
    );
    check(
        "lights-out",
        &[
            ("; 1\n111\n111\n", "1=111/111"),
            ("; 1\n11\n11\n; 2\n10\n01\n", "1=11/11, 2=10/01"),
            ("11\n# halfway\n10\n01\n", "11/10/01 [guessed]"),
            ("; wide\n1111\n1111\n; halfway\n1111\n1111\n", "wide=1111/1111/1111/1111 [guessed]"),
            ("111\n#11\n", "11=111 [guessed]"),
        ],
    );
    check(
        "sokoban",
        &[
            ("####\n#@ # ; the player\n; halfway\n#$.#\n", "####/#@ #/#$.#"),
            ("; 1\n#@$.#\n#####\n; 2\n# $.#\n#####\n", "1=#@$.#/##### [guessed], 2=? [requirement]"),
            ("\u{feff}; one\n#@$.#\n\u{feff}; two\n#@ $.#\n", "one=#@$.#, two=#@ $.#"),
        ],
    );
    check("king", &[("# a frame\n3 3 # its size\n# 4 4\noo. // top\n; next\noXX\n.XX\n", "a frame=oo./oXX/.XX")]);
    check("rush-hour", &[("; 1 AAoooooooooooooooooooooooooooooooooo 2\n", "")]);
}

#[test]
fn fields_blocks_rules_and_fences_are_text() {
    check(
        "sokoban",
        &[
            (":::::::::\n:: # : $ ::\n:::::::::\n\nPorch\n\n#@$.#\n", "Porch=#@$.#"),
            ("#@$.#\nTitle: Porch\nComment:\nA draft:\n#.$@#\nComment-End:\n\n#@ $.#\n", "Porch=#@$.#, #@ $.#"),
            ("Comment: short\n#@$.#\n\n#@ $.#\nComment:\n#@.$#\nComment-End:\n", "#@$.#, #@ $.#"),
            ("## A\n\n```text\n#@$.#\n```\n\n---\n\n## B\n\n```\n#@ $.#\n```\n", "A=#@$.#, B=#@ $.#"),
            ("#@$.#\n-----\n#@ $.#\n=====\n#@  $.#\n", "#@$.#, #@ $.#, #@  $.#"),
        ],
    );
    let letters = "piece Block \"a\"..\"z\" \"A\"..\"Z\"\nempty \" \"\nvoid \"#\"\nmove go: slide Block";
    check(
        letters,
        &[("Title: First go\n####\n#a #\n", "First go=####/#a #"), ("Go\n####\n#a #\n", "Go  /####/#a # [guessed]")],
    );
    check("tilt", &[("TET\nTE:\n", "? [unknown-glyph]")]);
}

#[test]
fn titles_stay_titles_and_moves_never_are() {
    check(
        "sokoban",
        &[
            ("A\n#@$.#\n\nB\n#@$.#\n\nPub\n#@$.#\n\nD\n#@$.#\n", "A=#@$.#, B=#@$.#, Pub=#@$.#, D=#@$.#"),
            ("B\n####\n#Pb#\n#B #\n", "B=####/#+$#/#* #"),
            ("#1\n#@$.#\n\n2. B\n#@$.#\n", "1=#@$.#, 2. B=#@$.#"),
            ("Porch\n#@$.#\nR\n\nYard\n#@ $.#\nSolution\nrR\n", "Porch=#@$.#, Yard=#@ $.#"),
            ("#@$.#\n\npush right at 1,2\n\n#@ $.#\n\nr2R\n\n#@$.#\n", "#@$.#, #@ $.#, #@$.#"),
            ("; a\n\n#@$.#\n\n; b\n\n#@ $.#\n; c\n\n#@$.#\n", "a=#@$.#, b=#@ $.#, c=#@$.#"),
            ("One\n#@$.#\nTwo\n#@ $.#\n", "One=#@$.#, Two=#@ $.#"),
        ],
    );
}

#[test]
fn a_bad_run_length_level_keeps_its_number() {
    check(
        "sokoban",
        &[
            ("|4#|#@$.|\n\n2(#-|)#@$.\n", "####/#@$., # /# /#@$."),
            ("5#|#@$.#\n6#|#@-$.#\n", "#####/#@$.#, ######/#@ $.#"),
            ("6#|#@-$,#\n\n5#|#@$.#|5\n\n2(#|@$.\n\n@$.", "? [unknown-glyph], ? [syntax], ? [syntax], @$."),
            (
                "99999999999999999999#|@$.\n\n@$.|9000000#\n\n9999(9999(#))\n\n@$.",
                "? [limit], ? [limit], ? [limit], @$.",
            ),
            ("2020-01-02\n3#|@$.", "2020-01-02=###/@$."),
        ],
    );
}

#[test]
fn a_size_line_is_no_row() {
    check(
        "sliding-tiles",
        &[
            ("3\n1 2 3\n0 5 6\n4 7 8\n", "3=1 2 3/. 5 6/4 7 8"),
            ("3 3\n\n1 2 3\n0 5 6\n4 7 8\n", TILES),
            ("3\n1 2 3 0 5 6 4 7 8\n", "3=1 2 3/. 5 6/4 7 8"),
            ("2\n1 2\n0 3\n2\n1 0\n3 2\n", "2=1 2/. 3, 2=1 ./3 2"),
            ("3 2\n1 2\n0 4\n3 5\n", "3 2=1 2/. 4/3 5"),
            ("3 2\n1 4\n0 5\n6 7\n", "3 2/1 4/. 5/6 7 [guessed]"),
            ("1 2 3 0 5 6 4 7 8\n", "1 2 3 . 5 6 4 7 8 [guessed]"),
        ],
    );
    check("pancakes", &[("4\n3142\n", "4=3142")]);
}

#[test]
fn a_board_of_an_unlikely_shape_draws_a_warning() {
    check(
        "sliding-tiles",
        &[
            ("1 2 3\n\n0 5 6\n4 7 8\n", "? [guessed] [requirement], . 5 6/4 7 8"),
            ("123\n056\n478\n", "478=? [guessed] [guessed] [requirement]"),
            ("7\n1 2 3\n0 5 6\n", "? [guessed] [uneven-rows]"),
            ("1 0 2\n", "1 . 2"),
        ],
    );
    check("pancakes", &[("312\n213\n", "312/213 [guessed]"), ("312\n\n213\n", "312, 213")]);
}

#[test]
fn a_spreadsheet_separates_cells_by_commas_semicolons_or_tabs() {
    check(
        "sliding-tiles",
        &[
            ("1,2,3\n0,5,6\n4,7,8\n", TILES),
            ("1;2;3\n;5;6\n4;7;8\n", TILES),
            ("1\t2\t3\n\t5\t6\n4\t7\t8\n", TILES),
            ("\"1\",\"2\",\"3\"\n\"0\",\"5\",\"6\"\n\"4\",\"7\",\"8\"\n", TILES),
            ("Small,,\n1,2,\n0,3,\n,,\n1,2,3\n0,x,5\n", "Small=1 2/. 3, ? [unknown-glyph]"),
        ],
    );
    check(
        "sokoban",
        &[
            ("#\t#\t#\t#\t\n#\t@\t$\t\t.\n", "####/#@$ ."),
            ("#####\n#@\t$.\n", "#####/#@ $."),
            ("###\n#,#\n@$.\n", "? [unknown-glyph]"),
        ],
    );
    check("king", &[("3,3,\no,o,.\no,X,X\n.,X,X\n", "3,3=oo./oXX/.XX")]);
}

#[test]
fn statements_and_packs_in_xml_are_read() {
    check(
        "pancakes",
        &[
            ("level \"hardest\": \"3142\" expect 4\n\n21\n", "hardest=3142, 21"),
            ("level: \"31\" expect\n  level: \"12\" with n = 1\nlevel: 3\n21", "? [syntax], ? [unknown-name], 21"),
        ],
    );
    check(
        "sokoban",
        &[
            ("    level \"far\": \"\"\"\n      ####\n      @$ .\n      \"\"\"\n      expect 2\n", "far=####/@$ ."),
            (
                "<?xml version=\"1.0\"?>\n<SokobanLevels><Level Id=\"a &amp; b\"><L> ##</L><L>@$.</L></Level>\n\
             <Level><L>&#64;$.</L></Level><Level/><Level><L>@$.</Level>",
                "a & b= ##/@$., @$., ? [uneven-rows], ? [syntax]",
            ),
        ],
    );
}

#[test]
fn an_argument_holds_what_a_file_could() {
    let typed = |rules: &str, argument: &str| {
        let spec = spec(rules);
        summary(&spec, super::typed(&spec.puzzle, "--board", argument, false))
    };
    assert_eq!(typed("rush-hour", "oooBoooooBooAAoBoooooooooooooooooooo"), "...B../...B../AA.B../....../....../......");
    assert_eq!(typed("sliding-tiles", "1,2,3\\n0,5,6\\n4,7,8 # last"), TILES);
    assert_eq!(typed("king", "3 3\\noo.\\noXX\\n.XX"), "oo./oXX/.XX");
    assert_eq!(typed("tilt", "level \"a\": \"TE\\nET\""), "a=TE/ET");
    assert_eq!([typed("tilt", "TE\n\nET"), typed("sokoban", "@$. ")], ["TE/ET", "@$. "]);
}

#[test]
fn a_byte_that_is_not_utf8_is_an_error_only_in_a_drawing() {
    let (spec, file) = (spec("sokoban"), b"Author: Ren\xe9e\n#@$.#\n\n#@\xa0$.#\n");
    let source = Source::read("levels.txt", &file[..], None).unwrap();
    assert_eq!(summary(&spec, super::find(&spec.puzzle, &source)), "#@$.# [unreadable-byte], ? [encoding]");
}

#[test]
fn a_borrowed_spelling_gives_way() {
    let spec = spec("use \"sokoban\"\npiece Post \"p\"\nglyph \"B\" = Wall");
    let drafts = super::find(&spec.puzzle, &Source::new("levels.txt", "Bp@b.\n"));
    assert_eq!(summary(&spec, drafts), "#p@$.");
}

#[test]
fn a_line_that_touches_a_drawing_and_may_be_a_row_is_not_dropped_in_silence() {
    check(
        "sliding-tiles",
        &[
            ("1 2 3\n0 5 6\n4 7 8#the gap is above\n", TILES),
            ("1 2 3\n0 5 6\n4 7 8(last row of the board)\n", "4 7 8(last row of the board)=1 2 3/. 5 6 [guessed]"),
            ("Start: 1 2 3\n0 5 6\n4 7 8\n", ". 5 6/4 7 8 [guessed]"),
            ("Solution: 4 7 8\n1 2 3\n0 5 6\n4 7 8\n", TILES),
            ("1 2 3\n0 5 6\n478\n", "478=1 2 3/. 5 6 [guessed]"),
        ],
    );
    check(
        "lights-out",
        &[("101//top row\n010\n", "101/010"), ("101\n010<-press here\n", "010<-press here=101 [guessed]")],
    );
    check(
        "lights-out",
        &[
            ("10 is the top\n01\n", "10 is the top=01 [guessed]"),
            ("1O1 is lit\n010\n010\n", "1O1 is lit=010/010 [guessed]"),
        ],
    );
    check("sokoban", &[("#####\n#@$.#\n##### that was the porch\n", "that was the porch=#####/#@$.# [guessed]")]);
}

#[test]
fn a_bundled_spec_refuses_a_board_that_was_misread() {
    const REFUSED: &str = "? [requirement]";
    check(
        "sliding-tiles",
        &[
            ("1 2 3 0 5 6 4 7 8\n1 2 3 4 5 6 7 0 8\n", REFUSED),
            ("0,1,2\n1,2,3\n0,5,6\n4,7,8\n", REFUSED),
            ("1 2 3 4\n5 6 7 8\n\n9 10 0 11\n13 14 15 12\n", "? [requirement],  9 10  . 11/13 14 15 12"),
            ("2 0\n0 7\n", "2 ./. 7"),
        ],
    );
    check("rush-hour", &[("......\n...A..\nXX.A..\n......\n......\n......\n", REFUSED)]);
    check("rush-hour", &[("XX.\n...\nAA.\n", "XX./.../AA.")]);
    check("sokoban-pushes", &[("#@B .#", REFUSED), ("#pb ..#", "#@$ ..#"), ("#@*#", "#@*#")]);
    check("teleports", &[("@.\n..\n\n..\n.>\n", "@./.., ? [requirement]")]);
}

#[test]
fn an_ellipsis_is_no_level() {
    check("sokoban", &[("A word first\n...\nand that was all\n\n1\n#@$.#\n", "1=#@$.#"), ("...\n\n#@$.#\n", "#@$.#")]);
    check("sokoban", &[("We go on\n. . .\nand on\n--\n\n#@$.#\n", "and on=#@$.#")]);
    check("klotski", &[("We go on\n...\n\nXX.\n...\n", "We go on=XX./...")]);
    check("piece Dot \"o\"", &[("...\n\n.o.\n", "..., .o.")]);
}

#[test]
fn bytes_are_read_as_their_file_says() {
    let spec = spec("sokoban");
    let read = |file: &[u8]| {
        let source = Source::read("levels.txt", file, None).map_err(|mistake| mistake.code.name())?;
        Ok(summary(&spec, super::find(&spec.puzzle, &source)))
    };
    let pack = b"<?xml version='1.0' encoding='ISO-8859-1'?><Level Id='Fa\xe7ade'><L>#@$.#</L></Level>";
    assert_eq!(read(pack), Ok("Façade=#@$.#".to_owned()));
    assert_eq!(read(b"<Level Id='Porch'>\n<L>#@$.#</L>\n</Level>"), Ok("Porch=#@$.#".to_owned()));
    assert_eq!(read(b"###\r\r\n@$.\r\r\n"), Ok("###/@$.".to_owned()));
    assert_eq!(read(b"\xff\xfe@\0$\0.\0"), Ok("@$.".to_owned()));
    assert_eq!(read(b"@\0$\0.\0"), Err("encoding"));
}
