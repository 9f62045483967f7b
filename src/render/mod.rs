//! Turns results into text and pictures. Nothing here reads or writes a file.

pub mod advice;
pub mod answers;
pub mod diagnostic;
pub mod expectations;
pub mod explanation;
pub mod export;
pub mod findings;
pub mod json;
mod markup;
pub mod notes;
pub mod page;
pub mod palette;
pub mod picture;
mod proofs;
mod state;
pub mod statement;
pub mod statistics;
pub mod ties;

use std::borrow::Cow;

/// Whether a character could make a terminal do something other than show it.
fn is_hazard(c: char) -> bool {
    c.is_control() && c != '\n' || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A user's text with every control character but the line break made visible.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let visible = |c: char| match u32::from(c) {
        _ if !is_hazard(c) => c,
        0x09 => ' ',
        code @ ..0x20 => char::from_u32(0x2400 + code).unwrap_or(c),
        _ => char::REPLACEMENT_CHARACTER,
    };
    if text.contains(is_hazard) { text.chars().map(visible).collect() } else { text.into() }
}

/// `1.5 GiB`.
pub fn bytes(count: u64) -> String {
    match count.checked_ilog(1024) {
        None | Some(0) => format!("{count} bytes"),
        Some(1) => format!("{} KiB", count >> 10),
        Some(2) => format!("{} MiB", count >> 20),
        Some(_) => format!("{:.1} GiB", (count >> 20) as f64 / 1024.0),
    }
}

/// Breaks sentences at spaces into lines of about 100 columns, each after an indent.
pub fn wrapped(text: &str, indent: &str) -> String {
    let options = textwrap::Options::new(100)
        .initial_indent(indent)
        .subsequent_indent(indent)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
        .break_words(false);
    textwrap::fill(text, options) + "\n"
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_size_is_given_in_the_largest_unit_that_it_fills() {
        let sizes = [0, 600, 2500, 64 << 20, 3 << 29].map(super::bytes);
        assert_eq!(sizes, ["0 bytes", "600 bytes", "2 KiB", "64 MiB", "1.5 GiB"]);
    }
}
