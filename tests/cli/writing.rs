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

#[test]
fn an_output_replaces_only_its_own_kind() {
    let (sandbox, xml) = (Sandbox::new(), "<?xml version=\"1.0\"?>\n<SokobanLevels/>\n");
    sandbox.write("pack.txt", PACK).write("pack.xml", xml);
    assert_eq!(sandbox.puz(&["apply", "sokoban", "--board", "@$.", "--moves=r", "--output", "pack.txt"]).status, 2);
    assert_eq!(sandbox.puz(&[&SHOVE[..], &["pack.txt"]].concat()).status, 2);
    assert_eq!(sandbox.puz(&["solve", "jugs", "--svg", "pack.xml"]).status, 2);
    assert_eq!([sandbox.read("pack.txt"), sandbox.read("pack.xml")], [PACK, xml]);
    for _ in 0..2 {
        assert_eq!(sandbox.puz(&[&SHOVE[..], &["board.txt"]].concat()).status, 0);
        assert_eq!(sandbox.puz(&["explore", "jugs", "--graphml", "graph.xml"]).status, 0);
    }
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
