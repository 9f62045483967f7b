//! The colours of a spec's text. They come from its tokens alone, so they are cheap and survive any mistake.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;

use super::cursor::indent;
use super::vocabulary;
use crate::language::syntax::tokens::{self, Kind, Token};
use crate::language::syntax::{DIRECTIONS, STATEMENTS};

/// What a stretch of text, or a word that is offered, is to the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Keyword,
    Direction,
    /// A piece, a floor or a group.
    Class,
    /// Counters too.
    Variable,
    /// A move, a table, a step, or whatever is called.
    Function,
    Color,
    Number,
    String,
    Operator,
    Comment,
}

/// In the order of the text. Only a block string has several lines; brackets and commas have no role.
pub fn highlight(text: &str) -> Vec<(Range<usize>, Role)> {
    let tokens: Vec<Token> = tokens::scan(text).collect();
    let margin = tokens.first().and_then(|first| indent(text, first.start)).unwrap_or(0);
    let opens =
        |token: &Token| STATEMENTS.contains(&token.text) && indent(text, token.start).is_some_and(|own| own <= margin);
    let declared = tokens.iter().tuple_windows().filter_map(|(keyword, name)| match keyword.text {
        "table" | "let" | "step" | "field" if opens(keyword) => Some((name.text, Role::Function)),
        "counter" if opens(keyword) => Some((name.text, Role::Variable)),
        _ => None,
    });
    let declared: HashMap<&str, Role> = declared.collect();
    let (mut stretches, mut first, mut done) = (Vec::new(), 0, 0);
    for (index, token) in tokens.iter().enumerate() {
        stretches.extend(comments(text, done..token.start));
        done = token.end();
        let is_hyphenated = text[..token.start].ends_with('-') || token.text == "-";
        let role = match (token.kind, stretches.last()) {
            // The rest of `up-left`, or of a move's name.
            (_, Some((last, role @ (Role::Direction | Role::Function))))
                if is_hyphenated && last.end == token.start =>
            {
                *role
            }
            (Kind::String | Kind::UnclosedString, _) => Role::String,
            (Kind::Sign, _) if "[](){},:".contains(token.text) => continue,
            (Kind::Sign, _) => Role::Operator,
            _ if opens(token) => {
                first = index;
                Role::Keyword
            }
            _ => word_role(&tokens[first..index], token.text, &text[done..], declared.get(token.text).copied()),
        };
        stretches.push((token.start..done, role));
    }
    stretches.extend(comments(text, done..text.len()));
    stretches
}

fn word_role(before: &[Token], word: &str, after: &str, declared: Option<Role>) -> Role {
    let [keyword, previous] = [before.first(), before.last()].map(|token| token.map_or("", |token| token.text));
    let gives_way =
        ["sum", "link", "linked", "opposite", "clockwise"].contains(&word) && declared == Some(Role::Function);
    let is_named_so = gives_way || word == "facing" && declared.is_some();
    match (keyword, declared) {
        _ if word.starts_with(|c: char| c.is_ascii_digit()) => Role::Number,
        ("move", _) if before.len() == 1 => Role::Function,
        ("piece" | "floor", _) if previous == "color" => Role::Color,
        ("use", _) if before.len() > 2 => Role::Function,
        ("level", _) if matches!(before, [.., first, last] if first.text == "expect" && ["needs", "without"].contains(&last.text)) => {
            Role::Function
        }
        ("allow", _) => Role::String,
        _ if DIRECTIONS.contains(&word) => Role::Direction,
        _ if word == "_" || !is_named_so && vocabulary::is_keyword(before, word, after) => Role::Keyword,
        (_, Some(role)) => role,
        _ if after.starts_with('(') => Role::Function,
        _ if word.starts_with(char::is_lowercase) => Role::Variable,
        _ => Role::Class,
    }
}

/// The comments in the gap between two tokens.
fn comments(text: &str, gap: Range<usize>) -> impl Iterator<Item = (Range<usize>, Role)> {
    let mut start = gap.start;
    text[gap].split('\n').filter_map(move |line| {
        let comment = line.find("//").map(|at| (start + at..start + line.len(), Role::Comment));
        start += line.len() + 1;
        comment
    })
}

#[cfg(test)]
mod tests {
    use super::Role::*;
    use super::*;

    #[test]
    fn the_newer_words_are_names_out_of_their_place() {
        let text = "counter to 0..9\nstep fall: slide all Box\nmove go: slide Box to q if to > bodies(Box) then fall\n\
                    let bodies = facing is up";
        let roles = |word: &str| {
            highlight(text)
                .into_iter()
                .filter(|(range, _)| text[range.clone()] == *word)
                .map(|(_, role)| role)
                .collect_vec()
        };
        assert_eq!(roles("to"), [Variable, Keyword, Variable]);
        assert_eq!(["fall", "bodies", "facing"].map(roles).concat(), [Function, Function, Keyword, Function, Keyword]);
    }

    #[test]
    fn a_name_and_the_construct_of_that_name_differ() {
        let text = "counter score 0..9\nfield link 0..1 of floor\nstep cycle: cycle (1 2)\nmaximize sum(in for [in] if link(in) > score)\n\
                    move go: choose in in 1..2 then cycle\nlevel: with score = 1 links 1-2 expect score 2 expect needs go";
        let found = highlight(text);
        let roles =
            |word: &str| found.iter().filter(|(range, _)| text[range.clone()] == *word).map(|own| own.1).collect_vec();
        assert_eq!(roles("score"), [Variable, Variable, Variable, Keyword]);
        assert_eq!(roles("in"), [Variable, Variable, Variable, Variable, Keyword]);
        assert_eq!(
            ["cycle", "link", "go"].map(roles).concat(),
            [Function, Keyword, Function, Function, Function, Function, Function]
        );
        assert_eq!(["of", "floor", "sum", "for", "choose", "links", "needs"].map(roles).concat(), [Keyword; 7]);
    }

    #[test]
    fn a_word_is_coloured_for_its_place() {
        let text = "// a\nmove go-on up-left: slide Box any path if path > 2 // b\nlevel: \"//\" expect 1";
        let found: Vec<_> = highlight(text).into_iter().map(|(range, role)| (&text[range], role)).collect();
        let roles = |word| found.iter().filter(|(text, _)| *text == word).map(|(_, role)| *role).collect::<Vec<_>>();
        assert_eq!(roles("path"), [Keyword, Variable]);
        assert_eq!(roles("-"), [Function, Direction]);
        assert_eq!(
            ["// a", "on", "Box", "2", "// b", "\"//\"", "expect"].map(roles).concat(),
            [Comment, Function, Class, Number, Comment, String, Keyword]
        );
    }
}
