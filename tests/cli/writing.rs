//! No command that writes loses anything of the user's.

use std::io::Read;
use std::process::Stdio;

use crate::common::{PUZ, Sandbox};

const PACK: &str = "; one\n#@$ .#\n\n; two\n#@$  .#\n";
const SHOVE: [&str; 6] = ["apply", "tilt", "--board", "TE", "--moves=right", "--output"];

#[test]
fn of_two_writes_at_once_each_is_kept_or_refused() {
    for _ in 0..10 {
        let sandbox = Sandbox::new();
        sandbox.write("pack.txt", PACK);
        let start = |level| {
            let arguments = ["apply", "sokoban", "pack.txt", "--moves", "r", "--write", "--level", level];
            sandbox.command(PUZ).args(arguments).stderr(Stdio::null()).spawn().unwrap()
        };
        let successes = ["1", "2"].map(start).map(|mut run| usize::from(run.wait().unwrap().success()));
        let edits = sandbox.read("pack.txt").matches("# @$").count();
        assert!(edits > 0 && edits == successes.iter().sum::<usize>());
    }
}

const DRAWINGS: [[&str; 3]; 4] = [
    ["solve", "jugs", "--svg"],
    ["explore", "jugs", "--html"],
    ["explore", "jugs", "--dot"],
    ["explore", "jugs", "--graphml"],
];

#[test]
fn what_someone_else_wrote_is_replaced_only_by_force() {
    let (sandbox, many_rows) = (Sandbox::new(), "TE\n".repeat(400_000) + "mine\n");
    // Two boards, parted just where the part that is read as one ends, or beyond that.
    let [parted, spaced] = [(349_525, "\n"), (400_000, "  \n")].map(|(rows, gap)| "TE\n".repeat(rows) + gap + "ET\n");
    let texts = [
        PACK,
        "5#|#@$.#|5#\n6#|#@-$.#|6#\n",
        "use \"tilt\"\n",
        "Things to try\n",
        "; my best\nTE\n",
        "TE // my best\n",
        "TE\n\nET\n",
        &many_rows,
        &parted,
        &spaced,
        "<?xml version=\"1.0\"?>\n<SokobanLevels/>\n",
        "<!doctype html>\n<h1>My page</h1>\n</html>\n",
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"1\"><g>\n</g>\n</svg>\n",
        "digraph states {\n  a -> b;\n}\n",
    ];
    for call in [&SHOVE[..], &DRAWINGS[0], &DRAWINGS[1]] {
        for text in texts {
            let run = sandbox.write("mine", text).puz(&[call, &["mine"]].concat());
            assert!(run.status == 2 && run.stderr.contains("--force") && sandbox.read("mine") == text, "{run:#?}");
        }
        assert_eq!(sandbox.puz(&[call, &["mine", "--force"]].concat()).status, 0);
        assert_ne!(sandbox.read("mine"), texts[13]);
    }
    sandbox.write("mine.puz", "notes");
    assert_eq!([&["new", "mine"][..], &["new", "mine", "--force"]].map(|call| sandbox.puz(call).status), [2, 0]);
}

#[test]
fn what_puz_would_have_written_is_replaced() {
    let sandbox = Sandbox::new();
    for text in ["", "TT\r\nEE", &"TE\n".repeat(400_000)] {
        assert_eq!(sandbox.write("board", text).puz(&[&SHOVE[..], &["board"]].concat()).status, 0);
        assert_eq!(sandbox.read("board"), "ET\n");
    }
    for call in DRAWINGS.iter().cycle().take(5) {
        assert_eq!(sandbox.puz(&[&call[..], &["drawing"]].concat()).status, 0, "{call:?}");
    }
    for spec in sandbox.puz(&["list", "--json"]).records() {
        let call = ["apply", spec["name"].as_str().unwrap(), "--moves", "", "--output", "start"];
        let first = sandbox.write("start", "").puz(&call);
        assert!(first.stderr.contains("not read back") || sandbox.puz(&call).status == first.status, "{call:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_keeps_its_other_names_and_its_attributes() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};

    let (sandbox, shove) = (Sandbox::new(), ["apply", "tilt", "grid.txt", "--moves", "right", "--write"]);
    let path = sandbox.write("grid.txt", "TE\n").path("grid.txt");
    // Not every file system has attributes.
    if setxattr(&path, "user.note", b"mine", XattrFlags::empty()).is_ok() {
        assert_eq!(sandbox.puz(&shove).status, 0);
        assert_eq!(getxattr(&path, "user.note", &mut [0; 8][..]), Ok(4));
    }

    std::fs::hard_link(&path, sandbox.path("other.txt")).unwrap();
    for (board, wanted) in [("TEEE", "EEET\n"), ("T", "T\n")] {
        assert_eq!(sandbox.puz(&["apply", "tilt", "--board", board, "--moves=right", "-o", "grid.txt"]).status, 0);
        assert_eq!([sandbox.read("grid.txt"), sandbox.read("other.txt")], [wanted; 2]);
    }
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 2);
}

#[test]
#[cfg(unix)]
fn links_are_followed_and_standard_output_is_written_straight_to() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink("real.txt", sandbox.path("link")).unwrap();
    assert_eq!(sandbox.puz(&[&SHOVE[..], &["link"]].concat()).status, 0);
    assert_eq!((sandbox.path("link").is_symlink(), &*sandbox.read("real.txt")), (true, "ET\n"));
    let log = std::fs::File::options().append(true).open(sandbox.path("real.txt")).unwrap();
    assert!(sandbox.command(PUZ).args(SHOVE).arg("link").stdout(log).status().unwrap().success());
    assert_eq!(sandbox.read("real.txt"), "ET\nET\n");
}

#[test]
fn bytes_that_cannot_be_read_are_written_back_as_they_were() {
    let sandbox = Sandbox::new();
    sandbox.write("level.csv", b"Author: Ren\xe9e \xe2\x82,,\r\n#,@,$,,. ; \xff\r\n");
    let run = sandbox.puz(&["apply", "sokoban", "level.csv", "--moves", "r", "--write"]);
    assert!(run.status == 0 && run.stderr.contains("unreadable-byte"), "{run:#?}");
    assert_eq!(
        std::fs::read(sandbox.path("level.csv")).unwrap(),
        b"Author: Ren\xe9e \xe2\x82,,\r\n#,,@,$,. ; \xff\r\n"
    );
}

#[test]
fn a_closed_pipe_keeps_the_exit_status() {
    let sandbox = Sandbox::new();
    let name = "a long name, to fill the pipe ".repeat(100);
    let level = |cost| format!("level \"{name}\": \"a_\" target \"_a\" expect {cost}\n");
    sandbox.write("late.puz", format!("use \"string-swap\"\n{}{}", level(1).repeat(100), level(2)));
    sandbox.write("late.txt", format!("{}level: \"!\"", level(1).repeat(100)));
    for (arguments, status) in [(&["test", "late.puz"][..], 1), (&["solve", "string-swap", "late.txt"], 2)] {
        let mut child =
            sandbox.command(PUZ).args(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(status), "{arguments:?}");
    }
}

#[test]
fn an_update_changes_only_the_figures_that_differ() {
    let spec = |cost: &str, states: &str, other: &str| {
        format!(
            "\u{feff}use \"string-swap\"\r\nlevel: \"aba_a\" target \"_baaa\" expect  {cost} // 5\r\n  \
             expect states {states}\r\nlevel: \"a_\" target \"_a\" expect {other} expect solutions 01"
        )
    };
    let sandbox = Sandbox::new();
    let run = sandbox.write("a.puz", spec("15", "1", "unsolvable")).puz(&["test", "a.puz"]);
    assert!(run.status == 1 && run.stderr.contains("step left at 1,4; hop left at 1,3"), "{run:#?}");

    let states = sandbox.puz(&["explore", "a.puz", "--json"]).records()[0]["states"].to_string();
    let run = sandbox.puz(&["test", "a.puz", "--update"]);
    assert!(run.status == 0 && run.stdout.contains("a.puz:2: changed 15 to 2"), "{run:#?}");
    assert_eq!(sandbox.read("a.puz"), spec("2", &states, "1"));
}
