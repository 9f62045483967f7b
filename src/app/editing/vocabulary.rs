//! The words of the language, as an editor explains them.

use crate::language::syntax::RESERVED;
pub use crate::language::syntax::meaning;

/// Whether a word is the language's own, after another in a statement that starts with `keyword`. Those that are not
/// reserved are names elsewhere.
pub fn is_keyword(word: &str, keyword: &str, previous: &str) -> bool {
    match word {
        "ragged" | "words" | "fenced" | "wrap" => keyword == "grid",
        "alike" | "rigid" | "color" => matches!(keyword, "piece" | "floor"),
        "with" | "expect" | "unsolvable" | "states" | "solutions" => keyword == "level",
        "counted" => previous == "input",
        "distance" | "path" => previous == "any",
        "blocked" => previous == "until",
        "facing" | "to" | "pushing" | "bodies" | "joined" => previous != "counter",
        _ => RESERVED.contains(&word),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::syntax::{DIRECTIONS, STATEMENTS};

    #[test]
    fn every_word_is_explained_and_highlighted() {
        let grammar = include_str!("../../../grammar/puz.tmLanguage.json");
        let highlighted: Vec<&str> = grammar.split(['(', '|', ')', ':']).collect();
        let parsed = include_str!("../../../grammar/puz.pest").lines().filter(|line| line.starts_with("kw_"));
        let keywords = parsed.filter_map(|line| line.split('"').nth(1));
        for word in keywords.chain(STATEMENTS).chain(DIRECTIONS).chain(RESERVED) {
            assert!(meaning(word).is_some() && highlighted.contains(&word), "{word}");
        }
    }
}
