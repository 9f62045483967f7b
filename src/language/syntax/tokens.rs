//! A rough scan ahead of the parser, for the mistakes that it would misplace or choke on.

use crate::text::diagnostic::{Code, Diagnostic, grouped};
use crate::text::limits;
use crate::text::source::Span;

pub const BLOCK_QUOTES: &str = "\"\"\"";
const CURLY_QUOTES: [char; 8] = ['“', '”', '„', '‘', '’', '«', '»', '″'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Sign,
    String,
    UnclosedString,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Its place, given the span whose text was scanned.
    pub fn span(&self, scanned: &Span) -> Span {
        scanned.source.span(scanned.start + self.start..scanned.start + self.end())
    }
}

/// The tokens of a text, without spaces and comments.
pub fn scan(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        while rest.starts_with("//") {
            rest = rest[line_end(rest)..].trim_start();
        }
        let (kind, length) = match rest.chars().next()? {
            '"' if rest.starts_with(BLOCK_QUOTES) => block(rest),
            '"' => string(rest),
            first if is_word_part(first) => (Kind::Word, rest.find(|c| !is_word_part(c)).unwrap_or(rest.len())),
            _ if ["->", "=>", "==", "!=", "<=", ">="].iter().any(|sign| rest.starts_with(sign)) => (Kind::Sign, 2),
            first => (Kind::Sign, first.len_utf8()),
        };
        let token = Token { kind, text: &rest[..length], start: text.len() - rest.len() };
        rest = &rest[length..];
        Some(token)
    })
}

pub fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || !(c.is_ascii() || c.is_whitespace() || CURLY_QUOTES.contains(&c))
}

fn line_end(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

fn string(text: &str) -> (Kind, usize) {
    let mut bytes = text.bytes().enumerate().skip(1).take_while(|&(_, byte)| byte != b'\n');
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => return (Kind::String, at + 1),
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
    (Kind::UnclosedString, line_end(text))
}

fn block(text: &str) -> (Kind, usize) {
    let mut end = line_end(text);
    while end < text.len() {
        let line = &text[end + 1..][..line_end(&text[end + 1..])];
        if line.trim_start().starts_with(BLOCK_QUOTES) {
            return (Kind::String, end + 1 + (line.len() - line.trim_start().len()) + BLOCK_QUOTES.len());
        }
        // A statement at the margin that opens a block of its own shows that this one was left open.
        let keyword = line.split([' ', ':']).next().unwrap_or("");
        if super::STATEMENTS.contains(&keyword) && line.trim_end().ends_with(BLOCK_QUOTES) {
            break;
        }
        end += 1 + line.len();
    }
    (Kind::UnclosedString, end)
}

/// Checks quotes, that brackets pair up, and the limits that keep recursion shallow.
pub fn check(span: &Span) -> Result<(), Diagnostic> {
    let mut open: Vec<Token> = Vec::new();
    let is_glyph_list = scan(span.text()).next().is_some_and(|first| ["piece", "floor"].contains(&first.text));
    for (count, token) in scan(span.text()).enumerate() {
        if count == limits::STATEMENT_TOKENS && !is_glyph_list {
            let message = format!("this statement has more than {} words and signs", grouped(count));
            return Err(Diagnostic::new(Code::Limit, message)
                .at(&token.span(span), "the limit is passed here")
                .help("split it: several `goal`, `never` or `move` statements work together"));
        }
        let innermost = open.last().copied();
        match (token.kind, token.text) {
            (Kind::UnclosedString, _) => return Err(unclosed_string(span, token)),
            (Kind::Sign, text) if text.starts_with(CURLY_QUOTES) => return Err(curly_quote(span, token)),
            (_, "(" | "[") if open.len() == limits::NESTING => {
                return Err(Diagnostic::new(Code::Limit, format!("this is nested more than {} deep", limits::NESTING))
                    .at(&token.span(span), "one too many")
                    .help("remove some parentheses"));
            }
            (_, "[" | "->") if innermost.is_some_and(|last| last.text == "[") => {
                return Err(unclosed(span, open[open.len() - 1], Some(token)));
            }
            (_, "(" | "[") => open.push(token),
            (_, ")" | "]") => match open.pop() {
                Some(last) if partner(last.text) == token.text => {}
                Some(last) if open.iter().any(|outer| partner(outer.text) == token.text) || token.text == ")" => {
                    return Err(unclosed(span, last, Some(token)));
                }
                _ => {
                    return Err(Diagnostic::new(Code::Unclosed, format!("this `{}` closes nothing", token.text))
                        .at(&token.span(span), format!("no `{}` before it", partner(token.text)))
                        .help(format!("add the missing `{}`, or remove this", partner(token.text))));
                }
            },
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |last| Err(unclosed(span, last, None)))
}

fn partner(bracket: &str) -> &'static str {
    match bracket {
        "(" => ")",
        ")" => "(",
        "[" => "]",
        _ => "[",
    }
}

fn unclosed(span: &Span, opening: Token, before: Option<Token>) -> Diagnostic {
    let closing = partner(opening.text);
    let mistake = Diagnostic::new(Code::Unclosed, format!("this `{}` is never closed", opening.text))
        .at(&opening.span(span), "opened here");
    match before {
        Some(next) => {
            let end = span.start + span.text()[..next.start].trim_end().len();
            mistake
                .at(&next.span(span), "still open here")
                .help(format!("add `{closing}` before `{}`", next.text))
                .fix(&span.source.span(end..end), closing)
        }
        None => mistake.help(format!("add `{closing}` where it should end")),
    }
}

fn unclosed_string(span: &Span, token: Token) -> Diagnostic {
    if token.text.starts_with(BLOCK_QUOTES) {
        return Diagnostic::new(Code::Unclosed, "this block of text is never closed")
            .at(&Token { text: BLOCK_QUOTES, ..token }.span(span), "opened here")
            .help("end it with `\"\"\"` on a line of its own");
    }
    if let Some((at, text)) = token.text.match_indices(CURLY_QUOTES).next() {
        return curly_quote(span, Token { text, start: token.start + at, ..token });
    }
    Diagnostic::new(Code::Unclosed, "this string is never closed")
        .at(&Token { text: "\"", ..token }.span(span), "opened here")
        .help("add `\"` on the same line; for several lines, use `\\n` or a `\"\"\"` block")
}

fn curly_quote(span: &Span, token: Token) -> Diagnostic {
    let line = &span.text()[token.start..][..line_end(&span.text()[token.start..])];
    let last = line.match_indices(CURLY_QUOTES).next_back().map_or(0, |(at, quote)| at + quote.len());
    let quoted = Token { text: &line[..last], ..token };
    Diagnostic::new(Code::CurlyQuote, "strings need straight quotes, and this one is curly")
        .at(&token.span(span), "a curly quote")
        .help("type `\"` instead; word processors curl quotes as you type")
        .fix(&quoted.span(span), quoted.text.replace(CURLY_QUOTES, "\""))
}
