//! Colour and progress, as the conventions of terminals ask.

use crate::common::Sandbox;
use crate::play::Window;

const RED: &str = "\x1b[31m";

#[test]
fn a_report_has_colour_where_it_is_wanted() {
    let cases = [("TERM=xterm", true), ("TERM=dumb", false), ("CLICOLOR=0", false), ("NO_COLOR=1", false)];
    for (setting, has_color) in cases {
        // Where `CI` is set, any terminal gets colour, from clap too.
        let command = ["env", "-u", "CI", "TERM=xterm", setting, "puz", "check", "nothing"];
        let Some(window) = Window::running(&Sandbox::new(), &command) else { return };
        assert_eq!(window.styled("status 2").contains(RED), has_color, "{setting}");
    }
    for is_forced in [true, false] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("puz");
        command.args(["check", "nothing"]).envs(is_forced.then_some(("CLICOLOR_FORCE", "1")));
        assert_eq!(command.output().unwrap().stderr.contains(&0x1b), is_forced);
    }
}

#[test]
fn the_player_keeps_bold_without_colour() {
    for (setting, has_color) in [("NO_COLOR=", true), ("NO_COLOR=1", false)] {
        let sandbox = Sandbox::new();
        sandbox.write("a.puz", "piece Gem \"Ω\" color red\nmove go: slide Gem\nlevel: \".Ω.\"");
        let Some(window) = Window::playing(&sandbox, &["env", setting, "puz", "play", "a.puz"]) else { return };
        let screen = window.styled("Ω");
        let (before_gem, _) = screen.lines().find_map(|line| line.split_once('Ω')).unwrap();
        let is_bold = ["\x1b[1m", "\x1b[1;"].iter().any(|bold| before_gem.contains(bold));
        assert_eq!((is_bold, screen.contains("\x1b[48;")), (true, has_color), "{setting}: {screen:?}");
    }
}

#[test]
fn a_heading_counts_columns_in_characters() {
    let run =
        Sandbox::new().write("a.puz", "piece Gem \"é\"\nmove go: slide Gem\nlevel: \"éé!\"").puz(&["check", "a.puz"]);
    assert!(run.stderr.contains("[a.puz:3:11]"), "{run:#?}");
}
