//! The words of the language, as an editor explains them.

pub use crate::language::syntax::meaning;
use crate::language::syntax::tokens::{self, Token};
use crate::language::syntax::{DIRECTIONS, RESERVED};

/// Whether a word is the language's own, after the other tokens of its statement and before a text. Those that are not
/// reserved are names elsewhere; `facing` and the functions are names wherever the spec declares them.
pub fn is_keyword(before: &[Token], word: &str, after: &str) -> bool {
    let [keyword, previous] = [before.first(), before.last()].map(|token| token.map_or("", |token| token.text));
    match word {
        "ragged" | "words" | "fenced" | "wrap" | "hex" => keyword == "grid",
        "alike" | "rigid" | "color" => matches!(keyword, "piece" | "floor"),
        "with" | "expect" | "unsolvable" | "states" | "solutions" => keyword == "level",
        "counted" => previous == "input",
        "distance" | "path" => previous == "any",
        "blocked" => previous == "until",
        "to" | "pushing" => previous != "to" && !after.starts_with(':') && is_in_slide(before),
        "score" | "needs" => keyword == "level" && previous == "expect",
        "without" => keyword == "use" && before.len() == 2 || keyword == "level" && previous == "expect",
        "links" => {
            keyword == "level" && !["with", ",", "needs", "without"].contains(&previous)
                || keyword == "input" && after.starts_with('(')
        }
        "of" => keyword == "field" && before.len() > 1,
        "floor" => keyword == "field" && previous == "of",
        "choose" => tokens::scan(after).nth(1).is_some_and(|token| token.text == "in"),
        "in" => before.iter().nth_back(1).is_some_and(|token| token.text == "choose") && previous != "then",
        "cycle" => after.trim_start().starts_with('('),
        "for" => {
            !matches!(previous, "(" | "[" | "for")
                && tokens::scan(after).next().is_some_and(|next| starts_search(next.text))
                && before.iter().any(|token| token.text == "sum")
        }
        "bodies" | "joined" | "sum" | "link" | "linked" | "opposite" | "clockwise" => after.starts_with('('),
        "facing" => !after.starts_with(':'),
        _ => RESERVED.contains(&word),
    }
}

fn starts_search(token: &str) -> bool {
    token == "[" || token == "facing" || DIRECTIONS.contains(&token)
}

/// After `slide` and its class, and before its condition.
pub fn is_in_slide(before: &[Token]) -> bool {
    let clause = before.iter().rposition(|token| ["slide", "if", "then", "cost", "[", ")"].contains(&token.text));
    clause.is_some_and(|at| before[at].text == "slide" && before[at + 1..].iter().any(|token| token.text != "all"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::syntax::STATEMENTS;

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
