//! The words and names that fit at the cursor.

use itertools::Itertools;

use super::cursor::{Cursor, Setting};
use super::{Analysis, Role, vocabulary};
use crate::language::bundled;
use crate::language::check::{NAMED_COLORS, SymbolKind};
use crate::language::syntax::{DIRECTIONS, RESERVED, STATEMENTS};
use crate::text::source::Span;

pub struct Completion<'a> {
    /// What is typed of the word, which an offer replaces. The editor filters by it.
    pub typed: Span,
    pub offers: Vec<Offer<'a>>,
}

pub struct Offer<'a> {
    pub text: &'a str,
    pub role: Role,
    /// One line on what it is.
    pub detail: Option<&'a str>,
}

impl Analysis {
    pub fn complete(&self, offset: usize) -> Completion<'_> {
        let cursor = Cursor::new(self.source(), offset);
        let offers = self.offers(&cursor).into_iter().unique_by(|offer| offer.text).collect();
        Completion { typed: self.source().span(cursor.word.start..offset), offers }
    }

    fn offers(&self, cursor: &Cursor) -> Vec<Offer<'_>> {
        use SymbolKind::{Counter, Floor, FloorVariable, Group, Piece, Run, Variable};
        let names = |kinds, words| self.names(cursor, kinds).chain(keywords(words)).collect();
        let keyword = match (cursor.setting, cursor.keyword()) {
            (Setting::String, Some("use")) => {
                let offer = |text| Offer { text, role: Role::String, detail: Some(bundled::summary(text)) };
                return bundled::names().map(offer).collect();
            }
            (Setting::String | Setting::Comment, _) => return Vec::new(),
            (Setting::Code, None) => return keywords(&STATEMENTS),
            (Setting::Code, Some(keyword)) => keyword,
        };
        match (keyword, cursor.previous()) {
            ("grid", _) => keywords(&["ragged", "words", "fenced", "wrap"]),
            // What follows is a new name or a string.
            ("piece" | "floor" | "group" | "move", _) if cursor.before.len() == 1 => Vec::new(),
            ("puzzle" | "use" | "empty" | "void" | "counter", _) => Vec::new(),
            ("piece" | "floor", "color") => {
                NAMED_COLORS.iter().map(|&(text, _)| Offer { text, role: Role::Color, detail: None }).collect()
            }
            ("piece", _) => keywords(&["alike", "rigid", "color"]),
            ("floor", _) => keywords(&["color"]),
            ("input", _) => names(&[Counter], &["counted", "board", "target", "until"]),
            ("level", "expect") => keywords(&["unsolvable", "states", "solutions"]),
            ("level", "with" | ",") | (_, "set") => names(&[Counter], &[]),
            ("level", _) => keywords(&["target", "with", "expect"]),
            ("move", _) if !cursor.follows(":") => keywords(&[&DIRECTIONS[..], &["mirrored"]].concat()),
            (_, "on") => names(&[Floor, Group, FloorVariable], &["plain", "not"]),
            (_, "until") => keywords(&["blocked"]),
            ("glyph" | "group", _) => names(&[Piece, Floor, Group], &["on", "not", "any", "edge", "plain"]),
            _ if cursor.is_in_brackets() => {
                names(&[Piece, Group, Variable, Run], &["on", "not", "any", "edge", "reverse"])
            }
            _ => names(
                &[Piece, Floor, Group, Counter, Variable, FloorVariable, Run],
                &[&RESERVED[..], &DIRECTIONS, &["distance", "path"]].concat(),
            ),
        }
    }

    /// The declared names of some kinds, and the variables that are bound before the cursor.
    fn names<'a>(&'a self, cursor: &Cursor, kinds: &[SymbolKind]) -> impl Iterator<Item = Offer<'a>> {
        let statement = cursor.before.first().map_or(0, |first| first.start)..cursor.word.start;
        self.spec.symbols.iter().filter(|symbol| kinds.contains(&symbol.kind)).filter_map(move |symbol| {
            let is_bound_here = self.is_own(&symbol.span) && statement.contains(&symbol.span.start);
            let role = match symbol.kind {
                SymbolKind::Piece | SymbolKind::Floor | SymbolKind::Group => Role::Class,
                SymbolKind::Variable | SymbolKind::FloorVariable | SymbolKind::Run if !is_bound_here => return None,
                _ => Role::Variable,
            };
            Some(Offer { text: &symbol.name, role, detail: symbol.declaration.text().lines().next() })
        })
    }
}

fn keywords<'a>(words: &[&'static str]) -> Vec<Offer<'a>> {
    words.iter().map(|&text| Offer { text, role: Role::Keyword, detail: vocabulary::meaning(text) }).collect()
}

#[cfg(test)]
mod tests {
    use crate::app::editing::analysed;

    fn offers(typed: &str) -> Vec<String> {
        let (analysis, offset) = analysed(&format!("piece Frog \"F\"\ncounter hops 0..9\n{typed}"));
        analysis.complete(offset).offers.iter().map(|offer| offer.text.to_owned()).collect()
    }

    #[test]
    fn offers_fit_the_place_even_in_a_broken_statement() {
        assert!(offers("ne‸").contains(&"never".to_owned()));
        assert_eq!(offers("move back left: [Fr‸"), ["Frog", "on", "not", "any", "edge", "reverse"]);
        assert_eq!(offers("move rest:\n  set ‸"), ["hops"]);
        assert!(offers("use \"rush-‸").contains(&"rush-hour".to_owned()));
        assert!(offers("move hop: [f:Frog .] -> [. ‸f]").contains(&"f".to_owned()));
        assert!(!offers("move hop: [f:Frog .] -> [. f]\ngoal ‸").contains(&"f".to_owned()));
        for silent in ["// Fr‸", "level: \"\"\"\nmove‸", "piece ‸"] {
            assert_eq!(offers(silent), [""; 0]);
        }
    }
}
