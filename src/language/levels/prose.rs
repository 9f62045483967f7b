//! The forms that text takes among the levels of a file. It never knows glyphs.

use std::ops::Range;

use crate::text::source::Line;

/// The two sides of `Key: value`.
pub fn key_and_value(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once(':')?;
    let is_key =
        key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || " -_/()".contains(c));
    is_key.then_some((key.trim(), value.trim()))
}

pub fn is_title_key(key: &str) -> bool {
    key.eq_ignore_ascii_case("title") || key.eq_ignore_ascii_case("name")
}

/// A key that is one even where its letters and the colon are glyphs.
pub fn is_common_key(key: &str) -> bool {
    is_title_key(key) || ["author", "comment", "solution"].iter().any(|known| key.eq_ignore_ascii_case(known))
}

/// `---`, `=====` or `* * *`.
pub fn is_rule(text: &str) -> bool {
    "-=_*~".chars().any(|sign| text.chars().all(|c| c == sign || c == ' ') && text.matches(sign).nth(2).is_some())
}

/// What opens or closes a block of code in Markdown.
pub fn is_fence(text: &str) -> bool {
    text.starts_with("```") || text.starts_with("~~~")
}

/// What follows the `## ` of a heading, or the `3.`, `3)`, `#3` or `# 3` of a numbered title.
pub fn after_numbering(text: &str) -> Option<&str> {
    let after_hashes = text.trim_start_matches('#');
    let after_digits = after_hashes.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match (text.len() - after_hashes.len(), after_hashes.len() - after_digits.len()) {
        (0, 0) => None,
        (0, _) => after_digits.strip_prefix(['.', ')']),
        (_, 0) => after_hashes.strip_prefix(' ').filter(|words| words.starts_with(char::is_alphanumeric)),
        (hashes, _) => Some(after_digits).filter(|_| hashes == 1),
    };
    rest.map(str::trim_start)
}

/// The lines from `Comment:` to `Comment-End:`, from `/*` to `*/` and from `<!--` to `-->`. One that is never closed
/// is no block, and so hides no level. `is_free` says whether no glyph begins as a mark does.
pub fn comment_blocks(lines: &[Line], is_free: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let is_keyed = |text: &str, keys: &[&str]| {
        let key = text.split(':').next().unwrap_or("").trim_end();
        keys.iter().any(|known| key.eq_ignore_ascii_case(known))
    };
    let mut blocks = Vec::new();
    // The first line of a block that is not yet closed, and its closing mark unless that is a key.
    let mut open: Option<(usize, Option<&str>)> = None;
    for (at, line) in lines.iter().enumerate() {
        let text = line.text.trim();
        let marks = [("/*", "*/"), ("<!--", "-->")].into_iter();
        if let Some((_, closing)) = marks.into_iter().find(|(opening, _)| text.starts_with(opening) && is_free(opening))
        {
            open = Some((at, Some(closing)));
        } else if is_keyed(text, &["comment", "comments"]) && open.is_none_or(|(_, closing)| closing.is_none()) {
            open = Some((at, None));
        }
        let ends_block = |(_, closing): &mut (usize, Option<&str>)| match closing {
            Some(closing) => text.ends_with(*closing),
            None => is_keyed(text, &["comment-end", "comment_end", "comment end"]),
        };
        if let Some((start, _)) = open.take_if(ends_block) {
            blocks.push(start..at + 1);
        }
    }
    blocks
}
