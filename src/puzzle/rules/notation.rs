//! Reads the moves that a user typed or stored.

use itertools::Itertools;

use super::counts::{self, Digits, Refusal};
use super::words::{before_comment, entries, is_said_by, words};
use super::{Edit, Game, Outcome, Play, Position, Reason, Turn};
use crate::puzzle::board::{Direction, State};
use crate::puzzle::{Glyphs, Puzzle};
use crate::text::diagnostic::{Code, Diagnostic, grouped, listing, nearest, quote};
use crate::text::limits;
use crate::text::source::{Line, Source, Span};

/// One move as asked for, not yet matched with a legal one.
#[derive(Clone, Debug)]
pub struct Request {
    pub span: Span,
    wish: Wish,
}

#[derive(Clone, Debug)]
enum Wish {
    Direction(Direction),
    Words(Vec<String>),
}

/// Cuts a list into single moves. What cannot be read becomes a move that is not legal.
pub fn requests(puzzle: &Puzzle, source: &std::sync::Arc<Source>) -> Vec<Request> {
    read_moves(puzzle, source, Digits::Directions, &mut Vec::new())
}

/// The same, with reports on counts. A printed solution's heading, numbers and `//` comments are passed over.
pub fn read_moves(
    puzzle: &Puzzle,
    source: &std::sync::Arc<Source>,
    digits: Digits,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Request> {
    let is_name = |word: &str| puzzle.moves.iter().any(|one| one.name == Glyphs::normal(word));
    let (mut requests, mut doubtful) = (Vec::new(), None);
    let lines = source.lines().skip(heading_lines(source));
    let listed = lines.map(before_comment).flat_map(entries).map(unnumbered).filter(|entry| !entry.is_blank());
    let entries = up_to_position(listed.collect());
    let digits = if entries.iter().any(|entry| counts::has_group(entry.text)) { Digits::Counts } else { digits };
    for entry in entries {
        let parts: Vec<Line> =
            entry.parts(entry.text.split([' ', '\t', ',']).filter(|part| !part.is_empty())).collect();
        let by_words = |line: Line| Request { span: source.span(line.range()), wish: Wish::Words(words(line.text)) };
        let names = parts.iter().filter(|part| is_name(part.text)).count();
        if digits == Digits::Directions && names == 0 {
            doubtful = doubtful.or(parts.iter().copied().find(|part| counts::could_have_counts(part.text)));
        }
        match if names == 0 { counts::directions(&parts, digits, requests.len()) } else { Err(Refusal::Other) } {
            Ok(directions) => requests.extend(directions.into_iter().map(|(part, direction)| Request {
                span: source.span(part.range()),
                wish: Wish::Direction(direction),
            })),
            Err(Refusal::TooLong) => {
                let message = format!("these counts come to more than {} moves", grouped(limits::COUNTED_MOVES));
                let mistake = Diagnostic::new(Code::Limit, message).at(&source.span(entry.range()), "too many");
                diagnostics.push(mistake.help("check the numbers"));
                requests.push(by_words(entry));
            }
            Err(Refusal::Other)
                if names == parts.len() && !parts.iter().skip(1).any(|part| part.text == "mirrored") =>
            {
                requests.extend(parts.into_iter().map(by_words))
            }
            Err(Refusal::Other) => requests.push(by_words(entry)),
        }
    }
    diagnostics.extend(doubtful.map(|word| {
        Diagnostic::new(Code::Guessed, "the digits among these letters were read as directions, not as counts")
            .at(&source.span(word.range()), "1 is up, 2 down, 3 left and 4 right")
            .help("if they are counts, as in `3r` for `rrr`, add `--run-length`")
    }));
    requests
}

/// How many lines `solve` printed above the moves. The heading of no solution, or of several, stays an error.
fn heading_lines(source: &Source) -> usize {
    let mut lines = source.lines().map(|line| line.text);
    let Some(first) = lines.next().filter(|first| first.starts_with("Level ")) else { return 0 };
    let has_one_line = || source.lines().filter(|line| !line.is_blank()).count() == 2;
    if lines.next().is_some_and(|second| second.trim_end().ends_with("The best found so far:")) {
        2
    } else {
        usize::from(first.contains(": solved ") || first.contains(" optimal solution") && has_one_line())
    }
}

fn unnumbered(entry: Line) -> Line {
    let entry = entry.trim();
    let rest = entry.text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = rest.len() < entry.text.len() && rest.starts_with(". ");
    if is_numbered { entry.slice(entry.text.len() - rest.len() + 2..entry.text.len()).trim() } else { entry }
}

/// A saved game of Sokoban has `*` among its letters, before the moves that were taken back.
fn up_to_position(mut entries: Vec<Line>) -> Vec<Line> {
    let is_marked = |entry: &Line| {
        let unmarked = entry.text.replacen('*', "", 1);
        unmarked.len() < entry.text.len() && counts::are_letters(&unmarked)
    };
    if let Some(last) = entries.iter().position(is_marked) {
        entries.truncate(last + 1);
        entries[last] = entries[last].split('*').next().unwrap_or(entries[last]);
    }
    entries
}

impl Request {
    pub fn direction(&self) -> Option<Direction> {
        match self.wish {
            Wish::Direction(direction) => Some(direction),
            Wish::Words(_) => None,
        }
    }

    /// Whether it asks for the move with this name and direction, and says nothing more.
    pub fn is_just(&self, name: &str, direction: Direction) -> bool {
        match &self.wish {
            Wish::Direction(own) => *own == direction,
            Wish::Words(words) => *words == [name, direction.name()],
        }
    }

    /// The first cell that it names.
    fn first_cell(&self, game: &Game) -> Option<usize> {
        let Wish::Words(words) = &self.wish else { return None };
        let (row, column) = words.iter().find_map(|word| word.split_once(','))?;
        let (row, column) = (row.parse::<usize>().ok()?.checked_sub(1)?, column.parse::<usize>().ok()?.checked_sub(1)?);
        (row < game.layout().rows && column < game.layout().columns).then(|| row * game.layout().columns + column)
    }
}

impl Game<'_> {
    pub fn text(&self, play: &Play) -> String {
        play.text(self.puzzle, self.layout())
    }

    /// The piece that a move starts with, for people to follow.
    pub fn subject(&self, state: &State, play: &Play) -> Option<String> {
        let cells = play.first_cells()?.iter().map(|&cell| state.cells[cell]).filter(|cell| cell.label().is_piece());
        Some(cells.map(|cell| self.puzzle.describe(cell)).join(", ")).filter(|text| !text.is_empty())
    }

    /// The legal move that a request stands for. `number` counts the moves of the list, from 1.
    pub fn resolve(&self, state: &State, request: &Request, number: usize) -> Result<Outcome, Diagnostic> {
        if let Some(outcome) = self.named(state, request)? {
            return Ok(outcome);
        }
        let mut legal = self.moves(state)?;
        let fitting: Vec<usize> = (0..legal.len()).filter(|&at| self.fits(state, &legal[at].play, request)).collect();
        let changing: Vec<usize> = fitting.iter().copied().filter(|&at| legal[at].state != *state).collect();
        let meant = if changing.is_empty() { fitting } else { changing };
        let (mistake, offered) = match meant.iter().min_by_key(|&&at| legal[at].cost) {
            Some(&best) if meant.iter().all(|&at| legal[at].state == legal[best].state) => {
                return Ok(legal.swap_remove(best));
            }
            Some(_) => {
                let message = format!("move {number}, {}, could mean several moves", quote(request.span.text()));
                (Diagnostic::new(Code::IllegalMove, message).at(&request.span, "which one?"), meant)
            }
            None => (self.why_illegal(state, request, number)?, (0..legal.len()).collect()),
        };
        let offered: Vec<String> = offered.into_iter().map(|at| self.text(&legal[at].play)).collect();
        Err(mistake
            .note(format!("the board before it:\n{}", self.puzzle.sketch(self.layout(), state)))
            .help(offer(&offered)))
    }

    /// The move whose whole text the request is. No other move is followed further than it reads the same.
    fn named(&self, state: &State, request: &Request) -> Result<Option<Outcome>, Diagnostic> {
        let Wish::Words(asked) = &request.wish else { return Ok(None) };
        let is_wanted = |begun: &Play| asked.starts_with(&words(&self.text(begun)));
        let first_cell = request.first_cell(self).map(|cell| [cell]);
        let turn = Turn { near: first_cell.as_ref().map(|cell| &cell[..]), is_wanted: &is_wanted, ..Turn::new(*self) };
        Ok(turn.outcomes(state)?.into_iter().find(|outcome| *asked == words(&self.text(&outcome.play))))
    }

    /// Whether every word of the request is in the move's text, or names its piece.
    fn fits(&self, state: &State, play: &Play, request: &Request) -> bool {
        let asked = match &request.wish {
            Wish::Direction(direction) => return play.direction() == Some(*direction),
            Wish::Words(asked) => asked,
        };
        let own = words(&self.text(play));
        let piece = words(&self.subject(state, play).unwrap_or_default().replace(',', " "));
        let are_in_order = |sign: char| {
            let mut own = own.iter().filter(|word| word.contains(sign));
            let mut asked = asked.iter().filter(|word| word.contains(sign) && word.len() > 1);
            asked.all(|word| own.any(|own| is_said_by(own, word)))
        };
        are_in_order(',')
            && are_in_order('=')
            && asked.iter().all(|word| own.iter().any(|own| is_said_by(own, word)) || piece.contains(word))
    }

    fn why_illegal(&self, state: &State, request: &Request, number: usize) -> Result<Diagnostic, Diagnostic> {
        let mistake =
            Diagnostic::new(Code::IllegalMove, format!("move {number}, {}, is not legal", quote(request.span.text())));
        if let Wish::Words(asked) = &request.wish
            && let Some(end) = asked.iter().position(|word| word == "to")
        {
            let shorter = Request { wish: Wish::Words(asked[..end].to_vec()), ..request.clone() };
            let is_meant =
                |play: &Play| play.picks.iter().all(|pick| pick.to.is_none()) && self.fits(state, play, &shorter);
            if self.moves(state)?.iter().any(|outcome| is_meant(&outcome.play)) {
                return Ok(mistake.at(&request.span, "leave out `to`: the rules decide where this move ends"));
            }
        }
        let leads_to_request = |play: &Play| match &request.wish {
            Wish::Direction(direction) => play.direction().is_none_or(|own| own == *direction),
            Wish::Words(asked) => asked.starts_with(&words(&self.text(play))) || self.fits(state, play, request),
        };
        let mut rejections = self.rejections(state)?;
        rejections.retain(|rejection| leads_to_request(&rejection.play));
        let furthest = rejections.iter().map(|rejection| (rejection.play.picks.len(), rejection.reason)).max();
        rejections.retain(|rejection| Some((rejection.play.picks.len(), rejection.reason)) == furthest);
        let Some((_, reason)) = furthest else {
            let names: Vec<&str> = self.puzzle.moves.iter().map(|one| one.name.as_str()).collect();
            let first = request.span.text().split_whitespace().next().unwrap_or("");
            let why = match nearest(first, names.iter().copied().chain(Direction::ORTHOGONAL.map(Direction::name))) {
                _ if names.contains(&first) || request.direction().is_some() => "no move goes that way".to_owned(),
                Some(near) => format!("no such move; did you mean `{near}`?"),
                None => "no such move".to_owned(),
            };
            return Ok(mistake.at(&request.span, why));
        };
        let why = match reason {
            Reason::NoPlace => "nothing on the board fits this, or something is in the way".to_owned(),
            Reason::NotOffered => "there is no such value to choose here".to_owned(),
            Reason::NeverStops => "the piece would never stop".to_owned(),
            Reason::Guard => "this condition is false".to_owned(),
            Reason::NoNumber => {
                let other = if self.puzzle.fields.is_empty() { "" } else { ", or a field is missing or out of range" };
                format!("there is no piece or number for this, or a table without `else` lacks the key{other}")
            }
            Reason::CounterRange(counter) => format!("`{}` would leave its range", self.puzzle.counters[counter].name),
            Reason::Rigid => "this would change a rigid piece".to_owned(),
            Reason::Forbidden => "it would end where this `never` holds".to_owned(),
        };
        let spans = rejections.iter().map(|rejection| &rejection.span).dedup().take(3);
        Ok(spans.fold(mistake.at(&request.span, "cannot be played"), |mistake, span| mistake.at(span, &why)))
    }
}

impl Position<'_> {
    /// As [`Game::resolve`], but a move that is plainly meant takes no pass over the board.
    pub fn resolve(&mut self, request: &Request, number: usize) -> Result<Edit, Diagnostic> {
        match self.plainly_meant(request) {
            Ok(Some(edit)) => Ok(edit),
            _ => Ok(self.edit_for(self.game.resolve(self.state(), request, number)?)),
        }
    }

    fn plainly_meant(&mut self, request: &Request) -> Result<Option<Edit>, Diagnostic> {
        let game = self.game;
        if let Wish::Words(asked) = &request.wish {
            let is_wanted = |begun: &Play| asked.starts_with(&words(&game.text(begun)));
            let begun = match request.first_cell(&game) {
                Some(cell) => self.moves_near(&[cell], &is_wanted)?,
                None => self.moves(&is_wanted)?,
            };
            if let Some(named) = begun.into_iter().find(|edit| *asked == words(&game.text(&edit.play))) {
                return Ok(Some(named));
            }
        }

        let may_fit = |begun: &Play| begun.direction().zip(request.direction()).is_none_or(|(own, asked)| own == asked);
        let (mut meant, state) = (self.moves(&may_fit)?, self.state());
        meant.retain(|edit| game.fits(state, &edit.play, request));
        if meant.iter().any(|edit| edit.rewrite.changes(state)) {
            meant.retain(|edit| edit.rewrite.changes(state));
        }
        let is_plain = meant.iter().map(|edit| edit.rewrite.reduced(state)).all_equal();
        Ok(meant.into_iter().min_by_key(|edit| edit.cost).filter(|_| is_plain))
    }
}

fn offer(moves: &[String]) -> String {
    let count = if moves.len() > 10 { 8 } else { moves.len() };
    let mut shown: Vec<String> = moves.iter().take(count).map(|text| format!("`{text}`")).collect();
    shown.extend((moves.len() > count).then(|| format!("one of {} more that `puz moves` lists", moves.len() - count)));
    if moves.is_empty() {
        "no move is legal here".to_owned()
    } else {
        format!("you can play {}", listing(&shown, "or"))
    }
}
