//! `puz play`, driven in a real terminal: tmux, on a socket of its own.

use std::time::{Duration, Instant};

use crate::common::{PUZ, Sandbox, files_in, skip_for_want_of};

/// Only a failing test waits so long.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(15);

const PUSH: &str = r#"piece Player "@"
piece Box "$"
move walk: slide Player
move push: [Player Box .] -> [. Player Box]
goal Box at (1, 4)
level "one": "@$...\n....."
level "two": "..@..\n...$."
"#;

const CARS: &str = r#"piece Red "A" rigid
piece Car "B" rigid
move drive: slide Red | Car lengthwise any distance
goal Red at (1, 4)
level: "AA...\n.....\nBB..."
"#;

/// Runs the game, and records how the terminal was before and after it.
const WRAPPER: &str = r#"stty -g > before
sh -c 'echo $$ > pid; exec "$@" > moves' sh "$@"
status=$?
stty -g > after
echo "status $status"
read -r line
"#;

fn poll_until(awaited: &str, look: impl Fn() -> String) -> String {
    let started = Instant::now();
    loop {
        let seen = look();
        if seen.contains(awaited) {
            return seen;
        }
        assert!(started.elapsed() < PATIENCE, "`{awaited}` never came:\n{seen}");
        std::thread::sleep(POLL);
    }
}

pub struct Window(Sandbox);

impl Window {
    /// `None` without tmux.
    fn open(spec: &str, options: &[&str]) -> Option<Window> {
        Window::playing(Sandbox::new().write("game.puz", spec), &[&[PUZ, "play", "game.puz"], options].concat())
    }

    pub fn playing(sandbox: &Sandbox, command: &[&str]) -> Option<Window> {
        Window::running(sandbox, command).inspect(|window| drop(window.wait_for("q quit")))
    }

    pub fn running(sandbox: &Sandbox, command: &[&str]) -> Option<Window> {
        if sandbox.command("tmux").arg("-V").output().is_err() {
            skip_for_want_of("tmux");
            return None;
        }
        let window = Window(sandbox.write("wrapper.sh", WRAPPER).clone());
        // A server that was just ended may still hold the old one.
        let _ = std::fs::remove_file(sandbox.path("socket"));
        window.tmux(&[&["new-session", "-d", "-x", "80", "-y", "24", "sh", "wrapper.sh"], command].concat());
        Some(window)
    }

    /// The screen with its escape sequences, once it shows the text.
    pub fn styled(&self, text: &str) -> String {
        self.wait_for(text);
        self.tmux(&["capture-pane", "-p", "-e"])
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut command = self.0.command("tmux");
        let output = command.args(["-u", "-f", "/dev/null", "-S", "socket"]).args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The screen, once it shows the text.
    fn wait_for(&self, text: &str) -> String {
        poll_until(text, || self.tmux(&["capture-pane", "-p"]))
    }

    fn press(&self, keys: &str, awaited: &str) -> String {
        self.tmux(&["send-keys"].into_iter().chain(keys.split(' ')).collect::<Vec<_>>());
        self.wait_for(awaited)
    }

    /// The column and row count from 1.
    fn click(&self, column: usize, row: usize, awaited: &str) {
        self.tmux(&["send-keys", "-l", &format!("\x1b[<0;{column};{row}M\x1b[<0;{column};{row}m")]);
        self.wait_for(awaited);
    }

    fn assert_restored(&self) {
        assert_eq!(self.0.read("before"), self.0.read("after"));
        assert_eq!(
            self.tmux(&["display-message", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}"]),
            "0 0 1\n"
        );
    }

    /// Quits, and returns the moves that were printed.
    pub fn quit(&self) -> String {
        self.press("q", "status 0");
        self.assert_restored();
        self.0.read("moves")
    }

    fn replays_to_a_goal(&self, moves: &str) -> bool {
        self.0.puz_reading(moves, &["apply", "game.puz", "--json"]).records()[0]["goal"] == true
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let _ = self.0.command("tmux").args(["-S", "socket", "kill-server"]).output();
    }
}

#[test]
fn without_a_terminal_it_says_so() {
    let run = Sandbox::new().write("game.puz", PUSH).puz(&["play", "game.puz"]);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert!(run.stderr.contains("needs a terminal"), "{run:?}");
}

#[test]
fn arrows_undo_redo_and_levels_and_the_moves_replay() {
    let Some(window) = Window::open(PUSH, &[]) else { return };
    window.press("Up", "No move goes up");
    window.press("Right Right", "Solved in 2 moves");
    window.press("u", "│ .  @  $ ‹.› . │");
    window.press("r", "│ @  $  . ‹.› . │");
    window.press("y y", "Solved in 2 moves");
    window.press("n Down", "1 move · Level 2");
    window.press("p", "2 moves · Level 1");
    assert!(window.replays_to_a_goal(&window.quit()));
    window.wait_for("left after 1 move: walk down at 1,3");
}

#[test]
fn a_long_slide_is_one_move_by_keys_or_mouse() {
    let Some(window) = Window::open(CARS, &[]) else { return };
    window.press("Right", "Which of these 2 moves?");
    window.press("Enter Right Right", "Solved in 1 move!");
    window.press("u", "0 moves ·");
    window.click(3, 7, "Car: 3 moves");
    window.click(15, 7, "1 move ·");
    window.press("Tab Right Right Right", "Solved in 2 moves");
    assert_eq!(window.quit(), "drive right at 3,1 to 3,3; drive right at 1,1 to 1,4\n");
}

#[test]
fn hints_come_in_grades_from_the_present_position() {
    let Some(window) = Window::open(PUSH, &[]) else { return };
    assert!(!window.press("Down h", "It can still be won").contains("3 moves to go"));
    window.press("h", "At best, 3 moves to go");
    window.press("h", "Next: walk up at 2,1");
    window.press("Enter h h", "At best, 2 moves to go");
    window.press("Right Right Right h", "It cannot be won from here");
}

#[test]
fn shift_makes_the_second_move_that_goes_one_way() {
    let spec = format!("{PUSH}move pull: [Box Player .] -> [. Box Player]\nlevel: \"$@...\"\n");
    let Some(window) = Window::open(&spec, &["--level", "3"]) else { return };
    window.wait_for("Hold Shift with the arrow for `pull`");
    window.press("S-Right Right", "2 moves ·");
    assert_eq!(window.quit(), "pull right at 1,1; walk right at 1,3\n");
}

#[test]
fn hexagons_are_played_by_keys_and_mouse() {
    let spec = "grid hex\npiece Bee \"B\"\nmove fly: slide Bee\nlevel: \" B .\\n. . .\"\n";
    let Some(window) = Window::open(spec, &[]) else { return };
    window.press("x", "│ .   B   . │");
    window.click(10, 3, "│   .   B   │");
    assert_eq!(window.quit(), "fly down-right at 1,2; fly up-right at 2,3\n");
}

#[test]
fn links_fields_choices_and_the_score_are_shown() {
    let spec = "piece Cart \"C\"\nfield coal 0..2 of Cart\nmove load fixed: choose n in 1..2 then [c:Cart] -> [c{coal = n}]\n\
                maximize sum(coal(c) for [c:Cart])\nlevel: \"C..\" links 1-2, 2->3 = 4\n";
    let Some(window) = Window::open(spec, &[]) else { return };
    window.wait_for("Links: 1-2 2->3=4");
    window.click(3, 3, "Which of these 2 moves?");
    assert!(window.press("1", "1 move, score 1").contains("Fields: 1,1 coal=1"));
    window.press("h", "The best score from here is 2.");
}

#[test]
fn a_hint_that_hits_a_limit_is_unknown_and_a_search_blocks_nothing() {
    let spec = "counter n 0..999999999999\nmove add: set n = n + 1\ngoal n == 999999999999\nlevel:\n";
    let Some(window) = Window::open(spec, &["--max-states", "100"]) else { return };
    window.press("h", "Unknown: there are too many states");
    let Some(window) = Window::open(spec, &["--timeout", "1h"]) else { return };
    window.press("h", "Searching");
    window.press("Down Enter 1", "n = 2");
    assert_eq!(window.quit(), "add; add\n");
}

#[test]
fn a_save_keeps_the_game_through_errors_and_changed_rules() {
    let Some(window) = Window::open(PUSH, &[]) else { return };
    window.press("Right", "1 move ·");
    window.0.write("game.puz", PUSH.replace("slide Player", "slide Playr"));
    window.wait_for("did you mean `Player`?");
    window.press("Right", "Solved in 2 moves");
    window.0.write("game.puz", PUSH.replace("move push:", "move push left:"));
    window.wait_for("`push right at 1,1` is no longer legal");
    window.0.write("rules.puz", PUSH).write("game.puz", "use \"rules.puz\"\nlevel \"one\": \"@$....\"");
    window.wait_for("│ .  .  @ ‹$› .  . │");
    window.0.write("rules.puz", PUSH.replace("(1, 4)", "(1, 5) // further"));
    window.wait_for("Goal: Box at (1, 5)");
    window.press("Right", "Solved in 3 moves");
}

#[test]
fn a_signal_restores_the_terminal_and_prints_the_moves() {
    let Some(window) = Window::open(PUSH, &[]) else { return };
    window.press("Right", "1 move ·");
    assert!(window.0.command("sh").args(["-c", "kill -TERM $(cat pid)"]).status().unwrap().success());
    window.wait_for("status 143");
    window.assert_restored();
    assert_eq!(window.0.read("moves"), "push right at 1,1\n");
}

#[test]
fn closing_the_window_still_saves_the_moves() {
    let Some(window) = Window::open(PUSH, &[]) else { return };
    window.press("Right", "1 move ·");
    window.tmux(&["kill-window"]);
    poll_until("push right at 1,1", || window.0.read("moves"));
}

#[test]
fn a_large_board_scrolls_and_any_window_will_do() {
    let board = format!("{}{}🐸", format!("{}\\n", ".".repeat(60)).repeat(59), ".".repeat(59));
    let Some(window) = Window::open(&format!("piece Frog \"🐸\"\nmove hop: slide Frog\nlevel: \"{board}\""), &[])
    else {
        return;
    };
    window.wait_for("rows 43–60 of 60, columns 37–60 of 60");
    window.press("PageUp Home", "rows 33–50 of 60, columns 27–50 of 60");
    window.press("Left", "🐸. │");
    window.press("h", "has no goal");
    window.tmux(&["resize-window", "-x", "3", "-y", "2"]);
    // A key that arrives together with a new size is read only with the next one.
    window.wait_for("Thi\n? k");
    window.press("Left ?", "arr");
    window.press("?", "? k");
    window.tmux(&["resize-window", "-x", "200", "-y", "70"]);
    window.wait_for("2 moves ·");
    assert_eq!(window.quit(), "hop left at 60,60; hop left at 60,59\n");
}

#[test]
fn every_bundled_spec_plays_and_its_moves_replay() {
    for path in files_in("specs", "puz") {
        let Some(window) = Window::open(&std::fs::read_to_string(&path).unwrap(), &[]) else { return };
        window.press("Tab 1", "· 1 move");
        let run = window.0.puz_reading(&window.quit(), &["apply", "game.puz"]);
        assert_eq!(run.status, 0, "{}: {run:?}", path.display());
    }
}
