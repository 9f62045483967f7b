//! The words and names that fit at the cursor.

use itertools::Itertools;

use super::cursor::{Cursor, Setting};
use super::{Analysis, Role, vocabulary};
use crate::language::bundled;
use crate::language::check::{NAMED_COLORS, SymbolKind};
use crate::language::syntax::{DIRECTIONS, RESERVED, STATEMENTS};
use crate::text::diagnostic::{Code, Severity};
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

    fn offers<'a>(&'a self, cursor: &Cursor<'a>) -> Vec<Offer<'a>> {
        use SymbolKind::{Counter, Field, Floor, FloorVariable, Group, Let, Move, Piece, Step, Table, Variable};
        let names = |kinds: &[SymbolKind], words: &[&'static str]| {
            self.declared(kinds).chain(self.bound(cursor, kinds)).chain(keywords(words)).collect()
        };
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
            ("grid", _) => keywords(&["ragged", "words", "fenced", "wrap", "hex"]),
            // What follows is a new name or a string.
            ("piece" | "floor" | "group" | "field" | "move" | "table" | "let" | "step", _)
                if cursor.before.len() == 1 =>
            {
                Vec::new()
            }
            ("let", _) if !cursor.follows("=") => Vec::new(),
            (_, "to") if vocabulary::is_in_slide(&cursor.before) => Vec::new(),
            ("allow", _) => {
                let warnings = Code::ALL.iter().filter(|code| code.severity() == Severity::Warning);
                warnings.map(|code| Offer { text: code.name(), role: Role::String, detail: None }).collect()
            }
            ("table", _) => names(&[Piece, Floor], &[&DIRECTIONS[..4], &["plain", "else"]].concat()),
            ("use", _) if cursor.before.len() == 2 => keywords(&["without"]),
            ("use", "without" | ",") | ("level", "needs" | "without") => names(&[Move], &[]),
            ("puzzle" | "use" | "empty" | "void" | "counter" | "links", _) => Vec::new(),
            ("field", _) if cursor.follows("of") => names(&[Piece, Floor, Group], &["floor", "plain", "not"]),
            ("field", _) => keywords(&[&DIRECTIONS[..DIRECTIONS.len() - 1], &["of"]].concat()),
            (_, "{" | ",") if cursor.innermost() == "{" => names(&[Field], &[]),
            (_, "choose") => Vec::new(),
            _ if cursor.before.iter().nth_back(1).is_some_and(|token| token.text == "choose")
                && cursor.previous() != "then" =>
            {
                keywords(&["in"])
            }
            ("piece" | "floor", "color") => {
                NAMED_COLORS.iter().map(|&(text, _)| Offer { text, role: Role::Color, detail: None }).collect()
            }
            ("piece", _) => keywords(&["alike", "rigid", "color"]),
            ("floor", _) => keywords(&["color"]),
            ("input", _) => names(&[Counter], &["counted", "board", "target", "links", "until"]),
            ("level", "expect") => keywords(&["unsolvable", "states", "solutions", "score", "needs", "without"]),
            ("level", "with" | ",") | (_, "set") => names(&[Counter], &[]),
            ("level", _) => keywords(&["target", "with", "links", "expect"]),
            ("move", _) if !cursor.follows(":") => keywords(&[&DIRECTIONS[..], &["mirrored"]].concat()),
            (_, "on") => names(&[Floor, Group, FloorVariable], &["plain", "not"]),
            (_, "until") => keywords(&["blocked"]),
            ("glyph" | "group", _) => names(&[Piece, Floor, Group], &["on", "not", "any", "edge", "plain"]),
            _ if cursor.is_in_brackets() => names(&[Piece, Group, Variable], &["on", "not", "any", "edge", "reverse"]),
            (_, "is") if cursor.before.iter().nth_back(1).is_some_and(|subject| subject.text == "facing") => {
                keywords(&DIRECTIONS)
            }
            (_, "slide" | "pushing") => names(&[Piece, Group, Variable], &["all", "not"]),
            (_, "any") if vocabulary::is_in_slide(&cursor.before) => keywords(&["distance", "path"]),
            _ if vocabulary::is_in_slide(&cursor.before) => {
                names(&[Piece, Group], &["lengthwise", "any", "until", "pushing", "to", "if", "then", "cost"])
            }
            _ if cursor.starts_a_step() => names(
                &[Step],
                &[&["slide", "once", "settle", "each", "repeat", "set", "choose", "cycle"], &DIRECTIONS[..]].concat(),
            ),
            _ => names(
                &[Piece, Floor, Group, Counter, Field, Table, Let, Variable, FloorVariable],
                &[
                    &RESERVED[..],
                    &DIRECTIONS,
                    &["facing", "bodies", "joined", "sum", "link", "linked", "opposite", "clockwise"],
                ]
                .concat(),
            ),
        }
    }

    fn declared(&self, kinds: &[SymbolKind]) -> impl Iterator<Item = Offer<'_>> {
        self.spec.symbols.iter().filter(|symbol| kinds.contains(&symbol.kind)).filter_map(|symbol| {
            let role = match symbol.kind {
                SymbolKind::Piece | SymbolKind::Floor | SymbolKind::Group => Role::Class,
                SymbolKind::Table | SymbolKind::Let | SymbolKind::Field | SymbolKind::Step | SymbolKind::Move => {
                    Role::Function
                }
                SymbolKind::Counter => Role::Variable,
                SymbolKind::Parameter
                | SymbolKind::Variable
                | SymbolKind::FloorVariable
                | SymbolKind::Run
                | SymbolKind::Choice => {
                    return None;
                }
            };
            Some(Offer { text: &symbol.name, role, detail: symbol.declaration.text().lines().next() })
        })
    }

    /// The variables and parameters before the cursor. They are told by their places, since the statement may not parse.
    fn bound<'a>(&self, cursor: &Cursor<'a>, kinds: &[SymbolKind]) -> impl Iterator<Item = Offer<'a>> {
        let mut offers = Vec::new();
        let mut is_in_brackets = false;
        for (at, (previous, word, next)) in cursor.before.iter().chain(cursor.before.last()).tuple_windows().enumerate()
        {
            is_in_brackets = previous.text == "[" || is_in_brackets && previous.text != "]";
            let is_parameter =
                cursor.keyword() == Some("let") && at > 0 && cursor.before[..=at].iter().all(|token| token.text != "=");
            let is_bound = is_in_brackets && next.text != "("
                || is_parameter
                || ["slide", "to", "choose"].contains(&previous.text);
            let kind = if previous.text == "on" { SymbolKind::FloorVariable } else { SymbolKind::Variable };
            let is_name = word.text.starts_with(char::is_lowercase) && vocabulary::meaning(word.text).is_none();
            if is_bound && is_name && (is_parameter || kinds.contains(&kind)) {
                offers.push(Offer { text: word.text, role: Role::Variable, detail: None });
            }
        }
        let wants_variables = kinds.iter().any(|kind| matches!(kind, SymbolKind::Variable | SymbolKind::FloorVariable));
        offers.into_iter().filter(move |_| wants_variables)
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
    fn definitions_are_offered_where_they_can_stand() {
        let defined = "table worth: \"F\" -> 1\nlet is_low = hops < 2\nstep rest: set hops = 0\n";
        let has = |typed: &str, word: &str| offers(&format!("{defined}{typed}‸")).contains(&word.to_owned());
        for (typed, offered, withheld) in [
            ("move hop: slide Frog then ", "rest", "is_low"),
            ("start ", "rest", "worth"),
            ("after settle (", "rest", "worth"),
            ("move hop: slide Frog if ", "is_low", "rest"),
            ("move hop: slide Frog cost (if is_low then ", "worth", "rest"),
            ("move hop: [f:Frog .] -> [. (", "worth", "rest"),
            ("move hop: [f:Frog .] -> [. (worth(", "f", "rest"),
            ("move hop: slide Frog ", "pushing", "count"),
            ("move hop: slide f:Frog any path to q if row(", "q", "hop"),
            ("move hop: slide Frog if facing is ", "up", "Frog"),
            ("let twice(n) = 2 * ", "n", "twice"),
            ("goal ", "bodies", "n"),
            ("table way: ", "right", "count"),
            ("joined [", "Frog", "hops"),
            ("field wear 0..3 of Frog\nmove hop: [f:Frog] -> [f{", "wear", "hops"),
            ("field wear 0..3 of Frog\nmove hop: [f:Frog] -> [f{wear = min(1, ", "hops", "rest"),
            ("field wear 0..3 of ", "floor", "hops"),
            ("move hop: slide Frog then ", "choose", "sum"),
            ("move hop: choose n ", "in", "hops"),
            ("move hop: choose n in 1..3 then set hops = ", "n", "rest"),
            ("move hop: slide Frog\nlevel: expect needs ", "hop", "hops"),
            ("maximize ", "sum", "rest"),
            ("allow never-", "never-matches", "syntax"),
        ] {
            assert!(has(typed, offered) && !has(typed, withheld), "{typed}");
        }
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
