//! Directions that are run together, as in `uurDL` and `1324`, or with counts, as in `r3R` and `2(ud)`.

use crate::puzzle::board::Direction;
use crate::text::limits;
use crate::text::source::Line;

/// What a number before a letter or a parenthesis is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Digits {
    Directions,
    Counts,
}

pub enum Refusal {
    /// The words are something other than directions.
    Other,
    TooLong,
}

/// Whether a text has a count before a parenthesis, which can mean nothing else.
pub fn has_group(text: &str) -> bool {
    text.match_indices('(').any(|(at, _)| {
        text[..at].ends_with(|c: char| c.is_ascii_digit())
            && text[at..].trim_start_matches(|c: char| c == '(' || c.is_ascii_digit()).starts_with(char::is_alphabetic)
    })
}

/// Whether a word has a digit that could be a count as well as a direction.
pub fn could_have_counts(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
        && word.contains(char::is_alphabetic)
        && word.bytes().all(|sign| sign.is_ascii_digit() || direction(sign).is_some())
}

/// Whether a text has nothing but the letters of directions, perhaps with counts.
pub fn are_letters(text: &str) -> bool {
    text.bytes().all(|sign| sign.is_ascii_digit() || b"() ".contains(&sign) || direction(sign).is_some())
}

fn direction(sign: u8) -> Option<Direction> {
    match sign.to_ascii_lowercase() {
        b'u' | b'1' => Some(Direction::Up),
        b'd' | b'2' => Some(Direction::Down),
        b'l' | b'3' => Some(Direction::Left),
        b'r' | b'4' => Some(Direction::Right),
        _ => None,
    }
}

/// Each direction of some words, with its text. `earlier` moves of the list count toward its limit.
pub fn directions<'a>(
    words: &[Line<'a>],
    digits: Digits,
    earlier: usize,
) -> Result<Vec<(Line<'a>, Direction)>, Refusal> {
    // For each open group, where it starts among those found, and its count.
    let (mut found, mut groups) = (Vec::new(), Vec::new());
    for &word in words {
        if let Some(direction) = Direction::named(&word.text.to_lowercase()) {
            found.push((word, direction));
            continue;
        }
        let (signs, mut at) = (word.text.as_bytes(), 0);
        while at < signs.len() {
            let (length, mut times) = (signs[at..].iter().take_while(|sign| sign.is_ascii_digit()).count(), 1);
            if digits == Digits::Counts && length > 0 && signs.get(at + length).is_some_and(|&next| next != b')') {
                times = word.text[at..at + length].parse().map_err(|_| Refusal::TooLong)?;
                at += length;
            }
            let (start, times): (usize, usize) = match signs[at] {
                b'(' if digits == Digits::Counts => {
                    groups.push((found.len(), times));
                    (found.len(), 1)
                }
                b')' => groups.pop().ok_or(Refusal::Other)?,
                sign => {
                    let direction = direction(sign).ok_or(Refusal::Other)?;
                    found.push((word.slice(at..at + 1), direction));
                    (found.len() - 1, times)
                }
            };
            let repeated = start..found.len();
            let added = repeated.len().saturating_mul(times.checked_sub(1).ok_or(Refusal::Other)?);
            if added > 0 && added.saturating_add(earlier + found.len()) > limits::COUNTED_MOVES {
                return Err(Refusal::TooLong);
            }
            for _ in 0..added / repeated.len().max(1) {
                found.extend_from_within(repeated.clone());
            }
            at += 1;
        }
    }
    if groups.is_empty() { Ok(found) } else { Err(Refusal::Other) }
}
