//! Small edits near the place where a statement stops parsing. None adds, drops or changes a name, a number or an
//! operator, so none can make the statement say something else.

use std::ops::Range;

use itertools::Itertools;

use super::rewritten::{Rewritten, spliced};
use crate::language::check::Symbol;
use crate::language::syntax::tokens::{self, Kind, Token};
use crate::language::syntax::{DIRECTIONS, meaning};

/// Signs that only hold a statement together.
const JOINTS: [&str; 4] = [":", ",", "=", "->"];
/// Those, and what other languages have in their place.
const PUNCTUATION: [&str; 9] = [":", ",", "=", "->", ";", "=>", "==", "'", "`"];
const BRACKETS: [[&str; 2]; 4] = [["(", ")"], ["[", "]"], ["{", "}"], ["<", ">"]];
/// Words that say nothing where puz does not have them.
const FILLERS: [&str; 15] =
    ["the", "a", "an", "of", "to", "do", "is", "as", "by", "with", "then", "and", "end", "return", "it"];
/// Words that start a part of a statement which could stand elsewhere.
const CLAUSES: [&str; 16] = [
    "if",
    "set",
    "cost",
    "pushing",
    "to",
    "until",
    "any",
    "lengthwise",
    "expect",
    "with",
    "target",
    "rigid",
    "alike",
    "color",
    "else",
    "counted",
];

struct Text<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    /// The tokens around the fault.
    near: Range<usize>,
}

/// Lists of rivals, the likelier first.
pub fn near(text: &str, offset: usize) -> Vec<Vec<String>> {
    let tokens = tokens::scan(text).collect_vec();
    let at = tokens.partition_point(|token| token.end() <= offset).min(tokens.len().saturating_sub(1));
    let text = Text { text, near: at.saturating_sub(2)..tokens.len().min(at + 2), tokens };
    let mut lists = vec![text.respelt(), [text.punctuated(), text.bracketed()].concat()];
    // Wherever a clause checks, it means the same; so the nearest place wins.
    lists.extend(text.clauses_moved().into_iter().map(|moved| vec![moved]));
    lists.push([text.swapped(), text.without_filler()].concat());
    lists.push(text.moved_back(at));
    lists
}

/// The text with the words of the language in lower case, and with them out of quotes. These go with any habit.
pub fn spellings(text: &str, symbols: &[Symbol]) -> impl Iterator<Item = Rewritten> {
    let is_keyword =
        |word: &str| meaning(&word.to_lowercase()).is_some() && symbols.iter().all(|symbol| symbol.name != word);
    let (mut lower, mut bare) = (text.to_owned(), text.to_owned());
    let tokens = tokens::scan(text).collect_vec();
    for (at, token) in tokens.iter().enumerate().rev() {
        let is_new_name = at == 1 && ["piece", "floor", "group"].contains(&&*tokens[0].text.to_lowercase());
        match token.kind {
            Kind::Word if is_keyword(token.text) && !is_new_name => {
                lower[token.start..token.end()].make_ascii_lowercase()
            }
            Kind::String if is_keyword(token.text.trim_matches('"')) => {
                bare.replace_range(token.start..token.end(), token.text.trim_matches('"'))
            }
            _ => {}
        }
    }
    let texts = [(lower, "the words of puz are in lower case"), (bare, "the words of puz stand without quotes")];
    texts.into_iter().filter_map(move |(new, headline)| Rewritten::new(text, new, Some(headline)))
}

impl Text<'_> {
    fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end()
    }

    fn with(&self, at: usize, new: &str) -> String {
        spliced(self.text, self.bytes(at..at + 1), new)
    }

    fn with_after(&self, at: usize, new: &str) -> String {
        spliced(self.text, self.tokens[at].end()..self.tokens[at].end(), new)
    }

    /// A word out of its quotes, or two words of the language that were run together.
    fn respelt(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for at in self.near.clone() {
            let Token { kind, text, .. } = self.tokens[at];
            match kind {
                Kind::String => texts.push(self.with(at, &text.trim_matches('"').replace(' ', "_"))),
                Kind::UnclosedString if !text.contains('\n') => {
                    let ends = text.match_indices([' ', ']', ')', ':']).map(|(end, _)| end).chain([text.len()]);
                    texts.extend(
                        ends.filter(|&end| end > 1)
                            .map(|end| self.with(at, &format!("{}\"{}", &text[..end], &text[end..]))),
                    );
                }
                Kind::Word => {
                    let halves = text
                        .char_indices()
                        .map(|(cut, _)| text.split_at(cut))
                        .map(|(a, b)| [a, b.trim_start_matches('_')]);
                    let known =
                        halves.filter(|halves| halves.iter().all(|word| meaning(&word.to_lowercase()).is_some()));
                    texts.extend(known.map(|halves| self.with(at, &halves.join(" ").to_lowercase())));
                }
                Kind::Sign | Kind::UnclosedString => {}
            }
        }
        texts
    }

    fn punctuated(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for at in self.near.clone() {
            let is_tight = |other: usize| self.tokens.get(other).is_some_and(|token| meaning(token.text).is_some());
            let is_operator = |other: Option<usize>| {
                self.tokens.get(other.unwrap_or(at)).is_some_and(|token| "<>!+-*/%".contains(token.text))
            };
            // Beside an operator, a sign may be half of another.
            if PUNCTUATION.contains(&self.tokens[at].text)
                && !is_operator(at.checked_sub(1))
                && !is_operator(Some(at + 1))
            {
                texts.extend(JOINTS.iter().chain(&[""]).map(|sign| self.with(at, sign)));
            } else if self.tokens[at].text == "-" && at > 0 && is_tight(at - 1) && is_tight(at + 1) {
                texts.push(self.with(at, ""));
            }
            texts.extend(JOINTS.iter().chain(&["if"]).map(|sign| self.with_after(at, sign)));
        }
        texts
    }

    /// A pair of brackets added, left out or changed, or one half of a pair added or left out.
    fn bracketed(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for (name, value) in
            self.tokens[self.near.clone()].iter().tuple_windows().filter(|(name, _)| name.kind == Kind::Word)
        {
            texts.push(format!("{}({}){}", &self.text[..name.end()], value.text, &self.text[value.end()..]));
        }
        for [open, close] in BRACKETS {
            let places = |sign: &str| self.tokens.iter().positions(|token| token.text == sign).collect_vec();
            let (opens, closes) = (places(open), places(close));
            let pairs = opens
                .iter()
                .cartesian_product(&closes)
                .filter(|(a, b)| a < b && (self.near.contains(a) || self.near.contains(b)));
            for ((&a, &b), [new_open, new_close]) in pairs.cartesian_product([["", ""], ["(", ")"], ["[", "]"]]) {
                texts.push(spliced(&self.with(b, new_close), self.bytes(a..a + 1), new_open));
            }
            if open != "<" && opens.len() != closes.len() {
                let (missing, extra) = if opens.len() > closes.len() { (close, opens) } else { (open, closes) };
                texts.extend((0..self.tokens.len()).map(|at| self.with_after(at, missing)));
                texts.extend(extra.into_iter().map(|at| self.with(at, "")));
            }
        }
        texts
    }

    /// Within its step, and never out of brackets.
    fn clauses_moved(&self) -> Vec<String> {
        let mut depth = 0;
        let mut cuts = Vec::new();
        for (at, token) in self.tokens.iter().enumerate() {
            if depth == 0 && (CLAUSES.contains(&token.text) || [":", "then"].contains(&token.text)) {
                cuts.push(at);
            }
            depth += i32::from(["(", "["].contains(&token.text)) - i32::from([")", "]"].contains(&token.text));
        }
        cuts.push(self.tokens.len());
        let mut texts = Vec::new();
        let neighbours = cuts.iter().tuple_windows().filter(|&(&a, _, &c)| a <= self.near.end && c >= self.near.start);
        for (&a, &b, &c) in
            neighbours.filter(|&(&a, &b, _)| [a, b].iter().all(|&at| CLAUSES.contains(&self.tokens[at].text)))
        {
            texts.push(self.exchanged(a..b, b..c));
        }
        texts
    }

    fn exchanged(&self, first: Range<usize>, second: Range<usize>) -> String {
        let both = self.bytes(first.start..second.end);
        let [first, second] = [first, second].map(|tokens| &self.text[self.bytes(tokens)]);
        spliced(self.text, both, &format!("{second} {first}"))
    }

    /// Whether a word takes no name after it, so that moving it gives no name another role.
    fn is_loose(&self, at: usize) -> bool {
        const LOOSE: &str =
            "not all slide lengthwise any distance path until blocked once settle each rigid alike mirrored counted";
        LOOSE.split(' ').chain(DIRECTIONS).contains(&self.tokens[at].text)
    }

    /// A word of the language, and the one or two tokens beside it.
    fn swapped(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for (at, length) in self.near.clone().filter(|&at| self.is_loose(at)).cartesian_product(1..=2) {
            if at >= length {
                texts.push(self.exchanged(at - length..at, at..at + 1));
            }
            if at + length < self.tokens.len() {
                texts.push(self.exchanged(at..at + 1, at + 1..at + 1 + length));
            }
        }
        texts
    }

    /// A word of the language at any earlier place of its step.
    fn moved_back(&self, at: usize) -> Vec<String> {
        let first = self.tokens[..at].iter().rposition(|token| token.text == "then").map_or(1, |then| then + 1);
        let places = (first..at).filter(|_| self.is_loose(at));
        places.map(|place| self.exchanged(place..at, at..at + 1)).collect()
    }

    /// Or without a word of the language that is written twice.
    fn without_filler(&self) -> Vec<String> {
        let is_idle = |&at: &usize| {
            let word = self.tokens[at].text;
            FILLERS.contains(&word)
                || at > 0 && self.tokens[at - 1].text == word && word != "not" && meaning(word).is_some()
        };
        self.near.clone().filter(is_idle).map(|at| self.with(at, "")).collect()
    }
}
