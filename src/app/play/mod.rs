//! The game in the terminal. Input becomes a command, the player obeys it, and the screen shows the player.

mod board_view;
mod hint_search;
mod input;
mod player;
mod screen;
mod terminal;
mod watch;

use std::io;
use std::time::Duration;

pub use player::Player;
pub use terminal::Output;
pub use watch::Watch;

pub use crate::app::game::Pack;
use crate::text::diagnostic::Diagnostic;
use input::Input;
use screen::Screen;
use terminal::Terminal;

pub enum Ending {
    Quit,
    Signal(i32),
    /// Another thread panicked, with this message.
    Panic(String),
}

/// How often signals, files and hints are looked at while no key is pressed.
const TICK: Duration = Duration::from_millis(50);

/// Plays until the user quits. The terminal is restored by the time that this returns or unwinds.
pub fn run(
    player: &mut Player,
    output: Output,
    mut watch: Watch,
    reload: &dyn Fn() -> Result<Pack, Vec<Diagnostic>>,
) -> io::Result<Ending> {
    let (mut terminal, mut screen) = (Terminal::open(output)?, Screen::new());
    let mut is_outdated = true;
    loop {
        if let Some(ending) = terminal.interruption() {
            return Ok(ending);
        }
        if watch.sees_a_save() {
            player.reload(reload());
            is_outdated = true;
        }
        if player.poll_hint() || is_outdated {
            terminal.draw(|frame| screen.draw(frame, player))?;
        }
        let event = terminal.next_event(TICK)?;
        is_outdated = event.is_some();
        match event.and_then(|event| input::interpret(&event, &screen)) {
            Some(Input::Quit) => return Ok(Ending::Quit),
            Some(Input::Command(_)) if screen.shows_help => screen.shows_help = false,
            Some(Input::Command(command)) => player.obey(command),
            Some(Input::Scroll(rows, columns)) => screen.board.scroll(rows, columns),
            Some(Input::Help) => screen.shows_help = !screen.shows_help,
            None => {}
        }
    }
}
