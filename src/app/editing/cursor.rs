//! A place in a text that may be half typed, so that no parse of it can be relied on.

use std::sync::Arc;

use crate::language::syntax::STATEMENTS;
use crate::language::syntax::tokens::{self, Kind, Token};
use crate::text::source::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Code,
    String,
    Comment,
}

pub struct Cursor<'a> {
    pub setting: Setting,
    /// The word around it, which may be empty.
    pub word: Span,
    /// The tokens of its statement that come before the word.
    pub before: Vec<Token<'a>>,
}

impl Cursor<'_> {
    pub fn new(source: &Arc<Source>, offset: usize) -> Cursor<'_> {
        let text = &source.text;
        let mut before: Vec<Token> = tokens::scan(&text[..offset]).collect();
        let gap = &text[before.last().map_or(0, Token::end)..offset];
        let setting = match before.last() {
            _ if gap.rsplit('\n').next().is_some_and(|line| line.contains("//")) => Setting::Comment,
            Some(last) if last.kind == Kind::UnclosedString && gap.is_empty() => Setting::String,
            _ => Setting::Code,
        };

        let around = |is_part: fn(char) -> bool| {
            let rest = text[offset..].trim_start_matches(is_part);
            source.span(text[..offset].trim_end_matches(is_part).len()..text.len() - rest.len())
        };
        // Elsewhere a hyphen is a minus, or half an arrow.
        let hyphenated = around(|c| tokens::is_word_part(c) || c == '-');
        let is_direction = ["up-", "down-"].iter().any(|start| hyphenated.text().starts_with(start));
        let is_code_name = text[source.line_range(source.line_of(offset))].trim_start().starts_with("allow ");
        let takes_hyphens = is_direction || is_code_name || setting == Setting::String;
        let word = if takes_hyphens { hyphenated } else { around(tokens::is_word_part) };

        before.retain(|token| token.start < word.start);
        let margin = before.first().and_then(|first| indent(text, first.start)).unwrap_or(usize::MAX);
        let is_at_margin = |offset| indent(text, offset).is_some_and(|indent| indent <= margin);
        let opens = |token: &Token| STATEMENTS.contains(&token.text) && is_at_margin(token.start);
        let start = match setting {
            Setting::Code if is_at_margin(word.start) => before.len(),
            _ => before.iter().rposition(opens).unwrap_or(0),
        };
        Cursor { setting, word, before: before.split_off(start) }
    }

    /// The word that starts its statement, unless the cursor is on that.
    pub fn keyword(&self) -> Option<&str> {
        self.before.first().map(|token| token.text)
    }

    /// The token before the word, or nothing.
    pub fn previous(&self) -> &str {
        self.before.last().map_or("", |token| token.text)
    }

    pub fn follows(&self, text: &str) -> bool {
        self.before.iter().any(|token| token.text == text)
    }

    pub fn starts_a_step(&self) -> bool {
        let back = |nth| self.before.iter().nth_back(nth).map_or("", |token| token.text);
        let is_in_choice = || {
            let last = self.before.windows(2).rfind(|pair| ["if", "else"].contains(&pair[1].text));
            last.is_some_and(|pair| pair[0].text == "(" && pair[1].text == "if")
        };
        matches!(self.keyword(), Some("move" | "after" | "start" | "step"))
            && match back(0) {
                ":" => !self.follows("slide") && !self.follows("["),
                "then" => !is_in_choice(),
                "(" => ["repeat", "settle"].contains(&back(1)),
                _ => self.before.len() == 1,
            }
    }

    pub fn is_in_brackets(&self) -> bool {
        self.innermost() == "["
    }

    /// The last bracket, brace or parenthesis that is still open, or nothing.
    pub fn innermost(&self) -> &str {
        let mut open = Vec::new();
        for token in &self.before {
            match token.text {
                "[" | "{" | "(" => open.push(token.text),
                "]" | "}" | ")" => _ = open.pop(),
                _ => {}
            }
        }
        open.pop().unwrap_or("")
    }
}

/// How far a line is indented, if it has only spaces before the offset.
pub fn indent(text: &str, offset: usize) -> Option<usize> {
    let rest = text[..offset].trim_end_matches(|c: char| c != '\n' && c.is_whitespace());
    (rest.is_empty() || rest.ends_with('\n')).then_some(offset - rest.len())
}
