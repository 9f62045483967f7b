//! Patterns over the tokens of a statement, as `habits.txt` writes them: elements with spaces between.
//!
//! | Element | Matches |
//! |---|---|
//! | `a\|b` | one of these words or signs |
//! | `$word=a\|b` | the same, and names it for the replacement |
//! | `$term`, `$term2` | a [`Fragment`]; a name that comes again must be the same text |
//! | any of those and `?` | it, or nothing |
//! | `START`, `END` | an end of the statement |
//!
//! A match starts outside square brackets, unless `@cell`, `@matched` (on the left side) or `@written` comes first.
//! `@top` keeps it out of parentheses too, and `@move` and the like to statements that start with that word.

use std::ops::Range;

use crate::language::check::{Symbol, SymbolKind};
use crate::language::syntax::tokens::{self, Kind, Token};
use crate::language::syntax::{DIRECTIONS, RESERVED, STATEMENTS};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fragment {
    Token,
    Word,
    /// In lower case, and no word of the language.
    Name,
    Capitalised,
    Number,
    /// `2x3`.
    Size,
    String,
    /// A token that is no string, nor a word of a level.
    Bare,
    /// A sign that means nothing in a cell, or a single letter.
    Glyph,
    Piece,
    Floor,
    Counter,
    Field,
    Ways,
    Class,
    /// What `count` takes.
    Things,
    Bracket,
    Pattern,
    /// A number, however it is worked out.
    Term,
    /// A condition.
    Test,
    /// As few tokens as will do.
    Text,
    Rest,
}

impl Fragment {
    fn named(name: &str) -> Fragment {
        match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "token" => Fragment::Token,
            "word" => Fragment::Word,
            "name" => Fragment::Name,
            "Name" => Fragment::Capitalised,
            "number" => Fragment::Number,
            "size" => Fragment::Size,
            "string" => Fragment::String,
            "bare" => Fragment::Bare,
            "glyph" => Fragment::Glyph,
            "Piece" => Fragment::Piece,
            "Floor" => Fragment::Floor,
            "counter" => Fragment::Counter,
            "field" => Fragment::Field,
            "ways" => Fragment::Ways,
            "class" => Fragment::Class,
            "things" => Fragment::Things,
            "bracket" => Fragment::Bracket,
            "pattern" => Fragment::Pattern,
            "term" => Fragment::Term,
            "test" => Fragment::Test,
            "text" => Fragment::Text,
            "rest" => Fragment::Rest,
            _ => unreachable!("the table of habits has no `${name}`"),
        }
    }
}

enum Wanted {
    OneOf(Vec<&'static str>),
    Fragment(Fragment),
    Start,
    End,
}

struct Element {
    wanted: Wanted,
    name: Option<&'static str>,
    is_optional: bool,
}

impl Element {
    fn parse(written: &'static str) -> Element {
        let required = written.strip_suffix('?').filter(|rest| !rest.is_empty() && !rest.ends_with('|'));
        let is_optional = required.is_some();
        let written = required.unwrap_or(written);
        let one_of = |list: &'static str| {
            // An empty alternative is what splitting leaves of `|` and `||`.
            let mut texts: Vec<&str> = list.split('|').filter(|text| !text.is_empty()).collect();
            texts.extend(["||", "|"].into_iter().find(|bars| list == *bars || list.ends_with(&format!("|{bars}"))));
            Wanted::OneOf(texts)
        };
        let (name, wanted) = match written.strip_prefix('$').filter(|name| name.starts_with(char::is_alphabetic)) {
            None if written == "START" => (None, Wanted::Start),
            None if written == "END" => (None, Wanted::End),
            None => (None, one_of(written)),
            Some(named) => match named.split_once('=') {
                Some((name, list)) => (Some(name), one_of(list)),
                None => (Some(named), Wanted::Fragment(Fragment::named(named))),
            },
        };
        Element { wanted, name, is_optional }
    }
}

pub struct Pattern {
    /// What follows each `@`.
    scopes: Vec<&'static str>,
    elements: Vec<Element>,
}

pub struct Match<'a> {
    /// In the statement's text.
    pub bytes: Range<usize>,
    captures: Vec<(&'static str, &'a str)>,
}

impl Pattern {
    pub fn parse(written: &'static str) -> Pattern {
        let scope = |word: &'static str| word.strip_prefix('@').filter(|scope| scope.starts_with(char::is_alphabetic));
        let scopes: Vec<&str> = written.split(' ').map_while(scope).collect();
        Pattern { elements: written.split(' ').skip(scopes.len()).map(Element::parse).collect(), scopes }
    }

    /// The first match at each token.
    pub fn matches<'a>(&self, statement: &Statement<'a>) -> impl Iterator<Item = Match<'a>> {
        let mut keywords = self.scopes.iter().filter(|scope| STATEMENTS.contains(scope)).peekable();
        let is_meant = keywords.peek().is_none() || keywords.any(|keyword| *keyword == statement.text_at(0));
        // Most patterns need a word that the statement does not have.
        let has_words = || {
            self.elements.iter().all(|element| match &element.wanted {
                Wanted::OneOf(texts) if !element.is_optional => texts.iter().any(|text| statement.text.contains(text)),
                _ => true,
            })
        };
        let starts = match self.elements[0].wanted {
            _ if !is_meant || !has_words() => 0,
            Wanted::Start => statement.tokens.len().min(1),
            _ => statement.tokens.len(),
        };
        let starts = (0..starts).filter(|&at| {
            let has = |scope| self.scopes.contains(&scope);
            match statement.places[at] {
                Place::Bracket => true,
                Place::Matched => has("cell") || has("matched"),
                Place::Written => has("cell") || has("written"),
                Place::Parenthesised if has("top") => false,
                Place::Top | Place::Parenthesised => !has("cell") && !has("matched") && !has("written"),
            }
        });
        starts.filter_map(|start| {
            let mut captures = Vec::new();
            let end = statement.follow(&self.elements, start, &mut captures).filter(|&end| end > start)?;
            Some(Match { bytes: statement.bytes(start..end), captures })
        })
    }
}

impl Match<'_> {
    /// Puts the named parts into a replacement. `$(term)` is in parentheses unless it is one token.
    pub fn fill(&self, template: &str) -> String {
        let mut pieces = template.split('$');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let bare = piece.strip_prefix('(').unwrap_or(piece);
            let named = self.captures.iter().filter(|(name, _)| bare.starts_with(name));
            let (name, text) = named.max_by_key(|(name, _)| name.len()).expect("a habit names only what it matched");
            let rest = &bare[name.len()..];
            if bare.len() < piece.len() {
                let is_compound = tokens::scan(text).nth(1).is_some();
                filled.extend(if is_compound { ["(", text, rest] } else { ["", text, &rest[1..]] });
            } else if !text.is_empty() {
                filled.extend([text, rest]);
            } else if filled.ends_with(' ') {
                filled.pop();
                filled += rest;
            } else {
                filled += rest.trim_start();
            }
        }
        filled
    }
}

/// Where a token stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Top,
    Parenthesised,
    /// The `[` or `]` of a pattern, where matches of every scope may start.
    Bracket,
    Matched,
    Written,
}

/// A statement to match in, and the names that its spec declares.
pub struct Statement<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    places: Vec<Place>,
    symbols: &'a [Symbol],
}

impl<'a> Statement<'a> {
    pub fn new(text: &'a str, symbols: &'a [Symbol]) -> Statement<'a> {
        let tokens: Vec<Token> = tokens::scan(text).collect();
        let (mut brackets, mut parentheses, mut side) = (0_usize, 0_usize, Place::Matched);
        let places = tokens.iter().map(|token| {
            let place = match token.text {
                "]" if brackets == 1 => Place::Bracket,
                _ if brackets > 0 => side,
                "[" => Place::Bracket,
                _ if parentheses > 0 => Place::Parenthesised,
                _ => Place::Top,
            };
            match token.text {
                "[" => brackets += 1,
                "]" => brackets = brackets.saturating_sub(1),
                _ if brackets > 0 => {}
                "(" => (parentheses, side) = (parentheses + 1, Place::Matched),
                ")" => parentheses = parentheses.saturating_sub(1),
                "->" => side = Place::Written,
                _ => side = Place::Matched,
            }
            place
        });
        Statement { text, places: places.collect(), tokens, symbols }
    }

    /// Nothing past the end.
    fn text_at(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        if tokens.is_empty() { 0..0 } else { self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end() }
    }

    /// Where the elements end, if they match from a token on.
    fn follow(&self, elements: &[Element], at: usize, captures: &mut Vec<(&'static str, &'a str)>) -> Option<usize> {
        let Some((element, rest)) = elements.split_first() else { return Some(at) };
        let mut ends = match &element.wanted {
            Wanted::Start => Vec::from_iter((at == 0).then_some(at)),
            Wanted::End => Vec::from_iter((at == self.tokens.len()).then_some(at)),
            Wanted::OneOf(texts) => texts.iter().filter_map(|text| self.literal(text, at)).collect(),
            Wanted::Fragment(fragment) => self.fragment(*fragment, at),
        };
        if element.is_optional {
            ends.insert(if matches!(element.wanted, Wanted::Fragment(Fragment::Text)) { 0 } else { ends.len() }, at);
        }
        let known = captures.len();
        ends.into_iter().find_map(|end| {
            captures.truncate(known);
            if let Some(name) = element.name {
                let text = &self.text[self.bytes(at..end)];
                if captures.iter().any(|earlier| earlier.0 == name && earlier.1 != text) {
                    return None;
                }
                captures.push((name, text));
            }
            self.follow(rest, end, captures)
        })
    }

    /// It may be several tokens with nothing between them, like `..=`.
    fn literal(&self, text: &str, at: usize) -> Option<usize> {
        let start = self.tokens.get(at).filter(|first| self.text[first.start..].starts_with(text))?.start;
        self.tokens[at..].iter().position(|last| last.end() == start + text.len()).map(|last| at + last + 1)
    }

    /// Where a fragment can end, in the order to try.
    fn fragment(&self, fragment: Fragment, at: usize) -> Vec<usize> {
        let Some(&Token { kind, text, .. }) = self.tokens.get(at) else { return Vec::new() };
        let is_number = |text: &str| text.parse::<u64>().is_ok();
        let is_named = kind == Kind::Word && !text.starts_with(|c: char| c.is_ascii_digit());
        let is_lower = text.starts_with(char::is_lowercase);
        let is_keyword =
            RESERVED.contains(&text) || DIRECTIONS.contains(&text) || at == 0 && STATEMENTS.contains(&text);
        let is_declared =
            |kinds: &[SymbolKind]| self.symbols.iter().any(|one| one.name == text && kinds.contains(&one.kind));
        let one = |is_match: bool| is_match.then_some(at + 1);
        let end = match fragment {
            Fragment::Token => one(true),
            Fragment::Word => one(kind == Kind::Word),
            Fragment::Name => one(is_named && is_lower && !is_keyword),
            Fragment::Capitalised => one(is_named && !is_lower && text != "_"),
            Fragment::Number => one(is_number(text)),
            Fragment::Size => {
                one(text.split_once('x').is_some_and(|(rows, columns)| is_number(rows) && is_number(columns)))
            }
            Fragment::String => one(kind == Kind::String),
            Fragment::Bare => one(kind != Kind::String && !["with", "expect", "target"].contains(&text)),
            Fragment::Glyph => {
                one(text.chars().count() == 1 && !is_lower && !is_number(text) && !"[]()._/|:".contains(text))
            }
            Fragment::Piece => one(is_declared(&[SymbolKind::Piece, SymbolKind::Group])),
            Fragment::Floor => one(is_declared(&[SymbolKind::Floor])),
            Fragment::Counter => one(is_declared(&[SymbolKind::Counter])),
            Fragment::Field => one(is_declared(&[SymbolKind::Field])),
            Fragment::Ways => self.ways(at),
            Fragment::Class => self.class(at),
            Fragment::Things => self.pattern(self.ways(at).unwrap_or(at)).or_else(|| {
                let end = self.class(at)?;
                if self.text_at(end) == "on" { self.class(end + 1) } else { Some(end) }
            }),
            Fragment::Bracket => self.bracket(at),
            Fragment::Pattern => self.pattern(at),
            Fragment::Term => self.expression(at, &["+", "-", "*", "/", "%"]),
            Fragment::Test => self.expression(
                at,
                &["+", "-", "*", "/", "%", "<", "<=", "==", "!=", ">=", ">", "|", "and", "or", "is", "at"],
            ),
            Fragment::Text => return (at + 1..=self.tokens.len()).collect(),
            Fragment::Rest => Some(self.tokens.len()),
        };
        Vec::from_iter(end)
    }

    fn ways(&self, at: usize) -> Option<usize> {
        let way = |&at: &usize| DIRECTIONS.iter().chain(&["mirrored"]).filter_map(|way| self.literal(way, at)).max();
        std::iter::successors(way(&at), way).last()
    }

    fn class(&self, at: usize) -> Option<usize> {
        let member = |at: usize| {
            let Token { kind, text, .. } = *self.tokens.get(at)?;
            let is_word = kind == Kind::Word && !RESERVED.contains(&text) && !DIRECTIONS.contains(&text);
            (is_word || kind == Kind::String || [".", "any", "edge", "plain"].contains(&text)).then_some(at + 1)
        };
        let first = member(at + usize::from(self.text_at(at) == "not"));
        std::iter::successors(first, |&end| member(end + 1).filter(|_| self.text_at(end) == "|")).last()
    }

    fn bracket(&self, at: usize) -> Option<usize> {
        self.group(at, ["[", "]"])
    }

    fn pattern(&self, at: usize) -> Option<usize> {
        std::iter::successors(self.bracket(at), |&end| self.bracket(end)).last()
    }

    /// The end of what opens at a token.
    fn group(&self, at: usize, [open, close]: [&str; 2]) -> Option<usize> {
        let mut depth = 0;
        let is_closed = |token: &Token| {
            depth += i32::from(token.text == open) - i32::from(token.text == close);
            depth == 0
        };
        let inside = self.tokens.get(at..).filter(|_| self.text_at(at) == open)?;
        inside.iter().position(is_closed).map(|last| at + last + 1)
    }

    /// Operands with some operators between them.
    fn expression(&self, at: usize, operators: &[&str]) -> Option<usize> {
        const NO_OPERANDS: [&str; 12] =
            ["goal", "never", "require", "if", "then", "else", "set", "cost", "and", "or", "is", "at"];
        let operand = |mut at: usize| {
            while self.text_at(at) == "-" || self.text_at(at) == "not" && operators.contains(&"and") {
                at += 1;
            }
            let Token { kind, text, .. } = *self.tokens.get(at)?;
            let is_word = kind != Kind::Sign && text != "not" && !NO_OPERANDS.contains(&text);
            self.group(at + usize::from(is_word), ["(", ")"]).or(is_word.then_some(at + 1))
        };
        std::iter::successors(operand(at), |&end| operand(end + 1).filter(|_| operators.contains(&self.text_at(end))))
            .last()
    }
}
