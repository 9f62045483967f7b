//! `new` and `completions`.

use crate::common::Sandbox;

#[test]
fn a_new_spec_passes_its_test_and_is_never_overwritten() {
    let sandbox = Sandbox::new();
    assert_eq!(
        [sandbox.puz(&["new", "mine"]).status, sandbox.puz(&["test", "mine.puz", "--deny-warnings"]).status],
        [0, 0]
    );
    let before = sandbox.read("mine.puz");
    assert_eq!((sandbox.puz(&["new", "mine.puz", "--from", "king"]).status, sandbox.read("mine.puz")), (2, before));
    sandbox.puz(&["new", "copy", "--from", "king"]);
    assert!(sandbox.read("copy.puz").starts_with("puzzle \"King\""));
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Sandbox::new().puz(&["completions", shell]).stdout.contains("min-cost"));
    }
}

#[test]
fn a_copy_is_not_made_where_it_would_miss_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.puz", "use \"sokoban\"").write("pack.puz", "use \"rules.puz\"");
    std::fs::create_dir(sandbox.path("other")).unwrap();
    let status = |name| sandbox.puz(&["new", name, "--from", "pack.puz"]).status;
    assert_eq!((status("other/copy"), sandbox.path("other/copy.puz").exists(), status("copy")), (2, false, 0));
}
