//! What each key and mouse button means.

use ratatui::crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

use super::player::Command;
use super::screen::Screen;
use crate::app::game::{Action, Turn};
use crate::puzzle::board::Direction;

pub const KEYS: [(&str, &str); 16] = [
    ("arrows", "move that way; again, to go through the moves that it could mean"),
    ("Shift-arrows", "make the second move that goes that way, as to pull and not to walk"),
    ("w e, a d, z x", "move among hexagons, as those keys lie round s"),
    ("Tab, Shift-Tab", "select the next or the previous piece"),
    ("click", "select a piece, send it to a cell, or play a listed move"),
    ("Esc", "select nothing"),
    ("j, k", "go down or up the list of moves"),
    ("Enter, Space", "play the highlighted move"),
    ("1 to 9", "play that move of the list"),
    ("u, y", "undo, redo"),
    ("r", "restart; y brings the moves back"),
    ("n, p", "next or previous level"),
    ("h", "hint: can it be won; again, how soon; again, the next move"),
    ("Ctrl-arrows", "scroll; so do the wheel, PgUp, PgDn, Home and End"),
    ("?", "show or hide this"),
    ("q, Ctrl-C", "quit, and print the moves"),
];

/// In the order of [`Direction::HEX`].
const HEX_KEYS: &str = "dxzawe";

/// Cells to scroll by.
const NOTCH: isize = 2;
const PAGE: isize = 10;

pub enum Input {
    Command(Command),
    /// By rows and columns.
    Scroll(isize, isize),
    Help,
    Quit,
}

pub fn interpret(event: &Event, screen: &Screen) -> Option<Input> {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => of_key(key, screen.board.is_hex),
        Event::Mouse(mouse) => of_mouse(mouse, screen),
        _ => None,
    }
}

fn of_key(key: &KeyEvent, is_hex: bool) -> Option<Input> {
    let act = |action| Input::Command(Command::Act(action));
    let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
    let arrow = |direction: Direction| match direction.delta() {
        (rows, columns) if is_control => Input::Scroll(rows * NOTCH, columns * NOTCH),
        _ if key.modifiers.contains(KeyModifiers::SHIFT) => act(Action::SecondArrow(direction)),
        _ => act(Action::Arrow(direction)),
    };
    if let (true, KeyCode::Char(letter)) = (is_control, key.code) {
        return matches!(letter, 'c' | 'd').then_some(Input::Quit);
    }
    Some(match key.code {
        KeyCode::Up => arrow(Direction::Up),
        KeyCode::Down => arrow(Direction::Down),
        KeyCode::Left => arrow(Direction::Left),
        KeyCode::Right => arrow(Direction::Right),
        KeyCode::PageUp => Input::Scroll(-PAGE, 0),
        KeyCode::PageDown => Input::Scroll(PAGE, 0),
        KeyCode::Home => Input::Scroll(0, -PAGE),
        KeyCode::End => Input::Scroll(0, PAGE),
        KeyCode::Tab => act(Action::CyclePiece(Turn::Forward)),
        KeyCode::BackTab => act(Action::CyclePiece(Turn::Back)),
        KeyCode::Enter => act(Action::PlayHighlighted),
        KeyCode::Esc => act(Action::Deselect),
        KeyCode::Backspace => act(Action::Undo),
        KeyCode::Char(letter) if is_hex && let Some(side) = HEX_KEYS.find(letter.to_ascii_lowercase()) => {
            arrow(Direction::HEX[side])
        }
        KeyCode::Char(letter) => match letter.to_ascii_lowercase() {
            digit @ '1'..='9' => act(Action::PlayListed(digit as usize - '1' as usize)),
            ' ' => act(Action::PlayHighlighted),
            'j' => act(Action::CycleMove(Turn::Forward)),
            'k' => act(Action::CycleMove(Turn::Back)),
            'u' => act(Action::Undo),
            'y' => act(Action::Redo),
            'r' => act(Action::Restart),
            'h' => act(Action::Hint),
            'n' => Input::Command(Command::ChangeLevel(Turn::Forward)),
            'p' => Input::Command(Command::ChangeLevel(Turn::Back)),
            '?' => Input::Help,
            'q' => Input::Quit,
            _ => return None,
        },
        _ => return None,
    })
}

fn of_mouse(mouse: &MouseEvent, screen: &Screen) -> Option<Input> {
    let place = Position::new(mouse.column, mouse.row);
    let action = match (mouse.kind, screen.line_at(place)) {
        (MouseEventKind::Down(MouseButton::Left), Some(line)) => Action::PlayListed(line),
        (MouseEventKind::Down(MouseButton::Left), None) => Action::Click(screen.board.cell_at(place)?),
        (MouseEventKind::Down(MouseButton::Right), _) => Action::Deselect,
        (MouseEventKind::ScrollUp, Some(_)) => Action::CycleMove(Turn::Back),
        (MouseEventKind::ScrollDown, Some(_)) => Action::CycleMove(Turn::Forward),
        (MouseEventKind::ScrollUp, None) => return Some(Input::Scroll(-NOTCH, 0)),
        (MouseEventKind::ScrollDown, None) => return Some(Input::Scroll(NOTCH, 0)),
        (MouseEventKind::ScrollLeft, _) => return Some(Input::Scroll(0, -NOTCH)),
        (MouseEventKind::ScrollRight, _) => return Some(Input::Scroll(0, NOTCH)),
        _ => return None,
    };
    Some(Input::Command(Command::Act(action)))
}
