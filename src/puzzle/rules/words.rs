//! Cuts the text of moves into entries and words. A chosen glyph, as in `c = ";"`, may hold any sign.

use itertools::Itertools;

use crate::puzzle::Glyphs;
use crate::text::source::Line;

/// The text with a control character for each sign that stands in the quotes after an `=`, and could be taken to part
/// words or moves. Its bytes keep their places.
fn shielded(text: &str) -> String {
    const SIGNS: &str = " ,;/()=";
    let (mut shielded, mut is_quoted, mut is_escaped) = (String::new(), false, false);
    for character in text.chars() {
        if character == '"' && !is_escaped {
            is_quoted = !is_quoted && shielded.trim_end().ends_with('=');
        }
        is_escaped = is_quoted && !is_escaped && character == '\\';
        let sign = SIGNS.find(character).filter(|_| is_quoted);
        shielded.push(sign.map_or(character, |index| char::from(index as u8 + 1)));
    }
    shielded
}

pub fn before_comment(line: Line) -> Line {
    line.slice(0..shielded(line.text).find("//").unwrap_or(line.text.len()))
}

/// The parts of a line between its semicolons.
pub fn entries(line: Line) -> impl Iterator<Item = Line> {
    let ends = shielded(line.text).match_indices(';').map(|(at, _)| at).chain([line.text.len()]).collect_vec();
    ends.into_iter().scan(0, move |start, end| Some(line.slice(std::mem::replace(start, end + 1)..end)))
}

/// The words of a move, with each `row,column` and each `name=value` as one.
pub fn words(text: &str) -> Vec<String> {
    let spaced = shielded(&Glyphs::normal(text)).replace(['(', ')'], " ");
    let joined = spaced.split(',').map(str::trim).join(",");
    // At the end, `=` is the glyph of a piece.
    let joined = if joined.trim_end().ends_with('=') { joined } else { joined.split('=').map(str::trim).join("=") };
    joined.split_whitespace().map(str::to_owned).collect()
}

/// Whether a word that was typed stands for one of a move's own. Of a choice, the name and the quotes may be left out.
pub fn is_said_by(own: &str, typed: &str) -> bool {
    let Some((name, value)) = own.split_once('=') else { return own.eq_ignore_ascii_case(typed) };
    let typed = typed.strip_prefix(name).and_then(|rest| rest.strip_prefix('=')).unwrap_or(typed);
    typed == value || Some(typed) == value.strip_prefix('"').and_then(|value| value.strip_suffix('"'))
}
