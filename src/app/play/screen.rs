//! The whole window: the heading, the board, the list of moves, and messages.

use itertools::Itertools;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::{Block, BorderType, Paragraph, Wrap};
use unicode_width::UnicodeWidthStr;

use super::board_view::BoardView;
use super::hint_search::HintSearch;
use super::input::KEYS;
use super::player::Player;
use crate::app::game::{Focus, Hint, Table};
use crate::puzzle::Puzzle;
use crate::puzzle::board::Picture;
use crate::render::answers::{counts_moves, heading};
use crate::render::diagnostic::{self, Colors};
use crate::render::{harmless, picture};
use crate::text::diagnostic::plural;

const MAIN_KEYS: &str = "? keys  Tab piece  u undo  y redo  r restart  h hint  n/p level  q quit";
/// Of the list of moves, where the window allows.
const LEAST_LIST_WIDTH: u16 = 36;
const LEAST_LIST_HEIGHT: u16 = 8;

pub struct Screen {
    pub board: BoardView,
    list: Rect,
    /// The line of the list that is at the top.
    first_line: usize,
    pub shows_help: bool,
}

/// Every text that may be a user's goes through here.
fn safe(text: &str) -> Line<'static> {
    Line::from(harmless(text).replace('\n', " "))
}

impl Screen {
    pub fn new() -> Screen {
        Screen { board: BoardView::new(), list: Rect::ZERO, first_line: 0, shows_help: false }
    }

    pub fn line_at(&self, place: Position) -> Option<usize> {
        self.list.contains(place).then(|| self.first_line + usize::from(place.y - self.list.y))
    }

    pub fn draw(&mut self, frame: &mut Frame, player: &Player) {
        let (table, window) = (&player.table, frame.area());
        if self.shows_help {
            let lines = KEYS.iter().map(|(keys, job)| Line::from(vec![format!("{keys:15}").bold(), (*job).into()]));
            return frame.render_widget(Text::from_iter(lines), window);
        }
        let errors = errors(player);
        let error_height = errors.height().min(usize::from(window.height / 2)) as u16;
        let heights = [
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(error_height),
            Constraint::Length(2),
            Constraint::Length(1),
        ];
        let [top, middle, error_area, status_area, bottom] = Layout::vertical(heights).areas(window);
        let source = &table.pack.spec.source;
        let title = table.game().puzzle.title.as_ref().unwrap_or(&source.name);
        let place = format!("{} ({} of {})", heading(table.level()), table.index + 1, table.pack.levels.len());
        frame.render_widget(safe(&format!("{title} · {} · {place}", table.tally())).bold(), top);
        let side = self.draw_board(frame, middle, table);
        self.draw_side(frame, side, table);
        frame.render_widget(errors, error_area);
        frame.render_widget(Paragraph::new(status(player)).wrap(Wrap { trim: true }), status_area);
        frame.render_widget(Line::from(MAIN_KEYS).dim(), bottom);
    }

    /// Returns what is left of the area.
    fn draw_board(&mut self, frame: &mut Frame, area: Rect, table: &Table) -> Rect {
        const BORDERS: u16 = 2;
        let most_width = area.width - LEAST_LIST_WIDTH.min(area.width / 3 + 4).min(area.width / 2);
        let room = area.height.saturating_sub(BORDERS);
        let narrow = self.board.fit(table.game(), most_width.saturating_sub(BORDERS), room);
        // A low board that does not fit beside the list goes above it.
        let is_above = self.board.caption().is_some() && narrow.1 + LEAST_LIST_HEIGHT <= room;
        let (width, height) =
            if is_above { self.board.fit(table.game(), area.width.saturating_sub(BORDERS), narrow.1) } else { narrow };
        if table.game().layout().cells() == 0 {
            return area;
        }
        let outer = Rect { width: width + BORDERS, height: height + BORDERS, ..area }.intersection(area);
        let border = Block::bordered().border_type(BorderType::Rounded);
        self.board.draw(frame.buffer_mut(), border.inner(outer), table);
        frame.render_widget(border.title_bottom(self.board.caption().unwrap_or_default()), outer);
        let [_, side] = match is_above {
            true => Layout::vertical([Constraint::Length(outer.height), Constraint::Fill(1)]).areas(area),
            false => Layout::horizontal([Constraint::Length(outer.width + 1), Constraint::Fill(1)]).areas(area),
        };
        side
    }

    fn draw_side(&mut self, frame: &mut Frame, area: Rect, table: &Table) {
        let mut facts = facts(table, area.width);
        facts.truncate(usize::from(area.height / 2));
        facts.extend((!facts.is_empty()).then(Line::default));
        let (listed, highlighted) = (table.listed(), table.highlighted_line());
        let count = plural(listed.len(), "move");
        facts.push(match table.focus {
            Focus::All => safe(&format!("{count} to choose from")).bold(),
            Focus::Piece(cell) => {
                let piece = table.game().puzzle.describe(table.history.state().cells[cell]);
                safe(&format!("{piece}: {count}")).bold()
            }
            Focus::Rivals(_) => safe(&format!("Which of these {count}?")).bold().yellow(),
        });
        let [above, list] = Layout::vertical([Constraint::Length(facts.len() as u16), Constraint::Fill(1)]).areas(area);
        frame.render_widget(Text::from(facts), above);
        let height = usize::from(list.height);
        self.list = list;
        self.first_line =
            highlighted.map_or(0, |line| self.first_line.max((line + 1).saturating_sub(height)).min(line));
        let lines = listed.iter().enumerate().skip(self.first_line).take(height).map(|(line, &index)| {
            let (game, edit) = (table.game(), &table.choices.0[index].edit);
            let key = if line < 9 { (line + 1).to_string() } else { " ".to_owned() };
            let is_highlighted = highlighted == Some(line);
            let remarks = [
                game.subject(table.history.state(), &edit.play).filter(|_| table.selected().is_none()),
                (!counts_moves(game)).then(|| format!("cost {}", edit.cost)),
            ];
            let pointer = if is_highlighted { '>' } else { ' ' };
            let mut text = safe(&format!("{pointer}{key} {}", game.text(&edit.play)));
            text.push_span(format!("  {}", safe(&remarks.into_iter().flatten().join("; "))).dim());
            text.style(if is_highlighted { Style::new().reversed() } else { Style::new() })
        });
        frame.render_widget(Text::from_iter(lines), list);
    }
}

/// The counters, the goal, what the board cannot show, and the target.
fn facts(table: &Table, width: u16) -> Vec<Line<'static>> {
    const GAUGE: i128 = 20;
    let (game, mut lines) = (table.game(), Vec::new());
    for (counter, &value) in game.puzzle.counters.iter().zip(&table.history.state().counters) {
        let above_low = |number: i64| i128::from(number) - i128::from(counter.low);
        let length = above_low(counter.high).min(GAUGE);
        let full = above_low(value) * length / above_low(counter.high).max(1);
        let mut line = safe(&format!("{} = {value}  ", counter.name));
        line.push_span(("■".repeat(full as usize) + &"□".repeat((length - full) as usize)).cyan());
        lines.push(line);
    }
    let mut add = |heading: &str, words: &mut dyn Iterator<Item = String>| {
        const MOST_ROWS: usize = 3;
        let rows = [heading.to_owned()].into_iter().chain(words).coalesce(|row, word| {
            if row.width() + word.width() < width.into() { Ok(format!("{row} {word}")) } else { Err((row, word)) }
        });
        let mut rows = rows.take(MOST_ROWS + 1).collect_vec();
        if rows.len() > MOST_ROWS {
            rows.truncate(MOST_ROWS);
            rows[MOST_ROWS - 1].push('…');
        }
        lines.extend(rows.iter().filter(|row| *row != heading).map(|row| safe(row)));
    };
    for goal in picture::goals(game.puzzle) {
        add("Goal:", &mut goal.split(' ').map(str::to_owned));
    }
    add("Fields:", &mut hidden_fields(table));
    add("Links:", &mut links(table));
    if let Some(target) = &game.setup.target {
        lines.push("Target:".into());
        let rows = match game.layout().hex {
            true => game.puzzle.draw_picture(game.layout(), target),
            false => picture_rows(game.puzzle, target).collect(),
        };
        lines.extend(rows.iter().map(|row| safe(row)));
    }
    lines
}

/// `2,3 bonds = 1;` for each field that the board does not show.
fn hidden_fields(table: &Table) -> impl Iterator<Item = String> {
    let (puzzle, layout) = (table.game().puzzle, table.game().layout());
    table.history.state().cells.iter().enumerate().filter_map(move |(at, &cell)| {
        let fields = puzzle
            .hidden_fields(cell)
            .map(|(field, value)| format!("{}={}", field.name, puzzle.value_text(field.sort, value)));
        let ((row, column), fields) = (layout.place(at), fields.format(" ").to_string());
        (!fields.is_empty()).then(|| format!("{},{} {fields};", row + 1, column + 1))
    })
}

/// As `links` has them. While a piece is selected, only those from its cell.
fn links(table: &Table) -> impl Iterator<Item = String> {
    let (layout, numbered) = (table.game().layout(), table.game().setup.numbered_cells());
    layout.links().filter_map(move |(from, to, weight)| {
        let is_mutual = layout.link(to, from) == Some(weight);
        let is_shown = table.selected().map_or(!is_mutual || from < to, |cell| cell == from);
        let [from, to] = [from, to].map(|cell| numbered.partition_point(|&own| own <= cell));
        let weight = if weight == 1 { String::new() } else { format!("={weight}") };
        is_shown.then(|| format!("{from}{}{to}{weight}", if is_mutual { "-" } else { "->" }))
    })
}

fn picture_rows(puzzle: &Puzzle, picture: &Picture) -> impl Iterator<Item = String> {
    /// More than any window shows.
    const MOST_CELLS: usize = 200;
    let rows = picture.cells.chunks(picture.columns.max(1)).take(MOST_CELLS);
    let glyph =
        |cell: &Option<_>, nth| cell.and_then(|cell| puzzle.glyphs.draw(cell).split('\n').nth(nth)).unwrap_or("?");
    let corner = rows.clone().flat_map(|row| row.iter().take(MOST_CELLS));
    let width = corner.map(|cell| glyph(cell, 0).width()).max().unwrap_or(0);
    rows.cartesian_product(0..puzzle.glyphs.height).map(move |(row, nth)| {
        let glyphs = row.iter().take(MOST_CELLS).map(|cell| glyph(cell, nth));
        glyphs.map(|text| " ".repeat(1 + width.saturating_sub(text.width())) + text).collect()
    })
}

fn status(player: &Player) -> Line<'static> {
    let table = &player.table;
    if let Some(remark) = &player.remark {
        return safe(remark).yellow();
    }
    if table.is_solved {
        let has_next = table.pack.levels[table.index + 1..].iter().any(|level| level.setup.is_some());
        let next = if has_next { "n for the next level" } else { "q to quit" };
        return safe(&format!("Solved in {}! Press {next}.", table.tally())).green().bold();
    }
    match (hint(player), &table.focus) {
        (Some(hint), Focus::All) => safe(&hint).cyan(),
        _ if table.choices.0.is_empty() => safe("No move is left. Press u to undo, or r to restart.").yellow(),
        (_, Focus::Rivals(_)) => {
            safe("Enter plays the marked move, Tab goes to the next, and a number plays that one.")
        }
        (_, Focus::Piece(_)) => safe("Use the arrows, click where it goes, or pick a move from the list."),
        _ if let Some(name) = table.second_move() => safe(&format!("Hold Shift with the arrow for `{name}`.")),
        _ if table.history.moves().len() > 0 => Line::default(),
        _ if table.geometry.is_hex() => safe("Move with w e, a d and z x. Tab or a click selects a piece."),
        _ if table.arrows_steer_list() => safe("Pick a move with ↑ ↓ and Enter, by its number, or with the mouse."),
        _ => safe("Move with the arrows. Tab or a click selects a piece."),
    }
}

fn hint(player: &Player) -> Option<String> {
    Some(match player.table.hints.hint(player.table.game())? {
        Hint::Searching => {
            let states = player.search.as_ref().map_or(0, HintSearch::states);
            format!("Searching… {}. You can play on.", plural(states, "state"))
        }
        Hint::Winnable(text) => text + " Press h to see how soon.",
        Hint::Distance(text) => text + " Press h for the next move.",
        Hint::NextMove(text) => text + " Enter plays it.",
        Hint::Final(text) => text,
    })
}

/// The first error of a failed reload, or else the one that the rules raise in this position.
fn errors(player: &Player) -> Text<'static> {
    let (headline, mistake) = match (player.errors.first(), &player.table.fault) {
        (Some(first), _) => (
            format!("The saved files have {}. The game goes on as it was.", plural(player.errors.len(), "error")),
            first,
        ),
        (None, Some(fault)) => ("The rules fail in this position.".to_owned(), fault),
        (None, None) => return Text::default(),
    };
    let report = diagnostic::text(mistake, Colors::Off);
    [safe(&headline).red().bold()].into_iter().chain(report.lines().map(safe)).collect()
}
