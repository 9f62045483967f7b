//! The names that the text of a file gives its levels.

use std::ops::Range;

use super::lines::{Entry, Kind};
use super::prose;
use super::sheet::Sheet;
use crate::puzzle::Puzzle;

const LONGEST: usize = 60;

/// What a line has to say about a name.
#[derive(Clone, Copy, PartialEq)]
enum Offer<'a> {
    Nothing,
    /// After `Title:` or `Name:`.
    Stated(&'a str),
    Plain(&'a str),
}

fn offer<'a>(puzzle: &Puzzle, line: &'a str) -> Offer<'a> {
    let text = line.trim().trim_start_matches([';', '/', '#', '%']).trim();
    match prose::key_and_value(text) {
        Some((key, value)) if prose::is_title_key(key) => Offer::Stated(value),
        Some((key, value)) if !value.is_empty() && !key.contains(|c: char| c.is_ascii_digit()) => Offer::Nothing,
        Some((key, _)) if prose::is_common_key(key) => Offer::Nothing,
        _ if !text.contains(char::is_alphanumeric) || names_a_move(puzzle, text) => Offer::Nothing,
        _ => Offer::Plain(text),
    }
}

/// `uurDL` or `3r2(ud)`.
pub fn spells_directions(text: &str) -> bool {
    let is_letter = |c: char| "udlrUDLR".contains(c);
    let is_name = |word: &str| ["up", "down", "left", "right"].contains(&word);
    text.contains(is_letter) && text.chars().all(|c| is_letter(c) || c.is_ascii_digit() || "()[] ,;".contains(c))
        || text.split([' ', ',', ';']).filter(|word| !word.is_empty()).all(is_name)
}

/// A move as `solve` prints it.
fn names_a_move(puzzle: &Puzzle, text: &str) -> bool {
    let Some((name, rest)) = prose::after_numbering(text).unwrap_or(text).split_once(' ') else { return false };
    let is_part = |word: &str| word == "at" || crate::puzzle::board::Direction::named(word).is_some();
    puzzle.moves.iter().any(|one| one.name == name) && rest.split([' ', ';']).next().is_some_and(is_part)
}

/// The name that is stated in some lines, or else the first that says anything, if it is short.
fn choose<'a>(mut offers: impl Iterator<Item = Offer<'a>> + Clone) -> Option<&'a str> {
    let stated = offers.clone().find_map(|offer| if let Offer::Stated(name) = offer { Some(name) } else { None });
    let plain = offers.find_map(|offer| if let Offer::Plain(name) = offer { Some(name) } else { None });
    stated.or(plain.filter(|name| name.chars().count() <= LONGEST))
}

/// The name that some lines above a level give it, the nearest first.
pub fn from_lines<'a>(puzzle: &Puzzle, lines: impl Iterator<Item = &'a str> + Clone) -> Option<String> {
    choose(lines.filter(|line| !spells_directions(line.trim())).map(|line| offer(puzzle, line))).map(str::to_owned)
}

/// The lines between two drawings, or between one and an end of the file.
struct Gap<'a> {
    /// `None` for a blank line.
    lines: Vec<Option<Offer<'a>>>,
}

impl<'a> Gap<'a> {
    fn new(puzzle: &Puzzle, sheet: Option<Sheet>, entries: &[Entry<'a>], is_first: bool, is_last: bool) -> Gap<'a> {
        let text =
            |at: usize| sheet.map_or(entries[at].whole.text.trim(), |sheet| sheet.unpadded(entries[at].whole.text));
        let is_blank = |at: usize| matches!(entries[at].kind, Kind::Blank | Kind::Markup);
        // `D` or `Dull`, alone above a level, is its title.
        let is_title = |at: usize| {
            (at == 0 && is_first || at > 0 && is_blank(at - 1))
                && !is_last
                && (at + 1..entries.len()).all(is_blank)
                && text(at).starts_with(char::is_uppercase)
                && text(at).chars().skip(1).all(char::is_lowercase)
                && (at + 1 == entries.len() || !(0..at).any(|above| !is_blank(above)))
        };
        let is_moves = |at: usize| at < entries.len() && !is_blank(at) && spells_directions(text(at)) && !is_title(at);
        let line = |at: usize| {
            if is_blank(at) {
                None
            } else if is_moves(at) || is_moves(at + 1) && text(at).to_lowercase().contains("solution") {
                Some(Offer::Nothing)
            } else {
                Some(offer(puzzle, text(at)))
            }
        };
        Gap { lines: (0..entries.len()).map(line).collect() }
    }

    /// The lines that touch the drawing above, the nearest first.
    fn top(&self) -> impl Iterator<Item = Offer<'a>> + Clone {
        self.lines.iter().map_while(|line| *line)
    }

    fn bottom(&self) -> impl Iterator<Item = Offer<'a>> + Clone {
        self.lines.iter().rev().map_while(|line| *line)
    }

    fn touches_both(&self) -> bool {
        self.lines.iter().all(Option::is_some)
    }

    /// The last line that is not blank, and whether a blank one parts it from the drawing above.
    fn last(&self) -> Option<(Offer<'a>, bool)> {
        let at = self.lines.iter().rposition(Option::is_some)?;
        Some((self.lines[at]?, at >= self.top().count()))
    }
}

/// The name of each drawing of a file, which are given by their lines.
pub fn of_drawings(
    puzzle: &Puzzle,
    sheet: Option<Sheet>,
    entries: &[Entry],
    drawings: &[Range<usize>],
) -> Vec<Option<String>> {
    let gap = |index: usize| {
        let start = index.checked_sub(1).map_or(0, |above| drawings[above].end);
        let end = drawings.get(index).map_or(entries.len(), |below| below.start);
        Gap::new(puzzle, sheet, &entries[start..end], index == 0, index == drawings.len())
    };
    let gaps: Vec<Gap> = (0..=drawings.len()).map(gap).collect();
    let titles_follow = gaps[drawings.len()].top().any(|offer| offer != Offer::Nothing);
    let mut previous_is_headed = true;
    let name = |index: usize| {
        let (over, under) = (&gaps[index], &gaps[index + 1]);
        let above = over.bottom().filter(|_| !(titles_follow && index > 0 && over.touches_both()));
        let below = under.top().filter(|_| titles_follow || !under.touches_both());
        // Text under the drawing before is that one's title, unless it has one already.
        let is_spare = |offer| !titles_follow && previous_is_headed && matches!(offer, Offer::Plain(_));
        let distant = over.last().filter(|&(offer, is_free)| is_free || index == 0 || is_spare(offer));
        let distant = choose(distant.map(|(offer, _)| offer).into_iter());
        if titles_follow {
            return choose(below.chain(above)).or(distant);
        }
        let is_stated = |offer: &Offer| matches!(offer, Offer::Stated(_));
        let heading = choose(above.clone()).or(distant);
        let stated = choose(above.chain(below.clone()).filter(is_stated));
        previous_is_headed = heading.is_some() || stated.is_some();
        stated.or(heading).or_else(|| choose(below))
    };
    (0..drawings.len()).map(name).map(|name| name.map(str::to_owned)).collect()
}
